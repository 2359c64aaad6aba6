"""Promises, and running a thread's native event loop without `asyncio`."""

from __future__ import annotations

from collections.abc import Callable, Generator
from typing import Any

from .. import _native
from .._core.errors import DeadlockError
from .waiting import deadline_after, nap, threads_are_greenlets, time_left, time_out, until_settled

#: A sleeper wakes this often to look for signals, since one may go to another thread or come just
#: before the sleep.
_SIGNAL_CHECK_SECONDS = 0.05
_STATES = ("pending", "fulfilled", "rejected")


def _run_until(done: Callable[[], bool], timeout: float | None, patient: bool = False) -> None:
    """Also returns when nothing is outstanding.

    If `patient`, that includes a callback which another of gevent's greenlets has begun.
    """
    deadline, naps, takes_naps = deadline_after(timeout), 0, threads_are_greenlets()
    longest_sleep = 0.0 if takes_naps else _SIGNAL_CHECK_SECONDS
    while not done():
        is_alive = _native.loop_run_once(min(time_left(deadline), longest_sleep))
        if done() or not (is_alive or (patient and takes_naps and _native.loop_runs_elsewhere())):
            return
        if time_left(deadline) == 0:
            time_out("native work is still outstanding")
        if takes_naps:
            nap(naps, time_left(deadline))
            naps += 1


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
        _run_until(self.done, timeout, patient=True)
        if not self.done():
            raise DeadlockError("the promise is pending, and no outstanding work could settle it")
        return _native.promise_result(self)

    def __await__(self) -> Generator[Any, None, Any]:
        if not self.done():
            yield from until_settled(self).__await__()
        return _native.promise_result(self)

    def __repr__(self) -> str:
        return f"<Promise {_STATES[_native.promise_state(self)]}>"
