/* What a host gets from node_api.h. Each answer is that of Node.js. */
#define ARK_NODE_DIALECT
#include <ark/log.h>
#include <ark/sendable.h>
#include <math.h>

#include "calls.h"

static int finalized;

static void count(napi_env env, void *data, void *hint) {
    (void)env, (void)data, (void)hint;
    __atomic_add_fetch(&finalized, 1, __ATOMIC_SEQ_CST);
}

static int finalized_by_now(napi_env env) {
    collected(env);
    return __atomic_exchange_n(&finalized, 0, __ATOMIC_SEQ_CST);
}

static napi_value give_this(napi_env env, napi_callback_info info) {
    napi_value self;
    OK(napi_get_cb_info(env, info, NULL, NULL, &self, NULL));
    return self;
}

static napi_value give_first(napi_env env, napi_callback_info info) {
    napi_value first;
    OK(napi_get_cb_info(env, info, &(size_t){1}, &first, NULL, NULL));
    return first;
}

static void in_scope(napi_env env, void (*body)(napi_env env)) {
    napi_handle_scope scope;
    OK(napi_open_handle_scope(env, &scope));
    body(env);
    OK(napi_close_handle_scope(env, scope));
}

static bool is_instance(napi_env env, napi_value object, napi_value constructor) {
    bool result;
    OK(napi_instanceof(env, object, constructor, &result));
    return result;
}

static napi_value referenced(napi_env env, napi_ref ref) {
    napi_value result;
    OK(napi_get_reference_value(env, ref, &result));
    return result;
}

static napi_ref guards[2];

static void attach_and_delete(napi_env env) {
    napi_value local = made_by(env, napi_create_object);
    OK(napi_wrap(env, local, &finalized, count, NULL, &guards[0]));
    OK(napi_add_finalizer(env, local, NULL, count, NULL, &guards[1]));
    for (int i = 0; i < 2; i++) OK(napi_delete_reference(env, guards[i]));
    OK(napi_remove_wrap(env, local, NULL));
    OK(napi_add_finalizer(env, made_by(env, napi_create_sendable_map), NULL, count, NULL, guards));
    OK(napi_delete_reference(env, guards[0]));
}

TEST(deleting_a_reference_cancels_its_finalizer) {
    in_scope(env, attach_and_delete);
    CHECK(finalized_by_now(env) == 0);
}

static void delete_both(napi_env env, void *data, void *hint) {
    count(env, data, hint);
    for (int i = 0; i < 2; i++) OK(napi_delete_reference(env, guards[i]));
}

static void guard_twice(napi_env env) {
    napi_value owner = made_by(env, napi_create_object);
    OK(napi_wrap(env, owner, &finalized, delete_both, NULL, &guards[0]));
    OK(napi_add_finalizer(env, owner, NULL, delete_both, NULL, &guards[1]));
}

TEST(a_finalizer_cancels_another_that_is_due_or_that_the_end_of_the_env_would_run) {
    in_scope(env, guard_twice);
    CHECK(finalized_by_now(env) == 1);
    napi_env other;
    CHECK(napi_create_ark_runtime(&other) == napi_ok);
    guard_twice(other);
    CHECK(napi_destroy_ark_runtime(&other) == napi_ok);
    CHECK(finalized_by_now(env) == 1);
}

static napi_value class_with_method(napi_env env) {
    napi_property_descriptor method = {.utf8name = "method", .method = give_this};
    napi_value made;
    OK(napi_define_class(env, "Made", NAPI_AUTO_LENGTH, give_this, NULL, 1, &method, &made));
    return made;
}

static napi_value instance_of(napi_env env, napi_value constructor) {
    napi_value result;
    OK(napi_new_instance(env, constructor, 0, NULL, &result));
    return result;
}

TEST(a_method_takes_only_instances_of_its_class) {
    napi_value own = class_with_method(env), other = class_with_method(env), result;
    napi_value instance = instance_of(env, own), method = get_named(env, instance, "method");
    napi_value strangers[] = {instance_of(env, other),
                              made_by(env, napi_create_object),
                              N(1),
                              made_by(env, napi_get_undefined),
                              get_named(env, own, "prototype"),
                              CALL(global_named(env, "Object"), "create", instance)};
    for (size_t i = 0; i < sizeof strangers / sizeof *strangers; i++)
        THROWS(napi_call_function(env, strangers[i], method, 0, NULL, &result),
               "TypeError: Illegal invocation");
    OK(napi_set_named_property(env, instance, "gone", N(1)));
    OK(napi_delete_property(env, instance, S("gone"), NULL));
    OK(napi_wrap(env, instance, &finalized, NULL, NULL, NULL));
    CHECK(are_same(env, CALL(method, "call", instance), instance));
    OK(ark_inherit(env, other, own));
    CHECK(are_same(env, CALL(method, "call", strangers[0]), strangers[0]));
}

TEST(a_function_is_a_constructor_with_a_prototype) {
    napi_value f = function_of(env, give_this, NULL), object = global_named(env, "Object");
    CHECK_TEXT(CALL(object, "getOwnPropertyNames", f), "name,length,prototype");
    CHECK_TEXT(get_named(env, function_of(env, give_this, NULL), "length"), "0");
    f = function_of(env, give_this, NULL);
    OK(napi_set_named_property(env, get_named(env, f, "prototype"), "size", N(7)));
    napi_value first = instance_of(env, f);
    CHECK_TEXT(get_named(env, first, "size"), "7");
    CHECK(is_instance(env, first, f) && are_same(env, get_named(env, first, "constructor"), f));
    OK(napi_set_named_property(env, f, "prototype", made_by(env, napi_create_object)));
    CHECK(!is_instance(env, first, f) && is_instance(env, instance_of(env, f), f));
    f = function_of(env, give_this, NULL);
    OK(napi_set_named_property(env, f, "prototype", first));
    CHECK_TEXT(get_named(env, instance_of(env, f), "size"), "7");
    CHECK(is_instance(env, instance_of(env, object), object));
    THROWS(napi_new_instance(env, get_named(env, object, "keys"), 0, NULL, &f),
           "TypeError: The function is not a constructor");
}

TEST(this_is_always_an_object) {
    napi_value f = function_of(env, give_this, NULL), boxed = CALL(f, "call", N(3));
    CHECK(
        are_same(env, CALL(f, "call", made_by(env, napi_get_null)), made_by(env, napi_get_global)));
    CHECK(is_instance(env, boxed, global_named(env, "Number")));
    CHECK_TEXT(boxed, "3");
}

static void define_under(napi_env env, napi_value object, const char *symbol, napi_value content) {
    napi_property_descriptor d = {.name = get_named(env, global_named(env, "Symbol"), symbol),
                                  .value = content};
    OK(napi_define_properties(env, object, 1, &d));
}

TEST(well_known_symbols_are_heeded) {
    napi_value judge = class_with_method(env), object = made_by(env, napi_create_object);
    define_under(env, judge, "hasInstance", function_of(env, give_first, NULL));
    CHECK(is_instance(env, N(1), judge) && !is_instance(env, N(0), judge));
    define_under(env, object, "toPrimitive", function_of(env, give_first, NULL));
    CHECK_TEXT(object, "string");
    bool is = true;
    STATUS(napi_instanceof(env, object, object, &is), napi_function_expected);
    CHECK_THROWN("TypeError: Constructor must be a function");
    CHECK(!is);
}

static void refer_to_symbols(napi_env env) {
    napi_value registered, plain;
    OK(node_api_symbol_for(env, "kept", NAPI_AUTO_LENGTH, &registered));
    OK(napi_create_symbol(env, NULL, &plain));
    OK(napi_create_reference(env, registered, 0, &guards[0]));
    OK(napi_create_reference(env, plain, 0, &guards[1]));
}

TEST(a_weak_reference_keeps_only_a_registered_symbol) {
    uint32_t left;
    napi_ref number;
    in_scope(env, refer_to_symbols);
    collected(env);
    CHECK(referenced(env, guards[0]) != NULL && referenced(env, guards[1]) == NULL);
    STATUS(napi_reference_unref(env, guards[0], &left), napi_generic_failure);
    CHECK(napi_reference_ref(env, guards[0], &left) == napi_ok && left == 1);
    CHECK(napi_reference_ref(env, guards[1], &left) == napi_ok && left == 0);
    OK(napi_create_reference(env, N(5), 1, &number));
    CHECK_TEXT(referenced(env, number), "5");
    OK(napi_reference_unref(env, number, NULL));
    CHECK(referenced(env, number) == NULL);
}

TEST(a_failed_coercion_throws_and_names_the_type) {
    napi_value symbol, result, nothing = made_by(env, napi_get_undefined);
    OK(napi_create_symbol(env, NULL, &symbol));
    STATUS(napi_coerce_to_number(env, symbol, &result), napi_number_expected);
    check_text(last_error(env).error_message, "A number was expected", __FILE__, __LINE__);
    CHECK_THROWN("TypeError: Cannot convert a Symbol value to a number");
    STATUS(napi_coerce_to_string(env, symbol, &result), napi_string_expected);
    CHECK_THROWN("TypeError: Cannot convert a Symbol value to a string");
    STATUS(napi_coerce_to_object(env, nothing, &result), napi_object_expected);
    CHECK_THROWN("TypeError: Cannot convert undefined or null to object");
    STATUS(napi_get_element(env, nothing, 0, &result), napi_object_expected);
    CHECK_THROWN("TypeError: Cannot convert undefined or null to object");
}

TEST(a_primitive_is_boxed_to_be_used_as_an_object) {
    napi_value keys, prototype;
    CHECK_TEXT(element_at(env, S("aé"), 1), "é");
    OK(napi_get_property_names(env, S("ab"), &keys));
    CHECK_TEXT(keys, "0,1");
    OK(napi_set_element(env, S("ab"), 0, N(1)));
    OK(napi_set_named_property(env, N(1), "lost", N(1)));
    OK(napi_get_prototype(env, S(""), &prototype));
    CHECK(are_same(env, prototype, get_named(env, global_named(env, "String"), "prototype")));
}

TEST(a_refused_definition_throws_nothing) {
    napi_value sealed = made_by(env, napi_create_object);
    OK(napi_object_seal(env, sealed));
    napi_property_descriptor all[] = {{.utf8name = "a", .method = give_this},
                                      {.utf8name = "b", .value = N(1)},
                                      {.name = N(1), .value = N(1)}};
    STATUS(napi_define_properties(env, sealed, 1, &all[0]), napi_generic_failure);
    STATUS(napi_define_properties(env, sealed, 1, &all[1]), napi_invalid_arg);
    STATUS(napi_define_properties(env, sealed, 1, &all[2]), napi_name_expected);
}

static napi_value fail(napi_env env, napi_callback_info info) {
    (void)info;
    OK(napi_throw_range_error(env, NULL, "too far"));
    return NULL;
}

TEST(an_error_has_a_stack) {
    napi_value error, options = made_by(env, napi_create_object);
    STATUS(napi_call_function(env, NULL, function_of(env, fail, NULL), 0, NULL, NULL),
           napi_pending_exception);
    OK(napi_get_and_clear_last_exception(env, &error));
    CHECK_TEXT(get_named(env, error, "stack"), "RangeError: too far\n    at callback (native)");
    OK(napi_set_named_property(env, error, "stack", S("mine")));
    CHECK_TEXT(get_named(env, error, "stack"), "mine");
    CHECK_TEXT(CALL(global_named(env, "Object"), "keys", error), "");
    OK(napi_set_named_property(env, options, "cause", error));
    napi_value all = NEW("AggregateError", NEW("Array", N(1), N(2)), S("both"), options);
    CHECK_TEXT(get_named(env, all, "stack"), "AggregateError: both");
    CHECK_TEXT(get_named(env, all, "errors"), "1,2");
    CHECK(are_same(env, get_named(env, all, "cause"), error));
}

TEST(the_classes_of_primitives_convert_and_box) {
    napi_value global = made_by(env, napi_get_global),
               big = CALL(global, "BigInt", new_double(env, -0x1p70));
    CHECK_TEXT(big, "-1180591620717411303424");
    CHECK_TEXT(CALL(big, "toString", N(16)), "-400000000000000000");
    CHECK_TEXT(CALL(N(0), "toString", N(2)), "0");
    CHECK_TEXT(CALL(global, "Number", big), "-1.1805916207174113e+21");
    CHECK(are_same(env, CALL(global, "Number", S(" 12 ")), N(12)));
    CHECK_TEXT(CALL(global, "String", CALL(global, "Symbol", S("s"))), "Symbol(s)");
    CHECK_TEXT(CALL(global, "Boolean", S("")), "false");
    CHECK(is_instance(env, NEW("Boolean", N(0)), global_named(env, "Boolean")));
    CHECK(!is_instance(env, NEW("Number", N(0)), global_named(env, "Boolean")));
    CHECK_TEXT(CALL(global_named(env, "Number"), "isSafeInteger", new_double(env, 0x1p53)),
               "false");
    CHECK_TEXT(CALL(S("héllo"), "slice", N(1), N(-1)), "éll");
    THROWS(try_new(env, "BigInt", ARGS(N(1))), "TypeError: BigInt is not a constructor");
    CALL_THROWS(global, "BigInt", ARGS(new_double(env, 0.5)),
                "RangeError: The number cannot be converted to a BigInt: it is not an integer");
}

TEST(math_reflect_and_patterns) {
    napi_value math = global_named(env, "Math"), reflect = global_named(env, "Reflect");
    CHECK_TEXT(CALL(math, "round", new_double(env, -2.5)), "-2");
    CHECK_TEXT(CALL(math, "max", N(1), S("7"), N(3)), "7");
    CHECK_TEXT(CALL(math, "min", N(1), new_double(env, NAN), N(0)), "NaN");
    CHECK_TEXT(CALL(math, "pow", N(1), new_double(env, INFINITY)), "NaN");
    CHECK_TEXT(
        CALL(reflect, "apply", get_named(env, math, "hypot"), math, NEW("Array", N(3), N(4))), "5");
    napi_value pattern =
        CALL(reflect, "construct", global_named(env, "RegExp"), NEW("Array", S("a+"), S("g")));
    CHECK_TEXT(pattern, "/a+/g");
    CHECK_TEXT(CALL(reflect, "ownKeys", pattern), "source,flags");
    CHECK_TEXT(CALL(reflect, "set", pattern, S("flags"), S("i")), "false");
    napi_value described =
        CALL(global_named(env, "Object"), "getOwnPropertyDescriptor", pattern, S("flags"));
    CHECK_TEXT(CALL(global_named(env, "JSON"), "stringify", described),
               "{\"writable\":false,\"enumerable\":false,\"configurable\":false,\"value\":\"g\"}");
    CALL_THROWS(pattern, "test", ARGS(S("a")),
                "Error: A RegExp cannot match text: there is no script engine");
}

static void lend_text(napi_env env) {
    static char text[] = "lent";
    napi_value made;
    bool copied = true;
    OK(node_api_create_external_string_latin1(env, text, 4, count, NULL, &made, &copied));
    CHECK(!copied && finalized_by_now(env) == 0);
}

TEST(external_text_is_given_back_when_its_string_dies) {
    in_scope(env, lend_text);
    CHECK(finalized_by_now(env) == 1);
}

static void throw_hint(napi_env env, void *data, void *hint) {
    (void)data;
    OK(napi_throw_error(env, NULL, hint));
}

static void drop_a_thrower(napi_env env) {
    OK(napi_create_external(env, NULL, throw_hint, "lost", &(napi_value){NULL}));
}

static bool count_logged(int level, unsigned domain, const char *tag, const char *message) {
    (void)level, (void)domain, (void)tag;
    check_text(message, "Uncaught in a finalizer: Error: lost", __FILE__, __LINE__);
    count(NULL, NULL, NULL);
    return true;
}

static void drop_a_shared_thrower(napi_env env) {
    OK(napi_add_finalizer(env, made_by(env, napi_create_sendable_map), NULL, throw_hint, "lost",
                          NULL));
}

TEST(an_error_in_a_finalizer_is_reported_exactly_once) {
    ark_log_set_handler(count_logged);
    for (int i = 0; i < 3; i++) in_scope(env, drop_a_thrower);
    CHECK(finalized_by_now(env) == 2);
    THROWS(napi_run_event_loop(env, napi_event_mode_nowait), "Error: lost");
    OK(napi_run_event_loop(env, napi_event_mode_nowait));
    in_scope(env, drop_a_shared_thrower);
    CHECK(finalized_by_now(env) == 1);

    napi_env other;
    CHECK(napi_create_ark_runtime(&other) == napi_ok);
    in_scope(other, drop_a_thrower);
    CHECK(finalized_by_now(other) == 0);
    drop_a_thrower(other);
    CHECK(napi_set_instance_data(other, NULL, throw_hint, "lost") == napi_ok);
    CHECK(napi_destroy_ark_runtime(&other) == napi_ok);
    CHECK(finalized_by_now(env) == 3);
    ark_log_set_handler(NULL);
}
