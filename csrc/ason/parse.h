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

/*
 * Either of those, under more rules; `typing` may be NULL. With `lines`, the text is JSON Lines,
 * and the result an array. That ends before the first bad line, whose error is then pending.
 * `*lines` counts the lines before that one, or else all.
 */
value ason_parse_by_rules(napi_env env, const char *text, size_t length, bool is_trusted,
                          const ark_ason_typing *typing, const ark_ason_parse_options *options,
                          parse_rules rules, size_t *lines);
parsed read_lines(reader *r, value_reader read_value, const void *type, size_t *passed);

/* For typed.c: a value_reader that takes anything. */
parsed parse_any(reader *r, const char *at, step **guess, const void *type);
