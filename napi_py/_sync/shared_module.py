"""Named values that exist once per process."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

from .. import _native

_T = TypeVar("_T")


@overload
def shared_module(name: str, init: Callable[[], _T]) -> _T: ...
@overload
def shared_module(name: str, init: None = None) -> Any: ...
def shared_module(name: str, init: Callable[[], Any] | None = None) -> Any:
    """The process's sendable value called `name`, made by `init()` if nobody has made it yet.

    Every thread and interpreter, and C through `ark_shared_module`, gets the same value, which
    lives until exit. Others wait while `init` runs; if it raises, the next caller tries. Without
    `init`, a missing value raises `LookupError`.
    """
    return _native.shared_module(name, init)
