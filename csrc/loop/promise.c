#include "loop/promise.h"

#include "loop/rejections.h"
#include "loop/uncaught.h"
#include "object/error.h"
#include "object/native.h"
#include "object/property.h"
#include "object/unicode.h"

enum { ON_FULFILLED, ON_REJECTED, DERIVED };
enum { FOLLOWER, THENABLE, THEN };

/* `held` is a reference to the reason. */
static void log_rejection(napi_env env, void *held, void *hint) {
    (void)hint;
    mutator_resume(env_mutator(env));
    log_thrown(env, "promise", "Unhandled rejection", slot_load(&((reference *)held)->content));
    reference_delete(&env->realm->references, held);
    mutator_leave(env_mutator(env));
}

/* Without memory there is no report. */
static void report_on_death(napi_env env, promise *p, value reason) {
    bool was_out_of_memory = env->out_of_memory;
    native *report = native_new(env, (native_data){.finalize = log_rejection}, true);
    env->out_of_memory = was_out_of_memory;
    if (report == NULL ||
        (report->pointer = reference_new(&env->realm->references, reason, 1)) == NULL)
        return;
    env_store(env, p, &p->report, cell_value(report));
    native_arm(env, report);
}

void promise_note_handled(napi_env env, promise *p) {
    if (p->state == ark_promise_rejected && !p->handled)
        rejections_tell(env, REJECTION_HANDLED_LATE, cell_value(p), VALUE_UNDEFINED);
    p->handled = true;
    native *report = value_cell(slot_load(&p->report));
    if (report != NULL && native_cancel(report) != NULL)
        reference_delete(&env->realm->references, report->pointer);
}

void promise_settle(napi_env env, promise *p, ark_promise_state state, value v) {
    if (p->resolved) return;
    job *oldest = NULL;
    for (job *j = value_cell(slot_load(&p->outcome)), *older; j != NULL; j = older) {
        older = j->next;
        job_link(env, j, oldest);
        oldest = j;
    }
    p->resolved = true;
    p->state = state;
    env_store(env, p, &p->outcome, v);
    for (job *j; (j = oldest) != NULL; job_queue(env, j)) oldest = j->next;
    if (state == ark_promise_rejected && !p->handled && !env->realm->closing &&
        !rejections_tell(env, REJECTION_UNHANDLED, cell_value(p), v))
        report_on_death(env, p, v);
}

void promise_add_reaction(napi_env env, promise *p, job *reaction) {
    promise_note_handled(env, p);
    heap_store_word(env_mutator(env), reaction, &reaction->values[REACTION_SOURCE], cell_value(p));
    if (p->state != ark_promise_pending) {
        job_queue(env, reaction);
        return;
    }
    job_link(env, reaction, value_cell(slot_load(&p->outcome)));
    env_store(env, p, &p->outcome, cell_value(reaction));
}

bool promise_conclude(napi_env env, promise *p, value result) {
    if (result != VALUE_EMPTY) return env_keep(env, result) && promise_resolve(env, p, result);
    if (env->exception == VALUE_EMPTY) return false;
    promise_settle(env, p, ark_promise_rejected, env->exception);
    env->exception = VALUE_EMPTY;
    return true;
}

static void run_handler(napi_env env, job *reaction) {
    const promise *source = value_cell(reaction->values[REACTION_SOURCE]);
    promise *derived = value_cell(reaction->values[DERIVED]);
    value outcome = promise_result(source),
          handler =
              reaction->values[source->state == ark_promise_fulfilled ? ON_FULFILLED : ON_REJECTED];
    if (value_is_function(handler)) {
        promise_conclude(env, derived,
                         function_call(env, value_cell(handler), VALUE_UNDEFINED, 1, &outcome));
    } else {
        promise_settle(env, derived, source->state, outcome);
    }
}

promise *promise_then(napi_env env, promise *p, value on_fulfilled, value on_rejected) {
    promise *derived = promise_new(env);
    job *reaction = derived != NULL ? job_new(env, run_handler) : NULL;
    if (reaction == NULL) return NULL;
    reaction->values[ON_FULFILLED] = on_fulfilled;
    reaction->values[ON_REJECTED] = on_rejected;
    reaction->values[DERIVED] = cell_value(derived);
    promise_add_reaction(env, p, reaction);
    return derived;
}

value closure_new(napi_env env, builtin body, value captured) {
    function *f = function_new(env, cell_value(string_from_c(env, "")),
                               (function_body){.builtin = body}, true);
    if (f != NULL) slot_init(&f->owned, captured);
    return cell_value(f);
}

static value resolve_captured(napi_env env, const call *c) {
    return promise_resolve(env, value_cell(closure_value(c)), call_arg(c, 0)) ? VALUE_UNDEFINED
                                                                              : VALUE_EMPTY;
}

static value reject_captured(napi_env env, const call *c) {
    promise_settle(env, value_cell(closure_value(c)), ark_promise_rejected, call_arg(c, 0));
    return VALUE_UNDEFINED;
}

bool promise_make_resolvers(napi_env env, promise *p, value resolvers[2]) {
    return (resolvers[0] = closure_new(env, resolve_captured, cell_value(p))) != VALUE_EMPTY &&
           (resolvers[1] = closure_new(env, reject_captured, cell_value(p))) != VALUE_EMPTY;
}

static void copy_outcome(napi_env env, job *reaction) {
    const promise *source = value_cell(reaction->values[REACTION_SOURCE]);
    promise *follower = value_cell(reaction->values[FOLLOWER]);
    follower->resolved = false;
    promise_settle(env, follower, source->state, promise_result(source));
}

/* The thenable settles a stand-in, since the follower already counts as resolved. */
static void follow_thenable(napi_env env, job *j) {
    promise *stand_in = promise_new(env);
    job *reaction = stand_in != NULL ? job_new(env, copy_outcome) : NULL;
    value resolvers[2];
    if (reaction == NULL || !promise_make_resolvers(env, stand_in, resolvers) ||
        !env_keep(env, cell_value(stand_in)))
        return;
    reaction->values[FOLLOWER] = j->values[FOLLOWER];
    promise_add_reaction(env, stand_in, reaction);
    if (!function_call(env, value_cell(j->values[THEN]), j->values[THENABLE], 2, resolvers))
        promise_conclude(env, stand_in, VALUE_EMPTY);
}

bool promise_resolve(napi_env env, promise *p, value v) {
    if (p->resolved) return true;
    if (v == cell_value(p))
        return promise_conclude(
            env, p,
            throw_type_error(env, ark_cause_bad_argument, "Chaining cycle detected for promise"));
    value then = VALUE_UNDEFINED;
    if (value_is_object(v) && !value_is_promise(v)) {
        p->resolved = true; /* a getter may call back */
        then = object_get_named(env, value_cell(v), "then");
        p->resolved = false;
        if (then == VALUE_EMPTY) return promise_conclude(env, p, VALUE_EMPTY);
    }
    if (!value_is_promise(v) && !value_is_function(then)) {
        promise_settle(env, p, ark_promise_fulfilled, v);
        return true;
    }
    job *j = job_new(env, value_is_promise(v) ? copy_outcome : follow_thenable);
    if (j == NULL) return false;
    p->resolved = true;
    j->values[FOLLOWER] = cell_value(p);
    j->values[THENABLE] = v;
    j->values[THEN] = then;
    if (value_is_promise(v)) {
        promise_add_reaction(env, value_cell(v), j);
    } else {
        job_queue(env, j);
    }
    return true;
}

promise *promise_from(napi_env env, value v) {
    if (value_is_promise(v)) return value_cell(v);
    promise *p = promise_new(env);
    return p != NULL && env_keep(env, cell_value(p)) && promise_conclude(env, p, v) ? p : NULL;
}

bool promise_decide(napi_env env, promise *p, bool rejects, value v) {
    if (!rejects) return promise_resolve(env, p, v);
    promise_settle(env, p, ark_promise_rejected, v);
    return true;
}

promise *deferred_promise(napi_env env, uint64_t token) {
    const reference *held = reference_find(&env->realm->references, token);
    value v = held != NULL ? reference_value(held) : VALUE_EMPTY;
    return value_is_promise(v) ? value_cell(v) : NULL;
}

bool deferred_conclude(napi_env env, uint64_t token, bool rejects, value v) {
    promise *p = deferred_promise(env, token);
    uint32_t mark = env->top;
    bool concluded = env_keep(env, cell_value(p)) && promise_decide(env, p, rejects, v);
    env->top = mark;
    /* A getter for `then` may have used the deferred meanwhile. */
    reference *held = reference_find(&env->realm->references, token);
    if (concluded && held != NULL) reference_delete(&env->realm->references, held);
    return concluded;
}
