"""Lifetimes: scopes of local handles, and references that outlast them."""

import sys
from collections.abc import Callable
from typing import Any, Generic, NoReturn, Self, TypeVar

from .. import _native
from ._checked import Local, address_of, call, get, make, to_handle
from ._kept import RELEASE_DATA, Deleter, Keeper, cancel
from ._shim import ffi, lib
from ._values import JSValueRef
from ._vm import VM

T = TypeVar("T", bound=JSValueRef)


class LocalScope:
    """Owns the handles that are made while it is the innermost scope. It opens at once."""

    __slots__ = ("_scope", "_vm")

    _open: Any = staticmethod(get.napi_open_handle_scope)
    _close: Any = staticmethod(call.napi_close_handle_scope)

    def __init__(self, vm: VM) -> None:
        self._vm = vm
        self._scope: Any = self._open(vm)

    def close(self) -> None:
        """End the scope's handles. Only the innermost scope can close. Later calls do nothing."""
        if self._scope is not None and self._vm._thread is not None:
            self._close(self._vm, self._scope)
        self._scope = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, error: object, traceback: object) -> None:
        self.close()


class EscapeLocalScope(LocalScope):
    """A scope that can hand one value to the scope around it."""

    __slots__ = ()

    _open = staticmethod(get.napi_open_escapable_handle_scope)
    _close = staticmethod(call.napi_close_escapable_handle_scope)

    def Escape(self, value: T) -> T:
        """Return a handle that outlives this scope. It works once."""
        if self._scope is None:
            raise RuntimeError("cannot escape from a scope that is closed")
        return make.napi_escape_handle(self._vm, self._scope, value)


class Global(Generic[T]):
    """Holds a value of one VM across scopes, until it is freed or dropped, or the VM closes."""

    _reference: Any = None
    _callback_key = 0

    def __init__(self, vm: VM, value: "T | Global[T] | object") -> None:
        if isinstance(value, Global):
            value = value.ToLocal(vm) or JSValueRef.Hole(vm)
        self._vm, self._weak = vm, False
        if vm._dropped_references:
            vm._delete_dropped_references()
        if not isinstance(value, Local) or value.handle:
            self._reference = get.ark_ohos_create_reference(vm, value, 1)
            if _native.is_tracking_references():
                _native.record_origin(address_of(self._reference), vm._address)

    def ToLocal(self, vm: VM | None = None) -> T | None:
        """A new local handle; None once it was freed, or was weak and its value has died."""
        if not self._reference:
            return None
        value: T | None = make.napi_get_reference_value(self._vm, self._reference)
        if value is not None and vm is not None:
            to_handle(vm, value)
        return value

    def IsEmpty(self) -> bool:
        return not self._reference

    def GetEcmaVM(self) -> VM:
        return self._vm

    def IsWeak(self) -> bool:
        return self._weak

    def SetWeak(self) -> None:
        """Stop keeping the value alive."""
        if self._reference and not self._weak:
            get.napi_reference_unref(self._vm, self._reference)
            self._weak = True

    def SetWeakCallback(self, data: object, callback: Deleter) -> None:
        """`SetWeak`, and call ``callback(data)`` once the value has died or the VM closes.

        `ClearWeak`, freeing and dropping this `Global` cancel the call.
        """
        self.SetWeak()
        if not self._reference:
            return
        with Keeper() as keeper:
            key = keeper.hint(callback, data)
            call.ark_watch_reference(self._vm, self._reference, RELEASE_DATA, key)
        cancel(self._callback_key)
        self._callback_key = address_of(key)

    def ClearWeak(self) -> None:
        """Keep the value alive again, if it still is."""
        if self._reference and self._weak:
            self._weak = not get.napi_reference_ref(self._vm, self._reference)
            cancel(self._callback_key)

    def FreeGlobalHandleAddr(self) -> None:
        """Let go of the value. Later calls do nothing."""
        if self._reference and not self._vm.closed:
            call.napi_delete_reference(self._vm, self._reference)
        self._reference = None
        if self._callback_key:
            cancel(self._callback_key)

    close = FreeGlobalHandleAddr

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        if self._reference and not is_finalizing():
            # This may be any thread, so the VM's own does the deleting.
            cancel(self._callback_key)
            self._vm._dropped_references.append(self._reference)

    def __copy__(self) -> "Global[T]":
        with LocalScope(self._vm):
            return Global(self._vm, self)

    def __reduce__(self) -> NoReturn:
        raise TypeError("cannot pickle a Global")


class SendableGlobal(Generic[T]):
    """Holds a sendable value for every VM and thread, until it is freed or dropped."""

    def __init__(self, vm: VM | None = None, value: "T | object" = None) -> None:
        # The last user releases the root, so freeing may race with `ToLocal` on another thread.
        self._root: Any = None
        if vm is not None:
            local = JSValueRef.from_python(vm, value)
            if not local.IsSendable(vm):
                raise TypeError("Cannot create a sendable reference with a non-sendable variable.")
            root: Any = get.ark_root_create(vm, local)
            self._root = ffi.gc(root, lib.ark_root_release)
            if _native.is_tracking_references():
                _native.record_origin(address_of(root))

    def ToLocal(self, vm: VM) -> T | None:
        """A local handle in `vm`, or None once it was freed."""
        root = self._root
        return None if root is None else make.ark_root_get_value(vm, root)

    def IsEmpty(self) -> bool:
        return self._root is None

    def FreeSendableGlobalHandleAddr(self, vm: VM | None = None) -> None:
        """Let go of the value, from any thread. Later calls do nothing."""
        self._root = None

    close = FreeSendableGlobalHandleAddr

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
