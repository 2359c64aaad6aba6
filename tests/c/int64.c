/* Fields read and written as 64-bit integers: exactly, or with an error. */
#include "check.h"

#include <ark/field.h>
#include <ark/sendable.h>
#include <math.h>

#define SAFE ((INT64_C(1) << 53) - 1)
#define TIMESTAMP INT64_C(1798899110123456789)
#define ROUNDS "RangeError: The field takes no BigInt, and a number cannot hold "
#define NOT_WHOLE "RangeError: The field's value is not a whole number that 64 bits hold"

static const int64_t edges[] = {0,        -1,        INT64_C(1) << 49, SAFE,      -SAFE,
                                SAFE + 2, TIMESTAMP, INT64_MAX,        INT64_MIN, INT64_MIN + 1};

static napi_value holder(napi_env env, uint32_t mask, uint32_t refinements, ark_field *field) {
    ark_field_type type = {mask, refinements, NULL};
    ark_property property = {new_string(env, "n"), NULL, napi_writable, ark_sendable_none, &type};
    napi_value object;
    OK(ark_new_s_with_properties(env, 1, &property, &object));
    OK(ark_field_create(env, "n", 1, field));
    return object;
}

static ark_kind round_trip(napi_env env, napi_value object, ark_field field, int64_t integer) {
    int64_t read = 7;
    ark_kind kind;
    OK(ark_field_set_int64(env, object, field, integer));
    OK(ark_field_get_int64(env, object, field, &read));
    CHECK(read == integer);
    OK(ark_get_kind(env, get_named(env, object, "n"), &kind));
    return kind;
}

TEST(an_int_field_and_a_local_object_hold_the_whole_range) {
    ark_field field;
    napi_value objects[] = {holder(env, ark_field_number | ark_field_big_int,
                                   ark_refine_integer | ark_refine_exact, &field),
                            made_by(env, napi_create_object)};
    for (size_t i = 0; i < 2 * sizeof edges / sizeof *edges; i++) {
        int64_t integer = edges[i / 2];
        bool is_safe = integer >= -SAFE && integer <= SAFE;
        CHECK(round_trip(env, objects[i % 2], field, integer) ==
              (is_safe ? ark_kind_integer : ark_kind_bigint));
    }
    ark_field_delete(field);
}

TEST(a_bigint_field_gets_bigints) {
    ark_field field;
    napi_value object = holder(env, ark_field_big_int, 0, &field);
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++)
        CHECK(round_trip(env, object, field, edges[i]) == ark_kind_bigint);
    ark_field_delete(field);
}

TEST(a_number_field_refuses_what_it_would_round_and_keeps_its_value) {
    for (uint32_t refinement = 0; refinement <= ark_refine_float; refinement++) {
        ark_field field;
        napi_value object = holder(env, ark_field_number, refinement, &field);
        if (refinement != ark_refine_integer) round_trip(env, object, field, INT64_MIN);
        round_trip(env, object, field, SAFE);
        THROWS(ark_field_set_int64(env, object, field, TIMESTAMP),
               ROUNDS "1798899110123456789 exactly");
        THROWS(ark_field_set_int64(env, object, field, INT64_MAX),
               ROUNDS "9223372036854775807 exactly");
        CHECK(int_of(env, get_named(env, object, "n")) == SAFE);
        ark_field_delete(field);
    }
}

TEST(what_is_no_64_bit_integer_is_not_read) {
    ark_field field;
    napi_value object = holder(env, ark_field_generic, 0, &field), large;
    int64_t read = 7;
    STATUS(ark_field_get_int64(env, object, field, &read), napi_number_expected);
    OK(napi_create_bigint_uint64(env, UINT64_C(1) << 63, &large));
    napi_value refused[] = {large, new_double(env, 0.5), new_double(env, 0x1p63),
                            new_double(env, NAN), new_double(env, -INFINITY)};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
        OK(ark_field_set(env, object, field, refused[i]));
        THROWS(ark_field_get_int64(env, object, field, &read), NOT_WHOLE);
    }
    CHECK(read == 7);
    STATUS(ark_field_get_int64(env, object, NULL, &read), napi_invalid_arg);
    ark_field_delete(field);
    object = holder(env, ark_field_string, 0, &field);
    THROWS(ark_field_set_int64(env, object, field, 1),
           "TypeError: Cannot set sendable property with mismatched type");
    ark_field_delete(field);
}
