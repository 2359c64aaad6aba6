#include "object/error.h"

#include <stdarg.h>

#include "object/builtin.h"
#include "object/convert.h"
#include "object/property.h"
#include "object/unicode.h"

typedef struct {
    object base;
    uint64_t cause;
    slot origin; /* the name of the callback that made it, or empty */
} error;

static const char *const names[ERROR_TYPES] = {"Error",       "TypeError",      "RangeError",
                                               "SyntaxError", "ReferenceError", "EvalError",
                                               "URIError",    "AggregateError"};
static builtin_class error_classes[ERROR_TYPES];

static value innermost_callback(napi_env env) {
    for (const call *c = env->call; c != NULL; c = c->caller)
        if (c->callee != NULL && c->callee->callback != NULL) return slot_load(&c->callee->name);
    return VALUE_EMPTY;
}

static bool copy_cause(napi_env env, object *fresh, value options) {
    if (!value_is_object(options)) return true;
    value key = key_from_c_string(env, "cause");
    if (key == VALUE_EMPTY) return false;
    return !object_has(env, value_cell(options), key) ||
           object_define_named(env, fresh, "cause", object_get(env, value_cell(options), key),
                               napi_default_method);
}

static value construct_error(napi_env env, const call *c) {
    /* An AggregateError takes its errors first. */
    size_t first = c->callee->data == &error_classes[ERROR_AGGREGATE];
    value message = call_arg(c, first);
    if (message != VALUE_UNDEFINED &&
        (message = cell_value(value_to_string(env, message))) == VALUE_EMPTY)
        return VALUE_EMPTY;
    object *fresh = c->new_target != VALUE_EMPTY ? value_cell(c->receiver)
                                                 : object_new(env, class_instance_shape(c->callee));
    if (fresh == NULL || !env_keep(env, cell_value(fresh))) return VALUE_EMPTY;
    env_store(env, fresh, &((error *)fresh)->origin, innermost_callback(env));
    bool filled = (message == VALUE_UNDEFINED ||
                   object_define_named(env, fresh, "message", message, napi_default_method)) &&
                  copy_cause(env, fresh, call_arg(c, first + 1)) &&
                  (first == 0 ||
                   object_define_named(env, fresh, "errors", call_arg(c, 0), napi_default_method));
    return filled ? cell_value(fresh) : VALUE_EMPTY;
}

static const string *text_of(napi_env env, object *o, const char *name) {
    value content = object_get_named(env, o, name);
    const string *text = content != VALUE_EMPTY ? value_to_string(env, content) : NULL;
    return text != NULL && env_keep(env, cell_value(text)) ? text : NULL;
}

static value error_to_string(napi_env env, const call *c) {
    if (!value_is_object(c->receiver))
        return throw_type_error(env, ark_cause_bad_argument,
                                "toString needs an object as its receiver");
    const string *name = text_of(env, value_cell(c->receiver), "name");
    const string *message = name != NULL ? text_of(env, value_cell(c->receiver), "message") : NULL;
    if (message == NULL) return VALUE_EMPTY;
    return cell_value(string_length(message) == 0
                          ? name
                          : string_format(env, "%s: %s", name->bytes, message->bytes));
}

/* Most errors are never asked for it, so it is worded only now. */
static value get_stack(napi_env env, const call *c) {
    if (!value_is(c->receiver, ark_kind_error)) return VALUE_UNDEFINED;
    const string *heading = value_cell(error_to_string(env, c));
    const string *origin = value_cell(slot_load(&((error *)value_cell(c->receiver))->origin));
    if (heading == NULL || origin == NULL) return cell_value(heading);
    return cell_value(string_format(env, "%s\n    at %s (native)", heading->bytes,
                                    string_length(origin) != 0 ? origin->bytes : "<anonymous>"));
}

static value set_stack(napi_env env, const call *c) {
    if (!value_is_object(c->receiver) || value_is_shared_object(c->receiver))
        return throw_type_error(env, ark_cause_bad_argument, "The receiver is not an error");
    return object_define_named(env, value_cell(c->receiver), "stack", call_arg(c, 0),
                               napi_default_method)
               ? VALUE_UNDEFINED
               : VALUE_EMPTY;
}

static bool add_name_and_message(napi_env env, const builtin_class *self,
                                 class_definition *definition) {
    (void)self;
    return members_add_plain(&definition->prototype, key_from_c_string(env, "name"),
                             definition->name, napi_default_method) &&
           members_add_plain(&definition->prototype, key_from_c_string(env, "message"),
                             cell_value(string_from_c(env, "")), napi_default_method);
}

value error_new(napi_env env, error_type type, ark_cause cause, value code, value message) {
    error *fresh = message != VALUE_EMPTY ? builtin_new(env, &error_classes[type]) : NULL;
    if (fresh == NULL ||
        !object_define_named(env, &fresh->base, "message", message, napi_default_method))
        return VALUE_EMPTY;
    if (code != VALUE_EMPTY &&
        !object_define_named(env, &fresh->base, "code", code, napi_default_jsproperty))
        return VALUE_EMPTY;
    fresh->cause = cause;
    slot_init(&fresh->origin, innermost_callback(env));
    return cell_value(fresh);
}

ark_cause error_cause(value v) {
    return value_is(v, ark_kind_error) ? (ark_cause)((const error *)value_cell(v))->cause
                                       : ark_cause_none;
}

error_type error_type_named(value name) {
    for (unsigned type = 0; type < ERROR_TYPES && value_is(name, ark_kind_string); type++)
        if (string_has_bytes(value_cell(name), names[type], strlen(names[type]))) return type;
    return ERROR_TYPES;
}

static bool throw_with(napi_env env, value thrown, const char *name, value content) {
    if (thrown == VALUE_EMPTY ||
        !object_define_named(env, value_cell(thrown), name, content, napi_default_method))
        return false;
    return throw_value(env, thrown);
}

void raise_error(napi_env env, error_type type, ark_cause cause, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    value message = cell_value(string_format_list(env, format, arguments));
    va_end(arguments);
    throw_value(env, error_new(env, type, cause, VALUE_EMPTY, message));
}

void raise_business_error(napi_env env, int code, ark_cause cause, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    value message = cell_value(string_format_list(env, format, arguments));
    va_end(arguments);
    value thrown = error_new(env, ERROR_PLAIN, cause, small_integer_value(code), message);
    throw_with(env, thrown, "name", cell_value(string_from_c(env, "BusinessError")));
}

bool throw_about_key(napi_env env, ark_cause cause, value key, const char *message) {
    value thrown =
        error_new(env, ERROR_TYPE, cause, VALUE_EMPTY, cell_value(string_from_c(env, message)));
    return key != VALUE_EMPTY ? throw_with(env, thrown, "key", key_as_name(env, key))
                              : throw_value(env, thrown);
}

AT_LOAD void register_errors(void) {
    static const builtin_member base_members[] = {
        {.name = "toString", .method = error_to_string},
        {.name = "stack", .getter = get_stack, .setter = set_stack},
        {0}};
    static object_descriptor descriptor = {.cell.name = "error"};
    static global_entry entries[ERROR_TYPES];
    object_register_kind(ark_kind_error, &descriptor);
    for (unsigned type = 0; type < ERROR_TYPES; type++) {
        error_classes[type] = (builtin_class){
            .intrinsic = BUILTIN_LOCAL,
            .name = names[type],
            .layout = {ark_kind_error, 0, sizeof(error), offsetof(error, origin)},
            .parent = type != ERROR_PLAIN ? &error_classes[ERROR_PLAIN] : NULL,
            .construct = construct_error,
            .data = &error_classes[type],
            .members = type == ERROR_PLAIN ? base_members : NULL,
            .extend = add_name_and_message,
        };
        entries[type] =
            (global_entry){.name = names[type], .content = &error_classes[type].intrinsic};
        global_add(&entries[type]);
    }
}
