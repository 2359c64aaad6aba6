"""Rewrites a program of `programs/` as it would be written for a peer, with no napi_py.

A Sendable class becomes what ``dataclass(slots=True, eq=False)`` would make of it, but spelled
out: mypyc leaves a dataclass's ``__init__`` to the interpreter, and PyPy 3.9 has no ``slots=``.
Typed arrays become lists, which all but Numba index fastest. The twin is for one thread.
"""

import ast

_HEADER = """
from __future__ import annotations
import heapq
from concurrent.futures import Executor as TaskPool
from threading import Lock
from typing import Final, final
"""
_NUMBA_HEADER = """
import numba, numpy
from numba.experimental import jitclass
from numba.typed import List
"""
_CONTAINERS = {
    "SendableArray": "list",
    "SendableMap": "dict",
    "ConcurrentMap": "dict",
    "SendableSet": "set",
}
_TYPED_ARRAYS = {"Float64Array": "float", "Int32Array": "int"}


def _statement(text: str) -> ast.stmt:
    return ast.parse(text).body[0]


def _expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


class _Plain(ast.NodeTransformer):
    def __init__(self, module: ast.Module) -> None:
        classes = [node for node in module.body if isinstance(node, ast.ClassDef)]
        self._parents = {ast.unparse(base) for node in classes for base in node.bases}
        self._fields: dict[str, list[ast.AnnAssign]] = {"Sendable": []}

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        return None if node.module == "napi_py" else node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in _TYPED_ARRAYS:
            return _expression(f"list[{_TYPED_ARRAYS[node.id]}]")
        return ast.Name(_CONTAINERS.get(node.id, node.id))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = ast.unparse(node.func)
        self.generic_visit(node)
        if name in _TYPED_ARRAYS:
            node.func = ast.Name("list")
        elif name == "zip":  # PyPy 3.9 has no `strict`, and it would slow mypyc.
            node.keywords = []
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        match node.value:
            case ast.Call(ast.Attribute(ast.Name("atomic"), "add"), [holder, place, amount]):
                target = f"{ast.unparse(holder)}.{ast.literal_eval(place)}"
                return _statement(f"{target} += {ast.unparse(amount)}")
        return self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        target = node.targets[0]
        is_constant = node.col_offset == 0 and ast.unparse(target).isupper()
        if hint := "Final" if is_constant else node.type_comment:
            return _statement(f"{ast.unparse(target)}: {hint} = {ast.unparse(node.value)}")
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        if isinstance(node.annotation, ast.Constant):
            node.annotation = _expression(str(node.annotation.value))
        return self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        """A program with no annotations gives mypyc its types in comments."""
        if node.type_comment:
            signature = ast.parse(node.type_comment, mode="func_type")
            for parameter, hint in zip(
                node.args.args[::-1], signature.argtypes[::-1], strict=False
            ):
                parameter.annotation = hint
            node.returns, node.type_comment = signature.returns, None
        return self.generic_visit(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self.generic_visit(node)
        base = ast.unparse(node.bases[0])
        if base not in self._fields:
            return node
        own = [line for line in node.body if isinstance(line, ast.AnnAssign)]
        fields = self._fields[node.name] = self._fields[base] + own
        node.bases, node.keywords = node.bases if base != "Sendable" else [], []
        node.body = [
            *self._layout(own, fields),
            _initializer(fields),
            *(line for line in node.body if line not in own),
        ]
        if node.name not in self._parents:
            node.decorator_list = [ast.Name("final")]
        return node

    def _layout(self, own: list[ast.AnnAssign], fields: list[ast.AnnAssign]) -> list[ast.stmt]:
        lines = [_statement(f"__slots__ = {_names(own)}")]
        return lines + [_statement(f"__match_args__ = {_names(fields)}")] * bool(own)


def _names(fields: list[ast.AnnAssign]) -> tuple[str, ...]:
    return tuple(ast.unparse(field.target) for field in fields)


def _initializer(fields: list[ast.AnnAssign]) -> ast.stmt:
    parameters, body = ["self"], []
    for name, field in zip(_names(fields), fields, strict=True):
        start = name
        if isinstance(field.value, ast.Call):  # field(default_factory=...)
            start = f"{ast.unparse(field.value.keywords[0].value)}()"
        else:
            parameters.append(ast.unparse(field))
        body.append(f"self.{name}: {ast.unparse(field.annotation)} = {start}")
    return _statement(f"def __init__({', '.join(parameters)}) -> None: {'; '.join(body) or 'pass'}")


class _Numba(_Plain):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = ast.unparse(node.func)
        super().visit_Call(node)
        if name in _TYPED_ARRAYS:
            node.func = _expression("numpy.array")
        elif name == "SendableArray":
            node.func = ast.Name("List")
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        if node.col_offset == 0 and node.name not in ("prepare", "run"):
            node.decorator_list = [_expression("numba.njit")]
        return super().visit_FunctionDef(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        super().visit_ClassDef(node)
        node.decorator_list = [ast.Name("jitclass")]
        return node

    def _layout(self, own: list[ast.AnnAssign], fields: list[ast.AnnAssign]) -> list[ast.stmt]:
        return [ast.AnnAssign(field.target, field.annotation, simple=1) for field in fields]


def plain_twin(source: str, *, for_numba: bool = False) -> str:
    module = ast.parse(source, type_comments=True)
    module = (_Numba if for_numba else _Plain)(module).visit(module)
    return _HEADER + _NUMBA_HEADER * for_numba + ast.unparse(ast.fix_missing_locations(module))
