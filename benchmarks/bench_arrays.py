"""SendableArray beside list, typed arrays and BitVector beside NumPy, atomics beside a lock.

Arguments name the parts to run, such as `lists`; with none, all run.
"""

import array
import json
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Sized
from operator import methodcaller
from pathlib import Path
from typing import Any

import numpy as np
from harness import SCALE, SEED, Report, compile_native, race, timer

import napi_py
from napi_py import BitVector, Float64Array, Int32Array, Sendable, SendableArray, atomic

LIST_SIZES = (10, 200_000 * SCALE)
TYPED_SIZES = (10, 1_000_000 * SCALE)


def compare(
    report: Report, case: str, ours: str, theirs: str, peer: str, /, **names: object
) -> None:
    ns = race({0: timer(ours, **names), 1: timer(theirs, **names)}, rounds=5)
    report.add(case, ns[0], ns[1], peer)


def compare_bulk(
    report: Report, case: str, size: int, code: str, peer: str, sides: list[dict[str, Any]]
) -> None:
    """One expression over our names and the peer's. A long one is not unrolled."""
    ours, theirs = (
        timer(code, **names) if size < 1000 else timer(eval(f"lambda: {code}", names))
        for names in sides
    )
    ns = race({0: ours, 1: theirs}, rounds=3)
    report.add(f"{case}, {size:,}", ns[0], ns[1], peer)


def once(action: Callable[[Any], object], prepare: Callable[[], object]) -> Callable[[], float]:
    """A sampler for a long action whose input has to be made afresh."""

    def sample() -> float:
        target = prepare()
        started = time.perf_counter_ns()
        action(target)
        return time.perf_counter_ns() - started

    return sample


def each(
    action: Callable[[Any], object], make: Callable[[Any], object], items: Sized
) -> Callable[[], float]:
    """A sampler that runs `action` on fresh copies of the items."""
    count = max(1, 10_000 // len(items))
    sample = once(
        lambda targets: deque(map(action, targets), 0), lambda: [make(items) for _ in range(count)]
    )
    return lambda: sample() / count


def elements() -> None:
    report = Report("One element of a SendableArray")
    rng = random.Random(SEED)
    for size in LIST_SIZES:
        numbers = [rng.random() for _ in range(size)]
        names = {"a": SendableArray(numbers), "b": numbers, "q": deque(numbers), "i": size // 2}
        names["d"] = array.array("d", numbers)
        for case, ours, theirs, peer in [
            ("read", "a[i]", "b[i]", "list"),
            ("read", "a[i]", "d[i]", "array"),
            ("write", "a[i] = 0.5", "b[i] = 0.5", "list"),
            ("write", "a[i] = 0.5", "d[i] = 0.5", "array"),
            ("append, pop", "a.append(0.5); a.pop()", "b.append(0.5); b.pop()", "list"),
            ("queue", "a.append(a.pop(0))", "q.append(q.popleft())", "deque"),
        ]:
            compare(report, f"{case}, {size:,}", ours, theirs, peer, **names)
    report.print()


def lists() -> None:
    report = Report("A whole SendableArray of floats")
    rng = random.Random(SEED)
    for size in LIST_SIZES:
        numbers = [rng.random() for _ in range(size)]
        texts = [f"user:{rng.randrange(10**9)}" for _ in range(size)]
        # Equal data from another source: a list would otherwise compare addresses alone.
        plain, plain_texts = json.loads(json.dumps([numbers, texts]))
        common = {"plain": plain, "last": plain[-1], "word": plain_texts[-1]}
        sides = [
            {"cls": cls, "a": cls(numbers), "b": cls(plain), "s": cls(texts), "t": cls(plain_texts)}
            | common
            for cls in (SendableArray, list)
        ]
        for case, code in [
            ("make", "cls(plain)"),
            ("==", "a == b"),
            ("== of strings", "s == t"),
            ("== a list", "a == plain"),
            ("list()", "list(a)"),
            ("list() of strings", "list(s)"),
            ("slice", "a[1:]"),
            ("slice with a step", "a[::2]"),
            ("+", "a + b"),
            ("*", "a * 3"),
            ("in", "-1.0 in a"),
            ("in of strings", "word in s"),
            ("index", "a.index(last)"),
            ("count", "a.count(last)"),
            ("sum", "sum(a)"),
            ("sorted", "sorted(a)"),
            ("repr", "repr(a)"),
            ("reverse", "a.reverse()"),
        ]:
            compare_bulk(report, case, size, code, "list", sides)
        unboxed = [sides[0], {"a": array.array("d", numbers)}]
        compare_bulk(report, "list()", size, "list(a)", "array", unboxed)
        for case, items, action in [
            ("extend", numbers, methodcaller("extend", numbers)),
            ("sort", numbers, lambda target: target.sort()),
            ("sort strings", texts, lambda target: target.sort()),
            ("sort by key", numbers, lambda target: target.sort(key=abs)),
        ]:
            samplers = {cls: each(action, cls, items) for cls in (SendableArray, list)}
            ns = race(samplers, rounds=2 if size > 10 else 9)
            report.add(f"{case}, {size:,}", ns[SendableArray], ns[list], "list")
    report.note("Like us, and unlike a list, an array.array makes an object for each item read.")
    report.print()


def typed_arrays() -> None:
    report = Report("Typed arrays")
    rng = np.random.default_rng(SEED)
    for size in TYPED_SIZES:
        for name, numbers in [
            ("Uint8Array", rng.integers(0, 200, size, np.uint8)),
            ("Int32Array", rng.integers(256, 2**31, size, np.int32)),
            ("Float64Array", rng.normal(size=size)),
        ]:
            cls = getattr(napi_py, name)
            samplers = {make: each(lambda a: a.sort(), make, numbers) for make in (cls, np.array)}
            ns = race(samplers, rounds=5)
            report.add(f"{name} sort, {size:,}", ns[cls], ns[np.array], "NumPy")
            sides = [{"a": cls(numbers)}, {"a": numbers}]
            for case, code in [("search", "255 in a"), ("copy", "a.copy()"), ("fill", "a.fill(3)")]:
                compare_bulk(report, f"{name} {case}", size, code, "NumPy", sides)
            compare(
                report,
                f"{name} ==, {size:,}",
                "a == b",
                "(c == d).all()",
                "NumPy",
                a=cls(numbers),
                b=cls(numbers),
                c=numbers,
                d=numbers.copy(),
            )
    names = {"a": Float64Array(10), "b": np.zeros(10)}
    compare(report, "read an element", "a[5]", "b[5]", "NumPy", **names)
    compare(report, "write an element", "a[5] = 0.5", "b[5] = 0.5", "NumPy", **names)
    report.print()


def bit_vectors() -> None:
    report = Report("BitVector")
    for size in TYPED_SIZES:
        bits = {"a": BitVector(size), "b": np.zeros(size, bool), "n": size - 1, "np": np}
        for case, ours, theirs in [
            ("find", "a.getIndexOf(1, 1, n)", "b[1:n].argmax()"),
            ("count", "a.getBitCountByRange(1, 1, n)", "np.count_nonzero(b[1:n])"),
            ("set", "a.setBitsByRange(1, 1, n)", "b[1:n] = True"),
            ("flip", "a.flipBitsByRange(1, n)", "np.invert(b[1:n], b[1:n])"),
        ]:
            compare(report, f"{case}, {size:,}", ours, theirs, "NumPy", **bits)
    report.print()


class Counter(Sendable):
    count: int = 0


class PlainCounter:
    __slots__ = ("count",)

    def __init__(self) -> None:
        self.count = 0


def atomics() -> None:
    report = Report("Atomic updates")
    names = {
        "add": atomic.add,
        "exchange": atomic.compare_exchange,
        "lock": threading.Lock(),
        "ours": Counter(),
        "plain": PlainCounter(),
        "a": SendableArray([0]),
        "t": Int32Array(1),
        "b": [0],
    }
    for case, ours, theirs in [
        ("add to a field", "add(ours, 'count', 1)", "with lock: plain.count += 1"),
        ("add to an element", "add(a, 0, 1)", "with lock: b[0] += 1"),
        ("add to a typed element", "add(t, 0, 1)", "with lock: b[0] += 1"),
        (
            "compare and exchange",
            "exchange(t, 0, 0, 0)",
            "with lock: b[0] = 0 if b[0] == 0 else b[0]",
        ),
    ]:
        compare(report, case, ours, theirs, "a lock", **names)
    report.print()


def python_readers(container: Any, readers: int) -> Callable[[], float]:
    """A sampler of the nanoseconds per element read, all threads taken together."""
    places = [i % len(container) for i in range(250)] * 2000

    def read(own_places: list[int]) -> None:
        for place in own_places:
            container[place]

    def run(threads: list[threading.Thread]) -> None:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()

    sample = once(
        run, lambda: [threading.Thread(target=read, args=(places[:],)) for _ in range(readers)]
    )
    return lambda: sample() / (readers * len(places))


def two_readers() -> None:
    """From C, and from Python if no GIL stands between them."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(__file__).parent / "native" / "array_readers.c"
        program = compile_native(Path(folder) / "readers", source, flags=["-O2"])
        output = subprocess.check_output([program, str(TYPED_SIZES[-1])], text=True)
    report = Report("Two readers of one container")
    for line in output.splitlines():
        case, one, two = line.split("\t")
        report.add(
            case,
            float(two),
            float(one),
            "one reader",
            target=None if case.startswith("private") else 1.8,
            unit="M/s",
            higher_is_better=True,
        )
    if not getattr(sys, "_is_gil_enabled", lambda: True)():
        for container in (SendableArray([0.5] * 250), Float64Array(250), [0.5] * 250):
            ns = race({readers: python_readers(container, readers) for readers in (1, 2)})
            target = None if isinstance(container, list) else 1.8
            report.add(
                f"{type(container).__name__} from Python", ns[2], ns[1], "one reader", target=target
            )
    report.note("The first row shares nothing: it is the most that this machine allows now.")
    report.print()


if __name__ == "__main__":
    for part in (elements, lists, typed_arrays, bit_vectors, atomics, two_readers):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
