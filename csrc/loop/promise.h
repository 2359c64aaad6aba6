/*
 * Promises, by ECMAScript's rules. They are local objects.
 *
 * - A promise is resolved at most once. It may then stay pending while it follows a thenable.
 * - A reaction is a job that is made when it is added, so settling cannot fail.
 * - A rejection that nobody has seen is logged when its promise dies. Any earlier would be too
 *   early, since a host may read the outcome whenever it likes.
 */
#pragma once

#include "ark/promise.h"
#include "loop/loop.h"
#include "object/builtin.h"

typedef struct promise {
    object base;
    ark_promise_state state;
    bool resolved, handled;
    void *wait;   /* the asynchronous wait that will settle it, if any */
    slot outcome; /* while it is pending: its reactions, newest first */
    slot report;  /* while it is rejected and not handled: the native whose finalizer logs that */
} promise;

/* A reaction finds the promise that settled in this one of its values. The others are its own. */
enum { REACTION_SOURCE = JOB_VALUES - 1 };

extern builtin_class promise_class;

INLINE promise *promise_new(napi_env env) { return builtin_new(env, &promise_class); }
INLINE bool value_is_promise(value v) { return value_is(v, ark_kind_promise); }
INLINE value promise_result(const promise *p) {
    return p->state != ark_promise_pending ? slot_load(&p->outcome) : VALUE_UNDEFINED;
}

/* Settles it with the value as it is, unless it has been resolved. */
void promise_settle(napi_env env, promise *p, ark_promise_state state, value v);
/* Follows `v` if that has a `then` method. A safepoint: the caller roots both. */
bool promise_resolve(napi_env env, promise *p, value v);
/* Rejects it, or else resolves it as above. */
bool promise_decide(napi_env env, promise *p, bool rejects, value v);
/* Resolves it with a call's result, or rejects it with the exception if the call failed. */
bool promise_conclude(napi_env env, promise *p, value result);
/* `v` if it is a promise, otherwise a new one resolved with it, and kept. A safepoint. */
promise *promise_from(napi_env env, value v);

/* Says that somebody has seen its rejection, or will. Adding a reaction does so too. */
void promise_note_handled(napi_env env, promise *p);
void promise_add_reaction(napi_env env, promise *p, job *reaction);
/* A handler that is no function passes the outcome on. Gives the derived promise. */
promise *promise_then(napi_env env, promise *p, value on_fulfilled, value on_rejected);
/* Makes the two functions that resolve and reject an unresolved promise. */
bool promise_make_resolvers(napi_env env, promise *p, value resolvers[2]);
/* A local function whose builtin body finds `captured` with closure_value. */
value closure_new(napi_env env, builtin body, value captured);
INLINE value closure_value(const call *c) { return slot_load(&c->callee->owned); }

/* A deferred is the token of a strong reference to its promise. NULL if it is stale. */
promise *deferred_promise(napi_env env, uint64_t token);
/* Decides the promise of a live deferred, and uses the deferred up. A safepoint. */
bool deferred_conclude(napi_env env, uint64_t token, bool rejects, value v);
