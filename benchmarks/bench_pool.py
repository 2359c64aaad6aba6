"""`TaskPool` beside `InterpreterPoolExecutor`, `ThreadPoolExecutor` and bocpy.

The targets are for Python 3.14; run the free-threaded build too for the figure on two cores.
The round trip of a channel is in bench_channel.py.
"""

import asyncio
import importlib
import importlib.util
import random
import sys
import time
from collections.abc import Callable
from concurrent import futures
from pathlib import Path
from typing import Any

from harness import SCALE, SEED, Report, race

from napi_py import Sendable, SendableArray, TaskPool, gc

RECORDS = 100_000 * SCALE
WORKERS = 2
Sampler = Callable[[], float]


class Record(Sendable):
    x: float
    count: int
    name: str
    neighbour: "Record | None" = None


def identity(value: object) -> object:
    return value


def several(a: int, b: float, c: str, scale: int = 1) -> tuple[int, float, str]:
    return a * scale, b, c


def fail(value: object) -> None:
    raise ValueError(value)


async def later(value: object) -> object:
    return value


def walk(start: Record, steps: int) -> float:
    total, record = 0.0, start
    for _ in range(steps):
        total += record.x * record.count
        record = record.neighbour or start
    return total


def per_task(run: Callable[[], object], tasks: int) -> Sampler:
    def sample() -> float:
        start = time.perf_counter_ns()
        run()
        return (time.perf_counter_ns() - start) / tasks / 1000

    return sample


def round_trips(pool: futures.Executor, value: object, count: int) -> Sampler:
    return per_task(lambda: [pool.submit(identity, value).result() for _ in range(count)], count)


def submits(pool: futures.Executor, count: int) -> Sampler:
    def run() -> None:
        for future in [pool.submit(identity, number) for number in range(count)]:
            future.result()

    return per_task(run, count)


def completions(pool: futures.Executor, count: int) -> Sampler:
    return per_task(lambda: futures.wait([pool.submit(identity, n) for n in range(count)]), count)


def maps(pool: futures.Executor, count: int) -> Sampler:
    return per_task(lambda: list(pool.map(identity, range(count))), count)


def each_in_turn(step: Callable[[], object], count: int = 50) -> Sampler:
    return per_task(lambda: [step() for _ in range(count)], count)


def awaits(runner: asyncio.Runner, pool: futures.Executor, count: int = 100) -> Sampler:
    async def run() -> None:
        for number in range(count):
            await asyncio.wrap_future(pool.submit(identity, number))

    return per_task(lambda: runner.run(run()), count)


def lifetimes(kind: Callable[[int], futures.Executor]) -> Sampler:
    def run() -> None:
        with kind(1) as pool:
            pool.submit(abs, 1).result()

    return per_task(run, 1)


def bocpy_task(count: int) -> float:
    """Empty behaviours with no cown, which is bocpy at its quickest: they give no result."""
    bocpy = importlib.import_module("bocpy")

    def run() -> None:
        for _ in range(count):

            @bocpy.when()  # type: ignore[untyped-decorator]
            def empty() -> None:
                pass

        bocpy.quiesce()

    samples = []
    for workers in (1, WORKERS):
        bocpy.start(worker_count=workers)
        samples.append(race({0: per_task(run, count)}, 10)[0])
        bocpy.wait()
    return min(samples)


def build_graph() -> SendableArray[Record]:
    records = [Record(n * 0.5, n, f"record{n:05}") for n in range(RECORDS)]
    tour = random.Random(SEED).sample(records, len(records))
    for record, following in zip(tour, tour[1:] + tour[:1], strict=True):
        record.neighbour = following
    return SendableArray(records)


def compare_executors(report: Report, pool: TaskPool, graph: SendableArray[Record]) -> None:
    copying = getattr(futures, "InterpreterPoolExecutor", None)
    name, target = ("InterpreterPoolExecutor", 5) if copying else ("ThreadPoolExecutor", None)

    def add(case: str, ours: Sampler, theirs: Sampler, goal: float | None, rounds: int) -> None:
        best = race({"ours": ours, "peer": theirs}, rounds)
        report.add(case, best["ours"], best["peer"], name, target=goal, unit="us")

    def add_both(case: str, sampler: Callable[[futures.Executor], Sampler]) -> None:
        add(case, sampler(pool), sampler(peer), None, 15)

    kind = copying or futures.ThreadPoolExecutor
    add("start, run one task, shut down", lifetimes(TaskPool), lifetimes(kind), None, 7)
    with kind(WORKERS) as peer:
        if copying:
            plain = [
                {"x": record.x, "count": record.count, "name": record.name} for record in graph
            ]
            trips = round_trips(pool, graph, 200), round_trips(peer, plain, 1)
            add(f"round trip, {RECORDS:,} records", *trips, 1000, 3)
        add("submit and wait", round_trips(pool, 1, 200), round_trips(peer, 1, 50), target, 60)
        add("submit many", submits(pool, 5000 * SCALE), submits(peer, 500), target, 10)
        add("submit many, futures.wait", completions(pool, 2000), completions(peer, 500), None, 10)
        copied: dict[str, Any] = {"names": ["a", "b"], "weights": [0.5] * 100}
        trips = round_trips(pool, copied, 100), round_trips(peer, copied, 50)
        add("round trip, a copied dict", *trips, None, 20)
        add_both(
            "three arguments and results",
            lambda it: each_in_turn(lambda: it.submit(several, 1, 2.5, "three").result()),
        )
        add_both(
            "the same with a keyword",
            lambda it: each_in_turn(lambda: it.submit(several, 1, 2.5, "three", scale=2).result()),
        )
        add_both(
            "a task that raises",
            lambda it: each_in_turn(lambda: it.submit(fail, 1).exception(), 10),
        )
        with asyncio.Runner() as runner:
            add_both("await a future", lambda it: awaits(runner, it))
        coroutines = each_in_turn(lambda: pool.submit(later, 1).result())
        add("an async task, beside a plain one", coroutines, round_trips(peer, 1, 50), None, 15)


def compare_sizes(report: Report, pool: TaskPool, graph: SendableArray[Record]) -> None:
    small = SendableArray([Record(0.0, 0, "")])
    best = race({0: round_trips(pool, graph, 200), 1: round_trips(pool, small, 200)}, 30)
    report.add("round trip, large graph", best[0], best[1], "1 record", target=0.9, unit="us")


def compare_cores(report: Report, pool: TaskPool, graph: SendableArray[Record]) -> None:
    tasks, steps = 8, 20_000
    starts = [graph[task * 1000] for task in range(tasks)]

    def walks(workers: TaskPool) -> Sampler:
        return per_task(lambda: list(workers.map(walk, starts, [steps] * tasks)), tasks)

    with TaskPool(1) as single:
        best = race({WORKERS: walks(pool), 1: walks(single)}, 100)
    target = 1.8 if pool.parallel else None
    report.add("read one graph", best[WORKERS], best[1], "1 worker", target=target, unit="us")


def note_lifetimes(report: Report) -> None:
    live, total = [], 10 * SCALE
    for count in (1, total - 1):
        for _ in range(count):
            with TaskPool(1) as pool:
                pool.submit(walk, Record(0.0, 0, ""), 1).result()
        gc.collect()
        live.append(gc.stats().live_objects)
    report.note(f"The lives of {total} pools left {live[1] - live[0]} objects.")


def main() -> None:
    report = Report(f"TaskPool on {TaskPool().backend}, Python {sys.version.split()[0]}")
    note_lifetimes(report)
    if not Path(importlib.util.cache_from_source(gc.__file__)).exists():
        report.note("The package has no cached bytecode, so each sub-interpreter compiles it anew.")
    graph = build_graph()
    with TaskPool(WORKERS) as pool:
        compare_executors(report, pool, graph)
        compare_sizes(report, pool, graph)
        compare_cores(report, pool, graph)
        ours = race({0: maps(pool, 20_000 * SCALE)}, 20)[0]
    if importlib.util.find_spec("bocpy"):
        report.add("map of tiny tasks", ours, bocpy_task(20_000), "bocpy", target=2, unit="us")
    else:
        report.note(f"A tiny task in `map` takes {ours:.2f} us; bocpy is not installed.")
    report.print()


if __name__ == "__main__":
    main()
