"""No program can tell the tiers apart."""

# ruff: noqa: PT008 (a plain function is another case than a mock)

import builtins
import cProfile
import functools
import gc
import inspect
import pickle
import pstats
import sys
import threading
import time
import traceback
from unittest import mock

import pytest
import subjects
from subjects import Cell, Link
from tiers import eventually, in_each_tier, make_native, running

import napi_py
from napi_py import Float64Array, SendableArray
from napi_py.jit import _builds, _testing


def described(error):
    if error is None:
        return None
    frames = [(f.filename, f.name, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
    links = described(error.__cause__), described(error.__context__), error.__suppress_context__
    return type(error), str(error), frames, links


def outcome(function, *arguments, **keywords):
    try:
        return repr(function(*arguments, **keywords))
    except Exception as error:
        return described(error)


def test_exceptions_have_the_same_type_message_traceback_and_chain():
    names = "divide_each in_comprehension in_generator in_key in_property chained in_handler"
    names += " raised_again asserted asserted_over_lines mistyped unbound"
    functions = [getattr(subjects, name) for name in names.split()]
    seen = in_each_tier(
        functions,
        lambda: {each.__name__: outcome(each, (5, 0)) for each in functions},
        warm_up=lambda: [each((5, 2)) for each in functions],
    )
    assert not any(isinstance(each, str) for each in seen.values())
    assert [name for _, name, _ in seen["divide_each"][2]] == ["outcome", "divide_each", "divide"]


def test_numbers_are_exact_whatever_the_annotations_say():
    powers = [
        (3, 5),
        (3, 40),
        (-7, 200),
        (2, 63),
        (-2, 63),
        (1.5, 3),
        (True, 2),
        ("a", 2),
        (2, 1.0),
    ]
    pairs = [(0.1, 0.7), (2.5, -0.3), (-0.0, 1e-9), (2.675, 3.0), (7, 2), (1e308, 9.0), (1.0, 0.0)]
    seen = in_each_tier(
        [subjects.power, subjects.floats],
        lambda: (
            [outcome(subjects.power, *each) for each in powers]
            + [outcome(subjects.floats, *each) for each in pairs]
        ),
        warm_up=lambda: (subjects.power(3, 5), subjects.floats(0.5, 2.0)),
    )
    assert seen[2] == repr(7**200)


def test_arguments_are_bound_and_refused_alike():
    calls = [((1,), {}), ((1, 3), {"offset": 5}), ((), {"factor": 4, "n": 2}), ((), {})]
    calls += [((1, 2, 3), {}), ((1,), {"n": 1}), ((1,), {"other": 1})]
    seen = in_each_tier(
        [subjects.scaled], lambda: [outcome(subjects.scaled, *a, **k) for a, k in calls]
    )
    assert seen[:3] == ["3", "8", "9"]


def test_the_standard_heapq_refuses_a_shared_array():
    def observe(is_shared):
        return [outcome(subjects.on_heap, is_shared, which) for which in range(5)]

    refusals, results = in_each_tier(
        [subjects.on_heap], lambda: (observe(True), observe(False)), lambda: observe(False)
    )
    assert [each[0] for each in refusals] == [TypeError] * 5
    assert results == ["None", "1", "1", "1", "None"]


def test_a_typed_array_that_is_detached_in_mid_loop_is_not_read_again():
    def observe():
        function = subjects.sum_until_detached
        return [outcome(function, Float64Array([1, 2, 3, 4]), last) for last in (3, 1)]

    whole, cut_short = in_each_tier([subjects.sum_until_detached], observe, observe)
    assert (whole, cut_short[0]) == ("10.0", IndexError)


def test_updates_of_a_local_dict_that_grows_large(scale):
    count = scale(20_000)
    observe = functools.partial(subjects.sum_by_remainder, count)
    seen = in_each_tier([subjects.sum_by_remainder], observe, observe)
    assert seen == (sum(range(2 * count)), 3 * count - 2)


def test_recursion_ends_at_the_same_depth():
    def deepest():
        low, high = 0, sys.getrecursionlimit()
        while high - low > 1:
            middle = (low + high) // 2
            is_within = isinstance(outcome(subjects.depth, middle), str)
            low, high = (middle, high) if is_within else (low, middle)
        return low, outcome(subjects.depth, -1)[0]

    most, error = in_each_tier([subjects.depth], deepest, lambda: subjects.depth(3))
    assert most > 100
    assert error is RecursionError


def test_a_raised_recursion_limit_does_not_overflow_the_stack():
    make_native(subjects.depth, warm_up=lambda: subjects.depth(3))
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(400_000)
    try:
        assert subjects.depth(300_000) == 300_000
    finally:
        sys.setrecursionlimit(limit)


@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        (mock.patch("subjects.RATE", 5), 8),
        (mock.patch("subjects.divide", return_value=10), 13),
        (mock.patch.object(Cell, "weight", return_value=4), 11),
        (mock.patch.object(Cell, "weight", lambda self: 3), 9),
        (mock.patch("subjects.abs", lambda x: 7, create=True), 11),
        (mock.patch.object(builtins, "abs", lambda x: 2), 6),
        (mock.patch("math.floor", lambda x: 100), 105),
    ],
    ids=["global", "function", "method", "plain-method", "hidden-built-in", "built-in", "module"],
)
def test_the_next_call_sees_a_patch_and_its_end(patch, expected):
    make_native(subjects.priced, warm_up=lambda: subjects.priced(Cell(), 2))
    assert subjects.priced(Cell(), 1) == 5
    with patch:
        patched = subjects.priced(Cell(), 1)
    assert (patched, subjects.priced(Cell(), 1)) == (expected, 5)


def test_keyword_defaults_that_were_patched_at_a_first_call_do_not_linger():
    _testing.step(subjects.scaled)
    _testing.step(subjects.scaled_twice)
    with mock.patch.object(subjects.scaled, "__kwdefaults__", {"offset": 100}):
        assert subjects.scaled_twice(1) == 304
    assert subjects.scaled_twice(1) == 7


def test_the_next_call_sees_new_code_new_defaults_and_a_deleted_global(monkeypatch):
    make_native(subjects.priced, subjects.scaled, warm_up=lambda: subjects.priced(Cell(), 2))
    monkeypatch.setitem(subjects.scaled.__kwdefaults__, "offset", 5)
    assert subjects.scaled(1) == 7
    monkeypatch.setattr(subjects.scaled, "__defaults__", (10,))
    assert subjects.scaled(1) == 15
    monkeypatch.setattr(subjects.divide, "__code__", (lambda a, b: a * b).__code__)
    assert subjects.priced(Cell(), 1) == 11
    monkeypatch.delattr(subjects, "RATE")
    with pytest.raises(NameError, match="'RATE' is not defined"):
        subjects.priced(Cell(), 1)


@pytest.mark.parametrize(
    "patch",
    [mock.patch("subjects.RATE", 3), mock.patch.object(Cell, "weight", lambda self: 2)],
    ids=["global", "method"],
)
def test_a_running_loop_sees_a_patch(patch):
    make_native(subjects.until_changed, warm_up=lambda: subjects.until_changed(Cell(stop=True)))
    with running(subjects.until_changed, Cell()) as results, patch:
        eventually(lambda: results)
    assert results == [False]


@pytest.mark.parametrize("is_deleted", [False, True])
def test_what_a_global_held_is_freed_though_the_code_never_runs_again(is_deleted, monkeypatch):
    monkeypatch.setattr(subjects, "table", SendableArray([Link(1), Link(2)]))
    make_native(subjects.table_total, warm_up=subjects.table_total)
    assert subjects.table_total() == 3
    if is_deleted:
        del subjects.table
    else:
        subjects.table = None
    gc.collect()  # for the front end's own garbage
    assert not [name for name in napi_py.gc.census().classes if name.endswith("Link")]


def test_an_interrupted_collection_leaves_the_compilers_lock_free(monkeypatch):
    class Interrupted(type(threading.RLock())):
        def acquire(self, **options):
            is_acquired = super().acquire(**options)
            if threading.current_thread() is threading.main_thread():
                raise KeyboardInterrupt
            return is_acquired

    make_native(subjects.table_total)
    lock = Interrupted()
    with monkeypatch.context() as patch:
        patch.setattr(_builds, "lock", lock)
        with pytest.raises(KeyboardInterrupt):
            napi_py.gc.collect()
    assert not lock._is_owned()


def test_a_collection_waits_for_the_compiler_to_let_go(monkeypatch):
    monkeypatch.setattr(subjects, "table", SendableArray([Link(1), Link(2)]))
    make_native(subjects.table_total, warm_up=subjects.table_total)
    is_visiting = threading.Event()

    def visit():
        with _builds.lock:
            is_visiting.set()
            time.sleep(0.05)

    gc.collect()
    (compiler := threading.Thread(target=visit)).start()
    is_visiting.wait()
    subjects.table = None
    classes = napi_py.gc.census().classes
    compiler.join()
    assert not [name for name in classes if name.endswith("Link")]


def test_a_tracer_sees_every_line():
    def lines():
        seen, before = [], sys.gettrace()

        def trace(frame, event, _):
            if event == "line":
                seen.append((frame.f_code.co_name, frame.f_lineno))
            return trace

        sys.settrace(trace)
        try:
            subjects.divide_each((1, 2))
        finally:
            sys.settrace(before)
        return seen

    assert len(in_each_tier([subjects.divide_each], lines)) == 9


def test_a_profiler_counts_every_call():
    def calls():
        with cProfile.Profile() as profile:
            subjects.divide_each((1, 2, 4))
        rows = pstats.Stats(profile).stats.items()
        return {name: row[0] for (path, _, name), row in rows if path == subjects.__file__}

    assert in_each_tier([subjects.divide_each], calls) == {"divide_each": 1, "divide": 3}


def test_coverage_sees_every_line():
    coverage = pytest.importorskip("coverage")

    def lines():
        measured = coverage.Coverage(data_file=None, config_file=False, include=subjects.__file__)
        with measured.collect():
            subjects.divide_each((1, 2))
        return sorted(measured.get_data().lines(subjects.__file__))

    assert len(in_each_tier([subjects.divide_each], lines)) == 5


def test_a_compiled_function_is_inspected_and_pickled_as_before():
    function = subjects.scaled

    def observe():
        code = function.__code__
        return (
            *(inspect.signature(function), inspect.getsourcelines(function), function.__doc__),
            *(inspect.getclosurevars(function)[:3], inspect.isfunction(function), vars(function)),
            *(code.co_name, code.co_qualname, code.co_filename, code.co_varnames),
            pickle.loads(pickle.dumps(function)) is function,
        )

    assert in_each_tier([function], observe)[-1]


def test_cloudpickle_copies_a_compiled_function():
    cloudpickle = pytest.importorskip("cloudpickle")
    make_native(subjects.divide_each, subjects.divide)
    cloudpickle.register_pickle_by_value(subjects)
    try:
        copy = pickle.loads(cloudpickle.dumps(subjects.divide_each))
    finally:
        cloudpickle.unregister_pickle_by_value(subjects)
    assert copy is not subjects.divide_each
    assert copy((10, 20)) == 15


def test_a_function_made_from_compiled_code_has_its_own_globals():
    make_native(subjects.divide_each)
    copy = type(subjects.divide_each)(subjects.divide_each.__code__, {"divide": max})
    assert copy((1, 2)) == 200
