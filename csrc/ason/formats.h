/*
 * Dates, times and UUIDs in their usual spellings, made into coded values with no help from a hook.
 *
 * The parts are those that the Python layer gives the same values, so the two compare equal.
 */
#pragma once

#include "ark/ason_schema.h"
#include "object/function.h"

/* VALUE_REMOVED if the text is spelled in any other way, or is no valid value. */
value format_read(napi_env env, ark_ason_format format, const function *tag, const char *text,
                  size_t length);
