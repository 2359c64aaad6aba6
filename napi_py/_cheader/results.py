"""What reading headers gives, or raises."""

import os
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

StrPath = str | os.PathLike[str]


class HeaderError(Exception):
    """The headers cannot be read. `file` and `line` give the place, where there is one."""

    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(": ".join(filter(None, [f"{file}:{line}" if line else file, message])))
        self.message, self.file, self.line = message, file, line


class Declaration(NamedTuple):
    """A function or variable with external linkage."""

    name: str  # in C++ with its scopes, but no template arguments, and "operator" for any operator
    symbol: str  # the linker's name for it: its asm label, its mangled name, or else `name`
    kind: Literal["function", "variable", "table"]  # a table is a class's vtable or typeinfo
    file: str
    line: int
    hidden: bool  # by attribute or pragma
    inline: bool  # defined in the header, so the library may or may not hold a copy
    optional: bool = False  # no program can need it, as with a private member
    unmarked: bool = False  # lacks the export macro that -fvisibility=hidden calls for

    @property
    def required(self) -> bool:
        """Whether the library must export it."""
        return not (self.hidden or self.inline or self.optional)


class Headers(NamedTuple):
    """What a library's own headers declare, in the order in which the compiler meets it."""

    declarations: tuple[Declaration, ...]
    # pycparser's Typedef, Decl and FuncDef nodes, static ones included. They are plain C:
    # attributes, asm labels, initializers and the contents of function bodies are gone.
    nodes: tuple[Any, ...] = ()
    cxx_files: tuple[str, ...] = ()
    # The preprocessed text of included files that are not the library's.
    foreign_text: Mapping[str, str] = {}
    words: Mapping[str, frozenset[str]] = {}  # the identifiers in each own file, whatever #if says
    # What conditionals left out of each own file. For C it is all that they might have, and
    # `preprocessed` tells which of its words were read after all.
    skipped_text: Mapping[str, str] = {}
    preprocessed: str = ""
    types: frozenset[str] = frozenset()  # C++ classes and enums, spelt as a declaration's name
    private_types: frozenset[str] = frozenset()  # nested classes that are only declared
    templates: frozenset[str] = frozenset()
    unread_instantiations: tuple[
        str, ...
    ] = ()  # files whose `extern template` functions are unseen
