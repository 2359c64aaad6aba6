"""What scripted_host.c calls. Each function gets the host's one point."""

import asyncio
import gc
import sys
import threading
import weakref

import napi_py
from napi_py import Sendable, TaskPool, methods_of, shared_module

kept = []


class Visits(Sendable):
    count: int = 0

    def add(self):
        self.count += 1
        return self.count

    @staticmethod
    def of(point):
        return shared_module("plugin.visits", Visits).add()


def step(point):
    kept.append(point)  # so that Python ends with proxies alive
    napi_py.atomic.add(point, "x", 1)
    return point.x


def _replacement(point):
    return "replaced"


def replace_step(point):
    globals()["step"] = _replacement


def divide(point):
    return _inner(point)


def _inner(point):
    return point.x / 0


def leave(point):
    sys.exit(3)


def listed(point):
    return [point.x]


async def later(point):
    await asyncio.sleep(0.01)
    return point.y


def use_methods(point):
    from point_methods import Point

    assert type(point) is Point
    assert Point.__doc__ == "A place in the plane."

    class Labelled(Point):
        label: str = "a"

    gc.collect()
    return f"{point.swapped} {Point.at(6, 8).length()} {point} {Labelled().length()}"


def _length(point):
    return point.length()


def in_pool(point):
    __import__("point_methods")
    with TaskPool(1) as pool:
        return pool.submit(_length, point).result()


def wrong_name(point):
    @methods_of(type(point))
    class Point:
        z: float

        def added(self): ...


def wrong_type(point):
    @methods_of(type(point))
    class Point:
        x: str


def replaces(point):
    @methods_of(type(point))
    class Point:
        def added(self): ...
        def origin(self): ...


def constructs(point):
    @methods_of(type(point))
    class Point:
        def __init__(self): ...


def not_native(point):
    methods_of(Visits)


def unpublished(point):
    methods_of("host.Line")


def replace_itself(point):
    globals()["replace_itself"] = forget_module
    return "first"


def forget_module(point):
    del sys.modules[__name__]
    return "second"


class Tally:
    count = 0


_of_thread = threading.local()
_tallies = weakref.WeakSet()


def count_on_thread(point):
    if not hasattr(_of_thread, "tally"):
        _tallies.add(vars(_of_thread).setdefault("tally", Tally()))
    _of_thread.tally.count += 1
    return _of_thread.tally.count


def count_through_ctypes(point):
    """Its callback asks `PyGILState` for this thread's state."""
    import ctypes  # CPython 3.12 cannot import it again after a restart.

    return ctypes.PYFUNCTYPE(ctypes.c_int)(lambda: count_on_thread(point))()


def count_tallies(point):
    napi_py.gc.collect()
    return len(_tallies)


def collect_cycles(point):
    gc.collect()
    return "collected"
