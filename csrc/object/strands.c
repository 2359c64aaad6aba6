#include "object/strands.h"

#include <stdlib.h>

#include "object/handles.h"
#include "object/strict.h"

enum { FIRST_BUCKETS = 16, MOST_IDLE = 16 };

typedef struct strand {
    const void *stack;
    struct strand *next;
    local *locals;
    uint32_t top, capacity, first_hole;
    handle_scope *scopes;
    uint32_t scope_count, scope_capacity;
    struct napi_callback_info__ *call;
    value exception;
    bool finalizing;
    napi_env env;
    sleeper sleep;
} strand;

typedef struct strands {
    stack_finder find;
    /* The unfinished ones by stack, and then a list of those that are idle. */
    strand **lists;
    size_t buckets, unfinished, idle;
    mutator detour; /* the env's entrance; it always wants attention */
} strands;

#define EACH_PARKED(s, all)                                                                        \
    for (size_t list = 0; (all) != NULL && list <= (all)->buckets; list++)                         \
        for (strand *s = (all)->lists[list]; (s) != NULL; (s) = (s)->next)

/* A callback that is returning has no way to fail. */
static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    ASSERT(memory != NULL, "no memory to switch stacks");
    return memory;
}

static void push(strand **list, strand *s) {
    s->next = *list;
    *list = s;
}

static strand *pop(strand **link) {
    strand *s = *link;
    if (s != NULL) *link = s->next;
    return s;
}

static void free_strand(strand *s) {
    sleeper_wake(&s->sleep);
    free(s->locals);
    free(s->scopes);
    free(s);
}

static strand **bucket_of(const strands *all, const void *stack) {
    return &all->lists[((uintptr_t)stack * GOLDEN_RATIO >> 32) & (all->buckets - 1)];
}

static strand **link_to(const strands *all, const void *stack) {
    strand **link = bucket_of(all, stack);
    while (*link != NULL && (*link)->stack != stack) link = &(*link)->next;
    return link;
}

static void resize(strands *all, size_t buckets) {
    strand **old = all->lists;
    size_t old_buckets = all->buckets;
    all->lists = (strand **)allocate(buckets + 1, sizeof *all->lists);
    all->buckets = buckets;
    all->lists[buckets] = old[old_buckets];
    for (size_t i = 0; i < old_buckets; i++)
        for (strand *s; (s = pop(&old[i])) != NULL;) push(bucket_of(all, s->stack), s);
    free((void *)old);
}

#define IS_UNFINISHED(holder)                                                                      \
    ((holder)->call != NULL || (holder)->scope_count != 0 || (holder)->exception != VALUE_EMPTY)

static size_t trace_strand(const sleeper *sleep, size_t part, tracer *t) {
    const strand *s = CHORE_OWNER(strand, sleep, sleep);
    trace_roots_as(t, "pending exception", s->env);
    if (part == 0) trace_value(t, s->exception);
    return locals_trace_part(s->env, s->locals, s->top, part, t);
}

/* Handles that were made outside any scope last as long as the env, so their strand must too. */
static void park(strands *all, strand *s) {
    if (s->top != 0 || s->exception != VALUE_EMPTY) sleeper_lie_down(&s->sleep, trace_strand);
    if (IS_UNFINISHED(s)) {
        if (++all->unfinished > all->buckets) resize(all, 2 * all->buckets);
        push(bucket_of(all, s->stack), s);
    } else if (s->top != 0 || all->idle < MOST_IDLE) {
        all->idle++;
        push(&all->lists[all->buckets], s);
    } else {
        free_strand(s);
    }
}

static strand *take_unfinished(strands *all, const void *stack) {
    strand *s = pop(link_to(all, stack));
    if (s != NULL && --all->unfinished < all->buckets / 8 && all->buckets > FIRST_BUCKETS)
        resize(all, all->buckets / 2);
    return s;
}

static strand *take_idle(strands *all) {
    strand *s = pop(&all->lists[all->buckets]);
    all->idle -= s != NULL;
    return s != NULL ? s : allocate(1, sizeof *s);
}

#define EXCHANGE(a, b)                                                                             \
    do {                                                                                           \
        __typeof__(a) first = (a);                                                                 \
        (a) = (b);                                                                                 \
        (b) = first;                                                                               \
    } while (0)

static void exchange(napi_env env, strand *s) {
    sleeper_wake(&s->sleep);
    locals_claim(env, 0);
    s->env = env;
    s->stack = env->user.stack;
    EXCHANGE(env->locals, s->locals);
    EXCHANGE(env->top, s->top);
    EXCHANGE(env->capacity, s->capacity);
    EXCHANGE(env->first_hole, s->first_hole);
    EXCHANGE(env->scopes, s->scopes);
    EXCHANGE(env->scope_count, s->scope_count);
    EXCHANGE(env->scope_capacity, s->scope_capacity);
    EXCHANGE(env->call, s->call);
    EXCHANGE(env->exception, s->exception);
    EXCHANGE(env->realm->finalizing, s->finalizing);
}

static bool is_switch(stack_name from, stack_name to) {
    return to.stack != from.stack && to.family == from.family && from.stack != NULL;
}

static NOINLINE void change_strand(napi_env env, const void *stack) {
    strands *all = env->strands;
    env_lock_storage(env);
    strand *s = take_unfinished(all, stack);
    if (s == NULL && IS_UNFINISHED(env)) s = take_idle(all);
    if (s != NULL) {
        exchange(env, s);
        park(all, s);
    }
    env_unlock_storage(env);
}

bool env_attend(napi_env env, mutator_state state) {
    if (state == MUTATOR_FRESH && !LOAD_RELAXED(&env->is_plain) && !strict_admits(env))
        return false;
    if (!mutator_enter_as(env_mutator(env), state)) return false;
    if (env->strands == NULL) return true;
    stack_name here = env->strands->find();
    if (here.stack == NULL) return true;
    if (is_switch(env->user, here)) change_strand(env, here.stack);
    env->user = here;
    return true;
}

static void start_asking(napi_env env, stack_finder find) {
    strands *all = allocate(1, sizeof *all);
    all->find = find;
    all->lists = (strand **)allocate(FIRST_BUCKETS + 1, sizeof *all->lists);
    all->buckets = FIRST_BUCKETS;
    all->detour.attention = ATTENTION_DEAD;
    mutator_enter(env_mutator(env));
    env_lock_storage(env);
    env->strands = all;
    env->entrance = &all->detour;
    env_unlock_storage(env);
    mutator_leave(env_mutator(env));
}

void strands_note_user(napi_env env, stack_finder find) {
    if (env->strands == NULL && env->owns_runner) {
        stack_name here = find();
        if (here.stack == NULL) return;
        if (is_switch(env->user, here)) {
            start_asking(env, find);
        } else {
            env->user = here;
        }
    }
    strands_catch_up(env);
}

void strands_note_callback(napi_env env, stack_finder find) {
    if (env->strands != NULL || env->user.stack == NULL) return;
    stack_name here = find();
    if (here.stack != NULL && is_switch(env->user, here)) start_asking(env, find);
    env->user = here;
}

parked_counts strands_count(napi_env env) {
    parked_counts counts = {0};
    EACH_PARKED(s, env->strands) {
        counts.unfinished += IS_UNFINISHED(s);
        counts.in_calls += s->call != NULL;
        counts.scopes += s->scope_count;
        for (uint32_t i = 0; i < s->top; i++) counts.locals += s->locals[i].token != 0;
    }
    return counts;
}

value strands_find_local(napi_env env, uint64_t token) {
    uint32_t index = token & TOKEN_INDEX_MASK;
    EACH_PARKED(s, env->strands) {
        if (index < s->top && s->locals[index].token == token) return s->locals[index].content;
    }
    return VALUE_EMPTY;
}

bool strands_close_scope(napi_env env, uint64_t token) {
    EACH_PARKED(s, env->strands) {
        if (s->call != NULL || s->scope_count == 0 || s->scopes[s->scope_count - 1].token != token)
            continue;
        sleeper_wake(&s->sleep);
        env_lock_storage(env);
        s->top = s->scopes[--s->scope_count].top;
        park(env->strands, take_unfinished(env->strands, s->stack));
        env_unlock_storage(env);
        return true;
    }
    return false;
}

void strands_drop(napi_env env) {
    strands *all = env->strands;
    if (all == NULL) return;
    env_lock_storage(env);
    env->strands = NULL;
    env_unlock_storage(env);
    env_restore_entrance(env);
    for (size_t i = 0; i <= all->buckets; i++)
        for (strand *s; (s = pop(&all->lists[i])) != NULL;) free_strand(s);
    free((void *)all->lists);
    free(all);
}
