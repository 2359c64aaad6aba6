#include "containers/buffer/borrow.h"

#include "containers/work_memory.h"
#include "heap/roots.h"

/* A buffer or a view, as it is at one moment. */
typedef struct {
    array_buffer *buffer; /* NULL for a view that has none */
    value memory;
    span items;
    element_type type;
} extent;

static bool extent_of(napi_env env, object *source, extent *e) {
    const buffer_view *v =
        cell_kind(source) != ark_kind_array_buffer ? (buffer_view *)source : NULL;
    e->buffer = v != NULL ? view_buffer(v) : (array_buffer *)source;
    e->memory = e->buffer != NULL ? slot_load(&e->buffer->memory) : VALUE_EMPTY;
    e->items = v != NULL ? view_within(v, memory_span(e->memory)) : memory_span(e->memory);
    e->type = v != NULL ? view_type(v) : napi_uint8_array;
    return e->memory != VALUE_NULL || throw_detached(env, "The buffer is detached");
}

static bool is_frozen(const object *source, const extent *e) {
    return cell_has(source, OBJECT_CONTENTS_FROZEN) ||
           (e->buffer != NULL && cell_has(e->buffer, OBJECT_CONTENTS_FROZEN));
}

bool elements_borrow(napi_env env, object *source, size_t start, size_t count, ark_borrow_mode mode,
                     ark_elements *result) {
    extent e;
    if (!extent_of(env, source, &e)) return false;
    if (start > e.items.length || (count != ARK_TO_END && count > e.items.length - start))
        return throw_range(env, "The range to borrow lies outside the elements");
    if (mode == ark_borrow_writable && is_frozen(source, &e))
        return throw_read_only(env, ark_cause_frozen, VALUE_EMPTY);
    count = SMALLER(count, e.items.length - start);
    unsigned shift = element_shift(e.type);
    ark_elements borrowed = {
        .data = e.items.bytes != NULL ? e.items.bytes + (start << shift) : NULL,
        .start = start,
        .count = count,
        .byte_length = count << shift,
        .type = e.type,
        .is_copy = mode == ark_borrow_copy,
        .is_writable =
            mode == ark_borrow_copy || (mode != ark_borrow_read_only && !is_frozen(source, &e)),
    };
    ACCESS_SCOPE(scope);
    FREED_AT_EXIT void *copy = NULL;
    if (borrowed.is_copy) {
        if ((cell_kind(source) == ark_kind_typed_array &&
             !access_read(env, (container *)source, &scope)) ||
            (copy = work_memory(env, NULL, borrowed.byte_length)) == NULL)
            return false;
        if (count != 0) memcpy(copy, borrowed.data, borrowed.byte_length);
        borrowed.data = copy;
    }
    value held = borrowed.is_copy          ? cell_value(source)
                 : e.memory != VALUE_EMPTY ? e.memory
                                           : VALUE_NULL;
    if ((borrowed.hold = root_new(env_mutator(env), held)) == NULL) return env_out_of_memory(env);
    if (!borrowed.is_copy && borrowed.is_writable && value_is_cell(held))
        ((buffer_memory *)value_cell(held))->outside_writers++;
    copy = NULL;
    *result = borrowed;
    return true;
}

bool elements_commit(napi_env env, const ark_elements *borrowed) {
    object *source = value_cell(slot_load(borrowed->hold));
    extent e;
    ACCESS_SCOPE(scope);
    if (!extent_of(env, source, &e) || (cell_kind(source) == ark_kind_typed_array &&
                                        !access_write(env, (container *)source, &scope)))
        return false;
    if (is_frozen(source, &e)) return throw_read_only(env, ark_cause_frozen, VALUE_EMPTY);
    index_range range = range_within(
        (index_range){borrowed->start, borrowed->start + borrowed->count}, e.items.length);
    unsigned shift = element_shift(e.type);
    if (range.from < range.to)
        memcpy(e.items.bytes + (range.from << shift), borrowed->data,
               (range.to - range.from) << shift);
    return true;
}

void elements_give_back(ark_elements *borrowed) {
    value held = slot_load(borrowed->hold);
    if (borrowed->is_copy) {
        free(borrowed->data);
    } else if (borrowed->is_writable && value_is_cell(held)) {
        ((buffer_memory *)value_cell(held))->outside_writers--;
    }
    root_release(borrowed->hold);
    *borrowed = (ark_elements){0};
}
