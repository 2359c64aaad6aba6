// An OpenHarmony module whose functions each have a bug, and ignore the status that it earns them.
// A test finds the line of a bug by the comment at its end.
#include <napi/native_api.h>
#include <napi/native_common.h>

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <functional>
#include <thread>
#include <vector>

namespace {

std::vector<napi_property_descriptor> exported;
int datum;

// The body gives a status, which becomes the function's result.
#define EXPORT(name)                                                                               \
    int name(napi_env env, napi_value argument);                                                   \
    const bool name##_is_exported = Export<name>(#name);                                           \
    int name([[maybe_unused]] napi_env env, [[maybe_unused]] napi_value argument)

napi_value Number(napi_env env, int number) {
    napi_value result = nullptr;
    napi_create_int32(env, number, &result);
    return result;
}

template <int (*body)(napi_env, napi_value)> bool Export(const char *name) {
    auto callback = [](napi_env env, napi_callback_info info) {
        size_t count = 1;
        napi_value argument;
        napi_get_cb_info(env, info, &count, &argument, nullptr, nullptr);
        return Number(env, body(env, argument));
    };
    exported.push_back({name, nullptr, callback, nullptr, nullptr, nullptr, napi_default, nullptr});
    return true;
}

napi_value Text(napi_env env) {
    napi_value result;
    napi_create_string_utf8(env, "text", NAPI_AUTO_LENGTH, &result);
    return result;
}

napi_value Object(napi_env env) {
    napi_value result;
    napi_create_object(env, &result);
    return result;
}

int OnThread(const std::function<int()> &body) {
    int status = 0;
    std::thread([&] { status = body(); }).join();
    return status;
}

void Execute(napi_env, void *) {}
void Complete(napi_env env, napi_status, void *work) {
    napi_delete_async_work(env, *static_cast<napi_async_work *>(work));
}
void Finalize(napi_env, void *, void *) {}
void CallJs(napi_env, napi_value, void *, void *) {}

napi_value out;
void *bytes;
napi_async_work work;
napi_threadsafe_function threadsafe;

napi_value cached;
EXPORT(cache) { return cached = Object(env), 0; }
EXPORT(stale) {
    return napi_set_named_property(env, cached, "a", argument); // stale
}
EXPORT(stale_reference) {
    napi_ref reference;
    napi_create_reference(env, Object(env), 1, &reference);
    napi_delete_reference(env, reference);
    return napi_delete_reference(env, reference); // stale_reference
}
EXPORT(forks_beside_faults) {
    std::atomic<bool> has_begun = false, is_over = false;
    std::thread faulty([&] {
        napi_env own;
        napi_create_ark_runtime(&own);
        for (; !is_over; has_begun = true) stale_reference(own, nullptr);
        napi_destroy_ark_runtime(&own);
    });
    while (!has_begun) std::this_thread::yield();
    int failures = 0;
    for (int i = 0, status; i < 20; i++) {
        pid_t child = fork();
        if (child == 0) _exit(napi_ok == stale_reference(env, nullptr));
        failures += waitpid(child, &status, 0) != child || status != 0;
    }
    is_over = true;
    faulty.join();
    return failures;
}
EXPORT(settled_twice) {
    napi_deferred deferred;
    napi_create_promise(env, &deferred, &out);
    napi_resolve_deferred(env, deferred, argument);
    return napi_reject_deferred(env, deferred, argument); // settled_twice
}
EXPORT(other_thread) {
    return OnThread([=] { return napi_create_object(env, &out); }); // other_thread
}
EXPORT(number_on_other_thread) {
    return OnThread([=] { return napi_create_int32(env, 1, &out); }); // number_on_other_thread
}
EXPORT(query_on_other_thread) {
    return OnThread([=] { return napi_get_instance_data(env, &bytes); }); // query_on_other_thread
}
EXPORT(destroyed_env) {
    return OnThread([] {
        napi_env own;
        napi_create_ark_runtime(&own);
        napi_env dead = own;
        napi_destroy_ark_runtime(&own);
        return napi_create_object(dead, &out); // destroyed_env
    });
}
EXPORT(in_execute) {
    auto execute = [](napi_env env, void *) {
        datum = napi_create_object(env, &out); // in_execute
    };
    napi_create_async_work(env, nullptr, Text(env), execute, Complete, &work, &work);
    return napi_queue_async_work(env, work);
}
EXPORT(race) {
    auto churn = [=] {
        int refused = 0;
        for (int i = 0; i < 300; i++) {
            napi_value made;
            refused += napi_create_object(env, &made) != napi_ok;
        }
        return refused;
    };
    int theirs = 0;
    std::thread other([&] { theirs = churn(); });
    int ours = churn();
    other.join();
    return theirs - ours;
}
EXPORT(in_shared_finalizer) {
    auto finalize = [](napi_env env, void *, void *) {
        napi_value made;
        datum = napi_create_object(env, &made); // in_shared_finalizer
    };
    napi_create_sendable_object_with_properties(env, 0, nullptr, &out);
    return napi_wrap_sendable(env, out, &datum, finalize, nullptr);
}
EXPORT(never_settled) {
    napi_deferred deferred;
    return napi_create_promise(env, &deferred, &out); // never_settled
}
EXPORT(in_critical) {
    napi_critical_scope scope;
    napi_open_critical_scope(env, &scope);
    int status = napi_create_object(env, &out); // in_critical
    return status + napi_get_value_int32(env, argument, &datum) +
           napi_close_critical_scope(env, scope);
}
EXPORT(left_critical) {
    napi_critical_scope scope;
    return napi_open_critical_scope(env, &scope); // left_critical
}
EXPORT(sound) {
    for (int i = 0; i < 50; i++) {
        napi_deferred deferred;
        napi_create_promise(env, &deferred, &out);
        napi_resolve_deferred(env, deferred, argument);
    }
    napi_create_buffer(env, 2 << 20, &bytes, &out);
    napi_create_async_work(env, nullptr, Text(env), Execute, Complete, &work, &work);
    napi_queue_async_work(env, work);
    uint32_t version;
    return OnThread([&] {
        napi_env own;
        return napi_get_version(env, &version) + napi_create_ark_runtime(&own) +
               napi_run_event_loop(own, napi_event_mode_nowait) + napi_destroy_ark_runtime(&own);
    });
}

// clang-format off
#define REFUSED(name, ...) EXPORT(name) { return __VA_ARGS__; }
napi_async_context context;
napi_callback_scope callback_scope;
REFUSED(no_complete, napi_create_async_work(env, nullptr, Text(env), Execute, nullptr, nullptr, &work)) // no_complete
REFUSED(no_work_name, napi_create_async_work(env, nullptr, nullptr, Execute, Complete, nullptr, &work)) // no_work_name
REFUSED(no_context_name, napi_async_init(env, nullptr, nullptr, &context)) // no_context_name
REFUSED(no_function_name, napi_create_threadsafe_function(env, nullptr, nullptr, nullptr, 0, 1, nullptr, nullptr, nullptr, CallJs, &threadsafe)) // no_function_name
REFUSED(many_threads, napi_create_threadsafe_function(env, nullptr, nullptr, Text(env), 0, 129, nullptr, nullptr, nullptr, CallJs, &threadsafe)) // many_threads
REFUSED(no_finalizer, napi_wrap(env, Object(env), &datum, nullptr, nullptr, nullptr)) // no_finalizer
REFUSED(no_buffer_data, napi_create_buffer(env, 4, nullptr, &out)) // no_buffer_data
REFUSED(empty_buffer, napi_create_buffer(env, 0, &bytes, &out)) // empty_buffer
REFUSED(large_buffer, napi_create_buffer(env, (2 << 20) + 1, &bytes, &out)) // large_buffer
REFUSED(no_copy_data, napi_create_buffer_copy(env, 1, "a", nullptr, &out)) // no_copy_data
REFUSED(empty_external, napi_create_external_buffer(env, 0, &datum, Finalize, nullptr, &out)) // empty_external
REFUSED(no_array_data, napi_create_arraybuffer(env, 4, nullptr, &out)) // no_array_data
REFUSED(no_array_finalizer, napi_create_external_arraybuffer(env, &datum, 4, nullptr, nullptr, &out)) // no_array_finalizer
REFUSED(no_length, napi_create_arraybuffer(env, 4, &bytes, &out), napi_get_arraybuffer_info(env, out, &bytes, nullptr)) // no_length
REFUSED(no_text, napi_create_string_utf8(env, nullptr, 0, &out)) // no_text
REFUSED(no_properties, napi_define_properties(env, Object(env), 0, nullptr)) // no_properties
REFUSED(throw_text, napi_throw(env, Text(env))) // throw_text
REFUSED(fatal_text, napi_fatal_exception(env, Text(env))) // fatal_text
REFUSED(no_receiver, napi_make_callback(env, nullptr, nullptr, argument, 0, nullptr, &out)) // no_receiver
REFUSED(no_context, napi_open_callback_scope(env, nullptr, nullptr, &callback_scope)) // no_context
REFUSED(run_loop, napi_run_event_loop(env, napi_event_mode_nowait)) // run_loop
REFUSED(stop_loop, napi_stop_event_loop(env)) // stop_loop
// clang-format on

EXPORT(second_env) {
    napi_env second;
    return napi_create_ark_runtime(&second); // second_env
}

// Gives how many were made before one was refused.
int Runtimes() {
    napi_env own;
    if (napi_create_ark_runtime(&own) != napi_ok) return 0; // many_runtimes
    int count = 1 + OnThread(Runtimes);
    napi_destroy_ark_runtime(&own);
    return count;
}
EXPORT(many_runtimes) { return OnThread(Runtimes); }

EXPORT(many_references) {
    std::vector<napi_sendable_ref> all;
    napi_value text = Text(env);
    for (napi_sendable_ref made; all.size() < 60000; all.push_back(made))
        if (napi_create_strong_sendable_reference(env, text, &made)) break; // many_references
    for (napi_sendable_ref each : all) napi_delete_strong_sendable_reference(env, each);
    return static_cast<int>(all.size());
}

EXPORT(serialize) {
    uint32_t size;
    napi_value none;
    void *data = nullptr;
    napi_get_value_uint32(env, argument, &size);
    napi_get_undefined(env, &none);
    napi_create_arraybuffer(env, size, &bytes, &out);
    napi_serialize(env, out, none, none, &data); // serialize
    return data != nullptr && napi_delete_serialization_data(env, data) == napi_ok;
}

napi_value Construct(napi_env env, napi_callback_info info) {
    napi_value self;
    napi_get_cb_info(env, info, nullptr, nullptr, &self, nullptr);
    return self;
}

napi_value Checked(napi_env env, napi_callback_info info) {
    size_t count = 1;
    napi_value argument;
    napi_get_cb_info(env, info, &count, &argument, nullptr, nullptr);
    NAPI_CALL(env, napi_get_value_int32(env, argument, &datum));
    return nullptr;
}

napi_value Init(napi_env env, napi_value exports) {
    napi_value parent = nullptr;
    napi_property_descriptor rate = DECLARE_NAPI_FUNCTION("rate", Checked);
    napi_property_descriptor checked = DECLARE_NAPI_FUNCTION("checked", Checked);
    napi_define_properties(env, exports, 1, &checked);
    for (const char *name : {"Book", "Atlas"}) {
        napi_define_sendable_class(env, name, NAPI_AUTO_LENGTH, Construct, nullptr, 1, &rate,
                                   parent, &parent);
        napi_set_named_property(env, exports, name, parent);
    }
    napi_define_properties(env, exports, exported.size(), exported.data());
    return exports;
}

} // namespace

NAPI_MODULE(bugs, Init)
