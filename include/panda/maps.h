/** Maps and sets, local and Sendable. Upstream gives the local ones signed sizes. */
#ifndef ARK_PANDA_MAPS_H
#define ARK_PANDA_MAPS_H

#include "arrays.h"
#include "primitives.h"

namespace panda {

class MapRef;
class SetRef;

namespace ecmascript {
/** Only ever a pointer, which stands for an iterator while its handle lasts. */
struct EcmaRuntimeCallInfo;
} // namespace ecmascript

namespace detail {

template <typename F>
Value ReadSlot(const EcmaVM *vm, F read, napi_value collection, int entry, bool wantsKey) {
    napi_value key = nullptr, value = nullptr;
    if (!Act(vm, read, collection, static_cast<uint32_t>(entry), &key, wantsKey ? nullptr : &value))
        return Undefined(vm);
    if (key == nullptr) return JSValueRef::Hole(vm);
    return Value::FromNapiValue(wantsKey ? key : value);
}

class AnyLocalIterator : public ObjectRef {
public:
    /** The slot at which it will look next. */
    int32_t GetIndex() const {
        const char *gives = nullptr;
        return static_cast<int32_t>(
            Read<uint32_t>(Vm(), ark_map_iterator_get_state, Handle(), &gives));
    }
    /** "keys", "values" or "entries". */
    Local<JSValueRef> GetKind(const EcmaVM *vm) const {
        const char *gives = nullptr;
        uint32_t slot = 0;
        if (!Act(vm, ark_map_iterator_get_state, Handle(), &gives, &slot)) return Undefined(vm);
        return StringRef::NewFromUtf8(vm, gives);
    }
    ecmascript::EcmaRuntimeCallInfo *GetEcmaRuntimeCallInfo(const EcmaVM *) const {
        return reinterpret_cast<ecmascript::EcmaRuntimeCallInfo *>(Handle());
    }
    /** The next item itself, or `undefined` at the end. */
    static Local<ArrayRef> Next(const EcmaVM *vm, ecmascript::EcmaRuntimeCallInfo *iterator) {
        Value step = Create(vm, ark_map_iterator_next, reinterpret_cast<napi_value>(iterator));
        return Create(vm, napi_get_named_property, step, "value");
    }
};

class AnyMapIterator : public ObjectRef {
public:
    /** A local `{value, done}`, in which an entry is a local `[key, value]`. */
    Local<JSValueRef> Next(const EcmaVM *vm) {
        return Make(vm, napi_map_iterator_get_next, Handle());
    }
};

template <typename Size> class AnyTable : public ObjectRef {
public:
    /** The slots in use, those of deleted entries included. */
    Size GetTotalElements(const EcmaVM *vm) const { return Count(vm, ark_map_get_slot_count); }
    /** The value in a slot, or the hole if it has none. */
    Local<JSValueRef> GetValue(const EcmaVM *vm, int entry) const { return Slot(vm, entry, false); }

protected:
    template <typename F> Size Count(const EcmaVM *vm, F count) const {
        return static_cast<Size>(Query<uint32_t>(vm, count, Handle()));
    }
    Local<JSValueRef> Slot(const EcmaVM *vm, int entry, bool wantsKey) const {
        return ReadSlot(vm, ark_map_get_slot, Handle(), entry, wantsKey);
    }
};

template <typename Size, typename Iterator> class AnyMap : public AnyTable<Size> {
public:
    Size GetSize(const EcmaVM *vm) const { return this->Count(vm, napi_map_get_size); }
    /** The key in a slot, or the hole if it has none. */
    Local<JSValueRef> GetKey(const EcmaVM *vm, int entry) const {
        return this->Slot(vm, entry, true);
    }

    Local<JSValueRef> Get(const EcmaVM *vm, Local<JSValueRef> key) const {
        return Make(vm, napi_map_get_property, this->Handle(), key);
    }
    Local<JSValueRef> Get(const EcmaVM *vm, const char *utf8) const {
        return Make(vm, napi_map_get_named_property, this->Handle(), utf8);
    }
    bool Has(const EcmaVM *vm, Local<JSValueRef> key) const {
        return Read<bool>(vm, napi_map_has_property, this->Handle(), key);
    }
    bool Has(const EcmaVM *vm, const char *utf8) const {
        return Read<bool>(vm, napi_map_has_named_property, this->Handle(), utf8);
    }
    void Set(const EcmaVM *vm, Local<JSValueRef> key, Local<JSValueRef> value) {
        Call(vm, napi_map_set_property, this->Handle(), key, value);
    }
    void Set(const EcmaVM *vm, const char *utf8, Local<JSValueRef> value) {
        Call(vm, napi_map_set_named_property, this->Handle(), utf8, value);
    }
    void Delete(const EcmaVM *vm, Local<JSValueRef> key) {
        Call(vm, napi_map_delete_property, this->Handle(), key);
    }
    void Clear(const EcmaVM *vm) { Call(vm, napi_map_clear, this->Handle()); }

    Local<Iterator> GetEntries(const EcmaVM *vm) const {
        return Make(vm, napi_map_get_entries, this->Handle());
    }
    Local<Iterator> GetKeys(const EcmaVM *vm) const {
        return Make(vm, napi_map_get_keys, this->Handle());
    }
    Local<Iterator> GetValues(const EcmaVM *vm) const {
        return Make(vm, napi_map_get_values, this->Handle());
    }
};

template <typename Size> class AnySet : public AnyTable<Size> {
public:
    Size GetSize(const EcmaVM *vm) const { return this->Count(vm, ark_set_get_size); }
    void Add(const EcmaVM *vm, Local<JSValueRef> value) {
        Call(vm, ark_set_add, this->Handle(), value);
    }
};

} // namespace detail

class MapIteratorRef : public detail::AnyLocalIterator {
public:
    using AnyLocalIterator::Next;
    /** A local `{value, done}`, in which an entry is a local `[key, value]`. */
    Local<JSValueRef> Next(const EcmaVM *vm) {
        return detail::Make(vm, napi_map_iterator_get_next, Handle());
    }
    /** Walks the entries. */
    static Local<MapIteratorRef> New(const EcmaVM *vm, Local<MapRef> map) {
        return detail::Make(vm, napi_map_get_entries, map);
    }
};

class SendableMapIteratorRef : public detail::AnyMapIterator {};

class SetIteratorRef : public detail::AnyLocalIterator {
public:
    /** Walks the entries, each of which is `[value, value]`. */
    static Local<SetIteratorRef> New(const EcmaVM *vm, Local<SetRef> set) {
        return detail::Make(vm, ark_set_get_entries, set);
    }
};

class MapRef : public detail::AnyMap<int32_t, MapIteratorRef> {
public:
    static Local<MapRef> New(const EcmaVM *vm) { return detail::Create(vm, napi_create_map); }
};

class SendableMapRef : public detail::AnyMap<uint32_t, SendableMapIteratorRef> {
public:
    static Local<SendableMapRef> New(const EcmaVM *vm) {
        return detail::Create(vm, napi_create_sendable_map);
    }
};

class SetRef : public detail::AnySet<int32_t> {
public:
    static Local<SetRef> New(const EcmaVM *vm) { return detail::Create(vm, ark_create_set, false); }
};

class SendableSetRef : public detail::AnySet<uint32_t> {
public:
    static Local<SendableSetRef> New(const EcmaVM *vm) {
        return detail::Create(vm, ark_create_set, true);
    }
};

} // namespace panda

#endif
