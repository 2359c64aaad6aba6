"""The ArkTS methods of the shared prototypes, as Python methods that take Python callbacks."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any

from .. import _native

_VAR_POSITIONAL_FLAG = 4
_MOST_ARGUMENTS = 4


class Answer(enum.IntEnum):
    """What a method does with its callback's result."""

    IGNORED = 0
    TRUTH = 1
    NUMBER = 2
    VALUE = 3


def arity(function: Callable[..., object], least: int) -> int:
    """How many of ArkTS's arguments to pass: all that it requires, and `least` if it can."""
    if isinstance(function, FunctionType):
        code = function.__code__
        if code.co_flags & _VAR_POSITIONAL_FLAG and not hasattr(function, "__wrapped__"):
            return _MOST_ARGUMENTS
        if not code.co_flags & _VAR_POSITIONAL_FLAG:
            required = code.co_argcount - len(function.__defaults__ or ())
            return min(max(required, least), code.co_argcount, _MOST_ARGUMENTS)
    import inspect

    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return least
    required = sum(p.kind <= p.POSITIONAL_OR_KEYWORD and p.default is p.empty for p in parameters)
    return min(max(required, least), _MOST_ARGUMENTS)


def call_with(
    receiver: object, name: str, answer: Answer, function: Any, *rest: object, least: int = 1
) -> Any:
    """Calls a method whose first argument is a callback, be it Python's or native."""
    if isinstance(function, _native.Proxy) or not callable(function):
        return _native.call_arkts(receiver, name, function, *rest)
    call = (receiver, name, function, *rest)
    return _native.call_arkts_with(arity(function, least), answer, call)


def mapped(items: Iterable[Any], function: Callable[..., Any] | None) -> Iterable[Any]:
    """What `from` stores."""
    if function is None:
        return items
    count = arity(function, 1)
    return (function(*(item, index)[:count]) for index, item in enumerate(items))


def _named(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"ArkTS's ``{name}``."
    return function


method = _native.ArkTSMethod


def callback_method(name: str, answer: Answer) -> Callable[..., Any]:
    def calling(self: object, function: object, /, *this: object) -> Any:
        return call_with(self, name, answer, function, *this)

    return _named(name, calling)


def reducer(name: str) -> Callable[..., Any]:
    """The total stays in Python, so it need not be sendable."""

    def reducing(self: object, function: Any, /, *initial: object) -> Any:
        if isinstance(function, _native.Proxy) or not callable(function):
            return _native.call_arkts(self, name, function, *initial)
        totals = list(initial[:1])

        def step(first: object, *rest: object) -> None:
            totals[:] = [function(totals[0] if totals else first, *rest)]

        call = (self, name, step, *[None] * len(totals))
        only = _native.call_arkts_with(max(arity(function, 2), 1), Answer.IGNORED, call)
        return totals[0] if totals else only

    return _named(name, reducing)


def getter(name: str) -> Any:
    return property(lambda self: _native.get_attribute(self, name), doc=f"ArkTS's ``{name}``.")


class SequenceMethods:
    """What arrays and typed arrays have in common. `reverse` and `sort` are Python's.

    `keys`, `values` and `entries` are left out, since code takes what has them for a mapping.
    """

    __slots__ = ()

    length = getter("length")
    at = method("at")
    copyWithin = method("copyWithin")
    join = method("join")
    slice = method("slice")
    toLocaleString = method("toLocaleString")
    toString = method("toString")
    every = callback_method("every", Answer.TRUTH)
    filter = callback_method("filter", Answer.TRUTH)
    find = callback_method("find", Answer.TRUTH)
    findIndex = callback_method("findIndex", Answer.TRUTH)
    forEach = callback_method("forEach", Answer.IGNORED)
    some = callback_method("some", Answer.TRUTH)
    reduce = reducer("reduce")
    reduceRight = reducer("reduceRight")
