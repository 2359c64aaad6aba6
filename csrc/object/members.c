#include "object/members.h"

#include "object/error.h"
#include "object/property.h"
#include "object/realm.h"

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

/* True if `whole` is `root` and then these members, whose places it notes. */
INLINE bool take_places(const shape *whole, const shape *root, member_list *list) {
    if (whole->count != root->count + list->count) return false;
    for (size_t i = 0; i < list->count; i++) {
        const property *present = &whole->table->entries[root->count + i];
        property *wanted = &list->items[i].property;
        if (present->key != wanted->key || !property_traits_match(present, wanted)) return false;
        wanted->word = root->words + (uint32_t)i;
    }
    return true;
}

static NOINLINE shape *walk_tree(napi_env env, shape *s, member_list *list) {
    for (size_t i = 0; i < list->count && s != NULL; i++) {
        property *p = &list->items[i].property;
        *p = shared_property(p->key, p->flags, p->mask, p->refinements, p->classes);
        s = shape_with(env, s, p);
    }
    return s;
}

/* A host makes many objects from one list, so the walk is remembered. */
shape *members_shape(napi_env env, shape *root, member_list *list) {
    uint64_t hash = cell_value(root);
    for (size_t i = 0; i < list->count; i++) hash = 3 * hash + list->items[i].property.key;
    struct layout_cache_entry *known =
        &env->runner->caches.layouts[cache_position(hash, LAYOUT_CACHE_SIZE)];
    if (LIKELY(known->root == root && take_places(known->whole, root, list))) return known->whole;
    shape *s = walk_tree(env, root, list);
    if (s != NULL && !s->is_dictionary) *known = (struct layout_cache_entry){root, s};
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
    slot *place = object_word(o, m->property.word);
    value content = m->first;
    if (UNLIKELY(!holder_accepts(o, content))) {
        if (!(m->property.flags & PROPERTY_ACCESSOR) || cell_has(value_cell(content), CELL_LOCAL))
            return throw_unsendable_member(env, m->property.key);
        if ((content = merged(env, slot_load(place), content)) == VALUE_EMPTY) return false;
    }
    slot_init(place, content);
    return true;
}

static NOINLINE bool fill_local(napi_env env, object *o, const member *m) {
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
