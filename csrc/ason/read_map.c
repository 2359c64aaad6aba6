/* JSON objects as SendableMaps. */
#include "ason/reader.h"

enum { PREFETCH_ENTRIES = 8 };

/* Maps that stand for records repeat their keys, and can share them. */
static value map_key(reader *r, const token_text *text) {
    uint32_t hash = string_hash_of(text->bytes, text->length);
    const string **recent = &r->space->recent_keys[hash % RECENT_KEYS];
    if (*recent != NULL && LOAD_RELAXED(&(*recent)->hash) == hash &&
        string_has_bytes(*recent, text->bytes, text->length))
        return cell_value(*recent);
    string *fresh = string_new(r->env, text->bytes, text->length, text->flags);
    if (fresh != NULL) STORE_RELAXED(&fresh->hash, hash);
    return cell_value(*recent = fresh);
}

const char *read_entries(reader *r, const char *brace, step **guess, value_reader read_value,
                         const void *type) {
    if (!reader_descend(r, brace)) return NULL;
    const char *at = brace + 1;
    for (size_t base = r->top, top = base;;) {
        token_text text;
        if (!reader_poll(r, at) || (at = read_key(r, at, top == base, &text)) == NULL) return NULL;
        if (text.bytes == NULL) break;
        if ((reader_stack(r)[top] = map_key(r, &text)) == VALUE_EMPTY) return NULL;
        r->top = ++top;
        parsed member = read_value(r, at, guess, type);
        r->top = top;
        if (member.v == VALUE_EMPTY) return NULL;
        reader_stack(r)[top] = member.v;
        r->top = ++top;
        at = member.next;
    }
    r->depth--;
    return at;
}

value pop_map(reader *r, size_t base, ark_kind kind) {
    const value *entries = reader_stack(r) + base;
    size_t count = (r->top - base) / 2;
    r->top = base;
    map *m = map_new(r->env, kind, count, false);
    if (m == NULL) return VALUE_EMPTY;
    table *t = map_table(m);
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_ENTRIES < count)
            table_prefetch(t, (uint32_t)value_hash(entries[2 * (i + PREFETCH_ENTRIES)]));
        table_key key = key_of_value(entries[2 * i]);
        uint32_t position;
        if (UNLIKELY(table_find(t, &key, &position))) {
            slot_init(table_value_slot(t, position), entries[2 * i + 1]);
        } else {
            table_append(r->env, t, key.v, key.hash, entries[2 * i + 1]);
        }
    }
    return cell_value(m);
}
