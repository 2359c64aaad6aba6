/* Strings. */
#include "api/device.h"
#include "object/native.h"
#include "object/unicode.h"
#include "object/watch.h"

INLINE napi_status create_string_utf8(napi_env env, const char *str, size_t length,
                                      napi_value *result, dialect as) {
    API_ENTER(env);
    API_NOT_NULL(result && api_has_text(str, length, as));
    API_REQUIRE(api_is_text_length(length), napi_invalid_arg);
    API_RETURN_HANDLE(result, cell_value(string_from_utf8(env, str, api_text_length(str, length))));
}
API_IN_BOTH_DIALECTS(create_string_utf8,
                     (napi_env env, const char *str, size_t length, napi_value *result),
                     (env, str, length, result))

napi_status napi_create_string_latin1(napi_env env, const char *str, size_t length,
                                      napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result && api_has_text(str, length, AS_NODE));
    API_REQUIRE(api_is_text_length(length), napi_invalid_arg);
    API_RETURN_HANDLE(result,
                      cell_value(string_from_latin1(env, str, api_text_length(str, length))));
}

INLINE napi_status create_string_utf16(napi_env env, const char16_t *str, size_t length,
                                       napi_value *result, dialect as) {
    API_ENTER(env);
    API_NOT_NULL(result && api_has_text(str, length, as));
    API_REQUIRE(api_is_text_length(length), napi_invalid_arg);
    size_t units = length == NAPI_AUTO_LENGTH ? 0 : length;
    while (length == NAPI_AUTO_LENGTH && str[units] != 0) units++;
    API_RETURN_HANDLE(result, cell_value(string_from_utf16(env, str, units)));
}
API_IN_BOTH_DIALECTS(create_string_utf16,
                     (napi_env env, const char16_t *str, size_t length, napi_value *result),
                     (env, str, length, result))

typedef enum { UTF8, LATIN1, UTF16 } encoding;

INLINE size_t write_terminated(const string *s, encoding to, void *buffer, size_t room) {
    if (to == UTF16) {
        size_t units = string_write_utf16(s, buffer, room);
        ((char16_t *)buffer)[units] = 0;
        return units;
    }
    size_t bytes = (to == UTF8 ? string_write_utf8 : string_write_latin1)(s, buffer, room);
    ((char *)buffer)[bytes] = '\0';
    return bytes;
}

INLINE napi_status get_string(napi_env env, napi_value handle, encoding to, void *buffer,
                              size_t size, size_t *result) {
    API_ENTER(env);
    API_CELL(string, s, handle, ark_kind_string, napi_string_expected);
    API_NOT_NULL(buffer || result);
    if (buffer == NULL) API_RETURN(result, to == UTF8 ? string_length(s) : string_utf16_length(s));
    size_t written = size > 0 ? write_terminated(s, to, buffer, size - 1) : 0;
    if (result != NULL) *result = written;
    return api_ok(env);
}

napi_status napi_get_value_string_utf8(napi_env env, napi_value handle, char *buf, size_t bufsize,
                                       size_t *result) {
    return get_string(env, handle, UTF8, buf, bufsize, result);
}
napi_status napi_get_value_string_latin1(napi_env env, napi_value handle, char *buf, size_t bufsize,
                                         size_t *result) {
    return get_string(env, handle, LATIN1, buf, bufsize, result);
}
napi_status napi_get_value_string_utf16(napi_env env, napi_value handle, char16_t *buf,
                                        size_t bufsize, size_t *result) {
    return get_string(env, handle, UTF16, buf, bufsize, result);
}

napi_status node_api_create_property_key_latin1(napi_env env, const char *str, size_t length,
                                                napi_value *result) {
    return napi_create_string_latin1(env, str, length, result);
}

napi_status node_api_create_property_key_utf8(napi_env env, const char *str, size_t length,
                                              napi_value *result) {
    return napi_create_string_utf8(env, str, length, result);
}

napi_status node_api_create_property_key_utf16(napi_env env, const char16_t *str, size_t length,
                                               napi_value *result) {
    return napi_create_string_utf16(env, str, length, result);
}

/* The string has its own bytes. But addons test `copied`, and may read theirs while the string
 * lives. */
static napi_status lend_text(napi_env env, napi_status created, const napi_value *made,
                             host_text text, bool *copied) {
    if (created != napi_ok) return created;
    bool is_lent = text.finalize_in_env == NULL;
    if (!is_lent && !env->realm->closing) {
        API_ENTER(env);
        is_lent = watch_host_text(env, handle_value(env, *made), text);
        env_forget_refusal(env);
    }
    if (copied != NULL) *copied = !is_lent;
    if (!is_lent) text.finalize_in_env(env, (void *)text.text, text.hint);
    return api_ok(env);
}

napi_status node_api_create_external_string_latin1(napi_env env, char *str, size_t length,
                                                   napi_finalize finalize, void *hint,
                                                   napi_value *result, bool *copied) {
    return lend_text(env, napi_create_string_latin1(env, str, length, result), result,
                     (host_text){NULL, str, hint, finalize}, copied);
}

napi_status node_api_create_external_string_utf16(napi_env env, char16_t *str, size_t length,
                                                  napi_finalize finalize, void *hint,
                                                  napi_value *result, bool *copied) {
    return lend_text(env, napi_create_string_utf16(env, str, length, result), result,
                     (host_text){NULL, str, hint, finalize}, copied);
}
