"""Buffers, local and Sendable, and the Sendable typed arrays."""

from functools import partial
from typing import Any, Self

from ._checked import Checked, call, get, local_classes, wrap
from ._kept import RELEASE, Deleter, Keeper
from ._objects import ObjectRef
from ._shim import ffi, lib
from ._values import local, shared, shared_view
from ._vm import VM


class _AnyBufferRef(ObjectRef):
    __slots__ = ()

    def ByteLength(self, vm: VM) -> int:
        return get.ark_ohos_get_arraybuffer_info(vm, self, ffi.NULL)

    def GetBuffer(self, vm: VM) -> memoryview:
        """Its bytes, not copied. The view keeps them alive, even if the buffer is detached."""
        if self.IsDetach(vm):
            return memoryview(bytearray())
        if get.ark_is_buffer_tied_to_env(vm, self):
            raise BufferError("a view could outlive the host's memory, which ends with the VM")
        elements = ffi.new("ark_elements *")
        whole = (0, lib.ARK_TO_END, lib.ark_borrow_direct)
        call.ark_borrow_elements(vm, self, *whole, elements)
        release = partial(lib.ark_release_elements, ffi.NULL, elements, lib.ark_release_abort)
        memory = ffi.gc(ffi.cast("char *", elements.data), lambda _: release())
        view = memoryview(ffi.buffer(memory, elements.byte_length))
        return view if elements.is_writable else view.toreadonly()

    def Detach(self, vm: VM) -> None:
        call.napi_detach_arraybuffer(vm, self)

    def IsDetach(self, vm: VM) -> bool:
        return get.napi_is_detached_arraybuffer(vm, self)


class ArrayBufferRef(_AnyBufferRef, codes=local(lib.ark_kind_array_buffer)):
    """A local buffer, which serialization can move to another VM."""

    __slots__ = ()

    @classmethod
    def New(cls, vm: VM, length: int) -> Self:  # type: ignore[override]
        """Zero-filled."""
        return cls(vm, get.napi_create_arraybuffer(vm, length, ffi.NULL))


class SendableArrayBufferRef(_AnyBufferRef, codes=shared(lib.ark_kind_array_buffer)):
    """A SendableArrayBuffer."""

    __slots__ = ()

    @classmethod
    def New(  # type: ignore[override]
        cls, vm: VM, source: Any, deleter: Deleter | None = None, data: object = None
    ) -> Self:
        """So many zero bytes, or the memory of a writable Python buffer, which is not copied.

        That buffer stays exported until the result is collected; then ``deleter(data)`` runs.
        """
        if isinstance(source, int):
            if deleter is not None:
                raise ValueError("a deleter needs a buffer, not a length")
            return cls(vm, get.napi_create_sendable_arraybuffer(vm, source, ffi.new("void **")))
        memory = ffi.from_buffer(source, require_writable=True)
        with Keeper() as keeper:
            hint = keeper.hint(deleter, data, memory)
            create = get.ark_create_external_sendable_arraybuffer
            return cls(vm, create(vm, memory, len(memory), RELEASE, hint, len(memory)))


class SendableTypedArrayRef(ObjectRef):
    """A typed view of a SendableArrayBuffer. `ObjectRef.Get` and `ObjectRef.Set` take indexes."""

    __slots__ = ()

    def ArrayLength(self, vm: VM) -> int:
        return int(self._describe(vm, call.napi_get_typedarray_info)[0])

    def ByteLength(self, vm: VM) -> int:
        return int(self._describe(vm, call.ark_ohos_get_typedarray_info)[0])

    def ByteOffset(self, vm: VM) -> int:
        return int(self._describe(vm, call.napi_get_typedarray_info)[2])

    def GetArrayBuffer(self, vm: VM) -> SendableArrayBufferRef:
        return SendableArrayBufferRef.Cast(
            wrap(vm, self._describe(vm, call.napi_get_typedarray_info)[1])
        )

    def _describe(self, vm: VM, function: Checked) -> tuple[int, Any, int]:
        length, buffer, offset = ffi.new("size_t *"), ffi.new("napi_value *"), ffi.new("size_t *")
        function(vm, self, ffi.NULL, length, ffi.NULL, buffer, offset)
        return length[0], buffer[0], offset[0]


# Upstream has no class for the three widest types.
for _type in (lib.napi_float64_array, lib.napi_bigint64_array, lib.napi_biguint64_array):
    local_classes.update(dict.fromkeys(shared_view(_type), SendableTypedArrayRef))


class _SharedViewRef(SendableTypedArrayRef):
    __slots__ = ()

    _element_type: int

    def __init_subclass__(cls, element_type: int) -> None:
        super().__init_subclass__(shared_view(element_type))
        cls._element_type = element_type

    @classmethod
    def New(cls, vm: VM, buffer: object, byteOffset: int, length: int) -> Self:  # type: ignore[override]
        """A view of `length` elements. A bad range raises `ValueError`."""
        view = (cls._element_type, length, buffer, byteOffset)
        return cls(vm, get.ark_create_sendable_typedarray(vm, *view))


class SharedInt8ArrayRef(_SharedViewRef, element_type=lib.napi_int8_array):
    __slots__ = ()


class SharedUint8ArrayRef(_SharedViewRef, element_type=lib.napi_uint8_array):
    __slots__ = ()


class SharedUint8ClampedArrayRef(_SharedViewRef, element_type=lib.napi_uint8_clamped_array):
    __slots__ = ()


class SharedInt16ArrayRef(_SharedViewRef, element_type=lib.napi_int16_array):
    __slots__ = ()


class SharedUint16ArrayRef(_SharedViewRef, element_type=lib.napi_uint16_array):
    __slots__ = ()


class SharedInt32ArrayRef(_SharedViewRef, element_type=lib.napi_int32_array):
    __slots__ = ()


class SharedUint32ArrayRef(_SharedViewRef, element_type=lib.napi_uint32_array):
    __slots__ = ()


class SharedFloat32ArrayRef(_SharedViewRef, element_type=lib.napi_float32_array):
    __slots__ = ()
