"""What the lint reports."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal


class Code(StrEnum):
    """The kinds of finding. Their values are stable."""

    __module__ = "napi_py.lint"

    NOT_LISTED = "not-listed"
    NOT_DEFINED = "not-defined"
    NOT_EXPORTED = "not-exported"
    NOT_DECLARED = "not-declared"
    HIDDEN_SYMBOL = "hidden-symbol"
    UNLISTED_EXPORT = "unlisted-export"
    UNVERSIONED = "unversioned"
    DROPPED_VERSION = "dropped-version"
    LIBRARY_MISMATCH = "library-mismatch"
    RENAMED_SYMBOLS = "renamed-symbols"
    INCOMPLETE_CLASS = "incomplete-class"
    DEAD_GLOB = "dead-glob"
    DUPLICATE_ENTRY = "duplicate-entry"
    SHADOWED_ENTRY = "shadowed-entry"
    CONFLICTING_ENTRY = "conflicting-entry"
    DUPLICATE_NODE = "duplicate-node"
    WRONG_PARENT = "wrong-parent"
    MISSING_PARENT = "missing-parent"
    IGNORED_CHARACTER = "ignored-character"
    BYTE_ORDER_MARK = "byte-order-mark"
    LINKER_DIFFERENCE = "linker-difference"
    RELEASED_ADDED = "released-added"
    RELEASED_MOVED = "released-moved"
    RELEASED_REMOVED = "released-removed"
    RELEASED_NODE = "released-node"
    NO_CATCH_ALL = "no-catch-all"
    NOT_CHECKED = "not-checked"
    NOT_FIXED = "not-fixed"


@dataclass(frozen=True, slots=True)
class Finding:
    """One piece of drift, or with severity ``"note"`` a remark that does not fail the check."""

    code: Code
    file: str
    line: int | None
    symbol: str | None  # a symbol's name in the library, an entry's text, or a node's name
    message: str
    remedy: str
    suggestion: str | None = None  # the name that was probably meant
    severity: Literal["error", "note"] = "error"


@dataclass(frozen=True, slots=True)
class Change:
    """An entry that ``fix`` added to a map or removed from it."""

    action: Literal["added", "removed"]
    file: str
    symbol: str
    node: str | None  # None for the anonymous node


@dataclass(frozen=True, slots=True)
class Report:
    """The findings, in order of file and line, and what ``fix`` changed."""

    findings: tuple[Finding, ...]
    changes: tuple[Change, ...] = ()
    missing_input: str | None = None  # what kind of drift the choice of inputs cannot show

    @property
    def errors(self) -> tuple[Finding, ...]:
        """The findings that are drift, and not notes."""
        return tuple(finding for finding in self.findings if finding.severity == "error")

    @property
    def ok(self) -> bool:
        """Whether no drift was found."""
        return not self.errors

    @property
    def complete(self) -> bool:
        """Whether every check could see all that it needs."""
        return not self.missing_input and all(f.code != Code.NOT_CHECKED for f in self.findings)


class InputError(Exception):
    """An input cannot be used. ``file`` and ``line`` give the place, where there is one."""

    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(f"{place(file, line)}: {message}" if file else message)
        self.message, self.file, self.line = message, file, line


def not_checked(
    file: str, line: int | None, symbol: str | None, message: str, remedy: str
) -> Finding:
    return Finding(Code.NOT_CHECKED, file, line, symbol, message, remedy, severity="note")


def place(file: str, line: int | None) -> str:
    return f"{file}:{line}" if line else file
