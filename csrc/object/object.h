/*
 * Objects of every kind: their memory, and what a kind tells the layers above it.
 *
 * - The header's payload is the shape, or an annex that starts with a copy of it (object/annex.h).
 * - A shared object's layout never changes once it exists. Only its slots and flags do.
 * - A new object's own struct is zeroed, and each kind takes that as its empty state: the
 *   constructor of a subclass need not run that of its base.
 */
#pragma once

#include "object/shape.h"
#include "object/vector.h"

typedef struct object {
    cell cell;
} object;

/* CELL_FROZEN makes named properties read-only. */
enum {
    OBJECT_ANNEXED = CELL_KIND_FLAG,
    OBJECT_CONTENTS_FROZEN = CELL_KIND_FLAG << 1, /* a container's elements or entries */
    OBJECT_SEALED = CELL_KIND_FLAG << 2,          /* a local object's keys are fixed */
    OBJECT_DEEPLY_FROZEN = OBJECT_SEALED,   /* a shared one, and all the data that it leads to */
    OBJECT_KIND_FLAG = CELL_KIND_FLAG << 3, /* this and the next bit are the kind's own */
};

typedef enum { ELEMENT_MUST_EXIST, ELEMENT_MAY_APPEND } element_write;

/* Every member but the name may be NULL. */
typedef struct {
    cell_descriptor cell; /* a `trace` of its own must call object_trace */
    /* A kind with elements answers for all index keys. An absent one reads as undefined. */
    size_t (*element_count)(const object *o);
    value (*get_element)(napi_env env, object *o, uint32_t index);
    bool (*set_element)(napi_env env, object *o, uint32_t index, value v, element_write how);
    bool (*has_element)(const object *o, uint32_t index); /* if there can be holes */
    bool (*delete_element)(napi_env env, object *o, uint32_t index);
    /* For a kind that compares by value. Neither may fail or reach a safepoint. */
    uint64_t (*hash)(const object *o);
    bool (*equals)(const object *a, const object *b);
} object_descriptor;

/* From an AT_LOAD function. */
void object_register_kind(ark_kind kind, object_descriptor *descriptor);
void object_trace(const void *c, tracer *t);

INLINE const object_descriptor *object_descriptor_of(const object *o) {
    return (const object_descriptor *)cell_descriptors[cell_kind(o)];
}
INLINE shape *object_shape(const void *o) { return (shape *)(uintptr_t)cell_payload(o); }
INLINE bool object_is_local(const void *o) { return cell_has(o, CELL_LOCAL); }
INLINE value object_prototype(const void *o) { return object_shape(o)->prototype; }
INLINE slot *object_word(const void *o, uint32_t word) { return (slot *)o + word; }

/* The cell in which a property lies: the object, or its overflow vector. */
INLINE void *property_holder(const void *o, const shape *s, const property *p) {
    return LIKELY(p->word < s->words) ? (void *)o
                                      : value_cell(slot_load(object_word(o, s->words - 1)));
}

INLINE slot *property_slot(const void *o, const shape *s, const property *p) {
    if (LIKELY(p->word < s->words)) return object_word(o, p->word);
    ASSERT_SLOW(object_is_local(o), "only a local object has an overflow vector");
    return &((vector *)property_holder(o, s, p))->items[p->word - s->words];
}

/* Checks nothing. A user's value goes through store_property. */
INLINE void property_write(napi_env env, object *o, const shape *s, const property *p, value v) {
    env_store(env, property_holder(o, s, p), property_slot(o, s, p), v);
}

/* The caller fills in every word after the header. */
INLINE void *object_allocate(napi_env env, const shape *s) {
    void *o = env_allocate(env, (size_t)s->words * sizeof(slot), WITH_REFERENCES);
    if (LIKELY(o != NULL))
        cell_init(o, s->kind | CELL_OBJECT | (cell_header(s) & CELL_LOCAL), cell_value(s));
    return o;
}

/* Its kind's struct is zeroed and its properties are undefined. A local shape must be a root. */
INLINE void *object_new(napi_env env, const shape *s) {
    void *o = object_allocate(env, s);
    if (UNLIKELY(o == NULL)) return NULL;
    uint32_t words = s->words, first_property = words - s->count;
    for (uint32_t i = 1; i < words; i++)
        slot_init(object_word(o, i), i < first_property ? VALUE_EMPTY : VALUE_UNDEFINED);
    return o;
}

/* The shape itself, never an annex's copy: the one to derive from, and to give to other objects. */
shape *object_true_shape(const void *o);
void object_change_shape(napi_env env, object *local_object, shape *s);

/* True if `prototype` is in the object's chain. */
bool object_inherits(const object *o, value prototype);
bool object_set_prototype(napi_env env, object *o, value prototype);

/* The roots that objects with no class start from. NULL if there is no memory. */
shape *plain_shape(napi_env env, bool is_local);
shape *function_root_shape(napi_env env, bool is_local);
object *plain_object_new(napi_env env, bool is_local);
