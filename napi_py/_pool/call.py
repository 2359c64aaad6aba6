"""One task as a shared object, which its caller and its worker both hold."""

from __future__ import annotations

from typing import Any

from .. import _native
from .._classes.sendable import Sendable
from .._core import names as _names
from .failure import Failure, TaskError
from .parcel import Parcel, pack, unpack, unpack_function

PENDING, RUNNING, FINISHED, CANCELLED, INTERRUPTED = range(5)


class Call(Sendable, _native.Call):
    """The extension, which has the hot methods, knows the fields and states by their order."""

    #: The next four fields hold values in the form that `pack` gives. Keyword arguments follow the
    #: others in one tuple, so that all are copied together.
    #: A lone plain argument needs no tuple.
    function: Any = None
    arguments: Any = None
    keywords: Any = None
    outcome: Any = None
    state: int = PENDING
    #: A channel that is closed at the end, for the threads that wait.
    bell: Any = None
    #: A channel that gets the call at its end, for the thread that runs callbacks.
    watcher: Any = None

    @classmethod
    def failed(cls, error: Exception) -> Call:
        return cls(outcome=Failure.of(error), state=FINISHED)

    def fail(self, error: BaseException) -> None:
        if self.state != RUNNING:  # an interrupt can arrive just after the result
            return
        try:
            self.outcome = Failure.of(error)
        except BaseException:  # as when the heap is full
            self.interrupt()
        else:
            self.advance(RUNNING, FINISHED)

    def cancel(self) -> bool:
        return self.advance(PENDING, CANCELLED) or self.state == CANCELLED

    def interrupt(self) -> None:
        if not self.cancel():
            self.advance(RUNNING, INTERRUPTED)

    def open(self) -> tuple[Any, BaseException | None]:
        """The result or the exception of a call that has run."""
        if self.state == INTERRUPTED:
            return None, TaskError("the task was stopped, by an interrupt or for lack of memory")
        try:
            outcome = self.outcome
            if type(outcome) is Failure:
                return None, outcome.to_exception()
            return unpack(outcome), None
        except Exception as error:
            return None, error


def call_with_keywords(function: _names.Function, arguments: object, keywords: object) -> object:
    values, names = arguments if type(arguments) is tuple else (arguments,), unpack(keywords)
    return function(*values[: -len(names)], **dict(zip(names, values[-len(names) :], strict=True)))


_native.set_call_helpers(pack, unpack, unpack_function, _names.by_token, Parcel, Failure)
