"""The VM: an env, and the Python callables that belong to it."""

import sys
import threading
import weakref
from collections.abc import Callable
from typing import Any, NoReturn, Self

from .. import _native
from .._core.errors import StaleHandleError
from ._checked import RESULT_TYPES, address_of, bridge, call
from ._kept import Closures, bequeath_sendable, release_closures, release_collected
from ._shim import ffi, lib

open_vms: dict[int, "weakref.ref[VM]"] = {}
_this_thread = threading.local()


class VM(_native.VMBase):
    """An env of its own over the process's heap, for the thread that made it.

    Closing it ends its handles, its local objects and its Python callbacks. Shared objects that are
    held elsewhere live on. If it is only dropped, so do the callbacks of shared functions.
    """

    _env: Any
    _thread: int | None
    _calls: int
    _address: int
    _owns_env = False
    _owns_closures = True

    def __new__(cls, *_: object, **__: object) -> Self:
        vm = super().__new__(cls)
        # Not defaults on the class, which would slow each use of them.
        vm._env, vm._address, vm._thread, vm._calls = ffi.NULL, 0, None, 0
        return vm

    def __init__(self) -> None:
        env = ffi.new("napi_env *")
        if self._env:
            raise RuntimeError("this VM is already open")
        if lib.napi_create_ark_runtime(env) != lib.napi_ok:
            raise MemoryError("no memory for a new VM")
        self._adopt(address_of(env[0]), Closures())
        self._owns_env = True
        open_vms[self._address] = weakref.ref(self)

    @classmethod
    def current(cls) -> "VM":
        """The VM over the env that `napi_py`'s proxies use on this thread."""
        lease: _ThreadLease | None = getattr(_this_thread, "lease", None)
        if lease is None or lease.vm.closed:
            lease = _this_thread.lease = _ThreadLease(cls.from_env(_native.current_env()))
            open_vms[lease.vm._address] = weakref.ref(lease.vm)
        return lease.vm

    @classmethod
    def from_env(cls, env: Any) -> Self:
        """Use a ``napi_env`` (a cffi pointer or an int) that C code owns.

        Like `lib`, this trusts its caller: close the VM before the env ends.
        """
        if not (address := address_of(env)):
            raise ValueError("the env is NULL")
        vm = cls.__new__(cls)
        vm._adopt(address, Closures())
        return vm

    @classmethod
    def _of_callback(cls, address: int, closures: Closures) -> "tuple[VM, bool]":
        """The VM for a callback's env that has none open, and whether it ends with that call."""
        if address == _native.current_env():
            return cls.current(), False
        vm = cls.__new__(cls)
        vm._adopt(address, closures)
        vm._owns_closures = False
        return vm, True

    def _adopt(self, address: int, closures: Closures) -> None:
        self._address, self._closures = address, closures
        self._outputs: list[Any] = [None] * len(RESULT_TYPES)
        self._dropped_references: list[Any] = []
        self._set_user(ffi.cast("napi_env", address), _native.thread_id())

    def _set_user(self, env: Any, thread: int | None) -> None:
        self._env, self._thread = env, thread
        self._bind(self._address, thread or 0)

    @property
    def closed(self) -> bool:
        return self._thread is None

    @property
    def env(self) -> Any:
        """The ``napi_env``, as a cffi pointer for `lib` or your own C. It ends with the VM."""
        self._check_usable()
        return self._env

    @property
    def address(self) -> int:
        """The ``napi_env`` as an int, for `ctypes`."""
        return address_of(self.env)

    def check(self, status: int) -> None:
        """Raise the exception for the status that a call with `env` has just returned."""
        if status:
            bridge(self, _native.raise_status, status)

    def close(self) -> None:
        """End the VM. Later calls do nothing."""
        if self.closed:
            return
        self._check_usable()
        if self._calls or self._native_calls:
            raise RuntimeError("cannot close a VM during one of its own calls")
        self._end()

    def _end(self) -> None:
        env, owned, thread = self._env, self._owns_env, self._thread
        # First, because ending runs code that may use or close the VM again.
        self._set_user(ffi.NULL, None)
        self._owns_env = False
        if thread is None:
            return
        if (reference := open_vms.get(self._address)) and reference() in (self, None):
            open_vms.pop(self._address, None)
        if not owned:
            while self._dropped_references:
                lib.napi_delete_reference(env, self._dropped_references.pop())
        elif lib.napi_destroy_ark_runtime(ffi.new("napi_env *", env)) != lib.napi_ok:
            self._set_user(env, thread)
            self._owns_env = True
            open_vms[self._address] = weakref.ref(self)
            raise RuntimeError("cannot close a VM during one of its own callbacks")
        if self._owns_closures:
            release_closures(self._closures)
            release_collected()

    def __enter__(self) -> Self:
        self._check_usable()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        # At exit this module's names may be gone. After a fork, a lost thread may be in mid-call.
        if is_finalizing() or getattr(self, "_calls", True) or self._native_calls:
            self._env, self._thread = None, None
            self._bind(0, 0)
            return
        if self._thread is not None and self._owns_closures:
            bequeath_sendable(self._closures)
        if not self._owns_env:
            self._env = ffi.NULL  # it may have ended, or be in use on another thread
        self._end()

    def __reduce__(self) -> NoReturn:
        raise TypeError("cannot copy or pickle a VM")

    def __repr__(self) -> str:
        return "<VM (closed)>" if self.closed else f"<VM {self._address:#x}>"

    def _check_usable(self) -> None:
        if self._thread is None:
            raise StaleHandleError("the VM is closed")
        if not _native.use_env(self._address, self._thread):
            raise RuntimeError("the VM belongs to another thread: make one VM per thread")

    def _check_twin(self, other: "VM") -> None:
        """Only another VM over the same env may share its handles."""
        if other.closed:
            raise StaleHandleError("the handle's VM is closed")
        if other._address != self._address:
            raise StaleHandleError(
                "the handle belongs to another VM: pass it through a SendableGlobal"
            )

    def _delete_dropped_references(self) -> None:
        self._check_usable()
        while self._dropped_references:
            call.napi_delete_reference(self, self._dropped_references.pop())


class _ThreadLease:
    """Closes a thread's `VM.current` when the thread ends, and its env with it."""

    def __init__(self, vm: VM) -> None:
        self.vm = vm

    def __del__(self) -> None:
        self.vm.__del__()
