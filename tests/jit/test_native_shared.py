"""Native functions on the shared containers, beside their proxies."""

import collections
import enum
import math
import operator
import random

import pytest
from native_checks import check, outcome

import napi_py
from napi_py import (
    BitVector,
    ConcurrentMap,
    SendableArray,
    SendableMap,
    SendableSet,
    _native,
    ason,
    atomic,
)

ITEMS = [None, True, 0, 1, 1.0, -0.0, 2.5, 2**52, 2**60, "a", "é", (), (1, "a"), (1.0, "a")]
INDICES = [0, 1, 2, -1, -3, 9, -9, True, 2**70, 1.0, None]
BOUNDS = [None, None, 0, 1, 3, -1, -2, 9]
NUMBERS = [0, 1, -1, True, 127, 128, 256, 2**31, 2**53 + 1, 2**63, 2**64, 0.5, 1e39, math.nan, "1"]
TYPED = ["Int8", "Uint8", "Uint8Clamped", "Int16", "Uint16", "Int32", "Uint32", "Float32"]
TYPED += ["Float64", "BigInt64", "BigUint64"]
OPERATORS = {
    name: getattr(operator, name)
    for name in ("getitem", "setitem", "delitem", "contains", "add", "iadd", "mul", "imul")
} | {
    "builtin_len": len,
    "sub": operator.sub,
    "ior": operator.ior,
    "builtin_list": list,
    "bit_or": operator.or_,
    "bit_and": operator.and_,
    "bit_xor": operator.xor,
    "getslice": lambda c, *bounds: c[slice(*bounds)],
    "setslice": lambda c, *args: operator.setitem(c, slice(*args[:3]), args[3]),
    "atomic_add": atomic.add,
    "atomic_compare_exchange": atomic.compare_exchange,
}


class Colour(enum.Enum):
    RED = 1


#: Compiled code keeps each member that it has met.
MEMBER = {f"enum:{__name__}:Colour": 1}
Pair = collections.namedtuple("Pair", "left right")


class Counter(napi_py.Sendable):
    hits: int = 0
    share: float = 0.0


class Equal(napi_py.Sendable):
    def __eq__(self, other):
        return True

    def __hash__(self):
        return 0


def walk(make, prefix, calls, steps, may_decline=()):
    """Makes the same random calls on two containers, one of them natively. Each must be native."""
    rng, native, done = random.Random(17), set(), set()
    for step in range(steps):
        if step % 12 == 0:
            ours, theirs = make(), make()
            if step % 60 == 48:
                napi_py.freeze(ours), napi_py.freeze(theirs)
        name, *choices = calls[step % len(calls)] if step < len(calls) else rng.choice(calls)
        args = [rng.choice(choice) for choice in choices]
        function = OPERATORS.get(name) or getattr(type(theirs), name)
        result = _native.jit_try(name if name in OPERATORS else prefix + name, ours, *args)
        expected = outcome(function, theirs, *args)
        if result is NotImplemented:
            assert outcome(function, ours, *args) == expected, (name, args)
        else:
            assert ascii(result) == expected, (name, args)
            native.add(name)
        done.add(name)
        assert repr(ours) == repr(theirs), (name, args)
    assert steps < 1000 or done - native == set(may_decline)


@pytest.mark.keeps_objects(MEMBER)
def test_arrays(scale):
    items = [*ITEMS, math.nan, Colour.RED, Pair(1, "a"), [1, 2]]
    sources = [(), (1, (2,)), "ab", SendableArray([1, 2]), (1, object()), 3]
    calls = [
        *((name,) for name in ("builtin_len", "pop", "copy", "tolist", "reverse", "sort", "clear")),
        *((name, items) for name in ("append", "contains", "index", "count", "remove")),
        *((name, INDICES) for name in ("getitem", "delitem", "pop")),
        *((name, sources) for name in ("extend", "add", "iadd")),
        *((name, [-1, 0, 1, 2, 1.0]) for name in ("mul", "imul")),
        ("setitem", INDICES, items),
        ("insert", INDICES, items),
        ("index", items, INDICES, INDICES),
        ("getslice", BOUNDS, BOUNDS, BOUNDS),
        ("setslice", BOUNDS, BOUNDS, BOUNDS, sources),
        ("atomic_add", INDICES, NUMBERS),
        ("atomic_compare_exchange", INDICES, ITEMS, ITEMS),
    ]
    walk(lambda: SendableArray([1, 2.5, 0, 2**60, 1]), "array_", calls, scale(6000, 60))
    check("mul", operator.mul, 2, SendableArray([1, "a"]), must=True)


@pytest.mark.parametrize("cls", [SendableMap, ConcurrentMap])
@pytest.mark.keeps_objects(MEMBER)
def test_maps(cls, scale):
    keys = [*ITEMS, math.nan, Colour.RED, Pair(1, "a"), [1, 2], Equal(), (Equal(),)]
    calls = [
        *((name,) for name in ("builtin_len", "builtin_list", "popitem", "copy", "clear")),
        *((name, keys) for name in ("getitem", "delitem", "contains", "get", "pop", "setdefault")),
        *((name, keys, [*ITEMS, [1, 2]]) for name in ("setitem", "get", "pop", "setdefault")),
        ("update", [SendableMap({1.0: 2, "b": 3}), SendableSet([1]), None]),
    ]
    walk(lambda: cls({1: "one", "a": None, (1, "a"): 2}), "map_", calls, scale(4000, 40))


def test_sets(scale):
    others = [SendableSet([True, "b"]), SendableSet(), (2, 2.0, "c"), None]
    algebra = "update", "union", "intersection", "difference", "bit_or", "bit_and", "bit_xor", "sub"
    calls = [
        *((name,) for name in ("builtin_len", "builtin_list", "pop", "copy", "clear")),
        *((name, ITEMS) for name in ("contains", "discard", "remove")),
        *((name, others) for name in (*algebra, "ior")),
    ]
    walk(lambda: SendableSet([1, "a", (1, "a")]), "shared_set_", calls, scale(3000, 30))
    ours, theirs = SendableSet(), SendableSet()
    for item in ITEMS:
        assert _native.jit_try("shared_set_add", ours, item) is theirs.add(item)
    assert repr(ours) == repr(theirs)


@pytest.mark.parametrize("name", TYPED)
def test_typed_arrays(name, scale):
    cls = getattr(napi_py, f"{name}Array")
    calls = [
        *((name,) for name in ("builtin_len", "copy", "tolist", "sort")),
        ("getitem", INDICES),
        ("setitem", INDICES, NUMBERS),
        *((method, NUMBERS) for method in ("fill", "contains", "count", "index")),
        ("fill", NUMBERS, INDICES, INDICES),
        ("getslice", BOUNDS, BOUNDS, BOUNDS),
        ("atomic_add", INDICES, NUMBERS),
        ("atomic_compare_exchange", INDICES, NUMBERS, NUMBERS),
    ]
    searches = ("contains", "count", "index") if name.startswith("Big") else ()
    walk(lambda: cls([3, 1, 0, 127]), "typed_", calls, scale(1000, 12), searches)
    for source in 0, 3, -1, (1, 2), *((number,) for number in NUMBERS):
        check(f"napi_py_{name}Array", cls, source, must=True)


def test_bit_vectors(scale):
    calls = [("builtin_len",), ("getitem", INDICES), ("setitem", INDICES, NUMBERS)]
    calls += [("append", NUMBERS), ("count", NUMBERS)]
    walk(lambda: BitVector([1, 0, 1]), "bits_", calls, scale(1000, 12))
    check("napi_py_BitVector", BitVector, 70, must=True)


def test_plain_objects(scale):
    names = ["ms", "é", "7", "missing", "toString", "", 7, None]
    calls = [("builtin_len",), ("setitem", names, ITEMS), ("get", names, ITEMS)]
    calls += [(name, names) for name in ("getitem", "contains", "get")]
    text = '{"ms": 1.5, "é": "x", "7": null}'
    walk(lambda: ason.loads(text), "plain_", calls, scale(1000, 12))


@pytest.mark.parametrize("stored", [(1, "a", None), Pair(1, (2,)), b"abc"], ids=ascii)
def test_tuples_and_bytes_in_the_heap(stored):
    holder = SendableArray([stored])
    calls = [("builtin_len",), ("getslice", 1, None, None), ("getitem", 0), ("getitem", -1)]
    calls += [("contains", item) for item in (1.0, "b", None) if not isinstance(stored, bytes)]
    for name, *args in calls:
        _, result = _native.jit_script([("getitem", holder, 0), (name, [0], *args)])
        assert ascii(result) == outcome(OPERATORS[name], stored, *args)


@pytest.mark.parametrize("cls", [SendableArray, SendableSet, SendableMap, ConcurrentMap])
def test_constructors(cls):
    name = f"napi_py_{cls.__name__}"
    check(name, cls, must=True)
    for source in (1, 1.0, "a"), "ab", SendableArray([1]), SendableMap({1: 2}), SendableSet([1]), 1:
        check(name, cls, source)
    _, made = _native.jit_script([("dict", "a", (1, 2), 3, None), (name, [0])])
    assert repr(made) == repr(cls({"a": (1, 2), 3: None}))


def test_a_subclass_is_left_to_python():
    class Doubling(SendableArray):
        def __getitem__(self, index):
            return 2 * super().__getitem__(index)

    assert _native.jit_try("getitem", Doubling([1]), 0) is NotImplemented


def test_iteration_declines_once_the_keys_have_changed():
    shared = SendableMap({"a": 1, "b": 2})
    steps = [("iter", shared), ("next", [0], 0), ("setitem", shared, "a", 3), ("next", [0], 1)]
    steps += [("setitem", shared, "c", 3), ("next", [0], 2)]
    assert _native.jit_script(steps)[1:] == ["a", None, "b", None, NotImplemented]


@pytest.mark.parametrize(
    ("make", "key", "old", "new"),
    [
        (lambda: SendableArray([2**52]), -1, 2**52, 5),
        (lambda: SendableMap({"a": 1.5}), "a", 1.5, 5),
        (lambda: ConcurrentMap({(1, 2): 1}), (1, 2), 1, 5),
        (lambda: napi_py.BigInt64Array([2**60]), 0, 2**60, 5),
        (lambda: napi_py.Float32Array([0.5]), 0, 0.5, 5.0),
        (lambda: BitVector([1]), 0, 1, 0),
        (lambda: ason.loads('{"a": 1}'), "a", 1, 5),
    ],
)
def test_a_store_back_needs_the_place_to_hold_what_was_read(make, key, old, new):
    container = make()
    assert _native.jit_try("store_item_back", container, key, new, new) is False
    assert container[key] == old
    assert _native.jit_try("store_item_back", container, key, old, new) is True
    assert container[key] == new
    napi_py.freeze(container)
    assert _native.jit_try("store_item_back", container, key, new, old) is NotImplemented


def test_a_local_container_is_just_stored_to():
    steps = [("list", 1, 2), ("store_item_back", [0], 1, 7, 8)]
    assert _native.jit_script(steps) == [[1, 8], True]


def test_atomic_updates_of_fields():
    counter = Counter()
    assert _native.jit_try("atomic_add", counter, "hits", True) == 1
    assert repr(_native.jit_try("atomic_add", counter, "share", 2)) == "2.0"
    assert _native.jit_try("atomic_compare_exchange", counter, "hits", 0, 5) is False
    assert _native.jit_try("atomic_compare_exchange", counter, "hits", 1, 5) is True
    for key, delta in ("hits", 0.5), ("misses", 1), ("hits", "1"):
        assert _native.jit_try("atomic_add", counter, key, delta) is NotImplemented
    assert (counter.hits, counter.share) == (5, 2.0)
    assert _native.jit_try("napi_py_same", counter, counter) is True
    assert _native.jit_try("napi_py_same", counter, Counter()) is False
