/** `JSNApi`, errors and the pending exception. */
#ifndef ARK_PANDA_RUNTIME_H
#define ARK_PANDA_RUNTIME_H

#include <cstdio>

#include "../ark/deep.h"
#include "../ark/loop.h"
#include "objects.h"
#include "options.h"
#include "primitives.h"

namespace panda {

namespace ecmascript {

enum class GCReason : uint8_t {
    ALLOCATION_LIMIT,
    ALLOCATION_FAILED,
    IDLE,
    SWITCH_BACKGROUND,
    EXTERNAL_TRIGGER,
    WORKER_DESTRUCTION,
    TRIGGER_BY_JS,
    HINT_GC,
    NATIVE_LIMIT,
    SHARED_LIMIT,
    IDLE_NATIVE,
    CROSSREF_CAUSE,
    HANDLE_MARKING_FINISHED,
    TRIGGER_BY_ARKUI,
    TRIGGER_BY_ABILITY,
    TRIGGER_BY_MEM_TOOLS,
    TRIGGER_BY_TASKPOOL,
    OTHER
};

} // namespace ecmascript

struct SerializeOptions {
    SerializeOptions(bool transfer = false, bool cloneShared = true, bool serializeStack = false)
        : defaultTransfer(transfer), defaultCloneShared(cloneShared),
          needSerializeStack(serializeStack) {}

    bool defaultTransfer, defaultCloneShared;
    /** Has no effect. */
    bool needSerializeStack;
};

class JSNApi {
public:
    enum class TRIGGER_GC_TYPE : uint8_t {
        SEMI_GC,
        OLD_GC,
        FULL_GC,
        SHARED_GC,
        SHARED_FULL_GC,
        SHARED_CC
    };

    enum class MemoryReduceDegree : uint8_t { LOW, MIDDLE, HIGH };

    /** Null if there is no memory. A thread may hold any number of VMs. */
    static EcmaVM *CreateJSVM(const RuntimeOption &) {
        napi_env env = nullptr;
        if (napi_create_ark_runtime(&env) == napi_ok) ark_note_env(env);
        return detail::VmOf(env);
    }
    static void DestroyJSVM(EcmaVM *vm) {
        napi_env env = detail::Env(vm);
        if (env != nullptr && napi_destroy_ark_runtime(&env) != napi_ok)
            detail::Refuse(env, "Cannot destroy a VM inside one of its own callbacks");
        ark_note_env(nullptr);
    }
    static void SetEnv(EcmaVM *vm, void *env) { detail::Call(vm, ark_set_host_data, env); }
    /** What `SetEnv` stored, or else the VM's `napi_env`. */
    static void *GetEnv(EcmaVM *vm) {
        void *stored = detail::Read<void *>(vm, ark_get_host_data);
        return stored != nullptr ? stored : detail::Env(vm);
    }
    static Local<ObjectRef> GetGlobalObject(const EcmaVM *vm) {
        return detail::Make(vm, napi_get_global);
    }
    static Local<JSValueRef> CreateLocal(const EcmaVM *, JSValueRef value) {
        return detail::Value::FromNapiValue(value.Handle());
    }

    /** Runs the promise callbacks that are ready, and whatever else the VM's loop has ready. */
    static void ExecutePendingJob(const EcmaVM *vm) { detail::Call(vm, ark_loop_run_ready); }

    /** Collects the whole heap, whatever the type, and runs the deleters that are due. */
    static void TriggerGC(const EcmaVM *vm, TRIGGER_GC_TYPE = TRIGGER_GC_TYPE::SEMI_GC) {
        detail::Call(vm, ark_gc_collect);
    }
    static void TriggerGC(const EcmaVM *vm, ecmascript::GCReason,
                          TRIGGER_GC_TYPE = TRIGGER_GC_TYPE::SEMI_GC) {
        TriggerGC(vm);
    }

    /** Only a high degree collects; the heap paces itself otherwise. */
    static void HintGC(const EcmaVM *vm, MemoryReduceDegree degree, ecmascript::GCReason) {
        if (degree == MemoryReduceDegree::HIGH) TriggerGC(vm);
    }
    static size_t GetGlobalHandleCount(const EcmaVM *vm) {
        auto stats = detail::Query<ark_env_stats>(vm, ark_get_env_stats);
        return stats.strong_references + stats.weak_references;
    }

    /* Any thread may use a VM, one at a time, so there is nothing to allow. */
    static void AllowCrossThreadExecution(EcmaVM *) {}
    static void DisallowCrossThreadExecution(EcmaVM *) {}

    /** An exception that is already pending stays. */
    static void ThrowException(const EcmaVM *vm, Local<JSValueRef> error) {
        detail::Call(vm, napi_throw_jsvalue, error);
    }
    static bool HasPendingException(const EcmaVM *vm) { return detail::IsPending(vm); }
    /** Empty if nothing is pending; likewise `GetAndClearUncaughtException`. */
    static Local<ObjectRef> GetUncaughtException(const EcmaVM *vm) {
        return detail::Make(vm, ark_peek_exception);
    }
    static Local<ObjectRef> GetAndClearUncaughtException(const EcmaVM *vm) {
        if (!HasPendingException(vm)) return {};
        return detail::Make(vm, ark_ohos_get_and_clear_last_exception);
    }
    /** Writes the pending exception and its `stack` to standard error, and leaves it pending. */
    static void PrintExceptionInfo(const EcmaVM *vm) {
        LocalScope scope(vm);
        Local<ObjectRef> error = GetUncaughtException(vm);
        if (error.IsEmpty()) return;
        std::string text = TakeExceptionText(vm);
        Local<StringRef> stack =
            error->IsError(vm) ? error->Get(vm, "stack") : detail::Undefined(vm);
        if (stack->IsString(vm) && stack->ToString(vm) != text) text += "\n" + stack->ToString(vm);
        GetAndClearUncaughtException(vm); // a getter may have thrown
        std::fprintf(stderr, "%s\n", text.c_str());
        ThrowException(vm, error);
    }

    /** Null on failure, with nothing thrown. Unlike `napi_serialize`, it clones shared objects by
     * default. */
    static void *SerializeValue(const EcmaVM *vm, Local<JSValueRef> data,
                                Local<JSValueRef> transfer, Local<JSValueRef> cloneList,
                                bool defaultTransfer = false, bool defaultCloneShared = true,
                                bool = false) {
        return SerializeValue(vm, data, transfer, cloneList,
                              SerializeOptions(defaultTransfer, defaultCloneShared));
    }
    static void *SerializeValue(const EcmaVM *vm, Local<JSValueRef> data,
                                Local<JSValueRef> transfer, Local<JSValueRef> cloneList,
                                const SerializeOptions &options) {
        return detail::Read<void *>(vm, napi_serialize_inner, data, transfer, cloneList,
                                    options.defaultTransfer, options.defaultCloneShared);
    }
    /** Also says why it failed. */
    static void *SerializeValueWithError(const EcmaVM *vm, Local<JSValueRef> data,
                                         Local<JSValueRef> transfer, Local<JSValueRef> cloneList,
                                         std::string &error, bool defaultTransfer = false,
                                         bool defaultCloneShared = true, bool = false) {
        return SerializeValueWithError(vm, data, transfer, cloneList, error,
                                       SerializeOptions(defaultTransfer, defaultCloneShared));
    }
    static void *SerializeValueWithError(const EcmaVM *vm, Local<JSValueRef> data,
                                         Local<JSValueRef> transfer, Local<JSValueRef> cloneList,
                                         std::string &error, const SerializeOptions &options) {
        if (HasPendingException(vm)) return nullptr;
        void *result = detail::Read<void *>(vm, ark_serialize, data, transfer, cloneList,
                                            options.defaultTransfer, options.defaultCloneShared);
        if (result == nullptr) error = TakeExceptionText(vm);
        return result;
    }
    static Local<JSValueRef> DeserializeValue(const EcmaVM *vm, void *data, void * /* hint */) {
        return detail::Make(vm, napi_deserialize, data);
    }
    static void DeleteSerializationData(void *data) { ark_delete_serialization(data); }

    /* The integers are `reinterpret_cast<uintptr_t>(*local)`. A non-object gives the hole. */
    static Local<JSValueRef> NapiGetProperty(const EcmaVM *vm, uintptr_t object, uintptr_t key) {
        return OnObject(vm, object,
                        [&](Local<ObjectRef> it) { return it->Get(vm, detail::Value(key)); });
    }
    static Local<JSValueRef> NapiGetNamedProperty(const EcmaVM *vm, uintptr_t object,
                                                  const char *utf8) {
        return OnObject(vm, object, [&](Local<ObjectRef> it) { return it->Get(vm, utf8); });
    }
    static Local<JSValueRef> NapiHasProperty(const EcmaVM *vm, uintptr_t object, uintptr_t key) {
        return OnObject(vm, object, [&](Local<ObjectRef> it) {
            return BooleanRef::New(vm, it->Has(vm, detail::Value(key)));
        });
    }
    static Local<JSValueRef> NapiHasOwnProperty(const EcmaVM *vm, uintptr_t object, uintptr_t key) {
        return OnObject(vm, object, [&](Local<ObjectRef> it) {
            return BooleanRef::New(vm, it->HasOwnProperty(vm, detail::Value(key)));
        });
    }
    static Local<JSValueRef> NapiDeleteProperty(const EcmaVM *vm, uintptr_t object, uintptr_t key) {
        return OnObject(vm, object, [&](Local<ObjectRef> it) {
            return BooleanRef::New(vm, it->Delete(vm, detail::Value(key)));
        });
    }

private:
    static std::string TakeExceptionText(const EcmaVM *vm) {
        LocalScope scope(vm);
        std::string text = GetAndClearUncaughtException(vm)->ToString(vm)->ToString(vm);
        GetAndClearUncaughtException(vm); // its `toString` may have thrown
        return text;
    }

    template <typename F>
    static Local<JSValueRef> OnObject(const EcmaVM *vm, uintptr_t address, F use) {
        Local<ObjectRef> object(address);
        if (!object->IsObject(vm)) return JSValueRef::Hole(vm);
        return use(object);
    }
};

/** A view of the pending exception. As upstream, its destructor clears nothing. */
class TryCatch {
public:
    explicit TryCatch(const EcmaVM *vm) : vm_(vm) {}
    ECMA_DISALLOW_COPY(TryCatch);

    bool HasCaught() const { return JSNApi::HasPendingException(vm_); }
    Local<ObjectRef> GetException() { return JSNApi::GetUncaughtException(vm_); }
    Local<ObjectRef> GetAndClearException() { return JSNApi::GetAndClearUncaughtException(vm_); }
    void ClearException() {
        LocalScope scope(vm_);
        GetAndClearException();
    }
    void Rethrow() { rethrow_ = true; }
    bool getrethrow_() const { return rethrow_; }
    void *GetEnv() { return JSNApi::GetEnv(const_cast<EcmaVM *>(vm_)); }

private:
    const EcmaVM *vm_;
    bool rethrow_ = false;
};

/** Makes error objects, without throwing them. */
class Exception {
public:
    static Local<JSValueRef> Error(const EcmaVM *vm, Local<StringRef> message) {
        return detail::Create(vm, ark_ohos_create_error, nullptr, message);
    }
    static Local<JSValueRef> TypeError(const EcmaVM *vm, Local<StringRef> message) {
        return detail::Create(vm, detail::CREATE_TYPE_ERROR, nullptr, message);
    }
    static Local<JSValueRef> RangeError(const EcmaVM *vm, Local<StringRef> message) {
        return detail::Create(vm, detail::CREATE_RANGE_ERROR, nullptr, message);
    }
    static Local<JSValueRef> SyntaxError(const EcmaVM *vm, Local<StringRef> message) {
        return detail::Create(vm, node_api_create_syntax_error, nullptr, message);
    }
    static Local<JSValueRef> ReferenceError(const EcmaVM *vm, Local<StringRef> message) {
        return Named(vm, "ReferenceError", message);
    }
    static Local<JSValueRef> AggregateError(const EcmaVM *vm, Local<StringRef> message) {
        return Named(vm, "AggregateError", message);
    }
    static Local<JSValueRef> EvalError(const EcmaVM *vm, Local<StringRef> message) {
        return Named(vm, "EvalError", message);
    }
    static Local<JSValueRef> OOMError(const EcmaVM *vm, Local<StringRef> message) {
        return Named(vm, "OutOfMemoryError", message);
    }
    static Local<JSValueRef> TerminationError(const EcmaVM *vm, Local<StringRef> message) {
        return Named(vm, "TerminationError", message);
    }

private:
    static Local<JSValueRef> Named(const EcmaVM *vm, const char *name, Local<StringRef> message) {
        Local<ObjectRef> error = Error(vm, message);
        PropertyAttribute attribute(StringRef::NewFromUtf8(vm, name), true, false, true);
        error->DefineProperty(vm, StringRef::NewFromUtf8(vm, "name"), attribute);
        return error;
    }
};

} // namespace panda

#endif
