# What `_native` has for JSON.
from collections.abc import Callable, Iterable
from typing import Any, TypedDict, TypeVar, Unpack, overload

from _typeshed import ReadableBuffer

from ..ason import BigIntMode, ParseReturnType

_T = TypeVar("_T")

class _ParseOptions(TypedDict, total=False):
    big_int_mode: BigIntMode | None
    return_type: ParseReturnType | None
    forbid_unknown: bool
    strict: bool
    allow_nan: bool

class _WriteOptions(TypedDict, total=False):
    indent: int | str | None
    sort_keys: bool
    default: Callable[[Any], object] | None
    allow_nan: bool

@overload
def loads(
    text: str | ReadableBuffer, /, *, type: type[_T], **options: Unpack[_ParseOptions]
) -> _T: ...
@overload
def loads(
    text: str | ReadableBuffer, /, *, type: object = None, **options: Unpack[_ParseOptions]
) -> Any: ...
def dumps(value: object, /, **options: Unpack[_WriteOptions]) -> str: ...
def dumpb(value: object, /, **options: Unpack[_WriteOptions]) -> bytes: ...
def ason_parse_lines(
    text: str | bytes, /, **arguments: object
) -> tuple[Iterable[Any], int, BaseException | None]: ...
def ason_write_lines(
    records: Iterable[object], /, **options: Unpack[_WriteOptions]
) -> tuple[bytearray, int, bool, BaseException | None]: ...
def ason_schema(types: tuple[object, ...], /) -> object: ...
def ason_set_aliases(class_and_keys: tuple[object, tuple[str, ...]], /) -> None: ...

#: The compiled schemas, by annotation.
ason_schemas: dict[object, object]
