"""Fields and construction beside nanobind; memory and collection beside `__slots__`."""

import gc as python_gc
import importlib.util
import json
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path
from typing import Any

from harness import Report, compile_native, race, timer

from napi_py import Sendable, SendableArray, gc

RECORDS = 2_000_000


class Record(Sendable):
    x: float
    n: int
    s: str

    def method(self) -> None:
        pass


class Slots:
    __slots__ = ("n", "s", "x")

    def __init__(self, x: float, n: int, s: str) -> None:
        self.x, self.n, self.s = x, n, s

    def method(self) -> None:
        pass


def build_nanobind_record(folder: Path) -> Any:
    """Builds the peer with the flags of nanobind's own release builds, but for speed."""
    import nanobind

    home = Path(nanobind.__file__).parent
    flags = ["-O3", "-DNDEBUG", "-DNB_COMPACT_ASSERTIONS", "-fvisibility=hidden", "-w"]
    flags += ["-fno-strict-aliasing", "-fno-stack-protector"]
    flags += [f"-I{home / 'include'}", f"-I{home / 'ext' / 'robin_map' / 'include'}"]
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        flags.append("-DNB_FREE_THREADED")
    sources = Path(__file__).parent / "native" / "nanobind_record.cpp", home / "src/nb_combined.cpp"
    path = compile_native(folder / "nanobind_record.so", *sources, flags=flags, link=False)
    spec = importlib.util.spec_from_file_location("nanobind_record", path)
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.Record


def compare(report: Report, case: str, code: str, peer: Any, name: str, **target: float) -> None:
    samplers = {
        cls: timer(code, R=cls, r=cls(1.5, 123456, "hello world")) for cls in (Record, peer)
    }
    ns = race(samplers, rounds=40)
    report.add(case, ns[Record], ns[peer], name, **target)


def fields(report: Report, peer: Any) -> None:
    for kind, name, value in [
        ("float", "x", 2.5),
        ("int", "n", 654321),
        ("str", "s", "other words"),
    ]:
        compare(report, f"get {kind}", f"r.{name}", peer, "nanobind", target=1.5)
        compare(report, f"set {kind}", f"r.{name} = {value!r}", peer, "nanobind", target=1.5)
    compare(report, "construct", "R(1.5, 123456, 'hello world')", peer, "nanobind", target=1)
    compare(report, "set str, not ASCII", "r.s = 'grüße, welt'", peer, "nanobind")
    compare(report, "set and get str, not ASCII", "r.s = 'grüße, welt'; r.s", peer, "nanobind")
    compare(report, "set and get str, 1 kB", f"r.s = {'x' * 1000!r}; r.s", peer, "nanobind")


def many_records(report: Report, peer: Any) -> None:
    """Different values on every read, both used once and kept."""
    rows = [(i + 0.5, i * 7919, "name" * (i % 5) + str(i)) for i in range(1000)]
    lists = {cls: [cls(*row) for row in rows] for cls in (Record, peer)}
    for case, code in [
        ("use 3 fields of each record", "for r in rs: r.x * r.n > len(r.s)"),
        ("keep 3 fields of each record", "[(r.x, r.n, r.s) for r in rs]"),
    ]:
        ns = race({cls: timer(code, rs=records) for cls, records in lists.items()})
        report.add(case, ns[Record] / len(rows), ns[peer] / len(rows), "nanobind")


def resident_bytes() -> int:
    return int(Path("/proc/self/status").read_text().partition("VmRSS:")[2].split()[0]) * 1024


def measure_heap(ours: bool) -> None:
    """Prints the bytes of a record and the seconds of a full collection, in a fresh process."""
    cls, records = (Record, SendableArray()) if ours else (Slots, [])
    collect = gc.collect if ours else python_gc.collect
    collect()
    before = resident_bytes()
    for i in range(RECORDS):
        records.append(cls(i + 0.5, i + 1000, f"name{i:07}"))
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        collect()
        seconds.append(time.perf_counter() - start)
    print(json.dumps([(resident_bytes() - before) / RECORDS, min(seconds)]))


def heap(report: Report) -> None:
    (our_bytes, our_time), (their_bytes, their_time) = (
        json.loads(subprocess.check_output([sys.executable, __file__, side]))
        for side in ("ours", "theirs")
    )
    report.add("memory of a record", our_bytes, their_bytes, "__slots__", target=2, unit="B")
    case = f"collect {RECORDS:,} records"
    report.add(case, our_time * 1e3, their_time * 1e3, "gc.collect", target=3, unit="ms")


def main() -> None:
    report = Report("Sendable records from Python")
    if importlib.util.find_spec("nanobind") is None:
        report.note("nanobind is not installed, so its rows are left out")
    else:
        with tempfile.TemporaryDirectory() as folder:
            peer = build_nanobind_record(Path(folder))
        fields(report, peer)
        many_records(report, peer)
    compare(report, "call a Python method", "r.method()", Slots, "__slots__")
    compare(report, "construct by keyword", "R(x=1.5, n=7, s='hello world')", Slots, "__slots__")
    heap(report)
    report.print()


if __name__ == "__main__":
    if len(sys.argv) > 1:
        measure_heap(sys.argv[1] == "ours")
    else:
        main()
