/** Objects and their properties. */
#ifndef ARK_PANDA_OBJECTS_H
#define ARK_PANDA_OBJECTS_H

#include <vector>

#include "native.h"

namespace panda {

/** A value with its attribute bits. A bit that was never set is off. */
class PropertyAttribute {
public:
    static PropertyAttribute Default() { return {}; }
    PropertyAttribute() = default;
    PropertyAttribute(Local<JSValueRef> value, bool writable, bool enumerable, bool configurable)
        : value_(value) {
        SetWritable(writable);
        SetEnumerable(enumerable);
        SetConfigurable(configurable);
    }

    bool IsWritable() const { return (bits_ & napi_writable) != 0; }
    bool IsEnumerable() const { return (bits_ & napi_enumerable) != 0; }
    bool IsConfigurable() const { return (bits_ & napi_configurable) != 0; }
    bool HasWritable() const { return (given_ & napi_writable) != 0; }
    bool HasEnumerable() const { return (given_ & napi_enumerable) != 0; }
    bool HasConfigurable() const { return (given_ & napi_configurable) != 0; }
    void SetWritable(bool flag) { SetBit(napi_writable, flag); }
    void SetEnumerable(bool flag) { SetBit(napi_enumerable, flag); }
    void SetConfigurable(bool flag) { SetBit(napi_configurable, flag); }

    Local<JSValueRef> GetValue(const EcmaVM *vm) const {
        return HasValue() ? value_ : detail::Undefined(vm);
    }
    Local<JSValueRef> GetGetter(const EcmaVM *vm) const {
        return HasGetter() ? getter_ : detail::Undefined(vm);
    }
    Local<JSValueRef> GetSetter(const EcmaVM *vm) const {
        return HasSetter() ? setter_ : detail::Undefined(vm);
    }
    bool HasValue() const { return !value_.IsEmpty(); }
    bool HasGetter() const { return !getter_.IsEmpty(); }
    bool HasSetter() const { return !setter_.IsEmpty(); }
    void SetValue(Local<JSValueRef> value) { value_ = value; }
    void SetGetter(Local<JSValueRef> getter) { getter_ = getter; }
    void SetSetter(Local<JSValueRef> setter) { setter_ = setter; }

private:
    friend class ObjectRef;

    void SetBit(unsigned bit, bool flag) {
        given_ |= bit;
        bits_ = flag ? bits_ | bit : bits_ & ~bit;
    }
    napi_property_attributes Bits() const { return static_cast<napi_property_attributes>(bits_); }

    Local<JSValueRef> value_, getter_, setter_;
    unsigned bits_ = 0, given_ = 0;
};

class ObjectRef : public JSValueRef {
public:
    /** How a field's type follows from its first value. */
    enum class SendableType {
        NONE = ark_sendable_none,
        OBJECT = ark_sendable_object,
        GENERIC = ark_sendable_generic
    };

    /** Three lists of one length. */
    struct SendablePropertiesInfo {
        std::vector<Local<JSValueRef>> keys;
        std::vector<SendableType> types;
        std::vector<PropertyAttribute> attributes;
    };

    static constexpr int MAX_PROPERTIES_ON_STACK = 32;

    static ObjectRef *Cast(JSValueRef *value) { return static_cast<ObjectRef *>(value); }

    static Local<ObjectRef> New(const EcmaVM *vm) { return detail::Create(vm, napi_create_object); }
    /** As `New`, for `Local<ObjectRef>(address)`. */
    static uintptr_t NewObject(const EcmaVM *vm) { return reinterpret_cast<uintptr_t>(*New(vm)); }
    static Local<ObjectRef> NewWithProperties(const EcmaVM *vm, size_t count,
                                              const Local<JSValueRef> *keys,
                                              const PropertyAttribute *attributes) {
        std::vector<napi_property_descriptor> descriptors;
        descriptors.reserve(count);
        for (size_t i = 0; i < count; i++)
            descriptors.push_back(Describe(keys[i], attributes[i].GetValue(vm), attributes[i]));
        return detail::Create(vm, [&](napi_env env, napi_value *result) {
            return napi_create_object_with_properties(env, result, count, descriptors.data());
        });
    }
    static Local<ObjectRef> NewWithNamedProperties(const EcmaVM *vm, size_t count,
                                                   const char **keys,
                                                   const Local<JSValueRef> *values) {
        return detail::Create(vm, [&](napi_env env, napi_value *result) {
            return napi_create_object_with_named_properties(env, result, count, keys,
                                                            Handles(values));
        });
    }
    /** An empty shared object. */
    static Local<ObjectRef> NewS(const EcmaVM *vm) {
        return detail::Create(vm, ark_new_s_with_properties, size_t{0}, nullptr);
    }
    /** A shared object with these properties and no others. Each keeps its type. */
    ARK_INLINE static Local<ObjectRef> NewSWithProperties(const EcmaVM *vm,
                                                          SendablePropertiesInfo &info) {
        PropertyList properties(vm, info);
        ark_property_list list = properties.List();
        return detail::Make(vm, ark_new_s_with_properties, list.count, list.items);
    }
    /** The value of an accessor property. A half may be empty or `undefined`. */
    static Local<ObjectRef> CreateAccessorData(const EcmaVM *vm, Local<FunctionRef> getter,
                                               Local<FunctionRef> setter) {
        return detail::Create(vm, ark_create_accessor, Optional(getter), Optional(setter));
    }
    static Local<ObjectRef> CreateSendableAccessorData(const EcmaVM *vm, Local<FunctionRef> getter,
                                                       Local<FunctionRef> setter) {
        return CreateAccessorData(vm, getter, setter);
    }

    Local<JSValueRef> Get(const EcmaVM *vm, Local<JSValueRef> key) const {
        return detail::Make(vm, napi_get_property, Handle(), key);
    }
    Local<JSValueRef> Get(const EcmaVM *vm, const char *utf8) const {
        return detail::Make(vm, napi_get_named_property, Handle(), utf8);
    }
    Local<JSValueRef> Get(const EcmaVM *vm, int32_t key) const {
        if (key < 0) return Get(vm, detail::Make(vm, napi_create_int32, key));
        return detail::Make(vm, ark_ohos_get_element, Handle(), static_cast<uint32_t>(key));
    }
    bool Set(const EcmaVM *vm, Local<JSValueRef> key, Local<JSValueRef> value) {
        return detail::Call(vm, ark_ohos_set_property, Handle(), key, value);
    }
    bool Set(const EcmaVM *vm, const char *utf8, Local<JSValueRef> value) {
        return detail::Call(vm, ark_ohos_set_named_property, Handle(), utf8, value);
    }
    bool SetWithoutSwitchState(const EcmaVM *vm, const char *utf8, Local<JSValueRef> value) {
        return Set(vm, utf8, value);
    }
    /** Past the end, an array grows. */
    bool Set(const EcmaVM *vm, uint32_t key, Local<JSValueRef> value) {
        return detail::Call(vm, ark_ohos_set_element, Handle(), key, value);
    }
    bool Has(const EcmaVM *vm, Local<JSValueRef> key) const {
        return detail::Read<bool>(vm, ark_ohos_has_property, Handle(), key);
    }
    bool Has(const EcmaVM *vm, uint32_t key) const {
        return detail::Read<bool>(vm, ark_ohos_has_element, Handle(), key);
    }
    bool HasOwnProperty(const EcmaVM *vm, Local<JSValueRef> key) const {
        return detail::Read<bool>(vm, detail::HAS_OWN_PROPERTY, Handle(), Name(vm, key));
    }
    bool Delete(const EcmaVM *vm, Local<JSValueRef> key) {
        return detail::Read<bool>(vm, ark_ohos_delete_property, Handle(), key);
    }
    bool Delete(const EcmaVM *vm, uint32_t key) {
        return detail::Read<bool>(vm, ark_ohos_delete_element, Handle(), key);
    }

    bool GetOwnProperty(const EcmaVM *vm, Local<JSValueRef> key,
                        PropertyAttribute &property) const {
        auto info =
            detail::Query<ark_property_info>(vm, ark_get_own_property, Handle(), Name(vm, key));
        if (info.key == nullptr) return false;
        property.SetValue(detail::Value::FromNapiValue(info.value));
        property.SetGetter(detail::Value::FromNapiValue(info.getter));
        property.SetSetter(detail::Value::FromNapiValue(info.setter));
        if (property.HasValue()) property.SetWritable((info.attributes & napi_writable) != 0);
        property.SetEnumerable((info.attributes & napi_enumerable) != 0);
        property.SetConfigurable((info.attributes & napi_configurable) != 0);
        return true;
    }
    bool DefineProperty(const EcmaVM *vm, Local<JSValueRef> key, PropertyAttribute attribute) {
        napi_property_descriptor descriptor =
            Describe(Name(vm, key), attribute.GetValue(vm), attribute);
        return detail::Call(vm, ark_ohos_define_properties, Handle(), size_t{1}, &descriptor);
    }
    bool SetAccessorProperty(const EcmaVM *vm, Local<JSValueRef> key, Local<FunctionRef> getter,
                             Local<FunctionRef> setter,
                             PropertyAttribute attribute = PropertyAttribute::Default()) {
        attribute.SetValue(CreateAccessorData(vm, getter, setter));
        return DefineProperty(vm, key, attribute);
    }

    Local<ArrayRef> GetOwnPropertyNames(const EcmaVM *vm) const {
        return detail::Create(vm, ark_ohos_get_property_names, Handle());
    }
    Local<ArrayRef> GetOwnEnumerablePropertyNames(const EcmaVM *vm) const {
        return detail::Create(vm, ark_get_keys, Handle());
    }
    /** `filter` holds upstream's `NATIVE_KEY_` bits, the lowest five of which are Node-API's. */
    Local<ArrayRef> GetAllPropertyNames(const EcmaVM *vm, uint32_t filter) const {
        constexpr uint32_t filterBits = 31, ownOnly = 1 << 6, numbersToStrings = 1 << 8;
        return detail::Make(
            vm, ark_ohos_get_all_property_names, Handle(),
            (filter & ownOnly) != 0 ? napi_key_own_only : napi_key_include_prototypes,
            static_cast<napi_key_filter>(filter & filterBits),
            (filter & numbersToStrings) != 0 ? napi_key_numbers_to_strings : napi_key_keep_numbers);
    }
    Local<JSValueRef> GetPrototype(const EcmaVM *vm) const {
        return detail::Create(vm, ark_ohos_get_prototype, Handle());
    }
    bool SetPrototype(const EcmaVM *vm, Local<ObjectRef> prototype) {
        return detail::Act(vm, ark_set_prototype, Handle(), prototype);
    }
    Local<JSValueRef> Freeze(const EcmaVM *vm) {
        return detail::Call(vm, ark_ohos_object_freeze, Handle()) ? Self() : detail::Undefined(vm);
    }
    Local<JSValueRef> Seal(const EcmaVM *vm) {
        return detail::Call(vm, ark_ohos_object_seal, Handle()) ? Self() : detail::Undefined(vm);
    }

    /** Only the first count takes effect. Field 0 is that of `napi_wrap_sendable`. */
    void SetNativePointerFieldCount(const EcmaVM *vm, int32_t count) {
        if (detail::IsSize(vm, count))
            detail::Act(vm, ark_set_native_field_count, Handle(), static_cast<uint32_t>(count));
    }
    int32_t GetNativePointerFieldCount(const EcmaVM *vm) const {
        return static_cast<int32_t>(
            detail::Read<uint32_t>(vm, ark_get_native_field_count, Handle()));
    }
    void *GetNativePointerField(const EcmaVM *vm, int32_t index) const {
        return detail::Read<void *>(vm, ark_get_native_field, Handle(),
                                    static_cast<uint32_t>(index));
    }
    /** An index past the count is ignored. A null pointer empties the field. */
    void SetNativePointerField(const EcmaVM *vm, int32_t index, void *pointer = nullptr,
                               NativePointerCallback callback = nullptr, void *hint = nullptr,
                               size_t nativeSize = 0) {
        if (index < 0 || index >= GetNativePointerFieldCount(vm)) return;
        detail::Deleter deleter(pointer == nullptr ? nullptr : callback, hint);
        deleter.HandOver(detail::Act(vm, ark_set_native_field, Handle(),
                                     static_cast<uint32_t>(index), pointer, deleter.Finalize(),
                                     deleter.Hint(), nativeSize));
    }
    void SetConcurrentNativePointerField(const EcmaVM *vm, int32_t index, void *pointer = nullptr,
                                         NativePointerCallback callback = nullptr,
                                         void *hint = nullptr, size_t nativeSize = 0) {
        SetNativePointerField(vm, index, pointer, callback, hint, nativeSize);
    }

protected:
    /** A `SendablePropertiesInfo` as the C API takes it. Lists of unequal lengths throw. */
    class PropertyList {
    public:
        ARK_INLINE PropertyList(const EcmaVM *vm, const SendablePropertiesInfo &info)
            : count_(info.keys.size()) {
            if (info.types.size() != count_ || info.attributes.size() != count_) {
                detail::Refuse(
                    detail::Env(vm),
                    "The keys, types and attributes of a SendablePropertiesInfo differ in length");
                count_ = 0;
            }
            if (count_ > MAX_PROPERTIES_ON_STACK) many_.reset(new ark_property[count_]);
            ark_property *items = many_ ? many_.get() : few_;
            for (size_t i = 0, count = count_; i < count; i++) {
                const PropertyAttribute &attribute = info.attributes[i];
                items[i] = {info.keys[i].ToNapiValue(), attribute.value_.ToNapiValue(),
                            attribute.Bits(), static_cast<ark_sendable_type>(info.types[i]),
                            nullptr};
            }
        }
        ark_property_list List() const { return {count_, many_ ? many_.get() : few_}; }

    private:
        size_t count_;
        std::unique_ptr<ark_property[]> many_;
        ark_property few_[MAX_PROPERTIES_ON_STACK];
    };

    static const napi_value *Handles(const Local<JSValueRef> *locals) {
        static_assert(sizeof *locals == sizeof(uintptr_t), "an array of Locals is one of handles");
        return reinterpret_cast<const napi_value *>(locals);
    }

private:
    static napi_value Optional(Local<JSValueRef> value) {
        return value.IsNull() || value->IsUndefined() ? nullptr : value.ToNapiValue();
    }
    /** A key for the calls that take no number. */
    static Local<JSValueRef> Name(const EcmaVM *vm, Local<JSValueRef> key) {
        return key->IsNumber() ? Local<JSValueRef>(key->ToString(vm)) : key;
    }
    static napi_property_descriptor Describe(Local<JSValueRef> key, Local<JSValueRef> value,
                                             const PropertyAttribute &attribute) {
        return {nullptr, key.ToNapiValue(),   nullptr,          nullptr,
                nullptr, value.ToNapiValue(), attribute.Bits(), nullptr};
    }
};

} // namespace panda

#endif
