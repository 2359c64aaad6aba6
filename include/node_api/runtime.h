/** Versions and per-env data. */
#ifndef ARK_NODE_API_RUNTIME_H
#define ARK_NODE_API_RUNTIME_H

#include "../js_native_api_types.h"

EXTERN_C_START

EXTERN_C_END

#endif
