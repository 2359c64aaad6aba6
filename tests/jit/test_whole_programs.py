"""The benchmarks' programs give the interpreter's answers, compiled and on two workers."""

import importlib.util
import sys
from pathlib import Path

import pytest

from napi_py import TaskPool, jit
from napi_py.jit import _startup, _testing

FOLDER = Path(__file__).parents[2] / "benchmarks" / "programs"
SIZES = {"bank": 400, "dijkstra": 60, "epidemic": 160, "exchange": 60, "group_by": 200}
SIZES |= {"page_rank": 40, "ray_tracer": 6}


def load(name, monkeypatch):
    specification = importlib.util.spec_from_file_location(f"whole_{name}", FOLDER / f"{name}.py")
    program = importlib.util.module_from_spec(specification)
    monkeypatch.setitem(sys.modules, specification.name, program)
    specification.loader.exec_module(program)
    return program


def functions_of(program):
    members = list(vars(program).values())
    members += [m for cls in members if isinstance(cls, type) for m in vars(cls).values()]
    found = [f for member in members for f in _startup.functions_in(member)]
    own = [f for f in found if f.__code__.co_filename == program.__file__]
    return [f for f in own if f.__name__ not in ("prepare", "run", "__annotate__")]


@pytest.mark.bulky
@pytest.mark.keeps_objects
@pytest.mark.parametrize("name", SIZES)
def test_each_tier_gives_the_same_checksum(name, monkeypatch):
    program = load(name, monkeypatch)
    functions = functions_of(program)

    def checksum():
        with TaskPool(2) as pool:
            return program.run(program.prepare(SIZES[name], 0), pool)

    expected = checksum()
    for function in functions:
        _testing.step(function)
    assert checksum() == expected
    _testing.build(*functions)
    assert checksum() == expected
    assert all(jit.explain(function).compiled for function in functions)
