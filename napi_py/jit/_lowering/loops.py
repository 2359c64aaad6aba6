"""Iteration. `range`, `enumerate`, `zip` and `reversed` become plain counters, with no objects."""

from __future__ import annotations

import ast
import functools
import operator
from collections.abc import Callable
from typing import Any

from ... import _native
from .. import _fallbacks
from .._ir import END, Constant, Label, Op, Operand, Register
from . import assignments, combinators, expressions, places
from .builder import Builder, bound_names

#: An operand, or a tuple that has not been made.
Item = Operand | list["Item"]
#: Emits the taking of the next item. It is given the label for when there is none.
Step = Callable[[Label], Item]
#: Emits a turn's start, and passes on its item.
Turn = Callable[[Callable[[Item], None], Label], None]
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

_CODE_NAMES: dict[type, str] = {
    ast.ListComp: "<listcomp>",
    ast.SetComp: "<setcomp>",
    ast.DictComp: "<dictcomp>",
    ast.GeneratorExp: "<genexpr>",
}


def _nothing() -> None:
    pass


def advance(b: Builder, counter: Register, step: Operand) -> None:
    b.emit(Op.APPLY, counter, step, target=counter, native="add", fallback=operator.add)


def _reader(b: Builder, source: Register, position: Register) -> Step:
    def step(done: Label) -> Item:
        item = b.apply(b.height, "next", _native.jit_next, source, position)
        b.branch_if_same(item, END, done, None)
        advance(b, position, Constant(1))
        return item

    return step


def _iterator(b: Builder, node: Any) -> Register:
    base = b.height
    if not _is_view(node):
        return b.apply(base, "iter", iter, expressions.value(b, node))
    with b.at(node):
        view, mapping = node.func.attr, expressions.value(b, node.func.value)
        return b.apply(base, f"iter_{view}", _fallbacks.view_iterator(view), mapping)


def over(b: Builder, sequence: Operand) -> Step:
    return _reader(b, b.apply(b.height, "iter", iter, sequence), b.push(Constant(0)))


def _counted(b: Builder, node: ast.expr) -> object:
    """The built-in that the node calls, if that needs no object."""
    if not isinstance(node, ast.Call):
        return None
    function, count = b.known_now(node.func), len(node.args)
    keywords = [keyword.arg for keyword in node.keywords]
    if function is enumerate and (count, keywords) == (1, ["start"]):
        keywords, count = [], 2
    if function is zip and keywords == ["strict"] and expressions.constant(node.keywords[0].value):
        keywords = []
    limits = [(range, 3), (enumerate, 2), (zip, 8), (reversed, 1)]
    fits = any(function is known and 1 <= count <= most for known, most in limits)
    fits = fits or combinators.fits(b, node, function)
    return function if fits and not keywords and expressions.are_plain(node.args) else None


def _guard(b: Builder, node: Any, otherwise: Label) -> None:
    if (function := _counted(b, node)) is not None:
        with b.temporaries():
            b.branch_if_same(expressions.value(b, node.func), function, None, otherwise)
        for each in () if function is range else node.args:
            _guard(b, each, otherwise)


def _as_index(b: Builder, register: Register) -> None:
    b.emit(Op.APPLY, register, target=register, native="index", fallback=operator.index)


def _range(b: Builder, node: ast.Call, backwards: bool = False) -> Step:
    bounds = [b.put(b.height, expressions.value(b, each)) for each in node.args]
    for bound in bounds:
        _as_index(b, bound)
    current, stop = (b.push(Constant(0)), bounds[0]) if len(bounds) == 1 else bounds[:2]
    stride: Operand = Constant(-1 if backwards else 1)
    if backwards:
        current, stop = stop, current
        advance(b, current, stride)
        advance(b, stop, stride)
    elif len(bounds) == 3:
        known = expressions.constant(node.args[2])
        if known is not None and type(known.value) is int and known.value != 0:
            stride = known
        else:
            stride = b.apply(b.height, "range_step", _fallbacks.range_step, bounds[2])

    def step(done: Label) -> Item:
        with b.temporaries():
            if isinstance(stride, Constant) and isinstance(stride.value, int):
                name = "lt" if stride.value > 0 else "gt"
                goes_on = b.apply(b.height, name, getattr(operator, name), current, stop)
            else:
                fallback = _fallbacks.range_continues
                goes_on = b.apply(b.height, "range_continues", fallback, current, stop, stride)
            b.branch(goes_on, None, done)
        item = b.push(current)
        advance(b, current, stride)
        return item

    return step


def argument(b: Builder, node: ast.expr) -> Callable[[], Step]:
    """Evaluates an iterable. The result opens it, which must wait for the other arguments."""
    if _counted(b, node) is not None or _is_view(node):
        step = _open(b, node)
        return lambda: step
    return functools.partial(over, b, expressions.value(b, node))


def _enumerate(b: Builder, node: ast.Call) -> Step:
    open_inner = argument(b, node.args[0])
    start = [*node.args[1:], *(keyword.value for keyword in node.keywords), ast.Constant(0)][0]
    counter = b.put(b.height, expressions.value(b, start))
    _as_index(b, counter)
    inner = open_inner()

    def step(done: Label) -> Item:
        item, index = inner(done), b.push(counter)
        advance(b, counter, Constant(1))
        return [index, item]

    return step


def _zip(b: Builder, node: Any) -> Step:
    arguments = [argument(b, each) for each in node.args]
    steps = [open_one() for open_one in arguments]
    if not (node.keywords and getattr(expressions.constant(node.keywords[0].value), "value", 0)):
        return lambda done: [step(done) for step in steps]

    def refuse(*lengths: int) -> None:
        with b.exceptional():
            b.emit(Op.RAISE, fallback=functools.partial(_fallbacks.refuse_lengths, lengths))

    def step_strictly(done: Label) -> Item:
        base, ends, taken = b.height, [Label() for _ in steps], Label()
        items, height = [step(end) for step, end in zip(steps, ends, strict=True)], b.height
        b.jump(taken)
        b.place(ends[0])
        for index, step in enumerate(steps[1:], 1):
            b.height, has_ended = base, Label()
            step(has_ended)
            refuse(*[0] * index, 1)
            b.place(has_ended)
        b.height = base
        b.jump(done)
        for index, end in enumerate(ends[1:], 1):
            b.place(end)
            refuse(*[1] * index, 0)
        b.height = height
        b.place(taken)
        return items

    return step_strictly


def _open(b: Builder, node: Any) -> Step:
    """`_guard` has passed."""
    function = _counted(b, node)
    if function is None:
        return _reader(b, _iterator(b, node), b.push(Constant(0)))
    with b.at(node):
        if function is range:
            return _range(b, node)
        if function is enumerate:
            return _enumerate(b, node)
        if function is zip:
            return _zip(b, node)
        if function is not reversed:
            return combinators.open_call(b, node, function)
        (inner,) = node.args
        if _counted(b, inner) is range and len(inner.args) <= 2:
            return _range(b, inner, backwards=True)
        base, fallback = b.height, _fallbacks.reversed_iterator
        source = b.apply(base, "iter_reversed", fallback, expressions.value(b, inner))
        return _reader(b, source, b.push(Constant(0)))


def start_in(b: Builder, loop: ast.For | Comprehension, iterable: ast.expr) -> Turn:
    """Emits what comes before a loop that the source spells with `for`."""
    place = places.blamed(loop, iterable)
    with b.at(place):
        turn = _start(b, iterable)

    def turn_there(take: Callable[[Item], None], done: Label) -> None:
        with b.at(place):
            turn(take, done)

    return turn_there


def _start(b: Builder, node: ast.expr) -> Turn:
    if _counted(b, node) is None:
        step = _open(b, node)
        return lambda take, done: take(step(done))
    # If one of the names has been rebound, `source` holds whatever the expression now gives.
    source, position = b.push(Constant(None)), b.push(Constant(0))
    base, rebound, ready = b.height, Label(), Label()
    _guard(b, node, rebound)
    counted, height = _open(b, node), b.height
    b.jump(ready)
    b.place(rebound)
    b.height = base
    with b.temporaries():
        b.move(source, _iterator(b, node))
    while b.height < height:
        b.push(Constant(None))
    b.place(ready)

    def turn(take: Callable[[Item], None], done: Label) -> None:
        general, taken = Label(), Label()
        b.branch_if_same(source, None, None, general)
        with b.temporaries():
            take(counted(done))
        b.jump(taken)
        b.place(general)
        with b.temporaries():
            take(_reader(b, source, position)(done))
        b.place(taken)

    return turn


def repeat(b: Builder, body: Callable[[Label, Label], None]) -> None:
    """`body` is given the labels that go round again, and that leave."""
    again, done = Label(), Label()
    b.place(again)
    b.emit(Op.LOOP)
    with b.temporaries():
        body(again, done)
    b.jump(again)
    b.place(done)


def materialize(b: Builder, item: Item) -> Operand:
    if not isinstance(item, list):
        return item
    base = b.height
    return b.apply(base, "tuple", _fallbacks.make_tuple, *[materialize(b, part) for part in item])


def each(
    b: Builder,
    node: ast.expr,
    use: Callable[[Operand], None],
    opened: Callable[[], None] = _nothing,
) -> None:
    """Emits a loop over an iterable, which may be a generator expression.

    `opened` emits what comes between evaluating the iterable and taking its first item.
    """
    if isinstance(node, ast.GeneratorExp):
        outside = b.frames

        def use_element() -> None:
            element, inside = expressions.value(b, node.elt), b.frames
            b.frames = outside
            use(element)
            b.frames = inside

        _comprehension(b, node, use_element, opened)
        return
    with b.temporaries():
        turn, item = _start(b, node), b.push(Constant(None))
        with b.temporaries():
            opened()

        def body(_: Label, done: Label) -> None:
            turn(lambda taken: b.move(item, materialize(b, taken)), done)
            use(item)

        repeat(b, body)


def _comprehension(
    b: Builder,
    node: Comprehension,
    innermost: Callable[[], None],
    opened: Callable[[], None] = _nothing,
) -> None:
    def loop(index: int, turn: Turn) -> None:
        generator = node.generators[index]

        def body(again: Label, done: Label) -> None:
            with b.temporaries():
                turn(lambda item: assignments.assign(b, generator.target, item), done)
            for test in generator.ifs:
                expressions.condition(b, test, None, again)
            if index + 1 < len(node.generators):
                loop(index + 1, start_in(b, node, node.generators[index + 1].iter))
            else:
                innermost()

        repeat(b, body)

    names = bound_names(generator.target for generator in node.generators)
    with b.temporaries():
        first = start_in(b, node, node.generators[0].iter)
        with b.temporaries():
            opened()
        with b.inner_scope(node, _CODE_NAMES[type(node)], names):
            loop(0, first)


def collect(b: Builder, node: ast.ListComp | ast.SetComp | ast.DictComp) -> Register:
    add: tuple[str, Callable[..., object]]
    if isinstance(node, ast.DictComp):
        result = b.apply(b.height, "dict", _fallbacks.make_dict)
        parts, add = [node.key, node.value], ("setitem", operator.setitem)
    elif isinstance(node, ast.SetComp):
        result = b.apply(b.height, "set", _fallbacks.make_set)
        parts, add = [node.elt], ("set_add", set.add)
    else:
        result = b.apply(b.height, "list", _fallbacks.make_list)
        parts, add = [node.elt], ("list_append", list.append)
    _comprehension(b, node, lambda: b.do(*add, result, *expressions.values(b, *parts)))
    return result


def to_list(b: Builder, node: ast.expr) -> Register:
    base = b.height
    if not is_lazy(b, node):
        return b.apply(base, "builtin_list", list, expressions.value(b, node))
    result = b.apply(base, "list", _fallbacks.make_list)
    each(b, node, lambda item: b.do("list_append", list.append, result, item))
    return result


def gather(b: Builder, step: Step) -> Register:
    """A list of all that is left."""
    result = b.apply(b.height, "list", _fallbacks.make_list)
    repeat(b, lambda _, done: b.do("list_append", list.append, result, materialize(b, step(done))))
    return result


def gives_pairs(b: Builder, node: Any) -> bool:
    if isinstance(node, ast.GeneratorExp):
        parts = node.elt.elts if isinstance(node.elt, ast.Tuple) else []
        return len(parts) == 2 and expressions.are_plain(parts)
    function = _counted(b, node)
    return function is enumerate or (function is zip and len(node.args) == 2)


def _is_view(node: ast.expr) -> bool:
    match node:
        case ast.Call(func=ast.Attribute(attr="keys" | "values" | "items"), args=[], keywords=[]):
            return True
    return False


def is_iterator(b: Builder, node: ast.expr) -> bool:
    """Whether it is lazy, and has no length."""
    return isinstance(node, ast.GeneratorExp) or _counted(b, node) not in (None, range)


def is_lazy(b: Builder, node: ast.expr) -> bool:
    """Whether iterating the node natively saves making a Python object."""
    return isinstance(node, ast.GeneratorExp) or _counted(b, node) is not None or _is_view(node)
