"""Promises, and running a thread's native event loop without `asyncio`."""

from __future__ import annotations

from collections.abc import Callable, Generator
from typing import Any

from .. import _native
from .._core.errors import DeadlockError
from .waiting import deadline_after, time_left, time_out, until_settled

#: A sleeper wakes this often to look for signals, since one may go to another thread or come just
#: before the sleep.
_SIGNAL_CHECK_SECONDS = 0.05
_STATES = ("pending", "fulfilled", "rejected")


def _run_until(done: Callable[[], bool], timeout: float | None) -> None:
    """Also returns when nothing is outstanding."""
    deadline = deadline_after(timeout)
    while not done() and _native.loop_run_once(min(time_left(deadline), _SIGNAL_CHECK_SECONDS)):
        if time_left(deadline) == 0 and not done():
            time_out("native work is still outstanding")


def run_event_loop(timeout: float | None = None) -> None:
    """Runs this thread's native callbacks until no work is outstanding.

    Raises `TimeoutError` if some still is after `timeout` seconds, and whatever a callback throws.
    """
    _run_until(lambda: False, timeout)


class Promise(_native.Object):
    """A promise from native code, which belongs to one thread. Await it, or call `result`.

    Cancelling a task that awaits it leaves the native work running.
    """

    __slots__ = ()
    __module__ = "napi_py"

    def done(self) -> bool:
        """Whether it has been fulfilled or rejected."""
        return _native.promise_state(self) != 0

    def result(self, timeout: float | None = None) -> Any:
        """Runs the thread's event loop until it settles; gives its value or raises its reason."""
        _run_until(self.done, timeout)
        if not self.done():
            raise DeadlockError("the promise is pending, and no outstanding work could settle it")
        return _native.promise_result(self)

    def __await__(self) -> Generator[Any, None, Any]:
        if not self.done():
            yield from until_settled(self).__await__()
        return _native.promise_result(self)

    def __repr__(self) -> str:
        return f"<Promise {_STATES[_native.promise_state(self)]}>"
