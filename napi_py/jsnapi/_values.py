"""`JSValueRef` and the primitives."""

from collections.abc import Callable, Iterable
from typing import Any, Self

from .._core.errors import RangeError, StaleHandleError
from ._checked import (
    Local,
    call,
    code_of,
    get,
    local_classes,
    make,
    to_handle,
    to_local,
    wrap,
)
from ._shim import ffi, lib
from ._vm import VM

_KIND_BITS = lib.glue_sendable - 1
MAP_ITERATOR = lib.ark_kind_iterator | lib.glue_over_map
_NUMBERS = (lib.ark_kind_integer, lib.ark_kind_double)
_TYPE_NAMES = "undefined object boolean number string symbol object function object bigint".split()  # noqa: SIM905


def local(kind: int) -> tuple[int]:
    return (kind,)


def shared(kind: int) -> tuple[int]:
    return (kind | lib.glue_sendable,)


def either(kind: int) -> tuple[int, int]:
    return (*local(kind), *shared(kind))


def shared_view(element_type: int) -> tuple[int]:
    return shared(lib.ark_kind_typed_array | element_type << lib.glue_element_shift)


def _predicate(codes: tuple[int, ...], doc: str = "") -> Callable[["JSValueRef", VM], bool]:
    def test(self: "JSValueRef", vm: VM) -> bool:
        return code_of(vm, self) in codes

    test.__doc__ = doc
    return test


class JSValueRef(Local):
    """Any value. Calls return the most specific subclass.

    Wherever a method takes a value, it also takes a sendable Python value or a `napi_py` proxy.
    """

    __slots__ = ()

    def __init_subclass__(cls, codes: Iterable[int] = ()) -> None:
        local_classes.update(dict.fromkeys(codes, cls))

    @classmethod
    def Cast(cls, value: "JSValueRef") -> Self:
        """Return `value`, or raise `TypeError` if it is not of this class."""
        if not isinstance(value, cls):
            raise TypeError(f"expected {cls.__name__}, got {type(value).__name__}")
        return value

    @classmethod
    def from_python(cls, vm: VM, value: object) -> Self:
        """A handle to a sendable Python value, or to the object behind a `napi_py` proxy."""
        return cls.Cast(to_local(vm, value))

    @classmethod
    def from_handle(cls, vm: VM, handle: Any) -> Self:
        """Wrap a ``napi_value`` (a cffi pointer or an int) of this VM."""
        return cls.Cast(wrap(vm, ffi.cast("napi_value", handle)))

    def __repr__(self) -> str:
        try:
            kind = self._kind(self.vm)
        except (StaleHandleError, RuntimeError):
            return f"<{type(self).__name__} (not usable here)>"
        is_plain = self.handle and kind <= lib.ark_kind_bigint and kind != lib.ark_kind_undefined
        return f"<{type(self).__name__}{f' {self.to_python()!r}' if is_plain else ''}>"

    def _kind(self, vm: VM) -> int:
        code = code_of(vm, self)
        return code if code < 0 else code & _KIND_BITS

    @staticmethod
    def Undefined(vm: VM) -> "PrimitiveRef":
        return make.napi_get_undefined(vm)

    @staticmethod
    def Null(vm: VM) -> "PrimitiveRef":
        return make.napi_get_null(vm)

    @staticmethod
    def Hole(vm: VM) -> "PrimitiveRef":
        """No value at all. As a `parent`, it means none."""
        return PrimitiveRef(vm, ffi.NULL)

    def IsHole(self) -> bool:
        return not self.handle

    def IsUndefined(self) -> bool:
        return bool(code_of(self.vm, self) == lib.ark_kind_undefined)

    def IsNull(self) -> bool:
        return bool(code_of(self.vm, self) == lib.ark_kind_null)

    def IsBoolean(self) -> bool:
        return bool(code_of(self.vm, self) == lib.ark_kind_boolean)

    def IsTrue(self) -> bool:
        return self.IsBoolean() and self.to_python()

    def IsFalse(self) -> bool:
        return self.IsBoolean() and not self.to_python()

    def IsNumber(self) -> bool:
        return code_of(self.vm, self) in _NUMBERS

    def IsInt(self) -> bool:
        """Whether it is held as an integer, of 32 bits."""
        return code_of(self.vm, self) == lib.ark_kind_integer and self.WithinInt32()

    def WithinInt32(self) -> bool:
        """Whether it is a number that 32 signed bits hold exactly."""
        return self.IsNumber() and (
            float(self.to_python()).hex() == float(self.Int32Value(self.vm)).hex()
        )

    def IsHeapObject(self) -> bool:
        return bool(self._kind(self.vm) >= lib.ark_kind_string)

    def IsObject(self, vm: VM) -> bool:
        """True for functions too, but not for native pointers."""
        kind = self._kind(vm)
        return bool(kind >= lib.ark_kind_object and kind != lib.ark_kind_external)

    def IsConstructor(self, vm: VM) -> bool:
        return self.IsFunction(vm) and bool(self._class_info(vm).prototype)

    def _class_info(self, vm: VM) -> Any:
        info = ffi.new("ark_class_info *")
        call.ark_get_class_info(vm, self, info)
        return info

    def IsSendable(self, vm: VM) -> bool:
        """Whether a shared object can hold it."""
        return bool(self.handle and get.napi_is_sendable(vm, self))

    def IsJSShared(self, vm: VM) -> bool:
        """True for shared objects, strings and BigInts."""
        return self._kind(vm) >= lib.ark_kind_string and self.IsSendable(vm)

    def IsSendableObject(self, vm: VM) -> bool:
        return self.IsObject(vm) and self.IsSendable(vm)

    def IsTypedArray(self, vm: VM) -> bool:
        """Whether it is a local typed array."""
        return self._kind(vm) == lib.ark_kind_typed_array and not self.IsSendable(vm)

    def IsSharedTypedArray(self, vm: VM) -> bool:
        return self._kind(vm) == lib.ark_kind_typed_array and self.IsSendable(vm)

    IsString = _predicate(local(lib.ark_kind_string), "Whether it is a string.")
    IsSymbol = _predicate(local(lib.ark_kind_symbol), "Whether it is a symbol.")
    IsBigInt = _predicate(local(lib.ark_kind_bigint), "Whether it is a BigInt.")
    IsFunction = _predicate(either(lib.ark_kind_function), "Whether it is a function or a class.")
    IsError = _predicate(either(lib.ark_kind_error), "Whether it is an error.")
    IsNativePointer = _predicate(either(lib.ark_kind_external), "Whether it is a native pointer.")
    IsArray = _predicate(local(lib.ark_kind_array), "Whether it is a local array.")
    IsJSArray = IsArray
    IsMap = _predicate(local(lib.ark_kind_map), "Whether it is a local map.")
    IsSet = _predicate(local(lib.ark_kind_set), "Whether it is a local set.")
    IsArrayBuffer = _predicate(local(lib.ark_kind_array_buffer), "Whether it is a local buffer.")
    IsSharedArray = _predicate(shared(lib.ark_kind_array), "Whether it is a SendableArray.")
    IsSharedMap = _predicate(shared(lib.ark_kind_map), "Whether it is a SendableMap.")
    IsSharedSet = _predicate(shared(lib.ark_kind_set), "Whether it is a SendableSet.")
    IsSendableArrayBuffer = _predicate(
        shared(lib.ark_kind_array_buffer), "Whether it is a SendableArrayBuffer."
    )
    IsMapIterator = _predicate(local(MAP_ITERATOR), "Whether it walks a local map.")
    IsSharedMapIterator = _predicate(shared(MAP_ITERATOR), "Whether it walks a SendableMap.")
    IsBitVector = _predicate(either(lib.ark_kind_bit_vector), "Whether it is a BitVector.")
    IsJSSharedInt8Array = _predicate(shared_view(lib.napi_int8_array))
    IsJSSharedUint8Array = _predicate(shared_view(lib.napi_uint8_array))
    IsJSSharedUint8ClampedArray = _predicate(shared_view(lib.napi_uint8_clamped_array))
    IsJSSharedInt16Array = _predicate(shared_view(lib.napi_int16_array))
    IsJSSharedUint16Array = _predicate(shared_view(lib.napi_uint16_array))
    IsJSSharedInt32Array = _predicate(shared_view(lib.napi_int32_array))
    IsJSSharedUint32Array = _predicate(shared_view(lib.napi_uint32_array))
    IsJSSharedFloat32Array = _predicate(shared_view(lib.napi_float32_array))

    def BooleaValue(self, vm: VM) -> bool:
        """Its truth. Upstream spells the name so."""
        return self.ToBoolean(vm).Value()

    def Int32Value(self, vm: VM) -> int:
        return get.napi_get_value_int32(vm, self.ToNumber(vm))

    def Uint32Value(self, vm: VM) -> int:
        return get.napi_get_value_uint32(vm, self.ToNumber(vm))

    def IntegerValue(self, vm: VM) -> int:
        """Its integer part, saturated to 64 bits; 0 for NaN and the infinities."""
        return get.napi_get_value_int64(vm, self.ToNumber(vm))

    def ToBoolean(self, vm: VM) -> "BooleanRef":
        return make.napi_coerce_to_bool(vm, self)

    def ToNumber(self, vm: VM) -> "NumberRef":
        return make.napi_coerce_to_number(vm, self)

    def ToString(self, vm: VM) -> Any:
        """Its text as a `StringRef`. As upstream, a `StringRef` itself gives a `str`."""
        return make.napi_coerce_to_string(vm, self)

    def ToObject(self, vm: VM) -> Any:
        """The object, a box around a primitive, or `undefined` for null and `undefined`."""
        if self.IsUndefined() or self.IsNull():
            return self.Undefined(vm)
        return make.napi_coerce_to_object(vm, self)

    def Typeof(self, vm: VM) -> "StringRef":
        name = _TYPE_NAMES[get.napi_typeof(vm, self)]
        return StringRef.NewFromUtf8(vm, name)

    def IsStrictEquals(self, vm: VM, value: object) -> bool:
        return get.napi_strict_equals(vm, self, value)

    def InstanceOf(self, vm: VM, constructor: object) -> bool:
        return self.IsObject(vm) and get.ark_ohos_instanceof(vm, self, constructor)


local_classes.update(dict.fromkeys(either(lib.ark_kind_accessor), JSValueRef))


class PrimitiveRef(JSValueRef, codes=(lib.ark_kind_undefined, lib.ark_kind_null)):
    """A value that is no object."""

    __slots__ = ()


class BooleanRef(PrimitiveRef, codes=local(lib.ark_kind_boolean)):
    __slots__ = ()

    @classmethod
    def New(cls, vm: VM, value: bool) -> Self:
        return make.napi_get_boolean(vm, value)

    def Value(self) -> bool:
        return get.napi_get_value_bool(self.vm, self)


class NumberRef(PrimitiveRef, codes=local(lib.ark_kind_double)):
    __slots__ = ()

    @classmethod
    def New(cls, vm: VM, value: float) -> "NumberRef":
        """An `int` stays one for Python's proxies, up to 2**53 - 1 in magnitude.

        A larger one raises `RangeError` unless a double equals it.
        """
        if isinstance(value, int) and float(value) != value:
            raise RangeError("a NumberRef would round this int; use BigIntRef.New, or float()")
        if isinstance(value, int) and value.bit_length() < 64:
            return make.napi_create_int64(vm, value)
        return NumberRef(vm, get.napi_create_double(vm, value))

    def Value(self) -> float:
        return get.napi_get_value_double(self.vm, self)


class IntegerRef(NumberRef, codes=local(lib.ark_kind_integer)):
    """A number that is held as an integer."""

    __slots__ = ()

    @classmethod
    def New(cls, vm: VM, value: int) -> Self:  # type: ignore[override]
        return make.napi_create_int32(vm, value)

    @classmethod
    def NewFromUnsigned(cls, vm: VM, value: int) -> Self:
        return make.napi_create_uint32(vm, value)

    def Value(self) -> int:
        return get.napi_get_value_int64(self.vm, self)


class StringRef(PrimitiveRef, codes=local(lib.ark_kind_string)):
    __slots__ = ()

    @classmethod
    def NewFromUtf8(cls, vm: VM, text: str | bytes) -> Self:
        """In `bytes`, malformed sequences become U+FFFD."""
        if isinstance(text, bytes):
            return make.napi_create_string_utf8(vm, text, len(text))
        return cls(vm, to_handle(vm, text)) if type(text) is str else cls.from_python(vm, text)

    def ToString(self, vm: VM) -> str:
        to_handle(vm, self)
        return str(self.to_python())

    def Length(self, vm: VM) -> int:
        """In UTF-16 units."""
        return get.napi_get_value_string_utf16(vm, self, ffi.NULL, 0)

    def Utf8Length(self, vm: VM) -> int:
        """In bytes, counting a terminator as upstream does."""
        return int(get.napi_get_value_string_utf8(vm, self, ffi.NULL, 0)) + 1


class BigIntRef(PrimitiveRef, codes=local(lib.ark_kind_bigint)):
    __slots__ = ()

    @classmethod
    def New(cls, vm: VM, value: int) -> Self:
        """A BigInt of any size. `to_python` reads it back."""
        count = (int.bit_length(value) + 63) // 64 or 1
        words = ffi.from_buffer("uint64_t[]", abs(value).to_bytes(count * 8, "little"))
        return make.ark_ohos_create_bigint_words(vm, value < 0, count, words)


class SymbolRef(PrimitiveRef, codes=local(lib.ark_kind_symbol)):
    """A unique key. Symbols are not sendable."""

    __slots__ = ()

    @classmethod
    def New(cls, vm: VM, description: "str | StringRef | None" = None) -> Self:
        return make.napi_create_symbol(vm, cls.Hole(vm) if description is None else description)

    def GetDescription(self, vm: VM) -> PrimitiveRef:
        return make.ark_get_symbol_description(vm, self)
