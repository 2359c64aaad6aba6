"""Python code runs while a value is read, and `gc.get_objects()` shows it the unfinished parts."""

import enum
import gc
import weakref
from typing import NamedTuple

import pytest

from napi_py import SendableArray, share, unshare


class Spy(enum.IntFlag):
    """A union of flags that its class does not keep is read by calling the class."""

    A = 1
    B = 2

    @classmethod
    def _missing_(cls, value):
        super()._missing_(value)
        return cls._value2member_map_.pop(value)


class Pair(NamedTuple):
    first: object
    second: object


@pytest.fixture
def on_read(monkeypatch):
    """Makes each read of `Spy.A | Spy.B` call a function."""
    usual = enum.EnumType.__call__

    def install(hook):
        def call(cls, *args, **named):
            if cls is Spy:
                hook()
            return usual(cls, *args, **named)

        monkeypatch.setattr(enum.EnumType, "__call__", call)

    gc.disable()  # A chance collection would untrack a tuple that holds only text and Nones so far.
    yield install
    gc.enable()


BOTH = Spy.A | Spy.B
MARK = "half made"


def holds_mark(container):
    return any(type(item) is str and item == MARK for item in gc.get_referents(container))


def marked(kind):
    return [o for o in gc.get_objects() if issubclass(type(o), kind) and holds_mark(o)]


@pytest.mark.parametrize(
    "value",
    [[MARK, BOTH, 3], (MARK, BOTH, 3), (MARK, (4, 5), BOTH, 3), Pair((MARK, BOTH, 3), [6])],
)
def test_an_unfinished_list_or_tuple_can_be_read(value, on_read):
    shared, seen = SendableArray([share(value)]), set()
    on_read(lambda: seen.update(str(item) for found in marked(list | tuple) for item in found))
    assert unshare(shared) == [value]
    assert len(shared[0]) == len(value)
    assert MARK in seen


def test_an_unfinished_list_can_be_emptied(on_read):
    shared = share([MARK, 0.5, BOTH, *range(1000)])
    on_read(lambda: [found.clear() for found in marked(list) if found[:2] == [MARK, 0.5]])
    assert unshare(shared) == [BOTH, *range(1000)]


def test_a_cycle_through_a_tuple_is_freed_after_a_collection_during_the_read(on_read):
    inner = {}
    inner["cycle"] = BOTH, (BOTH, inner)
    shared = share(inner)
    on_read(gc.collect)
    copy = unshare(shared)
    copy["witness"] = set()
    witness = weakref.ref(copy["witness"])
    del copy
    gc.collect()
    assert witness() is None
