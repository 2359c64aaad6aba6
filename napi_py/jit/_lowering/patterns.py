"""The `match` statement."""

from __future__ import annotations

import ast
from collections.abc import Callable

from ..._classes.sendable import SendableMeta
from .. import _fallbacks
from .._ir import END, Constant, Label, Op, Operand, Register
from . import assignments, expressions
from .builder import Builder, bound_names

#: A pattern's names are bound only once all of it has matched. Until then they wait here.
Captures = dict[str, Register]
_MATCH_THEMSELVES = (bool, int, float, str, tuple, list, dict, set)


def match(b: Builder, node: ast.Match, block: Callable[[list[ast.stmt]], None]) -> None:
    subject, done = b.put(b.height, expressions.value(b, node.subject)), Label()
    for case in node.cases:
        following = Label()
        captures = {name: b.hidden() for name in bound_names([case.pattern])}
        _test(b, case.pattern, subject, captures, following)
        for name, register in captures.items():
            b.store(name, register)
        if case.guard is not None:
            expressions.condition(b, case.guard, None, following)
        block(case.body)
        b.jump(done)
        b.place(following)
    b.place(done)


def _test(
    b: Builder, pattern: ast.pattern, subject: Operand, captures: Captures, no: Label
) -> None:
    with b.at(pattern), b.temporaries():
        match pattern:
            case ast.MatchValue():
                wanted = expressions.value(b, pattern.value)
                expressions.truth(
                    b, expressions.order(b, b.height, "eq", subject, wanted), None, no
                )
            case ast.MatchSingleton():
                b.branch_if_same(subject, pattern.value, None, no)
            case ast.MatchAs() | ast.MatchStar():
                if isinstance(pattern, ast.MatchAs) and pattern.pattern is not None:
                    _test(b, pattern.pattern, subject, captures, no)
                if pattern.name is not None:
                    b.move(captures[pattern.name], subject)
            case ast.MatchOr():
                matched = Label()
                for choice in pattern.patterns:
                    following = Label()
                    _test(b, choice, subject, captures, following)
                    b.jump(matched)
                    b.place(following)
                b.jump(no)
                b.place(matched)
            case ast.MatchSequence():
                _sequence(b, pattern.patterns, subject, captures, no)
            case ast.MatchMapping():
                _mapping(b, pattern, subject, captures, no)
            case ast.MatchClass():
                parts = _attributes(b, pattern, subject, no)
                for inner, part in zip(pattern.patterns + pattern.kwd_patterns, parts, strict=True):
                    _test(b, inner, part, captures, no)


def _items(
    b: Builder, inner: list[ast.pattern], items: Operand, captures: Captures, no: Label
) -> None:
    for index, pattern in enumerate(inner):
        with b.temporaries():
            _test(b, pattern, expressions.item(b, b.height, items, Constant(index)), captures, no)


def _sequence(
    b: Builder, inner: list[ast.pattern], subject: Operand, captures: Captures, no: Label
) -> None:
    stars = [index for index, pattern in enumerate(inner) if isinstance(pattern, ast.MatchStar)]
    b.branch(b.apply(b.height, "is_sequence", _fallbacks.is_sequence, subject), None, no)
    length, least = (
        b.apply(b.height, "builtin_len", len, subject),
        Constant(len(inner) - len(stars)),
    )
    b.branch(expressions.order(b, b.height, "ge" if stars else "eq", length, least), None, no)
    if not any(isinstance(each, ast.MatchStar) and each.name is None for each in inner):
        _items(b, inner, assignments.unpacked(b, subject, len(inner), *stars), captures, no)
        return
    for index, pattern in enumerate(inner):  # `*_` copies nothing
        position: Operand = Constant(index)
        if index > stars[0]:
            back = Constant(len(inner) - index)
            position = expressions.binary(b, b.height, ast.Sub(), length, back)
        if index != stars[0]:
            _test(b, pattern, expressions.item(b, b.height, subject, position), captures, no)


def _mapping(
    b: Builder, pattern: ast.MatchMapping, subject: Operand, captures: Captures, no: Label
) -> None:
    keys, reason = expressions.values(b, *pattern.keys), "it matches a mapping pattern"
    found = b.apply(b.height, None, _fallbacks.mapping_values, subject, *keys, reason=reason)
    b.branch_if_same(found, None, no, None)
    _items(b, pattern.patterns, found, captures, no)
    if pattern.rest is not None:
        rest = b.apply(b.height, None, _fallbacks.mapping_rest, subject, *keys, reason=reason)
        b.move(captures[pattern.rest], rest)


def _attribute_names(cls: object, pattern: ast.MatchClass) -> list[str] | None:
    """Those that the pattern reads, with "" for the subject itself; None if CPython must decide."""
    count = len(pattern.patterns)
    if isinstance(cls, SendableMeta) and type(order := getattr(cls, "__match_args__", ())) is tuple:
        names = [*order[:count], *pattern.kwd_attrs]
    elif any(cls is each for each in _MATCH_THEMSELVES):
        names = ["" for _ in pattern.patterns[:1]]
    else:
        return None
    is_right = len({name for name in names if type(name) is str}) == count + len(pattern.kwd_attrs)
    return names if is_right else None


def _attributes(b: Builder, pattern: ast.MatchClass, subject: Operand, no: Label) -> list[Register]:
    known, cls = b.known_now(pattern.cls), expressions.value(b, pattern.cls)
    parts = [b.push(Constant(None)) for _ in pattern.patterns + pattern.kwd_patterns]
    general, done = Label(), Label()
    if (names := _attribute_names(known, pattern)) is not None:
        b.branch_if_same(cls, known, None, general)
        with b.temporaries():
            b.branch(b.apply(b.height, "builtin_isinstance", isinstance, subject, cls), None, no)
        for name, part in zip(names, parts, strict=True):
            if name:
                fallback = _fallbacks.attribute_or_end(name)
                b.emit(Op.GET, subject, target=part, name=name, fallback=fallback)
                b.branch_if_same(part, END, no, None)
            else:
                b.move(part, subject)
        b.jump(done)
    b.place(general)
    variables = [f"b{index}" for index in range(len(parts))]
    labels = ["" for _ in pattern.patterns] + [f"{name}=" for name in pattern.kwd_attrs]
    inner = ", ".join(map(str.__add__, labels, variables))
    text = f"match a0:\n case a1({inner}): return ({''.join(f'{v}, ' for v in variables)})"
    with b.temporaries():
        found = b.apply(b.height, None, text, subject, cls, reason="it matches a Python class")
        b.branch_if_same(found, None, no, None)
        for index, part in enumerate(parts):
            b.move(part, expressions.item(b, b.height, found, Constant(index)))
    b.place(done)
    return parts
