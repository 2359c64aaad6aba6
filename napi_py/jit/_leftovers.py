"""Lets go of what globals used to hold, though the code that read them may never run again."""

from __future__ import annotations

from .. import _native
from . import _builds, _meanings, _mishaps, _programs


def release(patience: float) -> None:
    # Whoever has the lock may be waiting for a build, and the next visit will do as well.
    if not _builds.lock.acquire(timeout=patience):
        return
    try:
        programs = [p for p in list(_programs.known.values()) if isinstance(p, _programs.Program)]
        links = [link for program in programs for link in list(program.variables.values())]
        for link in (*links, *list(_meanings.links.values())):
            _native.jit_read_link(link)
        dead = _builds.dead_units()
        # A run that was in one of them may still have its constants in registers.
        if dead and not _native.jit_is_any_running():
            for unit in dead:
                unit.pins.clear()
    except Exception as error:
        _mishaps.note(error)
    finally:
        _builds.lock.release()
