/**
 * `Local`, its scopes, and the few helpers through which the facade calls the C API.
 *
 * - An `EcmaVM *` is a `napi_env`. A `Local` is a `napi_value`, and so is the pointer that `*local`
 *   gives: it points to nothing, and methods read their handle from `this` itself.
 * - A `JSValueRef` that was copied out of a `Local` is a real object that holds a handle. No handle
 *   looks like an address, so one test tells the two apart.
 * - A failed call leaves an exception pending and gives `undefined`, false or 0.
 */
#ifndef ARK_PANDA_LOCAL_H
#define ARK_PANDA_LOCAL_H

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "../ark/facade.h"
#include "../ark/gc.h"
#include "../napi/native_api.h"
#include "../napi/ohos/buffers.h"
#include "../napi/ohos/serialization.h"

#define ARK_INLINE inline __attribute__((always_inline))
#define ARK_COLD __attribute__((cold, noinline)) inline

#define ECMA_ASSERT(condition) assert(condition)
#define ECMA_DISALLOW_COPY(Class)                                                                  \
    Class(const Class &) = delete;                                                                 \
    Class &operator=(const Class &) = delete
#define ECMA_DISALLOW_MOVE(Class)                                                                  \
    Class(Class &&) = delete;                                                                      \
    Class &operator=(Class &&) = delete

namespace panda {

namespace ecmascript {

class JSThread;

/** Only ever a pointer, which is a `napi_env`. */
class EcmaVM {
public:
    EcmaVM() = delete;
    JSThread *GetJSThread() const { return reinterpret_cast<JSThread *>(Env()); }
    /** Upstream's switch for collecting at every chance. Here it covers the whole process. */
    void SetEnableForceGC(bool enabled) { ark_gc_set_stress(Env(), enabled); }

private:
    napi_env Env() const { return reinterpret_cast<napi_env>(const_cast<EcmaVM *>(this)); }
};

} // namespace ecmascript

using EcmaVM = ecmascript::EcmaVM;
using JSThread = ecmascript::JSThread;
using JSTaggedType = uint64_t;
/** Frees native data. `env` is a `napi_env` that the calling thread may use. */
using NativePointerCallback = void (*)(void *env, void *pointer, void *hint);

class JSValueRef;
template <typename T> class Global;
template <typename T> class CopyableGlobal;
template <typename T> class SendableGlobal;

namespace detail {

/** No valid handle has this value. */
constexpr uintptr_t HOLE = 1;

ARK_INLINE napi_env Env(const EcmaVM *vm) {
    return reinterpret_cast<napi_env>(const_cast<EcmaVM *>(vm));
}

ARK_INLINE EcmaVM *VmOf(napi_env env) { return reinterpret_cast<EcmaVM *>(env); }

/** False for a handle that is its own value, and so outlasts every scope. */
ARK_INLINE bool IsScoped(napi_value handle) {
    return reinterpret_cast<uintptr_t>(handle) >> ark_handle_scoped_shift == 3;
}

/** Reads a number that is its own handle, as all are but the very large. */
ARK_INLINE bool ReadInlineNumber(napi_value handle, double *result) {
    constexpr uint64_t firstInteger = uint64_t{1} << ark_handle_integer_shift,
                       firstDouble = 2 * firstInteger;
    uint64_t bits = reinterpret_cast<uintptr_t>(handle);
    if (bits < firstInteger || IsScoped(handle)) return false;
    if (bits < firstDouble) {
        *result = static_cast<double>(static_cast<int64_t>(bits - firstInteger - firstInteger / 2));
    } else {
        bits -= firstDouble;
        std::memcpy(result, &bits, sizeof bits);
    }
    return true;
}

/** Keeps `this` from being null in the methods of an empty `Local`. */
constexpr uintptr_t EMPTY_RECEIVER = ark_handle_true + 1;

/* Out of line, so that the compiler cannot hoist the load to where the address is a handle. */
__attribute__((noinline, pure)) inline napi_value LoadHandle(uintptr_t address) {
    napi_value handle = nullptr;
    if (address != EMPTY_RECEIVER)
        std::memcpy(static_cast<void *>(&handle), reinterpret_cast<const void *>(address),
                    sizeof address);
    return handle;
}

/** The handle that a `JSValueRef *` stands for. Addresses lie between the small ones and 2^48. */
ARK_INLINE napi_value Resolve(uintptr_t bits) {
    bool isHandle = bits - EMPTY_RECEIVER >= (uintptr_t{1} << 48) - EMPTY_RECEIVER;
    return __builtin_expect(isHandle, 1) ? reinterpret_cast<napi_value>(bits) : LoadHandle(bits);
}

/** Throws a TypeError, unless something is pending already. */
ARK_COLD void Refuse(napi_env env, const char *message) {
    napi_throw_type_error(env, nullptr, message);
}

/** Turns the env's last status into a pending exception. */
ARK_COLD void Fail(napi_env env) {
    const napi_extended_error_info *info = nullptr;
    if (ark_ohos_get_last_error_info(env, &info) != napi_ok) return;
    if (info->engine_error_code == ark_cause_null_argument)
        return Refuse(env, "An empty Local or a null pointer was used");
    if (info->error_code != napi_generic_failure) return Refuse(env, info->error_message);
    napi_throw_error(env, nullptr, info->error_message);
}

} // namespace detail

/** A handle that lasts as long as its scope. As upstream, it converts to any other, unchecked. */
template <typename T> class Local {
public:
    Local() = default;
    template <typename S> Local(const Local<S> &other) : handle_(other.handle_) {}
    explicit Local(uintptr_t address) : handle_(detail::Resolve(address)) {}
    Local(const EcmaVM *vm, const Global<T> &global) : Local(global.ToLocal(vm)) {}
    Local(const EcmaVM *vm, const CopyableGlobal<T> &global) : Local(global.ToLocal(vm)) {}
    Local(const EcmaVM *vm, const SendableGlobal<T> &global) : Local(global.ToLocal(vm)) {}

    ARK_INLINE static Local FromNapiValue(napi_value handle) {
        Local local;
        local.handle_ = handle;
        return local;
    }
    ARK_INLINE napi_value ToNapiValue() const { return handle_; }

    ARK_INLINE T *operator*() const { return reinterpret_cast<T *>(handle_); }
    ARK_INLINE T *operator->() const {
        return handle_ != nullptr ? **this : reinterpret_cast<T *>(detail::EMPTY_RECEIVER);
    }

    bool IsEmpty() const { return handle_ == nullptr; }
    void Empty() { handle_ = nullptr; }
    /** Empty or the hole, unlike `->IsNull()`. */
    bool IsNull() const { return reinterpret_cast<uintptr_t>(handle_) <= detail::HOLE; }

    /** The same object or the same bits. Equal strings need not be the same. */
    bool operator==(const Local &other) const {
        uint64_t mine = 0, theirs = 0;
        return handle_ == other.handle_ ||
               (ark_peek_identity(handle_, &mine) && ark_peek_identity(other.handle_, &theirs) &&
                mine == theirs);
    }

private:
    template <typename S> friend class Local;
    napi_value handle_ = nullptr;
};

namespace detail {

using Value = Local<JSValueRef>;

template <typename T> ARK_INLINE T Argument(T plain) { return plain; }
template <typename T> ARK_INLINE napi_value Argument(Local<T> local) { return local.ToNapiValue(); }

/** Calls `function(env, arguments...)`; false means that an exception is pending. */
template <typename F, typename... A>
ARK_INLINE bool Call(const EcmaVM *vm, F function, A... arguments) {
    if (__builtin_expect(function(Env(vm), Argument(arguments)...) == napi_ok, 1)) return true;
    Fail(Env(vm));
    return false;
}

/** Calls a function whose last parameter receives its result. A failure gives zero. */
template <typename R, typename F, typename... A>
ARK_INLINE R Read(const EcmaVM *vm, F function, A... arguments) {
    R result;
    return Call(vm, function, arguments..., &result) ? result : R{};
}

ARK_INLINE Value Undefined(const EcmaVM *) { return Value(uintptr_t{ark_handle_undefined}); }

/** As `Read`, for a value. A failure gives `undefined`. */
template <typename F, typename... A>
ARK_INLINE Value Make(const EcmaVM *vm, F function, A... arguments) {
    napi_value result;
    return Call(vm, function, arguments..., &result) ? Value::FromNapiValue(result) : Undefined(vm);
}

ARK_INLINE bool IsPending(const EcmaVM *vm) {
    uint64_t exception = 0;
    if (__builtin_expect(vm != nullptr, 1))
        std::memcpy(&exception, reinterpret_cast<const char *>(vm) + ark_env_exception_offset,
                    sizeof exception);
    return __builtin_expect(exception != 0, 0);
}

/* As `Call`, `Read` and `Make`, for what upstream does not do while an exception is pending. */
template <typename F, typename... A>
ARK_INLINE bool Act(const EcmaVM *vm, F function, A... arguments) {
    return !IsPending(vm) && Call(vm, function, arguments...);
}
template <typename R, typename F, typename... A>
ARK_INLINE R Query(const EcmaVM *vm, F function, A... arguments) {
    return IsPending(vm) ? R{} : Read<R>(vm, function, arguments...);
}
template <typename F, typename... A>
ARK_INLINE Value Create(const EcmaVM *vm, F function, A... arguments) {
    return IsPending(vm) ? Undefined(vm) : Make(vm, function, arguments...);
}

/** As `Make`, for what upstream does, and Node-API refuses, while an exception is pending. */
template <typename F, typename... A>
inline Value MakeRegardless(const EcmaVM *vm, F function, A... arguments) {
    if (!IsPending(vm)) return Make(vm, function, arguments...);
    Value pending = Make(vm, napi_get_and_clear_last_exception);
    napi_value result = nullptr;
    if (function(Env(vm), Argument(arguments)..., &result) != napi_ok) {
        Make(vm, napi_get_and_clear_last_exception); // the first exception is the one that stays
        result = Undefined(vm).ToNapiValue();
    }
    Call(vm, napi_throw_jsvalue, pending);
    return Value::FromNapiValue(result);
}

/** Refuses a negative length or offset, which upstream's signatures allow. */
inline bool IsSize(const EcmaVM *vm, int64_t size) {
    if (size < 0) napi_throw_range_error(Env(vm), nullptr, "A length or an offset is negative");
    return size >= 0;
}

/* Node's variants of these, whichever dialect the includer has chosen. */
#pragma push_macro("napi_has_own_property")
#undef napi_has_own_property
constexpr auto HAS_OWN_PROPERTY = napi_has_own_property;
#pragma pop_macro("napi_has_own_property")
#pragma push_macro("napi_get_new_target")
#undef napi_get_new_target
constexpr auto GET_NEW_TARGET = napi_get_new_target;
#pragma pop_macro("napi_get_new_target")
#pragma push_macro("napi_create_type_error")
#undef napi_create_type_error
constexpr auto CREATE_TYPE_ERROR = napi_create_type_error;
#pragma pop_macro("napi_create_type_error")
#pragma push_macro("napi_create_range_error")
#undef napi_create_range_error
constexpr auto CREATE_RANGE_ERROR = napi_create_range_error;
#pragma pop_macro("napi_create_range_error")
#pragma push_macro("napi_detach_arraybuffer")
#undef napi_detach_arraybuffer
constexpr auto DETACH_ARRAYBUFFER = napi_detach_arraybuffer;
#pragma pop_macro("napi_detach_arraybuffer")
#pragma push_macro("napi_is_detached_arraybuffer")
#undef napi_is_detached_arraybuffer
constexpr auto IS_DETACHED = napi_is_detached_arraybuffer;
#pragma pop_macro("napi_is_detached_arraybuffer")
#pragma push_macro("napi_get_typedarray_info")
#undef napi_get_typedarray_info
constexpr auto GET_TYPEDARRAY_INFO = napi_get_typedarray_info;
#pragma pop_macro("napi_get_typedarray_info")

} // namespace detail

/** Ends the handles that are made while it is the innermost scope. */
class LocalScope {
public:
    ARK_INLINE explicit LocalScope(const EcmaVM *vm)
        : vm_(vm), scope_(detail::Read<napi_handle_scope>(vm, napi_open_handle_scope)) {}
    ARK_INLINE virtual ~LocalScope() {
        if (scope_ != nullptr) detail::Call(vm_, napi_close_handle_scope, scope_);
    }
    ECMA_DISALLOW_COPY(LocalScope);

private:
    friend class EscapeLocalScope;
    LocalScope(const EcmaVM *vm, std::nullptr_t) : vm_(vm), scope_(nullptr) {}

    const EcmaVM *vm_;
    napi_handle_scope scope_;
};

/** A scope that can hand one value to the scope around it. */
class EscapeLocalScope final : public LocalScope {
public:
    explicit EscapeLocalScope(const EcmaVM *vm)
        : LocalScope(vm, nullptr), escapable_(detail::Read<napi_escapable_handle_scope>(
                                       vm, napi_open_escapable_handle_scope)) {}
    ~EscapeLocalScope() override {
        if (escapable_ != nullptr) detail::Call(vm_, napi_close_escapable_handle_scope, escapable_);
    }
    ECMA_DISALLOW_COPY(EscapeLocalScope);

    template <typename T> Local<T> Escape(Local<T> local) {
        if (local.IsNull()) return local;
        return detail::Make(vm_, napi_escape_handle, escapable_, local);
    }

private:
    napi_escapable_handle_scope escapable_;
};

/** Upstream's guards of a thread's state. Here each call enters and leaves the runtime by itself.
 */
class JsiNativeScope {
public:
    explicit JsiNativeScope(const EcmaVM *) {}
    ~JsiNativeScope() {} // NOLINT(modernize-use-equals-default): else a guard is an unused variable
    ECMA_DISALLOW_COPY(JsiNativeScope);
};

using JsiFastNativeScope = JsiNativeScope;
using FunctionCallScope = JsiNativeScope;

/** Says that this thread now uses a VM that another one made. */
class JSExecutionScope {
public:
    explicit JSExecutionScope(const EcmaVM *vm) { ark_note_env(detail::Env(vm)); }
    ECMA_DISALLOW_COPY(JSExecutionScope);
};

} // namespace panda

#endif
