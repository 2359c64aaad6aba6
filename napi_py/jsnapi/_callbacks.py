"""Python callables as the bodies of native functions."""

from collections.abc import Callable
from typing import Any

from .._errors import StaleHandleError
from ._kept import RELEASE, Deleter, Keeper, closures_of, kept
from ._shim import ffi, lib
from ._values import JSValueRef
from ._vm import SIZE, VALUE, VM, address_of

CALL = ffi.addressof(lib, "glue_call")
_INFO = ffi.typeof("napi_callback_info")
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
        count = ffi.new(SIZE)
        self._read(count, ffi.NULL)
        return int(count[0])

    def GetCallArgRef(self, index: int) -> Any:
        """An argument, or None past the end."""
        if not 0 <= index < self.GetArgsNumber():
            return None
        return self._vm._make(lib.ark_get_argument, self._info, index)

    def GetThisRef(self) -> Any:
        this = ffi.new(VALUE)
        self._read(ffi.NULL, this)
        return self._vm._wrap(this[0])

    def GetFunctionRef(self) -> Any:
        return self._vm._make(lib.ark_get_callee, self._info)

    def GetNewTargetRef(self) -> Any:
        """The class being constructed, or `undefined` in a plain call."""
        return self._vm._make(lib.napi_get_new_target, self._info) or JSValueRef.Undefined(self._vm)

    def _read(self, count: Any, this: Any) -> None:
        self._vm._call(lib.napi_get_cb_info, self._info, count, ffi.NULL, this, ffi.NULL)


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
    with Keeper() as keeper:
        body = ffi.new("ark_native_body *", native_body(vm, keeper, callback, deleter, data))
        return vm._get(lib.ark_create_function, VALUE, ffi.NULL, body, sendable)


def _dispatch(env: int, info: int, key: int) -> int:
    closures = closures_of(key)
    entry = closures and closures.get(key)
    if closures is None or not entry:
        raise StaleHandleError("cannot call a Python function whose VM is closed")
    callback, data = entry
    vm, is_lent = VM._of_callback(env, closures)
    call = JsiRuntimeCallInfo(vm, ffi.cast(_INFO, info), data)
    try:
        result = callback(call)
        return 0 if result is None else address_of(vm._raw(result))
    finally:
        call._info = _ENDED  # a later call may get the same address
        if is_lent:
            vm._end()


# The glue holds `kept` for good: the heap may still use its memory after Python has ended.
_handlers = (_dispatch, kept)
lib.glue_start(id(_handlers))
