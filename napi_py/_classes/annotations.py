"""Reads the annotations of a class body, in which names may not be defined yet.

A name means the same whether Python evaluates annotations at once, lazily or not at all. A field or
a method never hides a type, and a class statement further down hides a built-in.
"""

from __future__ import annotations

import abc
import builtins
import contextlib
import sys
import types
import typing
from collections.abc import Container, Iterator
from typing import Any

from .._core.origins import MAIN_MODULES as MAIN_MODULES
from .declarations import MISSING, as_declaration
from .field_types import is_type_like, union_members

BRAND_PREFIX = "python:"
_GENERIC_SCOPE = "<generic parameters of "
_CO_OPTIMIZED = 1  # set for functions, but not for class bodies
_VALUE_FORMAT = 1
_READS_IN_A_CLASS = ("LOAD_NAME", "LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_")


class UndefinedName(abc.ABCMeta):
    """Stands for a name that is not defined, in any expression that an annotation may hold."""

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return UndefinedName(name, (), {})

    def __getitem__(cls, arguments: object) -> UndefinedName:
        return cls

    def __call__(cls, *args: object, **keywords: object) -> UndefinedName:
        return cls

    def __iter__(cls) -> Iterator[UndefinedName]:
        yield cls


_TO_COME = UndefinedName("class further down", (), {})


class _ModuleView(types.ModuleType):
    """A module which, in a circular import, may not have defined a name yet."""

    def __init__(self, module: types.ModuleType, scope: Scope) -> None:
        super().__init__(module.__name__)
        self.__module, self.__scope = module, scope

    def __getattr__(self, name: str) -> object:
        found = getattr(self.__module, name, MISSING)
        if found is MISSING:
            found = sys.modules.get(f"{self.__name__}.{name}", MISSING)
        if found is MISSING:
            frame = module_frame(vars(self.__module))
            return self.__scope.undefined(
                name, self.__name__, frame and _class_body(frame.f_code, name)
            )
        return self.__scope.view(found)


class _Unquoted:
    """The names of lazy annotations. There the class's own name may still mean an earlier one."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def __getitem__(self, name: str) -> object:
        return self._scope.namesake if name == self._scope.own_name else self._scope[name]


class Scope:
    """The annotations of one class, and the names that they can see."""

    def __init__(self, cls: type, frame: types.FrameType | None) -> None:
        self._cls = cls
        self.own_name = cls.__name__
        self._frame = frame
        module = sys.modules.get(cls.__module__)
        self._globals = frame.f_globals if frame else getattr(module, "__dict__", {})
        #: The code around the class statement: that of its own scope, and of its module.
        self._around = [it.f_code for it in (frame, module_frame(self._globals)) if it is not None]
        self._line = frame.f_lineno if frame else 0
        self._members = dict(vars(cls))
        self._annotate = _annotate_function(cls)
        self._cells = cells_of(self._annotate) if self._annotate else {}
        self._found: dict[str, object] = {cls.__name__: cls, "__class__": cls}
        self._found.update((p.__name__, p) for p in vars(cls).get("__type_params__", ()))
        #: Whether a name was missing since this was last cleared.
        self.incomplete = False
        self.namesake = self._namesake()
        self._fields: Container[str] = ()
        self._annotations = self._read()
        self._fields = set(self._annotations)
        if self._annotate and any(is_type_like(self._members.get(name)) for name in self._fields):
            self._annotations = self._read()

    def annotations(self) -> dict[str, object]:
        """With as many names resolved as can be by now."""
        if self.incomplete and self._annotate:
            self._annotations = self._read()
        return self._annotations

    def evaluate(self, source: str) -> object:
        return eval(source, {}, typing.cast("dict[str, object]", self))

    def close(self) -> None:
        """Lets go of the enclosing function's variables, keeping those that were used."""
        self._frame = None

    def _read(self) -> dict[str, object]:
        if (annotate := self._annotate) is None:
            return {name: self._as_written(it) for name, it in _annotations_of(self._cls).items()}
        # Python looks up each name in this cell first, and takes any mapping there.
        cells = self._cells | {"__classdict__": types.CellType(_Unquoted(self))}
        read = types.FunctionType(
            annotate.__code__, annotate.__globals__, closure=(*cells.values(),)
        )
        return dict(read(_VALUE_FORMAT))

    def _as_written(self, annotation: Any, is_whole: bool = True) -> object:
        """Puts names back where Python has evaluated them too early."""
        origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
        if origin in (typing.Union, types.UnionType, typing.ClassVar, typing.Final):
            written = tuple(self._as_written(part, is_whole=False) for part in parts)
            if written == parts:
                return annotation
            form: Any = typing.Union if origin is types.UnionType else origin
            return form[written if form is typing.Union else written[0]]
        name = annotation.__name__ if isinstance(annotation, type) else ""
        if annotation is vars(builtins).get(name, MISSING):
            return name if name == self.own_name or self._class_below(name) else annotation
        if annotation is types.NoneType and is_whole:  # what `Optional[None]` gives
            return f"{hidden} | None" if (hidden := self._hidden_name(None)) else annotation
        if isinstance(annotation, str) or is_type_like(annotation):
            return annotation
        return self._hidden_name(annotation) or annotation

    def _hidden_name(self, value: object) -> str | None:
        """The type that a member of the same name has hidden, as in ``date: date = field()``."""
        names = [name for name, member in self._members.items() if member is value]
        names = [name for name in names if is_type_like(self._outer(name))]
        body = self._frame and _class_body(self._frame.f_code, self.own_name, self._line)
        if not names or body is None:
            return None
        import dis

        steps = dis.get_instructions(body)
        reads = {step.argval for step in steps if step.opname.startswith(_READS_IN_A_CLASS)}
        names = [name for name in names if name in reads]
        return names[0] if len(names) == 1 else None

    def __getitem__(self, name: str) -> object:
        if name in self._found:
            return self.view(self._found[name])
        member = self._members.get(name)
        if is_type_like(member) and name not in self._fields:
            return self.view(member)
        outer = self._outer(name)
        is_constant = not (
            member is None or as_declaration(member) or hasattr(type(member), "__get__")
        )
        if is_constant and not is_type_like(outer):  # as in `Literal[KIND]`
            self.incomplete |= outer is MISSING and name in self._fields
            return member
        if outer is MISSING or isinstance(outer, UndefinedName):
            return self.undefined(name, self._cls.__module__, self._class_statement(name))
        return self.view(self._found.setdefault(name, outer))

    def _outer(self, name: str) -> object:
        """What the name means outside the class body. An `UndefinedName` if a class is to come."""
        variables = self._frame.f_locals if self._frame else {}
        found = variables.get(name, MISSING)
        if found is MISSING and name in self._cells:
            with contextlib.suppress(ValueError):  # it is empty
                found = self._cells[name].cell_contents
        elif found is MISSING and not self._is_local_class(name):
            found = self._globals.get(name, MISSING)
            if found is MISSING and not self._class_below(name):
                found = vars(builtins).get(name, MISSING)
        return _TO_COME if found is MISSING and self._class_below(name) else found

    def _is_local_class(self, name: str) -> bool:
        code = self._frame and self._frame.f_code
        return bool(
            code and name in code.co_varnames + code.co_cellvars and _class_body(code, name)
        )

    def _namesake(self) -> object:
        """The class, unless its name means something else than an earlier run of its statement."""
        cls, earlier = self._cls, self._outer(self.own_name)
        if not isinstance(earlier, type) or earlier is _TO_COME or earlier.__module__ == "builtins":
            return cls
        is_rerun = (earlier.__module__, earlier.__qualname__) == (cls.__module__, cls.__qualname__)
        return cls if is_rerun else earlier

    def _class_below(self, name: str) -> bool:
        body = self._class_statement(name)
        return body is not None and body.co_firstlineno > self._line

    def _class_statement(self, name: str) -> types.CodeType | None:
        for code in self._around:
            is_used = name in code.co_names or name in code.co_varnames or name in code.co_cellvars
            if is_used and (body := _class_body(code, name)) is not None:
                return body
        return None

    def view(self, value: object) -> object:
        return _ModuleView(value, self) if isinstance(value, types.ModuleType) else value

    def undefined(self, name: str, module: str, body: types.CodeType | None) -> type:
        """A class statement that is yet to run has a known brand. Other names go unchecked."""
        self.incomplete = True
        if body is None:
            return UndefinedName(name, (), {})
        brand = brand_of(module, body.co_qualname)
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


def _annotate_function(cls: type) -> types.FunctionType | None:
    """What Python 3.14 and later compile lazy annotations to."""
    annotate = None if "__annotations__" in vars(cls) else getattr(cls, "__annotate__", None)
    is_compiled = isinstance(annotate, types.FunctionType) and "__classdict__" in cells_of(annotate)
    return annotate if is_compiled else None


def cells_of(function: types.FunctionType) -> dict[str, types.CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def _annotations_of(cls: type) -> dict[str, object]:
    if sys.version_info >= (3, 14):
        return dict(cls.__annotations__)
    return dict(vars(cls).get("__annotations__", {}))


def _class_body(code: types.CodeType, name: str, line: int = 0) -> types.CodeType | None:
    """The body of a class statement in `code`: the last to start by `line`, or the first."""
    found = None
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType) and name in inner.co_name:
            if found is not None and inner.co_firstlineno > line:
                break
            if inner.co_name == f"{_GENERIC_SCOPE}{name}>":
                found = _class_body(inner, name)
            elif inner.co_name == name and not inner.co_flags & _CO_OPTIMIZED:
                found = inner
            if found is not None and not line:
                break
    return found


def module_frame(names: dict[str, object]) -> types.FrameType | None:
    """The frame that is running the module with these globals, if this thread has one."""
    frame: types.FrameType | None = sys._getframe(1)
    while frame and not (frame.f_globals is names and frame.f_code.co_name == "<module>"):
        frame = frame.f_back
    return frame


def defining_frame(cls: type) -> types.FrameType | None:
    """The frame that is running the class statement, or None if there was none."""
    frame: types.FrameType | None = sys._getframe(1)
    while frame is not None:
        code = frame.f_code
        if not code.co_name.startswith(_GENERIC_SCOPE) and _class_body(code, cls.__name__):
            return frame
        frame = frame.f_back
    return None
