"""Channels and locks from Python and C, beside bocpy, the standard library and pthreads.

Name sections as arguments to run only those. The cost of a cache line's trip between two virtual
cores changes severalfold as the host moves them. So our samples, the peer's and the floor's take
turns, and a row with two threads gives the median unless it says otherwise.
"""

import asyncio
import ctypes
import importlib.util
import os
import queue
import random
import statistics
import sys
import tempfile
import threading
import time
import timeit
from collections.abc import Callable, Coroutine, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from harness import ROOT, SCALE, SEED, Report, compile_native, race, timer

from napi_py import Channel, Condition, Lock, Sendable, TaskPool, shared_module

TRIPS = 300
ITEMS = 20_000 * SCALE
CORES = os.sched_getaffinity(0)
FIRST, LAST = min(CORES), max(CORES)
Sampler = Callable[[], float]

OUR_ECHO = """
from napi_py import shared_module
requests, replies = shared_module("{0} requests"), shared_module("{0} replies")
while (item := requests.recv()) is not None:
    replies.send(item)
"""
BOCPY_ECHO = """
from bocpy import receive, send
while (item := receive("{0} requests")[1]) is not None:
    send("{0} replies", item)
"""


class Message(Sendable):
    number: int


class Placement(NamedTuple):
    """Where the two ends of a round trip run."""

    name: str
    own_interpreter: bool
    our_cores: set[int]
    their_cores: set[int]


def in_turns(*samplers: Sampler, rounds: int) -> list[tuple[float, ...]]:
    """All the samples of each."""
    return list(zip(*([sample() for sample in samplers] for _ in range(rounds)), strict=True))


def medians(*samplers: Sampler, rounds: int = 7) -> list[float]:
    return list(map(statistics.median, in_turns(*samplers, rounds=rounds)))


@cache
def library() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        source = ROOT / "benchmarks" / "native" / "channels.c"
        return ctypes.CDLL(compile_native(Path(folder) / "channels.so", source, flags=["-O2"]))


def native(name: str, count: int, cores: tuple[int, int] = (FIRST, LAST)) -> Sampler:
    function = getattr(library(), name)
    function.restype = ctypes.c_double
    return partial(function, count, *cores)


def placements() -> Iterator[Placement]:
    for ends, own_interpreter in ("interpreters", True), ("threads", False):
        yield Placement(f"two {ends}", own_interpreter, CORES, CORES)
        yield Placement(f"two {ends}, a core each", own_interpreter, {FIRST}, {LAST})
    yield Placement("two threads, one core", False, {FIRST}, {FIRST})


@contextmanager
def running(echo: str, where: Placement, stop: Callable[[], object]) -> Iterator[None]:
    source = f"import sys; sys.path[:] = {sys.path!r}\n{echo.format(where.name)}"
    with ExitStack() as stack:
        if where.own_interpreter:
            interpreter = importlib.import_module("concurrent.interpreters").create()
            stack.callback(interpreter.close)
            thread = threading.Thread(target=interpreter.exec, args=[source])
        else:
            thread = threading.Thread(target=exec, args=[source, {}])
        os.sched_setaffinity(0, where.their_cores)  # which the new thread inherits
        thread.start()
        os.sched_setaffinity(0, where.our_cores)
        stack.callback(os.sched_setaffinity, 0, CORES)
        stack.callback(thread.join)
        stack.callback(stop)
        yield


def trips(step: str, **names: object) -> Sampler:
    clock = timeit.Timer(step, globals=names)

    def sample() -> float:
        clock.timeit(TRIPS // 10)  # which wakes the other end
        return clock.timeit(TRIPS) / TRIPS * 1e9

    return sample


def round_trips(report: Report) -> None:
    if sys.version_info < (3, 14) or not importlib.util.find_spec("bocpy"):
        report.note("The comparison with bocpy needs it installed, on Python 3.14.")
        return
    bocpy = importlib.import_module("bocpy")
    for where in placements():
        there, back = f"{where.name} requests", f"{where.name} replies"
        requests, replies = (shared_module(name, Channel[Any]) for name in (there, back))
        cores = min(where.our_cores), max(where.their_cores)
        with (
            running(OUR_ECHO, where, partial(requests.send, None)),
            running(BOCPY_ECHO, where, partial(bocpy.send, there, None)),
        ):
            samples = in_turns(
                trips("send(1); receive()", send=requests.send, receive=replies.recv),
                trips(f"send({there!r}, 1); take({back!r})", send=bocpy.send, take=bocpy.receive),
                native("bare_round_trip", TRIPS, cores),
                rounds=60,
            )
        ours, theirs, _ = map(min, samples)
        report.add(f"round trip, {where.name}: best", ours, theirs, "bocpy", target=2)
        ours, theirs, floor = map(statistics.median, samples)
        report.add("  median", ours, theirs, "bocpy", target=2)
        bare = "sched_yield" if cores[0] == cores[1] else "one cache line"
        report.add("  median, beside its floor in C", ours, floor, bare)


def together(*jobs: Callable[[], object], count: int) -> Sampler:
    """Runs each job on a thread of its own."""

    def sample() -> float:
        threads = [threading.Thread(target=job) for job in jobs]
        start = time.perf_counter_ns()
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        return (time.perf_counter_ns() - start) / count

    return sample


def produce(send: Callable[[int], object], count: int) -> None:
    for number in range(count):
        send(number)


def consume(receive: Callable[[], object], count: int) -> None:
    for _ in range(count):
        receive()


def stream(send: Any, receive: Any, count: int, pairs: int = 1) -> Sampler:
    ends = partial(produce, send, count // pairs), partial(consume, receive, count // pairs)
    return together(*ends * pairs, count=count)


def streams(report: Report) -> None:
    for case, capacity, pairs, count in (
        ("producer to consumer", None, 1, 5 * ITEMS),
        ("four producers to four consumers", None, 4, 5 * ITEMS),
        ("through a bound of 64", 64, 1, ITEMS),
        ("four to four, through a bound of 64", 64, 4, ITEMS),
        ("through a bound of 1", 1, 1, ITEMS // 20),
    ):
        channel = Channel[int](capacity)
        plain = queue.Queue[int](capacity) if capacity else queue.SimpleQueue[int]()
        ours, theirs = medians(
            stream(channel.send, channel.recv, count, pairs),
            stream(plain.put, plain.get, count, pairs),
            rounds=5,
        )
        report.add(case, ours, theirs, type(plain).__name__)


def run_in_pool(pool: TaskPool, count: int, *jobs: tuple[Any, ...]) -> float:
    start = time.perf_counter_ns()
    for future in [pool.submit(*job, count) for job in jobs]:
        future.result()
    return (time.perf_counter_ns() - start) / count


def send_all(channel: Any, count: int) -> None:
    produce(channel.send, count)


def receive_all(channel: Any, count: int) -> None:
    consume(channel.recv, count)


def hold(lock: Any, count: int) -> None:
    for _ in range(count):
        with lock:
            abs(count)


def in_parallel(report: Report) -> None:
    """The peers cannot cross interpreters, so they run on threads."""
    needs_interpreters = sys.version_info >= (3, 14) and "t" not in sys.abiflags
    with TaskPool(2, backend="interpreters" if needs_interpreters else "threads") as pool:
        for capacity in None, 64:
            channel = Channel[int](capacity)
            plain = queue.Queue[int](capacity) if capacity else queue.SimpleQueue[int]()
            ours, theirs = medians(
                partial(run_in_pool, pool, 5 * ITEMS, (send_all, channel), (receive_all, channel)),
                stream(plain.put, plain.get, ITEMS),
            )
            case = f"worker to worker, {f'a bound of {capacity}' if capacity else 'no bound'}"
            report.add(case, ours, theirs, f"{type(plain).__name__}, threads")
        ours, theirs = medians(
            partial(run_in_pool, pool, ITEMS, *[(hold, Lock())] * 2),
            together(*[partial(hold, threading.Lock(), ITEMS)] * 2, count=ITEMS),
        )
        report.add("two workers on one lock", ours, theirs, "threading.Lock, threads")


def take_turns(condition: Any, state: list[int], own: int, count: int) -> None:
    for _ in range(count):
        with condition:
            while state[0] != own:
                condition.wait()
            state[0] = 1 - own
            condition.notify()


def contention(report: Report) -> None:
    def crowd(lock: Any, threads: int) -> Sampler:
        """All start in the lock's queue, as after one slow hold."""
        count = 10 * ITEMS // threads

        def open_the_way() -> None:
            time.sleep(0.001)
            lock.release()

        run = together(*[partial(hold, lock, count)] * threads, open_the_way, count=10 * ITEMS)
        return lambda: lock.acquire() and run()

    for threads in 2, 8, 64:
        ours, theirs = medians(crowd(Lock(), threads), crowd(threading.Lock(), threads), rounds=3)
        report.add(f"{threads} threads on one lock", ours, theirs, "threading.Lock")

    def turns(condition: Any) -> Sampler:
        state = [0]
        jobs = (partial(take_turns, condition, state, own, 1000) for own in (0, 1))
        return together(*jobs, count=1000)

    ours, theirs = medians(turns(Condition()), turns(threading.Condition()))
    report.add("round trip on a condition", ours, theirs, "threading.Condition")


def with_asyncio(report: Report) -> None:
    async def ask_a_thread(requests: Any, replies: Any) -> float:
        ours = isinstance(requests, Channel)
        ask, take = (requests.send, requests.recv) if ours else (requests.put, requests.get)
        answer = replies.recv_async if ours else replies.get
        post = asyncio.get_running_loop().call_soon_threadsafe

        def echo() -> None:
            while (item := take()) is not None:
                replies.send(item) if ours else post(replies.put_nowait, item)

        thread = threading.Thread(target=echo)
        thread.start()
        start = time.perf_counter_ns()
        for number in range(TRIPS):
            ask(number)
            await answer()
        elapsed = time.perf_counter_ns() - start
        ask(None)
        thread.join()
        return elapsed / TRIPS

    async def pass_items(send: Any, receive: Any, count: int) -> float:
        async def send_each() -> None:
            for number in range(count):
                await send(number)

        start = time.perf_counter_ns()
        sender = asyncio.create_task(send_each())
        for _ in range(count):
            await receive()
        await sender
        return (time.perf_counter_ns() - start) / count

    async def enter(lock: Any) -> float:
        start = time.perf_counter_ns()
        for _ in range(ITEMS // 4):
            async with lock:
                pass
        return (time.perf_counter_ns() - start) / (ITEMS // 4)

    with asyncio.Runner() as runner:

        def run(start: Callable[[], Coroutine[Any, Any, float]]) -> float:
            return runner.run(start())

        def add(case: str, peer: str, *starts: Callable[[], Any]) -> None:
            ours, theirs = medians(*(partial(run, start) for start in starts))
            report.add(case, ours, theirs, peer)

        add(
            "round trip, task and thread",
            "asyncio.Queue",
            lambda: ask_a_thread(Channel(), Channel()),
            lambda: ask_a_thread(queue.SimpleQueue(), asyncio.Queue()),
        )
        for capacity, count in (64, ITEMS // 2), (1, TRIPS):
            channel, plain = Channel[int](capacity), asyncio.Queue[int](capacity)
            add(
                f"task to task, a bound of {capacity}",
                "asyncio.Queue",
                partial(pass_items, channel.send_async, channel.recv_async, count),
                partial(pass_items, plain.put, plain.get, count),
            )
        add(
            "async with a free lock",
            "asyncio.Lock",
            partial(enter, Lock()),
            partial(enter, asyncio.Lock()),
        )


def uncontended(report: Report) -> None:
    lock = threading.Lock()

    def add(case: str, ours: str, theirs: str, peer: Any, **names: object) -> None:
        ns = race({0: timer(ours, **names), 1: timer(theirs, peer=peer, **names)}, 9)
        report.add(case, ns[0], ns[1], "threading.Lock" if peer is lock else type(peer).__name__)

    plain, channel, chance = queue.SimpleQueue[Any](), Channel[Any](), random.Random(SEED)
    for kind, item in ("an int", 1), ("a str", "a short message"), ("a Sendable", Message(1)):
        steps = "c.send(item); c.recv()", "peer.put(item); peer.get()"
        add(f"send and receive {kind}, one thread", *steps, plain, c=channel, item=item)
    steps = (
        "c.send_many(items); c.recv_many()",
        "[*map(peer.put, items)]; [peer.get() for _ in items]",
    )
    add("the same for 1,000 at once", *steps, plain, c=channel, items=list(range(1000)))
    add(
        "the same for 1,000 of mixed priorities",
        "[c.send(i, p) for p, i in items]; [c.recv() for _ in items]",
        "[peer.put(pair) for pair in items]; [peer.get() for _ in items]",
        queue.PriorityQueue(),
        c=channel,
        items=[(chance.randrange(4), number) for number in range(1000)],
    )
    add("length of a channel", "len(c)", "peer.qsize()", plain, c=channel)
    add("make a channel", "Channel()", "type(peer)()", plain, Channel=Channel)
    add("with a free lock", "with it: pass", "with peer: pass", lock, it=Lock())
    add("the same, shared", "with it.shared(): pass", "with peer: pass", lock, it=Lock())
    steps = "it.acquire(); it.release()", "peer.acquire(); peer.release()"
    add("acquire and release", *steps, lock, it=Lock())
    steps = "with it: it.notify()", "with peer: peer.notify()"
    add("with a condition, notify", *steps, threading.Condition(), it=Condition())


def from_c(report: Report) -> None:
    for case, name, count in (
        ("send and receive, one thread", "send_and_recv", 5 * ITEMS),
        ("producer to consumer", "stream", 5 * ITEMS),
        ("through a bound of 64", "bounded_stream", ITEMS),
        ("a free lock", "free_lock", 5 * ITEMS),
        ("two threads on one lock", "busy_lock", ITEMS),
    ):
        ours, theirs = medians(native(f"our_{name}", count), native(f"plain_{name}", count))
        report.add(f"C: {case}", ours, theirs, "pthreads")
    for case, cores, bare in (
        ("a core each", (FIRST, LAST), "one cache line"),
        ("one core", (FIRST, FIRST), "sched_yield"),
    ):
        peers = {"pthreads": "plain", "a bare futex": "futex", bare: "bare"}
        ours, *others = medians(
            *(native(f"{name}_round_trip", 2 * TRIPS, cores) for name in ("our", *peers.values()))
        )
        for peer, theirs in zip(peers, others, strict=True):
            report.add(f"C: round trip, {case}", ours, theirs, peer)


def main() -> None:
    report = Report("Channels and locks")
    for section in round_trips, uncontended, streams, in_parallel, contention, with_asyncio, from_c:
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            section(report)
    report.print()


if __name__ == "__main__":
    main()
