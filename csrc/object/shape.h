/*
 * Shapes: hidden classes that say where an object's properties are, and what each accepts.
 *
 * - An object is its kind's struct (bare words first, then slots), followed by property slots. A
 *   local object has a few of those, and its last word is a vector for the rest.
 * - Shapes in the transition tree never change. They share tables: a child appends to its parent's
 *   if nobody has yet, and each shape sees only the first `count` entries.
 * - A dictionary is a shape outside the tree, for very wide objects and local ones that churn. It
 *   changes in place, and takes a new id when it does. A shared one is finished before it is used.
 * - Ids are never reused, so an id stands for one layout.
 */
#pragma once

#include "object/key.h"

enum {
    PROPERTY_WRITABLE = napi_writable,
    PROPERTY_ENUMERABLE = napi_enumerable,
    PROPERTY_CONFIGURABLE = napi_configurable,
    PROPERTY_ATTRIBUTES = napi_default_jsproperty,
    PROPERTY_ACCESSOR = 8,
    PROPERTY_VESTIGE = 16, /* upstream's `_napiwrapper`, which is there to be seen and no more */
};

/* Made by object/store.h. */
typedef struct property {
    value key;     /* VALUE_REMOVED once deleted from a dictionary */
    value classes; /* empty, a class, a brand, or a vector of those */
    uint32_t word; /* its place in the object; past `shape.words`, in the overflow vector */
    union {
        struct {
            uint8_t flags : 5;
            uint8_t refinements : 3; /* ark_field_refinement */
            uint8_t mask;            /* ark_field_mask */
        };
        uint16_t traits; /* those three at once */
    };
    uint16_t fast_accepts; /* the sorts of value that can be written as they are */
} property;

INLINE bool property_traits_match(const property *a, const property *b) {
    return a->traits == b->traits && a->classes == b->classes;
}

typedef struct property_table {
    cell cell; /* the payload is the capacity, a power of two */
    _Atomic uint32_t used;
    uint32_t removed;
    property entries[]; /* then, if there are many, a hash index of twice as many positions */
} property_table;

typedef struct shape {
    cell cell; /* CELL_LOCAL if its objects are */
    uint64_t id;
    property_table *table;
    uint32_t count;
    uint32_t words; /* the size of its objects */
    uint32_t next_word;
    uint8_t first_slot; /* the first word that is traced */
    uint8_t kind;
    uint8_t variant; /* the kind's own, such as a typed array's element type */
    bool is_dictionary;
    value prototype;
    struct function *class_function; /* NULL for an object with no class */
    const struct shape *parent;
} shape;

/* A kind's struct. `first_slot` is the offset of its first slot, or its size if it has none. */
typedef struct {
    ark_kind kind;
    uint8_t variant;
    size_t size, first_slot;
} object_layout;

#define PLAIN_LAYOUT ((object_layout){ark_kind_object, 0, sizeof(cell), sizeof(cell)})

/* The root of a new tree. */
shape *shape_new_root(napi_env env, object_layout layout, value prototype, bool is_local);
/* The layout that a shared shape's tree started from. */
object_layout shape_base_layout(const shape *s);

/*
 * The shape that also has `wanted`, whose `word` is filled in. A key that is already there keeps
 * its place and takes the new traits. A dictionary is changed and returned; on failure it is
 * intact.
 */
shape *shape_with(napi_env env, shape *s, property *wanted);
/* A private copy, without the entries that were removed. */
shape *shape_as_roomy_dictionary(napi_env env, const shape *s, size_t more)
    ARK_PRIVATE(shape_as_roomy_dictionary);
INLINE shape *shape_as_dictionary(napi_env env, const shape *s) {
    return shape_as_roomy_dictionary(env, s, 1);
}
/*
 * For a shared dictionary that has the room and is not in use yet. Gives the key's word. A key that
 * is already there stays as it is.
 */
uint32_t dictionary_add_shared(shape *dictionary, value key, const property *model);
void dictionary_remove(napi_env env, shape *dictionary, const property *entry);

const property *shape_search(const shape *s, value key) ARK_PRIVATE(shape_search);

INLINE struct property_cache_entry *property_cache_entry(napi_env env, const shape *s, value key) {
    return &env->runner->caches.properties[cache_position(key + s->id, PROPERTY_CACHE_SIZE)];
}

/* NULL if the key is absent. The result is good until the next safepoint or change of the shape. */
INLINE const property *shape_find(napi_env env, const shape *s, value key) {
    struct property_cache_entry *entry = property_cache_entry(env, s, key);
    if (UNLIKELY(entry->shape_id != s->id || entry->key != key))
        *entry = (struct property_cache_entry){s->id, key, shape_search(s, key)};
    return entry->found;
}

/* For shapes and classes. Never 0. */
uint64_t unique_id(void);
