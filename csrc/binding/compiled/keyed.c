#include "binding/compiled/keyed.h"

enum { FEWEST_PLACE_BITS = 3, MOST_PLACE_BITS = 31 };

typedef struct {
    cell cell;
    uint64_t places[];
} index_cell;

/* An empty table's, so that a search needs no test for one. It is never written. */
static uint64_t no_places[2];

static void forget_entries(jit_table *table) {
    table->local.length = table->used = table->capacity = 0;
    table->entries = NULL;
    table->places = no_places;
    table->mask = 1;
    table->shift = 31;
}

jit_table *jit_table_new(jit_run *run, unsigned kind) {
    jit_table *made = jit_local_new(run, kind, sizeof *made, VALUE_EMPTY, 0);
    if (made == NULL) return NULL;
    forget_entries(made);
    made->flavor = JIT_PLAIN;
    made->log_depth = 0;
    made->has_had_cursor = false;
    made->nested_cost = 0;
    slot_init(&made->index, VALUE_EMPTY);
    slot_init(&made->log, VALUE_EMPTY);
    jit_keep(run, cell_value(made));
    return made;
}

void jit_table_clear(jit_run *run, jit_table *table) {
    forget_entries(table);
    heap_store(run->mutator, table, &table->local.store, VALUE_EMPTY);
    heap_store(run->mutator, table, &table->index, VALUE_EMPTY);
    heap_store(run->mutator, table, &table->log, VALUE_EMPTY);
}

void jit_table_adopt(jit_run *run, jit_table *table, const jit_table *from) {
    heap_store(run->mutator, table, &table->local.store, jit_word(&from->local.store));
    heap_store(run->mutator, table, &table->index, jit_word(&from->index));
    table->local.length = from->local.length;
    table->entries = from->entries;
    table->places = from->places;
    table->mask = from->mask;
    table->used = from->used;
    table->capacity = from->capacity;
    table->shift = from->shift;
}

/* Copies the entries that are left, and says in `numbers` where each went, if any are gone. */
static void copy_entries(jit_run *run, const jit_table *from, vector *to, uint32_t *numbers) {
    size_t width = jit_table_width(from);
    if (from->used == from->local.length) {
        jit_move(run, to, to->items, from->entries, from->used * width);
        return;
    }
    for (uint32_t i = 0, kept = 0; i < from->used; i++) {
        const slot *entry = &from->entries[i * width];
        jit_pace(run, i);
        if (jit_word(entry) == VALUE_EMPTY) continue;
        for (size_t j = 0; j < width; j++)
            heap_store(run->mutator, to, &to->items[kept * width + j], jit_word(entry + j));
        numbers[i] = kept++;
    }
}

/* Gives `table` the entries of `from`, which may be itself, with at least so many places. */
static bool rebuild(jit_run *run, jit_table *table, const jit_table *from, size_t fewest_places) {
    unsigned bits = FEWEST_PLACE_BITS;
    while ((size_t)1 << bits < fewest_places) bits++;
    if (bits > MOST_PLACE_BITS || !jit_may_work(run, from->used)) return false;
    size_t size = (size_t)1 << bits, capacity = 2 * size / 3;
    bool has_gaps = from->used != from->local.length;
    JIT_SCRATCH(uint32_t, numbers, has_gaps ? from->used : 0);
    vector *store = vector_new(run->env, capacity * jit_table_width(from), true);
    index_cell *index = heap_allocate_zeroed(run->mutator, (size + 1) * sizeof(uint64_t), LEAF);
    if (numbers == NULL || store == NULL || index == NULL) return false;
    cell_init(index, KIND_JIT_INDEX | CELL_LOCAL, 0);
    value *top = run->top;
    jit_keep(run, cell_value(store));
    jit_keep(run, cell_value(index));
    copy_entries(run, from, store, numbers);
    for (size_t at = 0; at <= from->mask; at++) {
        uint64_t place = from->places[at];
        jit_pace(run, at);
        if (place == 0) continue;
        if (has_gaps) place = place >> 32 << 32 | numbers[(uint32_t)place];
        jit_index_insert(index->places, (uint32_t)size - 1, 32 - bits, place);
    }
    run->top = top;
    heap_store(run->mutator, table, &table->local.store, cell_value(store));
    heap_store(run->mutator, table, &table->index, cell_value(index));
    table->local.length = from->local.length;
    table->used = (uint32_t)from->local.length;
    table->entries = store->items;
    table->places = index->places;
    table->mask = (uint32_t)size - 1;
    table->capacity = (uint32_t)capacity;
    table->shift = (uint8_t)(32 - bits);
    return true;
}

static size_t places_for(size_t entries) { return (3 * entries + 1) / 2; }

bool jit_table_grow(jit_run *run, jit_table *table, size_t more) {
    size_t length = table->local.length;
    return rebuild(run, table, table, LARGER(3 * length, places_for(length + more)));
}

jit_table *jit_table_copy(jit_run *run, const jit_table *table) {
    jit_table *made = jit_table_new(run, cell_kind(table));
    if (made == NULL || table->local.length == 0) return made;
    return rebuild(run, made, table, places_for(table->local.length)) ? made : NULL;
}

void jit_table_remove(jit_run *run, jit_table *table, jit_probe probe) {
    size_t width = jit_table_width(table);
    uint32_t number = (uint32_t)((size_t)(probe.entry - table->entries) >> (width - 1));
    uint32_t mask = table->mask, gap = probe.hash >> table->shift;
    uint64_t *places = table->places;
    while (places[gap] != ((uint64_t)probe.hash << 32 | number)) gap = (gap + 1) & mask;
    /* Each later place of the run moves up, unless that would put it before its own start. */
    for (uint32_t at = (gap + 1) & mask; places[at] != 0; at = (at + 1) & mask) {
        uint32_t start = (uint32_t)(places[at] >> 32) >> table->shift;
        if (((at - start) & mask) < ((at - gap) & mask)) continue;
        places[gap] = places[at];
        gap = at;
    }
    places[gap] = 0;
    for (size_t i = 0; i < width; i++) jit_put(run, &table->local, probe.entry + i, VALUE_EMPTY);
    table->local.length--;
    if (width == JIT_SET_WIDTH && number == table->used - 1) table->used--;
}

/* Looks for each key of `other`, and counts those that are missing. */
static bool probe_all(jit_run *run, const jit_table *table, const jit_table *other,
                      jit_probe *probes, size_t *missing) {
    size_t width = jit_table_width(table);
    *missing = 0;
    for (size_t i = 0; i < other->used; i++) {
        value key = jit_word(&other->entries[i * width]);
        jit_pace(run, i);
        probes[i] = (jit_probe){.found = JIT_UNDECIDED};
        if (key == VALUE_EMPTY) continue;
        probes[i] = jit_table_find(run, table, width, key);
        if (probes[i].found == JIT_UNDECIDED) return false;
        *missing += probes[i].found == JIT_NO;
    }
    return true;
}

bool jit_table_merge(jit_run *run, jit_table *table, const jit_table *other, jit_merge how) {
    size_t width = jit_table_width(table), count = other->used, missing;
    if (!jit_may_work(run, count)) return false;
    JIT_SCRATCH(jit_probe, probes, count);
    if (probes == NULL || !probe_all(run, table, other, probes, &missing)) return false;
    if (how != JIT_MERGE_REMOVE && missing > table->capacity - table->used &&
        !(jit_table_grow(run, table, missing) && probe_all(run, table, other, probes, &missing)))
        return false;
    for (size_t i = 0; i < count; i++) {
        const slot *from = &other->entries[i * width];
        slot *entry = probes[i].entry;
        jit_pace(run, i);
        if (probes[i].found == JIT_YES && how != JIT_MERGE_ADD)
            jit_table_remove(run, table, probes[i]);
        if (probes[i].found == JIT_NO && how != JIT_MERGE_REMOVE)
            entry = jit_table_push(run, table, width, probes[i].hash, jit_word(from));
        if (entry != NULL && width == JIT_DICT_WIDTH && how == JIT_MERGE_ADD)
            jit_put(run, &table->local, entry + 1, jit_word(from + 1));
    }
    return true;
}

jit_list *jit_table_keys(jit_run *run, const jit_table *table) {
    size_t width = jit_table_width(table);
    jit_list *keys = jit_may_work(run, table->used) ? jit_list_new(run, table->local.length) : NULL;
    for (size_t i = 0; keys != NULL && i < table->used; i++) {
        value key = jit_word(&table->entries[i * width]);
        if (key != VALUE_EMPTY) jit_list_push(run, keys, key);
        jit_pace(run, i);
    }
    return keys;
}
