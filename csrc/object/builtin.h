/*
 * Classes that the runtime itself provides, described by static tables and built on first use: once
 * per process if shared, otherwise once per realm.
 */
#pragma once

#include "object/class.h"
#include "object/realm.h"

typedef struct {
    const char *name; /* the key, unless `symbol` is set */
    builtin method;
    builtin getter, setter;
    const void *data; /* `c->callee->data` in all three */
    well_known symbol;
    bool is_static;
} builtin_member;

typedef struct builtin_class {
    intrinsic intrinsic; /* BUILTIN_SHARED or BUILTIN_LOCAL */
    const char *name;    /* also its brand, if it is shared */
    object_layout layout;
    struct builtin_class *parent;
    /* Gets a zeroed instance as its receiver, or an empty `new_target` in a plain call. */
    builtin construct;
    const void *data;
    const builtin_member *members; /* ends with an entry whose name is NULL */
    /* May add members that a table cannot describe, at most BUILTIN_EXTRA_MEMBERS to each list. */
    bool (*extend)(napi_env env, const struct builtin_class *self, class_definition *definition);
} builtin_class;

enum { BUILTIN_EXTRA_MEMBERS = 8 };

value builtin_class_build(napi_env env, intrinsic *self);

#define BUILTIN_SHARED {.build = builtin_class_build, .shared = true}
#define BUILTIN_LOCAL {.build = builtin_class_build}

INLINE function *builtin_constructor(napi_env env, builtin_class *described) {
    return value_cell(intrinsic_get(env, &described->intrinsic));
}

/* A zeroed instance, made without the constructor. */
INLINE void *builtin_new(napi_env env, builtin_class *described) {
    const function *f = builtin_constructor(env, described);
    return LIKELY(f != NULL) ? object_new(env, class_instance_shape(f)) : NULL;
}

/* A function for one entry of a table. Builtins hold no state, so it is shared. */
value builtin_function(napi_env env, const char *name, builtin body, const void *data);
/* Adds a table's entries to two lists, which must have the room. */
bool builtin_add_members(napi_env env, const builtin_member *members, bool for_local,
                         member_list *prototype, member_list *statics);

/* For a class whose instances have no kind of their own. A subclass's instances count. */
bool builtin_has_instance(const builtin_class *described, value v);

/* A property of every global object. */
typedef struct global_entry {
    const char *name;
    intrinsic *content; /* such as `&some_class.intrinsic` */
    struct global_entry *next;
} global_entry;

/* From an AT_LOAD function. */
void global_add(global_entry *entry);
/* The same for a class, under its name. */
void global_add_class(global_entry *entry, builtin_class *described);
object *global_object(napi_env env);
