"""Run the benchmarks, each in a process of its own, and list the targets that were missed."""

import argparse
import os
import platform
import subprocess
import sys
from pathlib import Path


def main() -> int:
    scripts = sorted(Path(__file__).parent.glob("bench_*.py"))
    areas = {script.stem.removeprefix("bench_"): script for script in scripts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"any of {', '.join(areas)}")
    parser.add_argument("--scale", type=int, default=1, help="multiplies the large inputs")
    parser.add_argument("--seed", type=int, default=0, help="gives other random inputs")
    options = parser.parse_args()
    chosen = options.areas or list(areas)
    if unknown := [area for area in chosen if area not in areas]:
        parser.error(f"no benchmark is called {unknown[0]}; choose from {', '.join(areas)}")

    os.environ["NAPI_PY_BENCH_SCALE"] = str(options.scale)
    os.environ["NAPI_PY_BENCH_SEED"] = str(options.seed)
    cores = len(os.sched_getaffinity(0))
    print(f"Python {sys.version}, {platform.machine()}, {cores} cores", flush=True)
    missed, failed = [], []
    for area in chosen:
        command = [sys.executable, "-u", str(areas[area])]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            for line in process.stdout or ():
                print(line, end="", flush=True)
                if "MISSED" in line:
                    missed.append(f"  {area}: {' '.join(line.split())}")
        if process.returncode != 0:
            failed.append(area)

    print(f"\nTargets missed: {len(missed)}", *missed, sep="\n")
    if failed:
        print(f"Did not finish: {', '.join(failed)}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
