#include "object/env_search.h"

#include "heap/os.h"

enum { KNOWN_ENVS = 8, FIRST_REACH = 1 << 20 };

typedef struct {
    napi_env env;
    uint32_t reach; /* how far behind the env's serial its tokens have been found */
    bool noted;
} known_env;

/* The latest first. */
static _Thread_local known_env known[KNOWN_ENVS];

/* An env's memory is never freed, and these only guess: the races are harmless. */
#define RACY __attribute__((no_sanitize("thread"))) static inline

RACY bool is_alive(napi_env env) { return env->realm != NULL; }

RACY uint32_t age_in(napi_env env, uint64_t token) {
    return env->serial - (uint32_t)(token >> TOKEN_INDEX_BITS);
}

RACY bool is_calling_here(napi_env env) {
    if (env->call == NULL) return false;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0), low, high;
    if (env->has_own_stack) return here - env->stack_floor < env->stack_span;
    os_stack_bounds(&low, &high);
    return env->stack_floor - low < high - low && here - low < high - low;
}

/* The env's user may be pushing or popping locals, but only a live handle's token can match. */
RACY value read_handle(napi_env env, napi_value handle) {
    return env->realm != NULL ? handle_value(env, handle) : VALUE_EMPTY;
}

static value probe(napi_env env, napi_value handle) {
    env_lock_storage(env);
    value content = read_handle(env, handle);
    env_unlock_storage(env);
    return content;
}

static bool is_pin(uint64_t token) { return (token & REFERENCE_TAG) == REFERENCE_TAG; }

/* Moves the env's entry to the front, making one if need be. */
static known_env *remember(napi_env env) {
    size_t at = 0;
    while (at < KNOWN_ENVS - 1 && known[at].env != env) at++;
    known_env entry = known[at].env == env ? known[at] : (known_env){env, FIRST_REACH, false};
    memmove(&known[1], &known[0], at * sizeof *known);
    known[0] = entry;
    return &known[0];
}

typedef struct {
    value content; /* empty if no env holds the handle */
    const known_env *holder;
} found;

static COLD found search_all_envs(napi_value handle) {
    value content = VALUE_EMPTY;
    uint32_t age = 0;
    world_lock();
    world_stop();
    napi_env env = env_list();
    while (env != NULL && (content = handle_value(env, handle)) == VALUE_EMPTY) env = env->next;
    if (env != NULL && !is_pin((uintptr_t)handle)) age = age_in(env, (uintptr_t)handle);
    world_resume();
    world_unlock();
    if (env == NULL) return (found){VALUE_EMPTY, NULL};
    known_env *entry = remember(env);
    entry->reach = LARGER(entry->reach, age > UINT32_MAX / 2 ? UINT32_MAX : 2 * age);
    return (found){content, entry};
}

INLINE found find_token(napi_value handle) {
    uint64_t token = (uintptr_t)handle;
    if (token < FIRST_INTEGER_WORD) return (found){VALUE_EMPTY, NULL};
    for (const known_env *entry = known; entry < known + KNOWN_ENVS && entry->env != NULL;
         entry++) {
        napi_env env = entry->env;
        bool likely_here =
            is_pin(token) ? is_calling_here(env) : age_in(env, token) <= entry->reach;
        value content = likely_here ? probe(env, handle) : VALUE_EMPTY;
        if (content != VALUE_EMPTY) return (found){content, entry};
    }
    return search_all_envs(handle);
}

value search_value(napi_value handle) { return find_token(handle).content; }

void search_note_env(napi_env env) {
    size_t kept = 0;
    for (size_t at = 0; at < KNOWN_ENVS && known[at].env != NULL; at++)
        if (is_alive(known[at].env)) known[kept++] = known[at];
    memset(&known[kept], 0, (KNOWN_ENVS - kept) * sizeof *known);
    if (env != NULL) remember(env)->noted = true;
}

static bool is_ours(const known_env *entry) {
    return entry != NULL && is_alive(entry->env) && (entry->noted || is_calling_here(entry->env));
}

INLINE const known_env *holder_of(napi_value handle) {
    return handle_is_immediate((uintptr_t)handle) ? NULL : find_token(handle).holder;
}

napi_env search_thread_env(napi_value handle) {
    const known_env *holder = holder_of(handle);
    if (is_ours(holder)) return holder->env;
    for (size_t at = 0; at < KNOWN_ENVS && known[at].env != NULL; at++)
        if (is_ours(&known[at])) return known[at].env;
    return NULL;
}

/* Only the scopes that the callback itself has opened can close before it returns. */
static bool may_end_early(napi_env env, uint64_t token) {
    const call *frame = env->call;
    return frame != NULL && env->scope_count > frame->scope_floor && !is_pin(token) &&
           (token & TOKEN_INDEX_MASK) >= env->scopes[frame->scope_floor].top;
}

napi_env search_env_to_pin_in(napi_value handle) {
    const known_env *holder = holder_of(handle);
    return holder != NULL && may_end_early(holder->env, (uintptr_t)handle) ? holder->env : NULL;
}
