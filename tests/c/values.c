/* Primitives, strings and conversions, in the Node.js dialect. */
#define ARK_NODE_DIALECT
#include <math.h>

#include "check.h"

TEST(numbers_keep_their_value_and_their_kind) {
    const double doubles[] = {0.0, -0.0, 1.0, 1.5, -1e300, 1e300, 5e-324, INFINITY, -INFINITY};
    for (size_t i = 0; i < sizeof doubles / sizeof *doubles; i++) {
        double back;
        ark_kind kind;
        napi_value made = new_double(env, doubles[i]);
        OK(napi_get_value_double(env, made, &back));
        OK(ark_get_kind(env, made, &kind));
        CHECK(back == doubles[i] && signbit(back) == signbit(doubles[i]) &&
              kind == ark_kind_double);
    }
    const int64_t integers[] = {
        0, -1, (1LL << 49) - 1, 1LL << 49, -(1LL << 49) - 1, (1LL << 53) - 1};
    for (size_t i = 0; i < sizeof integers / sizeof *integers; i++) {
        ark_kind kind;
        OK(ark_get_kind(env, new_int(env, integers[i]), &kind));
        CHECK(int_of(env, new_int(env, integers[i])) == integers[i] && kind == ark_kind_integer);
    }
}

TEST(no_nan_payload_can_pass_for_another_value) {
    const uint64_t patterns[] = {0xFFFFFFFFFFFFFFFF, 0xFFF8000000000010, 0x7FF0000000000001};
    for (size_t i = 0; i < 3; i++) {
        double nan, back;
        memcpy(&nan, &patterns[i], sizeof nan);
        OK(napi_get_value_double(env, new_double(env, nan), &back));
        CHECK(isnan(back) && !are_same(env, new_double(env, nan), new_double(env, nan)));
    }
}

TEST(integer_reads_wrap_or_saturate_as_in_node) {
    int32_t narrow;
    OK(napi_get_value_int32(env, new_double(env, 4294967297.5), &narrow));
    CHECK(narrow == 1);
    OK(napi_get_value_int32(env, new_double(env, -1.9), &narrow));
    CHECK(narrow == -1);
    CHECK(int_of(env, new_double(env, 1e30)) == INT64_MAX &&
          int_of(env, new_double(env, INFINITY)) == 0);
    STATUS(napi_get_value_int32(env, new_string(env, "1"), &narrow), napi_number_expected);
}

TEST(bigints_round_trip_and_report_loss) {
    napi_value big;
    int64_t signed_bits;
    uint64_t words[3] = {0, 1, 0}, bits;
    bool lossless;
    OK(napi_create_bigint_int64(env, INT64_MIN, &big));
    OK(napi_get_value_bigint_int64(env, big, &signed_bits, &lossless));
    CHECK(signed_bits == INT64_MIN && lossless);
    OK(napi_get_value_bigint_uint64(env, big, &bits, &lossless));
    CHECK(!lossless);
    OK(napi_create_bigint_words(env, 1, 3, words, &big));
    CHECK_TEXT(big, "-18446744073709551616");
    int sign;
    size_t count = 3;
    OK(napi_get_value_bigint_words(env, big, &sign, &count, words));
    CHECK(sign == 1 && count == 2 && words[1] == 1);
    OK(napi_create_bigint_uint64(env, 1, &big));
    CHECK(!are_same(env, big, new_int(env, 1)));
}

TEST(utf16_round_trips_with_lone_surrogates) {
    const char16_t units[] = {'a', 0xE9, 0xD83D, 0xDE00, 0xD800, 0};
    char16_t back[8];
    size_t length;
    napi_value text;
    OK(napi_create_string_utf16(env, units, NAPI_AUTO_LENGTH, &text));
    OK(napi_get_value_string_utf16(env, text, back, 8, &length));
    CHECK(length == 5 && memcmp(back, units, sizeof units) == 0);
    CHECK_TEXT(text, "a\xC3\xA9\xF0\x9F\x98\x80\xEF\xBF\xBD");
}

TEST(malformed_utf8_is_repaired) {
    CHECK_TEXT(new_string(env, "a\xFF\xE2\x82z"), "a\xEF\xBF\xBD\xEF\xBF\xBDz");
    CHECK_TEXT(new_string(env, "\xED\xA0"), "\xEF\xBF\xBD\xEF\xBF\xBD");
}

TEST(a_short_buffer_gets_whole_characters) {
    char buffer[3];
    size_t length;
    napi_value text;
    OK(napi_create_string_latin1(env, "a\xE9", 2, &text));
    OK(napi_get_value_string_utf8(env, text, buffer, sizeof buffer, &length));
    CHECK(length == 1 && strcmp(buffer, "a") == 0);
    OK(napi_get_value_string_latin1(env, text, buffer, sizeof buffer, &length));
    CHECK(length == 2 && strcmp(buffer, "a\xE9") == 0);
}

TEST(numbers_print_as_in_ecmascript) {
    CHECK_TEXT(new_double(env, 1e21), "1e+21");
    CHECK_TEXT(new_double(env, 123456789012345680000.0), "123456789012345680000");
    CHECK_TEXT(new_double(env, -0.000001), "-0.000001");
    CHECK_TEXT(new_double(env, 1.5e-7), "1.5e-7");
    CHECK_TEXT(new_double(env, -0.0), "0");
    CHECK_TEXT(new_double(env, 12.25), "12.25");
    CHECK_TEXT(new_double(env, -INFINITY), "-Infinity");
}

TEST(strings_read_as_in_ecmascript) {
    const char *cases[][2] = {{" 12.5\n", "12.5"},   {"", "0"},       {"0x1F", "31"},
                              {"1e999", "Infinity"}, {"1e-999", "0"}, {"12px", "NaN"},
                              {"nan", "NaN"},        {"-.5", "-0.5"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        napi_value number;
        OK(napi_coerce_to_number(env, new_string(env, cases[i][0]), &number));
        CHECK_TEXT(number, cases[i][1]);
    }
}

TEST(a_boxed_primitive_gives_its_value_back) {
    napi_value box, number;
    OK(napi_coerce_to_object(env, new_int(env, 7), &box));
    OK(napi_coerce_to_number(env, box, &number));
    CHECK(int_of(env, number) == 7);
    STATUS(napi_coerce_to_object(env, made_by(env, napi_get_null), &box), napi_object_expected);
    CHECK_THROWN("TypeError: Cannot convert undefined or null to object");
}

TEST(symbols_are_unique_unless_registered) {
    napi_value a, b;
    bool sendable;
    OK(napi_create_symbol(env, new_string(env, "s"), &a));
    OK(node_api_symbol_for(env, "s", 1, &b));
    CHECK(!are_same(env, a, b));
    collected(env);
    OK(node_api_symbol_for(env, "s", 1, &a));
    OK(napi_is_sendable(env, a, &sendable));
    CHECK(are_same(env, a, b) && !sendable);
}

TEST(errors_have_their_type_code_and_message) {
    napi_value error;
    OK(napi_create_range_error(env, new_string(env, "E_BIG"), new_string(env, "too big"), &error));
    CHECK_TEXT(get_named(env, error, "code"), "E_BIG");
    OK(napi_throw(env, error));
    OK(napi_throw_error(env, NULL, "second"));
    THROWS(napi_get_named_property(env, error, "code", &error), "RangeError: too big");
}

TEST(null_arguments_are_a_status) {
    napi_value result;
    CHECK(napi_create_object(NULL, &result) == napi_invalid_arg);
    FAILS(napi_create_object(env, NULL), napi_invalid_arg, ark_cause_null_argument);
    FAILS(napi_get_named_property(env, NULL, "x", &result), napi_invalid_arg,
          ark_cause_null_argument);
    FAILS(napi_get_named_property(env, new_int(env, 1), NULL, &result), napi_invalid_arg,
          ark_cause_null_argument);
    FAILS(napi_create_sendable_object_with_properties(env, 1, NULL, &result), napi_invalid_arg,
          ark_cause_null_argument);
    OK(napi_get_null(env, &result));
    CHECK(last_error(env).error_message == NULL);
}

/* Puts `piece` at every offset, so that it crosses the edge of each block that is checked. */
static void check_at_each_offset(napi_env env, const char *piece, const char *read_as) {
    for (int before = 0; before < 36; before++) {
        for (int after = 0; after < 20; after += 1 + 8 * (after > 0)) {
            char given[80], expected[80];
            (void)snprintf(given, sizeof given, "%*s%s%*s", before, "", piece, after, "");
            (void)snprintf(expected, sizeof expected, "%*s%s%*s", before, "", read_as, after, "");
            CHECK_TEXT(new_string(env, given), expected);
        }
    }
}

TEST(utf8_is_checked_wherever_it_lies) {
#define REPLACED "\xEF\xBF\xBD"
    const char *sound[] = {"\xC2\x80", "\xE0\xA0\x80", "\xED\x9F\xBF", "\xF4\x8F\xBF\xBF"};
    for (size_t i = 0; i < sizeof sound / sizeof *sound; i++)
        check_at_each_offset(env, sound[i], sound[i]);
    check_at_each_offset(env, "\x80", REPLACED);
    check_at_each_offset(env, "\xF0\x9F\x98", REPLACED);
    check_at_each_offset(env, "\xC1\xBF", REPLACED REPLACED);
    check_at_each_offset(env, "\xE0\x9F\xBF", REPLACED REPLACED REPLACED);
    check_at_each_offset(env, "\xED\xA0\x80", REPLACED REPLACED REPLACED);
    check_at_each_offset(env, "\xF4\x90\x80\x80", REPLACED REPLACED REPLACED REPLACED);
}

TEST(every_run_of_three_kinds_of_utf16_unit_round_trips) {
    const char16_t kinds[] = {1, 0x7F, 0x80, 0x7FF, 0x800, 0xD800, 0xDBFF, 0xDC00, 0xDFFF, 0xFFFF};
    for (int n = 0; n < scaled(1000); n++) {
        char16_t units[] = {kinds[n % 10], kinds[n / 10 % 10], kinds[n / 100]}, back[4];
        napi_value text;
        size_t length;
        OK(napi_create_string_utf16(env, units, 3, &text));
        OK(napi_get_value_string_utf16(env, text, back, 4, &length));
        CHECK(length == 3 && memcmp(back, units, sizeof units) == 0);
    }
}
