import datetime as dt
import enum
import pickle
import uuid
from decimal import Decimal
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import napi_py
from napi_py import FieldTypeError, Sendable, SendableMap, SendableSet, is_sendable, same
from napi_py._graph import codecs


class Color(enum.Enum):
    RED = 1
    PAIR = (1, 2)


class Level(enum.IntEnum):
    LOW = 1


class Access(enum.Flag):
    READ = 1
    WRITE = 2


class Point(NamedTuple):
    x: int
    y: object = 0


def stored(value):
    return SendableMap(value=value)["value"]


PLUS_ONE = dt.timezone(dt.timedelta(hours=1))
VALUES = [
    (),
    (1, 1.0, -0.0, "é", None, True, 2**80, b"\0"),
    tuple(range(40)),
    ((1, (2,)), Point(1, Point(2))),
    b"",
    Point(1),
    Color.RED,
    Color.PAIR,
    Level.LOW,
    Access.READ | Access.WRITE,
    Access(0),
    dt.date.min,
    dt.datetime(2024, 10, 27, 2, 30, fold=1),
    dt.datetime.max.replace(tzinfo=dt.UTC),
    dt.datetime(2024, 1, 1, tzinfo=dt.timezone(dt.timedelta(hours=1), "CET")),
    dt.time(1, 2, 3, 4, PLUS_ONE),
    dt.timedelta.min,
    dt.timedelta.max,
    dt.timedelta(0),
    Decimal("1.50"),
    Decimal("-0"),
    Decimal("1." + "1" * 60),
    uuid.UUID(int=5),
]


@pytest.mark.parametrize("value", VALUES, ids=repr)
def test_reads_back_with_its_type_and_value(value):
    assert is_sendable(value)
    assert (type(stored(value)), repr(stored(value))) == (type(value), repr(value))
    assert len(SendableSet([value, stored(value)])) == 1


def test_a_signalling_nan_reads_back():
    assert repr(stored(Decimal("sNaN"))) == "Decimal('sNaN')"


def test_different_values_are_different_keys():
    assert len(SendableSet(VALUES)) == len(VALUES)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((1, (2,)), (1.0, (2.0,))),
        (Point(1, 2), (1, 2)),
        (Decimal("1.50"), Decimal("15e-1")),
        (Decimal("-0"), Decimal("0.00")),
        (dt.datetime(2024, 1, 1, 1, tzinfo=PLUS_ONE), dt.datetime(2024, 1, 1, tzinfo=dt.UTC)),
        (dt.time(1, tzinfo=PLUS_ONE), dt.time(0, tzinfo=dt.UTC)),
    ],
)
def test_equal_values_are_one_key(first, second):
    assert SendableMap({first: "found"})[second] == "found"


@pytest.mark.bulky
@settings(max_examples=150)
@given(st.one_of(st.timedeltas(), st.datetimes(), st.times(), st.decimals(allow_nan=False)))
def test_any_time_or_decimal_survives(value):
    assert repr(stored(value)) == repr(value)


def test_a_named_zone_survives():
    zoneinfo = pytest.importorskip("zoneinfo")
    if "Europe/Paris" not in zoneinfo.available_timezones():
        pytest.skip("no time zone data")
    moment = dt.datetime(2024, 10, 27, 2, 30, fold=1, tzinfo=zoneinfo.ZoneInfo("Europe/Paris"))
    assert repr(stored(moment)) == repr(moment)


def test_what_would_not_come_back_is_refused():
    class Zone(dt.tzinfo):
        def utcoffset(self, moment):
            return dt.timedelta(0)

    class Day(dt.date):
        pass

    with pytest.raises(FieldTypeError, match=r"datetime\.timezone or a named ZoneInfo"):
        stored(dt.datetime(2024, 1, 1, tzinfo=Zone()))
    for value in (Day(2024, 1, 1), (1, ([],)), frozenset([1j])):
        with pytest.raises(FieldTypeError, match="not sendable"):
            stored(value)


def test_equal_frozensets_are_one_key_whatever_their_order():
    items = [1, 2.5, "a", b"a", None, False, (1, ("x",)), dt.date(2030, 1, 1), frozenset([8, 0])]
    table = SendableMap({frozenset(items): 1, frozenset(): 2})
    assert table[frozenset([frozenset([0.0, 8]), *reversed(items[:-1])])] == 1
    assert frozenset(items[1:]) not in table
    assert [(type(key), key) for key in table] == [(frozenset, {*items}), (frozenset, set())]
    assert pickle.loads(pickle.dumps(napi_py.by_value(table))) == napi_py.unshare(table)


@pytest.mark.keeps_objects({"frozenset": 1, "Tuple": 1})  # the field's default
def test_a_field_can_demand_a_frozenset():
    class Post(Sendable):
        tags: frozenset[str] = frozenset()

    assert napi_py.ason.dumps(Post(frozenset("ba"))) == '{"tags":["a","b"]}'
    with pytest.raises(FieldTypeError, match="tags"):
        Post(("a",))
    with pytest.raises(TypeError, match="parsed from JSON"):
        napi_py.ason.loads('{"tags": "ab"}', type=Post)


def test_nested_frozensets_are_read_in_linear_time():
    nested = frozenset()
    for _ in range(40):
        nested = frozenset([nested])
    assert stored(nested) == nested


@pytest.mark.bulky
@pytest.mark.parametrize(("width", "most"), [(1, 1000), (2, 27)])
def test_a_key_that_python_could_not_hash_safely_is_refused(width, most):
    key = ()
    for _ in range(most - 1):
        key = (key,) * width
    items = SendableSet([key])
    with pytest.raises(ValueError, match="nests at most 1000 deep"):
        items.update([1, (key,) * width])
    assert len(items) == 1


def test_a_tuple_holds_sendables_by_reference():
    inner = SendableMap()
    assert same(stored((1, (inner,)))[1][0], inner)


def test_a_deep_or_repetitive_tuple_costs_what_it_holds(scale):
    chain = repeated = ()
    for _ in range(scale(50_000)):
        chain = (chain,)
    for _ in range(40):
        repeated = (repeated, repeated)
    assert napi_py.arkts(SendableMap(a=chain)).containsValue(chain)
    read = stored(repeated)
    assert read[0] is read[1]
    with pytest.raises(ValueError, match=r"2\^48"):
        stored(tuple([repeated] * 1000))


def test_a_pop_that_cannot_read_its_entry_leaves_it_there(monkeypatch):
    def refuse(*arguments, **keywords):
        raise KeyError("A")

    member = uuid.UUID(int=1)
    by_key, by_value, items = SendableMap({member: 1}), SendableMap(a=member), SendableSet([member])
    with monkeypatch.context() as patch:
        patch.setattr(uuid.UUID, "__init__", refuse)
        for pop in (by_key.popitem, by_value.popitem, lambda: by_value.pop("a"), items.pop):
            with pytest.raises(KeyError, match="'A'"):
                pop()
    assert (by_key.popitem(), by_value.pop("a"), items.pop()) == ((member, 1), member, member)


def test_enums_of_one_name_stay_apart():
    first, second = (enum.Enum("Twin", "A") for _ in range(2))
    assert (stored(first.A), stored(second.A)) == (first.A, second.A)
    assert len(SendableSet([first.A, second.A])) == 2


class Typed(Sendable):
    color: Color = Color.RED
    any_enum: enum.Enum = Level.LOW
    day: dt.date = dt.date.min
    moment: dt.datetime | None = None
    price: Decimal = Decimal(0)
    pair: tuple[int, int] = (0, 0)
    point: Point = Point(0)
    data: bytes = b""


@pytest.mark.parametrize(
    ("name", "accepted", "refused"),
    [
        ("color", Color.PAIR, Level.LOW),
        ("any_enum", Access.READ, 1),
        ("day", dt.datetime.min, dt.time()),
        ("moment", dt.datetime.min, dt.date.min),
        ("price", Decimal(1), 1.0),
        ("pair", Point(1), b""),
        ("point", Point(1), (1, 0)),
        ("data", b"x", "x"),
    ],
)
def test_an_annotation_names_the_type(name, accepted, refused):
    typed = Typed(**{name: accepted})
    with pytest.raises(FieldTypeError, match=rf"Typed\.{name} takes"):
        setattr(typed, name, refused)
    assert getattr(typed, name) == accepted


@pytest.mark.parametrize(
    ("cls", "plain", "value"),
    [(dt.timedelta, "-PT1H2M3.5S", -dt.timedelta(seconds=3723.5)), (Color, "PAIR", Color.PAIR)],
)
def test_a_plain_form_is_parsed_or_refused(cls, plain, value):
    assert codecs.from_plain(cls, plain) == value
    with pytest.raises(ValueError, match="'P'"):
        codecs.from_plain(cls, "P")


def test_another_interpreter_finds_an_enum_by_its_name(run_python):
    pytest.importorskip("concurrent.interpreters")
    assert (
        run_python("""
        import http
        from concurrent import interpreters
        import napi_py
        napi_py.shared_module("values", lambda: napi_py.share([http.HTTPStatus.OK]))
        other = interpreters.create()
        other.exec("import napi_py; print(repr(napi_py.shared_module('values')[0]), flush=True)")
        other.close()
    """)
        == "<HTTPStatus.OK: 200>\n"
    )
