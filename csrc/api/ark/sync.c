/* Channels, locks and conditions. */
#include "api/ark/outcomes.h"

#define API_CHANNEL(name, handle)                                                                  \
    API_CELL(channel, name, handle, ark_kind_channel, napi_invalid_arg)
#define API_LOCK(name, handle) API_CELL(lock, name, handle, ark_kind_lock, napi_invalid_arg)
#define API_CONDITION(name, handle)                                                                \
    API_CELL(condition, name, handle, ark_kind_condition, napi_invalid_arg)
#define API_NAME(name, handle)                                                                     \
    API_VALUE_OR(name, handle, VALUE_EMPTY);                                                       \
    API_REQUIRE((handle) == NULL || value_is(name, ark_kind_string), napi_string_expected)

#define API_RETURN_WAIT(result, ...)                                                               \
    do {                                                                                           \
        API_NOT_NULL(result);                                                                      \
        API_TRY(locals_reserve(env, 1));                                                           \
        API_RETURN_HANDLE(result, cell_value(async_wait_start(env, (wait_request){__VA_ARGS__}))); \
    } while (0)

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
        API_TRY(channel_admits(env, c, item));
    }
    API_RETURN_OUTCOME(
        channel_send(env, c, items, count, priority, deadline_after(timeout_ns), total));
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
    API_TRY(channel_admits(env, c, v));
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
