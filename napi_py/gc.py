"""The collector of the shared heap, which is separate from Python's own, and the leak finders."""

from __future__ import annotations

import contextlib
import itertools
import os
import sys
from collections.abc import Iterator
from typing import NamedTuple

from . import _native
from .jit import _startup

__all__ = [
    "Census",
    "Handles",
    "Path",
    "Stalls",
    "Stats",
    "Step",
    "Usage",
    "census",
    "collect",
    "path_to",
    "path_to_instance",
    "set_growth",
    "set_limit",
    "set_threads",
    "stalls",
    "stats",
    "step",
    "suspended",
    "track_references",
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
    #: A pause stops every thread's use of the heap. This is the last collection's longest.
    last_pause: float
    max_pause: float
    total_pause: float


class Stalls(NamedTuple):
    """The times, in seconds, for which the collector has held up threads that did not ask it to."""

    occurrences: int
    longest: float
    #: Summed over all threads.
    total: float
    #: The longest that held up all threads at once.
    longest_pause: float


_AUTOMATIC, _MOST_THREADS, _MOST_GROWTH = -1, 64, 1000


def collect() -> None:
    """Free all that is dead now, run the finalizers that are due and give spare memory back."""
    if (weak := sys.modules.get("napi_py._core.weak")) is not None:
        weak.sweep(even_if_suspended=True)
    _startup.release_leftovers()
    _native.gc_collect()


def stats() -> Stats:
    """The heap's figures. The live ones date from the last collection."""
    return Stats(*_native.gc_stats())


def set_limit(limit: int | None) -> None:
    """Cap the heap at `limit` bytes; None or 0 lifts the cap.

    A call that needs more, even after a collection, changes nothing and raises `MemoryError`.
    """
    _native.gc_set_limit(0 if limit is None else limit)


def stalls(*, reset: bool = False) -> Stalls:
    """The stalls since the last call with `reset`, or since the process began."""
    return Stalls(*_native.gc_stalls(bool(reset)))


def set_growth(factor: float) -> None:
    """Let the heap grow to `factor` times what is alive before a collection has ended.

    It is 1.75 by default. More means fewer collections. The heap may always grow by 8 MiB.
    """
    if not 1 < factor <= _MOST_GROWTH:
        raise ValueError(f"the factor must be above 1 and at most {_MOST_GROWTH}, not {factor}")
    _native.gc_set_growth(factor)


def set_threads(count: int | None) -> None:
    """Give the collector so many threads of its own. None, the default, takes up to four cores.

    With 0, threads that allocate do all its work, and an idle process keeps its memory.
    """
    if count is not None and not 0 <= count <= _MOST_THREADS:
        raise ValueError(f"the collector can have from 0 to {_MOST_THREADS} threads, not {count}")
    _native.gc_set_threads(_AUTOMATIC if count is None else count)


@contextlib.contextmanager
def suspended() -> Iterator[None]:
    """A block in which the collector holds up no thread of the process, and the heap just grows.

    It still works for `collect` and `step`, and at the heap's limit.
    """
    _native.gc_set_suspended(True)
    try:
        yield
    finally:
        _native.gc_set_suspended(False)


def step(seconds: float) -> bool:
    """Do the collector's work for about so long at most, as in a frame's spare time.

    True if nothing is left to do, in which case it has returned early.
    """
    return _native.gc_step(int(min(max(seconds, 0), 1e9) * 1e9))


class Usage(NamedTuple):
    """The live values of one class."""

    instances: int = 0
    #: Includes backing stores, but not the other values that the instances hold.
    bytes: int = 0
    #: The sizes that hosts have reported for wrapped pointers and external buffers.
    native_bytes: int = 0


class Handles(NamedTuple):
    """What one env holds."""

    local_handles: int
    open_scopes: int
    strong_references: int
    weak_references: int
    #: Scopes that a callback left open, closed for it when it returned.
    abandoned_scopes: int


class Census(NamedTuple):
    """What was alive at one moment. It prints as a table."""

    #: By class name, the most bytes first. The name of a local class starts with "local ".
    classes: dict[str, Usage]
    #: By the address of each env in the process, the oldest first.
    envs: dict[int, Handles]
    #: How many roots there are of each kind.
    roots: dict[str, int]

    def growth(self, earlier: Census) -> dict[str, Usage]:
        """What each class has gained since `earlier`, for those that have grown; most first."""
        gains = {
            name: Usage(*map(int.__sub__, usage, earlier.classes.get(name, Usage())))
            for name, usage in self.classes.items()
        }
        ranked = sorted(gains.items(), key=lambda item: -item[1].bytes - item[1].native_bytes)
        return {name: gain for name, gain in ranked if max(gain) > 0}

    def __str__(self) -> str:
        rows = (
            f"{usage.instances:12,} {usage.bytes:15,} {usage.native_bytes:15,}  {name}"
            for name, usage in self.classes.items()
        )
        return "\n".join([f"{'instances':>12} {'bytes':>15} {'native bytes':>15}  class", *rows])


class Step(NamedTuple):
    """One reference on a path."""

    #: ``.field``, ``[3]``, ``["key"]``, or something like ``<key>``. Empty at the root.
    edge: str
    #: The class of the value that it leads to.
    name: str


class Path(NamedTuple):
    """Why a value is alive. It prints as one line a step, with repeats folded."""

    #: The kind of root, such as "proxy" or "local handle".
    root: str
    #: The address of the env that has the root, or None for a root of the process.
    env: int | None
    steps: list[Step]

    @property
    def origin(self) -> str | None:
        """Where the root was made, as lines of text, if `track_references` was on then."""
        return getattr(self, "_origin", None)

    def __str__(self) -> str:
        lines = [self.root if self.env is None else f"{self.root} of env {self.env:#x}"]
        for step, run in itertools.groupby(self.steps):
            times = sum(1 for _ in run)
            line = f"{step.edge} -> {step.name}".lstrip()
            lines.append(line if times == 1 else f"{line} ({times:,} times)")
        if self.origin is not None:
            lines.append(f"the {self.root} was made at")
            lines += [f"  {line}" for line in self.origin.splitlines()]
        return "\n  ".join(lines)


class _TrackedPath(Path):
    """It is still three items, for those who unpack it."""

    _origin: str


_LOCAL = "local "


def census() -> Census:
    """Collect, and count the live values by class, the handles of each env and the roots."""
    _startup.release_leftovers()
    classes, envs, roots = _native.take_census()
    return Census(
        {_LOCAL * is_local + name: Usage(*usage) for name, is_local, *usage in classes},
        {address: Handles(*handles) for address, *handles in envs},
        dict(roots),
    )


def path_to(value: object) -> Path | None:
    """A shortest path from a root to a heap object, or None if only its proxy holds it."""
    return _path(_native.find_path(value))


def path_to_instance(cls: type | str) -> Path | None:
    """A shortest path to a typical instance of a class, or of a name in the census; None if none.

    That is the middle one by distance from the roots, so it is a leaked one if a leak holds most.
    """
    name = cls.__name__ if isinstance(cls, type) else cls
    if not isinstance(name, str):
        raise TypeError(f"expected a class or its name, not {type(cls).__name__}")
    return _path(_native.find_class_path(name.removeprefix(_LOCAL)))


def _path(found: tuple[str, int, list[tuple[str, str]], str] | None) -> Path | None:
    if found is None:
        return None
    root, env, steps, origin = found
    path = Path(root, env or None, list(map(Step._make, steps)))
    if origin:
        path = _TrackedPath(*path)
        path._origin = origin.rstrip("\n")
    return path


def track_references(enabled: bool = True) -> None:
    """From now on, record where each proxy and reference is made, for `Path.origin`.

    That is a line of Python, or a native stack. Turning it off drops the records.
    """
    _native.track_references(bool(enabled))


def write_snapshot(file: str | os.PathLike[str]) -> None:
    """Write the heap as a ``.heapsnapshot`` file, for the Memory panel of Chrome DevTools.

    It shows the heap's strings, so a new file is readable by its owner only.
    """
    _native.write_heap_snapshot(file)
