import enum
import json
import random
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Annotated, Any, Generic, Literal, NamedTuple, TypeVar
from uuid import UUID

import pytest

from napi_py import (
    ConcurrentMap,
    PlainObject,
    Sendable,
    SendableArray,
    SendableMap,
    SendableSet,
    ason,
    field,
    gc,
)

T = TypeVar("T")


class Status(enum.Enum):
    OPEN = "open"
    PAID = "paid"


class Access(enum.Flag):
    READ = 1
    WRITE = 2


class Point(NamedTuple):
    x: float
    y: float


class Line(Sendable):
    sku: str
    count: int
    price: float = 0.0


class Order(Sendable):
    id: int
    status: Status = Status.OPEN
    due: date | None = None
    lines: SendableArray[Line] = field(default_factory=SendableArray)
    notes: SendableMap[str, str] = field(default_factory=SendableMap)
    parent: "Order | None" = None


class Checked(Sendable):
    low: int
    high: int = field(default_factory=lambda: len(ason.loads("[1, 2, 3]")))
    span: int = field(init=False)

    def __post_init__(self):
        gc.collect()
        if self.low < 0:
            raise KeyError(self.low)
        if self.low > self.high:
            raise ValueError("low is above high")
        self.span = self.high - self.low


class Page(Sendable, Generic[T]):
    items: SendableArray[T]
    first: T | None = None


class LinePage(Page[Line]):
    total: int = 0


def test_classes_are_built_in_one_pass():
    text = """{"lines": [{"count": 2, "sku": "a", "price": 3}], "id": 99999999999999999999,
        "status": "paid", "due": "2026-02-28", "notes": {"k": "v"}, "parent": {"id": 1}}"""
    order = ason.loads(text, type=Order)
    assert (type(order), type(order.lines[0]), type(order.parent)) == (Order, Line, Order)
    assert (order.id, order.status, order.due) == (10**20 - 1, Status.PAID, date(2026, 2, 28))
    assert repr(order.lines[0].price) == "3.0"
    assert dict(order.notes) == {"k": "v"}
    assert ason.dumps(ason.loads(ason.dumps(order), type=Order)) == ason.dumps(order)


def test_missing_fields_take_their_own_defaults():
    first, second = ason.loads('[{"id": 1}, {"id": 2}]', type=SendableArray[Order])
    first.lines.append(Line("a", 1))
    expected = '{"id":2,"status":"open","due":null,"lines":[],"notes":{},"parent":null}'
    assert ason.dumps(second) == expected


def test_unknown_keys_are_skipped_but_must_be_json():
    text = '{"x": [{"y": ["\\n", 1.5, {}]}], "sku": "a", "count": 1, "count": 2, "": null}'
    assert ason.dumps(ason.loads(text, type=Line)) == '{"sku":"a","count":2,"price":0.0}'
    with pytest.raises(ason.DecodeError, match="trailing comma"):
        ason.loads('{"sku": "a", "count": 1, "x": {"y": [1,]}}', type=Line)
    with pytest.raises(ason.DecodeError, match="nested more than"):
        ason.loads('{"x":' * 5000, type=Line)


def test_a_remembered_key_does_not_excuse_its_punctuation():
    ason.loads('{"sku":"a","count":1}', type=Line)
    for text in ('{,"count":1,"sku":"a"}', '{"count":1"sku":"a"}'):
        with pytest.raises(ason.DecodeError):
            ason.loads(text, type=Line)


@pytest.mark.parametrize(
    ("annotation", "text", "expected"),
    [
        (float, "1" + "0" * 30, 1e30),
        (int | float, "1", 1),
        (int | str | None, '"a"', "a"),
        (Annotated[bool, []], "true", True),
        (Literal["a", 1, None], "1", 1),
        (Literal["a"] | str, '"b"', "b"),
        (Literal[Status.PAID], '"paid"', Status.PAID),
        (Access, "3", Access.READ | Access.WRITE),
        (tuple[int, ...], "[1, 2, 3]", (1, 2, 3)),
        (tuple[str, float], '["a", 1]', ("a", 1.0)),
        (tuple[()], "[]", ()),
        (Point, "[1, 2]", Point(1.0, 2.0)),
        (time, '"12:30:00"', time(12, 30)),
        (timedelta, '"P1DT2S"', timedelta(1, 2)),
        (Decimal, '"1.50"', Decimal("1.50")),
        (Decimal, "0.10000000000000000000001", Decimal("0.10000000000000000000001")),
        (UUID, f'"{UUID(int=255)}"', UUID(int=255)),
        (UUID, f'"{UUID(int=255).hex.upper()}"', UUID(int=255)),
        (Any, "2.5", 2.5),
    ],
)
def test_each_kind_of_annotation(annotation, text, expected):
    assert repr(ason.loads(text, type=annotation)) == repr(expected)


def test_sets_and_the_keys_of_maps():
    assert list(ason.loads("[2, 1, 2]", type=SendableSet[int])) == [2, 1]
    assert (
        repr(list(ason.loads("[true, 1, 0.0, false]", type=SendableSet[object]))) == "[True, 0.0]"
    )
    assert dict(ason.loads('{"1": 2, "-3": 4}', type=SendableMap[int, int])) == {1: 2, -3: 4}
    assert ason.loads('{"paid": 1}', type=SendableMap[Status, int])[Status.PAID] == 1
    assert ason.loads('{"2026-01-02": 1}', type=SendableMap[date, int])[date(2026, 1, 2)] == 1


def test_plain_objects_and_concurrent_maps_can_be_demanded():
    annotation = ConcurrentMap[str, PlainObject]
    parsed = ason.loads('{"a": {"b": 1}}', type=annotation, return_type=ason.ParseReturnType.MAP)
    assert (type(parsed), type(parsed["a"]), parsed["a"].b) == (ConcurrentMap, PlainObject, 1)
    with pytest.raises(ason.ValidationError, match=r"expected object, got array at \$\.a"):
        ason.loads('{"a": []}', type=annotation)


def test_options_apply_only_where_anything_goes():
    options = {"return_type": ason.ParseReturnType.MAP, "big_int_mode": ason.BigIntMode.DEFAULT}
    text = f'[{2**53 + 1}, {{"a": {2**53 + 1}}}, {2**53 + 1}]'
    before, loose, after = ason.loads(text, type=tuple[int, Any, int], **options)
    assert (before, type(loose), loose["a"], after) == (2**53 + 1, SendableMap, 2.0**53, before)


@pytest.mark.parametrize("annotation", [Page[Line], LinePage])
def test_type_variables_stand_for_their_arguments(annotation):
    line = '{"sku": "a", "count": 1}'
    page = ason.loads(f'{{"items": [{line}], "first": {line}}}', type=annotation)
    assert (type(page.items[0]), type(page.first)) == (Line, Line)


@pytest.mark.parametrize(
    ("annotation", "text", "message"),
    [
        (
            Order,
            '{"id": 1, "lines": [' + '{"sku": "a", "count": 1},' * 3 + '{"count": "2"}]}',
            "expected int, got str at $.lines[3].count",
        ),
        (Order, '{"id": 1.0}', "expected int, got float at $.id"),
        (Order, '{"id": true}', "expected int, got bool at $.id"),
        (Order, '{"id": 1, "parent": []}', "expected Order | null, got array at $.parent"),
        (Order, '{"id": 1, "parent": {}}', 'missing the field "id" of Order at $.parent'),
        (Order, '{"notes": {"a b": null}}', 'expected str, got null at $.notes["a b"]'),
        (Order, '{"status": "lost"}', 'expected Status, got "lost" at $.status'),
        (Order, '{"due": "2026-02-29"}', 'expected date (ISO 8601), got "2026-02-29" at $.due'),
        (Literal[1, 2], "3", "expected 1 | 2, got 3 at $"),
        (Point, "[1, 2, [3]]", "expected an array of length 2, got one of length 3 at $"),
        (SendableMap[int, int], '{"1x": 0}', 'expected int, got "1x" at $["1x"]'),
        (SendableArray[Checked], '[{"low": 9}]', "invalid Checked (low is above high) at $[0]"),
    ],
)
def test_a_mismatch_says_what_and_where(annotation, text, message):
    with pytest.raises(ason.ValidationError) as caught:
        ason.loads(text, type=annotation)
    assert (str(caught.value), caught.value.path) == (message, message.rpartition(" at ")[2])


def test_factories_and_post_init_may_parse_and_collect():
    pairs = ason.loads(
        '[["a", {"low": 1}], ["b", {"low": 0}]]', type=tuple[tuple[str, Checked], ...]
    )
    assert [(name, checked.span) for name, checked in pairs] == [("a", 2), ("b", 3)]
    with pytest.raises(KeyError):
        ason.loads('{"low": -1}', type=Checked)


@pytest.mark.bulky
def test_hooks_run_in_a_text_long_enough_to_release_the_gil():
    texts = [f"{i}.50" for i in range(30_000)]
    assert list(map(str, ason.loads(json.dumps(texts), type=SendableArray[Decimal]))) == texts


def random_timestamp(rng):
    def number(*edges):
        return f"{rng.choice([*edges, rng.randint(1, 12), rng.randint(1, 12)]):02}"

    day = f"{rng.choice([1, 200, 1900, 2000, 2024, 2026, 9999, 0]):04}-{number(2, 2, 0, 13)}"
    clock = f"{number(0, 23, 25)}:{number(0, 59, 60)}:{number(0, 59, 61)}"
    fraction = rng.choice(["", "", ".0", ".5", ".123", ".000001", ".1234567", ".0000001"])
    zone = rng.choice(["", "Z", "+00:00", "-00:00", "+05:30", "-23:59", "+24:00", "+0100", "x"])
    return f"{day}-{number(28, 29, 30, 31, 0)}{rng.choice('TTT ')}{clock}{fraction}{zone}"


@pytest.mark.parametrize(("cls", "length"), [(date, 10), (datetime, 99)])
def test_dates_are_the_same_values_that_python_would_store(scale, cls, length):
    rng = random.Random(9)
    for _ in range(scale(4000)):
        text = random_timestamp(rng)[:length]
        try:
            expected = cls.fromisoformat(text)
        except ValueError:
            with pytest.raises(ason.ValidationError):
                ason.loads(f'"{text}"', type=cls)
        else:
            parsed = ason.loads(f'["{text}"]', type=SendableSet[cls])
            assert expected in parsed
            assert ason.dumps(parsed) == ason.dumps((expected,))


class Holder(Sendable):
    data: frozenset


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        (list[Line], "SendableArray in place of list"),
        (Line | Order, "Order is ambiguous: give each class"),
        (Holder, "Holder.data: frozenset is not a type that can be parsed"),
        (SendableArray["Line"], "quoted name 'Line'"),
        (5, "5 is not a type"),
        (enum.Enum, "Enum is not a type that can be parsed"),
        (SendableMap[int], "wrong number of type arguments"),
    ],
)
def test_types_that_cannot_be_parsed_are_explained(annotation, message):
    with pytest.raises(TypeError, match=message):
        ason.loads("null", type=annotation)


@pytest.mark.parametrize("key", [" 1", "1 ", "1\n"])
def test_a_numeric_key_has_no_space_around_it(key):
    with pytest.raises(ason.ValidationError, match="expected int"):
        ason.loads(json.dumps({"1": 1, key: 2}), type=SendableMap[int, int])


def test_a_list_in_place_of_a_type_is_refused_by_name():
    with pytest.raises(TypeError, match=r"\[<class 'int'>\] is not a type"):
        ason.loads("[1]", type=[int])
