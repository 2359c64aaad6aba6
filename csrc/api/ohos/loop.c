/* The event loop. */
#include "loop/loop.h"

#include "api/device.h"
#include "ark/loop.h"

#define API_LOOP(name)                                                                             \
    loop *name = loop_of(env);                                                                     \
    API_TRY(name)

static COLD napi_status refuse_guest(napi_env env) {
    return api_fail(env, napi_generic_failure, ark_cause_unsupported,
                    "An async function cannot run its caller's event loop: await instead");
}

static napi_status run(napi_env env, napi_event_mode mode) {
    API_ENTER_GUARDED(env);
    API_REQUIRE(mode == napi_event_mode_default || mode == napi_event_mode_nowait,
                napi_invalid_arg);
    if (!env->owns_realm) return refuse_guest(env);
    API_LOOP(l);
    API_TRY(loop_run(env, l, mode));
    return api_ok(env);
}

napi_status napi_run_event_loop(napi_env env, napi_event_mode mode) {
    API_CHECK_ENV(env);
    API_DEVICE_NEEDS(env->role == ENV_OF_NATIVE_THREAD, napi_generic_failure,
                     "an env from napi_create_ark_runtime for this");
    return run(env, mode);
}

napi_status ark_loop_run_ready(napi_env env) { return run(env, napi_event_mode_nowait); }

napi_status napi_stop_event_loop(napi_env env) {
    API_ENTER(env);
    API_DEVICE_NEEDS(env->role == ENV_OF_NATIVE_THREAD, napi_generic_failure,
                     "an env from napi_create_ark_runtime for this");
    API_LOOP(l);
    loop_stop(l);
    return api_ok(env);
}

napi_status ark_loop_run_once(napi_env env, int64_t timeout_ns, bool *alive) {
    API_ENTER_GUARDED(env);
    if (!env->owns_realm) return refuse_guest(env);
    API_LOOP(l);
    API_TRY(loop_run_once(env, l, deadline_after(timeout_ns)));
    if (alive != NULL) *alive = loop_is_alive(l);
    return api_ok(env);
}

napi_status ark_loop_get_fd(napi_env env, int *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_LOOP(l);
    int fd = loop_descriptor(l);
    if (fd < 0)
        return api_fail(env, napi_generic_failure, ark_cause_none,
                        "The event loop cannot open its descriptors: too many files are open");
    API_RETURN(result, fd);
}
