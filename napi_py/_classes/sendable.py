"""`Sendable`, the base of classes whose instances live in the shared heap."""

from __future__ import annotations

import abc
import sys
from collections.abc import Callable
from reprlib import recursive_repr
from typing import TYPE_CHECKING, Any, Self, TypeVar, dataclass_transform

from .. import _native
from .._containers.subclassing import ContainerMeta
from .._core import errors
from .._interop import hooks
from ..jit import _startup
from . import definition
from .declarations import MISSING, Declaration, Static, field

if TYPE_CHECKING:
    import inspect

_T = TypeVar("_T")


class SendableMeta(_native.Class, ContainerMeta):
    """Defines the shared class of each subclass of `Sendable`, and routes writes to its statics."""

    def __new__(
        mcs,
        name: str,
        bases: tuple[type, ...],
        namespace: dict[str, Any],
        /,
        *,
        kw_only: bool = False,
        _declare: bool = True,
        **keywords: Any,
    ) -> SendableMeta:
        if namespace.get("__slots__"):
            raise TypeError(f"{name} cannot have __slots__; its fields live in the shared heap")
        namespace = {
            "__module__": sys._getframe(1).f_globals.get("__name__"),
            **namespace,
            "__slots__": (),
        }
        if "__qualname__" not in namespace and hooks.is_cloudpickle_calling():
            _declare = False  # its schema follows
            if not any(isinstance(base, SendableMeta) for base in bases):
                bases += (Sendable,)
        cls = abc.ABCMeta.__new__(mcs, name, bases, namespace, **keywords)
        if hasattr(cls, "__del__"):
            raise TypeError(f"{name} cannot have __del__: it would run whenever a proxy is dropped")
        _native.prepare_class(cls)
        if _has_local_storage(cls) and cls.__setattr__ is _native.Record.__setattr__:  # type: ignore[comparison-overlap]
            type.__setattr__(cls, "__setattr__", _set_declared_only)
        if _declare:
            definition.declare(cls, kw_only)
        if "__subclasshook__" in namespace:
            _native.jit_note_virtual_class()
        _startup.note_definitions(namespace.values())
        return cls

    def register(cls, subclass: type[_T]) -> type[_T]:
        _native.jit_note_virtual_class()
        return super().register(subclass)

    def __setattr__(cls, name: str, value: object) -> None:
        member = definition.class_attribute(cls, name)
        if isinstance(value, definition.Schema | hooks.StayedBehind):
            from .._interop.cloudpickling import receive

            receive(cls, value)
        elif isinstance(member, Static):
            member.assign(value)
        elif isinstance(member, _native.Field) and not hasattr(type(value), "__get__"):
            raise errors.LayoutError(f"{cls.__name__}.{name} is a field; set it on an instance")
        else:
            super().__setattr__(name, value)

    def __delattr__(cls, name: str) -> None:
        if isinstance(definition.class_attribute(cls, name), Static | _native.Field):
            errors.refuse_deletion(cls, name)
        super().__delattr__(name)

    @property  # so that it wins over the class method of a container that `cls` extends
    def __field_class__(cls) -> Callable[[], object]:
        schema = definition.schema_of(cls)
        return lambda: schema and (schema.brand or _native.bound_class(cls))

    @property
    def __signature__(cls) -> inspect.Signature | None:
        from inspect import Parameter, Signature

        schema = definition.schema_of(cls)
        if (
            schema is None
            or definition.class_attribute(cls, "__init__") is not _native.Record.__init__
        ):
            return None
        parameters = [
            Parameter(
                member.name,
                Parameter.KEYWORD_ONLY if member.kw_only else Parameter.POSITIONAL_OR_KEYWORD,
                default=Parameter.empty if member.required else _shown_default(member),
                annotation=member.annotation,
            )
            for member in schema.fields.values()
            if member.init
        ]
        return Signature(sorted(parameters, key=lambda parameter: parameter.kind))


class _Factory:
    def __repr__(self) -> str:
        return "<factory>"


def _shown_default(member: Declaration) -> object:
    return _Factory() if member.default is MISSING else member.default


def _has_local_storage(cls: type) -> bool:
    return cls.__dictoffset__ != 0 or cls.__basicsize__ != _native.Proxy.__basicsize__


def _set_declared_only(self: object, name: str, value: object) -> None:
    """What a mixin's `__dict__` or slots took would be lost with the proxy."""
    member = definition.class_attribute(type(self), name)
    if not hasattr(member, "__set__") or type(member).__name__ == "member_descriptor":
        raise errors.LayoutError(f"{type(self).__name__!r} object has no field {name!r}")
    _native.Record.__setattr__(self, name, value)


@dataclass_transform(eq_default=False, field_specifiers=(field,))
class Sendable(_native.Record, metaclass=SendableMeta, _declare=False):
    """The base of dataclass-like classes whose instances live in the shared heap.

    Annotations declare typed fields, and `ClassVar` statics that exist once per process. Instances
    pass between threads, interpreters and C by reference, and compare and hash by identity.
    """

    __module__ = "napi_py"

    def __replace__(self, /, **changes: Any) -> Self:
        """For `copy.replace`: constructs a new instance from these fields, with some changed."""
        cls = type(self)
        if _native.kind_of(self) != _native.KIND_OBJECT or vars(cls)["__schema__"].native:
            raise TypeError(f"cannot replace in {cls.__name__}: it holds more than its fields")
        kept = (m.name for m in definition.fields_of(cls) if m.init and m.name not in changes)
        return cls(**{name: getattr(self, name) for name in kept}, **changes)

    @recursive_repr()
    def __repr__(self) -> str:
        cls = type(self)
        shown = []
        for member in definition.fields_of(cls):
            if member.repr:
                value = getattr(self, member.name, MISSING)
                shown.append(f"{member.name}={'<unset>' if value is MISSING else repr(value)}")
        return f"{cls.__name__}({', '.join(shown)})"


hooks.add_pydantic_hooks(Sendable)
hooks.leave_behind(_native.Field, Static)
