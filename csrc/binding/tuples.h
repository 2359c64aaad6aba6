/* Tuples and coded values, from and to datums. */
#pragma once

#include "ark/immutable.h"
#include "binding/datum.h"
#include "containers/immutable.h"

/* As `ark_create_tuple` from datums. */
napi_status ark_create_tuple_of_datums(napi_env env, napi_value tag, size_t count,
                                       const ark_datum *items, napi_value *result)
    ARK_PRIVATE(ark_create_tuple_of_datums);
/* As `ark_get_tuple_item`. Past the end it is absent. `length` may be NULL. */
napi_status ark_root_tuple_get(napi_env env, ark_root tuple, size_t index, ark_datum *result,
                               size_t *length) ARK_PRIVATE(ark_root_tuple_get);

/* A coded value of three datums. A key and a plain form that are one text share it. */
napi_status ark_create_coded(napi_env env, ark_root tag, const ark_datum *parts, napi_value *result)
    ARK_PRIVATE(ark_create_coded);
/* Gives the cell of `coded_intern` and the brand of its tag, neither of which needs a root. */
napi_status ark_intern_coded(napi_env env, napi_value coded, value *interned, value *brand)
    ARK_PRIVATE(ark_intern_coded);

enum { ARK_GLANCE_BYTES = 64 };

/* Most of what a date or a Decimal is made from. */
typedef struct {
    /* Ends with a NUL. It is empty unless the plain form is short ASCII. */
    char plain[ARK_GLANCE_BYTES];
    size_t length;
    /* The key, if it is a safe integer. */
    int64_t count;
    bool has_count;
    /* NULL unless the detail has items. The root holds it too. */
    const tuple *detail;
} ark_coded_glance;

/* It needs no running mutator, since the root holds the value and that never changes. */
INLINE void root_glance_at_coded(ark_root root, ark_coded_glance *result) {
    const tuple *t = value_cell(root_value(root));
    result->length = 0;
    if (UNLIKELY(t->length != ark_coded_parts)) return;
    value key = tuple_at(t, ark_coded_key), plain = tuple_at(t, ark_coded_plain);
    const string *text = value_cell(plain);
    if (value_is(plain, ark_kind_string) && cell_has(text, STRING_ASCII) &&
        string_length(text) < ARK_GLANCE_BYTES)
        memcpy(result->plain, text->bytes, result->length = string_length(text));
    result->plain[result->length] = '\0';
    result->has_count = value_is_integer(key);
    result->count = result->has_count ? value_integer(key) : 0;
    value detail = tuple_at(t, ark_coded_detail);
    result->detail = value_has_items(detail) ? value_cell(detail) : NULL;
}
