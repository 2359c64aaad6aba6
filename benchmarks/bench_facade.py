"""The C++ facade beside the C API."""

import subprocess
import tempfile
from pathlib import Path

from harness import Report, compile_native

SOURCE = Path(__file__).parent / "native" / "facade_calls.cpp"
WITHIN_5_PERCENT = 0.95
RUNS = 3


def main() -> None:
    report = Report("The C++ facade")
    best: dict[str, tuple[float, float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        program = compile_native(Path(folder) / "facade", SOURCE, flags=["-O2"])
        for _ in range(RUNS):
            for line in subprocess.check_output([program], text=True).splitlines():
                case, c, facade = line.split("\t")
                earlier = best.get(case, (float(c), float(facade)))
                best[case] = min(earlier[0], float(c)), min(earlier[1], float(facade))
    for case, (c_ns, facade_ns) in best.items():
        report.add(case, facade_ns, c_ns, "C API", target=WITHIN_5_PERCENT)
    report.print()


if __name__ == "__main__":
    main()
