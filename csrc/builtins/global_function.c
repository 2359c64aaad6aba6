/* `Function`, with `apply` and `bind`; and the `slice` of strings. */
#include "builtins/globals.h"
#include "containers/array/sequence.h"
#include "object/convert.h"
#include "object/property.h"
#include "object/unicode.h"

static function *receiver_function(napi_env env, const call *c) {
    if (value_is_function(c->receiver)) return value_cell(c->receiver);
    throw_type_error(env, ark_cause_bad_argument, "The receiver is not a function");
    return NULL;
}

static value apply(napi_env env, const call *c) {
    function *f = receiver_function(env, c);
    array *items = f != NULL ? array_new(env, 0, true) : NULL;
    bool has_items = call_arg(c, 1) != VALUE_UNDEFINED && call_arg(c, 1) != VALUE_NULL;
    if (items == NULL ||
        (has_items &&
         !array_collect(env, items, call_arg(c, 1), VALUE_UNDEFINED, VALUE_UNDEFINED)) ||
        !call_begin(env, f, call_arg(c, 0), array_length(items)))
        return VALUE_EMPTY;
    for (size_t i = 0; i < array_length(items); i++) locals_push(env, array_at(items, i));
    return call_finish(env, array_length(items));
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
    function *f = function_new(env, cell_value(string_from_c(env, "bound")),
                               (function_body){.builtin = call_bound}, true);
    if (f != NULL) slot_init(&f->owned, cell_value(bound));
    return cell_value(f);
}

static value slice(napi_env env, const call *c) {
    const string *text = value_to_string(env, c->receiver);
    index_range range;
    if (text == NULL || !env_keep(env, cell_value(text)) ||
        !range_arguments(env, c, 0, string_utf16_length(text), &range))
        return VALUE_EMPTY;
    range = range_within(range, SIZE_MAX);
    if (cell_has(text, STRING_ASCII))
        return cell_value(
            string_new(env, text->bytes + range.from, range.to - range.from, STRING_ASCII));
    /* One more, so that the end may fall inside a surrogate pair. */
    char16_t *units = env_scratch(env, range.to + 1, sizeof *units);
    if (units == NULL) return VALUE_EMPTY;
    string_write_utf16(text, units, range.to + 1);
    return cell_value(string_from_utf16(env, units + range.from, range.to - range.from));
}

static value refuse_source(napi_env env, const call *c) {
    (void)c;
    return throw_error(env, ERROR_EVAL, ark_cause_unsupported,
                       "Function cannot compile source: there is no script engine");
}

static value build_function(napi_env env, intrinsic *self) {
    (void)self;
    static const builtin_member of_functions[] = {{.name = "apply", .method = apply},
                                                  {.name = "bind", .method = bind},
                                                  {0}},
                                of_strings[] = {{.name = "slice", .method = slice}, {0}},
                                none[] = {{0}};
    const object *boxed = value_to_object(env, VALUE_TRUE); /* all primitives have one prototype */
    object *f = boxed != NULL ? global_function(env, "Function", refuse_source, none) : NULL;
    return f != NULL && object_define_named(env, f, "prototype", object_prototype(f), 0) &&
                   global_add_methods(env, value_cell(object_prototype(f)), of_functions) &&
                   global_add_methods(env, value_cell(object_prototype(boxed)), of_strings)
               ? cell_value(f)
               : VALUE_EMPTY;
}

AT_LOAD void register_function_global(void) {
    static intrinsic built = {.build = build_function};
    static global_entry entry = {.name = "Function", .content = &built};
    global_add(&entry);
}
