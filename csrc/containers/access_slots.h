/*
 * Leave to change the slots of a shared container where they are, for Python and compiled code. It
 * is brief, and in the steady state it writes nothing that another thread reads.
 *
 * - A mutator that is alone only looks at the word. An env that has the bias claims it.
 * - A store that meets another env's bias opens the container. While it is open, any number of envs
 *   store at once, and none writes the word.
 * - An env sets its `storing_in` and then reads the word. Whoever wants a scope removes the mark,
 *   fences all threads and then reads every `storing_in`, so one of the two sees the other.
 * - Only a bias leads to an opening, so BIAS_WRITES bounds the cost of these fences too.
 */
#pragma once

#include "containers/access.h"

/* The mark of no seat. */
#define OPEN_MARK (BIAS_MARK | BIAS_SEATS)

/* For `expected`: whatever is there. */
#define SLOT_ANYTHING VALUE_EMPTY

typedef struct {
    enum { SLOTS_ALONE, SLOTS_CLAIMED, SLOTS_OPEN } way;
    uint64_t seen;
} slots_access;

/* If it costs no locked instruction. False is no failure: it then takes slots_enter_slowly. */
INLINE bool slots_try_enter(napi_env env, container *c, slots_access *access) {
    uint32_t holders = (uint32_t)LOAD_RELAXED(&c->mod_record);
    if (UNLIKELY(cell_has(c, OBJECT_CONTENTS_FROZEN))) return false;
    if (LIKELY(holders == 0)) {
        *access = (slots_access){SLOTS_ALONE, 0};
        return env_mutator(env)->is_alone;
    }
    if (holders != OPEN_MARK) {
        access->way = SLOTS_CLAIMED;
        return access_try_write(env, c, ACCESS_BRIEF, &access->seen);
    }
    if (!access_keeps_mark(env)) return false;
    *access = (slots_access){SLOTS_OPEN, 0};
    STORE_RELAXED(&env->storing_in, c);
    atomic_signal_fence(memory_order_seq_cst); /* whoever closes it makes this a real fence */
    if (LIKELY((uint32_t)LOAD_ACQUIRE(&c->mod_record) == OPEN_MARK)) return true;
    STORE_RELEASE(&env->storing_in, NULL);
    return false;
}

bool slots_enter_slowly(napi_env env, container *c, slots_access *access);

INLINE void slots_leave(napi_env env, container *c, slots_access access) {
    if (access.way == SLOTS_CLAIMED) access_end_write(c, access.seen);
    if (access.way == SLOTS_OPEN) STORE_RELEASE(&env->storing_in, NULL);
}

/* Writes what has been admitted, if the slot holds `expected`. An empty one holds undefined. */
INLINE bool slots_update(napi_env env, slots_access access, const void *holder, slot *place,
                         value expected, value v) {
    if (expected != SLOT_ANYTHING) {
        value found = slot_load(place);
        if (UNLIKELY(found != expected) && (found != VALUE_EMPTY || expected != VALUE_UNDEFINED))
            return false;
        if (access.way == SLOTS_OPEN) return heap_update(env_mutator(env), holder, place, found, v);
    }
    env_store(env, holder, place, v);
    return true;
}

/* As access_unchanged, after reading several elements: an open container counts no writes. */
INLINE bool access_all_unchanged(const container *c, uint64_t stamp) {
    return (uint32_t)LOAD_ACQUIRE(&c->mod_record) != OPEN_MARK && access_unchanged(c, stamp);
}
