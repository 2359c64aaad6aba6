/*
 * What other modules keep per realm, or per process: intrinsics and parts.
 *
 * - An intrinsic is a value that is built on first use and then lives as long as its realm, or the
 *   process if it is shared. Building one reaches no safepoint.
 * - A part is a module's own zeroed C state in each realm that needs it.
 */
#pragma once

#include "object/env.h"

typedef struct intrinsic {
    value (*build)(napi_env env, struct intrinsic *self);
    bool shared;
    slot built;             /* if shared */
    _Atomic unsigned place; /* if local: its place in every realm, from 1 */
} intrinsic;

value intrinsic_build(napi_env env, intrinsic *wanted) ARK_PRIVATE(intrinsic_build);

INLINE value intrinsic_get(napi_env env, intrinsic *wanted) {
    value built = wanted->shared ? slot_load(&wanted->built)
                                 : env->realm->intrinsics[LOAD_RELAXED(&wanted->place)];
    return LIKELY(built != VALUE_EMPTY) ? built : intrinsic_build(env, wanted);
}

typedef struct {
    size_t size;
    int order; /* parts with a lower one close first */
    /* Each may be NULL. The env is usable but not running; its finalizers run between the two. */
    void (*close)(napi_env env, void *state);
    void (*release)(napi_env env, void *state);
    unsigned place;
} realm_part;

/* From an AT_LOAD function. */
void realm_add_part(realm_part *part);
/* Makes the state on first use. NULL if there is no memory. */
void *realm_part_state(napi_env env, const realm_part *part);

/* For env_destroy: the first while not running, the second while running. */
void realm_close(napi_env env);
void realm_free(realm *owner);
