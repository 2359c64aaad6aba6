"""Python classes for shared classes that were defined elsewhere: a mirror for one from C, and
this interpreter's own copy for one from another.
"""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from .. import _native
from .._core import names as _names
from . import definition
from .annotations import BRAND_PREFIX, MAIN_MODULES
from .declarations import MISSING, Declaration, Static
from .field_types import FieldType, Refinement, SharedFieldType
from .methods import modules_with_methods
from .sendable import Sendable, SendableMeta

#: What the runtime adds to classes and prototypes, unless a member has the name.
_ADDED_PROPERTIES = frozenset({"name", "prototype", "constructor", "_napiwrapper"})

#: The core gives such a brand to a class that a native module defines.
_MODULE_BRAND_PREFIX = "module:"
#: The static in which the typed C++ layer lists the class's own fields, as lines of `name: type`.
_TYPES_PROPERTY = "__ark_types__"

_mirrors: dict[int, type] = {}


class _ModuleClassMeta(SendableMeta):
    """A module defines its class anew on each thread. Each of those stands for all of them."""

    def __instancecheck__(cls, instance: object) -> bool:
        return issubclass(type(instance), cls)

    def __subclasscheck__(cls, subclass: type) -> bool:
        if super().__subclasscheck__(subclass):
            return True
        brand = _module_brand(cls)
        return brand is not None and brand in map(_module_brand, subclass.__mro__)

    @property
    def __field_class__(cls) -> Callable[[], object]:
        brand = _module_brand(cls)
        return (lambda: brand) if brand else super().__field_class__


def _module_brand(cls: type) -> str | None:
    return vars(cls).get("__module_brand__")


class _ClassInfo(NamedTuple):
    id: int
    name: str
    brand: str | None
    parent: _native.Function | None
    prototype: _native.Object
    instance_kind: int
    has_constructor: bool
    fields: list[_native.PropertyInfo]

    @property
    def is_built_in(self) -> bool:
        """Whether it is one of the runtime's own, such as SendableArray."""
        return self.instance_kind != _native.KIND_OBJECT and self.brand == self.name


def _info(shared: _native.Function) -> _ClassInfo:
    return _ClassInfo(*_native.class_info(shared))


def python_class(shared: _native.Function) -> Any:
    """What stands for a shared class in this interpreter."""
    info = _info(shared)
    if info.is_built_in:
        kind_type = _native.kind_type(info.instance_kind)
        kind_type = _native.known_class(info.id) or kind_type  # typed arrays go by their class
        required = getattr(kind_type, "__field_class__", lambda: None)()
        return kind_type if _native.same(required, shared) else shared
    if (known := _native.known_class(info.id)) is None:
        _import_definition(info.brand)
        known = _native.known_class(info.id)
    if known is None and (name := _python_name(info.brand)) is not None:
        raise _names.missing(*name)  # a stand-in would lack its methods, or have its parent's
    return known or _mirror(shared, info)


def is_mirror(value: object) -> bool:
    """Whether it stands for a class that native code has defined."""
    return any(value is cls for cls in _mirrors.values())


def _python_name(brand: str | None) -> tuple[str, str] | None:
    if brand is None or not brand.startswith(BRAND_PREFIX):
        return None
    module, _, qualname = brand.removeprefix(BRAND_PREFIX).rpartition(":")
    return module, qualname


def _import_definition(brand: str | None) -> None:
    """Runs the class statement behind `brand`, if there is one that this interpreter can reach."""
    module_name, qualname = _python_name(brand) or ("", "<locals>")
    if "<locals>" in qualname:
        return
    for name in MAIN_MODULES if module_name == "__main__" else (module_name,):
        found = sys.modules.get(name) if name in MAIN_MODULES else _import_if_present(name)
        for part in qualname.split("."):
            found = getattr(found, part, None)
        if isinstance(found, type) and definition.is_plain_dataclass(found):
            from .twins import twin_of

            found = twin_of(found)
        if isinstance(found, SendableMeta):
            definition.shared_class(found)


def _import_if_present(name: str) -> object:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        # A module that exists but fails must not pass for one that has no methods to give.
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        return None


def _declaration(name: str, mask: int, refinements: int, has_value: bool, *_: bool) -> Declaration:
    field_type = FieldType(SharedFieldType(mask), Refinement(refinements))
    default = ... if has_value else MISSING  # the shared class holds it
    return Declaration(name, default=default, type=field_type, expected=field_type.describe())


def _mirror(shared: _native.Function, info: _ClassInfo) -> type:
    parent = info.parent and python_class(info.parent)
    if not isinstance(parent, type):
        parent = None
    bases = (parent,) if isinstance(parent, SendableMeta) else (Sendable, parent)
    namespace = {"__module__": "napi_py.native", "__qualname__": info.name}
    metaclass = type(parent) if isinstance(parent, SendableMeta) else SendableMeta
    if info.brand is not None and info.brand.startswith(_MODULE_BRAND_PREFIX):
        namespace["__module_brand__"] = info.brand
        metaclass = _ModuleClassMeta if metaclass is SendableMeta else metaclass
    cls = metaclass(info.name, tuple(filter(None, bases)), namespace, _declare=False)
    schema = definition.Schema(parent, None)
    schema.fields = {row[0]: _declaration(*row) for row in info.fields}
    if types := _declared_types(shared):
        _name_types(schema, types)
    members = _members(cls, shared, info, schema)
    if info.has_constructor:
        schema.native = cls
        members |= {"__new__": staticmethod(_native_new), "__init__": _native_init}
    members |= {"__schema__": schema, "__match_args__": tuple(schema.fields)}
    for name, member in members.items():
        type.__setattr__(cls, name, member)
    first = _mirrors.setdefault(info.id, cls)
    definition.bind(first, vars(first)["__schema__"], shared)
    if types:  # only now, since a field may name its own class
        from .signatures import brands_to_come

        annotate = functools.partial(_annotate, first, vars(first)["__schema__"], types)
        for brand in brands_to_come(" ".join(types.values())):
            definition.awaited.setdefault(brand, []).append(annotate)
        annotate()
    for name in modules_with_methods(info.id):
        _import_if_present(name)
    return first


def _declared_types(shared: _native.Function | None) -> dict[str, str]:
    """The annotation of each field that has one, inherited or not, as text."""
    if shared is None:
        return {}
    has_own = _native.property_info(shared, _TYPES_PROPERTY) is not None
    lines = str(_native.get_own(shared, _TYPES_PROPERTY)).splitlines() if has_own else []
    own = dict(line.partition(": ")[::2] for line in lines if not line.startswith("#"))
    return _declared_types(_info(shared).parent) | own


def _name_types(schema: definition.Schema, types: dict[str, str]) -> None:
    from .signatures import in_words

    for name in types.keys() & schema.fields:
        schema.fields[name] = schema.fields[name]._replace(expected=in_words(types[name]))


def _annotate(cls: Any, schema: definition.Schema, types: dict[str, str]) -> None:
    from .signatures import annotation_from

    blank = _native.Record.__new__(cls)
    annotations = {name: annotation_from(types[name]) for name in schema.fields if name in types}
    for name, annotation in annotations.items():
        member = schema.fields[name]
        default = MISSING if member.default is MISSING else getattr(blank, name)
        schema.fields[name] = member._replace(annotation=annotation, default=default)
    type.__setattr__(cls, "__annotations__", annotations)


def _members(
    cls: type, shared: _native.Function, info: _ClassInfo, schema: definition.Schema
) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for row in _own_properties(info.prototype):
        name, *_, is_accessor = row
        value = None if is_accessor else _native.get_own(info.prototype, name)
        is_method = isinstance(value, _native.Function)
        members[name] = _native.as_method(value) if is_method else _declaration(*row).descriptor()
    members |= {name: member.descriptor() for name, member in schema.fields.items()}
    statics = {row[0]: row for row in _own_properties(shared)}
    if statics.pop(_TYPES_PROPERTY, None):  # then the others are all functions
        return members | {name: _native.get_own(shared, name) for name in statics}
    for row in statics.values():
        static = _declaration(*row)
        members[static.name] = Static(cls, static.name, static.expected, members.get(static.name))
    return members


def _own_properties(proxy: object) -> list[_native.PropertyInfo]:
    hidden = _ADDED_PROPERTIES.difference(_native.own_keys(proxy))
    names = [name for name in _native.all_keys(proxy, False) if name not in hidden]
    return [row for name in names if (row := _native.property_info(proxy, name)) is not None]


def _native_new(cls: Any, *args: object, **fields: object) -> Any:
    if cls.__schema__.native is cls:
        return definition.shared_class(cls)(*args)  # type: ignore[misc]
    return _native.Record.__new__(cls)


def _native_init(self: Any, *args: object, **fields: object) -> None:
    """Positional arguments go to the native constructor; keywords then set fields."""
    cls = type(self)
    schema: definition.Schema = cls.__schema__
    if schema.native is not cls:
        for member in schema.fields.values() if cls.__init__ is _native_init else ():
            if member.scope is not None and member.required and member.name not in fields:
                raise TypeError(f"{cls.__name__}() missing keyword argument {member.name!r}")
        _native.call_constructor(schema.native, self, args)
    _native.Record.__init__(self, **fields)
