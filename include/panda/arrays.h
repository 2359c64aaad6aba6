/** Local arrays and SendableArray. */
#ifndef ARK_PANDA_ARRAYS_H
#define ARK_PANDA_ARRAYS_H

#include "objects.h"

namespace panda {
namespace detail {

class AnyArray : public ObjectRef {
public:
    uint32_t Length(const EcmaVM *vm) const {
        return Query<uint32_t>(vm, ark_ohos_get_array_length, Handle());
    }
    /** An element of `object`, not of the receiver; `undefined` past the end. */
    static Local<JSValueRef> GetValueAt(const EcmaVM *vm, Local<JSValueRef> object,
                                        uint32_t index) {
        return Make(vm, ark_ohos_get_element, object, index);
    }
};

} // namespace detail

class ArrayRef : public detail::AnyArray {
public:
    static Local<ArrayRef> New(const EcmaVM *vm, uint32_t length = 0) {
        return detail::Create(vm, napi_create_array_with_length, size_t{length});
    }
    /** Past the end, the array grows. */
    static bool SetValueAt(const EcmaVM *vm, Local<JSValueRef> object, uint32_t index,
                           Local<JSValueRef> value) {
        return detail::Call(vm, ark_ohos_set_element, object, index, value);
    }
};

class SendableArrayRef : public detail::AnyArray {
public:
    static Local<SendableArrayRef> New(const EcmaVM *vm, uint32_t length = 0) {
        return detail::Create(vm, napi_create_sendable_array_with_length, size_t{length});
    }
    /** Past the end it throws, where `ObjectRef::Set` grows the array. */
    static bool SetProperty(const EcmaVM *vm, Local<JSValueRef> object, uint32_t index,
                            Local<JSValueRef> value) {
        return detail::Call(vm, ark_overwrite_element, object, index, value);
    }
};

} // namespace panda

#endif
