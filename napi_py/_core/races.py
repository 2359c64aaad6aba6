"""What to do when a place has changed between a thread's read of it and its store."""

from __future__ import annotations

import dis
import operator
import sys
import weakref
from collections.abc import Callable, Mapping
from numbers import Number
from types import CodeType, FrameType
from typing import Any, NamedTuple, NoReturn

from .errors import ConcurrentModificationError

_Operator = Callable[[Any, Any], Any]

_OPERATORS: dict[str, _Operator] = {
    "+=": operator.add,
    "-=": operator.sub,
    "*=": operator.mul,
    "/=": operator.truediv,
    "//=": operator.floordiv,
    "%=": operator.mod,
    "**=": operator.pow,
    "@=": operator.matmul,
    "<<=": operator.lshift,
    ">>=": operator.rshift,
    "&=": operator.and_,
    "|=": operator.or_,
    "^=": operator.xor,
}
#: Calls that cannot be what changed the place.
_HARMLESS = frozenset({"abs", "bool", "float", "int", "len", "max", "min", "ord", "round"})
_CALLS = frozenset({"CALL", "CALL_KW", "CALL_FUNCTION_EX", "YIELD_VALUE"})
_STORES = frozenset({"STORE_ATTR", "STORE_SUBSCR"})
#: An operation on these can be done again, with no other effect.
VALUES = (Number, str, bytes, tuple, frozenset)


class _Statement(NamedTuple):
    """An augmented assignment."""

    symbol: str
    right: list[dis.Instruction]

    def calls_user_code(self, frame: FrameType) -> bool:
        harmless = sum(
            step.opname in ("LOAD_GLOBAL", "LOAD_NAME")
            and step.argval in _HARMLESS
            and step.argval not in frame.f_globals
            and (step.opname == "LOAD_NAME" or "NULL" in step.argrepr)
            for step in self.right
        )
        return sum(step.opname in _CALLS for step in self.right) > harmless

    def operand(self, frame: FrameType) -> object:
        """The right side if it is a constant or a local variable, and otherwise None."""
        if len(self.right) != 1:
            return None
        step = self.right[0]
        if step.opname in ("LOAD_CONST", "LOAD_SMALL_INT"):
            return step.argval
        return frame.f_locals.get(step.argval) if step.opname.startswith("LOAD_FAST") else None


#: By the id of a code object, and then by offset: each store, with its statement if it has one.
_stores: dict[int, dict[int, _Statement | None]] = {}


def _statement_ending_at(steps: list[dis.Instruction], store: int) -> _Statement | None:
    """The code is ``COPY``, the read, the right side, the operator, ``SWAP`` and the store."""
    end = store - 1
    while steps[end].opname == "SWAP":
        end -= 1
    if end == store - 1 or steps[end].opname != "BINARY_OP" or steps[end].argrepr not in _OPERATORS:
        return None
    # No expression contains a statement, so the nearest read of a copied target is this one's.
    for read in range(end - 2, 1, -1):
        if _reads_copied_target(*steps[read - 2 : read + 1]):
            return _Statement(steps[end].argrepr, steps[read + 1 : end])
    return None


def _reads_copied_target(
    first: dis.Instruction, second: dis.Instruction, read: dis.Instruction
) -> bool:
    if read.opname == "LOAD_ATTR":
        return second.opname == "COPY" and second.arg == 1
    return first.opname == second.opname == "COPY" and first.arg == second.arg == 2


def _stores_of(code: CodeType) -> dict[int, _Statement | None]:
    if (stores := _stores.get(id(code))) is None:
        steps = [s for s in dis.get_instructions(code) if s.opname not in ("EXTENDED_ARG", "NOP")]
        stores = {
            step.offset: _statement_ending_at(steps, at)
            for at, step in enumerate(steps)
            if step.opname in _STORES
        }
        weakref.finalize(code, _stores.pop, id(code), None).atexit = False
        _stores[id(code)] = stores
    return stores


def _storing_frame(frame: FrameType | None) -> FrameType | None:
    """Looks past this package's own ``__setattr__`` methods."""
    while frame is not None and frame.f_lasti not in _stores_of(frame.f_code):
        frame = frame.f_back if frame.f_globals.get("__package__") == "napi_py._classes" else None
    return frame


def settle_race(old: Any, new: Any) -> bool | tuple[_Operator, object]:
    """For the statement that has read `old` from a place, and could not replace it by `new`.

    False means to store `new` all the same, and True that nothing is left to do. A function and its
    second operand are to be applied to what the place holds now.
    """
    frame = _storing_frame(sys._getframe().f_back)
    statement = frame and _stores_of(frame.f_code)[frame.f_lasti]
    if frame is None or statement is None or statement.calls_user_code(frame):
        return False
    adds = statement.symbol in ("+=", "-=")
    if adds and type(old) is type(new) is int:
        return operator.add, new - old
    if not isinstance(old, VALUES):
        if new is old:  # it changed an object in place, before that was replaced
            return True
    elif isinstance(operand := statement.operand(frame), VALUES):
        return _OPERATORS[statement.symbol], operand
    elif adds and isinstance(old, Number) and isinstance(new, Number):
        return _redo_addition(old, new)
    raise ConcurrentModificationError(
        f"another thread changed the target of this {statement.symbol} after it was read, so "
        "nothing was stored; hold a Lock around the statement, or run it again"
    )


def _redo_addition(old: Any, new: Any) -> bool | tuple[_Operator, object]:
    """An infinity or a NaN that the addition left as it was has no difference to add."""
    return True if new == old or old != old else (operator.add, new - old)


def refuse_vanished(holder: object, key: object) -> NoReturn:
    """Raises what the statement would have, had it come after the removal of its target."""
    if isinstance(key, str) and not isinstance(holder, Mapping):
        raise AttributeError(f"{type(holder).__name__}.{key} has not been set")
    if isinstance(holder, Mapping):
        raise KeyError(key)
    raise IndexError(f"{type(holder).__name__} index out of range")
