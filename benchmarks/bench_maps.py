"""Maps, sets and deep conversions, beside dict, Manager, cereggii, pickle and unordered_map.

The rows with two readers need a free-threaded build and two idle cores.
"""

import copy
import gc
import importlib
import itertools
import multiprocessing
import pickle
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from harness import Report, compile_native, race, timer

import napi_py
from napi_py import ConcurrentMap, SendableMap, SendableSet, share, unshare

MILLION = 1_000_000
BATCH = 10_000
Work = Callable[[Any, list[str]], None]


def shuffled_keys(size: int, count: int) -> tuple[dict[str, int], list[str]]:
    """A table, and `count` of its own key objects in random order: the best case for dict."""
    table = {f"user:{number * 7919}": number for number in range(size)}
    keys = list(table) * -(-count // size)
    random.Random(1).shuffle(keys)
    return table, keys[:count]


def get_each(table: Any, keys: list[str]) -> None:
    for key in keys:
        table[key]


def set_each(table: Any, keys: list[str]) -> None:
    for key in keys:
        table[key] = 7000


def visit_items(table: Any) -> None:
    for _key, _value in table.items():
        pass


def per_key(work: Work, table: Any, keys: list[str], threads: int = 1) -> Callable[[], float]:
    """Nanoseconds of wall time per operation. Each thread has its own copy of the keys."""

    def run(start: threading.Barrier, number: int) -> None:
        own = pickle.loads(pickle.dumps(keys[number::threads]))
        start.wait()
        began.append(time.perf_counter_ns())
        work(table, own)
        ended.append(time.perf_counter_ns())

    def sample_threads() -> float:
        began.clear()
        start = threading.Barrier(threads)
        workers = [threading.Thread(target=run, args=(start, n)) for n in range(threads)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        return (max(ended) - min(began)) / len(keys)

    began: list[int] = []
    ended: list[int] = []
    return sample_threads


def alone(work: Work, table: Any, keys: list[str]) -> Callable[[], float]:
    """Each sample takes the next batch of keys, so it is short and yet finds the cache cold."""
    batches = itertools.cycle([keys[at : at + BATCH] for at in range(0, len(keys), BATCH)])

    def sample() -> float:
        batch = next(batches)
        start = time.perf_counter_ns()
        work(table, batch)
        return (time.perf_counter_ns() - start) / len(batch)

    return sample


def single_entries(report: Report) -> None:
    for size, count, target in ((10, BATCH, 0.333), (MILLION, MILLION, 1.0)):
        table, keys = shuffled_keys(size, count)
        ours = SendableMap(table)
        for name, work in (("get", get_each), ("set", set_each)):
            # In opposite orders, so that neither warms the keys for the other.
            samplers = {"ours": alone(work, ours, keys), "dict": alone(work, table, keys[::-1])}
            ns = race(samplers, 40)
            report.add(f"{name}, {size:,} keys", ns["ours"], ns["dict"], "dict", target=target)
    table, keys = shuffled_keys(10, 200)
    with multiprocessing.get_context("spawn").Manager() as manager:
        contenders = {"ours": SendableMap(table), "manager": manager.dict(table)}
        for name, work in (("get", get_each), ("set", set_each)):
            ns = race({who: alone(work, table, keys) for who, table in contenders.items()}, 5)
            report.add(f"{name}, 10 keys", ns["ours"], ns["manager"], "Manager().dict", target=100)


def whole_tables(report: Report) -> None:
    table, keys = shuffled_keys(100_000, 100_000)
    cases: dict[str, tuple[Callable[[Any], object], object, object]] = {
        "insert 100,000 keys": (lambda cls: set_each(cls(), keys), SendableMap, dict),
        "iterate 100,000 items": (visit_items, share(table), table),
        "set of 100,000 keys": (lambda cls: cls(keys), SendableSet, set),
    }
    for case, (work, ours, peer) in cases.items():
        ns = race({0: timer(partial(work, ours)), 1: timer(partial(work, peer))}, 20)
        report.add(case, ns[0] / len(keys), ns[1] / len(keys), "built-in")


def from_c(report: Report) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(__file__).with_name("native") / "maps.cpp"
        program = compile_native(Path(folder) / "maps", source, flags=["-O2"])
        output = subprocess.run([program], check=True, capture_output=True, text=True).stdout
    for operation, size, ours, peer in map(str.split, output.splitlines()):
        case = f"{operation} from C, {int(size):,} keys"
        report.add(case, float(ours), float(peer), "unordered_map")


def two_threads(report: Report) -> None:
    table, keys = shuffled_keys(100_000, 100_000)
    if getattr(sys, "_is_gil_enabled", lambda: True)():
        report.note("The GIL is on, so two threads take turns; readers' scaling is left out.")
    else:
        for ours in (SendableMap(table), ConcurrentMap(table)):
            ns = race({count: per_key(get_each, ours, keys, count) for count in (1, 2)}, 60)
            report.add(f"two readers, {type(ours).__name__}", ns[2], ns[1], "one", target=1.8)
    try:
        peer = importlib.import_module("cereggii").AtomicDict(table)
    except ImportError:
        report.note("cereggii is not installed.")
        return
    contenders = {"ours": ConcurrentMap(table), "peer": peer}
    for name, work in (("get", get_each), ("set", set_each)):
        ns = race({who: per_key(work, table, keys, 2) for who, table in contenders.items()}, 20)
        report.add(f"ConcurrentMap {name}, 2 threads", ns["ours"], ns["peer"], "cereggii", target=2)


def records(count: int) -> list[dict[str, object]]:
    return [
        {"id": number, "name": f"user {number}", "score": number / 7, "tags": ["a", "b"]}
        for number in range(count)
    ]


def round_trip(data: object) -> object:
    return pickle.loads(pickle.dumps(data))


def conversions(report: Report) -> None:
    shapes: dict[str, Callable[[], object]] = {
        "10 keys": lambda: shuffled_keys(10, 0)[0],
        "10 records": lambda: records(10),
        "100,000 records": lambda: records(100_000),
        "100,000 tuples": lambda: [(number, f"n{number}") for number in range(100_000)],
        "a million floats": lambda: [number / 7 for number in range(MILLION)],
        "a million keys": lambda: shuffled_keys(MILLION, 0)[0],
    }
    for name, make in shapes.items():
        data = make()
        shared = share(data)
        samplers = {
            "share": timer(partial(share, data)),
            "unshare": timer(partial(unshare, shared)),
            "pickle": timer(partial(round_trip, data)),
        }
        ns = race(samplers, 15 if name.startswith("10 ") else 5)
        for way in ("share", "unshare"):
            report.add(
                f"{way} {name}", ns[way] / 1000, ns["pickle"] / 1000, "pickle", target=2, unit="us"
            )
    data = records(10_000)
    shared = share(data)
    for case, peer_name, ours, theirs in (
        ("deepcopy", "deepcopy", partial(copy.deepcopy, shared), partial(copy.deepcopy, data)),
        (
            "by_value",
            "pickle",
            lambda: round_trip(napi_py.by_value(shared)),
            lambda: round_trip(data),
        ),
    ):
        ns = race({"ours": timer(ours), "peer": timer(theirs)}, 3)
        report.add(
            f"{case} 10,000 records", ns["ours"] / 1000, ns["peer"] / 1000, peer_name, unit="us"
        )


def main() -> None:
    report = Report("Maps, sets and deep conversions")
    for part in (single_entries, whole_tables, from_c, two_threads, conversions):
        if len(sys.argv) == 1 or part.__name__ in sys.argv:
            part(report)
            gc.collect()
    report.print()


if __name__ == "__main__":
    main()
