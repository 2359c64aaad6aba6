/** References that outlast scopes. */
#ifndef ARK_PANDA_GLOBALS_H
#define ARK_PANDA_GLOBALS_H

#include <utility>

#include "native.h"

namespace panda {

using WeakRefClearCallBack = void (*)(void *);

namespace detail {

/** The callbacks of a weak reference. Deleting the reference cancels them. */
struct WeakWatch {
    napi_ref reference;
    void *data;
    WeakRefClearCallBack callbacks[2];

    /*
     * A shared object's finalizers run on another thread. So for those a local stand-in dies at
     * each collection, and has another take its place while the object lives.
     */
    static void Start(napi_env env, std::unique_ptr<WeakWatch> watch, Value target) {
        const EcmaVM *vm = VmOf(env);
        LocalScope scope(vm);
        if (!target->IsObject(vm) || target->IsSendable(vm)) target = Make(vm, napi_create_object);
        if (Call(vm, napi_add_finalizer, target, static_cast<void *>(watch.get()), Finalize,
                 nullptr, nullptr))
            static_cast<void>(watch.release());
    }

    static void Finalize(napi_env env, void *self, void *) {
        std::unique_ptr<WeakWatch> watch(static_cast<WeakWatch *>(self));
        napi_value target = nullptr;
        if (napi_get_reference_value(env, watch->reference, &target) != napi_ok) return;
        if (target != nullptr && !Read<bool>(VmOf(env), ark_is_env_closing))
            return Start(env, std::move(watch), Value::FromNapiValue(target));
        for (WeakRefClearCallBack callback : watch->callbacks)
            if (callback != nullptr) Guarded(env, [&] { callback(watch->data); });
    }
};

/** What `Global` and `CopyableGlobal` have in common. It frees nothing by itself. */
template <typename T> class Reference {
public:
    /** Empty if this is; `undefined` if it was weak and its value has died. */
    Local<T> ToLocal() const { return ToLocal(vm_); }
    Local<T> ToLocal(const EcmaVM *vm) const {
        if (IsEmpty()) return {};
        Value value = Make(vm, napi_get_reference_value, reference_);
        return value.IsEmpty() ? Undefined(vm) : value;
    }
    /* Each makes a local handle. */
    T *operator*() const { return *ToLocal(); }
    T *operator->() const { return ToLocal().operator->(); }

    bool IsEmpty() const { return reference_ == nullptr; }
    /** Forgets the reference without freeing it. */
    void Empty() { reference_ = nullptr; }
    const EcmaVM *GetEcmaVM() const { return vm_; }

    bool IsWeak() const { return !IsEmpty() && weak_; }
    void SetWeak() { Renew(true); }
    void ClearWeak() { Renew(false); }
    /** Both callbacks get `data`, on the VM's thread, once the value has died or the VM ends. */
    void SetWeakCallback(void *data, WeakRefClearCallBack freeGlobal,
                         WeakRefClearCallBack finalize) {
        if (IsEmpty()) return;
        LocalScope scope(vm_);
        Value target = ToLocal();
        SetWeak();
        std::unique_ptr<WeakWatch> watch(new WeakWatch{reference_, data, {freeGlobal, finalize}});
        WeakWatch::Start(Env(vm_), std::move(watch), target);
    }

protected:
    Reference() = default;
    Reference(const EcmaVM *vm, Value value, bool weak = false)
        : vm_(vm),
          reference_(value.IsNull()
                         ? nullptr
                         : Read<napi_ref>(vm, napi_create_reference, value, weak ? 0U : 1U)),
          weak_(weak) {}

    template <typename S> static Reference Duplicate(const EcmaVM *vm, const Reference<S> &other) {
        if (other.IsEmpty()) return Reference(vm, {});
        LocalScope scope(vm);
        return Reference(vm, other.ToLocal(vm));
    }

    /** Frees this reference, and takes `other` in its place. */
    void Replace(const Reference &other) {
        if (!IsEmpty() && reference_ != other.reference_)
            napi_delete_reference(Env(vm_), reference_);
        *this = other;
    }
    void Free() { Replace(Reference(vm_, {})); }

private:
    /* As upstream, a change of strength makes a new reference, and that cancels weak callbacks. */
    void Renew(bool weak) {
        if (IsEmpty()) return;
        LocalScope scope(vm_);
        Replace(Reference(vm_, ToLocal(), weak));
    }

    const EcmaVM *vm_ = nullptr;
    napi_ref reference_ = nullptr;
    bool weak_ = false;
};

} // namespace detail

/** Holds a value of one VM until it is freed by hand. Its copies share the one reference. */
template <typename T> class Global : public detail::Reference<T> {
    using Base = detail::Reference<T>;

public:
    Global() = default;
    template <typename S> Global(const EcmaVM *vm, const Local<S> &value) : Base(vm, value) {}
    template <typename S>
    Global(const EcmaVM *vm, const Global<S> &other) : Base(Base::Duplicate(vm, other)) {}
    Global(const Global &) = default;
    /** Frees the reference that it held. */
    Global &operator=(const Global &other) {
        this->Replace(other);
        return *this;
    }

    void FreeGlobalHandleAddr() { this->Free(); }
};

/** Each copy owns a reference of its own, and frees it. */
template <typename T> class CopyableGlobal : public detail::Reference<T> {
    using Base = detail::Reference<T>;

public:
    CopyableGlobal() = default;
    template <typename S>
    CopyableGlobal(const EcmaVM *vm, const Local<S> &value) : Base(vm, value) {}
    CopyableGlobal(const CopyableGlobal &other) : Base(Base::Duplicate(other.GetEcmaVM(), other)) {}
    template <typename S>
    CopyableGlobal(const CopyableGlobal<S> &other)
        : Base(Base::Duplicate(other.GetEcmaVM(), other)) {}
    CopyableGlobal(CopyableGlobal &&other) noexcept : Base(other) { other.Empty(); }
    CopyableGlobal &operator=(CopyableGlobal other) {
        this->Replace(other);
        other.Empty();
        return *this;
    }
    ~CopyableGlobal() { Reset(); }

    void Reset() { this->Free(); }
};

/** Holds a sendable value for every VM and thread, until any of them frees it. */
template <typename T> class SendableGlobal {
public:
    SendableGlobal() = default;
    template <typename S> SendableGlobal(const EcmaVM *vm, const Local<S> &value) {
        if (value.IsNull()) return;
        if (detail::Value(value)->IsSendable(vm)) {
            reference_ =
                detail::Read<napi_sendable_ref>(vm, napi_create_strong_sendable_reference, value);
        } else {
            detail::Refuse(detail::Env(vm),
                           "Cannot create a sendable reference with a non-sendable variable.");
        }
    }
    ECMA_DISALLOW_COPY(SendableGlobal);

    Local<T> ToLocal(const EcmaVM *vm) const {
        if (IsEmpty()) return {};
        return detail::Make(vm, napi_get_strong_sendable_reference_value, reference_);
    }
    /* Each makes a local handle, in the thread's latest VM. */
    T *operator*() const { return *ToLocal(detail::VmOf(ark_thread_env(nullptr))); }
    T *operator->() const { return ToLocal(detail::VmOf(ark_thread_env(nullptr))).operator->(); }

    bool IsEmpty() const { return reference_ == nullptr; }
    /** Forgets the reference without freeing it. */
    void Empty() { reference_ = nullptr; }
    void FreeSendableGlobalHandleAddr(const EcmaVM *vm) {
        if (!IsEmpty())
            detail::Call(vm, napi_delete_strong_sendable_reference,
                         std::exchange(reference_, nullptr));
    }

private:
    napi_sendable_ref reference_ = nullptr;
};

} // namespace panda

#endif
