/** Array buffers, typed arrays, data views and dates. */
#ifndef ARK_NODE_API_BUFFERS_H
#define ARK_NODE_API_BUFFERS_H

#include "../js_native_api_types.h"

EXTERN_C_START

EXTERN_C_END

#endif
