"""The Sendable class that stands for a plain dataclass, whose instances `share` copies.

It has the dataclass's fields, which take any sendable value, and its methods. It cannot extend the
dataclass, whose instances have storage of their own. It gives that as its `__class__` instead,
which is enough for `isinstance`, `match` and `super()`.
"""

from __future__ import annotations

import _thread
import dataclasses
import types
import typing
from typing import Any

from .._core.errors import FieldTypeError
from .._core.forks import after_fork
from .declarations import field
from .options import ORDERINGS
from .sendable import Sendable, SendableMeta

_HEAP_TYPE = 1 << 9
_NOT_COPIED = frozenset(
    {
        *("__slots__", "__dict__", "__weakref__", "__new__", "__abstractmethods__", "_abc_impl"),
        *("__annotate__", "__annotate_func__", "__annotations_cache__", "__init_subclass__"),
    }
)

_twins: dict[type, type] = {}
#: Interpreters match their classes by number, so each must define a twin only once.
_defining = _thread.RLock()


def _renew_lock() -> None:
    global _defining
    _defining = _thread.RLock()


after_fork(_renew_lock)


def _is_generated(method: object) -> bool:
    return isinstance(method, types.FunctionType) and method.__code__.co_filename == "<string>"


def _define(cls: Any) -> type:
    bases = [base for base in cls.__mro__[:-1] if base is not typing.Generic]
    if built_in := [base for base in bases if not base.__flags__ & _HEAP_TYPE]:
        raise FieldTypeError(
            f"cannot share a {cls.__name__}, since it extends {built_in[0].__name__}; "
            "use a Sendable class"
        )
    members = {name: it for base in reversed(bases) for name, it in vars(base).items()}
    # The class statement's own are quicker, and let the heap compare by value.
    replaced = {
        name
        for name in ("__eq__", "__setattr__", "__delattr__", *ORDERINGS)
        if _is_generated(members.get(name))
    }
    namespace = {
        name: member
        for name, member in members.items()
        if name not in _NOT_COPIED | replaced and type(member) is not types.MemberDescriptorType
    }
    namespace |= {
        each.name: field(init=False, compare=each.compare) for each in dataclasses.fields(cls)
    }
    namespace |= {
        "__annotations__": {each.name: Any for each in dataclasses.fields(cls)},
        "__class__": property(lambda _: cls),
        "__hash__": cls.__hash__ if cls.__hash__ is not object.__hash__ else Sendable.__hash__,
        "__qualname__": cls.__qualname__,
        "__twin_of__": cls,
    }
    if "__lt__" in replaced and not (vars(cls).keys() >= {"__lt__", "__eq__"} <= replaced):
        namespace |= {name: members[name] for name in ORDERINGS}  # by a parent's fields
    if "__eq__" in replaced and "__eq__" not in vars(cls):
        namespace["__eq__"] = members["__eq__"]
    return SendableMeta(
        cls.__name__,
        (Sendable,),
        namespace,
        frozen=cls.__dataclass_params__.frozen,
        eq="__eq__" in replaced,
        order="__lt__" in replaced and "__lt__" not in namespace,
    )


def twin_of(cls: type) -> type:
    if cls not in _twins:
        with _defining:
            if cls not in _twins:
                _twins[cls] = _define(cls)
    return _twins[cls]


def parts_of(instance: Any) -> tuple[type, list[object]]:
    """The twin of a dataclass's instance, and the values of its fields."""
    twin = twin_of(type(instance))
    names = vars(twin)["__schema__"].fields
    for name in getattr(instance, "__dict__", ()):
        if name not in names and name != "__orig_class__":
            raise FieldTypeError(
                f"cannot share a {twin.__name__}: its attribute {name!r} is not a field, and would "
                "be lost; declare it with field(init=False)"
            )
    return twin, [getattr(instance, name) for name in names]
