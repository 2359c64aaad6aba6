#include "binding/sync.h"

#include "api/ark/outcomes.h"
#include "containers/access.h"
#include "loop/continuation.h"
#include "sync/shared_module.h"

napi_status ark_ticket_take(napi_env env, ark_root root, ark_wait_kind kind, napi_value *ready,
                            ark_ticket *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && result);
    void *target = ticket_target(root_value(root), kind);
    API_REQUIRE(target != NULL, napi_invalid_arg);
    API_TRY((kind != ark_wait_notice || condition_admits_wait(env, target)) &&
            locals_reserve(env, 1));
    ticket *t = ready != NULL ? ticket_with_promise(env) : ticket_new(env, sizeof *t, NULL);
    API_TRY(t);
    ticket_join(t, target, kind, false);
    if (ready != NULL) *ready = handle_new(env, t->promise);
    API_RETURN(result, t);
}

bool ark_ticket_block(ark_ticket t, int64_t timeout_ns) {
    if (t == NULL) return false;
    if (timeout_ns == 0 || t->loop != NULL) return signal_is_set(&t->signal);
    return signal_wait(&t->signal, deadline_after(timeout_ns),
                       t->worth_spinning && LOAD_RELAXED(&t->signal) != SIGNAL_ASLEEP);
}

napi_status ark_ticket_end(napi_env env, ark_ticket t, bool use, bool *ready) {
    API_ENTER(env);
    API_NOT_NULL(t);
    bool was_ready = ticket_end(t, use);
    if (ready != NULL) *ready = was_ready;
    return api_ok(env);
}

napi_status ark_root_channel_send(napi_env env, ark_root root, const ark_datum *item,
                                  ark_priority priority) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && item);
    API_ROOT_CELL(channel, c, root, ark_kind_channel, napi_invalid_arg);
    API_PRIORITY(priority);
    API_DATUM(v, item);
    API_TRY(channel_admits(env, c, v));
    size_t sent = 0;
    API_RETURN_OUTCOME(channel_put(env, c, &v, 1, priority, &sent));
}

typedef struct {
    ark_datum *item;
    ark_priority *priority;
} datum_place;

static bool set_datum(napi_env env, value item, ark_priority priority, void *context) {
    const datum_place *place = context;
    *place->priority = priority;
    return datum_set(env, item, place->item);
}

napi_status ark_root_channel_recv(napi_env env, ark_root root, ark_datum *item,
                                  ark_priority *priority) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && item && priority);
    API_ROOT_CELL(channel, c, root, ark_kind_channel, napi_invalid_arg);
    API_RETURN_OUTCOME(channel_take(env, c, 1, set_datum, &(datum_place){item, priority}));
}

napi_status ark_root_channel_put_back(napi_env env, ark_root root, napi_value item,
                                      ark_priority priority) {
    API_ENTER(env);
    API_NOT_NULL(root);
    API_ROOT_CELL(channel, c, root, ark_kind_channel, napi_invalid_arg);
    API_PRIORITY(priority);
    API_VALUE(v, item);
    API_TRY(channel_admits(env, c, v) && channel_put_back(env, c, v, priority));
    return api_ok(env);
}

napi_status ark_root_channel_get_info(napi_env env, ark_root root, ark_channel_info *result) {
    API_ENTER(env);
    API_NOT_NULL(root && result);
    API_ROOT_CELL(channel, c, root, ark_kind_channel, napi_invalid_arg);
    API_RETURN(result, channel_info(c));
}

#define API_ROOT_LOCK(name, root)                                                                  \
    API_NOT_NULL(root);                                                                            \
    API_REQUIRE(is_named_gate(root_value(root)), napi_invalid_arg);                                \
    lock *name = lock_behind(value_cell(root_value(root)))

napi_status ark_root_lock_acquire(napi_env env, ark_root root, ark_lock_mode mode) {
    API_ENTER(env);
    API_ROOT_LOCK(l, root);
    API_MODE(mode);
    return l == NULL || lock_try_acquire(l, mode) ? api_ok(env) : unfinished(env, SYNC_TIMEOUT);
}

napi_status ark_root_lock_release(napi_env env, ark_root root, ark_lock_mode mode) {
    API_ENTER(env);
    API_ROOT_LOCK(l, root);
    return l == NULL ? api_ok(env) : release(env, l, mode);
}

bool ark_root_lock_avoid_convoy(ark_root root, int64_t timeout_ns) {
    const lock *l = root != NULL ? ticket_target(root_value(root), ark_wait_exclusive) : NULL;
    if (l == NULL || !lock_has_convoy(l)) return false;
    if (timeout_ns != 0) lock_let_convoy_pass(l, deadline_after(timeout_ns));
    return true;
}

napi_status ark_root_condition_notify(napi_env env, ark_root root, size_t count) {
    API_ENTER(env);
    API_NOT_NULL(root);
    API_ROOT_CELL(condition, c, root, ark_kind_condition, napi_invalid_arg);
    condition_notify(c, count);
    return api_ok(env);
}

bool ark_envs_share_locals(napi_env first, napi_env second) {
    return first != NULL && second != NULL && first->realm == second->realm;
}

napi_status ark_copy_handle(napi_env env, napi_env source, napi_value handle, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(source && source->realm && handle && result);
    value v = handle_value(source, handle);
    if (v == VALUE_EMPTY) return api_fail(env, napi_invalid_arg, ark_cause_stale_handle, NULL);
    if (!value_is_sendable(v) && !ark_envs_share_locals(env, source))
        return api_fail(env, napi_object_expected, ark_cause_not_sendable, NULL);
    if (!value_is_sendable(v))
        source->keeping_calls++; /* the copy may outlast a call in `source` */
    API_RETURN_HANDLE(result, v);
}

void ark_set_stack_observer(const ark_stack_observer *observer) {
    atomic_store(&stack_observer, observer);
}

napi_status ark_abandon_holds(napi_env env) {
    API_ENTER(env);
    access_abandon_all(env);
    shared_modules_abandon();
    return api_ok(env);
}
