"""Puts functions in a chosen tier, so that tests can compare the tiers; and undoes that."""

from __future__ import annotations

from types import FunctionType

from .. import _native
from . import _builds, _entries, _meanings, _mishaps, _programs, _targets
from ._programs import Program


def _program(function: FunctionType) -> Program:
    program = _programs.program_or_reason(function)
    if isinstance(program, str):
        raise ValueError(f"{function.__qualname__} cannot be compiled: {program}")
    return program


def step(function: FunctionType) -> None:
    """From now on its calls are stepped, which fills its profile."""
    with _builds.lock:
        _builds.enter(_program(function), always=True)


def build(*functions: FunctionType) -> None:
    """Gives them native code now, in one unit, from whatever profiles they have."""
    with _builds.lock:
        programs = [_program(function) for function in functions]
        _builds.finish_pending()
        _builds.start(programs)
        _builds.finish_pending()
        for program in programs:
            if program in _builds.failures:
                raise RuntimeError(_builds.failures[program])
            _builds.enter(program, always=True)


def forget() -> bool:
    """Drops all compiled code and what it holds. False if some is running, and so has been kept."""
    _native.jit_pause(True)
    try:
        with _builds.lock:
            if has_forgotten := _entries.remove_all():
                _builds.forget()
                _mishaps.forget()
                _meanings.same_target.cache_clear()
                for table in (
                    _programs.known,
                    _meanings.links,
                    _meanings.receivers,
                    _targets.by_handle,
                ):
                    table.clear()
            return has_forgotten
    finally:
        _native.jit_pause(False)
