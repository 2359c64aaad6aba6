/** `JSValueRef`: what every value can be asked. */
#ifndef ARK_PANDA_VALUE_H
#define ARK_PANDA_VALUE_H

#include <cmath>

#include "../ark/maps.h"
#include "../napi/ohos/system.h"
#include "absent_kinds.h"
#include "local.h"

namespace panda {

class ArrayRef;
class BigIntRef;
class BooleanRef;
class FunctionRef;
class NativePointerRef;
class NumberRef;
class ObjectRef;
class PrimitiveRef;
class StringRef;
class TypedArrayRef;

class JSValueRef : public detail::AbsentKinds {
public:
    JSValueRef() = default;
    /** `**local`. In a callback, the copy stays good until that returns, whatever scopes close. */
    ARK_INLINE JSValueRef(const JSValueRef &other) { Hold(other); }
    JSValueRef &operator=(const JSValueRef &other) {
        Hold(other);
        return *this;
    }

    static Local<PrimitiveRef> Undefined(const EcmaVM *vm) { return detail::Undefined(vm); }
    static Local<PrimitiveRef> Null(const EcmaVM *) { return Local<PrimitiveRef>(ark_handle_null); }
    static Local<PrimitiveRef> Hole(const EcmaVM *) { return Local<PrimitiveRef>(detail::HOLE); }
    static Local<PrimitiveRef> True(const EcmaVM *) { return Local<PrimitiveRef>(ark_handle_true); }
    static Local<PrimitiveRef> False(const EcmaVM *) {
        return Local<PrimitiveRef>(ark_handle_false);
    }

    bool IsHole() const { return reinterpret_cast<uintptr_t>(Handle()) == detail::HOLE; }
    bool IsUndefined() const { return Bits() == ark_handle_undefined; }
    bool IsNull() const { return Bits() == ark_handle_null; }
    bool IsTrue() const { return Bits() == ark_handle_true; }
    bool IsFalse() const { return Bits() == ark_handle_false; }
    bool IsBoolean() const { return IsTrue() || IsFalse(); }
    bool IsNumber() const {
        double number;
        if (detail::ReadInlineNumber(Handle(), &number)) return true;
        int kind = Kind();
        return kind == ark_kind_integer || kind == ark_kind_double;
    }
    bool IsInt() const { return Kind() == ark_kind_integer && WithinInt32(); }
    bool WithinInt32() const {
        if (!IsNumber()) return false;
        double number = Number();
        return number == static_cast<int32_t>(Wrap32(number)) &&
               !(number == 0 && std::signbit(number));
    }
    bool IsHeapObject() const { return Kind() >= ark_kind_string; }

    bool IsString(const EcmaVM *vm) const { return Kind(vm) == ark_kind_string; }
    bool IsSymbol(const EcmaVM *vm) const { return Kind(vm) == ark_kind_symbol; }
    bool IsBigInt(const EcmaVM *vm) const { return Kind(vm) == ark_kind_bigint; }
    /** True for functions too, but not for native pointers. */
    bool IsObject(const EcmaVM *vm) const {
        int kind = Kind(vm);
        return kind >= ark_kind_object && kind != ark_kind_external;
    }
    bool IsFunction(const EcmaVM *vm) const { return Kind(vm) == ark_kind_function; }
    bool IsJSFunction(const EcmaVM *vm) const { return IsFunction(vm); }
    bool IsConstructor(const EcmaVM *vm) const {
        return IsFunction(vm) && ClassInfo(vm).prototype != nullptr;
    }
    bool IsClassConstructor(const EcmaVM *vm) const { return IsConstructor(vm); }
    bool IsError(const EcmaVM *vm) const { return Kind(vm) == ark_kind_error; }
    bool IsNativePointer(const EcmaVM *vm) const { return Kind(vm) == ark_kind_external; }
    bool IsPromise(const EcmaVM *vm) const { return Kind(vm) == ark_kind_promise; }
    bool IsDate(const EcmaVM *vm) const { return Kind(vm) == ark_kind_date; }
    bool IsDataView(const EcmaVM *vm) const { return Kind(vm) == ark_kind_data_view; }
    bool IsJSPrimitiveRef(const EcmaVM *vm) const { return Kind(vm) == ark_kind_boxed; }
    bool IsBitVector(const EcmaVM *vm) const { return Kind(vm) == ark_kind_bit_vector; }

    bool IsJSPrimitiveNumber(const EcmaVM *vm) const { return Unboxed(vm)->IsNumber(); }
    bool IsJSPrimitiveInt(const EcmaVM *vm) const { return Unboxed(vm)->IsInt(); }
    bool IsJSPrimitiveBoolean(const EcmaVM *vm) const { return Unboxed(vm)->IsBoolean(); }
    bool IsJSPrimitiveString(const EcmaVM *vm) const { return Unboxed(vm)->IsString(vm); }
    bool IsJSPrimitiveSymbol(const EcmaVM *vm) const { return Unboxed(vm)->IsSymbol(vm); }
    bool IsStringWithoutSwitchState(const EcmaVM *vm) const { return IsString(vm); }
    bool IsObjectWithoutSwitchState(const EcmaVM *vm) const { return IsObject(vm); }
    /** As upstream, this asks for an ArrayBuffer, and not for what `BufferRef` makes. */
    bool IsBuffer(const EcmaVM *vm) const { return IsArrayBuffer(vm); }

    bool IsArray(const EcmaVM *vm) const { return Is(vm, ark_kind_array, false); }
    bool IsJSArray(const EcmaVM *vm) const { return IsArray(vm); }
    bool IsMap(const EcmaVM *vm) const { return Is(vm, ark_kind_map, false); }
    bool IsSet(const EcmaVM *vm) const { return Is(vm, ark_kind_set, false); }
    bool IsArrayBuffer(const EcmaVM *vm) const { return Is(vm, ark_kind_array_buffer, false); }
    bool IsMapIterator(const EcmaVM *vm) const { return IsIterator(vm, ark_kind_map, false); }
    bool IsRegExp(const EcmaVM *vm) const {
        return IsObject(vm) && detail::Read<bool>(vm, napi_is_reg_exp, Handle());
    }
    bool IsWeakMap(const EcmaVM *vm) const {
        return IsObject(vm) && detail::Read<bool>(vm, napi_is_weak_map, Handle());
    }
    bool IsWeakSet(const EcmaVM *vm) const {
        return IsObject(vm) && detail::Read<bool>(vm, napi_is_weak_set, Handle());
    }
    bool IsSetIterator(const EcmaVM *vm) const { return IsIterator(vm, ark_kind_set, false); }
    bool IsTypedArray(const EcmaVM *vm) const { return Is(vm, ark_kind_typed_array, false); }
    bool IsInt8Array(const EcmaVM *vm) const { return IsView(vm, napi_int8_array, false); }
    bool IsUint8Array(const EcmaVM *vm) const { return IsView(vm, napi_uint8_array, false); }
    bool IsUint8ClampedArray(const EcmaVM *vm) const {
        return IsView(vm, napi_uint8_clamped_array, false);
    }
    bool IsInt16Array(const EcmaVM *vm) const { return IsView(vm, napi_int16_array, false); }
    bool IsUint16Array(const EcmaVM *vm) const { return IsView(vm, napi_uint16_array, false); }
    bool IsInt32Array(const EcmaVM *vm) const { return IsView(vm, napi_int32_array, false); }
    bool IsUint32Array(const EcmaVM *vm) const { return IsView(vm, napi_uint32_array, false); }
    bool IsFloat32Array(const EcmaVM *vm) const { return IsView(vm, napi_float32_array, false); }
    bool IsFloat64Array(const EcmaVM *vm) const { return IsView(vm, napi_float64_array, false); }
    bool IsBigInt64Array(const EcmaVM *vm) const { return IsView(vm, napi_bigint64_array, false); }
    bool IsBigUint64Array(const EcmaVM *vm) const {
        return IsView(vm, napi_biguint64_array, false);
    }

    /** Whether a shared object can hold it. */
    bool IsSendable(const EcmaVM *vm) const {
        return !IsHole() && detail::Read<bool>(vm, napi_is_sendable, Handle());
    }
    /** True for shared objects, strings and BigInts. */
    bool IsJSShared(const EcmaVM *vm) const {
        return Kind(vm) >= ark_kind_string && IsSendable(vm);
    }
    bool IsSendableObject(const EcmaVM *vm) const { return IsObject(vm) && IsSendable(vm); }
    bool IsSharedArray(const EcmaVM *vm) const { return Is(vm, ark_kind_array, true); }
    bool IsSharedMap(const EcmaVM *vm) const { return Is(vm, ark_kind_map, true); }
    bool IsSharedMapIterator(const EcmaVM *vm) const { return IsIterator(vm, ark_kind_map, true); }
    bool IsSharedSet(const EcmaVM *vm) const { return Is(vm, ark_kind_set, true); }
    bool IsSendableArrayBuffer(const EcmaVM *vm) const {
        return Is(vm, ark_kind_array_buffer, true);
    }
    bool IsSharedTypedArray(const EcmaVM *vm) const { return Is(vm, ark_kind_typed_array, true); }
    bool IsJSSharedInt8Array(const EcmaVM *vm) const { return IsView(vm, napi_int8_array, true); }
    bool IsJSSharedUint8Array(const EcmaVM *vm) const { return IsView(vm, napi_uint8_array, true); }
    bool IsJSSharedUint8ClampedArray(const EcmaVM *vm) const {
        return IsView(vm, napi_uint8_clamped_array, true);
    }
    bool IsJSSharedInt16Array(const EcmaVM *vm) const { return IsView(vm, napi_int16_array, true); }
    bool IsJSSharedUint16Array(const EcmaVM *vm) const {
        return IsView(vm, napi_uint16_array, true);
    }
    bool IsJSSharedInt32Array(const EcmaVM *vm) const { return IsView(vm, napi_int32_array, true); }
    bool IsJSSharedUint32Array(const EcmaVM *vm) const {
        return IsView(vm, napi_uint32_array, true);
    }
    bool IsJSSharedFloat32Array(const EcmaVM *vm) const {
        return IsView(vm, napi_float32_array, true);
    }

    /** Its truth. Upstream spells the name so. */
    bool BooleaValue(const EcmaVM *vm) const {
        return detail::Read<bool>(vm, napi_get_value_bool,
                                  detail::MakeRegardless(vm, napi_coerce_to_bool, Handle()));
    }
    int32_t Int32Value(const EcmaVM *vm) const {
        return Coerced<int32_t>(vm, napi_get_value_int32);
    }
    uint32_t Uint32Value(const EcmaVM *vm) const {
        return Coerced<uint32_t>(vm, napi_get_value_uint32);
    }
    int64_t IntegerValue(const EcmaVM *vm) const {
        return Coerced<int64_t>(vm, napi_get_value_int64);
    }

    double GetValueDouble(bool &isNumber) const {
        double number = 0;
        isNumber =
            detail::ReadInlineNumber(Handle(), &number) || ark_peek_number(Handle(), &number);
        return number;
    }
    int32_t GetValueInt32(bool &isNumber) const {
        return static_cast<int32_t>(GetValueUint32(isNumber));
    }
    uint32_t GetValueUint32(bool &isNumber) const { return Wrap32(GetValueDouble(isNumber)); }
    int64_t GetValueInt64(bool &isNumber) const {
        double number = GetValueDouble(isNumber);
        if (std::fabs(number) < 0x1p63) return static_cast<int64_t>(number);
        if (!std::isfinite(number)) return 0;
        return number < 0 ? INT64_MIN : INT64_MAX;
    }
    bool GetValueBool(bool &isBool) const {
        isBool = IsBoolean();
        return IsTrue();
    }
    void *GetNativePointerValue(const EcmaVM *vm, bool &isNativePointer) const {
        isNativePointer = !detail::IsPending(vm) && IsNativePointer(vm);
        return isNativePointer ? detail::Read<void *>(vm, ark_ohos_get_value_external, Handle())
                               : nullptr;
    }

    /** Only for a local ArrayBuffer. */
    bool IsDetachedArraybuffer(const EcmaVM *vm, bool &isArrayBuffer) const {
        isArrayBuffer = IsArrayBuffer(vm);
        return isArrayBuffer && detail::Read<bool>(vm, detail::IS_DETACHED, Handle());
    }
    /** Detaches a local or Sendable buffer. As upstream, a second time leaves the flag alone. */
    void DetachedArraybuffer(const EcmaVM *vm, bool &isArrayBuffer) {
        if (Kind(vm) != ark_kind_array_buffer) {
            isArrayBuffer = false;
        } else if (!detail::Read<bool>(vm, detail::IS_DETACHED, Handle())) {
            isArrayBuffer = detail::Call(vm, detail::DETACH_ARRAYBUFFER, Handle());
        }
    }
    /** Any of the pointers may be null. As upstream, `*data` is the start of the whole buffer. */
    void GetDataViewInfo(const EcmaVM *vm, bool &isDataView, size_t *byteLength, void **data,
                         JSValueRef **arrayBuffer, size_t *byteOffset) const {
        napi_value buffer = nullptr;
        isDataView = IsDataView(vm) && detail::Call(vm, napi_get_dataview_info, Handle(),
                                                    byteLength, nullptr, &buffer, byteOffset);
        if (isDataView && data != nullptr)
            detail::Read<size_t>(vm, ark_ohos_get_arraybuffer_info, buffer, data);
        if (isDataView && arrayBuffer != nullptr)
            *arrayBuffer = *detail::Value::FromNapiValue(buffer);
    }
    void TryGetArrayLength(const EcmaVM *vm, bool *isPendingException, bool *isArrayOrSharedArray,
                           uint32_t *arrayLength) const {
        *isPendingException = detail::IsPending(vm);
        *isArrayOrSharedArray = Kind(vm) == ark_kind_array;
        if (*isArrayOrSharedArray)
            *arrayLength = detail::Query<uint32_t>(vm, ark_ohos_get_array_length, Handle());
    }

    Local<NumberRef> ToNumber(const EcmaVM *vm) const {
        return detail::Create(vm, ark_ohos_coerce_to_number, Handle());
    }
    Local<BooleanRef> ToBoolean(const EcmaVM *vm) const {
        return detail::Create(vm, napi_coerce_to_bool, Handle());
    }
    Local<StringRef> ToString(const EcmaVM *vm) const {
        return detail::Create(vm, ark_ohos_coerce_to_string, Handle());
    }
    Local<BigIntRef> ToBigInt(const EcmaVM *vm) const {
        return detail::Make(vm, ark_coerce_to_bigint, Handle());
    }
    /** Boxes a primitive. Null and `undefined` give `undefined`, and throw nothing. */
    Local<ObjectRef> ToObject(const EcmaVM *vm) const {
        int kind = Kind(vm);
        if (kind == ark_kind_undefined || kind == ark_kind_null) return Undefined(vm);
        return detail::Create(vm, ark_ohos_coerce_to_object, Handle());
    }
    Local<ObjectRef> ToEcmaObject(const EcmaVM *vm) const {
        return !detail::IsPending(vm) && IsObject(vm) ? Self() : detail::Undefined(vm);
    }
    Local<ObjectRef> ToEcmaObjectWithoutSwitchState(const EcmaVM *vm) const {
        return detail::IsPending(vm) ? detail::Undefined(vm) : Self();
    }
    Local<NativePointerRef> ToNativePointer(const EcmaVM *vm) const {
        return detail::IsPending(vm) ? detail::Undefined(vm) : Self();
    }

    Local<StringRef> Typeof(const EcmaVM *vm) const {
        static constexpr const char *names[] = {"undefined", "object", "boolean", "number",
                                                "string",    "symbol", "object",  "function",
                                                "object",    "bigint"};
        const char *name = names[detail::Read<napi_valuetype>(vm, napi_typeof, Handle())];
        return detail::Create(vm, napi_create_string_utf8, name, NAPI_AUTO_LENGTH);
    }
    bool IsStrictEquals(const EcmaVM *vm, Local<JSValueRef> value) const {
        return detail::Query<bool>(vm, napi_strict_equals, Handle(), value);
    }
    bool InstanceOf(const EcmaVM *vm, Local<JSValueRef> constructor) const {
        return IsObject(vm) && detail::Query<bool>(vm, ark_ohos_instanceof, Handle(), constructor);
    }

    ARK_INLINE napi_value Handle() const {
        return detail::Resolve(reinterpret_cast<uintptr_t>(this));
    }

protected:
    static constexpr int NO_KIND = -1;

    Local<JSValueRef> Self() const { return Local<JSValueRef>::FromNapiValue(Handle()); }

    ARK_INLINE int Kind(const EcmaVM *vm) const {
        ark_kind kind;
        if (ark_get_kind(detail::Env(vm), Handle(), &kind) == napi_ok) return kind;
        if (!IsHole()) detail::Fail(detail::Env(vm));
        return NO_KIND;
    }
    bool Is(const EcmaVM *vm, ark_kind kind, bool sendable) const {
        return Kind(vm) == kind && IsSendable(vm) == sendable;
    }
    /** The primitive in a box, or else `undefined`. */
    Local<JSValueRef> Unboxed(const EcmaVM *vm) const {
        if (!IsJSPrimitiveRef(vm)) return Undefined(vm);
        Local<JSValueRef> valueOf =
            detail::MakeRegardless(vm, napi_get_named_property, Handle(), "valueOf");
        return detail::MakeRegardless(vm, ark_ohos_call_function, Handle(), valueOf, size_t{0},
                                      nullptr);
    }
    ark_class_info ClassInfo(const EcmaVM *vm) const {
        return detail::Read<ark_class_info>(vm, ark_get_class_info, Handle());
    }

    /* For methods that take no VM: the VM in which to go on, or to report a bad handle. */
    const EcmaVM *Vm() const { return detail::VmOf(ark_thread_env(Handle())); }

    ARK_INLINE int Kind() const {
        ark_kind kind;
        return ark_peek_kind(Handle(), &kind) ? kind : BadKind();
    }
    ARK_COLD int BadKind() const { return Kind(Vm()); }
    ARK_INLINE double Number() const {
        double number;
        return __builtin_expect(detail::ReadInlineNumber(Handle(), &number), 1) ? number
                                                                                : HeldNumber();
    }
    ARK_INLINE bool Boolean() const {
        return IsBoolean() ? IsTrue() : detail::Read<bool>(Vm(), napi_get_value_bool, Handle());
    }
    /** ECMAScript's ToUint32. */
    ARK_INLINE static uint32_t Wrap32(double number) {
        if (!(std::fabs(number) < 0x1p63))
            number = std::isfinite(number) ? std::fmod(number, 0x1p32) : 0;
        return static_cast<uint32_t>(static_cast<int64_t>(number));
    }

private:
    friend class JsiRuntimeCallInfo;

    bool IsView(const EcmaVM *vm, napi_typedarray_type wanted, bool sendable) const {
        napi_typedarray_type type = wanted;
        return Is(vm, ark_kind_typed_array, sendable) &&
               detail::Call(vm, detail::GET_TYPEDARRAY_INFO, Handle(), &type, nullptr, nullptr,
                            nullptr, nullptr) &&
               type == wanted;
    }
    bool IsIterator(const EcmaVM *vm, ark_kind overKind, bool overSendable) const {
        ark_kind kind = ark_kind_undefined;
        bool sendable = false;
        return Kind(vm) == ark_kind_iterator &&
               detail::Call(vm, ark_map_iterator_get_source, Handle(), &kind, &sendable) &&
               kind == overKind && sendable == overSendable;
    }

    template <typename R, typename F> ARK_INLINE R Coerced(const EcmaVM *vm, F read) const {
        if (detail::IsPending(vm)) return 0;
        R result;
        if (read(detail::Env(vm), Handle(), &result) == napi_ok) return result;
        return detail::Read<R>(vm, read, ToNumber(vm));
    }

    ARK_COLD double HeldNumber() const {
        double number;
        if (ark_peek_number(Handle(), &number)) return number;
        return detail::Read<double>(Vm(), napi_get_value_double, Handle());
    }

    /** For comparing with a constant, which takes no lookup. */
    ARK_INLINE uintptr_t Bits() const {
        if (Handle() == nullptr) BadKind();
        return reinterpret_cast<uintptr_t>(Handle());
    }

    ARK_INLINE void Hold(const JSValueRef &other) {
        napi_value pinned = other.Handle();
        if (detail::IsScoped(pinned)) pinned = ark_pin_anywhere(pinned);
        std::memcpy(held_, static_cast<void *>(&pinned), sizeof held_);
    }
    /** The handle of what is known to be a copy. */
    ARK_INLINE napi_value Held() const {
        napi_value handle;
        std::memcpy(static_cast<void *>(&handle), held_, sizeof held_);
        return handle;
    }

    /* Bytes, so that a handle of any alignment is a well-formed `this`. */
    unsigned char held_[sizeof(uintptr_t)] = {};
};

} // namespace panda

#endif
