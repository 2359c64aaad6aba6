"""Calling a native function without releasing the GIL."""

from __future__ import annotations

import types
from collections.abc import Callable
from typing import Any

from .. import _native


def keep_gil(function: Callable[..., Any], /) -> Callable[..., Any]:
    """A native function or bound method again, whose calls do not release the GIL.

    That makes a short call quicker, and saves it the wait for the GIL behind busy threads. It may
    call back, but it deadlocks if it waits for another thread that calls Python or logs.
    """
    if isinstance(function, types.MethodType):
        return types.MethodType(keep_gil(function.__func__), function.__self__)
    twin: Callable[..., Any] = _native.keep_gil(function)
    return twin


keep_gil.__module__ = "napi_py"
