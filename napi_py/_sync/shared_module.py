"""Named values that exist once per process."""

import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar, overload

from .. import _native
from .._core.errors import DeadlockError

_T = TypeVar("_T")

#: By thread and name: who is running an `init`, and what it sets when that ends. The core knows
#: only threads, but once gevent has patched `threading`, these two tell its greenlets apart.
_running: dict[tuple[int, str], tuple[int, threading.Event]] = {}


def _run(init: Callable[[], _T], name: str) -> _T:
    key, ended = (_native.thread_id(), name), threading.Event()
    _running[key] = threading.get_ident(), ended
    try:
        return init()
    finally:
        del _running[key]
        ended.set()


@overload
def shared_module(name: str, init: Callable[[], _T]) -> _T: ...
@overload
def shared_module(name: str, init: None = None) -> Any: ...
def shared_module(name: str, init: Callable[[], Any] | None = None) -> Any:
    """The process's sendable value called `name`, made by `init()` if nobody has made it yet.

    Every thread and interpreter, and C through `ark_shared_module`, gets the same value, which
    lives until exit. Others wait while `init` runs; if it raises, the next caller tries. Without
    `init`, a missing value raises `LookupError`.
    """
    make = None if init is None else functools.partial(_run, init, name)
    while True:
        try:
            return _native.shared_module(name, make)
        except DeadlockError:
            running = _running.get((_native.thread_id(), name))
            if running is None or running[0] == threading.get_ident():
                raise
        running[1].wait()
