/* JSON through the C API and the global object. */
#include <ark/ason_schema.h>
#include <ark/ason_stream.h>

#include "binding/ason.h"
#include <ark/sendable.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

static const ark_ason_parse_options as_local = {.return_type = ark_ason_return_local},
                                    as_maps = {.return_type = ark_ason_return_map},
                                    exactly = {.big_int_mode = ark_ason_exact_integers};
static const ark_ason_stringify_options as_json = {.dialect = ark_ason_dialect_json},
                                        strictly = {.dialect = ark_ason_dialect_strict};

static const char sample[] =
    "{\"id\":12345678901234567890123,\"name\":\"caf\xC3\xA9\\n\",\"tags\":[\"a\",[],{},null],"
    "\"more\":[{\"x\":1.5,\"y\":true},{\"x\":-2,\"y\":false}],\"e\":1,\"f\":2,\"g\":3}";

static napi_value parse(napi_env env, const char *text, const ark_ason_parse_options *options) {
    napi_value result;
    OK(ark_ason_parse(env, text, NAPI_AUTO_LENGTH, options, &result));
    return result;
}

static napi_value written(napi_env env, napi_value value,
                          const ark_ason_stringify_options *options) {
    napi_value result;
    OK(ark_ason_stringify(env, value, options, &result));
    return result;
}

static ark_kind kind_of(napi_env env, napi_value value) {
    ark_kind kind;
    OK(ark_get_kind(env, value, &kind));
    return kind;
}

static bool is_sendable(napi_env env, napi_value value) {
    bool result;
    OK(napi_is_sendable(env, value, &result));
    return result;
}

static napi_value function_of(napi_env env, napi_callback body) {
    napi_value result;
    OK(napi_create_function(env, "f", NAPI_AUTO_LENGTH, body, NULL, &result));
    return result;
}

static napi_status call_json(napi_env env, const char *name, size_t count, const napi_value *argv,
                             napi_value *result) {
    napi_value json = get_named(env, made_by(env, napi_get_global), "JSON");
    return napi_call_function(env, json, get_named(env, json, name), count, argv, result);
}

#define JSON_CALL(name, ...)                                                                       \
    call_json(env, name, sizeof((napi_value[]){__VA_ARGS__}) / sizeof(napi_value),                 \
              (napi_value[]){__VA_ARGS__}, &result)

TEST(every_return_type_round_trips) {
    for (int type = ark_ason_return_object; type <= ark_ason_return_local; type++) {
        ark_ason_parse_options options = {.big_int_mode = ark_ason_parse_as_bigint,
                                          .return_type = (ark_ason_return_type)type};
        napi_value document = parse(env, sample, &options);
        CHECK(kind_of(env, document) ==
              (type == ark_ason_return_map ? ark_kind_map : ark_kind_object));
        CHECK(is_sendable(env, document) == (type != ark_ason_return_local));
        CHECK_TEXT(written(env, document, NULL), sample);
        CHECK_TEXT(written(env, document, &strictly), sample);
    }
}

TEST(parsed_properties_take_any_sendable_value_but_no_new_key) {
    napi_value document = parse(env, "{\"a\":1,\"__proto__\":2}", NULL);
    OK(napi_set_named_property(env, document, "a", new_string(env, "text")));
    CHECK(napi_set_named_property(env, document, "a", made_by(env, napi_create_object)) != napi_ok);
    CHECK_THROWN("TypeError: Cannot set sendable property with mismatched type");
    CHECK(napi_set_named_property(env, document, "b", new_int(env, 1)) != napi_ok);
    CHECK(strstr(take_exception(env), "Cannot add property") != NULL);
    CHECK_TEXT(written(env, document, NULL), "{\"a\":\"text\",\"__proto__\":2}");
}

TEST(local_objects_can_grow_after_parsing) {
    char text[128] = "{", expected[160];
    for (int count = 0; count < 8; count++) {
        size_t length = strlen(text);
        strcpy(text + length, "}");
        napi_value document = parse(env, text, &as_local);
        OK(napi_set_named_property(env, document, "z", new_int(env, 9)));
        text[length] = '\0';
        (void)snprintf(expected, sizeof expected, "%s%s\"z\":9}", text, count > 0 ? "," : "");
        CHECK_TEXT(written(env, document, &as_json), expected);
        (void)snprintf(text + length, 32, "%s\"k%d\":%d", count > 0 ? "," : "", count, count);
    }
}

TEST(the_last_duplicate_wins_at_the_first_position) {
    const ark_ason_parse_options *modes[] = {NULL, &as_maps, &as_local};
    for (size_t i = 0; i < 3; i++)
        CHECK_TEXT(
            written(env, parse(env, "{\"a\":1,\"b\":[2],\"a\":[3],\"c\":4}", modes[i]), NULL),
            "{\"a\":[3],\"b\":[2],\"c\":4}");
}

TEST(index_keys_come_first_except_in_maps_and_the_strict_dialect) {
    const char *text = "{\"b\":0,\"10\":1,\"2\":2}";
    CHECK_TEXT(written(env, parse(env, text, NULL), NULL), "{\"2\":2,\"10\":1,\"b\":0}");
    CHECK_TEXT(written(env, parse(env, text, NULL), &strictly), text);
    CHECK_TEXT(written(env, parse(env, text, &as_maps), NULL), text);
}

TEST(big_int_modes_pick_the_kind_of_each_number) {
    enum { I = ark_kind_integer, D = ark_kind_double, B = ark_kind_bigint };
    static const struct {
        const char *text;
        int kinds[4];
    } cases[] = {
        {"7", {I, I, B, I}},
        {"9007199254740991", {I, I, B, I}},
        {"-9007199254740992", {D, B, B, B}},
        {"100000000000000000000000", {D, B, B, B}},
        {"1.0", {D, D, B, D}},
        {"1e3", {D, D, B, D}},
        {"1e30", {D, D, D, D}},
        {"1.5", {D, D, D, D}},
        {"-0", {D, D, D, I}},
        {"1e999", {D, D, D, D}},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        for (int mode = 0; mode < 4; mode++) {
            ark_ason_parse_options options = {.big_int_mode = (ark_ason_big_int_mode)mode};
            CHECK((int)kind_of(env, parse(env, cases[i].text, &options)) == cases[i].kinds[mode]);
        }
}

TEST(syntax_errors_say_what_and_where) {
    napi_value result, error;
    STATUS(ark_ason_parse(env, "[1,\r\n \"\xC3\xA9\" 2]", NAPI_AUTO_LENGTH, NULL, &result),
           napi_pending_exception);
    CHECK(last_error(env).engine_error_code == ark_cause_syntax);
    OK(napi_get_and_clear_last_exception(env, &error));
    CHECK_TEXT(error, "SyntaxError: expected ',' or ']', got '2' at line 2, column 6");
    CHECK(int_of(env, get_named(env, error, "position")) == 10);
}

TEST(bad_arguments_are_statuses) {
    napi_value result;
    STATUS(ark_ason_parse(env, NULL, 0, NULL, &result), napi_invalid_arg);
    STATUS(ark_ason_parse(env, "1", 1, &(ark_ason_parse_options){.return_type = 9}, &result),
           napi_invalid_arg);
    STATUS(ark_ason_parse_string(env, new_int(env, 1), NULL, &result), napi_string_expected);
    STATUS(ark_ason_stringify(env, NULL, NULL, &result), napi_invalid_arg);
}

TEST(no_prefix_of_a_text_is_read_past_its_ends) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages + page, page, PROT_READ | PROT_WRITE) == 0);
    for (size_t length = 0; length < sizeof sample; length++) {
        char *places[] = {pages + page, pages + 2 * page - length};
        for (size_t i = 0; i < 2; i++) {
            napi_value result;
            memcpy(places[i], sample, length);
            napi_status status = ark_ason_parse(env, places[i], length, NULL, &result);
            CHECK((status == napi_ok) == (length == strlen(sample)));
            CHECK(status == napi_ok || strstr(take_exception(env), "SyntaxError") != NULL);
        }
    }
    CHECK(munmap(pages, 3 * page) == 0);
}

TEST(the_dialects_differ_on_what_json_cannot_hold) {
    napi_value holder = made_by(env, napi_create_object), list = made_by(env, napi_create_array),
               result;
    OK(napi_set_element(env, list, 1, new_double(env, NAN)));
    OK(napi_set_element(env, list, 2, get_named(env, made_by(env, napi_get_global), "Array")));
    OK(napi_set_named_property(env, holder, "gone", made_by(env, napi_get_undefined)));
    OK(napi_set_named_property(env, holder, "list", list));
    OK(napi_set_named_property(env, holder, "map", parse(env, "{\"k\":1.0}", &as_maps)));
    CHECK_TEXT(written(env, holder, NULL), "{\"list\":[null,null,null],\"map\":{\"k\":1}}");
    CHECK_TEXT(written(env, holder, &as_json), "{\"list\":[null,null,null],\"map\":{}}");
    THROWS(ark_ason_stringify(env, holder, &strictly, &result),
           "TypeError: JSON has no form for NaN at $.list[1]");
    THROWS(ark_ason_stringify(env, parse(env, "[1e0,99999999999999999999]", &exactly), &as_json,
                              &result),
           "TypeError: JSON has no form for the bigint at $[1]");
    CHECK(kind_of(env, written(env, made_by(env, napi_get_undefined), NULL)) == ark_kind_undefined);
}

TEST(doubles_are_written_as_ecmascript_does_whatever_the_locale) {
    (void)setlocale(LC_ALL, "de_DE.UTF-8");
    const char *text = "[0,1,0.5,100000000000000000000,1e+21,0.000001,1e-7,1.5e+300,5e-324]";
    CHECK_TEXT(written(env, parse(env, text, NULL), NULL), text);
    CHECK_TEXT(written(env, parse(env, "[-0,2.0]", NULL), NULL), "[0,2]");
    (void)setlocale(LC_ALL, "C");
}

TEST(a_cycle_is_an_error_with_its_path_but_a_repeat_is_not) {
    napi_value document = parse(env, "{\"a\":[0,{\"b c\":0}],\"d\":0}", NULL), inner, result;
    OK(napi_set_named_property(env, document, "d", get_named(env, document, "a")));
    CHECK_TEXT(written(env, document, NULL), "{\"a\":[0,{\"b c\":0}],\"d\":[0,{\"b c\":0}]}");
    OK(napi_get_element(env, get_named(env, document, "a"), 1, &inner));
    OK(napi_set_named_property(env, inner, "b c", document));
    THROWS(ark_ason_stringify(env, document, &strictly, &result),
           "TypeError: circular reference at $.a[1][\"b c\"]");
    THROWS(ark_ason_stringify(env, document, NULL, &result),
           "TypeError: stack contains value, usually caused by circular structure at "
           "$.a[1][\"b c\"]");
    OK(ark_array_push(env, get_named(env, document, "a"), new_int(env, 1))); /* no scope is held */
}

static napi_value argument(napi_env env, napi_callback_info info, size_t index) {
    napi_value argv[2];
    size_t argc = 2;
    OK(napi_get_cb_info(env, info, &argc, argv, NULL, NULL));
    return argv[index];
}

static napi_value give_key(napi_env env, napi_callback_info info) {
    OK(ark_gc_collect(env));
    return argument(env, info, 0);
}

static napi_value double_numbers_and_drop_b(napi_env env, napi_callback_info info) {
    napi_value v = argument(env, info, 1);
    OK(ark_gc_collect(env));
    CHECK_TEXT(written(env, parse(env, "{\"nested\":[1]}", NULL), NULL), "{\"nested\":[1]}");
    if (strcmp(text_of(env, argument(env, info, 0)), "b") == 0) return NULL;
    return kind_of(env, v) == ark_kind_integer ? new_int(env, 2 * int_of(env, v)) : v;
}

TEST(json_stringify_takes_to_json_a_replacer_and_space) {
    napi_value document = parse(env, "{\"a\":[1,{}],\"b\":2,\"c\":{}}", &as_local), result;
    napi_value none = made_by(env, napi_get_null);
    OK(napi_set_named_property(env, get_named(env, document, "c"), "toJSON",
                               function_of(env, give_key)));
    OK(JSON_CALL("stringify", document, function_of(env, double_numbers_and_drop_b)));
    CHECK_TEXT(result, "{\"a\":[2,{}],\"c\":\"c\"}");
    OK(JSON_CALL("stringify", document, parse(env, "[\"c\",\"b\",\"c\",\"x\"]", &as_local)));
    CHECK_TEXT(result, "{\"c\":\"c\",\"b\":2}");
    OK(JSON_CALL("stringify", get_named(env, document, "a"), none, new_int(env, 99)));
    CHECK_TEXT(result, "[\n          1,\n          {}\n]");
    OK(JSON_CALL("stringifySendable", get_named(env, document, "a"), none,
                 new_string(env, "-\xC3\xA9-456789abc")));
    CHECK_TEXT(result, "[\n-\xC3\xA9-456789a1,\n-\xC3\xA9-456789a{}\n]");
}

/* As the `toJSON` of a member `a` of the global `rows`: meddles with the rest of the last row. */
static napi_value meddle(napi_env env, napi_callback_info info) {
    (void)info;
    napi_value global = made_by(env, napi_get_global), row, prototype;
    bool deleted;
    OK(napi_get_element(env, get_named(env, global, "rows"), 3, &row));
    OK(napi_delete_property(env, row, new_string(env, "b"), &deleted));
    OK(napi_set_named_property(env, row, "late", new_int(env, 9)));
    OK(napi_get_prototype(env, get_named(env, row, "c"), &prototype));
    OK(napi_set_named_property(env, prototype, "toJSON", function_of(env, give_key)));
    OK(ark_gc_collect(env));
    return new_int(env, 0);
}

TEST(a_callback_may_change_objects_whose_shape_the_writer_knows) {
#define ROW "{\"a\":{},\"b\":1,\"c\":[]}"
    napi_value rows = parse(env, "[" ROW "," ROW "," ROW "," ROW "]", &as_local), row, prototype;
    bool deleted;
    OK(napi_set_named_property(env, made_by(env, napi_get_global), "rows", rows));
    OK(napi_get_element(env, rows, 3, &row));
    OK(napi_set_named_property(env, get_named(env, row, "a"), "toJSON", function_of(env, meddle)));
    CHECK_TEXT(written(env, rows, &as_json), "[" ROW "," ROW "," ROW ",{\"a\":0,\"c\":\"c\"}]");
    OK(napi_get_prototype(env, rows, &prototype));
    OK(napi_delete_property(env, prototype, new_string(env, "toJSON"), &deleted));
#undef ROW
}

TEST(repeated_shapes_keep_the_order_of_each_dialect) {
#define THRICE(text) "[" text "," text "," text "]"
    const char *text = THRICE("[{\"b\":0,\"a\":1},{\"b\":0,\"10\":1,\"2\":2}]");
    const ark_ason_parse_options *modes[] = {NULL, &as_local};
    for (size_t i = 0; i < 2; i++) {
        napi_value document = parse(env, text, modes[i]);
        CHECK_TEXT(written(env, document, &strictly), text);
        CHECK_TEXT(written(env, document, NULL),
                   THRICE("[{\"b\":0,\"a\":1},{\"2\":2,\"10\":1,\"b\":0}]"));
        CHECK_TEXT(written(env, document, &(ark_ason_stringify_options){.sort_keys = true}),
                   THRICE("[{\"a\":1,\"b\":0},{\"10\":1,\"2\":2,\"b\":0}]"));
    }
#undef THRICE
}

/* Leaves the last items of the global `rows` to the writer's copy alone. */
static napi_value drop_later_items(napi_env env, napi_callback_info info) {
    (void)info;
    napi_handle_scope scope;
    OK(napi_open_handle_scope(env, &scope));
    napi_value rows = get_named(env, made_by(env, napi_get_global), "rows"), pair;
    OK(napi_get_element(env, rows, 0, &pair));
    OK(napi_map_clear(env, pair));
    OK(napi_set_element(env, rows, 1, new_int(env, 0)));
    OK(napi_close_handle_scope(env, scope));
    OK(ark_gc_collect(env));
    for (int i = 0; i < 50; i++) (void)parse(env, "[[\"reuse\"]]", NULL);
    return new_int(env, 7);
}

TEST(the_copy_of_a_small_container_outlasts_a_collection) {
    napi_handle_scope scope;
    napi_value rows = parse(env, "[{\"a\":0,\"b\":[\"one\"]},[\"two\"]]", &as_maps), pair, holder;
    OK(napi_set_named_property(env, made_by(env, napi_get_global), "rows", rows));
    OK(napi_open_handle_scope(env, &scope));
    napi_property_descriptor getter = {
        .utf8name = "g", .getter = drop_later_items, .attributes = napi_enumerable};
    OK(napi_create_sendable_object_with_properties(env, 1, &getter, &holder));
    OK(napi_get_element(env, rows, 0, &pair));
    OK(napi_map_set_named_property(env, pair, "a", holder));
    OK(napi_close_handle_scope(env, scope));
    CHECK_TEXT(written(env, rows, &strictly), "[{\"a\":{\"g\":7},\"b\":[\"one\"]},[\"two\"]]");
}

static bool put_sample(ark_ason_stream stream, napi_value document) {
    const ark_datum key = {.type = ark_datum_double, .as.number = 0.5},
                    value = {.type = ark_datum_handle, .as.handle = document};
    return ark_ason_put_opening(stream, '{') && ark_ason_put_key(stream, "a\nb", 2, true) &&
           ark_ason_put_opening(stream, '[') && ark_ason_put_integer(stream, INT64_MIN) &&
           ark_ason_put_double(stream, 2) && ark_ason_put_boolean(stream, false) &&
           ark_ason_put_null(stream) && ark_ason_put_string(stream, "\xC3\xA9", 2, false) &&
           ark_ason_put_closing(stream, ']') &&
           ark_ason_put_datum(stream, &key, &(write_rules){0}, true) == napi_ok &&
           ark_ason_put_datum(stream, &value, &(write_rules){0}, false) == napi_ok &&
           ark_ason_put_closing(stream, '}');
}

TEST(a_stream_joins_tokens_and_values_even_after_failed_allocations) {
    napi_value document = parse(env, "{\"k\":[]}", NULL);
    const ark_ason_stringify_options options = {.dialect = ark_ason_dialect_strict, .indent = "\t"};
    ark_ason_stream stream;
    ark_ason_text text;
    STATUS(ark_ason_stream_open(env, &as_json, &stream), napi_invalid_arg);
    for (size_t nth = 1, done = false; !done; nth++) {
        OK(ark_gc_fail_allocation(env, nth));
        if (ark_ason_stream_open(env, &options, &stream) != napi_ok) continue;
        done = put_sample(stream, document);
        ark_ason_stream_close(stream, done ? &text : NULL);
    }
    OK(ark_gc_fail_allocation(env, 0));
    CHECK(strcmp(text.bytes, "{\n\t\"a\\n\": [\n\t\t-9223372036854775808,\n\t\t2.0,\n\t\tfalse,\n"
                             "\t\tnull,\n\t\t\"\xC3\xA9\"\n\t],\n"
                             "\t\"0.5\": {\n\t\t\"k\": []\n\t}\n}") == 0);
    CHECK(!text.is_ascii);
    ark_ason_release_text(env, &text);
}

static ark_ason_stream open_stream(napi_env env) {
    ark_ason_stream stream;
    OK(ark_ason_stream_open(env, &strictly, &stream));
    return stream;
}

static size_t closed_length(napi_env env, ark_ason_stream stream) {
    ark_ason_text text;
    ark_ason_stream_close(stream, &text);
    size_t length = text.length;
    CHECK(strlen(text.bytes) == length);
    ark_ason_release_text(env, &text);
    return length;
}

TEST(a_stream_that_runs_out_of_memory_within_a_string_gives_no_text) {
    enum { LENGTH = 2 << 20 };
    static const char nuls[LENGTH];
    for (size_t nth = 1, done = false; !done; nth++) {
        ark_ason_stream stream = open_stream(env);
        CHECK(ark_ason_put_null(stream));
        OK(ark_gc_fail_allocation(env, nth));
        done = ark_ason_put_string(stream, nuls, LENGTH, true);
        OK(ark_gc_fail_allocation(env, 0));
        CHECK(closed_length(env, stream) == (done ? 6 * LENGTH + strlen("null,\"\"") : 0));
    }
}

TEST(a_stream_refuses_everything_after_a_failure) {
    const ark_datum nan = {.type = ark_datum_double, .as.number = NAN},
                    null = {.type = ark_datum_null};
    for (int fault = 0; fault < 4; fault++) {
        ark_ason_stream stream = open_stream(env);
        CHECK(ark_ason_put_null(stream));
        if (fault == 0) CHECK(!ark_ason_put_closing(stream, ']'));
        if (fault == 1) CHECK(!ark_ason_put_double(stream, NAN));
        for (int depth = 1; fault == 2 && depth <= ARK_ASON_MAX_DEPTH + 1; depth++)
            CHECK(ark_ason_put_opening(stream, '[') == (depth <= ARK_ASON_MAX_DEPTH));
        if (fault == 3)
            THROWS(ark_ason_put_datum(stream, &nan, &(write_rules){0}, false),
                   "TypeError: JSON has no form for NaN at $");
        CHECK(!ark_ason_put_closing(stream, ']') && !ark_ason_put_opening(stream, '['));
        CHECK(!ark_ason_put_integer(stream, 1) && !ark_ason_put_key(stream, "k", 1, true));
        STATUS(ark_ason_put_datum(stream, &null, &(write_rules){0}, false), napi_invalid_arg);
        CHECK(closed_length(env, stream) == 0);
    }
}

TEST(a_stream_with_an_open_bracket_gives_no_text) {
    ark_ason_stream stream = open_stream(env);
    CHECK(ark_ason_put_opening(stream, '[') && ark_ason_put_integer(stream, 1));
    CHECK(closed_length(env, stream) == 0);
}

TEST(text_that_ends_within_a_character_does_not_overrun_a_stream) {
    ark_ason_stream stream = open_stream(env);
    CHECK(ark_ason_put_string(stream, "a\xED\xA0\x80", 3, false));
    CHECK(closed_length(env, stream) <= strlen("\"a\\ud800\""));
}

static napi_value push_to_holder(napi_env env, napi_callback_info info) {
    napi_value holder;
    OK(napi_get_cb_info(env, info, NULL, NULL, &holder, NULL));
    if (kind_of(env, holder) == ark_kind_array) (void)ark_array_push(env, holder, new_int(env, 0));
    return argument(env, info, 1);
}

TEST(a_sendable_array_cannot_change_while_it_is_written) {
    napi_value items = parse(env, "[1]", NULL), result;
    ark_ason_stringify_options options = {.replacer = function_of(env, push_to_holder)};
    THROWS(ark_ason_stringify(env, items, &options, &result),
           "BusinessError: Concurrent modification exception");
    OK(ark_ason_stringify(env, parse(env, "[1]", &as_local), &options, &result));
    CHECK_TEXT(result, "[1]");
}

TEST(json_parse_takes_a_reviver_and_parse_sendable_refuses_one) {
    napi_value text = new_string(env, "{\"a\":[1,{\"b\":2}],\"c\":3}"), result;
    napi_value reviver = function_of(env, double_numbers_and_drop_b);
    OK(JSON_CALL("parse", text, reviver));
    CHECK(!is_sendable(env, result));
    CHECK_TEXT(written(env, result, NULL), "{\"a\":[2,{}],\"c\":6}");
    THROWS(JSON_CALL("parseSendable", text, made_by(env, napi_get_null)),
           "TypeError: reviver only supports undefined for SENDABLE_JSON");
    OK(JSON_CALL("parseSendable", text, made_by(env, napi_get_undefined),
                 parse(env, "{\"parseReturnType\":1,\"bigIntMode\":7}", NULL)));
    CHECK(kind_of(env, result) == ark_kind_map);
}

TEST(each_failed_allocation_is_reported_and_leaves_nothing_behind) {
    for (int type = ark_ason_return_object; type <= ark_ason_return_local; type++) {
        ark_ason_parse_options options = {.return_type = (ark_ason_return_type)type};
        napi_status status = napi_generic_failure;
        for (size_t nth = 1; status != napi_ok; nth++) {
            napi_handle_scope scope;
            napi_value document, text;
            OK(napi_open_handle_scope(env, &scope));
            OK(ark_gc_fail_allocation(env, nth));
            status = ark_ason_parse(env, sample, NAPI_AUTO_LENGTH, &options, &document);
            if (status == napi_ok) status = ark_ason_stringify(env, document, NULL, &text);
            CHECK(status == napi_ok ||
                  last_error(env).engine_error_code == ark_cause_out_of_memory);
            OK(ark_gc_fail_allocation(env, 0));
            OK(napi_close_handle_scope(env, scope));
            OK(ark_gc_verify(env));
        }
    }
}

static napi_value double_or_refuse(napi_env env, uint32_t hook, napi_value value, void *calls) {
    CHECK(hook == 5);
    ++*(int *)calls;
    OK(ark_gc_collect(env));
    return int_of(env, value) >= 0 ? new_int(env, 2 * int_of(env, value)) : NULL;
}

/* An array of `Item`, whose `name` is a required string and whose `count` passes through a hook. */
static ark_ason_schema schema_of_items(napi_env env, ark_ason_type_kind kind_of_name) {
    const ark_field_type text = {.mask = ark_field_string}, number = {.mask = ark_field_number};
    const ark_property fields[] = {
        {.key = new_string(env, "name"), .attributes = napi_default_jsproperty, .type = &text},
        {.key = new_string(env, "count"),
         .value = new_int(env, 1),
         .attributes = napi_default_jsproperty,
         .type = &number},
    };
    napi_value item;
    OK(ark_define_record_class(
        env, &(ark_class_definition){.name = new_string(env, "Item"), .instance = {2, fields}},
        &item));
    const ark_ason_member members[] = {{.type = 1}, {.type = 2}, {.type = 3}};
    const ark_ason_type types[] = {
        {.kind = ark_ason_type_array, .member_count = 1, .members = members},
        {.kind = ark_ason_type_record,
         .name = "Item",
         .member_count = 2,
         .members = members + 1,
         .value = item},
        {.kind = kind_of_name},
        {.kind = ark_ason_type_integer, .hook = 5},
    };
    ark_ason_schema schema;
    OK(ark_ason_schema_create(env, 4, types, &schema));
    return schema;
}

#define PARSE_TYPED(text) ark_ason_parse_typed(env, text, NAPI_AUTO_LENGTH, &typing, NULL, &result)

TEST(a_schema_builds_records_and_runs_hooks) {
    int calls = 0;
    napi_value result;
    ark_ason_typing typing = {schema_of_items(env, ark_ason_type_string), double_or_refuse, &calls};
    OK(PARSE_TYPED("[{\"name\":\"a\",\"x\":[{}]},{\"name\":\"b\",\"count\":4}]"));
    CHECK_TEXT(written(env, result, NULL),
               "[{\"name\":\"a\",\"count\":1},{\"name\":\"b\",\"count\":8}]");
    CHECK(calls == 1);
    THROWS(PARSE_TYPED("[{\"count\":-1}]"), "TypeError: expected int, got -1 at $[0].count");
    THROWS(PARSE_TYPED("[{}]"), "TypeError: missing the field \"name\" of Item at $[0]");
    napi_status status = napi_generic_failure;
    for (size_t nth = 1; status != napi_pending_exception; nth++) {
        OK(ark_gc_fail_allocation(env, nth));
        status = PARSE_TYPED("[{\"name\":\"a\",\"count\":2},{\"name\":1}]");
        OK(ark_gc_fail_allocation(env, 0));
    }
    CHECK_THROWN("TypeError: expected str, got int at $[1].name");
    typing.run_hook = NULL;
    STATUS(PARSE_TYPED("[]"), napi_invalid_arg);
    ark_ason_schema_delete(typing.schema);
}

TEST(a_schema_cannot_break_the_field_types_of_its_class) {
    napi_value result;
    ark_ason_typing typing = {schema_of_items(env, ark_ason_type_any), double_or_refuse, NULL};
    THROWS(PARSE_TYPED("[{\"name\":true}]"),
           "TypeError: Cannot set sendable property with mismatched type");
    ark_ason_schema_delete(typing.schema);
}

TEST(a_malformed_schema_is_refused) {
    ark_ason_schema schema;
    ark_ason_type type = {.kind = ark_ason_type_array};
    THROWS(ark_ason_schema_create(env, 1, &type, &schema),
           "TypeError: Type 0 of the schema has the wrong number of members");
    type.member_count = 1;
    type.members = &(ark_ason_member){.type = 1};
    THROWS(ark_ason_schema_create(env, 1, &type, &schema),
           "TypeError: Type 0 of the schema has a member that is out of range");
    type = (ark_ason_type){.kind = ark_ason_type_record, .value = new_int(env, 1)};
    THROWS(ark_ason_schema_create(env, 1, &type, &schema),
           "TypeError: Type 0 of the schema needs a Sendable class that extends no container");
}

TEST(a_wide_object_outlasts_collections_in_every_mode) {
    char text[4096], *end = text;
    for (int i = 0; i < 150; i++)
        end += sprintf(end, "%c\"k%d\":[\"%d\"]", i == 0 ? '{' : ',', i, i);
    strcpy(end, "}");
    const ark_ason_parse_options *modes[] = {NULL, &as_maps, &as_local};
    for (size_t i = 0; i < 3; i++) {
        ark_ason_text out;
        OK(ark_ason_write(env, parse(env, text, modes[i]), &strictly, &out));
        CHECK(strcmp(out.bytes, text) == 0 && out.is_ascii);
        ark_ason_release_text(NULL, &out);
    }
}

static void *round_trip_repeatedly(void *text) {
    napi_env env;
    CHECK(napi_create_ark_runtime(&env) == napi_ok);
    for (int round = 0; round < (scaled(1000) < 1000 ? 2 : 40); round++) {
        napi_handle_scope scope;
        ark_ason_text out;
        OK(napi_open_handle_scope(env, &scope));
        OK(ark_ason_write(env, parse(env, text, &exactly), &strictly, &out));
        CHECK(strcmp(out.bytes, text) == 0 && !out.is_ascii);
        ark_ason_release_text(env, &out);
        OK(napi_close_handle_scope(env, scope));
        OK(ark_gc_collect(env));
    }
    CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
    return NULL;
}

typedef struct {
    ark_root items;
    _Atomic bool done;
} sliding_window;

/* Keeps the array a run of consecutive numbers. */
static void *slide(void *data) {
    sliding_window *window = data;
    napi_env env;
    CHECK(napi_create_ark_runtime(&env) == napi_ok);
    for (int next = 3, last = (int)scaled(20000); next < last; next++) {
        napi_handle_scope scope;
        napi_value items, number, ignored;
        OK(napi_open_handle_scope(env, &scope));
        OK(ark_root_get_value(env, window->items, &items));
        number = new_int(env, next);
        while (ark_array_push(env, items, number) != napi_ok) (void)take_exception(env);
        napi_value shift = get_named(env, items, "shift");
        while (napi_call_function(env, items, shift, 0, NULL, &ignored) != napi_ok)
            (void)take_exception(env);
        OK(napi_close_handle_scope(env, scope));
    }
    window->done = true;
    CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
    return NULL;
}

TEST(a_small_array_that_another_thread_changes_is_never_torn) {
    const ark_ason_stringify_options copying = {.dialect = ark_ason_dialect_strict, .indent = ""};
    napi_value items = parse(env, "[0,1,2]", NULL);
    sliding_window window = {0};
    pthread_t thread;
    OK(ark_root_create(env, items, &window.items));
    CHECK(pthread_create(&thread, NULL, slide, &window) == 0);
    for (size_t round = 0; !window.done; round++) {
        napi_handle_scope scope;
        ark_ason_text text;
        OK(napi_open_handle_scope(env, &scope));
        if (ark_ason_write(env, items, round % 2 ? &copying : &strictly, &text) == napi_ok) {
            char *at = text.bytes;
            long first = strtol(at + 1, &at, 10), count = 1;
            for (; *at == ','; count++) CHECK(strtol(at + 1, &at, 10) == first + count);
            CHECK(count == 3 || count == 4);
            ark_ason_release_text(env, &text);
        } else {
            CHECK_THROWN("BusinessError: Concurrent modification exception");
        }
        OK(napi_close_handle_scope(env, scope));
    }
    CHECK(pthread_join(thread, NULL) == 0);
    ark_root_release(window.items);
}

TEST(threads_parse_and_write_while_others_collect) {
    size_t copies = scaled(1000) < 1000 ? 5 : 1000;
    char *text = malloc(copies * sizeof sample + 2), *end = text;
    for (size_t i = 0; i < copies; i++) end += sprintf(end, "%c%s", i == 0 ? '[' : ',', sample);
    strcpy(end, "]");
    pthread_t threads[3];
    for (size_t i = 0; i < 3; i++)
        CHECK(pthread_create(&threads[i], NULL, round_trip_repeatedly, text) == 0);
    for (size_t i = 0; i < 3; i++) CHECK(pthread_join(threads[i], NULL) == 0);
    free(text);
}
