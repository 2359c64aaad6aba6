# What `_native` has for JSON.
from typing import Any, TypeVar, overload

from _typeshed import ReadableBuffer

from ..ason import BigIntMode, ParseReturnType

_T = TypeVar("_T")

@overload
def loads(
    text: str | ReadableBuffer,
    /,
    *,
    type: type[_T],
    big_int_mode: BigIntMode | None = None,
    return_type: ParseReturnType | None = None,
) -> _T: ...
@overload
def loads(
    text: str | ReadableBuffer,
    /,
    *,
    type: object = None,
    big_int_mode: BigIntMode | None = None,
    return_type: ParseReturnType | None = None,
) -> Any: ...
def dumps(value: object, /, *, indent: int | str | None = None, sort_keys: bool = False) -> str: ...
def dumpb(
    value: object, /, *, indent: int | str | None = None, sort_keys: bool = False
) -> bytes: ...
def ason_schema(types: tuple[object, ...], /) -> object: ...

#: The compiled schemas, by annotation.
ason_schemas: dict[object, object]
