/** Buffers and their views, local and Sendable, and dates. */
#ifndef ARK_PANDA_BUFFERS_H
#define ARK_PANDA_BUFFERS_H

#include "../ark/elements.h"
#include "objects.h"

namespace panda {
namespace detail {

class AnyBuffer : public ObjectRef {
public:
    int32_t ByteLength(const EcmaVM *vm) const {
        return static_cast<int32_t>(
            Query<size_t>(vm, ark_ohos_get_arraybuffer_info, Handle(), nullptr));
    }
    /** Good as long as the buffer lives, even if it is detached. */
    void *GetBuffer(const EcmaVM *vm) const {
        void *bytes = nullptr;
        Read<size_t>(vm, ark_ohos_get_arraybuffer_info, Handle(), &bytes);
        return bytes;
    }
    void Detach(const EcmaVM *vm) { Act(vm, DETACH_ARRAYBUFFER, Handle()); }
    bool IsDetach(const EcmaVM *vm) const { return Read<bool>(vm, detail::IS_DETACHED, Handle()); }

protected:
    template <typename F> static Value Allocate(const EcmaVM *vm, F create, int32_t length) {
        void *bytes = nullptr;
        return IsSize(vm, length) ? Create(vm, create, static_cast<size_t>(length), &bytes)
                                  : Value(Undefined(vm));
    }
    /** As upstream, a null `bytes` makes it empty, and the deleter of an empty one never runs. */
    template <typename F>
    static Value Adopt(const EcmaVM *vm, F create, void *bytes, int32_t length,
                       NativePointerCallback callback, void *hint) {
        if (!IsSize(vm, length)) return Undefined(vm);
        size_t size = bytes == nullptr ? 0 : static_cast<size_t>(length);
        Deleter deleter(size == 0 ? nullptr : callback, hint);
        napi_value result = nullptr;
        if (!deleter.HandOver(
                Act(vm, create, bytes, size, deleter.Finalize(), deleter.Hint(), &result)))
            return Undefined(vm);
        return Value::FromNapiValue(result);
    }
};

template <typename Buffer> class AnyTypedArray : public ObjectRef {
public:
    uint32_t ArrayLength(const EcmaVM *vm) const { return Length(vm, GET_TYPEDARRAY_INFO); }
    uint32_t ByteLength(const EcmaVM *vm) const { return Length(vm, ark_ohos_get_typedarray_info); }
    uint32_t ByteOffset(const EcmaVM *vm) const {
        return static_cast<uint32_t>(
            Query<size_t>(vm, GET_TYPEDARRAY_INFO, Handle(), nullptr, nullptr, nullptr, nullptr));
    }
    Local<Buffer> GetArrayBuffer(const EcmaVM *vm) const {
        napi_value buffer = nullptr;
        if (!Act(vm, GET_TYPEDARRAY_INFO, Handle(), nullptr, nullptr, nullptr, &buffer, nullptr))
            return Undefined(vm);
        return Value::FromNapiValue(buffer);
    }

private:
    template <typename F> uint32_t Length(const EcmaVM *vm, F describe) const {
        size_t length = 0;
        Act(vm, describe, Handle(), nullptr, &length, nullptr, nullptr, nullptr);
        return static_cast<uint32_t>(length);
    }
};

} // namespace detail

class ArrayBufferRef : public detail::AnyBuffer {
public:
    static Local<ArrayBufferRef> New(const EcmaVM *vm, int32_t length) {
        return Allocate(vm, napi_create_arraybuffer, length);
    }
    /** Over the host's memory, which is not copied. */
    static Local<ArrayBufferRef> New(const EcmaVM *vm, void *buffer, int32_t length,
                                     const NativePointerCallback &deleter, void *hint) {
        return Adopt(vm, ark_create_external_arraybuffer, buffer, length, deleter, hint);
    }
    void *GetBufferAndLength(const EcmaVM *vm, int32_t *length) const {
        void *bytes = nullptr;
        *length = static_cast<int32_t>(
            detail::Read<size_t>(vm, ark_ohos_get_arraybuffer_info, Handle(), &bytes));
        return bytes;
    }
};

class SendableArrayBufferRef : public detail::AnyBuffer {
public:
    static Local<SendableArrayBufferRef> New(const EcmaVM *vm, int32_t length) {
        return Allocate(vm, napi_create_sendable_arraybuffer, length);
    }
    /** Over the host's memory, which is not copied. */
    static Local<SendableArrayBufferRef> New(const EcmaVM *vm, void *buffer, int32_t length,
                                             const NativePointerCallback &deleter, void *hint) {
        auto create = [](napi_env env, void *bytes, size_t size, napi_finalize finalize,
                         void *record, napi_value *result) {
            return ark_create_external_sendable_arraybuffer(env, bytes, size, finalize, record,
                                                            size, result);
        };
        return Adopt(vm, create, buffer, length, deleter, hint);
    }
};

/** A local ArrayBuffer whose `toString` reads Latin-1. The `context` forms ignore it. */
class BufferRef : public ObjectRef {
public:
    static Local<BufferRef> New(const EcmaVM *vm, int32_t length) {
        return From(vm, ArrayBufferRef::New(vm, length));
    }
    static Local<BufferRef> New(const EcmaVM *vm, void *buffer, int32_t length,
                                const NativePointerCallback &deleter, void *hint) {
        return From(vm, ArrayBufferRef::New(vm, buffer, length, deleter, hint));
    }
    static Local<BufferRef> New(const EcmaVM *vm, const Local<JSValueRef> & /* context */,
                                int32_t length) {
        return New(vm, length);
    }
    static Local<BufferRef> New(const EcmaVM *vm, const Local<JSValueRef> & /* context */,
                                void *buffer, int32_t length, const NativePointerCallback &deleter,
                                void *hint) {
        return New(vm, buffer, length, deleter, hint);
    }

    int32_t ByteLength(const EcmaVM *vm) const {
        void *bytes = nullptr;
        return static_cast<int32_t>(
            detail::Query<size_t>(vm, ark_ohos_get_buffer_info, Handle(), &bytes));
    }
    void *GetBuffer(const EcmaVM *vm) const {
        void *bytes = nullptr;
        detail::Read<size_t>(vm, ark_ohos_get_buffer_info, Handle(), &bytes);
        return bytes;
    }

private:
    static Local<BufferRef> From(const EcmaVM *vm, Local<JSValueRef> bytes) {
        return detail::Act(vm, ark_make_buffer, bytes) ? bytes : detail::Undefined(vm);
    }
};

class TypedArrayRef : public detail::AnyTypedArray<ArrayBufferRef> {};
class SendableTypedArrayRef : public detail::AnyTypedArray<SendableArrayBufferRef> {};

namespace detail {

// NOLINTBEGIN(bugprone-crtp-constructor-accessibility): `View` only names the result of `New`
template <typename View, napi_typedarray_type type> class LocalView : public TypedArrayRef {
public:
    /** `length` counts elements. */
    static Local<View> New(const EcmaVM *vm, Local<ArrayBufferRef> buffer, int32_t byteOffset,
                           int32_t length) {
        if (!IsSize(vm, byteOffset) || !IsSize(vm, length)) return Undefined(vm);
        return Make(vm, ark_ohos_create_typedarray, type, static_cast<size_t>(length), buffer,
                    static_cast<size_t>(byteOffset));
    }
};

template <typename View, napi_typedarray_type type>
class SharedView : public SendableTypedArrayRef {
public:
    /** `length` counts elements. */
    static Local<View> New(const EcmaVM *vm, Local<SendableArrayBufferRef> buffer,
                           int32_t byteOffset, int32_t length) {
        if (!IsSize(vm, byteOffset) || !IsSize(vm, length)) return Undefined(vm);
        return Make(vm, ark_create_sendable_typedarray, type, static_cast<size_t>(length), buffer,
                    static_cast<size_t>(byteOffset));
    }
};
// NOLINTEND(bugprone-crtp-constructor-accessibility)

} // namespace detail

class Int8ArrayRef : public detail::LocalView<Int8ArrayRef, napi_int8_array> {};
class Uint8ArrayRef : public detail::LocalView<Uint8ArrayRef, napi_uint8_array> {};
class Uint8ClampedArrayRef
    : public detail::LocalView<Uint8ClampedArrayRef, napi_uint8_clamped_array> {};
class Int16ArrayRef : public detail::LocalView<Int16ArrayRef, napi_int16_array> {};
class Uint16ArrayRef : public detail::LocalView<Uint16ArrayRef, napi_uint16_array> {};
class Int32ArrayRef : public detail::LocalView<Int32ArrayRef, napi_int32_array> {};
class Uint32ArrayRef : public detail::LocalView<Uint32ArrayRef, napi_uint32_array> {};
class Float32ArrayRef : public detail::LocalView<Float32ArrayRef, napi_float32_array> {};
class Float64ArrayRef : public detail::LocalView<Float64ArrayRef, napi_float64_array> {};
class BigInt64ArrayRef : public detail::LocalView<BigInt64ArrayRef, napi_bigint64_array> {};
class BigUint64ArrayRef : public detail::LocalView<BigUint64ArrayRef, napi_biguint64_array> {};

class SharedInt8ArrayRef : public detail::SharedView<SharedInt8ArrayRef, napi_int8_array> {};
class SharedUint8ArrayRef : public detail::SharedView<SharedUint8ArrayRef, napi_uint8_array> {};
class SharedUint8ClampedArrayRef
    : public detail::SharedView<SharedUint8ClampedArrayRef, napi_uint8_clamped_array> {};
class SharedInt16ArrayRef : public detail::SharedView<SharedInt16ArrayRef, napi_int16_array> {};
class SharedUint16ArrayRef : public detail::SharedView<SharedUint16ArrayRef, napi_uint16_array> {};
class SharedInt32ArrayRef : public detail::SharedView<SharedInt32ArrayRef, napi_int32_array> {};
class SharedUint32ArrayRef : public detail::SharedView<SharedUint32ArrayRef, napi_uint32_array> {};
class SharedFloat32ArrayRef : public detail::SharedView<SharedFloat32ArrayRef, napi_float32_array> {
};

class DataViewRef : public ObjectRef {
public:
    static Local<DataViewRef> New(const EcmaVM *vm, Local<ArrayBufferRef> buffer,
                                  uint32_t byteOffset, uint32_t byteLength) {
        return detail::Make(vm, ark_ohos_create_dataview, size_t{byteLength}, buffer,
                            size_t{byteOffset});
    }
    /** A range that does not fit gives the hole, and throws nothing. */
    static Local<DataViewRef> NewWithoutSwitchState(const EcmaVM *vm, Local<ArrayBufferRef> buffer,
                                                    uint32_t byteOffset, uint32_t byteLength) {
        if (detail::IsPending(vm)) return Undefined(vm);
        if (int64_t{byteOffset} + byteLength > buffer->ByteLength(vm)) return Hole(vm);
        return New(vm, buffer, byteOffset, byteLength);
    }
    uint32_t ByteLength() const {
        size_t length = 0;
        detail::Call(Vm(), napi_get_dataview_info, Handle(), &length, nullptr, nullptr, nullptr);
        return static_cast<uint32_t>(length);
    }
    uint32_t ByteOffset() const {
        return static_cast<uint32_t>(detail::Read<size_t>(Vm(), napi_get_dataview_info, Handle(),
                                                          nullptr, nullptr, nullptr));
    }
    Local<ArrayBufferRef> GetArrayBuffer(const EcmaVM *vm) const {
        napi_value buffer = nullptr;
        if (!detail::Call(vm, napi_get_dataview_info, Handle(), nullptr, nullptr, &buffer, nullptr))
            return Undefined(vm);
        return detail::Value::FromNapiValue(buffer);
    }
};

class DateRef : public ObjectRef {
public:
    /** `time` is in milliseconds since 1970. */
    static Local<DateRef> New(const EcmaVM *vm, double time) {
        return detail::Make(vm, ark_ohos_create_date, time);
    }
    double GetTime(const EcmaVM *vm) const {
        return detail::Read<double>(vm, napi_get_date_value, Handle());
    }
};

} // namespace panda

#endif
