#include "object/function_methods.h"

#include "object/convert.h"
#include "object/error.h"
#include "object/property.h"
#include "object/unicode.h"

enum { MAX_APPLIED_ARGUMENTS = 1 << 20 };

static function *receiver_function(napi_env env, const call *c) {
    if (value_is_function(c->receiver)) return value_cell(c->receiver);
    throw_type_error(env, ark_cause_bad_argument, "The receiver is not a function");
    return NULL;
}

static value call_with_rest(napi_env env, const call *c) {
    function *f = receiver_function(env, c);
    size_t argc = c->argc > 0 ? c->argc - 1 : 0;
    if (f == NULL || !call_begin(env, f, call_arg(c, 0), argc)) return VALUE_EMPTY;
    for (size_t i = 0; i < argc; i++) locals_push(env, call_arg(c, i + 1));
    return call_finish(env, argc);
}

bool call_begin_with_list(napi_env env, function *f, value receiver, value list, size_t *argc) {
    if (!value_is_object(list))
        return throw_type_error(env, ark_cause_bad_argument, "The arguments must be in an array");
    value length = object_get_named(env, value_cell(list), "length");
    if (length == VALUE_EMPTY || (length = value_to_number(env, length)) == VALUE_EMPTY)
        return false;
    if (value_number(length) > MAX_APPLIED_ARGUMENTS)
        return throw_error(env, ERROR_RANGE, ark_cause_out_of_range, "Too many arguments");
    *argc = value_number(length) > 0 ? (size_t)value_number(length) : 0;
    if (!call_begin(env, f, receiver, *argc)) return false;
    for (uint32_t i = 0; i < *argc; i++) {
        value item = object_get_element(env, value_cell(list), i);
        if (item == VALUE_EMPTY || !env_keep(env, item)) return false;
    }
    return true;
}

static value apply(napi_env env, const call *c) {
    function *f = receiver_function(env, c);
    if (f == NULL) return VALUE_EMPTY;
    size_t argc = 0;
    bool begun = value_is_nullish(call_arg(c, 1))
                     ? call_begin(env, f, call_arg(c, 0), 0)
                     : call_begin_with_list(env, f, call_arg(c, 0), call_arg(c, 1), &argc);
    return begun ? call_finish(env, argc) : VALUE_EMPTY;
}

/* The vector that a bound function owns. Its leading arguments follow. */
enum { TARGET, RECEIVER_SLOT, FIRST_ARGUMENT };

static value call_bound(napi_env env, const call *c) {
    const vector *bound = value_cell(slot_load(&c->callee->owned));
    size_t count = vector_length(bound) - FIRST_ARGUMENT + c->argc;
    if (!call_begin(env, value_cell(slot_load(&bound->items[TARGET])),
                    slot_load(&bound->items[RECEIVER_SLOT]), count))
        return VALUE_EMPTY;
    for (size_t i = FIRST_ARGUMENT; i < vector_length(bound); i++)
        locals_push(env, slot_load(&bound->items[i]));
    for (size_t i = 0; i < c->argc; i++) locals_push(env, call_arg(c, i));
    return call_finish(env, count);
}

static value bind(napi_env env, const call *c) {
    vector *bound = receiver_function(env, c) != NULL
                        ? vector_new(env, RECEIVER_SLOT + LARGER(c->argc, 1), true)
                        : NULL;
    if (bound == NULL) return VALUE_EMPTY;
    slot_init(&bound->items[TARGET], c->receiver);
    for (size_t i = RECEIVER_SLOT; i < vector_length(bound); i++)
        slot_init(&bound->items[i], call_arg(c, i - RECEIVER_SLOT));
    const string *name = value_cell(slot_load(&((function *)value_cell(c->receiver))->name));
    function *f = function_new(env, cell_value(string_format(env, "bound %s", name->bytes)),
                               (function_body){.builtin = call_bound}, true);
    if (f != NULL) slot_init(&f->owned, cell_value(bound));
    return cell_value(f);
}

const builtin_member function_methods[] = {{.name = "apply", .method = apply},
                                           {.name = "bind", .method = bind},
                                           {.name = "call", .method = call_with_rest},
                                           {0}};

static value get_length(napi_env env, const call *c) {
    (void)env, (void)c;
    return small_integer_value(0);
}

/* The key, once the receiver has all its own properties. */
static value prototype_key(napi_env env, const call *c) {
    function *f = receiver_function(env, c);
    return f != NULL && function_complete(env, &f->base) ? key_from_c_string(env, "prototype")
                                                         : VALUE_EMPTY;
}

static value get_prototype(napi_env env, const call *c) {
    if (!value_is_function(c->receiver)) return VALUE_UNDEFINED;
    value key = prototype_key(env, c);
    if (key == VALUE_EMPTY) return VALUE_EMPTY;
    object *o = value_cell(c->receiver);
    const property *own = shape_find(env, object_shape(o), key);
    return own != NULL && !(own->flags & PROPERTY_ACCESSOR) ? property_read(env, o, o, own)
                                                            : VALUE_UNDEFINED;
}

static value set_prototype(napi_env env, const call *c) {
    value key = prototype_key(env, c);
    if (key == VALUE_EMPTY) return VALUE_EMPTY;
    object *o = value_cell(c->receiver);
    bool stored = object_is_local(o) ? object_define(env, o, key, call_arg(c, 0), PROPERTY_WRITABLE)
                                     : throw_read_only(env, ark_cause_read_only, key);
    return stored ? VALUE_UNDEFINED : VALUE_EMPTY;
}

const builtin_member function_accessors[] = {
    {.name = "length", .getter = get_length},
    {.name = "prototype", .getter = get_prototype, .setter = set_prototype},
    {0}};
