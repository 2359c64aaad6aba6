/** OpenHarmony's control of the event loop. */
#ifndef ARK_NAPI_OHOS_LOOP_H
#define ARK_NAPI_OHOS_LOOP_H

#include "../../js_native_api_types.h"
#include "../common.h"

EXTERN_C_START

EXTERN_C_END

#endif
