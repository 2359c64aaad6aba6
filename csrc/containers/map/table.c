#include "containers/map/table.h"

#include "heap/os.h"
#include "object/error.h"
#include "object/handles.h"

enum {
    PREFETCH_DISTANCE = 16,
    FEWEST_WITH_HINTS = 1 << 16,
    /* Each of the two takes at most half of the insertions that are left. */
    WORDS_CLEARED_PER_STEP = 12 * LAST_PART,
    ENTRIES_COPIED_PER_STEP = 4 * LAST_PART,
    BYTES_BETWEEN_POLLS = 32 << 10,
};

/* For `first_unlisted_serial`, while a table that leaves out holes is being built. */
#define LISTS_ALL UINT64_MAX

uint32_t table_seek(const table *t, uint64_t serial, uint32_t used) {
    if (serial >= t->first_unlisted_serial)
        return t->listed + (uint32_t)SMALLER(serial - t->first_unlisted_serial, used - t->listed);
    const uint64_t *serials = listed_serials(t);
    uint32_t low = 0, high = t->listed;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (serials[middle] < serial) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Where the live entries before `end` end. */
static uint32_t live_end(const table *t, uint32_t end) {
    for (value key; end > 0 && value_is_link(key = slot_load(table_key_slot(t, end - 1)));)
        end = value_link(key);
    return end;
}

bool table_previous(const table *t, ark_map_cursor *cursor, value *key, value *v) {
    if (t == NULL) return false;
    for (uint32_t at = cursor_position(t, cursor, LOAD_ACQUIRE(&t->used));
         (at = live_end(t, at)) > 0;) {
        if (!table_entry(t, --at, key, v)) continue;
        *cursor = (ark_map_cursor){serial_at(t, at), at};
        return true;
    }
    return false;
}

/* Its index is not clear yet. */
static table *allocate(napi_env env, size_t capacity, uint32_t width, uint32_t listed,
                       bool is_local) {
    if (UNLIKELY(capacity > MAX_TABLE_ENTRIES)) {
        throw_error(env, ERROR_RANGE, ark_cause_out_of_range,
                    "A map or set holds at most 2^30 entries");
        return NULL;
    }
    size_t words = (size_t)1 << (64 - __builtin_clzll(capacity + capacity / 2 + 1));
    bool has_hints = capacity >= FEWEST_WITH_HINTS;
    size_t index_bytes = words * sizeof(uint32_t) << has_hints;
    size_t size = sizeof(table) + (capacity * width + listed) * sizeof(slot);
    table *t = env_allocate(env, size + index_bytes, WITH_REFERENCES);
    if (UNLIKELY(t == NULL)) return NULL;
    if (has_hints) os_prefer_huge_pages(t, size + index_bytes);
    *t = (table){.mask = (uint32_t)(words - 1),
                 .width = (uint8_t)width,
                 .has_hints = has_hints,
                 .listed = listed,
                 .index = (_Atomic uint32_t *)&t->entries[capacity * width]};
    cell_init(t, KIND_TABLE | (is_local ? CELL_LOCAL : 0), capacity);
    return t;
}

/* True once all of it is clear. */
static bool clear_index(table *t, size_t most_words) {
    size_t words = SMALLER((size_t)t->mask + 1 - t->cleared, most_words);
    if (words != 0)
        memset((void *)index_word(t, t->cleared), INDEX_FREE,
               words * sizeof(uint32_t) << t->has_hints);
    t->cleared += (uint32_t)words;
    return t->cleared > t->mask;
}

table *table_new(napi_env env, size_t capacity, uint32_t width, bool is_local) {
    table *t = allocate(env, capacity, width, 0, is_local);
    if (t != NULL) clear_index(t, SIZE_MAX);
    return t;
}

/* The entries count from then on, so that a safepoint may follow. */
static void append_copies(napi_env env, table *t, const table *original, size_t end) {
    size_t first = table_used(t) * t->width, count = end * t->width - first;
    if (UNLIKELY(env_mutator(env)->has_barrier)) {
        for (size_t i = first; i < first + count; i++)
            heap_append(env_mutator(env), t, &t->entries[i], slot_load(&original->entries[i]));
    } else {
        memcpy((void *)&t->entries[first], (const void *)&original->entries[first],
               count * sizeof(slot));
    }
    STORE_RELEASE(&t->used, (uint32_t)end);
}

table *table_copy(napi_env env, bulk_pace pace, const table *original, bool is_local) {
    table *t = allocate(env, table_capacity(original), original->width, original->listed, is_local);
    uint32_t top = env->top;
    if (t == NULL || !env_keep(env, cell_value(t))) return NULL;
    const char *index = (const char *)original->index;
    size_t used = table_used(original),
           index_bytes = (size_t)((const char *)(listed_serials(original) + t->listed) - index);
    for (size_t done = 0; done < used; done += ITEMS_BETWEEN_POLLS) {
        if (done != 0 && pace == IN_STEPS) env_poll(env);
        append_copies(env, t, original, SMALLER(done + ITEMS_BETWEEN_POLLS, used));
    }
    for (size_t done = 0; done < index_bytes; done += BYTES_BETWEEN_POLLS) {
        if (done != 0 && pace == IN_STEPS) env_poll(env);
        memcpy((char *)t->index + done, index + done,
               SMALLER(index_bytes - done, BYTES_BETWEEN_POLLS));
    }
    env->top = top;
    t->first_unlisted_serial = original->first_unlisted_serial;
    STORE_RELAXED(&t->hint_region, LOAD_RELAXED(&original->hint_region));
    STORE_RELAXED(&t->first, LOAD_RELAXED(&original->first));
    STORE_RELAXED(&t->count, (uint32_t)table_count(original));
    return t;
}

table *table_emptied(napi_env env, const table *old) {
    table *t = table_new(env, 0, old->width, cell_has(old, CELL_LOCAL));
    if (t != NULL) t->first_unlisted_serial = serial_at(old, LOAD_RELAXED(&old->used));
    return t;
}

/* ---- Rebuilding ---- */

/* Leaves a link in place of the value, so that no later change is lost in the old table. */
static void hand_over(napi_env env, const table *old, slot *from, const table *t, uint32_t position,
                      bool racing) {
    slot *to = table_value_slot(t, position);
    if (!racing) env_store(env, old, from, link_value(position));
    for (value v = slot_load(to);
         racing && !heap_replace(env_mutator(env), old, from, v, link_value(position));)
        env_store(env, t, to, v = slot_load(from));
}

/* The entries of a table with no holes keep their places, and so their serials need no listing. */
INLINE bool keeps_places(const table *successor) {
    return successor->first_unlisted_serial != LISTS_ALL;
}

static table *begin_successor(napi_env env, table *old, size_t capacity, size_t most_listed) {
    bool is_dense = table_count(old) == table_used(old);
    table *t = allocate(env, capacity, old->width, is_dense ? old->listed : (uint32_t)most_listed,
                        cell_has(old, CELL_LOCAL));
    if (t == NULL) return NULL;
    t->first_unlisted_serial = is_dense ? old->first_unlisted_serial : LISTS_ALL;
    t->grows_in_steps =
        capacity >= 2 * table_count(old) && capacity <= 2 * (size_t)table_capacity(old);
    t->copied = is_dense ? 0 : LOAD_RELAXED(&old->first);
    heap_store_word(env_mutator(env), old, (void *)&old->successor, cell_value(t));
    return t;
}

static void append_hole(napi_env env, table *t, uint32_t position) {
    if (t->width == 2)
        heap_append(env_mutator(env), t, table_value_slot(t, position), VALUE_REMOVED);
    heap_append(env_mutator(env), t, table_key_slot(t, position), link_value(position));
    STORE_RELEASE(&t->used, position + 1);
}

typedef enum { JUST_COPY, HAND_OVER, HAND_OVER_RACING } copy_manner;

static void copy_entries(napi_env env, const table *old, uint32_t end, copy_manner manner) {
    table *t = old->successor;
    /* Hashing runs ahead, so that the index is in the cache when its turn comes. */
    uint32_t hashes[PREFETCH_DISTANCE];
    for (uint32_t from = t->copied, ahead = from; from < end; from++) {
        for (; ahead < SMALLER(from + PREFETCH_DISTANCE, end); ahead++) {
            uint32_t hash = (uint32_t)value_hash(slot_load(table_key_slot(old, ahead)));
            table_prefetch(t, hash);
            hashes[ahead % PREFETCH_DISTANCE] = hash;
        }
        value key = slot_load(table_key_slot(old, from));
        if (value_is_link(key) && !keeps_places(t)) continue;
        uint32_t to = LOAD_RELAXED(&t->used);
        if (to < t->listed) listed_serials(t)[to] = serial_at(old, from);
        if (value_is_link(key)) {
            append_hole(env, t, to);
            continue;
        }
        slot *place = table_value_slot(old, from);
        table_append(env, t, key, hashes[from % PREFETCH_DISTANCE], slot_load(place));
        if (manner != JUST_COPY && t->width == 2)
            hand_over(env, old, place, t, to, manner == HAND_OVER_RACING);
    }
    t->copied = end;
}

static table *finish_successor(napi_env env, bulk_pace pace, const table *old, copy_manner manner) {
    table *t = old->successor;
    uint32_t used = LOAD_RELAXED(&old->used);
    while (pace == IN_STEPS && !clear_index(t, BYTES_BETWEEN_POLLS / sizeof(uint64_t)))
        env_poll(env);
    for (; pace == IN_STEPS && used - t->copied > ENTRIES_COPIED_PER_STEP; env_poll(env))
        copy_entries(env, old, (uint32_t)t->copied + ENTRIES_COPIED_PER_STEP, manner);
    clear_index(t, SIZE_MAX);
    copy_entries(env, old, used, manner);
    if (keeps_places(t)) return t;
    t->listed = LOAD_RELAXED(&t->used);
    t->first_unlisted_serial = serial_at(old, used);
    return t;
}

table *table_finish_successor(napi_env env, bulk_pace pace, table *t, bool racing) {
    return finish_successor(env, pace, t, racing ? HAND_OVER_RACING : HAND_OVER);
}

table *table_rebuilt(napi_env env, bulk_pace pace, table *old, size_t capacity, bool racing) {
    ASSERT(table_count(old) <= capacity, "a rebuilt table has room for the live entries");
    ASSERT(old->successor == NULL, "a table has one successor");
    return begin_successor(env, old, capacity, table_count(old)) != NULL
               ? finish_successor(env, pace, old, racing ? HAND_OVER_RACING : JUST_COPY)
               : NULL;
}

void table_begin_shrinking(napi_env env, table *t) {
    /* Each step may come with an insertion. This is twice as many as there can be. */
    size_t count = table_count(t),
           steps = 2 * (table_used(t) + 2 * count) / ENTRIES_COPIED_PER_STEP + 8;
    if (begin_successor(env, t, 2 * count + steps, count + steps) == NULL) env_forget_refusal(env);
}

table *table_take_a_step(napi_env env, table *t, bool racing) {
    size_t count = table_count(t), used = table_used(t), left = table_capacity(t) - used;
    if (t->successor == NULL) {
        if (2 * (count + left) > MAX_TABLE_ENTRIES) return NULL;
        if (begin_successor(env, t, 2 * (count + left), count + left) != NULL) return NULL;
        env_forget_refusal(env);
        t->grows_in_steps = false;
        return NULL;
    }
    if (!clear_index(t->successor, WORDS_CLEARED_PER_STEP)) return NULL;
    size_t end = (size_t)t->successor->copied + ENTRIES_COPIED_PER_STEP;
    if (end >= used) return table_finish_successor(env, IN_ONE_GO, t, racing);
    copy_entries(env, t, (uint32_t)end, racing ? HAND_OVER_RACING : HAND_OVER);
    return NULL;
}

/* ---- Removing ---- */

static void remove_here(napi_env env, table *t, uint32_t position, uint32_t hash) {
    _Atomic uint32_t *place;
    uint32_t at = hash, first = LOAD_RELAXED(&t->first), used = LOAD_RELAXED(&t->used);
    while ((LOAD_RELAXED(place = index_word(t, at)) & t->mask) != position + INDEX_FIRST_POSITION)
        at++;
    if (t->width == 2) env_store(env, t, table_value_slot(t, position), VALUE_REMOVED);
    env_store(env, t, table_key_slot(t, position), link_value(position));
    STORE_RELEASE(place, INDEX_VACATED);
    STORE_RELEASE(&t->count, LOAD_RELAXED(&t->count) - 1);
    /* Taking from either end never walks over the same removed entries twice. */
    while (first < used && value_is_link(slot_load(table_key_slot(t, first)))) first++;
    STORE_RELAXED(&t->first, first);
    if (value_is_link(slot_load(table_key_slot(t, used - 1))))
        env_store(env, t, table_key_slot(t, used - 1), link_value(live_end(t, used)));
}

void table_remove(napi_env env, table *t, uint32_t position, uint32_t hash) {
    if (UNLIKELY(t->successor != NULL) && position < t->successor->copied) {
        table_key key = {.v = slot_load(table_key_slot(t, position)), .hash = hash};
        uint32_t its_copy;
        if (table_find(t->successor, &key, &its_copy))
            remove_here(env, t->successor, its_copy, hash);
    }
    remove_here(env, t, position, hash);
}

void table_remove_all(napi_env env, table *t) {
    value key, v;
    for (uint32_t at = 0; at < table_used(t); at++)
        if (table_entry(t, at, &key, &v)) table_remove(env, t, at, (uint32_t)value_hash(key));
}

static void trace_table(const void *c, tracer *t) {
    const table *traced = c;
    trace_word(t, &traced->successor);
    trace_slots(t, traced->entries, table_used(traced) * traced->width);
}

AT_LOAD void register_tables(void) {
    static const cell_descriptor descriptor = {.name = "hash table", .trace = trace_table};
    cell_descriptors[KIND_TABLE] = &descriptor;
}
