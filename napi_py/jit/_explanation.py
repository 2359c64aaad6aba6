"""`jit.explain`."""

from __future__ import annotations

from types import FunctionType
from typing import NamedTuple

from .. import _native
from . import _builds, _mishaps, _programs, _sorts, _startup, _toolchain
from ._emit.unit import Unit
from ._emit.writer import Writer
from ._ir import Op
from ._programs import Program
from ._requests import python_functions

_FOREIGN_OPERAND = "it works on a Python object; use a shared one, or make it inside the function"
_DECLINED = "CPython had to do it for the values that it met, such as an int past 128 bits"


class Line(NamedTuple):
    """A line that needs the GIL."""

    #: The function that has it, which may be one that is called.
    function: str
    number: int
    #: It ends with a remedy.
    reason: str


class Explanation(NamedTuple):
    name: str
    #: Whether it has native code.
    compiled: bool
    state: str
    lines: tuple[Line, ...] = ()

    def __str__(self) -> str:
        shown = [f"{self.name}: {self.state}"]
        for line in self.lines:
            where = "" if line.function == self.name else f" of {line.function}"
            shown.append(f"  line {line.number}{where} needs the GIL: {line.reason}")
        return "\n".join(shown)


def explanation_of(callee: object) -> Explanation:
    _native.jit_prepare()
    function: FunctionType = python_functions(callee)[0]
    name = function.__qualname__
    if not _startup.is_on():
        return Explanation(
            name, False, "interpreted: NAPI_PY_JIT is off, or this is a subinterpreter"
        )
    with _builds.lock:
        program = _programs.program_or_reason(function)
        if isinstance(program, str):
            return Explanation(name, False, f"interpreted: {program}")
        unit = _builds.units.get(program)
        is_compiled = unit is not None and _builds.is_alive(unit)
        try:
            writers = list(Unit([program], Program.profile).writers.values())
        except Exception as error:
            _mishaps.note(error, [function])
            writers = []
        lines = {line[:2]: line for writer in writers for line in _lines_of(writer)}
        state = "compiled" if is_compiled else _state_of(program)
    return Explanation(name, is_compiled, state, tuple(lines.values()))


def _state_of(program: Program) -> str:
    if _builds.is_building(program):
        return "being compiled"
    failure = _builds.failures.get(program) or _mishaps.cause_for(program.function)
    if reason := failure or _toolchain.missing_compiler():
        return f"interpreted: {reason}"
    if program in _builds.turned_away and program not in _builds.units:
        return f"interpreted: {_builds.CALLS_BACK}"
    if program in _builds.units:
        return "not compiled at present: something that it uses has been rebound or patched"
    if _mishaps.general:
        return f"interpreted: {_mishaps.general}"
    return "interpreted: it has not been hot yet; jit.compile does not wait for that"


def _lines_of(writer: Writer) -> list[Line]:
    lines = []
    for position, instruction in enumerate(writer.body.instructions):
        seen, reason = writer.profile[position], writer.reasons.get(position)
        if instruction.is_exceptional or writer.program.is_generated:
            continue
        if reason is None and seen.python_count and seen.result & ~_sorts.UNBOUND:
            operands = seen.first | seen.second | seen.third
            if instruction.op in (Op.CALL, Op.METHOD):
                called = f".{instruction.name}()" if instruction.name else "something"
                reason = (
                    f"it calls {called}, which CPython had to run; call it outside the hot loop"
                )
            else:
                reason = _FOREIGN_OPERAND if operands & _sorts.FOREIGN else _DECLINED
        if reason is not None:
            lines.append(Line(writer.program.function.__qualname__, instruction.line, reason))
    return lines
