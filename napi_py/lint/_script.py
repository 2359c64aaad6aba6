"""A version script as one linker reads it. Offsets index the text of the node's file."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from napi_py.lint._findings import Code, Finding

Linker = Literal["ld", "lld"]
Language = Literal["C", "C++", "Java"]
Selector = tuple[str, bool, Language]  # an entry's text, whether it is a glob, and its language
LINKER_NAMES: dict[Linker, str] = {"ld": "GNU ld", "lld": "lld"}

_NUMBERED = re.compile(r"(.*?)(?<![0-9])([0-9]{1,20}(?:[._][0-9]{1,20})*+)([A-Za-z]\w*)?")


def other_linker(linker: Linker) -> Linker:
    return "lld" if linker == "ld" else "ld"


@dataclass(slots=True, eq=False)
class Entry:
    """One name or glob."""

    pattern: str
    is_glob: bool
    language: Language
    is_global: bool
    node: Node
    line: int
    start: int
    end: int  # after its semicolon

    @property
    def is_catch_all(self) -> bool:
        return self.is_glob and self.pattern == "*"

    @property
    def selector(self) -> Selector:
        """Equal for entries that match the same symbols."""
        return self.pattern, self.is_glob, self.language

    @property
    def effect(self) -> str | None:
        """The version that it gives: empty in the anonymous node, and None if it hides."""
        return self.node.name if self.is_global else None

    def finding(self, code: Code, message: str, remedy: str, hint: str | None = None) -> Finding:
        return Finding(code, self.node.file, self.line, self.pattern, message, remedy, hint)


@dataclass(slots=True, eq=False)
class Block:
    """An ``extern`` block."""

    opening: tuple[int, int]
    closing: tuple[int, int]
    items: list[Entry | Block]

    @property
    def start(self) -> int:
        return self.opening[0]

    @property
    def end(self) -> int:
        return self.closing[1]


@dataclass(slots=True, eq=False)
class Section:
    """What follows ``global:``, ``local:`` or, with no label, the node's brace."""

    is_global: bool
    label: tuple[int, int] | None
    items: list[Entry | Block] = field(default_factory=list)


class Release(NamedTuple):
    """A node's name taken apart: ``XZ_5.1.2alpha`` is ``XZ_``, ``(5, 1, 2)`` and ``alpha``."""

    family: str
    number: tuple[int, ...]
    suffix: str


@dataclass(eq=False)
class Node:
    """A version node. The anonymous node's name is empty."""

    name: str
    file: str
    line: int
    body: int  # after its opening brace
    parents: list[str] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)

    @cached_property
    def release(self) -> Release | None:
        if not (match := _NUMBERED.fullmatch(self.name)):
            return None
        return Release(match[1], tuple(map(int, re.split("[._]", match[2]))), match[3] or "")

    def finding(self, code: Code, message: str, remedy: str, hint: str | None = None) -> Finding:
        return Finding(code, self.file, self.line, self.name, message, remedy, hint)


@dataclass(eq=False)
class Script:
    """One or more map files, joined in order."""

    linker: Linker
    sources: dict[str, str]
    nodes: list[Node]
    ignored: dict[tuple[str, int], str]  # the characters that GNU ld drops, by file and line

    @cached_property
    def entries(self) -> list[Entry]:
        return [entry for node in self.nodes for entry in node.entries]

    @cached_property
    def lists_exports(self) -> bool:
        """False for a map that only says what to hide."""
        return any(entry.is_global for entry in self.entries)

    @cached_property
    def versions(self) -> dict[str, Node]:
        """The named nodes; of two with one name, the first."""
        versions: dict[str, Node] = {}
        for node in self.nodes:
            if node.name:
                versions.setdefault(node.name, node)
        return versions

    @cached_property
    def repeats(self) -> dict[Entry, Entry]:
        """Each entry that repeats an earlier one of its own list, with that one."""
        first: dict[object, Entry] = {}
        return {
            entry: original
            for entry in self.entries
            if (original := first.setdefault((entry.node, entry.is_global, entry.selector), entry))
            is not entry
        }


def describe_effect(entry: Entry | None) -> str:
    """What becomes of a symbol that `entry` claims, as the end of a sentence about it."""
    if entry is not None and not entry.is_global:
        return "hidden"
    return f"exported as {entry.effect}" if entry and entry.effect else "exported with no version"
