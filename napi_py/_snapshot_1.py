"""Rewrites a snapshot of format 1, which is flat lists, in the format that the extension reads."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ._snapshot import refuse_damage, refuse_types

_CONSTANT, _INTEGER, _NODE, _VALUE = range(4)
_TAG_BITS = 3
_MAX_SAFE_INTEGER = 2**53 - 1


def _packed(numbers: Iterable[int]) -> bytes:
    data = bytearray()
    for number in numbers:
        rest = number
        while rest >= 0x80:
            data.append(rest & 0x7F | 0x80)
            rest >>= 7
        data.append(rest)
    return bytes(data)


def _is_index(value: object, limit: int) -> bool:
    return type(value) is int and 0 <= value < limit


def _item_numbers(
    items: list[Any], references: list[int], undefined: list[int], bigints: list[int]
) -> list[int]:
    """Each item as format 2 starts it, with `items` as the values."""
    if not all(_is_index(at, len(items)) for at in (*references, *undefined, *bigints)):
        refuse_damage("it lists a position that is not among its items")
    first_places: dict[int, int] = {}  # what is held many times goes into the heap once
    tagged = [
        (_INTEGER, item << 1 ^ -(item < 0))
        if type(item) is int and abs(item) <= _MAX_SAFE_INTEGER
        else (_VALUE, first_places.setdefault(id(item), at))
        for at, item in enumerate(items)
    ]
    for at in references:
        if not _is_index(items[at], _MAX_SAFE_INTEGER):
            refuse_damage("it refers to a node that it lacks")
        tagged[at] = _NODE, items[at]
    for at in undefined:
        tagged[at] = _CONSTANT, 0
    for at in bigints:
        tagged[at] = _VALUE, at
    return [operand << _TAG_BITS | tag for tag, operand in tagged]


def upgrade(state: tuple[Any, ...]) -> tuple[list[Any], bytes, list[Any]]:
    """The shapes, data and values for the same objects."""
    if len(state) != 5 or not all(isinstance(part, list) for part in state):
        refuse_types()
    nodes, items, *positions = state
    if not items:
        refuse_damage("its nodes do not match its items")
    numbers = _item_numbers(items, *positions)
    shapes: dict[tuple[object, ...], int] = {}
    data, start = [len(nodes), numbers[0]], 1
    for node in nodes:
        match node:
            case [str(kind), type() | None as cls, int(fields), int(count)] if fields | count >= 0:
                middle = start + 2 * fields
            case _:
                refuse_types()
        shape = shapes.setdefault((kind, cls, tuple(map(str, items[start:middle:2]))), len(shapes))
        data += shape, count, *numbers[start + 1 : middle : 2], *numbers[middle : middle + count]
        start = middle + count
    if start != len(items):
        refuse_damage("its nodes do not match its items")
    return list(shapes), _packed(data), items
