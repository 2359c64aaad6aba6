/**
 * The env that the typed layer uses. Each thread has its own, made on first use and destroyed with
 * the thread. It is never that of a caller, so no pending exception or switch of stacks affects it.
 */
#ifndef ARK_TYPED_ENV_HPP
#define ARK_TYPED_ENV_HPP

#include <cxxabi.h>
#include <vector>

#include "../../js_native_api.h"
#include "../../napi/ohos/runtime.h"
#include "../facade.h"
#include "../typed_function.h"
#include "result.hpp"

namespace ark {
// Calls in here are qualified, or a user's global `check(napi_env, napi_status)` would compete.
namespace detail {

/** It has no destructor, so it serves those of other thread-local objects. */
struct ThreadEnvs {
    napi_env current;
    napi_env spares[3];
    bool will_close;

    bool has(napi_env env) const {
        for (napi_env spare : spares)
            if (spare == env) return true;
        return current == env;
    }
};

inline thread_local ThreadEnvs thread_envs{};

inline void close_envs(void *) {
    ThreadEnvs ending = std::exchange(thread_envs, {});
    napi_destroy_ark_runtime(&ending.current);
    for (napi_env &spare : ending.spares) napi_destroy_ark_runtime(&spare);
}

/** NULL if none can be made. Every call then fails, and `failure` says why. */
ARK_DETAIL_COLD napi_env next_env() {
    // A destructor would run only once, and another's may need an env after that. The last
    // argument keeps the library that holds it loaded.
    if (!std::exchange(thread_envs.will_close, true))
        abi::__cxa_thread_atexit(close_envs, nullptr, reinterpret_cast<void *>(close_envs));
    for (napi_env &spare : thread_envs.spares)
        if (spare != nullptr) return thread_envs.current = std::exchange(spare, nullptr);
    ark_create_helper_runtime(&thread_envs.current);
    return thread_envs.current;
}

ARK_DETAIL_HOT napi_env env() {
    napi_env current = thread_envs.current;
    return ARK_DETAIL_LIKELY(current != nullptr) ? current : next_env();
}

class Scope {
public:
    explicit Scope(napi_env its_env = detail::env()) : env(its_env) {
        napi_open_handle_scope(env, &scope_);
    }
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope() { napi_close_handle_scope(env, scope_); }

    napi_env const env;

private:
    napi_handle_scope scope_ = nullptr;
};

/** Takes the thread's env away while code runs that may switch stacks and use this layer. */
class Lease {
public:
    Lease() : env(detail::env()) { thread_envs.current = nullptr; }
    Lease(const Lease &) = delete;
    Lease &operator=(const Lease &) = delete;
    ~Lease() {
        napi_env other = std::exchange(thread_envs.current, env);
        for (napi_env &spare : thread_envs.spares)
            if (other != nullptr && spare == nullptr) std::swap(spare, other);
        if (other != nullptr) napi_destroy_ark_runtime(&other);
    }

    napi_env const env;
};

inline void release(const ark_any &any) {
    if (any.type == ark_any_root) ark_root_release(any.content.root);
}

/** An env's host data is a reference to the last error that was thrown in it, or NULL. */
inline void forget_latest_error(napi_env env) {
    void *latest = nullptr;
    ark_get_host_data(env, &latest);
    if (latest != nullptr) napi_delete_reference(env, static_cast<napi_ref>(latest));
    ark_set_host_data(env, nullptr);
}

/** The properties of an error that was thrown, so that it can be thrown again in another env. */
struct Thrown {
    Thrown() = default;
    Thrown(const Thrown &) = delete;
    Thrown &operator=(const Thrown &) = delete;
    ~Thrown() {
        for (const auto &property : properties) detail::release(property.second);
        void *latest = nullptr;
        if (original != nullptr && thread_envs.has(env)) ark_get_host_data(env, &latest);
        if (latest != nullptr && latest == original) detail::forget_latest_error(env);
    }

    std::vector<std::pair<std::string, ark_any>> properties;
    /** While this lasts, Python can find the exception that the error stands for. */
    napi_env env = nullptr;
    napi_ref original = nullptr;
};

/** What this layer's parts may do to each other. */
struct Access {
    template <typename E> static auto &state(E &error) { return *error.state_; }
    template <typename T> static ARK_DETAIL_HOT auto &root(T &holder) { return holder.ark_root_; }
    template <typename T> static ARK_DETAIL_HOT auto &any(T &value) { return value.any_; }
};

inline std::string text_of(napi_env env, napi_value value) {
    const char *bytes = nullptr;
    size_t length = 0;
    if (ark_get_string_bytes(env, value, &bytes, &length) != napi_ok) return {};
    return {bytes, length};
}

/** NULL if there is none. */
inline napi_value property_of(napi_env env, napi_value object, const char *name) {
    napi_value value = nullptr;
    if (napi_get_named_property(env, object, name, &value) == napi_ok) return value;
    napi_get_and_clear_last_exception(env, &value);
    return nullptr;
}

inline std::shared_ptr<Thrown> copy_thrown(napi_env env, napi_value error) {
    auto copy = std::make_shared<Thrown>();
    napi_value names = nullptr, name = nullptr;
    uint32_t count = 0;
    napi_get_all_property_names(env, error, napi_key_own_only, napi_key_skip_symbols,
                                napi_key_numbers_to_strings, &names);
    napi_get_array_length(env, names, &count);
    for (uint32_t i = 0; i < count && napi_get_element(env, names, i, &name) == napi_ok; i++) {
        std::string key = detail::text_of(env, name);
        ark_any any{};
        if (key != "message" &&
            ark_any_from_value(env, detail::property_of(env, error, key.c_str()), &any) == napi_ok)
            copy->properties.emplace_back(key, any);
    }
    // An Error may end on another thread, so each env holds only its latest.
    detail::forget_latest_error(env);
    napi_create_reference(env, error, 1, &copy->original);
    ark_set_host_data(env, copy->original);
    copy->env = env;
    return copy;
}

/** Why the last call on `env` failed. It clears the pending exception. */
ARK_DETAIL_COLD Error failure(napi_env env, const std::string &place = {}) {
    const napi_extended_error_info *info = nullptr;
    if (napi_get_last_error_info(env, &info) != napi_ok)
        return Error("No env can be made: memory has run out, or this is a second copy of "
                     "libark_jsruntime");
    std::string prefix = place.empty() ? place : place + ": ";
    Error error(prefix + (info->error_message != nullptr ? info->error_message : "The call failed"),
                static_cast<ark_cause>(info->engine_error_code));
    bool pending = false;
    if (napi_is_exception_pending(env, &pending) != napi_ok || !pending) return error;
    Scope scope(env);
    napi_value thrown = nullptr;
    napi_valuetype type = napi_undefined;
    napi_get_and_clear_last_exception(env, &thrown);
    auto &state = Access::state(error);
    if (napi_typeof(env, thrown, &type) != napi_ok || type != napi_object) {
        state.message =
            prefix + (type == napi_string ? detail::text_of(env, thrown) : "A value was thrown");
        return error;
    }
    state.message = prefix + detail::text_of(env, detail::property_of(env, thrown, "message"));
    state.name = detail::text_of(env, detail::property_of(env, thrown, "name"));
    state.stack = detail::text_of(env, detail::property_of(env, thrown, "stack"));
    ark_get_error_cause(env, thrown, &state.cause);
    if (state.cause == ark_cause_none) state.thrown = detail::copy_thrown(env, thrown);
    return error;
}

ARK_DETAIL_HOT Result<void> check(napi_env env, napi_status status) {
    if (ARK_DETAIL_LIKELY(status == napi_ok)) return {};
    return detail::failure(env);
}

/** Makes it the pending exception of a caller's env. Always gives false. */
ARK_DETAIL_COLD bool throw_in(napi_env env, const Error &error) {
    std::vector<ark_error_detail> details;
    if (const auto &thrown = Access::state(error).thrown)
        for (const auto &[name, any] : thrown->properties) details.push_back({name.c_str(), any});
    ark_throw_error(env, error.cause(), error.name().c_str(), error.what(), details.size(),
                    details.data());
    return false;
}

inline Result<napi_value> handle_of(napi_env env, const ark_any &any) {
    napi_value handle = nullptr;
    ARK_TRY(detail::check(env, ark_any_to_value(env, &any, &handle)));
    return handle;
}

} // namespace detail
} // namespace ark

#endif
