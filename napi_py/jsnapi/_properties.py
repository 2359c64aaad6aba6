"""Descriptions of properties, and their way into the C API."""

import enum
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from .. import UNDEFINED
from .._classes.field_types import FieldType, SharedFieldType, from_annotation, from_descriptor
from ._callbacks import Member, member_body, new_function
from ._checked import Local, call, get, make, to_handle
from ._shim import ffi, lib
from ._values import JSValueRef
from ._vm import VM


class SendableType(enum.IntEnum):
    """How a field's `SharedFieldType` follows from its first value.

    With ``NONE`` the field takes its first value's type: a number, a string, a boolean, or else
    ``SENDABLE``. With ``OBJECT`` it is ``SENDABLE`` whatever the value, and with ``GENERIC`` it
    takes any sendable value.
    """

    __module__ = "napi_py.jsnapi"

    NONE = lib.ark_sendable_none
    OBJECT = lib.ark_sendable_object
    GENERIC = lib.ark_sendable_generic


def _flag(name: str) -> tuple[Callable[..., bool], Callable[..., None], Callable[..., bool]]:
    """The Is, Set and Has methods of one attribute bit."""

    def read(self: "PropertyAttribute") -> bool:
        return bool(getattr(self, name))

    def write(self: "PropertyAttribute", flag: bool) -> None:
        setattr(self, name, flag)

    def has(self: "PropertyAttribute") -> bool:
        return getattr(self, name) is not None

    return read, write, has


def _part(name: str) -> tuple[Callable[..., JSValueRef], Callable[..., None], Callable[..., bool]]:
    """The Get, Set and Has methods of the value, the getter or the setter."""

    def read(self: "PropertyAttribute", vm: VM) -> JSValueRef:
        return JSValueRef.from_python(vm, getattr(self, name))

    def write(self: "PropertyAttribute", value: object) -> None:
        setattr(self, name, value)

    def has(self: "PropertyAttribute") -> bool:
        return getattr(self, name) is not UNDEFINED

    return read, write, has


@dataclass
class PropertyAttribute:
    """A value with its attribute bits. As upstream, a bit that is not given is off."""

    value: object = UNDEFINED
    writable: bool | None = None
    enumerable: bool | None = None
    configurable: bool | None = None
    _: KW_ONLY
    getter: object = UNDEFINED
    setter: object = UNDEFINED

    @staticmethod
    def Default() -> "PropertyAttribute":
        return PropertyAttribute()

    IsWritable, SetWritable, HasWritable = _flag("writable")
    IsEnumerable, SetEnumerable, HasEnumerable = _flag("enumerable")
    IsConfigurable, SetConfigurable, HasConfigurable = _flag("configurable")
    GetValue, SetValue, HasValue = _part("value")
    GetGetter, SetGetter, HasGetter = _part("getter")
    GetSetter, SetSetter, HasSetter = _part("setter")


def attribute_bits(source: "PropertyAttribute | PropertyDescriptor") -> int:
    return int(
        (lib.napi_writable if source.writable else 0)
        | (lib.napi_enumerable if source.enumerable else 0)
        | (lib.napi_configurable if source.configurable else 0)
    )


@dataclass
class PropertyDescriptor:
    """One property of a shared object or class: a value, a method or an accessor.

    `type` declares the field's type, as a `SharedFieldType` or as an annotation such as
    ``str | None``. Without it, the type follows from `sendable_type` and `value`.
    """

    key: object
    value: object = UNDEFINED
    writable: bool = True
    enumerable: bool = True
    configurable: bool = False
    _: KW_ONLY
    method: "Member | JSValueRef | None" = None
    getter: "Member | JSValueRef | None" = None
    setter: "Member | JSValueRef | None" = None
    #: What the callables get from `JsiRuntimeCallInfo.GetData`.
    data: object = None
    sendable_type: SendableType = SendableType.NONE
    type: object = None

    def GetSharedFieldType(self, vm: VM) -> SharedFieldType:
        """The mask of the field that this makes. `TypeError` if its value is not sendable."""
        return self._field_type(vm).mask

    def _field_type(self, vm: VM) -> FieldType:
        def infer_mask() -> int:
            value = UNDEFINED if self._has_code() else self.value
            return get.ark_infer_field_mask(vm, self._sendable_type(), value)

        if self.type is None or isinstance(self.type, int | FieldType):
            return from_descriptor(self.type, infer_mask)
        return from_annotation(self.type)

    def _has_code(self) -> bool:
        return not (self.method is None and self.getter is None and self.setter is None)

    def _sendable_type(self) -> SendableType:
        if self._has_code():
            return SendableType.OBJECT
        given = self.sendable_type
        return given if isinstance(given, SendableType) else SendableType(given)

    def _first_value(self, vm: VM) -> object:
        is_accessor = self.getter is not None or self.setter is not None
        if is_accessor + (self.method is not None) + (self.value is not UNDEFINED) > 1:
            raise ValueError(f"property {self.key!r} takes one of a value, a method or an accessor")
        if is_accessor:
            return new_accessor(vm, self.getter, self.setter, True, self.data)
        if self.method is not None:
            return _function(vm, self.method, True, self.data)
        return self.value


@dataclass
class SendablePropertiesInfo:
    """Upstream's form of a list of properties: three lists of one length."""

    keys: list[object] = field(default_factory=list)
    types: list[SendableType] = field(default_factory=list)
    attributes: list[PropertyAttribute] = field(default_factory=list)

    def descriptors(self) -> list[PropertyDescriptor]:
        """The same properties, one by one."""
        if not len(self.keys) == len(self.types) == len(self.attributes):
            raise ValueError(
                f"keys, types and attributes must have one length, not {len(self.keys)}, "
                f"{len(self.types)} and {len(self.attributes)}"
            )
        return [
            PropertyDescriptor(
                key, a.value, a.IsWritable(), a.IsEnumerable(), a.IsConfigurable(), sendable_type=t
            )
            for key, t, a in zip(self.keys, self.types, self.attributes, strict=True)
        ]


#: A mapping stands for writable, enumerable properties with those keys and values.
Properties = SendablePropertiesInfo | Iterable[PropertyDescriptor] | Mapping[str, object]


@dataclass
class SendablePropertiesInfos:
    """The members of a class: of each instance, of the class itself, and of its prototype."""

    instancePropertiesInfo: Any = field(default_factory=SendablePropertiesInfo)
    staticPropertiesInfo: Any = field(default_factory=SendablePropertiesInfo)
    nonStaticPropertiesInfo: Any = field(default_factory=SendablePropertiesInfo)


def _function(vm: VM, function: object, sendable: bool, data: object = None) -> Any:
    """A `FunctionRef` as it is, a new one around a callable, or the hole for None."""
    if function is None:
        return JSValueRef.Hole(vm)
    if isinstance(function, Local):
        return function
    return new_function(vm, function, sendable, None, data, member_body)


def new_accessor(
    vm: VM, getter: object, setter: object, sendable: bool, data: object = None
) -> JSValueRef:
    halves = (_function(vm, half, sendable, data) for half in (getter, setter))
    return make.ark_create_accessor(vm, *halves)


class PropertyList:
    """An ``ark_property_list``, with the memory that it points to."""

    def __init__(self, vm: VM, properties: Properties) -> None:
        if isinstance(properties, SendablePropertiesInfo):
            properties = properties.descriptors()
        elif isinstance(properties, Mapping):
            properties = [PropertyDescriptor(key, value) for key, value in properties.items()]
        self._types: list[Any] = []
        rows = [self._row(vm, descriptor) for descriptor in properties]
        self.count, self.items = len(rows), ffi.new("ark_property[]", rows)

    def _row(self, vm: VM, descriptor: PropertyDescriptor) -> tuple[object, ...]:
        if not isinstance(descriptor, PropertyDescriptor):
            raise TypeError(f"expected a PropertyDescriptor, got {type(descriptor).__name__}")
        return (
            to_handle(vm, descriptor.key),
            to_handle(vm, descriptor._first_value(vm)),
            attribute_bits(descriptor),
            descriptor._sendable_type(),
            ffi.NULL if descriptor.type is None else self._declared_type(vm, descriptor),
        )

    def _declared_type(self, vm: VM, descriptor: PropertyDescriptor) -> Any:
        mask, refinements, classes = descriptor._field_type(vm)
        allowed = JSValueRef.Hole(vm)
        if classes:
            allowed = make.napi_create_sendable_array(vm)
            for item in classes:
                call.ark_array_push(vm, allowed, item)
        self._types.append(ffi.new("ark_field_type *", (mask, refinements, allowed.handle)))
        return self._types[-1]
