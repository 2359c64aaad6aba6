"""Fields and construction beside nanobind; memory and collection beside `__slots__`."""

import gc as python_gc
import importlib.util
import json
import random
import subprocess
import sys
import tempfile
import time
import types
from pathlib import Path
from typing import Any

from harness import SCALE, SEED, Report, race, timer

from extensions import build_nanobind
from napi_py import Sendable, SendableArray, ason, gc

HEAP_RECORDS = 1_000_000 * SCALE
MANY = 20_000 * SCALE
CLASSES = 12


class Methods:
    """Both sides get these Python methods."""

    __slots__ = ()

    def nothing(self) -> None:
        pass

    def product(self: Any) -> Any:
        return self.x * self.n


class Record(Sendable, Methods):
    x: float
    n: int
    s: str


class Node(Sendable):
    value: int
    next: "Node | None"
    flag: bool = False
    limit: int | None = None


class Holder(Sendable):
    items: SendableArray[int]


class Slots(Methods):
    __slots__ = ("n", "s", "x")

    def __init__(self, x: float, n: int, s: str) -> None:
        self.x, self.n, self.s = x, n, s


def build_nanobind_peer(folder: Path) -> Any:
    module = build_nanobind(folder, Path(__file__).parent / "native" / "nanobind_record.cpp")
    module.Record.product = Methods.product
    return module


def compare(
    report: Report,
    case: str,
    code: str,
    ours: dict[str, Any],
    theirs: dict[str, Any],
    peer: str = "nanobind",
    *,
    per: int = 1,
    target: float | None = None,
) -> None:
    """Times `code` with each side's variables. It does the case `per` times."""
    ns = race({0: timer(code, **ours), 1: timer(code, **theirs)}, rounds=15 if per < MANY else 3)
    report.add(case, ns[0] / per, ns[1] / per, peer, target=target)


def one_record(cls: Any) -> dict[str, Any]:
    return {"R": cls, "r": cls(1.5, 123456, "hello world")}


def fields(report: Report, peer: Any) -> None:
    sides = one_record(Record), one_record(peer.Record)
    for kind, name, value in [("float", "x", 2.5), ("int", "n", 654321), ("str", "s", "some text")]:
        compare(report, f"get {kind}", f"r.{name}", *sides, target=1.5)
        compare(report, f"set {kind}", f"r.{name} = {value!r}", *sides, target=1.5)
    compare(report, "add to an int", "r.n += 1", *sides)
    for kind, text in [
        ("not ASCII", "grüße, 世界"),
        ("1 kB", "x" * 1000),
        ("10 kB, not ASCII", "grüße, 世界" * 700),
    ]:
        compare(report, f"set str, {kind}", f"r.s = {text!r}", *sides)
        compare(report, f"get str, {kind}", "r.s", *sides)
    compare(report, "method that reads 2 fields", "r.product()", *sides)
    compare(report, "construct", "R(1.5, 123456, 'hello world')", *sides, target=1)
    by_keyword = "R(x=1.5, n=123456, s='hello world')"
    classes = {"R": Record}, {"R": peer.NamedRecord}
    compare(report, "construct by keyword", by_keyword, *classes)
    compare(report, "construct, keywords out of order", "R(s='hello world', x=1.5, n=7)", *classes)


def nodes(report: Report, peer: Any) -> None:
    ours, theirs = (
        {"N": cls, "r": cls(1, cls(2, None)), "other": cls(3, None)} for cls in (Node, peer.Node)
    )
    for case, code in [
        ("get bool", "r.flag"),
        ("set bool", "r.flag = True"),
        ("get None", "r.limit"),
        ("set None", "r.limit = None"),
        ("get object", "r.next"),
        ("set object", "r.next = other"),
        ("construct with an object", "N(1, other)"),
    ]:
        compare(report, case, code, ours, theirs)


def linked_lists(report: Report, peer: Any) -> None:
    def chain(cls: Any, length: int) -> Any:
        head = None
        for i in range(length):
            head = cls(i, head)
        return head

    walk = "r = head\nwhile r is not None:\n r.value; r = r.next"
    for length in (100, MANY):
        head = chain(peer.Node, length)
        sides = {"head": chain(Node, length)}, {"head": head}
        compare(report, f"walk a list of {length:,}", walk, *sides, per=length)
        while head is not None:  # or else the destructors recurse
            head.next, head = None, head.next


def many_records(report: Report, peer: Any) -> None:
    """Different values on every read, both used once and kept."""
    rng = random.Random(SEED)
    rows = [
        (rng.random(), rng.randrange(10**7), "name" * rng.randrange(5) + str(i))
        for i in range(MANY)
    ]
    use, keep = "for r in rs: r.x * r.n > len(r.s)", "[(r.x, r.n, r.s) for r in rs]"
    for count in (1000, MANY):
        ours, theirs = (
            {"R": cls, "rows": rows[:count], "rs": [cls(*row) for row in rows[:count]]}
            for cls in (Record, peer.Record)
        )
        for case, code in [
            ("use 3 fields of", use),
            ("keep 3 fields of", keep),
            ("construct and keep", "[R(x, n, s) for x, n, s in rows]"),
        ]:
            compare(report, f"{case} {count:,} records", code, ours, theirs, per=count)
    ours, theirs = (
        {"rs": [classes[row[1] % CLASSES](*row) for row in rows[:1000]]}
        for base in (Record, peer.Record)
        for classes in [[type(base)(f"Kind{i}", (base,), {}) for i in range(CLASSES)]]
    )
    compare(report, f"use 3 fields of {CLASSES} classes", use, ours, theirs, per=1000)


def beside_python(report: Report) -> None:
    sides = one_record(Record), one_record(Slots)
    compare(report, "call a method", "r.nothing()", *sides, "__slots__")
    compare(report, "method that reads 2 fields", "r.product()", *sides, "__slots__")
    compare(report, "construct by keyword", "R(x=1.5, n=7, s='hello world')", *sides, "__slots__")
    holder = types.SimpleNamespace(items=[])
    shared = Holder(SendableArray())
    compare(report, "get a container", "r.items", {"r": shared}, {"r": holder}, "SimpleNamespace")
    text = '{"id": 123456, "name": "hello world"}'
    sides = {"o": ason.loads(text)}, {"o": json.loads(text)}
    for code in ['o["id"]', 'o["name"]', 'o.get("id")', '"id" in o', 'o["id"] = 7', "len(o)"]:
        compare(report, f"no class: {code}", code, *sides, "dict")
    large = json.dumps({f"key{i}": i for i in range(MANY)})
    tables = {"o": ason.loads(large)}, {"o": json.loads(large)}
    compare(report, f"no class: len of {MANY:,}", "len(o)", *tables, "dict")
    items = "for k, v in o.items(): pass"
    compare(report, f"no class: items of {MANY:,}", items, *tables, "dict", per=MANY)
    namespace = {"o": types.SimpleNamespace(**sides[1]["o"])}
    compare(report, "no class: o.id", "o.id", sides[0], namespace, "SimpleNamespace")


def resident_bytes() -> int:
    return int(Path("/proc/self/status").read_text().partition("VmRSS:")[2].split()[0]) * 1024


def measure_heap(ours: bool) -> None:
    """Prints the bytes of a record and the seconds of a full collection, in a fresh process."""
    cls, records = (Record, SendableArray()) if ours else (Slots, [])
    collect = gc.collect if ours else python_gc.collect
    collect()
    before = resident_bytes()
    for i in range(HEAP_RECORDS):
        records.append(cls(i + 0.5, i + 1000, f"name{i:07}"))
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        collect()
        seconds.append(time.perf_counter() - start)
    print(json.dumps([(resident_bytes() - before) / HEAP_RECORDS, min(seconds)]))


def heap(report: Report) -> None:
    (our_bytes, our_time), (their_bytes, their_time) = (
        json.loads(subprocess.check_output([sys.executable, __file__, side]))
        for side in ("ours", "theirs")
    )
    report.add("memory of a record", our_bytes, their_bytes, "__slots__", target=2, unit="B")
    case = f"collect {HEAP_RECORDS:,} records"
    report.add(case, our_time * 1e3, their_time * 1e3, "gc.collect", target=3, unit="ms")


def main() -> None:
    report = Report("Sendable records from Python")
    if importlib.util.find_spec("nanobind") is None:
        report.note("nanobind is not installed, so its rows are left out")
    else:
        with tempfile.TemporaryDirectory() as folder:
            peer = build_nanobind_peer(Path(folder))
        for cases in (fields, nodes, linked_lists, many_records):
            cases(report, peer)
    beside_python(report)
    heap(report)
    report.print()


if __name__ == "__main__":
    if len(sys.argv) > 1:
        measure_heap(sys.argv[1] == "ours")
    else:
        main()
