/** OpenHarmony's additions for native modules. */
#ifndef ARK_NAPI_OHOS_MODULES_H
#define ARK_NAPI_OHOS_MODULES_H

#include "../../node_api.h"
#include "../common.h"

EXTERN_C_START

EXTERN_C_END

#endif
