"""What reading headers gives, or raises."""

import os
from typing import Any, Literal, NamedTuple

StrPath = str | os.PathLike[str]


class HeaderError(Exception):
    """The headers cannot be read. `file` and `line` give the place, where there is one."""

    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(": ".join(filter(None, [f"{file}:{line}" if line else file, message])))
        self.message, self.file, self.line = message, file, line


class Declaration(NamedTuple):
    """A function or variable with external linkage."""

    name: str
    symbol: str  # the linker's name for it: its asm label, or else `name`
    kind: Literal["function", "variable"]
    file: str
    line: int
    hidden: bool  # by attribute or pragma
    inline: bool  # defined in the header, so the library may or may not hold a copy


class Headers(NamedTuple):
    """What a library's own headers declare, in the order in which the compiler meets it."""

    declarations: tuple[Declaration, ...]
    # pycparser's Typedef, Decl and FuncDef nodes, static ones included. They are plain C:
    # attributes, asm labels, initializers and the contents of function bodies are gone.
    nodes: tuple[Any, ...]
    cxx_files: tuple[str, ...]  # C++ headers, which were not read
    foreign_text: dict[str, str]  # preprocessed text of included files that are not the library's
    words: dict[str, frozenset[str]]  # the identifiers in each own file, whatever #if says
