#include "typed/any.h"

#include "object/unicode.h"

value any_other_value(napi_env env, const ark_any *any) {
    switch (any->type) {
    case ark_any_undefined: return VALUE_UNDEFINED;
    case ark_any_null: return VALUE_NULL;
    case ark_any_boolean: return boolean_value(any->content.boolean);
    case ark_any_unsigned:
        if (any->content.large > INT64_MAX) return bigint_new(env, false, 1, &any->content.large);
        return exact_integer_value(env, any->content.integer);
    case ark_any_integer: return exact_integer_value(env, any->content.integer);
    case ark_any_text: {
        ark_any_bytes text = any->content.text;
        return cell_value(string_from_utf8(env, text.length > 0 ? text.bytes : "", text.length));
    }
    default: return VALUE_REMOVED;
    }
}

bool any_set_wide(value v, ark_any *result) {
    if (value_as_int64(v, &result->content.integer)) {
        result->type = ark_any_integer;
        return true;
    }
    bool lossless = false;
    if (value_is(v, ark_kind_bigint))
        result->content.large = bigint_low_bits(value_cell(v), false, &lossless);
    if (lossless) result->type = ark_any_unsigned;
    return lossless;
}

napi_status ark_create_helper_runtime(napi_env *result) {
    return result != NULL ? api_create_env(ENV_OF_SCRIPT_THREAD, result) : napi_invalid_arg;
}

napi_status ark_any_from_value(napi_env env, napi_value handle, ark_any *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_SENDABLE(v, handle);
    API_RETURN_ANY(result, v);
}

napi_status ark_any_to_value(napi_env env, const ark_any *any, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(any && result);
    API_ANY(v, any);
    API_RETURN_HANDLE(result, v);
}

napi_status ark_any_copy(napi_env env, const ark_any *any, ark_any *result) {
    API_ENTER(env);
    API_NOT_NULL(any && result);
    API_RETURN_ANY(result, any_value(env, any));
}
