"""The shared list."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, MutableSequence
from reprlib import recursive_repr
from typing import Any, TypeVar

from .. import _native
from .._core.display import show_container
from .._core.likeness import passes_for, real_attributes
from .arkts import Answer, SequenceMethods, call_with, callback_method, mapped, method
from .subclassing import ContainerMeta

_T = TypeVar("_T")


def sorted_indices(items: list[Any], compare: Any, reverse: bool) -> list[int]:
    """The order that `sort` applies, where the core cannot find it alone."""
    if compare is not None:
        items = list(map(functools.cmp_to_key(compare), items))
    return sorted(range(len(items)), key=items.__getitem__, reverse=reverse)


def _as_array(_: object, items: Any) -> object:
    """ArkTS takes an array where Python takes any iterable."""
    is_plain = isinstance(items, Iterable) and not isinstance(items, SendableArray | str)
    return SendableArray(items) if is_plain else items


class SendableArray(_native.Array[_T], SequenceMethods, metaclass=ContainerMeta):
    """A list in the shared heap: ``SendableArray(items=())``.

    It has the methods and operators of `list`, and most of ArkTS's beside them. Calls on one
    element never conflict with each other; a write that meets a call on the whole array raises
    `ConcurrentModificationError`. A call that fails changes nothing, except that `extend` keeps
    what an iterator has given.
    """

    __module__ = "napi_py"
    __class__ = passes_for(list)
    __dir__ = real_attributes

    _shared_class = _native.sequence_class(_native.KIND_ARRAY)

    _repr_pretty_ = show_container

    @recursive_repr()
    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.tolist()!r})"

    @classmethod
    def __field_class__(cls) -> _native.Function:
        return SendableArray._shared_class

    concat = method("concat")
    containsAll = method("containsAll", _as_array)
    extendTo = method("extendTo")
    fill = method("fill")
    includes = method("includes")
    indexOf = method("indexOf")
    lastIndexOf = method("lastIndexOf")
    push = method("push")
    shift = method("shift")
    shrinkTo = method("shrinkTo")
    splice = method("splice")
    unshift = method("unshift")
    findLast = callback_method("findLast", Answer.TRUTH)
    findLastIndex = callback_method("findLastIndex", Answer.TRUTH)
    map = callback_method("map", Answer.VALUE)

    def retainAll(self, chooser: Iterable[_T] | Callable[[_T], object], /) -> bool:
        """Keeps the items that are in `chooser`, or that it accepts; tells whether any went."""
        return bool(call_with(self, "retainAll", Answer.TRUTH, _as_array(self, chooser)))

    @staticmethod
    def create(length: int, item: _T, /) -> SendableArray[_T]:
        """An array that holds `item` so many times."""
        return _native.call_arkts(SendableArray._shared_class, "create", length, item)  # type: ignore[no-any-return]

    @staticmethod
    def of(*items: _T) -> SendableArray[_T]:
        """An array of the arguments."""
        return SendableArray(items)

    @staticmethod
    def from_(items: Iterable[Any], function: Callable[..., Any] | None = None, /) -> Any:
        """ArkTS's ``from``: an array of the items, or of ``function(item, index)`` for each."""
        return SendableArray(mapped(items, function))

    @staticmethod
    def isArray(value: object, /) -> bool:
        """Whether `value` is a SendableArray."""
        return isinstance(value, SendableArray)


MutableSequence.register(SendableArray)
