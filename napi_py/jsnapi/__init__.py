"""OpenHarmony's ``panda::`` API by its own names, with explicit VMs, scopes and references.

`ffi` and `lib` give all of the C API, unchecked, as cffi does.
"""

from .._classes.field_types import SharedFieldType
from ._arrays import ArrayRef, SendableArrayRef
from ._buffers import (
    ArrayBufferRef,
    SendableArrayBufferRef,
    SendableTypedArrayRef,
    SharedFloat32ArrayRef,
    SharedInt8ArrayRef,
    SharedInt16ArrayRef,
    SharedInt32ArrayRef,
    SharedUint8ArrayRef,
    SharedUint8ClampedArrayRef,
    SharedUint16ArrayRef,
    SharedUint32ArrayRef,
)
from ._callbacks import JsiRuntimeCallInfo
from ._ffi import ffi
from ._handles import EscapeLocalScope, Global, LocalScope, SendableGlobal
from ._maps import (
    MapIteratorRef,
    MapRef,
    SendableMapIteratorRef,
    SendableMapRef,
    SendableSetRef,
    SetRef,
)
from ._objects import FunctionRef, NativePointerRef, ObjectRef
from ._properties import (
    PropertyAttribute,
    PropertyDescriptor,
    SendablePropertiesInfo,
    SendablePropertiesInfos,
    SendableType,
)
from ._runtime import JSON, JSNApi, SerializationData, TryCatch
from ._runtime import Exception as Exception  # not in __all__, where it would hide the built-in
from ._shim import lib
from ._values import (
    BigIntRef,
    BooleanRef,
    IntegerRef,
    JSValueRef,
    NumberRef,
    PrimitiveRef,
    StringRef,
    SymbolRef,
)
from ._vm import VM

__all__ = [
    "JSON",
    "VM",
    "ArrayBufferRef",
    "ArrayRef",
    "BigIntRef",
    "BooleanRef",
    "EscapeLocalScope",
    "FunctionRef",
    "Global",
    "IntegerRef",
    "JSNApi",
    "JSValueRef",
    "JsiRuntimeCallInfo",
    "LocalScope",
    "MapIteratorRef",
    "MapRef",
    "NativePointerRef",
    "NumberRef",
    "ObjectRef",
    "PrimitiveRef",
    "PropertyAttribute",
    "PropertyDescriptor",
    "SendableArrayBufferRef",
    "SendableArrayRef",
    "SendableGlobal",
    "SendableMapIteratorRef",
    "SendableMapRef",
    "SendablePropertiesInfo",
    "SendablePropertiesInfos",
    "SendableSetRef",
    "SendableType",
    "SendableTypedArrayRef",
    "SerializationData",
    "SetRef",
    "SharedFieldType",
    "SharedFloat32ArrayRef",
    "SharedInt8ArrayRef",
    "SharedInt16ArrayRef",
    "SharedInt32ArrayRef",
    "SharedUint8ArrayRef",
    "SharedUint8ClampedArrayRef",
    "SharedUint16ArrayRef",
    "SharedUint32ArrayRef",
    "StringRef",
    "SymbolRef",
    "TryCatch",
    "ffi",
    "lib",
]
