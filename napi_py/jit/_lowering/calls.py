"""Calls. A built-in that consumes a generator or takes a key becomes a loop, behind a guard."""

from __future__ import annotations

import ast
import collections
import functools
import operator
import sys
from collections.abc import Callable
from typing import Any

from ..._containers.array import SendableArray
from .. import _fallbacks
from .._ir import END, Constant, Label, Op, Operand, Register
from . import assignments, expressions, keys, loops, protocols
from .builder import Builder

#: Marks the one step of a generated constructor that is no Python.
NEW_RECORD = "__new_record__"

_CONVERSIONS = (
    (tuple, "builtin_tuple"),
    (collections.deque, "collections_deque"),
    (SendableArray, "napi_py_SendableArray"),
)

#: Emits the call in another way, and leaves its result in the next temporary.
Expansion = Callable[[], Operand]


def call(b: Builder, node: ast.Call) -> Operand:
    arguments = [*node.args, *(keyword.arg and keyword.value for keyword in node.keywords)]
    if not expressions.are_plain(arguments):
        return b.delegate(node, "it unpacks arguments with * or **")
    base = b.height
    if isinstance(node.func, ast.Name) and node.func.id == NEW_RECORD:
        return b.result(base, Op.NEW, *expressions.values(b, *node.args))
    known = b.known_now(node.func)
    if protocols.fits(b, node, known):
        return protocols.call(b, node, known)
    if (expansion := _expansion_of_function(b, node, known)) is not None:
        callee = b.put(base, expressions.value(b, node.func))
        return _either(
            b,
            base,
            node,
            lambda otherwise: b.branch_if_same(callee, known, None, otherwise),
            expansion,
            lambda: _finish(b, base, node, callee),
        )
    if not isinstance(node.func, ast.Attribute):
        return _finish(b, base, node, expressions.value(b, node.func))
    if (after := _class_after_super(b, node.func.value)) is not None:
        return _call_method(b, base, node, b.load(b.parameters[0]), after)
    receiver = expressions.value(b, node.func.value)
    if (guarded := _expansion_of_method(b, node, node.func.attr, receiver)) is None:
        return _call_method(b, base, node, receiver)
    return _either(
        b,
        base,
        node,
        lambda otherwise: b.branch_on(guarded[0], receiver, no=otherwise),
        guarded[1],
        lambda: _call_method(b, base, node, receiver),
    )


def _either(
    b: Builder,
    base: int,
    node: ast.Call,
    guard: Callable[[Label], None],
    expansion: Expansion,
    plain: Expansion,
) -> Register:
    otherwise, done, height = Label(), Label(), b.height
    guard(otherwise)
    keys.guard(b, node, otherwise)
    b.put(base, expansion())
    b.jump(done)
    b.place(otherwise)
    b.height = height
    result = b.put(base, plain())
    b.place(done)
    return result


def _class_after_super(b: Builder, node: ast.expr) -> type | None:
    match node:
        case ast.Call(args=[], keywords=[]) if b.known_now(node.func) is super and b.parameters:
            owner = b.known_now(ast.Name("__class__"))
            return owner if isinstance(owner, type) else None
    return None


def _call_method(
    b: Builder, base: int, node: Any, receiver: Operand, after: type | None = None
) -> Register:
    name = node.func.attr
    with b.at(node.func):
        callee = b.result(
            b.height,
            Op.METHOD,
            receiver,
            name=name,
            after=after,
            keywords=tuple(keyword.arg for keyword in node.keywords),
            argument_count=len(node.args) + len(node.keywords),
            fallback=_fallbacks.inherited(after, name) if after else operator.attrgetter(name),
        )
    return _finish(b, base, node, callee, receiver, name=name, has_receiver=True)


def _finish(b: Builder, base: int, node: ast.Call, *first: Operand, **details: Any) -> Register:
    arguments = expressions.values(b, *node.args, *(keyword.value for keyword in node.keywords))
    keywords = tuple(keyword.arg for keyword in node.keywords)
    return b.result(base, Op.CALL, *first, *arguments, keywords=keywords, **details)


def _expansion_of_function(b: Builder, node: ast.Call, function: object) -> Expansion | None:
    if not node.args:
        return None
    options = {str(keyword.arg): keyword.value for keyword in node.keywords}
    source, rest = node.args[0], node.args[1:]
    is_lazy = loops.is_lazy(b, source)
    # The expansions do not evaluate the options in their order, which nothing may notice.
    if not all(map(_is_inert, rest)) or not _are_inert(b, options):
        return None
    if function is sum and is_lazy and len(rest) <= 1 and not options:
        return functools.partial(_sum, b, source, *rest)
    if function is next and isinstance(source, ast.GeneratorExp) and len(rest) <= 1 and not options:
        return functools.partial(_first, b, source, *rest)
    if rest or not (is_lazy or "key" in options):
        return None
    if (function is min or function is max) and options.keys() <= {"key", "default"}:
        return functools.partial(_extreme, b, function, source, options)
    if function is sorted and options.keys() <= {"key", "reverse"}:
        return lambda: _sort(b, loops.to_list(b, source), options)
    if options:
        return None
    if function is any or function is all:
        return functools.partial(_search, b, source, function is any)
    if function is list:
        return functools.partial(loops.to_list, b, source)
    if function is set and isinstance(source, ast.GeneratorExp):
        return functools.partial(_gather, b, source)
    if function is collections.Counter and isinstance(source, ast.GeneratorExp):
        return functools.partial(_tally, b, source)
    if function is dict and loops.gives_pairs(b, source):
        return functools.partial(_dict_of_pairs, b, source)
    for known, native in _CONVERSIONS:
        if function is known:
            return functools.partial(_convert, b, native, known, source)
    return None


def _expansion_of_method(
    b: Builder, node: ast.Call, name: str, receiver: Operand
) -> tuple[str, Expansion] | None:
    """With the native test that the receiver must pass."""
    options = {str(keyword.arg): keyword.value for keyword in node.keywords}
    if not _are_inert(b, options):
        return None

    def with_list(native: str, fallback: Callable[..., object]) -> Expansion:
        return lambda: b.apply(b.height, native, fallback, receiver, loops.to_list(b, node.args[0]))

    def append_each() -> Operand:
        append = functools.partial(b.do, "array_append", SendableArray.append, receiver)
        loops.each(b, node.args[0], append)
        return Constant(None)

    def sort() -> Operand:
        # While a list is sorted it looks empty, so that a key function cannot disturb the work.
        items = b.apply(b.height, "list_copy", list.copy, receiver)
        b.do("list_clear", list.clear, receiver)
        intruders, untouched = b.push(Constant(0)), Label()

        def put_back() -> None:
            b.emit(Op.APPLY, receiver, target=intruders, native="builtin_len", fallback=len)
            b.do("setslice", _fallbacks.set_slice, receiver, *[Constant(None)] * 3, items)

        def sort_items() -> None:
            with b.temporaries():
                _sort(b, items, options)

        b.protect(sort_items, put_back)
        expressions.truth(b, intruders, None, untouched)
        with b.exceptional():
            b.emit(Op.RAISE, fallback="raise ValueError('list modified during sort')")
        b.place(untouched)
        return Constant(None)

    match name, node.args:
        case "join", [source] if loops.is_lazy(b, source) and not options:
            return "is_text", with_list("str_join", str.join)
        case "extend", [source] if loops.is_iterator(b, source) and not options:
            return "is_array", append_each
        case "extend", [source] if loops.is_lazy(b, source) and not options:
            return "is_array", with_list("array_extend", SendableArray.extend)
        case "sort", [] if "key" in options and options.keys() <= {"key", "reverse"}:
            return "is_list", sort
        case "compute", [key, function] if keys.is_simple_lambda(function) and options.keys() <= {
            "default"
        }:
            return "is_concurrent_map", lambda: _compute(b, receiver, key, function, options)
    return None


def _are_inert(b: Builder, options: dict[str, ast.expr]) -> bool:
    return all(
        _is_inert(node) or (name == "key" and keys.inlined(b, node))
        for name, node in options.items()
    )


def _is_inert(node: ast.expr) -> bool:
    return (
        isinstance(node, ast.Name)
        or keys.is_simple_lambda(node)
        or bool(expressions.constant(node))
    )


def _sum(b: Builder, source: ast.expr, start: ast.expr | None = None) -> Operand:
    total = b.push(Constant(0))
    # From Python 3.12 on, `sum` keeps the rounding error of floats and adds it at the end.
    error = b.apply(b.height, "sum_begin", None, total) if sys.version_info >= (3, 12) else None

    def begin() -> None:
        if start is not None:
            b.move(total, expressions.value(b, start))
            b.do("sum_start", _fallbacks.check_sum_start, total)
            if error is not None:
                b.emit(Op.APPLY, total, target=error, native="sum_begin")

    def add(item: Operand) -> None:
        if error is not None:
            b.emit(Op.APPLY, total, error, item, target=total, native="sum_settle")
            b.emit(Op.APPLY, total, error, item, target=error, native="sum_error")
        b.emit(Op.APPLY, total, item, target=total, native="add", fallback=operator.add)

    loops.each(b, source, add, begin)
    if error is not None:
        b.emit(Op.APPLY, total, error, Constant(None), target=total, native="sum_settle")
    return total


def _extreme(b: Builder, function: Any, source: ast.expr, options: dict[str, ast.expr]) -> Operand:
    best, best_key = b.push(Constant(None)), b.push(Constant(None))
    is_empty = b.push(Constant(True))
    held = {
        name: b.push(Constant(None))
        for name, node in options.items()
        if name == "default" or not keys.inlined(b, node)
    }
    key_of, default = keys.applier(b, options.get("key"), held.get("key")), held.get("default")

    def read_options() -> None:
        for name, register in held.items():
            b.move(register, expressions.value(b, options[name]))

    def consider(item: Operand) -> None:
        key, take, skip = key_of(item), Label(), Label()
        b.branch(is_empty, take, None)
        name = "lt" if function is min else "gt"
        expressions.truth(b, expressions.order(b, b.height, name, key, best_key), None, skip)
        b.place(take)
        b.move(best, item)
        b.move(best_key, key)
        b.move(is_empty, Constant(False))
        b.place(skip)

    loops.each(b, source, consider, read_options)
    done = Label()
    b.branch(is_empty, None, done)
    if default is None:
        with b.exceptional():
            b.emit(Op.RAISE, fallback=functools.partial(function, ()))
    else:
        b.move(best, default)
    b.place(done)
    return best


def _search(b: Builder, source: ast.expr, wanted: bool) -> Operand:
    result, found = b.push(Constant(wanted)), Label()
    labels = (found, None) if wanted else (None, found)
    loops.each(b, source, lambda item: expressions.truth(b, item, *labels))
    b.move(result, Constant(not wanted))
    b.place(found)
    return result


def _first(b: Builder, source: ast.expr, default: ast.expr | None = None) -> Operand:
    result, found = b.push(Constant(None)), Label()

    def take(item: Operand) -> None:
        b.move(result, item)
        b.jump(found)

    loops.each(b, source, take, lambda: b.move(result, *expressions.values(b, default)))
    if default is None:
        with b.exceptional():
            b.emit(Op.RAISE, fallback=functools.partial(next, iter(())))
    b.place(found)
    return result


def _tally(b: Builder, source: ast.expr) -> Operand:
    result = b.apply(b.height, "collections_Counter", collections.Counter)

    def count(item: Operand) -> None:
        so_far = b.apply(b.height, "dict_get", _fallbacks.get_item, result, item, Constant(0))
        more = b.apply(b.height, "add", operator.add, so_far, Constant(1))
        b.do("setitem", operator.setitem, result, item, more)

    loops.each(b, source, count)
    return result


def _dict_of_pairs(b: Builder, source: ast.expr) -> Operand:
    result = b.apply(b.height, "dict", _fallbacks.make_dict)

    def add(item: Operand) -> None:
        pair = assignments.unpacked(b, item, 2)
        parts = [expressions.item(b, b.height, pair, Constant(index)) for index in (0, 1)]
        b.do("setitem", operator.setitem, result, *parts)

    loops.each(b, source, add)
    return result


def _gather(b: Builder, source: ast.expr) -> Operand:
    result = b.apply(b.height, "set", _fallbacks.make_set)
    loops.each(b, source, lambda item: b.do("set_add", set.add, result, item))
    return result


def _convert(b: Builder, native: str, cls: type, source: ast.expr) -> Operand:
    return b.apply(b.height, native, cls, loops.to_list(b, source))


def _sort(b: Builder, items: Operand, options: dict[str, ast.expr]) -> Operand:
    key_of = keys.applier(b, options.get("key"))
    reverse = expressions.value(b, options.get("reverse", ast.Constant(False)))
    if "key" not in options:
        b.do("list_sort__reverse", _fallbacks.sort, items, reverse)
        return items
    found, step = b.apply(b.height, "list", _fallbacks.make_list), loops.over(b, items)
    if not isinstance(reverse, Constant):  # It is checked before any key is computed.
        b.do("list_sort__reverse", _fallbacks.sort, found, reverse)

    def add_key(_: Label, done: Label) -> None:
        b.do("list_append", list.append, found, key_of(loops.materialize(b, step(done))))

    loops.repeat(b, add_key)
    b.do("sort_by", _fallbacks.sort_by, items, found, reverse)
    return items


def _compute(
    b: Builder, mapping: Operand, key: ast.expr, function: ast.expr, options: dict[str, ast.expr]
) -> Operand:
    wanted, default = expressions.values(b, key, options.get("default"))
    result = b.push(Constant(None))

    def attempt(again: Label, done: Label) -> None:
        seen = b.apply(b.height, "map_get", _fallbacks.get_item, mapping, wanted, Constant(END))
        b.instructions[-1].keeps_word = True
        old, present = b.push(seen), Label()
        b.branch_if_same(seen, END, None, present)
        b.move(old, default)
        b.place(present)
        b.move(result, keys.applier(b, function)(old))
        operands = mapping, wanted, result, seen, Constant(END), Constant(None)
        details = {"native": "store_item_back", "fallback": operator.setitem}
        b.branch(b.result(b.height, Op.ITEM_BACK, *operands, **details), done, again)

    loops.repeat(b, attempt)
    return result
