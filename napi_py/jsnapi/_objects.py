"""Objects, native pointers and functions."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from .. import UNDEFINED
from .._field_types import SharedFieldType
from . import _properties
from ._callbacks import CALL, Callback, native_body, new_function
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
from ._vm import BOOL, POINTER, UINT32, VALUE, VM, address_of


def _is_c_name(key: object) -> bool:
    """Whether a key can pass as a C string, which takes no handle."""
    return type(key) is str and key.isascii() and "\0" not in key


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
            return cls(vm, vm._get(lib.ark_create_external, VALUE, *native, size, sendable))

    def Value(self) -> int:
        return address_of(self.vm._get(lib.napi_get_value_external, POINTER, self.handle))


class ObjectRef(JSValueRef, codes=either(lib.ark_kind_object)):
    """A local or shared object. A key is a string, an index or a symbol."""

    __slots__ = ()

    SendableType = SendableType
    SendablePropertiesInfo = SendablePropertiesInfo

    @staticmethod
    def New(vm: VM) -> "ObjectRef":
        """An empty local object."""
        return ObjectRef(vm, vm._get(lib.napi_create_object, VALUE))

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
        return ObjectRef(
            vm, vm._get(lib.ark_new_s_with_properties, VALUE, properties.count, properties.items)
        )

    @staticmethod
    def CreateSendableAccessorData(vm: VM, getter: object, setter: object = None) -> JSValueRef:
        """The value of an accessor property. Each half is a function, a callable or None."""
        return JSValueRef(vm, new_accessor(vm, getter, setter, True))

    def Get(self, vm: VM, key: object) -> Any:
        if _is_c_name(key):
            return vm._make(lib.napi_get_named_property, vm._raw(self), str.encode(key))  # type: ignore[arg-type]
        return vm._make(lib.napi_get_property, vm._raw(self), vm._raw(key))

    def Set(self, vm: VM, key: object, value: object) -> bool:
        """Write a property. A refused write raises. An int key past an array's end grows it."""
        if _is_c_name(key):
            store, raw_key = lib.ark_ohos_set_named_property, str.encode(key)  # type: ignore[arg-type]
        elif type(key) is int and 0 <= key < 2**32:
            store, raw_key = lib.ark_ohos_set_element, key  # type: ignore[assignment]
        else:
            store, raw_key = lib.ark_ohos_set_property, vm._raw(key)
        vm._call(store, vm._raw(self), raw_key, vm._raw(value))
        return True

    def Has(self, vm: VM, key: object) -> bool:
        return bool(vm._get(lib.napi_has_property, BOOL, vm._raw(self), vm._raw(key)))

    def HasOwnProperty(self, vm: VM, key: object) -> bool:
        name = str(key) if type(key) is int else key
        return bool(vm._get(lib.napi_has_own_property, BOOL, vm._raw(self), vm._raw(name)))

    def Delete(self, vm: VM, key: object) -> bool:
        return bool(vm._get(lib.napi_delete_property, BOOL, vm._raw(self), vm._raw(key)))

    def GetOwnProperty(self, vm: VM, key: object, attribute: PropertyAttribute) -> bool:
        """Fill in `attribute`, without running a getter. False if there is no such property."""
        info = self._own_property(vm, key)
        if info.key:
            attribute.value = vm._wrap(info.value) or UNDEFINED
            attribute.getter = vm._wrap(info.getter) or UNDEFINED
            attribute.setter = vm._wrap(info.setter) or UNDEFINED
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
        return vm._get(lib.ark_get_own_property, "ark_property_info *", vm._raw(self), vm._raw(key))

    def DefineProperty(self, vm: VM, key: object, attribute: PropertyAttribute) -> bool:
        """Add or replace a property of a local object. On a shared one it is a plain write."""
        return self._define(vm, key, vm._raw(attribute.value), attribute)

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

    def _define(self, vm: VM, key: object, value: Any, attribute: PropertyAttribute) -> bool:
        members = {"name": vm._raw(key), "value": value, "attributes": attribute_bits(attribute)}
        descriptor = ffi.new("napi_property_descriptor *", members)
        vm._call(lib.napi_define_properties, vm._raw(self), 1, descriptor)
        return True

    def GetOwnPropertyNames(self, vm: VM) -> Any:
        """All own keys, in a local array."""
        return vm._make(lib.ark_ohos_get_property_names, vm._raw(self))

    def GetOwnEnumerablePropertyNames(self, vm: VM) -> Any:
        return vm._make(lib.ark_get_keys, vm._raw(self))

    def GetPrototype(self, vm: VM) -> Any:
        return vm._make(lib.napi_get_prototype, vm._raw(self))

    def SetPrototype(self, vm: VM, prototype: object) -> bool:
        """Raises if either side is shared."""
        vm._call(lib.ark_set_prototype, vm._raw(self), vm._raw(prototype))
        return True

    def Freeze(self, vm: VM) -> Self:
        vm._call(lib.napi_object_freeze, vm._raw(self))
        return self

    def Seal(self, vm: VM) -> Self:
        vm._call(lib.napi_object_seal, vm._raw(self))
        return self

    def SetNativePointerFieldCount(self, vm: VM, count: int) -> None:
        """Only the first count takes effect. Field 0 is that of ``napi_wrap_sendable``."""
        vm._call(lib.ark_set_native_field_count, vm._raw(self), count)

    def GetNativePointerFieldCount(self, vm: VM) -> int:
        return int(vm._get(lib.ark_get_native_field_count, UINT32, vm._raw(self)))

    def GetNativePointerField(self, vm: VM, index: int) -> int:
        return address_of(vm._get(lib.ark_get_native_field, POINTER, vm._raw(self), index))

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
            vm._call(lib.ark_set_native_field, vm._raw(self), index, *[ffi.NULL] * 3, 0)
            return
        with Keeper() as keeper:
            native = _native_arguments(keeper, pointer, deleter, data)
            vm._call(lib.ark_set_native_field, vm._raw(self), index, *native, size)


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
        return FunctionRef(vm, new_function(vm, callback, False, deleter, data))

    @staticmethod
    def NewSendable(
        vm: VM, callback: Callback, deleter: Deleter | None = None, data: object = None
    ) -> "FunctionRef":
        """A shared function. Any VM and thread may call it while `vm` is open."""
        return FunctionRef(vm, new_function(vm, callback, True, deleter, data))

    @staticmethod
    def NewSendableClassFunction(
        vm: VM,
        callback: Callback | None = None,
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
        definition.name = vm._raw(name)
        definition.parent = ffi.NULL if parent is None else vm._raw(parent)
        definition.instance, definition.statics, definition.prototype = (
            (properties.count, properties.items) for properties in members
        )
        with Keeper() as keeper:
            constructor = (lambda _: None) if callback is None else callback
            definition.constructor = native_body(vm, keeper, constructor, deleter, data)
            return FunctionRef(vm, vm._get(lib.ark_new_sendable_class_function, VALUE, definition))

    def Call(self, vm: VM, this: object = UNDEFINED, argv: Iterable[object] = ()) -> Any:
        arguments = [vm._raw(argument) for argument in argv]
        return vm._make(
            lib.napi_call_function, vm._raw(this), vm._raw(self), len(arguments), arguments
        )

    def Constructor(self, vm: VM, argv: Iterable[object] = ()) -> Any:
        """Make an instance."""
        arguments = [vm._raw(argument) for argument in argv]
        return vm._make(lib.napi_new_instance, vm._raw(self), len(arguments), arguments)

    def GetFunctionPrototype(self, vm: VM) -> Any:
        """The prototype of a class's instances; `undefined` for a function that is no class."""
        return vm._wrap(self._class_info(vm).prototype) or self.Undefined(vm)

    def GetName(self, vm: VM) -> StringRef:
        return StringRef.Cast(vm._wrap(self._class_info(vm).name))

    def GetData(self, vm: VM) -> Any:
        """The `data` of a Python callback, or None."""
        body = vm._get(lib.ark_get_function_body, "ark_native_body *", vm._raw(self))
        key = address_of(body.data) if body.callback == CALL else 0
        closures = closures_of(key)
        return None if closures is None else closures.get(key, (None, None))[1]
