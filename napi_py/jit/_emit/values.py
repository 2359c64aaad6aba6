"""What the emitter knows about a value, and the C that holds it."""

from __future__ import annotations

import enum
from typing import Any, NamedTuple

from .. import _sorts
from .._hints import Hint
from .._meanings import Receiver


class Form(enum.Enum):
    """Its C type, and its number in python/jit/unit.c."""

    WORD = "value", 0
    INT = "int64_t", 1
    LONG = "jit_long", 2
    FLOAT = "double", 3
    BOOL = "bool", 0


CONSTANT_FORM = 4


class Known(NamedTuple):
    """A value that the unit takes for constant."""

    word: int
    object: Any


class Value(NamedTuple):
    text: str
    form: Form = Form.WORD
    #: What it is sure to be among.
    sorts: int = _sorts.ANY
    receiver: Receiver | None = None
    known: Known | None = None
    #: What annotations say, which may be false.
    hint: Hint | None = None
    #: For the result of METHOD: all that it may be.
    choices: tuple[Value, ...] = ()
    #: The register that it is in, if any.
    register: int | None = None


def form_for(sorts: int) -> Form:
    if _sorts.within(sorts, _sorts.INT | _sorts.LONG):
        return Form.LONG if sorts & _sorts.LONG else Form.INT
    return {_sorts.FLOAT: Form.FLOAT, _sorts.BOOL: Form.BOOL}.get(sorts, Form.WORD)


SORTS_OF_FORMS = {
    Form.INT: _sorts.INT,
    Form.LONG: _sorts.INT | _sorts.LONG,
    Form.FLOAT: _sorts.FLOAT,
    Form.BOOL: _sorts.BOOL,
}


def unboxed(text: str, form: Form) -> Value:
    return Value(text, form, SORTS_OF_FORMS[form])


def array(words: list[str]) -> str:
    return f"(const value[]){{{', '.join(words)}}}" if words else "NULL"


def variable_name(register: int, form: Form) -> str:
    return f"r{register}{form.name[0].lower()}"


def joined(register: int, a: Value, b: Value) -> Value:
    """What is known where two paths meet."""
    if a.known is not None and b.known is not None and a.known.word == b.known.word:
        return a
    sorts = a.sorts | b.sorts
    form = Form.WORD if a.form is b.form is Form.WORD else form_for(sorts)
    return Value(
        variable_name(register, form),
        form,
        SORTS_OF_FORMS.get(form, sorts),
        a.receiver if a.receiver is b.receiver else None,
        hint=a.hint or b.hint,
        choices=a.choices if a.choices is b.choices or not b.choices else b.choices,
        register=register,
    )


def summary(value: Value) -> tuple[object, ...]:
    """Comparable, without comparing any object of the user's."""
    word = value.known and value.known.word
    return value.form, value.sorts, id(value.receiver), word, value.hint is None
