"""The leak check that conftest.py puts around every test."""

import subprocess
import sys

from toolchain import ROOT

CASES = """
import pytest
import napi_py
from napi_py import Sendable, SendableArray

class Item(Sendable):
    link: object = None

Item()
KEPT, LOG = [], SendableArray([None] * 8)

def test_leaks_one_instance():
    KEPT.append(Item())

def test_leaks_one_string():
    LOG[0] = "left behind"

def test_leaks_one_plain_object():
    KEPT.append(napi_py.ason.loads("{}"))

def test_leaks_beside_a_new_class():
    class Fresh(Sendable):
        name: str = "x"
    KEPT.append(Fresh())

@pytest.mark.keeps_objects({"Item": 1})
def test_leaks_more_than_it_declares():
    KEPT.extend([Item(), Item()])

@pytest.mark.keeps_objects({"Item": 1})
def test_declares_what_it_keeps():
    KEPT.append(Item())

def test_defines_a_class():
    class Fresh(Sendable):
        name: str = "x"
    Fresh()

def test_drops_cycles():
    item = Item()
    item.link = item
    cycle = [item]
    cycle.append(cycle)

@pytest.fixture
def item():
    return Item()

def test_uses_a_fixture(item):
    pass
"""


def test_one_leaked_object_fails_a_test_and_what_lasts_does_not(tmp_path, monkeypatch):
    monkeypatch.setenv("NAPI_PY_JIT", "auto")  # in the eager mode, compiled constants last
    (tmp_path / "conftest.py").write_text((ROOT / "tests/conftest.py").read_text())
    (tmp_path / "test_cases.py").write_text(CASES)
    command = [sys.executable, "-m", "pytest", "-q", "-rE", "-o", f"pythonpath='{ROOT}/tools'"]
    output = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path).stdout
    errors = [line.split()[1] for line in output.splitlines() if line.startswith("ERROR ")]
    assert [error.removeprefix("test_cases.py::test_leaks_") for error in errors] == [
        "one_instance",
        "one_string",
        "one_plain_object",
        "beside_a_new_class",
        "more_than_it_declares",
    ], output
    assert "9 passed" in output
    assert output.count("E       AssertionError: the test leaked heap objects") == 5
