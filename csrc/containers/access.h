/*
 * The concurrent-access scope: a shared container fails fast, and waits only for brief holders.
 *
 * - One word counts readers in its low 30 bits, marks a writer in bit 31, and counts finished
 *   writes above that. A writer needs the low half to be zero; a reader needs no writer.
 * - A holder has a manner. One that is not ACCESS_LONG reaches no safepoint and takes no other
 *   scope, so it is safe to wait for while running.
 * - With no readers, their bits may hold a mark (access_bias.h, access_slots.h), which changes what
 *   a scope costs and nothing else. A callback still conflicts with the call that runs it.
 * - A read of one element counts nothing. It looks at the word before and after instead.
 * - A scope only reports races. Backing stores carry their own bounds, so memory is safe without
 *   it.
 * - An env lists its scopes off the C stack and in no order, since a callback may switch stacks.
 * - A forked child forgets the readers of the threads that it lost. Their writers it keeps, since
 *   those containers may be half changed.
 * - Local containers take no scope: their algorithms must survive a callback that changes them.
 */
#pragma once

#include "containers/access_bias.h"
#include "object/store.h"

typedef struct {
    object base;
    _Atomic uint64_t mod_record;
} container;

/* The upper 8 of the readers' bits count the brief readers, or else give the writer's manner. */
typedef enum {
    ACCESS_LONG = 0,        /* whoever meets it fails */
    ACCESS_BRIEF = 1 << 22, /* whoever meets it waits: Python's calls on one element, and atomics */
    ACCESS_SHORT = 2 << 22, /* only the brief wait for it: the C API's writes of one element */
} access_manner;

#define ACCESS_MANNERS (UINT32_C(0xFF) << 22)
#define ACCESS_WRITER (UINT64_C(1) << 31)
#define ACCESS_WRITE (UINT64_C(1) << 32) /* one that has finished */

typedef struct access_scope {
    napi_env env;
    access_record *record; /* NULL unless it was opened */
} access_scope;

COLD bool access_add_record(napi_env env) ARK_PRIVATE(access_add_record);
bool access_is_open(napi_env env);
/* Ends the scopes of stacks that may never run again. If one does, its own end changes nothing. */
void access_abandon_all(napi_env env);

/* Before a claim, so that nothing can fail after it. */
INLINE bool access_reserve(napi_env env) {
    return LIKELY(env->idle_accesses != NULL) || access_add_record(env);
}

INLINE access_record *access_open(napi_env env, container *c, access_scope *scope) {
    access_record *record = env->idle_accesses;
    env->idle_accesses = record->next_idle;
    record->held = c;
    *scope = (access_scope){env, record};
    return record;
}

INLINE bool access_conflict(napi_env env) {
    return throw_business_error(env, BUSINESS_CONCURRENT_MODIFICATION,
                                ark_cause_concurrent_modification,
                                "Concurrent modification exception");
}

/*
 * Deals with what stands in the way of `claim` in `seen`: removes a mark, or waits for the word to
 * change. False if it is a conflict.
 */
COLD bool access_make_way(napi_env env, container *c, uint32_t claim, uint64_t seen)
    ARK_PRIVATE(access_make_way);

/* Adds a reader or the writer to the word, unless it has `obstacles`. Gives what it had before. */
INLINE bool access_claim(napi_env env, container *c, uint32_t claim, uint32_t obstacles,
                         uint64_t *seen) {
    do {
        while (UNLIKELY(*seen & (obstacles | BIAS_MARK))) {
            if (!access_make_way(env, c, claim, *seen)) return false;
            *seen = LOAD_RELAXED(&c->mod_record);
        }
    } while (!atomic_compare_exchange_weak(&c->mod_record, seen, *seen + claim));
    return true;
}

INLINE bool access_read(napi_env env, container *c, access_scope *scope) {
    if (cell_has(c, CELL_LOCAL | OBJECT_CONTENTS_FROZEN)) return true;
    uint64_t seen = LOAD_RELAXED(&c->mod_record);
    if (!access_reserve(env) || !access_claim(env, c, 1, ACCESS_WRITER, &seen)) return false;
    access_open(env, c, scope)->reader = __builtin_thread_pointer();
    return true;
}

/* A mark costs more than a solo, so a brief caller works toward one, and then removes the mark. */
INLINE bool access_keeps_mark(napi_env env) {
    if (env_mutator(env)->is_alone) return false;
    solo_count(env_mutator(env));
    return true;
}

/*
 * Claims a shared container for writing if that costs no locked instruction. False is no failure:
 * it then takes access_write. `*seen` is for access_end_write.
 */
INLINE bool access_try_write(napi_env env, container *c, access_manner manner, uint64_t *seen) {
    *seen = LOAD_RELAXED(&c->mod_record);
    uint64_t claimed = *seen | ACCESS_WRITER | manner;
    if (UNLIKELY(cell_has(c, CELL_LOCAL | OBJECT_CONTENTS_FROZEN))) return false;
    if ((uint32_t)*seen != 0)
        return (manner != ACCESS_BRIEF || access_keeps_mark(env)) &&
               bias_claim(env, &c->mod_record, *seen, claimed);
    if (!env_mutator(env)->is_alone) return false;
    STORE_RELAXED(&c->mod_record, claimed);
    return true;
}
INLINE void access_end_write(container *c, uint64_t seen) {
    STORE_RELEASE(&c->mod_record, seen + ACCESS_WRITE);
}

/* The same whatever it costs, for a container that is neither local nor frozen. */
INLINE bool access_claim_write(napi_env env, container *c, access_manner manner, uint64_t *seen) {
    if (access_try_write(env, c, manner, seen)) return true;
    if (manner == ACCESS_BRIEF) solo_count(env_mutator(env));
    if (!access_claim(env, c, ACCESS_WRITER | manner, UINT32_MAX, seen)) return false;
    FENCE(memory_order_release); /* whoever sees one of the changes also sees the claim */
    if (UNLIKELY((*seen / ACCESS_WRITE + 1) % BIAS_WRITES == 0)) *seen |= bias_mark_for(env);
    return true;
}

INLINE bool access_write(napi_env env, container *c, access_scope *scope) {
    if (!contents_admit(env, c)) return false;
    if (object_is_local(c)) return true;
    if (!access_reserve(env)) return false;
    uint64_t seen;
    if (!access_claim_write(env, c, ACCESS_LONG, &seen)) return false;
    access_record *record = access_open(env, c, scope);
    record->reader = NULL;
    record->release_to = seen + ACCESS_WRITE;
    return true;
}

INLINE void access_release(access_record *record) {
    container *c = record->held;
    if (UNLIKELY(c == NULL)) return;
    record->held = NULL;
    if (record->reader == NULL) {
        STORE_RELEASE(&c->mod_record, record->release_to);
    } else {
        atomic_fetch_sub_explicit(&c->mod_record, 1, memory_order_release);
    }
}

INLINE void access_end(access_scope *scope) {
    access_record *record = scope->record;
    if (record == NULL) return;
    access_release(record);
    record->next_idle = scope->env->idle_accesses;
    scope->env->idle_accesses = record;
    scope->record = NULL;
}

/* Each holds a scope on a rooted container until the block ends, or makes the function fail. */
#define ACCESS_SCOPE(name) __attribute__((cleanup(access_end))) access_scope name = {0}
#define READ_SCOPE(env, c)                                                                         \
    ACCESS_SCOPE(read_scope);                                                                      \
    if (!access_read(env, (container *)(c), &read_scope)) return 0
#define WRITE_SCOPE(env, c)                                                                        \
    ACCESS_SCOPE(write_scope);                                                                     \
    if (!access_write(env, (container *)(c), &write_scope)) return 0

/* A scope that is not long. Nothing can interrupt it, so its env keeps no record of it. */
typedef struct {
    container *held;
    uint64_t seen;
} quick_scope;

INLINE bool access_write_quickly(napi_env env, container *c, access_manner manner,
                                 quick_scope *scope) {
    if (!contents_admit(env, c)) return false;
    if (object_is_local(c)) return true;
    if (!access_claim_write(env, c, manner, &scope->seen)) return false;
    scope->held = c;
    return true;
}
INLINE void access_end_quick(quick_scope *scope) {
    if (scope->held != NULL) access_end_write(scope->held, scope->seen);
}

/* Keeps writers out for an atomic change of one element. `*held` starts as NULL. */
INLINE bool access_read_briefly(napi_env env, container *c, container **held) {
    enum { CROWDED = ACCESS_BRIEF << 7 };
    if (cell_has(c, CELL_LOCAL | OBJECT_CONTENTS_FROZEN)) return true;
    uint64_t seen = LOAD_RELAXED(&c->mod_record);
    if (!access_claim(env, c, ACCESS_BRIEF, ACCESS_WRITER | CROWDED, &seen)) return false;
    *held = c;
    return true;
}
INLINE void access_end_brief_read(container **held) {
    if (*held != NULL)
        atomic_fetch_sub_explicit(&(*held)->mod_record, ACCESS_BRIEF, memory_order_release);
}

#define QUICK_WRITE_SCOPE(env, c, manner)                                                          \
    __attribute__((cleanup(access_end_quick))) quick_scope write_scope = {0};                      \
    if (!access_write_quickly(env, (container *)(c), manner, &write_scope)) return 0
#define BRIEF_READER(name) __attribute__((cleanup(access_end_brief_read))) container *name = NULL

/* For a read of one element: take a stamp before, and check it after. */
INLINE uint64_t access_stamp(const container *c) {
    return LOAD_ACQUIRE(&c->mod_record) / ACCESS_WRITER;
}
INLINE bool access_unchanged(const container *c, uint64_t stamp) {
    FENCE(memory_order_acquire); /* pairs with the writer's, whatever the loads in between */
    return stamp % 2 == 0 && access_stamp(c) == stamp;
}
/* After a read that a write has overlapped: true once it may be tried again, or a conflict. */
INLINE bool access_await_writer(napi_env env, const container *c, access_manner manner) {
    uint64_t seen = LOAD_RELAXED(&c->mod_record);
    return !(seen & ACCESS_WRITER) || access_make_way(env, (container *)c, manner, seen);
}
