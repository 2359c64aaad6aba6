"""JSON Lines, read and written a batch at a time."""

from __future__ import annotations

import io
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import IO, TYPE_CHECKING, Any, TypeVar, Unpack, overload

from .. import _native
from ._errors import at_line
from ._output import is_binary, write_bytes, write_text

if TYPE_CHECKING:
    from .._native_stubs.ason import _ParseOptions

_T = TypeVar("_T")
#: Enough for the parser to release the GIL, and few enough records to stay in the CPU's cache.
_BATCH_SIZE = 256 * 1024
#: As an item of bytes, and of a str.
_LINE_FEEDS = 10, "\n"
_ONE_VALUE = str, bytes, bytearray, Mapping


@overload
def load_lines(
    file: IO[str] | IO[bytes] | io.IOBase, /, *, type: type[_T], **options: Unpack[_ParseOptions]
) -> Iterator[_T]: ...
@overload
def load_lines(
    file: IO[str] | IO[bytes] | io.IOBase,
    /,
    *,
    type: object = None,
    **options: Unpack[_ParseOptions],
) -> Iterator[Any]: ...
def load_lines(
    file: IO[str] | IO[bytes] | io.IOBase,
    /,
    *,
    type: object = None,
    **options: Unpack[_ParseOptions],
) -> Iterator[Any]:
    """An iterator over the values of an open JSON Lines file. Binary mode is the faster.

    `type` is that of one line, and the options are those of `loads`. A bad line raises once the
    values before it have been given, and the error's `lineno` says which it is.
    """
    if not hasattr(file, "readline"):
        raise TypeError(
            f"load_lines() takes an open file, not {file.__class__.__name__}; "
            "open a path, or wrap text in io.StringIO or io.BytesIO"
        )
    arguments = {"type": type, **options}
    _native.ason_parse_lines(b"", **arguments)  # bad arguments are refused now, not when iterated
    return itertools.chain.from_iterable(_parse_batches(file, arguments))


def _parse_batches(file: Any, arguments: dict[str, Any]) -> Iterator[Iterable[Any]]:
    """Of whole lines. From a pipe, it waits for no more than the line that has begun."""
    if (read := getattr(file, "read1", None)) is None:
        is_pipe = isinstance(file, io.TextIOBase) and not file.seekable()
        read = file.readline if is_pipe else file.read
    lineno = 1
    while text := read(_BATCH_SIZE):
        if text[-1] not in _LINE_FEEDS:
            text += file.readline()
        values, passed, error = _native.ason_parse_lines(text, **arguments)
        yield values
        lineno += passed
        if error is not None:
            line = text.split("\n")[passed] if isinstance(text, str) else text.split(b"\n")[passed]
            try:
                raise at_line(error, lineno, line)
            finally:
                del error, values  # or a cycle through the traceback would keep the batch
    if text is None:
        raise BlockingIOError("load_lines() needs a file that blocks")


def dump_lines(
    records: Iterable[object],
    file: IO[str] | IO[bytes] | io.IOBase,
    /,
    *,
    sort_keys: bool = False,
    default: Callable[[Any], object] | None = None,
    allow_nan: bool = False,
) -> None:
    """Writes each record as a line of JSON, into a text or binary file.

    If a record is refused, or `records` raises, the file has all the lines before it.
    """
    if not isinstance(records, (list, _native.Array)) and isinstance(records, _ONE_VALUE):
        raise TypeError(
            f"dump_lines() takes an iterable of records, not one {type(records).__name__}"
        )
    target: Any = file
    takes_bytes, rest, lineno = is_binary(target), iter(records), 1
    while True:
        text, count, is_full, error = _native.ason_write_lines(
            rest, sort_keys=sort_keys, default=default, allow_nan=allow_nan
        )
        if takes_bytes:
            write_bytes(target, text)
        else:
            write_text(target, text.decode())
        lineno += count
        if error is not None:
            try:
                raise at_line(error, lineno, "")
            finally:
                del error
        if not is_full:
            return
