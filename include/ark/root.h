/** Roots: the cheapest way to hold a sendable value outside any env. They are trusted, not checked
 * as Node-API's references are. */
#ifndef ARK_ROOT_H
#define ARK_ROOT_H

#include "field.h"
#include "values.h"

EXTERN_C_START

/** Keeps a sendable value alive. It belongs to no env. */
typedef struct ark_root__ *ark_root;

NAPI_EXTERN napi_status ark_root_create(napi_env env, napi_value value, ark_root *result);
NAPI_EXTERN napi_status ark_root_get_value(napi_env env, ark_root root, napi_value *result);
/** Once per root, from any thread, at any time. It never blocks. NULL is ignored. */
NAPI_EXTERN void ark_root_release(ark_root root);

EXTERN_C_END

#endif
