/** Promises. They are local, and their callbacks run in `JSNApi::ExecutePendingJob`. */
#ifndef ARK_PANDA_PROMISES_H
#define ARK_PANDA_PROMISES_H

#include "../ark/promise.h"
#include "objects.h"
#include "primitives.h"

namespace panda {

class PromiseRef : public ObjectRef {
public:
    Local<PromiseRef> Then(const EcmaVM *vm, Local<FunctionRef> onFulfilled,
                           Local<FunctionRef> onRejected = {}) {
        return detail::Make(vm, ark_promise_then, Handle(), onFulfilled, onRejected);
    }
    Local<PromiseRef> Catch(const EcmaVM *vm, Local<FunctionRef> handler) {
        return Then(vm, {}, handler);
    }
    Local<PromiseRef> Finally(const EcmaVM *vm, Local<FunctionRef> handler) {
        napi_value argument = handler.ToNapiValue();
        return detail::Make(vm, ark_ohos_call_function, Handle(), Get(vm, "finally"), size_t{1},
                            &argument);
    }

    /** The string `Pending`, `Fulfilled` or `Rejected`. */
    Local<JSValueRef> GetPromiseState(const EcmaVM *vm) const {
        static constexpr const char *names[] = {"Pending", "Fulfilled", "Rejected"};
        ark_promise_state state = ark_promise_pending;
        if (!detail::Call(vm, ark_promise_get_state, Handle(), &state, nullptr))
            return Undefined(vm);
        return StringRef::NewFromUtf8(vm, names[state]);
    }
    Local<JSValueRef> GetPromiseResult(const EcmaVM *vm) const {
        ark_promise_state state = ark_promise_pending;
        return detail::Make(vm, ark_promise_get_state, Handle(), &state);
    }
};

/** The means to settle a promise. As a value, it is that promise. */
class PromiseCapabilityRef : public ObjectRef {
public:
    static Local<PromiseCapabilityRef> New(const EcmaVM *vm) {
        return detail::Create(vm, ark_promise_create);
    }
    Local<PromiseRef> GetPromise(const EcmaVM *) const { return Self(); }

    bool Resolve(const EcmaVM *vm, Local<JSValueRef> value) {
        return detail::Call(vm, ark_promise_resolve, Handle(), value);
    }
    bool Reject(const EcmaVM *vm, Local<JSValueRef> reason) {
        return detail::Call(vm, ark_promise_reject, Handle(), reason);
    }
    bool Resolve(const EcmaVM *vm, uintptr_t value) { return Resolve(vm, detail::Value(value)); }
    bool Reject(const EcmaVM *vm, uintptr_t reason) { return Reject(vm, detail::Value(reason)); }
};

} // namespace panda

#endif
