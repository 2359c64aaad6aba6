"""Arithmetic and comparisons on unboxed numbers. A function gives None if it has no quick way."""

from __future__ import annotations

from .. import _sorts
from .._sorts import BOOL, FLOAT, INT, LONG, NUMBER, WHOLE, within
from .values import Form, Value, array, unboxed
from .writer import Writer

_OVERFLOWING = {"add": "+", "sub": "-", "mul": "*"}
_BITWISE = {"bit_and": "&", "bit_or": "|", "bit_xor": "^"}
_CHECKED = ("floordiv", "mod", "pow", "lshift", "rshift")
_PLAIN_NAMES = {"iadd": "add", "isub": "sub", "imul": "mul"} | {f"i{n[4:]}": n for n in _BITWISE}
COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
ARITHMETIC = frozenset({*_OVERFLOWING, *_BITWISE, *_CHECKED, *_PLAIN_NAMES, "truediv"})


def whole(w: Writer, value: Value, sorts: int, form: Form = Form.INT) -> str:
    """An int or a bool."""
    if value.form is Form.BOOL:
        return f"(int64_t){value.text}"
    if not sorts & BOOL or value.form is not Form.WORD:
        return w.unbox(value, form)
    result = w.local(form)
    w.guard(f"jit_as_{'index' if form is Form.INT else 'whole'}({value.text}, &{result})")
    return result


def real(w: Writer, value: Value, sorts: int) -> str:
    """Any number, as `float` converts it."""
    if sorts == FLOAT:
        return w.unbox(value, Form.FLOAT)
    if within(sorts, BOOL | INT):
        # In one expression, GCC 12 turns `0.0 - (double)n` into a negation, which can give -0.0.
        return w.local(Form.FLOAT, f"(double){whole(w, value, sorts)}")
    result = w.local(Form.FLOAT)
    w.guard(f"jit_as_double({w.word(value)}, &{result})")
    return result


def _checked(w: Writer, function: str, form: Form, *arguments: str) -> Value:
    result = w.local(form)
    w.guard(f"{function}({', '.join(arguments)}, &{result})")
    return unboxed(result, form)


def _sorts_of_pair(w: Writer, a: Value, b: Value, first: int) -> tuple[int, int]:
    """With nothing else to go by, what meets a float is taken for a number."""
    sorts = w.likely(a, first), w.likely(b, first + 1)
    if not w.is_profiled and FLOAT in sorts:
        return sorts[0] & NUMBER or sorts[0], sorts[1] & NUMBER or sorts[1]
    return sorts


def arithmetic(w: Writer, name: str, a: Value, b: Value) -> Value | None:
    name, (left, right) = _PLAIN_NAMES.get(name, name), _sorts_of_pair(w, a, b, 0)
    results = w.seen.result & ~_sorts.UNBOUND
    if not within(left | right, NUMBER) or results & ~NUMBER:
        return None
    if within(left | right, WHOLE):
        if results & FLOAT and name != "truediv" or (name in _BITWISE and left & right & BOOL):  # noqa: RUF021
            return None
        is_long = (left | right | results) & LONG
        return _integer(w, name, Form.LONG if is_long else Form.INT, (a, left), (b, right))
    if FLOAT not in (left, right) or name in (*_BITWISE, "lshift", "rshift"):
        return None
    x, y = real(w, a, left), real(w, b, right)
    if name in _OVERFLOWING:
        return unboxed(f"({x} {_OVERFLOWING[name]} {y})", Form.FLOAT)
    if name == "truediv":
        w.guard(f"{y} != 0")
        return unboxed(f"({x} / {y})", Form.FLOAT)
    return _checked(w, f"jit_float_{name}", Form.FLOAT, x, y)


def _integer(w: Writer, name: str, form: Form, *operands: tuple[Value, int]) -> Value:
    x, y = (whole(w, value, sorts, form) for value, sorts in operands)
    prefix = f"jit_{form.name.lower()}_"
    if name == "truediv":
        return _checked(w, f"{prefix}truediv", Form.FLOAT, x, y)
    if name in _BITWISE:
        result = unboxed(f"({x} {_BITWISE[name]} {y})", form)
    elif name in _CHECKED or (name, form) == ("mul", Form.LONG):
        result = _checked(w, f"{prefix}{name}", form, x, y)
    else:
        result = _checked(w, f"!__builtin_{name}_overflow", form, x, y)
    if form is Form.LONG and w.seen.result & ~_sorts.UNBOUND == INT:
        return unboxed(w.unbox(unboxed(w.local(form, result.text), form), Form.INT), Form.INT)
    return result


def comparison(w: Writer, name: str, a: Value, b: Value) -> Value | None:
    left, right = _sorts_of_pair(w, a, b, 0)
    if within(left | right, WHOLE):
        form = Form.LONG if (left | right) & LONG else Form.INT
        x, y = whole(w, a, left, form), whole(w, b, right, form)
    elif within(left | right, BOOL | INT | FLOAT) and FLOAT in (left, right):
        x, y = _exact_real(w, a, left), _exact_real(w, b, right)
    else:
        return None
    return unboxed(f"({x} {COMPARISONS[name]} {y})", Form.BOOL)


def _exact_real(w: Writer, value: Value, sorts: int) -> str:
    text = real(w, value, sorts)
    if sorts != FLOAT:
        is_float = f"value_is_double({value.text}) || " if value.form is Form.WORD else ""
        is_float = "true || " if value.form is Form.FLOAT else is_float
        w.guard(f"{is_float}__builtin_fabs({text}) < 0x1p53")
    return text


def unary(w: Writer, name: str, value: Value, index: int) -> Value | None:
    sorts = w.likely(value, index)
    if name == "math_sqrt" and (within(sorts, NUMBER) or not w.is_profiled):
        text = real(w, value, sorts)
        w.guard(f"{text} >= 0")
        return unboxed(f"__builtin_sqrt({text})", Form.FLOAT)
    if name == "builtin_float" and within(sorts, NUMBER):
        return unboxed(real(w, value, sorts), Form.FLOAT)
    if sorts == FLOAT and name in ("neg", "builtin_abs"):
        function = "-" if name == "neg" else "__builtin_fabs"
        return unboxed(f"{function}({real(w, value, sorts)})", Form.FLOAT)
    if w.seen.result & ~(INT | _sorts.UNBOUND):
        return None
    if sorts == FLOAT and name in ("builtin_int", "math_floor"):
        text = real(w, value, sorts)
        w.guard(f"__builtin_fabs({text}) < 0x1p63")
        below = f" - ({text} < (double)(int64_t){text})" if name == "math_floor" else ""
        return unboxed(f"((int64_t){text}{below})", Form.INT)
    if not within(sorts, BOOL | INT) and (name != "index" or w.is_profiled):
        return None
    text = whole(w, value, sorts & (BOOL | INT))
    if name in ("neg", "builtin_abs"):
        w.guard(f"{text} != INT64_MIN")
        return unboxed(
            f"-({text})" if name == "neg" else f"({text} < 0 ? -({text}) : {text})", Form.INT
        )
    return unboxed(f"~({text})" if name == "invert" else text, Form.INT)


UNARY = frozenset(
    {
        "neg",
        "invert",
        "index",
        "builtin_abs",
        "builtin_int",
        "builtin_float",
        "math_sqrt",
        "math_floor",
    }
)


def extreme(w: Writer, name: str, values: list[Value], first: int) -> Value | None:
    sorts = 0
    for index, value in enumerate(values, first):
        sorts |= w.likely(value, index)
    if sorts not in (INT, FLOAT):
        return None
    form = Form.INT if sorts == INT else Form.FLOAT
    best, *others = (w.unbox(value, form) for value in values)
    for other in others:
        sign = "<" if name == "builtin_min" else ">"
        best = w.local(form, f"{other} {sign} {best} ? {other} : {best}")
    return unboxed(best, form)


def quotient_and_rest(w: Writer, a: Value, b: Value, first: int) -> Value | None:
    if w.likely(a, first) | w.likely(b, first + 1) != INT:
        return None
    parts = [_integer(w, name, Form.INT, (a, INT), (b, INT)) for name in ("floordiv", "mod")]
    pair = w.local(Form.WORD, f"jit_tuple_new(run, {array(list(map(w.word, parts)))}, 2)")
    w.guard(pair)
    return Value(pair, sorts=_sorts.TUPLE)
