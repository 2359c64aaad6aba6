/* `Object`, and what the other globals are built with. */
#include "builtins/globals.h"

#include "containers/array/array.h"
#include "object/convert.h"
#include "object/enumerate.h"
#include "object/property.h"
#include "object/unicode.h"

static object *object_argument(napi_env env, const call *c, size_t index) {
    object *o = value_to_object(env, call_arg(c, index));
    return o != NULL && env_keep(env, cell_value(o)) ? o : NULL;
}

/* It is kept. */
static vector *own_keys(napi_env env, object *o, unsigned filter, size_t *count) {
    vector *keys =
        o != NULL
            ? object_keys(env, o, (key_query){.filter = filter, .indices_as_names = true}, count)
            : NULL;
    return keys != NULL && env_keep(env, cell_value(keys)) ? keys : NULL;
}

typedef struct {
    unsigned filter;
    bool with_keys, with_values;
} listing;

static value list_properties(napi_env env, const call *c) {
    const listing *wanted = c->callee->data;
    object *o = object_argument(env, c, 0);
    size_t count;
    vector *items = own_keys(env, o, wanted->filter, &count);
    if (items == NULL) return VALUE_EMPTY;
    for (size_t i = 0; i < count && wanted->with_values; i++) {
        value key = slot_load(&items->items[i]), item = object_get(env, o, key);
        if (item != VALUE_EMPTY && wanted->with_keys) {
            array *pair = array_new(env, 0, true);
            item = pair != NULL && array_push(env, pair, key) && array_push(env, pair, item)
                       ? cell_value(pair)
                       : VALUE_EMPTY;
        }
        if (item == VALUE_EMPTY) return VALUE_EMPTY;
        vector_store(env, items, i, item);
    }
    array *result = array_new(env, 0, true);
    for (size_t i = 0; i < count && result != NULL; i++)
        if (!array_push(env, result, slot_load(&items->items[i]))) return VALUE_EMPTY;
    return cell_value(result);
}

static value assign(napi_env env, const call *c) {
    object *target = object_argument(env, c, 0);
    mutator_commit(env_mutator(env));
    for (size_t at = 1, count; at < c->argc && target != NULL; at++) {
        if (!value_is_object(call_arg(c, at))) continue;
        object *source = value_cell(call_arg(c, at));
        const vector *keys = own_keys(env, source, napi_key_enumerable, &count);
        if (keys == NULL) return VALUE_EMPTY;
        for (size_t i = 0; i < count; i++) {
            value key = slot_load(&keys->items[i]), item = object_get(env, source, key);
            if (item == VALUE_EMPTY || !object_set(env, target, key, item)) return VALUE_EMPTY;
        }
    }
    return cell_value(target);
}

static value freeze(napi_env env, const call *c) {
    value v = call_arg(c, 0);
    return !value_is_object(v) || object_freeze(env, value_cell(v)) ? v : VALUE_EMPTY;
}

static value seal(napi_env env, const call *c) {
    (void)env;
    if (value_is_object(call_arg(c, 0))) object_seal(value_cell(call_arg(c, 0)));
    return call_arg(c, 0);
}

static value has_own(napi_env env, const call *c) {
    object *o = object_argument(env, c, 0);
    value key = o != NULL ? key_from_value(env, call_arg(c, 1)) : VALUE_EMPTY;
    return key != VALUE_EMPTY && function_complete_for(env, o, key)
               ? boolean_value(object_has_own(env, o, key))
               : VALUE_EMPTY;
}

static value get_prototype(napi_env env, const call *c) {
    const object *o = object_argument(env, c, 0);
    return o != NULL ? object_prototype(o) : VALUE_EMPTY;
}

static value with_prototype(napi_env env, object *o, value prototype) {
    if (o == NULL) return VALUE_EMPTY;
    if (prototype != VALUE_NULL && !value_is_object(prototype))
        return throw_type_error(env, ark_cause_bad_argument, "A prototype is an object or null");
    return object_set_prototype(env, o, prototype) ? cell_value(o) : VALUE_EMPTY;
}

static value set_prototype(napi_env env, const call *c) {
    return with_prototype(env, object_argument(env, c, 0), call_arg(c, 1));
}

static value create(napi_env env, const call *c) {
    if (call_arg(c, 1) != VALUE_UNDEFINED)
        return throw_type_error(env, ark_cause_unsupported, "Object.create takes only a prototype");
    return with_prototype(env, plain_object_new(env, true), call_arg(c, 0));
}

/* The first three are in the order of their attribute bits. */
enum { WRITABLE, ENUMERABLE, CONFIGURABLE, VALUE, GET, SET, DESCRIPTOR_FIELDS };

static const char *const field_names[] = {"writable", "enumerable", "configurable",
                                          "value",    "get",        "set"};

static value describe_property(napi_env env, const call *c) {
    object *o = object_argument(env, c, 0);
    value key = o != NULL ? key_from_value(env, call_arg(c, 1)) : VALUE_EMPTY;
    if (key == VALUE_EMPTY || !function_complete_for(env, o, key)) return VALUE_EMPTY;
    if (!object_has_own(env, o, key)) return VALUE_UNDEFINED;
    const property *p = shape_find(env, object_shape(o), key);
    unsigned attributes = p != NULL ? property_attributes(o, p) : element_attributes(o);
    value content =
        p != NULL ? slot_load(property_slot(o, object_shape(o), p)) : object_get(env, o, key);
    object *result = content != VALUE_EMPTY ? plain_object_new(env, true) : NULL;
    value fields[DESCRIPTOR_FIELDS] = {[VALUE] = content};
    for (unsigned i = WRITABLE; i <= CONFIGURABLE; i++)
        fields[i] = boolean_value(attributes >> i & 1);
    if (value_is(content, ark_kind_accessor)) {
        fields[WRITABLE] = fields[VALUE] = VALUE_EMPTY;
        fields[GET] = ((const accessor *)value_cell(content))->getter;
        fields[SET] = ((const accessor *)value_cell(content))->setter;
    }
    for (size_t i = 0; i < DESCRIPTOR_FIELDS && result != NULL; i++)
        if (fields[i] != VALUE_EMPTY &&
            !object_define_named(env, result, field_names[i], fields[i], PROPERTY_ATTRIBUTES))
            return VALUE_EMPTY;
    return cell_value(result);
}

/* Keeps each field. One that the descriptor lacks is VALUE_REMOVED. */
static bool read_descriptor(napi_env env, object *descriptor, value fields[DESCRIPTOR_FIELDS]) {
    for (size_t i = 0; i < DESCRIPTOR_FIELDS; i++) {
        value key = key_from_c_string(env, field_names[i]);
        if (key == VALUE_EMPTY) return false;
        fields[i] = VALUE_REMOVED;
        if (!object_has(env, descriptor, key)) continue;
        if ((fields[i] = object_get(env, descriptor, key)) == VALUE_EMPTY ||
            !env_keep(env, fields[i]))
            return false;
        if (i >= GET && fields[i] != VALUE_UNDEFINED && !value_is_function(fields[i]))
            return throw_type_error(env, ark_cause_bad_argument, "\"%s\" must be a function",
                                    field_names[i]);
    }
    return true;
}

static value given_or(value field, value otherwise) {
    return field != VALUE_REMOVED ? field : otherwise;
}

/* What the descriptor leaves out stays as it is. */
static value define_property(napi_env env, const call *c) {
    if (!value_is_object(call_arg(c, 0)) || !object_is_local(value_cell(call_arg(c, 0))) ||
        !value_is_object(call_arg(c, 2)))
        return throw_type_error(
            env, ark_cause_bad_argument,
            "Object.defineProperty takes a local object, a key and a descriptor");
    object *o = value_cell(call_arg(c, 0));
    value key = key_from_value(env, call_arg(c, 1)), fields[DESCRIPTOR_FIELDS];
    if (key == VALUE_EMPTY || !env_keep(env, key) ||
        !read_descriptor(env, value_cell(call_arg(c, 2)), fields))
        return VALUE_EMPTY;
    const property *old = shape_find(env, object_shape(o), key);
    value content =
        old != NULL ? slot_load(property_slot(o, object_shape(o), old)) : VALUE_UNDEFINED;
    unsigned attributes = old != NULL ? property_attributes(o, old) & napi_default_jsproperty : 0;
    for (unsigned i = WRITABLE; i <= CONFIGURABLE; i++)
        if (fields[i] != VALUE_REMOVED)
            attributes = (attributes & ~(1u << i)) | (unsigned)value_is_truthy(fields[i]) << i;
    if (fields[GET] != VALUE_REMOVED || fields[SET] != VALUE_REMOVED) {
        const accessor *pair = value_is(content, ark_kind_accessor) ? value_cell(content) : NULL;
        content =
            accessor_new(env, given_or(fields[GET], pair != NULL ? pair->getter : VALUE_UNDEFINED),
                         given_or(fields[SET], pair != NULL ? pair->setter : VALUE_UNDEFINED));
    } else {
        content = given_or(fields[VALUE], content);
    }
    return content != VALUE_EMPTY && object_define(env, o, key, content, attributes) ? cell_value(o)
                                                                                     : VALUE_EMPTY;
}

static value call_object(napi_env env, const call *c) {
    value v = call_arg(c, 0);
    return cell_value(v == VALUE_UNDEFINED || v == VALUE_NULL ? plain_object_new(env, true)
                                                              : value_to_object(env, v));
}

bool global_add_methods(napi_env env, object *o, const builtin_member *methods) {
    for (const builtin_member *m = methods; o != NULL && m != NULL && m->name != NULL; m++)
        if (!object_define_named(env, o, m->name,
                                 builtin_function(env, m->name, m->method, m->data),
                                 napi_default_method))
            return false;
    return o != NULL;
}

bool global_add_constants(napi_env env, object *o, const global_constant *constants) {
    for (const global_constant *c = constants; o != NULL && c->name != NULL; c++)
        if (!object_define_named(env, o, c->name, double_value(c->number), 0)) return false;
    return o != NULL;
}

value global_constructor(napi_env env, const char *name, builtin body,
                         const builtin_member *statics, object *prototype) {
    object *f = prototype != NULL
                    ? (object *)function_new(env, cell_value(string_from_c(env, name)),
                                             (function_body){.builtin = body}, true)
                    : NULL;
    return global_add_methods(env, f, statics) &&
                   object_define_named(env, f, "prototype", cell_value(prototype), 0) &&
                   object_define_named(env, prototype, "constructor", cell_value(f),
                                       napi_default_method)
               ? cell_value(f)
               : VALUE_EMPTY;
}

static value build_object(napi_env env, intrinsic *self) {
    (void)self;
    enum { VISIBLE = napi_key_enumerable | napi_key_skip_symbols };
    static const listing keys = {VISIBLE, true, false}, values = {VISIBLE, false, true},
                         entries = {VISIBLE, true, true},
                         names = {napi_key_skip_symbols, true, false},
                         symbols = {napi_key_skip_strings, true, false};
    static const builtin_member statics[] = {
        {.name = "keys", .method = list_properties, .data = &keys},
        {.name = "values", .method = list_properties, .data = &values},
        {.name = "entries", .method = list_properties, .data = &entries},
        {.name = "getOwnPropertyNames", .method = list_properties, .data = &names},
        {.name = "getOwnPropertySymbols", .method = list_properties, .data = &symbols},
        {.name = "assign", .method = assign},
        {.name = "freeze", .method = freeze},
        {.name = "seal", .method = seal},
        {.name = "hasOwn", .method = has_own},
        {.name = "getPrototypeOf", .method = get_prototype},
        {.name = "setPrototypeOf", .method = set_prototype},
        {.name = "create", .method = create},
        {.name = "getOwnPropertyDescriptor", .method = describe_property},
        {.name = "defineProperty", .method = define_property},
        {0},
    };
    const shape *plain = plain_shape(env, true);
    return plain != NULL ? global_constructor(env, "Object", call_object, statics,
                                              value_cell(plain->prototype))
                         : VALUE_EMPTY;
}

AT_LOAD void register_globals(void) {
    static intrinsic built = {.build = build_object};
    static global_entry entry = {.name = "Object", .content = &built};
    global_add(&entry);
}
