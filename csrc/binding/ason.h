/* JSON, from and to datums. */
#pragma once

#include "ark/ason_schema.h"
#include "ark/ason_stream.h"
#include "binding/datum.h"

/* As `ark_ason_parse`, or with a `typing` as `ark_ason_parse_typed`.
 * `is_well_formed` promises text as in `ark_datum_utf8`, which is then not checked. */
napi_status ark_ason_parse_datum(napi_env env, const char *text, size_t length, bool is_well_formed,
                                 const ark_ason_typing *typing,
                                 const ark_ason_parse_options *options, ark_datum *result)
    ARK_PRIVATE(ark_ason_parse_datum);

/* As `ark_ason_write`. */
napi_status ark_ason_write_datum(napi_env env, const ark_datum *value,
                                 const ark_ason_stringify_options *options, ark_ason_text *result)
    ARK_PRIVATE(ark_ason_write_datum);

/*
 * Any value, as `ark_ason_write_datum` writes it, or with `is_key` as it writes the key of a map.
 * The path of an error starts at this value. A getter that it runs must not use this stream.
 */
napi_status ark_ason_put_datum(ark_ason_stream stream, const ark_datum *value, bool is_key)
    ARK_PRIVATE(ark_ason_put_datum);
