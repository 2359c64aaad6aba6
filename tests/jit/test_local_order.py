"""Equality, order, and what rests on them: sorting, heaps, bisection and reductions."""

import collections
import heapq
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from local_model import (
    NAN,
    Color,
    Level,
    Node,
    check,
    ints,
    keeps_members,
    keys,
    names,
    numbers,
    steps_of,
    texts,
)

import napi_py
from napi_py import _native

pytestmark = keeps_members
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
Point = collections.namedtuple("Point", "x y")

kinds_of_item = st.sampled_from(
    [
        ints | st.sampled_from([1.0, -0.0, 0.0, 2.5]),
        numbers,
        texts,
        st.tuples(numbers, texts),
        st.tuples(st.floats(0, 2, width=16), ints),
        st.tuples(texts, ints),
        keys,
    ]
)
comparable = kinds_of_item.flatmap(lambda item: st.lists(item, max_size=30)).map(tuple)


@given(keys, keys)
def test_comparisons(a, b):
    steps = [("list", a, a), ("list", a, b), ("truth", a), ("set", a), ("contains", [3], b)]
    check(*steps, *((name, *pair) for name in COMPARISONS for pair in [(a, b), ([0], [1])]))


@given(numbers)
def test_a_nan_is_neither_less_nor_equal(x):
    check(*((name, a, b) for name in COMPARISONS for a, b in [(NAN, x), (x, NAN), (NAN, NAN)]))
    check(
        *((name, a, b) for name in ("builtin_min", "builtin_max") for a, b in [(NAN, x), (x, NAN)])
    )
    assert _native.jit_try("builtin_sorted", (x, NAN)) is NotImplemented


def test_what_was_read_from_the_heap_compares_with_what_python_gave():
    items = [Color.RED, Color.GREEN, Level.HIGH, (1, "a"), Point(1, "a"), 2**70, None, 1, Node()]
    array = napi_py.SendableArray(items)
    for i in range(len(items)):
        for other in [x for x in items if type(x) is not Point]:
            uses = [("eq", [0], other), ("contains", [1], [0]), ("truth", [0])]
            check(("getitem", array, i), ("set", other), *uses)
    check(*(("getitem", array, i) for i in (0, 0, 1)), *(("identical", [0], [i]) for i in (1, 2)))


def test_identity():
    objects = [None, True, 1, 1.0, "a", (1,), (True,), Color.RED, Node(), Node(), object(), len]
    for a in objects:
        for b in objects:
            assert _native.jit_try("identical", a, b) in (a is b, NotImplemented)
    check(("list",), ("list",), ("identical", [0], [1]), ("identical", [0], [0]))
    check(("identical", "a", object()), ("identical", "a" * 99, "a" * 99))


def test_a_class_with_its_own_operators_is_left_to_python():
    class Odd(napi_py.Sendable):
        def __eq__(self, other):
            return True

        def __bool__(self):
            return False

    for step in [("eq", 1, Odd()), ("contains", (1,), Odd()), ("truth", Odd())]:
        assert _native.jit_try(*step) is NotImplemented


def test_what_is_nested_too_deeply_is_left_to_python():
    steps = [("list",), ("list",), ("list_append", [0], [0]), ("list_append", [1], [1])]
    results = _native.jit_script([*steps, ("eq", [0], [1]), ("lt", [0], [1])])
    assert results[-2] is results[-1] is NotImplemented


@given(comparable, st.booleans(), ints)
def test_sorting(items, reverse, most):
    try:
        sorted(items)
    except TypeError:
        assert _native.jit_script([("list", *items), ("list_sort", [0])]) == [
            list(items),
            NotImplemented,
        ]
        return
    check(
        *(("list", *items), ("list", *range(len(items))), ("builtin_set", items)),
        *(("sort_by", [1], [0], reverse), ("builtin_sorted__reverse", [2], reverse)),
        *(("heapq_nsmallest", most, items), ("heapq_nlargest", most, items)),
        *(("builtin_sorted", items), ("list_sort__reverse", [0], reverse)),
    )


@given(comparable)
def test_reductions(items):
    uses = ["builtin_min", "builtin_max", "builtin_any", "builtin_all"]
    check(("list", *items), *((use, [0]) for use in uses), ("builtin_max__default", items, None))
    if len(items) > 1:
        check(("builtin_min", *items), ("builtin_max", *items))


terms = st.floats() | st.floats(-9, 9) | ints | st.sampled_from([True, 1e16, -1e16, 2**53 + 1])


@given(st.lists(terms | st.just(2**62), max_size=12).map(tuple), ints | st.floats())
def test_sum_gives_the_same_bits(items, start):
    check(("builtin_sum", items), ("builtin_sum", items, start))


@pytest.mark.parametrize("first", [(), (2**62, 2**62, -(2**63)), (2**64, -(2**64))])
def test_sum_compensates_when_cpython_does(first):
    check(("builtin_sum", (*first, 0.5, 1e16, 1.0, 1, 1.0, 1, 1, -1e16)))


def heap_scripts(item):
    return st.tuples(
        st.lists(item, max_size=20),
        steps_of(
            (names("heapq_heappush heapq_heapreplace heapq_heappushpop"), [0], item),
            ("heapq_heappop", [0]),
            ("heapq_heapify", [0]),
            (names("bisect_bisect_left bisect_bisect bisect_insort bisect_insort_left"), [0], item),
            (names("bisect_bisect_right bisect_insort_right"), [0], item, ints, ints | st.none()),
        ),
    )


@given(kinds_of_item.flatmap(heap_scripts))
def test_heaps_are_laid_out_as_in_cpython(script):
    items, steps = script
    local = check(("list", *items), *steps, must=False)
    array = napi_py.SendableArray(items)
    shared = _native.jit_script([("iter", array), *steps])
    assert ascii([list(array), *shared[1:]]) == ascii(local)


def test_ordinary_heaps_are_not_declined():
    pushes = [("heapq_heappush", [0], (i * 7 % 5 / 2, i % 3, str(i))) for i in range(40)]
    check(("list",), *pushes, ("heapq_heapify", [0]), *[("heapq_heappop", [0])] * 41)


def test_a_heap_is_unchanged_when_a_late_comparison_declines():
    items = [(0, 0), (1, 0), (5, 0), (2, None), (2, 1), (6, 0)]
    results = _native.jit_script([("list", *items), ("heapq_heappop", [0])])
    assert results == [items, NotImplemented]
    with pytest.raises(TypeError):
        heapq.heappop(items)


def test_a_frozen_array_is_left_to_python():
    array = napi_py.freeze(napi_py.SendableArray([2, 1]))
    for step in [
        ("heapq_heappush", 0),
        ("heapq_heappop",),
        ("heapq_heapify",),
        ("bisect_insort", 0),
    ]:
        assert _native.jit_try(step[0], array, *step[1:]) is NotImplemented
    assert list(array) == [2, 1]


@pytest.mark.bulky
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    "make",
    [
        lambda draw: draw() - 0.5,
        lambda draw: int(draw() * 7) * (1.0 if draw() < 0.5 else 1),
        lambda draw: 2.0 ** int(draw() * 2000 - 1000),
        lambda draw: f"{'a common start' * (draw() < 0.5)}{int(draw() * 900)}",
        lambda draw: (int(draw() * 3), int(draw() * 50)),
    ],
    ids=["floats", "ties", "scales", "texts", "tuples"],
)
def test_sorting_many_is_stable(make, reverse):
    draw = random.Random(5).random
    keys = [make(draw) for _ in range(5000)]
    script = [("builtin_list", tuple(keys)), ("builtin_list", tuple(range(len(keys))))]
    _, order, _ = _native.jit_script([*script, ("sort_by", [1], [0], reverse)])
    assert order == sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse)
