"""The compiler on whole programs, beside CPython, mypyc, PyPy and Numba.

A program in `programs/` has a `SIZE`, an untimed `prepare(size, seed)`, and a timed
`run(state, pool)` that gives a checksum. The peers run its plain twin. Those in `held_out/` are for
judging the compiler, so do not tune it to them.
"""

import argparse
import importlib.util
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import NamedTuple

from harness import SCALE, SEED, Report

from plain_twin import plain_twin

HERE = Path(__file__).resolve().parent
PROGRAMS = {path.stem: path for path in sorted(HERE.glob("programs/**/*.py"))}
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "napi-py-benchmarks")
TWINS = CACHE / f"{sys.implementation.cache_tag}{sys.abiflags}"
#: The least ratio for each program, and for the geometric mean.
TARGETS = {
    "off": (1, None),
    "cpython": (2.5, 8),
    "mypyc": (None, 1.5),
    "pypy": (None, None),
    "numba": (None, None),
}
PEER_NAMES = {"off": "NAPI_PY_JIT=off", "cpython": "CPython, __slots__", "pypy": "PyPy"}
PEER_NAMES |= {"mypyc": "mypyc", "numba": "Numba"}
NUMBA_CAN_EXPRESS = {"particles", "heat", "sudoku"}
ON_A_POOL = ["dijkstra", "group_by", "exchange", "epidemic", "page_rank", "bank"]
WARM_UPS = 4
MILLISECOND = 1e-3


class Outcome(NamedTuple):
    seconds: float
    checksums: list[float]
    is_native: bool


class CannotRunError(Exception):
    """A peer is absent, or cannot run a program."""


def write_twin(name: str, peer: str) -> Path:
    """An unchanged file keeps its date, and so its build by mypyc."""
    text = plain_twin(PROGRAMS[name].read_text("utf-8"), for_numba=peer == "numba")
    path = TWINS / peer / f"{name}.py"
    if not path.exists() or path.read_text("utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    return path


def build_with_mypyc(names: list[str]) -> None:
    """All in one go, since most of the time goes into mypyc's own runtime."""
    twins = [write_twin(name, "mypyc") for name in names]
    stale = [
        twin.name
        for twin in twins
        if not (built := twin.with_suffix(EXTENSION_SUFFIXES[0])).exists()
        or built.stat().st_mtime < twin.stat().st_mtime
    ]
    if stale:
        shutil.rmtree(TWINS / "mypyc" / "build", ignore_errors=True)
        done = subprocess.run(
            [sys.executable, "-m", "mypyc", "--config-file=", "--strict", *stale],
            cwd=TWINS / "mypyc",
            env={**os.environ, "MYPYC_DEBUG_LEVEL": "0"},
            capture_output=True,
            text=True,
        )
        if done.returncode != 0:
            raise SystemExit(f"mypyc cannot build the programs:\n{done.stdout}{done.stderr}")


def command_for(name: str, peer: str) -> list[str]:
    python, flags = sys.executable, []
    if peer in ("mypyc", "numba") and importlib.util.find_spec(peer) is None:
        raise CannotRunError(f"{peer} is not installed")
    if peer == "numba" and name not in NUMBA_CAN_EXPRESS:
        raise CannotRunError("Numba runs only the programs that it can express")
    file = PROGRAMS[name] if peer in ("ours", "off") else write_twin(name, peer)
    if peer == "pypy":
        if not (python := shutil.which("pypy3") or ""):
            raise CannotRunError("pypy3 is not installed")
        if subprocess.run([python, "-m", "ast", file], capture_output=True).returncode != 0:
            raise CannotRunError(f"this PyPy lacks the syntax of {name}")
    elif peer == "mypyc":
        file = file.with_suffix(EXTENSION_SUFFIXES[0])
    elif peer in ("ours", "off"):
        flags.append("--shared")
    if peer in ("ours", "pypy", "numba"):
        flags.append(f"--warm-ups={WARM_UPS}")
    return [python, str(HERE / "time_program.py"), str(file), *flags]


def measure(name: str, peer: str, *flags: str) -> Outcome:
    command = [*command_for(name, peer), f"--seed={SEED}", *flags]
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "NAPI_PY_CACHE": cache}
        environment["NAPI_PY_JIT"] = "off" if peer == "off" else "auto"
        output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    return Outcome(**json.loads(output))


def check_agreement(name: str, outcomes: dict[str, Outcome]) -> None:
    """Floats may differ in their last bits, since `sum` differs between Pythons."""
    checksums = {peer: outcome.checksums for peer, outcome in outcomes.items()}
    first, *others = (checksum for each in checksums.values() for checksum in each)
    tolerance = 1e-11 if isinstance(first, float) else 0
    if not all(math.isclose(first, other, rel_tol=tolerance) for other in others):
        raise SystemExit(f"the checksums of {name} disagree: {checksums}")


def time_programs(names: list[str], peers: list[str], flags: list[str], explain: bool) -> None:
    outcomes: dict[str, dict[str, Outcome]] = {}
    notes = []
    if "mypyc" in peers and importlib.util.find_spec("mypyc"):
        build_with_mypyc(names)
    for name in names:
        outcomes[name] = {"ours": measure(name, "ours", *flags, *["--explain"] * explain)}
        if not outcomes[name]["ours"].is_native:
            notes.append(f"MISSED: nothing in {name} was compiled")
        for peer in peers:
            try:
                outcomes[name][peer] = measure(name, peer, *flags)
            except CannotRunError as reason:
                notes.append(str(reason))
        check_agreement(name, outcomes[name])
    report = Report("Whole programs, compiled with default settings, on one worker")
    for peer in peers:
        each, mean = TARGETS[peer]
        ran = [name for name in names if peer in outcomes[name]]
        for name in ran:
            ours, theirs = (outcomes[name][who].seconds / MILLISECOND for who in ("ours", peer))
            report.add(name, ours, theirs, PEER_NAMES[peer], target=each, unit="ms")
        if ran:
            report.add_mean(PEER_NAMES[peer], target=mean)
    for note in dict.fromkeys(notes):
        report.note(note)
    report.print()


def time_workers(names: list[str], flags: list[str]) -> None:
    report = Report("Two workers against one, with NumPy imported")
    for name in names:
        one, two = (measure(name, "ours", *flags, "--numpy", f"--workers={n}") for n in (1, 2))
        check_agreement(name, {"one worker": one, "two": two})
        times = two.seconds / MILLISECOND, one.seconds / MILLISECOND
        report.add(name, *times, "one worker", target=1.8, unit="ms")
    report.print()


def main() -> None:
    groups = {
        group: [name for name, path in PROGRAMS.items() if path.parent.name == folder]
        for group, folder in [("tuned", "programs"), ("held_out", "held_out")]
    }
    columns = [*TARGETS, "workers"]
    known = [*groups, *PROGRAMS, *columns]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", metavar="NAME", help=f"any of {', '.join(known)}")
    parser.add_argument("--scale", type=float, default=SCALE, help="multiplies each SIZE")
    parser.add_argument("--runs", type=int, default=3, help="the best of these counts")
    parser.add_argument("--explain", action="store_true", help="print what jit.explain says")
    options = parser.parse_args()
    if unknown := [word for word in options.only if word not in known]:
        parser.error(f"nothing is called {unknown[0]}; choose from {', '.join(known)}")
    words = [name for word in options.only for name in groups.get(word, [word])]
    names = [name for name in PROGRAMS if name in words] or list(PROGRAMS)
    columns = [column for column in columns if column in words] or columns
    flags = [f"--scale={options.scale}", f"--runs={options.runs}"]
    if peers := [column for column in columns if column in TARGETS]:
        time_programs(names, peers, flags, options.explain)
    if "workers" in columns and (on_a_pool := [name for name in ON_A_POOL if name in names]):
        time_workers(on_a_pool, flags)


if __name__ == "__main__":
    main()
