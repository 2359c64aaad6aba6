"""Writes the C of one program: its registers, its guards and exits, and its safepoints.

The code covers what the profile has seen. A failed guard leaves by the current exit, from which the
extension steps on. One exit serves until something happens that must not be repeated.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from .. import _sorts
from .._flow import live_registers
from .._ir import Constant, Instruction, Op, Operand
from .._meanings import Receiver
from .._programs import Program, Seen, Site
from .values import CONSTANT_FORM, Form, Value, form_for, unboxed, variable_name

if TYPE_CHECKING:
    from .unit import Unit

State = dict[int, Value]

#: Stands for a line until all of a function's memos of spans are known.
_FORGET_SPANS = "forget spans"

_KINDS = {
    _sorts.STR: "ark_kind_string",
    _sorts.TUPLE: "KIND_JIT_TUPLE",
    _sorts.LIST: "KIND_JIT_LIST",
    _sorts.DICT: "KIND_JIT_DICT",
    _sorts.SET: "KIND_JIT_SET",
    _sorts.DEQUE: "KIND_JIT_DEQUE",
    _sorts.CURSOR: "KIND_JIT_CURSOR",
    _sorts.RECORD: "ark_kind_object",
    _sorts.CODED: "ark_kind_coded",
}
_SHAPES = {
    _sorts.ARRAY: "array",
    _sorts.SHARED_SET: "set",
    _sorts.SHARED_TUPLE: "tuple",
    **{_sorts.FIRST_TYPED << n: f"typed[{n}]" for n in range(len(_sorts.TYPED_NAMES))},
}


def sort_test(word: str, sort: int) -> str | None:
    """C that tells whether a word is of just this sort, if that is quick."""
    if sort in _KINDS:
        return f"value_is({word}, {_KINDS[sort]})"
    if sort in _SHAPES:
        return f"jit_has_shape({word}, jit_shapes.{_SHAPES[sort]})"
    tests = {
        _sorts.NONE: f"{word} == VALUE_NULL",
        _sorts.BOOL: f"value_is_boolean({word})",
        _sorts.FLOAT: f"value_is_double({word})",
        _sorts.MAP: f"jit_is_map({word})",
    }
    return tests.get(sort)


class Exit(NamedTuple):
    label: str
    position: int
    state: State
    #: The register that the instruction before has written.
    fresh: int
    #: The instructions that leave by it.
    users: set[int]


class Writer:
    def __init__(self, unit: Unit, program: Program, name: str) -> None:
        self.unit, self.program, self.name, self.body = unit, program, name, program.body
        self.met = unit.profile_of(program)
        self.profile, self.has_profile = self.met.seen, self.met.has_run
        self.is_recursive = False
        kept = self._registers_that_keep_objects()
        self.live = [mask | kept for mask in live_registers(self.body)] + [0]
        #: What is known at the start of each block.
        self.entries: dict[int, State] = {}
        self.begin_pass()

    def begin_pass(self) -> None:
        self.lines: list[str] = []
        self.declared: dict[str, str] = {}
        self.exits: list[Exit] = []
        self.state: State = {}
        self.current_exit: Exit | None = None
        self.position = self.resume_at = 0
        self.fresh = -1
        self.has_safepoints = False
        #: By the C of a typed array, the name of the memo of its span.
        self.span_memos: dict[str, str] = {}
        #: Its instructions, with those of the callees that are inlined.
        self.size = len(self.body.instructions)
        self.results: list[Value] = []
        #: Why Python does these instructions, where that is plain from the code.
        self.reasons: dict[int, str] = {}
        #: Those that lead to a `raise`.
        self.raising: set[int] = set()

    def _registers_that_keep_objects(self) -> int:
        """A variable keeps a Python object alive until the function ends, as in the interpreter."""
        mask = 0
        for position, instruction in enumerate(self.body.instructions):
            target, seen = instruction.target, self.profile[position]
            may_be_foreign = seen.result & _sorts.FOREIGN or not self.is_profiled_at(position)
            if target is not None and not target.is_temporary and may_be_foreign:
                mask |= 1 << target.number
        return mask

    def is_profiled_at(self, position: int) -> bool:
        """Whether the profile speaks for the instruction, if only to say that it has not run."""
        return self.has_profile and (not self.met.is_partial or self.profile[position].result != 0)

    @property
    def is_profiled(self) -> bool:
        return self.is_profiled_at(self.position)

    @property
    def site(self) -> Site:
        return self.program.sites[self.position]

    @property
    def instruction(self) -> Instruction:
        return self.body.instructions[self.position]

    @property
    def seen(self) -> Seen:
        return self.profile[self.position]

    @property
    def is_unstable(self) -> bool:
        return self.position in self.met.unstable

    @property
    def may_decline(self) -> bool:
        """Whether this instruction's native function is known to leave work to the extension."""
        return bool(self.seen.python_count or self.seen.needs_roots or self.is_unstable)

    def has_run(self, position: int) -> bool:
        instruction = self.body.instructions[position]
        if self.is_profiled_at(position):  # UNBOUND is also the result of whatever raises
            return self.profile[position].result > (
                0 if instruction.op == Op.MOVE else _sorts.UNBOUND
            )
        return instruction.op == Op.BOUND or not instruction.is_exceptional

    def line(self, text: str) -> None:
        self.lines.append(text)

    @contextlib.contextmanager
    def braces(self, head: str) -> Iterator[None]:
        """What is learnt inside is forgotten after."""
        state = dict(self.state)
        self.line(f"{head} {{")
        yield
        self.line("}")
        self.state = state

    def local(self, form: Form, text: str | None = None, c_type: str | None = None) -> str:
        name = f"t{len(self.declared)}"
        self.declared[name] = c_type or form.value[0]
        if text is not None:
            self.line(f"{name} = {text};")
        return name

    def value_of(self, operand: Operand) -> Value:
        if isinstance(operand, Constant):
            return self.unit.constant(self.program.constants[id(operand.value)])
        return self.state[self.body.index(operand)]

    def operands(self) -> list[Value]:
        return [self.value_of(operand) for operand in self.instruction.operands]

    def likely(self, value: Value, index: int) -> int:
        """The sorts that the instruction's operand at `index` is expected to have."""
        if self.is_unstable:
            return value.sorts
        if self.is_profiled and index < 3:
            guess = self.seen[1 + index]
        else:
            guess = value.hint.sorts if value.hint else 0
        return value.sorts & guess or value.sorts

    def alive(self, position: int) -> State:
        mask = self.live[position]
        return {index: value for index, value in self.state.items() if mask >> index & 1}

    def new_exit(self, position: int, state: State, fresh: int = -1) -> Exit:
        self.exits.append(Exit(f"exit{len(self.exits)}", position, state, fresh, set()))
        return self.exits[-1]

    def leave(self) -> str:
        """The C statement that gives up."""
        if self.current_exit is None:
            self.current_exit = self.new_exit(
                self.resume_at, self.alive(self.resume_at), self.fresh
            )
        self.current_exit.users.add(self.position)
        return f"goto {self.current_exit.label};"

    def guard(self, condition: str) -> None:
        self.line(f"if (UNLIKELY(!({condition}))) {self.leave()}")

    def raise_if(self, condition: str) -> None:
        handler = self.instruction.handler
        needed = self.alive(handler.position) if handler else {}
        self.line(f"if (UNLIKELY({condition})) goto {self.new_exit(self.position, needed).label};")

    def commit(self) -> None:
        """From here on, the instruction must not be repeated."""
        self.current_exit, self.resume_at = None, self.position + 1

    def learn(self, value: Value, sorts: int, receiver: Receiver | None = None) -> Value:
        value = value._replace(sorts=value.sorts & sorts, receiver=receiver or value.receiver)
        if value.register is not None and self.state[value.register].text == value.text:
            self.state[value.register] = value
        return value

    def expect(self, value: Value, sort: int) -> str:
        """Guards that it is a cell of this one sort, and gives its word."""
        word = self.word(value)
        if value.sorts != sort:
            self.guard(sort_test(word, sort) or "false")
            self.learn(value, sort)
        return word

    def word(self, value: Value) -> str:
        if value.form is Form.WORD:
            return value.text
        if value.known is not None:
            return self.unit.word_of(value.known.word)
        if value.form is Form.FLOAT:
            return f"jit_float({value.text})"
        if value.form is Form.BOOL:
            return f"boolean_value({value.text})"
        make = "jit_int" if value.form is Form.INT else "jit_long_int"
        word = self.local(Form.WORD, f"{make}(env, {value.text})")
        self.guard(word)
        return word

    def unbox(self, value: Value, form: Form) -> str:
        """Guards that it has exactly the type of the form, and gives it in that form."""
        if value.form is form or (value.form, form) == (Form.INT, Form.LONG):
            return value.text
        if (value.form, form) == (Form.LONG, Form.INT):
            self.guard(f"{value.text} == (int64_t){value.text}")
            return f"(int64_t){value.text}"
        if form is Form.FLOAT:
            return f"value_double({self.expect(value, _sorts.FLOAT)})"
        if form is Form.BOOL:
            return f"({self.expect(value, _sorts.BOOL)} == VALUE_TRUE)"
        result = self.local(form)
        self.guard(f"jit_as_{form.name.lower()}({self.word(value)}, &{result})")
        self.learn(value, unboxed(result, form).sorts)
        return result

    def convert(self, value: Value, form: Form) -> str:
        return self.word(value) if form is Form.WORD else self.unbox(value, form)

    def store(self, register: int, value: Value) -> Value:
        if value.known is None:
            name = variable_name(register, value.form)
            self.declared[name] = value.form.value[0]
            if name != value.text:
                self.line(f"{name} = {value.text};")
            value = value._replace(text=name)
        return value._replace(register=register)

    def define(self, value: Value) -> None:
        """Ends the instruction with this result. What has always been a number is unboxed."""
        self.resume_at = self.position + 1
        target = self.instruction.target
        if target is None:
            return
        index = self.fresh = self.body.index(target)
        if self.current_exit is not None and index in self.current_exit.state:
            self.current_exit = None
        value = self.state[index] = self.store(index, value)
        if value.form is not Form.WORD or value.known or self.instruction.keeps_word:
            return
        guess = (
            self.seen.result & ~_sorts.UNBOUND
            if self.is_profiled
            else value.hint and value.hint.sorts
        )
        sorts = value.sorts if self.is_unstable else value.sorts & (guess or _sorts.ANY)
        if (form := form_for(sorts)) is not Form.WORD:
            self.state[index] = self.store(index, unboxed(self.unbox(value, form), form))

    def roots(self) -> list[str]:
        """The words that must outlive a safepoint in this instruction."""
        instruction = self.instruction
        mask = self.live[self.position + 1]
        if instruction.target is not None:
            mask &= ~(1 << self.body.index(instruction.target))
        if instruction.handler is not None:
            mask |= self.live[instruction.handler.position]
        return [
            value.text
            for index, value in sorted(self.state.items())
            if mask >> index & 1
            and value.form is Form.WORD
            and value.known is None
            and value.sorts & ~_sorts.IMMEDIATE
        ]

    def spill(self, words: list[str]) -> None:
        self.has_safepoints = True
        self.line("".join(f"frame[{at}] = {word}; " for at, word in enumerate(words)))
        self.line(_FORGET_SPANS)

    def span_of(self, view: str) -> str:
        memo = self.span_memos.setdefault(view, f"span{len(self.span_memos)}")
        return f"jit_typed_span(&{memo}, {view})"

    def with_span_memos(self, lines: list[str]) -> list[str]:
        """A function's finished lines."""
        memos = self.span_memos.values()
        forgetting = "".join(f"{memo}.view = VALUE_EMPTY; " for memo in memos)
        declared = [f"jit_span_memo {memo} = {{0}};" for memo in memos]
        return declared + [forgetting if line is _FORGET_SPANS else line for line in lines]

    def perform_into(self, result: str, words: list[str]) -> None:
        """Has the extension do the instruction. `finish_slow` must follow."""
        roots, site = self.roots(), self.unit.site(self.site)
        self.spill(roots + words)
        self.line(f"{result} = jit_perform(run, {site}, frame + {len(roots)}, depth);")
        self.after_safepoint(result)

    def after_safepoint(self, result: str) -> None:
        self.raise_if(f"{result} == VALUE_EMPTY")
        self.line("is_stale = !run->unit_holds;")

    def finish_slow(self, value: Value) -> None:
        """Ends an instruction that may have passed a safepoint, where anything may have changed."""
        self.commit()
        self.define(value)
        self.guard("!is_stale")

    def perform(self, reason: str = "", **known: object) -> None:
        if reason or self.instruction.reason:
            self.reasons[self.position] = reason or self.instruction.reason
        result = self.local(Form.WORD)
        self.perform_into(result, [self.word(value) for value in self.operands()])
        self.finish_slow(Value(result)._replace(**known))  # type: ignore[arg-type]

    def attempt(self, text: str, *, is_pure: bool = False, **known: object) -> None:
        """Ends the instruction with C that gives its result, or VALUE_EMPTY if it declines."""
        if self.instruction.is_optional and not self.may_decline:
            result = self.local(Form.WORD, f"({text}) ?: JIT_END")
            self.commit()
            self.define(Value(result))
            return
        slow_words = [self.word(value) for value in self.operands()] if self.may_decline else []
        result = self.local(Form.WORD, text)
        value = Value(result)._replace(**known)  # type: ignore[arg-type]
        if self.may_decline:
            with self.braces(f"if (UNLIKELY({result} == VALUE_EMPTY))"):
                self.perform_into(result, slow_words)
            self.finish_slow(Value(result, hint=value.hint))
            return
        self.guard(result)
        if not is_pure:
            self.commit()
        self.define(value)

    def exit_code(self, each: Exit) -> str:
        """Also describes the exit to the unit."""
        words, saved = [], []
        for index, value in sorted(each.state.items()):
            if value.known is not None:
                saved.append((index, CONSTANT_FORM, value.known.word))
                continue
            saved.append((index, value.form.value[1], 0))
            words += {
                Form.BOOL: [f"boolean_value({value.text})"],
                Form.FLOAT: [f"jit_bits_of({value.text})"],
                Form.LONG: [f"(value){value.text}", f"(value)({value.text} >> 64)"],
            }.get(value.form, [f"(value){value.text}"])
        number = self.unit.add_exit(self, each, tuple(saved))
        stores = "".join(f"frame[{at}] = {word}; " for at, word in enumerate(words))
        return f"{each.label}: {stores}return jit_leave(run, {number});"
