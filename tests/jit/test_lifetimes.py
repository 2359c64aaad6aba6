"""What compiled code relies on stays alive, and stays right, while Python changes its variables."""

import pytest

import napi_py
from napi_py.jit import _programs, _testing, _toolchain
from napi_py.jit._ir import Op

pytestmark = pytest.mark.skipif(bool(_toolchain.missing_compiler()), reason="it builds C")

SETTING = None


def reuse_dead_cells():
    napi_py.gc.collect()
    return [napi_py.SendableArray(["x" * 40, (0, 0, 0)]) for _ in range(2000)]


@pytest.mark.parametrize("first", ["first" * 8, ("one", "two", "three")])
def test_a_constant_outlives_the_variable_that_it_came_from(first, monkeypatch):
    def read(meanwhile):
        before = SETTING
        meanwhile()
        return before

    def change():
        monkeypatch.setitem(globals(), "SETTING", 0)
        assert read(int) == 0
        return reuse_dead_cells()

    monkeypatch.setitem(globals(), "SETTING", first)
    _testing.build(read)
    assert read(change) == first


def test_two_units_follow_a_free_variable_that_gets_its_old_value_back():
    step = 1

    def inner():
        return step

    def outer():
        return inner()

    _testing.step(outer)
    assert outer() == 1
    _testing.build(outer)
    _testing.build(inner)
    answers = []
    for step, function in [(1, inner), (2, outer), (1, inner)]:  # noqa: B007 (`inner` reads it)
        answers.append(function())
    assert answers == [1, 2, 1]


def extreme(items, call):
    return min((each for each in items), key=call, default=None), call(0)


def managed(manager, call):
    with manager:
        call(0)


def unwritten_roots(body):
    """The safepoints that some path reaches with a temporary that it has not just kept."""
    written, pending, found = {0: set()}, [0], set()
    while pending:
        each = body.instructions[position := pending.pop()]
        traced = set(range(each.height))
        if traced - written[position] and each.op not in (Op.MOVE, Op.JUMP):
            found.add(position)
        before = written[position] & traced
        after = before | (
            {each.target.number} if each.target and each.target.is_temporary else set()
        )
        edges = [(following, after) for following in body.successors(position)]
        for following, kept in edges + ([(each.handler.position, before)] if each.handler else []):
            if (joined := written.get(following, kept) & kept) != written.get(following):
                written[following] = joined
                pending.append(following)
    return found


@pytest.mark.parametrize("function", [extreme, managed, unwritten_roots])
def test_the_collector_traces_no_word_that_a_path_has_left_stale(function):
    assert not unwritten_roots(_programs.program_for(function).body)
