/* The prototypes at the top of every chain: Object's and Function's, shared and in each realm. */
#include "object/builtin.h"
#include "object/convert.h"
#include "object/function_methods.h"
#include "object/property.h"

static object *receiver_object(napi_env env, const call *c) {
    return value_to_object(env, c->receiver);
}

static value object_to_string(napi_env env, const call *c) {
    value tag_key = symbol_well_known(env, SYMBOL_TO_STRING_TAG), tag = VALUE_UNDEFINED;
    if (tag_key == VALUE_EMPTY) return VALUE_EMPTY;
    if (value_is_object(c->receiver) &&
        (tag = object_get(env, value_cell(c->receiver), tag_key)) == VALUE_EMPTY)
        return VALUE_EMPTY;
    const char *name = value_is(tag, ark_kind_string)   ? ((const string *)value_cell(tag))->bytes
                       : value_is_function(c->receiver) ? "Function"
                                                        : "Object";
    return cell_value(string_format(env, "[object %s]", name));
}

static value object_to_locale_string(napi_env env, const call *c) {
    return cell_value(value_to_string(env, c->receiver));
}

static value object_value_of(napi_env env, const call *c) {
    return cell_value(receiver_object(env, c));
}

static value object_has_own_property(napi_env env, const call *c) {
    value key = key_from_value(env, call_arg(c, 0));
    object *o = key != VALUE_EMPTY ? receiver_object(env, c) : NULL;
    return o != NULL && function_complete_for(env, o, key)
               ? boolean_value(object_has_own(env, o, key))
               : VALUE_EMPTY;
}

static value object_property_is_enumerable(napi_env env, const call *c) {
    value key = key_from_value(env, call_arg(c, 0));
    const object *o = key != VALUE_EMPTY ? receiver_object(env, c) : NULL;
    if (o == NULL) return VALUE_EMPTY;
    const property *named = shape_find(env, object_shape(o), key);
    return boolean_value(named != NULL ? named->flags & PROPERTY_ENUMERABLE
                                       : object_has_own(env, o, key));
}

static value object_is_prototype_of(napi_env env, const call *c) {
    (void)env;
    return boolean_value(value_is_object(call_arg(c, 0)) &&
                         object_inherits(value_cell(call_arg(c, 0)), c->receiver));
}

static const builtin_member object_methods[] = {
    {.name = "toString", .method = object_to_string},
    {.name = "toLocaleString", .method = object_to_locale_string},
    {.name = "valueOf", .method = object_value_of},
    {.name = "hasOwnProperty", .method = object_has_own_property},
    {.name = "propertyIsEnumerable", .method = object_property_is_enumerable},
    {.name = "isPrototypeOf", .method = object_is_prototype_of},
    {0},
};

static value do_nothing(napi_env env, const call *c) {
    (void)env, (void)c;
    return VALUE_UNDEFINED;
}

/* With nothing above it, that of objects. Else that of functions, which is itself a function. */
static object *prototype_from(napi_env env, member_list *members, value above, bool is_local) {
    if (above == VALUE_NULL)
        return members_object(env, shape_new_root(env, PLAIN_LAYOUT, above, is_local), members);
    value name = key_from_c_string(env, "");
    function *f =
        name != VALUE_EMPTY
            ? members_object(env, shape_new_root(env, FUNCTION_LAYOUT, above, is_local), members)
            : NULL;
    if (f != NULL) function_init(env, f, name, (function_body){.builtin = do_nothing});
    return (object *)f;
}

/* The shared prototypes hold functions that inherit from them, so they start with the keys alone.
 */
static object *prototype_with_keys(napi_env env, const builtin_member *methods, value above) {
    member_list members;
    if (!members_start(env, &members, COUNT_OF(object_methods))) return NULL;
    for (const builtin_member *m = methods; m->name != NULL; m++)
        if (!members_add_plain(&members, key_from_c_string(env, m->name), VALUE_UNDEFINED, 0))
            return NULL;
    return prototype_from(env, &members, above, false);
}

static bool fill_in_methods(napi_env env, object *prototype, const builtin_member *methods,
                            shape *function_root) {
    for (const property *p = object_shape(prototype)->table->entries; methods->name != NULL;
         methods++, p++) {
        function *f = function_new_from(env, function_root, p->key,
                                        (function_body){.builtin = methods->method});
        if (f == NULL) return false;
        slot_init(object_word(prototype, p->word), cell_value(f));
    }
    return true;
}

static value build_shared_function_root(napi_env env, intrinsic *self) {
    (void)self;
    object *of_objects = prototype_with_keys(env, object_methods, VALUE_NULL);
    object *of_functions = of_objects != NULL
                               ? prototype_with_keys(env, function_methods, cell_value(of_objects))
                               : NULL;
    shape *root = of_functions != NULL
                      ? shape_new_root(env, FUNCTION_LAYOUT, cell_value(of_functions), false)
                      : NULL;
    bool filled = root != NULL && fill_in_methods(env, of_objects, object_methods, root) &&
                  fill_in_methods(env, of_functions, function_methods, root);
    return filled ? cell_value(root) : VALUE_EMPTY;
}

static object *local_prototype(napi_env env, const builtin_member *methods, value above) {
    member_list members;
    if (!members_start(env, &members, COUNT_OF(object_methods)) ||
        !builtin_add_members(env, methods, true, &members, NULL) ||
        (above != VALUE_NULL &&
         !builtin_add_members(env, function_accessors, true, &members, NULL)))
        return NULL;
    return prototype_from(env, &members, above, true);
}

static value build_local_function_root(napi_env env, intrinsic *self) {
    (void)self;
    object *of_objects = local_prototype(env, object_methods, VALUE_NULL);
    object *of_functions =
        of_objects != NULL ? local_prototype(env, function_methods, cell_value(of_objects)) : NULL;
    return of_functions != NULL
               ? cell_value(shape_new_root(env, FUNCTION_LAYOUT, cell_value(of_functions), true))
               : VALUE_EMPTY;
}

shape *function_root_shape(napi_env env, bool is_local) {
    static intrinsic roots[2] = {{.build = build_shared_function_root, .shared = true},
                                 {.build = build_local_function_root}};
    return value_cell(intrinsic_get(env, &roots[is_local]));
}

static value build_plain_root(napi_env env, intrinsic *self) {
    const shape *of_functions = function_root_shape(env, !self->shared);
    if (of_functions == NULL) return VALUE_EMPTY;
    return cell_value(shape_new_root(
        env, PLAIN_LAYOUT, object_prototype(value_cell(of_functions->prototype)), !self->shared));
}

shape *plain_shape(napi_env env, bool is_local) {
    static intrinsic roots[2] = {{.build = build_plain_root, .shared = true},
                                 {.build = build_plain_root}};
    return value_cell(intrinsic_get(env, &roots[is_local]));
}

object *plain_object_new(napi_env env, bool is_local) {
    const shape *root = plain_shape(env, is_local);
    return root != NULL ? object_new(env, root) : NULL;
}
