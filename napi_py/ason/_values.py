"""What the writer makes of Python objects that are neither plain data nor sendable."""

from __future__ import annotations

import collections
import functools
from typing import Any

from .. import _native
from .._graph import deep

_MOST_CACHED = 256


@functools.lru_cache(_MOST_CACHED)
def _field_names(cls: Any, sort: bool) -> tuple[str, ...]:
    import dataclasses

    names = [field.name for field in dataclasses.fields(cls)]
    return tuple(sorted(names) if sort else names)


def _is_dataclass(value: object) -> bool:
    return hasattr(type(value), "__dataclass_fields__") and not isinstance(value, _native.Proxy)


def form_of(value: Any, sort: bool) -> tuple[str, ...] | bool:
    """For the extension: a dataclass's field names, or whether its type needs `default`."""
    if _is_dataclass(value):
        return _field_names(value.__class__, sort)
    # Arrays of one type may or may not have a form, and a container is costly to try.
    if hasattr(value, "__len__") or hasattr(value, "__index__"):
        return False
    try:
        deep.shareable(value)
    except deep._Unshareable:
        return True
    return False


def twin_of(value: Any) -> object:
    """For the extension: what to copy into the heap in place of `value`."""
    if _is_dataclass(value):
        return {name: getattr(value, name) for name in _field_names(value.__class__, False)}
    return list(value) if isinstance(value, collections.deque) else deep.shareable(value)
