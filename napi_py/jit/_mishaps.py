"""Failures of the front end itself. None may reach the program, which stays interpreted."""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from types import FunctionType

_causes: weakref.WeakKeyDictionary[FunctionType, str] = weakref.WeakKeyDictionary()
#: The last one that concerned no function in particular.
general = ""


def describe(error: Exception) -> str:
    return f"the compiler failed with {error!r}"


def note(error: Exception, functions: Iterable[FunctionType] | None = None) -> None:
    global general
    if functions is None:
        general = describe(error)
    for function in functions or ():
        _causes[function] = describe(error)


def cause_for(function: FunctionType) -> str:
    return _causes.get(function, "")


def forget() -> None:
    global general
    general = ""
    _causes.clear()
