/*
 * Dates, times and UUIDs in their usual spellings, made into coded values with no help from a hook.
 *
 * The parts are those that the Python layer gives the same values, so the two compare equal.
 */
#pragma once

#include "ark/ason_schema.h"
#include "object/function.h"

/* The number of 1970-01-01, where 0001-01-01 is day 1. */
enum { EPOCH_DAY = 719163, DATE_BYTES = 10 };

INLINE bool format_is_coded(ark_ason_format format) {
    return format >= ark_ason_format_date && format <= ark_ason_format_uuid;
}

/* Of YYYY-MM-DD. Negative if there is no such day. */
int day_number(const char *text);

/* The time in UTC, so many seconds after 1970 began. VALUE_REMOVED outside the years 1 to 9999. */
value datetime_from_epoch(napi_env env, const function *tag, double seconds);

/* VALUE_REMOVED if the text is spelled in any other way, or is no valid value. */
value format_read(napi_env env, ark_ason_format format, const function *tag, const char *text,
                  size_t length);
