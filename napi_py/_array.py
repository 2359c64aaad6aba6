"""The shared list."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

from . import _native
from ._repr import recursive_repr

_T = TypeVar("_T")


class SendableArray(_native.Array[_T]):
    """A growable array of sendable values in the shared heap."""

    __slots__ = ()
    __module__ = "napi_py"

    def __init__(self, items: Iterable[_T] = (), /) -> None:
        for item in items:
            self.append(item)

    @classmethod
    def __field_class__(cls) -> _native.Function | None:
        return _native.class_of(SendableArray())

    @recursive_repr
    def __repr__(self) -> str:
        return f"{type(self).__name__}({list(self)!r})"


_native.slim_type(SendableArray)
