"""Refers to functions and classes by name, so that another interpreter finds its own copy."""

from __future__ import annotations

import atexit
import collections
import functools
import importlib
import itertools
import sys
import types
import weakref
from collections.abc import Callable
from typing import Any

from .. import _native
from .origins import Origin, module_name, origin_of

Function = Callable[..., Any]

_THREADS_SEE_IT = 'or use TaskPool(backend="threads")'
_FUNCTION_TYPES = (types.FunctionType, types.BuiltinFunctionType, type(functools.cache(abs)))
_serials = itertools.count()
#: Only what was importable is here, so these grow with the program's source, not its run time.
_tokens: dict[Function, str] = {}
by_token: dict[str, Function] = {}
# The extension holds `by_token`. Unless it is emptied, these functions and their modules' globals
# would outlive the interpreter.
atexit.register(by_token.clear)
atexit.register(_tokens.clear)
#: What cloudpickle has brought from another process's script. No name here leads to it, and each
#: task of a cluster brings it anew, so only the latest are kept for calls that outlive the task.
_visitors: weakref.WeakValueDictionary[str, Function] = weakref.WeakValueDictionary()
_visitor_tokens: weakref.WeakKeyDictionary[Function, str] = weakref.WeakKeyDictionary()
_latest_visitors: collections.deque[Function] = collections.deque(maxlen=64)
atexit.register(_latest_visitors.clear)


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
    try:
        found = _descend(importlib.import_module(module), qualname)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        found = None
    if found is None:
        raise missing(module, qualname)
    return found


def missing(module: str, qualname: str) -> ImportError:
    return ImportError(
        f"this interpreter finds no {qualname} in module {module}, or not the one that was sent; "
        "define it once, at the top level of a file and outside `if __name__ == '__main__':`, "
        "and restart the program after an edit, "
        f"{_THREADS_SEE_IT}",
        name=module,
    )


def token_of(function: object) -> str | None:
    """A string that `resolve` turns into the function; None unless it is an importable one."""
    if not isinstance(function, _FUNCTION_TYPES):
        return None
    return _tokens.get(function) or _new_token(function)


def token_of_class(cls: type) -> str | None:
    return _tokens.get(cls) or _new_token(cls)


def _is_visitor(thing: Any) -> bool:
    is_top_level = module_name(thing) == "__main__" and "<" not in thing.__qualname__
    return is_top_level and "cloudpickle" in sys.modules


def _new_token(thing: Any) -> str | None:
    if is_importable(thing):
        token = _unique_token(thing)
        by_token[token] = thing
        _tokens[thing] = token
        return token
    if not _is_visitor(thing):
        return None
    if thing not in _visitor_tokens:
        _visitors[token := _unique_token(thing)] = thing
        _visitor_tokens[thing] = token
        _latest_visitors.append(thing)
    return _visitor_tokens[thing]


def _unique_token(thing: Any) -> str:
    origin = ".".join(f"{part:x}" for part in origin_of(thing))
    # The serial tells redefinitions apart. Each interpreter counts its own, hence the id.
    serial = f"{_native.interpreter_id()}.{next(_serials)}"
    return f"{module_name(thing)} {thing.__qualname__} {origin} {serial}"


def resolve(token: str) -> Function:
    found = by_token.get(token)
    if found is None:
        found = _visitors.get(token)
    if found is None:
        module, qualname, origin, _ = token.rsplit(" ", 3)
        found = find(module, qualname)
        if not origin_of(found).agrees_with(Origin(*(int(it, 16) for it in origin.split(".")))):
            raise missing(module, qualname)
        by_token[token] = found
    return found
