"""The keys that the heap cannot judge alone. A key is found if a dict would find it, or refused."""

from __future__ import annotations

import enum
import operator
from collections.abc import Iterable
from typing import Any, NoReturn

from .. import _native

_SCALARS = str, bytes, int, float
#: The core's MAX_KEY_DEPTH.
_DEEPEST_KEY = 1000
#: More than any float has. A short text such as 1e999999999 must not be written out.
MOST_TWIN_DIGITS = 1000
#: The modules whose numbers compare by value, and those whose sendable values the heap compares.
_NUMBER_MODULES = "builtins", "fractions", "numpy"
_VALUE_MODULES = "builtins", "datetime", "decimal", "uuid"


def plain_scalar(value: Any) -> object:
    """The str, bytes, int or float in an instance of a subclass, or else None."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bytes):
        return bytes(memoryview(value))
    if isinstance(value, float):
        return float.__float__(value)
    return int.__index__(value) if isinstance(value, int) else None


def _comparer(key: object) -> type:
    """The class whose `__eq__` the key uses."""
    return next(cls for cls in type(key).__mro__ if "__eq__" in vars(cls))


def _refuse(key: object) -> NoReturn:
    remedy = "use a tuple of the values that it compares"
    if isinstance(key, _native.Record) and not hasattr(key, "__len__"):
        remedy += ", or a class with frozen=True, eq=True and no __eq__ of its own"
    if isinstance(key, _native.Proxy):
        remedy += ", or napi_py.arkts(container) to look it up by identity"
    raise TypeError(
        f"a {type(key).__name__} cannot be a key of a shared map or set, which would ignore its "
        f"__eq__; {remedy}"
    )


def _check_number(number: Any, is_stored: bool) -> None:
    """Looking for a NaN is right as it is, since Python stores none."""
    is_float = type(number) is float
    if is_stored and (number != number if is_float else number.is_nan()):
        raise TypeError(
            "a NaN cannot be a key of a shared map or set, nor a part of one: Python tells NaNs "
            "apart by identity, which they lack in the shared heap; use None instead"
        )
    is_long = not is_float and number.adjusted() >= MOST_TWIN_DIGITS and not number.is_zero()
    if is_long and number == number.to_integral_value():
        raise TypeError(
            f"a whole Decimal of over {MOST_TWIN_DIGITS:,} digits cannot be a key of a shared map "
            "or set, which would not match it with the equal int; use int(key)"
        )


def check_key(key: object, is_stored: bool = False) -> None:
    """Refuses a sendable key that Python and the heap would compare differently."""
    waiting = [(key, 0)]
    #: Each part, so that its id stays its own, and the greatest depth at which it was met.
    seen: dict[int, tuple[object, int]] = {}
    while waiting:
        part, depth = waiting.pop()
        comparer = _comparer(part)
        if type(part) is float or type(part).__module__ == "decimal":
            _check_number(part, is_stored)
        if comparer in (object, _native.Proxy, *_SCALARS):
            continue
        if seen.get(id(part), (part, -1))[1] >= depth:
            continue
        if isinstance(part, _native.Proxy):
            if (fields := _native.key_parts(part, vars(comparer)["__eq__"])) is None:
                _refuse(part)
            if depth >= _DEEPEST_KEY:
                raise RecursionError(f"a key may nest values at most {_DEEPEST_KEY} deep")
            seen[id(part)] = part, depth
            waiting += [(field, depth + 1) for field in fields]
            continue
        if isinstance(part, enum.Enum) or comparer.__module__ not in _VALUE_MODULES:
            _refuse(part)
        if isinstance(part, tuple | frozenset):
            seen[id(part)] = part, depth
            waiting += [(item, depth + 1) for item in part]


def _equal_number(key: Any) -> object:
    if hasattr(key, "__index__"):
        return operator.index(key)
    if key != key:
        return float("nan")
    if key.imag:
        return NotImplemented
    for convert in float, int:
        try:
            if (number := convert(key.real)) == key:
                return number
        except OverflowError:
            continue
    _refuse(key)  # it may still equal a Decimal


def _equal_items(items: Iterable[Any], cls: type) -> object:
    equals = [equal_key(item) for item in items]
    return NotImplemented if any(item is NotImplemented for item in equals) else cls(equals)


def equal_key(key: Any) -> object:
    """The sendable key that equals `key`, or `NotImplemented` if none can."""
    if _native.is_sendable(key):
        check_key(key)
        return key
    comparer = _comparer(key)
    if comparer in (tuple, frozenset, set):
        return _equal_items(key, tuple if comparer is tuple else frozenset)
    hash(key)
    if comparer in (object, _native.Proxy, range):
        return NotImplemented
    if comparer.__module__ in _NUMBER_MODULES:
        if (scalar := plain_scalar(key)) is not None:
            return scalar
        if hasattr(key, "imag") and getattr(getattr(key, "dtype", None), "kind", "f") in "biufc":
            return _equal_number(key)
    _refuse(key)


def refuse_merge(source: Iterable[object]) -> NoReturn:
    """For the extension: two of a dict's or a set's keys have become one."""
    first_of = _native.share({})
    clash = ""
    for position, key in enumerate(source):
        if first_of.setdefault(key, position) != position:
            clash = f", as two like {key!r} would"
            break
    raise ValueError(f"cannot share keys that would become one{clash}; merge or replace them first")
