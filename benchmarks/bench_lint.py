"""Time ``napi-py lint`` as users run it: a new process each time, on generated libraries.

The peer is abicheck, which compares headers with a library but reads no map. So the cases with
large maps stand beside a time limit. Arguments, if any, are those of one more run to time, such as
a real library's.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

from harness import SCALE, SEED, Report, race

SYMBOLS, GLOBS = 100_000, 500
LIMIT = 5.0
rng = random.Random(SEED)
WORDS = sorted({"".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=6)) for _ in range(2000)})
TYPES = ["int", "size_t", "const char *", "FILE *", "uint64_t *", "pthread_t", "void *", "double"]
LINT = [sys.executable, "-P", "-m", "napi_py", "lint", "--no-config"]
ABICHECK = [sys.executable, "-P", "-m", "abicheck", "compare", "--no-baseline"]

Case = tuple[str, float, list[str]]  # what it is, its time limit in seconds, and the arguments


def write_map(path: Path, entries: list[str], language: str = "C") -> str:
    listed = "".join(f"  {entry};\n" for entry in entries)
    path.write_text(f'V1 {{ global: extern "{language}" {{\n{listed}}}; local: *; }};\n')
    return str(path)


def link(path: Path, names: list[str], script: str) -> list[str]:
    source = ".text\n" + "".join(f".globl {n}\n.type {n}, %function\n{n}: .byte 0\n" for n in names)
    command = ["cc", "-shared", "-nostdlib", "-xassembler", "-", f"-Wl,--version-script={script}"]
    subprocess.run([*command, "-o", path], input=source.encode(), check=True)
    return ["--library", str(path)]


def random_names(count: int) -> list[tuple[str, ...]]:
    return sorted({tuple(rng.choices(WORDS, k=3)) for _ in range(count)})


def write_header(path: Path, names: list[str]) -> str:
    lines = [f"#include <{name}.h>" for name in ("stdio", "stdlib", "stdint", "pthread")]
    for name in names:
        parameters = (
            f"{rng.choice(TYPES)} {word}" for word in rng.sample(WORDS, rng.randint(1, 5))
        )
        lines.append(f"{rng.choice(TYPES)} {name}({', '.join(parameters)});")
    path.write_text("\n".join([*lines, ""]))
    return str(path)


def time_headers(report: Report, directory: Path) -> None:
    has_peer = find_spec("abicheck") and shutil.which("clang")
    os.environ["ABICHECK_AST_FRONTEND"] = "clang"
    for count, limit, rounds in ((400, 1.0, 2), (10_000, 5.0, 1)):
        names = ["lib_" + "_".join(words) for words in random_names(count)]
        header = write_header(directory / "api.h", names)
        script = write_map(directory / "exact.map", names)
        library = link(directory / "exact.so", names, script)
        commands = {"ours": [*LINT, script, "--header", header, *library]}
        if has_peer:
            commands["peer"] = [*ABICHECK, library[1], "--header", header]
        times = race({who: partial(seconds, words, {0}) for who, words in commands.items()}, rounds)
        label = f"{count:,} functions: map, header and library"
        report.add(label, times["ours"], limit, "time limit", target=1, unit="s")
        if has_peer:
            report.add(label, times["ours"], times["peer"], "abicheck", target=2, unit="s")
    if not has_peer:
        report.note("abicheck was skipped: it and clang must be installed.")


def cxx_cases(directory: Path) -> Iterator[Case]:
    """A header of about the size of upstream's jsnapi_expo.h."""
    if not find_spec("clang"):
        return
    classes = rng.sample(WORDS, 80)
    lines = [f"#include <{name}>" for name in ("functional", "map", "memory", "string", "vector")]
    for name in classes:
        methods = (
            f"std::string {word}(const std::vector<int> &);" for word in rng.sample(WORDS, 10)
        )
        lines.append(f"namespace lib {{ class C{name} {{ public: {' '.join(methods)} }}; }}")
    (header := directory / "api.hpp").write_text("\n".join([*lines, ""]))
    script = write_map(directory / "classes.map", [f"lib::C{name}::*" for name in classes], "C++")
    yield "800 C++ methods: map and header", 3.0, [script, "--header", str(header)]


def map_cases(directory: Path) -> Iterator[Case]:
    large, limit = SYMBOLS * SCALE, LIMIT * SCALE
    parts = random_names(large)
    names = ["lib_" + "_".join(words) for words in parts]
    script = write_map(directory / "exact.map", names)
    yield f"{large:,} exact entries", limit, [script, *link(directory / "exact.so", names, script)]

    # Linking with 500 globs takes the linker far longer than it takes the lint, so link with
    # one. The lint then reports each symbol that the globs leave out, which only adds to its work.
    everything = write_map(directory / "all.map", ["lib_*", "_Z*"])
    mangled = [f"_ZN3lib6{a}6{b}6{c}ERKSt6vectorIiSaIiEE" for a, b, c in parts]
    globs = [f"*lib::{word}::*" for word in rng.sample(WORDS, GLOBS)]
    script = write_map(directory / "cxx.map", globs, "C++")
    library = link(directory / "cxx.so", mangled, everything)
    yield f"{large:,} C++ symbols, {GLOBS} globs", limit, [script, *library]

    # These only compare shapes of glob, so they keep their size at every scale.
    library = link(directory / "c.so", names[::SCALE], everything)
    shapes: dict[str, Callable[[str], str]] = {
        "prefix": lambda word: f"lib_{word}_*",
        "infix": lambda word: f"*_{word}_*",
        "no literal": lambda word: "*" + "*".join(f"[{c}{c.upper()}]" for c in word[:4]) + "?*",
    }
    for shape, glob in shapes.items():
        script = write_map(directory / "globs.map", [glob(w) for w in rng.sample(WORDS, GLOBS)])
        yield f"{SYMBOLS:,} symbols, {GLOBS} {shape} globs", LIMIT, [script, *library]


def seconds(command: list[str], statuses: set[int]) -> float:
    start = time.perf_counter()
    run = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if run.returncode not in statuses or "Traceback" in run.stderr:
        sys.exit(f"{command} gave the status {run.returncode}\n{run.stderr}")
    return time.perf_counter() - start


def main() -> None:
    report = Report("napi-py lint, whole command")
    given: list[Case] = [("the given library", 1.0, sys.argv[1:])] if sys.argv[1:] else []
    with tempfile.TemporaryDirectory() as directory:
        time_headers(report, Path(directory))
        for label, limit, arguments in chain(
            given, cxx_cases(Path(directory)), map_cases(Path(directory))
        ):
            taken = seconds([*LINT, *arguments], {0, 1})
            report.add(label, taken, limit, "time limit", target=1, unit="s")
    report.print()


if __name__ == "__main__":
    main()
