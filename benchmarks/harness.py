"""Timing and reporting for the benchmarks. Import it before napi_py.

Every figure is a ratio to a peer that was timed in the same run::

    report = Report("Fields from Python")
    ns = race({"ours": timer("p.x", p=ours), "nanobind": timer("p.x", p=theirs)})
    report.add("get a float", ns["ours"], ns["nanobind"], "nanobind", target=1.5)
    report.print()

Each benchmark multiplies its large inputs by `SCALE`, and seeds its random ones with `SEED`.
"""

import math
import os
import sys
import timeit
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple, TypeVar

sys.path.append(str(Path(__file__).resolve().parents[1] / "tools"))

from toolchain import ROOT, compile_native, select_package

__all__ = ["ROOT", "SCALE", "SEED", "Report", "best_ns", "compile_native", "race", "timer"]

select_package()

Key = TypeVar("Key")
SCALE = int(os.environ.get("NAPI_PY_BENCH_SCALE", "1"))
SEED = int(os.environ.get("NAPI_PY_BENCH_SEED", "0"))
SAMPLE_SECONDS = 0.005  # Short, so that some samples escape the machine's other work.


def timer(code: str | Callable[[], object], /, **names: object) -> Callable[[], float]:
    """A function that takes one sample: the nanoseconds that one run of `code` costs.

    A statement sees `names` as local variables, and is unrolled so that the loop adds little.
    As under `timeit`, Python's cycle collector is off meanwhile.
    """
    copies = 1
    if isinstance(code, str):
        setup = "\n".join(f"{name} = _names[{name!r}]" for name in names)
        copies = 10
        clock = timeit.Timer("\n".join([code] * copies), setup, globals={"_names": names})
    else:
        clock = timeit.Timer(code)
    loops = 1
    # One trial may be long only because it was interrupted.
    while any(clock.timeit(loops) < SAMPLE_SECONDS for _ in range(2)):
        loops *= 2
    return lambda: clock.timeit(loops) / (loops * copies) * 1e9


def race(samplers: Mapping[Key, Callable[[], float]], rounds: int = 15) -> dict[Key, float]:
    """The least sample of each. They take turns, so that a slow spell hits them all alike."""
    best = dict.fromkeys(samplers, math.inf)
    for _ in range(rounds):
        for key, sample in samplers.items():
            best[key] = min(best[key], sample())
    return best


def best_ns(code: str | Callable[[], object], /, rounds: int = 15, **names: object) -> float:
    """The least nanoseconds that one run of `code` took. See `timer`."""
    return race({None: timer(code, **names)}, rounds)[None]


class _Row(NamedTuple):
    case: str
    ours: str
    peer_name: str
    peer: str
    ratio: float
    target: float | None


class Report:
    """A table of ratios beside their targets. A ratio above 1 is in our favour."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._rows: list[_Row] = []
        self._notes: list[str] = []

    def add(
        self,
        case: str,
        ours: float,
        peer: float,
        peer_name: str,
        *,
        target: float | None = None,
        unit: str = "ns",
        higher_is_better: bool = False,
    ) -> float:
        """Add a row, and give its ratio. `target` is the least ratio that meets the goal."""
        ratio = ours / peer if higher_is_better else peer / ours
        row = _Row(case, _figure(ours, unit), peer_name, _figure(peer, unit), ratio, target)
        self._rows.append(row)
        return ratio

    def add_mean(self, peer_name: str, *, target: float | None = None) -> None:
        """Add the geometric mean of the rows measured against this peer."""
        ratios = [row.ratio for row in self._rows if row.peer_name == peer_name and row.ours]
        self._rows.append(_Row("geometric mean", "", peer_name, "", geometric_mean(ratios), target))

    def note(self, text: str) -> None:
        """Add a line below the table, such as a peer's version or why it was skipped."""
        self._notes.append(text)

    def print(self) -> None:
        table = [("", "napi_py", "peer", "", "ratio", "target")]
        table += [(*row[:4], f"{row.ratio:,.2f}x", _verdict(row)) for row in self._rows]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        print(f"\n{self._title}")
        for line in table:
            cells = zip(line, "<><>><", widths, strict=True)
            print("  ".join(f"{cell:{align}{width}}" for cell, align, width in cells).rstrip())
        for text in self._notes:
            print(text)
        sys.stdout.flush()


def _figure(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def _verdict(row: _Row) -> str:
    if row.target is None:
        return "behind" if row.ratio < 1 else ""
    return f"{row.target:.3g}x {'met' if row.ratio >= row.target else 'MISSED'}"
