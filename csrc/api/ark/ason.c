/* JSON into and out of the heap. */
#include "api/ark/ason_options.h"

napi_status ark_ason_parse(napi_env env, const char *text, size_t length,
                           const ark_ason_parse_options *options, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(text && result);
    API_PARSE_OPTIONS(options);
    API_RETURN_HANDLE(result, ason_parse(env, text, api_text_length(text, length), false, chosen));
}

napi_status ark_ason_parse_string(napi_env env, napi_value text,
                                  const ark_ason_parse_options *options, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_CELL(string, s, text, ark_kind_string, napi_string_expected);
    API_PARSE_OPTIONS(options);
    API_RETURN_HANDLE(result, ason_parse(env, s->bytes, string_length(s), true, chosen));
}

napi_status ark_ason_schema_create(napi_env env, size_t count, const ark_ason_type *types,
                                   ark_ason_schema *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(types && result);
    API_REQUIRE(count > 0 && count <= INT32_MAX, napi_invalid_arg);
    ark_ason_schema schema = schema_new(env, count, types);
    API_TRY(schema);
    API_RETURN(result, schema);
}

void ark_ason_schema_delete(ark_ason_schema schema) { schema_free(schema); }

napi_status ark_ason_parse_typed(napi_env env, const char *text, size_t length,
                                 const ark_ason_typing *typing,
                                 const ark_ason_parse_options *options, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(text && typing && result);
    API_PARSE_OPTIONS(options);
    API_REQUIRE(is_usable(typing, chosen), napi_invalid_arg);
    API_RETURN_HANDLE(
        result, ason_parse_typed(env, text, api_text_length(text, length), false, typing, chosen));
}

napi_status ark_ason_stringify(napi_env env, napi_value handle,
                               const ark_ason_stringify_options *options, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    API_STRINGIFY_OPTIONS(options);
    API_RETURN_HANDLE(result, ason_stringify(env, v, chosen, replacer));
}

napi_status ark_ason_write(napi_env env, napi_value handle,
                           const ark_ason_stringify_options *options, ark_ason_text *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    API_STRINGIFY_OPTIONS(options);
    API_TRY(ason_write(env, v, chosen, replacer, (write_rules){0}, result));
    return api_ok(env);
}

void ark_ason_release_text(napi_env env, ark_ason_text *text) {
    if (text != NULL) ason_release_text(env, text);
}
