"""Expressions. Each leaves its value in a variable, a constant, or one new temporary."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from typing import Any

from .. import _fallbacks
from .._ir import Constant, Label, Op, Operand, Register, Unsupported
from . import calls, loops
from .builder import Builder

#: With more operands than this, a display is left to CPython.
MOST_OPERANDS = 128

_BINARY: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.MatMult: "matmul",
}
_NATIVE_NAMES = {"and": "bit_and", "or": "bit_or", "xor": "bit_xor", "matmul": None}
_IN_PLACE = frozenset({"add", "sub", "mul", "or", "and", "xor"})
_SET_SYMBOLS = {"or": "|", "and": "&", "xor": "^", "sub": "-"}
_UNARY: dict[type, str] = {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"}
_ORDERS: dict[type, str] = {
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.Eq: "eq",
    ast.NotEq: "ne",
}
_DISPLAYS: dict[type, tuple[str, Callable[..., object]]] = {
    ast.Tuple: ("tuple", _fallbacks.make_tuple),
    ast.List: ("list", _fallbacks.make_list),
    ast.Set: ("set", _fallbacks.make_set),
}


def constant(node: ast.expr) -> Constant | None:
    match node:
        case ast.Constant(value=known):
            return Constant(known)
        case ast.Tuple():
            return _constant_items(node)
        case ast.UnaryOp(op=ast.USub()) if (inner := constant(node.operand)) is not None:
            return Constant(-inner.value) if isinstance(inner.value, int | float) else None
        case ast.BinOp(op=ast.Pow() | ast.LShift() | ast.Sub() | ast.Mult() | ast.Add()):
            a, b = (getattr(constant(side), "value", None) for side in (node.left, node.right))
            if type(a) is type(b) is int and abs(a) <= 1 << 64 and 0 <= b <= 64:
                return Constant(getattr(operator, _BINARY[type(node.op)])(a, b))
    return None


def _constant_items(node: ast.Tuple | ast.List | ast.Set) -> Constant | None:
    items = [constant(item) for item in node.elts]
    return Constant(tuple(item.value for item in items if item)) if all(items) else None


def value(b: Builder, node: ast.expr) -> Operand:
    with b.at(node):
        return constant(node) or _computed(b, node, b.height)


def values(b: Builder, *nodes: ast.expr | None) -> list[Operand]:
    return [value(b, node) if node else Constant(None) for node in nodes]


def _computed(b: Builder, node: ast.expr, base: int) -> Operand:
    match node:
        case ast.Name(id="super") if b.known_now(node) is super:
            raise Unsupported("it uses super() other than to call a method", node)
        case ast.Name(id="__debug__"):
            return Constant(__debug__)
        case ast.Name():
            return b.load(node.id)
        case ast.Attribute():
            return attribute(b, base, value(b, node.value), node.attr)
        case ast.Subscript(slice=ast.Slice() as bounds):
            operands = values(b, node.value, bounds.lower, bounds.upper, bounds.step)
            return b.apply(base, "getslice", _fallbacks.get_slice, *operands)
        case ast.Subscript():
            return item(b, base, *values(b, node.value, node.slice))
        case ast.Slice():
            operands = values(b, node.lower, node.upper, node.step)
            return b.apply(base, None, slice, *operands, reason="it makes a slice object")
        case ast.BinOp():
            return binary(b, base, node.op, value(b, node.left), value(b, node.right))
        case ast.UnaryOp(op=ast.Not()):
            return _choose(b, node.operand, ast.Constant(False), ast.Constant(True))
        case ast.UnaryOp():
            name = _UNARY[type(node.op)]
            return b.apply(
                base, name, getattr(operator, name), value(b, node.operand), name=f"__{name}__"
            )
        case ast.IfExp():
            return _choose(b, node.test, node.body, node.orelse)
        case ast.BoolOp():
            return _first_decisive(b, node)
        case ast.Compare():
            return _comparison(b, node)
        case ast.NamedExpr():
            result = b.put(base, value(b, node.value))
            b.store(node.target.id, result)
            return result
        case ast.Call():
            return calls.call(b, node)
        case ast.JoinedStr() if len(node.values) <= MOST_OPERANDS:
            pieces = values(b, *node.values)
            if len(pieces) == 1:
                return pieces[0]
            return b.apply(base, "join_text", _fallbacks.join_text, *pieces)
        case ast.FormattedValue():
            shown, specification = values(b, node.value, node.format_spec or ast.Constant(""))
            conversion = Constant(max(node.conversion, 0))
            return b.apply(
                base, "format", _fallbacks.format_value, shown, conversion, specification
            )
        case ast.Set() if len(node.elts) > 2 and _constant_items(node):
            return b.delegate(node, "it makes a set of constants, whose order is CPython's secret")
        case ast.Tuple() | ast.List() | ast.Set() if are_plain(node.elts):
            return b.apply(base, *_DISPLAYS[type(node)], *values(b, *node.elts))
        case ast.Tuple() | ast.List() if len(node.elts) <= MOST_OPERANDS:
            return _starred_display(b, node)
        case ast.Dict() if are_plain([*node.keys, *node.values]):
            entries = [part for pair in zip(node.keys, node.values, strict=True) for part in pair]
            return b.apply(base, "dict", _fallbacks.make_dict, *values(b, *entries))
        case ast.ListComp() | ast.SetComp() | ast.DictComp():
            return loops.collect(b, node)
        case ast.Lambda():
            return b.delegate(node, "it makes a lambda; only one that is a key= is compiled")
        case ast.GeneratorExp():
            return b.delegate(node, "it makes a generator; use a list comprehension")
    return b.delegate(node, "it unpacks with * or **, or has a very long display")


def _starred_display(b: Builder, node: ast.Tuple | ast.List) -> Register:
    base = b.height
    result = b.apply(base, "list", _fallbacks.make_list)
    for part in node.elts:
        with b.temporaries():
            if not isinstance(part, ast.Starred):
                b.do("list_append", list.append, result, value(b, part))
                continue
            is_lazy = loops.is_lazy(b, part.value)
            items = loops.to_list(b, part.value) if is_lazy else value(b, part.value)
            b.do("list_extend", "a0.extend([*a1])", result, items)
    return result if isinstance(node, ast.List) else b.apply(base, "builtin_tuple", tuple, result)


def are_plain(nodes: list[Any]) -> bool:
    unpacks = any(node is None or isinstance(node, ast.Starred) for node in nodes)
    return not unpacks and len(nodes) <= MOST_OPERANDS


def attribute(b: Builder, base: int, owner: Operand, name: str) -> Register:
    return b.result(base, Op.GET, owner, name=name, fallback=operator.attrgetter(name))


def item(b: Builder, base: int, container: Operand, key: Operand) -> Register:
    return b.apply(base, "getitem", operator.getitem, container, key, name="__getitem__")


def binary(
    b: Builder, base: int, op: ast.operator, left: Operand, right: Operand, in_place: bool = False
) -> Register:
    name = _BINARY[type(op)]
    native = f"i{name}" if in_place and name in _IN_PLACE else _NATIVE_NAMES.get(name, name)
    method = f"__{'i' * in_place}{name}__"
    # A shared set looks at the calling frame to tell `plain |= shared` from `plain | shared`.
    symbol = _SET_SYMBOLS.get(name)
    statement = f"a0 {symbol}= a1\nreturn a0" if in_place else f"return a0 {symbol} a1"
    fallback = statement if symbol else getattr(operator, method)
    return b.apply(base, native, fallback, left, right, name=method)


def order(b: Builder, base: int, name: str, left: Operand, right: Operand) -> Register:
    return b.apply(base, name, getattr(operator, name), left, right, name=f"__{name}__")


def truth(b: Builder, operand: Operand, yes: Label | None, no: Label | None) -> None:
    with b.temporaries():
        b.branch(b.apply(b.height, "truth", operator.truth, operand, name="__bool__"), yes, no)


def condition(b: Builder, node: ast.expr, yes: Label | None, no: Label | None) -> None:
    """A missing label is what comes next."""
    following = Label()
    yes, no = yes or following, no or following
    with b.temporaries():
        match node:
            case ast.UnaryOp(op=ast.Not()):
                condition(b, node.operand, no, yes)
            case ast.BoolOp():
                is_and = isinstance(node.op, ast.And)
                for part in node.values[:-1]:
                    condition(b, part, None if is_and else yes, no if is_and else None)
                condition(b, node.values[-1], yes, no)
            case ast.IfExp():
                otherwise = Label()
                condition(b, node.test, None, otherwise)
                condition(b, node.body, yes, no)
                b.place(otherwise)
                condition(b, node.orelse, yes, no)
            case ast.Compare():
                with b.at(node):
                    truth(b, _comparison(b, node, no), yes, no)
            case ast.Constant():
                b.jump(yes if node.value else no)
            case _:
                truth(b, value(b, node), yes, no)
    b.place(following)


def _choose(b: Builder, test: ast.expr, body: ast.expr, orelse: ast.expr) -> Register:
    base, otherwise, done = b.height, Label(), Label()
    condition(b, test, None, otherwise)
    b.put(base, value(b, body))
    b.jump(done)
    b.place(otherwise)
    b.height = base
    result = b.put(base, value(b, orelse))
    b.place(done)
    return result


def _first_decisive(b: Builder, node: ast.BoolOp) -> Register:
    base, done = b.height, Label()
    labels = (None, done) if isinstance(node.op, ast.And) else (done, None)
    for part in node.values[:-1]:
        truth(b, b.put(base, value(b, part)), *labels)
        b.height = base
    result = b.put(base, value(b, node.values[-1]))
    b.place(done)
    return result


def _comparison(b: Builder, node: ast.Compare, no: Label | None = None) -> Register:
    """With `no`, a chain that fails early goes there, and so its result is not tested twice."""
    base, done = b.height, Label()
    if len(node.ops) == 1:
        return _compare(b, base, value(b, node.left), node.ops[0], node.comparators[0])
    result = b.push(Constant(None))
    left = b.put(base + 1, value(b, node.left))
    for index, (op, following) in enumerate(zip(node.ops, node.comparators, strict=True)):
        right = b.put(base + 2, value(b, following))
        b.move(result, _compare(b, b.height, left, op, right))
        if index < len(node.ops) - 1:
            truth(b, result, None, no or done)
            b.put(base + 1, right)
    b.place(done)
    return b.put(base, result)


def _compare(
    b: Builder, base: int, left: Operand, op: ast.cmpop, right: ast.expr | Operand
) -> Register:
    if isinstance(op, ast.In | ast.NotIn):
        result = _contains(b, base, left, right)
    else:
        other = value(b, right) if isinstance(right, ast.expr) else right
        if type(op) in _ORDERS:
            return order(b, base, _ORDERS[type(op)], left, other)
        if isinstance(other, Constant) and (other.value is None or type(other.value) is bool):
            result = b.result(base, Op.SAME, left, other)
        else:
            result = b.apply(base, "identical", operator.is_, left, other)
    if isinstance(op, ast.NotIn | ast.IsNot):
        return b.result(base, Op.SAME, result, Constant(False))
    return result


def _contains(b: Builder, base: int, wanted: Operand, right: ast.expr | Operand) -> Register:
    if isinstance(right, ast.Set) and (known := _constant_items(right)) is not None:
        hashed, done, height = Label(), Label(), b.height
        b.branch_on("is_primitive", wanted, no=hashed)
        b.apply(base, "contains", operator.contains, known, wanted)
        b.jump(done)
        b.place(hashed)
        b.height = height
        items: Any = known.value
        result = b.apply(base, None, operator.contains, Constant(frozenset(items)), wanted)
        b.place(done)
        return result
    match right:
        case ast.Call(args=[_] | [_, _] as bounds, keywords=[]) if b.known_now(
            right.func
        ) is range and are_plain(bounds):
            operands = wanted, *values(b, right.func, *bounds)
            return b.apply(base, "in_range", _fallbacks.in_range, *operands)
    if isinstance(right, ast.expr):
        right = (isinstance(right, ast.List) and _constant_items(right)) or value(b, right)
    return b.apply(base, "contains", operator.contains, right, wanted, name="__contains__")
