/* Primitives other than strings, and what can be asked of any value. */
#include "api/napi/dialect.h"
#include "object/builtin.h"
#include "object/convert.h"
#include "object/number.h"
#include "object/unicode.h"

static NOINLINE napi_status return_slowly(napi_env env, value v, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_RETURN_HANDLE(result, v);
}

/* Most values that are no cell are their own handles, so they need no entry into the runtime. */
INLINE napi_status return_without_cell(napi_env env, value v, napi_value *result) {
    if (UNLIKELY(!api_is_plain(env) || !result || !handle_is_immediate(v)))
        return return_slowly(env, v, result);
    API_RETURN(result, (napi_value)(uintptr_t)v);
}

napi_status napi_get_undefined(napi_env env, napi_value *result) {
    return return_without_cell(env, VALUE_UNDEFINED, result);
}
napi_status napi_get_null(napi_env env, napi_value *result) {
    return return_without_cell(env, VALUE_NULL, result);
}
napi_status napi_get_boolean(napi_env env, bool truth, napi_value *result) {
    return return_without_cell(env, boolean_value(truth), result);
}
napi_status napi_create_double(napi_env env, double number, napi_value *result) {
    return return_without_cell(env, double_value(number), result);
}
napi_status napi_create_int32(napi_env env, int32_t integer, napi_value *result) {
    return return_without_cell(env, small_integer_value(integer), result);
}
napi_status napi_create_uint32(napi_env env, uint32_t integer, napi_value *result) {
    return return_without_cell(env, small_integer_value(integer), result);
}

napi_status napi_create_int64(napi_env env, int64_t integer, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_RETURN_HANDLE(result, integer_value(env, integer));
}

napi_status napi_get_global(napi_env env, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_RETURN_HANDLE(result, cell_value(global_object(env)));
}

napi_status napi_get_value_bool(napi_env env, napi_value handle, bool *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE_IF(value_is_boolean, v, handle, napi_boolean_expected);
    API_RETURN(result, v == VALUE_TRUE);
}

napi_status napi_get_value_double(napi_env env, napi_value handle, double *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE_IF(value_is_number, v, handle, napi_number_expected);
    API_RETURN(result, value_number(v));
}

napi_status napi_get_value_uint32(napi_env env, napi_value handle, uint32_t *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE_IF(value_is_number, v, handle, napi_number_expected);
    API_RETURN(result, number_low_bits(v));
}

napi_status napi_get_value_int32(napi_env env, napi_value handle, int32_t *result) {
    return napi_get_value_uint32(env, handle, (uint32_t *)result);
}

napi_status napi_get_value_int64(napi_env env, napi_value handle, int64_t *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE_IF(value_is_number, v, handle, napi_number_expected);
    API_RETURN(result, number_saturated(v));
}

napi_status napi_create_bigint_int64(napi_env env, int64_t integer, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_RETURN_HANDLE(result, bigint_from_int64(env, integer));
}

napi_status napi_create_bigint_uint64(napi_env env, uint64_t integer, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_RETURN_HANDLE(result, bigint_new(env, false, 1, &integer));
}

static napi_status create_bigint_words(napi_env env, int sign_bit, size_t word_count,
                                       const uint64_t *words, napi_value *result, dialect as) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(words && result);
    API_REQUIRE(word_count <= INT32_MAX, napi_invalid_arg);
    API_RETURN_HANDLE(result, bigint_new(env, as == AS_NODE ? sign_bit != 0 : sign_bit % 2 == 1,
                                         word_count, words));
}
API_IN_BOTH_DIALECTS(create_bigint_words,
                     (napi_env env, int sign_bit, size_t word_count, const uint64_t *words,
                      napi_value *result),
                     (env, sign_bit, word_count, words, result))

static napi_status get_low_bits(napi_env env, napi_value handle, bool as_signed, uint64_t *result,
                                bool *lossless) {
    API_ENTER(env);
    API_NOT_NULL(result && lossless);
    API_CELL(bigint, big, handle, ark_kind_bigint, napi_bigint_expected);
    API_RETURN(result, bigint_low_bits(big, as_signed, lossless));
}

napi_status napi_get_value_bigint_int64(napi_env env, napi_value handle, int64_t *result,
                                        bool *lossless) {
    return get_low_bits(env, handle, true, (uint64_t *)result, lossless);
}
napi_status napi_get_value_bigint_uint64(napi_env env, napi_value handle, uint64_t *result,
                                         bool *lossless) {
    return get_low_bits(env, handle, false, result, lossless);
}

napi_status napi_get_value_bigint_words(napi_env env, napi_value handle, int *sign_bit,
                                        size_t *word_count, uint64_t *words) {
    API_ENTER(env);
    API_NOT_NULL(word_count);
    API_CELL(bigint, big, handle, ark_kind_bigint, napi_bigint_expected);
    API_NOT_NULL((sign_bit == NULL) == (words == NULL));
    if (words != NULL) {
        *sign_bit = cell_has(big, BIGINT_NEGATIVE);
        memcpy(words, big->words, SMALLER(*word_count, bigint_length(big)) * sizeof *words);
    }
    API_RETURN(word_count, bigint_length(big));
}

napi_status napi_create_symbol(napi_env env, napi_value description, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE_OR(text, description, VALUE_UNDEFINED);
    API_REQUIRE(description == NULL || value_is(text, ark_kind_string), napi_string_expected);
    API_RETURN_HANDLE(result, symbol_new(env, text));
}

napi_status node_api_symbol_for(napi_env env, const char *utf8description, size_t length,
                                napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result && (utf8description || length == 0));
    API_REQUIRE(api_is_text_length(length), napi_invalid_arg);
    const string *text =
        string_from_utf8(env, utf8description, api_text_length(utf8description, length));
    API_TRY(text);
    API_RETURN_HANDLE(result, symbol_for(env, text));
}

napi_status napi_typeof(napi_env env, napi_value handle, napi_valuetype *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    API_RETURN(result, value_type(v));
}

napi_status napi_is_sendable(napi_env env, napi_value handle, bool *result) {
    return api_test(env, value_is_sendable, handle, result);
}

napi_status napi_strict_equals(napi_env env, napi_value lhs, napi_value rhs, bool *result) {
    API_ENTER(env);
    API_ADDON_GUARD();
    API_NOT_NULL(result);
    API_VALUE(a, lhs);
    API_VALUE(b, rhs);
    API_RETURN(result, strict_equals(a, b));
}

napi_status napi_coerce_to_bool(napi_env env, napi_value handle, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    API_RETURN_HANDLE(result, boolean_value(value_is_truthy(v)));
}

/* The type is named by Node's status for a failure. OpenHarmony reports none, and gives undefined.
 */
INLINE napi_status coerce(napi_env env, napi_value handle, napi_status expected, napi_value *result,
                          dialect as) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    value converted = expected == napi_number_expected   ? value_to_number(env, v)
                      : expected == napi_string_expected ? cell_value(value_to_string(env, v))
                      : as == AS_OPENHARMONY && value_is_nullish(v)
                          ? VALUE_UNDEFINED
                          : cell_value(value_to_object(env, v));
    if (UNLIKELY(converted == VALUE_EMPTY) && !env->out_of_memory) {
        if (as == AS_NODE) return api_failure_as(env, expected);
        converted = VALUE_UNDEFINED;
    }
    API_RETURN_HANDLE(result, converted);
}

napi_status napi_coerce_to_number(napi_env env, napi_value handle, napi_value *result) {
    return coerce(env, handle, napi_number_expected, result, AS_NODE);
}
napi_status ark_ohos_coerce_to_number(napi_env env, napi_value handle, napi_value *result) {
    return coerce(env, handle, napi_number_expected, result, AS_OPENHARMONY);
}
napi_status napi_coerce_to_string(napi_env env, napi_value handle, napi_value *result) {
    return coerce(env, handle, napi_string_expected, result, AS_NODE);
}
napi_status ark_ohos_coerce_to_string(napi_env env, napi_value handle, napi_value *result) {
    return coerce(env, handle, napi_string_expected, result, AS_OPENHARMONY);
}
napi_status napi_coerce_to_object(napi_env env, napi_value handle, napi_value *result) {
    return coerce(env, handle, napi_object_expected, result, AS_NODE);
}
napi_status ark_ohos_coerce_to_object(napi_env env, napi_value handle, napi_value *result) {
    return coerce(env, handle, napi_object_expected, result, AS_OPENHARMONY);
}
