"""Writing dicts and lists, which are not copied to the heap first."""

import collections
import contextlib
import enum
import json
import math
import threading
import types
from collections.abc import Mapping
from datetime import date, datetime, timedelta, tzinfo

import pytest

import napi_py
from napi_py import ason, share


class Level(enum.IntEnum):
    HIGH = 3


class Meddler(Mapping):
    """An empty mapping that calls a function when it is written."""

    def __init__(self, meddle):
        self.meddle = meddle

    def __iter__(self):
        self.meddle()
        return iter(())

    def __len__(self):
        return 0

    def __getitem__(self, key):
        raise KeyError(key)


def reordered():
    ordered = collections.OrderedDict(b=1, a=2, c=3)
    ordered.move_to_end("b")
    return ordered


@pytest.mark.parametrize("options", [{}, {"indent": 2}, {"sort_keys": True, "indent": "\t"}])
@pytest.mark.parametrize(
    "make",
    [
        lambda: [{1, 2}, frozenset([3]), collections.deque([[4]]), (5, [6])],
        lambda: {"z": reordered(), "a": collections.defaultdict(list, k=[{}]), "é": ()},
        lambda: {10: 0, 9: 1, "x": 2, 1.5: 3, None: 4, False: 5, Level.HIGH: 6, date.min: 7},
        lambda: [2**63 - 1, -(2**63), 2**63, 10**40, Level.HIGH, date.max, napi_py.UNDEFINED],
        lambda: {"\ud800": "a\udfff", "é\n": "한\0", "": ""},
        lambda: [collections.namedtuple("Pair", "a b")(1, [2]), ason.loads('{"b":[1],"a":{}}')],
    ],
)
def test_plain_data_is_written_as_its_shared_copy_is(make, options):
    assert ason.dumpb(make(), **options) == ason.dumpb(share(make()), **options)


@pytest.mark.parametrize("kind", [dict, collections.OrderedDict])
@pytest.mark.parametrize(("lead_in", "length"), [(0, 1), (0, 3), (5, 1), (9, 7)])
def test_a_cycle_is_reported_where_it_closes(kind, lead_in, length):
    nodes = [kind() for _ in range(lead_in + length)]
    for node, following in zip(nodes, [*nodes[1:], nodes[lead_in]], strict=True):
        node["next"] = following
    with pytest.raises(ason.EncodeError, match="circular reference") as caught:
        ason.dumps(nodes[0])
    assert caught.value.path == "$" + ".next" * len(nodes)


def test_a_repeat_is_no_cycle():
    leaf = [1]
    assert ason.dumps([leaf, [leaf, [leaf]], leaf]) == "[[1],[[1],[[1]]],[1]]"


def test_the_path_of_a_fault_runs_through_plain_and_shared_data():
    with pytest.raises(ason.EncodeError, match=r"NaN at \$\.a\[1\]\.b\[0\]$"):
        ason.dumps({"a": [0, share({"b": [math.nan]})]})
    with pytest.raises(ason.EncodeError, match=r"the object at \$\.a\[1\]$"):
        ason.dumps({"a": [0, object()]})


class Name(str):
    __slots__ = ()


class Zone(tzinfo):
    def utcoffset(self, _):
        return timedelta(0)


@pytest.mark.parametrize("options", [{}, {"sort_keys": True, "indent": 2}])
@pytest.mark.parametrize(
    ("value", "what", "path"),
    [
        (object(), "the object", "$"),
        ({"a": [0, 1j], "b": range(2)}, "the complex", "$.a[1]"),
        ({1: (0, int)}, "the type", '$["1"][1]'),
        ({Name("a"): 0, "b": [math.nan, object()]}, "NaN", "$.b[0]"),
        ([collections.deque([types.MappingProxyType({"k": range(2)})])], "the range", "$[0][0].k"),
        ({"a": {1j}}, "the complex", "$.a[0]"),
        ({"a": frozenset([(0, 1j)])}, "the complex", "$.a[0][1]"),
        ({"a": {object(): 0}}, "a key that is an object", "$.a"),
        ([{(1j,): 0}], "a key that is a tuple", "$[0]"),
    ],
)
def test_what_cannot_be_shared_is_refused_with_its_path(value, what, path, options):
    with pytest.raises(ason.EncodeError) as caught:
        ason.dumps(value, **options)
    assert (str(caught.value), caught.value.path) == (
        f"JSON has no form for {what} at {path}",
        path,
    )


def test_a_refusal_keeps_its_remedy():
    with pytest.raises(ason.EncodeError, match=r"the datetime \(.*ZoneInfo\) at \$\.at$"):
        ason.dumps({"at": datetime(2020, 1, 1, tzinfo=Zone())})


def test_keys_and_set_items_of_a_subclass_are_written_sorted_or_not():
    value = {Name("a"): {Name("x")}, "b": 1}
    assert ason.dumps(value) == ason.dumps(value, sort_keys=True) == '{"a":["x"],"b":1}'


def nested(depth, innermost):
    for _ in range(depth):
        innermost = [innermost]
    return innermost


@pytest.mark.bulky
def test_the_limit_of_nesting_counts_plain_and_shared_levels():
    assert ason.dumps(nested(4096, 0)) == "[" * 4096 + "0" + "]" * 4096
    for too_deep in nested(4097, 0), nested(4000, share(nested(97, 0))), nested(200_000, 0):
        with pytest.raises(ason.EncodeError, match="nested more than 4096 deep"):
            ason.dumps(too_deep)


@pytest.mark.bulky
def test_a_small_stack_is_not_overrun():
    outcomes = []

    def write():
        with pytest.raises(RecursionError) as caught:
            ason.dumps(deep)
        outcomes.append(caught.type)

    deep, usual = nested(4000, 0), threading.stack_size(128 << 10)
    try:
        thread = threading.Thread(target=write)
        thread.start()
    finally:
        threading.stack_size(usual)
    thread.join()
    assert len(outcomes) == 1


@pytest.mark.parametrize("sort_keys", [False, True])
@pytest.mark.parametrize("holder", [list, dict])
def test_a_container_that_is_emptied_meanwhile_is_an_error(holder, sort_keys):
    data = holder()
    items = [[Meddler(data.clear)], "x" * 100, [1.5]]
    data.extend(items) if holder is list else data.update(zip("abc", items, strict=True))
    del items
    with pytest.raises(RuntimeError, match="changed size"):
        ason.dumps(data, sort_keys=sort_keys)


def test_code_that_runs_meanwhile_may_write_json_or_raise():
    inner = []
    assert ason.dumps([1, Meddler(lambda: inner.append(ason.dumps([[2]]))), 3]) == "[1,{},3]"
    assert inner == ["[[2]]"]
    with pytest.raises(ZeroDivisionError):
        ason.dumps([Meddler(lambda: 1 / 0)])


def test_data_that_another_thread_changes_gives_whole_text_or_an_error(scale):
    items, table = [], {}

    def change():
        for turn in range(scale(30_000)):
            table[f"é{turn % 50}"] = ["é" * (turn % 70), {turn}]
            items.append(dict(table)) if turn % 10 else items.clear()
            table.pop(f"é{turn * 7 % 50}", None)

    changer = threading.Thread(target=change)
    changer.start()
    while changer.is_alive():
        with contextlib.suppress(RuntimeError):
            assert len(json.loads(ason.dumps([items, table]))) == 2
    assert ason.dumps([items, table]) == ason.dumps(share([items, table]))
