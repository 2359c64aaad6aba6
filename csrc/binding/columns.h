/* Records as columns. */
#pragma once

#include "binding/datum.h"
#include "columns/arrow.h"

/* As `gather_columns`, for a SendableArray. */
napi_status ark_gather_columns(napi_env env, napi_value records, napi_value declared, size_t *row,
                               column **result) ARK_PRIVATE(ark_gather_columns);
