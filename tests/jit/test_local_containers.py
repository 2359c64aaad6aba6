"""Compiled code's lists, tuples, dicts, sets and deques behave as Python's."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from local_model import (
    NAN,
    Node,
    bounds,
    check,
    ints,
    keeps_members,
    keys,
    names,
    steps_of,
    texts,
)

import napi_py
from napi_py import _native

pytestmark = keeps_members
few = st.lists(keys, max_size=7).map(tuple)
either = st.sampled_from([[0], [1]])
small_keys = ints | st.sampled_from([1.0, True, 16, 17, 32, 40, 64, "a", "b", (1, 2), (1.0, 2)])
key_lists = st.lists(small_keys, max_size=12).map(tuple)


@given(
    few,
    few,
    steps_of(
        (names("list_append list_remove list_index list_count contains"), [0], keys),
        (names("list_pop list_copy list_reverse list_clear builtin_tuple truth"), [0]),
        (names("builtin_len builtin_list builtin_bool iter_reversed"), either),
        (names("list_pop delitem imul"), [0], ints),
        (names("getitem mul unpack"), either, ints),
        (names("setitem list_insert"), [0], ints, keys),
        (names("list_extend iadd"), [0], either | texts),
        (names("add eq ne"), either, either),
        (names("tuple_index tuple_count contains"), [1], keys),
        ("list_index", [0], keys, ints, ints),
        ("getslice", either, bounds, bounds, bounds),
        ("setslice", [0], bounds, bounds, bounds, either),
        ("unpack_star", either, st.integers(0, 2), st.integers(0, 2)),
    ),
)
def test_lists_and_tuples(first, second, steps):
    check(("list", *first), ("tuple", *second), *steps)


@given(
    st.sampled_from(
        [
            ("dict",),
            ("collections_Counter", "abca"),
            *(("collections_defaultdict", factory) for factory in (int, float, list, set, dict)),
        ]
    ),
    key_lists,
    steps_of(
        (names("getitem delitem contains dict_get dict_pop dict_setdefault"), either, small_keys),
        (names("setitem dict_get dict_pop dict_setdefault"), either, small_keys | keys, ints),
        (names("dict_popitem dict_copy builtin_dict builtin_list builtin_len"), either),
        (names("dict_keys dict_values dict_items dict_clear builtin_set"), either),
        ("dict_update", [1], ((1, 2), ("a", 3))),
        ("builtin_tuple", either),
        most=25,
    ),
)
def test_dicts(first, second, steps):
    check(first, ("dict", *(x for key in second for x in (key, 0))), *steps)


@given(key_lists, key_lists, bounds)
def test_dicts_and_counters_combine(first, second, most):
    check(
        *(("collections_Counter", items) for items in (first, second)),
        *(("builtin_dict", [i]) for i in (0, 1)),
        *((name, [2], [3]) for name in ("eq", "bit_or", "ior", "dict_update", "eq")),
        *((name, [0], [1]) for name in ("eq", "dict_update", "ne")),
        ("dict_update", [1], first),
        ("eq", [0], [2]),
        ("dict_most_common", [0], most),
        ("dict_total", [0]),
    )


_ALGEBRA = (
    "bit_or bit_and bit_xor sub ior iand ixor isub lt le gt ge eq set_union set_intersection "
    "set_difference set_symmetric_difference set_update set_intersection_update set_isdisjoint "
    "set_difference_update set_symmetric_difference_update set_issubset set_issuperset"
)


@given(
    key_lists,
    key_lists,
    names("bit_or bit_and bit_xor sub"),
    steps_of(
        (names("set_add set_remove set_discard contains"), either | st.just([2]), small_keys),
        (names(_ALGEBRA), [0], [1]),
        (names(_ALGEBRA), [2], [0]),
        (names(_ALGEBRA), [1], [2]),
        (names("set_update set_isdisjoint set_issuperset"), either, key_lists),
        (names("set_copy builtin_set builtin_len set_clear builtin_any"), either),
        most=20,
    ),
)
def test_sets_have_the_order_that_cpython_gives_them(first, second, operator, steps):
    check(("set", *first), ("builtin_set", second), (operator, [0], [1]), *steps)


def test_a_set_declines_what_shows_its_order():
    shows = [(name, [0]) for name in ("iter", "builtin_list", "builtin_tuple", "builtin_sum")]
    assert check(("set", 0.1, 0.2, 0.3), *shows, must=False)[1:] == [NotImplemented] * 4


@pytest.mark.bulky
def test_a_set_with_too_long_a_history_is_left_to_python():
    rounds = [("ior", [0], [1]), ("isub", [0], [1])] * 30
    results = check(("set", 1, 2), ("builtin_set", tuple(range(50_000))), *rounds, must=False)
    assert results[2] is results[0]
    assert results[-1] is NotImplemented


@given(
    few,
    st.none() | st.integers(0, 9),
    steps_of(
        (names("deque_append deque_appendleft deque_remove deque_count deque_index"), [0], keys),
        (names("deque_pop deque_popleft deque_rotate deque_reverse deque_copy"), [0]),
        (names("builtin_list builtin_len deque_clear iter iter_reversed"), [0]),
        (names("deque_extend deque_extendleft"), [0], few | st.just([0])),
        (names("deque_rotate getitem delitem contains"), [0], ints),
        ("setitem", [0], ints, keys),
        ("eq", [0], [1]),
        most=25,
    ),
)
def test_deques(items, longest, steps):
    check(("collections_deque__maxlen", items, longest), ("collections_deque", items), *steps)


@pytest.mark.parametrize("how", ["iter", "iter_reversed"])
@pytest.mark.parametrize("shape", [((), None), ((1,), None), ((1, 2, 3), None), ((), 0)])
def test_a_deques_cursor_notices_the_changes_that_cpythons_does(how, shape):
    changes = [("reverse",), ("rotate", 0), ("clear",), ("extend", ()), ("extend", (1,))]
    for name, *operands in [*changes, ("append", 1), ("pop",), ("remove", 1)]:
        check(("collections_deque", *shape), (how, [0]), (f"deque_{name}", [0], *operands))


@given(
    key_lists,
    names("iter iter_keys iter_values iter_items iter_reversed"),
    steps_of(("next", [1], 0), ("next", [1], 0), ("setitem", [0], ints, 1)),
)
def test_a_dicts_cursor_goes_on_in_python(items, how, steps):
    start = [("dict", *(x for key in items for x in (key, 0))), (how, [0])]
    results = _native.jit_script([*start, *steps])[2:]
    stops = [r is NotImplemented or r is _native.JIT_END for r in results]
    steps = steps[: stops.index(True)] if True in stops else steps
    check(*start, *steps)


def test_swapping_a_dicts_keys_in_a_loop_raises_as_in_python():
    swap = [("next", [1], 0), ("delitem", [0], 1), ("setitem", [0], 2, 0)]
    results = _native.jit_script([("dict", 1, 0), ("iter", [0]), *swap, ("next", [1], 0)])
    assert results[-1] is NotImplemented
    with pytest.raises(RuntimeError, match="keys changed during iteration"):
        next(results[1])


def test_a_cursor_sees_what_python_does_to_its_escaped_container():
    queue, cursor = _native.jit_script([("collections_deque", (1, 2)), ("iter", [0])])
    queue.rotate()
    with pytest.raises(RuntimeError, match="deque mutated"):
        next(cursor)


@pytest.mark.parametrize("taken", [0, 2])
@pytest.mark.parametrize(
    ("make", "how"),
    [
        *((lambda: "aé😀z", how) for how in ("iter", "iter_reversed")),
        (lambda: (1, 2, 3), "iter_reversed"),
        (lambda: napi_py.SendableArray([1, 2, 3]), "iter_reversed"),
        (lambda: napi_py.Float64Array([1, 2, 3]), "iter_reversed"),
        (lambda: napi_py.SendableSet([3, 1, 2]), "iter"),
        *(
            (lambda: napi_py.SendableMap(a=1, b=2, c=3), how)
            for how in ("iter", "iter_keys", "iter_values", "iter_items", "iter_reversed")
        ),
    ],
)
def test_other_cursors_go_on_in_python(make, how, taken):
    source = make()
    check((how, source), *[("next", [0], 0)] * taken, ("builtin_list", source))


def test_a_sequence_is_read_by_position():
    for source in [("list", 5, 6), ("tuple", 5, 6), ("iter", napi_py.SendableArray([5, 6]))]:
        steps = [source, ("iter", [0]), *(("next", [1], i) for i in (1, 0, 2))]
        assert _native.jit_script(steps)[2:] == [6, 5, _native.JIT_END]


def test_views_are_read_without_python():
    shared = napi_py.SendableMap(b=1, a=2)
    uses = [f"builtin_{name}" for name in ("list", "sorted", "len", "max")]
    uses += ["truth", "iter", "iter_reversed"]
    for part in ("keys", "values", "items"):
        for view in [(f"dict_{part}", [0]), (f"map_{part}", shared)]:
            check(("builtin_dict", shared), view, *((use, [1]) for use in uses))


def test_records_are_keys_by_identity():
    a, b = Node(), Node()
    check(("dict", a, 1, (a, 1), 2), *(("dict_get", [0], key) for key in (a, b, (a, 1.0), (b, 1))))


def test_a_key_that_only_python_can_hash_is_declined():
    class Equal(napi_py.Sendable):
        def __eq__(self, other):
            return True

        def __hash__(self):
            return 0

    for key in (NAN, (1, NAN), Equal(), object(), 2**200):
        steps = [("dict",), ("set",), ("setitem", [0], key, 1), ("set_update", [1], (1, key))]
        assert _native.jit_script(steps) == [{}, set(), NotImplemented, NotImplemented]


def test_large_containers(scale):
    count = scale(40_000, 40)
    items = tuple(i * 7919 % 10_007 for i in range(count))
    check(
        *((name, items) for name in ("builtin_list", "collections_Counter", "collections_deque")),
        *(("builtin_set", items), ("builtin_set", items[::3]), ("isub", [3], [4])),
        *(("imul", [0], 3), ("list_insert", [0], 1, None), ("list_pop", [0], 1)),
        *(("deque_rotate", [2], count // 3), ("deque_extend", [2], [0])),
        *(("builtin_sorted", [2]), ("builtin_sorted", [3]), ("dict_update", [1], [0])),
        *(("heapq_heapify", [0]), ("builtin_sum", [0]), ("eq", [0], [0]), ("contains", [0], -1)),
    )


def test_running_out_of_memory_changes_nothing():
    steps = [
        *(("list", 1), ("dict", 1, 2), ("set", 1), ("collections_deque", (1,))),
        *(("list_extend", [0], "abcdefgh"), ("set_update", [2], "abcdefgh")),
        ("dict_update", [1], tuple((i, i) for i in range(9))),
        *(("deque_extend", [3], "abcdefghi"), ("set_discard", [2], 1)),
    ]
    declined = 0
    for nth in range(1, 80):
        _native.gc_fail_allocation(nth)
        try:
            results = _native.jit_script(steps)
        except MemoryError:
            continue
        finally:
            _native.gc_fail_allocation(0)
        if any(result is NotImplemented for result in results[:4]):
            continue
        whole = [9, 9, 9, 10]
        done = [results[i] is not NotImplemented for i in (4, 6, 5, 7)]
        sizes = [len(results[i]) for i in range(4)]
        sizes[2] += results[8] is not NotImplemented
        assert sizes == [size if ok else 1 for size, ok in zip(whole, done, strict=True)]
        declined += not all(done)
    assert declined
