"""Local arrays and SendableArray."""

from collections.abc import Iterator
from typing import Any, Self

from ._checked import call, get, make
from ._objects import ObjectRef
from ._shim import lib
from ._values import local, shared
from ._vm import VM


class _AnyArrayRef(ObjectRef):
    __slots__ = ()

    def Length(self, vm: VM) -> int:
        return get.ark_ohos_get_array_length(vm, self)

    @staticmethod
    def GetValueAt(vm: VM, array: object, index: int) -> Any:
        """An element; `undefined` past the end."""
        return make.ark_ohos_get_element(vm, array, index)

    def __iter__(self) -> Iterator[Any]:
        vm, index = self.vm, 0
        while index < self.Length(vm):
            yield make.ark_ohos_get_element(vm, self, index)
            index += 1


class ArrayRef(_AnyArrayRef, codes=local(lib.ark_kind_array)):
    """A local array."""

    __slots__ = ()

    @classmethod
    def New(cls, vm: VM, length: int = 0) -> Self:
        """Its elements start as `undefined`."""
        return make.napi_create_array_with_length(vm, length)

    @staticmethod
    def SetValueAt(vm: VM, array: object, index: int, value: object) -> bool:
        """Past the end, the array grows."""
        call.ark_ohos_set_element(vm, array, index, value)
        return True


class SendableArrayRef(_AnyArrayRef, codes=shared(lib.ark_kind_array)):
    """A SendableArray. Its ArkTS methods, such as ``push``, are properties."""

    __slots__ = ()

    @classmethod
    def New(cls, vm: VM, length: int = 0) -> Self:
        """Its elements start as `undefined`."""
        return make.napi_create_sendable_array_with_length(vm, length)

    @staticmethod
    def SetProperty(vm: VM, array: object, index: int, value: object) -> bool:
        """Overwrite an element. Past the end it raises, where `ObjectRef.Set` grows the array."""
        call.ark_overwrite_element(vm, array, index, value)
        return True
