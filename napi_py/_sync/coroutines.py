"""An event loop on a thread of its own, for coroutines that are started from plain code."""

from __future__ import annotations

import asyncio
import contextlib
import threading
from collections.abc import Callable, Coroutine
from typing import Any

from .. import _native
from .waiting import new_thread


class LoopThread:
    def __init__(self, name: str) -> None:
        self._loop = asyncio.new_event_loop()
        self._closing = False
        self._tasks: set[asyncio.Task[object]] = set()
        self._cancelled: set[asyncio.Task[object]] = set()
        self._thread = new_thread(name, self._run)
        self._thread.start()

    def start(
        self,
        coroutine: Coroutine[Any, Any, object],
        succeed: Callable[[object], None],
        fail: Callable[[BaseException], None],
    ) -> None:
        """Returns when the coroutine first waits, so that a busy loop is given no more."""

        def report(task: asyncio.Task[object]) -> None:
            try:
                succeed(task.result())
            except BaseException as error:
                fail(error)
            finally:
                self._tasks.discard(task)
                self._stop_if_over()

        def create_task() -> None:
            task = self._loop.create_task(coroutine)
            self._tasks.add(task)
            task.add_done_callback(report)
            self._loop.call_soon(begun.set)

        begun = threading.Event()
        self._loop.call_soon_threadsafe(create_task)
        if threading.current_thread() is not self._thread:
            begun.wait()

    def cancel(self) -> None:
        """Cancels each coroutine, unless it has been cancelled before."""

        def cancel_tasks() -> None:
            for task in self._tasks - self._cancelled:
                self._cancelled.add(task)
                task.cancel()

        with contextlib.suppress(RuntimeError):  # the loop is closed
            self._loop.call_soon_threadsafe(cancel_tasks)

    def interrupt(self) -> None:
        """For a coroutine that does not come to an ``await``."""
        _native.interrupt_thread(self._thread.ident or 0)

    def close(self) -> None:
        """Waits for the coroutines and the thread to end. None may be started from now on."""
        self._loop.call_soon_threadsafe(self._begin_closing)
        self._thread.join()

    def _is_over(self) -> bool:
        return self._closing and not self._tasks

    def _stop_if_over(self) -> None:
        if self._is_over():
            self._loop.stop()

    def _begin_closing(self) -> None:
        self._closing = True
        self._stop_if_over()

    def _run(self) -> None:
        """It has no task of its own, which a coroutine could cancel or wait for."""
        with asyncio.Runner(loop_factory=lambda: self._loop):
            while not self._is_over():
                # asyncio lets these out of any task, whose awaiter gets them too.
                with contextlib.suppress(SystemExit, KeyboardInterrupt):
                    self._loop.run_forever()
