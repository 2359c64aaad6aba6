"""The extension converts the usual enums, dates and Decimals itself. codecs.py is the reference."""

import datetime as dt
import decimal
import enum
import zoneinfo

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from napi_py import (
    FieldTypeError,
    FrozenError,
    Sendable,
    SendableArray,
    SendableMap,
    _native,
    ason,
    freeze,
)
from napi_py._graph import codecs

ZONES = st.sampled_from(
    [
        None,
        dt.UTC,
        dt.timezone(dt.timedelta(hours=5, minutes=30)),
        dt.timezone(dt.timedelta(minutes=-1)),
        dt.timezone(dt.timedelta(seconds=61)),
        dt.timezone(dt.timedelta(hours=1), "CET"),
        *map(zoneinfo.ZoneInfo, sorted({"Europe/Paris"} & zoneinfo.available_timezones())),
    ]
)
VALUES = st.one_of(
    st.dates(),
    st.datetimes(dt.datetime(2, 1, 1), dt.datetime(9998, 1, 1), timezones=ZONES),
    st.times(timezones=ZONES),
    st.timedeltas(),
    st.integers(-(10**12), 10**12).map(lambda count: dt.timedelta(microseconds=count)),
    st.decimals(allow_nan=False),
    st.builds("{}E{}".format, st.integers(-(10**20), 10**20), st.integers(-25, 5)).map(
        decimal.Decimal
    ),
    st.builds(lambda n, k: decimal.Decimal(n / 2**k), st.integers(-999, 999), st.integers(0, 20)),
)


@given(st.lists(VALUES, min_size=5))
@example([decimal.Decimal(text) for text in ("-0.00", "1.50", "1E+2", "0.05", "900719925474099.5")])
@example([dt.timedelta(0), dt.datetime(2024, 2, 29, tzinfo=dt.UTC), dt.date.min, dt.time.max])
def test_the_parts_are_those_of_the_codec(values):
    for value in values:
        assert repr(SendableArray([value])[0]) == repr(value)
        expected = codecs.codec_of(type(value))[1](value)
        assert repr(_native.coded_parts(value)) == repr(expected)


@pytest.mark.skipif(not zoneinfo.available_timezones(), reason="needs the zones' database")
@pytest.mark.parametrize("fold", [0, 1])
def test_times_around_a_change_of_clocks(fold):
    zone = zoneinfo.ZoneInfo("Europe/Paris")
    for day in (2024, 3, 31), (2024, 10, 27), (1890, 1, 1):  # the last is 9 min 21 s east
        for hour in 1, 2, 3:
            value = dt.datetime(*day, hour, 30, tzinfo=zone, fold=fold)
            (read,) = SendableArray([value])
            assert (repr(read), read.tzinfo is zone) == (repr(value), True)
            assert _native.coded_parts(value) == codecs.codec_of(dt.datetime)[1](value)


def test_a_decimal_that_is_read_works_like_any_other():
    for text in "0", "-0.00", "0.0012", "-1234.560", "9" * 18, "9" * 19, "1E+2", "1" + "0" * 18:
        made = decimal.Decimal(text)
        (read,) = SendableArray([made])
        assert (read.as_tuple(), read.adjusted()) == (made.as_tuple(), made.adjusted())
        assert (hash(read), repr(read**3 / 7)) == (hash(made), repr(made**3 / 7))


class Color(enum.Enum):
    RED = "r"
    BLUE = "b"


class Access(enum.Flag):
    READ = 1
    WRITE = 2


class Lamp(Sendable):
    color: Color
    access: Access | None = None


def test_members_come_back_as_themselves():
    lamp = Lamp(Color.RED)
    for color, access in (Color.BLUE, Access.READ), (Color.RED, ~Access(0)), (Color.RED, None):
        for _ in range(2):  # the second time takes the quick way
            lamp.color, lamp.access = color, access
            assert lamp.color is color
            assert lamp.access is access
    assert ason.loads('{"color": "b"}', type=Lamp).color is Color.BLUE


def test_a_known_member_is_checked_like_any_value():
    lamp = Lamp(Color.RED, Access.READ)
    with pytest.raises(FieldTypeError, match="takes Color"):
        lamp.color = Access.READ
    with pytest.raises(FrozenError):
        freeze(lamp).color = Color.RED


@pytest.mark.bulky
def test_more_members_than_the_caches_hold():
    members = list(enum.Enum("Many", [f"M{n}" for n in range(6000)]))
    for _ in range(2):
        assert list(SendableMap.fromkeys(members)) == members
