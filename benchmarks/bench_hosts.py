"""Native threads that update shared state while Python is busy; and surveys of a large heap."""

import ctypes
import os
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from harness import SCALE, Report, compile_native

from napi_py import Sendable, SendableArray, gc

SOURCE = Path(__file__).parent / "native" / "host_threads.c"
THREADS, SECONDS, SAMPLES = 2, 1.0, 300
HEAP_SIZES = 200_000 * SCALE, 2_000_000 * SCALE


class SharedCounter(Sendable):
    count: float = 0.0


class PlainCounter:
    __slots__ = ("count",)

    def __init__(self) -> None:
        self.count = 0.0


class Job(ctypes.Structure):
    _fields_ = (
        ("counter", ctypes.py_object),
        ("is_sendable", ctypes.c_bool),
        ("seconds", ctypes.c_double),
        ("latencies", ctypes.POINTER(ctypes.c_double)),
        ("samples", ctypes.c_size_t),
        ("updates", ctypes.c_size_t),
        ("per_second", ctypes.c_double),
    )


class Outcome(NamedTuple):
    per_second: float
    p50: float
    p99: float


def run_threads(library: ctypes.CDLL, cls: type, python_is_busy: bool) -> Outcome:
    is_sendable = issubclass(cls, Sendable)
    # Made by the thousand, so that no two of those in use share a cache line.
    counters = [cls() for _ in range(1000 * THREADS)][::1000]
    jobs = (Job * THREADS)(
        *(
            Job(counter, is_sendable, SECONDS, (ctypes.c_double * SAMPLES)(), SAMPLES)
            for counter in counters
        )
    )
    host = threading.Thread(target=library.run_threads, args=(jobs, ctypes.c_size_t(THREADS)))
    host.start()
    while python_is_busy and host.is_alive():
        sum(number * number for number in range(1000))
    host.join()
    assert [counter.count for counter in counters] == [job.updates for job in jobs]
    latencies = [ns for job in jobs for ns in job.latencies[: job.samples]]
    cuts = statistics.quantiles(latencies, n=100, method="inclusive")
    return Outcome(sum(job.per_second for job in jobs), cuts[49], cuts[98])


def time_threads(library: ctypes.CDLL) -> None:
    report = Report(f"{THREADS} native threads update shared state")
    has_gil = getattr(sys, "_is_gil_enabled", lambda: True)()
    peer = "Python objects, GIL" if has_gil else "Python objects, no GIL"
    for state, is_busy in (("busy", True), ("idle", False)):
        ours, theirs = (run_threads(library, cls, is_busy) for cls in (SharedCounter, PlainCounter))
        report.add(
            f"Python {state}: updates",
            ours.per_second,
            theirs.per_second,
            peer,
            target=20 if is_busy and has_gil else None,
            unit="/s",
            higher_is_better=True,
        )
        report.add(f"Python {state}: p50 latency", ours.p50, theirs.p50, peer)
        report.add(f"Python {state}: p99 latency", ours.p99, theirs.p99, peer)
    report.note("Each latency includes one reading of the clock.")
    report.print()


class Link(Sendable):
    next: Any = None


def chain(length: int, tail: Link) -> Link:
    for _ in range(length):
        tail = Link(tail)
    return tail


def survey_ns_per_object(size: int) -> dict[str, float]:
    target = Link()
    heap = SendableArray(chain(99, Link()) for _ in range(size // 100 - 1))
    heap.append(chain(99, target))
    surveys: dict[str, Callable[[], object]] = {
        "census": gc.census,
        "path to an object": lambda: gc.path_to(target),
        "path to an instance": lambda: gc.path_to_instance(Link),
        "snapshot": lambda: gc.write_snapshot(os.devnull),
    }
    times = {}
    for name, survey in surveys.items():
        start = time.process_time_ns()
        survey()
        times[name] = (time.process_time_ns() - start) / size
    return times


def time_surveys() -> None:
    report = Report(f"Finding leaks among {HEAP_SIZES[1]:,} objects: time per object")
    small, large = map(survey_ns_per_object, HEAP_SIZES)
    for name, ns in large.items():
        report.add(name, ns, small[name], f"among {HEAP_SIZES[0]:,}", target=0.5)
    report.note("A ratio near 1 means that the time is linear.")
    report.print()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        native = compile_native(Path(folder) / "threads.so", SOURCE, flags=["-O2"])
        time_threads(ctypes.CDLL(native))
    time_surveys()
