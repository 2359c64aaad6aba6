"""Aliases, tagged unions, bytes, dataclasses, and the options that loosen or tighten the rules."""

import base64
import collections
import dataclasses
import enum
import json
import math
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Literal, NamedTuple

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from napi_py import Lock, Sendable, SendableArray, SendableMap, ason, field, share


class User(Sendable):
    user_id: int = field(alias="userId")
    name: str = field(default="", alias="@nämé")


class Admin(User):
    level: int = 0


class Cat(Sendable):
    kind: Literal["cat", "kitten"] = field(alias="type")
    lives: int = 9


class Dog(Sendable):
    tag: Literal["dog", 7] = field(alias="type")
    friends: "SendableArray[Cat | Dog] | None" = None


class Op(enum.Enum):
    PUT = "put"
    GET = "get"


class Put(Sendable):
    version: Literal[1]
    op: Literal[Op.PUT]
    content: bytes


class Get(Sendable):
    version: Literal[1]
    op: Literal[Op.GET]


@dataclasses.dataclass
class Point:
    y: object
    x: object = 0


@dataclasses.dataclass(frozen=True, slots=True)
class Slotted:
    é: int


class Pair(NamedTuple):
    first: object
    second: object


def refusal(text, annotation, **options):
    with pytest.raises(ason.ValidationError) as caught:
        ason.loads(text, type=annotation, **options)
    return str(caught.value)


def test_an_alias_is_the_key_in_both_directions():
    admin = ason.loads('{"user_id": 1, "userId": 7, "@nämé": "a", "level": 2}', type=Admin)
    assert (admin.user_id, admin.name, admin.level) == (7, "a", 2)
    for _ in range(4):  # a shape that is written again gets a plan
        assert ason.dumps(admin) == '{"userId":7,"@nämé":"a","level":2}'
        assert ason.dumps([admin], sort_keys=True) == '[{"@nämé":"a","level":2,"userId":7}]'


def test_errors_give_the_alias():
    assert refusal('{"user_id": 1}', User) == 'missing the field "userId" of User at $'
    assert refusal('{"userId": ""}', User) == "expected int, got str at $.userId"


def test_two_fields_cannot_have_one_key():
    with pytest.raises(TypeError, match="both have the key 'userId'"):

        class Clash(User):
            userId: int = 0


def test_forbid_unknown():
    text = '[{"userId": 1}, {"userId": 2, "\\u0061ge": 3}]'
    assert len(ason.loads(text, type=SendableArray[User])) == 2
    message = refusal(text, SendableArray[User], forbid_unknown=True)
    assert message == 'unknown field "age" of User at $[1]'
    assert ason.loads('{"userId": 1}', type=User, forbid_unknown=True).user_id == 1


def test_a_tag_chooses_the_class_wherever_it_stands():
    text = '{"friends": [{"lives": 1, "type": "kitten"}, {"type": 7}], "type": "dog"}'
    dog = ason.loads(text, type=Cat | Dog | None, forbid_unknown=True)
    assert [type(pet) for pet in (dog, *dog.friends)] == [Dog, Cat, Dog]
    assert repr(ason.loads(ason.dumps(dog), type=Cat | Dog)) == repr(dog)
    assert type(ason.loads('{"version": 1, "op": "get"}', type=Put | Get)) is Get


def test_a_tag_after_a_long_value(scale):
    count = scale(30_000)
    text = json.dumps({"friends": [{"type": "cat"}] * count, "type": "dog"})
    assert len(ason.loads(text, type=Cat | Dog).friends) == count


@pytest.mark.parametrize("tag", ['"cow"', "8", "7.0", "null", "[]"])
def test_an_unknown_tag(tag):
    message = refusal(f'{{"type": {tag}}}', Cat | Dog)
    assert "'cat' | 'kitten' | 'dog' | 7" in message or "expected 'dog' | 7" in message
    assert message.endswith("at $.type")


def test_a_missing_tag():
    assert refusal('{"lives": 1}', Cat | Dog).startswith('missing the field "type" of Cat | Dog')
    with pytest.raises(TypeError, match=r"Cat \| User is ambiguous.*Literal"):
        ason.loads("{}", type=Cat | User)


@given(st.binary())
def test_bytes_are_base64(content):
    text = base64.b64encode(content).decode()
    assert ason.dumps(content) == json.dumps(text)
    put = ason.loads(ason.dumps(Put(1, Op.PUT, content)), type=Put | Get)
    assert put.content == content
    keyed = ason.loads(ason.dumps({content: 1}), type=SendableMap[bytes, int])
    assert dict(keyed) == {content: 1}


@pytest.mark.parametrize("text", ["YQ", "YQ=", "Y===", "====", "Y Q=", "YQ==YQ==", "-_-_", "éé"])
def test_what_is_not_base64(text):
    assert refusal(f'"{text}"', bytes) == f'expected bytes (base64), got "{text}" at $'


def test_dataclasses_are_objects():
    assert ason.dumps(Point(1)) == '{"y":1,"x":0}'
    value = [
        Point([Slotted(1)], User(2)),
        Pair(Point(3), {Slotted(4)}),
        collections.deque([Point(5)]),
    ]
    expected = [
        {"y": [{"é": 1}], "x": {"userId": 2, "@nämé": ""}},
        [{"y": 3, "x": 0}, [{"é": 4}]],
        [{"y": 5, "x": 0}],
    ]
    for options in ({"indent": 1}, {"indent": 2, "sort_keys": True}):
        assert ason.dumps(value, **options) == json.dumps(expected, ensure_ascii=False, **options)


def test_faults_in_a_dataclass_have_a_path():
    with pytest.raises(ason.EncodeError, match=r"complex at \$\[0\]\.x$"):
        ason.dumps([Point(0, 1j)])
    point = Point(0)
    point.x = point
    with pytest.raises(ason.EncodeError, match="circular"):
        ason.dumps(point)
    with pytest.raises(ason.EncodeError, match="no form for the type"):
        ason.dumps(Point)


@pytest.mark.parametrize("options", [{}, {"sort_keys": True}])
def test_default_is_used_as_in_json(options):
    def default(value):
        return [value.real, PurePath("i")] if isinstance(value, complex) else str(value)

    for value in (1j, {"b": [2j, PurePath("a")], "a": Pair(3j, 1)}, {2: 1j, 1: b"x"}):
        expected = json.dumps(value, default=default, indent=1, **options)
        assert ason.dumps(value, default=default, indent=1, **options) == expected


def test_default_reaches_into_shared_values(scale):
    shared = share({"padding": "x" * scale(300_000), "items": [Lock(), b"a"] * 10})
    text = ason.dumps(shared, default=lambda value: {"is": [type(value).__name__, 1.5]})
    assert json.loads(text)["items"] == [{"is": ["Lock", 1.5]}, {"is": ["bytes", 1.5]}] * 10


def test_default_is_asked_first_about_bytes():
    assert ason.dumps([b"a"], default=bytes.hex) == '["61"]'
    assert ason.dumps([b"a"], default=json.JSONEncoder().default) == '["YQ=="]'


@pytest.mark.parametrize("wrap", [lambda v: v, lambda v: [v], lambda v: [Pair(v, 1)]])
def test_what_default_raises_comes_through(wrap):
    calls = []

    def default(value):
        calls.append(value)
        raise KeyError(value)

    with pytest.raises(KeyError):
        ason.dumps(wrap(1j), default=default)
    assert calls == [1j]


@pytest.mark.bulky
@pytest.mark.parametrize("default", [lambda v: v, lambda v: [v], lambda _: {"a": object()}])
def test_a_default_that_never_ends(default):
    with pytest.raises((ason.EncodeError, RecursionError)):
        ason.dumps([object()], default=default)


def test_allow_nan_reads_and_writes_what_json_does():
    value = {"a": [math.nan, math.inf, -math.inf], math.inf: 1}
    text = json.dumps(value, separators=(",", ":"))
    assert ason.dumps(value, allow_nan=True) == ason.dumps(share(value), allow_nan=True) == text
    assert ason.dumps(ason.loads(text, allow_nan=True), allow_nan=True) == text
    assert ason.loads("-Infinity", type=float, allow_nan=True) == -math.inf
    assert refusal("NaN", int, allow_nan=True) == "expected int, got float at $"
    with pytest.raises(ason.DecodeError, match="allow_nan=True"):
        ason.loads(text)


@pytest.mark.parametrize("text", ["-NaN", "nan", "+Infinity", "Inf", "Infinityy"])
def test_allow_nan_takes_no_other_spelling(text):
    with pytest.raises(ason.DecodeError):
        ason.loads(text, allow_nan=True)


def test_a_whole_float_is_an_int_unless_strict():
    numbers = ason.loads("[5.0, -1e3, -0.0, null]", type=SendableArray[int | None], strict=False)
    assert repr(list(numbers)) == "[5, -1000, 0, None]"
    assert refusal("5.0", int) == "expected int, got float at $"
    assert refusal("5.5", int, strict=False) == "expected int, got 5.5 at $"
    for text in ("9007199254740993.0", "true", '"5"'):
        assert refusal(text, int, strict=False).startswith("expected int, got")


@given(st.integers(-62135596800, 253402300799) | st.floats(-6e10, 2e11))
@example(951782400)
@example(-62135596800)
@example(253402300799)
def test_an_epoch_number_is_a_datetime_unless_strict(seconds):
    moment = ason.loads(repr(seconds), type=datetime, strict=False)
    assert repr(moment) == repr(datetime.fromtimestamp(seconds, UTC))
    assert refusal(repr(seconds), datetime).startswith("expected datetime, got")


@pytest.mark.parametrize(
    "text", ["1700000000000", "-62135596801", "253402300800", "1e999", "9" * 30]
)
def test_an_epoch_number_out_of_range(text):
    assert "seconds since 1970" in refusal(text, datetime, strict=False)


def test_a_class_that_becomes_a_dataclass_is_written_as_one():
    class Late:
        b: int = 1
        a: int = 2

        def __str__(self):
            return "not yet"

    assert [ason.dumps(Late(), default=str) for _ in range(2)] == ['"not yet"'] * 2
    dataclasses.dataclass(Late)
    assert ason.dumps(Late(), default=str) == '{"b":1,"a":2}'
    assert ason.dumps(Late(), sort_keys=True) == '{"a":2,"b":1}'
