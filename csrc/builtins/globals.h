/*
 * The globals through which addons reach what Node-API has no function for. Building them also adds
 * to the realm's prototypes what only addons use.
 */
#pragma once

#include "object/builtin.h"

/* A NULL object is a failure passing through. */
bool global_add_methods(napi_env env, object *local_object, const builtin_member *methods);
/* A local function with these static methods. */
object *global_function(napi_env env, const char *name, builtin body,
                        const builtin_member *statics);
