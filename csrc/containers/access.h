/*
 * The concurrent-access scope: shared containers never wait, they fail fast.
 *
 * - One word counts readers in its low 30 bits, marks a writer in bit 31, and counts finished
 *   writes above that. A writer needs the low half to be zero; a reader needs no writer.
 * - With no readers, their bits may hold the mark of a bias (access_bias.h), which changes what a
 *   scope costs and nothing else. A callback still conflicts with the call that runs it.
 * - A read of one element counts nothing. It looks at the word before and after instead.
 * - A scope only reports races. Backing stores carry their own bounds, so memory is safe without
 *   it.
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

#define ACCESS_WRITER (UINT64_C(1) << 31)
#define ACCESS_WRITE (UINT64_C(1) << 32) /* one that has finished */

typedef struct access_scope {
    napi_env env;
    container *held;
    bool writes;
    uint64_t release_to; /* for a writer */
    /* For a reader. */
    struct access_scope *outer;
    const void *thread;
} access_scope;

INLINE bool access_conflict(napi_env env) {
    return throw_business_error(env, BUSINESS_CONCURRENT_MODIFICATION,
                                ark_cause_concurrent_modification,
                                "Concurrent modification exception");
}

/* Adds a reader or the writer to the word, unless it has `obstacles`. Gives what it had before. */
INLINE bool access_claim(napi_env env, container *c, uint32_t claim, uint32_t obstacles,
                         uint64_t *seen) {
    do {
        while (UNLIKELY(*seen & (obstacles | BIAS_MARK))) {
            if ((*seen & (ACCESS_WRITER | BIAS_MARK)) != BIAS_MARK) return access_conflict(env);
            bias_revoke(env, &c->mod_record, (uint32_t)*seen);
            *seen = LOAD_RELAXED(&c->mod_record);
        }
    } while (!atomic_compare_exchange_weak(&c->mod_record, seen, *seen + claim));
    return true;
}

INLINE bool access_read(napi_env env, container *c, access_scope *scope) {
    if (cell_has(c, CELL_LOCAL | OBJECT_CONTENTS_FROZEN)) return true;
    uint64_t seen = LOAD_RELAXED(&c->mod_record);
    if (!access_claim(env, c, 1, ACCESS_WRITER, &seen)) return false;
    *scope = (access_scope){env, c, .outer = env->readers, .thread = __builtin_thread_pointer()};
    env->readers = scope;
    env->open_accesses++;
    return true;
}

/*
 * The write scope for a few stores, with no call or safepoint among them, if it costs no locked
 * instruction. False is no failure: it then takes access_write.
 */
INLINE bool access_write_briefly(napi_env env, container *c, uint64_t *seen) {
    *seen = LOAD_RELAXED(&c->mod_record);
    return !cell_has(c, OBJECT_CONTENTS_FROZEN) &&
           bias_claim(env, &c->mod_record, *seen, *seen | ACCESS_WRITER);
}
INLINE void access_end_brief(container *c, uint64_t seen) {
    STORE_RELEASE(&c->mod_record, seen + ACCESS_WRITE);
}

INLINE bool access_write(napi_env env, container *c, access_scope *scope) {
    if (!contents_admit(env, c)) return false;
    if (object_is_local(c)) return true;
    uint64_t seen;
    if (!access_write_briefly(env, c, &seen)) {
        if (!access_claim(env, c, ACCESS_WRITER, UINT32_MAX, &seen)) return false;
        FENCE(memory_order_release); /* whoever sees one of the changes also sees the claim */
        if (UNLIKELY((seen / ACCESS_WRITE + 1) % BIAS_WRITES == 0)) seen |= bias_mark_for(env);
    }
    *scope =
        (access_scope){.env = env, .held = c, .writes = true, .release_to = seen + ACCESS_WRITE};
    env->open_accesses++;
    return true;
}

INLINE void access_end(access_scope *scope) {
    if (scope->held == NULL) return;
    if (scope->writes) {
        STORE_RELEASE(&scope->held->mod_record, scope->release_to);
    } else {
        atomic_fetch_sub_explicit(&scope->held->mod_record, 1, memory_order_release);
        access_scope **link = &scope->env->readers;
        while (UNLIKELY(*link != scope)) link = &(*link)->outer;
        *link = scope->outer;
    }
    scope->env->open_accesses--;
    scope->held = NULL;
}

/* Each holds a scope on a rooted container until the block ends, or makes the function fail. */
#define ACCESS_SCOPE(name) __attribute__((cleanup(access_end))) access_scope name = {0}
#define READ_SCOPE(env, c)                                                                         \
    ACCESS_SCOPE(read_scope);                                                                      \
    if (!access_read(env, (container *)(c), &read_scope)) return 0
#define WRITE_SCOPE(env, c)                                                                        \
    ACCESS_SCOPE(write_scope);                                                                     \
    if (!access_write(env, (container *)(c), &write_scope)) return 0

/* For a read of one element: take a stamp before, and check it after. */
INLINE uint64_t access_stamp(const container *c) {
    return LOAD_ACQUIRE(&c->mod_record) / ACCESS_WRITER;
}
INLINE bool access_unchanged(const container *c, uint64_t stamp) {
    FENCE(memory_order_acquire); /* pairs with the writer's, whatever the loads in between */
    return stamp % 2 == 0 && access_stamp(c) == stamp;
}
