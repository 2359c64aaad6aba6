"""Objects whose properties are found as they are used: those with no class, and local ones."""

from __future__ import annotations

from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from reprlib import recursive_repr
from typing import Any

from .. import _native
from .._classes.field_types import FieldType, Refinement, SharedFieldType
from .._interop.hooks import add_pydantic_hooks
from . import errors
from .display import show_container
from .likeness import passes_for


class PlainObject(_native.Properties, Mapping[str, Any]):
    """An object with no class, as a mapping of its properties.

    `obj["key"]` always gives data, and so does `obj.key` unless `Mapping` has that name. The
    properties of a shared one can be assigned, but not added or deleted.
    """

    __slots__ = ()
    __module__ = "napi_py"
    __class__ = passes_for(dict)
    __hash__ = None  # type: ignore[assignment]

    def __iter__(self) -> Iterator[str]:
        return _native.iterate_items(self, True, False) or iter(_native.own_keys(self))

    def values(self) -> ValuesView[Any]:
        return _Values(self)

    def items(self) -> ItemsView[str, Any]:
        return _Items(self)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping):
            return NotImplemented
        if self is other or len(self) != len(other):
            return self is other
        return all(
            name in self and _native.items_equal(self[name], item) for name, item in other.items()
        )

    _repr_pretty_ = show_container

    @recursive_repr()
    def __repr__(self) -> str:
        return f"PlainObject({dict(self)!r})"


add_pydantic_hooks(PlainObject)
_native.slim_type(PlainObject)


class _Values(ValuesView[Any]):
    __slots__ = ()
    _mapping: PlainObject

    def __iter__(self) -> Iterator[Any]:
        return _native.iterate_items(self._mapping, False, True) or super().__iter__()


class _Items(ItemsView[str, Any]):
    __slots__ = ()
    _mapping: PlainObject

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        return _native.iterate_items(self._mapping, True, True) or super().__iter__()


def _class_name(proxy: object) -> str:
    if isinstance(proxy, _native.Function | type):
        return proxy.__name__
    cls = _native.class_of(proxy)
    return "object" if cls is None else cls.__name__


def describe(proxy: _native.Object) -> str:
    """The repr of an `Object`. It runs no getter."""
    try:
        name = _class_name(proxy)
    except errors.StaleHandleError:
        return "<local object of another thread>"
    place = "shared" if _native.is_sendable(proxy) else "local"
    return f"<{place} {'function ' * isinstance(proxy, _native.Function)}{name}>"


def attribute_names(proxy: _native.Object) -> list[str]:
    return list({*dir(type(proxy)), *_native.all_keys(proxy, True)})


def explain_refusal(error: BaseException, proxy: object, name: str, value: object) -> None:
    """Names the property in `error`, if that is its refusal of `value`."""
    if not isinstance(error, errors.FieldTypeError | errors.FrozenError | errors.LayoutError):
        return
    _, mask, refinements, *_ = _native.property_info(proxy, name) or (name, 0, 0)
    expected = FieldType(SharedFieldType(mask), Refinement(refinements)).describe()
    errors.name_field(error, _class_name(proxy), name, expected, value)
