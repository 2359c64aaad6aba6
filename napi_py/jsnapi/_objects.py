"""Objects, native pointers and functions."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from .. import UNDEFINED
from .._classes.field_types import SharedFieldType
from . import _properties
from ._callbacks import CALL, Callback, Member, member_body, new_function
from ._checked import address_of, call, get, make, to_handle, wrap
from ._kept import RELEASE, Deleter, Keeper, closures_of
from ._properties import (
    Properties,
    PropertyAttribute,
    PropertyList,
    SendablePropertiesInfo,
    SendablePropertiesInfos,
    SendableType,
    attribute_bits,
    new_accessor,
)
from ._shim import ffi, lib
from ._values import JSValueRef, StringRef, either
from ._vm import VM


def _native_arguments(
    keeper: Keeper, pointer: Any, deleter: Deleter | None, data: object
) -> tuple[Any, Any, Any]:
    """A pointer, its finalizer and its hint. What owns the pointer's memory is kept meanwhile."""
    return ffi.cast("void *", pointer or 0), RELEASE, keeper.hint(deleter, data, pointer)


class NativePointerRef(JSValueRef, codes=either(lib.ark_kind_external)):
    """A value that holds a native pointer: an int, or a cffi pointer, which it keeps alive."""

    __slots__ = ()

    @classmethod
    def New(
        cls,
        vm: VM,
        pointer: Any,
        deleter: Deleter | None = None,
        data: object = None,
        size: int = 0,
    ) -> Self:
        return cls._new(vm, pointer, deleter, data, size, False)

    @classmethod
    def NewSendable(
        cls,
        vm: VM,
        pointer: Any,
        deleter: Deleter | None = None,
        data: object = None,
        size: int = 0,
    ) -> Self:
        return cls._new(vm, pointer, deleter, data, size, True)

    @classmethod
    def _new(
        cls, vm: VM, pointer: Any, deleter: Deleter | None, data: object, size: int, sendable: bool
    ) -> Self:
        with Keeper() as keeper:
            native = _native_arguments(keeper, pointer, deleter, data)
            return cls(vm, get.ark_create_external(vm, *native, size, sendable))

    def Value(self) -> int:
        return address_of(get.napi_get_value_external(self.vm, self))


class ObjectRef(JSValueRef, codes=either(lib.ark_kind_object)):
    """A local or shared object. A key is a string, an index or a symbol."""

    __slots__ = ()

    SendableType = SendableType
    SendablePropertiesInfo = SendablePropertiesInfo

    @staticmethod
    def New(vm: VM) -> "ObjectRef":
        """An empty local object."""
        return ObjectRef(vm, get.napi_create_object(vm))

    @staticmethod
    def NewWithNamedProperties(vm: VM, properties: Mapping[str, object]) -> "ObjectRef":
        """A local object with writable, enumerable and configurable properties."""
        result = ObjectRef.New(vm)
        for key, value in properties.items():
            result.DefineProperty(vm, key, PropertyAttribute(value, True, True, True))
        return result

    @staticmethod
    def NewS(vm: VM) -> "ObjectRef":
        """An empty shared object."""
        return ObjectRef.NewSWithProperties(vm, ())

    @staticmethod
    def NewSWithProperties(vm: VM, info: Properties) -> "ObjectRef":
        """A shared object with these properties and no others. Each keeps its type."""
        properties = PropertyList(vm, info)
        return ObjectRef(vm, get.ark_new_s_with_properties(vm, properties.count, properties.items))

    @staticmethod
    def CreateSendableAccessorData(vm: VM, getter: object, setter: object = None) -> JSValueRef:
        """The value of an accessor property. Each half is a function, a callable or None."""
        return new_accessor(vm, getter, setter, True)

    def Get(self, vm: VM, key: object) -> Any:
        value = self._get_named(vm, key)
        return make.napi_get_property(vm, self, key) if value is None else value

    def Set(self, vm: VM, key: object, value: object) -> bool:
        """Write a property. A refused write raises. An int key past an array's end grows it."""
        if self._set_named(vm, key, value):
            return True
        if type(key) is int and 0 <= key < 2**32:
            call.ark_ohos_set_element(vm, self, key, value)
        else:
            call.ark_ohos_set_property(vm, self, key, value)
        return True

    def Has(self, vm: VM, key: object) -> bool:
        return get.ark_ohos_has_property(vm, self, key)

    def HasOwnProperty(self, vm: VM, key: object) -> bool:
        name = str(key) if type(key) is int else key
        return get.napi_has_own_property(vm, self, name)

    def Delete(self, vm: VM, key: object) -> bool:
        return get.ark_ohos_delete_property(vm, self, key)

    def GetOwnProperty(self, vm: VM, key: object, attribute: PropertyAttribute) -> bool:
        """Fill in `attribute`, without running a getter. False if there is no such property."""
        info = self._own_property(vm, key)
        if info.key:
            attribute.value = wrap(vm, info.value) or UNDEFINED
            attribute.getter = wrap(vm, info.getter) or UNDEFINED
            attribute.setter = wrap(vm, info.setter) or UNDEFINED
            attribute.writable = bool(info.attributes & lib.napi_writable)
            attribute.enumerable = bool(info.attributes & lib.napi_enumerable)
            attribute.configurable = bool(info.attributes & lib.napi_configurable)
        return bool(info.key)

    def field_type(self, vm: VM, key: object) -> SharedFieldType:
        """The type of an own property. `KeyError` if there is none."""
        info = self._own_property(vm, key)
        if not info.key:
            raise KeyError(key)
        return SharedFieldType(info.type.mask)

    def _own_property(self, vm: VM, key: object) -> Any:
        info = ffi.new("ark_property_info *")
        call.ark_get_own_property(vm, self, key, info)
        return info

    def DefineProperty(self, vm: VM, key: object, attribute: PropertyAttribute) -> bool:
        """Add or replace a property of a local object. On a shared one it is a plain write."""
        return self._define(vm, key, attribute.value, attribute)

    def SetAccessorProperty(
        self,
        vm: VM,
        key: object,
        getter: object,
        setter: object = None,
        attribute: PropertyAttribute | None = None,
    ) -> bool:
        """Give a local object an accessor. Each half is a function, a callable or None."""
        accessor = new_accessor(vm, getter, setter, False)
        return self._define(vm, key, accessor, attribute or PropertyAttribute())

    def _define(self, vm: VM, key: object, value: object, attribute: PropertyAttribute) -> bool:
        descriptor = ffi.new("napi_property_descriptor *")
        name = str(key) if type(key) is int else key
        descriptor.name, descriptor.value = to_handle(vm, name), to_handle(vm, value)
        descriptor.attributes = attribute_bits(attribute)
        call.ark_ohos_define_properties(vm, self, 1, descriptor)
        return True

    def GetOwnPropertyNames(self, vm: VM) -> Any:
        """All own keys, in a local array."""
        return make.ark_ohos_get_property_names(vm, self)

    def GetOwnEnumerablePropertyNames(self, vm: VM) -> Any:
        return make.ark_get_keys(vm, self)

    def GetPrototype(self, vm: VM) -> Any:
        return make.ark_ohos_get_prototype(vm, self)

    def SetPrototype(self, vm: VM, prototype: object) -> bool:
        """Raises if either side is shared."""
        call.ark_set_prototype(vm, self, prototype)
        return True

    def Freeze(self, vm: VM) -> Self:
        call.ark_ohos_object_freeze(vm, self)
        return self

    def Seal(self, vm: VM) -> Self:
        call.ark_ohos_object_seal(vm, self)
        return self

    def SetNativePointerFieldCount(self, vm: VM, count: int) -> None:
        """Only the first count takes effect. Field 0 is that of ``napi_wrap_sendable``."""
        call.ark_set_native_field_count(vm, self, count)

    def GetNativePointerFieldCount(self, vm: VM) -> int:
        return get.ark_get_native_field_count(vm, self)

    def GetNativePointerField(self, vm: VM, index: int) -> int:
        return address_of(get.ark_get_native_field(vm, self, index))

    def SetNativePointerField(
        self,
        vm: VM,
        index: int,
        pointer: Any = 0,
        deleter: Deleter | None = None,
        data: object = None,
        size: int = 0,
    ) -> None:
        """As `NativePointerRef`. 0 empties the field; an index past the count is ignored."""
        if not pointer or index >= self.GetNativePointerFieldCount(vm):
            call.ark_set_native_field(vm, self, index, *[ffi.NULL] * 3, 0)
            return
        with Keeper() as keeper:
            native = _native_arguments(keeper, pointer, deleter, data)
            call.ark_set_native_field(vm, self, index, *native, size)


class FunctionRef(ObjectRef, codes=either(lib.ark_kind_function)):
    """A function or a class.

    A callback gets one `JsiRuntimeCallInfo`, and what it raises reaches the caller as itself. It
    lasts until its function is collected or its VM closes; then ``deleter(data)`` runs.
    """

    __slots__ = ()

    SendablePropertiesInfos = SendablePropertiesInfos

    @staticmethod
    def New(  # type: ignore[override]
        vm: VM, callback: Callback, deleter: Deleter | None = None, data: object = None
    ) -> "FunctionRef":
        """A local function."""
        return FunctionRef.Cast(new_function(vm, callback, False, deleter, data))

    @staticmethod
    def NewSendable(
        vm: VM, callback: Callback, deleter: Deleter | None = None, data: object = None
    ) -> "FunctionRef":
        """A shared function. Any VM and thread may call it until `vm` is closed."""
        return FunctionRef.Cast(new_function(vm, callback, True, deleter, data))

    @staticmethod
    def NewSendableClassFunction(
        vm: VM,
        callback: Member | None = None,
        deleter: Deleter | None = None,
        data: object = None,
        name: str | StringRef = "",
        infos: _properties.SendablePropertiesInfos | None = None,
        parent: object = None,
    ) -> "FunctionRef":
        """A Sendable class whose constructor is `callback`; the parent's does not run.

        Instance fields start as `undefined`: their values only pick their types. `parent` is a
        Sendable class, from either Python layer.
        """
        infos = infos or SendablePropertiesInfos()
        members = (
            PropertyList(vm, infos.instancePropertiesInfo),
            PropertyList(vm, infos.staticPropertiesInfo),
            PropertyList(vm, infos.nonStaticPropertiesInfo),
        )
        definition = ffi.new("ark_class_definition *")
        definition.name = to_handle(vm, name)
        definition.parent = ffi.NULL if parent is None else to_handle(vm, parent)
        definition.instance, definition.statics, definition.prototype = (
            (properties.count, properties.items) for properties in members
        )
        with Keeper() as keeper:
            constructor = (lambda _: None) if callback is None else callback
            definition.constructor = member_body(vm, keeper, constructor, True, deleter, data)
            return FunctionRef(vm, get.ark_new_sendable_class_function(vm, definition))

    def Call(self, vm: VM, this: object = UNDEFINED, argv: Iterable[object] = ()) -> Any:
        arguments = [to_handle(vm, argument) for argument in argv]
        return make.ark_ohos_call_function(vm, this, self, len(arguments), arguments or ffi.NULL)

    def Constructor(self, vm: VM, argv: Iterable[object] = ()) -> Any:
        """Make an instance."""
        arguments = [to_handle(vm, argument) for argument in argv]
        return make.ark_ohos_new_instance(vm, self, len(arguments), arguments or ffi.NULL)

    def GetFunctionPrototype(self, vm: VM) -> Any:
        """The prototype of a class's instances; `undefined` for a function that is no class."""
        return wrap(vm, self._class_info(vm).prototype) or self.Undefined(vm)

    def GetName(self, vm: VM) -> StringRef:
        return StringRef.Cast(wrap(vm, self._class_info(vm).name))

    def GetData(self, vm: VM) -> Any:
        """The `data` of a Python callback, or None."""
        body = ffi.new("ark_native_body *")
        call.ark_get_function_body(vm, self, body)
        key = address_of(body.data) if body.callback == CALL else 0
        closures = closures_of(key)
        return None if closures is None else closures.get(key, (None, None))[1]
