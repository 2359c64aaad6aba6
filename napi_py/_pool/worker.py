"""What runs in a worker's interpreter, be it the caller's or a sub-interpreter."""

from __future__ import annotations

import contextlib
import itertools
import types
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any

from .. import _native
from .._classes.sendable import Sendable
from .._core.errors import ClosedError
from .._sync.channel import Channel
from .._sync.waiting import new_thread, set_interruptible
from .call import PENDING, RUNNING, Call
from .mutex import new_mutex

if TYPE_CHECKING:
    from .._sync.coroutines import LoopThread

_POLL_SECONDS = 0.01
#: A coroutine that outlasts so many polls after its cancellation is interrupted.
_POLLS_FOR_CANCELLATION = 30


class Seat(Sendable):
    """All that a pool and one of its workers share."""

    name: str
    queue: Channel[Call]
    initializer: Call | None
    #: An item tells the worker to stop at once. The worker closes it when it has ended.
    control: Channel[None]
    #: How many calls the worker is done with. One that it awaits never counts.
    finished: int = 0


class Worker:
    """Runs tasks on a new thread, which the thread that calls `supervise` can interrupt."""

    def __init__(self, seat: Seat, check: Callable[[], None] | None = None) -> None:
        """`check` comes before each call, and fails it by raising."""
        self._seat, self._check = seat, check
        self._current: Call | None = None
        self._loop: LoopThread | None = None
        self._awaiting: set[Call] = set()
        self._crash: BaseException | None = None
        self._interruptible = True
        #: Held where an interrupt would leave a thread or a lock half made.
        self._shield = new_mutex()
        self._thread = new_thread(seat.name, self._run)

    def supervise(self) -> None:
        """Returns when the queue is closed and empty, or the initializer has failed."""
        self._thread.start()
        for _ in self._seat.control:
            self._stop()
        self._thread.join()
        if self._crash is not None:
            raise self._crash

    def calls(self) -> list[Call]:
        """Those that it has taken from the queue and is not done with."""
        return [call for call in (self._current, *self._awaiting) if call is not None]

    def _stop(self) -> None:
        """The queue is closed and empty by now, so at most one more call can begin."""
        for poll in itertools.count():
            if (call := self._current) is not None:
                call.interrupt()
                self._interrupt_once()
            for call in self._awaiting.copy():
                call.interrupt()
            if self._loop is not None and self._awaiting:
                self._loop.cancel()
                if poll == _POLLS_FOR_CANCELLATION:
                    self._loop.interrupt()
            self._thread.join(_POLL_SECONDS)
            if not self._thread.is_alive():
                return

    def _interrupt_once(self) -> None:
        if self._shield.acquire(blocking=False):
            if self._interruptible:
                self._interruptible = False
                _native.interrupt_thread(self._thread.ident or 0)
            self._shield.release()

    def _run(self) -> None:
        try:
            try:
                self._serve()
            finally:
                with self._shield:
                    self._interruptible = False
                _take_pending_interrupt()
        except KeyboardInterrupt:
            pass
        except BaseException as error:
            self._crash = error
        finally:
            if self._loop is not None:
                self._loop.close()
            self._seat.control.close()

    def _serve(self) -> None:
        set_interruptible(True)
        if (initializer := self._seat.initializer) is not None:
            self._execute(initializer)
            if initializer.wait(None) is not None:
                return
        seat, queue = self._seat, self._seat.queue
        with contextlib.suppress(ClosedError):
            while True:
                seat.finished += self._execute(queue.try_recv() or _sleep_until_call(queue))

    def _execute(self, call: Call) -> bool:
        """False if the call goes on as a coroutine."""
        self._current, coroutine, awaited = call, None, False
        try:
            if self._check is not None:
                self._check()
            if (coroutine := call.run()) is not None:
                with self._shield:
                    _take_pending_interrupt()
                    self._await(call, coroutine)
                    awaited = True
        except BaseException as error:
            if coroutine is not None and not awaited:
                coroutine.close()
            call.advance(PENDING, RUNNING)  # if it has not begun
            call.fail(error)
        self._current = None
        return not awaited

    def _await(self, call: Call, coroutine: Coroutine[Any, Any, object]) -> None:
        def succeed(result: object) -> None:
            call.succeed(result)
            self._awaiting.discard(call)

        def fail(error: BaseException) -> None:
            call.fail(error)
            self._awaiting.discard(call)

        if self._loop is None:
            from .._sync.coroutines import LoopThread

            self._loop = LoopThread(f"{self._seat.name}-loop")
        self._awaiting.add(call)
        self._loop.start(coroutine, succeed, fail)


def initialize(initializer: Callable[..., object], *args: object) -> object:
    """Drops the result, which nobody wants and which may be impossible to copy."""

    async def finish(coroutine: Coroutine[Any, Any, object]) -> None:
        await coroutine

    result = initializer(*args)
    return finish(result) if isinstance(result, types.CoroutineType) else None


def _sleep_until_call(queue: Channel[Call]) -> Call:
    set_interruptible(False)  # or it would wake now and then
    call = queue.recv()
    set_interruptible(True)
    return call


def _take_pending_interrupt() -> None:
    """Entering any Python function raises what `interrupt_thread` has left for this thread."""
