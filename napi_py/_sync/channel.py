"""The queue between threads, interpreters and `asyncio` tasks."""

from __future__ import annotations

import enum
from collections.abc import Iterable
from typing import Any, Self, TypeVar

from .. import _native
from .._core.errors import ClosedError, WaitTimeoutError
from .waiting import Wait, deadline_after, time_left, time_out, wait_in_line

_T = TypeVar("_T")
_NOTHING: Any = object()


class Priority(enum.IntEnum):
    """How urgent an item or a task is. As in ArkTS, a lower number goes first."""

    __module__ = "napi_py"

    HIGH = 0
    MEDIUM = 1
    LOW = 2
    IDLE = 3


class Channel(_native.Channel[_T]):
    """A sendable queue for any number of senders and receivers. Items pass by reference.

    It holds at most `capacity` items, and gives them by `Priority`, oldest first. With
    `turn_after`, a lower priority gets a turn after so many items of a higher one, though
    `Priority.IDLE` never does. Iteration ends when the channel is closed and empty, and a ``with``
    block closes it.
    """

    __slots__ = ()
    __module__ = "napi_py"

    @classmethod
    def __field_class__(cls) -> _native.Function | None:
        return _native.class_of(Channel())

    async def send_async(
        self, item: _T, priority: int = Priority.MEDIUM, timeout: float | None = None
    ) -> None:
        """As `send`. If the task is cancelled, the item has not been sent."""
        deadline = deadline_after(timeout)
        while not self.try_send(item, priority):
            if not await wait_in_line(self, Wait.ROOM, deadline):
                time_out("the channel is full")

    async def recv_async(self, timeout: float | None = None) -> _T:
        """As `recv`. If the task is cancelled, no item has been taken."""
        deadline = deadline_after(timeout)
        item: _T
        while (item := self.try_recv(_NOTHING)) is _NOTHING:
            if not await wait_in_line(self, Wait.ITEM, deadline):
                time_out("the channel is empty")
        return item

    async def send_many_async(
        self, items: Iterable[_T], priority: int = Priority.MEDIUM, timeout: float | None = None
    ) -> None:
        """As `send_many`."""
        deadline, items, sent = deadline_after(timeout), tuple(items), 0
        try:
            try:
                return self.send_many(items, priority, 0)
            except BaseException as error:
                sent = getattr(error, "sent", 0)
                if not isinstance(error, WaitTimeoutError):
                    raise
            for item in items[sent:]:
                await self.send_async(item, priority, time_left(deadline))
                sent += 1
        except BaseException as error:
            error.sent = sent  # type: ignore[attr-defined]
            raise

    async def recv_many_async(
        self, limit: int | None = None, timeout: float | None = None
    ) -> list[_T]:
        """As `recv_many`."""
        deadline = deadline_after(timeout)
        while True:
            try:
                return self.recv_many(limit, 0)
            except WaitTimeoutError:
                if not await wait_in_line(self, Wait.ITEM, deadline):
                    raise

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> _T:
        try:
            return await self.recv_async()
        except ClosedError:
            raise StopAsyncIteration from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        state = "closed" if self.closed else "open"
        bound = f" of {self.capacity}" if self.capacity else ""
        return f"<{type(self).__name__} {state}, holding {len(self)}{bound}>"


_native.slim_type(Channel)
