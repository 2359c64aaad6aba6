"""Take each of the collector's barriers out in turn, and demand that a test then fail.

It builds one copy of the library, in which an environment variable turns off any one barrier.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from toolchain import ROOT

TESTS = ["collector_phases", "collector_roots"]
SOURCES = ["cmake", "csrc", "include", "tests/c"]
FILES = ["CMakeLists.txt", "libark_jsruntime.map"]


class Barrier(NamedTuple):
    name: str
    file: str
    code: str  # in brackets is the call or the condition that goes
    instead: str = "0"


BARRIERS = [
    Barrier("store", "heap/barrier.c", "v);\n    [[log_overwritten(m, old)]];"),
    Barrier("move", "heap/barrier.c", "[[has_barrier]] && paired != 0"),
    Barrier("header once", "heap/barrier.c", "[[needs_barrier(m, holder, holder, payload)]]"),
    Barrier("fast store", "heap/barrier.h", "[[UNLIKELY(m->has_barrier)]] &&"),
    Barrier("fill", "heap/barrier.h", "[[needs_barrier(m, holder, first + count - 1, v)]]"),
    Barrier("replace", "heap/barrier.h", "[[barrier_note(m, holder, place, expected, v)]]"),
    Barrier("exchange", "heap/barrier.h", "[[barrier_note(m, holder, place, old, v)]]"),
    Barrier("word", "heap/barrier.h", "[[barrier_note(m, holder, NULL, *word, v)]]"),
    Barrier("header", "heap/barrier.h", "[[needs_barrier(m, holder, holder, payload)]]"),
    Barrier("logs in the closing pause", "heap/cycle.c", "[[barrier_flush(m)]]"),
    Barrier("log of an env that ends", "heap/mutator.c", "[[barrier_flush(m)]]"),
    Barrier("new small cells", "heap/allocate.c", "[[mark_run(m, a)]]"),
    Barrier("new large cells", "heap/allocate.c", "[[heap_marks_new_cells()]] ?"),
    Barrier("release of a root", "heap/roots.c", "[[colour != 0]] &&"),
    Barrier(
        "reuse of a root", "heap/roots.c", "[[heap_shade(value_to_keep(word, heap_clock.colour))]]"
    ),
    Barrier(
        "count of a reference", "object/references.h", "[[heap_shade(slot_load(&entry->content))]]"
    ),
    Barrier("weak reference", "object/references.h", "[[weak_revive(value_cell(v))]]", "1"),
    Barrier("weak set", "object/weak_set.h", "[[weak_revive(member)]]", "1"),
    Barrier("named lock", "sync/names.c", "[[weak_revive(g)]]", "1"),
    Barrier("reuse of a local", "object/handles.h", "env->top;\n    [[locals_claim(env, index)]]"),
    Barrier("deletion of a local", "object/handles.c", "return;\n    [[locals_claim(env, index)]]"),
    Barrier("waking sleeper", "heap/sleepers.c", "[[trace_the_rest(s)]]"),
]


def switch_of(barrier: Barrier) -> str:
    return "WITHOUT_" + barrier.name.upper().replace(" ", "_")


def make_removable(tree: Path, barrier: Barrier) -> None:
    before, rest = barrier.code.split("[[")
    call, after = rest.split("]]")
    path = tree / "csrc" / barrier.file
    text = path.read_text()
    if text.count(before + call + after) != 1:
        raise SystemExit(f"{barrier.file} does not have the barrier {barrier.name!r} just once")
    choice = f'(getenv("{switch_of(barrier)}") ? {barrier.instead} : {call})'
    path.write_text(text.replace(before + call + after, before + choice + after))


def build(tree: Path) -> list[Path]:
    for folder in SOURCES:
        shutil.copytree(ROOT / folder, tree / folder)
    for file in FILES:
        shutil.copy(ROOT / file, tree)
    for barrier in BARRIERS:
        make_removable(tree, barrier)
    options = ["-DARK_TESTS=ON", "-DCMAKE_BUILD_TYPE=None", "-DCMAKE_C_FLAGS=-w -include stdlib.h"]
    subprocess.run(["cmake", "-B", "build", "-G", "Ninja", *options], cwd=tree, check=True)
    subprocess.run(["ninja", "-C", "build", "--quiet", *TESTS], cwd=tree, check=True)
    return [tree / "build" / "tests" / test for test in TESTS]


def first_failure(tests: list[Path], **switches: str) -> str | None:
    for test in tests:
        result = subprocess.run(test, env=os.environ | switches, capture_output=True, text=True)
        if result.returncode != 0:
            last_line = result.stderr.strip().rpartition("\n")[2].rpartition("/")[2]
            return last_line or f"{test.name} ended with status {result.returncode}"
    return None


def main() -> None:
    with tempfile.TemporaryDirectory() as tree:
        tests = build(Path(tree))
        if failure := first_failure(tests):
            raise SystemExit(f"A test fails with every barrier in place: {failure}")
        failures = {each.name: first_failure(tests, **{switch_of(each): "1"}) for each in BARRIERS}
    for name, failure in failures.items():
        print(f"{name:26} {failure or 'NO TEST FAILS'}")
    sys.exit(not all(failures.values()))


if __name__ == "__main__":
    main()
