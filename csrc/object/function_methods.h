/* The members of Function.prototype. Each table ends with an entry whose name is NULL. */
#pragma once

#include "object/builtin.h"

extern const builtin_member function_methods[];
/* For the local one only. They stand in for a function's own until function_complete has run. */
extern const builtin_member function_accessors[];

/* As call_begin, and pushes the items of an array or the like. For builtins, and a safepoint. */
bool call_begin_with_list(napi_env env, function *f, value receiver, value list, size_t *argc);
