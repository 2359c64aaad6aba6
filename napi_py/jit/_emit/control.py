"""Walks a program's blocks, again and again until what is known at their starts has settled."""

from __future__ import annotations

import collections

from .. import _sorts
from .._ir import UNBOUND, Op
from . import calls, objects, operations
from .values import Form, Value, joined, summary, unboxed, variable_name
from .writer import Exit, State, Writer, sort_test

_SEEN_TRUE, _SEEN_FALSE = _sorts.BOOL, _sorts.NONE  # in the profile of a branch


class Walker:
    def __init__(self, w: Writer) -> None:
        self.w = w
        instructions = w.body.instructions
        self._arrivals = collections.Counter(
            following for at in range(len(instructions)) for following in w.body.successors(at)
        )
        labels = (label for each in instructions for label in (*each.labels, each.handler) if label)
        self._starts = {label.position for label in labels}
        self._has_changed = True
        #: The exit that is still good at the start of a block with one way in.
        self._inherited: dict[int, Exit | None] = {}

    def function(self) -> str:
        w = self.w
        while self._has_changed:
            was_recursive, self._has_changed = w.is_recursive, False
            w.begin_pass()
            self._walk()
            self._has_changed |= was_recursive != w.is_recursive
        main, w.lines = w.lines, []
        cases = [self._loop_entry(at) for at in sorted(w.entries) if self._is_loop(at)]
        if w.program.has_loop:
            w.lines.insert(0, f"switch (position) {{ case -1: goto start; {' '.join(cases)} }}")
            w.lines.insert(1, "return JIT_REFUSED;")
        if w.has_safepoints:
            refusal = "if (position >= 0) return JIT_REFUSED; " * w.program.has_loop
            at_start = w.new_exit(0, self._parameters())
            w.lines.insert(
                0,
                f"if (UNLIKELY(!jit_has_room(run, frame, depth))) "
                f"{{ {refusal}goto {at_start.label}; }}",
            )
        exits = [w.exit_code(each) for each in w.exits]
        parameters = {variable_name(index, Form.WORD) for index in range(w.program.parameter_count)}
        declared = [
            f"{kind} {name};" for name, kind in w.declared.items() if name not in parameters
        ]
        head = "napi_env env = run->env; mutator *m = run->mutator; bool is_stale = false;"
        body = w.with_span_memos([*w.lines, "start:;", *main, *exits])
        return "\n".join([f"{calls.signature(w)} {{", head, *declared, *body, "}"])

    def _is_loop(self, position: int) -> bool:
        return self.w.body.instructions[position].op == Op.LOOP

    def _parameters(self) -> State:
        program = self.w.program
        names = program.code.co_varnames[: program.parameter_count]
        hints = self.w.unit.parameter_hints(program) if not self.w.is_profiled_at(0) else {}
        usable = _sorts.ANY & ~(_sorts.UNBOUND | _sorts.TARGET)
        return {
            index: Value(
                variable_name(index, Form.WORD), sorts=usable, hint=hints.get(name), register=index
            )
            for index, name in enumerate(names)
        }

    def _walk(self) -> None:
        w = self.w
        unbound = w.unit.literal(UNBOUND)
        w.state = {
            index: unbound._replace(register=index) for index in range(len(w.body.variables))
        }
        w.state |= self._parameters()
        if w.is_recursive:
            self._poll(w.alive(0), 0)
        is_reached = True
        for position, instruction in enumerate(w.body.instructions):
            w.position = w.resume_at = position
            w.fresh = -1
            if position in self._starts:
                if is_reached:
                    self._go_to(position)
                is_reached = position in w.entries
                if is_reached:
                    self._begin_block(position)
            if not is_reached:
                continue
            if not w.program.is_generated:
                w.line(w.unit.line_mark(w.program, instruction.line))
            handler = instruction.handler and instruction.handler.position
            if handler and w.is_profiled_at(handler) and w.has_run(handler):
                self._merge(handler)
            is_reached = self._instruction()

    def _begin_block(self, position: int) -> None:
        w = self.w
        w.line(f"block{position}:;")
        w.state = dict(w.entries[position])
        w.current_exit = self._inherited.pop(position, None)
        # No C leads to a handler, so nothing else may have stored its registers.
        w.declared |= {v.text: v.form.value[0] for v in w.state.values() if v.known is None}

    def _merge(self, position: int) -> State:
        w = self.w
        arriving, before = w.alive(position), w.entries.get(position)
        merged = arriving
        if before is not None:
            merged = before | {
                i: joined(i, before[i], v) if i in before else v for i, v in arriving.items()
            }
        if before is None or any(
            index not in before or summary(value) != summary(before[index])
            for index, value in merged.items()
        ):
            self._has_changed = True
        w.entries[position] = merged
        return merged

    def _go_to(self, position: int) -> None:
        w = self.w
        if not w.has_run(position):
            self._give_up(position)
            return
        for index, wanted in sorted(self._merge(position).items()):
            actual = w.state.get(index)
            if actual is not None and wanted.known is None and wanted.text != actual.text:
                w.store(index, Value(w.convert(actual, wanted.form), wanted.form))
        if self._arrivals[position] == 1 and position >= w.position:
            self._inherited[position] = w.current_exit
        w.line(f"goto block{position};")

    def _give_up(self, position: int) -> None:
        w = self.w
        if w.body.instructions[position].is_exceptional:
            w.raising.add(w.position)
        w.line(w.leave())

    def _instruction(self) -> bool:
        """Tells whether the next one follows it."""
        w = self.w
        instruction = w.instruction
        if instruction.op in (Op.RAISE, Op.RERAISE) or not w.has_run(w.position):
            self._give_up(w.position)
            return False
        match instruction.op:
            case Op.JUMP:
                self._go_to(instruction.labels[0].position)
            case Op.BRANCH:
                self._branch()
            case Op.RETURN:
                (result,) = w.operands()
                w.results.append(result)
                w.line(f"return {w.word(result)};")
            case _:
                self._step()
                return True
        return False

    def _step(self) -> None:
        w = self.w
        match w.instruction.op:
            case Op.MOVE:
                w.define(w.operands()[0])
            case Op.LOOP:
                self._poll(w.alive(w.position + 1), w.position + 1)
            case Op.SAME:
                w.define(operations.same(w, *w.operands()))
            case Op.MARK:
                w.define(unboxed("run->hidden_calls", Form.INT))
            case Op.CATCH:  # no C leads here, but the types in a handler reach the loop around it
                w.define(Value("VALUE_NULL", sorts=_sorts.FOREIGN))
            case Op.BOUND:
                (value,) = w.operands()
                if value.sorts & _sorts.UNBOUND:
                    w.guard(f"{value.text} != VALUE_EMPTY")
                    w.learn(value, ~_sorts.UNBOUND if value.known is None else _sorts.ANY)
            case Op.GLOBAL:
                objects.variable(w)
            case Op.GET:
                objects.get(w)
            case Op.SET | Op.SET_BACK:
                objects.assign(w)
            case Op.NEW:
                objects.new_record(w)
            case Op.METHOD:
                objects.method(w)
            case Op.CALL:
                calls.call(w)
            case _:
                operations.apply(w)

    def _branch(self) -> None:
        w = self.w
        (truth,), (yes, no) = w.operands(), w.instruction.labels
        if truth.known is not None:
            self._go_to((yes if truth.known.object is True else no).position)
            return
        condition = truth.text if truth.form is Form.BOOL else f"{w.word(truth)} == VALUE_TRUE"
        likelihood = {_SEEN_TRUE: "LIKELY", _SEEN_FALSE: "UNLIKELY"}.get(w.seen.result, "")
        with w.braces(f"if ({likelihood}({condition}))"):
            self._go_to(yes.position)
        self._go_to(no.position)

    def _poll(self, state: State, resume_at: int) -> None:
        w = self.w
        w.current_exit, w.resume_at = None, resume_at
        roots = [
            v.text
            for v in state.values()
            if v.form is Form.WORD and not v.known and v.sorts & ~_sorts.IMMEDIATE
        ]
        with w.braces("if (UNLIKELY(--run->fuel < 0))"):
            w.spill(roots)
            poll = "jit_poll" if w.has_profile else "jit_poll_and_sample"
            w.line(f"is_stale = !{poll}(run, frame + {len(roots)});")
            w.raise_if("is_stale && run->has_raised")
            w.guard("!is_stale")

    def _loop_entry(self, position: int) -> str:
        """Takes over a frame that has been stepped so far, if it has what the loop expects."""
        w = self.w
        state = w.entries[position]
        tests = [
            f"!jit_is_foreign(frame[{i}])" for i in range(len(w.body.variables)) if i not in state
        ]
        loads = []
        for index, value in sorted(state.items()):
            word, name = f"frame[{index}]", value.text
            if value.known is not None:
                is_int = value.sorts & (_sorts.INT | _sorts.LONG)
                known = w.unit.word_of(value.known.word)
                tests.append(f"jit_is_still({word}, {known})" if is_int else f"{word} == {known}")
                continue
            if value.form in (Form.INT, Form.LONG):
                tests.append(f"jit_as_{value.form.name.lower()}({word}, &{name})")
                continue
            if value.receiver is not None and value.receiver.has_shape:
                tests.append(objects.receiver_test(w, word, value.receiver))
            elif (
                ~value.sorts & _sorts.ANY & ~(_sorts.UNBOUND | _sorts.TARGET)
                or value.form is not Form.WORD
            ):
                tests.append(
                    sort_test(word, value.sorts) or f"jit_is_among({word}, {value.sorts}ull)"
                )
            elif not value.sorts & _sorts.UNBOUND:
                tests.append(f"{word} != VALUE_EMPTY")
            read = {Form.FLOAT: f"value_double({word})", Form.BOOL: f"{word} == VALUE_TRUE"}
            loads.append(f"{name} = {read.get(value.form, word)};")
        w.line(f"enter{position}: if (!({' && '.join(tests) or 'true'})) return JIT_REFUSED;")
        w.line(f"{' '.join(loads)} goto block{position};")
        return f"case {position}: goto enter{position};"
