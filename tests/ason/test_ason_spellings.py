"""Dates, durations, decimals and UUIDs read alike on every Python, and junk is refused."""

import decimal
import json
import random
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import pytest

from napi_py import SendableMap, ason

INDIA = timezone(timedelta(hours=5, minutes=30))
ID = "12345678-1234-5678-1234-56781234abcd"
ACCEPTED = {
    "2027-03-01": date(2027, 3, 1),
    "20270301": date(2027, 3, 1),
    "2027-W09-1": date(2027, 3, 1),
    "2027-03-02": datetime(2027, 3, 2),
    "2027-03-01t10:00:00z": datetime(2027, 3, 1, 10, tzinfo=UTC),
    "2027-03-01 10:00:00-00:00": datetime(2027, 3, 1, 10, tzinfo=UTC),
    "2027-03-01T10:30+0530": datetime(2027, 3, 1, 10, 30, tzinfo=INDIA),
    "20270301T103005,1234569Z": datetime(2027, 3, 1, 10, 30, 5, 123456, UTC),
    "2027-03-01T10-05": datetime(2027, 3, 1, 10, tzinfo=timezone(timedelta(hours=-5))),
    "2016-12-31T23:59:60Z": datetime(2016, 12, 31, 23, 59, 59, 999999, UTC),
    "2017-01-01T05:29:60.5+05:30": datetime(2017, 1, 1, 5, 29, 59, 999999, INDIA),
    "10:00:00z": time(10, tzinfo=UTC),
    "T1030": time(10, 30),
    "P1W": timedelta(7),
    "PT0,5S": timedelta(seconds=0.5),
    "PT1.5H": timedelta(minutes=90),
    "-P1.5D": timedelta(hours=-36),
    "+P0Y0M1DT1M": timedelta(1, 60),
    "pt36h": timedelta(hours=36),
    "-1.50E+3": Decimal("-1.50E+3"),
    "-Infinity": Decimal("-Infinity"),
    f"{{{ID.upper()}}}": UUID(ID),
    f"urn:uuid:{ID}": UUID(ID),
    ID.replace("-", ""): UUID(ID),
}
REFUSED = {
    date: ["2027-0301", "2027-W09", "2027-W54-1", "0000-01-01", "2027-03-01\n", "2027030110", ""],
    datetime: [
        *("2027-03-01+05:00", "2027-03-01-05:00", "2027-03-01Z", "2027-03-01T", "2027-060T10:00"),
        *("2027-03-01T10.5", "2027-03-01T10:30.5", "2027-03-01T24:00:00", "2027-03-01X10:00:00"),
        *("2027-03-01T10:00:00+00:99", "2027-03-01T10:00:00Zjunk", "2027-03-01T10:00:00 Z"),
        *("2027-03-01T10:00:00.123456junk+01:00", "2027-03-01T10:00:60Z", "2027-03-01T10:00:00."),
    ],
    time: ["10.5", "10:30.5", "10:3005", "24:00", "10:00+24:00", "\u0661\u0660:00"],
    timedelta: ["P", "PT", "P1DT", "P1M", "P1Y", "PT-5S", "P1.5DT1H", "P9999999999D"],
    Decimal: ["1_0", " 1 ", "abc", "", "\u0661", "1e99999999999999999999"],
    UUID: ["1234567_" + "1" * 24, "+" + "1" * 31, f"{{{ID}", ID.replace("-", "", 1), f"{ID}-"],
}


@pytest.mark.parametrize(("text", "value"), ACCEPTED.items())
def test_a_spelling_gives_its_value(text, value):
    assert repr(ason.loads(json.dumps(text), type=type(value))) == repr(value)
    assert list(ason.loads(json.dumps({text: 1}), type=SendableMap[type(value), int])) == [value]


@pytest.mark.parametrize(("cls", "texts"), REFUSED.items())
def test_junk_is_refused_whatever_the_decimal_context(cls, texts):
    for text in texts:
        with decimal.localcontext(decimal.ExtendedContext), pytest.raises(ason.ValidationError):
            ason.loads(json.dumps(text), type=cls)


def test_what_is_written_is_read_back(scale):
    rng = random.Random(8)
    for _ in range(scale(200)):
        span = timedelta(microseconds=rng.randrange(-(10**17), 10**17))
        zone = timezone(timedelta(seconds=rng.randrange(-86399, 86400, rng.choice([1, 60]))))
        moment = datetime(5000, 1, 1, tzinfo=zone) + span
        for value in (span, moment, moment.date(), moment.time(), moment.timetz()):
            assert repr(ason.loads(ason.dumps(value), type=type(value))) == repr(value)
