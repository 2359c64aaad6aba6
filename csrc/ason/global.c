/* The global object's `JSON`. */
#include "ason/parse.h"
#include "ason/write.h"
#include "object/enumerate.h"
#include "object/property.h"
#include "object/unicode.h"

enum { MOST_INDENT_UNITS = 10 };

static value parse_argument(napi_env env, const call *c, const ark_ason_parse_options *options) {
    if (c->argc == 0) return throw_error(env, ERROR_SYNTAX, ark_cause_syntax, "arg is empty");
    const string *text = value_to_string(env, call_arg(c, 0));
    return text != NULL && env_keep(env, cell_value(text))
               ? ason_parse(env, text->bytes, string_length(text), true, options)
               : VALUE_EMPTY;
}

static value revive(napi_env env, function *reviver, object *holder, value key);

/* As in ECMAScript, a member that cannot be changed stays as it is. */
static bool revive_member(napi_env env, function *reviver, object *holder, value key) {
    uint32_t mark = env->top;
    value revived = revive(env, reviver, holder, key);
    env->top = mark;
    if (revived == VALUE_EMPTY) return false;
    if (!object_is_local(holder) || cell_has(holder, OBJECT_SEALED)) return true;
    return revived == VALUE_UNDEFINED
               ? object_delete(env, holder, key) != VALUE_EMPTY
               : object_define(env, holder, key, revived, PROPERTY_ATTRIBUTES);
}

static bool revive_members(napi_env env, function *reviver, object *o) {
    const vector *keys = NULL;
    size_t count;
    if (cell_kind(o) == ark_kind_array) {
        count = array_length((const array *)o);
    } else {
        key_query query = {.filter = napi_key_enumerable | napi_key_skip_symbols};
        keys = object_keys(env, o, query, &count);
        if (keys == NULL || !env_keep(env, cell_value(keys))) return false;
    }
    for (size_t i = 0; i < count; i++) {
        value key = keys != NULL ? slot_load(&keys->items[i]) : small_integer_value((int64_t)i);
        if (!revive_member(env, reviver, o, key)) return false;
    }
    return true;
}

/* The holder and the key are rooted. */
static value revive(napi_env env, function *reviver, object *holder, value key) {
    value v = stack_check(env) ? object_get(env, holder, key) : VALUE_EMPTY;
    if (v == VALUE_EMPTY || !env_keep(env, v) ||
        (value_is_object(v) && !revive_members(env, reviver, value_cell(v))))
        return VALUE_EMPTY;
    value name = key_as_name(env, key);
    return name != VALUE_EMPTY
               ? function_call(env, reviver, cell_value(holder), 2, (value[]){name, v})
               : VALUE_EMPTY;
}

static value json_parse(napi_env env, const call *c) {
    value document =
        parse_argument(env, c, &(ark_ason_parse_options){.return_type = ark_ason_return_local});
    if (document == VALUE_EMPTY || !value_is_function(call_arg(c, 1))) return document;
    object *wrapper = plain_object_new(env, true);
    value key = wrapper != NULL ? key_from_c_string(env, "") : VALUE_EMPTY;
    return key != VALUE_EMPTY && env_keep(env, cell_value(wrapper)) && env_keep(env, key) &&
                   object_put(env, wrapper, key, document, PROPERTY_ATTRIBUTES)
               ? revive(env, value_cell(call_arg(c, 1)), wrapper, key)
               : VALUE_EMPTY;
}

/* As upstream, a value that is not one of the choices counts as 0. Negative on failure. */
static int read_choice(napi_env env, const call *c, const char *name, int last) {
    if (c->argc != 3 || !value_is_object(call_arg(c, 2))) return 0;
    value given = object_get_named(env, value_cell(call_arg(c, 2)), name);
    if (given == VALUE_EMPTY) return -1;
    for (int choice = 1; choice <= last; choice++)
        if (same_value_zero(given, small_integer_value(choice))) return choice;
    return 0;
}

static value json_parse_sendable(napi_env env, const call *c) {
    if (call_arg(c, 1) != VALUE_UNDEFINED)
        return throw_type_error(env, ark_cause_unsupported,
                                "reviver only supports undefined for SENDABLE_JSON");
    int big_ints = read_choice(env, c, "bigIntMode", ark_ason_always_parse_as_bigint);
    int objects = big_ints >= 0 ? read_choice(env, c, "parseReturnType", ark_ason_return_map) : -1;
    if (objects < 0) return VALUE_EMPTY;
    return parse_argument(env, c,
                          &(ark_ason_parse_options){.big_int_mode = (ark_ason_big_int_mode)big_ints,
                                                    .return_type = (ark_ason_return_type)objects});
}

/* From a number of spaces, or the start of a string. */
static bool read_indent(napi_env env, value space, char *indent) {
    if (value_is(space, ark_kind_boxed)) space = value_to_primitive(env, space, false);
    if (value_is_number(space) && value_number(space) >= 1) {
        memset(indent, ' ', (size_t)SMALLER(value_number(space), MOST_INDENT_UNITS));
    } else if (value_is(space, ark_kind_string)) {
        const string *text = value_cell(space);
        const char *end = text->bytes, *next = end;
        for (int units = 0; *next != '\0'; end = next)
            if ((units += utf8_next(&next) > 0xFFFF ? 2 : 1) > MOST_INDENT_UNITS) break;
        memcpy(indent, text->bytes, (size_t)(end - text->bytes));
    }
    return space != VALUE_EMPTY;
}

static value json_stringify(napi_env env, const call *c) {
    char indent[3 * MOST_INDENT_UNITS + 1] = "";
    if (!read_indent(env, call_arg(c, 2), indent)) return VALUE_EMPTY;
    ark_ason_stringify_options options = {.dialect = *(const ark_ason_dialect *)c->callee->data,
                                          .indent = indent[0] != '\0' ? indent : NULL};
    return ason_stringify(env, call_arg(c, 0), &options, call_arg(c, 1));
}

static value build_json(napi_env env, intrinsic *self) {
    (void)self;
    static const ark_ason_dialect json = ark_ason_dialect_json, ason = ark_ason_dialect_sendable;
    static const builtin_member functions[] = {
        {.name = "parse", .method = json_parse},
        {.name = "stringify", .method = json_stringify, .data = &json},
        {.name = "parseSendable", .method = json_parse_sendable},
        {.name = "stringifySendable", .method = json_stringify, .data = &ason},
        {0},
    };
    member_list members;
    return members_start(env, &members, COUNT_OF(functions)) &&
                   builtin_add_members(env, functions, true, &members, NULL)
               ? cell_value(members_object(env, plain_shape(env, true), &members))
               : VALUE_EMPTY;
}

AT_LOAD void register_json(void) {
    static intrinsic json = {.build = build_json};
    static global_entry entry = {.name = "JSON", .content = &json};
    global_add(&entry);
}
