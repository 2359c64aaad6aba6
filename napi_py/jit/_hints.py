"""Reads annotations as guesses, for code that has no profile. Nothing relies on them unguarded."""

from __future__ import annotations

import collections
import enum
import typing
from typing import Any, NamedTuple

from .._classes.field_types import union_members
from .._classes.sendable import SendableMeta
from . import _sorts

_SORTS: dict[object, int] = {
    type(None): _sorts.NONE,
    bool: _sorts.BOOL,
    int: _sorts.INT,
    float: _sorts.FLOAT,
    str: _sorts.STR,
    list: _sorts.LIST,
    dict: _sorts.DICT,
    set: _sorts.SET,
    collections.deque: _sorts.DEQUE,
    "SendableArray": _sorts.ARRAY,
    "SendableMap": _sorts.MAP,
    "ConcurrentMap": _sorts.MAP,
    "SendableSet": _sorts.SHARED_SET,
    **{name: _sorts.FIRST_TYPED << index for index, name in enumerate(_sorts.TYPED_NAMES)},
}
_MOST_NESTING = 4


class Hint(NamedTuple):
    sorts: int
    cls: type | None = None
    #: Of the annotation's arguments.
    inner: tuple[Hint | None, ...] = ()


def hint_of(annotation: object, namespace: dict[str, Any], depth: int = 0) -> Hint | None:
    if annotation is None or depth > _MOST_NESTING:
        return None

    def evaluate(text: str) -> object:
        return eval(text, dict(namespace))

    try:
        members = union_members(annotation, evaluate)
    except Exception:  # a quoted annotation can be any expression
        return None
    inner: tuple[Hint | None, ...] = ()
    sorts, cls = 0, None
    for member in members:
        origin = typing.get_origin(member) or member
        if not isinstance(origin, type):
            return None
        sort = _sort_of(origin)
        if sort == 0:
            return None
        sorts |= sort
        if sort & (_sorts.SHARED_OBJECT | _sorts.LOCAL):
            arguments = typing.get_args(member)
            cls, inner = origin, tuple(hint_of(each, namespace, depth + 1) for each in arguments)
    return Hint(sorts, cls, inner)


def _sort_of(cls: type) -> int:
    if isinstance(cls, SendableMeta):
        return _sorts.RECORD
    if issubclass(cls, enum.Enum):
        return _sorts.CODED
    if cls is tuple:
        return _sorts.TUPLE | _sorts.SHARED_TUPLE
    return _SORTS.get(cls.__name__ if cls.__module__ == "napi_py" else cls, 0)


def item_hint(container: Hint | None, index: object = None) -> Hint | None:
    """Of `container[index]`."""
    if container is None or not container.inner:
        return None
    if container.cls is tuple:
        is_inside = type(index) is int and 0 <= index < len(container.inner)
        return container.inner[index] if is_inside else None  # type: ignore[call-overload]
    return container.inner[-1]
