"""The `key=` of `sorted`, `sort`, `min` and `max`, which is inlined where it can be."""

from __future__ import annotations

import ast
import functools
import operator
from collections.abc import Callable
from typing import Any

from .. import _fallbacks
from .._ir import Constant, Label, Op, Operand
from . import expressions
from .builder import Builder

#: Emits the call of a function of one argument.
Applier = Callable[[Operand], Operand]


def is_simple_lambda(node: ast.expr) -> bool:
    """Whether it has one plain parameter."""
    if not isinstance(node, ast.Lambda):
        return False
    a = node.args
    return len(a.args) == 1 and not (
        a.posonlyargs or a.vararg or a.kwonlyargs or a.kwarg or a.defaults
    )


def inlined(b: Builder, node: Any) -> Applier | None:
    """It is right once `guard` has passed."""

    def run_lambda(argument: Operand) -> Operand:
        name, base = node.args.args[0].arg, b.height
        with b.inner_scope(node, "<lambda>", [name]):
            b.store(name, argument)
            return b.put(base, expressions.value(b, node.body))

    match node:
        case ast.Call(args=[ast.Constant(value=part)], keywords=[]):
            maker = b.known_now(node.func)
            if maker is operator.itemgetter:
                return lambda argument: expressions.item(b, b.height, argument, Constant(part))
            if maker is operator.attrgetter and isinstance(part, str) and part.isidentifier():
                return lambda argument: expressions.attribute(b, b.height, argument, part)
        case ast.Attribute(value=ast.Name(id=name), attr="get") if b.is_steady(name):
            return lambda key: b.apply(
                b.height, "dict_get", _fallbacks.get_item, b.load(name), key, Constant(None)
            )
    return run_lambda if is_simple_lambda(node) else None


def guard(b: Builder, call: ast.Call, otherwise: Label) -> None:
    node = next((each.value for each in call.keywords if each.arg == "key"), None)
    with b.temporaries():
        if isinstance(node, ast.Call):
            maker = expressions.value(b, node.func)
            b.branch_if_same(maker, b.known_now(node.func), None, otherwise)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            variable = b.variable(node.value.id)
            assert variable is not None
            b.branch_on("is_dict", variable.value, no=otherwise)


def applier(b: Builder, node: ast.expr | None, held: Operand | None = None) -> Applier:
    """For a key that may be missing or None. One that is not inlined may be `held` already."""

    def call_unless_none(function: Operand, argument: Operand) -> Operand:
        result, done = b.push(argument), Label()
        b.branch_if_same(function, None, done, None)
        b.emit(Op.CALL, function, argument, target=result)
        b.place(done)
        return result

    if node is None:
        return lambda argument: argument
    return inlined(b, node) or functools.partial(
        call_unless_none, held or expressions.value(b, node)
    )
