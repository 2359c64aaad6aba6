#include "sync/async_function.h"

#include "object/error.h"
#include "sync/async_wait.h"

/* A body's first locals: its promise, then the call as call_begin leaves it. */
enum { PROMISE_LOCAL, FIRST_ARGUMENT_LOCAL = 3 };
/* A token is too wide for one value of a job. */
enum { TOKEN_HIGH, TOKEN_LOW };

static realm_part bodies_part; /* its state is the head of a list */

static void run_callback(continuation *k) {
    napi_env env = k->env;
    promise *p = value_cell(env->locals[PROMISE_LOCAL].content);
    /* Without memory it is still rejected, so that nothing waits for it for ever. */
    if (!promise_conclude(env, p, call_finish(env, env->top - FIRST_ARGUMENT_LOCAL)))
        promise_settle(env, p, ark_promise_rejected, VALUE_UNDEFINED);
}

static void end_body(napi_env host, continuation *k) {
    *k->link = k->next;
    if (k->next != NULL) k->next->link = k->link;
    continuation_destroy(host, k);
}

static void step(napi_env host, uint64_t token) {
    continuation *k;
    if (continuation_claim(token, false, &k) != CONTINUATION_SUSPENDED) return;
    continuation_resume(host, k);
    if (k->returned) {
        end_body(host, k);
    } else {
        continuation_unmount(host, k);
    }
}

static value call_async(napi_env env, const call *c) {
    if (env->realm->closing)
        return throw_error(env, ERROR_PLAIN, ark_cause_closed, "The env is closing");
    continuation **head = (continuation **)realm_part_state(env, &bodies_part);
    promise *p = head != NULL ? promise_new(env) : NULL;
    if (p == NULL || !env_keep(env, cell_value(p))) return VALUE_EMPTY;
    bool no_stack;
    continuation *k = continuation_new(env, false, run_callback, &no_stack);
    if (k == NULL)
        return no_stack &&
               throw_error(env, ERROR_RANGE, ark_cause_out_of_memory, "%s", continuation_no_stack);
    if (!env_keep(k->env, cell_value(p)) ||
        !call_begin(k->env, value_cell(closure_value(c)), c->receiver, c->argc)) {
        continuation_destroy(env, k);
        return env_out_of_memory(env);
    }
    for (size_t i = 0; i < c->argc; i++) locals_push(k->env, call_arg(c, i));
    if ((k->next = *head) != NULL) k->next->link = &k->next;
    k->link = head;
    *head = k;
    step(env, continuation_token(k));
    return cell_value(p);
}

value async_function_new(napi_env env, value name, napi_callback body, void *data) {
    function *inner =
        function_new(env, name, (function_body){.callback = body, .data = data}, false);
    function *outer = inner != NULL
                          ? function_new(env, name, (function_body){.builtin = call_async}, false)
                          : NULL;
    if (outer != NULL) slot_init(&outer->owned, cell_value(inner));
    return cell_value(outer);
}

static void resume_body(napi_env env, job *reaction) {
    step(env, (uint64_t)value_integer(reaction->values[TOKEN_HIGH]) << 32 |
                  (uint64_t)value_integer(reaction->values[TOKEN_LOW]));
}

static promise *promise_for(napi_env env, value awaited, bool *is_wait) {
    bool is_channel = value_is(awaited, ark_kind_channel);
    *is_wait = is_channel || value_is(awaited, ark_kind_lock);
    if (!*is_wait) return promise_from(env, awaited);
    return async_wait_start(env,
                            (wait_request){.target = value_cell(awaited),
                                           .kind = is_channel ? ark_wait_item : ark_wait_exclusive,
                                           .deadline_ns = OS_FOREVER});
}

static sync_outcome await_keeping(continuation *k, value awaited, value *result) {
    if (k->cancelled) return SYNC_CANCELLED;
    napi_env env = k->env;
    /* All that can fail comes first, since starting a wait may take an item. */
    job *reaction = job_new(env, resume_body);
    if (reaction == NULL || !env_keep(env, cell_value(reaction))) return SYNC_FAILED;
    bool is_wait;
    promise *p = promise_for(env, awaited, &is_wait);
    if (p == NULL) return SYNC_FAILED;
    mutator_commit(env_mutator(env));
    promise_note_handled(env, p);
    if (!is_wait || p->state == ark_promise_pending) {
        uint64_t token = continuation_token(k);
        heap_store_word(env_mutator(env), reaction, &reaction->values[TOKEN_HIGH],
                        small_integer_value((int64_t)(token >> 32)));
        heap_store_word(env_mutator(env), reaction, &reaction->values[TOKEN_LOW],
                        small_integer_value((uint32_t)token));
        promise_add_reaction(env, p, reaction); /* through which the promise stays rooted */
        continuation_suspend(k);
    }
    if (p->state == ark_promise_pending) return SYNC_CANCELLED;
    *result = promise_result(p);
    return p->state == ark_promise_fulfilled || throw_value(env, *result) ? SYNC_DONE : SYNC_FAILED;
}

sync_outcome async_await(continuation *k, value awaited, value *result) {
    uint32_t mark = k->env->top;
    sync_outcome outcome = await_keeping(k, awaited, result);
    k->env->top = mark;
    return outcome;
}

static void cancel_bodies(napi_env env, void *state) {
    continuation **head = (continuation **)state, *k;
    mutator_resume(env_mutator(env));
    while (*head != NULL &&
           continuation_claim(continuation_token(*head), false, &k) == CONTINUATION_SUSPENDED)
        end_body(env, k);
    mutator_leave(env_mutator(env));
}

static realm_part bodies_part = {
    .size = sizeof(continuation *), .order = LOOP_CLOSING_ORDER - 2, .close = cancel_bodies};

AT_LOAD void register_async_functions(void) { realm_add_part(&bodies_part); }
