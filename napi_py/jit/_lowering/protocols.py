"""Built-ins that call the special methods of Sendable classes, which can then run natively too."""

from __future__ import annotations

import ast
import heapq
from typing import Any

from .._ir import END, Constant, Label, Op, Register
from . import expressions, loops
from .builder import Builder

#: By the address of a built-in and the number of its arguments: its native function.
_NATIVES = {
    (id(len), 1): "builtin_len",
    (id(abs), 1): "builtin_abs",
    (id(min), 1): "builtin_min",
    (id(max), 1): "builtin_max",
    (id(heapq.heappush), 2): "list_heapq_heappush",
    (id(heapq.heappop), 1): "list_heapq_heappop",
}


def fits(b: Builder, node: ast.Call, function: object) -> bool:
    is_known = not node.keywords and (id(function), len(node.args)) in _NATIVES
    return is_known and not loops.is_lazy(b, node.args[0])


def call(b: Builder, node: ast.Call, function: Any) -> Register:
    base, native = b.height, _NATIVES[id(function), len(node.args)]
    callee = b.put(base, expressions.value(b, node.func))
    arguments = expressions.values(b, *node.args)
    otherwise, done, height = Label(), Label(), b.height
    b.branch_if_same(callee, function, None, otherwise)
    if function is len or function is abs:
        b.put(base, b.apply(height, native, function, *arguments, name=f"__{function.__name__}__"))
    else:
        from .. import _generated, _meanings

        declined = Label()
        result = b.apply(height, native, None, *arguments, is_optional=True)
        b.branch_if_same(result, END, declined, None)
        b.put(base, result)
        b.jump(done)
        b.place(declined)
        b.height = height
        b.branch_on("is_list", arguments[0], no=otherwise)
        stand_in = _meanings.same_target(_generated.on_lists, function)
        b.result(base, Op.CALL, Constant(stand_in), *arguments)
    b.jump(done)
    b.place(otherwise)
    b.height = height
    result = b.result(base, Op.CALL, callee, *arguments)
    b.place(done)
    return result
