#include "object/convert.h"

#include <math.h>

#include "object/builtin.h"
#include "object/error.h"
#include "object/number.h"
#include "object/number_text.h"
#include "object/property.h"
#include "object/unicode.h"

bool values_equal_slowly(value a, value b) {
    if (value_is_number(a)) return value_is_number(b) && value_number(a) == value_number(b);
    if (!value_is_cell(a) || !value_is(b, cell_kind(value_cell(a)))) return false;
    const void *x = value_cell(a), *y = value_cell(b);
    if (cell_kind(x) == ark_kind_string)
        return string_has_bytes(x, ((const string *)y)->bytes, string_length(y));
    if (cell_kind(x) == ark_kind_bigint) return bigint_equals(x, y);
    return value_is_object(a) && object_descriptor_of(x)->equals != NULL &&
           object_descriptor_of(x)->equals(x, y);
}

value primitive_as_python_key(value v) {
    double number;
    if (value_is_boolean(v)) return small_integer_value(v == VALUE_TRUE);
    if (value_is(v, ark_kind_bigint) && bigint_as_double(value_cell(v), &number))
        return double_value(number);
    return v == VALUE_UNDEFINED ? VALUE_NULL : v;
}

uint64_t value_hash_slowly(value v) {
    int64_t integer;
    v = primitive_as_python_key(v);
    const void *c = value_cell(v);
    if (value_is_number(v) && double_as_integer(value_number(v), &integer))
        return hash_pair(small_integer_value(integer), 0);
    if (value_is(v, ark_kind_bigint))
        return hash_bytes(((const bigint *)c)->words, bigint_length(c) * sizeof(uint64_t));
    if (value_is_object(v) && object_descriptor_of(c)->hash != NULL)
        return object_descriptor_of(c)->hash(c);
    return hash_pair(v, 0); /* cells never move */
}

napi_valuetype value_type(value v) {
    switch (value_kind(v)) {
    case ark_kind_undefined: return napi_undefined;
    case ark_kind_null: return napi_null;
    case ark_kind_boolean: return napi_boolean;
    case ark_kind_integer:
    case ark_kind_double: return napi_number;
    case ark_kind_string: return napi_string;
    case ark_kind_bigint: return napi_bigint;
    case ark_kind_symbol: return napi_symbol;
    case ark_kind_function: return napi_function;
    case ark_kind_external: return napi_external;
    default: return napi_object;
    }
}

bool value_is_truthy(value v) {
    if (value_is_number(v)) return fabs(value_number(v)) > 0;
    if (value_is(v, ark_kind_string) || value_is(v, ark_kind_bigint))
        return cell_payload(value_cell(v)) > 0;
    return v == VALUE_TRUE || value_is_cell(v);
}

static value call_to_primitive(napi_env env, function *f, object *o, bool prefer_string) {
    value hint = key_from_c_string(env, prefer_string ? "string" : "number");
    return hint != VALUE_EMPTY ? function_call(env, f, cell_value(o), 1, &hint) : VALUE_EMPTY;
}

static value call_conversions(napi_env env, object *o, bool prefer_string) {
    value key = symbol_well_known(env, SYMBOL_TO_PRIMITIVE);
    value own = key != VALUE_EMPTY ? object_get(env, o, key) : VALUE_EMPTY;
    if (value_is_function(own)) {
        value result = call_to_primitive(env, value_cell(own), o, prefer_string);
        if (!value_is_object(result)) return result;
    }
    if (own == VALUE_EMPTY) return VALUE_EMPTY;
    for (int turn = 0; turn < 2 && value_is_nullish(own); turn++) {
        value method =
            object_get_named(env, o, (turn == 0) == prefer_string ? "toString" : "valueOf");
        if (method == VALUE_EMPTY) return VALUE_EMPTY;
        if (!value_is_function(method)) continue;
        value result = function_call(env, value_cell(method), cell_value(o), 0, NULL);
        if (!value_is_object(result)) return result;
    }
    return throw_type_error(env, ark_cause_bad_argument,
                            "Cannot convert object to primitive value");
}

value value_to_primitive(napi_env env, value v, bool prefer_string) {
    if (!value_is_object(v)) return v;
    uint32_t top = env->top;
    value result =
        env_keep(env, v) ? call_conversions(env, value_cell(v), prefer_string) : VALUE_EMPTY;
    env->top = top;
    return result;
}

value value_to_number(napi_env env, value v) {
    v = value_to_primitive(env, v, false);
    if (v == VALUE_EMPTY || value_is_number(v)) return v;
    if (!value_is_cell(v))
        return v == VALUE_UNDEFINED ? double_value(NAN) : small_integer_value(v == VALUE_TRUE);
    const string *text = value_cell(v);
    if (cell_kind(text) == ark_kind_string)
        return double_value(number_from_text(text->bytes, string_length(text)));
    return throw_type_error(env, ark_cause_bad_argument, "Cannot convert a %s value to a number",
                            cell_kind(text) == ark_kind_symbol ? "Symbol" : "BigInt");
}

static string *integer_to_string(napi_env env, int64_t integer) {
    char text[NUMBER_TEXT_BYTES], *end = text + sizeof text, *start = end;
    for (int64_t rest = __builtin_llabs(integer); start == end || rest != 0; rest /= 10)
        *--start = (char)('0' + rest % 10);
    if (integer < 0) *--start = '-';
    return string_new(env, start, (size_t)(end - start), STRING_ASCII);
}

string *value_to_string(napi_env env, value v) {
    v = value_to_primitive(env, v, true);
    if (v == VALUE_EMPTY) return NULL;
    char text[NUMBER_TEXT_BYTES];
    switch (value_kind(v)) {
    case ark_kind_string: return value_cell(v);
    case ark_kind_undefined: return string_from_c(env, "undefined");
    case ark_kind_null: return string_from_c(env, "null");
    case ark_kind_boolean: return string_from_c(env, v == VALUE_TRUE ? "true" : "false");
    case ark_kind_integer: return integer_to_string(env, value_integer(v));
    case ark_kind_double:
        return string_new(env, text, number_to_text(value_double(v), text), STRING_ASCII);
    case ark_kind_bigint: return bigint_to_string(env, value_cell(v));
    default:
        throw_type_error(env, ark_cause_bad_argument, "Cannot convert a %s value to a string",
                         value_is(v, ark_kind_symbol) ? "Symbol"
                                                      : cell_descriptors[value_kind(v)]->name);
        return NULL;
    }
}

string *value_describe(napi_env env, value v) {
    if (value_is(v, ark_kind_symbol)) {
        value description = ((const symbol *)value_cell(v))->description;
        return string_format(
            env, "Symbol(%s)",
            description != VALUE_UNDEFINED ? ((const string *)value_cell(description))->bytes : "");
    }
    return value_kind(v) > ark_kind_symbol
               ? string_format(env, "[%s]", cell_descriptors[value_kind(v)]->name)
               : value_to_string(env, v);
}
