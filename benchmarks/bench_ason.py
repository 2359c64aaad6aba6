"""ASON beside orjson, ssrjson and msgspec.

In `bench_ason.py [FOLDER]`, FOLDER holds more .json files.

Each parse includes freeing its result. So that no sample dodges the collector, a sample is the mean
over enough calls to take in several collections.
"""

import argparse
import ctypes
import enum
import json
import random
import tempfile
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import orjson
import ssrjson
from harness import SCALE, SEED, Report, compile_native, race, timer

from napi_py import Sendable, SendableArray, ason, gc, share

SAMPLE_BYTES = 24 << 20
ROUNDS = 5
PEERS = orjson, ssrjson
WORDS = ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf", "hotel", "india"]
FOREIGN_WORDS = ["café", "Zürich", "東京", "привет", "🙂", 'a "quote"', "two\nlines"]
#: The documents of the shorter tables.
FEW = ["one order", "log records", "posts, not ASCII"]
#: An `ark_ason_return_type` and an `ark_ason_dialect`.
C_STRINGIFIERS = {"ASON.stringify": (0, 0), "JSON.stringify of local objects": (2, 1)}

rng = random.Random(6 + SEED)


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
    def many(count: int, make: Callable[[], object]) -> list[object]:
        return [make() for _ in range(count * SCALE)]

    def post() -> dict[str, object]:
        return {"id": rng.randrange(10**4), "text": sentence(20, WORDS + FOREIGN_WORDS)}

    def dictionary(prefix: str, count: int, digits: int) -> dict[str, int]:
        return {f"{prefix}{rng.randrange(10**digits)}": i for i in range(count)}

    return {
        "small message": orjson.dumps({"op": "move", "id": 48213, "to": [12.5, -3.25], "ok": True}),
        "one order": orjson.dumps(order()),
        "one log record": orjson.dumps(log_record()),
        "log records": orjson.dumps(many(5000, log_record)),
        "orders": orjson.dumps(many(3000, order)),
        "orders, indented": json.dumps(many(1000, order), indent=2).encode(),
        "points": orjson.dumps(
            many(20_000, lambda: [rng.uniform(-180, 180), rng.uniform(-90, 90)])
        ),
        "posts, not ASCII": orjson.dumps(many(3000, post)),
        "one large dictionary": orjson.dumps(dictionary("user-", 20_000 * SCALE, 9)),
        "dictionaries of 10": orjson.dumps(many(2000, lambda: dictionary("k", 10, 6))),
    }


def sampler(call: Callable[[Any], object], argument: object, size: int) -> Callable[[], float]:
    def run(calls: int) -> None:
        for _ in range(calls):
            call(argument)

    return batch_sampler(run, size)


def batch_sampler(run: Callable[[int], object], size: int) -> Callable[[], float]:
    """Microseconds of CPU time per call, the collector's helper threads included."""
    calls = max(2, SAMPLE_BYTES // (size + 200))

    def sample() -> float:
        start = time.process_time()
        run(calls)
        return (time.process_time() - start) / calls * 1e6

    return sample


def compare(ours: Callable[[], float], peer: Callable[[], float]) -> tuple[float, float]:
    best = race({"ours": ours, "peer": peer}, ROUNDS)
    return best["ours"], best["peer"]


def parsing(documents: dict[str, bytes]) -> None:
    report = Report("Parse, collection included")
    for name, text in documents.items():
        if orjson.loads(ason.dumpb(ason.loads(text))) != orjson.loads(text):
            raise AssertionError(f"{name} does not survive a round trip")
        best = race({each: sampler(each.loads, text, len(text)) for each in (ason, *PEERS)}, ROUNDS)
        for peer in PEERS:
            report.add(name, best[ason], best[peer], peer.__name__, unit="us")
    for peer in PEERS:
        report.add_mean(peer.__name__, target=2)
    report.print()


def dumping(
    title: str,
    documents: dict[str, bytes],
    load: Callable[[bytes], object],
    dump: Callable[[Any], object] = ason.dumpb,
    peer_dump: Callable[[Any], object] = orjson.dumps,
    target: float = 1,
    peer_name: str = "orjson",
) -> None:
    """A dump leaves nothing to collect, so its samples can be short."""
    report = Report(title)
    for name, text in documents.items():
        ours = timer(partial(dump, load(text)))
        peer = timer(partial(peer_dump, orjson.loads(text)))
        report.add(name, *(ns / 1000 for ns in compare(ours, peer)), peer_name, unit="us")
    report.add_mean(peer_name, target=target)
    report.print()


def all_dumping(documents: dict[str, bytes], few: dict[str, bytes]) -> None:
    def peer_to_str(value: object) -> str:
        return orjson.dumps(value).decode()

    dumping("Dump shared data to bytes", documents, ason.loads, target=2)
    dumping(
        "The same beside ssrjson",
        documents,
        ason.loads,
        ason.dumpb,
        ssrjson.dumps_to_bytes,
        2,
        "ssrjson",
    )
    dumping("Dump dicts and lists to bytes", documents, json.loads)
    dumping("Dump shared data to str", few, ason.loads, ason.dumps, peer_to_str)
    dumping("Dump dicts and lists to str", few, json.loads, ason.dumps, peer_to_str)
    dumping("Dump SendableMaps to bytes", few, lambda text: share(json.loads(text)))
    dumping(
        "Dump dicts and lists, sorted and indented",
        few,
        json.loads,
        partial(ason.dumpb, indent=2, sort_keys=True),
        partial(orjson.dumps, option=orjson.OPT_INDENT_2 | orjson.OPT_SORT_KEYS),
    )


def from_c(documents: dict[str, bytes]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(__file__).with_name("native") / "ason.c"
        native = ctypes.CDLL(compile_native(Path(folder) / "ason.so", source, flags=["-O2"]))
    native.parse.argtypes = ctypes.c_char_p, ctypes.c_size_t, ctypes.c_size_t
    native.keep.argtypes = ctypes.c_char_p, ctypes.c_size_t, ctypes.c_int
    native.keep.restype = ctypes.c_void_p
    native.stringify.argtypes = ctypes.c_void_p, ctypes.c_int, ctypes.c_size_t
    report = Report("From C, collection included")
    for name, text in documents.items():
        size = len(text)
        ours = batch_sampler(partial(native.parse, text, size), size)
        times = compare(ours, sampler(orjson.loads, text, size))
        report.add(f"ASON.parse: {name}", *times, "orjson", unit="us")
    for name, text in documents.items():
        size = len(text)
        peer = sampler(orjson.dumps, orjson.loads(text), size)
        for case, (objects, dialect) in C_STRINGIFIERS.items():
            document = native.keep(text, size, objects)
            ours = batch_sampler(partial(native.stringify, document, dialect), size)
            report.add(f"{case}: {name}", *compare(ours, peer), "orjson", unit="us")
    report.add_mean("orjson", target=1)
    report.print()


def typed_parsing(documents: dict[str, bytes]) -> None:
    report = Report("Typed parse, collection included")
    cases: dict[str, tuple[object, Any]] = {
        "one order": (Order, PeerOrder),
        "orders": (SendableArray[Order], list[PeerOrder]),
        "orders, indented": (SendableArray[Order], list[PeerOrder]),
        "points": (SendableArray[tuple[float, float]], list[tuple[float, float]]),
        "log records": (SendableArray[Event], list[PeerEvent]),
    }
    for name, (own_type, peer_type) in cases.items():
        text = documents[name]
        ours = sampler(lambda text, t=own_type: ason.loads(text, type=t), text, len(text))  # type: ignore[misc]
        peer = sampler(msgspec.json.Decoder(peer_type).decode, text, len(text))
        report.add(name, *compare(ours, peer), "msgspec", unit="us")
    report.add_mean("msgspec", target=1.5)
    report.print()


def seconds_to_parse(text: bytes, thread_count: int) -> float:
    total = 2 * max(1, 60 // SCALE)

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
    gc.collect()  # or later rows would fill the room that it earned with new pages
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
    largest = min(500 * SCALE, 1500)
    parser.add_argument("--megabytes", type=int, default=largest, help="of the largest document")
    arguments = parser.parse_args()
    files = sorted(arguments.folder.glob("*.json")) if arguments.folder else []
    documents = {file.name: file.read_bytes() for file in files} | own_documents()
    parsing(documents)
    typed_parsing(documents)
    few = {name: documents[name] for name in [*(file.name for file in files), *FEW]}
    all_dumping(documents, few)
    scaling(documents["log records"], arguments.megabytes)
    from_c(few)  # last, since its documents stay in the heap


if __name__ == "__main__":
    main()
