#include "binding/ason.h"

#include "api/ark/ason_options.h"
#include "ason/stream.h"

napi_status ark_ason_parse_datum(napi_env env, const char *text, size_t length, bool is_well_formed,
                                 const ark_ason_typing *typing,
                                 const ark_ason_parse_options *options, ark_datum *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(text && result);
    API_PARSE_OPTIONS(options);
    API_REQUIRE(typing == NULL || is_usable(typing, chosen), napi_invalid_arg);
    API_RETURN_DATUM(
        result, typing != NULL ? ason_parse_typed(env, text, length, is_well_formed, typing, chosen)
                               : ason_parse(env, text, length, is_well_formed, chosen));
}

napi_status ark_ason_write_datum(napi_env env, const ark_datum *datum,
                                 const ark_ason_stringify_options *options, ark_ason_text *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(datum && result);
    API_DATUM(v, datum);
    API_STRINGIFY_OPTIONS(options);
    API_TRY(ason_write(env, v, chosen, replacer, result));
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

napi_status ark_ason_put_datum(ark_ason_stream s, const ark_datum *datum, bool is_key) {
    napi_status status = put_datum(s, datum, is_key);
    if (UNLIKELY(status != napi_ok)) stream_fail(s);
    return status;
}
