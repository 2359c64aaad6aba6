/** Native functions and classes, and what their callbacks are told. */
#ifndef ARK_PANDA_FUNCTIONS_H
#define ARK_PANDA_FUNCTIONS_H

#include <atomic>
#include <iterator>
#include <type_traits>

#include "objects.h"
#include "primitives.h"

namespace panda {

class JsiRuntimeCallInfo;

using FunctionCallback = Local<JSValueRef> (*)(JsiRuntimeCallInfo *);
/** Returns the value itself, `**local`, which outlives the callback's own scopes. */
using InternalFunctionCallback = JSValueRef (*)(JsiRuntimeCallInfo *);

namespace detail {

/** The C `data` of every function that the facade makes. It lives as long as its function. */
struct FunctionBody {
    void (*callback)();
    NativePointerCallback deleter;
    void *first; // for `deleter`, whatever `SetData` does
    std::atomic<void *> data;

    /** The hint that marks a function as the facade's, the same in every shared library. */
    static void *Mark() { return reinterpret_cast<void *>(uintptr_t{0xFACADE}); }

    static void Finalize(napi_env env, void *self, void *) {
        std::unique_ptr<FunctionBody> body(static_cast<FunctionBody *>(self));
        if (body->deleter != nullptr)
            Guarded(env, [&] { body->deleter(env, nullptr, body->first); });
    }
};

} // namespace detail

class JsiRuntimeCallInfo {
public:
    ECMA_DISALLOW_COPY(JsiRuntimeCallInfo);

    /** The caller's VM. For a Sendable function it need not be the one that made it. */
    EcmaVM *GetVM() const { return detail::VmOf(env_); }
    JSThread *GetThread() const { return GetVM()->GetJSThread(); }
    void *GetData() const { return Body()->data.load(std::memory_order_acquire); }
    uint32_t GetArgsNumber() const { return static_cast<uint32_t>(call_.argc); }
    /** Empty past the end. */
    Local<JSValueRef> GetCallArgRef(uint32_t index) const {
        if (index >= call_.argc) return {};
        return detail::Value::FromNapiValue(index < std::size(call_.argv) ? call_.argv[index]
                                                                          : Distant(index));
    }
    Local<JSValueRef> GetCallArgRefUnchecked(uint32_t index) const { return GetCallArgRef(index); }
    Local<JSValueRef> GetThisRef() const { return detail::Value::FromNapiValue(call_.this_arg); }
    Local<JSValueRef> GetFunctionRef() const {
        return detail::Make(GetVM(), ark_get_callee, info_);
    }
    /** `undefined` in a plain call. */
    Local<JSValueRef> GetNewTargetRef() const {
        Local<JSValueRef> target = detail::Make(GetVM(), detail::GET_NEW_TARGET, info_);
        return target.IsEmpty() ? detail::Undefined(GetVM()) : target;
    }

private:
    friend class FunctionRef;

    ARK_INLINE JsiRuntimeCallInfo(napi_env env, napi_callback_info info) : env_(env), info_(info) {
        ark_read_call(info, &call_);
    }

    const detail::FunctionBody *Body() const {
        return static_cast<detail::FunctionBody *>(call_.data);
    }
    napi_value Distant(uint32_t index) const {
        return detail::Read<napi_value>(GetVM(), ark_get_argument, info_, size_t{index});
    }

    /** The `napi_callback` for either of upstream's two kinds of callback. */
    template <typename F> static napi_value Enter(napi_env env, napi_callback_info info) {
        JsiRuntimeCallInfo call(env, info);
        napi_value result = nullptr;
        detail::Guarded(env, [&] {
            if (call.Body()->callback == nullptr)
                return detail::Refuse(env, "The function was made with no callback");
            auto returned = reinterpret_cast<F>(call.Body()->callback)(&call);
            if constexpr (std::is_same_v<F, FunctionCallback>) {
                result = returned.ToNapiValue();
            } else {
                result = returned.Held();
            }
        });
        return reinterpret_cast<uintptr_t>(result) == detail::HOLE ? nullptr : result;
    }

    napi_env env_;
    napi_callback_info info_;
    ark_call call_;
};

/** A deleter gets `data` as its third argument, once the function has been collected. */
class FunctionRef : public ObjectRef {
public:
    /** The members of each instance, of the class itself, and of its prototype. */
    struct SendablePropertiesInfos {
        SendablePropertiesInfo instancePropertiesInfo;
        SendablePropertiesInfo staticPropertiesInfo;
        SendablePropertiesInfo nonStaticPropertiesInfo;
    };

    static Local<FunctionRef> New(const EcmaVM *vm, FunctionCallback callback,
                                  NativePointerCallback deleter = nullptr, void *data = nullptr,
                                  bool = false, size_t nativeSize = 0) {
        return Create(vm, callback, deleter, data, nativeSize, Plain<false>);
    }
    static Local<FunctionRef> New(const EcmaVM *vm, InternalFunctionCallback callback,
                                  NativePointerCallback deleter, void *data = nullptr, bool = false,
                                  size_t nativeSize = 0) {
        return Create(vm, callback, deleter, data, nativeSize, Plain<false>);
    }
    static Local<FunctionRef> NewConcurrent(const EcmaVM *vm, FunctionCallback callback,
                                            NativePointerCallback deleter = nullptr,
                                            void *data = nullptr, bool = false,
                                            size_t nativeSize = 0) {
        return New(vm, callback, deleter, data, false, nativeSize);
    }
    static Local<FunctionRef> NewConcurrent(const EcmaVM *vm, InternalFunctionCallback callback,
                                            NativePointerCallback deleter, void *data = nullptr,
                                            bool = false, size_t nativeSize = 0) {
        return New(vm, callback, deleter, data, false, nativeSize);
    }
    /** It ignores `context`. */
    static Local<FunctionRef> NewConcurrentWithName(const EcmaVM *vm,
                                                    const Local<JSValueRef> & /* context */,
                                                    InternalFunctionCallback callback,
                                                    NativePointerCallback deleter, const char *name,
                                                    void *data = nullptr, bool = false,
                                                    size_t nativeSize = 0) {
        napi_value text = StringRef::NewFromUtf8(vm, name).ToNapiValue();
        return Create(vm, callback, deleter, data, nativeSize,
                      [&](napi_env env, const ark_native_body *body, napi_value *result) {
                          return ark_create_function(env, text, body, false, result);
                      });
    }
    static Local<FunctionRef> NewClassFunction(const EcmaVM *vm, FunctionCallback callback,
                                               NativePointerCallback deleter, void *data,
                                               bool = false, size_t nativeSize = 0) {
        return Create(vm, callback, deleter, data, nativeSize, ark_create_local_class);
    }
    static Local<FunctionRef> NewClassFunction(const EcmaVM *vm, InternalFunctionCallback callback,
                                               NativePointerCallback deleter, void *data,
                                               bool = false, size_t nativeSize = 0) {
        return Create(vm, callback, deleter, data, nativeSize, ark_create_local_class);
    }
    static Local<FunctionRef> NewConcurrentClassFunction(const EcmaVM *vm,
                                                         InternalFunctionCallback callback,
                                                         NativePointerCallback deleter, void *data,
                                                         bool = false, size_t nativeSize = 0) {
        return NewClassFunction(vm, callback, deleter, data, false, nativeSize);
    }
    /** A shared function: any VM and thread may call it. */
    static Local<FunctionRef> NewSendable(const EcmaVM *vm, InternalFunctionCallback callback,
                                          NativePointerCallback deleter, void *data = nullptr,
                                          bool = false, size_t nativeSize = 0) {
        return Create(vm, callback, deleter, data, nativeSize, Plain<true>);
    }
    /** A Sendable class. `parent` is one too, or the hole; its constructor does not run. */
    static Local<FunctionRef>
    NewSendableClassFunction(const EcmaVM *vm, InternalFunctionCallback callback,
                             NativePointerCallback deleter, void *data, Local<StringRef> name,
                             SendablePropertiesInfos &infos, Local<FunctionRef> parent,
                             bool = false, size_t nativeSize = 0) {
        PropertyList instance(vm, infos.instancePropertiesInfo),
            statics(vm, infos.staticPropertiesInfo), prototype(vm, infos.nonStaticPropertiesInfo);
        return Create(vm, callback, deleter, data, nativeSize,
                      [&](napi_env env, const ark_native_body *body, napi_value *result) {
                          ark_class_definition definition{name.ToNapiValue(),
                                                          nullptr,
                                                          parent.IsNull() ? nullptr
                                                                          : parent.ToNapiValue(),
                                                          *body,
                                                          instance.List(),
                                                          statics.List(),
                                                          prototype.List()};
                          return ark_new_sendable_class_function(env, &definition, result);
                      });
    }

    Local<JSValueRef> Call(const EcmaVM *vm, Local<JSValueRef> thisObj,
                           const Local<JSValueRef> argv[], int32_t length, bool = true) const {
        if (!detail::IsSize(vm, length)) return Undefined(vm);
        return detail::Make(vm, ark_ohos_call_function, thisObj, Handle(),
                            static_cast<size_t>(length), Handles(argv));
    }
    Local<JSValueRef> Constructor(const EcmaVM *vm, const Local<JSValueRef> argv[],
                                  int32_t length) const {
        if (!detail::IsSize(vm, length)) return Undefined(vm);
        return detail::Make(vm, ark_ohos_new_instance, Handle(), static_cast<size_t>(length),
                            Handles(argv));
    }

    /** As `Call`, on what `*local` gives. A failure gives the hole, and a null `thisObj` is
     * `undefined`. */
    JSValueRef *CallForNapi(const EcmaVM *vm, JSValueRef *thisObj, JSValueRef *const argv[],
                            int32_t length) const {
        Local<JSValueRef> receiver = thisObj == nullptr ? detail::Undefined(vm) : LocalAt(thisObj);
        Local<JSValueRef> result = Call(vm, receiver, LocalsAt(argv, length).data(), length);
        return detail::IsPending(vm) ? *Hole(vm) : *result;
    }
    JSValueRef *ConstructorOptimize(const EcmaVM *vm, JSValueRef *argv[], int32_t length) const {
        return *Constructor(vm, LocalsAt(argv, length).data(), length);
    }

    /** The prototype of a class's instances; `undefined` for a function that is no class. */
    Local<JSValueRef> GetFunctionPrototype(const EcmaVM *vm) const {
        napi_value prototype = detail::IsPending(vm) ? nullptr : ClassInfo(vm).prototype;
        return prototype == nullptr ? detail::Undefined(vm)
                                    : detail::Value::FromNapiValue(prototype);
    }
    /** Makes a local class extend another. */
    bool Inherit(const EcmaVM *vm, Local<FunctionRef> parent) {
        return detail::Call(vm, ark_inherit, Handle(), parent);
    }
    Local<StringRef> GetName(const EcmaVM *vm) const { return Get(vm, "name"); }
    void SetName(const EcmaVM *vm, Local<StringRef> name) {
        detail::Call(vm, ark_set_function_name, Handle(), name);
    }
    bool IsNative(const EcmaVM *vm) const { return !detail::IsPending(vm) && IsFunction(vm); }

    void *GetData(const EcmaVM *vm) const {
        auto body = detail::Query<ark_native_body>(vm, ark_get_function_body, Handle());
        if (body.hint != detail::FunctionBody::Mark()) return body.data;
        return static_cast<detail::FunctionBody *>(body.data)->data.load(std::memory_order_acquire);
    }
    /** For functions that the facade made. Each deleter gets the data that it came with. */
    void SetData(const EcmaVM *vm, void *data, NativePointerCallback callback = nullptr,
                 bool = false) {
        auto body = detail::Query<ark_native_body>(vm, ark_get_function_body, Handle());
        if (body.hint != detail::FunctionBody::Mark()) {
            detail::Refuse(detail::Env(vm), "SetData needs a function that FunctionRef made");
            return;
        }
        detail::Deleter deleter(callback, data);
        if (callback == nullptr ||
            deleter.HandOver(detail::Call(vm, ark_ohos_add_finalizer, Handle(), nullptr,
                                          deleter.Finalize(), deleter.Hint(), nullptr)))
            static_cast<detail::FunctionBody *>(body.data)->data.store(data,
                                                                       std::memory_order_release);
    }

private:
    static Local<JSValueRef> LocalAt(const JSValueRef *value) {
        return Local<JSValueRef>(reinterpret_cast<uintptr_t>(value));
    }
    static std::vector<Local<JSValueRef>> LocalsAt(JSValueRef *const values[], int32_t count) {
        std::vector<Local<JSValueRef>> locals;
        for (int32_t i = 0; values != nullptr && i < count; i++)
            locals.push_back(LocalAt(values[i]));
        return locals;
    }

    template <bool sendable>
    static napi_status Plain(napi_env env, const ark_native_body *body, napi_value *result) {
        return ark_create_function(env, nullptr, body, sendable, result);
    }

    template <typename F, typename Maker>
    static Local<FunctionRef> Create(const EcmaVM *vm, F callback, NativePointerCallback deleter,
                                     void *data, size_t nativeSize, Maker make) {
        using detail::FunctionBody;
        std::unique_ptr<FunctionBody> owned(
            new FunctionBody{reinterpret_cast<void (*)()>(callback), deleter, data, {data}});
        ark_native_body body{JsiRuntimeCallInfo::Enter<F>, owned.get(), FunctionBody::Finalize,
                             FunctionBody::Mark(), nativeSize};
        napi_value result = nullptr;
        if (!detail::Act(vm, make, &body, &result)) return Undefined(vm);
        static_cast<void>(owned.release());
        return detail::Value::FromNapiValue(result);
    }
};

} // namespace panda

#endif
