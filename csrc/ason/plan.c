#include "ason/plan.h"

#include <stdlib.h>

#include "ason/aliases.h"
#include "ason/scan.h"

void plans_clear(plan_cache *cache, key_order order) {
    memset(cache, 0, offsetof(plan_cache, keys));
    cache->order = order;
}

int compare_names(const void *a, const void *b) {
    const string *x = value_cell(slot_load(a)), *y = value_cell(slot_load(b));
    size_t x_length = string_length(x), y_length = string_length(y);
    int order = memcmp(x->bytes, y->bytes, SMALLER(x_length, y_length));
    return order != 0 ? order : (x_length > y_length) - (x_length < y_length);
}

static uint32_t write_plain_key(char *out, value key) {
    const string *name = value_cell(key);
    size_t length = key_is_index(key) ? PLAN_TEXT_BYTES : string_length(name);
    if (length + 3 > PLAN_TEXT_BYTES) return 0;
    char *text = out + 1;
    memset(out, ' ', PLAN_TEXT_BYTES);
    copy_bytes(text, name->bytes, length);
    if (unusual_bits(block_load(out), block_load(out + BLOCK)) != 0) return 0;
    *out = '"';
    memcpy(text + length, "\":", 2);
    return (uint32_t)length + 3;
}

const planned_key *plan_make(plan_cache *cache, size_t place, const shape *s) {
    if (cache->last_missed[place] != (uint32_t)s->id) {
        cache->last_missed[place] = (uint32_t)s->id;
        return NULL;
    }
    /* A local dictionary may lose its keys while it is being written. */
    if (s->count > WIDEST_PLAN || (s->is_dictionary && cell_has(s, CELL_LOCAL))) return NULL;
    if (s->count > MAX_PLANNED_KEYS - cache->used) {
        cache->turned_away += s->count;
        return NULL;
    }
    planned_key *keys = &cache->keys[cache->used];
    for (uint32_t i = 0; i < s->count; i++) {
        const property *p = &s->table->entries[i];
        if (!property_is_named_data(p) || (key_is_index(p->key) && cache->order != KEYS_AS_DEFINED))
            return NULL;
        slot_init(&keys[i].key, json_key(s, i));
        keys[i].word = p->word;
        keys[i].length = write_plain_key(keys[i].text, json_key(s, i));
    }
    if (cache->order == KEYS_SORTED) qsort(keys, s->count, sizeof *keys, compare_names);
    cache->used += s->count;
    cache->places[place] = (plan_place){s->id, keys};
    return keys;
}
