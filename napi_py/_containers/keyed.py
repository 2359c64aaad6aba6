"""What maps, their views and sets have in common."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Set
from typing import Any, Self, TypeGuard

from .. import _native

# The classes come before the protocol, which is slower to test for.
SETS = _native.Set, set, Set


class Keyed:
    """What maps and sets have in common."""

    __slots__ = ()

    def copy(self) -> Self:
        """A shallow copy, which is not frozen."""
        if isinstance(self, _native.Record):
            return _native.copy(self)
        return type(self)(self)  # type: ignore[call-arg]


def is_lazy(items: object) -> bool:
    """What has no length computes its items, perhaps from those before. Each is stored at once."""
    return not hasattr(items, "__len__")


def _is_larger_set(other: Iterable[Any], own: Collection[Any]) -> TypeGuard[Set[Any]]:
    """Whether it is quicker to look for the items of `own` in `other` than the other way round."""
    return isinstance(other, SETS) and len(other) > len(own)


def common_items(own: Collection[Any], other: Iterable[Any]) -> Iterator[Any]:
    if _is_larger_set(other, own):
        return filter(other.__contains__, own)
    return filter(own.__contains__, other)
