/* Values that hold no others, into columns. Nothing here reaches a safepoint. */
#pragma once

#include "columns/column.h"
#include "containers/immutable.h"

/* Makes the column one for that kind, or throws. One of integers may become one of doubles. */
bool column_adapt(napi_env env, column *c, column_kind kind);

INLINE bool column_begin(napi_env env, column *c, size_t at, column_kind kind) {
    return (LIKELY(c->kind == kind) || column_adapt(env, c, kind)) && column_claim(env, c, at);
}

INLINE bool column_put_word(napi_env env, column *c, size_t at, column_kind kind, uint64_t word) {
    if (UNLIKELY(!column_begin(env, c, at, kind))) return false;
    ((uint64_t *)c->values)[at] = word;
    c->length = at + 1;
    return true;
}

INLINE bool column_put_text(napi_env env, column *c, size_t at, column_kind kind, const char *text,
                            size_t length) {
    if (UNLIKELY(!column_begin(env, c, at, kind) ||
                 !buffer_reserve(env, &c->text, c->end + length + 1)))
        return false;
    copy_bytes(c->text.bytes + c->end, text, length);
    column_advance(c, at, length);
    return true;
}

/* For an integer of any size. A column of doubles takes one that it can hold exactly. */
bool column_put_integer(napi_env env, column *c, size_t at, value v);
bool column_put_boolean(napi_env env, column *c, size_t at, bool truth);

/* The kind of column for a date, a time or a decimal. COLUMN_NULL for any other coded value. */
column_kind kind_of_coded(column *c, const tuple *coded);
bool column_put_coded(napi_env env, column *c, size_t at, column_kind kind, const tuple *coded);
