#include "binding/ason.h"

#include "api/ark/ason_options.h"
#include "ason/aliases.h"
#include "ason/stream.h"

napi_status ark_ason_parse_datum(napi_env env, const char *text, size_t length, bool is_well_formed,
                                 const ark_ason_typing *typing,
                                 const ark_ason_parse_options *options, const parse_rules *rules,
                                 size_t *lines, ark_datum *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(text && rules && result);
    API_PARSE_OPTIONS(options);
    API_REQUIRE(typing == NULL || is_usable(typing, chosen), napi_invalid_arg);
    API_TRY(datum_set(
        env, ason_parse_by_rules(env, text, length, is_well_formed, typing, chosen, *rules, lines),
        result));
    return env->exception == VALUE_EMPTY ? api_ok(env) : api_failure(env);
}

napi_status ark_ason_write_datum(napi_env env, const ark_datum *datum,
                                 const ark_ason_stringify_options *options,
                                 const write_rules *rules, ark_ason_text *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(datum && rules && result);
    API_DATUM(v, datum);
    API_STRINGIFY_OPTIONS(options);
    API_TRY(ason_write(env, v, chosen, replacer, *rules, result));
    return api_ok(env);
}

INLINE napi_status put_datum(stream *s, const ark_datum *datum, bool is_key) {
    napi_env env = s->writer.text.env;
    API_ENTER_GUARDED(env);
    API_NOT_NULL(datum);
    API_REQUIRE(!s->has_failed, napi_invalid_arg);
    API_DATUM(v, datum);
    API_TRY(stream_put_value(s, v, is_key));
    return api_ok(env);
}

napi_status ark_ason_put_datum(ark_ason_stream s, const ark_datum *datum, const write_rules *rules,
                               bool is_key) {
    s->writer.rules = *rules;
    napi_status status = put_datum(s, datum, is_key);
    if (UNLIKELY(status != napi_ok)) stream_fail(s);
    return status;
}

napi_status ark_ason_set_aliases(napi_env env, napi_value sendable_class, napi_value keys) {
    API_ENTER_GUARDED(env);
    API_VALUE_IF(value_is_sendable_class, its_class, sendable_class, napi_function_expected);
    API_CELL(tuple, names, keys, ark_kind_tuple, napi_invalid_arg);
    API_TRY(aliases_set(env, value_cell(its_class), names));
    return api_ok(env);
}
