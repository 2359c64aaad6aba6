/* An ark_root is the address of a slot of heap/roots.h. */
#pragma once

#include "api/api.h"
#include "ark/root.h"
#include "heap/roots.h"

INLINE value root_value(ark_root root) { return slot_load((const slot *)root); }

INLINE ark_root root_for(napi_env env, value v) {
    slot *root = root_new(env_mutator(env), v);
    if (UNLIKELY(root == NULL)) env_out_of_memory(env);
    return (ark_root)root;
}

/* ark_root_release, with no call. */
INLINE void root_drop(ark_root root) {
    if (root != NULL) root_release((slot *)root);
}

/* Equal for two roots exactly when they hold the same object. */
INLINE uint64_t root_identity(ark_root root) { return root != NULL ? root_value(root) : 0; }
