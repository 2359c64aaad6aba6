/*
 * A host's memory that is lent to one call, and taken back without waiting for a collection.
 *
 * - Before the call, only handles hold the view.
 * - A callback can keep it in three ways: by a guarded API call, a new reference, or its result.
 *   Any of those that may have involved it leaves the loan to the collector.
 */
#pragma once

#include "containers/buffer/buffer.h"
#include "object/function.h"

/* A view. It arms the finalizer, so nothing may fail afterwards. */
value loan_new(napi_env env, napi_typedarray_type type, native_data data, size_t length);
/* Leaves it to the collector, toward whose next run the memory counts from now on. */
void loan_prolong(napi_env env, value view);

typedef struct {
    uint32_t keeping_calls, references;
} loan_start;

INLINE loan_start loan_begin(napi_env env) {
    return (loan_start){env->keeping_calls, env->realm->references.serial};
}

/* Detaches the view's buffer, cancels its finalizer and gives that one's hint; or gives NULL. */
void *loan_take_back(napi_env env, loan_start start, value view, value returned);
