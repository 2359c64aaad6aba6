"""ASON: JSON straight into the shared heap, and out of it."""

from __future__ import annotations

import enum
from typing import IO, TYPE_CHECKING, Any, TypeVar, overload

from .._native import dumpb, dumps, loads
from ._errors import DecodeError, EncodeError, ValidationError
from ._output import write_bytes, write_text

if TYPE_CHECKING:
    from _typeshed import SupportsRead

__all__ = [
    "BigIntMode",
    "DecodeError",
    "EncodeError",
    "ParseReturnType",
    "ValidationError",
    "dump",
    "dumpb",
    "dumps",
    "load",
    "loads",
]

_T = TypeVar("_T")


class BigIntMode(enum.IntEnum):
    """Which numbers become BigInts. Python reads a BigInt as an `int`."""

    #: ArkTS's default: integers beyond 2**53 - 1 become floats, and `-0` is `-0.0`.
    DEFAULT = 0
    #: Those integers become BigInts.
    PARSE_AS_BIGINT = 1
    #: So does every number whose value is a safe integer, `1.0` included.
    ALWAYS_PARSE_AS_BIGINT = 2
    #: The default here, as in the `json` module: like `PARSE_AS_BIGINT`, but `-0` is `0`.
    EXACT = 3


class ParseReturnType(enum.IntEnum):
    """What JSON objects become."""

    #: A `PlainObject`, whose keys are fixed. The default.
    OBJECT = 0
    #: A `SendableMap`.
    MAP = 1


@overload
def load(
    file: SupportsRead[str | bytes],
    /,
    *,
    type: type[_T],
    big_int_mode: BigIntMode | None = None,
    return_type: ParseReturnType | None = None,
) -> _T: ...
@overload
def load(
    file: SupportsRead[str | bytes],
    /,
    *,
    type: object = None,
    big_int_mode: BigIntMode | None = None,
    return_type: ParseReturnType | None = None,
) -> Any: ...
def load(
    file: SupportsRead[str | bytes],
    /,
    *,
    type: object = None,
    big_int_mode: BigIntMode | None = None,
    return_type: ParseReturnType | None = None,
) -> Any:
    """As `loads`, for the rest of an open file. Binary mode is the faster."""
    if not hasattr(file, "read"):
        raise TypeError(f"load() takes an open file, not {file.__class__.__name__}")
    return loads(file.read(), type=type, big_int_mode=big_int_mode, return_type=return_type)


def dump(
    value: object,
    file: IO[str] | IO[bytes],
    /,
    *,
    indent: int | str | None = None,
    sort_keys: bool = False,
) -> None:
    """As `dumps`, into a text or binary file. If the value is refused, nothing is written."""
    target: IO[Any] = file
    try:
        target.write("")
    except TypeError:
        write_bytes(target, dumpb(value, indent=indent, sort_keys=sort_keys))
    else:
        write_text(target, dumps(value, indent=indent, sort_keys=sort_keys))
