#include "containers/map/table.h"

#include "heap/os.h"
#include "object/error.h"

enum { PREFETCH_DISTANCE = 16, FEWEST_WITH_HINTS = 1 << 16 };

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
    memset((void *)t->index, INDEX_FREE, index_bytes);
    return t;
}

table *table_new(napi_env env, size_t capacity, uint32_t width, bool is_local) {
    return allocate(env, capacity, width, 0, is_local);
}

table *table_copy(napi_env env, const table *original, bool is_local) {
    table *t = allocate(env, table_capacity(original), original->width, original->listed, is_local);
    if (t == NULL) return NULL;
    size_t used = table_used(original);
    const char *index = (const char *)original->index;
    memcpy((void *)t->entries, (const void *)original->entries, used * t->width * sizeof(slot));
    memcpy((void *)t->index, index,
           (size_t)((const char *)(listed_serials(original) + t->listed) - index));
    t->first_unlisted_serial = original->first_unlisted_serial;
    STORE_RELAXED(&t->hint_region, LOAD_RELAXED(&original->hint_region));
    STORE_RELAXED(&t->first, LOAD_RELAXED(&original->first));
    STORE_RELAXED(&t->count, (uint32_t)table_count(original));
    STORE_RELAXED(&t->used, (uint32_t)used);
    return t;
}

table *table_emptied(napi_env env, const table *old) {
    table *t = table_new(env, 0, old->width, cell_has(old, CELL_LOCAL));
    if (t != NULL) t->first_unlisted_serial = serial_at(old, LOAD_RELAXED(&old->used));
    return t;
}

/* Leaves a link in place of the value, so that no later swap is lost in the old table. */
static void hand_over(napi_env env, const table *old, slot *from, const table *t,
                      uint32_t position) {
    slot *to = table_value_slot(t, position);
    for (value v = slot_load(to);
         !heap_replace(env_mutator(env), old, from, v, link_value(position));)
        slot_init(to, v = slot_load(from));
}

table *table_rebuilt(napi_env env, table *old, size_t capacity, bool racing) {
    uint32_t used = LOAD_RELAXED(&old->used), count = LOAD_RELAXED(&old->count);
    ASSERT(count <= capacity, "a rebuilt table has room for the live entries");
    uint32_t listed = count == used ? old->listed : count;
    table *t = allocate(env, capacity, old->width, listed, cell_has(old, CELL_LOCAL));
    if (t == NULL) return NULL;
    t->first_unlisted_serial = count == used ? old->first_unlisted_serial : serial_at(old, used);
    old->successor = t;
    /* Hashing runs ahead, so that the index is in the cache when its turn comes. */
    uint32_t hashes[PREFETCH_DISTANCE];
    for (uint32_t from = LOAD_RELAXED(&old->first), ahead = from, to = 0; from < used; from++) {
        for (; ahead < SMALLER(from + PREFETCH_DISTANCE, used); ahead++) {
            uint32_t hash = (uint32_t)value_hash(slot_load(table_key_slot(old, ahead)));
            table_prefetch(t, hash);
            hashes[ahead % PREFETCH_DISTANCE] = hash;
        }
        value key = slot_load(table_key_slot(old, from));
        if (value_is_link(key)) continue;
        table_append(env, t, key, hashes[from % PREFETCH_DISTANCE],
                     slot_load(table_value_slot(old, from)));
        if (to < listed) listed_serials(t)[to] = serial_at(old, from);
        if (racing) hand_over(env, old, table_value_slot(old, from), t, to);
        to++;
    }
    return t;
}

void table_remove(napi_env env, table *t, uint32_t position, uint32_t hash) {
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

void table_remove_all(napi_env env, table *t) {
    value key, v;
    for (uint32_t at = 0; at < table_used(t); at++)
        if (table_entry(t, at, &key, &v)) table_remove(env, t, at, (uint32_t)value_hash(key));
}

static void trace_table(const void *c, tracer *t) {
    const table *traced = c;
    trace_slots(t, traced->entries, table_used(traced) * traced->width);
}

AT_LOAD void register_tables(void) {
    static const cell_descriptor descriptor = {.name = "hash table", .trace = trace_table};
    cell_descriptors[KIND_TABLE] = &descriptor;
}
