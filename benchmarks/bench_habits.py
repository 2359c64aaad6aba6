"""Value classes, counters, heaps and everyday values, beside what plain Python has for each.

Arguments name the parts to run, such as `values`.
"""

import array
import dataclasses
import datetime as dt
import enum
import heapq
import random
import sys
import threading
import weakref
import zoneinfo
from collections import Counter
from decimal import Decimal
from functools import partial
from typing import Any

from harness import SCALE, SEED, Report, race, timer

import napi_py
from napi_py import Sendable, SendableArray, SendableMap, atomic, share

SIZES = 100, 100_000 * SCALE
ROUNDS = 7


class Color(enum.Enum):
    RED = 1


class Point(Sendable, frozen=True, eq=True, order=True):
    x: int
    y: int


@dataclasses.dataclass(frozen=True, order=True, slots=True)
class PlainPoint:
    x: int
    y: int


@dataclasses.dataclass(frozen=True)
class LoosePoint:
    x: int
    y: int


class Zeros(SendableMap[str, int]):
    def __missing__(self, key: str) -> int:
        return 0


class PlainZeros(dict[str, int]):
    __missing__ = Zeros.__missing__


def share_by_hand(points: list[Any]) -> object:
    return SendableArray([Point(p.x, p.y) for p in points])


def compare(report: Report, case: str, peer: str, code: str, ours: Any, theirs: Any) -> None:
    ns = race({"ours": timer(code, **ours), "peer": timer(code, **theirs)}, ROUNDS)
    report.add(case, ns["ours"], ns["peer"], peer)


def holder_of(value: object) -> Any:
    return type(Sendable)("Holder", (Sendable,), {"__annotations__": {"f": type(value)}})(value)


def values(report: Report) -> None:
    moment = dt.datetime(2024, 5, 17, 9, 30, 15, 123456)
    cases = {
        "enum": Color.RED,
        "date": moment.date(),
        "datetime": moment,
        "datetime in UTC": moment.replace(tzinfo=dt.UTC),
        "datetime in a ZoneInfo": moment.replace(tzinfo=zoneinfo.ZoneInfo("Europe/Paris")),
        "timedelta": dt.timedelta(seconds=90),
        "Decimal": Decimal("1234.56"),
    }
    for name, value in cases.items():
        for verb, code in ("read", "o.f"), ("write", "o.f = v"):
            ours, peer = timer(code, o=holder_of(value), v=value), timer(code, o=holder_of(7), v=7)
            ns = race({"ours": ours, "int": peer}, ROUNDS)
            target = 1 / 1.5 if name == "enum" else None
            report.add(f"{verb} {name}", ns["ours"], ns["int"], "an int field", target=target)


def classes(report: Report) -> None:
    sides = [
        {"P": cls, "a": cls(1, 2), "b": cls(1, 3), "dc": dataclasses} for cls in (Point, PlainPoint)
    ]
    for code in "P(1, 2)", "a == b", "a < b", "hash(a)", "dc.asdict(a)", "dc.replace(a, x=3)":
        compare(report, code, "dataclass", code, *sides)
    sides = [{"ref": weakref.ref, "a": cls(1, 2)} for cls in (Point, LoosePoint)]
    compare(report, "weakref.ref(a)()", "dataclass", "ref(a)()", *sides)
    for size in SIZES:
        ours = {"m": SendableMap({Point(n, n): n for n in range(size)}), "k": Point(7, 7)}
        theirs = {"m": {PlainPoint(n, n): n for n in range(size)}, "k": PlainPoint(7, 7)}
        compare(report, f"look up a value among {size:,}", "dict", "m[k]", ours, theirs)
        for kind, cls in ("slots", PlainPoint), ("a __dict__", LoosePoint):
            plain = [cls(n, n) for n in range(size)]
            ns = race({f: timer(partial(f, plain)) for f in (share, share_by_hand)}, 3)
            report.add(
                f"share {size:,} dataclasses with {kind}, each",
                *(each / size for each in ns.values()),
                "by hand",
            )


def count_atomically(words: list[str]) -> None:
    counts = SendableMap[str, int]()
    for word in words:
        atomic.add(counts, word, 1)


def count_under_lock(words: list[str]) -> None:
    counts, lock = Counter[str](), threading.Lock()
    for word in words:
        with lock:
            counts[word] += 1


def churn(module: Any, heap: Any, items: list[Any]) -> None:
    for item in items:
        module.heappush(heap, item)
        module.heappop(heap)


def containers(report: Report) -> None:
    chance, batch = random.Random(SEED), 5000
    for size in SIZES:
        words = [f"word{chance.randrange(size)}" for _ in range(batch)]
        ns = race(
            {f: timer(partial(f, words)) for f in (count_atomically, count_under_lock)}, ROUNDS
        )
        ours, peer = (each / batch for each in ns.values())
        report.add(f"count among {size:,} words", ours, peer, "Counter and Lock")
        kinds: dict[str, tuple[Any, Any]] = {
            "ints": (int, int),
            "tuples": (lambda n: (n, "job"),) * 2,
            "records": (lambda n: Point(n, n), lambda n: PlainPoint(n, n)),
        }
        numbers = [chance.randrange(10**6) for _ in range(size + batch)]
        for name, makers in kinds.items():
            samplers = {}
            for module, kind, make in zip(
                (napi_py.heapq, heapq), (SendableArray, list), makers, strict=True
            ):
                heap = kind(map(make, sorted(numbers[:size])))
                samplers[module] = timer(partial(churn, module, heap, [*map(make, numbers[size:])]))
            ours, peer = (each / batch for each in race(samplers, 3).values())
            report.add(f"push and pop among {size:,} {name}", ours, peer, "heapq")


def plain_copies(report: Report) -> None:
    """A built-in copies pointers. The second peer of each must make its items, as we must."""
    for size in SIZES:
        numbers = list(range(1000, 1000 + size))
        texts = [f"key{n}" for n in numbers]
        table = dict(zip(texts, numbers, strict=True))
        names = {"packed": array.array("q", numbers), "joined": " ".join(texts)}
        cases = {
            "list() of ints": ("list(x)", numbers, "array.array", "list(packed)"),
            "list() of strs": ("list(x)", texts, "str.split", "joined.split(' ')"),
            "dict()": ("dict(x)", table, "dict(zip())", "dict(zip(joined.split(' '), packed))"),
        }
        for case, (code, plain, floor, floor_code) in cases.items():
            samplers = timer(code, x=share(plain)), timer(code, x=plain), timer(floor_code, **names)
            ours, *peers = (ns / size for ns in race(dict(enumerate(samplers)), ROUNDS).values())
            for peer, name in zip(peers, (type(plain).__name__, floor), strict=True):
                report.add(f"{case}: {size:,}, each", ours, peer, name)


def conveniences(report: Report) -> None:
    from IPython.lib.pretty import pretty

    for size in SIZES:
        table = {f"key{n}": n for n in range(size)}
        sides = [{"m": cls(table)} for cls in (Zeros, PlainZeros)]
        compare(report, f"__missing__ among {size:,}", "dict", "m['absent']", *sides)
        sides = [{"pretty": pretty, "a": cls(range(size))} for cls in (SendableArray, list)]
        compare(report, f"IPython shows {size:,} items", "list", "pretty(a)", *sides)


def main() -> None:
    for part in values, classes, containers, plain_copies, conveniences:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            report = Report(f"Python's habits: {part.__name__}")
            part(report)
            report.print()


if __name__ == "__main__":
    main()
