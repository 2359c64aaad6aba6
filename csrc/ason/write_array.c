/* Writing arrays, and the other kinds that have elements. */
#include "ason/writer.h"
#include "object/property.h"

/* The first `count` items, or NULL if a writer has just moved them. */
INLINE const slot *first_items(const array *a, const vector *store, size_t count) {
    size_t start = LOAD_ACQUIRE(&a->start);
    return start + count <= vector_length(store) ? &store->items[start] : NULL;
}

INLINE char *write_item(writer *w, char *out, const frame *f, value item, bool is_bare) {
    if (!is_bare && UNLIKELY((item = with_hooks(w, f, item)) == VALUE_EMPTY)) return NULL;
    return write_member(w, begin_member(w, out, !is_bare && w->is_indented), f, item);
}

INLINE char *write_items(writer *w, char *out, frame *f, const slot *items, size_t count,
                         bool is_bare) {
    for (size_t i = 0; i < count; i++) {
        f->key = small_integer_value((int64_t)i);
        if (UNLIKELY((out = checkpoint(w, out, f)) == NULL)) return NULL;
        value item = slot_load(&items[i]);
        out =
            write_item(w, out, f, is_bare || item != VALUE_EMPTY ? item : VALUE_UNDEFINED, is_bare);
        if (UNLIKELY(out == NULL)) return NULL;
    }
    return out;
}

/* False if a writer has come between. */
INLINE bool copy_items(const array *a, uint64_t stamp, slot *copy, size_t count) {
    const slot *items = first_items(a, value_cell(slot_load(&a->store)), count);
    for (size_t i = 0; items != NULL && i < count; i++) slot_init(&copy[i], slot_load(&items[i]));
    return items != NULL && access_all_unchanged(&a->base, stamp);
}

/* For a local array, which a callback may change. */
static NOINLINE char *write_local_items(writer *w, char *out, frame *f, const array *a) {
    for (size_t i = 0, count = array_length(a); out != NULL && i < count; i++) {
        f->key = small_integer_value((int64_t)i);
        if (UNLIKELY((out = checkpoint(w, out, f)) == NULL)) return NULL;
        out = write_item(w, out, f, array_at(a, i), false);
    }
    return out;
}

INLINE char *write_framed(writer *w, char *out, const frame *parent, array *a, bool is_bare) {
    frame f;
    if (UNLIKELY(!frame_enter(w, &f, parent, cell_value(a), false))) return NULL;
    bool indented = !is_bare && w->is_indented;
    out = open_bracket(w, out, '[', indented);
    if (UNLIKELY(object_is_local(a)))
        return close_bracket(w, write_local_items(w, out, &f, a), ']', indented);
    uint64_t stamp = access_stamp(&a->base);
    size_t count = array_length(a);
    bool may_copy = (is_bare || w->is_strict) && count - 1 < MOST_COPIED;
    slot copy[MOST_COPIED];
    const slot *items = f.copy = copy;
    ACCESS_SCOPE(scope);
    if (LIKELY(may_copy && copy_items(a, stamp, copy, count))) {
        f.copied = (uint8_t)count;
    } else {
        if (!access_read(w->text.env, &a->base, &scope)) return NULL;
        f.held = slot_load(&a->store);
        count = array_length(a);
        items = count > 0 ? first_items(a, value_cell(f.held), count) : NULL;
    }
    if (items != NULL) out = write_items(w, out, &f, items, count, is_bare);
    return close_bracket(w, out, ']', indented);
}

static NOINLINE char *write_with_frame(writer *w, char *out, const frame *parent, array *a) {
    return LIKELY(w->is_bare) ? write_framed(w, out, parent, a, true)
                              : write_framed(w, out, parent, a, false);
}

/* A few scalars need no frame: they are written first, and validated after. */
char *write_array(writer *w, char *out, const frame *parent, array *a) {
    if (would_lose_fields(w, parent, (const object *)a)) return NULL;
    uint64_t stamp = access_stamp(&a->base);
    size_t count = array_length(a), start = output_length(&w->text, out);
    if (count > FEW_ITEMS || !w->skips_scalar_frames || parent->depth == ARK_ASON_MAX_DEPTH)
        return write_with_frame(w, out, parent, a);
    *out = '[';
    if (count == 0) {
        out++;
    } else {
        const slot *item = first_items(a, value_cell(slot_load(&a->store)), count);
        if (UNLIKELY(item == NULL)) return write_with_frame(w, out, parent, a);
        for (const slot *end = item + count; item < end; item++) {
            if ((out = put_scalar(w, out + 1, slot_load(item))) == NULL)
                return w->text.env->out_of_memory
                           ? NULL
                           : write_with_frame(w, w->text.buffer.bytes + start, parent, a);
            *out = ',';
        }
    }
    if (UNLIKELY(!access_all_unchanged(&a->base, stamp)))
        return write_with_frame(w, w->text.buffer.bytes + start, parent, a);
    *out = ']';
    return out + 1;
}

char *write_elements(writer *w, char *out, const frame *parent, object *o) {
    frame own, *f = &own;
    if (would_lose_fields(w, parent, o) || !frame_enter(w, f, parent, cell_value(o), false))
        return NULL;
    ACCESS_SCOPE(scope);
    if (cell_kind(o) != ark_kind_tuple && !access_read(w->text.env, (container *)o, &scope))
        return NULL;
    out = open_bracket(w, out, '[', w->is_indented);
    for (size_t i = 0, count = object_descriptor_of(o)->element_count(o); i < count; i++) {
        f->key = small_integer_value((int64_t)i);
        if ((out = checkpoint(w, out, f)) == NULL) return NULL;
        value item = object_get_element(w->text.env, o, (uint32_t)i);
        if (item == VALUE_EMPTY || (out = write_item(w, out, f, item, false)) == NULL) return NULL;
    }
    return close_bracket(w, out, ']', w->is_indented);
}
