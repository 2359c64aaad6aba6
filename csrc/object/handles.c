#include "object/handles.h"

#include <stdlib.h>

#include "object/strands.h"

enum { HOLE_SEARCH_LIMIT = 64 };

/* Gives the larger array, or NULL with the old one intact. */
static void *grow(napi_env env, void *items, uint32_t *capacity, size_t needed, size_t item_size) {
    size_t wanted = SMALLER(LARGER(2 * (size_t)*capacity, LARGER(needed, 16)), TOKEN_INDEX_MASK);
    void *larger = needed <= wanted ? realloc(items, wanted * item_size) : NULL;
    if (larger == NULL) {
        env_out_of_memory(env);
    } else {
        *capacity = (uint32_t)wanted;
    }
    return larger;
}

size_t locals_trace_part(napi_env env, const local *locals, size_t count, size_t part, tracer *t) {
    trace_roots_as(t, "local handle", env);
    for (size_t i = part * CHORE_STEP; i < SMALLER(count, (part + 1) * CHORE_STEP); i++)
        trace_root(t, locals[i].content);
    return (count + CHORE_STEP - 1) / CHORE_STEP;
}

static bool trace_some_locals(chore *tracing, tracer *t) {
    napi_env env = CHORE_OWNER(env_tracing, locals, tracing)->env;
    for (size_t end, i = chore_take_entries(tracing, &end); i < end; i++)
        trace_root(t, env->locals[i].content);
    return tracing->position > 0;
}

/* The topmost are the likeliest to be overwritten soon, so those are traced at once. */
void locals_begin_tracing(napi_env env, tracer *t) {
    uint32_t later = t->on_edge == NULL ? env->top - SMALLER(env->top, CHORE_STEP) : 0;
    trace_roots_as(t, "local handle", env);
    for (uint32_t i = later; i < env->top; i++) trace_root(t, env->locals[i].content);
    env->untraced = later;
    if (later > 0) chore_add(&env->tracing->locals, trace_some_locals, later, t);
}

void locals_claim_slowly(napi_env env, uint32_t index) {
    bool has_more = chore_withdraw(&env->tracing->locals) &&
                    chore_work(&env->tracing->locals, (size_t)index + 1);
    env->untraced = has_more ? index : 0;
}

bool locals_grow(napi_env env, size_t count) {
    bool is_being_traced = chore_withdraw(&env->tracing->locals);
    env_lock_storage(env);
    local *larger = grow(env, env->locals, &env->capacity, env->top + SMALLER(count, UINT32_MAX),
                         sizeof *larger);
    if (larger != NULL) env->locals = larger;
    env_unlock_storage(env);
    if (is_being_traced) chore_hand_back(&env->tracing->locals);
    return larger != NULL;
}

bool scopes_grow(napi_env env) {
    handle_scope *larger =
        grow(env, env->scopes, &env->scope_capacity, env->scope_count + 1, sizeof *larger);
    if (larger != NULL) env->scopes = larger;
    return larger != NULL;
}

static uint32_t frame_floor(napi_env env) { return env->call != NULL ? env->call->floor : 0; }

static uint32_t innermost_floor(napi_env env) {
    return LARGER(frame_floor(env),
                  env->scope_count > 0 ? env->scopes[env->scope_count - 1].top : 0);
}

static napi_value fill(napi_env env, uint32_t index, value v) {
    locals_claim(env, index);
    env->locals[index] = (local){v, token_new(TOKEN_TAG, env->serial++, index)};
    return local_handle(&env->locals[index]);
}

napi_value handle_new_slowly(napi_env env, value v) {
    if (env->top < env->capacity) return locals_push(env, v);
    /* Reusing deleted locals keeps a walk that deletes as it goes in constant space. */
    uint32_t start = LARGER(env->first_hole, innermost_floor(env));
    for (uint32_t i = start; i < SMALLER(env->top, start + HOLE_SEARCH_LIMIT); i++) {
        if (env->locals[i].token != 0) continue;
        env->first_hole = i + 1;
        return fill(env, i, v);
    }
    return locals_grow(env, 1) ? locals_push(env, v) : NULL;
}

size_t locals_count(napi_env env) {
    size_t count = 0;
    for (uint32_t i = 0; i < env->top; i++) count += env->locals[i].token != 0;
    return count;
}

void handle_delete(napi_env env, napi_value handle) {
    uint32_t index = (uintptr_t)handle & TOKEN_INDEX_MASK;
    if (index < frame_floor(env) || index >= env->top ||
        env->locals[index].token != (uintptr_t)handle)
        return;
    locals_claim(env, index);
    env->locals[index] = (local){0};
    if (env->first_hole >= env->top || env->locals[env->first_hole].token != 0 ||
        index < env->first_hole)
        env->first_hole = index;
    for (uint32_t floor = innermost_floor(env);
         env->top > floor && env->locals[env->top - 1].token == 0;)
        env->top--;
}

void locals_delete_between(napi_env env, uint32_t first, uint32_t end) {
    for (uint32_t i = 0; i < env->top; i++) {
        uint64_t token = env->locals[i].token;
        if (token != 0 && (uint32_t)(token >> TOKEN_INDEX_BITS) - first < end - first)
            handle_delete(env, (napi_value)(uintptr_t)token);
    }
}

napi_value scope_escape(napi_env env, handle_scope *from, value v) {
    from->state = SCOPE_ESCAPED;
    return fill(env, from->top - 1, v);
}

value handle_value_slowly(napi_env env, uint64_t token) {
    if ((token & REFERENCE_TAG) != REFERENCE_TAG) return strands_find_local(env, token);
    const reference *pin = reference_find(&env->realm->references, token);
    return pin != NULL && pin->count == PINNED_COUNT ? slot_load(&pin->content) : VALUE_EMPTY;
}

napi_value handle_pin(napi_env env, napi_value handle, value v) {
    if (env->call == NULL || handle_is_immediate((uintptr_t)handle)) return handle;
    reference_table *table = &env->realm->references;
    /* A loop that pins one value again and again should not pile up pins. */
    reference *pin =
        env->call->first_pin != 0 ? reference_at(table, env->call->first_pin - 1) : NULL;
    if (pin == NULL || slot_load(&pin->content) != v) {
        pin = reference_new(table, v, PINNED_COUNT);
        if (pin == NULL) {
            env_out_of_memory(env);
            return NULL;
        }
        pin->next = env->call->first_pin;
        env->call->first_pin = (LOAD_RELAXED(&pin->token) & TOKEN_INDEX_MASK) + 1;
    }
    return (napi_value)(uintptr_t)LOAD_RELAXED(&pin->token);
}

void frame_tidy(napi_env env, const call *frame) {
    env->realm->abandoned_scopes += env->scope_count - frame->scope_floor;
    env->scope_count = frame->scope_floor;
    for (uint32_t next = frame->first_pin; next != 0;) {
        reference *pin = reference_at(&env->realm->references, next - 1);
        next = pin->next;
        reference_delete(&env->realm->references, pin);
    }
}
