/*
 * The globals through which addons reach what Node-API has no function for. Building them also adds
 * to the realm's prototypes what only addons use.
 */
#pragma once

#include "object/builtin.h"

/* A NULL object is a failure passing through. */
bool global_add_methods(napi_env env, object *local_object, const builtin_member *methods);

typedef struct {
    const char *name; /* NULL ends a table */
    double number;
} global_constant;

bool global_add_constants(napi_env env, object *local_object, const global_constant *constants);
/* A local function with these static methods, tied to its prototype. There may be no statics. */
value global_constructor(napi_env env, const char *name, builtin body,
                         const builtin_member *statics, object *prototype);

/* Whether it is a RegExp. */
bool value_is_pattern(value v);
