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
    void *data;
    WeakRefClearCallBack callbacks[2];

    static void Finalize(napi_env env, void *self, void *reference) {
        std::unique_ptr<WeakWatch> watch(static_cast<WeakWatch *>(self));
        napi_value target = nullptr;
        if (napi_get_reference_value(env, static_cast<napi_ref>(reference), &target) != napi_ok)
            return;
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
        SetWeak();
        std::unique_ptr<WeakWatch> watch(new WeakWatch{data, {freeGlobal, finalize}});
        if (Call(vm_, ark_watch_reference, reference_, WeakWatch::Finalize, watch.get()))
            static_cast<void>(watch.release());
    }

protected:
    Reference() = default;
    Reference(const EcmaVM *vm, Value value, bool weak = false)
        : vm_(vm),
          reference_(value.IsNull()
                         ? nullptr
                         : Read<napi_ref>(vm, ark_ohos_create_reference, value, weak ? 0U : 1U)),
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
