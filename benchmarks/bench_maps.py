"""Maps, sets and deep conversions, beside dict, Manager, cereggii, pickle and unordered_map.

The rows with two readers need a free-threaded build and two idle cores. Arguments name the parts
to run, such as `conversions`. Both sides share their loops, so those are kept interpreted.
"""

import copy
import dataclasses
import gc
import importlib
import itertools
import multiprocessing
import os
import pickle
import random
import subprocess
import sys
import tempfile
import threading
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from harness import SCALE, SEED, Report, compile_native, race, timer

from napi_py import (
    ConcurrentMap,
    Sendable,
    SendableMap,
    SendableSet,
    by_value,
    freeze,
    share,
    unshare,
)

HUGE = 1_000_000 * SCALE
LARGE = 100_000 * SCALE
BATCH = 10_000
#: Of a sample that takes long.
FEW_ROUNDS = max(1, 5 // SCALE)
Work = Callable[[Any, list[Any]], None]


def text_key(number: int) -> str:
    return f"user:{number * 7919}"


def table_of(size: int, key: Callable[[int], Any] = text_key) -> dict[Any, int]:
    return {key(number): number for number in range(size)}


def shuffled_keys(table: dict[Any, int], count: int) -> list[Any]:
    """`count` of the table's own key objects in random order: the best case for dict."""
    return random.Random(SEED).sample(list(table) * -(-count // len(table)), count)


def sampler(work: Callable[[], object], size: int) -> Callable[[], float]:
    """As `timer`, which would spend a whole run of a large input on calibration."""
    return timer(work) if size < BATCH else lambda: timeit.timeit(work, number=1) * 1e9


def get_each(table: Any, keys: list[Any]) -> None:
    for key in keys:
        table[key]


def set_each(table: Any, keys: list[Any]) -> None:
    for key in keys:
        table[key] = 7000


def test_each(table: Any, keys: list[Any]) -> None:
    for key in keys:
        _ = key in table


def churn(table: Any, keys: list[Any]) -> None:
    for key in keys:
        del table[key]
        table[key] = 7000


def visit(items: Any) -> None:
    for _item in items:
        pass


def visit_items(table: Any) -> None:
    for _key, _value in table.items():
        pass


def per_key(work: Work, table: Any, keys: list[Any], threads: int = 1) -> Callable[[], float]:
    """Nanoseconds of wall time per operation. Each thread has its own copy of the keys."""

    def run(start: threading.Barrier, number: int) -> None:
        # The scheduler would not part two threads in so short a time.
        os.sched_setaffinity(0, [cores[number % len(cores)]])
        own = shares[number].split("\n")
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

    shares = ["\n".join(keys[number::threads]) for number in range(threads)]
    cores = sorted(os.sched_getaffinity(0))
    began: list[int] = []
    ended: list[int] = []
    return sample_threads


def alone(work: Work, table: Any, keys: list[Any]) -> Callable[[], float]:
    """Each sample takes the next batch of keys, so it is short and yet finds the cache cold."""
    batches = itertools.cycle([keys[at : at + BATCH] for at in range(0, len(keys), BATCH)])

    def sample() -> float:
        batch = next(batches)
        start = time.perf_counter_ns()
        work(table, batch)
        return (time.perf_counter_ns() - start) / len(batch)

    return sample


def race_entries(work: Work, ours: Any, table: Any, keys: list[Any]) -> tuple[float, float]:
    # In opposite orders, so that neither warms the keys for the other.
    ns = race({"ours": alone(work, ours, keys), "dict": alone(work, table, keys[::-1])}, 40)
    return ns["ours"], ns["dict"]


def single_entries(report: Report) -> None:
    for size, target in ((10, 0.333), (HUGE, 1.0)):
        table = table_of(size)
        keys, ours = shuffled_keys(table, BATCH if size < BATCH else 80 * BATCH), SendableMap(table)
        for name, work in (("get", get_each), ("set", set_each)):
            both = race_entries(work, ours, table, keys)
            report.add(f"{name}, {size:,} keys", *both, "dict", target=target)
        for name, work, tried in (
            ("miss", test_each, [f"{key}?" for key in keys]),
            ("delete and add", churn, keys),
        ):
            report.add(f"{name}, {size:,} keys", *race_entries(work, ours, table, tried), "dict")
    table = table_of(10)
    keys = shuffled_keys(table, 200)
    with multiprocessing.get_context("spawn").Manager() as manager:
        contenders = {"ours": SendableMap(table), "manager": manager.dict(table)}
        for name, work in (("get", get_each), ("set", set_each)):
            ns = race({who: alone(work, table, keys) for who, table in contenders.items()}, 5)
            report.add(f"{name}, 10 keys", ns["ours"], ns["manager"], "Manager().dict", target=100)


def other_keys(report: Report) -> None:
    kinds: dict[str, Callable[[int], object]] = {
        "int": lambda number: number * 7919,
        "tuple": lambda number: (text_key(number // 100), number % 100),
    }
    for (kind, key), size in itertools.product(kinds.items(), (10, LARGE)):
        table = table_of(size, key)
        keys, ours = shuffled_keys(table, max(size, BATCH)), SendableMap(table)
        for name, work in (("get", get_each), ("set", set_each)):
            ns = race_entries(work, ours, table, keys)
            report.add(f"{name}, {size:,} {kind} keys", *ns, "dict")


def race_per_item(
    report: Report, cases: dict[str, Callable[..., object]], ours: Any, peer: Any, size: int
) -> None:
    """Each case is called with the arguments `ours`, and with `peer`."""
    for case, work in cases.items():
        both = {0: sampler(partial(work, *ours), size), 1: sampler(partial(work, *peer), size)}
        ns = race(both, FEW_ROUNDS)
        report.add(f"{case}, per item of {size:,}", ns[0] / size, ns[1] / size, "built-in")


def whole_maps(report: Report, size: int) -> None:
    table = table_of(size)
    keys = shuffled_keys(table, size)
    cases: dict[str, Callable[..., object]] = {
        "insert from empty": lambda a, _: set_each(type(a)(), keys),
        "iterate keys": lambda a, _: visit(a),
        "iterate values": lambda a, _: visit(a.values()),
        "iterate items": lambda a, _: visit_items(a),
        "map from dict": lambda a, _: type(a)(table),
        "dict(map)": lambda a, _: dict(a),
        "map.copy()": lambda a, _: a.copy(),
        "update from map": lambda a, b: a.update(b),
        "map == map": lambda a, b: a == b,
        "map == dict": lambda a, _: a == table,
    }
    # Each has key objects of its own, as each of ours has.
    peers = round_trip(table), round_trip(table)
    race_per_item(report, cases, (share(table), share(table)), peers, size)


def whole_sets(report: Report, size: int) -> None:
    keys = shuffled_keys(table_of(size * 3 // 2), size * 3 // 2)
    first, second = keys[:size], keys[-size:]
    cases: dict[str, Callable[..., object]] = {
        "set from list": lambda a, _b, _same: type(a)(first),
        "set | set": lambda a, b, _: a | b,
        "set & set": lambda a, b, _: a & b,
        "set - set": lambda a, b, _: a - b,
        "set ^ set": lambda a, b, _: a ^ b,
        "set <= set": lambda a, _, same: a <= same,
        "set == set": lambda a, _, same: a == same,
    }
    lists = first, second, first
    ours, peers = [*map(SendableSet, lists)], [*map(set, map(round_trip, lists))]
    race_per_item(report, cases, ours, peers, size)


def whole_tables(report: Report) -> None:
    for part, size in itertools.product((whole_maps, whole_sets), (10, LARGE)):
        part(report, size)


def from_c(report: Report) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(__file__).with_name("native") / "maps.cpp"
        program = compile_native(Path(folder) / "maps", source, flags=["-O2"])
        output = subprocess.run(
            [program, str(HUGE), str(SEED)], check=True, capture_output=True, text=True
        ).stdout
    for operation, size, ours, peer in map(str.split, output.splitlines()):
        case = f"{operation} from C, {int(size):,} keys"
        report.add(case, float(ours), float(peer), "unordered_map")


def two_threads(report: Report) -> None:
    table = table_of(LARGE)
    keys = shuffled_keys(table, 10 * BATCH)
    if getattr(sys, "_is_gil_enabled", lambda: True)():
        report.note("The GIL is on, so two threads take turns; readers' scaling is left out.")
    else:
        for ours in (SendableMap(table), ConcurrentMap(table)):
            by = race({count: per_key(get_each, ours, keys, count) for count in (1, 2)}, 30)
            report.add(f"two readers, {type(ours).__name__}", by[2], by[1], "one", target=1.8)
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


def round_trip(data: object) -> Any:
    return pickle.loads(pickle.dumps(data))


def conversions(report: Report) -> None:
    shapes: list[tuple[str, int, Callable[[int], object]]] = [
        ("keys", 10, table_of),
        ("records", 10, records),
        ("records", LARGE, records),
        ("tuples", LARGE, lambda size: [(number, f"n{number}") for number in range(size)]),
        ("floats", HUGE, lambda size: [number / 7 for number in range(size)]),
        ("keys", HUGE, table_of),
    ]
    for name, size, make in shapes:
        data = make(size)
        samplers = {
            "share": sampler(partial(share, data), size),
            "unshare": sampler(partial(unshare, share(data)), size),
            "pickle": sampler(partial(round_trip, data), size),
        }
        us = {
            way: ns / 1000 for way, ns in race(samplers, 15 if size < BATCH else FEW_ROUNDS).items()
        }
        for way in ("share", "unshare"):
            report.add(
                f"{way} {size:,} {name}", us[way], us["pickle"], "pickle", target=2, unit="us"
            )


class User(Sendable):
    id: int
    name: str
    score: float


@dataclasses.dataclass
class PlainUser:
    id: int
    name: str
    score: float


def users(cls: Callable[[int, str, float], object], count: int) -> list[object]:
    return [cls(number, f"user {number}", number / 7) for number in range(count)]


def copies(report: Report) -> None:
    for size in (10, LARGE // 10):
        tuples = [(number, f"n{number}") for number in range(size)]
        shapes: dict[str, tuple[object, object]] = {
            "records": (share(records(size)), records(size)),
            "instances": (share(users(User, size)), users(PlainUser, size)),
            "tuples": (share(tuples), tuples),
        }
        for name, (shared, plain) in shapes.items():
            ways: dict[str, Callable[[], object]] = {
                "by_value": lambda: round_trip(by_value(shared)),  # noqa: B023
                "pickle": partial(round_trip, plain),
                "deepcopy": partial(copy.deepcopy, shared),
                "plain deepcopy": partial(copy.deepcopy, plain),
                "freeze": partial(freeze, copy.deepcopy(shared)),
            }
            ns = race({way: sampler(work, size) for way, work in ways.items()}, FEW_ROUNDS)
            for way, peer in (
                ("by_value", "pickle"),
                ("deepcopy", "plain deepcopy"),
                ("freeze", "plain deepcopy"),
            ):
                report.add(
                    f"{way} {size:,} {name}", ns[way] / 1000, ns[peer] / 1000, peer, unit="us"
                )


def main() -> None:
    report = Report("Maps, sets and deep conversions")
    for part in (
        single_entries,
        other_keys,
        whole_tables,
        from_c,
        two_threads,
        conversions,
        copies,
    ):
        if len(sys.argv) == 1 or part.__name__ in sys.argv:
            part(report)
            gc.collect()
    report.print()


if __name__ == "__main__":
    os.environ["NAPI_PY_JIT"] = "off"
    main()
