"""What a function takes from outside itself, and whether every interpreter can have the same."""

from __future__ import annotations

import dis
import functools
import types
from collections.abc import Iterator
from typing import NamedTuple, NoReturn

from .._classes.annotations import module_frame
from .._core import names as _names
from .._core.errors import FieldTypeError

#: How the names of the instructions begin that make a constant, a list, a dict or a set.
_MAKERS_OF_DATA = ("LOAD_CONST", "LOAD_SMALL_INT", "BUILD_", "LIST_", "DICT_", "SET_UPDATE")


def _bodies(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _bodies(constant)


def global_names(function: types.FunctionType) -> list[str]:
    """The global and built-in names that it reads. It may assign to none."""
    names: dict[str, None] = {}
    for body in _bodies(function.__code__):
        steps = list(dis.get_instructions(body))
        own = {step.argval for step in steps if step.opname == "STORE_NAME"}  # of a class body
        for step in steps:
            if step.opname in ("STORE_GLOBAL", "DELETE_GLOBAL"):
                refuse(function, step.argval, "which it assigns to; use a field or a ClassVar")
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"):
                names.update({} if step.argval in own else {step.argval: None})
    return list(names)


def is_code(value: object) -> bool:
    """Whether it is a module, a class or a function, of which each interpreter has its own copy."""
    is_definition = isinstance(value, types.ModuleType | type | types.FunctionType)
    return is_definition or (callable(value) and _names.is_importable(value))


class Binding(NamedTuple):
    """A place in a module's code that gives a global name a value."""

    offset: int
    #: The instruction that makes the value.
    source: str


class RunningModule:
    """What the code of the module that is being run in `namespace` says about its names."""

    def __init__(self, namespace: dict[str, object]) -> None:
        frame = module_frame(namespace)
        self._bindings = _bindings_in(frame.f_code) if frame else {}
        self._reached = frame.f_lasti if frame else 0

    def only_imports(self, name: str) -> bool:
        """Whether ``from ... import`` binds it, and nothing else does."""
        return {binding.source for binding in self._bindings.get(name, ())} == {"IMPORT_FROM"}

    def _sources_below(self, name: str) -> list[str]:
        return [source for at, source in self._bindings.get(name, ()) if at > self._reached]

    def binds_below(self, name: str) -> bool:
        return bool(self._sources_below(name))

    def assigns_data_below(self, name: str) -> bool:
        """Whether it is plain already that the name will not be a module, class or function."""
        sources = self._sources_below(name)
        return bool(sources) and all(source.startswith(_MAKERS_OF_DATA) for source in sources)


@functools.lru_cache(maxsize=1)
def _bindings_in(module: types.CodeType) -> dict[str, list[Binding]]:
    bindings: dict[str, list[Binding]] = {}
    previous = ""
    for step in dis.get_instructions(module):
        if step.is_jump_target:  # as after `a if b else c`, whose value has two sources
            previous = ""
        if step.opname in ("STORE_NAME", "STORE_GLOBAL"):
            bindings.setdefault(step.argval, []).append(Binding(step.offset, previous))
        if step.opname != "EXTENDED_ARG":
            previous = step.opname
    return bindings


def refuse(function: types.FunctionType, name: str, why: str) -> NoReturn:
    raise FieldTypeError(f"sendable function {function.__qualname__} captures {name!r}, {why}")
