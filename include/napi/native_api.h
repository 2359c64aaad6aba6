/**
 * OpenHarmony's Node-API: the standard functions, the Sendable ones, and OpenHarmony's behaviour
 * wherever it conflicts with that of Node.js.
 */
#ifndef ARK_NAPI_NATIVE_API_H
#define ARK_NAPI_NATIVE_API_H

#include "../native_engine/native_property.h"
#include "../node_api.h"
#include "common.h"
#include "ohos/buffers.h"
#include "ohos/containers.h"
#include "ohos/dialect.h"
#include "ohos/loop.h"
#include "ohos/modules.h"
#include "ohos/runtime.h"
#include "ohos/sendable.h"

#endif
