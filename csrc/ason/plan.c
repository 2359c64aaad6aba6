#include "ason/plan.h"

void plans_clear(plan_cache *cache) { memset(cache, 0, offsetof(plan_cache, keys)); }

static uint32_t write_plain_key(char *out, value key) {
    const string *name = value_cell(key);
    size_t length = key_is_index(key) ? PLAN_TEXT_BYTES : string_length(name);
    if (length + 3 > PLAN_TEXT_BYTES) return 0;
    *out++ = '"';
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = (uint8_t)name->bytes[i];
        if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\') return 0;
        *out++ = (char)byte;
    }
    *out++ = '"';
    *out = ':';
    return (uint32_t)length + 3;
}

const planned_key *plan_make(plan_cache *cache, struct plan_place *place, const shape *s) {
    if (s->count > WIDEST_PLAN) return NULL;
    if (s->count > MAX_PLANNED_KEYS - cache->used) {
        cache->overflowed = true;
        return NULL;
    }
    planned_key *keys = &cache->keys[cache->used];
    for (uint32_t i = 0; i < s->count; i++) {
        const property *p = &s->table->entries[i];
        if ((p->flags & (PROPERTY_ENUMERABLE | PROPERTY_ACCESSOR)) != PROPERTY_ENUMERABLE ||
            value_is(p->key, ark_kind_symbol))
            return NULL;
        keys[i] = (planned_key){.key = p->key, .word = p->word};
        keys[i].length = write_plain_key(keys[i].text, p->key);
    }
    cache->used += s->count;
    return place->keys = keys;
}
