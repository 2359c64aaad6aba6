/** Promises. */
#ifndef ARK_NODE_API_PROMISES_H
#define ARK_NODE_API_PROMISES_H

#include "../js_native_api_types.h"

EXTERN_C_START

EXTERN_C_END

#endif
