"""Sendable objects: one typed heap that every thread and interpreter shares."""

TYPE_CHECKING = False  # importing `typing` would cost more than all the rest
if TYPE_CHECKING:
    from . import ason as ason
    from . import atomic as atomic
    from . import gc as gc
    from ._addons.loading import load as load
    from ._addons.stand_ins import stand_in as stand_in
    from ._addons.values import BigInt as BigInt
    from ._addons.values import global_object as global_object
    from ._array import SendableArray as SendableArray
    from ._bit_vector import BitVector as BitVector
    from ._buffers import BigInt64Array as BigInt64Array
    from ._buffers import BigUint64Array as BigUint64Array
    from ._buffers import Float32Array as Float32Array
    from ._buffers import Float64Array as Float64Array
    from ._buffers import Int8Array as Int8Array
    from ._buffers import Int16Array as Int16Array
    from ._buffers import Int32Array as Int32Array
    from ._buffers import SendableArrayBuffer as SendableArrayBuffer
    from ._buffers import TypedArray as TypedArray
    from ._buffers import Uint8Array as Uint8Array
    from ._buffers import Uint8ClampedArray as Uint8ClampedArray
    from ._buffers import Uint16Array as Uint16Array
    from ._buffers import Uint32Array as Uint32Array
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
    from ._functions import SendableEnv as SendableEnv
    from ._functions import sendable as sendable
    from ._locks import Condition as Condition
    from ._locks import Lock as Lock
    from ._loop import Promise as Promise
    from ._loop import run_event_loop as run_event_loop
    from ._maps import ConcurrentMap as ConcurrentMap
    from ._maps import SendableMap as SendableMap
    from ._maps import SendableSet as SendableSet
    from ._methods import methods_of as methods_of
    from ._native import UNDEFINED as UNDEFINED
    from ._native import is_sendable as is_sendable
    from ._native import same as same
    from ._objects import PlainObject as PlainObject
    from ._pool.crew import BrokenTaskPool as BrokenTaskPool
    from ._pool.executor import TaskPool as TaskPool
    from ._pool.failure import TaskError as TaskError
    from ._pool.failure import WorkerTraceback as WorkerTraceback
    from ._sendable import Sendable as Sendable
    from ._shared_module import shared_module as shared_module
    from ._snapshot import Snapshot as Snapshot
    from ._snapshot import by_value as by_value
    from ._snapshot import from_snapshot as from_snapshot
    from ._waiting import join_asyncio as join_asyncio

#: The module of each public name, imported on first use. A submodule is its own.
_EXPORTS = {
    "BigInt": "_addons.values",
    "BigInt64Array": "_buffers",
    "BigUint64Array": "_buffers",
    "BitVector": "_bit_vector",
    "BrokenTaskPool": "_pool.crew",
    "Channel": "_channel",
    "ClosedError": "_errors",
    "ConcurrentMap": "_maps",
    "ConcurrentModificationError": "_errors",
    "Condition": "_locks",
    "DeadlockError": "_errors",
    "Error": "_errors",
    "FieldTypeError": "_errors",
    "Float32Array": "_buffers",
    "Float64Array": "_buffers",
    "FrozenError": "_errors",
    "Int16Array": "_buffers",
    "Int32Array": "_buffers",
    "Int8Array": "_buffers",
    "LayoutError": "_errors",
    "Lock": "_locks",
    "OutOfMemoryError": "_errors",
    "PlainObject": "_objects",
    "Priority": "_channel",
    "Promise": "_loop",
    "Sendable": "_sendable",
    "SendableArray": "_array",
    "SendableArrayBuffer": "_buffers",
    "SendableEnv": "_functions",
    "SendableMap": "_maps",
    "SendableSet": "_maps",
    "Snapshot": "_snapshot",
    "StackOverflowError": "_errors",
    "StaleHandleError": "_errors",
    "TaskError": "_pool.failure",
    "TaskPool": "_pool.executor",
    "TypedArray": "_buffers",
    "UNDEFINED": "_native",
    "Uint16Array": "_buffers",
    "Uint32Array": "_buffers",
    "Uint8Array": "_buffers",
    "Uint8ClampedArray": "_buffers",
    "WaitTimeoutError": "_errors",
    "WorkerTraceback": "_pool.failure",
    "ason": "ason",
    "atomic": "atomic",
    "by_value": "_snapshot",
    "field": "_declarations",
    "freeze": "_deep",
    "from_snapshot": "_snapshot",
    "gc": "gc",
    "global_object": "_addons.values",
    "is_frozen": "_deep",
    "is_sendable": "_native",
    "join_asyncio": "_waiting",
    "load": "_addons.loading",
    "methods_of": "_methods",
    "run_event_loop": "_loop",
    "same": "_native",
    "sendable": "_functions",
    "share": "_deep",
    "shared_module": "_shared_module",
    "stand_in": "_addons.stand_ins",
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
