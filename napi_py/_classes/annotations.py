"""Reads the annotations of a class body, in which names may not be defined yet."""

from __future__ import annotations

import abc
import builtins
import sys
import types
import typing
from collections.abc import Container
from typing import Any

from .field_types import union_members

BRAND_PREFIX = "python:"
MAIN_MODULES = ("__main__", "<fake __main__>", "__mp_main__")
_GENERIC_SCOPE = "<generic parameters of "
_CO_OPTIMIZED = 1  # set for functions, but not for class bodies


class UndefinedName(abc.ABCMeta):
    """Stands for a name that is not defined, in any expression that an annotation may hold."""

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return UndefinedName(name, (), {})

    def __getitem__(cls, arguments: object) -> UndefinedName:
        return cls


class Scope:
    """The names that the annotations of one class can see."""

    def __init__(self, cls: type, frame: types.FrameType | None, fields: Container[str]) -> None:
        self._cls = cls
        self._frame = frame
        module = sys.modules.get(cls.__module__)
        self._globals = frame.f_globals if frame else getattr(module, "__dict__", {})
        #: Nested classes and aliases; a field's default must not hide a type of the same name.
        self._members = {name: value for name, value in vars(cls).items() if name not in fields}
        self._found: dict[str, object] = {cls.__name__: cls, "__class__": cls}
        self._found.update((p.__name__, p) for p in vars(cls).get("__type_params__", ()))
        #: Whether a name was missing since this was last cleared.
        self.incomplete = False

    def evaluate(self, source: str) -> object:
        return eval(source, {}, typing.cast("dict[str, object]", self))

    def close(self) -> None:
        """Lets go of the enclosing function's variables, keeping those that were used."""
        self._frame = None

    def __getitem__(self, name: str) -> object:
        if name in self._found:
            return self._found[name]
        member = self._members.get(name)
        if isinstance(member, type) or type(member).__module__ in ("typing", "types"):
            return member
        for names in (self._frame.f_locals if self._frame else {}, self._globals, vars(builtins)):
            if name in names:
                return self._found.setdefault(name, names[name])
        self.incomplete = True
        return self._forward(name)

    def _forward(self, name: str) -> type:
        """A class statement further down will have a known brand. Other names go unchecked."""
        body = self._frame and _class_body(self._frame.f_code, name)
        if body is None:
            return UndefinedName(name, (), {})
        brand = brand_of(self._cls.__module__, body.co_qualname)
        return UndefinedName(name, (), {"__field_class__": lambda: brand})

    def qualifier(self, annotation: object) -> object:
        """The outermost part of an annotation, such as `ClassVar`."""
        while isinstance(annotation, str):
            annotation = self.evaluate(annotation)
        return typing.get_origin(annotation) or annotation

    def describe(self, annotation: object) -> str:
        return " | ".join(map(_name_of, union_members(annotation, self.evaluate)))


def _name_of(member: Any) -> str:
    if member is types.NoneType:
        return "None"
    if member in (Any, object):
        return "any sendable value"
    return str(getattr(typing.get_origin(member) or member, "__name__", member))


def brand_of(module: str, qualname: str) -> str:
    """The name by which field types and other interpreters know a class."""
    return f"{BRAND_PREFIX}{'__main__' if module in MAIN_MODULES else module}:{qualname}"


def own_annotations(cls: type) -> dict[str, object]:
    if sys.version_info >= (3, 14):
        import annotationlib

        try:
            return annotationlib.get_annotations(cls)
        except NameError:
            return annotationlib.get_annotations(cls, format=annotationlib.Format.STRING)
    return dict(vars(cls).get("__annotations__", {}))


def _class_body(code: types.CodeType, name: str) -> types.CodeType | None:
    """The body of a class statement in `code`."""
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            if inner.co_name == f"{_GENERIC_SCOPE}{name}>":
                return _class_body(inner, name)
            if inner.co_name == name and not inner.co_flags & _CO_OPTIMIZED:
                return inner
    return None


def defining_frame(cls: type) -> types.FrameType | None:
    """The frame that is running the class statement, or None if there was none."""
    frame: types.FrameType | None = sys._getframe(1)
    while frame is not None:
        code = frame.f_code
        if not code.co_name.startswith(_GENERIC_SCOPE) and _class_body(code, cls.__name__):
            return frame
        frame = frame.f_back
    return None
