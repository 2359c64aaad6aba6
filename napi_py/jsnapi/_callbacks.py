"""Python callables as the bodies of native functions."""

import sys
from collections.abc import Callable
from typing import Any

from .. import _native
from .._core.errors import StaleHandleError
from ._checked import address_of, call, make, to_handle, wrap
from ._kept import RELEASE, Deleter, Keeper, closures_of, kept
from ._shim import ffi, lib
from ._values import JSValueRef, PrimitiveRef
from ._vm import VM

CALL = ffi.addressof(lib, "glue_call")
_INFO, _SIZE, _VALUE = map(ffi.typeof, ("napi_callback_info", "size_t *", "napi_value *"))
_NULL = ffi.NULL
_ENDED = ffi.cast(_INFO, 1)


class JsiRuntimeCallInfo:
    """What a callback was called with. It ends when the callback returns."""

    __slots__ = ("_data", "_info", "_vm")

    def __init__(self, vm: VM, info: Any, data: object) -> None:
        self._vm, self._info, self._data = vm, info, data

    def GetVM(self) -> VM:
        """The caller's VM. For a Sendable function it need not be the one that made it."""
        return self._vm

    def GetData(self) -> Any:
        return self._data

    def GetArgsNumber(self) -> int:
        count = ffi.new(_SIZE)
        call.napi_get_cb_info(self._vm, self._info, count, _NULL, _NULL, _NULL)
        return int(count[0])

    def GetCallArgRef(self, index: int) -> Any:
        """An argument, or None past the end."""
        if not 0 <= index <= sys.maxsize:
            return None
        value: JSValueRef = make.ark_get_argument(self._vm, self._info, index)
        # Past the end it is `undefined`.
        return None if type(value) is PrimitiveRef and index >= self.GetArgsNumber() else value

    def GetThisRef(self) -> Any:
        this = ffi.new(_VALUE)
        call.napi_get_cb_info(self._vm, self._info, _NULL, _NULL, this, _NULL)
        return wrap(self._vm, this[0])

    def GetFunctionRef(self) -> Any:
        return make.ark_get_callee(self._vm, self._info)

    def GetNewTargetRef(self) -> Any:
        """The class being constructed, or `undefined` in a plain call."""
        return make.napi_get_new_target(self._vm, self._info) or JSValueRef.Undefined(self._vm)


#: Returns a `JSValueRef` or a sendable Python value. None gives `undefined`.
Callback = Callable[[JsiRuntimeCallInfo], object]


def native_body(
    vm: VM, keeper: Keeper, callback: object, deleter: Deleter | None, data: object
) -> tuple[object, ...]:
    """The members of an ``ark_native_body`` that runs `callback`."""
    vm._check_usable()
    key = keeper.closure(vm._closures, callback, deleter, data)
    return CALL, key, RELEASE, key


def new_function(
    vm: VM, callback: object, sendable: bool, deleter: Deleter | None, data: object
) -> Any:
    """A `FunctionRef`."""
    with Keeper() as keeper:
        body = ffi.new("ark_native_body *", native_body(vm, keeper, callback, deleter, data))
        return make.ark_create_function(vm, JSValueRef.Hole(vm), body, sendable)


def _dispatch(env: int, info: int, key: int) -> int:
    _native.note_callback(env)
    closures = closures_of(key)
    if closures is None or (entry := closures.get(key)) is None:
        raise StaleHandleError("cannot call a Python function whose VM is closed")
    callback, data = entry
    vm, is_temporary = VM._of_callback(env, closures)
    call_info = JsiRuntimeCallInfo(vm, ffi.cast(_INFO, info), data)
    try:
        result = callback(call_info)
        return 0 if result is None else address_of(to_handle(vm, result))
    finally:
        call_info._info = _ENDED  # a later call may get the same address
        if is_temporary:
            vm._end()


# The glue holds `kept` for good: the heap may still use its memory after Python has ended.
_handlers = (_dispatch, kept)
lib.glue_start(id(_handlers))
