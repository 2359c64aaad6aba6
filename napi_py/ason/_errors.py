"""The errors of ASON, made from the properties of what the core throws."""

from __future__ import annotations

import json
from typing import Any, NoReturn

from .._core.errors import Cause, Error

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


class EncodeError(Error, TypeError, ValueError):
    """A value has no JSON form, contains itself, or is nested too deeply."""

    __module__ = "napi_py.ason"
    #: Where the value is, such as ``$.lines[3].count``.
    path: str = "$"


def refuse_text(details: _Details, text: object, refusal: BaseException | None) -> NoReturn:
    """`refusal` is what a converter or a `__post_init__` raised."""
    reason, path, position, line, column = details
    if path is None:
        # A view would keep its buffer from being resized or closed.
        doc = text if isinstance(text, str | bytes) else ""
        raise DecodeError(reason, doc, position, line, column)
    if refusal is not None and not isinstance(refusal, ValueError | TypeError):
        raise refusal
    if refusal is not None and reason.startswith("invalid "):
        reason = f"{reason} ({refusal})"
    error = ValidationError(f"{reason} at {path}")
    error.path = path
    raise error from refusal


def refuse_value(details: _Details, _value: object, _refusal: None) -> NoReturn:
    reason, path, *_ = details
    error = EncodeError(f"{reason} at {path}")
    error.path = path or "$"
    raise error
