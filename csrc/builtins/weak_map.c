/*
 * `WeakMap`, for local keys. A key holds its own entry, so the collector needs no weak table. A
 * value lasts as long as its key, even if nothing else holds the map.
 */
#include "containers/array/sequence.h"
#include "object/annex.h"

/* An entry is an array, attached to the key. It has no value once it is deleted. */
enum { MAP, CONTENT };

static value construct(napi_env env, const call *c) {
    if (c->new_target == VALUE_EMPTY)
        return throw_type_error(env, ark_cause_bad_argument, "Constructor WeakMap requires 'new'");
    if (call_arg(c, 0) == VALUE_UNDEFINED) return c->receiver;
    return throw_type_error(env, ark_cause_unsupported, "A WeakMap starts empty");
}

static bool is_local_object(value v) {
    return value_is_object(v) && object_is_local(value_cell(v));
}

static array *entry_of(const call *c) {
    const annex *extra =
        is_local_object(call_arg(c, 0)) ? object_annex(value_cell(call_arg(c, 0))) : NULL;
    for (const vector *link = extra != NULL ? value_cell(slot_load(&extra->attachments)) : NULL;
         link != NULL; link = value_cell(slot_load(&link->items[1]))) {
        value attached = slot_load(&link->items[0]);
        if (value_is(attached, ark_kind_array) &&
            array_at(value_cell(attached), MAP) == c->receiver)
            return value_cell(attached);
    }
    return NULL;
}

static value has(napi_env env, const call *c) {
    (void)env;
    const array *entry = entry_of(c);
    return boolean_value(entry != NULL && array_length(entry) > CONTENT);
}

static value get(napi_env env, const call *c) {
    (void)env;
    const array *entry = entry_of(c);
    return entry != NULL ? array_at(entry, CONTENT) : VALUE_UNDEFINED;
}

static value set(napi_env env, const call *c) {
    if (!is_local_object(call_arg(c, 0)))
        return throw_type_error(env, ark_cause_bad_argument,
                                "The key of a WeakMap must be a local object");
    array *entry = entry_of(c);
    if (entry == NULL &&
        ((entry = array_new(env, 0, true)) == NULL || !array_push(env, entry, c->receiver) ||
         !object_attach(env, value_cell(call_arg(c, 0)), cell_value(entry))))
        return VALUE_EMPTY;
    return array_set(env, entry, CONTENT, call_arg(c, 1), ELEMENT_MAY_APPEND) ? c->receiver
                                                                              : VALUE_EMPTY;
}

static value delete_entry(napi_env env, const call *c) {
    value found = has(env, c);
    return found == VALUE_FALSE || array_resize(env, entry_of(c), CONTENT) ? found : VALUE_EMPTY;
}

AT_LOAD void register_weak_maps(void) {
    static const builtin_member members[] = {{.name = "get", .method = get},
                                             {.name = "set", .method = set},
                                             {.name = "has", .method = has},
                                             {.name = "delete", .method = delete_entry},
                                             {0}};
    static builtin_class weak_map_class = {
        .intrinsic = BUILTIN_LOCAL, .name = "WeakMap", .construct = construct, .members = members};
    static global_entry entry;
    global_add_class(&entry, &weak_map_class);
}
