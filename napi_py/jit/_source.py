"""Finds the syntax tree of a function, and proves that it is what was loaded."""

from __future__ import annotations
import __future__

import ast
import contextlib
import copy
import functools
import os
import re
import tokenize
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from ._ir import Unsupported

FUTURE_FLAGS = __future__.annotations.compiler_flag
_NO_FILE = "<napi_py>"
_SILENCE = "ignore", None, Warning, re.compile(_NO_FILE), 0
Definition = ast.FunctionDef | ast.AsyncFunctionDef


def compile_quietly(source: str | ast.Module, flags: int) -> Any:
    """Without the warnings that the import has given already. The code has no real file name."""
    # `catch_warnings` would silence other threads, and `filterwarnings` repeat what they had shown.
    filters: Any = warnings.filters
    filters.insert(0, _SILENCE)
    try:
        return compile(source, _NO_FILE, "exec", flags, dont_inherit=True)
    finally:
        with contextlib.suppress(ValueError):
            filters.remove(_SILENCE)


def nested_codes(code: CodeType) -> Iterator[CodeType]:
    return (constant for constant in code.co_consts if isinstance(constant, CodeType))


def _all_codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for nested in nested_codes(code):
        yield from _all_codes(nested)


@functools.lru_cache(maxsize=16)
def _read(filename: str, flags: int, _version: object) -> tuple[ast.Module, list[CodeType]]:
    with tokenize.open(filename) as file:
        tree = compile_quietly(file.read(), ast.PyCF_ONLY_AST)
    return tree, list(_all_codes(compile_quietly(tree, flags)))


def _definitions(node: ast.AST, owner: str = "") -> Iterator[tuple[Definition, str]]:
    """Each with the name of the innermost class around it."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Definition):
            yield child, owner
        if not isinstance(child, ast.expr):
            yield from _definitions(child, child.name if isinstance(child, ast.ClassDef) else owner)


def _with_private_names(definition: Definition, owner: str) -> Definition:
    """As in a class, `__name` becomes `_Class__name`."""

    def private_names(tree: ast.AST) -> Iterator[tuple[ast.AST, str]]:
        for node in ast.walk(tree):
            for part in ("id", "attr", "arg", "name"):
                name = getattr(node, part, None)
                is_private = isinstance(name, str) and name[:2] == "__" != name[-2:]
                if is_private and node is not tree and not isinstance(node, ast.keyword):
                    yield node, part

    if not owner.lstrip("_") or not any(private_names(definition)):
        return definition
    definition = copy.deepcopy(definition)
    for node, part in private_names(definition):
        setattr(node, part, f"_{owner.lstrip('_')}{getattr(node, part)}")
    return definition


def definition_of(function: FunctionType, code: CodeType) -> Definition:
    """`code` is the function's own, as it was before any change of ours."""
    if code.co_name == "<lambda>":
        raise Unsupported("it is a lambda; write it with def")
    try:
        status = os.stat(code.co_filename)
        version = status.st_mtime_ns, status.st_size
        tree, codes = _read(code.co_filename, code.co_flags & FUTURE_FLAGS, version)
    except OSError:
        raise Unsupported(f"it has no source: {code.co_filename} cannot be read") from None
    except (SyntaxError, ValueError, Warning):
        tree, codes = ast.Module([], []), []
    if code in codes:
        for definition, owner in _definitions(tree):
            first = min(node.lineno for node in (definition, *definition.decorator_list))
            if (definition.name, first) == (code.co_name, code.co_firstlineno):
                return _with_private_names(definition, owner)
    raise Unsupported(
        f"the source in {code.co_filename} is not that of the loaded {function.__qualname__}; "
        "the file has been edited since, or an import hook has rewritten it"
    )
