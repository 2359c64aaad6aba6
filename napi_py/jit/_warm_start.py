"""Has the functions that were hot in an earlier run start native."""

from __future__ import annotations

import marshal
import sys
from typing import Any

from .. import _native
from . import _cache, _mishaps, _startup

#: The records that the compiler's thread is to load, unless a call needs one sooner.
waiting: list[bytes] = []
_started: set[str] = set()


def records_of(path: str, *, ahead_of_time: bool = True) -> list[tuple[bytes, Any]]:
    """Each with its roots. Of those that have a root in common, only the latest."""
    found, taken = list[tuple[bytes, Any]](), set[object]()
    stored = _cache.read_profile(path, ahead_of_time=ahead_of_time) or _cache.read_profile(path)
    for record in reversed(stored):
        build, roots, _ = marshal.loads(record)
        names = {name[:2] for name, _, _ in roots}
        if build == _native.BUILD_ID and not names <= taken:
            found.insert(0, (record, roots))
            taken |= names
    return found


def start_module(namespace: dict[str, Any]) -> None:
    path = namespace.get("__file__")
    if not isinstance(path, str) or path in _started:
        return
    _started.add(path)
    for record, roots in records_of(path):
        waiting.append(record)
        _native.jit_wake()
        for (module, qualname, line), has_loop, is_entered in roots:
            if has_loop and is_entered:
                _load_before_call(module, qualname, line)


def _load_before_call(module: str, qualname: str, line: int) -> None:
    """A loop that has started in the interpreter stays there, so this wait is worth it."""
    from . import _detection, _entries
    from ._ir import Unsupported

    _, functions = _detection.named(getattr(sys.modules.get(module), "__dict__", {}), qualname)
    for function in functions:
        if function.__code__.co_firstlineno == line and not _entries.has_entry(function):
            try:
                _entries.before_next_call(function, load_waiting)
            except Unsupported:
                continue


def start_all() -> None:
    """For the program's script, and the modules that define Sendable classes."""
    for name in {"__main__", *(cls.__module__ for cls in _startup.record_classes())}:
        if name.partition(".")[0] != "napi_py":
            start_module(getattr(sys.modules.get(name), "__dict__", {}))


def load_waiting() -> None:
    try:
        from . import _builds, _stored

        with _builds.lock:
            while waiting:
                _stored.load(waiting.pop(0))
    except Exception as error:
        waiting.clear()
        _mishaps.note(error)
