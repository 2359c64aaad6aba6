"""Programs: lowered functions, with what each of their instructions has met."""

from __future__ import annotations

import ast
import functools
import operator
import sys
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from .. import _native
from . import JitError, _fallbacks, _meanings, _mishaps, _sorts, _updates
from ._entries import original_code
from ._ir import Constant, Instruction, Op, Operand, Unsupported
from ._lowering import lower
from ._source import Definition, definition_of
from ._targets import Link

_MOST_PROGRAMS = 8192
#: If CPython does more than one instruction in so many, the interpreter is as quick.
_STEPS_PER_CALL_BACK = 16
_CALL_BACKS_PER_DELEGATION = 12
#: The rest of the standard library works on Python's own objects, so compiling it gains nothing.
_COMPILED_LIBRARY = frozenset({"heapq", "bisect", "colorsys"})
_PLAINLY, _BY_NAME, _UNBOUND, _TO_UPDATE = range(4)  # the forms of call in python/jit/program.h


class Seen(NamedTuple):
    """What one instruction has met. The first four are sorts."""

    result: int = 0
    first: int = 0
    second: int = 0
    third: int = 0
    python_count: int = 0
    needs_roots: bool = False


class Profile(NamedTuple):
    """What a program had met at one moment. Both lists are by instruction."""

    seen: list[Seen]
    receivers: list[list[_meanings.Receiver]]
    unstable: frozenset[int]
    #: Whether code that was built from guesses has run, which leaves no trace in the profile.
    is_partial: bool

    @property
    def has_run(self) -> bool:
        return any(each.result & ~_sorts.UNBOUND for each in self.seen)


class Site:
    """One instruction. The extension calls its methods."""

    def __init__(self, program: Program, position: int, instruction: Instruction) -> None:
        self.program, self.position, self.instruction = program, position, instruction
        self.meanings: dict[int, tuple[_meanings.Receiver, Link]] = {}
        self.link = program.link_to(instruction.name) if instruction.op == Op.GLOBAL else None

    def learn(self, sort: int, sample: object) -> None:
        if (receiver := _meanings.receiver_like(1 << sort, sample)) is not None:
            self.add(receiver)

    def add(self, receiver: _meanings.Receiver) -> None:
        if id(receiver.key) not in self.meanings:
            link = _meanings.link_for(self.instruction, receiver)
            # First, or another thread could find no meaning, and store a `+=` with no condition.
            _native.jit_add_meaning(self.program.handle, self.position, receiver.key, link)
            self.meanings[id(receiver.key)] = receiver, link

    def fallback(self, form: int) -> Callable[..., object]:
        instruction = self.instruction
        fallback, count = instruction.fallback, len(instruction.operands)
        if form == _TO_UPDATE:
            return self._updater()
        if instruction.op == Op.CALL:
            count -= instruction.has_receiver and form != _UNBOUND
            arguments = [f"a{index}" for index in range(1, count)]
            for back, name in enumerate(reversed(instruction.keywords), 1):
                arguments[-back] = f"{name}={arguments[-back]}"
            callee = f"a0.{instruction.name}" if form == _BY_NAME else "a0"
            fallback = f"return {callee}({', '.join(arguments)})"
        if fallback is None:
            raise MemoryError  # such an instruction fails for no other reason
        if not isinstance(fallback, str):
            return fallback
        return _fallbacks.stub(self.program.function, instruction.frames[-1], count, fallback)

    def _updater(self) -> Callable[..., object]:
        each = self.instruction
        if not each.statement:
            return _updates.end_compute
        statement = _fallbacks.stub(self.program.function, each.frames[-1], 3, each.statement)
        return _updates.by_statement(statement, is_item=each.op == Op.ITEM_BACK)

    @functools.cached_property
    def trace(self) -> Callable[[BaseException], BaseException]:
        frames = () if self.program.is_generated else self.instruction.frames
        is_bare_raise = self.instruction.fallback == "raise"
        return _fallbacks.tracer(frames, self.program.function.__globals__, is_bare_raise)

    def refuse_the_gil(self) -> None:
        name, line = self.program.function.__qualname__, self.instruction.line
        raise JitError(f"{name} is strict, but line {line} needed the GIL; see jit.explain({name})")


class Program:
    def __init__(self, function: FunctionType, code: CodeType, definition: Definition) -> None:
        self.function, self.code, self.definition = function, code, definition
        self.defaults, self.keyword_defaults = function.__defaults__, function.__kwdefaults__
        self.parameter_count = code.co_argcount + code.co_kwonlyargcount
        self.is_generated = code.co_filename == "<generated>"
        self.body = lower(function, code, definition)
        instructions = self.body.instructions
        self.has_loop = any(each.op == Op.LOOP for each in instructions)
        #: Why it is turned off, if it is.
        self.refusal = ""
        self.is_strict = self.is_native = self.has_been_guessed = False
        self._work_before = 0, 0
        self.prefixed_code: CodeType | None = None
        #: What an earlier process saw.
        self.stored: list[Seen] | None = None
        #: The instructions at which quick code has failed for no reason that the profile shows.
        self.unstable: set[int] = set()

        declarations = (n for n in ast.walk(definition) if isinstance(n, ast.Global | ast.Nonlocal))
        self._assigned = {name for node in declarations for name in node.names}
        self.variables: dict[str, Link] = {}
        operands = [operand for each in instructions for operand in each.operands]
        values = {id(o.value): o.value for o in operands if isinstance(o, Constant)}
        self.constants = {key: _native.jit_link_constant(value) for key, value in values.items()}
        self._indices = {key: ~index for index, key in enumerate(values)}
        self.sites = [Site(self, position, each) for position, each in enumerate(instructions)]
        self.handle = _native.jit_program(
            function,
            code,
            self.defaults,
            self.keyword_defaults,
            tuple(map(self._row, self.sites)),
            tuple(self.constants.values()),
            tuple(values.values()),
            len(operands),
            self.parameter_count,
            len(self.body.variables),
            self.body.register_count + max(len(each.operands) for each in instructions),
            self.body.may_store,
        )

    def link_to(self, name: str) -> Link:
        """What the function assigns itself is always read under the GIL, to keep `+=` whole."""
        if name not in self.variables:
            function: Any = self.function
            cell = _fallbacks.cells_of(function).get(name)
            holder = function.__globals__ if cell is None else cell
            built_in = function.__builtins__ if type(holder) is dict else None
            self.variables[name] = _native.jit_link_variable(
                holder, name, built_in, name in self._assigned
            )
        return self.variables[name]

    def _index(self, operand: Operand) -> int:
        is_constant = isinstance(operand, Constant)
        return self._indices[id(operand.value)] if is_constant else self.body.index(operand)  # type: ignore[union-attr, arg-type]

    def _row(self, site: Site) -> tuple[object, ...]:
        each, instructions = site.instruction, self.body.instructions
        yes, no = [*(label.position for label in each.labels), -1, -1][:2]
        # Nothing can tell if a method is looked up only by the call that comes straight after.
        may_defer = (
            each.op == Op.METHOD
            and each.after is None
            and instructions[site.position + 1].operands[:1] == (each.target,)
        )
        return (
            site,
            each.op,
            sys.intern(each.name),
            -1 if each.target is None else self._index(each.target),
            len(self.body.variables) + each.height,
            yes,
            no,
            -1 if each.handler is None else each.handler.position,
            tuple(map(self._index, each.operands)),
            each.native,
            site.link,
            each.has_receiver,
            may_defer,
            each.op == Op.APPLY and bool(each.name),
            each.is_exceptional,
            bool(each.keywords),
            each.is_optional,
        )

    def is_current(self) -> bool:
        """Tells the extension of any change. False if it is off, or its function has changed."""
        code = self.function.__code__
        if code is not self.code and original_code(self.function) is self.code:
            self.prefixed_code = code
        return _native.jit_configure(
            self.handle, not self.refusal, self.is_strict, self.prefixed_code
        )

    def profile(self) -> Profile:
        live = _native.jit_profile(self.handle)
        pairs = zip(live, self.stored or live, strict=True)
        return Profile(
            [Seen._make(map(operator.or_, *pair)) for pair in pairs],
            [[each for each, _ in list(site.meanings.values())] for site in self.sites],
            frozenset(self.unstable),
            self.has_been_guessed,
        )

    def take_up(self, profile: Profile) -> None:
        """Adds what an earlier process saw."""
        self.stored = profile.seen
        self.unstable |= profile.unstable
        self.has_been_guessed |= profile.is_partial
        for site, receivers in zip(self.sites, profile.receivers, strict=True):
            for receiver in receivers:
                site.add(receiver)

    @property
    def steps(self) -> int:
        """How many instructions have been run with no native code."""
        return _native.jit_counts(self.handle)[1]

    def _work(self) -> tuple[int, int]:
        """Its steps, and the cost of those that CPython has done."""
        _, steps, python_steps = _native.jit_counts(self.handle)
        pairs = zip(self.body.instructions, _native.jit_profile(self.handle), strict=True)
        delegated = sum(Seen._make(seen).python_count for each, seen in pairs if each.is_delegated)
        return steps, python_steps + delegated * _CALL_BACKS_PER_DELEGATION

    def has_mostly_called_back(self) -> bool:
        """Since this was last true."""
        work = self._work()
        steps, call_backs = map(operator.sub, work, self._work_before)
        if is_so := steps > 1000 and call_backs * _STEPS_PER_CALL_BACK > steps:
            self._work_before = work
        return bool(is_so)


#: By the address of the function, which each holds. One that cannot be compiled has its reason.
known: dict[int, Program | tuple[FunctionType, CodeType, str]] = {}


def add_generated(function: FunctionType, definition: Definition) -> None:
    known[id(function)] = Program(function, function.__code__, definition)


def _lowered(function: FunctionType, code: CodeType) -> Program:
    package = str(function.__globals__.get("__name__")).partition(".")[0]
    is_standard = package in sys.stdlib_module_names and code.co_filename.startswith(_LIBRARY)
    if package == "napi_py" or (is_standard and package not in _COMPILED_LIBRARY):
        raise Unsupported(f"it belongs to {package}")
    return Program(function, code, definition_of(function, code))


_LIBRARY = ("<frozen ", str(ast.__file__).rpartition("/")[0])


def program_or_reason(function: FunctionType) -> Program | str:
    found = known.get(id(function))
    code = original_code(function)
    if (
        isinstance(found, Program)
        and found.code is code
        and found.defaults is function.__defaults__
        and found.keyword_defaults is function.__kwdefaults__
    ):
        return found
    if isinstance(found, tuple) and found[1] is code:
        return found[2]
    if len(known) >= _MOST_PROGRAMS:
        return f"{_MOST_PROGRAMS} functions have been compiled already"
    try:
        program = known[id(function)] = _lowered(function, code)
    except Unsupported as error:
        reason = f"{error} (line {error.line})" if error.line else str(error)
        known[id(function)] = function, code, reason
        return reason
    except Exception as error:
        reason = _mishaps.describe(error)
        if not isinstance(error, RecursionError | MemoryError):  # which may not happen again
            known[id(function)] = function, code, reason
        _mishaps.note(error, [function])
        return reason
    return program


def program_for(function: object) -> Program | None:
    found = program_or_reason(function) if type(function) is FunctionType else None
    return found if isinstance(found, Program) else None
