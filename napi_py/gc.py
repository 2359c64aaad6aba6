"""The collector of the shared heap, which is separate from Python's own."""

from typing import NamedTuple

from . import _native
from ._core.leaks import (
    Census,
    Handles,
    Path,
    Step,
    Usage,
    census,
    path_to,
    path_to_instance,
    write_snapshot,
)

__all__ = [
    "Census",
    "Handles",
    "Path",
    "Stats",
    "Step",
    "Usage",
    "census",
    "collect",
    "path_to",
    "path_to_instance",
    "set_limit",
    "stats",
    "write_snapshot",
]


class Stats(NamedTuple):
    """The state of the process's heap. Sizes are in bytes and pauses in seconds."""

    collections: int
    #: What the last collection found alive; likewise `live_bytes`.
    live_objects: int
    live_bytes: int
    #: `live_bytes` and what has been allocated since. The limit applies to this.
    used_bytes: int
    #: Memory that the heap holds from the system.
    committed_bytes: int
    #: Native sizes that hosts have reported for live objects.
    native_bytes: int
    #: 0 if there is none.
    limit: int
    last_pause: float
    max_pause: float
    total_pause: float


def collect() -> None:
    """Collect now, run the finalizers that are due and give spare memory back to the system."""
    _native.gc_collect()


def stats() -> Stats:
    """The heap's figures. The live ones date from the last collection."""
    return Stats(*_native.gc_stats())


def set_limit(limit: int | None) -> None:
    """Cap the heap at `limit` bytes; None or 0 lifts the cap.

    A call that needs more, even after a collection, changes nothing and raises `MemoryError`.
    """
    _native.gc_set_limit(0 if limit is None else limit)
