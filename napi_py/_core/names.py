"""Refers to functions by importable name, so that another interpreter finds its own copy."""

from __future__ import annotations

import atexit
import importlib
import itertools
import sys
import types
from collections.abc import Callable
from typing import Any

from .. import _native
from .._classes.annotations import MAIN_MODULES

Function = Callable[..., Any]

_THREADS_SEE_IT = 'or use TaskPool(backend="threads")'
_FUNCTION_TYPES = (types.FunctionType, types.BuiltinFunctionType)
_serials = itertools.count()
#: Only what was importable is here, so these grow with the program's source, not its run time.
_tokens: dict[Function, str] = {}
by_token: dict[str, Function] = {}
# The extension holds `by_token`. Unless it is emptied, these functions and their modules' globals
# would outlive the interpreter.
atexit.register(by_token.clear)
atexit.register(_tokens.clear)


def module_name(thing: object) -> str:
    name = str(getattr(thing, "__module__", None))
    return "__main__" if name in MAIN_MODULES else name


def _descend(module: object, qualname: str) -> Any:
    for part in qualname.split("."):
        module = getattr(module, part, None)
    return module


def is_importable(thing: object) -> bool:
    """Whether the module and qualified name of `thing` lead to it."""
    qualname = getattr(thing, "__qualname__", None)
    module = sys.modules.get(module_name(thing))
    return isinstance(qualname, str) and _descend(module, qualname) is thing


def find(module: str, qualname: str) -> Any:
    """This interpreter's copy of something that is importable in another."""
    found = _descend(importlib.import_module(module), qualname)
    if found is None:
        raise missing(module, qualname)
    return found


def missing(module: str, qualname: str) -> ImportError:
    return ImportError(
        f"this interpreter finds no {qualname} in module {module}, or not the one that was sent; "
        "define it at the top level of a file, outside `if __name__ == '__main__':`, "
        f"{_THREADS_SEE_IT}",
        name=module,
    )


def _first_line(function: object) -> int:
    return function.__code__.co_firstlineno if isinstance(function, types.FunctionType) else 0


def token_of(function: object) -> str | None:
    """A string that `resolve` turns into the function; None unless it is an importable one."""
    if not isinstance(function, _FUNCTION_TYPES):
        return None
    token = _tokens.get(function)
    if token is None and is_importable(function):
        # The serial tells redefinitions apart. Each interpreter counts its own, hence the id.
        token = (
            f"{module_name(function)} {function.__qualname__} {_first_line(function)} "
            f"{_native.interpreter_id()}.{next(_serials)}"
        )
        by_token[token] = function
        _tokens[function] = token
    return token


def resolve(token: str) -> Function:
    function = by_token.get(token)
    if function is None:
        module, qualname, line, _ = token.rsplit(" ", 3)
        function = find(module, qualname)
        if _first_line(function) != int(line):
            raise missing(module, qualname)
        by_token[token] = function
    return function
