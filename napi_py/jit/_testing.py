"""Puts functions in a chosen tier, so that tests can compare the tiers."""

from __future__ import annotations

from types import FunctionType

from . import _builds, _programs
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
