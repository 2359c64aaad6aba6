"""Which texts are dates, times, durations, decimals and UUIDs.

Python's own parsers take junk, and what they take changes from version to version.
"""

from __future__ import annotations

import datetime
import re
from typing import Any

_DATE = (
    r"(?P<year>\d{4})(?P<dash>-?)"
    r"(?:(?P<month>\d\d)(?P=dash)(?P<day>\d\d)|W(?P<week>\d\d)(?P=dash)(?P<weekday>\d))"
)
#: Hours, and then as many as are given of minutes, seconds and a fraction. `{0}` is their prefix.
_CLOCK = (
    r"(?P<{0}hour>[01]\d|2[0-3])(?:(?P<{0}colon>:?)(?P<{0}minute>[0-5]\d)"
    r"(?:(?P={0}colon)(?P<{0}second>[0-5]\d{1})(?:[.,](?P<{0}fraction>\d+))?)?)?"
)
_TIME = rf"{_CLOCK.format('', '|60')}(?:(?P<utc>Z)|(?P<sign>[+-]){_CLOCK.format('zone_', '')})?"
#: Only the last amount of a duration may have a fraction.
_AMOUNT = r"(\d+(?:[.,]\d+(?=.\Z))?)"
_DURATION = (
    rf"([+-]?)P(?=.)(?:0+Y)?(?:0+M)?(?:{_AMOUNT}W)?(?:{_AMOUNT}D)?"
    rf"(?:T(?=.)(?:{_AMOUNT}H)?(?:{_AMOUNT}M)?(?:{_AMOUNT}S)?)?"
)
_UNIT_SECONDS = (7 * 86400, 86400, 3600, 60, 1)
_MOST_DECIMALS = 24
_DECIMAL = r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?|s?nan\d*)"
_UUID = (
    r"(?:urn:uuid:|(\{))?(?P<digits>[\da-f]{8}(?P<dash>-?)(?:[\da-f]{4}(?P=dash)){3}[\da-f]{12})"
    r"(?(1)\})"
)
_MINUTES_IN_A_DAY = 24 * 60


def _match(pattern: str, text: str, what: str) -> re.Match[str]:
    if (match := re.fullmatch(pattern, text, re.ASCII | re.IGNORECASE)) is None:
        raise ValueError(f"{text!r} is not {what}")
    return match


def _date(parts: dict[str, str]) -> datetime.date:
    if parts["week"]:
        year, week, weekday = (int(parts[name]) for name in ("year", "week", "weekday"))
        return datetime.date.fromisocalendar(year, week, weekday)
    return datetime.date(int(parts["year"]), int(parts["month"]), int(parts["day"]))


def _clock(parts: dict[str, str], prefix: str) -> tuple[int, int, int, int]:
    hour, minute, second = (int(parts[prefix + unit] or 0) for unit in ("hour", "minute", "second"))
    return hour, minute, second, int(parts[f"{prefix}fraction"][:6].ljust(6, "0"))


def _time(parts: dict[str, str]) -> datetime.time:
    offset = datetime.timedelta()
    if parts["sign"]:
        hours, minutes, seconds, microseconds = _clock(parts, "zone_")
        offset = datetime.timedelta(0, (hours * 60 + minutes) * 60 + seconds, microseconds)
        offset = -offset if parts["sign"] == "-" else offset
    zone = datetime.timezone(offset) if parts["sign"] or parts["utc"] else None
    hour, minute, second, microsecond = _clock(parts, "")
    if second == 60:
        if (hour * 60 + minute + 1 - offset.total_seconds() / 60) % _MINUTES_IN_A_DAY:
            raise ValueError("a leap second comes only at the end of a day in UTC")
        second, microsecond = 59, 999_999  # Python has none, and this keeps times in order
    return datetime.time(hour, minute, second, microsecond, zone)


def parse_date(text: str) -> datetime.date:
    return _date(_match(_DATE, text, "an ISO 8601 date").groupdict(""))


def parse_time(text: str) -> datetime.time:
    return _time(_match(f"T?{_TIME}", text, "an ISO 8601 time").groupdict(""))


def parse_datetime(text: str) -> datetime.datetime:
    parts = _match(f"{_DATE}(?:[T ]{_TIME})?", text, "an ISO 8601 date and time").groupdict("")
    return datetime.datetime.combine(_date(parts), _time(parts))


def parse_duration(text: str) -> datetime.timedelta:
    what = "an ISO 8601 duration in weeks and smaller units"
    sign, *amounts = _match(_DURATION, text, what).groups("0")
    total = 0
    for amount, seconds in zip(amounts, _UNIT_SECONDS, strict=True):
        whole, _, fraction = amount.replace(",", ".").partition(".")
        fraction = fraction[:_MOST_DECIMALS]
        total += int(whole + fraction) * seconds * 1_000_000 // 10 ** len(fraction)
    return datetime.timedelta(microseconds=-total if sign == "-" else total)


def parse_decimal(text: str) -> Any:
    import decimal

    # With the thread's context, an exponent that is too large could give NaN.
    strict = decimal.Context(traps=[decimal.InvalidOperation])
    return decimal.Decimal(_match(_DECIMAL, text, "a decimal number")[0], strict)


def parse_uuid(text: str) -> Any:
    import uuid

    return uuid.UUID(_match(_UUID, text, "a UUID")["digits"])


#: By the name of the class.
PARSERS = {
    "date": parse_date,
    "datetime": parse_datetime,
    "time": parse_time,
    "timedelta": parse_duration,
    "Decimal": parse_decimal,
    "UUID": parse_uuid,
}
