#include "object/bigint_text.h"

#include "object/convert.h"
#include "object/error.h"

/* The time is quadratic. This admits all that bigint_to_string writes. */
enum { MAX_DIGITS = 320000 };

static bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

static unsigned digit_worth(char c) {
    if (c >= '0' && c <= '9') return (unsigned)(c - '0');
    return (c | ' ') >= 'a' && (c | ' ') <= 'f' ? (unsigned)((c | ' ') - 'a' + 10) : 16;
}

static unsigned radix_of_prefix(char letter) {
    switch (letter | ' ') {
    case 'x': return 16;
    case 'o': return 8;
    case 'b': return 2;
    default: return 10;
    }
}

static value read_digits(napi_env env, const char *at, const char *end, unsigned radix,
                         bool negative) {
    if (end - at > MAX_DIGITS)
        return throw_error(env, ERROR_RANGE, ark_cause_out_of_range,
                           "A BigInt's text can have at most %d digits", MAX_DIGITS);
    uint64_t *words = env_scratch(env, (size_t)(end - at) / 16 + 1, sizeof *words);
    if (words == NULL) return VALUE_EMPTY;
    size_t length = 0;
    while (at < end) {
        uint64_t carry = 0, scale = 1;
        for (; at < end && scale <= UINT64_MAX / 16; at++, scale *= radix) {
            if (digit_worth(*at) >= radix)
                return throw_error(env, ERROR_SYNTAX, ark_cause_syntax,
                                   "Cannot convert a string that is no integer to a BigInt");
            carry = carry * radix + digit_worth(*at);
        }
        for (size_t i = 0; i < length; i++) {
            __uint128_t product = (__uint128_t)words[i] * scale + carry;
            words[i] = (uint64_t)product;
            carry = (uint64_t)(product >> 64);
        }
        if (carry != 0) words[length++] = carry;
    }
    return bigint_new(env, negative, length, words);
}

static value bigint_from_text(napi_env env, const string *text) {
    const char *at = text->bytes, *end = at + string_length(text);
    while (at < end && is_space(*at)) at++;
    while (at < end && is_space(end[-1])) end--;
    if (end - at > 2 && at[0] == '0' && radix_of_prefix(at[1]) != 10)
        return read_digits(env, at + 2, end, radix_of_prefix(at[1]), false);
    bool has_sign = end - at > 1 && (*at == '-' || *at == '+');
    return read_digits(env, at + has_sign, end, 10, has_sign && *at == '-');
}

value value_to_bigint(napi_env env, value v) {
    v = value_to_primitive(env, v, false);
    if (v == VALUE_EMPTY || value_is(v, ark_kind_bigint)) return v;
    if (value_is_boolean(v)) return bigint_from_int64(env, v == VALUE_TRUE);
    if (value_is(v, ark_kind_string)) return bigint_from_text(env, value_cell(v));
    return throw_type_error(env, ark_cause_bad_argument,
                            "Only a string or a boolean converts to a BigInt");
}
