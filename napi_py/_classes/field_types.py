"""The one conversion of annotations and property descriptors to the core's field types."""

from __future__ import annotations

import abc
import collections
import enum
import types
import typing
from collections.abc import Callable
from typing import Any, NamedTuple


class SharedFieldType(enum.IntFlag):
    """What a field of a shared object takes: whatever any of its bits takes."""

    __module__ = "napi_py.jsnapi"

    NONE = 0
    NUMBER = 1
    STRING = 2
    BOOLEAN = 4
    SENDABLE = 8
    BIG_INT = 16
    GENERIC = 32
    NULL_TYPE = 64
    UNDEFINED = 128


class Refinement(enum.IntFlag):
    """What a field demands beyond its mask; the core's `ark_field_refinement`."""

    NONE = 0
    INTEGER = 1
    FLOAT = 2
    EXACT = 4


class FieldType(NamedTuple):
    """The core's `ark_field_type`."""

    mask: SharedFieldType
    refinements: Refinement = Refinement.NONE
    #: Shared classes, or their brands. Empty takes any shared object.
    classes: tuple[object, ...] = ()

    @property
    def takes_undefined(self) -> bool:
        return Refinement.EXACT not in self.refinements or SharedFieldType.UNDEFINED in self.mask

    @property
    def is_immediate(self) -> bool:
        """Whether it takes numbers or booleans, which a field holds with no object behind it."""
        return SharedFieldType.NUMBER in self.mask or SharedFieldType.BOOLEAN in self.mask

    def describe(self) -> str:
        """The type in Python's words, for a field that has no annotation."""
        mask = self.mask
        if not mask or SharedFieldType.GENERIC in mask:
            return "any sendable value"
        names = [name for bit, name in _PYTHON_NAMES.items() if bit in mask]
        if Refinement.INTEGER in self.refinements:
            names = ["int" if name == "float" else name for name in names]
        return " | ".join(dict.fromkeys(names))


ANY = FieldType(SharedFieldType.GENERIC)

_PYTHON_NAMES = {
    SharedFieldType.NUMBER: "float",
    SharedFieldType.BIG_INT: "int",
    SharedFieldType.STRING: "str",
    SharedFieldType.BOOLEAN: "bool",
    SharedFieldType.SENDABLE: "a Sendable",
    SharedFieldType.NULL_TYPE: "None",
    SharedFieldType.UNDEFINED: "None",
}
_PRIMITIVES: dict[object, FieldType] = {
    int: FieldType(SharedFieldType.NUMBER | SharedFieldType.BIG_INT, Refinement.INTEGER),
    float: FieldType(SharedFieldType.NUMBER, Refinement.FLOAT),
    str: FieldType(SharedFieldType.STRING),
    bool: FieldType(SharedFieldType.BOOLEAN),
    types.NoneType: FieldType(SharedFieldType.NULL_TYPE | SharedFieldType.UNDEFINED),
}
_SHARED_TWINS = {
    list: "SendableArray",
    collections.deque: "SendableArray",
    dict: "SendableMap",
    set: "SendableSet",
    bytearray: "SendableArrayBuffer",
}
_WRAPPERS = (typing.Annotated, typing.ClassVar, typing.Final)


def from_descriptor(
    declared: FieldType | SharedFieldType | int | None, infer_mask: Callable[[], int]
) -> FieldType:
    """The type of a descriptor's field: the declared one, or else what upstream infers.

    `infer_mask` calls `ark_infer_field_mask` on the descriptor's `SendableType` and value.
    """
    if isinstance(declared, FieldType):
        return declared
    mask = infer_mask() if declared is None else declared
    if not 0 <= mask <= 0xFF:
        raise ValueError(f"{mask} is not a union of SharedFieldType bits")
    return FieldType(SharedFieldType(mask))


def from_annotation(annotation: object, evaluate: Callable[[str], object] = eval) -> FieldType:
    """The field type that holds what `annotation` promises. `evaluate` resolves quoted parts.

    A class takes part by a `__field_class__()` class method, which gives the shared class or the
    brand that stored objects must have, or None for any shared object.
    """
    members = [_member_type(member) for member in union_members(annotation, evaluate)]
    if ANY in members or not members:
        return ANY
    mask, refinements = SharedFieldType.NONE, Refinement.NONE
    for member in members:
        mask |= member.mask
        refinements |= member.refinements
    if Refinement.INTEGER | Refinement.FLOAT in refinements:
        refinements = Refinement.NONE
    objects = [member.classes for member in members if SharedFieldType.SENDABLE in member.mask]
    classes = tuple(dict.fromkeys(sum(objects, ()))) if all(objects) else ()
    return FieldType(mask, refinements | Refinement.EXACT, classes)


def union_members(annotation: object, evaluate: Callable[[str], object] = eval) -> list[Any]:
    """The alternatives of `annotation`, with quotes, aliases and qualifiers taken off."""
    members: list[Any] = []
    seen: list[object] = []  # an alias may name itself
    pending: list[Any] = [annotation]
    while pending:
        item = pending.pop()
        if item in seen:
            continue
        seen.append(item)
        try:
            inner = unwrap(item, evaluate)
        except (NameError, AttributeError) as error:
            if isinstance(error, AttributeError) and not isinstance(error.obj, types.ModuleType):
                raise
            # A lazy alias or bound that is not ready is a forward reference like any other.
            inner = (evaluate("undefined_alias"),)
        if inner is None:
            members.append(item)
        else:
            pending.extend(reversed(inner))
    return members


def unwrap(item: Any, evaluate: Callable[[str], object]) -> tuple[object, ...] | None:
    """What a union, quote, alias or qualifier stands for, one level down; None for a plain type."""
    origin, arguments = typing.get_origin(item), typing.get_args(item)
    if item is None:
        return (types.NoneType,)
    if isinstance(item, str):
        return (evaluate(item),)
    if isinstance(item, typing.ForwardRef):
        return (item.__forward_arg__,)
    if origin in (typing.Union, types.UnionType):
        return arguments
    if origin is typing.Literal:
        return tuple(map(type, arguments))
    if origin in _WRAPPERS:
        return arguments[:1]
    if isinstance(item, typing.NewType):
        return (item.__supertype__,)
    if isinstance(item, typing.TypeVar):
        return item.__constraints__ or (item.__bound__ or Any,)
    if item is typing.LiteralString:
        return (str,)
    if item is typing.Self:
        return ("__class__",)
    if type(alias := origin or item).__name__ == "TypeAliasType":
        return (alias.__value__,)
    return None


def is_type_like(value: object) -> bool:
    """Whether an annotation may be made of it, which a method or a usual default is not."""
    is_special = type(value).__module__ in ("typing", "typing_extensions")
    return is_special or isinstance(
        value, type | types.ModuleType | types.GenericAlias | types.UnionType
    )


def _member_type(member: Any) -> FieldType:
    cls = typing.get_origin(member) or member
    if not isinstance(cls, type):
        return ANY
    if cls in _PRIMITIVES:
        return _PRIMITIVES[cls]
    if hasattr(cls, "__field_class__"):
        required = cls.__field_class__()
        return FieldType(SharedFieldType.SENDABLE, classes=() if required is None else (required,))
    from .._graph.codecs import brand_of  # it imports this module

    if (brand := brand_of(cls)) is not None:
        return FieldType(SharedFieldType.SENDABLE, classes=(brand,))
    for local, twin in _SHARED_TWINS.items():
        if issubclass(cls, local):
            raise TypeError(
                f"a {cls.__name__} is not sendable; declare {twin} and fill it with napi_py.share()"
            )
    # Strings and numbers may satisfy a protocol or an abstract class too.
    if cls in (object, Any) or isinstance(cls, abc.ABCMeta):
        return ANY
    return FieldType(SharedFieldType.SENDABLE)
