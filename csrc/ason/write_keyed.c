/* Writing maps and sets. Upstream's dialect gives their own members no hooks and no indentation. */
#include <stdlib.h>

#include "ason/base64.h"
#include "ason/writer.h"
#include "containers/map/map.h"
#include "object/unicode.h"

value name_of_key(writer *w, char **out, frame *f, value key) {
    key = plain_form(key);
    if (value_is(key, ark_kind_string)) return key;
    if (is_left_out(w, key)) return cell_value(string_from_c(w->text.env, "undefined"));
    size_t quotes = w->is_strict && value_is(key, ark_kind_bytes);
    if (w->is_strict && value_kind(key) > ark_kind_bigint && !quotes)
        return cell_value(refuse_key(w, f, key));
    size_t start = output_length(&w->text, *out);
    f->key = key;
    const char *end =
        quotes ? put_base64(&w->text, *out, value_cell(key)) : write_value(w, *out, f, key);
    if (end == NULL) return VALUE_EMPTY;
    *out = w->text.buffer.bytes + start;
    return cell_value(string_new(w->text.env, *out + quotes, (size_t)(end - *out) - 2 * quotes, 0));
}

/* Leaves a vector of names and values in `f->held`. */
static char *list_entries(writer *w, char *out, frame *f, size_t *count) {
    const table *t = map_table(value_cell(f->holder));
    size_t used = table_used(t), listed = 0;
    vector *pairs = vector_new(w->text.env, 2 * used, true);
    if (pairs == NULL) return NULL;
    f->held = cell_value(pairs);
    for (size_t at = 0; at < used; at++) {
        value key, v;
        if (!table_entry(t, at, &key, &v) || is_left_out(w, v)) continue;
        slot_init(&pairs->items[listed++], key);
        slot_init(&pairs->items[listed++], v);
    }
    for (size_t i = 0; i < listed; i += 2) {
        value name = name_of_key(w, &out, f, slot_load(&pairs->items[i]));
        if (name == VALUE_EMPTY) return NULL;
        vector_store(w->text.env, pairs, i, name);
    }
    *count = listed / 2;
    if (w->order != KEYS_SORTED) return out;
    /* qsort may move references only in a cell that has met no safepoint. */
    if ((pairs = vector_resized(w->text.env, pairs, listed, true)) == NULL) return NULL;
    f->held = cell_value(pairs);
    qsort(pairs->items, *count, 2 * sizeof(slot), compare_names);
    return out;
}

static NOINLINE char *write_listed_entries(writer *w, char *out, frame *f, bool indented) {
    size_t count = 0;
    out = list_entries(w, out, f, &count);
    const vector *pairs = value_cell(f->held);
    for (size_t i = 0; out != NULL && i < count; i++) {
        f->key = slot_load(&pairs->items[2 * i]);
        if ((out = checkpoint(w, out, f)) == NULL) return NULL;
        out = write_member(w, write_key(w, out, f->key, indented), f,
                           slot_load(&pairs->items[2 * i + 1]));
    }
    return out;
}

/* `index` counts the members so far. */
INLINE char *write_entry(writer *w, char *out, frame *f, size_t index, value key, value v,
                         bool indented) {
    if (UNLIKELY(!f->keyed)) {
        f->key = small_integer_value((int64_t)index);
        return write_member(w, begin_member(w, out, indented), f, v);
    }
    if (UNLIKELY(!value_is(key, ark_kind_string))) {
        char *moved = out; /* so that `out` can stay in a register */
        if ((key = name_of_key(w, &moved, f, key)) == VALUE_EMPTY) return NULL;
        out = moved;
    }
    return write_member(w, write_key(w, out, f->key = key, indented), f, v);
}

/* The table is held, since a callback may give a local map or set another. */
static NOINLINE char *write_table(writer *w, char *out, frame *f, bool indented) {
    const table *t = map_table(value_cell(f->holder));
    f->held = cell_value(t);
    for (size_t at = 0, used = table_used(t), index = 0; out != NULL && at < used; at++) {
        value key, v;
        if (UNLIKELY((out = checkpoint(w, out, f)) == NULL)) return NULL;
        if (table_entry(t, at, &key, &v)) out = write_entry(w, out, f, index++, key, v, indented);
    }
    return out;
}

static NOINLINE char *write_in_scope(writer *w, char *out, frame *f, bool indented) {
    map *m = value_cell(f->holder);
    MAP_READ_SCOPE(w->text.env, m);
    bool is_listed = f->keyed && (!w->is_strict || w->order == KEYS_SORTED || map_is_concurrent(m));
    return (is_listed ? write_listed_entries : write_table)(w, out, f, indented);
}

/* A small one is copied, unless a writer comes between. */
INLINE char *write_entries(writer *w, char *out, frame *f, bool indented) {
    const map *m = value_cell(f->holder);
    uint64_t stamp = access_stamp(&m->base);
    const table *t = map_table(m);
    size_t used = table_used(t), count = 0;
    if (used > MOST_COPIED || w->order != KEYS_AS_DEFINED || map_is_concurrent(m))
        return write_in_scope(w, out, f, indented);
    slot pairs[2 * MOST_COPIED];
    for (size_t at = 0; at < used; at++) {
        value key, v;
        if (!table_entry(t, at, &key, &v)) continue;
        slot_init(&pairs[count++], key);
        slot_init(&pairs[count++], v);
    }
    if (UNLIKELY(!access_all_unchanged(&m->base, stamp)))
        return write_in_scope(w, out, f, indented);
    f->copy = pairs;
    f->copied = (uint8_t)count;
    for (size_t i = 0; i < count && out != NULL && (out = checkpoint(w, out, f)) != NULL; i += 2)
        out =
            write_entry(w, out, f, i / 2, slot_load(&pairs[i]), slot_load(&pairs[i + 1]), indented);
    f->copied = 0;
    return out;
}

char *write_keyed(writer *w, char *out, const frame *parent, value v) {
    frame f;
    if (UNLIKELY(!frame_enter(w, &f, parent, v, !value_is_set(v)))) return NULL;
    bool indented = w->is_indented && w->is_strict;
    out = write_entries(w, open_bracket(w, out, f.keyed ? '{' : '[', indented), &f, indented);
    return close_bracket(w, out, f.keyed ? '}' : ']', indented);
}
