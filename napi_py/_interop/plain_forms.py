"""Shared objects as lists, dicts and the like, one level deep, for libraries that do the rest.

FastAPI's encoder may be added while the containers are being imported, so they are found late.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping, Set
from typing import Any

from .. import _native

#: As `unshare` has it, for a container that also has fields.
_ITEMS_KEY = "__items__"


def contents_of(container: Any) -> object:
    if isinstance(container, _native.Array):
        return container.tolist()
    if isinstance(container, Mapping):
        return dict(container.items())
    if isinstance(container, Set):
        return set(container)
    return bytes(container) if isinstance(container, _native.ArrayBuffer) else list(container)


def plain_form(value: Any, *, by_alias: bool) -> object:
    if not isinstance(value, _native.Record):
        return contents_of(value)
    from .._classes.definition import fields_of

    fields = {
        (by_alias and member.alias) or member.name: getattr(value, member.name)
        for member in fields_of(type(value))
    }
    if _native.kind_of(value) == _native.KIND_OBJECT:
        return fields
    return fields | {_ITEMS_KEY: contents_of(value)} if fields else contents_of(value)


@functools.cache
def pydantic_serializer() -> object:
    from pydantic_core import SchemaSerializer, core_schema

    def serialize(value: object, write: Any, info: Any) -> object:
        return write(plain_form(value, by_alias=bool(info.by_alias)))

    wrapped = core_schema.wrap_serializer_function_ser_schema(serialize, info_arg=True)
    return SchemaSerializer(core_schema.any_schema(serialization=wrapped))


def add_fastapi_encoder(encoders: Any) -> None:
    """Not for mappings: FastAPI reads those rightly, and keeps its options inside them."""

    def encode(value: object) -> object:
        return encoders.jsonable_encoder(plain_form(value, by_alias=True))

    kinds = _native.Array, _native.Set, _native.Elements, _native.ArrayBuffer, _native.Record
    encoders.encoders_by_class_tuples[encode] = kinds
