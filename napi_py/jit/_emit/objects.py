"""Variables, attributes, methods and new records."""

from __future__ import annotations

import sys
from collections.abc import Callable

from ..._classes.definition import class_attribute
from ..._classes.sendable import SendableMeta
from .. import _meanings, _sorts, _targets
from .._hints import hint_of
from .._ir import END, Op
from .._meanings import Receiver
from .._startup import subclasses_of
from .._targets import Field, FieldTarget, ItemTarget, Link, ProgramTarget, RecordTarget, Target
from . import calls
from .values import Form, Value, array, joined, unboxed
from .writer import Writer, sort_test

#: With more receivers than this, a site asks the extension.
MOST_CASES = 8

#: The core's sorts of value, from object/store.h, with ours for each.
_FIELD_SORTS = {
    2: _sorts.NONE,
    4: _sorts.BOOL,
    8: _sorts.INT,
    16: _sorts.FLOAT,
    32: _sorts.STR,
    64: _sorts.INT | _sorts.LONG | _sorts.OTHER,
    128: _sorts.SHARED_OBJECT | _sorts.OTHER,
}
_ANY_INTEGER = 8 | 64

#: Emits one case of a site, given its subject and the meaning, and gives the result.
Case = Callable[[Value, Value], Value]


def variable(w: Writer) -> None:
    link, name = w.site.link, w.instruction.name
    assert link is not None
    value = read(w, link, name)
    if value is None:
        w.perform(f"{name} is a Python object; make it a tuple or shared, or pass what is needed")
    else:
        w.define(value)


def read(w: Writer, link: Link, name: str) -> Value | None:
    """What a link holds: a constant if it is code or named as a constant, and has never changed."""
    word, sort, changes = w.unit.look_at(link)
    if word == 0:
        return None
    is_settled = changes == 0 or sort == _sorts.TARGET or (sort == _sorts.FOREIGN and changes < 3)
    if is_settled and not w.is_unstable and (name.isupper() or not sort & _sorts.NUMBER):
        return w.unit.constant(link, is_assumed=True)
    text = w.local(Form.WORD, f"LOAD_ACQUIRE({w.unit.content_of(link)})")
    w.guard(text)
    return Value(text, hint=w.unit.constant(link).hint)


def receiver_test(w: Writer, word: str, receiver: Receiver) -> str:
    key = w.unit.word_of(w.unit.look_at(receiver.key)[0])
    if receiver.has_shape:
        return f"jit_has_shape({word}, value_cell({key}))"
    if receiver.sort == _sorts.FOREIGN:
        return f"{word} == {key}"
    return sort_test(word, receiver.sort) or f"jit_is_among({word}, {receiver.sort}ull)"


def classes_in_sight(w: Writer) -> list[type]:
    """The Sendable classes that the function's module names, and their subclasses."""
    found = [
        each
        for each in list(w.program.function.__globals__.values())
        if isinstance(each, SendableMeta)
    ]
    classes: dict[type, None] = {}
    while found:
        cls = found.pop()
        if cls not in classes and cls.__module__.partition(".")[0] != "napi_py":
            classes[cls] = None
            found += subclasses_of(cls)
    return sorted(classes, key=lambda cls: (cls.__module__, cls.__qualname__))


def _guessed_receivers(w: Writer, subject: Value) -> list[Receiver | None]:
    cls, sorts = subject.hint and subject.hint.cls, w.likely(subject, 0) & ~_sorts.NONE
    if sorts & (sorts - 1) == 0 and sorts & (_sorts.LOCAL | _sorts.STR | _sorts.NUMBER):
        return [_meanings.receiver_like(sorts, None)]
    if cls is not None and not isinstance(cls, SendableMeta):
        return [_meanings.instances_of(cls)]
    classes = [each for each in classes_in_sight(w) if cls is None or issubclass(each, cls)]
    name = w.instruction.name
    return [
        _meanings.instances_of(each)
        for each in classes or filter(None, [cls])
        if class_attribute(each, name) is not None
    ]


def receivers_of(w: Writer, subject: Value) -> list[Receiver]:
    if subject.receiver is not None:
        return [subject.receiver]
    if subject.known is not None and subject.sorts == _sorts.FOREIGN:
        is_lasting = callable(subject.known.object) or type(subject.known.object) is type(sys)
        found = [_meanings.receiver_like(_sorts.FOREIGN, subject.known.object)] * is_lasting
    elif w.is_profiled:
        found = [each for each in w.met.receivers[w.position] if each.sort & subject.sorts]
    else:
        found = _guessed_receivers(w, subject) if w.instruction.op != Op.CALL else []
    return sorted(filter(None, found), key=w.unit.name_of)


def target_of(meaning: Value) -> Target | None:
    is_target = meaning.known is not None and meaning.sorts == _sorts.TARGET
    return _targets.by_handle[id(meaning.known.object)] if is_target and meaning.known else None


def cases_of(w: Writer, subject: Value) -> list[tuple[Receiver, Link]]:
    """The receivers that this site expects and has a meaning for. None, if Python has helped."""
    receivers = receivers_of(w, subject)
    if w.may_decline or len(receivers) > MOST_CASES:
        return []
    links = [(each, _meanings.link_for(w.instruction, each)) for each in receivers]
    return [(each, link) for each, link in links if w.unit.look_at(link)[0]]


def dispatch(w: Writer, subject: Value, cases: list[tuple[Receiver, Link]], emit: Case) -> Value:
    """Emits a test and a case for each receiver, and gives the result of whichever ran."""
    word = w.word(subject)

    def meaning_of(link: Link) -> Value:
        meaning = read(w, link, w.instruction.name)
        assert meaning is not None
        return meaning

    if len(cases) == 1:
        ((receiver, link),) = cases
        if subject.receiver is not receiver and not (subject.known and not receiver.has_shape):
            w.guard(receiver_test(w, word, receiver))
            subject = w.learn(subject, receiver.sort, receiver if receiver.has_shape else None)
        return emit(subject, meaning_of(link))
    w.leave()
    result, values = w.local(Form.WORD), []
    for receiver, link in cases:
        with w.braces(f"if ({receiver_test(w, word, receiver)})"):
            exit_before = w.current_exit
            values.append(emit(w.learn(subject, receiver.sort), meaning_of(link)))
            w.line(f"{result} = {w.word(values[-1])};")
            w.current_exit = exit_before
        w.line("else")
    w.line(w.leave())
    merged = values[0]
    for value in values[1:]:
        merged = joined(0, merged, value)
    if merged.known is not None:
        return merged
    return Value(result, sorts=merged.sorts, hint=merged.hint, choices=tuple(values))


def _targets_in(w: Writer, cases: list[tuple[Receiver, Link]]) -> list[Target | None]:
    return [target_of(w.unit.constant(link)) for _, link in cases]


def _holder(w: Writer, target: FieldTarget, owner: Value) -> str:
    return w.word(owner if target.holder is None else w.unit.constant(target.holder))


def _why_not(w: Writer, subject: Value) -> str:
    if w.is_profiled or not (subject.receiver or subject.known or subject.sorts == _sorts.FOREIGN):
        return ""
    return f".{w.instruction.name} is no field, and nothing else that compiled code knows"


def get(w: Writer) -> None:
    (owner,) = w.operands()
    cases = cases_of(w, owner)
    programs = [each for each in _targets_in(w, cases) if isinstance(each, ProgramTarget)]
    if not cases or not all(calls.can_call(w, each) for each in programs):
        w.perform(_why_not(w, owner))
        return

    def emit(owner: Value, meaning: Value) -> Value:
        target = target_of(meaning)
        if isinstance(target, ProgramTarget):
            return calls.hidden_call(w, target, [owner])
        if isinstance(target, ItemTarget):
            text = w.local(Form.WORD, f"jit_shared_tuple_get({w.word(owner)}, {target.index})")
            w.guard(text)
            return Value(text, sorts=_sorts.SHARED)
        if not isinstance(target, FieldTarget):
            return meaning
        field = target.field
        text = w.local(Form.WORD, f"jit_field_load({_holder(w, target, owner)}, {field.word})")
        sorts = _sorts_held(field)
        hint = None if w.is_profiled else hint_of(field.annotation, w.program.function.__globals__)
        # Any guard for a number also finds a field that has not been set.
        guess = sorts & (w.seen.result or (hint.sorts if hint else _sorts.ANY))
        if guess == _sorts.FLOAT:
            w.guard(f"value_is_double({text})")
            return Value(text, sorts=_sorts.FLOAT)
        if guess != _sorts.INT or w.instruction.keeps_word or len(cases) > 1:
            w.guard(f"{text} != VALUE_UNDEFINED")
            return Value(text, sorts=sorts, hint=hint)
        return unboxed(w.unbox(Value(text), Form.INT), Form.INT)

    result = dispatch(w, owner, cases, emit)._replace(choices=())
    if programs:
        w.finish_slow(result)
    else:
        w.define(result)


def _sorts_held(field: Field) -> int:
    sorts = 0
    for bit, sort in _FIELD_SORTS.items():
        sorts |= sort if field.holds & bit else 0
    return sorts


def admitted(w: Writer, field: Field, value: Value) -> str:
    """The word that the field is to hold, once the value has passed its type."""
    taken = sum(_FIELD_SORTS[bit] for bit in (2, 4, 16, 32) if field.accepts & bit)
    if field.accepts & _ANY_INTEGER == _ANY_INTEGER:
        taken |= _sorts.INT | _sorts.LONG
    if _sorts.within(value.sorts, taken):
        return w.word(value)
    word = w.local(
        Form.WORD, f"jit_admit(run, (jit_field *){w.unit.address(field.address)}, {w.word(value)})"
    )
    w.guard(word)
    return word


def assign(w: Writer) -> None:
    owner, name, value, *condition = w.operands()
    cases = cases_of(w, owner)
    programs = [each for each in _targets_in(w, cases) if isinstance(each, ProgramTarget)]
    is_foreign = value.sorts == _sorts.FOREIGN or w.seen.third & _sorts.FOREIGN
    if not cases or is_foreign or not all(calls.can_call(w, each) for each in programs):
        w.perform(_why_not(w, owner))
        return
    true = w.unit.literal(True)

    def emit(owner: Value, meaning: Value) -> Value:
        target = target_of(meaning)
        if isinstance(target, ProgramTarget):
            calls.hidden_call(w, target, [owner, name, value])
            return true
        assert isinstance(target, FieldTarget)
        place = f"m, {_holder(w, target, owner)}, {target.field.word}"
        word = admitted(w, target.field, value)
        if not condition:
            w.guard(f"jit_field_store({place}, {word})")
            return true
        return conditional_store(w, f"jit_field_update({place}, {w.word(condition[0])}, {word})")

    result = dispatch(w, owner, cases, emit)._replace(choices=())
    if programs:
        w.finish_slow(result)
    else:
        w.commit()
        w.define(result)


def conditional_store(w: Writer, text: str) -> Value:
    """If another thread gets in between, the extension decides, unless that is known to happen."""
    _, _, new, _, mark, _ = w.operands()
    retry = w.body.instructions[w.position + 1].labels[1].position
    is_number = _sorts.within(new.sorts, _sorts.NUMBER)
    if not (w.is_profiled_at(retry) and w.has_run(retry) and is_number):
        w.guard(f"{text} == UPDATE_DONE")
        return w.unit.literal(True)
    outcome = w.local(Form.INT, text)
    is_clean = "true" if mark.known else f"{w.unbox(mark, Form.INT)} == run->hidden_calls"
    w.guard(f"{outcome} == UPDATE_DONE || ({outcome} == UPDATE_STALE && {is_clean})")
    return unboxed(f"({outcome} == UPDATE_DONE)", Form.BOOL)


def method(w: Writer) -> None:
    (receiver,) = w.operands()
    cases = cases_of(w, receiver)
    # A site that has deferred a lookup has met a receiver with no meaning.
    if not cases or (w.is_profiled and not _has_met_only(w, cases)):
        w.perform(_why_not(w, receiver))
    else:
        w.define(dispatch(w, receiver, cases, lambda _, meaning: meaning))


def _has_met_only(w: Writer, cases: list[tuple[Receiver, Link]]) -> bool:
    sorts = 0
    for receiver, _ in cases:
        sorts |= receiver.sort
    return not w.seen.first & w.operands()[0].sorts & ~sorts and len(cases) >= len(
        receivers_of(w, w.operands()[0])
    )


def new_record(w: Writer) -> None:
    cls, *values = w.operands()
    cases = cases_of(w, cls)
    target = _targets_in(w, cases)[0] if cls.known and cases else None
    if not isinstance(target, RecordTarget) or w.seen.result & _sorts.NONE:
        w.perform()
        return
    w.unit.constant(cases[0][1], is_assumed=True)
    receiver = _meanings.instances_of(target.cls)
    assert receiver is not None
    shape = f"value_cell({w.unit.word_of(w.unit.look_at(receiver.key)[0])})"
    words = []
    for field, value in zip(target.fields, values, strict=True):
        if value.known is not None and value.known.object is END:
            words.append(f"jit_preset({shape}, {field.word})")
        elif value.form is Form.WORD and value.sorts & _sorts.ENDED:
            address = f"(jit_field *){w.unit.address(field.address)}"
            words.append(
                w.local(Form.WORD, f"jit_admit_first(run, {shape}, {address}, {value.text})")
            )
            w.guard(words[-1])
        else:
            words.append(admitted(w, field, value))
    made = w.local(Form.WORD, f"jit_record_new(m, {shape}, {array(words)}, {len(words)})")
    w.guard(made)
    w.define(Value(made, sorts=_sorts.RECORD, receiver=receiver))
