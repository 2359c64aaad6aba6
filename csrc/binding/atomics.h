/* Atomic updates, by root. */
#pragma once

#include "ark/atomic.h"
#include "binding/datum.h"

/*
 * Integers of any size are one type here. The place is `field`, or `key`
 * if that is NULL. A sum that is a BigInt comes as a handle in the innermost scope.
 */
napi_status ark_root_atomic_add(napi_env env, ark_root object, ark_field field,
                                const ark_datum *key, const ark_datum *delta, ark_datum *sum)
    ARK_PRIVATE(ark_root_atomic_add);
/* Likewise. Null and undefined count as equal. */
napi_status ark_root_atomic_compare_exchange(napi_env env, ark_root object, ark_field field,
                                             const ark_datum *key, const ark_datum *expected,
                                             const ark_datum *desired, bool *exchanged)
    ARK_PRIVATE(ark_root_atomic_compare_exchange);
/* Adds to a map's entry. A missing one counts as 0. */
napi_status ark_root_atomic_add_to_entry(napi_env env, ark_root root, const ark_datum *key,
                                         const ark_datum *amount, ark_datum *sum)
    ARK_PRIVATE(ark_root_atomic_add_to_entry);
