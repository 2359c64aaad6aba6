"""How an attribute is reached or a call is made with no Python. See python/jit/target.h."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from .. import _native

if TYPE_CHECKING:
    from ._programs import Program

#: Its words, as `_native.jit_read_link` gives them, are what compiled code sees.
Link = _native.JitHandle


class Field(NamedTuple):
    word: int
    #: The core's sorts that it stores as they are, and all that it may hold.
    accepts: int
    holds: int
    is_writable: bool
    address: int
    annotation: object = None


class Target:
    def __init__(self, handle: _native.JitHandle) -> None:
        self.handle = handle
        by_handle[id(handle)] = self


class FieldTarget(Target):
    def __init__(self, handle: _native.JitHandle, field: Field, holder: Link | None) -> None:
        super().__init__(handle)
        self.field = field
        #: A static's shared class.
        self.holder = holder


class ItemTarget(Target):
    def __init__(self, index: int) -> None:
        super().__init__(_native.jit_target_item(index))
        self.index = index


class RecordTarget(Target):
    def __init__(self, handle: _native.JitHandle, cls: type, fields: list[Field]) -> None:
        super().__init__(handle)
        self.cls, self.fields = cls, fields


class NativeTarget(Target):
    def __init__(self, handle: _native.JitHandle, name: str, address: int) -> None:
        super().__init__(handle)
        self.name, self.address = name, address


class ProgramTarget(Target):
    def __init__(self, program: Program, sources: tuple[int | Link, ...]) -> None:
        super().__init__(_native.jit_target_program(program.handle, sources))
        self.program = program
        #: For each parameter, the index of an argument or the link to a default.
        self.sources = sources


by_handle: dict[int, Target] = {}


def field_target(
    owner: Link, name: str, annotation: object, *, is_static: bool
) -> FieldTarget | None:
    if (found := _native.jit_target_field(owner, name)) is None:
        return None
    return FieldTarget(found[0], Field(*found[1], annotation), owner if is_static else None)


def native_target(name: str, count: int, keywords: tuple[str, ...] = ()) -> NativeTarget | None:
    name = "__".join((name, *keywords))
    found = _native.jit_target_native(name, count) if name.isascii() else None
    return None if found is None else NativeTarget(found[0], name, found[1])


def program_target(program: Program, count: int, keywords: tuple[str, ...]) -> ProgramTarget | None:
    """For a call with so many arguments, of which the last are named. None if it would fail."""
    code, keyword_defaults = program.code, program.keyword_defaults
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    positional = count - len(keywords)
    sources: dict[str, Any] = {name: index for index, name in enumerate(names[:positional])}
    for index, name in enumerate(keywords, positional):
        if name in sources or name not in names[code.co_posonlyargcount :]:
            return None
        sources[name] = index
    defaults = zip(
        reversed(names[: code.co_argcount]), reversed(program.defaults or ()), strict=False
    )
    for name, default in defaults:
        if name not in sources:
            sources[name] = _native.jit_link_constant(default)
    for name in keyword_defaults or ():
        if name in names[code.co_argcount :] and name not in sources:
            sources[name] = _native.jit_link_variable(keyword_defaults, name, None, False)
    if positional > code.co_argcount or len(sources) < len(names):
        return None
    return ProgramTarget(program, tuple(sources[name] for name in names))
