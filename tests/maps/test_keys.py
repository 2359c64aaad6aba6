"""From Python, a key is found when a dict would find it, or the call raises."""

import collections
import dataclasses
import datetime as dt
import enum
import fractions
import math
import operator
import pickle
import uuid
import zoneinfo
from decimal import Decimal

import numpy as np
import pytest

from napi_py import (
    UNDEFINED,
    BigInt,
    ConcurrentMap,
    ConcurrentModificationError,
    Sendable,
    SendableArray,
    SendableMap,
    SendableSet,
    arkts,
    ason,
    atomic,
    by_value,
    global_object,
    share,
)

each_map = pytest.mark.parametrize("cls", [SendableMap, ConcurrentMap])


class Level(enum.IntEnum):
    ONE = 1
    HUGE = 2**70


class Bits(enum.IntFlag):
    A = 1
    B = 2


class Color(enum.StrEnum):
    RED = "red"
    LONG = "é" * 40


class Ratio(float, enum.Enum):
    HALF = 0.5


class Plain(enum.Enum):
    ONE = 1
    RED = "red"


class Name(str):
    __slots__ = ()


Pair = collections.namedtuple("Pair", "first second")
NEW_YORK = zoneinfo.ZoneInfo("America/New_York")
SCALARS = [
    0, -0.0, False, Decimal("0.00"), 1, 1.0, True, Level.ONE, Bits.A, Plain.ONE, Decimal("1.0"), 3,
    Bits.A | Bits.B, 0.5, Ratio.HALF, Decimal("0.50"), 0.1, Decimal("0.1"), 100, Decimal("1e2"),
    2**52, 2.0**52, 2**53, 2.0**53, 2**53 + 1, 2**70, 2.0**70, Level.HUGE, Decimal(2**70 + 1),
    2**70 + 1, -(3 << 63), -3.0 * 2**63, 2**1024, math.inf, Decimal("inf"), None, "red", Color.RED,
    Plain.RED, "RED", b"red", "é" * 40, Color.LONG, uuid.UUID(int=1), dt.date(2026, 3, 8),
    dt.datetime(2026, 3, 8, 2, tzinfo=NEW_YORK), dt.datetime(2026, 3, 8, 3, tzinfo=NEW_YORK),
    dt.datetime(2026, 3, 8, 7, tzinfo=dt.UTC), dt.datetime(2026, 11, 1, 1, tzinfo=NEW_YORK),
    dt.datetime(2026, 11, 1, 1, fold=1, tzinfo=NEW_YORK),
    dt.datetime(2026, 11, 1, 5, tzinfo=dt.UTC),
]  # fmt: skip
UNSENDABLE = [
    Name("red"), np.str_("red"), np.float16(1), np.True_, np.float32(0.5), np.float64(0.1), 1 + 0j,
    1j, fractions.Fraction(1, 2), fractions.Fraction(2**70 + 1), BigInt(3), object(), range(1),
]  # fmt: skip
WRAPPERS = {
    "bare": lambda key: key,
    "tuple": lambda key: (key, "x"),
    "nested": lambda key: Pair(2, ((key,),)),
    "frozenset": lambda key: frozenset([key, 0.75, "s", b"s"]),
}


@pytest.mark.bulky
@each_map
@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_every_key_finds_what_it_finds_in_a_dict(cls, wrap):
    keys, probes = list(map(wrap, SCALARS)), list(map(wrap, SCALARS + UNSENDABLE))
    for key in keys:
        ours, plain = cls({key: 1}), {key: 1}
        assert [probe for probe in probes if probe in ours] == [p for p in probes if p in plain]
    for order in keys, keys[::-1]:
        pairs = list(zip(order, range(len(order)), strict=True))
        one_by_one = cls()
        for key, value in pairs:
            one_by_one[key] = value
        for ours in cls(pairs), one_by_one:
            assert list(ours.items()) == list(dict(pairs).items())
            assert list(map(type, ours)) == list(map(type, dict(pairs)))


@pytest.mark.parametrize("symbol", ["|", "&", "-", "^", "<=", "=="])
def test_set_algebra_compares_as_python_does(symbol):
    operation = eval(f"lambda a, b: a {symbol} b")
    for left, right in [({1, "red"}, {True, Color.RED}), ({0, 5}, {False, Level.ONE, 7})]:
        for a, b in (left, right), (right, left):
            expected = operation(a, b)
            assert operation(SendableSet(a), b) == operation(a, SendableSet(b)) == expected
            assert operation(SendableSet(a), SendableSet(b)) == expected


@pytest.mark.parametrize("symbol", "|&-^")
def test_an_augmented_operator_changes_a_plain_set_in_place(symbol):
    def run(right):
        names = {"left": (left := {1, 2}), "right": right}
        exec(f"new = left {symbol} right\nfor _ in range(101): left {symbol}= right", names)
        return names["left"] is left, left, names["new"] is left

    assert run(SendableSet([2, 3])) == run({2, 3})


@pytest.mark.parametrize("name", ["ior", "iand", "isub", "ixor"])
def test_operators_that_set_would_not_run_in_place_are_refused(name):
    plain, shared, function = {1, 2}, SendableSet([2, 3]), getattr(operator, name)
    with pytest.raises(TypeError, match="write the operator itself"):
        function(plain, shared)
    with pytest.raises(TypeError, match="unsupported operand"):
        function(shared, [2])
    assert (plain, shared) == ({1, 2}, {2, 3})
    assert function(frozenset(plain), shared) == function(frozenset(plain), {2, 3})
    assert function(shared, plain) is shared


def test_keys_that_only_arkts_tells_apart_are_all_kept():
    m = SendableMap({1: "int"})
    arkts(m).set(True, "bool").set(UNDEFINED, "undefined").set(0, "hole").delete(0)
    for twin in m, m.copy(), pickle.loads(pickle.dumps(by_value(m))):
        assert (twin[1], twin[True], twin[None], len(twin)) == ("int", "bool", "undefined", 3)
    assert (arkts(m).get(Level.ONE), arkts(m).has(None)) == (None, False)
    assert not global_object().Set([1]).has(True)


class Point(Sendable):
    x: int = 0

    def __eq__(self, other):
        return self.x == other.x

    def __hash__(self):
        return self.x


class Ordered(Sendable):
    def __lt__(self, other):
        return False


class Caseless(str):
    __slots__ = ()
    __hash__ = str.__hash__

    def __eq__(self, other):
        return self.lower() == other.lower()


class Loose(enum.Enum):
    A = 1
    __hash__ = enum.Enum.__hash__

    def __eq__(self, other):
        return True


@dataclasses.dataclass(frozen=True)
class Frozen:
    x: int


def deep(key):
    for _ in range(100):
        key = (key,)
    return key


USES = [
    lambda key: key in SendableSet([1]),
    lambda key: SendableMap(a=1).get(key),
    lambda key: SendableMap(a=1).pop(key, None),
    lambda key: SendableMap().__setitem__(key, 1),
    lambda key: ConcurrentMap().setdefault(key, 1),
    lambda key: SendableSet().add(key),
    lambda key: SendableSet([key]),
    lambda key: SendableMap([(key, 1)]),
]


@pytest.mark.parametrize("make", [Point, SendableArray, lambda: Loose.A])
def test_a_sendable_key_with_its_own_eq_is_refused(make):
    for key in make(), (1, make()), Pair(make(), 1), deep(make()):
        for use in USES:
            with pytest.raises(TypeError, match=r"ignore its __eq__; use a tuple"):
                use(key)


def test_such_a_key_is_refused_by_share_but_is_a_good_value():
    for plain in {Point(): 1}, [{Point()}], {frozenset([Loose.A]): 1}:
        with pytest.raises(TypeError, match="__eq__"):
            share(plain)
    assert SendableMap([("a", Point())]) == share({"a": Point()})


def test_a_class_that_only_orders_is_a_key_by_identity():
    key = Ordered()
    assert (key in SendableSet([key]), Ordered() in SendableSet([key])) == (True, False)


@pytest.mark.parametrize("key", [Caseless("A"), Frozen(1), fractions.Fraction(1, 10), [], (1, {})])
def test_a_lookup_that_cannot_be_answered_raises(key):
    with pytest.raises(TypeError, match=r"__eq__|unhashable"):
        SendableMap(a=1).get(key)


def test_a_numpy_integer_finds_its_equal():
    assert SendableMap({(7, None): 1})[np.int64(7), None] == 1


def test_a_plain_set_finds_the_equal_frozenset():
    assert {1} in SendableSet([frozenset([1])])


class Reading(Sendable, frozen=True, eq=True):
    level: float


@pytest.mark.parametrize(
    "make_key",
    [
        float,
        Decimal,
        lambda text: (1, (float(text),)),
        lambda text: frozenset([float(text)]),
        lambda text: Reading(float(text)),
    ],
)
def test_a_nan_is_refused_as_a_key_and_so_is_never_found(make_key):
    key, m, s = make_key("nan"), SendableMap({make_key("inf"): 1}), SendableSet()
    for store in (
        lambda: share([{key: 1}]),
        lambda: share({key}),
        lambda: SendableSet([key]),
        lambda: m.__setitem__(key, 1),
        lambda: m.setdefault(key),
        lambda: m.update([(key, 1)]),
        lambda: atomic.add(m, key, 1),
        lambda: s.add(key),
    ):
        with pytest.raises(TypeError, match=r"a NaN cannot be a key.*use None"):
            store()
    assert (key in m, m.get(key), m.pop(key, 2), s.discard(key)) == (False, None, 2, None)
    assert (m, s) == ({make_key("inf"): 1}, set())


def test_a_nan_key_that_arkts_has_stored_can_be_read_and_removed():
    m = SendableMap()
    arkts(m).set(float("nan"), "from C")
    assert [m.pop(key) for key in list(m)] == ["from C"]


def test_a_decimal_that_is_too_long_to_match_its_int_is_refused():
    m = SendableMap({10**999: "short", 10**1000: "long"})
    assert m[Decimal("1e999")] == "short"
    for use in m.get, m.setdefault, lambda key: m.get((key,)):
        with pytest.raises(TypeError, match=r"use int\(key\)"):
            use(Decimal("1e1000"))
    assert m.setdefault(Decimal("1" * 1001 + ".5"), "no int") == "no int"
    assert m.get(Decimal("0e2000")) is None


def test_a_plain_object_refuses_an_unhashable_key():
    parsed = ason.loads('{"a": 1}')
    for use in parsed.get, parsed.__getitem__, parsed.__contains__:
        with pytest.raises(TypeError, match="unhashable"):
            use([])
    assert parsed.get(1) is None


def test_share_never_merges_two_keys():
    start = dt.datetime(2026, 3, 7, tzinfo=NEW_YORK)
    hourly = {start + dt.timedelta(hours=hour): hour for hour in range(48)}
    assert share(hourly) == hourly


def test_share_refuses_a_mapping_that_repeats_a_key():
    class Headers(collections.UserDict):
        def items(self):
            return [("a", 1), ("a", 2)]

    with pytest.raises(ValueError, match="more than once"):
        share(Headers())


@each_map
def test_a_subclass_answers_for_a_missing_key(cls):
    class Counts(cls):
        def __missing__(self, key):
            return len(key)

    counts = Counts()
    counts["ab"] += 1
    assert (counts["ab"], counts["xyz"], counts.get("xyz"), "xyz" in counts) == (3, 3, None, False)


CHANGES = {
    "add": lambda m: m.update(z=0),
    "remove": lambda m: m.pop("b"),
    "move to the end": lambda m: m.update(a=m.pop("a")),
    "clear": lambda m: m.clear(),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize("steps", [0, 1, 2])
def test_iteration_raises_once_keys_come_or_go(change, steps):
    for start in iter, reversed, lambda m: iter(m.values()), lambda m: iter(m.items()):
        m = SendableMap(a=1, b=2)
        iterator = start(m)
        for _ in range(steps):
            next(iterator)
            m.update(a=5, b=6)
        change(m)
        with pytest.raises(ConcurrentModificationError, match="iterate over a copy"):
            next(iterator)


def test_a_concurrent_map_may_change_during_iteration():
    m = ConcurrentMap(a=1, b=2)
    assert [m.pop(key) for key in m] == [1, 2]
