/* The methods of arrays, typed arrays, bit vectors and dates, as C calls them. */
#include <ark/bit_vector.h>
#include <ark/constructor.h>

#include "calls.h"

#define UNDEFINED made_by(env, napi_get_undefined)
#define NOT_SENDABLE "BusinessError: Parameter error.Only accept sendable value."

static napi_value doubled(napi_env env, napi_callback_info info) {
    napi_value x;
    OK(napi_get_cb_info(env, info, &(size_t){1}, &x, NULL, NULL));
    return N(2 * int_of(env, x));
}

static napi_value difference(napi_env env, napi_callback_info info) {
    napi_value pair[2];
    OK(napi_get_cb_info(env, info, &(size_t){2}, pair, NULL, NULL));
    return N(int_of(env, pair[0]) - int_of(env, pair[1]));
}

static napi_value is_odd(napi_env env, napi_callback_info info) {
    napi_value x;
    OK(napi_get_cb_info(env, info, &(size_t){1}, &x, NULL, NULL));
    return N(int_of(env, x) % 2);
}

TEST(all_four_families_agree_on_the_common_methods) {
    const char *const classes[] = {"SendableArray", "Array", "SendableInt16Array", "Float64Array"};
    for (size_t i = 0; i < 4; i++) {
        napi_value s = CALL(global_named(env, classes[i]), "of", N(3), N(10), N(2), N(3));
        napi_value odd = function_of(env, is_odd, NULL), minus = function_of(env, difference, NULL);
        CHECK_TEXT(CALL(s, "at", N(-3)), "10");
        CHECK_TEXT(CALL(s, "at", N(-5)), "undefined");
        CHECK_TEXT(CALL(s, "map", function_of(env, doubled, NULL)), "6,20,4,6");
        CHECK_TEXT(CALL(s, "filter", odd), "3,3");
        CHECK_TEXT(CALL(s, "every", odd), "false");
        CHECK_TEXT(CALL(s, "some", odd), "true");
        CHECK_TEXT(CALL(s, "find", odd), "3");
        CHECK_TEXT(CALL(s, "reduce", minus), "-12");
        CHECK_TEXT(CALL(s, "reduceRight", minus, N(0)), "-18");
        CHECK_TEXT(CALL(s, "indexOf", new_double(env, 3), N(1)), "3");
        CHECK_TEXT(CALL(s, "lastIndexOf", N(3), N(-2)), "0");
        CHECK_TEXT(CALL(s, "lastIndexOf", N(3), N(-5)), "-1");
        CHECK_TEXT(CALL(s, "includes", S("3")), "false");
        CHECK_TEXT(CALL(s, "slice", N(1), N(-1)), "10,2");
        CHECK_TEXT(CALL(s, "join", S(" & ")), "3 & 10 & 2 & 3");
        CHECK_TEXT(CALL(s, "sort", UNDEFINED), i < 2 ? "10,2,3,3" : "2,3,3,10");
        CHECK_TEXT(CALL(s, "sort", minus), "2,3,3,10");
        CHECK_TEXT(CALL(s, "reverse", NULL), "10,3,3,2");
        CHECK_TEXT(CALL(s, "copyWithin", N(1), N(0)), "10,10,3,3");
        CHECK_TEXT(CALL(s, "fill", N(7), N(-3), N(-1)), "10,7,7,3");
        CHECK_TEXT(CALL(global_named(env, "Array"), "from", CALL(s, "entries", NULL)),
                   "0,10,1,7,2,7,3,3");
        CHECK_TEXT(CALL(global_named(env, classes[i]), "from", CALL(s, "keys", NULL)), "0,1,2,3");
    }
}

TEST(a_sendable_array_words_its_refusals_as_upstream) {
    napi_value class = global_named(env, "SendableArray"), a = NEW("SendableArray", N(3));
    napi_value local = made_by(env, napi_create_array), result;
    CHECK_TEXT(a, "3");
    CALL_THROWS(a, "unshift", ARGS(N(1), local), NOT_SENDABLE);
    CALL_THROWS(a, "splice", ARGS(N(0), N(1), local), NOT_SENDABLE);
    CALL_THROWS(a, "concat", ARGS(local), NOT_SENDABLE);
    CALL_THROWS(a, "shrinkTo", NO_ARGS, "BusinessError: Parameter error.Not enough parameter.");
    CALL_THROWS(a, "extendTo", ARGS(N(-1), N(0)),
                "BusinessError: Parameter error.Invalid array length.");
    CALL_THROWS(a, "copyWithin", NO_ARGS, "BusinessError: Target index cannot be undefined.");
    CALL_THROWS(a, "sort", ARGS(N(1)), "TypeError: Callable is false");
    CALL_THROWS(a, "find", NO_ARGS, "TypeError: the predicate is not callable.");
    CALL_THROWS(class, "from", ARGS(NEW("Int8Array", N(1))),
                "BusinessError: Parameter error.TypedArray not support yet.");
    CALL_THROWS(class, "from", NO_ARGS, "TypeError: The items is null.");
    THROWS(napi_call_function(env, local, get_named(env, a, "reverse"), 0, NULL, &result),
           "BusinessError: The Reverse method cannot be bound.");
    THROWS(napi_call_function(env, NULL, class, 0, NULL, &result),
           "BusinessError: The ArkTS Array's constructor cannot be directly invoked.");
    OK(napi_set_named_property(env, a, "length", N(0)));
    CHECK_TEXT(a, "3");
    CHECK_TEXT(CALL(class, "isArray", local), "false");
}

TEST(from_takes_strings_and_array_likes) {
    napi_value class = global_named(env, "SendableArray"), like = made_by(env, napi_create_object);
    CHECK_TEXT(CALL(class, "from", S("a\xF0\x9F\x98\x80")), "a,\xF0\x9F\x98\x80");
    OK(napi_set_named_property(env, like, "length", N(2)));
    OK(napi_set_element(env, like, 1, N(4)));
    CHECK_TEXT(CALL(class, "from", like), ",4");
    CHECK_TEXT(CALL(class, "from", NEW("Int8Array", N(2)), function_of(env, doubled, NULL)), "0,0");
}

TEST(a_local_array_keeps_its_holes) {
    napi_value a = NEW("Array", N(3));
    OK(napi_set_element(env, a, 1, N(5)));
    CHECK_TEXT(CALL(a, "map", function_of(env, doubled, NULL)), ",10,");
    CHECK_TEXT(CALL(a, "indexOf", UNDEFINED), "-1");
    CHECK_TEXT(CALL(a, "includes", UNDEFINED), "true");
    CHECK_TEXT(CALL(a, "sort", NULL), "5,,");
    OK(napi_set_named_property(env, a, "length", N(1)));
    OK(napi_object_seal(env, a));
    CALL_THROWS(a, "pop", NO_ARGS, "TypeError: Cannot change the length of a sealed array");
    CHECK_TEXT(a, "5");
}

TEST(a_huge_local_array_takes_memory_only_where_it_is_used) {
    napi_value a;
    uint32_t length;
    OK(napi_create_array_with_length(env, UINT32_MAX, &a));
    OK(napi_set_element(env, a, 100, N(1)));
    OK(napi_get_array_length(env, a, &length));
    CHECK(length == UINT32_MAX && int_of(env, element_at(env, a, 100)) == 1);
    CHECK_TEXT(element_at(env, a, 1000), "undefined");
    CHECK(collected(env).live_bytes < 1 << 20);
}

static napi_value empty_it(napi_env env, napi_callback_info info) {
    void *victim;
    bool is_buffer;
    OK(napi_get_cb_info(env, info, NULL, NULL, NULL, &victim));
    OK(napi_is_arraybuffer(env, victim, &is_buffer));
    if (is_buffer) {
        napi_detach_arraybuffer(env, victim);
    } else {
        OK(napi_set_named_property(env, victim, "length", N(0)));
    }
    OK(ark_gc_collect(env));
    return N(1);
}

TEST(a_callback_may_empty_what_it_is_called_for) {
    const char *const names[] = {"map", "filter", "sort", "reduce", "every", "findLast", "forEach"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        napi_value a = CALL(global_named(env, "Array"), "from", S("abc")),
                   typed = NEW("Float64Array", N(3));
        CALL(a, names[i], function_of(env, empty_it, a));
        CALL(typed, names[i], function_of(env, empty_it, get_named(env, typed, "buffer")));
        CHECK_TEXT(get_named(env, typed, "length"), "0");
    }
    napi_value a = CALL(global_named(env, "Array"), "from", S("abc")),
               index = made_by(env, napi_create_object);
    OK(napi_set_named_property(env, index, "valueOf", function_of(env, empty_it, a)));
    CHECK_TEXT(CALL(a, "copyWithin", index, N(0)), "");
}

TEST(joining_survives_cycles_and_depth) {
    napi_value a = NEW("SendableArray", N(1));
    CALL(a, "push", a);
    CHECK_TEXT(a, "1,");
    if (scaled(1000) < 1000) return;
    napi_value class = global_named(env, "SendableArray");
    for (int i = 0; i < 100000; i++) OK(napi_new_instance(env, class, 1, (napi_value[]){a}, &a));
    CALL_THROWS(a, "toString", NO_ARGS, "RangeError: Maximum call stack size exceeded");
    CHECK_TEXT(CALL(a, "push", N(0)), "2");
}

TEST(the_default_order_is_that_of_code_units) {
    napi_value a =
        NEW("SendableArray", UNDEFINED, S("\xEF\xBF\xBD"), S("\xF0\x9F\x98\x80"), S("z"));
    CHECK_TEXT(CALL(a, "sort", NULL), "z,\xF0\x9F\x98\x80,\xEF\xBF\xBD,");
}

TEST(a_call_that_runs_out_of_memory_changes_nothing) {
    const char *const names[] = {"push",     "unshift",   "splice", "sort",
                                 "extendTo", "retainAll", "concat"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        napi_status status = napi_generic_failure;
        for (size_t nth = 1; status != napi_ok; nth++) {
            napi_value a = CALL(NEW("SendableArray", N(3), N(2), N(1)), "slice", NULL), result;
            napi_value method = get_named(env, a, names[i]);
            napi_value argv[] = {i == 3   ? UNDEFINED
                                 : i == 5 ? NEW("Array", NULL)
                                          : N(9),
                                 N(0), N(0)};
            OK(ark_gc_fail_allocation(env, nth));
            status = napi_call_function(env, a, method, 3, argv, &result);
            OK(ark_gc_fail_allocation(env, 0));
            CHECK(status == napi_ok ? nth > 1 : status == napi_generic_failure);
            if (status != napi_ok) CHECK_TEXT(CALL(a, "reverse", NULL), "1,2,3");
        }
    }
}

TEST(typed_arrays_convert_and_share) {
    napi_value source = NEW("Array", new_double(env, 2.5), N(-1), N(300), S("3.5"));
    CHECK_TEXT(NEW("SendableUint8ClampedArray", source), "2,0,255,4");
    CHECK_TEXT(NEW("SendableInt8Array", NEW("Float32Array", source)), "2,-1,44,3");
    CHECK_TEXT(NEW("SendableBigUint64Array", NEW("Array", S("-1"), S("7"))),
               "18446744073709551615,7");
    THROWS(try_new(env, "SendableBigInt64Array", ARGS(NEW("Int8Array", N(1)))),
           "TypeError: Cannot mix BigInt and other types");

    napi_value buffer = NEW("SendableArrayBuffer", N(8)), bytes = NEW("SendableUint8Array", buffer);
    CALL(bytes, "set", NEW("Array", N(1), N(2), N(3)), N(1));
    CALL(NEW("SendableUint16Array", buffer), "set", CALL(bytes, "subarray", N(0), N(4)));
    CHECK_TEXT(bytes, "0,0,1,0,2,0,3,0");
    CHECK_TEXT(CALL(NEW("DataView", buffer, N(2)), "getUint32", N(0)), "16777728");
    CHECK_TEXT(get_named(env, NEW("SendableInt32Array", buffer, N(4)), "BYTES_PER_ELEMENT"), "4");
    CALL_THROWS(bytes, "set", ARGS(bytes, N(1)),
                "RangeError: The sum of srcLength and targetOffset is greater than targetLength.");
    THROWS(try_new(env, "SendableInt32Array", ARGS(buffer, N(2))),
           "RangeError: The offset cannot be an integral multiple of elementSize.");
    THROWS(try_new(env, "SendableInt32Array", ARGS(buffer, N(12))),
           "RangeError: The newByteLength is less than 0.");
    THROWS(try_new(env, "Int32Array", ARGS(buffer)),
           "BusinessError: Parameter error. Only accept sendable value.");
    THROWS(try_new(env, "SendableArrayBuffer", ARGS(N(INT64_C(1) << 31))),
           "RangeError: Out of range");
}

TEST(a_data_view_takes_either_byte_order) {
    napi_value view = NEW("DataView", NEW("ArrayBuffer", N(9)));
    CALL(view, "setFloat64", N(1), new_double(env, -2.5), N(1));
    CHECK_TEXT(CALL(view, "getFloat64", N(1), N(1)), "-2.5");
    CHECK_TEXT(CALL(view, "getInt16", N(7)), "1216");
    CALL_THROWS(view, "getInt16", ARGS(N(8)),
                "RangeError: Offset is outside the bounds of the DataView");
}

TEST(a_bit_vector_has_arkts_ranges) {
    napi_value v = NEW("BitVector", N(70));
    CALL(v, "setBitsByRange", UNDEFINED, N(60), N(66));
    CALL(v, "flipBitByIndex", N(64));
    CHECK_TEXT(CALL(v, "getBitCountByRange", N(1), N(0), N(70)), "5");
    CHECK_TEXT(CALL(v, "getLastIndexOf", N(1), N(0), N(65)), "63");
    CHECK_TEXT(CALL(v, "has", N(1), N(0), N(60)), "true");
    CHECK_TEXT(CALL(v, "has", N(1), N(66), N(70)), "false");
    CHECK_TEXT(CALL(global_named(env, "Array"), "from", CALL(v, "getBitsByRange", N(63), N(67))),
               "1,0,1,0");
    CALL_THROWS(v, "flipBitsByRange", ARGS(N(3), N(3)),
                "BusinessError: The value of \"fromIndex\" is out of range. It must be >= 0 && <= "
                "2. Received value is: 3");
    CALL_THROWS(v, "resize", ARGS(new_double(env, 1.5)),
                "BusinessError: The type of \"size\" must be integer. Received value is: 1.5");
    OK(ark_bit_vector_resize(env, v, 61));
    OK(ark_bit_vector_resize(env, v, 200));
    OK(ark_bit_vector_push(env, v, true));
    OK(ark_bit_vector_change(env, v, 0, 2, ark_bits_flip));
    int64_t ones;
    bool bit;
    OK(ark_bit_vector_query(env, v, 0, ARK_TO_END, true, ark_bits_count, &ones));
    OK(ark_bit_vector_get(env, v, 200, &bit));
    CHECK(ones == 4 && bit);
    THROWS(ark_bit_vector_set(env, v, 201, true),
           "BusinessError: The value of \"index\" is out of range. It must be >= 0 && <= 200. "
           "Received value is: 201");
}

TEST(a_date_is_clipped_and_shown_in_utc) {
    napi_value d;
    double time;
    OK(napi_create_date(env, -1.9, &d));
    OK(napi_get_date_value(env, NEW("Date", d), &time));
    CHECK(time == -1);
    CHECK_TEXT(d, "1969-12-31T23:59:59.999Z");
    CHECK_TEXT(NEW("Date", new_double(env, 8.64e15)), "+275760-09-13T00:00:00.000Z");
    CHECK_TEXT(NEW("Date", new_double(env, 9e15)), "Invalid Date");
    STATUS(napi_get_date_value(env, N(1), &time), napi_date_expected);
}

static napi_value construct_vector(napi_env env, napi_callback_info info) {
    napi_value self, parent, three = N(3);
    OK(napi_get_cb_info(env, info, NULL, NULL, &self, NULL));
    OK(ark_get_sequence_class(env, ark_kind_typed_array, napi_float32_array, &parent));
    OK(ark_call_constructor(env, parent, self, 1, &three));
    THROWS(ark_call_constructor(env, parent, self, 1, &three),
           "TypeError: The constructor has already run");
    return self;
}

TEST(a_sendable_class_extends_a_typed_array) {
    napi_value parent = global_named(env, "SendableFloat32Array"), class, v;
    napi_property_descriptor unit = {
        .utf8name = "unit", .value = S(""), .attributes = NATIVE_INSTANCE | napi_writable};
    bool is_instance;
    OK(napi_define_sendable_class(env, "Vector", NAPI_AUTO_LENGTH, construct_vector, NULL, 1, &unit,
                                  parent, &class));
    OK(napi_new_instance(env, class, 0, NULL, &v));
    OK(napi_set_named_property(env, v, "unit", S("m")));
    OK(napi_instanceof(env, v, parent, &is_instance));
    CHECK(is_instance);
    CHECK_TEXT(CALL(v, "fill", N(2)), "2,2,2");
    CHECK_TEXT(get_named(env, v, "unit"), "m");
}
