"""The shared set."""

from __future__ import annotations

import functools
import itertools
import opcode
import sys
from collections.abc import Iterable, MutableSet, Set
from reprlib import recursive_repr
from typing import Any, Self, TypeGuard, TypeVar

from .. import _native
from .._core.display import show_container
from .._core.errors import FieldTypeError
from .._core.likeness import passes_for, real_attributes
from .arkts import Answer, callback_method, getter, method
from .keyed import SETS, Keyed, common_items, is_lazy
from .keys import equal_key
from .subclassing import ContainerMeta, init_fields

_T = TypeVar("_T")

_EITHER = _native.ONLY_FIRST | _native.ONLY_SECOND
#: By CPython's NB_ constants: the instructions for ``&``, ``|``, ``-`` and ``^``, and with ``=``.
_PLAIN = {(opcode.opmap["BINARY_OP"], operation) for operation in (1, 7, 10, 12)}
_AUGMENTED = {(opcode.opmap["BINARY_OP"], operation) for operation in (14, 20, 23, 25)}


def _found_in(shared: _native.Set[Any], items: Iterable[Any]) -> _native.Set[Any]:
    """`items` as a shared set, or at least those of them that `shared` has."""
    if isinstance(items, _native.Set):
        return items
    found = list(common_items(shared, items))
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


class SendableSet(Keyed, _native.Set[_T], MutableSet[_T], metaclass=ContainerMeta):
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
            SendableSet.update(self, list(items) if is_lazy(items) else items)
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
        elif any(map(is_lazy, others)):
            for item in itertools.chain(*others):
                _native.Set.add(self, item)
        else:
            _native.fill(self, [item for other in others for item in other])

    def difference_update(self, *others: Iterable[Any]) -> None:
        """Removes the items of each. Collections are one write."""
        if any(map(is_lazy, others)):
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
        return not any(True for _ in common_items(self, other))

    def issubset(self, other: Iterable[Any], /) -> bool:
        """Whether `other` has every item of this set."""
        return _native.includes(_found_in(self, other), self)

    def issuperset(self, other: Iterable[Any], /) -> bool:
        """Whether this set has every item of `other`."""
        if isinstance(other, _native.Set):
            return _native.includes(self, other)
        return all(map(self.__contains__, other))

    def __le__(self, other: Set[Any]) -> bool:
        if not isinstance(other, SETS):
            return NotImplemented
        return len(self) <= len(other) and self.issubset(other)

    def __lt__(self, other: Set[Any]) -> bool:
        if not isinstance(other, SETS):
            return NotImplemented
        return len(self) < len(other) and self.issubset(other)

    def __ge__(self, other: Set[Any]) -> bool:
        if not isinstance(other, SETS):
            return NotImplemented
        return len(self) >= len(other) and self.issuperset(other)

    def __gt__(self, other: Set[Any]) -> bool:
        if not isinstance(other, SETS):
            return NotImplemented
        return len(self) > len(other) and self.issuperset(other)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SETS):
            return NotImplemented
        return len(self) == len(other) and self.issuperset(other)

    def __or__(self, other: Set[Any]) -> SendableSet[Any]:
        if isinstance(other, _native.Set):
            return _union(self, other)
        return self.union(other) if isinstance(other, SETS) else NotImplemented

    def __and__(self, other: Set[Any]) -> SendableSet[_T]:
        if not isinstance(other, SETS):
            return NotImplemented
        return _native.combine_sets(self, _found_in(self, other), _native.IN_BOTH)

    def __sub__(self, other: Set[Any]) -> SendableSet[_T]:
        if not isinstance(other, SETS):
            return NotImplemented
        return _native.combine_sets(self, _found_in(self, other), _native.ONLY_FIRST)

    def __xor__(self, other: Set[Any]) -> SendableSet[Any]:
        return self.symmetric_difference(other) if isinstance(other, SETS) else NotImplemented

    def __ror__(self, other: Set[Any]) -> Set[Any]:
        if isinstance(other, frozenset):
            return other.union(self)
        if _is_augmented(other):
            other.update(self)
            return other
        return _union(SendableSet(other), self) if isinstance(other, SETS) else NotImplemented

    def __rand__(self, other: Set[Any]) -> Set[Any]:
        if not isinstance(other, SETS):
            return NotImplemented
        common = list(common_items(other, self))
        if isinstance(other, frozenset):
            return frozenset(common)
        if _is_augmented(other):
            other.intersection_update(common)
            return other
        return _found_in(self, common)  # type: ignore[return-value]

    def __rsub__(self, other: Set[Any]) -> Set[Any]:
        if isinstance(other, frozenset):
            return other.difference(common_items(other, self))
        if _is_augmented(other):
            other.difference_update(list(common_items(other, self)))
            return other
        if not isinstance(other, SETS):
            return NotImplemented
        return SendableSet([item for item in other if item not in self])

    def __rxor__(self, other: Iterable[Any]) -> Set[Any]:
        if isinstance(other, frozenset):
            return other.symmetric_difference(self)
        if _is_augmented(other):
            other.symmetric_difference_update(self)
            return other
        return SendableSet(other) ^ self if isinstance(other, SETS) else NotImplemented

    def __ior__(self, other: Set[_T]) -> Self:  # type: ignore[override, misc]
        if not isinstance(other, SETS):
            return NotImplemented
        self.update(other)
        return self

    def __iand__(self, other: Set[Any]) -> Self:
        if not isinstance(other, SETS):
            return NotImplemented
        self.intersection_update(other)
        return self

    def __isub__(self, other: Set[Any]) -> Self:
        if not isinstance(other, SETS):
            return NotImplemented
        self.difference_update(other)
        return self

    def __ixor__(self, other: Set[_T]) -> Self:  # type: ignore[override, misc]
        if not isinstance(other, SETS):
            return NotImplemented
        self.symmetric_difference_update(other)
        return self

    _repr_pretty_ = show_container

    @recursive_repr()
    def __repr__(self) -> str:
        return f"{type(self).__name__}({list(self)!r})"


_native.construct_directly(SendableSet)
