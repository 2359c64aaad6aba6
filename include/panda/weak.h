/** Weak maps and sets. A key that is no local object lasts as long as the collection. */
#ifndef ARK_PANDA_WEAK_H
#define ARK_PANDA_WEAK_H

#include "../ark/weak.h"
#include "maps.h"

namespace panda {

namespace detail {

class AnyWeak : public ObjectRef {
public:
    int32_t GetSize(const EcmaVM *vm) const {
        return static_cast<int32_t>(Read<uint32_t>(vm, ark_weak_get_size, Handle()));
    }
    /** The slots in use, those of deleted and collected entries included. */
    int32_t GetTotalElements(const EcmaVM *vm) const {
        return static_cast<int32_t>(Read<uint32_t>(vm, ark_weak_get_slot_count, Handle()));
    }
    /** The value in a slot, or the hole if it has none. */
    Local<JSValueRef> GetValue(const EcmaVM *vm, int entry) const {
        return ReadSlot(vm, ark_weak_get_slot, Handle(), entry, false);
    }
};

} // namespace detail

class WeakMapRef : public detail::AnyWeak {
public:
    static Local<WeakMapRef> New(const EcmaVM *vm) {
        return detail::Create(vm, ark_create_weak_map);
    }
    /** The key in a slot, or the hole if it has none. */
    Local<JSValueRef> GetKey(const EcmaVM *vm, int entry) const {
        return detail::ReadSlot(vm, ark_weak_get_slot, Handle(), entry, true);
    }
    void Set(const EcmaVM *vm, const Local<JSValueRef> &key, const Local<JSValueRef> &value) {
        detail::Act(vm, ark_weak_put, Handle(), key, value);
    }
    bool Has(const EcmaVM *vm, Local<JSValueRef> key) const {
        return detail::Query<bool>(vm, ark_weak_has, Handle(), key);
    }
};

class WeakSetRef : public detail::AnyWeak {
public:
    static Local<WeakSetRef> New(const EcmaVM *vm) {
        return detail::Create(vm, ark_create_weak_set);
    }
    void Add(const EcmaVM *vm, Local<JSValueRef> value) {
        detail::Act(vm, ark_weak_put, Handle(), value, value);
    }
};

} // namespace panda

#endif
