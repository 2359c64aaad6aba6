"""Code of the user's that runs inside a call sees, and does, what it would on plain objects."""

import array
import collections
import copy
import dataclasses
import pickle
from typing import ClassVar

import pytest

from napi_py import (
    BitVector,
    ConcurrentMap,
    Int32Array,
    LayoutError,
    Lock,
    Sendable,
    SendableArray,
    SendableArrayBuffer,
    SendableMap,
    SendableSet,
    Snapshot,
    Uint8Array,
    by_value,
    field,
    share,
)


def failing_after(*items):
    yield from items
    raise KeyError("halfway")


ON_LISTS = [
    "x.extend(n for n in [1, 0, 0] if n not in x)",
    "x += (1 - x[-1] for _ in range(200))",
    "x.extend(map(lambda _: len(x) % 2, range(5)))",
    "x.extend(n for n in x if len(x) < 9)",
    "x.extend(failing_after(0, 1))",
]
ON_DICTS = [
    "x.update(((k, x.get(k, 0) + 1) for k in 'aabb'), b=7)",
    "x |= ((k, len(x)) for k in 'bcd')",
    "x.update((k, v + 1) for k, v in x.items())",
    "x.update(failing_after(('b', 2)))",
]
ON_SETS = [
    "x.update(len(x) + 1 for _ in range(3))",
    "x.update([9], (len(x) for _ in range(1)))",
    "x.difference_update(max(x) for _ in range(2))",
    "x.difference_update(failing_after(1))",
    "x.__init__([7])",
]


@pytest.mark.parametrize(
    ("shared", "start", "statement"),
    [(cls, [1], each) for cls in (SendableArray, BitVector) for each in ON_LISTS]
    + [(cls, {"a": 1}, each) for cls in (SendableMap, ConcurrentMap) for each in ON_DICTS]
    + [(SendableSet, {1, 2, 3}, each) for each in ON_SETS],
)
def test_an_iterator_sees_the_items_that_it_has_given(shared, start, statement):
    def outcome(container):
        try:
            exec(statement, {"x": container, "failing_after": failing_after})
        except KeyError:
            return "failed", type(start)(container)
        return "done", type(start)(container)

    assert outcome(shared(start)) == outcome(copy.copy(start))


def test_a_subclass_is_read_in_its_own_order():
    def outcome(sequence, mapping):
        def backwards(base):
            return type(base)("Backwards", (base,), {"__iter__": lambda self: reversed(self)})

        items, grown = backwards(sequence)([1, 2]), sequence([0])
        grown += items
        entries = backwards(mapping)(a=1, b=2)
        return sequence(items), grown, sequence([0]) + items, mapping(entries)

    assert outcome(SendableArray, SendableMap) == outcome(list, dict)


@pytest.mark.parametrize("sign", "|&-^")
def test_a_frozenset_on_the_left_gives_a_frozenset(sign):
    ours, plain = (eval(f"frozenset([1, 2]) {sign} x", {"x": x}) for x in (share({2, 3}), {2, 3}))
    assert (type(ours), ours) == (frozenset, plain)


def test_a_defaultdict_on_the_left_keeps_its_default():
    merged = collections.defaultdict(int, a=1) | SendableMap(b=2)
    assert (merged["a"], merged["b"], merged["c"]) == (1, 2, 0)


def test_bytes_are_not_guessed_to_be_wider_numbers():
    data = array.array("i", [1, 2]).tobytes()
    for given in data, bytearray(data):
        with pytest.raises(TypeError, match=r"SendableArrayBuffer\(data\)"):
            Int32Array(given)
    assert list(Int32Array(SendableArrayBuffer(data))) == [1, 2]
    assert bytes(Uint8Array(data)) == data


class Doubling:
    __slots__ = ()

    def __setattr__(self, name, value):
        if value < 0:
            raise ValueError("negative")
        super().__setattr__(name, 2 * value)


class Doubled(Doubling, Sendable):
    given: int
    usual: int = 2
    made: int = field(default_factory=lambda: 3)


@dataclasses.dataclass
class PlainDoubled(Doubling):
    given: int
    usual: int = 2
    made: int = dataclasses.field(default_factory=lambda: 3)


@pytest.mark.parametrize("cls", [Doubled, PlainDoubled])
def test_a_constructor_assigns_through_setattr(cls):
    class Child(cls):
        def __init__(self):
            super().__init__(5)

    assert dataclasses.astuple(cls(1)) == (2, 4, 6)
    assert dataclasses.astuple(dataclasses.replace(cls(1, made=0), usual=1)) == (4, 2, 0)
    assert dataclasses.astuple(Child()) == (10, 4, 6)
    with pytest.raises(ValueError, match="negative"):
        cls(-1)


def test_a_constructor_assigns_through_a_property_that_hides_a_field():
    class Gauge(Sendable):
        level: int

    class Capped(Gauge):
        level = property(Gauge.level.__get__, lambda self, n: Gauge.level.__set__(self, min(n, 9)))

    assert (Capped(50).level, Gauge(50).level) == (9, 50)


def test_init_resets_an_instance():
    class Tally(Sendable):
        name: str
        count: int = 0

    tally = Tally("a", 5)
    tally.__init__("b")
    assert (tally.name, tally.count) == ("b", 0)


def test_the_fields_of_a_dataclass_mixin_are_not_dropped():
    with pytest.raises(TypeError, match="cannot inherit the field 'given'"):

        class Lost(Sendable, PlainDoubled):
            other: int = 0


def test_assigning_through_a_subclass_never_changes_its_parents_static():
    class Plan(Sendable):
        rate: ClassVar[int] = 1

    class Shares(Plan):
        pass

    class Owns(Plan):
        rate = 1

    with pytest.raises(LayoutError, match=r"assign to Plan\.rate, or give Shares its own"):
        Shares.rate = 2
    Owns.rate = 3
    assert (Plan.rate, Shares.rate, Owns.rate) == (1, 1, 3)


class Session(Sendable):
    peers: SendableArray
    lock: Lock | None = None

    def __getstate__(self):
        return {"peers": self.peers}

    def __setstate__(self, state):
        vars(self).update(state, lock=Lock())


def test_copies_obey_getstate_and_setstate():
    session = Session(SendableArray(), Lock())
    session.peers.append(session)
    shallow, (deep,) = copy.copy(session), copy.deepcopy(SendableArray([session]))
    assert (shallow.peers is session.peers, deep.peers[0] is deep) == (True, True)
    assert len({session.lock, shallow.lock, deep.lock}) == 3


def test_copies_obey_each_hook_alone():
    class Forgets(Sendable, frozen=True):
        secret: str

        def __getstate__(self):
            return {"secret": ""}

    class Restarts(Sendable):
        n: int

        def __setstate__(self, state):
            self.n = -state["n"]

    class Reduced(Sendable):
        def __reduce__(self):
            return int, ("7",)

    for make in copy.copy, copy.deepcopy:
        assert (make(Forgets("x")).secret, make(Restarts(1)).n, make(Reduced())) == ("", -1, 7)


def test_what_cannot_obey_getstate_says_so():
    class Log(SendableArray):
        def __getstate__(self):
            return {}

    with pytest.raises(TypeError, match="define __copy__"):
        copy.copy(Log())
    for stored in by_value, Snapshot:
        with pytest.raises(TypeError, match="would ignore its __getstate__"):
            pickle.dumps(stored(SendableArray([Session(SendableArray())])))


@dataclasses.dataclass(frozen=True, slots=True)
class WithGeneratedState:
    n: int


def test_the_hooks_that_dataclass_generates_are_not_the_users():
    shared = share(WithGeneratedState(1))
    assert pickle.loads(pickle.dumps(by_value(shared))) == copy.copy(shared) == shared


def test_deepcopy_takes_the_copies_that_its_caller_gives():
    kept, other = SendableArray(), SendableArray()
    for given in kept, None:
        fresh = copy.deepcopy(share({"a": [kept, other]}), {id(kept): given})
        assert fresh["a"][0] is given
        assert fresh["a"][1] is not other
