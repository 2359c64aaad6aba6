"""Maps and sets, local and Sendable."""

from collections.abc import Iterator
from typing import Any, Self

from ._checked import call, get, make, wrap
from ._objects import ObjectRef
from ._shim import ffi, lib
from ._values import MAP_ITERATOR, local, shared
from ._vm import VM


class _AnyMapIteratorRef(ObjectRef):
    __slots__ = ()

    def Next(self, vm: VM) -> ObjectRef:
        """A local ``{value, done}``, in which an entry is a local ``[key, value]``."""
        return make.napi_map_iterator_get_next(vm, self)

    def __iter__(self) -> Iterator[Any]:
        vm = self.vm
        while not (step := self.Next(vm)).Get(vm, "done").IsTrue():
            yield step.Get(vm, "value")


class MapIteratorRef(_AnyMapIteratorRef, codes=local(MAP_ITERATOR)):
    """Walks a local map."""

    __slots__ = ()


class SendableMapIteratorRef(_AnyMapIteratorRef, codes=shared(MAP_ITERATOR)):
    """Walks a SendableMap. It is a local object itself."""

    __slots__ = ()


class _AnyTableRef(ObjectRef):
    __slots__ = ()

    def GetTotalElements(self, vm: VM) -> int:
        """The slots in use, those of deleted entries included."""
        return get.ark_map_get_slot_count(vm, self)

    def GetValue(self, vm: VM, entry: int) -> Any:
        """The value in a slot, or the hole if it has none."""
        return self._slot(vm, entry)[1]

    def _slot(self, vm: VM, entry: int) -> tuple[Any, Any]:
        key, value = ffi.new("napi_value *"), ffi.new("napi_value *")
        call.ark_map_get_slot(vm, self, entry, key, value)
        return (wrap(vm, key[0]), wrap(vm, value[0])) if key[0] else (self.Hole(vm),) * 2


class _AnyMapRef(_AnyTableRef):
    __slots__ = ()

    def GetSize(self, vm: VM) -> int:
        return get.napi_map_get_size(vm, self)

    def GetKey(self, vm: VM, entry: int) -> Any:
        """The key in a slot, or the hole if it has none."""
        return self._slot(vm, entry)[0]

    def Get(self, vm: VM, key: object) -> Any:
        """The key's value, or `undefined`. As upstream, this hides `ObjectRef.Get`."""
        return make.napi_map_get_property(vm, self, key)

    def Has(self, vm: VM, key: object) -> bool:
        return get.napi_map_has_property(vm, self, key)

    def Set(self, vm: VM, key: object, value: object) -> None:  # type: ignore[override]
        call.napi_map_set_property(vm, self, key, value)

    def Delete(self, vm: VM, key: object) -> None:  # type: ignore[override]
        call.napi_map_delete_property(vm, self, key)

    def Clear(self, vm: VM) -> None:
        call.napi_map_clear(vm, self)

    def GetEntries(self, vm: VM) -> Any:
        """An iterator in insertion order; likewise `GetKeys` and `GetValues`."""
        return make.napi_map_get_entries(vm, self)

    def GetKeys(self, vm: VM) -> Any:
        return make.napi_map_get_keys(vm, self)

    def GetValues(self, vm: VM) -> Any:
        return make.napi_map_get_values(vm, self)


class MapRef(_AnyMapRef, codes=local(lib.ark_kind_map)):
    """A local map."""

    __slots__ = ()

    @classmethod
    def New(cls, vm: VM) -> Self:
        return make.napi_create_map(vm)


class SendableMapRef(_AnyMapRef, codes=shared(lib.ark_kind_map)):
    """A SendableMap."""

    __slots__ = ()

    @classmethod
    def New(cls, vm: VM) -> Self:
        return make.napi_create_sendable_map(vm)


class _AnySetRef(_AnyTableRef):
    __slots__ = ()

    _sendable: bool

    @classmethod
    def New(cls, vm: VM) -> Self:
        return make.ark_create_set(vm, cls._sendable)

    def GetSize(self, vm: VM) -> int:
        return get.ark_set_get_size(vm, self)

    def Add(self, vm: VM, value: object) -> None:
        call.ark_set_add(vm, self, value)


class SetRef(_AnySetRef, codes=local(lib.ark_kind_set)):
    """A local set."""

    __slots__ = ()

    _sendable = False


class SendableSetRef(_AnySetRef, codes=shared(lib.ark_kind_set)):
    """A SendableSet. Its ArkTS methods, such as ``has``, are properties."""

    __slots__ = ()

    _sendable = True
