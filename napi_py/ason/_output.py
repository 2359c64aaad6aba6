"""Indentation, and the ways in which files take text."""

from __future__ import annotations

import codecs
import io
import json
import re
from typing import IO, Any

_MOST_SPACES = 1000
#: The usual binary files, which take all that they are given.
_BUFFERED = io.BytesIO, io.BufferedWriter, io.BufferedRandom


def indentation(indent: object) -> bytes:
    if isinstance(indent, int):
        if indent > _MOST_SPACES:
            raise ValueError(f"indent must be at most {_MOST_SPACES}, not {indent}")
        return b" " * indent
    if not isinstance(indent, str):
        raise TypeError(f"indent must be an int, a str or None, not {type(indent).__name__}")
    if indent.strip(" \t\r\n"):
        raise ValueError(f"indent must be white space, or the text would not be JSON: {indent!r}")
    return indent.encode()


def is_binary(file: IO[Any]) -> bool:
    if isinstance(file, _BUFFERED):
        return True
    try:
        file.write("")
    except TypeError:
        return True
    return False


def write_text(file: IO[str], text: str) -> None:
    """JSON files are UTF-8, and ASCII is all that another encoding is likely to share with it."""
    if not codecs.lookup(getattr(file, "encoding", None) or "utf-8").name.startswith("utf-"):
        text = re.sub(r"[^\0-\x7f]+", lambda run: json.dumps(run[0])[1:-1], text)
    file.write(text)


def write_bytes(file: IO[bytes], data: bytes | bytearray) -> None:
    if isinstance(file, _BUFFERED) or not isinstance(file, io.RawIOBase):
        file.write(data)
        return
    rest = memoryview(data)
    while rest:  # a raw file may take only a part
        if (written := file.write(rest)) is None:
            raise BlockingIOError("writing JSON needs a file that blocks")
        rest = rest[written:]
