/* ECMAScript's ToBigInt. For an object, a safepoint. */
#pragma once

#include "object/number.h"

value value_to_bigint(napi_env env, value v);
