"""Python objects that heap objects need. The heap knows them by key only."""

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from ._shim import ffi, lib

#: Called as ``deleter(data)`` once its owner has been collected.
Deleter = Callable[[Any], object]
RELEASE = ffi.addressof(lib, "glue_release")
RELEASE_DATA = ffi.addressof(lib, "glue_release_data")


class Closures(dict[int, tuple[Callable[..., object], object]]):
    """The callables of one VM, each with its data. They end with the VM."""

    def __init__(self) -> None:
        #: The keys of those whose functions are shared.
        self.sendable: set[int] = set()


class Finalizer:
    """Calls a deleter when dropped, so that its errors are reported like those of `__del__`."""

    def __init__(self, deleter: Deleter | None, data: object, memory: object = None) -> None:
        if deleter is not None and not callable(deleter):
            raise TypeError(f"a deleter must be callable or None, not {type(deleter).__name__}")
        self.deleter, self.data, self.memory = deleter, data, memory

    def __del__(self) -> None:
        self.memory = None  # first, so that the deleter can close what exported it
        if deleter := getattr(self, "deleter", None):
            deleter(self.data)


class Kept(NamedTuple):
    finalizer: Finalizer
    closures: "weakref.ref[Closures] | None"


kept: dict[int, Kept] = {}
#: Those of shared functions that have outlived a VM which nobody closed.
_inherited = Closures()


class Keeper:
    """Keeps objects until the heap object that the block makes is collected.

    Pass `hint` with `RELEASE`. If the block fails, nothing is kept or deleted.
    """

    def __init__(self) -> None:
        self._keys: list[int] = []

    def __enter__(self) -> "Keeper":
        release_collected()
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is not None:
            for key in self._keys:
                cancel(key)

    def hint(self, deleter: Deleter | None, data: object, memory: object = None) -> Any:
        """Keep `data` for its deleter, and the object that owns the native `memory`."""
        return ffi.cast("void *", self._keep(Kept(Finalizer(deleter, data, memory), None)))

    def closure(
        self,
        closures: Closures,
        callback: object,
        sendable: bool,
        deleter: Deleter | None,
        data: object,
    ) -> Any:
        """Keep a callable in its VM's `closures`. The result is both its data and its hint."""
        if not callable(callback):
            raise TypeError(f"a callback must be callable, not {type(callback).__name__}")
        finalizer = Finalizer(deleter, None if deleter is None else data)
        key = self._keep(Kept(finalizer, weakref.ref(closures)))
        closures[key] = callback, data
        if sendable:
            closures.sendable.add(key)
        return ffi.cast("void *", key)

    def _keep(self, entry: Kept) -> int:
        key: int = lib.glue_new_key()
        self._keys.append(key)
        kept[key] = entry
        return key


def closures_of(key: int) -> Closures | None:
    """The table that holds the callable with this key, while its VM is open."""
    entry = kept.get(key)
    closures = entry and entry.closures and entry.closures()
    return closures if closures and key in closures else None


def cancel(key: int) -> None:
    """Let go of what the key keeps, without running its deleter."""
    if entry := kept.get(key):
        entry.finalizer.deleter = None
        _release(key)


def bequeath_sendable(closures: Closures) -> None:
    """Keep the callables of shared functions until those are collected."""
    for key in list(closures.sendable):
        if (entry := kept.get(key)) and (closure := closures.get(key)):
            _inherited[key] = closure
            kept[key] = entry._replace(closures=weakref.ref(_inherited))
            closures.pop(key, None)


def release_closures(closures: Closures) -> None:
    for key in list(closures):
        _release(key)
    closures.clear()


def release_collected() -> None:
    """Let go of what belonged to heap objects that have died, and run their deleters."""
    node = lib.glue_take_released()
    while node:
        done, key, node = node, node.key, node.next
        lib.glue_free(done)
        _release(key)


def _release(key: int) -> None:
    if closures := closures_of(key):
        closures.pop(key, None)
        closures.sendable.discard(key)
    kept.pop(key, None)
