"""Lets go of what globals used to hold, though the code that read them may never run again."""

from __future__ import annotations

from typing import Any

from .. import _native
from . import _builds, _meanings, _mishaps, _programs


def release(patience: float) -> None:
    lock: Any = _builds.lock
    if lock._is_owned():  # a finalizer has cut into the compiler's own work
        return
    try:
        # Whoever has the lock may be waiting for a build, and the next visit will do as well.
        if lock.acquire(timeout=patience):
            _release()
    except Exception as error:
        _mishaps.note(error)
    finally:
        if lock._is_owned():  # an interrupt may hide what `acquire` returned
            lock.release()


def _release() -> None:
    programs = [p for p in list(_programs.known.values()) if isinstance(p, _programs.Program)]
    links = [link for program in programs for link in list(program.variables.values())]
    for link in (*links, *list(_meanings.links.values())):
        _native.jit_read_link(link)
    dead = _builds.dead_units()
    # A run that was in one of them may still have its constants in registers.
    if dead and not _native.jit_is_any_running():
        for unit in dead:
            unit.pins.clear()
