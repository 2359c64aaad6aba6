/* JSON, from and to datums. */
#pragma once

#include "ark/ason_schema.h"
#include "ark/ason_stream.h"
#include "ason/rules.h"
#include "binding/datum.h"

/* As `ark_ason_parse`, or with a `typing` as `ark_ason_parse_typed`.
 * `is_well_formed` promises text as in `ark_datum_utf8`, which is then not checked.
 * With `lines`, see `ason_parse_by_rules`: a result may then come with a failure. */
napi_status ark_ason_parse_datum(napi_env env, const char *text, size_t length, bool is_well_formed,
                                 const ark_ason_typing *typing,
                                 const ark_ason_parse_options *options, const parse_rules *rules,
                                 size_t *lines, ark_datum *result)
    ARK_PRIVATE(ark_ason_parse_datum);

/* As `ark_ason_write`. */
napi_status ark_ason_write_datum(napi_env env, const ark_datum *value,
                                 const ark_ason_stringify_options *options,
                                 const write_rules *rules, ark_ason_text *result)
    ARK_PRIVATE(ark_ason_write_datum);

/*
 * Any value, as `ark_ason_write_datum` writes it, or with `is_key` as it writes the key of a map.
 * The path of an error starts at this value. A getter that it runs must not use this stream.
 */
napi_status ark_ason_put_datum(ark_ason_stream stream, const ark_datum *value,
                               const write_rules *rules, bool is_key)
    ARK_PRIVATE(ark_ason_put_datum);

/* Gives the fields of a Sendable class their keys in JSON, from a tuple. See ason/aliases.h. */
napi_status ark_ason_set_aliases(napi_env env, napi_value sendable_class, napi_value keys)
    ARK_PRIVATE(ark_ason_set_aliases);
