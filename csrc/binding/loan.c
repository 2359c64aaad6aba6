#include "binding/loan.h"

#include "builtins/node_buffer.h"
#include "heap/collector.h"

enum { LONGEST_SEARCH = 1024 };

/* Detaching the buffer does not end the loan. */
static buffer_memory *lent_memory(const array_buffer *b) {
    return value_cell(slot_load(&b->retained));
}

/* NULL unless it is a local view of a host's memory. */
static array_buffer *lent_buffer(value view) {
    array_buffer *b = value_is(view, ark_kind_typed_array) ? view_buffer(value_cell(view)) : NULL;
    const buffer_memory *memory = b != NULL && object_is_local(b) ? lent_memory(b) : NULL;
    return memory != NULL && memory->owner != NULL ? b : NULL;
}

value loan_new(napi_env env, napi_typedarray_type type, native_data data, size_t length) {
    array_buffer *b = buffer_new_external(env, data, length, true);
    size_t count = length >> element_shift(type);
    buffer_view *view = type == napi_uint8_array ? node_buffer_new(env, b, 0, count)
                                                 : typed_array_new(env, type, b, 0, count);
    if (b != NULL && view == NULL) native_cancel(lent_memory(b)->owner);
    return cell_value(view);
}

void loan_prolong(napi_env env, value view) {
    const array_buffer *b = lent_buffer(view);
    if (b == NULL || lent_memory(b)->owner->size != 0) return;
    lent_memory(b)->owner->size = cell_payload(lent_memory(b));
    heap_count_native(env_mutator(env), cell_payload(lent_memory(b)));
}

static bool has_reference_since(const reference_table *table, uint32_t serial) {
    for (uint32_t i = 0; serial != table->serial && i < table->used; i++) {
        uint64_t token = LOAD_RELAXED(&reference_at(table, i)->token);
        /* A long search would cost more than leaving the loan to the collector. */
        if (i == LONGEST_SEARCH ||
            (token != 0 && (uint32_t)(token >> TOKEN_INDEX_BITS) - serial < table->serial - serial))
            return true;
    }
    return false;
}

static bool may_hold(value holder, const array_buffer *b) {
    if (value_is(holder, ark_kind_typed_array) || value_is(holder, ark_kind_data_view))
        return view_buffer(value_cell(holder)) == b;
    if (value_is(holder, ark_kind_array_buffer)) return value_cell(holder) == b;
    return value_is_object(holder) && object_is_local(value_cell(holder));
}

void *loan_take_back(napi_env env, loan_start start, value view, value returned) {
    array_buffer *b = lent_buffer(view);
    if (b == NULL || env->keeping_calls != start.keeping_calls || may_hold(returned, b) ||
        has_reference_since(&env->realm->references, start.references))
        return NULL;
    native *owner = lent_memory(b)->owner;
    env_store(env, b, &b->memory, VALUE_NULL);
    return native_cancel(owner) != NULL ? owner->hint : NULL;
}
