"""Stalls, cost and memory while random records are replaced, as the working thread sees them.

The peer is Go 1.25 or later, if `go` is on the path. Each figure comes from a process of its own.
Arguments, if any, choose the cases whose names contain one of them.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from harness import SCALE, SEED, Report, compile_native

NATIVE = Path(__file__).parent / "native"
MILLION = 10**6
IDLE_ROUNDS = 2 * 10**9  # about a second


class Case(NamedTuple):
    layout: str
    records: int
    fields: int = 4
    threads: int = 1

    def __str__(self) -> str:
        threads = f", {self.threads} threads" * (self.threads > 1)
        return f"{self.layout} of {self.records // MILLION}M, {self.fields} fields{threads}"

    @property
    def replacements(self) -> int:
        """Enough for at least three collections."""
        return max(12 * MILLION, 2 * self.records)


class Figures(NamedTuple):
    longest_ns: float
    percentile_ns: float
    mean_ns: float
    peak_bytes: float
    live_bytes: float
    pause_ns: float
    own_stall_ns: float = 0  # by `ark_gc_get_stalls`, so without what the system adds
    net_stall_ns: float = 0  # without the time for which the system took the core away


SMALL, LARGE = SCALE * MILLION, 10 * MILLION  # the scale leaves alone what takes gigabytes
CASES = [
    *(Case("array", SMALL, fields) for fields in (3, 4, 8)),
    Case("array", SMALL, threads=2),
    *(Case(layout, SMALL) for layout in ("list", "map", "proxies")),
    Case("array", LARGE),
    Case("array", LARGE, threads=2),
    *(Case(layout, LARGE) for layout in ("list", "map")),
    *(Case(layout, SMALL) for layout in ("young", "handles")),
    Case("young", LARGE),
    Case("proxies", LARGE),
]


def run(program: Path, case: Case, replacements: int) -> Figures:
    command = [program, *map(str, (*case, replacements, SEED))]
    return Figures(*map(float, subprocess.check_output(command).split()))


def build_peer(folder: Path) -> Path | None:
    if (go := shutil.which("go")) is None:
        return None
    subprocess.run([go, "build", "-o", folder / "peer", NATIVE / "churn.go"], check=True)
    return folder / "peer"


def add_rows(report: Report, case: Case, ours: Figures, go: Figures | None) -> None:
    def add_ms(name: str, ns: float, peer_ns: float, peer: str, target: float | None) -> None:
        report.add(f"{case}: {name}", ns / 1e6, peer_ns / 1e6, peer, target=target, unit="ms")

    has_spare_core = case.threads == 1
    add_ms("longest pause", ours.pause_ns, 0.2e6, "bound", 1)
    add_ms("longest stall", ours.longest_ns, 1e6, "bound", 1 if has_spare_core else None)
    add_ms("longest stall on its core", ours.net_stall_ns, 1e6, "bound", 1)
    add_ms("longest stall by its own count", ours.own_stall_ns, 1e6, "bound", None)
    peak = ours.peak_bytes / 1e6
    report.add(f"{case}: peak", peak, 2 * ours.live_bytes / 1e6, "twice live", target=1, unit="MB")
    if go is None:
        report.note(f"{case}: {ours.mean_ns:.0f} ns a replacement")
        return
    add_ms("longest stall", ours.longest_ns, go.longest_ns, "Go", 4 if has_spare_core else None)
    add_ms("p99.9", ours.percentile_ns, go.percentile_ns, "Go", None)
    report.add(f"{case}: replacement", ours.mean_ns, go.mean_ns, "Go")
    report.add(f"{case}: peak", peak, go.peak_bytes / 1e6, "Go", unit="MB")


def main() -> None:
    report = Report("The collector under churn")
    chosen = [case for case in CASES if any(part in str(case) for part in sys.argv[1:] or [""])]
    with tempfile.TemporaryDirectory() as folder:
        ours = compile_native(Path(folder, "churn"), NATIVE / "churn.c", flags=["-O2"])
        peer = build_peer(Path(folder))
        for case in dict.fromkeys(chosen):
            figures = run(ours, case, case.replacements)
            add_rows(report, case, figures, peer and run(peer, case, case.replacements))
        idle = run(ours, Case("idle", 0), IDLE_ROUNDS)
    report.note("A stall is the time of 50 replacements; p99.9 is of at least 240,000 of those.")
    report.note(f"An idle loop's longest gap was {idle.longest_ns / 1e6:.2f} ms.")
    if peer is None:
        report.note("Go was skipped, since `go` is not on the path.")
    report.print()


if __name__ == "__main__":
    main()
