"""What native modules have left behind in a test."""

from __future__ import annotations

import collections
import contextlib
import gc
import os
from collections.abc import Mapping
from typing import Any

import napi_py

from .. import _native

#: How long the work that a test leaves outstanding may take.
_SETTLING_SECONDS = 2.0
_MOST_COLLECTIONS = 20


def _count() -> collections.Counter[str]:
    module, env = _native.module_stats(), _native.env_stats()
    pythons_own = module.pop("own_references")
    references = env["strong_references"] + env["weak_references"] - pythons_own
    scopes = env["open_scopes"] + env["abandoned_scopes"]
    return collections.Counter(module | {"references": references, "scopes": scopes})


def _count_after_collecting() -> collections.Counter[str]:
    """Finalizers release references, which lets further objects die."""
    counts, previous = _count(), None
    for _ in range(_MOST_COLLECTIONS):
        gc.collect()
        napi_py.gc.collect()
        _native.loop_run_once(0)
        counts, objects = _count(), napi_py.gc.stats().live_objects
        if (counts, objects) == previous:
            break
        previous = counts, objects
    return counts


class LeakWatch:
    """What an Init keeps is meant to last, but a scope that it leaves open is a fault."""

    def __init__(self) -> None:
        self._allowed = _count_after_collecting()
        _native.strict_flush_promises(False)

    def load(self, path: str | os.PathLike[str]) -> Any:
        before = _count()
        module = napi_py.load(path)
        kept = _count()
        kept.subtract(before)
        del kept["scopes"]
        self._allowed.update(kept)
        if kept["references"] > 0:
            _native.strict_flush_promises(False)
        return module

    def leaks(self, expected: Mapping[str, int]) -> collections.Counter[str]:
        self._allowed.update(expected)
        if self._excess(_count()):
            with contextlib.suppress(napi_py.WaitTimeoutError):  # the counts will show it
                napi_py.run_event_loop(_SETTLING_SECONDS)
        excess = self._excess(_count_after_collecting())
        # A deferred is a reference too, but strict mode has a better report of it.
        excess["references"] -= _native.strict_flush_promises(excess["references"] > 0)
        return +excess

    def _excess(self, counts: collections.Counter[str]) -> collections.Counter[str]:
        counts.subtract(self._allowed)
        return +counts
