"""Local arrays and SendableArray."""

from collections.abc import Iterator
from typing import Any, Self

from ._objects import ObjectRef
from ._shim import lib
from ._values import local, shared
from ._vm import UINT32, VM


class _AnyArrayRef(ObjectRef):
    __slots__ = ()

    _create: Any

    @classmethod
    def New(cls, vm: VM, length: int = 0) -> Self:
        """Its elements start as `undefined`."""
        return cls.Cast(vm._make(cls._create, length))

    def Length(self, vm: VM) -> int:
        return int(vm._get(lib.napi_get_array_length, UINT32, vm._raw(self)))

    @staticmethod
    def GetValueAt(vm: VM, array: object, index: int) -> Any:
        """An element; `undefined` past the end."""
        return vm._make(lib.napi_get_element, vm._raw(array), index)

    def __iter__(self) -> Iterator[Any]:
        index = 0
        while index < self.Length(self.vm):
            yield self.GetValueAt(self.vm, self, index)
            index += 1


class ArrayRef(_AnyArrayRef, codes=local(lib.ark_kind_array)):
    """A local array."""

    __slots__ = ()

    _create = lib.napi_create_array_with_length

    @staticmethod
    def SetValueAt(vm: VM, array: object, index: int, value: object) -> bool:
        """Past the end, the array grows."""
        vm._call(lib.ark_ohos_set_element, vm._raw(array), index, vm._raw(value))
        return True


class SendableArrayRef(_AnyArrayRef, codes=shared(lib.ark_kind_array)):
    """A SendableArray. Its ArkTS methods, such as ``push``, are properties."""

    __slots__ = ()

    _create = lib.napi_create_sendable_array_with_length

    @staticmethod
    def SetProperty(vm: VM, array: object, index: int, value: object) -> bool:
        """Overwrite an element. Past the end it raises, where `ObjectRef.Set` grows the array."""
        vm._call(lib.ark_overwrite_element, vm._raw(array), index, vm._raw(value))
        return True
