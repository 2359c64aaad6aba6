/** OpenHarmony's maps, sendable buffers and serialization. */
#ifndef ARK_NAPI_OHOS_CONTAINERS_H
#define ARK_NAPI_OHOS_CONTAINERS_H

#include "../../js_native_api_types.h"

EXTERN_C_START

EXTERN_C_END

#endif
