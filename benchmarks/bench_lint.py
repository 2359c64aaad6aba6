"""Time ``napi-py lint`` as users run it: a new process each time, on generated libraries.

Arguments, if any, are those of one more run to time, such as a real library's.
"""

import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

from harness import Report

REPEATS = 2
SYMBOLS, GLOBS = 100_000, 500
rng = random.Random(0)
WORDS = sorted({"".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=6)) for _ in range(2000)})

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


def cases(directory: Path) -> Iterator[Case]:
    parts = sorted({tuple(rng.choices(WORDS, k=3)) for _ in range(SYMBOLS)})
    names = ["lib_" + "_".join(words) for words in parts]

    for count, target in ((400, 1.0), (10_000, 5.0)):
        header = directory / "api.h"
        header.write_text(
            "".join(f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "stdint", "pthread"))
            + "".join(
                f"int {name}(const char *path, size_t n, FILE *f);\n" for name in names[:count]
            )
        )
        script = write_map(directory / "exact.map", names[:count])
        library = link(directory / "exact.so", names[:count], script)
        label = f"{count:,} functions: map, header and library"
        yield label, target, [script, "--header", str(header), *library]

    script = write_map(directory / "exact.map", names)
    yield f"{SYMBOLS:,} exact entries", 5.0, [script, *link(directory / "exact.so", names, script)]

    # Linking with 500 globs takes the linker far longer than it takes the lint, so link with
    # one. The lint then reports each symbol that the globs leave out, which only adds to its work.
    everything = write_map(directory / "all.map", ["lib_*", "_Z*"])
    library = link(directory / "c.so", names, everything)
    shapes: dict[str, Callable[[str], str]] = {
        "prefix": lambda word: f"lib_{word}_*",
        "infix": lambda word: f"*_{word}_*",
        "no literal": lambda word: "*" + "*".join(f"[{c}{c.upper()}]" for c in word[:4]) + "?*",
    }
    for shape, glob in shapes.items():
        script = write_map(directory / "globs.map", [glob(w) for w in rng.sample(WORDS, GLOBS)])
        yield f"{SYMBOLS:,} symbols, {GLOBS} {shape} globs", 5.0, [script, *library]

    mangled = [f"_ZN3lib6{a}6{b}6{c}ERKSt6vectorIiSaIiEE" for a, b, c in parts]
    globs = [f"*lib::{word}::*" for word in rng.sample(WORDS, GLOBS)]
    script = write_map(directory / "cxx.map", globs, "C++")
    library = link(directory / "cxx.so", mangled, everything)
    yield f"{SYMBOLS:,} C++ symbols, {GLOBS} globs", 5.0, [script, *library]


def seconds(arguments: list[str]) -> float:
    command = [sys.executable, "-P", "-m", "napi_py", "lint", "--no-config", *arguments]
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        run = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        times.append(time.perf_counter() - start)
        if run.stderr:
            sys.exit(run.stderr.decode())
    return min(times)


def main() -> None:
    report = Report("napi-py lint, whole command")
    given: list[Case] = [("the given library", 1.0, sys.argv[1:])] if sys.argv[1:] else []
    with tempfile.TemporaryDirectory() as directory:
        for label, limit, arguments in chain(given, cases(Path(directory))):
            report.add(label, seconds(arguments), limit, "time limit", target=1, unit="s")
    report.print()


if __name__ == "__main__":
    main()
