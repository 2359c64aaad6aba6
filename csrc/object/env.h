/*
 * Envs: a stack of local handles and a pending exception, over a realm and a runner.
 *
 * - A realm owns local objects, references and finalizers. A runner is a mutator with its caches.
 *   An ordinary env owns one of each; a continuation's env shares a runner, and perhaps a realm.
 * - One thread at a time uses an env and all that share its realm or runner. Nothing is in
 *   thread-local storage, and the collector never reads a C stack.
 * - A callback may switch C stacks, so whatever outlasts one is either in a strand (strands.h) or
 *   off the stack and in no order.
 * - The collector reads an env's fields, so they change only while its mutator is running.
 * - A deep stack of locals is traced after the opening pause. Those below `untraced` may be read
 * and popped meanwhile, but locals_claim comes before one is overwritten.
 * - An env's memory is never freed. A destroyed one has the dead mutator, so calls on it fail.
 */
#pragma once

#include <sched.h>

#include "heap/allocate.h"
#include "heap/barrier.h"
#include "heap/sleepers.h"
#include "object/references.h"
#include "object/value.h"

enum {
    PROPERTY_CACHE_SIZE = 256,
    NAME_CACHE_SIZE = 128,
    LAYOUT_CACHE_SIZE = 64,
    MAX_REALM_PARTS = 20,
    MAX_LOCAL_INTRINSICS = 96
};

/* Caches hold bare values, so a runner empties them when it finds that a cycle has begun. */
typedef struct {
    struct property_cache_entry {
        uint64_t shape_id;
        value key;
        const struct property *found;
    } properties[PROPERTY_CACHE_SIZE];
    const struct string *names[NAME_CACHE_SIZE]; /* by the address of a C string */
    const struct string *characters[128];        /* of ASCII, for compiled code */
    struct layout_cache_entry {
        const struct shape *root;
        struct shape *whole;
    } layouts[LAYOUT_CACHE_SIZE]; /* by the keys that lead from one to the other */
} lookup_caches;

INLINE size_t cache_position(uint64_t word, size_t cache_size) {
    return (word * GOLDEN_RATIO >> 40) % cache_size;
}

typedef struct {
    mutator mutator;
    lookup_caches caches;
} runner;

/* Natives that are armed, and held weakly (object/native.h). Each list has the newest first. */
typedef struct {
    struct native *fresh, *oldest_fresh; /* armed since clearing last began */
    /* The rest are the collector's. */
    struct native *older, **unchecked;
    struct native *fallen, *first_fallen; /* local ones, which will be due when clearing ends */
    chore clearing, keeping_due;
} armed_list;

typedef struct realm {
    reference_table references;
    armed_list natives;
    struct native *due_natives; /* local ones whose owners have died */
    bool has_had_natives;
    bool finalizing;
    bool closing;
    /* Called in a pause that leaves due natives, to wake the realm. Set it while running. */
    void (*on_finalizers_due)(struct realm *owner);
    size_t abandoned_scopes;
    void *parts[MAX_REALM_PARTS];
    value intrinsics[MAX_LOCAL_INTRINSICS];
} realm;

typedef struct {
    value content;
    uint64_t token;
} local;

typedef struct {
    uint64_t token;
    uint32_t top;
    enum { SCOPE_PLAIN, SCOPE_ESCAPABLE, SCOPE_ESCAPED } state;
} handle_scope;

/* A container's scope (containers/access.h). It is open while `held` is set. */
typedef struct access_record {
    void *held;
    const void *reader;  /* its thread; NULL for a writer */
    uint64_t release_to; /* for a writer */
    struct access_record *next_idle, *next;
} access_record;

/* Stacks of one family take turns. An env that goes to another family has only moved. */
typedef struct {
    uint64_t family;
    const void *stack; /* NULL if it is not known */
} stack_name;

/* What a device would take an ordinary env for. */
typedef enum {
    ENV_OF_NATIVE_THREAD,
    ENV_OF_SCRIPT_THREAD, /* Python's, or a worker's */
    ENV_FINALIZING,       /* the one that shared finalizers get */
} env_role;
/* What the collector needs for an env. It is apart, since the env's own memory is never freed. */
typedef struct {
    napi_env env;
    napi_env *link; /* to it, in the list of all */
    napi_env next_awake, *link_awake;
    chore locals;
    sleeper sleep;
} env_tracing;

struct napi_env__ {
    runner *runner;
    local *locals;
    uint32_t top, capacity;
    uint32_t serial;
    bool out_of_memory; /* why the current call is failing; the API reports and clears it */
    bool owns_runner, owns_realm;
    bool has_own_stack; /* stack_floor and stack_span are fixed, not those of the thread */
    value exception;
    _Atomic(mutator *) entrance; /* the runner's, or one that sends every entry to env_attend */
    uint32_t untraced;
    napi_extended_error_info last_error;
    struct napi_callback_info__ *call; /* the innermost */
    realm *realm;
    handle_scope *scopes;
    uint32_t scope_count, scope_capacity;
    uint32_t keeping_calls;            /* counts the API calls that may have kept a value */
    uint32_t first_hole;               /* where to look for a deleted local */
    uintptr_t stack_floor, stack_span; /* calls are allowed while the stack pointer is in here */
    value held_text;                   /* the string whose bytes a binding was last given */
    access_record *idle_accesses, *accesses; /* the second lists them all */
    struct strands *strands;                 /* NULL until a second stack has used the env */
    stack_name user;                         /* whose locals, scopes and frames those above are */
    void *host_data;
    _Atomic bool is_plain;    /* it is alive, and not watched (object/strict.h) */
    _Atomic bool is_ordinary; /* as `owns_runner`, for other threads */
    _Atomic(env_role) role;
    _Atomic uint64_t thread; /* its maker's, or see object/strict.h; 0 once it is destroyed */
    napi_env next;
    env_tracing *tracing;
    /* These come last, since they outlast the env. */
    _Atomic bool storage_locked;      /* see env_lock_storage */
    _Atomic(const void *) storing_in; /* see containers/access_slots.h */
    napi_env older_memory;
};

/*
 * Held to move or free an env's locals or realm, and to read them from a thread that may no longer
 * be the env's user (object/env_search.h). Its holder reaches no safepoint.
 */
INLINE void env_lock_storage(napi_env env) {
    while (UNLIKELY(atomic_exchange_explicit(&env->storage_locked, true, memory_order_acquire)))
        sched_yield();
}
INLINE void env_unlock_storage(napi_env env) { STORE_RELEASE(&env->storage_locked, false); }

INLINE mutator *env_mutator(napi_env env) { return &env->runner->mutator; }

INLINE void env_set_runner(napi_env env, runner *on) {
    env->runner = on;
    STORE_RELAXED(&env->entrance, &on->mutator);
}

bool env_attend(napi_env env, mutator_state state) ARK_PRIVATE(env_attend);

/* As mutator_enter and mutator_resume, after host code, which may have switched stacks. */
INLINE bool env_enter(napi_env env) {
    return mutator_start(LOAD_RELAXED(&env->entrance), MUTATOR_FRESH) ||
           env_attend(env, MUTATOR_FRESH);
}
INLINE void env_resume(napi_env env) {
    if (!mutator_start(LOAD_RELAXED(&env->entrance), MUTATOR_COMMITTED))
        (void)env_attend(env, MUTATOR_COMMITTED);
}

/* Gives false, to be returned. */
INLINE bool env_out_of_memory(napi_env env) {
    env->out_of_memory = true;
    return false;
}

/* After an allocation that could be done without. */
INLINE void env_forget_refusal(napi_env env) {
    env->out_of_memory = env_mutator(env)->refused = false;
}

/* Where nobody is left to catch it, as while a realm closes. */
INLINE void env_forget_failure(napi_env env) {
    env->exception = VALUE_EMPTY;
    env->out_of_memory = false;
}

INLINE void *env_allocate(napi_env env, size_t size, cell_contents contents) {
    void *fresh = heap_allocate(env_mutator(env), size, contents);
    if (UNLIKELY(fresh == NULL)) env_out_of_memory(env);
    return fresh;
}

INLINE void *env_allocate_zeroed(napi_env env, size_t size, cell_contents contents) {
    void *fresh = heap_allocate_zeroed(env_mutator(env), size, contents);
    if (UNLIKELY(fresh == NULL)) env_out_of_memory(env);
    return fresh;
}

/* Working memory, 8-aligned, that needs no freeing. It is gone at the next safepoint. */
INLINE void *env_scratch(napi_env env, size_t count, size_t item_size) {
    size_t size;
    return env_allocate(
        env, __builtin_mul_overflow(count, item_size, &size) ? SIZE_MAX : LARGER(size, 1), LEAF);
}

INLINE void env_store(napi_env env, const void *holder, slot *place, value v) {
    heap_store(env_mutator(env), holder, place, v);
}

/* A safepoint for long loops: root what you hold first. */
INLINE void env_poll(napi_env env) { mutator_poll(env_mutator(env)); }

/*
 * How an operation on many items goes. In steps, it is a safepoint once it has done so many, so its
 * caller roots what it holds and has no scope that others wait for.
 */
typedef enum { IN_ONE_GO, IN_STEPS } bulk_pace;
enum { ITEMS_BETWEEN_POLLS = 2048 };

/* For each turn of such a loop. */
INLINE void env_pace(napi_env env, bulk_pace pace, size_t turn) {
    if (UNLIKELY(turn % ITEMS_BETWEEN_POLLS == ITEMS_BETWEEN_POLLS - 1) && pace == IN_STEPS)
        env_poll(env);
}

/* An ordinary env, or NULL if there is no memory. The caller is not running. */
napi_env env_new(void);
/* An env on the runner of `host`, which is running. It uses the host's realm or has its own. */
napi_env env_new_guest(napi_env host, bool own_realm);
/* Closes the realm first, if the env owns it. The env's mutator is not running. */
void env_destroy(napi_env env);
/* The caller is not running. */
bool env_exists(napi_env env);
/* Watches all ordinary envs, or none. The caller is not running. */
void envs_follow_strict_mode(void);
/* For one that has had an entrance of its own. Its mutator is running. */
void env_restore_entrance(napi_env env);
typedef struct {
    size_t of_native_threads;
    bool has_one_here; /* one of those, or one that is in a call, belongs to the calling thread */
} runtime_count;
/* The caller is not running. */
runtime_count envs_count_runtimes(void);
/* All envs, while the world is stopped. */
napi_env env_list(void);
/* Where that list starts, for debuggers. */
extern napi_env *const env_list_place;
/* Those that do not sleep, by env_next_awake. Only they can have work for the collector's clients.
 */
napi_env env_list_awake(void);
INLINE napi_env env_next_awake(napi_env env) { return env->tracing->next_awake; }
/*
 * For a guest, while its host is running. Until it is woken nobody uses it, and pauses may pass it
 * over.
 */
void env_let_sleep(napi_env env);
void env_wake(napi_env env);
/* The memory of every env that there has been, by `older_memory`. Any thread may walk it. */
napi_env env_memories(void);
