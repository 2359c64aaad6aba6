"""Frozen classes, values as keys, counters and heaps, in every tier."""

import pytest

from napi_py import FrozenError, Sendable, SendableArray, SendableMap, _native, atomic, field, heapq
from napi_py.jit import _builds, _testing

pytestmark = pytest.mark.keeps_objects


class Cell(Sendable, frozen=True, eq=True, order=True):
    x: int
    y: int = field(default=0, alias="Y")
    note: str = field(default="", compare=False)


class Even(Sendable, frozen=True):
    n: int

    def __post_init__(self):
        object.__setattr__(self, "n", self.n // 2 * 2)


def walk(count):
    counts, heap, seen, refused = SendableMap(), SendableArray(), {}, 0
    for n in range(count):
        cell = Cell(n * 7 % 5, n % 3, str(n))
        atomic.add(counts, cell, 1)
        heapq.heappush(heap, cell)
        seen[cell] = seen.get(cell, 0) + Even(n).n + (cell == Cell(0, Y=0)) + (cell < Cell(2))
        try:
            cell.x = 9
        except FrozenError:
            refused += 1
    return counts, [heapq.heappop(heap) for _ in range(count)], seen, refused


def test_every_tier_gives_the_same_answer():
    expected = repr(walk(40))
    assert expected.endswith(", 40)")
    try:
        _testing.step(walk)
        assert repr(walk(40)) == expected
        _testing.build(walk)
        assert repr(walk(40)) == expected
    finally:
        _builds.forget()


def test_native_functions_do_not_decline_values():
    counts, heap = SendableMap(), SendableArray([Cell(2)])
    assert [_native.jit_try("atomic_add", counts, Cell(1), 2) for _ in range(2)] == [2, 4]
    assert _native.jit_try("heapq_heappush", heap, Cell(1)) is None
    assert heap == [Cell(1), Cell(2)]
    assert _native.jit_try("eq", Cell(1, 2, "a"), Cell(1, 2, "b")) is True
    assert _native.jit_try("set", Cell(1), Cell(1), Cell(2)) == {Cell(1), Cell(2)}
