"""Cycle-safe reprs. `reprlib` goes by `id`, but each read of a shared object is a new proxy."""

from __future__ import annotations

import functools
from _thread import get_ident
from collections.abc import Callable
from typing import TypeVar

from .. import _native

_P = TypeVar("_P")


def recursive_repr(function: Callable[[_P], str]) -> Callable[[_P], str]:
    """Makes a `__repr__` give `Name(...)` for an object that it is already inside."""
    open_objects: dict[int, list[_P]] = {}

    @functools.wraps(function)
    def guarded(self: _P) -> str:
        outer = open_objects.setdefault(get_ident(), [])
        if any(_native.same(self, other) for other in outer):
            return f"{type(self).__name__}(...)"
        outer.append(self)
        try:
            return function(self)
        finally:
            outer.pop()
            if not outer:
                del open_objects[get_ident()]

    return guarded
