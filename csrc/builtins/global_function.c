/* `Function`, `Reflect` and `RegExp`. None of them can run source text. */
#include "builtins/globals.h"
#include "containers/array/array.h"
#include "object/convert.h"
#include "object/enumerate.h"
#include "object/function_methods.h"
#include "object/property.h"
#include "object/unicode.h"

static value refuse_source(napi_env env, const call *c) {
    (void)c;
    return throw_error(env, ERROR_EVAL, ark_cause_unsupported,
                       "Function cannot compile source: there is no script engine");
}

static value build_function(napi_env env, intrinsic *self) {
    (void)self;
    const shape *root = function_root_shape(env, true);
    return root != NULL ? global_constructor(env, "Function", refuse_source, NULL,
                                             value_cell(root->prototype))
                        : VALUE_EMPTY;
}

static void *target_of(napi_env env, const call *c, bool (*accepts)(value), const char *wanted) {
    if (accepts(call_arg(c, 0))) return value_cell(call_arg(c, 0));
    throw_type_error(env, ark_cause_bad_argument, "The target is not %s", wanted);
    return NULL;
}

static value reflect_apply(napi_env env, const call *c) {
    function *f = target_of(env, c, value_is_function, "a function");
    size_t argc;
    return f != NULL && call_begin_with_list(env, f, call_arg(c, 1), call_arg(c, 2), &argc)
               ? call_finish(env, argc)
               : VALUE_EMPTY;
}

static value reflect_construct(napi_env env, const call *c) {
    if (c->argc > 2 && call_arg(c, 2) != call_arg(c, 0))
        return throw_type_error(env, ark_cause_unsupported, "Reflect.construct takes no newTarget");
    function *f = target_of(env, c, value_is_function, "a function");
    size_t argc;
    return f != NULL && call_begin_with_list(env, f, VALUE_UNDEFINED, call_arg(c, 1), &argc)
               ? call_construct(env, argc)
               : VALUE_EMPTY;
}

/* Of the target, which must be an object. It is kept. */
static value key_argument(napi_env env, const call *c) {
    value key = target_of(env, c, value_is_object, "an object") != NULL
                    ? key_from_value(env, call_arg(c, 1))
                    : VALUE_EMPTY;
    return key != VALUE_EMPTY && env_keep(env, key) ? key : VALUE_EMPTY;
}

static value reflect_get(napi_env env, const call *c) {
    value key = key_argument(env, c);
    return key != VALUE_EMPTY ? object_get(env, value_cell(call_arg(c, 0)), key) : VALUE_EMPTY;
}

static value reflect_set(napi_env env, const call *c) {
    value key = key_argument(env, c);
    if (key == VALUE_EMPTY) return VALUE_EMPTY;
    if (object_set(env, value_cell(call_arg(c, 0)), key, call_arg(c, 2))) return VALUE_TRUE;
    return object_forgive_refusal(env, value_cell(call_arg(c, 0))) ? VALUE_FALSE : VALUE_EMPTY;
}

static value reflect_has(napi_env env, const call *c) {
    value key = key_argument(env, c);
    return key != VALUE_EMPTY ? boolean_value(object_has(env, value_cell(call_arg(c, 0)), key))
                              : VALUE_EMPTY;
}

static value reflect_delete(napi_env env, const call *c) {
    value key = key_argument(env, c);
    return key != VALUE_EMPTY ? object_delete(env, value_cell(call_arg(c, 0)), key) : VALUE_EMPTY;
}

static value reflect_own_keys(napi_env env, const call *c) {
    object *o = target_of(env, c, value_is_object, "an object");
    size_t count = 0;
    vector *keys =
        o != NULL ? object_keys(env, o, (key_query){.indices_as_names = true}, &count) : NULL;
    return cell_value(array_adopt(env, keys, count));
}

static value reflect_prototype(napi_env env, const call *c) {
    const object *o = target_of(env, c, value_is_object, "an object");
    return o != NULL ? object_prototype(o) : VALUE_EMPTY;
}

static value build_reflect(napi_env env, intrinsic *self) {
    (void)self;
    static const builtin_member methods[] = {
        {.name = "apply", .method = reflect_apply},
        {.name = "construct", .method = reflect_construct},
        {.name = "get", .method = reflect_get},
        {.name = "set", .method = reflect_set},
        {.name = "has", .method = reflect_has},
        {.name = "deleteProperty", .method = reflect_delete},
        {.name = "ownKeys", .method = reflect_own_keys},
        {.name = "getPrototypeOf", .method = reflect_prototype},
        {0}};
    object *o = plain_object_new(env, true);
    return global_add_methods(env, o, methods) ? cell_value(o) : VALUE_EMPTY;
}

/* A RegExp carries a pattern to and from an addon. It matches nothing itself. */

static bool define_text(napi_env env, value o, const char *name, value given, const char *usual) {
    const string *text =
        given != VALUE_UNDEFINED ? value_to_string(env, given) : string_from_c(env, usual);
    return object_define_named(env, value_cell(o), name, cell_value(text), 0);
}

static value construct_pattern(napi_env env, const call *c) {
    value fresh = c->new_target != VALUE_EMPTY
                      ? c->receiver
                      : cell_value(object_new(env, class_instance_shape(c->callee)));
    return fresh != VALUE_EMPTY && env_keep(env, fresh) &&
                   define_text(env, fresh, "source", call_arg(c, 0), "(?:)") &&
                   define_text(env, fresh, "flags", call_arg(c, 1), "")
               ? fresh
               : VALUE_EMPTY;
}

static const string *part_of(napi_env env, const call *c, const char *name) {
    object *o = value_to_object(env, c->receiver);
    value part =
        o != NULL && env_keep(env, cell_value(o)) ? object_get_named(env, o, name) : VALUE_EMPTY;
    const string *text = part != VALUE_EMPTY ? value_to_string(env, part) : NULL;
    return text != NULL && env_keep(env, cell_value(text)) ? text : NULL;
}

static value pattern_to_string(napi_env env, const call *c) {
    const string *source = part_of(env, c, "source");
    const string *flags = source != NULL ? part_of(env, c, "flags") : NULL;
    return flags != NULL ? cell_value(string_format(env, "/%s/%s", source->bytes, flags->bytes))
                         : VALUE_EMPTY;
}

static value refuse_match(napi_env env, const call *c) {
    (void)c;
    return throw_error(env, ERROR_PLAIN, ark_cause_unsupported,
                       "A RegExp cannot match text: there is no script engine");
}

static builtin_class pattern_class = {
    .intrinsic = BUILTIN_LOCAL,
    .name = "RegExp",
    .construct = construct_pattern,
    .members = (const builtin_member[]){{.name = "toString", .method = pattern_to_string},
                                        {.name = "test", .method = refuse_match},
                                        {.name = "exec", .method = refuse_match},
                                        {0}}};

bool value_is_pattern(value v) { return builtin_has_instance(&pattern_class, v); }

AT_LOAD void register_function_globals(void) {
    static intrinsic built[] = {{.build = build_function}, {.build = build_reflect}};
    static global_entry entries[] = {{.name = "Function", .content = &built[0]},
                                     {.name = "Reflect", .content = &built[1]},
                                     {.name = "RegExp", .content = &pattern_class.intrinsic}};
    for (size_t i = 0; i < COUNT_OF(entries); i++) global_add(&entries[i]);
}
