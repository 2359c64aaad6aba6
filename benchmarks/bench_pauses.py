"""Pauses and memory while records are replaced, beside CPython's collection of the same data.

Each figure comes from a process of its own, so that one side's memory does not burden the other.
"""

import gc
import random
import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from harness import SCALE, SEED, Report

import napi_py
from napi_py import Sendable, SendableArray

# CPython needs 2 GB for ten million records, so the scale leaves that case alone.
CASES = [(SCALE * 10**6, False), (SCALE * 10**6, True), (10**7, False)]
PAUSES = 12
MEGABYTE = 1e6


class Record(Sendable):
    weight: float
    count: int
    name: str


class SlotsRecord:
    __slots__ = ("count", "name", "weight")

    def __init__(self, weight: float, count: int, name: str) -> None:
        self.weight, self.count, self.name = weight, count, name


class Churn(NamedTuple):
    pauses_ms: list[float]
    live: int
    peak: int
    after_release: int


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def churn_ours(count: int, scattered: bool) -> Churn:
    Record(0.0, 0, "")
    before = resident_bytes()
    records = SendableArray(Record(i / 2, i, f"name-{i:06}") for i in range(count))
    pauses: list[float] = []
    seen, peak, at = napi_py.gc.stats().collections, 0, 0
    step = 1_000_003 if scattered else 1
    while len(pauses) < PAUSES:
        for _ in range(20_000):
            at = (at + step) % count
            records[at] = Record(0.5, at, "replacement")
        peak = max(peak, resident_bytes() - before)
        if (stats := napi_py.gc.stats()).collections != seen:
            seen = stats.collections
            pauses.append(stats.last_pause * 1e3)
    del records
    napi_py.gc.collect()
    return Churn(pauses, stats.live_bytes, peak, resident_bytes() - before)


def collect_cpython(count: int, scattered: bool) -> float:
    gc.disable()
    records = [SlotsRecord(i / 2, i, f"name-{i:06}") for i in range(count)]
    if scattered:
        random.Random(SEED).shuffle(records)
    samples = []
    for _ in range(3):
        start = time.perf_counter()
        gc.collect()
        samples.append((time.perf_counter() - start) * 1e3)
    return statistics.median(samples)


def main() -> None:
    report = Report("Collector pauses under churn, beside CPython's full collection")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for count, scattered in dict.fromkeys(CASES):
            ours = pool.submit(churn_ours, count, scattered).result()
            peer = pool.submit(collect_cpython, count, scattered).result()
            case = f"{count // 10**6}M records{', scattered' * scattered}"
            cuts = statistics.quantiles(ours.pauses_ms, n=100, method="inclusive")
            for name, pause in [("p50", cuts[49]), ("p99", cuts[98]), ("max", max(ours.pauses_ms))]:
                report.add(f"{case}: {name}", pause, peer, "CPython", target=10, unit="ms")
            peak, bound = ours.peak / MEGABYTE, 2 * ours.live / MEGABYTE
            report.add(f"{case}: peak memory", peak, bound, "twice live", target=1, unit="MB")
            report.note(f"{case}: {ours.after_release / MEGABYTE:.0f} MB stay once all are dropped")
    report.note(
        f"Percentiles are of {PAUSES} pauses. A record is two objects: itself and its name."
    )
    report.print()


if __name__ == "__main__":
    main()
