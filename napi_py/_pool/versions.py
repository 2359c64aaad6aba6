"""Keeps a sub-interpreter from running another version of a module than its parent has."""

from __future__ import annotations

import contextlib
import importlib.machinery
import sys
from collections.abc import Iterator
from typing import Any

from .._containers.maps import ConcurrentMap
from .._core import origins

#: When the parent last imported or reloaded each module, by the fingerprint of its name.
ImportTimes = ConcurrentMap[int, float]
#: The key whose time changes with every import.
_LATEST = origins.UNKNOWN


@contextlib.contextmanager
def publishing_imports() -> Iterator[ImportTimes]:
    """For the parent. The times stay up to date until the block ends."""
    times = ImportTimes({_LATEST: 0.0})

    def publish(name: str, moment: float) -> None:
        times[origins.fingerprint(name)] = times[_LATEST] = moment

    origins.imports.listeners.append(publish)
    try:
        for name, moment in origins.imports.times.copy().items():
            if name in sys.modules:
                times.setdefault(origins.fingerprint(name), moment)
        yield times
    finally:
        origins.imports.listeners.remove(publish)


class VersionGuard:
    """A worker's first finder. It notes each module's version, since the file may change later."""

    def __init__(self, times: ImportTimes) -> None:
        self._times, self._checked = times, times[_LATEST]
        #: By module: its file, the version that was imported, and the parent's time that it fits.
        self._imported: dict[str, tuple[str | None, int, float | None]] = {}

    def _parents_time(self, name: str) -> float | None:
        return self._times.get(origins.fingerprint(name))

    def find_spec(self, name: str, *where: Any) -> importlib.machinery.ModuleSpec | None:
        if name.partition(".")[0] in sys.stdlib_module_names or name in sys.modules:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, *where)):
                self._admit(name, spec)
                return spec
        return None

    def _admit(self, name: str, spec: importlib.machinery.ModuleSpec) -> None:
        moment, source = self._parents_time(name), origins.read_source(spec.origin)
        if origins.is_edited_since(spec.origin, moment):
            raise ImportError(
                f"{spec.origin} has changed since the caller imported it, so a worker would run "
                f"other code; reload {name} or restart the program, "
                'or use TaskPool(backend="threads")',
                name=name,
            )
        origins.note_source(name, spec, source)
        self._imported[name] = spec.origin, source, moment

    def check(self) -> None:
        """Before each task: raises if the parent has since loaded another version of a module."""
        if (latest := self._times[_LATEST]) == self._checked:
            return
        for name, (file, source, fitting) in self._imported.copy().items():
            if (moment := self._parents_time(name)) == fitting or name not in sys.modules:
                continue
            if origins.read_source(file) != source:
                raise ImportError(
                    f"the caller has loaded a newer version of {name} than this worker has; "
                    'make a new pool, or use TaskPool(backend="threads")',
                    name=name,
                )
            self._imported[name] = file, source, moment
        self._checked = latest
