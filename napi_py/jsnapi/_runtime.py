"""`JSNApi`, and the pending exception."""

import enum
from collections.abc import Iterable
from typing import Any, Self

from .. import _native
from ._arrays import ArrayRef
from ._checked import bridge, call, get, make
from ._kept import release_collected
from ._objects import ObjectRef
from ._shim import ffi, lib
from ._values import JSValueRef
from ._vm import VM


class SerializationData:
    """What `JSNApi.SerializeValue` gives. Any VM and thread may use it until it is dropped."""

    # The last user frees it, so deleting may race with reading on another thread.
    _pointer: Any = None


def _checked(data: object) -> SerializationData:
    if not isinstance(data, SerializationData):
        raise TypeError(f"expected SerializationData, got {type(data).__name__}")
    return data


def _local_list(vm: VM, items: Iterable[object]) -> JSValueRef:
    if isinstance(items, JSValueRef):
        return items
    array = ArrayRef.New(vm)
    for item in items:
        call.ark_array_push(vm, array, item)
    return array


class JSNApi:
    """Calls that concern a whole VM."""

    TRIGGER_GC_TYPE = enum.IntEnum(
        "TRIGGER_GC_TYPE", "SEMI_GC OLD_GC FULL_GC SHARED_GC SHARED_FULL_GC SHARED_CC", start=0
    )

    @staticmethod
    def CreateJSVM() -> VM:
        return VM()

    @staticmethod
    def DestroyJSVM(vm: VM) -> None:
        vm.close()

    @staticmethod
    def GetGlobalObject(vm: VM) -> ObjectRef:
        """The object that holds the built-in constructors."""
        return make.napi_get_global(vm)

    @staticmethod
    def TriggerGC(vm: VM, gc_type: int = 0) -> None:
        """Collect the whole heap, whatever the type, and run the deleters that are due."""
        vm._delete_dropped_references()
        call.ark_gc_collect(vm)
        release_collected()

    @staticmethod
    def SerializeValue(
        vm: VM,
        value: object,
        transfer: Iterable[object] = (),
        cloneList: Iterable[object] = (),
        defaultTransfer: bool = False,
        defaultCloneShared: bool = True,
    ) -> SerializationData:
        """Capture a value for another VM, moving the local buffers in `transfer`.

        As upstream, it clones shared objects unless `defaultCloneShared` is false; then only those
        in `cloneList`.
        """
        lists = _local_list(vm, transfer), _local_list(vm, cloneList)
        pointer: Any = get.ark_serialize(vm, value, *lists, defaultTransfer, defaultCloneShared)
        data = SerializationData()
        data._pointer = ffi.gc(pointer, lib.ark_delete_serialization)
        return data

    @staticmethod
    def DeserializeValue(vm: VM, data: SerializationData) -> Any:
        """Make the value again: any number of times, but only once if a buffer was moved."""
        if (pointer := _checked(data)._pointer) is None:
            raise ValueError("the serialization data was deleted")
        return make.napi_deserialize(vm, pointer)

    @staticmethod
    def DeleteSerializationData(data: SerializationData) -> None:
        """Free it now. Later calls do nothing."""
        _checked(data)._pointer = None

    @staticmethod
    def ThrowException(vm: VM, error: object) -> None:
        """Make a value or a Python exception pending. A callback can simply raise instead."""
        if isinstance(error, BaseException):
            bridge(vm, _native.throw, error)
        else:
            call.napi_throw(vm, error)

    @staticmethod
    def HasPendingException(vm: VM) -> bool:
        return get.napi_is_exception_pending(vm)

    @staticmethod
    def GetUncaughtException(vm: VM) -> Any:
        """The pending exception, or None."""
        return make.ark_peek_exception(vm)

    @staticmethod
    def GetAndClearUncaughtException(vm: VM) -> Any:
        """Take the pending exception, or None."""
        if not JSNApi.HasPendingException(vm):
            return None
        return make.napi_get_and_clear_last_exception(vm)


class TryCatch:
    """A view of the exception that `JSNApi.ThrowException` or your own C has left pending.

    The methods of this package leave none: they raise.
    """

    def __init__(self, vm: VM) -> None:
        self._vm = vm

    def HasCaught(self) -> bool:
        return JSNApi.HasPendingException(self._vm)

    def GetException(self) -> Any:
        return JSNApi.GetUncaughtException(self._vm)

    def GetAndClearException(self) -> Any:
        return JSNApi.GetAndClearUncaughtException(self._vm)

    def ClearException(self) -> None:
        self.GetAndClearException()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """As upstream, it clears nothing."""


def _error_maker(name: str) -> "staticmethod[[VM, object], ObjectRef]":
    def create(vm: VM, message: object) -> ObjectRef:
        return ObjectRef.Cast(getattr(make, name)(vm, JSValueRef.Hole(vm), message))

    return staticmethod(create)


class Exception:
    """Makes error objects, without throwing them."""

    Error = _error_maker("napi_create_error")
    TypeError = _error_maker("napi_create_type_error")
    RangeError = _error_maker("napi_create_range_error")
    SyntaxError = _error_maker("node_api_create_syntax_error")


class JSON:
    """ECMAScript's JSON. `napi_py.ason` parses into shared objects."""

    @staticmethod
    def Parse(vm: VM, text: object) -> Any:
        """Build local objects."""
        options = {"return_type": lib.ark_ason_return_local}
        return make.ark_ason_parse_string(vm, text, [options])

    @staticmethod
    def Stringify(vm: VM, value: object) -> Any:
        """A `StringRef`, or `undefined` for a value that JSON leaves out."""
        options = {"dialect": lib.ark_ason_dialect_json}
        return make.ark_ason_stringify(vm, value, [options])
