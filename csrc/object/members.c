#include "object/members.h"

#include "object/error.h"
#include "object/property.h"
#include "object/realm.h"

enum { ADDED_BY_RUNTIME = 4 };

bool members_start(napi_env env, member_list *list, size_t capacity) {
    size_t room = SMALLER(capacity, SIZE_MAX / 2) + ADDED_BY_RUNTIME;
    list->count = 0;
    list->items = room <= COUNT_OF(list->few) ? list->few : env_scratch(env, room, sizeof(member));
    return list->items != NULL;
}

static value build_vestige_key(napi_env env, intrinsic *self) {
    (void)self;
    return key_from_c_string(env, "_napiwrapper");
}

bool members_add_vestige(napi_env env, member_list *list, value first) {
    static intrinsic vestige_key = {.build = build_vestige_key, .shared = true};
    value key = intrinsic_get(env, &vestige_key);
    if (key != VALUE_EMPTY)
        members_add(list, key, first, PROPERTY_WRITABLE | PROPERTY_VESTIGE, ark_field_sendable, 0,
                    VALUE_EMPTY);
    return key != VALUE_EMPTY;
}

shape *members_shape(napi_env env, shape *root, member_list *list) {
    shape *s = root;
    for (size_t i = 0; i < list->count && s != NULL; i++)
        s = shape_with(env, s, &list->items[i].property);
    return s;
}

INLINE value merged(napi_env env, value earlier, value later) {
    if (!value_is(later, ark_kind_accessor) || !value_is(earlier, ark_kind_accessor)) return later;
    const accessor *old = value_cell(earlier), *fresh = value_cell(later);
    return accessor_new(env, fresh->getter != VALUE_UNDEFINED ? fresh->getter : old->getter,
                        fresh->setter != VALUE_UNDEFINED ? fresh->setter : old->setter);
}

bool throw_unsendable_member(napi_env env, value key) {
    return throw_about_key(env, ark_cause_not_sendable, key,
                           "The properties of sendable class must be sendable too.");
}

INLINE bool fill_shared(napi_env env, object *o, const member *m) {
    bool shareable = m->property.flags & PROPERTY_ACCESSOR
                         ? !cell_has(value_cell(m->first), CELL_LOCAL)
                         : value_is_sendable(m->first);
    if (!shareable) return throw_unsendable_member(env, m->property.key);
    slot *place = object_word(o, m->property.word);
    slot_init(place, merged(env, slot_load(place), m->first));
    return slot_load(place) != VALUE_EMPTY;
}

static bool fill_local(napi_env env, object *o, const member *m) {
    const shape *s = object_shape(o);
    const property *earlier = shape_search(s, m->property.key);
    value content =
        earlier != NULL ? merged(env, slot_load(property_slot(o, s, earlier)), m->first) : m->first;
    return content != VALUE_EMPTY &&
           object_put(env, o, m->property.key, content, m->property.flags);
}

void *members_object(napi_env env, shape *root, member_list *list) {
    if (root == NULL) return NULL;
    bool is_local = cell_has(root, CELL_LOCAL);
    const shape *s = is_local ? root : members_shape(env, root, list);
    object *o = s != NULL ? object_new(env, s) : NULL;
    for (size_t i = 0; o != NULL && i < list->count; i++)
        if (!(is_local ? fill_local(env, o, &list->items[i])
                       : fill_shared(env, o, &list->items[i])))
            return NULL;
    return o;
}
