/*
 * Local handles, their scopes, and the frames of callbacks.
 *
 * - A handle is a value that is no cell, or a token: the index of a local and a serial number. It
 *   is never an address, so a stale or foreign one is found out, and reading one is always safe.
 * - A callback cannot close the scopes or delete the handles of its callers. So a value that came
 *   from a handle stays rooted for the whole of the call that received it.
 */
#pragma once

#include "object/env.h"

/* A callback in progress. The callee, receiver and arguments are the locals below `floor`. */
typedef struct napi_callback_info__ {
    napi_env env;
    struct napi_callback_info__ *caller;
    const struct function *callee; /* NULL for a finalizer or another host callback */
    const struct module *module;   /* whose code it is; NULL for the host's */
    value receiver;
    value new_target; /* empty in a plain call */
    uint32_t argc;
    uint32_t floor;
    uint32_t scope_floor;
    uint32_t first_pin;
    uint32_t depth;
} call;

/* Functions and finalizers remember it, since modules share an env but not its instance data. */
INLINE const struct module *running_module(napi_env env) {
    return env->call != NULL ? env->call->module : NULL;
}

/* The count of a reference that stands for a pinned handle. */
#define PINNED_COUNT UINT32_MAX

INLINE bool handle_is_immediate(uint64_t bits) {
    return bits >= FIRST_INTEGER_WORD ? bits >> 61 != TOKEN_TAG >> 61
                                      : bits - VALUE_UNDEFINED <= VALUE_TRUE - VALUE_UNDEFINED;
}

/* For a pin, or a local of a parked strand. */
value handle_value_slowly(napi_env env, uint64_t token) ARK_PRIVATE(handle_value_slowly);

/* VALUE_EMPTY, with nothing thrown, if the handle is NULL, stale or foreign. */
INLINE value handle_value(napi_env env, napi_value handle) {
    uint64_t bits = (uintptr_t)handle;
    uint32_t index = bits & TOKEN_INDEX_MASK;
    if (LIKELY(index < env->top && env->locals[index].token == bits))
        return env->locals[index].content;
    return LIKELY(handle_is_immediate(bits)) ? bits : handle_value_slowly(env, bits);
}

bool locals_grow(napi_env env, size_t count) ARK_PRIVATE(locals_grow);

/* After this, so many pushes or new handles cannot fail. */
INLINE bool locals_reserve(napi_env env, size_t count) {
    return LIKELY(count <= env->capacity - env->top) || locals_grow(env, count);
}

COLD void locals_claim_slowly(napi_env env, uint32_t index) ARK_PRIVATE(locals_claim_slowly);

/* Before a local at that index or above is overwritten. */
INLINE void locals_claim(napi_env env, uint32_t index) {
    if (UNLIKELY(index < env->untraced)) locals_claim_slowly(env, index);
}

/* Makes a local root another value, and gives that. */
INLINE value local_set(napi_env env, size_t index, value v) {
    locals_claim(env, (uint32_t)index);
    return env->locals[index].content = v;
}

/* In the opening pause. */
void locals_begin_tracing(napi_env env, tracer *t);
/* For a sleeper that has locals of that env. */
size_t locals_trace_part(napi_env env, const local *locals, size_t count, size_t part, tracer *t);

INLINE napi_value locals_push(napi_env env, value v) {
    uint32_t index = env->top;
    locals_claim(env, index);
    env->top = index + 1;
    uint64_t token = token_new(TOKEN_TAG, env->serial++, index);
    env->locals[index] = (local){v, token};
    return (napi_value)(uintptr_t)token;
}

INLINE napi_value local_handle(const local *l) {
    return (napi_value)(uintptr_t)(handle_is_immediate(l->content) ? l->content : l->token);
}

napi_value handle_new_slowly(napi_env env, value v) ARK_PRIVATE(handle_new_slowly);

/* NULL if there is no memory, or if `v` is empty: a failure passes through. */
INLINE napi_value handle_new(napi_env env, value v) {
    if (v == VALUE_EMPTY || handle_is_immediate(v)) return (napi_value)(uintptr_t)v;
    bool is_quick = env->top < env->capacity && env->top >= env->untraced;
    return LIKELY(is_quick) ? locals_push(env, v) : handle_new_slowly(env, v);
}

/*
 * Roots a bare value across safepoints, at env->locals[mark] if `mark` was env->top before. Use
 * local_set to root another. Undo it with `env->top = mark`; a builtin's return does so too.
 */
INLINE bool env_keep(napi_env env, value v) {
    return locals_reserve(env, 1) && locals_push(env, v) != NULL;
}

size_t locals_count(napi_env env);
void handle_delete(napi_env env, napi_value handle);
/* Those that were made while the env's serial went from `first` to `end`. */
void locals_delete_between(napi_env env, uint32_t first, uint32_t end)
    ARK_PRIVATE(locals_delete_between);
napi_value handle_pin(napi_env env, napi_value handle, value v);

bool scopes_grow(napi_env env) ARK_PRIVATE(scopes_grow);

/* Gives the scope's token, or 0 if there is no memory. */
INLINE uint64_t scope_open(napi_env env, bool escapable) {
    if (UNLIKELY(env->scope_count == env->scope_capacity) && !scopes_grow(env)) return 0;
    if (escapable && !env_keep(env, VALUE_UNDEFINED)) return 0;
    uint64_t token = token_new(TOKEN_TAG, env->serial++, env->scope_count);
    env->scopes[env->scope_count++] =
        (handle_scope){token, env->top, escapable ? SCOPE_ESCAPABLE : SCOPE_PLAIN};
    return token;
}

/* NULL unless the scope is open and the innermost callback opened it. */
INLINE handle_scope *scope_find(napi_env env, uint64_t token) {
    uint32_t index = token & TOKEN_INDEX_MASK;
    if (index >= env->scope_count || env->scopes[index].token != token) return NULL;
    return env->call == NULL || index >= env->call->scope_floor ? &env->scopes[index] : NULL;
}

/* False unless it is the innermost scope. */
INLINE bool scope_close(napi_env env, uint64_t token) {
    const handle_scope *found = scope_find(env, token);
    if (found == NULL || found != &env->scopes[env->scope_count - 1]) return false;
    env->top = found->top;
    env->scope_count--;
    return true;
}

napi_value scope_escape(napi_env env, handle_scope *from, value v);

/* Opens a frame above the present locals. The caller fills in the callee and its arguments. */
INLINE void frame_open(napi_env env, call *frame) {
    call *caller = env->call;
    *frame = (call){.env = env,
                    .caller = caller,
                    .receiver = VALUE_UNDEFINED,
                    .floor = env->top,
                    .scope_floor = env->scope_count,
                    .depth = caller != NULL ? caller->depth + 1 : 0};
    env->call = frame;
}

void frame_tidy(napi_env env, const call *frame) ARK_PRIVATE(frame_tidy);

INLINE void frame_close(napi_env env, const call *frame) {
    if (UNLIKELY(frame->first_pin != 0 || env->scope_count != frame->scope_floor))
        frame_tidy(env, frame);
    env->top = frame->floor;
    env->call = frame->caller;
}

/*
 * Brackets host code that is no function, such as a finalizer. Between the two the mutator is not
 * running, and the host has a frame of its own. An exception that it throws stays pending.
 */
INLINE void host_code_begin(napi_env env, call *frame) {
    frame_open(env, frame);
    mutator_leave(env_mutator(env));
}

INLINE void host_code_end(napi_env env, const call *frame) {
    env_resume(env);
    frame_close(env, frame);
}
