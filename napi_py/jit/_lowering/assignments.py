"""Assignment, augmented assignment and deletion."""

from __future__ import annotations

import ast
import math
import operator
from typing import TYPE_CHECKING

from .. import _fallbacks
from .._ir import UNBOUND, Constant, Label, Op, Operand, Register
from . import expressions, loops
from .builder import Builder

if TYPE_CHECKING:
    from .loops import Item

#: As in the interpreter, calls of these on the right of `+=` leave it safe among threads.
_HARMLESS = (len, abs, min, max, int, float, round, ord, bool)
_READING = (*_HARMLESS, sum, any, all, isinstance, *filter(callable, vars(math).values()))


def assign(b: Builder, target: ast.expr, item: Item) -> None:
    with b.at(target), b.temporaries():
        if isinstance(target, ast.Tuple | ast.List):
            _unpack(b, target.elts, item)
            return
        source = loops.materialize(b, item)
        match target:
            case ast.Name():
                b.store(target.id, source)
            case ast.Attribute():
                _set_attribute(b, expressions.value(b, target.value), target.attr, source)
            case ast.Subscript(slice=ast.Slice() as s):
                operands = expressions.values(b, target.value, s.lower, s.upper, s.step)
                b.do("setslice", _fallbacks.set_slice, *operands, source)
            case ast.Subscript():
                _set_item(b, *expressions.values(b, target.value, target.slice), source)


def _set_attribute(b: Builder, owner: Operand, name: str, source: Operand) -> None:
    b.emit(Op.SET, owner, Constant(name), source, name=name, fallback=setattr)


def _set_item(b: Builder, *operands: Operand) -> None:
    b.do("setitem", operator.setitem, *operands, name="__setitem__")


def _unpack(b: Builder, targets: list[ast.expr], item: Item) -> None:
    stars = [index for index, target in enumerate(targets) if isinstance(target, ast.Starred)]
    if isinstance(item, list) and len(item) == len(targets) and not stars:
        for target, part in zip(targets, item, strict=True):
            assign(b, target, part)
        return
    # Nothing can change a list while its items go to variables, so it needs no copy.
    is_quiet = all(isinstance(each, ast.Name) and b.variable(each.id) for each in targets)
    items = unpacked(b, loops.materialize(b, item), len(targets), *stars, in_place=is_quiet)
    for index, target in enumerate(targets):
        with b.temporaries():
            part = expressions.item(b, b.height, items, Constant(index))
            assign(b, target.value if isinstance(target, ast.Starred) else target, part)


def unpacked(
    b: Builder, source: Operand, count: int, star: int | None = None, *, in_place: bool = False
) -> Register:
    """A tuple of so many items, of which the one at `star` is a list of the rest."""
    names = "".join(f"{'*' * (index == star)}b{index}, " for index in range(count))
    fallback = f"({names}) = a0\nreturn ({names.replace('*', '')})"
    if star is None:
        return b.apply(
            b.height, f"unpack{'_in_place' * in_place}", fallback, source, Constant(count)
        )
    after = Constant(count - star - 1)
    return b.apply(b.height, "unpack_star", fallback, source, Constant(star), after)


def assignment(b: Builder, targets: list[ast.expr], node: ast.expr) -> None:
    item: Item
    if len(targets) > 1:
        item = b.put(b.height, expressions.value(b, node))
    elif isinstance(targets[0], ast.Tuple | ast.List) and isinstance(node, ast.Tuple):
        if expressions.are_plain(node.elts):
            item = [b.put(b.height, expressions.value(b, part)) for part in node.elts]
        else:
            item = expressions.value(b, node)
    else:
        item = expressions.value(b, node)
    for target in targets:
        assign(b, target, item)


def _is_unknown_call(b: Builder, node: ast.AST, harmless: tuple[object, ...] = _HARMLESS) -> bool:
    return isinstance(node, ast.Call) and all(b.known_now(node.func) is not h for h in harmless)


def may_store(b: Builder, body: list[ast.stmt]) -> bool:
    def stores(node: ast.AST) -> bool:
        if isinstance(node, ast.Attribute | ast.Subscript):
            return not isinstance(node.ctx, ast.Load)
        if isinstance(node, ast.AugAssign):
            return isinstance(node.op, ast.BitOr)  # which replaces the entries of a map
        return isinstance(node, ast.With) or _is_unknown_call(b, node, _READING)

    return any(stores(node) for statement in body for node in ast.walk(statement))


def _statement(target: str, op: ast.operator) -> str:
    return ast.unparse(ast.AugAssign(ast.Name(target), op, ast.Name("a2")))


def augment(b: Builder, node: ast.AugAssign) -> None:
    """With no call on its right, an update of a shared place is redone if a thread got between."""
    target = node.target
    if isinstance(target, ast.Name):
        base = b.height
        with b.at(target):
            old = b.load(target.id)
        change = expressions.value(b, node.value)
        b.store(target.id, expressions.binary(b, base, node.op, old, change, in_place=True))
        return

    owner = expressions.value(b, target.value)
    is_item = isinstance(target, ast.Subscript)
    name = target.attr if isinstance(target, ast.Attribute) else ""
    key = (
        expressions.value(b, target.slice) if isinstance(target, ast.Subscript) else Constant(name)
    )

    def load() -> Register:
        with b.at(target):
            if is_item:
                result = expressions.item(b, b.height, owner, key)
            else:
                result = expressions.attribute(b, b.height, owner, name)
        b.instructions[-1].keeps_word = True
        return result

    has_call = any(_is_unknown_call(b, part) for part in ast.walk(node.value))
    needs_mark = not has_call and not isinstance(node.value, ast.Name | ast.Constant)
    mark = b.result(b.height, Op.MARK) if needs_mark else Constant(None)
    seen, change = load(), expressions.value(b, node.value)
    again, done = Label(), Label()
    b.place(again)
    with b.temporaries():
        new = expressions.binary(b, b.height, node.op, seen, change, in_place=True)
        with b.at(target):
            if has_call:
                _set_item(b, owner, key, new) if is_item else _set_attribute(b, owner, name, new)
                return
            op, fallback = (Op.ITEM_BACK, operator.setitem) if is_item else (Op.SET_BACK, setattr)
            details = {
                "name": name,
                "fallback": fallback,
                "native": "store_item_back" if is_item else None,
                "statement": _statement("a0[a1]" if is_item else f"a0.{name}", node.op),
            }
            stored = b.result(b.height, op, owner, key, new, seen, mark, change, **details)
        b.branch(stored, done, None)
    b.emit(Op.MOVE, load(), target=seen, keeps_word=True)
    b.jump(again)
    b.place(done)


def delete(b: Builder, target: ast.expr) -> None:
    with b.at(target), b.temporaries():
        match target:
            case ast.Name():
                if (variable := b.variable(target.id)) is not None:
                    b.check_bound(target.id, variable)
                b.store(target.id, Constant(UNBOUND))
            case ast.Attribute():
                owner = expressions.value(b, target.value)
                b.do(None, delattr, owner, Constant(target.attr), reason="it deletes an attribute")
            case ast.Subscript():
                b.do(
                    "delitem", operator.delitem, *expressions.values(b, target.value, target.slice)
                )
            case ast.Tuple() | ast.List():
                for part in target.elts:
                    delete(b, part)
