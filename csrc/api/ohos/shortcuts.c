/* Functions that save other engines a copy or a lookup. Here they are the plain ones. */
#include "api/ohos/shortcuts.h"

#include <stdlib.h>

#include "addon/cleanup.h"
#include "ark/sendable.h"
#include "containers/buffer/buffer.h"
#include "object/convert.h"
#include "object/strict_critical.h"
#include "object/unicode.h"
#include "object/watch.h"

napi_status api_check_text(napi_env env, const void *text) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(text);
    return napi_ok;
}

/* OpenHarmony has no `copied`, so its callers may go on reading the text while the string lives. */
static napi_status finalize_later(napi_env env, napi_status created, const napi_value *result,
                                  host_text given) {
    if (created != napi_ok || given.finalize == NULL) return created;
    API_ENTER(env);
    API_REQUIRE(!env->realm->closing, napi_closing);
    API_TRY(watch_host_text(env, handle_value(env, *result), given));
    return api_ok(env);
}

napi_status napi_create_external_string_utf16(napi_env env, const char16_t *str, size_t length,
                                              napi_finalize_callback finalize, void *hint,
                                              napi_value *result) {
    napi_status status = api_check_text(env, str);
    if (status != napi_ok) return status;
    return finalize_later(env, napi_create_string_utf16(env, str, length, result), result,
                          (host_text){finalize, str, hint, NULL});
}
napi_status napi_create_external_string_ascii(napi_env env, const char *str, size_t length,
                                              napi_finalize_callback finalize, void *hint,
                                              napi_value *result) {
    napi_status status = api_check_text(env, str);
    if (status != napi_ok) return status;
    return finalize_later(env, napi_create_string_latin1(env, str, length, result), result,
                          (host_text){finalize, str, hint, NULL});
}

napi_status napi_open_critical_scope(napi_env env, napi_critical_scope *scope) {
    API_ENTER(env);
    API_NOT_NULL(scope);
    module_ledger *ledger = ledger_of(env);
    API_TRY(ledger);
    if (ledger->in_critical_scope)
        return api_fail(env, napi_generic_failure, ark_cause_bad_argument,
                        "A critical scope is open already");
    ledger->in_critical_scope = true;
    if (strict_is_on()) critical_note_open();
    API_RETURN(scope, (napi_critical_scope)ledger);
}

static bool in_critical_scope(napi_env env) {
    return ledger_if_any(env) != NULL && ledger_if_any(env)->in_critical_scope;
}

napi_status napi_close_critical_scope(napi_env env, napi_critical_scope scope) {
    API_CHECK_ENV(env);
    API_NOT_NULL(scope);
    API_REQUIRE(in_critical_scope(env), napi_invalid_arg);
    ledger_if_any(env)->in_critical_scope = false;
    critical_note_closed();
    return api_ok(env);
}

napi_status napi_get_buffer_string_utf16_in_critical_scope(napi_env env, napi_value handle,
                                                           const char16_t **buffer,
                                                           size_t *length) {
    API_ENTER(env);
    API_NOT_NULL(handle && buffer && length);
    API_REQUIRE(in_critical_scope(env), napi_generic_failure);
    API_CELL(string, s, handle, ark_kind_string, napi_string_expected);
    API_REQUIRE(!bytes_are_ascii(s->bytes, string_length(s)), napi_invalid_arg);
    size_t units = string_utf16_length(s);
    array_buffer *copy = buffer_new(env, units * sizeof(char16_t), NULL, true);
    API_TRY(handle_new(env, cell_value(copy)));
    char16_t *text = (char16_t *)buffer_escape(env, copy).bytes;
    *buffer = text;
    API_RETURN(length, string_write_utf16(s, text, units));
}

struct napi_callsite_info__ {
    uint64_t shape_id, key_hash;
};

napi_status napi_create_callsite_info(napi_env env, napi_callsite_info *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    napi_callsite_info info = calloc(1, sizeof *info);
    API_TRY(info || env_out_of_memory(env));
    API_RETURN(result, info);
}

napi_status napi_delete_callsite_info(napi_env env, napi_callsite_info info) {
    API_CHECK_ENV(env);
    API_NOT_NULL(info);
    free(info);
    return api_ok(env);
}

static napi_status note_access(napi_env env, napi_status accessed, napi_value target,
                               napi_value key, napi_callsite_info info, bool *hit) {
    if (accessed != napi_ok) return accessed;
    API_ENTER(env);
    API_OBJECT(o, target);
    struct napi_callsite_info__ seen = {object_shape(o)->id, value_hash(handle_value(env, key))};
    if (hit != NULL)
        *hit = info != NULL && info->shape_id == seen.shape_id && info->key_hash == seen.key_hash;
    if (info != NULL) *info = seen;
    return api_ok(env);
}

napi_status napi_get_property_with_callsite_info(napi_env env, napi_value target, napi_value key,
                                                 napi_callsite_info info, napi_value *result,
                                                 bool *hit) {
    return note_access(env, ark_ohos_get_property(env, target, key, result), target, key, info,
                       hit);
}
napi_status napi_set_property_with_callsite_info(napi_env env, napi_value target, napi_value key,
                                                 napi_value content, napi_callsite_info info,
                                                 bool *hit) {
    return note_access(env, ark_ohos_set_property(env, target, key, content), target, key, info,
                       hit);
}

napi_status napi_throw_jsvalue(napi_env env, napi_value error) {
    API_ENTER(env);
    API_VALUE(v, error);
    throw_value(env, v);
    return api_ok(env);
}

napi_status napi_object_get_keys(napi_env env, napi_value target, napi_value *result) {
    return ark_get_keys(env, target, result);
}

napi_status napi_is_callable(napi_env env, napi_value handle, bool *result) {
    return api_test(env, value_is_function, handle, result);
}
