"""What the compiler costs: calls into its code, the wait for it, and finding what is hot."""

import ctypes
import os
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

from harness import Report, compile_native, race

from napi_py import Sendable, jit, sendable

HERE = Path(__file__).resolve().parent
HOST_THREADS = 2
WAYS = ["a native function", "a @sendable function", "a plug-in"]

# Each script prints one figure.
COUNTER = """
import sys, time, timeit
from napi_py import Sendable

class Counter(Sendable):
    count: int = 0

    def read(self):
        return self.count

    def add(self, amount):
        self.count += amount

counter = Counter()
"""
TINY_CALL = """
from napi_py import jit
clock = timeit.Timer("; ".join([sys.argv[1]] * 10), globals=globals())
for _ in range(4):
    clock.timeit(100_000)
    jit.wait()
print(min(clock.repeat(30, 5_000)) / 50_000 * 1e9)
"""
UNTIL_NATIVE = f"""
import sys, time
sys.path.insert(0, {str(HERE / "programs")!r})
import particles
from napi_py import jit
box = particles.prepare(1000, 0)
start = time.perf_counter()
while not jit.explain(particles.Box.step).compiled and time.perf_counter() < start + 20:
    for _ in range(10):
        box.step(0.02)
print(time.perf_counter() - start)
"""
SHORT_SCRIPT = """
for amount in range(1000):
    counter.add(amount)
print(counter.read())
"""
NOTHING_HOT = """
def work(turns):
    counter.add(1)
    return sum(len(str(number)) for number in range(turns))

print(min(timeit.repeat(lambda: work(300_000), number=1, repeat=15)) * 1e3)
"""


class Reading(Sendable):
    level: float = 3.0


@sendable
def calibrate(reading: Reading, gain: float) -> float:
    return reading.level * gain + 1


def plug_in(reading: Reading, gain: float) -> float:
    return reading.level * gain + 1


class Job(ctypes.Structure):
    _fields_ = (
        ("python", ctypes.c_void_p),
        ("reading", ctypes.py_object),
        ("function", ctypes.py_object),
        ("seconds", ctypes.c_double),
        ("ns", ctypes.c_double * len(WAYS)),
        ("slow_ns", ctypes.c_double * len(WAYS)),
    )


def call_from_threads(library: ctypes.PyDLL, *, python_is_busy: bool) -> list[Job]:
    jobs = (Job * HOST_THREADS)(
        *(Job(None, Reading(), calibrate, 0.2) for _ in range(HOST_THREADS))
    )
    count = ctypes.c_size_t(HOST_THREADS)
    host = threading.Thread(target=library.call_from_threads, args=(jobs, count))
    host.start()
    while python_is_busy and host.is_alive():
        sum(number * number for number in range(1000))
    host.join()
    return list(jobs)


def time_host_calls(folder: Path) -> None:
    native = compile_native(folder / "calls.so", HERE / "native" / "host_calls.c", flags=["-O2"])
    library = ctypes.PyDLL(native)
    for _ in range(2):
        call_from_threads(library, python_is_busy=False)
        jit.wait()
    jobs = call_from_threads(library, python_is_busy=True)
    report = Report(f"{HOST_THREADS} threads of a host call Python while the interpreter is busy")
    for way in range(1, len(WAYS)):
        ours, peer = (min(job.ns[index] for job in jobs) for index in (way, 0))
        report.add(WAYS[way], ours, peer, WAYS[0], target=1 / 3)
        slow = max(job.slow_ns[way] for job in jobs)
        report.add(f"{WAYS[way]}: p99", slow, max(job.slow_ns[0] for job in jobs), WAYS[0])
        # A call that needs the GIL waits for a switch interval at least.
        report.add(f"{WAYS[way]}: p99", slow, sys.getswitchinterval() * 1e9, "a wait", target=10)
    report.print()


def figure(folder: Path, source: str, *arguments: str, **variables: str) -> float:
    """Runs a script, by default with an empty cache, and gives what it prints."""
    (script := folder / "script.py").write_text(source)
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "NAPI_PY_JIT": "auto", "NAPI_PY_CACHE": cache, **variables}
        return float(subprocess.check_output([sys.executable, script, *arguments], env=environment))


def milliseconds_of_short_script(folder: Path, **variables: str) -> float:
    start = time.perf_counter()
    figure(folder, COUNTER + SHORT_SCRIPT, **variables)
    return (time.perf_counter() - start) * 1e3


def time_against_interpreter(folder: Path) -> None:
    report = Report("Default settings against the interpreter alone")

    def compare(case: str, sample: partial[float], rounds: int, target: float | None, unit: str):
        best = race({mode: partial(sample, NAPI_PY_JIT=mode) for mode in ("auto", "off")}, rounds)
        report.add(case, best["auto"], best["off"], "NAPI_PY_JIT=off", target=target, unit=unit)

    for call in ("counter.read()", "counter.add(1)"):
        compare(f"call {call}", partial(figure, folder, COUNTER + TINY_CALL, call), 1, 1, "ns")
    compare("nothing to compile", partial(figure, folder, COUNTER + NOTHING_HOT), 3, 0.98, "ms")
    compare("a short script", partial(milliseconds_of_short_script, folder), 7, None, "ms")

    (spy := folder / "spy").write_text('#!/bin/sh\ntouch "$0.ran"\n')
    spy.chmod(0o700)
    milliseconds_of_short_script(folder, CC=str(spy))
    verdict = "MISSED" if (folder / "spy.ran").exists() else "met"
    report.note(f"A short script starts no compiler: {verdict}")
    report.print()


def time_until_native(folder: Path) -> None:
    report = Report("From the first call of a hot method until it is native")
    for state, limit in ("cold", 1), ("warm", 0.1):
        seconds = figure(folder, UNTIL_NATIVE, NAPI_PY_CACHE=str(folder / "cache"))
        report.add(f"with a {state} cache", seconds, limit, "the limit", target=1, unit="s")
    report.print()


if __name__ == "__main__":
    parts = {"host": time_host_calls, "python": time_against_interpreter, "wait": time_until_native}
    with tempfile.TemporaryDirectory() as temporary:
        for part in sys.argv[1:] or parts:
            parts[part](Path(temporary))
