"""Compilation that the first call waits for: `jit.compile`, and the eager mode."""

from __future__ import annotations

import functools
from types import FunctionType

from .. import _native
from . import JitError, _entries, _mishaps, _startup
from ._ir import Unsupported

_SUSPENDS_OR_GATHERS = 0x2AC  # the flags of code that has *args or **kwargs, or that yields


def python_functions(callee: object) -> list[FunctionType]:
    if functions := list(_startup.functions_in(callee)):
        return functions
    raise TypeError(f"a Python function, method or property is needed, not {type(callee).__name__}")


def compile_at_first_call(callee: object, *, strict: bool = False) -> None:
    _native.jit_prepare()
    for function in python_functions(callee):
        if not _startup.is_on():
            continue
        try:
            if function.__code__.co_flags & _SUSPENDS_OR_GATHERS:
                raise Unsupported("it is a generator or a coroutine, or takes *args or **kwargs")
            _entries.before_next_call(function, functools.partial(_compile, function, strict))
        except Unsupported as error:
            if strict:
                raise _refusal(function, str(error)) from None
        except Exception as error:
            _fail(function, strict, error)


def _refusal(function: FunctionType, reason: str) -> JitError:
    return JitError(f"{function.__qualname__} cannot be compiled: {reason}")


def _fail(function: FunctionType, strict: bool, error: Exception) -> None:
    _mishaps.note(error, [function])
    if strict:
        raise _refusal(function, _mishaps.describe(error)) from error


def _compile(function: FunctionType, strict: bool) -> None:
    try:
        _build(function, strict)
    except BaseException as error:
        if isinstance(error, Exception) and not strict:
            _fail(function, strict, error)
            return
        compile_at_first_call(function, strict=strict)
        if isinstance(error, Exception) and not isinstance(error, JitError):
            _fail(function, strict, error)
        raise


def _build(function: FunctionType, strict: bool) -> None:
    from . import _builds, _programs, _stored
    from ._explanation import explanation_of

    with _builds.lock:
        program = _programs.program_for(function)
        if program is not None:
            program.is_strict |= strict
            _builds.insist_on(program)
            program.is_current()
            _stored.load_for(program)
            _builds.finish_pending()
            unit = _builds.units.get(program)
            if unit is None or not unit.is_exported(program):
                _builds.start([program])
                _builds.finish_pending()
                if _startup.mode() == _startup.AUTO:
                    _builds.observe_if_guessed(program)
        if strict and (not (found := explanation_of(function)).compiled or found.lines):
            raise JitError(f"{function.__qualname__} is strict, but it needs the GIL.\n{found}")
        if program is None or program.refusal:
            _entries.remove(function)
        else:
            _builds.enter(program, always=True)
