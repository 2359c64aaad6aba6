"""Locks and conditions for threads, interpreters and `asyncio` tasks."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import Any, NoReturn, Self, TypeVar, cast

from .. import _native
from .waiting import (
    Wait,
    deadline_after,
    join_asyncio,
    time_left,
    time_out,
    use_ticket,
    wait_in_line,
)

_T = TypeVar("_T")
_this_thread = threading.local()


def _leave(lock: Lock | None, shared: bool = False) -> None:
    """Ends an ``async with``, unless a discarded wait inside it never got the lock back."""
    is_discarded = isinstance(sys.exception(), GeneratorExit)
    if is_discarded and getattr(_this_thread, "not_retaken", None) == lock:
        _this_thread.not_retaken = None
    elif lock is not None:
        lock.release(shared)


def _block_entering(manager: object, base: Any) -> int:
    """A subclass's own `__aenter__` may fail after ours and clean up by itself, so it gets none."""
    block = _native.awaited_block(manager)
    return block if getattr(type(manager), "__aenter__", None) is base.__aenter__ else 0


async def _acquire(lock: Lock, timeout: float | None, shared: bool, block: int) -> bool:
    """If an interrupt comes once it has the lock, the ``async with`` of `block` releases that."""
    deadline = deadline_after(None if timeout == -1 else timeout)
    return _native.enter_awaited_block(
        block, lock.acquire, False, None, shared
    ) or await wait_in_line(lock, Wait.SHARED if shared else Wait.EXCLUSIVE, deadline, block)


def time_out_on(lock: Lock) -> NoReturn:
    time_out(f"could not acquire {lock!r}")


class Hold(_native.Hold):
    """Holds a lock for a ``with`` or ``async with`` block."""

    __slots__ = ()

    async def __aenter__(self) -> Lock:
        block = _block_entering(self, Hold)
        lock, shared, timeout_ns = self._parts()
        if not await _acquire(lock, None if timeout_ns < 0 else timeout_ns / 1e9, shared, block):
            time_out_on(lock)
        return cast(Lock, lock)

    def _leave_discarded(self) -> None:
        lock, shared, _ = self._parts()
        _leave(lock, shared)


class Lock(_native.Lock):
    """A sendable lock, held by one writer or by many readers. It is not reentrant.

    Waiters get it in the order of their queue. ``with`` and ``async with`` hold it exclusively.
    All locks of the process that have the same `name` are one lock.
    """

    __slots__ = ()
    __module__ = "napi_py"

    def __new__(cls, name: str | None = None) -> Self:
        return cls._create(name)

    @classmethod
    def __field_class__(cls) -> _native.Function | None:
        return _native.class_of(Lock())

    @property
    def name(self) -> str | None:
        return self._name()

    def locked(self) -> bool:
        """Whether it is held, in either mode."""
        exclusive, readers, _ = self._info()
        return exclusive or readers > 0

    def shared(self, timeout: float | None = None) -> Hold:
        """For ``with`` or ``async with``: holds it beside other readers, or `TimeoutError`."""
        return Hold(self, True, timeout)

    def exclusive(self, timeout: float | None = None) -> Hold:
        """For ``with`` or ``async with``: holds it alone, or raises `TimeoutError`."""
        return Hold(self, False, timeout)

    async def acquire_async(self, timeout: float | None = None, shared: bool = False) -> bool:
        """As `acquire`. If the task is cancelled, it does not hold the lock."""
        return await _acquire(self, timeout, shared, 0)

    async def __aenter__(self) -> Self:
        block = _block_entering(self, Lock)
        if not _native.enter_awaited_block(block, self.acquire, False):
            await _acquire(self, None, False, block)
        return self

    def _leave_discarded(self) -> None:
        _leave(self)

    def __repr__(self) -> str:
        exclusive, readers, waiters = self._info()
        name = "" if self.name is None else f" {self.name!r}"
        state = "held exclusively" if exclusive else f"shared by {readers}" if readers else "free"
        return f"<{type(self).__name__}{name} {state}, {waiters} waiting>"


async def _retake(lock: Lock) -> None:
    """Takes the lock even if the task is cancelled meanwhile, and then raises that."""
    import asyncio

    cancellation = None
    while True:
        try:
            await lock.acquire_async()
            break
        except asyncio.CancelledError as error:
            cancellation = error
    if cancellation is not None:
        raise cancellation


class Condition(_native.Condition):
    """A sendable condition variable over `lock`, or over a lock of its own.

    ``with`` and ``async with`` hold the lock, which waiting needs and notifying does not. All
    conditions of the process that have the same `name` are one condition.
    """

    __slots__ = ()
    __module__ = "napi_py"

    def __new__(cls, lock: Lock | None = None, *, name: str | None = None) -> Self:
        if lock is not None and not isinstance(lock, Lock):
            raise TypeError(f"lock must be a napi_py.Lock or None, not {type(lock).__name__}")
        self = cls._create(Lock() if lock is None else lock, name)
        if lock is not None and self.lock != lock:
            raise ValueError(f"the condition {name!r} already has another lock")
        return self

    @classmethod
    def __field_class__(cls) -> _native.Function | None:
        return _native.class_of(Condition())

    @property
    def name(self) -> str | None:
        return self._name()

    @property
    def lock(self) -> Lock | None:
        """Its lock. Only native code can make a condition that has none."""
        return cast("Lock | None", self._lock())

    def acquire(self, blocking: bool = True, timeout: float | None = None) -> bool:
        """Takes its lock exclusively, as `Lock.acquire` does."""
        return (lock := self.lock) is None or lock.acquire(blocking, timeout)

    def release(self) -> None:
        """Releases its lock."""
        _leave(self.lock)

    def wait_for(self, predicate: Callable[[], _T], timeout: float | None = None) -> _T:
        """Waits until `predicate()` is true or time is up, and gives its last result."""
        deadline = deadline_after(timeout)
        while not (result := predicate()) and (left := time_left(deadline)) > 0:
            self.wait(left)
        return result

    async def wait_async(self, timeout: float | None = None) -> bool:
        """As `wait`. A cancelled task passes its notification on."""
        deadline, lock, notified = deadline_after(timeout), self.lock, False
        join_asyncio()  # fails here, with the lock still held, if no loop is running
        ticket = _native.Ticket(self, Wait.NOTICE)
        try:
            try:
                notified = await use_ticket(ticket, deadline)
            except GeneratorExit:
                lock = None  # a coroutine that is being discarded cannot wait
                raise
            finally:
                if lock is not None:
                    await _retake(lock)
        except BaseException as error:
            self.notify(notified)
            if isinstance(error, GeneratorExit):
                _this_thread.not_retaken = self.lock
            raise
        return notified

    async def wait_for_async(self, predicate: Callable[[], _T], timeout: float | None = None) -> _T:
        """As `wait_for`."""
        deadline = deadline_after(timeout)
        while not (result := predicate()) and (left := time_left(deadline)) > 0:
            await self.wait_async(left)
        return result

    async def __aenter__(self) -> Self:
        block = _block_entering(self, Condition)
        if (lock := self.lock) is not None:
            await _acquire(lock, None, False, block)
        return self

    def _leave_discarded(self) -> None:
        _leave(self.lock)

    def __repr__(self) -> str:
        name = "" if self.name is None else f" {self.name!r}"
        return f"<{type(self).__name__}{name} over {self.lock!r}>"


_native.slim_type(Lock)
_native.slim_type(Condition)
