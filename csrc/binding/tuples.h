/* Tuples and coded values, from and to datums. */
#pragma once

#include "ark/immutable.h"
#include "binding/datum.h"

/* As `ark_create_tuple` from datums. */
napi_status ark_create_tuple_of_datums(napi_env env, napi_value tag, size_t count,
                                       const ark_datum *items, napi_value *result)
    ARK_PRIVATE(ark_create_tuple_of_datums);
/* As `ark_get_tuple_item`. Past the end it is absent. `length` may be NULL. */
napi_status ark_root_tuple_get(napi_env env, ark_root tuple, size_t index, ark_datum *result,
                               size_t *length) ARK_PRIVATE(ark_root_tuple_get);
