"""Types from a built module of the typed C++ layer, which this loads."""

from __future__ import annotations

import collections.abc
import importlib.machinery
import importlib.util
import types
import typing
from inspect import Parameter
from pathlib import Path
from typing import Any

import napi_py

from .. import _native
from .._classes import definition
from .._classes.mirror import is_mirror
from . import model
from .model import Class, Declaration, Function, SourceError, Type, Variable

_TYPED = _native.TypedFunction | _native.TypedMethod


def module_name(source: Path) -> str:
    return source.name.partition(".")[0]


def _exports(source: Path) -> dict[str, Any]:
    name = module_name(source)
    if f"PyInit_{name}\0".encode() not in source.read_bytes():
        addon = napi_py.load(source)
        return {key: _native.get_own(addon, key) for key in _native.own_keys(addon)}
    loader = importlib.machinery.ExtensionFileLoader(name, str(source.absolute()))
    spec = importlib.machinery.ModuleSpec(name, loader, origin=loader.path)
    module = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return {key: value for key, value in vars(module).items() if not key.startswith("__")}


class _Reader:
    def __init__(self, exports: dict[str, Any]) -> None:
        self._exports = exports
        #: Each class that the stub declares. Those that annotations name are added as they come.
        self._classes = {cls: name for name, cls in reversed(exports.items()) if is_mirror(cls)}
        self._hidden: list[type] = []

    def _name_of(self, cls: type) -> str:
        if cls not in self._classes:
            name = cls.__name__
            while name in self._exports or name in self._classes.values():
                name += "_"
            self._classes[cls] = name
            self._hidden.append(cls)
        return self._classes[cls]

    def _type(self, annotation: Any) -> Type:
        origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
        if annotation is None or annotation is types.NoneType:
            return model.NONE
        if isinstance(annotation, list):
            return model.PARAMETERS.of(*map(self._type, annotation))
        if origin in (types.UnionType, typing.Union):
            return model.union(*map(self._type, arguments))
        if origin is not None:
            return self._type(origin).of(*map(self._type, arguments))
        if is_mirror(annotation):
            return Type(self._name_of(annotation))
        name, module = annotation.__qualname__, annotation.__module__
        if getattr(napi_py, name, None) is annotation:
            return Type(name, "napi_py")
        return (
            Type(name, module) if module and module != "__main__" and "." not in name else model.ANY
        )

    def _function(self, name: str, function: Any, *, static: bool = False) -> Function:
        signature = function.__signature__
        given = list(signature.parameters.values())[isinstance(function, _native.TypedMethod) :]
        parameters = [
            model.Parameter(it.name, self._type(it.annotation), it.default is not Parameter.empty)
            for it in given
        ]
        keywords = all(it.kind is Parameter.POSITIONAL_OR_KEYWORD for it in given)
        result = self._type(signature.return_annotation)
        return Function(name, parameters, result, static, keywords, function.__doc__ or "")

    def _class(self, cls: type, *, exists: bool) -> Class:
        schema = vars(cls)["__schema__"]
        fields = [
            model.Parameter(it.name, self._type(it.annotation), not it.required)
            for it in schema.fields.values()
        ]
        own = schema.fields.keys() - getattr(definition.schema_of(schema.parent), "fields", ())
        members: list[Declaration] = [Variable(it.name, it.type) for it in fields if it.name in own]
        if not schema.native:
            members.append(Function("__init__", fields, model.NONE, keywords=True))
        for name, member in vars(cls).items():
            if isinstance(member, _TYPED):
                static = isinstance(member, _native.TypedFunction)
                members.append(self._function(name, member, static=static))
        base = self._type(schema.parent or napi_py.Sendable)
        return Class(self._classes[cls], [base], members, exists)

    def _export(self, name: str, value: Any) -> Declaration:
        if is_mirror(value):
            first = self._classes[value]
            return (
                self._class(value, exists=True) if first == name else model.Alias(name, Type(first))
            )
        if isinstance(value, _TYPED):
            return self._function(name, value)
        if callable(value):
            untyped = self._type(collections.abc.Callable).of(model.ELLIPSIS, model.ANY)
            return Variable(name, untyped, readonly=True)
        type_ = self._type(type(value))
        count = len(getattr(type(value), "__parameters__", ()))
        return Variable(name, type_.of(*[model.ANY] * count), readonly=True)

    def declarations(self) -> list[Declaration]:
        found = [self._export(name, value) for name, value in self._exports.items()]
        found += (self._class(cls, exists=False) for cls in self._hidden)  # it grows meanwhile
        return found


def read(source: Path) -> list[Declaration]:
    try:
        exports = _exports(source)
    except (ImportError, napi_py.Error) as error:
        raise SourceError(f"{source}: {error}") from None
    if not any(is_mirror(value) or isinstance(value, _TYPED) for value in exports.values()):
        raise SourceError(f"{source}: it exports nothing that has types; give its Index.d.ts")
    return _Reader(exports).declarations()
