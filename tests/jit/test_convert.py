"""Values into compiled code and out again."""

import collections
import datetime
import decimal
import enum
import weakref

from hypothesis import given
from hypothesis import strategies as st
from local_model import Color, Node, keeps_members, keys

import napi_py
from napi_py import _native

pytestmark = keeps_members


def there_and_back(value):
    return _native.jit_try("tuple", value)[0]


def is_foreign(value):
    return _native.jit_try("iter", value) is _native.jit_try("truth", value) is NotImplemented


@given(keys | st.integers() | st.integers(-(2**200), 2**200) | st.floats() | st.text(max_size=400))
def test_a_value_comes_back_equal(value):
    assert ascii(there_and_back(value)) == ascii(value)
    assert not is_foreign(value)


def test_a_lone_surrogate_comes_back():
    assert there_and_back(("\ud800", "a\udfff" * 300)) == ("\ud800", "a\udfff" * 300)


def test_members_and_proxies_come_back_themselves():
    class Mode(enum.Flag):
        READ, WRITE = 1, 2

    for value in [Color.RED, Mode.READ | Mode.WRITE, Node(), napi_py.SendableArray([1])]:
        assert there_and_back(value) is value
    assert _native.jit_try("eq", Mode(3), Mode.READ | Mode.WRITE) is True


def test_other_objects_stay_foreign():
    class Text(str):
        __slots__ = ()

    for value in [
        *(datetime.date(2020, 1, 2), decimal.Decimal(1), Text("a"), b"a", [1], {1: 2}, Node),
        *(collections.namedtuple("Point", "x")(1), napi_py.arkts(napi_py.SendableArray())),
    ]:
        assert there_and_back(value) is value
        assert is_foreign(value)


def test_aliases_and_cycles_are_kept():
    steps = [("list",), ("tuple", [0], [0]), ("dict", 1, [1]), ("collections_deque", [1])]
    links = [("list_append", [0], [i]) for i in (1, 2, 3)]
    items, pair, mapping, queue, *_ = _native.jit_script([*steps, *links])
    assert pair[0] is pair[1] is items is queue[0] is mapping[1][0]
    assert items[1] is mapping
    assert items[2] is queue


def test_a_tuple_may_be_both_an_item_and_a_key():
    steps = [("list",), ("tuple", 1, (2, 3)), ("set", [1]), ("dict", [1], [1])]
    results = _native.jit_script([*steps, *(("list_append", [0], [i]) for i in (1, 2, 3))])
    key = (1, (2, 3))
    assert results[0] == [key, {key}, {key: key}]


def depth_of(nested):
    depth = 0
    while nested:
        (nested,), depth = nested, depth + 1
    return depth


def test_deep_nesting_does_not_recurse(scale):
    depth = scale(90_000)
    steps = [("list",), ("list",), *(("list", [i + 1]) for i in range(depth - 1))]
    assert depth_of(_native.jit_script([*steps, ("list_append", [0], [depth])])[0]) == depth
    nested = ()
    for _ in range(depth):
        nested = (nested,)
    assert depth_of(_native.jit_try("getitem", nested, 0)) == depth - 1


def test_a_tuple_that_repeats_itself_is_converted_once():
    doubled = (object(),)
    for _ in range(200):
        doubled = (doubled, doubled)
    found = _native.jit_try("getitem", doubled, 0)
    for _ in range(199):
        assert found[0] is found[1]
        found = found[0]
    assert type(found[0]) is object


def test_a_long_string_or_tuple_is_converted_once_in_a_run():
    text, items = "x" * 10_000, tuple(range(1000))
    churn = [("builtin_len", str(i) * 300) for i in range(20)]
    first, *_, last = _native.jit_script([("tuple", text, items), *churn, ("tuple", text, items)])
    assert first[0] is last[0] is text
    assert first[1] is last[1] is items


def test_a_run_keeps_no_object_after_its_end():
    class Thing:
        pass

    things = [Thing() for _ in range(100)]
    references = list(map(weakref.ref, things))
    _native.jit_script([("list", *things), ("tuple", tuple(things))])
    del things
    assert not any(reference() for reference in references)


def test_the_sentinels_come_back():
    assert there_and_back(_native.JIT_END) is _native.JIT_END
