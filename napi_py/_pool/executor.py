"""`TaskPool`, the public face of a crew of workers."""

from __future__ import annotations

import collections
import itertools
import operator
import sys
import time
import weakref
from collections.abc import Callable, Coroutine, Iterable, Iterator
from concurrent import futures
from typing import Any, Literal, ParamSpec, Self, TypeVar, overload

from .._core.errors import ClosedError
from .._sync.channel import Priority
from .call import CANCELLED, Call
from .cores import usable_cores
from .crew import Crew
from .future import TaskFuture
from .parcel import pack, pack_function
from .worker import initialize

_P = ParamSpec("_P")
_T = TypeVar("_T")
Backend = Literal["threads", "interpreters"]

_HAS_INTERPRETERS = sys.version_info >= (3, 14)


class TaskPool(futures.Executor):
    """An executor whose tasks get Sendables by reference, and a copy of anything else.

    Workers start as they are needed, up to `max_workers`, which defaults to the number of usable
    cores. Each first calls ``initializer(*initargs)``. They are threads, unless `backend` is
    ``"interpreters"``, which gives each its own GIL and its own copy of every module.
    """

    __module__ = "napi_py"

    def __init__(
        self,
        max_workers: int | None = None,
        *,
        backend: Backend | None = None,
        initializer: Callable[..., object] | None = None,
        initargs: Iterable[object] = (),
    ) -> None:
        size = usable_cores() if max_workers is None else operator.index(max_workers)
        if size < 1:
            raise ValueError(f"max_workers must be at least 1, not {size}")
        if backend not in (None, "threads", "interpreters"):
            raise ValueError(f'backend must be "threads" or "interpreters", not {backend!r}')
        if backend == "interpreters" and not _HAS_INTERPRETERS:
            raise ValueError('backend="interpreters" needs Python 3.14; use backend="threads"')
        self._backend: Backend = backend or "threads"
        self._max_workers = size
        self._priority = Priority.MEDIUM
        setup = None
        if initializer is not None:
            if not callable(initializer):
                raise TypeError(f"initializer must be callable, not {type(initializer).__name__}")
            setup = pack_function(initialize), pack((initializer, *initargs))
        self._crew = Crew(size, self._backend, setup)
        self._owner = _Owner(self._crew)

    @property
    def backend(self) -> Backend:
        """What the workers are: ``"threads"`` or ``"interpreters"``."""
        return self._backend

    @property
    def parallel(self) -> bool:
        """Whether the workers run even interpreted code at the same time, not in turns under a GIL.

        Compiled code needs no GIL, so it runs in parallel also where this is false.
        `napi_py.jit.explain` tells that for one task.
        """
        return self._backend == "interpreters" or not _has_gil()

    @property
    def max_workers(self) -> int:
        """The most workers that the pool will start."""
        return self._max_workers

    def __repr__(self) -> str:
        return f"<TaskPool max_workers={self._max_workers} backend={self._backend!r}>"

    def with_priority(self, priority: Priority) -> Self:
        """The same pool, as an executor whose `submit` and `map` use `priority`."""
        view = object.__new__(type(self))
        vars(view).update(vars(self), _priority=Priority(priority))
        return view

    @overload
    def submit(
        self, fn: Callable[_P, Coroutine[Any, Any, _T]], /, *args: _P.args, **kwargs: _P.kwargs
    ) -> futures.Future[_T]: ...
    @overload
    def submit(
        self, fn: Callable[_P, _T], /, *args: _P.args, **kwargs: _P.kwargs
    ) -> futures.Future[_T]: ...
    def submit(self, fn: Any, /, *args: Any, **kwargs: Any) -> futures.Future[Any]:
        """Schedules ``fn(*args, **kwargs)``. If that gives a coroutine, the worker awaits it.

        What cannot be sent to a worker fails the future, as any other error does.
        """
        crew = self._crew
        try:
            call = Call.make(pack_function(fn), (*args, *kwargs.values()) if kwargs else args)
            if kwargs:
                call.keywords = pack(tuple(kwargs))
        except Exception as error:
            call = Call.failed(error)
        self._send(call)
        return TaskFuture(call, crew.watcher)

    def map(
        self,
        fn: Callable[..., Coroutine[Any, Any, _T]] | Callable[..., _T],
        *iterables: Iterable[Any],
        timeout: float | None = None,
        chunksize: int = 1,
        buffersize: int | None = None,
    ) -> Iterator[_T]:
        """Like the built-in `map`, with each call a task. Results come in order.

        `timeout` counts from now. With `buffersize`, at most so many tasks are ahead of the
        results that have been taken. `chunksize` has no effect: tasks are cheap enough without.
        """
        if buffersize is not None and operator.index(buffersize) < 1:
            raise ValueError("buffersize must be None or > 0")
        deadline = None if timeout is None else time.monotonic() + timeout
        sent = self._send_each(fn, zip(*iterables, strict=False))
        calls: collections.deque[Call] = collections.deque()
        try:
            calls.extend(itertools.islice(sent, buffersize))
        except BaseException:
            _cancel(calls)
            raise
        return _results(calls, sent if buffersize else None, deadline)

    def _send_each(self, fn: object, rows: Iterator[tuple[Any, ...]]) -> Iterator[Call]:
        function, make = None, Call.make
        for row in rows:
            try:
                if function is None:
                    function = pack_function(fn)
                call = make(function, row)
            except Exception as error:
                call = Call.failed(error)
            self._send(call)
            yield call

    def _send(self, call: Call) -> None:
        crew = self._crew
        if crew.may_hire:
            crew.expect_task()
        try:
            crew.queue.send(call, self._priority)
        except ClosedError:
            refusal = crew.refusal()
            raise refusal from refusal.__cause__

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Takes no more tasks, and ends the workers once they have run those that it has.

        Ctrl-C during the wait interrupts the pool.
        """
        try:
            if cancel_futures:
                self._crew.cancel_queued()
            self._crew.close()
            if wait:
                self._crew.join()
        except KeyboardInterrupt:
            self.interrupt()
            raise

    def interrupt(self) -> None:
        """Shuts down now: cancels queued tasks, and raises `KeyboardInterrupt` in running ones.

        Their futures fail with `TaskError`. It waits up to a second for them to unwind.
        """
        self._crew.interrupt()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is not None and issubclass(kind, KeyboardInterrupt):
            self.interrupt()
        else:
            self.shutdown()


class _Owner:
    """Closes the crew when the pool and all its views are gone."""

    def __init__(self, crew: Crew) -> None:
        weakref.finalize(self, crew.close).atexit = False


def _has_gil() -> bool:
    return bool(getattr(sys, "_is_gil_enabled", lambda: True)())


def _cancel(calls: Iterable[Call]) -> None:
    for call in calls:
        call.cancel()


def _results(
    calls: collections.deque[Call], more: Iterator[Call] | None, deadline: float | None
) -> Iterator[Any]:
    try:
        while calls:
            result = calls[0].wait(deadline and max(deadline - time.monotonic(), 0))
            if result is calls.popleft():
                result = _result_the_slow_way(result)
            if more is not None:
                calls.extend(itertools.islice(more, 1))
            yield result
    finally:
        _cancel(calls)


def _result_the_slow_way(call: Call) -> object:
    if call.state == CANCELLED:
        raise futures.CancelledError
    result, error = call.open()
    if error is not None:
        raise error
    return result
