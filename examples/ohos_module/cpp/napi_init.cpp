// An OpenHarmony native module: a Sendable word counter that any thread may add to.
#include <map>
#include <mutex>
#include <sstream>
#include <string>

#include "hilog/log.h"
#include "napi/native_api.h"
#include "napi/native_common.h"

namespace {

class Tally {
public:
    uint32_t Add(const std::string &text) {
        std::lock_guard<std::mutex> hold(mutex_);
        std::istringstream words(text);
        uint32_t added = 0;
        for (std::string word; words >> word; added++) counts_[word]++;
        return added;
    }

    uint32_t Count(const std::string &word) {
        std::lock_guard<std::mutex> hold(mutex_);
        auto found = counts_.find(word);
        return found == counts_.end() ? 0 : found->second;
    }

private:
    std::mutex mutex_;
    std::map<std::string, uint32_t> counts_;
};

// What every method takes: `this` and a string.
struct Call {
    napi_value self = nullptr;
    Tally *tally = nullptr;
    std::string text;

    bool Read(napi_env env, napi_callback_info info) {
        size_t argc = 1, length = 0;
        napi_value argument = nullptr;
        NAPI_CALL_BASE(env, napi_get_cb_info(env, info, &argc, &argument, &self, nullptr), false);
        NAPI_CALL_BASE(env, napi_unwrap_sendable(env, self, reinterpret_cast<void **>(&tally)),
                       false);
        NAPI_ASSERT_BASE(env, tally != nullptr, "this must be a Tally", false);
        NAPI_CALL_BASE(env, napi_get_value_string_utf8(env, argument, nullptr, 0, &length), false);
        text.resize(length);
        NAPI_CALL_BASE(
            env, napi_get_value_string_utf8(env, argument, &text[0], length + 1, nullptr), false);
        return true;
    }
};

napi_value Number(napi_env env, uint32_t number) {
    napi_value result = nullptr;
    NAPI_CALL(env, napi_create_uint32(env, number, &result));
    return result;
}

napi_value Construct(napi_env env, napi_callback_info info) {
    napi_value self = nullptr;
    NAPI_CALL(env, napi_get_cb_info(env, info, nullptr, nullptr, &self, nullptr));
    auto destroy = [](napi_env, void *tally, void *) { delete static_cast<Tally *>(tally); };
    NAPI_CALL(env, napi_wrap_sendable(env, self, new Tally, destroy, nullptr));
    return self;
}

napi_value Add(napi_env env, napi_callback_info info) {
    Call call;
    return call.Read(env, info) ? Number(env, call.tally->Add(call.text)) : nullptr;
}

napi_value Count(napi_env env, napi_callback_info info) {
    Call call;
    return call.Read(env, info) ? Number(env, call.tally->Count(call.text)) : nullptr;
}

struct Job {
    Call call;
    napi_ref keeps_tally = nullptr;
    napi_deferred deferred = nullptr;
    napi_async_work work = nullptr;
    uint32_t added = 0;
};

void Execute(napi_env, void *data) {
    auto *job = static_cast<Job *>(data);
    job->added = job->call.tally->Add(job->call.text);
    OH_LOG_INFO(LOG_APP, "counted %{public}u words in %{private}s", job->added,
                job->call.text.c_str());
}

void Complete(napi_env env, napi_status, void *data) {
    auto *job = static_cast<Job *>(data);
    napi_resolve_deferred(env, job->deferred, Number(env, job->added));
    napi_delete_reference(env, job->keeps_tally);
    napi_delete_async_work(env, job->work);
    delete job;
}

napi_value AddLater(napi_env env, napi_callback_info info) {
    Call call;
    napi_value promise = nullptr, name = nullptr;
    if (!call.Read(env, info)) return nullptr;
    auto *job = new Job{call};
    NAPI_CALL(env, napi_create_reference(env, call.self, 1, &job->keeps_tally));
    NAPI_CALL(env, napi_create_promise(env, &job->deferred, &promise));
    NAPI_CALL(env, napi_create_string_utf8(env, "addLater", NAPI_AUTO_LENGTH, &name));
    NAPI_CALL(env, napi_create_async_work(env, nullptr, name, Execute, Complete, job, &job->work));
    NAPI_CALL(env, napi_queue_async_work_with_qos(env, job->work, napi_qos_utility));
    return promise;
}

// Asks an ArkTS module of the application.
napi_value Language(napi_env env, napi_callback_info) {
    napi_value settings = nullptr, getter = nullptr, language = nullptr;
    NAPI_CALL(env, napi_load_module(env, "ets/Settings", &settings));
    NAPI_CALL(env, napi_get_named_property(env, settings, "language", &getter));
    NAPI_CALL(env, napi_call_function(env, settings, getter, 0, nullptr, &language));
    return language;
}

napi_value Init(napi_env env, napi_value exports) {
    napi_property_descriptor methods[] = {DECLARE_NAPI_FUNCTION("add", Add),
                                          DECLARE_NAPI_FUNCTION("addLater", AddLater),
                                          DECLARE_NAPI_FUNCTION("count", Count)};
    napi_value tally = nullptr;
    NAPI_CALL(env, napi_define_sendable_class(env, "Tally", NAPI_AUTO_LENGTH, Construct, nullptr, 3,
                                              methods, nullptr, &tally));
    napi_property_descriptor members[] = {DECLARE_NAPI_PROPERTY("Tally", tally),
                                          DECLARE_NAPI_FUNCTION("language", Language)};
    NAPI_CALL(env, napi_define_properties(env, exports, 2, members));
    return exports;
}

napi_module module = {1, 0, nullptr, Init, "entry", nullptr, {}};

} // namespace

extern "C" __attribute__((constructor)) void RegisterEntryModule() {
    napi_module_register(&module);
}
