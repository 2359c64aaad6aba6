"""Compares the interpreter with the compiler on random programs, for a given time."""

import argparse
import itertools
import sys
import tempfile
import time
from pathlib import Path

from . import comparison

#: The functions in one program. With no profile, each is a run of the C compiler.
COUNTS = {"stepped": 150, "unprofiled": 8, "profiled": 25}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m random_programs", description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="0 runs just the first seed")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--tier", choices=comparison.TIERS, action="append", help="default: all")
    parser.add_argument("--count", type=int, help="the functions in each program")
    parser.add_argument("--shrink", type=int, default=12, metavar="ROUNDS")
    parser.add_argument("--most", type=int, default=1, help="stop after so many differences")
    options = parser.parse_args()
    deadline = time.monotonic() + options.seconds
    compared = in_tier = failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in itertools.count(options.seed):
            for tier in options.tier or comparison.TIERS:
                functions = comparison.generate(seed, options.count or COUNTS[tier])
                verdict = comparison.compare(functions, tier, Path(folder))
                compared, in_tier = compared + verdict.compared, in_tier + verdict.in_tier
                by_size = sorted(verdict.differences, key=lambda each: len(each.function.source))
                for difference in by_size[: max(options.most - failures, 0)]:
                    small = comparison.shrink(difference, tier, Path(folder), options.shrink)
                    print(f"--seed {seed} --tier {tier}\n{comparison.report(small)}", flush=True)
                failures += len(by_size)
            if failures >= options.most or time.monotonic() >= deadline:
                break
    print(f"Up to seed {seed}: {compared} functions, {in_tier} in their tier, {failures} differ")
    return 1 if failures else 0


sys.exit(main())
