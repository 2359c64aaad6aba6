"""`jit.compile`, `jit.explain` and `jit.wait`, and failures of the front end itself."""

import inspect

import pytest
import subjects
from subjects import Cell

from napi_py import jit
from napi_py.jit import _builds, _programs, _startup
from napi_py.jit._emit.unit import Unit


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return next(number for number, line in enumerate(lines, first) if text in line)


def test_a_function_is_native_from_its_first_call():
    before = jit.explain(subjects.power)
    assert before.compiled is False
    assert "not been hot" in before.state
    assert jit.compile(subjects.power) is subjects.power
    assert subjects.power(2, 10) == 1024
    assert jit.explain(subjects.power).compiled is True
    assert str(jit.explain(subjects.power)) == "power: compiled"


def test_a_property_is_compiled():
    jit.compile(Cell.ratio)
    assert Cell(5).ratio == 2
    assert jit.explain(Cell.ratio).compiled


def test_explain_names_the_line_that_needs_the_gil():
    assert jit.compile(subjects.timed)(4) == (14, True)
    found = jit.explain(subjects.timed)
    assert found.compiled
    assert [line.number for line in found.lines] == [line_of(subjects.timed, "get_clock_info")]
    assert f"line {found.lines[0].number} needs the GIL: " in str(found)


def test_strict_refuses_each_call_of_a_function_that_needs_the_gil():
    jit.compile(strict=True)(subjects.timed)
    for _ in range(2):
        with pytest.raises(jit.JitError, match=f"line {line_of(subjects.timed, 'get_clock')}"):
            subjects.timed(4)


def test_strict_allows_exceptions_but_no_value_that_only_cpython_knows():
    jit.compile(subjects.divide_each, strict=True)
    assert subjects.divide_each((10, 20)) == 15
    with pytest.raises(ZeroDivisionError):
        subjects.divide_each((0,))
    with pytest.raises(jit.JitError, match="strict"):
        subjects.divide_each(iter([10]))


def test_a_generator_stays_interpreted():
    assert list(jit.compile(subjects.numbers_below)(2)) == [0, 1]
    assert "interpreted: it is a generator" in jit.explain(subjects.numbers_below).state
    with pytest.raises(jit.JitError, match="generator"):
        jit.compile(subjects.numbers_below, strict=True)


@pytest.mark.parametrize("request_for", [jit.compile, jit.explain])
def test_only_python_functions_are_taken(request_for):
    with pytest.raises(TypeError, match="a Python function, method or property is needed"):
        request_for(len)


STAGES = [(_programs, "lower"), (Unit, "_whole_text"), (Unit, "load")]


def breaks(monkeypatch, stage, error):
    def fail(*_):
        raise error("boom")

    monkeypatch.setattr(*stage, fail)


@pytest.mark.parametrize("error", [KeyError, MemoryError, RecursionError])
@pytest.mark.parametrize("stage", STAGES[:2], ids=["lowering", "writing"])
def test_a_failure_of_the_front_end_leaves_the_function_interpreted(stage, error, monkeypatch):
    with monkeypatch.context() as patches:
        breaks(patches, stage, error)
        assert jit.compile(subjects.power)(2, 3) == 8
    assert subjects.power(2, 4) == 16
    found = jit.explain(subjects.power)
    assert not found.compiled
    assert f"{error.__name__}('boom')" in found.state


@pytest.mark.parametrize("stage", STAGES, ids=["lowering", "writing", "loading"])
def test_a_failure_in_the_background_is_silent(stage, monkeypatch, capfd):
    breaks(monkeypatch, stage, KeyError)
    _builds.adopt(subjects.power)
    assert subjects.power(1, 5000) == 1
    _startup.visit()
    jit.wait()
    assert subjects.power(2, 4) == 16
    assert "KeyError('boom')" in jit.explain(subjects.power).state
    assert capfd.readouterr().err == ""


def test_strict_reports_a_failure_of_the_front_end(monkeypatch):
    breaks(monkeypatch, STAGES[1], KeyError)
    jit.compile(subjects.power, strict=True)
    with pytest.raises(jit.JitError, match="boom"):
        subjects.power(2, 3)


@pytest.mark.parametrize("room", [3, 4, 5, 7, 12])
def test_a_first_call_near_the_recursion_limit_succeeds(room):
    def deepest():
        try:
            return deepest() + 1
        except RecursionError:
            return 0

    def descend(n):
        return descend(n - 1) if n else subjects.power(2, 3)

    jit.compile(subjects.power)
    assert descend(deepest() - room) == 8


def test_code_built_before_its_first_call_is_built_again_for_what_it_meets():
    assert jit.compile(subjects.divide_each)((10, 20)) == 15
    program = _programs.program_for(subjects.divide_each)
    guessed = _builds.units[program]
    assert subjects.divide_each((100,) * 3000) == 3000
    jit.wait()
    assert _builds.units[program].text != guessed.text
    steps = program.steps
    assert subjects.divide_each((50,) * 100) == 200
    assert program.steps == steps
