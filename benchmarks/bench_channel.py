"""Channels and locks from Python, beside bocpy and the standard library."""

import asyncio
import importlib.util
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from harness import Report, race, timer

from napi_py import Channel, Lock, shared_module

TRIPS = 500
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


@contextmanager
def running(source: str, *, own_interpreter: bool) -> Iterator[None]:
    interpreter = None
    if own_interpreter:
        interpreter = importlib.import_module("concurrent.interpreters").create()
        thread = threading.Thread(
            target=interpreter.exec, args=[f"import sys; sys.path[:] = {sys.path!r}\n{source}"]
        )
    else:
        thread = threading.Thread(target=exec, args=[source, {}])
    thread.start()
    yield
    thread.join()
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


def our_round_trip(name: str, *, own_interpreter: bool) -> float:
    requests: Channel[int | None] = shared_module(f"{name} requests", Channel)
    replies: Channel[int] = shared_module(f"{name} replies", Channel)
    with running(OUR_ECHO.format(name), own_interpreter=own_interpreter):
        best = race({0: trips(requests.send, replies.recv)}, 60)[0]
        requests.send(None)
    return best


def bocpy_round_trip(name: str, *, own_interpreter: bool) -> float:
    bocpy = importlib.import_module("bocpy")
    requests, replies, send, receive = (
        f"{name} requests",
        f"{name} replies",
        bocpy.send,
        bocpy.receive,
    )

    def sample() -> float:
        start = time.perf_counter_ns()
        for number in range(TRIPS):
            send(requests, number)
            receive(replies)
        return (time.perf_counter_ns() - start) / TRIPS

    with running(BOCPY_ECHO.format(name), own_interpreter=own_interpreter):
        best = race({0: sample}, 60)[0]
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
    between_threads = our_round_trip("threads", own_interpreter=False)
    if sys.version_info >= (3, 14) and importlib.util.find_spec("bocpy"):
        ours = our_round_trip("interpreters", own_interpreter=True)
        theirs = bocpy_round_trip("interpreters", own_interpreter=True)
        report.add("round trip, two interpreters", ours, theirs, "bocpy", target=2)
        theirs = bocpy_round_trip("threads", own_interpreter=False)
        report.add("round trip, two threads", between_threads, theirs, "bocpy", target=2)
    else:
        report.note("The comparison with bocpy needs it installed, on Python 3.14.")
    report.add("round trip, two threads", between_threads, simple_queue_round_trip(), "SimpleQueue")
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
