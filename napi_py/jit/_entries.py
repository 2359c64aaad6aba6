"""Leads the calls of a Python function to its program. See python/jit/entry.h."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any

from .. import _native

if TYPE_CHECKING:
    from ._programs import Program

#: Python 3.11 ignores a function's `vectorcall`, so there its code must call the entry.
_NEEDS_PREFIX = sys.version_info < (3, 12)
_PLACEHOLDER = "\0_napi_py_entry"

#: By the address of each code that has a prefix: that code, and the one that it stands for.
_prefixed: dict[int, tuple[CodeType, CodeType]] = {}
_entered: dict[int, FunctionType] = {}


def original_code(function: FunctionType) -> CodeType:
    code = function.__code__
    return _prefixed.get(id(code), (code, code))[1]


def _first_traced_line(code: CodeType) -> int:
    """A prefix on this line shows a tracer no line of its own."""
    import dis

    steps = dis.get_instructions(code)
    next(step for step in steps if step.opname == "RESUME")
    lines = (step.positions.lineno for step in steps if step.positions)
    return next(filter(None, lines), code.co_firstlineno)


def _with_prefix(function: FunctionType, entry: object, names: tuple[str, ...]) -> CodeType:
    import ast
    import copy

    from ._fallbacks import code_in_place_of, parse_at
    from ._source import definition_of

    code = function.__code__
    definition = copy.copy(definition_of(function, code))
    own = repr(_PLACEHOLDER)
    prefix = parse_at(
        f"if {own}.real:\n"
        f" try: return {own}.__call__({', '.join(names)})\n"
        f" except: {own}.drop_frame(); raise",
        _first_traced_line(code),
    )
    definition.name = _PLACEHOLDER[1:]  # so that its own name stays a global
    first = int(ast.get_docstring(definition) is not None)
    definition.body = [*definition.body[:first], *prefix, *definition.body[first:]]
    made = code_in_place_of(code, definition, code.co_freevars)
    constants = [entry if type(c) is str and c == _PLACEHOLDER else c for c in made.co_consts]
    return made.replace(co_consts=tuple(constants), co_flags=code.co_flags)


def _entry_of(function: FunctionType) -> Any:
    code = original_code(function)
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    _entered[id(function)] = function
    return _native.jit_entry(function, names), names


def _lead_to_entry(function: FunctionType, wanted: bool) -> None:
    code = original_code(function)
    if not wanted:
        if function.__code__ is not code:
            function.__code__ = code
    elif _NEEDS_PREFIX and function.__code__ is code:
        prefixed = _with_prefix(function, *_entry_of(function))
        _prefixed[id(prefixed)] = prefixed, code
        function.__code__ = prefixed


def before_next_call(function: FunctionType, hook: Callable[[], object]) -> None:
    """On Python 3.11 it raises `Unsupported` if the function has no source."""
    entry, _ = _entry_of(function)
    if entry is not None:
        _lead_to_entry(function, True)
        entry.set(None, hook, True, False)


def install(program: Program, *, takes_python_calls: bool) -> None:
    """A host's calls take the program in any case."""
    function = program.function
    entry, _ = _entry_of(function)
    if entry is not None:
        _lead_to_entry(function, takes_python_calls)
        program.is_current()
        entry.set(program.handle, None, takes_python_calls, program.has_loop)


def remove(function: FunctionType) -> None:
    entry, _ = _entry_of(function)
    if entry is not None:
        entry.set(None, None, False, False)
        _lead_to_entry(function, False)


def has_entry(function: FunctionType) -> bool:
    return id(function) in _entered


def remove_all() -> bool:
    """False if some must stay, since compiled code is running."""
    for function in list(_entered.values()):
        remove(function)
    if has_forgotten := _native.jit_forget_entries():
        _entered.clear()
        _prefixed.clear()
    return has_forgotten
