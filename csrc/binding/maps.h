/* Maps and sets, by root. Each call takes either. */
#pragma once

#include "ark/maps.h"
#include "binding/datum.h"

napi_status ark_root_map_size(napi_env env, ark_root map, size_t *result)
    ARK_PRIVATE(ark_root_map_size);
/* A missing key gives an absent datum. */
napi_status ark_root_map_get(napi_env env, ark_root map, const ark_datum *key, ark_datum *result)
    ARK_PRIVATE(ark_root_map_get);
napi_status ark_root_map_has(napi_env env, ark_root map, const ark_datum *key, bool *result)
    ARK_PRIVATE(ark_root_map_has);
/* An absent datum deletes. A set takes any other as "add". `existed` may be NULL. */
napi_status ark_root_map_set(napi_env env, ark_root map, const ark_datum *key,
                             const ark_datum *datum, bool *existed) ARK_PRIVATE(ark_root_map_set);
/*
 * As `ark_map_compare_exchange`, with absent datums for no entry. A NULL `expected` matches
 * anything. `found` may be NULL.
 */
napi_status ark_root_map_exchange(napi_env env, ark_root map, const ark_datum *key,
                                  const ark_datum *expected, const ark_datum *desired,
                                  ark_datum *found, bool *exchanged)
    ARK_PRIVATE(ark_root_map_exchange);
/*
 * As `ark_map_next`, in either direction; the end is absent. One of `key` and `value` may be NULL.
 * Unless `key_changes` is NULL, it fails if ark_root_map_key_changes would no longer give that.
 * If both are strings, the key comes as a handle, since an env holds one text at a time.
 */
napi_status ark_root_map_step(napi_env env, ark_root map, ark_map_cursor *cursor, bool backwards,
                              const uint64_t *key_changes, ark_datum *key, ark_datum *value)
    ARK_PRIVATE(ark_root_map_step);
napi_status ark_root_map_key_changes(napi_env env, ark_root map, uint64_t *result)
    ARK_PRIVATE(ark_root_map_key_changes);
napi_status ark_root_map_clear(napi_env env, ark_root map) ARK_PRIVATE(ark_root_map_clear);
