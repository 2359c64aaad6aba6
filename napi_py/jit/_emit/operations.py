"""Operators and native functions: a quick way for the sorts that were seen, or a general call."""

from __future__ import annotations

from ... import _native
from ..._classes.definition import class_attribute
from ..._classes.sendable import SendableMeta
from .. import _meanings, _sorts, _targets, _traits
from .._ir import Instruction, Op
from .._sorts import BOOL, FLOAT, INT, NONE, RECORD, within
from .._targets import FieldTarget, NativeTarget, ProgramTarget
from . import calls, containers, numbers, objects
from .values import Form, Value, array, unboxed
from .writer import Writer

#: Native functions that change nothing, so that an exit may have them run again.
_PURE = frozenset(
    {
        *numbers.COMPARISONS,
        *numbers.UNARY,
        *(name for name in numbers.ARITHMETIC if not name.startswith("i")),
        *("identical", "truth", "contains", "getitem", "getslice", "format", "join_text"),
        *("builtin_len", "builtin_min", "builtin_max", "builtin_isinstance", "map_get"),
        *("napi_py_jit_is_of_subclass", "is_lockable", "is_lock"),
        *("sum_settle", "sum_error", "sum_begin", "sum_start", "range_continues"),
    }
)
#: A constant of these sorts is one word, whoever holds it.
_UNIQUE = (_sorts.ENDED, _sorts.FOREIGN, RECORD)
#: What these give, whenever they do not decline.
_RESULTS = {
    **dict.fromkeys((*numbers.COMPARISONS, "identical", "truth", "contains"), BOOL),
    **dict.fromkeys(
        ("builtin_isinstance", "range_continues", "is_sequence", "is_lock", "is_lockable"), BOOL
    ),
    **dict.fromkeys(
        (
            "is_primitive",
            "is_text",
            "is_list",
            "is_dict",
            "in_range",
            "is_array",
            "is_concurrent_map",
        ),
        BOOL,
    ),
    "dict": _sorts.DICT,
    "set": _sorts.SET,
    "builtin_set": _sorts.SET,
    "builtin_list": _sorts.LIST,
    "collections_deque": _sorts.DEQUE,
    "collections_defaultdict": _sorts.DICT,
    "napi_py_jit_is_of_subclass": BOOL,
    "builtin_len": INT,
}
#: For words of any sort: C that is quick for the commonest ones, and otherwise gives VALUE_EMPTY.
_FIRST_TRIES = {
    **{name: f"jit_try_{name}({{0}}, {{1}})" for name in ("add", "sub", "mul")},
    **{f"i{name}": f"jit_try_{name}({{0}}, {{1}})" for name in ("add", "sub", "mul")},
    "eq": "jit_answered(jit_equal(run, {0}, {1}), JIT_YES)",
    "ne": "jit_answered(jit_equal(run, {0}, {1}), JIT_NO)",
    "lt": "jit_answered(jit_less(run, {0}, {1}), JIT_YES)",
    "gt": "jit_answered(jit_less(run, {1}, {0}), JIT_YES)",
    "identical": "jit_answered(jit_identical(run, {0}, {1}), JIT_YES)",
    "is_lockable": "(value_is({0}, ark_kind_lock) ? VALUE_TRUE : VALUE_EMPTY)",
    "truth": "jit_try_truth(run, {0})",
    "napi_py_jit_is_of_subclass": "jit_false_if_alike({0}, {1})",
    "sum_settle": "jit_sum_settle({0}, {1}, {2})",
    "sum_error": "jit_sum_error({0}, {1}, {2})",
}


def same(w: Writer, a: Value, b: Value) -> Value:
    if a.known is not None and b.known is not None:
        return w.unit.literal(a.known.word == b.known.word)
    if not a.sorts & b.sorts:
        return w.unit.literal(False)
    if a.form is Form.BOOL and b.known is not None:
        return unboxed(f"{'' if b.known.object else '!'}{a.text}", Form.BOOL)
    return unboxed(f"({w.word(a)} == {w.word(b)})", Form.BOOL)


def apply(w: Writer) -> None:
    instruction, operands = w.instruction, w.operands()
    if instruction.op == Op.APPLY and instruction.name and _method_of_operator(w, operands):
        return
    count = len(operands) - 2 * (instruction.op == Op.ITEM_BACK)
    target = instruction.native and _meanings.same_target(
        _targets.native_target, instruction.native, count
    )
    if not target:
        w.perform()
    elif instruction.op != Op.ITEM_BACK:
        native_call(w, target, operands, 0)
    elif not containers.quickly(w, target.name, operands, 0):
        _general_store_back(w, target, operands)


def _general_store_back(w: Writer, target: NativeTarget, operands: list[Value]) -> None:
    container, key, new, seen, *_ = operands
    if w.may_decline or not within(w.likely(new, 2), _sorts.NUMBER | _sorts.STR):
        w.perform()
        return
    result = w.local(Form.WORD, general_call(w, target, [container, key, seen, new]))
    outcome = f"({result} == VALUE_TRUE ? UPDATE_DONE : {result} ? UPDATE_STALE : UPDATE_FAILED)"
    stored = objects.conditional_store(w, outcome)
    w.commit()
    w.define(stored)


def _method_of_operator(w: Writer, operands: list[Value]) -> bool:
    subject = operands[0]
    if w.likely(subject, 0) != RECORD:
        return False
    cases = objects.cases_of(w, subject)
    targets = [objects.target_of(w.unit.constant(link)) for _, link in cases]
    if not cases or not all(isinstance(t, ProgramTarget) and calls.can_call(w, t) for t in targets):
        return False

    def emit(subject: Value, meaning: Value) -> Value:
        target = objects.target_of(meaning)
        assert isinstance(target, ProgramTarget)
        return calls.hidden_call(w, target, [subject, *operands[1:]])

    w.finish_slow(objects.dispatch(w, subject, cases, emit)._replace(choices=()))
    return True


def general_call(w: Writer, target: NativeTarget, arguments: list[Value]) -> str:
    words = [w.word(argument) for argument in arguments]
    function = f"((jit_function *){w.unit.address(target.address)})"
    text = f"{function}(run, {array(words)}, {len(words)})"
    first_try = _FIRST_TRIES.get(target.name)
    return f"({first_try.format(*words)} ?: {text})" if first_try else text


def native_call(w: Writer, target: NativeTarget, arguments: list[Value], first: int) -> None:
    """`first` is the place of the first argument among the instruction's operands."""
    name = target.name
    if not w.may_decline and (result := _unboxed(w, name, arguments, first)) is not None:
        w.define(result)
        return
    if containers.quickly(w, name, arguments, first):
        return
    each = w.instruction
    if each.op == Op.APPLY and each.fallback is None and not each.is_optional:  # it never declines
        text = w.local(Form.WORD, general_call(w, target, arguments))
        w.define(Value(text, sorts=_RESULTS.get(name, _sorts.ANY)))
        return
    text = general_call(w, target, arguments)
    if name == "atomic_add":
        text = _atomic_add(w, arguments, text)
    elif name in ("identical", "eq", "ne"):
        text = _is_member(w, name, arguments, text)
    elif name == "builtin_isinstance":
        text = _is_instance(w, arguments[0], arguments[1], text)
    hint = arguments[0].hint if name in ("getslice", "iter", "builtin_sorted") else None
    w.attempt(text, is_pure=name in _PURE, sorts=_RESULTS.get(name, _sorts.ANY), hint=hint)


def _unboxed(w: Writer, name: str, arguments: list[Value], first: int) -> Value | None:
    if name in numbers.ARITHMETIC:
        return numbers.arithmetic(w, name, *arguments)
    if name in numbers.COMPARISONS:
        return numbers.comparison(w, name, *arguments)
    if name in numbers.UNARY and len(arguments) == 1:
        return numbers.unary(w, name, arguments[0], first)
    if name in ("builtin_min", "builtin_max") and len(arguments) >= 2:
        return numbers.extreme(w, name, arguments, first)
    if name == "builtin_divmod":
        return numbers.quotient_and_rest(w, arguments[0], arguments[1], first)
    if name == "truth":
        return _truth(w, arguments[0])
    if name == "range_continues" and not (w.seen.first | w.seen.second | w.seen.third) & ~INT:
        current, stop, step = (w.unbox(argument, Form.INT) for argument in arguments)
        return unboxed(f"({step} > 0 ? {current} < {stop} : {current} > {stop})", Form.BOOL)
    if name.startswith("sum_"):
        return _sum_of_ints(w, name, arguments)
    if name == "identical" and not arguments[0].sorts & arguments[1].sorts:
        is_plain = within(arguments[0].sorts | arguments[1].sorts, _sorts.NUMBER | NONE | RECORD)
        return w.unit.literal(False) if is_plain else None
    if name == "identical" and any(a.known and a.sorts in _UNIQUE for a in arguments):
        return same(w, *arguments)
    return None


def _sum_of_ints(w: Writer, name: str, arguments: list[Value]) -> Value | None:
    """While the total and the items are ints, the state stays 0."""
    total = arguments[0]
    if total.form is not Form.INT:
        return None
    if name in ("sum_start", "sum_begin"):
        return w.unit.literal(0)
    state, item = arguments[1:]
    if state.known is None or state.sorts != INT:
        return None
    if name == "sum_settle":
        return total
    sorts = w.likely(item, 2)
    if not within(sorts, INT | BOOL):
        return None
    numbers.whole(w, item, sorts)
    return state


def _truth(w: Writer, value: Value) -> Value | None:
    sorts = w.likely(value, 0)
    if value.known is not None and within(value.sorts, NONE | _sorts.NUMBER):
        return w.unit.literal(bool(value.known.object))
    if sorts in (BOOL, INT, FLOAT):
        form = {BOOL: Form.BOOL, INT: Form.INT, FLOAT: Form.FLOAT}[sorts]
        return unboxed(f"({w.unbox(value, form)} != 0)", Form.BOOL)
    length = containers.length_of(w, value, sorts)
    return unboxed(f"({length} != 0)", Form.BOOL) if length else None


def _receivers_among(w: Writer, subject: Value, classes: list[type]) -> list[_meanings.Receiver]:
    if subject.receiver is not None:
        return [subject.receiver]
    found = filter(None, map(_meanings.instances_of, classes))
    return (
        [each for each in found if each.sort == RECORD]
        if len(classes) <= objects.MOST_CASES
        else []
    )


def _atomic_add(w: Writer, arguments: list[Value], general: str) -> str:
    subject, key, amount = arguments
    name = key.known.object if key.known is not None else None
    if type(name) is not str:
        return general
    classes = [
        c
        for c in objects.classes_in_sight(w)
        if isinstance(class_attribute(c, name), _native.Field)
    ]
    for receiver in _receivers_among(w, subject, classes):
        link = _meanings.link_for(Instruction(Op.SET, name=name), receiver)
        target = (
            objects.target_of(w.unit.constant(link, is_assumed=True))
            if w.unit.look_at(link)[0]
            else None
        )
        if isinstance(target, FieldTarget):
            word, test = w.word(subject), objects.receiver_test(w, w.word(subject), receiver)
            quick = f"jit_try_atomic_add(m, {word}, {target.field.word}, {w.word(amount)})"
            general = f"(({test} ? {quick} : VALUE_EMPTY) ?: {general})"
    return general


def _is_member(w: Writer, name: str, arguments: list[Value], general: str) -> str:
    subject, member = sorted(arguments, key=lambda each: each.known is not None)
    if member.known is None or member.sorts != _sorts.CODED:
        return general
    traits = w.unit.constant(_meanings.traits_link(type(member.known.object)), is_assumed=True)
    needed = _traits.IS_ENUM | _traits.EQUALS_ITSELF * (name != "identical")
    if traits.known is None or (traits.known.object or 0) & needed != needed:
        return general
    wanted = "JIT_NO" if name == "ne" else "JIT_YES"
    return f"(jit_answered(jit_is_member({w.word(subject)}, {member.text}), {wanted}) ?: {general})"


def _is_instance(w: Writer, subject: Value, wanted: Value, general: str) -> str:
    cls = wanted.known.object if wanted.known is not None else None
    sort = {int: INT, float: FLOAT, str: _sorts.STR}.get(cls) if type(cls) is type else None
    if sort is not None and subject.sorts == sort:
        return "VALUE_TRUE"
    if type(cls) is not SendableMeta:
        return general
    top = [base for base in cls.__mro__ if isinstance(base, SendableMeta)][-2:][0]
    family = [each for each in objects.classes_in_sight(w) if top in each.__mro__]
    word = w.word(subject)
    for receiver in _receivers_among(w, subject, family):
        if cls in receiver.subject.__mro__:
            answer = "VALUE_TRUE"
        else:
            answer = "jit_has_virtual_classes ? VALUE_EMPTY : VALUE_FALSE"
        general = f"({objects.receiver_test(w, word, receiver)} ? ({answer}) : {general})"
    return general
