"""Compiled code runs a user's iterators and setters when the interpreter does."""

from typing import ClassVar

from tiers import in_each_tier

from napi_py import LayoutError, Sendable, SendableArray


class Size(Sendable):
    made: ClassVar[int] = 0
    n: int

    def __setattr__(self, name, value):
        super().__setattr__(name, abs(value))


class Width(Size):
    pass


def work(items):
    items.extend(items[-1] * 2 for _ in range(3))
    items.extend(zip((len(items) for _ in range(2)), "ab", strict=True))
    refused = 0
    try:
        Width.made = 5
    except LayoutError:
        refused += 1
    try:
        Width.made += 1
    except LayoutError:
        refused += 1
    return list(items), Size(-3).n, refused, Size.made


def test_every_tier_gives_pythons_answer():
    def observe():
        return work(SendableArray([1]))

    assert in_each_tier([work], observe, observe) == ([1, 2, 4, 8, (4, "a"), (5, "b")], 3, 2, 0)
