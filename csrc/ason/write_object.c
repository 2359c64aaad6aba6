/* Writing the properties of objects: by a plan, straight from the shape, or from a list of keys. */
#include <stdlib.h>

#include "ason/aliases.h"
#include "ason/writer.h"
#include "object/enumerate.h"
#include "object/property.h"

/* A getter is a safepoint. */
static value fetch_property(writer *w, const frame *f) {
    napi_env env = w->text.env;
    object *o = value_cell(f->holder);
    const shape *s = object_shape(o);
    const property *p = shape_find(env, s, f->key);
    if (p != NULL && !(p->flags & PROPERTY_ACCESSOR)) return slot_load(property_slot(o, s, p));
    uint32_t mark = env->top;
    value v = frames_keep(env, f) ? object_get(env, o, f->key) : VALUE_EMPTY;
    env->top = mark;
    hooks_forget(w);
    return v;
}

/* Writes the frame's key and `v`, which may be a failure. `planned` may be NULL. */
INLINE char *write_property(writer *w, char *out, const frame *f, const planned_key *planned,
                            value v, bool is_bare) {
    if (!is_bare) {
        if (UNLIKELY(v == VALUE_EMPTY || (v = with_hooks(w, f, v)) == VALUE_EMPTY)) return NULL;
        if (is_left_out(w, v)) return out;
    }
    bool indented = !is_bare && w->is_indented;
    if (planned == NULL || UNLIKELY(planned->length == 0))
        return write_member(w, write_key(w, out, f->key, indented), f, v);
    size_t length = planned->length;
    if (indented && UNLIKELY((out = start_line(w, out)) == NULL)) return NULL;
    memcpy(out, planned->text, PLAN_TEXT_BYTES);
    if (indented) out[length++] = ' ';
    return write_value_and_comma(w, out + length, f, v);
}

INLINE char *write_by_plan(writer *w, char *out, frame *f, const planned_key *planned,
                           bool is_bare) {
    const object *o = value_cell(f->holder);
    const shape *s = object_shape(o);
    if (!is_bare) f->held = cell_value(s); /* a callback may give a local object another */
    for (const planned_key *end = planned + s->count; planned < end; planned++) {
        f->key = slot_load(&planned->key);
        if (UNLIKELY((out = checkpoint(w, out, f)) == NULL)) return NULL;
        value v = is_bare ? slot_load(object_word(o, planned->word))
                  : LIKELY(object_shape(o) == s)
                      ? slot_load(property_slot(o, s, &(property){.word = planned->word}))
                      : fetch_property(w, f);
        if (UNLIKELY((out = write_property(w, out, f, planned, v, is_bare)) == NULL)) return NULL;
    }
    return out;
}

/* A shared object's layout never changes, so its shape serves as the list of its keys. */
INLINE char *write_by_shape(writer *w, char *out, frame *f, bool is_bare) {
    const object *o = value_cell(f->holder);
    const shape *s = object_shape(o);
    if (s->count == 0) return out;
    for (const property *p = s->table->entries, *end = p + s->count; p < end; p++) {
        f->key = p->key;
        if (UNLIKELY((out = checkpoint(w, out, f)) == NULL)) return NULL;
        value v = slot_load(object_word(o, p->word));
        if (UNLIKELY(!property_is_named_data(p))) {
            if (!(p->flags & PROPERTY_ENUMERABLE) || value_is(p->key, ark_kind_symbol)) continue;
            if ((v = fetch_property(w, f)) == VALUE_EMPTY) return NULL;
        }
        if (UNLIKELY((out = write_property(w, out, f, NULL, v, is_bare)) == NULL)) return NULL;
    }
    return out;
}

static const vector *list_keys(const writer *w, object *o, size_t *count) {
    *count = w->allowed_count;
    if (w->allowed_keys != VALUE_EMPTY) return value_cell(w->allowed_keys);
    key_query query = {.filter = napi_key_enumerable | napi_key_skip_symbols,
                       .as_defined = w->order != KEYS_INDICES_FIRST,
                       .indices_as_names = w->order == KEYS_SORTED};
    vector *keys = object_keys(w->text.env, o, query, count);
    if (keys != NULL && w->order == KEYS_SORTED)
        qsort(keys->items, *count, sizeof(slot), compare_names);
    return keys;
}

static NOINLINE char *write_by_list(writer *w, char *out, frame *f) {
    size_t count;
    const vector *keys = list_keys(w, value_cell(f->holder), &count);
    if (keys == NULL) return NULL;
    f->held = cell_value(keys);
    for (size_t i = 0; out != NULL && i < count; i++) {
        f->key = slot_load(&keys->items[i]);
        if ((out = checkpoint(w, out, f)) == NULL) return NULL;
        out = write_property(w, out, f, NULL, fetch_property(w, f), false);
    }
    return out;
}

/* Only a Sendable class has aliases, and its instances have nothing but data. */
static NOINLINE char *write_by_aliases(writer *w, char *out, frame *f) {
    const object *o = value_cell(f->holder);
    const shape *s = object_shape(o);
    vector *pairs = vector_new(w->text.env, 2 * (size_t)s->count, true);
    if (pairs == NULL) return NULL;
    size_t listed = 0;
    for (uint32_t i = 0; i < s->count; i++) {
        if (!property_is_named_data(&s->table->entries[i])) continue;
        slot_init(&pairs->items[listed++], json_key(s, i));
        slot_init(&pairs->items[listed++], slot_load(object_word(o, s->table->entries[i].word)));
    }
    if (w->order == KEYS_SORTED) qsort(pairs->items, listed / 2, 2 * sizeof(slot), compare_names);
    f->held = cell_value(pairs);
    for (size_t i = 0; out != NULL && i < listed; i += 2) {
        f->key = slot_load(&pairs->items[i]);
        if ((out = checkpoint(w, out, f)) == NULL) return NULL;
        out = write_property(w, out, f, NULL, slot_load(&pairs->items[i + 1]), false);
    }
    return out;
}

static bool shape_is_in_order(const writer *w, const shape *s) {
    if (w->order != KEYS_INDICES_FIRST) return w->order == KEYS_AS_DEFINED;
    for (uint32_t i = 0; i < s->count; i++)
        if (key_is_index(s->table->entries[i].key)) return false;
    return true;
}

static NOINLINE char *write_without_plan(writer *w, char *out, frame *f) {
    const object *o = value_cell(f->holder);
    if (aliases_of(object_shape(o)) != NULL && w->allowed_keys == VALUE_EMPTY)
        return write_by_aliases(w, out, f);
    if (object_is_local(o) || cell_kind(o) != ark_kind_object || w->allowed_keys != VALUE_EMPTY ||
        !shape_is_in_order(w, object_shape(o)))
        return write_by_list(w, out, f);
    return w->is_bare ? write_by_shape(w, out, f, true) : write_by_shape(w, out, f, false);
}

INLINE char *write_properties(writer *w, char *out, const frame *parent, value v, bool may_plan,
                              bool is_bare) {
    const planned_key *plan = may_plan ? plan_for(w->plans, object_shape(value_cell(v))) : NULL;
    frame f;
    if (UNLIKELY(!frame_enter(w, &f, parent, v, true))) return NULL;
    bool indented = !is_bare && w->is_indented;
    out = open_bracket(w, out, '{', indented);
    out = LIKELY(plan != NULL) ? write_by_plan(w, out, &f, plan, is_bare)
                               : write_without_plan(w, out, &f);
    return close_bracket(w, out, '}', indented);
}

NOINLINE char *write_any_object(writer *w, char *out, const frame *parent, value v) {
    /* The shape in an annex changes in place. */
    const uint64_t changing = CELL_LOCAL | OBJECT_ANNEXED;
    uint64_t header = cell_header(value_cell(v));
    bool may_plan = (uint8_t)header == ark_kind_object && (header & changing) != changing &&
                    w->allowed_keys == VALUE_EMPTY;
    return write_properties(w, out, parent, v, may_plan, false);
}

char *write_shared_object(writer *w, char *out, const frame *parent, value v) {
    return LIKELY(w->is_bare) ? write_properties(w, out, parent, v, true, true)
                              : write_any_object(w, out, parent, v);
}
