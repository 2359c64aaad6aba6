"""`Sendable`, the base of classes whose instances live in the shared heap."""

from __future__ import annotations

import abc
import sys
from collections.abc import Callable
from reprlib import recursive_repr
from typing import TYPE_CHECKING, Any, Self, TypeVar, dataclass_transform

from .. import _native
from .._containers.subclassing import ContainerMeta
from .._core import display, errors
from .._interop import hooks
from ..jit import _startup
from . import as_dataclass, definition, options
from .declarations import MISSING, Declaration, Static, field

if TYPE_CHECKING:
    import inspect
    from dataclasses import field as _dataclass_field
else:
    _dataclass_field = field  # only type checkers need it


_PLAIN_SETTERS: tuple[object, ...] = (_native.Record.__setattr__, object.__setattr__)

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
        _declare: bool = True,
        **keywords: Any,
    ) -> SendableMeta:
        if namespace.get("__slots__"):
            raise TypeError(f"{name} cannot have __slots__; its fields live in the shared heap")
        given = options.Options(
            **{key: keywords.pop(key) for key in options.Options._fields if key in keywords}
        )
        namespace = {
            "__module__": sys._getframe(1).f_globals.get("__name__"),
            **namespace,
            "__slots__": (),
        }
        is_record = _declare and all(map(_holds_only_fields, bases))
        if is_record:
            namespace.setdefault("__dict__", as_dataclass.FIELDS_AS_DICT)
        if "__qualname__" not in namespace and hooks.is_cloudpickle_calling():
            _declare = False  # its schema follows
            if not any(isinstance(base, SendableMeta) for base in bases):
                bases += (Sendable,)
        cls = abc.ABCMeta.__new__(mcs, name, bases, namespace, **keywords)
        if hasattr(cls, "__del__"):
            raise TypeError(f"{name} cannot have __del__: it would run whenever a proxy is dropped")
        _native.prepare_class(cls)
        if _has_local_storage(cls) and cls.__setattr__ in _PLAIN_SETTERS:
            type.__setattr__(cls, "__setattr__", _set_declared_only)
        if _declare:
            _let_copies_obey_pickling(cls)
            definition.declare(cls, given)
            _choose_methods(cls, vars(cls)["__schema__"])
        if is_record:
            as_dataclass.describe(cls)
        if "__subclasshook__" in namespace:
            _native.jit_note_virtual_class()
        _startup.note_definitions(namespace.values())
        return cls

    def register(cls, subclass: type[_T]) -> type[_T]:
        _native.jit_note_virtual_class()
        return super().register(subclass)

    def __setattr__(cls, name: str, value: object) -> None:
        member = definition.class_attribute(cls, name)
        if name == "__dataclass_params__" and not isinstance(value, as_dataclass.Described):
            options.refuse_decorator(cls)
        if name == "__slots__":
            return  # cloudpickle sets it; see `as_dataclass.describe`
        if isinstance(value, definition.Schema | hooks.StayedBehind):
            from .._interop.cloudpickling import receive

            receive(cls, value)
        elif isinstance(member, Static):
            if member._owner is not cls:
                raise errors.LayoutError(
                    f"{cls.__name__} shares {name} with {member._owner.__name__}; assign to "
                    f"{member._owner.__name__}.{name}, or give {cls.__name__} its own in its body"
                )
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
        schema, init = definition.schema_of(cls), definition.class_attribute(cls, "__init__")
        is_generated = init in (_native.Record.__init__, _init_with_extras)
        return _signature(schema) if schema and is_generated else None


def _signature(schema: definition.Schema) -> inspect.Signature:
    from inspect import Parameter, Signature

    parameters = [
        Parameter(
            member.name,
            Parameter.KEYWORD_ONLY if member.kw_only else Parameter.POSITIONAL_OR_KEYWORD,
            default=Parameter.empty if member.required else _shown_default(member),
            annotation=member.annotation,
        )
        for member in schema.parameters()
        if member.init
    ]
    return Signature(sorted(parameters, key=lambda parameter: parameter.kind))


def _init_with_extras(self: Any, /, *args: object, **keywords: object) -> None:
    """The constructor of a class that has an `InitVar`."""
    schema: definition.Schema = vars(type(self))["__schema__"]
    names = {each.alias: name for name, each in schema.fields.items()}
    keywords = {
        key if key in schema.fields else names.get(key, key): it for key, it in keywords.items()
    }
    try:
        values = _signature(schema).bind(*args, **keywords).arguments
    except TypeError as error:
        raise TypeError(f"{type(self).__name__}(): {error}") from None
    extras = [values.pop(name, member.default) for name, (_, member) in schema.init_only.items()]
    _native.Record.__init__(self, **values)
    if hasattr(self, "__post_init__"):
        self.__post_init__(*extras)


def _init_nothing(self: object) -> None:
    """For `init=False`. The instance has its defaults."""


def _choose_methods(cls: type, schema: definition.Schema) -> None:
    """Replaces what `Sendable` would give, where the class statement asks for something else."""
    init = definition.class_attribute(cls, "__init__")
    if schema.init_only and not schema.is_record:
        raise TypeError(f"{cls.__name__} holds more than its fields, so it cannot have an InitVar")
    if init in (_native.Record.__init__, _init_with_extras, _init_nothing):
        wanted = _init_with_extras if schema.init_only else _native.Record.__init__
        if (chosen := wanted if schema.options.init else _init_nothing) is not init:
            type.__setattr__(cls, "__init__", chosen)
    if not schema.options.repr and definition.class_attribute(cls, "__repr__") is Sendable.__repr__:
        type.__setattr__(cls, "__repr__", object.__repr__)


def _let_copies_obey_pickling(cls: type) -> None:
    if definition.own_pickling(cls):
        from .._graph.copying import copy_as_pickled

        for name in "__copy__", "__deepcopy__":
            if definition.class_attribute(cls, name) is vars(_native.Proxy)[name]:
                type.__setattr__(cls, name, copy_as_pickled)


def _holds_only_fields(base: type) -> bool:
    if (schema := definition.schema_of(base)) is not None:
        return schema.is_record and not schema.native
    return base is Sendable or not issubclass(base, _native.Proxy)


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
    member.__set__(self, value)


@dataclass_transform(eq_default=False, field_specifiers=(field, _dataclass_field))
class Sendable(_native.Record, metaclass=SendableMeta, _declare=False):
    """The base of dataclass-like classes whose instances live in the shared heap.

    Annotations declare typed fields, and `ClassVar` statics that exist once per process. Instances
    pass between threads, interpreters and C by reference, and compare and hash by identity. The
    class statement takes the options of `dataclasses.dataclass`, such as ``frozen=True``.
    """

    __module__ = "napi_py"

    def __replace__(self, /, **changes: Any) -> Self:
        """For `copy.replace`: constructs a new instance from these fields, with some changed."""
        cls = type(self)
        if _native.kind_of(self) != _native.KIND_OBJECT or vars(cls)["__schema__"].native:
            raise TypeError(f"cannot replace in {cls.__name__}: it holds more than its fields")
        kept = (m.name for m in definition.fields_of(cls) if m.init and m.name not in changes)
        return cls(**{name: getattr(self, name) for name in kept}, **changes)

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        """For IPython, so that a large container in a field is brief too."""

        def show_field(name: str) -> None:
            printer.text(f"{name}=")
            if (value := getattr(self, name, MISSING)) is MISSING:
                printer.text("<unset>")
            else:
                printer.pretty(value)

        if is_cycle:
            printer.text("...")
        else:
            names = [member.name for member in definition.fields_of(type(self)) if member.repr]
            display.show(printer, (f"{type(self).__name__}(", ")"), names, show_field)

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
