"""The shared dict and set, and the map that never reports a conflict."""

from __future__ import annotations

import functools
import itertools
import opcode
import sys
from collections.abc import (
    Collection,
    ItemsView,
    Iterable,
    Iterator,
    KeysView,
    Mapping,
    MappingView,
    MutableMapping,
    MutableSet,
    Set,
    ValuesView,
)
from reprlib import recursive_repr
from typing import Any, Self, TypeGuard, TypeVar

from .. import _native
from .._core.display import show_container
from .._core.errors import FieldTypeError
from .._core.likeness import passes_for, real_attributes
from .arkts import Answer, callback_method, getter, method
from .keys import equal_key
from .subclassing import ContainerMeta, init_fields

_K = TypeVar("_K")
_V = TypeVar("_V")
_T = TypeVar("_T")

# The classes come before the protocols, which are slower to test for.
_MAPPINGS = _native.Map, dict, Mapping
_SETS = _native.Set, set, Set
_EITHER = _native.ONLY_FIRST | _native.ONLY_SECOND
#: By CPython's NB_ constants: the instructions for ``&``, ``|``, ``-`` and ``^``, and with ``=``.
_PLAIN = {(opcode.opmap["BINARY_OP"], operation) for operation in (1, 7, 10, 12)}
_AUGMENTED = {(opcode.opmap["BINARY_OP"], operation) for operation in (14, 20, 23, 25)}


class _Keyed:
    """What maps and sets have in common."""

    __slots__ = ()

    def copy(self) -> Self:
        """A shallow copy, which is not frozen."""
        if isinstance(self, _native.Record):
            return _native.copy(self)
        return type(self)(self)  # type: ignore[call-arg]


class _View(_native.MapView):
    """The views of `collections.abc` cannot be bases, since they have a slot of their own."""

    __slots__ = ()
    __repr__: Any = MappingView.__repr__


class _SetView(_View, Set[Any]):
    __slots__ = ()
    _from_iterable: Any = set

    def __and__(self, other: Iterable[Any]) -> Set[Any]:
        return set(_common_items(self, other)) if isinstance(other, Iterable) else NotImplemented

    __rand__ = __and__

    def isdisjoint(self, other: Iterable[Any]) -> bool:
        return not any(True for _ in _common_items(self, other))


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


def _is_lazy(items: object) -> bool:
    """What has no length computes its items, perhaps from those before. Each is stored at once."""
    return not hasattr(items, "__len__")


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


class _Map(_Keyed, _native.Map[_K, _V], MutableMapping[_K, _V]):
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
        elif _is_lazy(source) and not hasattr(source, "keys"):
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


def _is_larger_set(other: Iterable[Any], own: Collection[Any]) -> TypeGuard[Set[Any]]:
    """Whether it is quicker to look for the items of `own` in `other` than the other way round."""
    return isinstance(other, _SETS) and len(other) > len(own)


def _common_items(own: Collection[Any], other: Iterable[Any]) -> Iterator[Any]:
    if _is_larger_set(other, own):
        return filter(other.__contains__, own)
    return filter(own.__contains__, other)


def _found_in(shared: _native.Set[Any], items: Iterable[Any]) -> _native.Set[Any]:
    """`items` as a shared set, or at least those of them that `shared` has."""
    if isinstance(items, _native.Set):
        return items
    found = list(_common_items(shared, items))
    try:
        return SendableSet(found)
    except FieldTypeError:
        return SendableSet(list(map(equal_key, found)))


def _is_augmented(left: object) -> TypeGuard[set[Any]]:
    """Whether a reflected operator runs for a statement such as ``a_set |= shared``.

    `set` declines an operand that is no set. Python would then bind the name to a new object, and
    whoever else holds the set would miss the change. Only the caller's instruction tells.
    """
    if not issubclass(type(left), set):
        return False
    caller = sys._getframe(1).f_back
    instruction = caller and tuple(caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2])
    if instruction not in _PLAIN and instruction not in _AUGMENTED:
        raise TypeError(
            "a SendableSet cannot tell whether a function such as operator.ior or operator.or_ "
            "should change the plain set on its left; write the operator itself, or call a method "
            "such as set.update or set.union"
        )
    return instruction in _AUGMENTED


def _union(first: _native.Set[Any], second: _native.Set[Any]) -> SendableSet[Any]:
    return _native.combine_sets(first, second, _EITHER | _native.IN_BOTH)


class SendableSet(_Keyed, _native.Set[_T], MutableSet[_T], metaclass=ContainerMeta):
    """A set of sendable values in the shared heap, in insertion order.

    Calls on one key never conflict with each other. A write that meets a call on all of it raises
    :class:`ConcurrentModificationError`.
    """

    __module__ = "napi_py"
    __class__ = passes_for(set)
    __dir__ = real_attributes
    __hash__ = None  # type: ignore[assignment]

    size = getter("size")
    has = method("has")
    delete = method("delete")
    entries = method("entries")
    forEach = callback_method("forEach", Answer.IGNORED)

    def __init__(self, items: Iterable[_T] = (), /, **fields: object) -> None:
        if _native.Set.__len__(self):
            _native.Set.clear(self)
        if type(items) is not tuple or items:
            SendableSet.update(self, list(items) if _is_lazy(items) else items)
        init_fields(self, fields)

    @classmethod
    def __field_class__(cls) -> _native.Function | None:
        return _native.class_of(SendableSet())

    @classmethod
    def _from_iterable(cls, items: Iterable[Any]) -> SendableSet[Any]:
        return SendableSet(items)

    def update(self, *others: Iterable[_T]) -> None:
        """Adds the items of each. Collections are one write: if any is refused, none is added."""
        if len(others) == 1 and (type(others[0]) is list or isinstance(others[0], _native.Set)):
            _native.fill(self, others[0])
        elif any(map(_is_lazy, others)):
            for item in itertools.chain(*others):
                _native.Set.add(self, item)
        else:
            _native.fill(self, [item for other in others for item in other])

    def difference_update(self, *others: Iterable[Any]) -> None:
        """Removes the items of each. Collections are one write."""
        if any(map(_is_lazy, others)):
            for item in itertools.chain(*others):
                _native.Set.discard(self, item)
        elif unwanted := [_found_in(self, other) for other in others]:
            _native.remove_all(self, functools.reduce(_union, unwanted))

    def intersection_update(self, *others: Iterable[Any]) -> None:
        """Keeps only the items that are in all of them."""
        _native.remove_all(self, self.difference(self.intersection(*others)))

    def symmetric_difference_update(self, other: Iterable[_T], /) -> None:
        """Keeps the items that are in exactly one of the two."""
        incoming = SendableSet(other)
        common = incoming.intersection(self)
        self.update(incoming)
        _native.remove_all(self, common)

    def union(self, *others: Iterable[_T]) -> SendableSet[_T]:
        """A new set of the items that are in any."""
        result = SendableSet(self)
        result.update(*others)
        return result

    def intersection(self, *others: Iterable[Any]) -> SendableSet[_T]:
        """A new set of the items that are in all."""
        result = self if others else SendableSet(self)
        for other in others:
            result = _native.combine_sets(result, _found_in(result, other), _native.IN_BOTH)
        return result

    def difference(self, *others: Iterable[Any]) -> SendableSet[_T]:
        """A new set of the items that are in none of the others."""
        result = self if others else SendableSet(self)
        for other in others:
            result = _native.combine_sets(result, _found_in(result, other), _native.ONLY_FIRST)
        return result

    def symmetric_difference(self, other: Iterable[_T], /) -> SendableSet[_T]:
        """A new set of the items that are in exactly one of the two."""
        shared = other if isinstance(other, _native.Set) else SendableSet(other)
        return _native.combine_sets(self, shared, _EITHER)

    def isdisjoint(self, other: Iterable[Any]) -> bool:
        """Whether the two have no item in common."""
        return not any(True for _ in _common_items(self, other))

    def issubset(self, other: Iterable[Any], /) -> bool:
        """Whether `other` has every item of this set."""
        return _native.includes(_found_in(self, other), self)

    def issuperset(self, other: Iterable[Any], /) -> bool:
        """Whether this set has every item of `other`."""
        if isinstance(other, _native.Set):
            return _native.includes(self, other)
        return all(map(self.__contains__, other))

    def __le__(self, other: Set[Any]) -> bool:
        if not isinstance(other, _SETS):
            return NotImplemented
        return len(self) <= len(other) and self.issubset(other)

    def __lt__(self, other: Set[Any]) -> bool:
        if not isinstance(other, _SETS):
            return NotImplemented
        return len(self) < len(other) and self.issubset(other)

    def __ge__(self, other: Set[Any]) -> bool:
        if not isinstance(other, _SETS):
            return NotImplemented
        return len(self) >= len(other) and self.issuperset(other)

    def __gt__(self, other: Set[Any]) -> bool:
        if not isinstance(other, _SETS):
            return NotImplemented
        return len(self) > len(other) and self.issuperset(other)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _SETS):
            return NotImplemented
        return len(self) == len(other) and self.issuperset(other)

    def __or__(self, other: Set[Any]) -> SendableSet[Any]:
        if isinstance(other, _native.Set):
            return _union(self, other)
        return self.union(other) if isinstance(other, _SETS) else NotImplemented

    def __and__(self, other: Set[Any]) -> SendableSet[_T]:
        if not isinstance(other, _SETS):
            return NotImplemented
        return _native.combine_sets(self, _found_in(self, other), _native.IN_BOTH)

    def __sub__(self, other: Set[Any]) -> SendableSet[_T]:
        if not isinstance(other, _SETS):
            return NotImplemented
        return _native.combine_sets(self, _found_in(self, other), _native.ONLY_FIRST)

    def __xor__(self, other: Set[Any]) -> SendableSet[Any]:
        return self.symmetric_difference(other) if isinstance(other, _SETS) else NotImplemented

    def __ror__(self, other: Set[Any]) -> Set[Any]:
        if isinstance(other, frozenset):
            return other.union(self)
        if _is_augmented(other):
            other.update(self)
            return other
        return _union(SendableSet(other), self) if isinstance(other, _SETS) else NotImplemented

    def __rand__(self, other: Set[Any]) -> Set[Any]:
        if not isinstance(other, _SETS):
            return NotImplemented
        common = list(_common_items(other, self))
        if isinstance(other, frozenset):
            return frozenset(common)
        if _is_augmented(other):
            other.intersection_update(common)
            return other
        return _found_in(self, common)  # type: ignore[return-value]

    def __rsub__(self, other: Set[Any]) -> Set[Any]:
        if isinstance(other, frozenset):
            return other.difference(_common_items(other, self))
        if _is_augmented(other):
            other.difference_update(list(_common_items(other, self)))
            return other
        if not isinstance(other, _SETS):
            return NotImplemented
        return SendableSet([item for item in other if item not in self])

    def __rxor__(self, other: Iterable[Any]) -> Set[Any]:
        if isinstance(other, frozenset):
            return other.symmetric_difference(self)
        if _is_augmented(other):
            other.symmetric_difference_update(self)
            return other
        return SendableSet(other) ^ self if isinstance(other, _SETS) else NotImplemented

    def __ior__(self, other: Set[_T]) -> Self:  # type: ignore[override, misc]
        if not isinstance(other, _SETS):
            return NotImplemented
        self.update(other)
        return self

    def __iand__(self, other: Set[Any]) -> Self:
        if not isinstance(other, _SETS):
            return NotImplemented
        self.intersection_update(other)
        return self

    def __isub__(self, other: Set[Any]) -> Self:
        if not isinstance(other, _SETS):
            return NotImplemented
        self.difference_update(other)
        return self

    def __ixor__(self, other: Set[_T]) -> Self:  # type: ignore[override, misc]
        if not isinstance(other, _SETS):
            return NotImplemented
        self.symmetric_difference_update(other)
        return self

    _repr_pretty_ = show_container

    @recursive_repr()
    def __repr__(self) -> str:
        return f"{type(self).__name__}({list(self)!r})"


for _cls in SendableMap, ConcurrentMap, SendableSet:
    _native.construct_directly(_cls)
