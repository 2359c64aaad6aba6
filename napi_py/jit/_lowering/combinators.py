"""`map`, and those of `itertools` that give pairs, as loops with no iterator objects."""

from __future__ import annotations

import ast
import itertools
import operator
from typing import TYPE_CHECKING, Any

from .._ir import END, Constant, Label, Op, Register
from . import expressions, loops
from .builder import Builder

if TYPE_CHECKING:
    from .loops import Item, Step

#: In CPython, a StopIteration from the function would end the loop. These raise none.
_MAPPED = (abs, bool, chr, float, int, len, max, min, ord, round, str, sum)


def fits(b: Builder, node: ast.Call, function: object) -> bool:
    match node.args:
        case [mapped, _] if function is map:
            return any(b.known_now(mapped) is each for each in _MAPPED)
        case [_] if function is itertools.pairwise:
            return True
        case [_, ast.Constant(value=int(2))] if function is itertools.combinations:
            return True
        case [_, _] if function is itertools.product:
            return True
    return False


def open_call(b: Builder, node: ast.Call, function: object) -> Step:
    if function is map:
        return _map(b, node)
    return _pairwise(b, node) if function is itertools.pairwise else _all_pairs(b, node, function)


def _map(b: Builder, node: ast.Call) -> Step:
    mapped = b.put(b.height, expressions.value(b, node.args[0]))
    inner = loops.argument(b, node.args[1])()

    def step(done: Label) -> Item:
        base = b.height
        return b.result(base, Op.CALL, mapped, loops.materialize(b, inner(done)))

    return step


def _pairwise(b: Builder, node: ast.Call) -> Step:
    inner, last = loops.argument(b, node.args[0])(), b.push(Constant(END))

    def step(done: Label) -> Item:
        has_one = Label()
        b.branch_if_same(last, END, None, has_one)
        with b.temporaries():
            b.move(last, loops.materialize(b, inner(done)))
        b.place(has_one)
        first = b.push(last)
        second = b.put(b.height, loops.materialize(b, inner(done)))
        b.move(last, second)
        return [first, second]

    return step


def _all_pairs(b: Builder, node: Any, function: object) -> Step:
    is_product = function is itertools.product
    pools = []
    for open_pool in [loops.argument(b, each) for each in node.args[: 1 + is_product]]:
        pools.append(loops.gather(b, open_pool()))
    counts = [b.apply(b.height, "builtin_len", len, pool) for pool in pools]
    row, column = b.push(Constant(0)), b.push(Constant(int(not is_product)))

    def require(index: Register, count: Register, yes: Label | None, no: Label | None) -> None:
        with b.temporaries():
            b.branch(b.apply(b.height, "lt", operator.lt, index, count), yes, no)

    def step(done: Label) -> Item:
        in_row = Label()
        require(column, counts[-1], in_row, None)
        loops.advance(b, row, Constant(1))
        b.move(column, Constant(0) if is_product else row)
        loops.advance(b, column, Constant(int(not is_product)))
        require(column, counts[-1], None, done)
        b.place(in_row)
        require(row, counts[0], None, done)
        first = expressions.item(b, b.height, pools[0], row)
        second = expressions.item(b, b.height, pools[-1], column)
        loops.advance(b, column, Constant(1))
        return [first, second]

    return step
