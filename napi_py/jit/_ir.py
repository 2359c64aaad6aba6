"""The intermediate form: a function as instructions over registers.

A function's registers are its variables and then a stack of temporaries. At each instruction, every
temporary under `height` has been written, so the collector may mark them all. An instruction that
cannot be done natively has a `fallback`, through which CPython does it.
"""

from __future__ import annotations

import ast
import enum
from collections.abc import Callable
from types import CodeType
from typing import Any, NamedTuple

from .. import _native

#: What a variable holds until it is assigned, and what ends an iteration.
UNBOUND, END = _native.JIT_UNBOUND, _native.JIT_END


class Unsupported(Exception):
    """The function stays interpreted, for the reason given."""

    def __init__(self, reason: str, node: ast.AST | None = None) -> None:
        super().__init__(reason)
        self.line: int | None = getattr(node, "lineno", None)


class Op(enum.IntEnum):
    """The extension has the same list, in python/jit/program.h."""

    MOVE = 0
    JUMP = enum.auto()
    BRANCH = enum.auto()  # on a bool
    LOOP = enum.auto()  # a safepoint, and where native code can be entered
    RETURN = enum.auto()
    SAME = enum.auto()  # whether two words are equal
    MARK = enum.auto()  # how often hidden calls, such as properties, may have stored
    CATCH = enum.auto()
    RERAISE = enum.auto()
    BOUND = enum.auto()  # raises unless the variable has a value
    RAISE = enum.auto()
    GLOBAL = enum.auto()  # a global or a free variable
    APPLY = enum.auto()  # a native function, or an operator's method
    GET = enum.auto()  # (object)
    SET = enum.auto()  # (object, name, value)
    SET_BACK = enum.auto()  # (object, name, value, expected, mark, right side): False: redo it
    ITEM_BACK = enum.auto()  # the same for an item
    METHOD = enum.auto()  # (object): what CALL is to call
    CALL = enum.auto()  # (callee, arguments...), or after METHOD (callee, object, arguments...)
    NEW = enum.auto()  # (class, fields...): an instance, or None if it takes CPython


class Register(NamedTuple):
    number: int
    is_temporary: bool = False


class Constant:
    __slots__ = ("value",)

    def __init__(self, value: object) -> None:
        self.value = value


Operand = Register | Constant


class Label:
    __slots__ = ("position",)

    def __init__(self) -> None:
        self.position = -1


class Frame(NamedTuple):
    """One line of a traceback. An instruction in an inlined lambda or generator has several."""

    code: CodeType
    node: ast.AST


#: A callable, or the body of a function of ``a0``, ``a1``... that is to seem to be the user's own.
Fallback = Callable[..., Any] | str


class Instruction:
    target: Register | None = None
    native: str | None = None
    fallback: Fallback | None = None
    #: Of a global, an attribute or an operator's method.
    name: str = ""
    keywords: tuple[str, ...] = ()
    has_receiver = False
    #: For METHOD: the lookup starts after this class, as with `super()`.
    after: type | None = None
    #: Whether its result is compared with the heap's word later, and so must stay that very word.
    keeps_word = False
    #: For METHOD: how many the call has, without the receiver.
    argument_count = 0
    labels: tuple[Label, ...] = ()
    handler: Label | None = None
    height = 0
    frames: tuple[Frame, ...] = ()
    #: Whether it runs only on the way to an exception or from one.
    is_exceptional = False
    #: For SET_BACK and ITEM_BACK: the statement, on ``a0``, ``a1`` and the right side ``a2``.
    statement = ""
    #: For APPLY: if the native function declines, the result is END, and CPython is not asked.
    is_optional = False
    #: Whether CPython runs a part of the source for it, which costs far more than one operation.
    is_delegated = False
    #: Why it needs the GIL, if it always does.
    reason = ""

    def __init__(self, op: Op, *operands: Operand, **details: Any) -> None:
        self.op, self.operands = op, operands
        vars(self).update(details)

    @property
    def line(self) -> int:
        return line_of(self.frames[-1].node)


def line_of(node: Any) -> int:
    """CPython puts an attribute, and the call of a method, on the line that has its name."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        node = node.func
    return int(node.end_lineno or 0) if isinstance(node, ast.Attribute) else int(node.lineno)


class Body:
    """A lowered function. Its parameters are its first variables."""

    #: Whether a call of it may change a shared object, other than by a hidden call of its own.
    may_store = True

    def __init__(self, instructions: list[Instruction], variables: list[str]) -> None:
        self.instructions, self.variables = instructions, variables
        self.register_count = len(variables) + max(each.height for each in instructions) + 1

    def index(self, register: Register) -> int:
        return register.number + (len(self.variables) if register.is_temporary else 0)

    def successors(self, position: int) -> list[int]:
        """Without the handler."""
        instruction = self.instructions[position]
        if instruction.op in (Op.RETURN, Op.RAISE, Op.RERAISE):
            return []
        return [label.position for label in instruction.labels] or [position + 1]
