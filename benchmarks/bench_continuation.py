"""Continuations and async functions from C, beside one thread per task."""

import subprocess
import tempfile
from pathlib import Path

from harness import ROOT, SCALE, Report, compile_native

KIB = 1024
BUDGET_KIB = 16


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        source = ROOT / "benchmarks" / "native" / "continuations.c"
        program = compile_native(
            Path(folder) / "continuations", source, flags=["-O2", f"-DSCALE={SCALE}"]
        )
        output = subprocess.run([program], check=True, capture_output=True, text=True).stdout
    return {name: float(figure) for name, figure in map(str.split, output.splitlines())}


def main() -> None:
    figures = measure()
    report = Report("Continuations")
    report.add(
        "a switch", figures["switch_ns"], figures["hand_off_ns"], "condition variable", target=5
    )
    report.add("start, wait once and end", figures["task_ns"], figures["thread_ns"], "a thread")
    for case, key in ("async call", "async_bytes"), ("continuation", "continuation_bytes"):
        case, ours = f"resident per waiting {case}, of 10,000", figures[key] / KIB
        report.add(case, ours, BUDGET_KIB, "budget", target=1, unit="KiB")
        report.add(case, ours, figures["thread_bytes"] / KIB, "a thread", unit="KiB")
    report.note(
        "Resident memory leaves out the kernel's: page tables, and each thread's own stack."
    )
    report.print()


if __name__ == "__main__":
    main()
