"""What all waits share: deadlines, and the bridge from the env's event loop to `asyncio`."""

from __future__ import annotations

import enum
import itertools
import math
import os
import sys
import threading
import time
import weakref
from typing import TYPE_CHECKING, NoReturn

from .. import _native
from .._core.errors import Cause, WaitTimeoutError

if TYPE_CHECKING:
    import asyncio
    from collections.abc import Callable, MutableMapping


class Wait(enum.IntEnum):
    """The core's `ark_wait_kind`."""

    ITEM = 0
    SHARED = enum.auto()
    EXCLUSIVE = enum.auto()
    ROOM = enum.auto()
    NOTICE = enum.auto()


_FIRST_NAP_SECONDS, _MOST_DOUBLINGS = 0.000_625, 4

_keys = itertools.count()
_watchers: dict[int, tuple[asyncio.Future[None], _native.Ticket | None]] = {}
_watched: MutableMapping[asyncio.AbstractEventLoop, _Doorbell] = weakref.WeakKeyDictionary()
_this_thread = threading.local()


def deadline_after(timeout: float | None) -> float:
    return math.inf if timeout is None else time.monotonic() + _native.check_timeout(timeout)


def time_left(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0.0)


def time_out(reason: str) -> NoReturn:
    error = WaitTimeoutError(f"timed out: {reason}")
    error.cause = Cause.TIMEOUT
    try:
        raise error
    finally:
        del error  # or a cycle through this frame would keep all that the callers' frames hold


_NAP_FOR_A_START_SECONDS = 20e-6
_MOST_NAPS_FOR_A_START = 1000


class _StartEvent(threading.Event):
    """What `Thread.start` waits for.

    Without a GIL, a wait for one of CPython's locks begins by yielding the core 40 times. Beside
    other work that takes 0.1 s, where the thread has started long before.
    """

    def wait(self, timeout: float | None = None) -> bool:
        for _ in range(_MOST_NAPS_FOR_A_START if timeout is None else 0):
            if self.is_set():
                return True
            time.sleep(_NAP_FOR_A_START_SECONDS)
        return super().wait(timeout)


def new_thread(name: str, target: Callable[[], object]) -> threading.Thread:
    """A daemon, except in a sub-interpreter, which may have none."""
    thread = threading.Thread(target=target, name=name, daemon=_native.interpreter_id() == 0)
    if "t" in sys.abiflags and not threads_are_greenlets():
        thread._started = _StartEvent()  # type: ignore[attr-defined]
    return thread


def set_interruptible(enabled: bool) -> None:
    """Makes this thread's blocking waits wake now and then for an exception sent to the thread."""
    _this_thread.interruptible = enabled


def can_be_interrupted() -> bool:
    return (
        getattr(_this_thread, "interruptible", False)
        or threading.get_ident() == threading.main_thread().ident
    )


def threads_are_greenlets() -> bool:
    """Whether gevent has patched `threading`. A wait must then not block the real thread."""
    return threading.get_ident() != _native.thread_id()


def nap(earlier_naps: int, limit: float) -> None:
    """Lets other greenlets run, for longer each time."""
    threading.Event().wait(min(limit, _FIRST_NAP_SECONDS * 2 ** min(earlier_naps, _MOST_DOUBLINGS)))


class _Doorbell:
    """A descriptor that is readable while one thread's native loop has work.

    It is a duplicate, which each `asyncio` loop that watches it keeps open. Such a loop may outlive
    the thread, and would take a later descriptor of the same number for one that it has already.
    """

    def __init__(self) -> None:
        self.process, self.thread = os.getpid(), threading.get_ident()
        self.descriptor = os.dup(_native.loop_fd())
        weakref.finalize(self, os.close, self.descriptor).atexit = False

    def answer(self, loop: asyncio.AbstractEventLoop) -> None:
        if threading.get_ident() == self.thread:
            _native.loop_run_once(0)
        else:
            _stop_watching(loop)


def _stop_watching(loop: asyncio.AbstractEventLoop) -> None:
    """For a loop that has moved to another thread."""
    if (bell := _watched.pop(loop, None)) is not None:
        loop.remove_reader(bell.descriptor)


def join_asyncio() -> asyncio.AbstractEventLoop:
    """Makes the running `asyncio` loop drive this thread's native event loop, and gives it.

    Awaiting does this by itself. Call it for native code that only calls back.
    """
    import asyncio

    loop = asyncio.get_running_loop()
    bell: _Doorbell | None = getattr(_this_thread, "doorbell", None)
    if bell is None or _watched.get(loop) is not bell:
        if bell is None or bell.process != os.getpid():
            bell = _this_thread.doorbell = _Doorbell()
        _stop_watching(loop)
        loop.add_reader(bell.descriptor, bell.answer, loop)
        _watched[loop] = bell
    return loop


def on_settled(key: int) -> None:
    if key not in _watchers:
        return
    future, ticket = _watchers.pop(key)
    if not future.get_loop().is_closed():
        if not future.done():
            future.set_result(None)
    elif ticket is not None:
        ticket.end(False)  # its task will never run again


async def until_settled(
    promise: _native.Object, deadline: float = math.inf, ticket: _native.Ticket | None = None
) -> None:
    """Returns once the promise has settled or the deadline has passed."""
    loop, key = join_asyncio(), next(_keys)
    timer = None if deadline == math.inf else loop.call_later(time_left(deadline), on_settled, key)
    try:
        future = loop.create_future()
        _watchers[key] = future, ticket
        _native.promise_watch(promise, key)
        await future
    finally:
        _watchers.pop(key, None)
        if timer is not None:
            timer.cancel()


async def wait_in_line(target: _native.Proxy, kind: Wait, deadline: float, block: int = 0) -> bool:
    """Whether the turn came in time. If the task is cancelled, its turn goes to the next.

    `block` is the ``async with`` that waits, if any.
    """
    return time_left(deadline) > 0 and await use_ticket(
        _native.Ticket(target, kind), deadline, block
    )


async def use_ticket(ticket: _native.Ticket, deadline: float, block: int = 0) -> bool:
    try:
        await until_settled(ticket.promise, deadline, ticket)
        return _native.enter_awaited_block(block, ticket.end, True)
    finally:
        ticket.end(False)
