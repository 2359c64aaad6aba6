#include "object/env.h"

#include <stdlib.h>

#include "heap/collector.h"
#include "heap/os.h"
#include "object/handles.h"
#include "object/realm.h"
#include "object/strands.h"
#include "object/strict.h"

/* A destroyed env is not reused until this many more have been, so a late call finds it dead. */
enum { QUARANTINE = 256 };
/* Sleeping takes locks, which is not worth it while a pause has few envs to look at. */
enum { MOST_AWAKE = 32 };

static struct {
    pthread_mutex_t lock; /* taken while running, or under the world's lock */
    napi_env live, awake;
    _Atomic size_t awake_count;
    napi_env oldest_dead, *newest_dead_link;
    size_t dead_count;
    _Atomic(napi_env) memories;
} envs = {.lock = PTHREAD_MUTEX_INITIALIZER, .newest_dead_link = &envs.oldest_dead};

static runner *dead_runner(void) { return (runner *)&dead_mutator; }

napi_env env_list(void) { return envs.live; }
napi_env *const env_list_place = &envs.live;

napi_env env_list_awake(void) { return envs.awake; }

static void list_as_awake(napi_env env) {
    env->tracing->next_awake = envs.awake;
    env->tracing->link_awake = &envs.awake;
    if (envs.awake != NULL) envs.awake->tracing->link_awake = &env->tracing->next_awake;
    envs.awake = env;
    STORE_RELAXED(&envs.awake_count, LOAD_RELAXED(&envs.awake_count) + 1);
}

static void unlist_as_awake(napi_env env) {
    const env_tracing *its = env->tracing;
    *its->link_awake = its->next_awake;
    if (its->next_awake != NULL) its->next_awake->tracing->link_awake = its->link_awake;
    STORE_RELAXED(&envs.awake_count, LOAD_RELAXED(&envs.awake_count) - 1);
}

napi_env env_memories(void) { return atomic_load(&envs.memories); }

static napi_env new_memory(void) {
    napi_env env = calloc(1, sizeof *env);
    if (env == NULL) return NULL;
    env->older_memory = env_memories();
    atomic_store(&envs.memories, env);
    return env;
}

static napi_env take_memory(void) {
    if (envs.dead_count <= QUARANTINE) return new_memory();
    napi_env env = envs.oldest_dead;
    envs.oldest_dead = env->next;
    envs.dead_count--;
    return env;
}

/* The entrance of the envs that strict mode watches. */
static mutator checkpoint = {.attention = ATTENTION_DEAD};

/* Under the lock. An env with several stacks keeps its own entrance, which does as well. */
static void follow_strict_mode(napi_env env) {
    bool watches = strict_is_on();
    mutator *from = watches ? env_mutator(env) : &checkpoint;
    env->is_plain = !watches;
    atomic_compare_exchange_strong(&env->entrance, &from, watches ? &checkpoint : env_mutator(env));
}

void env_restore_entrance(napi_env env) {
    pthread_mutex_lock(&envs.lock);
    env->entrance = env_mutator(env);
    if (env->is_ordinary) follow_strict_mode(env);
    pthread_mutex_unlock(&envs.lock);
}

static void lock_from_outside(void) {
    world_lock();
    pthread_mutex_lock(&envs.lock);
}

static void unlock_from_outside(void) {
    pthread_mutex_unlock(&envs.lock);
    world_unlock();
}

void envs_follow_strict_mode(void) {
    lock_from_outside();
    for (napi_env env = envs.live; env != NULL; env = env->next)
        if (env->is_ordinary) follow_strict_mode(env);
    unlock_from_outside();
}

runtime_count envs_count_runtimes(void) {
    runtime_count count = {0};
    lock_from_outside();
    for (napi_env env = envs.live; env != NULL; env = env->next) {
        if (!env->is_ordinary) continue;
        bool is_native = env->role == ENV_OF_NATIVE_THREAD;
        count.of_native_threads += is_native;
        count.has_one_here |=
            env->thread == strict_this_thread() && (is_native || env->call != NULL);
    }
    unlock_from_outside();
    return count;
}

static void overwrite(napi_env env, const struct napi_env__ *with) {
    env_lock_storage(env);
    memcpy(env, with, offsetof(struct napi_env__, storage_locked));
    env_unlock_storage(env);
}

/* The runner is running. With no `host_realm` realm, the env gets its own. */
static napi_env add_env(runner *on, realm *host_realm) {
    realm *own = host_realm == NULL ? calloc(1, sizeof *own) : NULL;
    env_tracing *tracing = host_realm != NULL || own != NULL ? malloc(sizeof *tracing) : NULL;
    pthread_mutex_lock(&envs.lock);
    napi_env env = tracing != NULL ? take_memory() : NULL;
    if (env != NULL) {
        *tracing = (env_tracing){.env = env, .link = &envs.live};
        overwrite(env, &(struct napi_env__){.runner = on,
                                            .entrance = &on->mutator,
                                            .serial = token_first_serial(),
                                            .is_plain = true,
                                            .thread = strict_this_thread(),
                                            .owns_realm = own != NULL,
                                            .realm = own != NULL ? own : host_realm,
                                            .next = envs.live,
                                            .tracing = tracing});
        if (env->next != NULL) env->next->tracing->link = &env->next;
        envs.live = env;
        list_as_awake(env);
    }
    pthread_mutex_unlock(&envs.lock);
    if (env != NULL) return env;
    free(own);
    free(tracing);
    return NULL;
}

static void empty_caches(mutator *m) { memset(&((runner *)m)->caches, 0, sizeof(lookup_caches)); }

napi_env env_new(void) {
    runner *own = calloc(1, sizeof *own);
    if (own == NULL) return NULL;
    own->mutator.forget_cells = empty_caches;
    mutator_register(&own->mutator);
    mutator_enter(&own->mutator);
    napi_env env = add_env(own, NULL);
    if (env != NULL) {
        env->is_ordinary = env->owns_runner = true;
        env_restore_entrance(env);
    }
    mutator_leave(&own->mutator);
    if (env == NULL) {
        mutator_unregister(&own->mutator);
        free(own);
    }
    return env;
}

napi_env env_new_guest(napi_env host, bool own_realm) {
    napi_env env = heap_may_malloc(env_mutator(host))
                       ? add_env(host->runner, own_realm ? NULL : host->realm)
                       : NULL;
    if (env == NULL) env_out_of_memory(host);
    return env;
}

static void retire(napi_env env) {
    pthread_mutex_lock(&envs.lock);
    *env->tracing->link = env->next;
    if (env->next != NULL) env->next->tracing->link = env->tracing->link;
    unlist_as_awake(env);
    free(env->tracing);
    overwrite(env, &(struct napi_env__){.runner = dead_runner(), .entrance = &dead_mutator});
    *envs.newest_dead_link = env;
    envs.newest_dead_link = &env->next;
    envs.dead_count++;
    pthread_mutex_unlock(&envs.lock);
}

void env_destroy(napi_env env) {
    if (env->owns_realm) realm_close(env);
    runner *on = env->runner;
    bool owns_runner = env->owns_runner;
    mutator_enter(&on->mutator);
    strands_drop(env);
    locals_claim(env, 0);
    env_lock_storage(env);
    if (env->owns_realm) realm_free(env->realm);
    env->realm = NULL;
    env_unlock_storage(env);
    free(env->locals);
    free(env->scopes);
    for (access_record *record; (record = env->accesses) != NULL; free(record))
        env->accesses = record->next;
    retire(env);
    mutator_leave(&on->mutator);
    if (owns_runner) {
        mutator_unregister(&on->mutator);
        free(on);
    }
}

bool env_exists(napi_env env) {
    lock_from_outside();
    napi_env found = envs.live;
    while (found != NULL && found != env) found = found->next;
    unlock_from_outside();
    return found != NULL;
}

static void trace_all_but_locals(napi_env env, tracer *t) {
    trace_roots_as(t, "pending exception", env);
    trace_value(t, env->exception);
    trace_roots_as(t, "runtime", env);
    trace_value(t, env->held_text);
    for (const access_record *record = env->accesses; record != NULL; record = record->next)
        trace_cell(t, record->held);
    for (unsigned i = 0; env->owns_realm && i < MAX_LOCAL_INTRINSICS; i++)
        trace_value(t, env->realm->intrinsics[i]);
}

static void trace_envs(tracer *t) {
    for (napi_env env = envs.awake; env != NULL; env = env_next_awake(env)) {
        locals_begin_tracing(env, t);
        trace_all_but_locals(env, t);
        trace_roots_as(t, "reference", env);
        if (env->owns_realm) references_trace(&env->realm->references, t);
    }
}

static size_t trace_sleeping_env(const sleeper *s, size_t part, tracer *t) {
    napi_env env = CHORE_OWNER(env_tracing, sleep, s)->env;
    if (part == 0) trace_all_but_locals(env, t);
    return locals_trace_part(env, env->locals, env->top, part, t);
}

/* Whether the collector has no more to do there than to trace its intrinsics. */
static bool is_bare(const realm *owner) {
    for (unsigned i = 0; i < MAX_REALM_PARTS; i++)
        if (owner->parts[i] != NULL) return false;
    return owner->references.used == 0 && !owner->has_had_natives;
}

void env_let_sleep(napi_env env) {
    if (LOAD_RELAXED(&envs.awake_count) <= MOST_AWAKE || (env->owns_realm && !is_bare(env->realm)))
        return;
    locals_claim(env, 0);
    os_lock_briefly(&envs.lock);
    unlist_as_awake(env);
    pthread_mutex_unlock(&envs.lock);
    sleeper_lie_down(&env->tracing->sleep, trace_sleeping_env);
}

void env_wake(napi_env env) {
    if (!sleeper_is_asleep(&env->tracing->sleep)) return;
    sleeper_wake(&env->tracing->sleep);
    os_lock_briefly(&envs.lock);
    list_as_awake(env);
    pthread_mutex_unlock(&envs.lock);
}

static void clear_weak_references(void) {
    for (napi_env env = envs.awake; env != NULL; env = env_next_awake(env))
        if (env->owns_realm) references_clear_dead(&env->realm->references);
}

/* A thread that was probing an env does not exist in the child of a fork. */
static void unlock_all_storage(void) {
    for (napi_env env = envs.live; env != NULL; env = env->next) env_unlock_storage(env);
    for (napi_env env = envs.oldest_dead; env != NULL; env = env->next) env_unlock_storage(env);
}

AT_LOAD void register_envs(void) {
    pthread_atfork(NULL, NULL, unlock_all_storage);
    static heap_client client = {.trace_roots = trace_envs,
                                 .begin_clearing = clear_weak_references};
    heap_add_client(&client);
}
