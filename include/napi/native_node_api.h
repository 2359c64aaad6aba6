/** OpenHarmony's header for system components: all of `napi/native_api.h`, and the macros. */
#ifndef ARK_NAPI_NATIVE_NODE_API_H
#define ARK_NAPI_NATIVE_NODE_API_H

#include "../ark/deep.h"
#include "native_api.h"
#include "native_common.h"
#include "ohos/events.h"
#include "ohos/system.h"

#ifdef __cplusplus
// Code that was written for upstream's header relies on all of these coming with it.
#include <functional>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

/** A module that also carries a script. The script is never run. */
struct napi_module_with_js {
    int nm_version = 0;
    unsigned int nm_flags = 0;
    const char *nm_filename = nullptr;
    napi_addon_register_func nm_register_func = nullptr;
    const char *nm_modname = nullptr;
    void *nm_priv = nullptr;
    NAPIGetJSCode nm_get_abc_code = nullptr;
    NAPIGetJSCode nm_get_js_code = nullptr;
};

inline void napi_module_with_js_register(napi_module_with_js *mod) {
    if (mod == nullptr) return;
    napi_module plain{};
    plain.nm_register_func = mod->nm_register_func;
    napi_module_register(&plain);
}

/** From any thread: has the env's event loop call `cb(data)`. See `ark_send_event`. */
__attribute__((visibility("hidden"))) inline napi_status
napi_send_cancelable_event(napi_env env, const std::function<void(void *)> &cb, void *data,
                           napi_event_priority priority, uint64_t *id, const char * /*name*/,
                           napi_event_barrier_option option = napi_barrier_none) {
    using Task = std::pair<std::function<void(void *)>, void *>;
    if (!cb || id == nullptr || static_cast<unsigned>(option) > napi_barrier_force)
        return napi_invalid_arg;
    auto finish = [](void *sent, bool runs) {
        std::unique_ptr<Task> task(static_cast<Task *>(sent));
        if (runs) task->first(task->second);
    };
    auto *task = new Task(cb, data);
    napi_status status = ark_send_event(env, finish, task, priority, id);
    if (status != napi_ok) delete task;
    return status;
}

/** The same for an event that will not be cancelled. */
__attribute__((visibility("hidden"))) inline napi_status
napi_send_event(napi_env env, const std::function<void()> &cb, napi_event_priority priority,
                const char *name = nullptr, napi_event_barrier_option option = napi_barrier_none) {
    uint64_t id = 0;
    if (!cb) return napi_invalid_arg;
    return napi_send_cancelable_event(
        env, [cb](void *) { cb(); }, nullptr, priority, &id, name, option);
}

/** A string's UTF-8. Any other value leaves `result` as it is. */
inline napi_status napi_get_print_string(napi_env env, napi_value value, std::string &result) {
    napi_valuetype type = napi_undefined;
    size_t length = 0;
    napi_status status = napi_typeof(env, value, &type);
    if (status != napi_ok || type != napi_string) return status;
    napi_get_value_string_utf8(env, value, nullptr, 0, &length);
    result.resize(length);
    return napi_get_value_string_utf8(env, value, &result[0], length + 1, &length);
}

/** The frames of scripts, of which there are none. */
inline napi_status napi_get_stack_trace(napi_env env, std::string &stack) {
    stack.clear();
    return env != nullptr ? napi_ok : napi_invalid_arg;
}

/** Fails: it needs a device's unwinder. */
inline napi_status napi_get_hybrid_stack_trace(napi_env env, std::string & /*stack*/) {
    return env != nullptr ? napi_generic_failure : napi_invalid_arg;
}

/** As `napi_serialize_inner`. If the result is NULL, `error` says why. */
inline napi_status napi_serialize_inner_with_error(napi_env env, napi_value object,
                                                   napi_value transfer_list, napi_value clone_list,
                                                   bool default_transfer,
                                                   bool default_clone_sendable, void **result,
                                                   std::string &error) {
    bool was_pending = false;
    napi_is_exception_pending(env, &was_pending);
    napi_status status = ark_serialize(env, object, transfer_list, clone_list, default_transfer,
                                       default_clone_sendable, result);
    if (status != napi_pending_exception || was_pending) return status;
    napi_value thrown = nullptr;
    const char *bytes = nullptr;
    size_t length = 0;
    if (napi_get_and_clear_last_exception(env, &thrown) == napi_ok &&
        napi_coerce_to_string(env, thrown, &thrown) == napi_ok &&
        ark_get_string_bytes(env, thrown, &bytes, &length) == napi_ok)
        error.assign(bytes, length);
    *result = nullptr;
    return napi_ok;
}
#endif

#endif
