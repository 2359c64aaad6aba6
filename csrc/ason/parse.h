/* JSON text to values, with no tree in between. Parsing is a safepoint, and changes nothing. */
#pragma once

#include "ark/ason_schema.h"
#include "ason/reader.h"

/* `is_trusted` says that the text obeys the rule of strings. It must stay put and unchanged. */
value ason_parse(napi_env env, const char *text, size_t length, bool is_trusted,
                 const ark_ason_parse_options *options);

/* It changes whatever its hooks do. */
value ason_parse_typed(napi_env env, const char *text, size_t length, bool is_trusted,
                       const ark_ason_typing *typing, const ark_ason_parse_options *options);

/* For typed.c: a value_reader that takes anything. */
parsed parse_any(reader *r, const char *at, step **guess, const void *type);
