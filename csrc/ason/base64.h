/* Bytes as JSON strings, in the standard alphabet of RFC 4648 and with padding. */
#pragma once

#include "ason/output.h"
#include "containers/immutable.h"

/* VALUE_REMOVED if the text is not base64. */
value base64_read(napi_env env, const char *text, size_t length);
/* In quotes. See output.h for the conventions. */
char *put_base64(output *o, char *out, const bytes *content);
