"""Cycle-safe reprs. `reprlib` goes by `id`, but each read of a shared object is a new proxy."""

from __future__ import annotations

import functools
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

from .. import _native

_P = TypeVar("_P")


def recursive_repr(function: Callable[[_P], str]) -> Callable[[_P], str]:
    """Makes a `__repr__` give `Name(...)` for an object that it is already inside."""
    # Each greenlet has a context of its own, as each thread has.
    open_objects: ContextVar[tuple[_P, ...]] = ContextVar("open_objects", default=())

    @functools.wraps(function)
    def guarded(self: _P) -> str:
        outer = open_objects.get()
        if any(_native.same(self, other) for other in outer):
            return f"{type(self).__name__}(...)"
        token = open_objects.set((*outer, self))
        try:
            return function(self)
        finally:
            open_objects.reset(token)

    return guarded
