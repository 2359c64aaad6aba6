"""The code object and line that CPython gives to a failure. They depend on the release."""

from __future__ import annotations

import ast
import dis
import functools
from types import CodeType

from .._source import nested_codes

#: An example with its operand on the second line, and an instruction that has the place.
_EXAMPLES: dict[type, tuple[str, str]] = {
    ast.For: ("for a in (\nb): pass", "FOR_ITER"),
    ast.With: ("with (\nb): pass", "WITH_EXCEPT_START"),
}
_COMPREHENSION = "(a for a in\nb)", "FOR_ITER"


@functools.cache
def _blames_the_operand(text: str, operation: str) -> bool:
    code = compile(text, "", "exec")
    steps = dis.get_instructions(next(nested_codes(code), code))
    return any(s.opname == operation and s.positions and s.positions.lineno == 2 for s in steps)


def blamed(whole: ast.AST, operand: ast.expr) -> ast.AST:
    """A node at the place of a loop or of its iterable; or of a `with` or of its manager."""
    example = _EXAMPLES.get(type(whole), _COMPREHENSION)
    return ast.copy_location(ast.Pass(), operand if _blames_the_operand(*example) else whole)


def inner_code(outer: CodeType, name: str, node: ast.expr) -> CodeType | None:
    """That of a lambda, generator or comprehension, unless CPython has inlined it."""
    body = next(getattr(node, part) for part in ("body", "elt", "key") if hasattr(node, part))
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)

    def has_the_body(code: CodeType) -> bool:
        return any(
            None not in (line, column) and start <= (line, column) < end
            for line, _, column, _ in code.co_positions()
        )

    wanted = name, node.lineno
    on_its_line = [c for c in nested_codes(outer) if (c.co_name, c.co_firstlineno) == wanted]
    return max(on_its_line, key=has_the_body, default=None)


def of_assertion(node: ast.Assert, code: CodeType) -> ast.AST:
    """A node at the place of the `raise` that CPython has put in the function for it."""
    lines = range(node.lineno + 1, (node.end_lineno or 0) + 1)
    for step in dis.get_instructions(code) if lines else ():
        if step.opname == "RAISE_VARARGS" and step.positions and step.positions.lineno in lines:
            place = ast.Pass()
            vars(place).update(step.positions._asdict())
            return place
    return node
