#include "object/shape.h"

#include "object/weak_set.h"

enum {
    LOCAL_INLINE_SLOTS = 4,
    MAX_TREE_DEPTH = 128, /* wider objects are dictionaries */
    MAX_UNINDEXED_CAPACITY = 8,
    MAX_TABLE_CAPACITY = 1 << 30,
};

static weak_set transitions;

uint64_t unique_id(void) {
    static _Atomic uint64_t last;
    return atomic_fetch_add_explicit(&last, 1, memory_order_relaxed) + 1;
}

static size_t table_capacity(const property_table *table) {
    return table != NULL ? cell_payload(table) : 0;
}
static size_t index_size(size_t capacity) {
    return capacity > MAX_UNINDEXED_CAPACITY ? 2 * capacity : 0;
}

/* Each position holds one more than the number of an entry, or 0. */
static _Atomic uint32_t *table_index(const property_table *table) {
    return (_Atomic uint32_t *)(table->entries + table_capacity(table));
}

const property *shape_search(const shape *s, value key) {
    const property_table *table = s->table;
    if (s->count <= MAX_UNINDEXED_CAPACITY) {
        for (uint32_t i = 0; i < s->count; i++)
            if (table->entries[i].key == key) return &table->entries[i];
        return NULL;
    }
    size_t mask = index_size(table_capacity(table)) - 1;
    for (size_t at = hash_pair(key, 0);; at++) {
        uint32_t number = LOAD_RELAXED(&table_index(table)[at & mask]);
        /* An entry past `count` is a descendant's, and came after all of ours. */
        if (number == 0 || number > s->count) return NULL;
        if (table->entries[number - 1].key == key) return &table->entries[number - 1];
    }
}

/* A removed entry gives up its place, or a key that comes and goes would leave a long trail. */
static bool place_is_free(const property_table *table, uint32_t number) {
    return number == 0 || (table->removed != 0 && table->entries[number - 1].key == VALUE_REMOVED);
}

static void set_entry(napi_env env, property_table *table, property *entry, const property *to) {
    heap_store_word(env_mutator(env), table, &entry->key, to->key);
    heap_store_word(env_mutator(env), table, &entry->classes, to->classes);
    entry->word = to->word;
    entry->traits = to->traits;
    entry->fast_accepts = to->fast_accepts;
}

static void table_put(napi_env env, property_table *table, uint32_t position,
                      const property *entry) {
    ASSERT(position < table_capacity(table), "a property table has room for what is put in it");
    set_entry(env, table, &table->entries[position], entry);
    size_t size = index_size(table_capacity(table));
    if (size == 0) return;
    size_t at = hash_pair(entry->key, 0);
    while (!place_is_free(table, LOAD_RELAXED(&table_index(table)[at & (size - 1)]))) at++;
    STORE_RELAXED(&table_index(table)[at & (size - 1)], position + 1);
}

/* A copy of the shape's live entries, with room for `more`. */
static property_table *table_copy(napi_env env, const shape *s, size_t more) {
    size_t capacity = 4, live = s->count - (s->table != NULL ? s->table->removed : 0);
    while (capacity < live + more) capacity *= 2;
    size_t size = sizeof(property_table) + capacity * sizeof(property) +
                  index_size(capacity) * sizeof(uint32_t);
    property_table *table =
        env_allocate_zeroed(env, capacity <= MAX_TABLE_CAPACITY ? size : SIZE_MAX, WITH_REFERENCES);
    if (table == NULL) return NULL;
    cell_init(table, KIND_PROPERTY_TABLE, capacity);
    uint32_t used = 0;
    for (uint32_t i = 0; i < s->count; i++)
        if (s->table->entries[i].key != VALUE_REMOVED)
            table_put(env, table, used++, &s->table->entries[i]);
    STORE_RELAXED(&table->used, used);
    return table;
}

static shape *shape_copy(napi_env env, const shape *model, bool is_local) {
    shape *s = env_allocate(env, sizeof *s, WITH_REFERENCES);
    if (s == NULL) return NULL;
    *s = *model;
    cell_init(s, KIND_SHAPE | (is_local ? CELL_LOCAL : 0), 0);
    s->id = unique_id();
    return s;
}

shape *shape_new_root(napi_env env, object_layout layout, value prototype, bool is_local) {
    uint32_t words = (uint32_t)(layout.size / sizeof(slot));
    shape root = {.words = words + (is_local ? LOCAL_INLINE_SLOTS + 1 : 0),
                  .next_word = words,
                  .first_slot = (uint8_t)(layout.first_slot / sizeof(slot)),
                  .kind = layout.kind,
                  .variant = layout.variant,
                  .prototype = prototype};
    return shape_copy(env, &root, is_local);
}

object_layout shape_base_layout(const shape *s) {
    return (object_layout){s->kind, s->variant, (s->words - s->count) * sizeof(slot),
                           s->first_slot * sizeof(slot)};
}

shape *shape_as_roomy_dictionary(napi_env env, const shape *s, size_t more) {
    property_table *table = table_copy(env, s, more);
    shape *dictionary = table != NULL ? shape_copy(env, s, cell_has(s, CELL_LOCAL)) : NULL;
    if (dictionary == NULL) return NULL;
    dictionary->table = table;
    dictionary->count = LOAD_RELAXED(&table->used);
    dictionary->is_dictionary = true;
    dictionary->parent = NULL;
    return dictionary;
}

uint32_t dictionary_add_shared(shape *dictionary, value key, const property *model) {
    property_table *table = dictionary->table;
    size_t size = index_size(table_capacity(table));
    const property *present = size == 0 ? shape_search(dictionary, key) : NULL;
    if (present != NULL) return present->word;
    for (size_t at = hash_pair(key, 0); size != 0; at++) {
        _Atomic uint32_t *place = &table_index(table)[at & (size - 1)];
        uint32_t number = LOAD_RELAXED(place);
        if (number == 0) {
            STORE_RELAXED(place, dictionary->count + 1);
            break;
        }
        if (table->entries[number - 1].key == key) return table->entries[number - 1].word;
    }
    ASSERT_SLOW(dictionary->count < table_capacity(table), "the dictionary was given the room");
    uint32_t word = dictionary->next_word++;
    dictionary->words++;
    property *entry = &table->entries[dictionary->count++];
    *entry = *model;
    entry->key = key;
    entry->word = word;
    STORE_RELAXED(&table->used, dictionary->count);
    return word;
}

void dictionary_remove(napi_env env, shape *dictionary, const property *entry) {
    ASSERT(dictionary->is_dictionary, "a shape in the transition tree never changes");
    heap_store_word(env_mutator(env), dictionary->table, &((property *)entry)->key, VALUE_REMOVED);
    dictionary->table->removed++;
    dictionary->id = unique_id();
}

/* `s` is not yet visible to other threads. */
static bool append(napi_env env, shape *s, property *wanted) {
    uint32_t expected = s->count;
    if (s->count == table_capacity(s->table) ||
        !atomic_compare_exchange_strong(&s->table->used, &expected, expected + 1)) {
        /* A dictionary needs slack, or each key that replaces another could copy it. */
        size_t slack = s->is_dictionary ? (s->count - s->table->removed) / 2 : 0;
        property_table *table = table_copy(env, s, 1 + slack);
        if (table == NULL) return false;
        heap_store_word(env_mutator(env), s, (void *)&s->table, cell_value(table));
        s->count = atomic_fetch_add(&table->used, 1);
    }
    bool is_local = cell_has(s, CELL_LOCAL);
    if (is_local && s->next_word == s->words - 1) s->next_word++; /* the overflow vector's word */
    wanted->word = s->next_word++;
    if (!is_local) s->words++;
    table_put(env, s->table, s->count++, wanted);
    return true;
}

typedef struct {
    const shape *parent;
    const property *added;
} transition;

static inline bool transition_matches(const void *member, const void *wanted) {
    const shape *child = member;
    const transition *step = wanted;
    const property *last = &child->table->entries[child->count - 1];
    return child->parent == step->parent && last->key == step->added->key &&
           property_traits_match(last, step->added);
}

static NOINLINE shape *derive(napi_env env, shape *s, property *wanted, uint64_t hash) {
    const property *present = shape_search(s, wanted->key);
    if (present != NULL && property_traits_match(present, wanted)) {
        wanted->word = present->word;
        return s;
    }
    if (s->is_dictionary) {
        if (present != NULL) {
            wanted->word = present->word;
            set_entry(env, s->table, (property *)present, wanted);
        } else if (!append(env, s, wanted)) {
            return NULL;
        }
        s->id = unique_id();
        return s;
    }
    if (present != NULL || s->count == MAX_TREE_DEPTH) {
        shape *dictionary = shape_as_dictionary(env, s);
        return dictionary != NULL ? derive(env, dictionary, wanted, 0) : NULL;
    }
    shape *child = shape_copy(env, s, cell_has(s, CELL_LOCAL));
    if (child == NULL || !append(env, child, wanted)) return NULL;
    child->parent = s;
    return weak_set_add(env, &transitions, hash, transition_matches, &(transition){s, wanted},
                        child);
}

shape *shape_with(napi_env env, shape *s, property *wanted) {
    /* Each step of building an object waits for this, so it is one multiplication. */
    uint64_t hash =
        fold_multiply(cell_value(s) ^ hash_seeds[0], (wanted->key + wanted->mask) ^ hash_seeds[1]);
    shape *child = s->is_dictionary ? NULL
                                    : weak_set_find(&transitions, hash, transition_matches,
                                                    &(transition){s, wanted});
    if (UNLIKELY(child == NULL)) return derive(env, s, wanted, hash);
    wanted->word = child->next_word - 1;
    return child;
}

static void trace_shape(const void *c, tracer *t) {
    const shape *s = c;
    trace_word(t, &s->table);
    trace_word(t, &s->prototype);
    trace_cell(t, s->class_function);
    trace_cell(t, s->parent);
}

static void trace_table(const void *c, tracer *t) {
    const property_table *table = c;
    for (size_t i = t->position, end = trace_part(t, c, LOAD_RELAXED(&table->used)); i < end; i++) {
        trace_word(t, &table->entries[i].key);
        trace_word(t, &table->entries[i].classes);
    }
}

AT_LOAD void register_shapes(void) {
    static const cell_descriptor shapes = {.name = "shape", .trace = trace_shape},
                                 tables = {.name = "property table", .trace = trace_table};
    cell_descriptors[KIND_SHAPE] = &shapes;
    cell_descriptors[KIND_PROPERTY_TABLE] = &tables;
    weak_set_register(&transitions);
}
