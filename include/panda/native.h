/** Where C calls back into C++, and native pointers. No C++ exception gets past these frames. */
#ifndef ARK_PANDA_NATIVE_H
#define ARK_PANDA_NATIVE_H

#include <exception>
#include <memory>
#ifdef __GLIBCXX__
#include <cxxabi.h>
#endif

#include "value.h"

namespace panda {
namespace detail {

/** Runs user code for the runtime. What it throws becomes the env's pending exception. */
template <typename F> ARK_INLINE void Guarded([[maybe_unused]] napi_env env, F body) {
#ifdef __cpp_exceptions
    try {
        body();
    } catch (const std::exception &error) {
        napi_throw_error(env, nullptr, error.what());
#ifdef __GLIBCXX__
    } catch (abi::__forced_unwind &) {
        throw; // the thread is exiting; stopping that would abort the process
#endif
    } catch (...) {
        napi_throw_error(env, nullptr, "A callback threw a C++ exception");
    }
#else
    body();
#endif
}

/** A `NativePointerCallback` with its hint, as the hint of a `napi_finalize`. */
class Deleter {
public:
    Deleter(NativePointerCallback callback, void *hint)
        : record_(callback == nullptr ? nullptr : new Record{callback, hint}) {}

    napi_finalize Finalize() const { return record_ == nullptr ? nullptr : Run; }
    void *Hint() const { return record_.get(); }
    /** Gives the record to the runtime, if that took the finalizer. */
    bool HandOver(bool taken) {
        if (taken) static_cast<void>(record_.release());
        return taken;
    }

private:
    struct Record {
        NativePointerCallback callback;
        void *hint;
    };

    static void Run(napi_env env, void *pointer, void *hint) {
        std::unique_ptr<Record> record(static_cast<Record *>(hint));
        Guarded(env, [&] { record->callback(env, pointer, record->hint); });
    }

    std::unique_ptr<Record> record_;
};

} // namespace detail

/** A value that holds a native pointer. Only `NewSendable` makes a sendable one. */
class NativePointerRef : public JSValueRef {
public:
    static Local<NativePointerRef> New(const EcmaVM *vm, void *pointer, size_t nativeSize = 0) {
        return Create(vm, pointer, nullptr, nullptr, nativeSize, false);
    }
    static Local<NativePointerRef> New(const EcmaVM *vm, void *pointer,
                                       NativePointerCallback callback, void *hint,
                                       size_t nativeSize = 0) {
        return Create(vm, pointer, callback, hint, nativeSize, false);
    }
    static Local<NativePointerRef> NewConcurrent(const EcmaVM *vm, void *pointer,
                                                 NativePointerCallback callback, void *hint,
                                                 size_t nativeSize = 0) {
        return New(vm, pointer, callback, hint, nativeSize);
    }
    static Local<NativePointerRef> NewSendable(const EcmaVM *vm, void *pointer,
                                               NativePointerCallback callback = nullptr,
                                               void *hint = nullptr, size_t nativeSize = 0) {
        return Create(vm, pointer, callback, hint, nativeSize, true);
    }

    void *Value() const {
        void *pointer = nullptr;
        return ark_peek_pointer(Handle(), &pointer)
                   ? pointer
                   : detail::Read<void *>(Vm(), ark_ohos_get_value_external, Handle());
    }

private:
    static Local<NativePointerRef> Create(const EcmaVM *vm, void *pointer,
                                          NativePointerCallback callback, void *hint,
                                          size_t nativeSize, bool sendable) {
        detail::Deleter deleter(callback, hint);
        napi_value result = nullptr;
        bool made = detail::Act(vm, ark_create_external, pointer, deleter.Finalize(),
                                deleter.Hint(), nativeSize, sendable, &result);
        return deleter.HandOver(made) ? detail::Value::FromNapiValue(result)
                                      : detail::Undefined(vm);
    }
};

} // namespace panda

#endif
