"""Python methods for a class that C has defined, so that one schema serves both."""

from __future__ import annotations

import sys
import types
from collections.abc import Callable
from typing import Any, TypeVar, cast

from .. import _native
from .._core import errors
from . import definition
from .annotations import MAIN_MODULES, Scope
from .declarations import Declaration, Static
from .field_types import ANY, FieldType, Refinement, SharedFieldType, from_annotation

_C = TypeVar("_C", bound=type)

#: A shared map from a class's id to the modules that give it methods.
_REGISTRY = "napi_py.methods"
#: What the class statement itself puts in a body.
_BOOKKEEPING = frozenset(vars(type("_", (), {}))) | {
    "__annotate_func__",
    "__annotations__",
    "__annotations_cache__",
    "__firstlineno__",
    "__static_attributes__",
}
#: Python may not supply these: the native class makes the instances, and a proxy's end is not
#: its object's.
_RESERVED = frozenset({"__new__", "__init__", "__post_init__", "__del__", "__slots__"})


def methods_of(native_class: type | str) -> Callable[[_C], _C]:
    """A class decorator that gives the body's methods to a Sendable class defined in C.

    `native_class` is the class, or the name under which the host has made it a shared module. The
    decorated name becomes that class, and all its instances have the methods, in every interpreter
    that can import the module. Annotations declare nothing new: each is checked against the field.
    """
    cls = (
        _native.shared_module(native_class, None) if isinstance(native_class, str) else native_class
    )
    schema = definition.schema_of(cls)
    if schema is None or schema.scope is not None:
        raise TypeError(f"{cls!r} is not a Sendable class that was defined in C")

    def give_methods(body: _C) -> _C:
        if not isinstance(body, type) or body.__bases__ != (object,):
            raise TypeError(f"@methods_of({cls.__name__}) takes a class statement with no bases")
        members = {name: item for name, item in vars(body).items() if name not in _BOOKKEEPING}
        _check_annotations(cls, schema, body, sys._getframe(1))
        for name in members:
            _check_name(cls, name)
        for name, member in members.items():
            _retarget_super(member, body, cls)
            type.__setattr__(cls, name, member)
        type.__setattr__(cls, "__doc__", body.__doc__ or cls.__doc__)
        _publish(cls, body.__module__)
        return cast(_C, cls)

    return give_methods


def _check_name(cls: type, name: str) -> None:
    if name in _RESERVED:
        raise TypeError(f"{cls.__name__} cannot be given {name}: C makes and ends its instances")
    if isinstance(definition.class_attribute(cls, name), _native.Field | _native.Function | Static):
        raise errors.LayoutError(
            f"{cls.__name__}.{name} is defined in C; Python may annotate it, but not replace it"
        )


def _check_annotations(
    cls: type, schema: definition.Schema, body: type, frame: types.FrameType
) -> None:
    scope = Scope(body, frame)
    for name, annotation in scope.annotations().items():
        field: Declaration | None = schema.fields.get(name)
        if field is None and name not in vars(body) and not hasattr(cls, name):
            raise errors.LayoutError(
                f"{cls.__name__} has no field {name!r}; in C it has {', '.join(schema.fields)}"
            )
        if field and not _may_agree(from_annotation(annotation, scope.evaluate), field.type):
            raise errors.FieldTypeError(
                f"{cls.__name__}.{name} is annotated {scope.describe(annotation)}, "
                f"but in C it takes {field.expected}"
            )


def _may_agree(annotated: FieldType, native: FieldType) -> bool:
    """Whether the field takes a value of the annotated type, None aside."""
    takes = native.mask
    if annotated == ANY or not takes or SharedFieldType.GENERIC in takes:
        return True
    if SharedFieldType.SENDABLE in takes and Refinement.EXACT not in native.refinements:
        takes |= SharedFieldType.STRING
    return bool(annotated.mask & takes & ~(SharedFieldType.NULL_TYPE | SharedFieldType.UNDEFINED))


def _retarget_super(member: Any, body: type, cls: type) -> None:
    """A body's functions share one `__class__` cell, which `super()` reads."""
    for function in (member, *(getattr(member, name, None) for name in ("__wrapped__", "fget"))):
        if (
            isinstance(function, types.FunctionType)
            and "__class__" in function.__code__.co_freevars
        ):
            cell = (function.__closure__ or ())[function.__code__.co_freevars.index("__class__")]
            if cell.cell_contents is body:
                cell.cell_contents = cls


def _publish(cls: type, module: str) -> None:
    from .._containers.maps import ConcurrentMap

    if module not in MAIN_MODULES:
        class_id = _native.class_info(definition.shared_class(cls))[0]
        modules = _native.shared_module(_REGISTRY, ConcurrentMap)
        modules.setdefault(class_id, ConcurrentMap())[module] = True


def modules_with_methods(class_id: int) -> list[str]:
    """The modules that have given the class methods, in any interpreter."""
    try:
        return list(_native.shared_module(_REGISTRY, None).get(class_id, ()))
    except LookupError:
        return []
