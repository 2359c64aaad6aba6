"""Calls of programs, which are C calls within a unit, and of native functions."""

from __future__ import annotations

from .. import _meanings, _sorts
from .._targets import NativeTarget, ProgramTarget
from . import objects, operations
from .values import Form, Value, variable_name
from .writer import Writer

#: In instructions. The C compiler would go by size, and count the exits too.
_MOST_INLINED = 80


def is_inlined(w: Writer) -> bool:
    return w.size <= _MOST_INLINED and not w.is_recursive and not w.program.has_loop


def signature(w: Writer) -> str:
    parameters = [
        "jit_run *run",
        "value *frame",
        "int depth",
        *["int position"] * w.program.has_loop,
    ]
    parameters += [f"value {variable_name(i, Form.WORD)}" for i in range(w.program.parameter_count)]
    return (
        f"{'INLINE' if is_inlined(w) else 'static inline'} value {w.name}({', '.join(parameters)})"
    )


def can_call(w: Writer, target: ProgramTarget) -> bool:
    defaults = [source for source in target.sources if not isinstance(source, int)]
    has_defaults = all(w.unit.look_at(link)[0] for link in defaults)
    return has_defaults and w.unit.writer_for(target.program, w) is not None


def direct_call(w: Writer, target: ProgramTarget, arguments: list[Value]) -> Value:
    """`finish_slow` must follow."""
    callee = w.unit.writer_for(target.program, w)
    assert callee is not None
    given = [
        w.word(
            arguments[source]
            if isinstance(source, int)
            else w.unit.constant(source, is_assumed=True)
        )
        for source in target.sources
    ]
    w.size += callee.size * is_inlined(callee)
    roots = w.roots()
    # A callee with no safepoint needs nothing rooted, until it leaves by an exit.
    is_leaf = w.unit.is_finished(callee) and not callee.has_safepoints
    if not is_leaf:
        w.spill(roots)
    context = ["run", f"frame + {len(roots)}", "depth - 1", *["-1"] * target.program.has_loop]
    result = w.local(Form.WORD, f"{callee.name}({', '.join(context + given)})")
    with w.braces(f"if (UNLIKELY({result} == JIT_EXIT))"):
        if is_leaf:
            w.spill(roots)
        w.line(f"{result} = jit_resume(run, frame + {len(roots)}, depth - 1);")
        w.after_safepoint(result)
    hints = (each.hint or w.unit.hint_for(each.sorts, each.receiver) for each in callee.results)
    return Value(
        result, hint=next(filter(None, hints), None) if w.unit.is_finished(callee) else None
    )


def hidden_call(w: Writer, target: ProgramTarget, arguments: list[Value]) -> Value:
    if target.program.body.may_store:
        w.line("run->hidden_calls++;")
    return direct_call(w, target, arguments)


def call(w: Writer) -> None:
    callee, *rest = w.operands()
    skipped = int(w.instruction.has_receiver)
    if callee.known is not None:
        callees = [callee]
    else:
        callees = list(callee.choices) if all(each.known for each in callee.choices) else []
    cases: list[tuple[Value, object, int]] = []
    for each in callees or [callee]:
        if each.sorts == _sorts.TARGET and each.known is not None:
            cases.append((each, objects.target_of(each), 1))
            continue
        for receiver in objects.receivers_of(w, each):
            link = _meanings.link_for(w.instruction, receiver)
            meaning = w.unit.constant(link, is_assumed=True) if w.unit.look_at(link)[0] else each
            cases.append((w.unit.constant(receiver.key), objects.target_of(meaning), 1 + skipped))
    operands = [callee, *rest]

    if len(cases) == 1 and isinstance(target := cases[0][1], NativeTarget):
        if callee.known is None and w.may_decline:
            w.perform()
            return
        if callee.known is None:
            w.guard(f"{w.word(callee)} == {cases[0][0].text}")
        operations.native_call(w, target, operands[cases[0][2] :], cases[0][2])
        return

    usable = [
        case
        for case in cases
        if isinstance(case[1], NativeTarget)
        or (isinstance(case[1], ProgramTarget) and can_call(w, case[1]))
    ]
    if not usable or len(usable) > objects.MOST_CASES:
        w.perform(_why_not(w, callee))
        return
    is_complete = len(usable) == len(cases) and not w.may_decline and (callees or w.is_profiled)
    is_complete = is_complete and not (w.seen.first & _sorts.TARGET and not callees)
    words = [] if is_complete else [w.word(operand) for operand in operands]
    result, hint = w.local(Form.WORD, "VALUE_EMPTY"), None
    w.leave()
    for each, target, first in usable:
        with w.braces(f"if ({'true' if callee.known else f'{w.word(callee)} == {each.text}'})"):
            if isinstance(target, ProgramTarget):
                value = direct_call(w, target, operands[first:])
                w.line(f"{result} = {value.text};")
                hint = hint or value.hint
            elif isinstance(target, NativeTarget):
                w.line(f"{result} = {operations.general_call(w, target, operands[first:])};")
    if not is_complete:
        with w.braces(f"if (UNLIKELY({result} == VALUE_EMPTY))"):
            w.perform_into(result, words)
    elif callee.known is None or isinstance(usable[0][1], NativeTarget):
        w.guard(result)
    w.finish_slow(Value(result, hint=hint))


def _why_not(w: Writer, callee: Value) -> str:
    if callee.known is None or callee.sorts != _sorts.FOREIGN:
        return ""
    return w.unit.why_python_calls(callee.known.object)
