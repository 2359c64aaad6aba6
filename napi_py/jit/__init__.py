"""Compiles hot Python functions to native code. That needs no call of anything here."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, overload

if TYPE_CHECKING:
    from ._explanation import Explanation

_F = TypeVar("_F", bound=Callable[..., Any])

__all__ = ["JitError", "compile", "explain", "wait"]


class JitError(RuntimeError):
    """A function that was compiled with ``strict=True`` needs the GIL, or cannot be compiled."""


@overload
def compile(function: _F, /, *, strict: bool = False) -> _F: ...
@overload
def compile(*, strict: bool = False) -> Callable[[_F], _F]: ...
def compile(function: Any = None, /, *, strict: bool = False) -> Any:
    """Has a function compiled by its first call, which waits for that. It gives the function.

    It is a call or a decorator. With `strict`, any need of the GIL raises `JitError`, except to
    raise or handle an exception.
    """
    if function is None:
        return lambda function: compile(function, strict=strict)
    from . import _requests

    _requests.compile_at_first_call(function, strict=strict)
    return function


def explain(function: object, /) -> Explanation:
    """The function's state, and each of its lines that needs the GIL. Print the result.

    It has ``name``, ``compiled`` (a bool), ``state`` (a sentence) and ``lines``. Each line has
    ``function``, ``number`` and ``reason``, which ends with a remedy.
    """
    from ._explanation import explanation_of

    return explanation_of(function)


def wait() -> None:
    """Returns once all the code that has been found hot is native, or has failed to build."""
    from . import _detection, _startup

    if _startup.is_on():
        _detection.adopt_sighted()
        _startup.builds().finish()
