"""Conversions and operations that reach all that a value leads to. None of them recurses."""

from __future__ import annotations

import collections
import contextlib
import functools
import importlib
import operator
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeVar, overload

from .. import _native
from .._containers.keys import plain_scalar
from .._core.errors import FieldTypeError

if TYPE_CHECKING:
    import datetime
    import decimal
    import enum
    import uuid

    from _typeshed import DataclassInstance

    from .._containers.array import SendableArray
    from .._containers.buffers import SendableArrayBuffer
    from .._containers.maps import SendableMap
    from .._containers.sets import SendableSet

    _Scalar = str | bytes | float | enum.Enum | decimal.Decimal | uuid.UUID | None
    _Moment = datetime.date | datetime.time | datetime.timedelta

_T = TypeVar("_T")
_K = TypeVar("_K")
#: What `share` gives back as the same type.
_Kept = TypeVar("_Kept", bound="_Scalar | _Moment | _native.Proxy | DataclassInstance")

#: The class and `array` code of each `napi_typedarray_type`.
TYPED_ARRAYS: tuple[tuple[str, str], ...] = (
    ("Int8Array", "b"),
    ("Uint8Array", "B"),
    ("Uint8ClampedArray", "B"),
    ("Int16Array", "h"),
    ("Uint16Array", "H"),
    ("Int32Array", "i"),
    ("Uint32Array", "I"),
    ("Float32Array", "f"),
    ("Float64Array", "d"),
    ("BigInt64Array", "q"),
    ("BigUint64Array", "Q"),
)
_BY_FORMAT = {code: name for name, code in reversed(TYPED_ARRAYS)}
_BY_FORMAT |= {"l": _BY_FORMAT["q"], "L": _BY_FORMAT["Q"]}
_LONGEST_PATH = 12


def public_class(name: str) -> Any:
    return getattr(importlib.import_module("napi_py"), name)


def _shared_binary(value: Any) -> object:
    """A copy of a one-dimensional buffer of numbers; None for anything else."""
    try:
        view = memoryview(value)
    except (TypeError, ValueError):
        return None
    with view:
        name = _BY_FORMAT.get(view.format) if view.ndim == 1 else None
        if name is None or isinstance(value, bytes):
            return None
        return public_class("SendableArrayBuffer" if isinstance(value, bytearray) else name)(view)


def _as_dict(mapping: Mapping[Any, Any]) -> dict[Any, Any]:
    items = list(mapping.items())
    if len(plain := dict(items)) < len(items):
        raise ValueError(
            f"cannot share a {type(mapping).__name__} that has a key more than once; "
            "share a list of its items"
        )
    return plain


@functools.cache
def _twins() -> Any:
    """That module imports `dataclasses`."""
    return importlib.import_module("napi_py._classes.twins")


def shareable(value: Any) -> object:
    """For the extension: the list, dict, set or shared object to share in place of `value`.

    For a dataclass it gives a tuple of a Sendable class and a list of the fields' values.
    """
    if isinstance(value, _native.Proxy):
        plain = _native.unshare(value)
        if isinstance(plain, _native.Proxy):
            raise _Unshareable(value)
        value = plain
    if isinstance(value, Mapping):
        return _as_dict(value)
    if isinstance(value, collections.deque) and value.maxlen is not None:
        raise FieldTypeError(
            f"cannot share a deque with maxlen={value.maxlen}, since a SendableArray would grow "
            "past that; share list(the_deque), and call pop(0) when it is full"
        )
    if isinstance(value, list | collections.deque):
        return list(value)
    if isinstance(value, set | frozenset) and not _native.is_sendable(value):
        return set(value)
    if hasattr(type(value), "__dataclass_fields__"):
        return _twins().parts_of(value)
    if (binary := _shared_binary(value)) is not None:
        return binary
    if _native.is_sendable(value):
        return value
    if (scalar := plain_scalar(value)) is not None:
        return scalar
    with contextlib.suppress(TypeError):
        return operator.index(value)
    raise _Unshareable(value)


class _Unshareable(Exception):
    """Carries the value that `share` could not convert."""


def name_refused(value: object, refusal: BaseException) -> str:
    """For the extension: what an error should call a value that could not be shared."""
    if isinstance(refusal, _Unshareable):
        return type(value).__name__
    if isinstance(refusal, FieldTypeError):
        return f"{type(value).__name__} ({refusal})"
    raise refusal


class _Attribute(str):
    """A step of a path that is no subscript."""

    __slots__ = ()


def _written(step: object) -> str:
    return f".{step}" if isinstance(step, _Attribute) else f"[{step!r}]"


def _children(value: object) -> Iterator[tuple[object, object]]:
    if isinstance(value, _native.Proxy):
        return iter(())
    if isinstance(value, dict):
        return iter(value.items())
    if not isinstance(value, _native.Proxy) and hasattr(type(value), "__dataclass_fields__"):
        names = type(value).__dataclass_fields__  # type: ignore[attr-defined]
        return ((_Attribute(name), getattr(value, name, None)) for name in names)
    return enumerate(value) if isinstance(value, list | tuple | collections.deque) else iter(())


def _path_to(wanted: object, root: object) -> str:
    """The subscripts that lead to `wanted`; empty if it is not found."""
    seen = {id(root)}
    trail = [(None, _children(root))]
    while trail:
        for key, child in trail[-1][1]:
            if child is wanted:
                steps = [_written(step) for step, _ in trail[1:]] + [_written(key)]
                return "..." * (len(steps) > _LONGEST_PATH) + "".join(steps[-_LONGEST_PATH:])
            if id(child) not in seen:
                seen.add(id(child))
                trail.append((key, _children(child)))  # type: ignore[arg-type]
                break
        else:
            trail.pop()
    return ""


@overload
def share(value: _Kept, /) -> _Kept: ...
@overload
def share(value: list[_Kept], /) -> SendableArray[_Kept]: ...
@overload
def share(value: list[list[_Kept]], /) -> SendableArray[SendableArray[_Kept]]: ...
@overload
def share(value: list[dict[_K, _Kept]], /) -> SendableArray[SendableMap[_K, _Kept]]: ...
@overload
def share(value: list[Any] | collections.deque[Any], /) -> SendableArray[Any]: ...
@overload
def share(value: Mapping[_K, _Kept], /) -> SendableMap[_K, _Kept]: ...
@overload
def share(value: Mapping[_K, list[_Kept]], /) -> SendableMap[_K, SendableArray[_Kept]]: ...
@overload
def share(value: Mapping[_K, Any], /) -> SendableMap[_K, Any]: ...
@overload
def share(value: set[_K], /) -> SendableSet[_K]: ...
@overload
def share(value: bytearray, /) -> SendableArrayBuffer: ...
@overload
def share(value: object, /) -> Any: ...
def share(value: object, /) -> Any:
    """A deep copy of plain data in the shared heap, with its cycles and aliasing.

    A `dict` becomes a :class:`SendableMap`, a `list` a :class:`SendableArray` and a `set` a
    :class:`SendableSet`. A dataclass's instance becomes a Sendable with its fields and methods.
    What is sendable already is kept as it is.
    """
    try:
        return _native.share(value)
    except _Unshareable as error:
        (culprit,) = error.args
    path = _path_to(culprit, value)
    raise FieldTypeError(
        f"cannot share the {type(culprit).__name__}{f' at {path}' if path else ''}: it is neither "
        "sendable nor plain data; use a Sendable class, or convert it to a dict"
    )


def unpack_bits(packed: bytes, length: int) -> list[int]:
    """For the extension: the plain form of a BitVector."""
    return list(public_class("BitVector").from_bytes(packed, length))


def plain_binary(content: bytes, element_type: int) -> object:
    """For the extension: the plain form of a buffer's or view's bytes."""
    if element_type < 0:
        return bytearray(content)
    return importlib.import_module("array").array(TYPED_ARRAYS[element_type][1], content)


unshare = _native.unshare


def freeze(value: _T, /) -> _T:
    """Makes a sendable value and all that it holds read-only for good, and gives it back.

    If another call is writing to a part of it, or a writable view of a buffer is out, this raises
    :class:`ConcurrentModificationError` and changes nothing.
    """
    _native.freeze(value)
    return value


def is_frozen(value: object, /) -> bool:
    """Whether a sendable value is itself read-only. Strings, numbers and tuples always are."""
    if isinstance(value, _native.Proxy):
        return _native.is_frozen(value)
    return _native.is_sendable(value) and not isinstance(value, type)
