"""The lock of the pool's own state."""

import _thread
import threading
from typing import Any

from .. import _native
from .._sync.waiting import threads_are_greenlets


class _Mutex(_native.SureRelease, _thread.RLock):  # type: ignore[misc,name-defined,unused-ignore]
    """No Ctrl-C leaves its ``with`` block held."""

    __slots__ = ()


def new_mutex() -> Any:
    """Reentrant, for signal handlers and finalizers. A real one would let in every greenlet."""
    return threading.RLock() if threads_are_greenlets() else _Mutex()
