"""An event loop on a thread of its own, for coroutines that are started from plain code."""

from __future__ import annotations

import asyncio
import contextlib
import threading
from collections.abc import Callable, Coroutine
from typing import Any

from . import _native


class LoopThread:
    def __init__(self, name: str) -> None:
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._cancelled: set[asyncio.Task[None]] = set()
        self._thread = threading.Thread(
            target=self._run, name=name, daemon=_native.interpreter_id() == 0
        )
        self._thread.start()

    def start(
        self,
        coroutine: Coroutine[Any, Any, object],
        succeed: Callable[[object], None],
        fail: Callable[[BaseException], None],
    ) -> None:
        """Returns when the coroutine first waits, so that a busy loop is given no more."""

        async def run() -> None:
            self._loop.call_soon(begun.set)
            try:
                succeed(await coroutine)
            except BaseException as error:
                fail(error)

        def create_task() -> None:
            task = self._loop.create_task(run())
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

        begun = threading.Event()
        self._loop.call_soon_threadsafe(create_task)
        if threading.current_thread() is not self._thread:
            begun.wait()

    def cancel(self) -> None:
        """Cancels each coroutine, unless it has been cancelled before."""

        def cancel_tasks() -> None:
            for task in self._tasks - self._cancelled:
                self._cancelled.add(task)
                self._loop.call_soon(task.cancel)  # after its first step, so that it reports

        with contextlib.suppress(RuntimeError):  # the loop is closed
            self._loop.call_soon_threadsafe(cancel_tasks)

    def interrupt(self) -> None:
        """For a coroutine that does not come to an ``await``."""
        _native.interrupt_thread(self._thread.ident or 0)

    def close(self) -> None:
        """Waits for the coroutines and the thread to end. None may be started from now on."""
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            main = self._loop.create_task(self._serve())
            while not main.done():
                try:
                    runner.get_loop().run_until_complete(main)
                except (SystemExit, KeyboardInterrupt):
                    continue  # asyncio lets these out of any task, whose awaiter gets them too

    async def _serve(self) -> None:
        await self._closing.wait()
        while self._tasks:
            await asyncio.wait(self._tasks)
