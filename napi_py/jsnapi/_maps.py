"""Maps and sets, local and Sendable."""

from collections.abc import Iterator
from typing import Any, Self

from ._objects import ObjectRef
from ._shim import ffi, lib
from ._values import MAP_ITERATOR, local, shared
from ._vm import BOOL, UINT32, VALUE, VM


class _AnyMapIteratorRef(ObjectRef):
    __slots__ = ()

    def Next(self, vm: VM) -> ObjectRef:
        """A local ``{value, done}``, in which an entry is a local ``[key, value]``."""
        return ObjectRef.Cast(vm._make(lib.napi_map_iterator_get_next, vm._raw(self)))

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
        return int(vm._get(lib.ark_map_get_slot_count, UINT32, vm._raw(self)))

    def GetValue(self, vm: VM, entry: int) -> Any:
        """The value in a slot, or the hole if it has none."""
        return self._slot(vm, entry)[1]

    def _slot(self, vm: VM, entry: int) -> tuple[Any, Any]:
        key, value = ffi.new(VALUE), ffi.new(VALUE)
        vm._call(lib.ark_map_get_slot, vm._raw(self), entry, key, value)
        return (vm._wrap(key[0]), vm._wrap(value[0])) if key[0] else (self.Hole(vm),) * 2


class _AnyMapRef(_AnyTableRef):
    __slots__ = ()

    _create: Any

    @classmethod
    def New(cls, vm: VM) -> Self:
        return cls.Cast(vm._make(cls._create))

    def GetSize(self, vm: VM) -> int:
        return int(vm._get(lib.napi_map_get_size, UINT32, vm._raw(self)))

    def GetKey(self, vm: VM, entry: int) -> Any:
        """The key in a slot, or the hole if it has none."""
        return self._slot(vm, entry)[0]

    def Get(self, vm: VM, key: object) -> Any:
        """The key's value, or `undefined`. As upstream, this hides `ObjectRef.Get`."""
        return vm._make(lib.napi_map_get_property, vm._raw(self), vm._raw(key))

    def Has(self, vm: VM, key: object) -> bool:
        return bool(vm._get(lib.napi_map_has_property, BOOL, vm._raw(self), vm._raw(key)))

    def Set(self, vm: VM, key: object, value: object) -> None:  # type: ignore[override]
        vm._call(lib.napi_map_set_property, vm._raw(self), vm._raw(key), vm._raw(value))

    def Delete(self, vm: VM, key: object) -> None:  # type: ignore[override]
        vm._call(lib.napi_map_delete_property, vm._raw(self), vm._raw(key))

    def Clear(self, vm: VM) -> None:
        vm._call(lib.napi_map_clear, vm._raw(self))

    def GetEntries(self, vm: VM) -> Any:
        """An iterator in insertion order; likewise `GetKeys` and `GetValues`."""
        return vm._make(lib.napi_map_get_entries, vm._raw(self))

    def GetKeys(self, vm: VM) -> Any:
        return vm._make(lib.napi_map_get_keys, vm._raw(self))

    def GetValues(self, vm: VM) -> Any:
        return vm._make(lib.napi_map_get_values, vm._raw(self))


class MapRef(_AnyMapRef, codes=local(lib.ark_kind_map)):
    """A local map."""

    __slots__ = ()

    _create = lib.napi_create_map


class SendableMapRef(_AnyMapRef, codes=shared(lib.ark_kind_map)):
    """A SendableMap."""

    __slots__ = ()

    _create = lib.napi_create_sendable_map


class _AnySetRef(_AnyTableRef):
    __slots__ = ()

    _sendable: bool

    @classmethod
    def New(cls, vm: VM) -> Self:
        return cls.Cast(vm._make(lib.ark_create_set, cls._sendable))

    def GetSize(self, vm: VM) -> int:
        return int(vm._get(lib.ark_set_get_size, UINT32, vm._raw(self)))

    def Add(self, vm: VM, value: object) -> None:
        vm._call(lib.ark_set_add, vm._raw(self), vm._raw(value))


class SetRef(_AnySetRef, codes=local(lib.ark_kind_set)):
    """A local set."""

    __slots__ = ()

    _sendable = False


class SendableSetRef(_AnySetRef, codes=shared(lib.ark_kind_set)):
    """A SendableSet. Its ArkTS methods, such as ``has``, are properties."""

    __slots__ = ()

    _sendable = True
