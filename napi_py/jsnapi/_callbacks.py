"""Python callables as the bodies of native functions. The extension runs them."""

import types
from collections.abc import Callable
from typing import Any

from .. import _native
from .._native import JsiRuntimeCallInfo as JsiRuntimeCallInfo
from ._checked import address_of, local_classes, make
from ._kept import RELEASE, Deleter, Keeper, kept
from ._shim import ffi, lib
from ._values import JSValueRef
from ._vm import VM, open_vms

_CALLBACK = ffi.typeof("napi_callback")
CALL = ffi.cast(
    _CALLBACK,
    _native.jsnapi_start(
        local_classes,
        ffi.cast,
        *map(ffi.typeof, ("napi_value", "uintptr_t")),
        kept,
        open_vms,
        VM._of_callback,
        address_of(ffi.addressof(lib, "glue_classify")),
    ),
)
# The heap may still use the memory that `kept` holds after Python has ended.
lib.glue_keep_for_good(id(kept))

#: Returns a `JSValueRef` or a sendable Python value. None gives `undefined`.
Callback = Callable[[JsiRuntimeCallInfo], object]
#: A constructor, method, getter or setter: a `Callback`, or a ``@sendable`` function of ``self``.
Member = Callable[..., object]


def native_body(
    vm: VM, keeper: Keeper, callback: object, sendable: bool, deleter: Deleter | None, data: object
) -> tuple[object, ...]:
    """The members of an ``ark_native_body`` that runs `callback`."""
    vm._check_usable()
    key = keeper.closure(vm._closures, callback, sendable, deleter, data)
    return CALL, key, RELEASE, key


def member_body(
    vm: VM, keeper: Keeper, member: object, sendable: bool, deleter: Deleter | None, data: object
) -> tuple[object, ...]:
    """Likewise, but a sendable function gets ``this`` and the arguments, as Python values."""
    if not isinstance(member, types.FunctionType) or "__sendable_env__" not in vars(member):
        return native_body(vm, keeper, member, sendable, deleter, data)
    body, root = _native.sendable_method_body(member)
    return ffi.cast(_CALLBACK, body), ffi.cast("void *", root), RELEASE, keeper.hint(deleter, data)


def new_function(
    vm: VM,
    callback: object,
    sendable: bool,
    deleter: Deleter | None,
    data: object,
    make_body: Callable[..., tuple[object, ...]] = native_body,
) -> Any:
    """A `FunctionRef`."""
    with Keeper() as keeper:
        members = make_body(vm, keeper, callback, sendable, deleter, data)
        body = ffi.new("ark_native_body *", members)
        return make.ark_create_function(vm, JSValueRef.Hole(vm), body, sendable)
