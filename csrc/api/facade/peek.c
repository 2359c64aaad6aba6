/*
 * Reading a handle whose env is not given.
 *
 * - A token does not name its env, so each thread remembers the envs in which it has found one.
 * - Such an env may since have gone to another thread. Its locals are probed only if the token's
 *   serial is one that it gave out lately, or if its calls run on this stack. Any other search is
 *   made with the world stopped.
 * - A handle roots its value and nothing moves, so what a cell never changes can be read without
 *   entering the runtime.
 */
#include "api/api.h"
#include "ark/facade.h"
#include "heap/os.h"
#include "object/annex.h"

_Static_assert(ark_handle_undefined == VALUE_UNDEFINED && ark_handle_null == VALUE_NULL &&
                   ark_handle_false == VALUE_FALSE && ark_handle_true == VALUE_TRUE &&
                   TOKEN_TAG >> ark_handle_scoped_shift == 3 &&
                   FIRST_INTEGER_WORD >> ark_handle_integer_shift == 1 && ZERO_WORD >> 49 == 3 &&
                   FIRST_DOUBLE_WORD >> 51 == 1 &&
                   offsetof(struct napi_env__, exception) == ark_env_exception_offset,
               "programs that use the facade have these numbers compiled in");

enum { KNOWN_ENVS = 8, FIRST_REACH = 1 << 20 };

typedef struct {
    napi_env env;
    uint32_t reach; /* how far behind the env's serial its tokens have been found */
    bool noted;
} known_env;

/* The latest first. */
static _Thread_local known_env known[KNOWN_ENVS];

/* An env's memory is never freed, and these three only guess: the races are harmless. */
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
        value content = likely_here && is_alive(env) ? handle_value(env, handle) : VALUE_EMPTY;
        if (content != VALUE_EMPTY) return (found){content, entry};
    }
    return search_all_envs(handle);
}

static NOINLINE value peek_token(napi_value handle) { return find_token(handle).content; }

INLINE value peek(napi_value handle) {
    return LIKELY(handle_is_immediate((uintptr_t)handle)) ? (uintptr_t)handle : peek_token(handle);
}

bool ark_peek_kind(napi_value handle, ark_kind *result) {
    value v = peek(handle);
    if (v == VALUE_EMPTY || result == NULL) return false;
    *result = value_kind(v);
    return true;
}

bool ark_peek_number(napi_value handle, double *result) {
    value v = peek(handle);
    if (!value_is_number(v) || result == NULL) return false;
    *result = value_number(v);
    return true;
}

bool ark_peek_pointer(napi_value handle, void **result) {
    value v = peek(handle);
    if (!value_is(v, ark_kind_external) || result == NULL) return false;
    *result = external_pointer(value_cell(v));
    return true;
}

bool ark_peek_identity(napi_value handle, uint64_t *result) {
    value v = peek(handle);
    if (v == VALUE_EMPTY || result == NULL) return false;
    /* Two cells may hold one wide integer. */
    *result = value_is(v, ark_kind_integer) ? double_value(value_number(v)) : v;
    return true;
}

void ark_note_env(napi_env env) {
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

napi_env ark_thread_env(napi_value handle) {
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

napi_value ark_pin_anywhere(napi_value handle) {
    const known_env *holder = holder_of(handle);
    napi_value pinned = handle;
    if (holder != NULL && may_end_early(holder->env, (uintptr_t)handle))
        ark_pin(holder->env, handle, &pinned);
    return pinned;
}
