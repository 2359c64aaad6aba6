"""Makes a weak reference to a proxy last as long as the shared object does.

A proxy that would die with weak references is kept here instead. Now and then a cycle of the
collector finds those whose objects nothing else reaches, and they are let go.
"""

from __future__ import annotations

import atexit
import gc
import sys
import weakref

from .. import _native
from .forks import after_fork

_OLDEST_GENERATION = 2
_FEWEST_TO_SWEEP = 1024
#: A cycle takes time for every live object, so a large heap waits for more proxies.
_OBJECTS_PER_PROXY = 16


class _Keeper:
    def __init__(self) -> None:
        self.kept: dict[int, object] = {}
        #: The ids of those that are being let go.
        self.released: set[int] = set()
        self.limit = _FEWEST_TO_SWEEP
        self.sweeping = [True]  # a token that one thread takes
        self.is_closed = False

    def sweep(self, *, even_if_suspended: bool = False) -> None:
        sweeping = self.sweeping
        try:
            token = sweeping.pop()
        except IndexError:
            return
        try:
            self._release(self._unwanted(even_if_suspended))
            live = _native.gc_stats()[1]
            self.limit = max(_FEWEST_TO_SWEEP, 2 * len(self.kept), live // _OBJECTS_PER_PROXY)
        finally:
            sweeping.append(token)

    def forget_sweep(self) -> None:
        """For the child of a fork, which may lack the thread that was at it."""
        self.sweeping = [True]
        self.released.clear()
        self.kept.pop(0, None)

    def _unwanted(self, even_if_suspended: bool) -> list[int]:
        self.kept[0] = object()  # shows how many references an unused one has
        counts = {key: sys.getrefcount(self.kept[key]) for key in list(self.kept)}
        del self.kept[0]
        unused = counts.pop(0)
        idle = tuple([self.kept[key] for key, count in counts.items() if count <= unused])
        unwatched = [proxy for proxy in idle if not weakref.getweakrefcount(proxy)]
        return list({*map(id, unwatched + _native.unreached(idle, even_if_suspended))})

    def _release(self, keys: list[int]) -> None:
        self.released.update(keys)
        try:
            [self.kept.pop(key, None) for key in keys]
        finally:
            self.released.clear()

    def after_collection(self, phase: str, info: dict[str, int]) -> None:
        if phase == "stop" and info["generation"] == _OLDEST_GENERATION and self.kept:
            self.sweep()

    def close(self) -> None:
        self.is_closed = True
        gc.callbacks[:] = [each for each in gc.callbacks if each != self.after_collection]
        self.kept.clear()


_keeper = _Keeper()
gc.callbacks.append(_keeper.after_collection)
atexit.register(_keeper.close)
after_fork(_keeper.forget_sweep)
sweep = _keeper.sweep


def keep(proxy: object) -> bool:
    """For the extension: whether a proxy that has lost its last reference lives on."""
    if _keeper.is_closed or id(proxy) in _keeper.released:
        return False
    _keeper.kept[id(proxy)] = proxy
    if len(_keeper.kept) > _keeper.limit:
        sweep()
    return True
