"""Emits instructions, and keeps track of variables, temporaries, handlers and source lines."""

from __future__ import annotations

import ast
import contextlib
import functools
import operator
from collections.abc import Callable, Iterable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from .. import _fallbacks
from .._ir import (
    UNBOUND,
    Constant,
    Fallback,
    Frame,
    Instruction,
    Label,
    Op,
    Operand,
    Register,
    Unsupported,
)
from .._source import Definition
from . import places

_CLOSURES = (ast.Lambda, ast.FunctionDef, ast.AsyncFunctionDef, ast.GeneratorExp)
_FRAME_READERS = frozenset({"locals", "vars", "dir", "eval", "exec", "breakpoint", "_getframe"})


class Variable(NamedTuple):
    value: Register
    #: If a closure might capture it: the cell, once one has been made. Each store also goes there.
    cell: Register | None
    #: How many frames a traceback has where it is local.
    depth: int


class Block(NamedTuple):
    """What `return`, `break` and `continue` pass on their way out."""

    outer_handler: Label | None
    leave: Callable[[], None] | None = None
    #: Where a loop goes on, and where it ends.
    loop: tuple[Label, Label] | None = None


def bound_names(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """Those that the nodes bind in their own scope."""
    for node in nodes:
        match node:
            case ast.Name(id=name, ctx=ast.Store() | ast.Del()):
                yield name
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                yield name
                continue
            case ast.Lambda():
                continue
            case ast.comprehension():
                yield from bound_names([node.iter, *node.ifs])
                continue
            case ast.alias():
                yield node.asname or node.name.partition(".")[0]
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                yield name
            case ast.MatchStar(name=str(name)) | ast.MatchMapping(rest=str(name)):
                yield name
        yield from bound_names(ast.iter_child_nodes(node))


def names_in(nodes: Iterable[ast.AST]) -> dict[str, None]:
    found = (each for node in nodes for each in ast.walk(node))
    return {each.id: None for each in found if isinstance(each, ast.Name)}


class Builder:
    def __init__(self, function: FunctionType, code: CodeType, definition: Definition) -> None:
        self.function, self.code = function, code
        self.instructions: list[Instruction] = []
        self.variables: list[str] = []
        self.height = 0
        self.handler: Label | None = None
        self.blocks: list[Block] = []
        self.frames: tuple[Frame, ...] = (Frame(code, definition),)
        self.is_exceptional = False

        nodes = [node for statement in definition.body for node in ast.walk(statement)]
        closures = [node for node in nodes if isinstance(node, _CLOSURES)]
        self._refuse_what_needs_a_frame(nodes, closures)
        self._captured = names_in(closures)
        self._reassigned = {n.target.id for n in nodes if isinstance(n, ast.NamedExpr)}
        #: Those that it declares global or nonlocal.
        self.outer_names = {
            name for n in nodes if isinstance(n, ast.Global | ast.Nonlocal) for name in n.names
        }
        self.parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        own = [name for name in bound_names(definition.body) if name not in self.outer_names]
        self._scopes = [self._new_scope([*self.parameters, *own])]

    def _refuse_what_needs_a_frame(self, nodes: list[ast.AST], closures: list[Any]) -> None:
        for node in nodes:
            name = getattr(node, "id", None) or getattr(node, "attr", None)
            is_reader = name in _FRAME_READERS and isinstance(node, ast.Name) != (name[0] == "_")
            if is_reader and name not in self.code.co_varnames:
                raise Unsupported(f"it uses {name}(), which needs the interpreter's frame", node)
        for node in (each for closure in closures for each in ast.walk(closure)):
            if isinstance(node, ast.Nonlocal | ast.Global | ast.NamedExpr):
                raise Unsupported("a function or generator inside it assigns outer variables", node)

    def _new_scope(self, names: Iterable[str]) -> dict[str, Variable]:
        values = {name: self.hidden(name) for name in dict.fromkeys(names)}
        return {
            name: Variable(
                value, self.hidden() if name in self._captured else None, len(self.frames)
            )
            for name, value in values.items()
        }

    def hidden(self, name: str = "") -> Register:
        """A new variable that no name leads to."""
        self.variables.append(name)
        return Register(len(self.variables) - 1)

    def variable(self, name: str) -> Variable | None:
        return next((scope[name] for scope in reversed(self._scopes) if name in scope), None)

    @contextlib.contextmanager
    def inner_scope(self, node: ast.expr, code_name: str, names: Iterable[str]) -> Iterator[None]:
        """For a comprehension, generator or lambda that is inlined."""
        outer = self.frames
        if code := places.inner_code(outer[-1].code, code_name, node):
            self.frames = (*outer, Frame(code, node))
        self._scopes.append(scope := self._new_scope(names))
        for variable in scope.values():
            for register in filter(None, (variable.value, variable.cell)):
                self.move(register, Constant(UNBOUND))
        yield
        self._scopes.pop()
        self.frames = outer

    @contextlib.contextmanager
    def at(self, node: ast.AST) -> Iterator[None]:
        outer = self.frames
        self.frames = (*outer[:-1], Frame(outer[-1].code, node))
        yield
        self.frames = outer

    @contextlib.contextmanager
    def temporaries(self) -> Iterator[None]:
        """Drops those that are made inside."""
        height = self.height
        yield
        self.height = height

    @contextlib.contextmanager
    def exceptional(self) -> Iterator[None]:
        outer, self.is_exceptional = self.is_exceptional, True
        yield
        self.is_exceptional = outer

    def emit(self, op: Op, *operands: Operand, **details: Any) -> None:
        details |= {"height": self.height, "handler": self.handler, "frames": self.frames}
        self.instructions.append(
            Instruction(op, *operands, is_exceptional=self.is_exceptional, **details)
        )

    def result(self, base: int, op: Op, *operands: Operand, **details: Any) -> Register:
        """Emits an instruction whose result replaces the temporaries from `base` up."""
        target = Register(base, is_temporary=True)
        self.emit(op, *operands, target=target, **details)
        self.height = base + 1
        return target

    def apply(
        self,
        base: int,
        native: str | None,
        fallback: Fallback | None,
        *operands: Operand,
        **more: Any,
    ) -> Register:
        return self.result(base, Op.APPLY, *operands, native=native, fallback=fallback, **more)

    def do(self, native: str | None, fallback: Fallback, *operands: Operand, **more: Any) -> None:
        self.emit(Op.APPLY, *operands, native=native, fallback=fallback, **more)

    def move(self, target: Register, source: Operand) -> None:
        self.emit(Op.MOVE, source, target=target)

    def put(self, base: int, operand: Operand) -> Register:
        """Makes the operand the temporary at `base`, and that the topmost."""
        if operand != Register(base, is_temporary=True):
            return self.result(base, Op.MOVE, operand)
        self.height = base + 1
        return Register(base, is_temporary=True)

    def push(self, operand: Operand) -> Register:
        return self.result(self.height, Op.MOVE, operand)

    def place(self, label: Label) -> None:
        label.position = len(self.instructions)

    def jump(self, label: Label) -> None:
        self.emit(Op.JUMP, labels=(label,))

    def branch(self, truth: Operand, yes: Label | None, no: Label | None) -> None:
        """A missing label is what comes next."""
        following = Label()
        self.emit(Op.BRANCH, truth, labels=(yes or following, no or following))
        self.place(following)

    def branch_if_same(self, a: Operand, b: object, yes: Label | None, no: Label | None) -> None:
        with self.temporaries():
            self.branch(self.result(self.height, Op.SAME, a, Constant(b)), yes, no)

    def branch_on(self, native: str, *operands: Operand, no: Label) -> None:
        """For a native test that never declines."""
        with self.temporaries():
            self.branch(self.apply(self.height, native, None, *operands), None, no)

    def is_steady(self, name: str) -> bool:
        """Whether it is a variable that no expression assigns."""
        return self.variable(name) is not None and name not in self._reassigned

    def load(self, name: str) -> Operand:
        variable = self.variable(name)
        if variable is None:
            return self.result(self.height, Op.GLOBAL, name=name, fallback=f"return {name}")
        self.check_bound(name, variable)
        return self.push(variable.value) if name in self._reassigned else variable.value

    def check_bound(self, name: str, variable: Variable) -> None:
        fallback = f"del a0\n{name}\n{name} = None"
        if variable.depth < len(self.frames):
            message = (
                f"cannot access free variable {name!r} where it is not associated with a value "
                "in enclosing scope"
            )
            fallback = f"raise NameError({message!r}, name={name!r})"
        with self.exceptional():
            self.emit(Op.BOUND, variable.value, fallback=fallback)

    def store(self, name: str, value: Operand) -> None:
        variable = self.variable(name)
        if variable is None:
            self._store_outside(name, value)
            return
        self.move(variable.value, value)
        if variable.cell is not None:
            done = Label()
            self.branch_if_same(variable.cell, UNBOUND, done, None)
            reason = f"a closure has captured {name}; pass it as an argument instead"
            self.do(None, _fallbacks.set_cell, variable.cell, variable.value, reason=reason)
            self.place(done)

    def _store_outside(self, name: str, value: Operand) -> None:
        reason = f"it assigns the outer variable {name}; keep that in a field of a Sendable"
        cell, fallback = _fallbacks.cells_of(self.function).get(name), None
        if isinstance(value, Constant) and value.value is UNBOUND:
            self.do(None, f"{'nonlocal' if cell else 'global'} {name}\ndel {name}", reason=reason)
            return
        if cell is None:
            fallback = functools.partial(operator.setitem, self.function.__globals__, name)
        self.do(
            None,
            fallback or functools.partial(setattr, cell, "cell_contents"),
            value,
            reason=reason,
        )

    def delegate(self, node: ast.expr | ast.stmt, reason: str) -> Register:
        """Has CPython run the node as it is written. A statement gives the names that it binds."""
        inside = list(ast.walk(node))
        if "super" in names_in([node]) or any(isinstance(each, ast.NamedExpr) for each in inside):
            raise Unsupported(f"{reason}, and uses super() or := there", node)
        line, base = node.lineno, self.height
        binds = [] if isinstance(node, ast.expr) else list(bound_names([node]))
        if self.outer_names.intersection(binds):
            raise Unsupported("it defines or imports a global name", node)
        body = _fallbacks.parse_at(f"return ({''.join(f'{name}, ' for name in binds)})", line)
        if isinstance(node, ast.expr):
            body[0].value = node
        else:
            body[:0] = [*_fallbacks.parse_at(f"nonlocal {', '.join(binds)}", line), node]
        has_closure = any(isinstance(each, _CLOSURES) for each in inside)
        names, operands = {}, []
        for name in names_in([node]) | dict.fromkeys(binds):
            if (variable := self.variable(name)) is not None:
                cell = variable.cell if has_closure else None
                names[name] = cell is not None
                operands.append(
                    self._cell_of(variable.value, cell, reason) if cell else variable.value
                )
        run = _fallbacks.delegate(self.function, self.frames[-1], body, names)
        return self.apply(base, None, run, *operands, reason=reason, is_delegated=True)

    def _cell_of(self, value: Register, cell: Register, reason: str) -> Register:
        done = Label()
        self.branch_if_same(cell, UNBOUND, None, done)
        self.emit(Op.APPLY, value, target=cell, fallback=_fallbacks.new_cell, reason=reason)
        self.place(done)
        return cell

    def known_now(self, node: ast.expr) -> object:
        """What a global name, or a module's attribute, means at present; or None."""
        match node:
            case ast.Name(id=name) if self.variable(name) is None:
                if (cell := _fallbacks.cells_of(self.function).get(name)) is not None:
                    with contextlib.suppress(ValueError):
                        return cell.cell_contents
                    return None
                built_in: Any = self.function
                return self.function.__globals__.get(name, built_in.__builtins__.get(name))
            case ast.Attribute() if isinstance(owner := self.known_now(node.value), ModuleType):
                return vars(owner).get(node.attr)
        return None

    def protect(self, body: Callable[[], None], leave: Callable[[], None]) -> None:
        """Runs `leave` after `body`, however that ends."""

        def leave_and_reraise(error: Register) -> None:
            leave()
            self.emit(Op.RERAISE, error)

        self.attempt(body, leave_and_reraise, leave)

    def attempt(
        self,
        body: Callable[[], None],
        catch: Callable[[Register], None],
        leave: Callable[[], None] | None = None,
        otherwise: Callable[[], None] | None = None,
    ) -> None:
        """Runs `catch` if `body` raises; `leave` if it ends in any other way, then `otherwise`."""
        outer, handler, done, height = self.handler, Label(), Label(), self.height
        self.blocks.append(Block(outer, leave))
        self.handler = handler
        body()
        self.handler = outer
        self.blocks.pop()
        for step in filter(None, (leave, otherwise)):
            step()
        self.jump(done)
        self.place(handler)
        with self.temporaries(), self.exceptional():
            self.height = height  # what lies above may never have been written
            catch(self.result(height, Op.CATCH))
        self.place(done)

    def unwind(self, finish: Callable[[Block | None], None], *, to_loop: bool) -> None:
        """Leaves every block, or all inside the innermost loop, and then emits `finish`."""
        blocks, handler, block = self.blocks, self.handler, None
        for depth in reversed(range(len(blocks))):
            block = blocks[depth]
            if to_loop and block.loop is not None:
                break
            self.blocks, self.handler = blocks[:depth], block.outer_handler
            if block.leave is not None:
                block.leave()
        finish(block)
        self.blocks, self.handler = blocks, handler
