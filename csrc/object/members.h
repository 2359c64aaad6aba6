/*
 * Lists of properties with their first values, from which whole objects are made at once.
 *
 * A list holds bare values and may live in scratch memory, so no safepoint may come between
 * starting one and using it.
 */
#pragma once

#include "object/store.h"

typedef struct {
    property property; /* members_shape works out the rest from its key and traits */
    value first;       /* in a list of instance fields, the default; empty if there is none */
} member;

typedef struct {
    member *items;
    size_t count;
    member few[12];
} member_list;

/* Room for `capacity` members, and for the few that the runtime adds. */
INLINE bool members_start(napi_env env, member_list *list, size_t capacity) {
    enum { ADDED_BY_RUNTIME = 4 };
    size_t room = SMALLER(capacity, SIZE_MAX / 2) + ADDED_BY_RUNTIME;
    list->count = 0;
    list->items = room <= COUNT_OF(list->few) ? list->few : env_scratch(env, room, sizeof(member));
    return list->items != NULL;
}

/* Its flags gain PROPERTY_ACCESSOR if the first value is one. */
INLINE void members_add(member_list *list, value key, value first, unsigned attributes,
                        unsigned mask, unsigned refinements, value classes) {
    unsigned flags = value_is(first, ark_kind_accessor)
                         ? (attributes & ~PROPERTY_WRITABLE) | PROPERTY_ACCESSOR
                         : attributes;
    list->items[list->count++] = (member){
        {.key = key, .classes = classes, .flags = flags, .refinements = refinements, .mask = mask},
        first};
}

/* Untyped. An empty key or value is a failure passing through. */
INLINE bool members_add_plain(member_list *list, value key, value first, unsigned attributes) {
    if (key == VALUE_EMPTY || first == VALUE_EMPTY) return false;
    members_add(list, key, first, attributes, ark_field_none, 0, VALUE_EMPTY);
    return true;
}

/* Adds upstream's `_napiwrapper`. */
bool members_add_vestige(napi_env env, member_list *list, value first);

/* Extends a shared shape by the members, noting where each lies. */
shape *members_shape(napi_env env, shape *root, member_list *list);
/*
 * An object of the root's tree, local or shared. Of two members with one key the last wins, but a
 * getter and a setter merge.
 */
void *members_object(napi_env env, shape *root, member_list *list);

COLD bool throw_unsendable_member(napi_env env, value key);
