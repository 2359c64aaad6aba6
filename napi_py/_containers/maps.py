"""The shared dict, and the map that never reports a conflict."""

from __future__ import annotations

import itertools
from collections.abc import (
    Collection,
    ItemsView,
    Iterable,
    KeysView,
    Mapping,
    MappingView,
    MutableMapping,
    Set,
    ValuesView,
)
from reprlib import recursive_repr
from typing import Any, Self, TypeVar

from .. import _native
from .._core.display import show_container
from .._core.likeness import passes_for, real_attributes
from .keyed import Keyed, common_items, is_lazy
from .subclassing import ContainerMeta, init_fields

_K = TypeVar("_K")
_V = TypeVar("_V")

# The classes come before the protocols, which are slower to test for.
_MAPPINGS = _native.Map, dict, Mapping


class _View(_native.MapView):
    """The views of `collections.abc` cannot be bases, since they have a slot of their own."""

    __slots__ = ()
    __repr__: Any = MappingView.__repr__


class _SetView(_View, Set[Any]):
    __slots__ = ()
    _from_iterable: Any = set

    def __and__(self, other: Iterable[Any]) -> Set[Any]:
        return set(common_items(self, other)) if isinstance(other, Iterable) else NotImplemented

    __rand__ = __and__

    def isdisjoint(self, other: Iterable[Any]) -> bool:
        return not any(True for _ in common_items(self, other))


@KeysView.register
class _Keys(_SetView):
    __slots__ = ()

    def __contains__(self, key: object) -> bool:
        return key in self._mapping


@ValuesView.register
class _Values(_View, Collection[Any]):
    __slots__ = ()

    def __contains__(self, value: object) -> bool:
        return any(map(_native.items_equal, self, itertools.repeat(value)))


@ItemsView.register
class _Items(_SetView):
    __slots__ = ()

    def __contains__(self, item: object) -> bool:
        is_pair = isinstance(item, tuple) and len(item) == 2
        return is_pair and _native.includes_items(self._mapping, (item,))


_native.register_views(_Keys, _Values, _Items)


def _has_own_order(source: object) -> bool:
    """Whether it is a subclass of a shared map that `dict.update` would read key by key."""
    return isinstance(source, _native.Map) and type(source).__iter__ is not _native.Map.__iter__


def _flat_entries(source: Any) -> list[object]:
    """Keys and values in turn."""
    if isinstance(source, Mapping) and not _has_own_order(source):
        source = source.items()
    elif hasattr(source, "keys"):
        source = [(key, source[key]) for key in source.keys()]  # noqa: SIM118
    flat: list[object] = []
    for key, value in source:
        flat += key, value
    return flat


def _put_all(target: _native.Map[Any, Any], source: Any, named: dict[str, Any]) -> None:
    is_native = type(source) is dict or isinstance(source, _native.Map)
    if named or not is_native or _has_own_order(source):
        source = _flat_entries(source) + _flat_entries(named)
    _native.fill(target, source)


class _Map(Keyed, _native.Map[_K, _V], MutableMapping[_K, _V]):
    __slots__ = ()
    __hash__ = None  # type: ignore[assignment]

    def __init__(
        self, source: Mapping[_K, _V] | Iterable[tuple[_K, _V]] = (), /, **named: _V
    ) -> None:
        is_record = isinstance(self, _native.Record)
        declared = named.keys() & type(self).__schema__.fields if is_record else ()  # type: ignore[attr-defined]
        fields: dict[str, object] = {name: named.pop(name) for name in declared} if declared else {}
        if named or type(source) is not tuple or source:
            _put_all(self, source, named)
        if is_record:
            init_fields(self, fields)

    @classmethod
    def fromkeys(cls, keys: Iterable[_K], value: Any = None, /) -> Self:
        """A map that gives each of `keys` the one value."""
        result = cls()
        result.update([(key, value) for key in keys])
        return result

    def update(self, source: Any = (), /, **named: _V) -> None:
        """As `dict.update`. A collection is one write: if anything is refused, none is stored."""
        if type(source) is dict and not named:
            _native.fill(self, source)
        elif is_lazy(source) and not hasattr(source, "keys"):
            store = _native.Map.__setitem__
            for key, value in source:
                store(self, key, value)
            if named:
                _native.fill(self, named)
        else:
            _put_all(self, source, named)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _MAPPINGS):
            return NotImplemented
        if len(self) != len(other):
            return self is other  # which another thread may be changing
        if isinstance(other, _native.Map):
            return self is other or _native.includes(self, other)
        return _native.includes_items(self, other.items())

    def __or__(self, other: Mapping[_K, _V]) -> Self:
        return self.copy().__ior__(other) if isinstance(other, _MAPPINGS) else NotImplemented

    def __ror__(self, other: Mapping[_K, _V]) -> _Map[_K, _V]:
        if not isinstance(other, _MAPPINGS):
            return NotImplemented
        if type(other) is not dict and issubclass(type(other), dict):
            return other | dict(self.items())  # type: ignore[operator, return-value]  # it keeps its class
        result: _Map[_K, _V] = _native.kind_type(_native.kind_of(self))(other)
        return result.__ior__(self)

    def __ior__(self, other: Mapping[_K, _V] | Iterable[tuple[_K, _V]]) -> Self:
        self.update(other)
        return self

    _repr_pretty_ = show_container

    @recursive_repr()
    def __repr__(self) -> str:
        entries = ", ".join([f"{key!r}: {value!r}" for key, value in self.items()])
        return f"{type(self).__name__}({{{entries}}})"


class SendableMap(_Map[_K, _V], metaclass=ContainerMeta):
    """A dict of sendable keys and values in the shared heap, in insertion order.

    Calls on one key never conflict with each other. A write that meets a call on all of it raises
    :class:`ConcurrentModificationError`.
    """

    __module__ = "napi_py"
    __class__ = passes_for(dict)
    __dir__ = real_attributes

    @classmethod
    def __field_class__(cls) -> _native.Function | None:
        return _native.class_of(SendableMap())


class ConcurrentMap(_Map[_K, _V], _native.ConcurrentMap[_K, _V], metaclass=ContainerMeta):
    """A shared dict that any number of threads may read, write and iterate at once.

    Reads take no lock. `setdefault`, `pop` and `compute` are atomic for their key.
    """

    __module__ = "napi_py"
    __class__ = passes_for(dict)
    __dir__ = real_attributes

    @classmethod
    def __field_class__(cls) -> _native.Function | None:
        return _native.class_of(ConcurrentMap())


for _cls in SendableMap, ConcurrentMap:
    _native.construct_directly(_cls)
