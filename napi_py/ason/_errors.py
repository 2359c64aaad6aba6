"""The errors of ASON, made from the properties of what the core throws."""

from __future__ import annotations

import json
from typing import Any, NoReturn

from .. import _native
from .._core.errors import Cause, Error

_USE_LOAD_LINES = " (for JSON Lines, use load_lines)"
_USE_LOAD = " (for one value on several lines, use load)"
_Details = tuple[str, str | None, int, int, int]


class DecodeError(Error, json.JSONDecodeError):
    """The text is not JSON. `msg`, `lineno`, `colno` and `pos` say why and where."""

    __module__ = "napi_py.ason"
    cause = Cause.SYNTAX

    def __init__(self, msg: str, doc: Any, pos: int, lineno: int, colno: int) -> None:
        ValueError.__init__(self, f"{msg} at line {lineno}, column {colno}")
        self.msg, self.doc, self.pos, self.lineno, self.colno = msg, doc, pos, lineno, colno

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.msg, "", self.pos, self.lineno, self.colno)


class ValidationError(Error, ValueError):
    """The text is JSON, but not of the type that was asked for."""

    __module__ = "napi_py.ason"
    cause = Cause.FIELD_TYPE
    #: Where the value is, such as ``$.lines[3].count``.
    path: str = "$"
    #: Its line, in JSON Lines.
    lineno: int | None = None


class EncodeError(Error, TypeError, ValueError):
    """A value has no JSON form, contains itself, or is nested too deeply."""

    __module__ = "napi_py.ason"
    #: Where the value is, such as ``$.lines[3].count``.
    path: str = "$"
    #: Its line, in JSON Lines.
    lineno: int | None = None


def _as_bytes(text: Any) -> bytes:
    return text.encode(errors="replace") if isinstance(text, str) else bytes(text)


def at_line(error: BaseException, lineno: int, line: str | bytes) -> BaseException:
    """What to raise for an error that one line of JSON Lines has caused."""
    if isinstance(error, DecodeError) and line:
        reason = error.msg.replace("the end of the text", "the end of the line")
        content = _as_bytes(line).strip()
        if lineno == 1 and content in (b"[", b"{"):
            reason += _USE_LOAD
        elif reason.startswith("expected the end of the line") and b"\r" in content:
            reason += " (a lone CR ends no line; open the file in text mode)"
        return DecodeError(reason, line, error.pos, lineno, error.colno)
    if isinstance(error, ValidationError | EncodeError) and error.lineno is None:
        error.lineno, error.args = lineno, (f"{error} in line {lineno}",)
    return error


def _is_lines(text: Any) -> bool:
    """Whether its first line is a whole value, and more values follow."""
    if text is None:
        return False
    first, _, rest = _as_bytes(text).lstrip().partition(b"\n")
    second = rest.lstrip().partition(b"\n")[0]
    return bool(second) and all(
        _native.ason_parse_lines(line, allow_nan=True)[2] is None for line in (first, second)
    )


def refuse_text(details: _Details, text: object, refusal: BaseException | None) -> NoReturn:
    """`refusal` is what a converter or a `__post_init__` raised."""
    reason, path, position, line, column = details
    if path is None:
        if reason.startswith("expected the end of the text") and _is_lines(text):
            reason += _USE_LOAD_LINES
        elif reason.endswith("which JSON does not have"):
            reason += " (allow_nan=True takes it)"
        # A view would keep its buffer from being resized or closed.
        doc = text if isinstance(text, str | bytes) else ""
        raise DecodeError(reason, doc, position, line, column)
    if refusal is not None and not isinstance(refusal, ValueError | TypeError):
        raise refusal
    if refusal is not None and reason.startswith("invalid "):
        reason = f"{reason} ({refusal})"
    advice = _USE_LOAD_LINES if path == "$" and _is_lines(text) else ""
    error = ValidationError(f"{reason} at {path}{advice}")
    error.path = path
    raise error from refusal


def refuse_value(details: _Details, _value: object, refusal: BaseException | None) -> NoReturn:
    """`refusal` is what `default` raised."""
    if refusal is not None:
        raise refusal
    reason, path, *_ = details
    error = EncodeError(f"{reason} at {path}")
    error.path = path or "$"
    raise error
