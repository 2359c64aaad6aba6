"""What Python's operators make of a class's instances. The bits are those of compiled/run.h."""

from __future__ import annotations

import enum
import operator
import types

from .. import _native
from .._classes.definition import class_attribute, schema_of
from .._classes.options import COMPARISONS, ORDERINGS

ALWAYS_TRUE, EQUALS_ITSELF, IS_ENUM, IS_PLAIN_TUPLE = (1 << n for n in range(4))
IS_ITS_VALUE, IS_OF_ITS_CLASS = 1 << 4, 1 << 5
EQUALS_BY_FIELDS, ORDERS_BY_FIELDS = 1 << 6, 1 << 7

_COMPARISONS = ("__eq__", "__ne__", "__hash__")
_OF_VALUES = (*_COMPARISONS, "__lt__", "__le__", "__gt__", "__ge__", "__bool__")
_OF_TUPLES = (
    *_OF_VALUES,
    *("__len__", "__iter__", "__reversed__"),
    *("__getitem__", "__contains__", "__add__", "__radd__", "__mul__", "__rmul__"),
)
_WRITTEN_IN_C = types.BuiltinFunctionType | types.WrapperDescriptorType | types.MethodDescriptorType


def is_overridden(cls: type, *names: str) -> bool:
    """Whether it has a method of one of these names that napi_py, enum or CPython did not write."""
    for name in names:
        member = class_attribute(cls, name)
        is_ours = str(getattr(member, "__module__", "")).partition(".")[0] in ("napi_py", "enum")
        if not is_ours and not isinstance(member, _WRITTEN_IN_C | None):
            return True
    return False


def _keeps(cls: type, base: type, names: tuple[str, ...]) -> bool:
    return all(class_attribute(cls, name) is class_attribute(base, name) for name in names)


def _is_its_value(cls: type) -> bool:
    """Whether the members of an enum compare as their values do, as those of an IntEnum."""
    base, names = (int, _OF_VALUES) if issubclass(cls, int) else (str, (*_OF_VALUES, "__len__"))
    return (
        issubclass(cls, enum.Enum)
        and _keeps(cls, base, names)
        and all(
            type(m._value_) is base and operator.eq(m, m._value_) for m in cls.__members__.values()
        )
    )


def _traits_of_value(cls: type) -> int:
    def has(*names: str) -> bool:
        return all(class_attribute(cls, name) is COMPARISONS[name] for name in names)

    schema = schema_of(cls)
    if schema is None or not (
        has("__eq__", "__hash__") and _keeps(cls, _native.Proxy, ("__ne__",))
    ):
        return 0
    is_ordered = has(*ORDERINGS) and schema.order_count == schema.equal_count
    return EQUALS_BY_FIELDS | ORDERS_BY_FIELDS * is_ordered


def traits_of(cls: type) -> int:
    is_enum = issubclass(cls, enum.Enum)
    return (
        ALWAYS_TRUE * _keeps(cls, object, ("__bool__", "__len__"))
        | EQUALS_ITSELF * _keeps(cls, enum.Enum if is_enum else _native.Proxy, _COMPARISONS)
        | IS_ENUM * is_enum
        | IS_PLAIN_TUPLE * (issubclass(cls, tuple) and _keeps(cls, tuple, _OF_TUPLES))
        | IS_ITS_VALUE * _is_its_value(cls)
        | IS_OF_ITS_CLASS * _keeps(cls, object, ("__class__",))
        | _traits_of_value(cls)
    )


def give_way() -> None:
    """Compiled code calls this, since entering it runs signal handlers and switches threads."""
