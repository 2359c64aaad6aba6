"""Python iterators that go on from where a loop of compiled code has got to."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

#: As jit_part and jit_cursor_state in compiled/cursor.h.
_KEYS, _VALUES, _ITEMS = range(3)
_SOUND, _SIZE_CHANGED, _KEYS_CHANGED = range(3)


def _spoiled(cls: type[Any], state: int) -> Iterator[object]:
    """An iterator that raises whatever those of the class do after such a change."""
    spare: Any = {0: 0} if state == _KEYS_CHANGED else cls()
    iterator: Iterator[object] = iter(spare)
    if state == _KEYS_CHANGED:
        next(iterator)
        spare[1] = spare.pop(0)
    elif cls is collections.deque:
        spare.append(0)
    elif hasattr(cls, "items"):
        spare[0] = 0
    else:
        spare.add(0)
    return iterator


def resume(source: Any, part: int, backwards: bool, passed: int, state: int) -> Iterator[object]:
    if state != _SOUND:
        return _spoiled(type(source), state)
    if part != _KEYS:
        source = source.values() if part == _VALUES else source.items()
    iterator: Iterator[object] = reversed(source) if backwards else iter(source)
    next(itertools.islice(iterator, passed, passed), None)
    return iterator


def items_before(source: Sequence[object], end: int) -> Iterator[object]:
    """As `reversed`, which stops if the sequence has become too short."""
    while 0 < end <= len(source):
        end -= 1
        yield source[end]
