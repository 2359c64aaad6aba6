/**
 * Enum members that have crossed before, in both directions, with no call and no allocation.
 *
 * - The process has one lasting cell for each member, so its address can stand for it.
 * - An interpreter finds its entries through two caches, which any thread may write. A miss only
 *   means the slow way. An entry never changes, and lasts as long as the module.
 */
#ifndef NAPI_PY_MEMBERS_H
#define NAPI_PY_MEMBERS_H

#include "python/runtime/context.h"

enum { NP_MEMBER_SETS = 2048, NP_MEMBER_WAYS = 2 };

typedef struct {
    /** Its address serves as an `ark_root`. */
    slot cell;
    /** What a field of just this enum has as its `classes`. */
    value brand;
    PyObject *object;
} np_member;

typedef _Atomic(const np_member *) np_member_set[NP_MEMBER_WAYS];

typedef struct np_members {
    /** A dict that owns the entries, by the addresses of their objects. */
    PyObject *owned;
    np_member_set by_cell[NP_MEMBER_SETS], by_object[NP_MEMBER_SETS];
} np_members;

np_members *np_members_of(np_state *state);

NP_INLINE const np_member *np_member_by_cell(np_members *members, value v) {
    np_member_set *set = &members->by_cell[np_hash_address(value_cell(v)) % NP_MEMBER_SETS];
    for (size_t way = 0; way < NP_MEMBER_WAYS; way++) {
        const np_member *member = LOAD_ACQUIRE(&(*set)[way]);
        if (member == NULL || NP_LIKELY(slot_load(&member->cell) == v)) return member;
    }
    return NULL;
}

NP_INLINE const np_member *np_member_by_object(np_members *members, const PyObject *object) {
    np_member_set *set = &members->by_object[np_hash_address(object) % NP_MEMBER_SETS];
    for (size_t way = 0; way < NP_MEMBER_WAYS; way++) {
        const np_member *member = LOAD_ACQUIRE(&(*set)[way]);
        if (member == NULL || NP_LIKELY(member->object == object)) return member;
    }
    return NULL;
}

/** The entry of a member that the caches have lost; or NULL, with an exception only on failure. */
const np_member *np_recall_member(np_state *state, PyObject *object);
/** Makes the entry of a member that lasts, of which `coded` is a new cell. */
const np_member *np_add_member(np_context *cx, PyObject *object, napi_value coded);

#endif
