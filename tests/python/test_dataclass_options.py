"""The options of a class statement, beside what `dataclasses` makes of the same class."""

import copy
import dataclasses
import inspect
import math
import operator
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import napi_py
from napi_py import (
    ConcurrentMap,
    FrozenError,
    Sendable,
    SendableArray,
    SendableMap,
    SendableSet,
    arkts,
    ason,
    atomic,
    by_value,
    field,
    share,
)


class Point(Sendable, frozen=True, eq=True, order=True):
    x: int
    y: float
    name: str = ""
    note: str = field(default="", compare=False)


@dataclasses.dataclass(frozen=True, order=True)
class PlainPoint:
    x: int
    y: float
    name: str = ""
    note: str = dataclasses.field(default="", compare=False)


class Box(Sendable, frozen=True, eq=True):
    content: object


class Word(Sendable, frozen=True, eq=True):
    text: str
    length: int = field(init=False)

    def __post_init__(self):
        object.__setattr__(self, "text", self.text.lower())
        object.__setattr__(self, "length", len(self.text))


class Tally(Sendable, eq=True, order=True):
    count: int


ROWS = st.tuples(
    st.sampled_from([0, 1, -1, 2**60]),
    st.sampled_from([0.0, -0.0, 1.5, math.inf]),
    st.sampled_from(["", "a", "é"]),
    st.sampled_from(["", "x"]),
)


@given(ROWS, ROWS)
def test_comparisons_and_hashes_are_those_of_a_dataclass(a, b):
    for compare in operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge:
        assert compare(Point(*a), Point(*b)) is compare(PlainPoint(*a), PlainPoint(*b))
    assert hash(Point(*a)) == hash(PlainPoint(*a))


@pytest.mark.parametrize("kind", [SendableMap, ConcurrentMap])
@given(st.lists(ROWS))
def test_a_value_is_a_key_as_in_a_dict(kind, rows):
    for wrap in (lambda it: it), Box, (lambda it: (1, (it,))), (lambda it: Box((it, True))):
        shared, plain = kind(), {}
        for index, row in enumerate(rows):
            shared[wrap(Point(*row))] = plain[wrap(Point(*row))] = index
        assert list(shared.items()) == list(plain.items())


def test_the_core_compares_a_value_by_its_fields():
    view = arkts(SendableMap({Point(1, 2.0, note="a"): "found"}))
    assert view.get(Point(1, 2.0, note="b")) == "found"
    assert not view.has(Point(1, 3.0))
    assert Box(True) in SendableSet([Box(1.0)])


def test_other_classes_are_neither_equal_nor_ordered():
    class Child(Point, frozen=True):
        z: int = 0

    assert Child(1, 2.0) != Point(1, 2.0) != (1, 2.0)
    assert Child(1, 2.0, z=1) != Child(1, 2.0, z=2)
    assert Child(1, 2.0, z=2) <= Child(1, 2.0, z=1)  # the parent's order, as in a dataclass
    assert len(SendableSet([Child(1, 2.0), Child(1, 2.0), Child(1, 2.0, z=1), Point(1, 2.0)])) == 3
    with pytest.raises(TypeError):
        _ = Point(1, 2.0) < Child(1, 2.0)


def test_a_nan_does_not_unsettle_a_hash():
    box = Box((math.nan,))
    others = [box.content for _ in range(3)]
    assert box in {box}
    assert len({hash(box) for _ in others}) == 1


def test_what_a_dict_would_refuse_as_a_key_is_refused():
    with pytest.raises(TypeError, match="unhashable"):
        hash(Tally(1))
    with pytest.raises(TypeError, match="frozen=True, eq=True"):
        SendableSet([Tally(1)])
    with pytest.raises(TypeError, match="cannot be a key"):
        SendableSet([Box(SendableArray())])


@pytest.mark.bulky
def test_a_key_that_nests_too_deep_is_refused():
    def chain(depth):
        link = None
        for _ in range(depth):
            link = Box(link)
        return link

    assert chain(900) in SendableSet([chain(900)])
    with pytest.raises(RecursionError):
        SendableSet([chain(100_000)])
    with pytest.raises(RecursionError):
        hash(chain(300_000))


def test_a_cycle_of_values_ends_the_search():
    class Loop(Sendable, frozen=True, eq=True):
        me: object = None

        def __post_init__(self):
            object.__setattr__(self, "me", self)

    with pytest.raises(RecursionError):
        SendableSet([Loop()])
    view = arkts(SendableSet())
    view.add(Loop())
    assert not view.has(Loop())


class CopiedByHand(Sendable):
    def __deepcopy__(self, memo):
        return CopiedByHand()


@pytest.mark.parametrize(
    "make",
    [
        lambda: Point(1, 2.0),
        lambda: Word("Hi"),
        lambda: copy.copy(Word("Hi")),
        lambda: copy.deepcopy(Word("Hi")),
        lambda: copy.deepcopy(Box(CopiedByHand())),
        lambda: pickle.loads(pickle.dumps(by_value(Word("Hi")))),
        lambda: ason.loads('{"x": 1, "y": 2}', type=Point),
        lambda: ason.loads('{"text": "Hi"}', type=Word),
    ],
)
def test_an_instance_is_frozen_however_it_was_made(make):
    instance = make()
    name = dataclasses.fields(instance)[0].name
    before = getattr(instance, name)
    for write in setattr, object.__setattr__, lambda it, n, v: vars(it).update({n: v}):
        with pytest.raises(FrozenError, match=name):
            write(instance, name, before)
    assert napi_py.is_frozen(instance)


def test_a_frozen_field_refuses_updates():
    point = Point(1, 2.0)
    with pytest.raises(FrozenError):
        point.x += 1
    with pytest.raises(FrozenError):
        atomic.add(point, "x", 1)
    assert point.x == 1


def test_the_constructor_of_a_frozen_class_may_assign():
    class Half(Sendable, frozen=True):
        value: float = 0.0

        def __init__(self, whole):
            object.__setattr__(self, "value", whole / 2)

    assert (Word("Hi").text, Word("Hi").length) == ("hi", 2)
    assert ason.loads('{"text": "Hi"}', type=Word) == Word("hi")
    assert Half(3).value == 1.5
    assert Half(3) != Half(3)
    with pytest.raises(FrozenError):
        Half(3).value = 1.0


@pytest.mark.parametrize(
    "again", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(by_value(it)))]
)
def test_keys_are_found_in_a_copy(again):
    noted = SendableArray([Point(1, 2.0, note="a"), Point(1, 2.0, note="b")])
    copied = again(share([{Point(1, 2.0): 1, (Box(Point(3, 4.0)), 0): 2}, noted]))
    assert (copied[0][Point(1, 2.0)], copied[0][Box(Point(3, 4.0)), 0]) == (1, 2)
    assert [point.note for point in copied[1]] == ["a", "b"]


@pytest.mark.keeps_objects({"Point": 1})
def test_a_frozen_instance_may_be_a_default():
    class Walker(Sendable):
        at: Point = Point(0, 0.0)

    assert Walker().at == Point(0, 0.0)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("class A(Point): pass", "add frozen=True"),
        ("class A(Tally, frozen=True): pass", "cannot be frozen"),
        ("class A(Sendable, order=True, eq=False): pass", "eq=False"),
        ("class A(Sendable, order=True):\n def __lt__(self, other): ...", "cannot define __lt__"),
        ("class A(SendableArray, eq=True): pass", "more than its fields"),
        ("@dataclasses.dataclass\nclass A(Sendable): x: int = 1", "remove @dataclass"),
        ("class A(Sendable):\n a: int\n b: int = field(renamed_from='a')", "already means A.a"),
    ],
)
def test_a_class_that_cannot_work_is_refused(source, message):
    with pytest.raises((TypeError, ValueError), match=message):
        exec(source, dict(globals()))


def test_methods_in_the_body_win():
    class Loose(Sendable, frozen=True, eq=True):
        text: str

        def __eq__(self, other):
            return self.text.lower() == other.text.lower()

        def __hash__(self):
            return 7

    assert Loose("a") == Loose("A")
    assert hash(Loose("a")) == 7
    with pytest.raises(TypeError, match="cannot be a key"):
        SendableSet([Loose("a")])


def test_the_lesser_options():
    class Odd(Sendable, init=False, repr=False, match_args=False, unsafe_hash=True, slots=True):
        x: int = 3

    assert hash(Odd()) == hash((3,))
    assert repr(Odd()).startswith("<")
    assert not hasattr(Odd, "__match_args__")
    with pytest.raises(TypeError):
        Odd(1)


def test_an_init_var_goes_to_the_hook():
    class Scaled(Sendable, frozen=True):
        size: int
        factor: dataclasses.InitVar[int]
        offset: dataclasses.InitVar[int] = 0
        unit: str = "m"

        def __post_init__(self, factor, offset):
            object.__setattr__(self, "size", self.size * factor + offset)

    assert dataclasses.astuple(Scaled(2, 3)) == (6, "m")
    assert dataclasses.astuple(Scaled(2, 3, 1, "s")) == (7, "s")
    assert list(inspect.signature(Scaled).parameters) == ["size", "factor", "offset", "unit"]
    with pytest.raises(TypeError, match="factor"):
        Scaled(2)


def test_the_constructor_takes_an_alias_too():
    class User(Sendable):
        user_id: int = field(alias="userId")

    assert User(userId=1).user_id == User(user_id=1).user_id == 1
    with pytest.raises(TypeError, match="multiple values"):
        User(user_id=1, userId=2)
