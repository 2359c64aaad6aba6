"""Parsing with tree-sitter, and reading its nodes."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import tree_sitter_typescript
from tree_sitter import Language, Parser
from tree_sitter import Node as Node

from ..model import SourceError

_WRAPPERS = ("export_statement", "ambient_declaration", "lexical_declaration")


def parse(path: Path) -> Node:
    try:
        source = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise SourceError(f"{path}: it is not UTF-8 ({error})") from None
    root = Parser(Language(tree_sitter_typescript.language_typescript())).parse(source.encode())
    node = root.root_node
    if not node.has_error:
        return node
    while not node.is_error and (inner := [each for each in node.children if each.has_error]):
        node = inner[0]
    found = text(node).partition("\n")[0][:40]
    problem = f"expected {node.type!r}" if node.is_missing else f"cannot parse {found!r}"
    raise SourceError(f"{path}:{line_of(node)}: {problem}")


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def text(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def parts(node: Node | None) -> list[Node]:
    return [each for each in node.named_children if each.type != "comment"] if node else []


def part(node: Node | None, kind: str) -> Node | None:
    return next((each for each in parts(node) if each.type == kind), None)


def has(node: Node, *words: str) -> bool:
    """Whether one of these keywords or marks stands directly in `node`."""
    return any(
        text(each) in words
        for each in node.children
        if not each.is_named or each.type == "accessibility_modifier"
    )


def constant(node: Node | None) -> str | int | None:
    """The value of a string or of a whole number, whose spellings Python shares."""
    try:
        with warnings.catch_warnings(action="ignore"):  # an escape that only JavaScript has
            value = ast.literal_eval(text(node))
    except (SyntaxError, ValueError, TypeError):
        return None
    return value if type(value) in (str, int) else None


def name_of(node: Node) -> str:
    name = node.child_by_field_name("name") or node
    return str(constant(name)) if name.type == "string" else text(name)


def _with_wrappers(node: Node) -> Iterator[Node]:
    yield node
    while node.parent is not None and node.parent.type in _WRAPPERS:
        yield (node := node.parent)


def is_sendable(node: Node) -> bool:
    marks = [each for outer in _with_wrappers(node) for each in parts(outer)]
    return any(each.type == "decorator" and text(each) == "@Sendable" for each in marks)


def doc_of(node: Node) -> str:
    *_, outermost = _with_wrappers(node)
    comment = text(outermost.prev_named_sibling)
    if not comment.startswith("/**"):
        return ""
    lines = comment[3:-2].splitlines()
    return "\n".join(re.sub(r"^\s*\*? ?", "", line).rstrip() for line in lines).strip()
