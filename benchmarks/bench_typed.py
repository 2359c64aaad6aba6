"""The typed C++ layer: its methods from Python beside nanobind, its fields beside the C API."""

import tempfile
from functools import partial
from pathlib import Path
from types import ModuleType

from harness import SCALE, Report, compile_native, race, timer

from extensions import RELEASE_FLAGS, build_nanobind, import_file
from napi_py import SendableArray

NATIVE = Path(__file__).parent / "native"
ENTITIES = 1_000_000 * SCALE
#: Each case, our statement and nanobind's.
CALLS = (
    ("e.step(0.5)", "e.step(0.5)", "e.step(0.5)"),
    ("e.step(dt=0.5)", "e.step(dt=0.5)", "e.named_step(dt=0.5)"),
    ("e.key(), an int", "e.key()", "e.key()"),
    ("e.gap(other)", "e.gap(other)", "e.gap(other)"),
    ("e.greet('hello '), a str", "e.greet('hello ')", "e.greet('hello ')"),
    ("add(1000, 2000)", "add(1000, 2000)", "add(1000, 2000)"),
)


def variables(module: ModuleType) -> dict[str, object]:
    e, other = module.Entity(12345, 0.0, 1.0, "goblin"), module.Entity(2, 5.0, 1.0, "troll")
    return {"e": e, "other": other, "add": module.add}


def time_calls(ours: ModuleType, theirs: ModuleType) -> None:
    report = Report("C++ methods from Python")
    for case, code, peer_code in CALLS:
        ns = race({0: timer(code, **variables(ours)), 1: timer(peer_code, **variables(theirs))})
        report.add(case, ns[0], ns[1], "nanobind", target=1)
    report.print()


def time_fields(ours: ModuleType) -> None:
    report = Report("Fields from C++, in a shared library")
    entity = ours.Entity(12345, 0.0, 1.0, "goblin")
    for case in ("get double", "set double", "get int64", "set int64"):
        ns = race({side: partial(side, entity, case) for side in (ours.typed_field, ours.c_field)})
        report.add(case, *ns.values(), f"ark_field_{case.replace(' ', '_')}", target=1)
    entities = SendableArray(ours.Entity(i, 0.0, 1.0, "") for i in range(ENTITIES))
    sides = ours.typed_frame, ours.vector_frame, ours.c_frame
    array, vector, by_hand = race({side: partial(side, entities) for side in sides}, 7).values()
    report.add(f"step each of {ENTITIES:,} in an ark::Array", array, by_hand, "the C API")
    report.add(f"step each of {ENTITIES:,} in a std::vector", vector, by_hand, "the C API")
    report.print()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder, source = Path(name), NATIVE / "typed_entity.cpp"
        typed = import_file(compile_native(folder / "typed_entity.so", source, flags=RELEASE_FLAGS))
        time_calls(typed, build_nanobind(folder, NATIVE / "nanobind_entity.cpp"))
        time_fields(typed)
