"""For the extension: the rare paths of `napi_py.heapq`."""

from __future__ import annotations

import heapq
from collections.abc import Callable
from typing import Any, NoReturn

from .._core.errors import ConcurrentModificationError
from .array import SendableArray


def _standard(name: str) -> Callable[..., Any]:
    """Before Python 3.14, the functions for a max-heap are private or missing."""
    found: Callable[..., Any] | None = getattr(heapq, name, getattr(heapq, f"_{name}", None))
    if found is None:
        raise TypeError(f"{name}() takes a list only on Python 3.14 and later; use a SendableArray")
    return found


def function_for_list(name: str, heap: object) -> Callable[..., Any]:
    if not isinstance(heap, list):
        raise TypeError(f"{name}() takes a SendableArray or a list, not {type(heap).__name__}")
    return _standard(name)


def heapify(heap: SendableArray[Any], is_max: bool) -> None:
    items = heap.tolist()
    _standard("heapify_max" if is_max else "heapify")(items)
    heap[:] = items


def refuse_restless() -> NoReturn:
    raise ConcurrentModificationError("the heap kept changing while its items were compared")
