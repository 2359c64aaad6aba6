"""`JSNApi`, and the pending exception."""

import enum
from typing import Any, Self

from .. import _native
from ._kept import release_collected
from ._objects import ObjectRef
from ._shim import ffi, lib
from ._vm import BOOL, VM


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
        return ObjectRef.Cast(vm._make(lib.napi_get_global))

    @staticmethod
    def TriggerGC(vm: VM, gc_type: int = 0) -> None:
        """Collect the whole heap, whatever the type, and run the deleters that are due."""
        vm._delete_dropped_references()
        vm._call(lib.ark_gc_collect)
        release_collected()

    @staticmethod
    def ThrowException(vm: VM, error: object) -> None:
        """Make a value or a Python exception pending. A callback can simply raise instead."""
        if isinstance(error, BaseException):
            vm._bridge(_native.throw, error)
        else:
            vm._call(lib.napi_throw, vm._raw(error))

    @staticmethod
    def HasPendingException(vm: VM) -> bool:
        return bool(vm._get(lib.napi_is_exception_pending, BOOL))

    @staticmethod
    def GetUncaughtException(vm: VM) -> Any:
        """The pending exception, or None."""
        return vm._make(lib.ark_peek_exception)

    @staticmethod
    def GetAndClearUncaughtException(vm: VM) -> Any:
        """Take the pending exception, or None."""
        return vm._make(lib.ark_ohos_get_and_clear_last_exception)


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


def _error_maker(create: Any) -> "staticmethod[[VM, object], ObjectRef]":
    def make(vm: VM, message: object) -> ObjectRef:
        return ObjectRef.Cast(vm._make(create, ffi.NULL, vm._raw(message)))

    return staticmethod(make)


class Exception:
    """Makes error objects, without throwing them."""

    Error = _error_maker(lib.napi_create_error)
    TypeError = _error_maker(lib.napi_create_type_error)
    RangeError = _error_maker(lib.napi_create_range_error)
    SyntaxError = _error_maker(lib.node_api_create_syntax_error)


class JSON:
    """ECMAScript's JSON. `napi_py.ason` parses into shared objects."""

    @staticmethod
    def Parse(vm: VM, text: object) -> Any:
        """Build local objects."""
        options = {"return_type": lib.ark_ason_return_local}
        return vm._make(lib.ark_ason_parse_string, vm._raw(text), [options])

    @staticmethod
    def Stringify(vm: VM, value: object) -> Any:
        """A `StringRef`, or `undefined` for a value that JSON leaves out."""
        options = {"dialect": lib.ark_ason_dialect_json}
        return vm._make(lib.ark_ason_stringify, vm._raw(value), [options])
