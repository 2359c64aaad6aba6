/** Between the facade and Node-API, under upstream's names and in its global namespace. */
#ifndef ARK_PANDA_BRIDGE_H
#define ARK_PANDA_BRIDGE_H

#include "local.h"

inline panda::Local<panda::JSValueRef> LocalValueFromJsValue(napi_value value) {
    return panda::Local<panda::JSValueRef>::FromNapiValue(value);
}
inline napi_value JsValueFromLocalValue(panda::Local<panda::JSValueRef> local) {
    return local.ToNapiValue();
}
inline panda::Local<panda::JSValueRef> NapiValueToLocalValue(napi_value value) {
    return LocalValueFromJsValue(value);
}
inline napi_value LocalValueToLocalNapiValue(panda::Local<panda::JSValueRef> local) {
    return JsValueFromLocalValue(local);
}

/** Only ever a pointer, which is a `napi_env`. */
class NativeEngine {
public:
    ECMA_DISALLOW_COPY(NativeEngine);

    const panda::EcmaVM *GetEcmaVm() const {
        const auto *vm = reinterpret_cast<const panda::EcmaVM *>(this);
        ark_note_env(panda::detail::Env(vm));
        return vm;
    }

    /* A VM is an env already, so `new` gives that, or else the thread's latest; `delete` leaves it.
     */
    static void *operator new(size_t) noexcept { return ark_thread_env(nullptr); }
    static void operator delete(void *) {}
    static void *operator new(size_t, const panda::EcmaVM *vm, void *, bool = false) noexcept {
        return panda::detail::Env(vm);
    }
    static void operator delete(void *, const panda::EcmaVM *, void *, bool) {}

protected:
    NativeEngine() {} // NOLINT(modernize-use-equals-default): else `new` might zero the env
};

/** `new ArkNativeEngine(vm, nullptr)` is the `napi_env` of `vm`. */
class ArkNativeEngine : public NativeEngine {
public:
    ArkNativeEngine() {} // NOLINT(modernize-use-equals-default): as above
    /** For `std::make_unique` and the like, which can take only the thread's latest VM. */
    ArkNativeEngine(panda::EcmaVM *vm, void *, bool = false) {
        if (reinterpret_cast<uintptr_t>(this) == reinterpret_cast<uintptr_t>(vm)) return;
        const char *message = "An ArkNativeEngine must be made by new, for the thread's latest VM; "
                              "cast any other VM to napi_env";
        panda::detail::Refuse(panda::detail::Env(vm), message);
        panda::detail::Refuse(ark_thread_env(nullptr), message);
    }
};

/* `new` allocates before it evaluates a constructor's arguments, which may be what makes the VM. So
 * they become those of the allocation. */
#define ArkNativeEngine(...) (__VA_ARGS__) ArkNativeEngine

#endif
