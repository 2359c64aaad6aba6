"""A `Future` that reads its state from the shared call, so that a result needs no third thread."""

from __future__ import annotations

import threading
from concurrent import futures
from typing import Any, TypeVar

from .._sync.channel import Channel
from .call import CANCELLED, FINISHED, PENDING, RUNNING, Call
from .mutex import new_mutex

_T = TypeVar("_T")

_BASE_ATTRIBUTES = frozenset(vars(futures.Future()))


class TaskFuture(futures.Future[_T]):
    """The base class's state is made only when something asks for it, as callbacks and `wait` do.

    From then on the future is watched: the end of the call is published to that state, by the
    watcher's thread or by whichever thread sees it sooner. Callbacks are left to the watcher, or to
    a `cancel` that succeeds: a thread that only asks may hold a lock that they take.
    """

    _is_watched = False
    _opened: tuple[_T, BaseException | None] | None = None

    def __init__(self, call: Call, watcher: Watcher) -> None:
        self._call = call
        self._watcher = watcher

    def __getattr__(self, name: str) -> Any:
        if name not in _BASE_ATTRIBUTES:
            raise AttributeError(f"'Future' object has no attribute {name!r}")
        base: futures.Future[_T] = futures.Future()
        if has_run := self._call.state == FINISHED:
            base._state, (base._result, base._exception) = "FINISHED", self._open()
        with self._watcher.lock:
            if is_first := name not in vars(self):
                vars(self).update(vars(base), _is_watched=not has_run)
        if is_first and not has_run:
            self._watcher.add(self._call, self)
            self.conclude()
        return vars(self)[name]

    def __repr__(self) -> str:
        state = ("pending", "running", "finished", "cancelled", "finished")[self._call.state]
        return f"<TaskFuture at {id(self):#x} state={state}>"

    def done(self) -> bool:
        if self._call.state <= RUNNING:
            return False
        if self._is_watched:
            self._publish()
        return True

    def running(self) -> bool:
        return self._call.state == RUNNING

    def cancelled(self) -> bool:
        return self.done() and self._call.state == CANCELLED

    def cancel(self) -> bool:
        with self._watcher.lock:  # so that the callbacks have run when this returns
            is_ours = self._call.advance(PENDING, CANCELLED) and self._watcher.discard(self._call)
        is_cancelled = self.cancelled()
        if is_ours:
            super()._invoke_callbacks()  # type: ignore[misc]
        return is_cancelled

    def conclude(self) -> None:
        """Runs the callbacks, if the call has ended and no other thread has taken that on."""
        if self.done() and self._watcher.discard(self._call):
            super()._invoke_callbacks()  # type: ignore[misc]

    def _invoke_callbacks(self) -> None:
        """The base class would run them in whichever thread publishes."""

    def result(self, timeout: float | None = None) -> _T:
        call = self._call
        if self._opened is None and not self._is_watched:
            result: _T = call.wait(timeout and max(timeout, 0))
            if result is not call:
                return result
        result, error = self._outcome(timeout)
        if error is None:
            return result
        try:
            raise error
        finally:
            del self, error  # or the traceback would hold the future that holds it

    def exception(self, timeout: float | None = None) -> BaseException | None:
        return self._outcome(timeout)[1]

    def _outcome(self, timeout: float | None) -> tuple[_T, BaseException | None]:
        if self._call.state <= RUNNING:
            self._call.wait(timeout and max(timeout, 0))
        if self._is_watched:
            self._publish()
        if self._call.state == CANCELLED:
            raise futures.CancelledError
        return self._open()

    def _open(self) -> tuple[_T, BaseException | None]:
        """Every thread gets the same copy of the result."""
        return self._opened or vars(self).setdefault("_opened", self._call.open())

    def _publish(self) -> None:
        """Any number of threads may do this at once."""
        if self._state not in ("PENDING", "CANCELLED"):
            return
        if self._call.state == CANCELLED:
            super().cancel()
            with self._condition:
                if self._state == "CANCELLED":
                    self.set_running_or_notify_cancel()
            return
        result, error = self._open()
        try:
            if error is None:
                self.set_result(result)
            else:
                self.set_exception(error)
        except futures.InvalidStateError:
            return


class Watcher:
    """Publishes the watched futures of one pool as their calls end, which runs their callbacks."""

    def __init__(self) -> None:
        #: For making a future's state and claiming its callbacks. Signal handlers may reenter.
        self.lock = new_mutex()
        self._ended: Channel[Call] = Channel()
        self._futures: dict[Call, TaskFuture[Any]] = {}

    def add(self, call: Call, future: TaskFuture[Any]) -> None:
        self._futures[call] = future
        call.watch(self._ended)

    def discard(self, call: Call) -> bool:
        with self.lock:
            return self._futures.pop(call, None) is not None

    def abandon_after_fork(self) -> None:
        """The callbacks are the parent's to run."""
        self.lock = new_mutex()
        while self._futures:
            self._futures.popitem()[1].done()

    def close(self) -> None:
        self._ended.close()

    def run(self) -> None:
        for call in self._ended:
            self._publish(call)
            del call
        for call in self._futures.copy():  # another thread may be cancelling it as the pool ends
            self._publish(call)

    def _publish(self, call: Call) -> None:
        try:
            if (future := self._futures.get(call)) is not None:
                future.conclude()
        except BaseException as error:  # the base class lets a callback's SystemExit through
            details = type(error), error, error.__traceback__, threading.current_thread()
            threading.excepthook(threading.ExceptHookArgs(details))
