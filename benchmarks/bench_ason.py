"""ASON beside orjson and msgspec: `bench_ason.py [FOLDER]`, where FOLDER holds more .json files.

Each parse includes freeing its result. So that no sample dodges the collector, a sample is the mean
over enough calls to take in several collections.
"""

import argparse
import enum
import json
import random
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import orjson
from harness import Report, race

from napi_py import Sendable, SendableArray, ason, gc

SAMPLE_BYTES = 24 << 20
ROUNDS = 5
WORDS = ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf", "hotel", "india"]
FOREIGN_WORDS = ["café", "Zürich", "東京", "привет", "🙂", 'a "quote"', "two\nlines"]

rng = random.Random(6)


class Status(enum.Enum):
    OPEN = "open"
    PAID = "paid"


class Line(Sendable):
    sku: str
    count: int
    price: float
    note: str | None = None


class Order(Sendable):
    id: int
    customer: str
    status: Status
    gift: bool
    lines: SendableArray[Line]


class Event(Sendable):
    time: datetime
    level: str
    message: str


class PeerLine(msgspec.Struct):
    sku: str
    count: int
    price: float
    note: str | None = None


class PeerOrder(msgspec.Struct):
    id: int
    customer: str
    status: Status
    gift: bool
    lines: list[PeerLine]


class PeerEvent(msgspec.Struct):
    time: datetime
    level: str
    message: str


def sentence(count: int, words: list[str] = WORDS) -> str:
    return " ".join(rng.choices(words, k=count))


def order() -> dict[str, Any]:
    lines = [
        {"sku": f"SKU-{rng.randrange(10**6)}", "count": rng.randint(1, 20)}
        | {"price": rng.randrange(10**5) / 100}
        | ({"note": sentence(3)} if rng.random() < 0.2 else {})
        for _ in range(rng.randint(1, 6))
    ]
    head = {"id": rng.randrange(10**9), "customer": sentence(2)}
    return head | {
        "status": rng.choice(["open", "paid"]),
        "gift": rng.random() < 0.1,
        "lines": lines,
    }


def log_record() -> dict[str, Any]:
    moment = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(microseconds=rng.randrange(10**13))
    return {
        "time": moment.isoformat(),
        "level": rng.choice(["debug", "info", "warning"]),
        "message": sentence(rng.randint(3, 15)),
        "http": {"status": rng.choice([200, 404]), "path": f"/{rng.choice(WORDS)}"},
        "seconds": round(rng.random(), 6),
    } | ({"user": rng.randrange(10**6)} if rng.random() < 0.5 else {})


def own_documents() -> dict[str, bytes]:
    points = [[rng.uniform(-180, 180), rng.uniform(-90, 90)] for _ in range(20_000)]
    posts = [{"id": i, "text": sentence(20, WORDS + FOREIGN_WORDS)} for i in range(3000)]
    return {
        "small message": orjson.dumps({"op": "move", "id": 48213, "to": [12.5, -3.25], "ok": True}),
        "one order": orjson.dumps(order()),
        "one log record": orjson.dumps(log_record()),
        "5,000 log records": orjson.dumps([log_record() for _ in range(5000)]),
        "3,000 orders": orjson.dumps([order() for _ in range(3000)]),
        "1,000 orders, indented": json.dumps([order() for _ in range(1000)], indent=2).encode(),
        "20,000 points": orjson.dumps(points),
        "3,000 posts, not ASCII": orjson.dumps(posts),
        "dictionary of 20,000": orjson.dumps(
            {f"user-{rng.randrange(10**9)}": i for i in range(20_000)}
        ),
        "2,000 dictionaries of 10": orjson.dumps(
            [{f"k{rng.randrange(10**6)}": i for i in range(10)} for _ in range(2000)]
        ),
    }


def sampler(call: Callable[[Any], object], argument: object, size: int) -> Callable[[], float]:
    """Microseconds of CPU time per call, the collector's helper threads included."""
    calls = range(max(2, SAMPLE_BYTES // (size + 200)))

    def sample() -> float:
        start = time.process_time()
        for _ in calls:
            call(argument)
        return (time.process_time() - start) / len(calls) * 1e6

    return sample


def compare(ours: Callable[[], float], peer: Callable[[], float]) -> tuple[float, float]:
    best = race({"ours": ours, "peer": peer}, ROUNDS)
    return best["ours"], best["peer"]


def parsing(documents: dict[str, bytes]) -> None:
    report = Report("Parse, collection included")
    for name, text in documents.items():
        if orjson.loads(ason.dumpb(ason.loads(text))) != orjson.loads(text):
            raise AssertionError(f"{name} does not survive a round trip")
        times = compare(
            sampler(ason.loads, text, len(text)), sampler(orjson.loads, text, len(text))
        )
        report.add(name, *times, "orjson", unit="us")
    report.add_mean("orjson", target=2)
    report.print()


def dumping(documents: dict[str, bytes]) -> None:
    report = Report("Dump to bytes")
    for name, text in documents.items():
        ours = sampler(ason.dumpb, ason.loads(text), len(text))
        peer = sampler(orjson.dumps, orjson.loads(text), len(text))
        report.add(name, *compare(ours, peer), "orjson", unit="us", target=1)
    report.add_mean("orjson", target=2)
    report.print()


def typed_parsing(documents: dict[str, bytes]) -> None:
    report = Report("Typed parse, collection included")
    cases: dict[str, tuple[object, Any]] = {
        "one order": (Order, PeerOrder),
        "3,000 orders": (SendableArray[Order], list[PeerOrder]),
        "1,000 orders, indented": (SendableArray[Order], list[PeerOrder]),
        "20,000 points": (SendableArray[tuple[float, float]], list[tuple[float, float]]),
        "5,000 log records": (SendableArray[Event], list[PeerEvent]),
    }
    for name, (own_type, peer_type) in cases.items():
        text = documents[name]
        ours = sampler(lambda text, t=own_type: ason.loads(text, type=t), text, len(text))  # type: ignore[misc]
        peer = sampler(msgspec.json.Decoder(peer_type).decode, text, len(text))
        report.add(name, *compare(ours, peer), "msgspec", unit="us")
    report.add_mean("msgspec", target=1.5)
    report.print()


def seconds_to_parse(text: bytes, thread_count: int, total: int = 120) -> float:
    def work() -> None:
        for _ in range(total // thread_count):
            ason.loads(text)

    threads = [threading.Thread(target=work) for _ in range(thread_count)]
    start = time.perf_counter()
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return time.perf_counter() - start


def cost_per_byte(records: bytes, megabytes: int) -> tuple[float, float]:
    """Nanoseconds and heap bytes, for one parse into an empty heap."""
    text = b"[%b]" % b",".join([records[1:-1]] * ((megabytes << 20) // len(records)))
    gc.collect()
    start = time.process_time()
    document = ason.loads(text)
    seconds = time.process_time() - start
    gc.collect()
    live_bytes = gc.stats().live_bytes
    del document
    return seconds * 1e9 / len(text), live_bytes / len(text)


def scaling(text: bytes, megabytes: int) -> None:
    report = Report("Scaling")
    seconds = race({count: partial(seconds_to_parse, text, count) for count in (1, 2)}, ROUNDS)
    report.add("two threads", seconds[2], seconds[1], "one thread", unit="s", target=1.8)
    small, large = cost_per_byte(text, megabytes // 10), cost_per_byte(text, megabytes)
    for what, unit, index in (("time", "ns", 0), ("heap", "B", 1)):
        case = f"{what} per byte of {megabytes} MB"
        report.add(case, large[index], small[index], "a tenth of it", unit=unit, target=0.8)
    report.print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--megabytes", type=int, default=500, help="of the largest document")
    arguments = parser.parse_args()
    files = sorted(arguments.folder.glob("*.json")) if arguments.folder else []
    documents = {file.name: file.read_bytes() for file in files} | own_documents()
    parsing(documents)
    typed_parsing(documents)
    dumping(documents)
    scaling(documents["5,000 log records"], arguments.megabytes)


if __name__ == "__main__":
    main()
