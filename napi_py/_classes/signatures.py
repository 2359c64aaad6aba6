"""The types of typed functions, and of the fields of classes that C++ has declared.

Native code writes each as an annotation. That text is parsed, and never run.
"""

from __future__ import annotations

import ast
import collections.abc
import contextlib
import keyword
import re
from inspect import Parameter, Signature
from typing import Any, NoReturn

import napi_py

from .. import _native
from .._core import errors
from . import definition
from .annotations import BRAND_PREFIX, UndefinedName

_PLAIN_NAMES = {cls.__name__: cls for cls in (bool, int, float, str)}
_OTHER_NAMES = {"Any": Any, "Callable": collections.abc.Callable}


def _class_named(name: str) -> object:
    """A class that is not there yet has a stand-in, since an import from here could be circular."""
    module, _, qualname = name.removeprefix(BRAND_PREFIX).rpartition(":")
    with contextlib.suppress(LookupError):
        if (
            found := definition.class_with_brand(name)
            if module
            else _native.shared_module(name, None)
        ):
            return found
    body = {"__module__": module, "__qualname__": qualname}
    return UndefinedName(qualname.rpartition(".")[2], (), body)


def brands_to_come(text: str) -> set[str]:
    """Those of Python's classes in `text` that would get a stand-in."""
    brands = re.findall(f"'({BRAND_PREFIX}[^']*)'", text)
    return {brand for brand in brands if definition.class_with_brand(brand) is None}


def _meaning(node: ast.expr) -> Any:
    match node:
        case ast.Constant(None):
            return None
        case ast.Constant(str(name)):
            return _class_named(name)
        case ast.Name(name) if name in _PLAIN_NAMES or name in _OTHER_NAMES:
            return _PLAIN_NAMES.get(name) or _OTHER_NAMES[name]
        case ast.Name(name) if isinstance(cls := getattr(napi_py, name, None), type):
            return cls
        case ast.BinOp(left, ast.BitOr(), right):
            return _meaning(left) | _meaning(right)
        case ast.Subscript(generic, arguments):
            return _meaning(generic)[_meaning(arguments)]
        case ast.Tuple(items):
            return tuple(map(_meaning, items))
        case ast.List(items):
            return list(map(_meaning, items))
    raise SyntaxError(f"{ast.unparse(node)} is no type")


def annotation_from(text: str) -> object:
    try:
        return _meaning(ast.parse(text, mode="eval").body)
    except (SyntaxError, TypeError) as error:
        raise errors.InvalidValueError(f"native code declares the type {text!r}: {error}") from None


def in_words(text: str) -> str:
    """Each quoted class goes by the last part of its name."""
    return re.sub(r"'[^']*?(\w*)'", r"\1", text)


def _free_name(name: str, taken: list[str]) -> str:
    while keyword.iskeyword(name) or name in taken:
        name += "_"
    return name


def signature_from(rows: list[tuple[Any, ...]], result: str, is_method: int) -> Signature:
    """For the extension. A name that Python cannot spell makes its parameter positional."""
    given = [name for name, *_ in rows]
    names: list[str] = []
    for index, name in enumerate(given):
        if not (name and name.isidentifier()):
            name = "self" if is_method and index == 0 else f"arg{index - is_method}"
        names.append(_free_name(name, names))
    positional = max((i + 1 for i, name in enumerate(names) if name != given[i]), default=0)
    parameters = [
        Parameter(
            names[index],
            Parameter.POSITIONAL_ONLY if index < positional else Parameter.POSITIONAL_OR_KEYWORD,
            default=default[0] if default else Parameter.empty,
            annotation=Parameter.empty if index < is_method else annotation_from(text),
        )
        for index, (_, text, *default) in enumerate(rows)
    ]
    return Signature(parameters, return_annotation=annotation_from(result))


def annotations_of(function: _native.TypedFunction) -> dict[str, object]:
    signature = function.__signature__
    found = {name: each.annotation for name, each in signature.parameters.items()}
    found["return"] = signature.return_annotation
    return {name: it for name, it in found.items() if it is not Parameter.empty}


def refuse_arguments(
    function: _native.TypedFunction, count: int, keywords: tuple[str, ...] | None
) -> NoReturn:
    """Says why so many positional arguments and these keywords do not fit."""
    try:
        function.__signature__.bind(*[None] * count, **dict.fromkeys(keywords or ()))
        reason = f"its arguments cannot be called {', '.join(keywords or ())}"
    except TypeError as error:
        reason = str(error)
    raise TypeError(f"{function.__name__}(): {reason}")
