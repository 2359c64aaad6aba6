"""Runs a script of native functions, and the same on CPython's own containers."""

import bisect
import builtins
import collections
import enum
import heapq
import operator
from collections.abc import Iterator

import pytest
from hypothesis import strategies as st

import napi_py
from napi_py import _native

#: The heap's value for a member lasts as long as its enum, and so do the parts of that value.
keeps_members = pytest.mark.keeps_objects({"*": 30})


class Color(enum.Enum):
    RED = 1
    GREEN = 2


class Level(enum.IntEnum):
    LOW = 0
    HIGH = 1


class Word(enum.StrEnum):
    A = "a"


class Node(napi_py.Sendable):
    label: int = 0


NAN = float("nan")
ints = st.integers(-4, 9)
numbers = ints | st.sampled_from(
    [
        True,
        False,
        1.0,
        -0.0,
        2.5,
        -1e300,
        float("inf"),
        2**49,
        2**53 + 1,
        2.0**53,
        -(2**70),
        2.0**70,
    ]
)
texts = st.sampled_from(["", "a", "b", "ab", "é", "\uffff", "😀", "abcdefgh1", "abcdefgh2", "a\0"])
members = st.sampled_from([*Color, *Level, *Word])
keys = st.recursive(
    numbers | texts | members | st.none(),
    lambda inner: st.lists(inner, max_size=3).map(tuple),
    max_leaves=4,
)
bounds = st.none() | ints


def _unpack(iterable, count):
    if len(items := tuple(iterable)) != count:
        raise ValueError
    return items


def _unpack_star(iterable, before, after):
    items = list(iterable)
    if (end := len(items) - after) < before:
        raise ValueError
    return (*items[:before], items[before:end], *items[end:])


def _sort_by(items, by, reverse):
    items[:] = [items[i] for i in sorted(range(len(items)), key=by.__getitem__, reverse=reverse)]


_OPERATORS = {
    "tuple": lambda *items: items,
    "list": lambda *items: list(items),
    "set": lambda *items: set(items),
    "dict": lambda *parts: dict(zip(parts[::2], parts[1::2], strict=True)),
    "identical": operator.is_,
    "bit_or": operator.or_,
    "bit_and": operator.and_,
    "bit_xor": operator.xor,
    "getslice": lambda x, *limits: x[slice(*limits)],
    "setslice": lambda x, *rest: x.__setitem__(slice(*rest[:3]), rest[3]),
    "unpack": _unpack,
    "unpack_star": _unpack_star,
    "sort_by": _sort_by,
    "iter": iter,
    "iter_reversed": reversed,
    "iter_keys": lambda x: iter(x.keys()),
    "iter_values": lambda x: iter(x.values()),
    "iter_items": lambda x: iter(x.items()),
    "next": lambda x, _: next(x, _native.JIT_END),
}
_MODULES = {"builtin": builtins, "heapq": heapq, "bisect": bisect, "collections": collections}


def in_python(name, args):
    if name in _OPERATORS or "_" not in name:
        return (_OPERATORS.get(name) or getattr(operator, name))(*args)
    name, *names = name.split("__")
    owner, _, attribute = name.partition("_")
    given = len(args) - len(names)
    keywords = dict(zip(names, args[given:], strict=True))
    if owner in _MODULES:
        return getattr(_MODULES[owner], attribute)(*args[:given], **keywords)
    return getattr(args[0], attribute)(*args[1:given], **keywords)


def _shown(result):
    if not isinstance(result, Iterator):
        return ascii(result)
    items = []
    try:
        items.extend(result)
    except RuntimeError as error:
        items.append(error)
    return ascii(items)


def check(*steps, must=True):
    """Each step gives what CPython does, or declines: with `must`, only where CPython raises."""
    results, expected = _native.jit_script(steps), []
    for (name, *operands), result in zip(steps, results, strict=True):
        args = [expected[x[0]] if type(x) is list else x for x in operands]
        if result is not NotImplemented:
            expected.append(in_python(name, args))
            continue
        expected.append(NotImplemented)
        if must and all(arg is not NotImplemented for arg in args):
            with pytest.raises((LookupError, TypeError, ValueError, RuntimeError)):
                in_python(name, args)
    assert list(map(_shown, results)) == list(map(_shown, expected))
    return results


def steps_of(*choices, most=12):
    """Lists of steps. Each choice is a step in which strategies stand for some operands."""
    return st.lists(
        st.one_of(
            st.tuples(*(x if isinstance(x, st.SearchStrategy) else st.just(x) for x in choice))
            for choice in choices
        ),
        max_size=most,
    )


def names(text):
    return st.sampled_from(text.split())
