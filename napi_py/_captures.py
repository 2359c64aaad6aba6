"""What a function takes from outside itself, and whether every interpreter can have the same."""

from __future__ import annotations

import dis
import functools
import sys
import types
from collections.abc import Iterator
from typing import NoReturn

from . import _names
from ._errors import FieldTypeError


def _bodies(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _bodies(constant)


def global_names(function: types.FunctionType) -> list[str]:
    """The global and built-in names that it reads. It may assign to none."""
    names: dict[str, None] = {}
    for body in _bodies(function.__code__):
        steps = list(dis.get_instructions(body))
        own = {step.argval for step in steps if step.opname == "STORE_NAME"}  # of a class body
        for step in steps:
            if step.opname in ("STORE_GLOBAL", "DELETE_GLOBAL"):
                refuse(function, step.argval, "which it assigns to; use a field or a ClassVar")
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"):
                names.update({} if step.argval in own else {step.argval: None})
    return list(names)


def is_code(value: object) -> bool:
    """Whether it is a module, a class or a function, of which each interpreter has its own copy."""
    is_definition = isinstance(value, types.ModuleType | type | types.FunctionType)
    return is_definition or (callable(value) and _names.is_importable(value))


def imported_names(namespace: dict[str, object]) -> frozenset[str]:
    """The names bound by ``from ... import`` in the module that is being run in `namespace`."""
    frame: types.FrameType | None = sys._getframe(1)
    while frame is not None:
        if frame.f_globals is namespace and frame.f_code.co_name == "<module>":
            return _imported_by(frame.f_code)
        frame = frame.f_back
    return frozenset()


@functools.lru_cache(maxsize=1)
def _imported_by(module: types.CodeType) -> frozenset[str]:
    imported, assigned, previous = set[str](), set[str](), ""
    for step in dis.get_instructions(module):
        if step.opname in ("STORE_NAME", "STORE_GLOBAL"):
            (imported if previous == "IMPORT_FROM" else assigned).add(step.argval)
        if step.opname != "EXTENDED_ARG":
            previous = step.opname
    return frozenset(imported - assigned)


def refuse(function: types.FunctionType, name: str, why: str) -> NoReturn:
    raise FieldTypeError(f"sendable function {function.__qualname__} captures {name!r}, {why}")
