/* Channels, locks and conditions, and the tickets with which bindings wait on them. */
#include "binding/datum.h"
#include "sync/async_wait.h"

#define API_CHANNEL(name, handle)                                                                  \
    API_CELL(channel, name, handle, ark_kind_channel, napi_invalid_arg)
#define API_LOCK(name, handle) API_CELL(lock, name, handle, ark_kind_lock, napi_invalid_arg)
#define API_CONDITION(name, handle)                                                                \
    API_CELL(condition, name, handle, ark_kind_condition, napi_invalid_arg)
#define API_PRIORITY(priority)                                                                     \
    API_REQUIRE((unsigned)(priority) < CHANNEL_PRIORITIES, napi_invalid_arg)
#define API_MODE(mode)                                                                             \
    API_REQUIRE((mode) == ark_lock_shared || (mode) == ark_lock_exclusive, napi_invalid_arg)
#define API_NAME(name, handle)                                                                     \
    API_VALUE_OR(name, handle, VALUE_EMPTY);                                                       \
    API_REQUIRE((handle) == NULL || value_is(name, ark_kind_string), napi_string_expected)

#define API_RETURN_OUTCOME(step)                                                                   \
    do {                                                                                           \
        sync_outcome outcome = (step);                                                             \
        API_TRY(outcome != SYNC_FAILED);                                                           \
        return outcome == SYNC_DONE ? api_ok(env) : unfinished(env, outcome);                      \
    } while (0)

#define API_RETURN_WAIT(result, ...)                                                               \
    do {                                                                                           \
        API_NOT_NULL(result);                                                                      \
        API_TRY(locals_reserve(env, 1));                                                           \
        API_RETURN_HANDLE(result, cell_value(async_wait_start(env, (wait_request){__VA_ARGS__}))); \
    } while (0)

static napi_status unfinished(napi_env env, sync_outcome outcome) {
    return api_fail(env, outcome == SYNC_CLOSED ? napi_closing : napi_cancelled,
                    sync_cause(outcome), sync_message(outcome));
}

static value or_undefined(value v) { return v != VALUE_EMPTY ? v : VALUE_UNDEFINED; }

napi_status ark_channel_create(napi_env env, const ark_channel_options *options,
                               napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_RETURN_HANDLE(result, cell_value(channel_new(
                                  env, options != NULL ? *options : (ark_channel_options){0})));
}

napi_status ark_channel_send(napi_env env, napi_value handle, napi_value item,
                             ark_priority priority, int64_t timeout_ns) {
    return ark_channel_send_many(env, handle, 1, &item, priority, timeout_ns, NULL);
}

napi_status ark_channel_send_many(napi_env env, napi_value handle, size_t count,
                                  const napi_value *items, ark_priority priority,
                                  int64_t timeout_ns, size_t *sent) {
    size_t ignored, *total = sent != NULL ? sent : &ignored;
    *total = 0;
    API_ENTER_GUARDED(env);
    API_NOT_NULL(items || count == 0);
    API_CHANNEL(c, handle);
    API_PRIORITY(priority);
    for (size_t i = 0; i < count; i++) {
        API_VALUE(item, items[i]);
        API_TRY(channel_admits(env, item));
    }
    uint64_t deadline = deadline_after(timeout_ns);
    sync_outcome last;
    do {
        value batch[256];
        size_t length = SMALLER(count - *total, COUNT_OF(batch)), done = 0;
        for (size_t i = 0; i < length; i++) batch[i] = handle_value(env, items[*total + i]);
        last = channel_send(env, c, batch, length, priority, deadline, &done);
        *total += done; /* so a call that starts over goes on from here */
    } while (last == SYNC_DONE && *total < count);
    API_RETURN_OUTCOME(last);
}

typedef struct {
    napi_value *items;
    ark_priority *priorities;
    size_t count;
} handle_batch;

static bool add_handle(napi_env env, value item, ark_priority priority, void *context) {
    handle_batch *batch = context;
    napi_value handle = handle_new(env, item);
    if (handle == NULL) return false;
    if (batch->priorities != NULL) batch->priorities[batch->count] = priority;
    batch->items[batch->count++] = handle;
    return true;
}

napi_status ark_channel_recv_many(napi_env env, napi_value handle, size_t limit, int64_t timeout_ns,
                                  napi_value *items, ark_priority *priorities, size_t *count) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(items && count);
    API_CHANNEL(c, handle);
    API_REQUIRE(limit > 0, napi_invalid_arg);
    handle_batch batch = {items, priorities, 0};
    sync_outcome last = channel_recv(env, c, limit, deadline_after(timeout_ns), add_handle, &batch);
    *count = batch.count;
    API_RETURN_OUTCOME(last);
}

napi_status ark_channel_recv(napi_env env, napi_value handle, int64_t timeout_ns,
                             napi_value *result) {
    size_t count;
    return ark_channel_recv_many(env, handle, 1, timeout_ns, result, NULL, &count);
}

napi_status ark_channel_send_async(napi_env env, napi_value handle, napi_value item,
                                   ark_priority priority, int64_t timeout_ns, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_CHANNEL(c, handle);
    API_VALUE(v, item);
    API_PRIORITY(priority);
    API_TRY(channel_admits(env, v));
    API_RETURN_WAIT(result, c, ark_wait_room, deadline_after(timeout_ns), v, priority);
}

napi_status ark_channel_recv_async(napi_env env, napi_value handle, int64_t timeout_ns,
                                   napi_value *result) {
    API_ENTER_GUARDED(env);
    API_CHANNEL(c, handle);
    API_RETURN_WAIT(result, .target = c, .kind = ark_wait_item,
                    .deadline_ns = deadline_after(timeout_ns));
}

napi_status ark_channel_close(napi_env env, napi_value handle) {
    API_ENTER(env);
    API_CHANNEL(c, handle);
    channel_close(c);
    return api_ok(env);
}

napi_status ark_channel_get_info(napi_env env, napi_value handle, ark_channel_info *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_CHANNEL(c, handle);
    API_RETURN(result, channel_info(c));
}

napi_status ark_lock_create(napi_env env, napi_value name, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_NAME(its_name, name);
    API_RETURN_HANDLE(result, cell_value(lock_new(env, its_name)));
}

napi_status ark_lock_acquire(napi_env env, napi_value handle, ark_lock_mode mode,
                             int64_t timeout_ns) {
    API_ENTER_GUARDED(env);
    API_LOCK(l, handle);
    API_MODE(mode);
    API_RETURN_OUTCOME(lock_acquire(env, l, mode, deadline_after(timeout_ns)));
}

napi_status ark_lock_acquire_async(napi_env env, napi_value handle, ark_lock_mode mode,
                                   int64_t timeout_ns, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_LOCK(l, handle);
    API_MODE(mode);
    API_RETURN_WAIT(result, .target = l, .kind = (ark_wait_kind)mode,
                    .deadline_ns = deadline_after(timeout_ns));
}

INLINE napi_status release(napi_env env, lock *l, ark_lock_mode mode) {
    API_MODE(mode);
    return lock_release(l, mode) ? api_ok(env)
                                 : api_fail(env, napi_invalid_arg, ark_cause_bad_argument,
                                            "The lock is not held in that mode");
}

napi_status ark_lock_release(napi_env env, napi_value handle, ark_lock_mode mode) {
    API_ENTER(env);
    API_LOCK(l, handle);
    return release(env, l, mode);
}

napi_status ark_lock_get_info(napi_env env, napi_value handle, ark_lock_info *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_LOCK(l, handle);
    API_RETURN(result, lock_info(l));
}

napi_status ark_condition_create(napi_env env, napi_value name, napi_value its_lock,
                                 napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_NAME(its_name, name);
    API_VALUE_OR(l, its_lock, VALUE_EMPTY);
    API_REQUIRE(its_lock == NULL || value_is(l, ark_kind_lock), napi_invalid_arg);
    API_RETURN_HANDLE(result, cell_value(condition_new(env, its_name, value_cell(l))));
}

napi_status ark_condition_get_lock(napi_env env, napi_value handle, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_CONDITION(c, handle);
    API_RETURN_HANDLE(result, or_undefined(slot_load(&c->lock)));
}

napi_status ark_condition_wait(napi_env env, napi_value handle, int64_t timeout_ns) {
    API_ENTER_GUARDED(env);
    API_CONDITION(c, handle);
    API_RETURN_OUTCOME(condition_wait(env, c, deadline_after(timeout_ns)));
}

napi_status ark_condition_wait_async(napi_env env, napi_value handle, int64_t timeout_ns,
                                     napi_value *result) {
    API_ENTER_GUARDED(env);
    API_CONDITION(c, handle);
    API_RETURN_WAIT(result, .target = c, .kind = ark_wait_notice,
                    .deadline_ns = deadline_after(timeout_ns));
}

napi_status ark_condition_notify(napi_env env, napi_value handle, size_t count) {
    API_ENTER(env);
    API_CONDITION(c, handle);
    condition_notify(c, count);
    return api_ok(env);
}

napi_status ark_get_sync_name(napi_env env, napi_value handle, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE_IF(is_named_gate, v, handle, napi_invalid_arg);
    API_RETURN_HANDLE(result, or_undefined(slot_load(&((named_gate *)value_cell(v))->name)));
}

napi_status ark_cancel_wait(napi_env env, napi_value handle, bool *cancelled) {
    API_ENTER(env);
    API_CELL(promise, p, handle, ark_kind_promise, napi_invalid_arg);
    if (cancelled != NULL) *cancelled = p->wait != NULL;
    mutator_commit(env_mutator(env));
    API_TRY(p->wait == NULL || async_wait_cancel(env, p));
    return api_ok(env);
}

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
    API_TRY(channel_admits(env, v));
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
    API_TRY(channel_admits(env, v) && channel_put_back(env, c, v, priority));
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
