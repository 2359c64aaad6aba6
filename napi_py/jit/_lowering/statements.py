"""Statements."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable

from ... import _native
from .. import _fallbacks
from .._ir import UNBOUND, Constant, Label, Op, Operand, Register, Unsupported
from . import assignments, expressions, loops, patterns, places
from .builder import Block, Builder, bound_names


def block(b: Builder, nodes: list[ast.stmt]) -> None:
    for node in nodes:
        with b.at(node), b.temporaries():
            _statement(b, node)


def _statement(b: Builder, node: ast.stmt) -> None:
    match node:
        case ast.Pass() | ast.Global() | ast.Nonlocal():
            pass
        case ast.Expr():
            expressions.value(b, node.value)
        case ast.Assign():
            assignments.assignment(b, node.targets, node.value)
        case ast.AnnAssign(value=None, target=ast.Name()):
            pass
        case ast.AnnAssign() if node.value is not None:
            assignments.assignment(b, [node.target], node.value)
        case ast.AugAssign():
            assignments.augment(b, node)
        case ast.Delete():
            for target in node.targets:
                assignments.delete(b, target)
        case ast.If():
            _if(b, node)
        case ast.While():
            _loop(b, node, lambda done: expressions.condition(b, node.test, None, done))
        case ast.For():
            turn = loops.start_in(b, node, node.iter)
            _loop(b, node, lambda done: turn(lambda i: assignments.assign(b, node.target, i), done))
        case ast.Break() | ast.Continue():
            index = int(isinstance(node, ast.Break))
            b.unwind(lambda at: b.jump(at.loop[index]) if at and at.loop else None, to_loop=True)
        case ast.Return():
            base = b.height
            (result,) = expressions.values(b, node.value)
            if any(each.leave for each in b.blocks):
                result = b.put(base, result)
            b.unwind(lambda _: b.emit(Op.RETURN, result), to_loop=False)
        case ast.Raise():
            parts = [part for part in (node.exc, node.cause) if part is not None]
            _raise(b, ("raise", "raise a0", "raise a0 from a1")[len(parts)], parts)
        case ast.Assert():
            _assert(b, node)
        case ast.Try():
            _try(b, node)
        case ast.With():
            _with(b, node, node.items)
        case ast.Match():
            patterns.match(b, node, lambda body: block(b, body))
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            _bind(b, node, "it defines a function; move that to the top level")
        case ast.Import() | ast.ImportFrom():
            _bind(b, node, "it imports; move that to the top level")
        case _:
            raise Unsupported(f"it has a statement of the kind {type(node).__name__}", node)


def _bind(b: Builder, node: ast.stmt, reason: str) -> None:
    results = b.delegate(node, reason)
    for index, name in enumerate(bound_names([node])):
        with b.temporaries():
            b.store(name, expressions.item(b, b.height, results, Constant(index)))


def _if(b: Builder, node: ast.If) -> None:
    otherwise, done = Label(), Label()
    expressions.condition(b, node.test, None, otherwise)
    block(b, node.body)
    if node.orelse:
        b.jump(done)
    b.place(otherwise)
    block(b, node.orelse)
    b.place(done)


def _loop(b: Builder, node: ast.While | ast.For, begin_turn: Callable[[Label], None]) -> None:
    broken = Label()

    def body(again: Label, done: Label) -> None:
        with b.temporaries():
            begin_turn(done)
        b.blocks.append(Block(b.handler, loop=(again, broken)))
        block(b, node.body)
        b.blocks.pop()

    loops.repeat(b, body)
    block(b, node.orelse)
    b.place(broken)


def _raise(b: Builder, text: str, parts: list[ast.expr]) -> None:
    with b.exceptional():
        b.emit(Op.RAISE, *expressions.values(b, *parts), fallback=text)


def _assert(b: Builder, node: ast.Assert) -> None:
    if __debug__:
        holds = Label()
        expressions.condition(b, node.test, holds, None)
        text, parts = ("assert False, a0", [node.msg]) if node.msg else ("assert False", [])
        with b.at(places.of_assertion(node, b.frames[-1].code)):
            _raise(b, text, parts)
        b.place(holds)


def _handling(b: Builder, error: Register, body: Callable[[], None]) -> None:
    """Runs `body` while `error` is the exception that `sys.exception()` gives."""
    outer = b.apply(b.height, None, _native.jit_swap_handled, error)
    b.protect(body, lambda: b.do(None, _native.jit_swap_handled, outer))


def _try(b: Builder, node: ast.Try) -> None:
    def clauses(error: Register) -> None:
        done = Label()
        for clause in node.handlers:
            with b.at(clause):
                _clause(b, clause, error, done)
        b.emit(Op.RERAISE, error)
        b.place(done)

    def body() -> None:
        if not node.handlers:
            block(b, node.body)
            return
        b.attempt(
            lambda: block(b, node.body),
            lambda error: _handling(b, error, lambda: clauses(error)),
            otherwise=lambda: block(b, node.orelse),
        )

    def finish_and_reraise(error: Register) -> None:
        _handling(b, error, lambda: block(b, node.finalbody))
        b.emit(Op.RERAISE, error)

    if node.finalbody:
        b.attempt(body, finish_and_reraise, lambda: block(b, node.finalbody))
    else:
        body()


def _clause(b: Builder, clause: ast.ExceptHandler, error: Register, done: Label) -> None:
    following, name = Label(), clause.name
    if clause.type is not None:
        with b.temporaries():
            wanted = expressions.value(b, clause.type)
            matches = b.apply(b.height, None, _fallbacks.exception_matches, error, wanted)
            b.branch(matches, None, following)
    if name is None:
        block(b, clause.body)
    else:
        b.store(name, error)
        b.protect(lambda: block(b, clause.body), lambda: b.store(name, Constant(UNBOUND)))
    b.jump(done)
    b.place(following)


def _open_manager(b: Builder, node: ast.expr) -> tuple[Register, Constant]:
    """A Lock and whether to share it; or for any other manager, its two methods."""
    base, other, done = b.height, Label(), Label()
    match node:
        case ast.Call(func=ast.Attribute(value=lock, attr="shared"), args=[], keywords=[]):
            is_shared = True
        case _:
            lock, is_shared = node, False
    state = b.put(base, expressions.value(b, lock))
    b.branch_on("is_lock" if is_shared else "is_lockable", state, no=other)
    b.jump(done)
    b.place(other)
    reason = "it enters a context manager that is no Lock"
    if is_shared:
        with b.at(node):
            b.apply(base, None, operator.methodcaller("shared"), state, reason=reason)
    b.apply(base, None, _fallbacks.context_methods, state, reason=reason)
    b.place(done)
    return state, Constant(is_shared)


def _with(b: Builder, node: ast.With, items: list[ast.withitem]) -> None:
    if not items:
        block(b, node.body)
        return
    with b.at(places.blamed(node, items[0].context_expr)):
        _managed(b, items[0], lambda: _with(b, node, items[1:]))


def _managed(b: Builder, item: ast.withitem, rest: Callable[[], None]) -> None:
    frames = b.frames
    state, is_shared = _open_manager(b, item.context_expr)

    def by_kind(for_lock: Callable[[], object], for_other: Callable[[], object]) -> None:
        other, done, inside = Label(), Label(), b.frames
        b.frames = frames
        b.branch_on("is_lockable", state, no=other)
        with b.temporaries():
            for_lock()
        b.jump(done)
        b.place(other)
        with b.temporaries():
            for_other()
        b.place(done)
        b.frames = inside

    def release() -> None:
        b.do("release", _fallbacks.release, state, is_shared)

    def release_and_reraise(error: Operand) -> None:
        release()
        b.emit(Op.RERAISE, error)

    def exit_with(error: Register) -> None:
        swallowed = Label()
        b.branch(b.apply(b.height, None, _fallbacks.exit_with_error, state, error), swallowed, None)
        b.emit(Op.RERAISE, error)
        b.place(swallowed)

    def body() -> None:
        if item.optional_vars is not None:
            assignments.assign(b, item.optional_vars, entered)
        rest()

    entered = b.push(state)
    enter, leave = (
        operator.methodcaller("__enter__"),
        operator.methodcaller("__exit__", *[None] * 3),
    )
    by_kind(
        lambda: b.do("acquire", _fallbacks.acquire, state, is_shared),
        lambda: b.move(entered, b.apply(b.height, None, enter, state)),
    )
    b.attempt(
        body,
        lambda error: by_kind(
            lambda: release_and_reraise(error),
            lambda: _handling(b, error, lambda: exit_with(error)),
        ),
        lambda: by_kind(release, lambda: b.do(None, leave, state)),
    )
