/* The calls of ark/maps.h that take two maps or two sets, with keys compared as in Python. */
#pragma once

#include "ark/maps.h"
#include "binding/datum.h"

napi_status ark_python_put_all(napi_env env, napi_value target, napi_value source)
    ARK_PRIVATE(ark_python_put_all);
napi_status ark_python_delete_all(napi_env env, napi_value target, napi_value source)
    ARK_PRIVATE(ark_python_delete_all);
napi_status ark_python_combine(napi_env env, napi_value first, napi_value second, uint32_t parts,
                               napi_value *result) ARK_PRIVATE(ark_python_combine);
napi_status ark_python_next_difference(napi_env env, napi_value target, napi_value other,
                                       ark_map_cursor *cursor, napi_value *own, napi_value *theirs)
    ARK_PRIVATE(ark_python_next_difference);
