"""What a class statement is refused for, before its shared class is defined."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from .. import _native
from .._core import errors
from .declarations import Declaration

if TYPE_CHECKING:
    from .definition import Schema


def _is_mutable(value: object) -> bool:
    """Whether it holds data that can change. A function or a lock holds none."""
    if not isinstance(value, _native.Proxy):
        return False
    holds_data = hasattr(value, "__len__") or _native.kind_of(value) == _native.KIND_OBJECT
    return holds_data and not _native.is_frozen(value)


def check_default(cls: type, member: Declaration, static: bool) -> None:
    default, where = member.default, f"{cls.__name__}.{member.name}"
    if not _native.is_sendable(default):
        raise errors.FieldTypeError(
            f"the default of {where} is a {type(default).__name__}, which is not sendable; "
            "use napi_py.field(default_factory=...) with a shared type, or napi_py.share()"
        )
    if not static and _is_mutable(default):
        raise ValueError(
            f"every instance would share the {type(default).__name__} that is the default of "
            f"{where}; use field(default_factory=...), or freeze() it"
        )


def _check_mixins(cls: type, schema: Schema, dataclasses: Iterable[type]) -> None:
    """The constructor would give the arguments for a dataclass's fields to others."""
    for base in dataclasses:
        for member in sys.modules["dataclasses"].fields(base):
            if member.name not in schema.fields:
                raise TypeError(
                    f"{cls.__name__} cannot inherit the field {member.name!r} from the dataclass "
                    f"{base.__name__}; make that a Sendable class, or declare the field again"
                )


def _check_order(cls: type, schema: Schema) -> None:
    optional = None
    for member in schema.positional:
        if member.required and optional is not None:
            raise TypeError(
                f"{cls.__name__}.{member.name} has no default but follows {optional}, which has "
                "one; reorder them or use field(kw_only=True)"
            )
        optional = optional if member.required else member.name


def _check_other_names(cls: type, schema: Schema) -> None:
    """A name in a snapshot must lead to one field."""
    taken = {name: name for name in schema.fields}
    for member in schema.fields.values():
        for former in member.renamed_from:
            if (other := taken.setdefault(former, member.name)) != member.name:
                raise TypeError(
                    f"{cls.__name__}.{member.name} cannot be renamed from {former!r}, which "
                    f"already means {cls.__name__}.{other}"
                )


def _check_json_keys(cls: type, schema: Schema) -> None:
    names: dict[str, str] = {}
    for member in schema.fields.values():
        if (first := names.setdefault(member.json_key, member.name)) != member.name:
            raise TypeError(
                f"{cls.__name__}.{first} and {member.name} both have the key "
                f"{member.json_key!r} in JSON; change an alias"
            )


def check_fields(cls: type, schema: Schema, dataclasses: Iterable[type]) -> None:
    """`dataclasses` are the plain ones among its bases."""
    _check_mixins(cls, schema, dataclasses)
    _check_order(cls, schema)
    _check_other_names(cls, schema)
    _check_json_keys(cls, schema)
