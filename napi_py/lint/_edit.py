"""Add entries to a map's text and take them out, leaving every other byte as it is."""

import contextlib
import os
import re
import shutil
import tempfile
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, pairwise

from napi_py.lint._findings import InputError
from napi_py.lint._script import Block, Entry, Node, Selector

Edit = tuple[int, int, str]  # start, end, and what replaces the text between

_GAP = "\0"  # marks a removal until its line is tidied; no map holds one
_REST_OF_LINE = re.compile(r"(?:[ \t]++|/\*(?s:.*?)\*/)*+(?:#[^\n]*)?\r?\n")
_INDENT = "    "


def can_spell(name: str) -> bool:
    """Whether both linkers would read an entry as exactly this name."""
    return name.isprintable() and not re.search(r'["*?\[@]', name)


def _spell(selector: Selector) -> str:
    name, is_glob, _ = selector
    is_plain = re.fullmatch(r"[_a-zA-Z][_a-zA-Z0-9]*", name) and name != "extern"
    return f"{name};" if is_plain or is_glob else f'"{name}";'


def _lines(add: Sequence[Selector], step: str) -> list[str]:
    """The C entries, and then a block with the C++ ones, indented by `step`."""
    cxx = [step + _spell(selector) for selector in add if selector[2] == "C++"]
    block = ['extern "C++" {', *cxx, "};"] if cxx else []
    return [*(_spell(selector) for selector in add if selector[2] == "C"), *block]


def _cxx_block(items: list[Entry | Block]) -> Block | None:
    for item in reversed(items):
        if isinstance(item, Block) and any(
            isinstance(inner, Entry) and inner.language == "C++" for inner in item.items
        ):
            return item
    return None


class Editor:
    """Collects edits to one file."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._edits: list[Edit] = []
        self._newline = "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"

    def change(self, node: Node, add: Sequence[Selector], remove: Collection[Entry]) -> None:
        target = next((s for s in reversed(node.sections) if s.is_global), None) if add else None
        cxx = [selector for selector in add if selector[2] == "C++"]
        block = _cxx_block(target.items) if target and cxx else None
        for section in node.sections:
            emptied = self._remove(section.items, remove, keep=block)
            if emptied and section.label and section is not target:
                self._edits.append((*section.label, _GAP))
        label, entry = self._indents(node)
        step = entry.removeprefix(label) or _INDENT
        if target and target.items:
            self._add_to_list(target.items, [s for s in add if s[2] == "C"], remove)
            if block:
                self._add_to_list(block.items, cxx, remove)
            elif cxx:
                self._insert_after(target.items[-1].start, target.items[-1].end, _lines(cxx, step))
        elif target and target.label:
            self._insert_after(*target.label, [_INDENT + line for line in _lines(add, step)])
        elif add:
            lines = [f"{label}global:", *(entry + line for line in _lines(add, step))]
            self._insert_after(None, node.body, lines)

    def append_node(self, name: str, parent: Node, add: Sequence[Selector]) -> None:
        label, entry = self._indents(parent)
        body = _lines(add, entry.removeprefix(label) or _INDENT)
        lines = [""] if self._text.endswith("\n") else ["", ""]
        lines += [f"{name} {{", f"{label}global:", *(entry + line for line in body)]
        lines += [f"}} {parent.name};", ""]
        self._edits.append((len(self._text), len(self._text), self._newline.join(lines)))

    def result(self) -> str:
        parts, position = [], 0
        for start, end, replacement in sorted(self._edits, key=lambda edit: edit[:2]):
            parts += [self._text[position:start], replacement]
            position = end
        lines = "".join([*parts, self._text[position:]]).split("\n")
        kept = (line for line in lines if _GAP not in line or line.strip(" \t\r" + _GAP))
        return "\n".join(_close_gaps(line) if _GAP in line else line for line in kept)

    def _remove(
        self, items: list[Entry | Block], remove: Collection[Entry], keep: Block | None
    ) -> bool:
        """Whether that leaves none of the items: GNU ld refuses an empty label or block."""
        gone = 0
        for item in items:
            if (
                isinstance(item, Block)
                and self._remove(item.items, remove, keep)
                and item is not keep
            ):
                self._edits += [*self._cut(*item.opening), *self._cut(*item.closing)]
                gone += 1
            elif item in remove:
                self._edits += self._cut(item.start, item.end)
                gone += 1
        return bool(items) and gone == len(items)

    def _cut(self, start: int, end: int) -> Iterator[Edit]:
        """Remove a span, but for any comment inside it."""
        for match in re.compile(r'(#[^\n]*|/\*.*?\*/)|"[^"]*"|[^\s"#/]+|/', re.S).finditer(
            self._text, start, end
        ):
            if not match[1]:
                yield *match.span(), _GAP

    def _add_to_list(
        self, items: list[Entry | Block], names: Sequence[Selector], remove: Collection[Entry]
    ) -> None:
        """In order if the list is in order, and else at its end."""
        patterns = [item.pattern for item in items if isinstance(item, Entry)]
        in_order = len(patterns) == len(items) > 1 and all(a <= b for a, b in pairwise(patterns))
        ordered = sorted(names) if in_order else names
        for at, group in groupby(
            ordered, lambda n: bisect_left(patterns, n[0]) if in_order else len(items)
        ):
            lines = [_spell(name) for name in group]
            if at:
                before = items[at - 1]
                # The last entry of a block may go without its semicolon.
                if self._text[before.end - 1] != ";" and before not in remove:
                    self._edits.append((before.end, before.end, ";"))
                self._insert_after(before.start, before.end, lines)
            else:
                indent = self._indent_at(items[0].start)
                gap = " " if indent is None else self._newline + indent
                self._edits.append((items[0].start, items[0].start, gap.join([*lines, ""])))

    def _insert_after(self, start: int | None, end: int, lines: list[str]) -> None:
        """On lines of their own, indented like `start`'s line, if the line ends at `end`."""
        if rest := _REST_OF_LINE.match(self._text, end):
            indent = ""
            if start is not None:
                before = self._text[self._text.rfind("\n", 0, start) + 1 : start]
                indent = re.sub(r"[^ \t]", " ", before.lstrip("\ufeff"))
            text = "".join(indent + line + self._newline for line in lines)
            self._edits.append((rest.end(), rest.end(), text))
        else:
            self._edits.append((end, end, "".join(" " + line.strip() for line in lines)))

    def _indent_at(self, position: int) -> str | None:
        before = self._text[self._text.rfind("\n", 0, position) + 1 : position]
        return None if before.strip(" \t") else before

    def _indents(self, node: Node) -> tuple[str, str]:
        """How the node indents a label and an entry."""
        for section in node.sections:
            if section.label and section.items:
                label, entry = map(self._indent_at, (section.label[0], section.items[0].start))
                if label is not None and entry is not None:
                    return label, entry
        return _INDENT, _INDENT * 2


def _close_gaps(line: str) -> str:
    body = line.removesuffix("\r")
    trimmed = body.rstrip(" \t" + _GAP)
    kept = trimmed if _GAP in body[len(trimmed) :] else body
    return re.sub(_GAP + "[ \t]*", "", kept) + line[len(body) :]


def write_atomically(texts: dict[str, str]) -> None:
    """Write every file beside its place first, so that a failure changes none of them."""
    staged: dict[str, str] = {}
    file = ""
    try:
        for file, text in texts.items():
            real = os.path.realpath(file)
            if not os.path.isfile(real) or not os.access(real, os.W_OK):
                raise InputError("cannot fix the map: it is not a writable file", file)
            descriptor, temporary = tempfile.mkstemp(dir=os.path.dirname(real), prefix=".napi-py-")
            staged[temporary] = real
            with open(descriptor, "wb") as stream:
                stream.write(text.encode("utf-8", "surrogateescape"))
                stream.flush()
                os.fsync(descriptor)
            status = os.stat(real)
            with contextlib.suppress(PermissionError):
                os.chown(temporary, status.st_uid, status.st_gid)
            shutil.copymode(real, temporary)
        for temporary, file in staged.items():
            os.replace(temporary, file)
    except OSError as error:
        raise InputError(f"cannot write the map: {error.strerror}", file) from None
    finally:
        for temporary in staged:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(temporary)
