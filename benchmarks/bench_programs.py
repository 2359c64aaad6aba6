"""Whole programs, each run unchanged on shared objects and on what Python users have today."""

import json
import random
from collections import deque
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from types import FunctionType
from typing import Any

import orjson
from harness import SCALE, SEED, Report, race, timer

from napi_py import Sendable, SendableArray, SendableMap, TaskPool, ason, jit

SIZES = {"small": 100, "large": 100_000 * SCALE}
WORKERS, WARM_UPS = 2, 4
MICROSECOND = 1e3


class Town(Sendable):
    number: int
    wealth: float
    roads: SendableArray


@dataclass(slots=True)
class PlainTown:
    number: int
    wealth: float
    roads: list["PlainTown"]


def build_towns(town: type, array: type, count: int) -> Any:
    chance = random.Random(SEED)
    towns = array(town(number, chance.random(), array()) for number in range(count))
    for each in towns:
        each.roads.extend(towns[chance.randrange(count)] for _ in range(3))
    return towns


def count_reachable(towns: Any) -> int:
    seen, queue = {0}, deque([towns[0]])
    while queue:
        for neighbour in queue.popleft().roads:
            if neighbour.number not in seen:
                seen.add(neighbour.number)
                queue.append(neighbour)
    return len(seen)


def levy_tax(towns: Any) -> None:
    for each in towns:
        each.wealth = each.wealth * 0.99 + 0.01


def count_words(counts: Any, text: str) -> int:
    for word in text.split():
        counts[word] = counts.get(word, 0) + 1
    return len(counts)


def slow_requests(loads: Any, dumps: Any, log: bytes) -> bytes:
    return bytes(dumps([entry for entry in loads(log) if entry["ms"] > 900]))


def sum_of_slow(entries: Any) -> int:
    return sum(entry["ms"] for entry in entries if entry["ms"] > 900)


def sum_in_parallel(pool: Executor, entries: Any) -> int:
    step = len(entries) // WORKERS
    return sum(pool.map(sum_of_slow, [entries[:step], entries[step:]]))


def write_log(count: int) -> bytes:
    chance = random.Random(SEED)
    entries = [
        {
            "path": f"/items/{chance.randrange(count)}",
            "ms": chance.randrange(1000),
            "client": {"agent": chance.choice(["curl", "Füchsin", "浏览器"]), "secure": True},
            "tags": chance.sample(["cached", "mobile", "retried", "slow"], 2),
        }
        for _ in range(count)
    ]
    return json.dumps(entries, ensure_ascii=False).encode()


def twin(function: Any) -> Any:
    """For the peer, since a function that is compiled for shared objects is slow on others."""
    return FunctionType(function.__code__.replace(), function.__globals__)


def compare(report: Report, case: str, peer_name: str, ours: Any, peer: Any) -> None:
    if ours() != peer():
        raise SystemExit(f"the two sides of {case!r} disagree")
    for _ in range(WARM_UPS):
        timer(ours)
        jit.wait()
    ns = race({"ours": timer(ours), "peer": timer(peer)}, 5)
    report.add(case, ns["ours"] / MICROSECOND, ns["peer"] / MICROSECOND, peer_name, unit="us")


def time_size(report: Report, size: str, pool: TaskPool, processes: Executor) -> None:
    count = SIZES[size]
    towns = build_towns(Town, SendableArray, count)
    plain = twin(build_towns)(PlainTown, list, count)
    chance = random.Random(SEED)
    text = " ".join(f"w{int(chance.paretovariate(0.2)) % count}" for _ in range(count))
    log = write_log(count)
    entries, plain_entries = ason.loads(log), orjson.loads(log)
    build, search, levy, tally, sift = map(
        twin, [build_towns, count_reachable, levy_tax, count_words, slow_requests]
    )
    for case, peer_name, ours, peer in [
        (
            "build a graph",
            "__slots__",
            lambda: len(build_towns(Town, SendableArray, count)),
            lambda: len(build(PlainTown, list, count)),
        ),
        ("search it", "__slots__", lambda: count_reachable(towns), lambda: search(plain)),
        ("update each node", "__slots__", lambda: levy_tax(towns), lambda: levy(plain)),
        (
            "count words",
            "dict",
            lambda: count_words(SendableMap(), text),
            lambda: tally({}, text),
        ),
        (
            "filter a JSON log",
            "orjson",
            lambda: slow_requests(ason.loads, ason.dumpb, log),
            lambda: sift(orjson.loads, orjson.dumps, log),
        ),
        (
            "sum it on two workers",
            "processes",
            lambda: sum_in_parallel(pool, entries),
            lambda: sum_in_parallel(processes, plain_entries),
        ),
    ]:
        compare(report, f"{case}, {size}", peer_name, ours, peer)


def main() -> None:
    report = Report("Whole programs")
    with ProcessPoolExecutor(WORKERS, get_context("spawn")) as processes, TaskPool(WORKERS) as pool:
        for size in SIZES:
            time_size(report, size, pool, processes)
    report.note(", ".join(f"{size} is {count:,} items" for size, count in SIZES.items()))
    report.print()


if __name__ == "__main__":
    main()
