/*
 * What a realm's modules leave to be finished when it closes, in the order of Node.js: it completes
 * their asynchronous work, runs their hooks newest first, and repeats until neither is left. Only
 * then does its loop close and do its finalizers run.
 *
 * All of it belongs to the realm's thread.
 */
#pragma once

#include "addon/module.h"
#include "addon/ring.h"
#include "loop/loop.h"

/* Embed it in your own record. It has been removed when it runs, which it does like a task. */
typedef struct cleanup_hook {
    ring link;
    void (*run)(napi_env env, struct cleanup_hook *hook);
} cleanup_hook;

typedef struct {
    ring hooks, begun_hooks;
    void *hooks_by_callback; /* a tsearch tree of the hooks that are no more than a callback */
    size_t awaited;          /* work that is outstanding, and asynchronous hooks that have begun */
    bool finished;
    /* For the API's checks and counts. */
    size_t async_works, threadsafe_functions, callback_scopes;
    bool in_critical_scope;
} module_ledger;

module_ledger *ledger_if_any(napi_env env);
/* Makes it on first use. */
module_ledger *ledger_of(napi_env env);
/* The same for what must be finished later: it makes the loop too, and throws if it is too late. */
module_ledger *ledger_for_work(napi_env env);

/* `added` is false if the realm has that pair already. */
bool cleanup_add(napi_env env, napi_cleanup_hook callback, void *data, bool *added);
bool cleanup_remove(napi_env env, napi_cleanup_hook callback, void *data);
napi_async_cleanup_hook_handle cleanup_add_async(napi_env env, napi_async_cleanup_hook callback,
                                                 void *data);
void cleanup_remove_async(napi_async_cleanup_hook_handle hook);

/* A strong reference to an object, or NULL for anything else. False if there is no memory. */
INLINE bool module_hold(napi_env env, value v, reference **result) {
    *result = value_is_object(v) ? reference_new(&env->realm->references, v, 1) : NULL;
    return *result != NULL || !value_is_object(v);
}
INLINE void module_let_go(napi_env env, reference *held) {
    if (held != NULL) reference_delete(&env->realm->references, held);
}
