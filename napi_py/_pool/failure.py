"""Carries an exception, with its traceback, from a worker to the caller."""

from __future__ import annotations

from typing import Any

from .. import _native
from .._classes.sendable import Sendable
from .._core.errors import Error
from .parcel import pack, unpack

#: CPython's words for a module that does not load in a sub-interpreter, and NumPy's and Cython's.
_REFUSALS = ("subinterpreters", "more than once per process", "one interpreter per process")
#: CPython's words for a daemon thread, a fork, an exec and a signal handler there.
_LIMITS = ("daemon threads are disabled", "for isolated subinterpreters", "of the main interpreter")
_REMEDY = 'use TaskPool(backend="threads")'


class TaskError(Error, RuntimeError):
    """A task was stopped, tried to exit, or raised what cannot be copied to its caller."""

    __module__ = "napi_py"


class WorkerTraceback(Exception):
    """The `__cause__` of an exception from a worker. It holds the traceback there, as text."""

    __module__ = "napi_py"


class Failure(Sendable):
    #: Packed, or None if it cannot be.
    exception: Any
    summary: str
    traceback: str

    @classmethod
    def of(cls, error: BaseException) -> Failure:
        import traceback

        text = "".join(traceback.format_exception(error)).rstrip()
        error = _for_the_caller(error)
        summary = "".join(traceback.format_exception_only(error)).strip()
        try:
            return cls(pack(error), summary, text)
        except (Exception, SystemExit):
            return cls(None, summary, text)

    def to_exception(self) -> BaseException:
        error: object
        try:
            error = unpack(self.exception)
        except Exception:
            error = None
        if not isinstance(error, BaseException):
            error = TaskError(f"the task's exception cannot be copied; it was {self.summary}")
        # Not by assignment, which an exception that is a frozen dataclass would refuse.
        object.__setattr__(error, "__cause__", WorkerTraceback(f"\n{self.traceback}"))
        return error


def _for_the_caller(error: BaseException) -> BaseException:
    if isinstance(error, SystemExit):  # raised again as it is, it would end the caller in silence
        return TaskError(f"the task raised {error!r}; a worker cannot end the program")
    if _native.interpreter_id() == 0:
        return error
    if (refusal := _refusal_behind(error)) is not None:
        reason = f"a module cannot be loaded in this pool's sub-interpreters ({refusal}); {_REMEDY}"
        if isinstance(error, ImportError):
            return ImportError(reason, name=refusal.name)
        object.__setattr__(error, "__notes__", [*getattr(error, "__notes__", ()), reason])
    elif type(error) in (RuntimeError, ValueError) and any(it in str(error) for it in _LIMITS):
        return type(error)(f"{error}; this pool's workers are sub-interpreters, so {_REMEDY}")
    return error


def _refusal_behind(error: BaseException | None) -> ImportError | None:
    chain: dict[int, BaseException] = {}
    while error is not None and id(error) not in chain:
        chain[id(error)] = error
        error = error.__context__ if error.__cause__ is None else error.__cause__
    failed_imports = (link for link in chain.values() if isinstance(link, ImportError))
    refusals = [link for link in failed_imports if any(words in str(link) for words in _REFUSALS)]
    return refusals[-1] if refusals else None
