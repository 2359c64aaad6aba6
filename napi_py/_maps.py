"""The shared dict and set, and the map that never reports a conflict."""

from __future__ import annotations

import operator
from collections.abc import (
    ItemsView,
    Iterable,
    Iterator,
    KeysView,
    Mapping,
    MutableMapping,
    MutableSet,
    Set,
    ValuesView,
)
from typing import Any, Self, TypeVar

from . import _native
from ._arkts import Answer, callback_method, getter, method
from ._container import ContainerMeta, init_fields
from ._repr import recursive_repr

_K = TypeVar("_K")
_V = TypeVar("_V")
_T = TypeVar("_T")

_MISSING: Any = object()


def sendable_equal(key: Any) -> object:
    """The sendable value that an unsendable key would find in a dict; None if there is none."""
    if isinstance(key, str):
        return str.__str__(key)
    if isinstance(key, float):
        return float(key)
    if isinstance(key, bytes):
        return bytes(key)
    if type(key) is tuple and not any(isinstance(item, tuple) for item in key):
        items = [item if _native.is_sendable(item) else sendable_equal(item) for item in key]
        return tuple(items) if items.count(None) == sum(item is None for item in key) else None
    try:
        return operator.index(key)
    except TypeError:
        return None


class _Keyed:
    """What maps and sets have in common."""

    __slots__ = ()

    size = getter("size")
    has = method("has")
    delete = method("delete")
    entries = method("entries")
    forEach = callback_method("forEach", Answer.IGNORED)

    def copy(self) -> Self:
        """A shallow copy, which is not frozen."""
        return _native.copy(self)


class _Keys(KeysView[_K]):
    __slots__ = ()
    _mapping: _Map[_K, Any]

    def __iter__(self) -> Iterator[_K]:
        return iter(self._mapping)

    def __reversed__(self) -> Iterator[_K]:
        return reversed(self._mapping)


class _Values(ValuesView[_V]):
    __slots__ = ()
    _mapping: Any

    def __contains__(self, value: object) -> bool:
        return any(own == value for own in self)

    def __iter__(self) -> Iterator[_V]:
        return _native.iterate_values(self._mapping, False, False)

    def __reversed__(self) -> Iterator[_V]:
        return _native.iterate_values(self._mapping, False, True)


class _Items(ItemsView[_K, _V]):
    __slots__ = ()
    _mapping: Any

    def __contains__(self, item: object) -> bool:
        return isinstance(item, tuple) and len(item) == 2 and super().__contains__(item)

    def __iter__(self) -> Iterator[tuple[_K, _V]]:
        return _native.iterate_values(self._mapping, True, False)

    def __reversed__(self) -> Iterator[tuple[_K, _V]]:
        return _native.iterate_values(self._mapping, True, True)


def _flat_entries(source: Any) -> list[object]:
    """Keys and values in turn. A dict in between would merge 1 with True."""
    if isinstance(source, Mapping):
        source = source.items()
    elif hasattr(source, "keys"):
        source = [(key, source[key]) for key in source.keys()]  # noqa: SIM118
    flat: list[object] = []
    for key, value in source:
        flat += key, value
    return flat


class _Map(_Keyed, _native.Map[_K, _V], MutableMapping[_K, _V]):
    __slots__ = ()
    __hash__ = None  # type: ignore[assignment]

    set = method("set")
    put = method("put")
    putAll = method(
        "putAll",
        lambda _, source: source if isinstance(source, _native.Proxy) else SendableMap(source),
    )
    remove = method("remove")
    containsValue = method("containsValue")

    def __init__(
        self, source: Mapping[_K, _V] | Iterable[tuple[_K, _V]] = (), /, **named: _V
    ) -> None:
        is_record = isinstance(self, _native.Record)
        declared = named.keys() & type(self).__schema__.fields if is_record else ()  # type: ignore[attr-defined]
        fields: dict[str, object] = {name: named.pop(name) for name in declared} if declared else {}
        if named or type(source) is not tuple or source:
            _Map.update(self, source, **named)
        if is_record:
            init_fields(self, fields)

    @classmethod
    def fromkeys(cls, keys: Iterable[_K], value: Any = None, /) -> Self:
        """A map that gives each of `keys` the one value."""
        result = cls()
        result.update((key, value) for key in keys)
        return result

    def update(self, source: Any = (), /, **named: _V) -> None:
        """As `dict.update`, in one write. If anything is refused, nothing is stored."""
        if named or not (type(source) is dict or isinstance(source, _native.Map)):
            source = _flat_entries(source) + _flat_entries(named)
        _native.fill(self, source)

    def keys(self) -> _Keys[_K]:
        """A live view of the keys, in insertion order."""
        return _Keys(self)

    def values(self) -> _Values[_V]:
        """A live view of the values."""
        return _Values(self)

    def items(self) -> _Items[_K, _V]:
        """A live view of the keys and values."""
        return _Items(self)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping):
            return NotImplemented
        if _native.same(self, other):
            return True
        return len(self) == len(other) and all(
            (own := self.get(key, _MISSING)) is not _MISSING and own == value
            for key, value in other.items()
        )

    def __or__(self, other: Mapping[_K, _V]) -> Self:
        return self.copy().__ior__(other) if isinstance(other, Mapping) else NotImplemented

    def __ror__(self, other: Mapping[_K, _V]) -> _Map[_K, _V]:
        if not isinstance(other, Mapping):
            return NotImplemented
        result: _Map[_K, _V] = _native.kind_type(_native.kind_of(self))(other)
        return result.__ior__(self)

    def __ior__(self, other: Mapping[_K, _V] | Iterable[tuple[_K, _V]]) -> Self:
        self.update(other)
        return self

    @recursive_repr
    def __repr__(self) -> str:
        entries = ", ".join([f"{key!r}: {value!r}" for key, value in self.items()])
        return f"{type(self).__name__}({{{entries}}})"


class SendableMap(_Map[_K, _V], metaclass=ContainerMeta):
    """A dict of sendable keys and values in the shared heap, in insertion order.

    It never waits: a call that overlaps another thread's write raises
    :class:`ConcurrentModificationError`.
    """

    __module__ = "napi_py"

    @classmethod
    def __field_class__(cls) -> _native.Function | None:
        return _native.class_of(SendableMap())


class ConcurrentMap(_Map[_K, _V], _native.ConcurrentMap[_K, _V], metaclass=ContainerMeta):
    """A shared dict that any number of threads may read, write and iterate at once.

    Reads take no lock. `setdefault`, `pop` and `compute` are atomic for their key.
    """

    __module__ = "napi_py"

    @classmethod
    def __field_class__(cls) -> _native.Function | None:
        return _native.class_of(ConcurrentMap())


class SendableSet(_Keyed, _native.Set[_T], MutableSet[_T], metaclass=ContainerMeta):
    """A set of sendable values in the shared heap, in insertion order.

    It never waits: a call that overlaps another thread's write raises
    :class:`ConcurrentModificationError`.
    """

    __module__ = "napi_py"
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, items: Iterable[_T] = (), /, **fields: object) -> None:
        if type(items) is not tuple or items:
            SendableSet.update(self, items)
        init_fields(self, fields)

    @classmethod
    def __field_class__(cls) -> _native.Function | None:
        return _native.class_of(SendableSet())

    @classmethod
    def _from_iterable(cls, items: Iterable[Any]) -> SendableSet[Any]:
        return SendableSet(items)

    def update(self, *others: Iterable[_T]) -> None:
        """Adds the items of each, in one write. If any is refused, none is added."""
        if len(others) == 1 and (type(others[0]) is list or isinstance(others[0], _native.Set)):
            _native.fill(self, others[0])
        else:
            _native.fill(self, [item for other in others for item in other])

    def difference_update(self, *others: Iterable[Any]) -> None:
        """Removes the items of each."""
        for item in [item for other in others for item in other]:
            self.discard(item)

    def intersection_update(self, *others: Iterable[Any]) -> None:
        """Keeps only the items that are in all of them."""
        kept = self.intersection(*others)
        self.difference_update(item for item in self if item not in kept)

    def symmetric_difference_update(self, other: Iterable[_T], /) -> None:
        """Keeps the items that are in exactly one of the two."""
        incoming = SendableSet(other)
        common = incoming.intersection(self)
        self.update(incoming)
        self.difference_update(common)

    def union(self, *others: Iterable[_T]) -> SendableSet[_T]:
        """A new set of the items that are in any."""
        result = SendableSet(self)
        result.update(*others)
        return result

    def intersection(self, *others: Iterable[Any]) -> SendableSet[_T]:
        """A new set of the items that are in all."""
        result = self
        for other in others:
            if isinstance(other, _native.Set) and len(other) > len(result):
                result, other = other, result  # type: ignore[assignment]
            result = SendableSet([item for item in other if item in result])
        return result if others else SendableSet(self)

    def difference(self, *others: Iterable[Any]) -> SendableSet[_T]:
        """A new set of the items that are in none of the others."""
        result = SendableSet(self)
        result.difference_update(*others)
        return result

    def symmetric_difference(self, other: Iterable[_T], /) -> SendableSet[_T]:
        """A new set of the items that are in exactly one of the two."""
        result = SendableSet(self)
        result.symmetric_difference_update(other)
        return result

    def issubset(self, other: Iterable[Any], /) -> bool:
        """Whether `other` has every item of this set."""
        return len(self.intersection(other)) == len(self)

    def issuperset(self, other: Iterable[Any], /) -> bool:
        """Whether this set has every item of `other`."""
        return all(item in self for item in other)

    def __le__(self, other: Set[Any]) -> bool:
        if not isinstance(other, Set):
            return NotImplemented
        return len(self) <= len(other) and self.issubset(other)

    def __lt__(self, other: Set[Any]) -> bool:
        if not isinstance(other, Set):
            return NotImplemented
        return len(self) < len(other) and self.issubset(other)

    # Those of `Proxy` come first among the bases.
    __ge__, __gt__ = Set.__ge__, Set.__gt__

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Set):
            return NotImplemented
        return len(self) == len(other) and self.issuperset(other)

    def __or__(self, other: Set[Any]) -> SendableSet[Any]:
        return self.union(other) if isinstance(other, Set) else NotImplemented

    def __and__(self, other: Set[Any]) -> SendableSet[_T]:
        return self.intersection(other) if isinstance(other, Set) else NotImplemented

    def __ior__(self, other: Set[_T]) -> Self:  # type: ignore[override, misc]
        self.update(other)
        return self

    def __iand__(self, other: Set[Any]) -> Self:
        self.intersection_update(other)
        return self

    def __isub__(self, other: Set[Any]) -> Self:
        self.difference_update(other)
        return self

    def __ixor__(self, other: Set[_T]) -> Self:  # type: ignore[override, misc]
        self.symmetric_difference_update(other)
        return self

    @recursive_repr
    def __repr__(self) -> str:
        return f"{type(self).__name__}({list(self)!r})"
