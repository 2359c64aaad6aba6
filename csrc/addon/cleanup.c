#include "addon/cleanup.h"

#include <search.h>
#include <stdlib.h>

#include "heap/os.h"
#include "object/error.h"
#include "object/realm.h"

typedef struct {
    cleanup_hook hook;
    napi_cleanup_hook callback;
    void *data;
    const module *module;
} plain_hook;

typedef struct napi_async_cleanup_hook_handle__ {
    cleanup_hook hook;
    napi_async_cleanup_hook callback;
    void *data;
    const module *module;
    module_ledger *awaited_by; /* set while the realm waits for its removal */
} async_hook;

static realm_part ledger_part;

module_ledger *ledger_if_any(napi_env env) { return env->realm->parts[ledger_part.place]; }
module_ledger *ledger_of(napi_env env) { return realm_part_state(env, &ledger_part); }

module_ledger *ledger_for_work(napi_env env) {
    bool is_late = env->realm->closing && ledger_if_any(env) == NULL;
    module_ledger *ledger = is_late ? NULL : ledger_of(env);
    if (is_late || (ledger != NULL && ledger->finished)) {
        throw_error(env, ERROR_PLAIN, ark_cause_closed, "The env is closing");
        return NULL;
    }
    return ledger != NULL && loop_of(env) != NULL ? ledger : NULL;
}

static int compare_hooks(const void *left, const void *right) {
    const plain_hook *a = left, *b = right;
    uintptr_t first[] = {(uintptr_t)a->callback, (uintptr_t)a->data},
              second[] = {(uintptr_t)b->callback, (uintptr_t)b->data};
    return memcmp(first, second, sizeof first);
}

static void forget_plain(module_ledger *ledger, plain_hook *hook) {
    tdelete(hook, &ledger->hooks_by_callback, compare_hooks);
    ring_remove(&hook->hook.link);
    free(hook);
}

static void run_plain(napi_env env, cleanup_hook *hook) {
    plain_hook due = *(plain_hook *)hook;
    forget_plain(ledger_of(env), (plain_hook *)hook);
    call frame;
    module_code_begin(env, &frame, due.module);
    due.callback(due.data);
    host_code_end(env, &frame);
}

bool cleanup_add(napi_env env, napi_cleanup_hook callback, void *data, bool *added) {
    module_ledger *ledger = ledger_for_work(env);
    if (ledger == NULL) return false;
    plain_hook *fresh = malloc(sizeof *fresh);
    if (fresh == NULL) return env_out_of_memory(env);
    *fresh = (plain_hook){{.run = run_plain}, callback, data, running_module(env)};
    plain_hook **found = (plain_hook **)tsearch(fresh, &ledger->hooks_by_callback, compare_hooks);
    if ((*added = found != NULL && *found == fresh)) {
        ring_append(&ledger->hooks, &fresh->hook.link);
    } else {
        free(fresh);
    }
    return found != NULL || env_out_of_memory(env);
}

bool cleanup_remove(napi_env env, napi_cleanup_hook callback, void *data) {
    module_ledger *ledger = ledger_of(env);
    if (ledger == NULL) return false;
    plain_hook wanted = {.callback = callback, .data = data};
    plain_hook **found = (plain_hook **)tfind(&wanted, &ledger->hooks_by_callback, compare_hooks);
    if (found != NULL) forget_plain(ledger, *found);
    return true;
}

static void run_async(napi_env env, cleanup_hook *hook) {
    async_hook *due = (async_hook *)hook;
    due->awaited_by = ledger_of(env);
    due->awaited_by->awaited++;
    ring_append(&due->awaited_by->begun_hooks, &hook->link);
    call frame;
    module_code_begin(env, &frame, due->module);
    due->callback(due, due->data);
    host_code_end(env, &frame);
}

async_hook *cleanup_add_async(napi_env env, napi_async_cleanup_hook callback, void *data) {
    module_ledger *ledger = ledger_for_work(env);
    if (ledger == NULL) return NULL;
    async_hook *fresh = malloc(sizeof *fresh);
    if (fresh == NULL) {
        env_out_of_memory(env);
        return NULL;
    }
    *fresh = (async_hook){{.run = run_async}, callback, data, running_module(env), NULL};
    ring_append(&ledger->hooks, &fresh->hook.link);
    return fresh;
}

static void stop_awaiting(async_hook *hook) {
    ring_remove(&hook->hook.link);
    if (hook->awaited_by != NULL) hook->awaited_by->awaited--;
    hook->awaited_by = NULL;
}

void cleanup_remove_async(async_hook *hook) {
    stop_awaiting(hook);
    free(hook);
}

static void await_work(napi_env env, module_ledger *ledger) {
    for (; ledger->awaited != 0 && loop_is_alive(loop_of(env)); env_forget_failure(env))
        loop_run_once(env, loop_of(env), OS_FOREVER);
    for (async_hook *hook; (hook = ring_first(&ledger->begun_hooks)) != NULL;) stop_awaiting(hook);
}

static void close_ledger(napi_env env, void *state) {
    module_ledger *ledger = state;
    mutator_resume(env_mutator(env));
    for (await_work(env, ledger); !ring_is_empty(&ledger->hooks); await_work(env, ledger)) {
        for (cleanup_hook *hook; (hook = ring_last(&ledger->hooks)) != NULL;
             env_forget_failure(env)) {
            ring_remove(&hook->link);
            hook->run(env, hook);
        }
    }
    ledger->finished = true;
    mutator_leave(env_mutator(env));
}

/* Before all others, so that hooks find the env whole. */
static realm_part ledger_part = {.size = sizeof(module_ledger), .order = -1, .close = close_ledger};

AT_LOAD void register_ledgers(void) { realm_add_part(&ledger_part); }
