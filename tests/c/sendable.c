/* Sendable objects, classes and arrays, in OpenHarmony's dialect. */
#include <ark/field.h>
#include <ark/sendable.h>

#include "check.h"

#define MISMATCH "TypeError: Cannot set sendable property with mismatched type"
#define FIELD (napi_writable | napi_enumerable)

static napi_value receiver(napi_env env, napi_callback_info info) {
    napi_value self;
    OK(napi_get_cb_info(env, info, NULL, NULL, &self, NULL));
    return self;
}

static napi_value get_x(napi_env env, napi_callback_info info) {
    return get_named(env, receiver(env, info), "x");
}

static napi_value set_x(napi_env env, napi_callback_info info) {
    size_t argc = 1;
    napi_value argument, self;
    OK(napi_get_cb_info(env, info, &argc, &argument, &self, NULL));
    (void)napi_set_named_property(env, self, "x", argument);
    return NULL;
}

static napi_value object_with(napi_env env, ark_field_type type) {
    ark_property field = {.key = new_string(env, "x"), .attributes = FIELD, .type = &type};
    napi_value object;
    OK(ark_new_s_with_properties(env, 1, &field, &object));
    return object;
}

TEST(each_mask_takes_what_upstream_takes) {
    napi_value truth, big, symbol;
    OK(napi_get_boolean(env, true, &truth));
    OK(napi_create_bigint_int64(env, 1, &big));
    OK(napi_create_symbol(env, NULL, &symbol));
    napi_value samples[] = {made_by(env, napi_get_undefined),
                            made_by(env, napi_get_null),
                            new_int(env, 1),
                            truth,
                            new_string(env, ""),
                            big,
                            made_by(env, napi_create_sendable_array),
                            made_by(env, napi_create_object),
                            symbol};
    const struct {
        uint32_t mask;
        const char *takes;
    } rows[] = {
        {0, "yyyyyyy--"},   {1, "y-y------"},  {2, "yy--y----"},  {4, "y--y-----"},
        {8, "yy--yyy--"},   {16, "y----y---"}, {32, "yyyyyyy--"}, {64, "yy-------"},
        {128, "y--------"}, {5, "y-yy-----"},
    };
    for (size_t row = 0; row < sizeof rows / sizeof *rows; row++) {
        napi_value object = object_with(env, (ark_field_type){.mask = rows[row].mask});
        for (size_t i = 0; i < 9; i++) {
            napi_value before = get_named(env, object, "x");
            bool taken = napi_set_named_property(env, object, "x", samples[i]) == napi_ok;
            CHECK(taken == (rows[row].takes[i] == 'y'));
            CHECK_THROWN(taken ? "" : MISMATCH);
            CHECK(are_same(env, get_named(env, object, "x"), taken ? samples[i] : before));
        }
    }
}

TEST(refinements_convert_numbers_and_refuse_null) {
    ark_kind kind;
    napi_value whole = object_with(
        env, (ark_field_type){ark_field_number, ark_refine_integer | ark_refine_exact, NULL});
    OK(napi_set_named_property(env, whole, "x", new_double(env, 3.0)));
    OK(ark_get_kind(env, get_named(env, whole, "x"), &kind));
    CHECK(kind == ark_kind_integer);
    THROWS(napi_set_named_property(env, whole, "x", new_double(env, 3.5)), MISMATCH);
    THROWS(napi_set_named_property(env, whole, "x", made_by(env, napi_get_undefined)), MISMATCH);
    napi_value real = object_with(env, (ark_field_type){ark_field_number, ark_refine_float, NULL});
    OK(napi_set_named_property(env, real, "x", new_int(env, 3)));
    OK(ark_get_kind(env, get_named(env, real, "x"), &kind));
    CHECK(kind == ark_kind_double);
}

TEST(the_layout_is_fixed) {
    napi_property_descriptor properties[] = {
        {.utf8name = "x", .value = new_int(env, 1), .attributes = napi_default_jsproperty},
        {.utf8name = "fixed", .value = new_int(env, 2)},
        {.utf8name = "seen", .getter = get_x},
    };
    napi_value object;
    bool deleted;
    OK(napi_create_sendable_object_with_properties(env, 3, properties, &object));
    FAILS(napi_set_named_property(env, object, "y", object), napi_pending_exception,
          ark_cause_fixed_layout);
    CHECK_THROWN("TypeError: Cannot add property \"y\" in prevent extensions");
    THROWS(napi_set_named_property(env, object, "fixed", new_int(env, 3)),
           "TypeError: Cannot assign to read only property");
    THROWS(napi_set_named_property(env, object, "seen", new_int(env, 3)),
           "TypeError: Cannot set property when setter is undefined");
    THROWS(napi_set_named_property(env, object, "x", new_string(env, "1")), MISMATCH);
    THROWS(napi_delete_property(env, object, new_string(env, "x"), NULL),
           "TypeError: shared obj does not support changing or deleting attributes");
    THROWS(ark_set_prototype(env, object, made_by(env, napi_get_null)),
           "TypeError: Cannot set proto with sendable object");
    THROWS(ark_set_prototype(env, made_by(env, napi_create_object), object),
           "TypeError: Cannot set proto with sendable object");
    OK(napi_delete_property(env, object, new_string(env, "fixed"), &deleted));
    CHECK(!deleted && int_of(env, get_named(env, object, "seen")) == 1);
    CHECK_TEXT(object, "[object Object]");
}

TEST(a_local_first_value_is_reported_as_upstream_does) {
    napi_property_descriptor property = {.utf8name = "x",
                                         .value = made_by(env, napi_create_object)};
    napi_value object;
    OK(napi_create_sendable_object_with_properties(env, 1, &property, &object));
    CHECK_THROWN("TypeError: Unknown SharedFieldType");
    CHECK_TEXT(object, "undefined");
    ark_property generic = {.key = new_string(env, "x"),
                            .value = property.value,
                            .sendable_type = ark_sendable_generic};
    THROWS(ark_new_s_with_properties(env, 1, &generic, &object),
           "TypeError: The properties of sendable class must be sendable too.");
}

TEST(a_very_wide_object_keeps_its_field_types) {
    enum { WIDTH = 1500 };
    static napi_property_descriptor properties[WIDTH];
    static char names[WIDTH][16];
    for (int i = 0; i < WIDTH; i++) {
        (void)snprintf(names[i], sizeof names[i], "f%d", i);
        properties[i] = (napi_property_descriptor){
            .utf8name = names[i], .value = new_int(env, i), .attributes = FIELD};
    }
    napi_value object;
    OK(napi_create_sendable_object_with_properties(env, WIDTH, properties, &object));
    collected(env);
    for (int i = 0; i < WIDTH; i++) CHECK(int_of(env, get_named(env, object, names[i])) == i);
    THROWS(napi_set_named_property(env, object, "f1400", new_string(env, "")), MISMATCH);
}

static napi_value define_point(napi_env env) {
    napi_property_descriptor members[] = {
        {.utf8name = "x", .value = new_int(env, 5), .attributes = NATIVE_INSTANCE | FIELD},
        {.utf8name = "link", .attributes = NATIVE_INSTANCE_OBJECT | FIELD},
        {.utf8name = "count", .value = new_int(env, 7), .attributes = NATIVE_STATIC | FIELD},
        {.utf8name = "unit", .value = new_string(env, "m"), .attributes = napi_writable},
        {.utf8name = "self", .method = receiver},
        {.utf8name = "alias", .getter = get_x},
        {.utf8name = "alias", .setter = set_x},
    };
    napi_value point;
    OK(napi_define_sendable_class(env, "Point", NAPI_AUTO_LENGTH, receiver, NULL, 7, members, NULL,
                                  &point));
    return point;
}

TEST(members_go_where_their_bits_say) {
    napi_value point = define_point(env), instance, result;
    OK(napi_new_instance(env, point, 0, NULL, &instance));
    CHECK_TEXT(get_named(env, instance, "x"), "undefined");
    CHECK_TEXT(get_named(env, instance, "unit"), "m");
    CHECK_TEXT(get_named(env, point, "count"), "7");
    CHECK_TEXT(get_named(env, point, "prototype"), "null");
    OK(napi_set_named_property(env, instance, "alias", new_int(env, 3)));
    CHECK_TEXT(get_named(env, instance, "alias"), "3");
    THROWS(napi_set_named_property(env, instance, "alias", new_string(env, "3")), MISMATCH);
    THROWS(napi_set_named_property(env, instance, "link", new_int(env, 3)), MISMATCH);
    THROWS(napi_set_named_property(env, point, "count", instance), MISMATCH);
    THROWS(napi_set_named_property(env, instance, "unit", new_string(env, "cm")),
           "TypeError: Cannot add property \"unit\" in prevent extensions");
    OK(napi_call_function(env, instance, get_named(env, instance, "self"), 0, NULL, &result));
    CHECK(are_same(env, result, instance));
    THROWS(napi_call_function(env, instance, point, 0, NULL, NULL),
           "TypeError: class constructor cannot call");
}

TEST(a_subclass_has_its_parents_fields_and_its_own_types) {
    napi_value point = define_point(env), label, instance, keys, key;
    napi_property_descriptor members[] = {
        {.utf8name = "text", .attributes = NATIVE_INSTANCE_GENERIC | FIELD},
        {.utf8name = "x", .value = new_string(env, ""), .attributes = NATIVE_INSTANCE | FIELD},
    };
    OK(napi_define_sendable_class(env, "Label", NAPI_AUTO_LENGTH, receiver, NULL, 2, members, point,
                                  &label));
    OK(napi_new_instance(env, label, 0, NULL, &instance));
    OK(napi_set_named_property(env, instance, "alias", new_string(env, "left")));
    CHECK_TEXT(get_named(env, label, "count"), "7");
    bool is_instance;
    OK(napi_instanceof(env, instance, point, &is_instance));
    CHECK(is_instance);
    OK(napi_get_property_names(env, instance, &keys));
    const char *expected[] = {"_napiwrapper", "text", "x", "link", "undefined"};
    for (uint32_t i = 0; i < 5; i++) {
        OK(napi_get_element(env, keys, i, &key));
        CHECK_TEXT(key, expected[i]);
    }
}

TEST(sendable_and_local_classes_cannot_extend_each_other) {
    napi_value local, result;
    OK(napi_define_class(env, "Local", NAPI_AUTO_LENGTH, receiver, NULL, 0, NULL, &local));
    THROWS(napi_define_sendable_class(env, "S", 1, receiver, NULL, 0, NULL, local, &result),
           "TypeError: Class not derived from a sendable object");
    THROWS(ark_inherit(env, local, define_point(env)),
           "TypeError: The subclass of sendable class must be a sendable class");
}

TEST(records_take_defaults_and_check_classes) {
    ark_field_type text = {ark_field_string, ark_refine_exact, NULL},
                   link = {ark_field_sendable | ark_field_null, ark_refine_exact,
                           new_string(env, "demo.Node")};
    ark_property fields[] = {
        {.key = new_string(env, "name"), .attributes = FIELD, .type = &text},
        {.key = new_string(env, "next"),
         .value = made_by(env, napi_get_null),
         .attributes = FIELD,
         .type = &link},
    };
    ark_class_definition definition = {.name = new_string(env, "Node"),
                                       .brand = new_string(env, "demo.Node"),
                                       .instance = {2, fields}};
    napi_value node, first, second, values[] = {new_string(env, "a"), NULL, NULL};
    OK(ark_define_record_class(env, &definition, &node));
    OK(napi_new_instance(env, node, 1, values, &first));
    CHECK_TEXT(get_named(env, first, "next"), "null");
    values[1] = first;
    OK(ark_new_record(env, node, 2, values, &second));
    THROWS(napi_set_named_property(env, second, "next", made_by(env, napi_create_sendable_array)),
           MISMATCH);
    THROWS(ark_new_record(env, node, 0, NULL, &second),
           "TypeError: Node needs a value for its field \"name\"");
    THROWS(ark_new_record(env, node, 3, values, &second),
           "TypeError: Node has 2 fields, but was given 3 values");
    OK(napi_object_freeze(env, first));
    FAILS(napi_set_named_property(env, first, "next", second), napi_pending_exception,
          ark_cause_frozen);
    CHECK_THROWN("TypeError: Cannot assign to read only property");
    ark_property_info info;
    OK(ark_get_class_field(env, node, 1, &info));
    CHECK_TEXT(info.type.classes, "demo.Node");
}

TEST(one_field_serves_objects_of_any_shape) {
    ark_field x;
    double number;
    napi_value instance, local = made_by(env, napi_create_object);
    OK(ark_field_create(env, "x", NAPI_AUTO_LENGTH, &x));
    OK(napi_new_instance(env, define_point(env), 0, NULL, &instance));
    napi_value objects[] = {instance, local, object_with(env, (ark_field_type){0})};
    for (int round = 0; round < 6; round++) {
        OK(ark_field_set_double(env, objects[round % 3], x, round));
        collected(env);
        OK(ark_field_get_double(env, objects[round % 3], x, &number));
        CHECK(number == round && int_of(env, get_named(env, objects[round % 3], "x")) == round);
    }
    THROWS(ark_field_set(env, instance, x, local), MISMATCH);
    ark_field_delete(x);
}

TEST(a_sendable_array_grows_by_element_only_and_stays_sendable) {
    napi_value array, element;
    uint32_t length;
    OK(napi_create_sendable_array_with_length(env, 2, &array));
    THROWS(napi_set_property(env, array, new_string(env, "2"), new_int(env, 1)),
           "BusinessError: The value of index is out of range.");
    THROWS(napi_set_element(env, array, 9, made_by(env, napi_create_object)), MISMATCH);
    OK(napi_get_array_length(env, array, &length));
    CHECK(length == 2);
    OK(napi_set_element(env, array, 9, new_string(env, "last")));
    OK(napi_get_property(env, array, new_string(env, "9"), &element));
    CHECK_TEXT(element, "last");
    OK(napi_get_element(env, array, 5, &element));
    CHECK_TEXT(element, "undefined");
    THROWS(napi_object_freeze(env, array), "TypeError: Cannot update sendable object's attributes");
}

/* Its properties are the letters of `names`, and each holds its position. */
static napi_value object_of_letters(napi_env env, const char *names) {
    napi_property_descriptor properties[8];
    size_t count = strlen(names);
    for (size_t i = 0; i < count; i++) {
        properties[i] = (napi_property_descriptor){.value = new_int(env, (int64_t)i),
                                                   .attributes = napi_default_jsproperty};
        OK(napi_create_string_utf8(env, &names[i], 1, &properties[i].name));
    }
    napi_value object;
    OK(napi_create_sendable_object_with_properties(env, count, properties, &object));
    return object;
}

TEST(one_field_serves_every_layout) {
    ark_field field;
    OK(ark_field_create(env, "b", NAPI_AUTO_LENGTH, &field));
    const char *layouts[] = {"ab", "ba", "ac", "cab", "ab"},
               *found[] = {"1", "0", "undefined", "2", "1"};
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        napi_value content;
        OK(ark_field_get(env, object_of_letters(env, layouts[i]), field, &content));
        CHECK_TEXT(content, found[i]);
    }
    napi_value object = object_of_letters(env, "ab");
    double number;
    OK(ark_field_set_double(env, object, field, 2.5));
    THROWS(ark_field_set(env, object, field, new_string(env, "text")),
           "TypeError: Cannot set sendable property with mismatched type");
    OK(ark_field_get_double(env, object, field, &number));
    CHECK(number == 2.5);
    ark_field_delete(field);
}

TEST(objects_with_the_same_keys_keep_their_own_field_types) {
    for (int round = 0; round < 2; round++) {
        napi_value text = new_string(env, "text"),
                   of_numbers = object_with(env, (ark_field_type){.mask = ark_field_number}),
                   of_strings = object_with(env, (ark_field_type){.mask = ark_field_string});
        OK(napi_set_named_property(env, of_strings, "x", text));
        THROWS(napi_set_named_property(env, of_numbers, "x", text),
               "TypeError: Cannot set sendable property with mismatched type");
    }
}
