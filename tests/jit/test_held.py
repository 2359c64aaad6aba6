"""When a run lets go of the Python objects that it has met."""

import pathlib
import time
import weakref

import pytest

from napi_py import _native


class Thing:
    pass


@pytest.fixture
def things():
    """Makes objects, and counts those that are alive."""
    alive = weakref.WeakSet()

    def make():
        alive.add(thing := Thing())
        return thing

    return make, lambda: len(alive)


def after_a_while():
    time.sleep(0.03)


def test_a_temporary_file_is_flushed_before_python_does_anything_else(tmp_path, scale):
    path = tmp_path / "out.txt"

    def opened():
        file = path.open("w")
        file.write("written")
        return file

    steps = [("builtin_list", tuple(range(scale(100_000)))), ("python", opened, ()), ("del", [1])]
    with pytest.warns(ResourceWarning):
        results = _native.jit_script([*steps, ("python", pathlib.Path.read_text, (path,))])
    assert results[-1] == "written"


def test_temporaries_do_not_pile_up(things):
    make, count = things
    steps = [step for i in range(50) for step in [("python", make, ()), ("del", [2 * i])]]
    assert _native.jit_script([*steps, ("python", count, ())])[-1] == 0


@pytest.mark.parametrize(
    "holder",
    [
        [("list",), ("list_append", [1], [0])],
        [("list", None), ("setitem", [1], 0, [0])],
        [("list",), ("heapq_heappush", [1], [0])],
        [("dict",), ("dict_setdefault", [1], 1, [0])],
        [("collections_deque",), ("deque_appendleft", [1], [0])],
        [("tuple", [0])],
        [("dict", 1, [0])],
    ],
)
def test_an_object_lasts_as_long_as_a_local_container_has_it(things, holder):
    make, count = things
    wait = [("python", after_a_while, ()), ("python", count, ())]
    steps = [("python", make, ()), *holder, ("list", [1]), ("del", [0]), ("del", [1]), *wait]
    results = _native.jit_script([*steps, ("del", [len(holder) + 1]), *wait])
    assert (results[len(steps) - 1], results[-1]) == (1, 0)


def test_more_objects_than_are_watched_stay_alive(things):
    make, count = things
    wait = [("python", after_a_while, ()), ("python", count, ())]
    steps = [*[("python", make, ())] * 60, *wait, *(("del", [i]) for i in range(45)), *wait]
    results = _native.jit_script(steps)
    assert (results[61], results[-1]) == (60, 15)


def test_an_escaped_list_is_one_object_from_then_on():
    steps = [("list", 1), ("tuple", [0], 2), ("python", list.append, [1]), ("tuple", [0])]
    uses = [("builtin_len", [0]), ("list_append", [0], 3), ("getitem", [0], 0), ("truth", [0])]
    again = [("python", after_a_while, ()), ("python", lambda x: x, [3]), ("identical", [0], [9])]
    results = _native.jit_script([*steps, *uses, *again])
    assert results[4:8] == [NotImplemented] * 4
    assert (results[0], results[-1]) == ([1, 2], True)


def test_a_cursor_escapes_with_its_dict():
    steps = [("dict", 1, 0, 2, 0), ("iter", [0]), ("next", [1], 0), ("tuple", [0], 3)]
    results = _native.jit_script([*steps, ("python", dict.setdefault, [3]), ("next", [1], 0)])
    assert results[-1] is NotImplemented
    with pytest.raises(RuntimeError, match="changed size during iteration"):
        next(results[1])
