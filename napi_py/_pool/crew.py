"""The life of a pool's workers: start, shutdown, breakage, interruption, exit and fork."""

from __future__ import annotations

import atexit
import contextlib
import itertools
import os
import signal
import sys
import threading
import warnings
from concurrent import futures

from .. import _native
from .._core.errors import ClosedError, Error
from .._sync.channel import Channel
from .._sync.waiting import new_thread
from . import subinterpreter
from .call import PENDING, RUNNING, Call
from .future import Watcher
from .mutex import new_mutex
from .worker import Seat, Worker

#: As in ArkTS: after so many tasks of one priority, a lower one gets a turn.
_TURN_AFTER = 5
#: How long an interrupted task is waited for. One that is in a system call may never notice.
_GRACE_SECONDS = 1.0

_numbers = itertools.count()
_started: set[Crew] = set()


class BrokenTaskPool(Error, futures.BrokenExecutor):
    """A worker could not start, as when the initializer raises. The pool runs no more tasks."""

    __module__ = "napi_py"


class Crew:
    """The threads of one pool. They hold this and not the pool, so an unused pool is collected.

    Ctrl-C can fall anywhere in the start of a thread, and leave it running or not. So a thread is
    entered in `_threads` last, in one step, and one that does not find itself there ends at once.
    A signal handler or a finalizer may submit there too, and so take the thread's place first.
    """

    def __init__(self, size: int, backend: str, initializer: tuple[object, object] | None) -> None:
        self.queue: Channel[Call] = Channel(turn_after=_TURN_AFTER)
        self.watcher = Watcher()
        self.backend = backend
        self.may_hire = True
        self._size = size
        self._initializer = initializer
        # `join` knows its own threads by this, and each interpreter counts from 0.
        self._name = f"TaskPool-{_native.interpreter_id()}.{next(_numbers)}"
        self._surroundings = b""
        self._task_numbers = itertools.count(1)
        #: By place: the watcher's thread, which has no seat, and then each worker's supervisor.
        self._threads: dict[int, tuple[threading.Thread, Seat | None]] = {}
        self._workers: list[Worker] = []  # those in this interpreter
        self._departed: set[Seat] = set()
        self._closed = self._interrupted = False
        self._breakage: tuple[str, BaseException | None] | None = None
        #: Closed at the end. Unlike the wait for an `Event`, one on this cannot miss Ctrl-C.
        self._ended: Channel[None] = Channel()
        # Reentrant, since a collection or a signal handler may close the pool at any moment.
        self._lock = new_mutex()

    def _seats(self) -> list[Seat]:
        return [seat for _, seat in self._threads.copy().values() if seat is not None]

    def expect_task(self) -> None:
        """To be called for each task while `may_hire`. It adds a worker if none is free."""
        number = next(self._task_numbers)
        if self._can_serve(number):
            return
        with self._lock:
            while (place := len(self._threads)) <= self._size:
                if self._closed or self._can_serve(number):
                    break
                self._hire(place)
            self.may_hire = len(self._threads) <= self._size

    def _can_serve(self, tasks: int) -> bool:
        for _, seat in self._threads.copy().values():
            if seat is not None:
                tasks -= 1 + seat.finished
        return tasks <= 0

    def _hire(self, place: int) -> None:
        if subinterpreter.is_loading_main():
            raise RuntimeError(
                "the main script submits tasks as it is imported, and each worker imports it; "
                "put that code under `if __name__ == '__main__':`"
            )
        role, seat = "callbacks", None
        if place > 0:
            name = f"{self._name}-{place - 1}"
            initializer = self._initializer and Call(*self._initializer)
            role, seat = "supervisor", Seat(name, self.queue, initializer, Channel())
        elif self.backend == "interpreters":
            self._surroundings = subinterpreter.describe_surroundings()
        thread = new_thread(f"{self._name}-{role}", lambda: self._run_thread(place, seat))
        thread.start()
        _started.add(self)
        self._threads.setdefault(place, (thread, seat))

    def _run_thread(self, place: int, seat: Seat | None) -> None:
        with self._lock:
            if self._threads.get(place, (None,))[0] is not threading.current_thread():
                if not self._threads:
                    _started.discard(self)
                return
        if seat is None:
            self._watch()
        else:
            self._supervise(seat)

    def _supervise(self, seat: Seat) -> None:
        try:
            if self.backend == "interpreters":
                subinterpreter.supervise(seat, self._surroundings)
            else:
                self._workers.append(worker := Worker(seat))
                worker.supervise()
            call = seat.initializer
            cause = None if call is None or self._interrupted else call.open()[1]
            if cause is not None:
                self._break(f"the pool's initializer raised {type(cause).__name__}: {cause}", cause)
        except BaseException as error:
            self._break(f"a worker of the pool failed: {error}", error)
        finally:
            seat.control.close()
            self._departed.add(seat)
            self._end_if_deserted()

    def _end_if_deserted(self) -> None:
        with self._lock:
            if self._closed and len(self._departed) >= len(self._seats()):
                self.watcher.close()

    def _watch(self) -> None:
        try:
            self.watcher.run()
        finally:
            _started.discard(self)
            self._ended.close()

    def refusal(self) -> BaseException:
        """Why the pool takes no more tasks."""
        if self._breakage is None:
            return RuntimeError("cannot schedule new futures after shutdown")
        error = BrokenTaskPool(self._breakage[0])
        error.__cause__ = self._breakage[1]
        return error

    def _break(self, reason: str, cause: BaseException | None) -> None:
        self._breakage = self._breakage or (reason, cause)
        self.close()
        for call in self.queue:
            if call.advance(PENDING, RUNNING):
                call.fail(self.refusal())

    def close(self) -> None:
        """The workers end once they have run what is queued."""
        with self._lock:
            self._closed = True
            self.queue.close()
            self._end_if_deserted()

    def cancel_queued(self) -> None:
        with self._lock:  # or the watcher could end before it hears of the last one
            self.close()
            for call in self.queue:
                call.cancel()

    def interrupt(self) -> None:
        grace, self._interrupted = 0 if self._interrupted else _GRACE_SECONDS, True
        self.cancel_queued()
        for seat in self._seats():
            with contextlib.suppress(ClosedError):
                seat.control.send(None)
        self.join(grace)

    def join(self, timeout: float | None = None) -> None:
        """Waits for a closed pool, except on its own threads, which it would wait for."""
        if not self._threads or threading.current_thread().name.startswith(f"{self._name}-"):
            return
        # A signal handler or a finalizer that has cut into the pool's code would wait for itself.
        if any(lock._is_owned() for lock in (self._lock, self.watcher.lock)):
            return
        try:
            self._ended.recv(timeout)
        except TimeoutError:
            return
        except ClosedError:
            pass
        for thread, _ in self._threads.copy().values():
            thread.join()

    def finish_at_exit(self) -> None:
        # A thread that is stuck can be left behind, but CPython must end every interpreter.
        if not self._interrupted or self.backend == "interpreters":
            self.join()

    def abandon_after_fork(self) -> None:
        self._lock = new_mutex()
        self._threads.clear()
        self._break("the pool's workers stayed in the parent of this forked process", None)
        for worker in self._workers:
            for call in worker.calls():
                call.advance(PENDING, RUNNING)
                call.fail(self.refusal())
        self.watcher.abandon_after_fork()


def _finish_all() -> None:
    """Runs the tasks of open pools to their end, unless Ctrl-C is why the program ends."""
    if not isinstance(getattr(sys, "last_value", None), KeyboardInterrupt) or hasattr(sys, "ps1"):
        try:
            for crew in _started.copy():
                crew.close()
            for crew in _started.copy():
                crew.finish_at_exit()
            return
        except KeyboardInterrupt as error:
            sys.excepthook(KeyboardInterrupt, error, error.__traceback__)
    with contextlib.suppress(KeyboardInterrupt):
        for crew in _started.copy():
            crew.interrupt()
    if any(crew.backend == "interpreters" for crew in _started.copy()):
        _die_of_interrupt()


def _die_of_interrupt() -> None:
    """Ends as Python does after Ctrl-C, but without finalizing interpreters that are running."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    atexit.unregister(_finish_all)
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()
    signal.raise_signal(signal.SIGINT)


def _warn_of_fork() -> None:
    if any(crew.backend == "interpreters" for crew in _started.copy()):
        warnings.warn(
            "CPython crashes in the child of a fork while a TaskPool has sub-interpreters. "
            'Shut the pool down first, or use TaskPool(backend="threads")',
            RuntimeWarning,
            stacklevel=2,
        )


def _abandon_all() -> None:
    while _started:
        _started.pop().abandon_after_fork()


# At exit, close the pools before Python joins its threads, as the standard executors do. The
# second hook closes any that were opened after that.
with contextlib.suppress(RuntimeError):
    threading._register_atexit(_finish_all)  # type: ignore[attr-defined]
atexit.register(_finish_all)
if _native.interpreter_id() == 0:  # no other can fork, and the hooks would keep its memory for good
    os.register_at_fork(before=_warn_of_fork, after_in_child=_abandon_all)
