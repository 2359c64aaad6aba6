"""Sendable objects: one typed heap that every thread and interpreter shares."""

TYPE_CHECKING = False  # importing `typing` would cost more than all the rest
if TYPE_CHECKING:
    from . import ason as ason
    from . import gc as gc
    from ._array import SendableArray as SendableArray
    from ._channel import Channel as Channel
    from ._channel import Priority as Priority
    from ._declarations import field as field
    from ._deep import freeze as freeze
    from ._deep import is_frozen as is_frozen
    from ._deep import share as share
    from ._deep import unshare as unshare
    from ._errors import ClosedError as ClosedError
    from ._errors import ConcurrentModificationError as ConcurrentModificationError
    from ._errors import DeadlockError as DeadlockError
    from ._errors import Error as Error
    from ._errors import FieldTypeError as FieldTypeError
    from ._errors import FrozenError as FrozenError
    from ._errors import LayoutError as LayoutError
    from ._errors import OutOfMemoryError as OutOfMemoryError
    from ._errors import StackOverflowError as StackOverflowError
    from ._errors import StaleHandleError as StaleHandleError
    from ._errors import WaitTimeoutError as WaitTimeoutError
    from ._locks import Condition as Condition
    from ._locks import Lock as Lock
    from ._loop import Promise as Promise
    from ._loop import run_event_loop as run_event_loop
    from ._maps import ConcurrentMap as ConcurrentMap
    from ._maps import SendableMap as SendableMap
    from ._maps import SendableSet as SendableSet
    from ._native import UNDEFINED as UNDEFINED
    from ._native import is_sendable as is_sendable
    from ._native import same as same
    from ._objects import PlainObject as PlainObject
    from ._sendable import Sendable as Sendable
    from ._shared_module import shared_module as shared_module
    from ._snapshot import Snapshot as Snapshot
    from ._snapshot import by_value as by_value
    from ._snapshot import from_snapshot as from_snapshot
    from ._waiting import join_asyncio as join_asyncio

#: The module of each public name, imported on first use. A submodule is its own.
_EXPORTS = {
    "Channel": "_channel",
    "ClosedError": "_errors",
    "ConcurrentMap": "_maps",
    "ConcurrentModificationError": "_errors",
    "Condition": "_locks",
    "DeadlockError": "_errors",
    "Error": "_errors",
    "FieldTypeError": "_errors",
    "FrozenError": "_errors",
    "LayoutError": "_errors",
    "Lock": "_locks",
    "OutOfMemoryError": "_errors",
    "PlainObject": "_objects",
    "Priority": "_channel",
    "Promise": "_loop",
    "Sendable": "_sendable",
    "SendableArray": "_array",
    "SendableMap": "_maps",
    "SendableSet": "_maps",
    "Snapshot": "_snapshot",
    "StackOverflowError": "_errors",
    "StaleHandleError": "_errors",
    "UNDEFINED": "_native",
    "WaitTimeoutError": "_errors",
    "ason": "ason",
    "by_value": "_snapshot",
    "field": "_declarations",
    "freeze": "_deep",
    "from_snapshot": "_snapshot",
    "gc": "gc",
    "is_frozen": "_deep",
    "is_sendable": "_native",
    "join_asyncio": "_waiting",
    "run_event_loop": "_loop",
    "same": "_native",
    "share": "_deep",
    "shared_module": "_shared_module",
    "unshare": "_deep",
}

if not TYPE_CHECKING:
    __all__ = list(_EXPORTS)

    def __getattr__(name: str) -> object:
        if name not in _EXPORTS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = __import__(f"{__name__}.{_EXPORTS[name]}", fromlist=["__name__"])
        value = globals()[name] = module if name == _EXPORTS[name] else getattr(module, name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *_EXPORTS})
