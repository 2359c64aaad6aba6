"""ASON: JSON straight into the shared heap, and out of it."""

from __future__ import annotations

import enum
from typing import IO, TYPE_CHECKING, Any, TypeVar, Unpack, overload

from .._native import dumpb, dumps, loads
from ._errors import DecodeError, EncodeError, ValidationError
from ._lines import dump_lines, load_lines
from ._output import is_binary, write_bytes, write_text

if TYPE_CHECKING:
    from _typeshed import SupportsRead

    from .._native_stubs.ason import _ParseOptions, _WriteOptions

__all__ = [
    "BigIntMode",
    "DecodeError",
    "EncodeError",
    "ParseReturnType",
    "ValidationError",
    "dump",
    "dump_lines",
    "dumpb",
    "dumps",
    "load",
    "load_lines",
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
    file: SupportsRead[str | bytes], /, *, type: type[_T], **options: Unpack[_ParseOptions]
) -> _T: ...
@overload
def load(
    file: SupportsRead[str | bytes], /, *, type: object = None, **options: Unpack[_ParseOptions]
) -> Any: ...
def load(
    file: SupportsRead[str | bytes], /, *, type: object = None, **options: Unpack[_ParseOptions]
) -> Any:
    """As `loads`, with its options, for the rest of an open file. Binary mode is the faster."""
    if not hasattr(file, "read"):
        raise TypeError(f"load() takes an open file, not {file.__class__.__name__}")
    return loads(file.read(), type=type, **options)


def dump(value: object, file: IO[str] | IO[bytes], /, **options: Unpack[_WriteOptions]) -> None:
    """As `dumps`, into a text or binary file. If the value is refused, nothing is written."""
    target: IO[Any] = file
    if is_binary(target):
        write_bytes(target, dumpb(value, **options))
    else:
        write_text(target, dumps(value, **options))
