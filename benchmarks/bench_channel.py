"""Channels and locks from Python, beside bocpy and the standard library."""

import asyncio
import importlib.util
import os
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from harness import Report, race, timer

from napi_py import Channel, Lock, shared_module

TRIPS = 200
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


class Placement(NamedTuple):
    """Where the two ends of a round trip run."""

    name: str
    own_interpreter: bool
    our_cores: set[int]
    their_cores: set[int]


def placements() -> Iterator[Placement]:
    cores = os.sched_getaffinity(0)
    first, last = {min(cores)}, {max(cores)}
    for ends, own_interpreter in ("interpreters", True), ("threads", False):
        yield Placement(f"two {ends}", own_interpreter, cores, cores)
        yield Placement(f"two {ends}, a core each", own_interpreter, first, last)
    yield Placement("two threads, one core", False, first, first)


@contextmanager
def running(echo: str, where: Placement) -> Iterator[None]:
    source = f"import sys; sys.path[:] = {sys.path!r}\n{echo.format(where.name)}"
    cores, interpreter = os.sched_getaffinity(0), None
    if where.own_interpreter:
        interpreter = importlib.import_module("concurrent.interpreters").create()
        thread = threading.Thread(target=interpreter.exec, args=[source])
    else:
        thread = threading.Thread(target=exec, args=[source, {}])
    os.sched_setaffinity(0, where.their_cores)  # which the new thread inherits
    thread.start()
    os.sched_setaffinity(0, where.our_cores)
    yield
    thread.join()
    os.sched_setaffinity(0, cores)
    if interpreter is not None:
        interpreter.close()


def trips(send: Callable[[Any], object], receive: Callable[[], object]) -> Sampler:
    def sample() -> float:
        start = time.perf_counter_ns()
        for number in range(TRIPS):
            send(number)
            receive()
        return (time.perf_counter_ns() - start) / TRIPS

    return sample


def our_round_trip(where: Placement) -> float:
    requests: Channel[int | None] = shared_module(f"{where.name} requests", Channel)
    replies: Channel[int] = shared_module(f"{where.name} replies", Channel)
    with running(OUR_ECHO, where):
        best = race({0: trips(requests.send, replies.recv)}, 200)[0]
        requests.send(None)
    return best


def bocpy_round_trip(where: Placement) -> float:
    bocpy = importlib.import_module("bocpy")
    requests, replies, send, receive = (
        f"{where.name} requests",
        f"{where.name} replies",
        bocpy.send,
        bocpy.receive,
    )

    def sample() -> float:
        start = time.perf_counter_ns()
        for number in range(TRIPS):
            send(requests, number)
            receive(replies)
        return (time.perf_counter_ns() - start) / TRIPS

    with running(BOCPY_ECHO, where):
        best = race({0: sample}, 200)[0]
        send(requests, None)
    return best


def simple_queue_round_trip() -> float:
    requests: queue.SimpleQueue[int | None] = queue.SimpleQueue()
    replies: queue.SimpleQueue[int] = queue.SimpleQueue()

    def echo() -> None:
        while (item := requests.get()) is not None:
            replies.put(item)

    thread = threading.Thread(target=echo)
    thread.start()
    best = race({0: trips(requests.put, replies.get)}, 30)[0]
    requests.put(None)
    thread.join()
    return best


def thread_to_task_round_trip(*, ours: bool) -> float:
    """A task asks a thread and awaits its answer."""

    async def main() -> float:
        requests: Any = Channel() if ours else queue.SimpleQueue()
        replies: Any = Channel() if ours else asyncio.Queue()
        ask, take = (requests.send, requests.recv) if ours else (requests.put, requests.get)
        answer = replies.recv_async if ours else replies.get
        post = asyncio.get_running_loop().call_soon_threadsafe

        def echo() -> None:
            while (item := take()) is not None:
                replies.send(item) if ours else post(replies.put_nowait, item)

        thread = threading.Thread(target=echo)
        thread.start()
        samples = []
        for _ in range(20):
            start = time.perf_counter_ns()
            for number in range(TRIPS):
                ask(number)
                await answer()
            samples.append((time.perf_counter_ns() - start) / TRIPS)
        ask(None)
        thread.join()
        return min(samples)

    return asyncio.run(main())


def add_round_trips(report: Report) -> None:
    if sys.version_info >= (3, 14) and importlib.util.find_spec("bocpy"):
        for where in placements():
            ours, theirs = our_round_trip(where), bocpy_round_trip(where)
            report.add(f"round trip, {where.name}", ours, theirs, "bocpy", target=2)
    else:
        report.note("The comparison with bocpy needs it installed, on Python 3.14.")
    cores = os.sched_getaffinity(0)
    ours = our_round_trip(Placement("any threads", False, cores, cores))
    report.add("round trip, two threads", ours, simple_queue_round_trip(), "SimpleQueue")
    ours, theirs = thread_to_task_round_trip(ours=True), thread_to_task_round_trip(ours=False)
    report.add("round trip, task and thread", ours, theirs, "asyncio.Queue")


def add_uncontended(report: Report) -> None:
    channel, plain, items = Channel[int](), queue.SimpleQueue[int](), list(range(1000))
    ns = race(
        {
            "one": timer("c.send(1); c.recv()", c=channel),
            "plain one": timer("q.put(1); q.get()", q=plain),
            "many": timer("c.send_many(items); c.recv_many()", c=channel, items=items),
            "plain many": timer(
                "[q.put(i) for i in items]; [q.get() for _ in items]", q=plain, items=items
            ),
            "lock": timer("with lock: pass", lock=Lock()),
            "plain lock": timer("with lock: pass", lock=threading.Lock()),
        }
    )
    report.add("send and receive, one thread", ns["one"], ns["plain one"], "SimpleQueue")
    report.add("the same for 1,000 at once", ns["many"], ns["plain many"], "SimpleQueue")
    report.add("with a free lock", ns["lock"], ns["plain lock"], "threading.Lock")


def main() -> None:
    report = Report("Channels and locks")
    add_round_trips(report)
    add_uncontended(report)
    report.print()


if __name__ == "__main__":
    main()
