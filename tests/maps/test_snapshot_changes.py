"""A snapshot gives what was stored, or an error, after its classes or its bytes have changed."""

import binascii
import datetime as dt
import enum
import io
import pickle
import struct
import sys
import types
import zoneinfo
from decimal import Decimal
from typing import NamedTuple

import pytest

from napi_py import Sendable, SendableArray, Snapshot, by_value, from_snapshot, share, unshare


@pytest.fixture
def release(monkeypatch):
    """Gives a module `model` with new source, as the next release of a program would."""

    def run(source):
        module = types.ModuleType("model")
        monkeypatch.setitem(sys.modules, "model", module)
        exec(f"from enum import *\nfrom collections import namedtuple\n{source}", vars(module))
        return module

    return run


def stored(value):
    """In each place where a value can be."""
    return pickle.dumps(by_value(share([value, (value,), frozenset({(value,)}), {value: 0}])))


def loaded(data):
    alone, (in_tuple,), ((in_set,),), (key,) = pickle.loads(data)
    assert repr(alone) == repr(in_tuple) == repr(in_set) == repr(key)
    return alone


@pytest.mark.parametrize("base", ["Enum", "IntEnum", "Flag"])
def test_a_member_loads_by_its_name(release, base):
    data = stored(release(f"Role = {base}('Role', 'USER ADMIN')").Role.USER)
    model = release(f"Role = {base}('Role', 'OWNER ADMIN USER')")
    assert loaded(data) is model.Role.USER
    model = release(f"Role = {base}('Role', dict(MEMBER=4, USER=4))")
    assert loaded(data) is model.Role.MEMBER
    release(f"Role = {base}('Role', 'OWNER ADMIN')")
    with pytest.raises(ValueError, match="member 'USER', which Role lacks"):
        loaded(data)
    release("class Role: pass")
    with pytest.raises(ValueError, match="to be an enum"):
        loaded(data)


def test_a_union_of_flags_loads_by_its_names(release):
    access = release("Access = IntFlag('Access', 'READ WRITE')").Access
    union, empty, with_other_bit = (stored(access(bits)) for bits in (3, 0, 9))
    access = release("Access = IntFlag('Access', 'RUN WRITE READ')").Access
    assert loaded(union) is access.READ | access.WRITE
    assert loaded(empty) is access(0)
    assert loaded(with_other_bit) is access.READ | 8
    release("Access = IntFlag('Access', 'RUN WRITE READ ERASE')")
    with pytest.raises(ValueError, match=r"no name, which is now Access\.ERASE"):
        loaded(with_other_bit)


OPEN_ENUM = """
class Code(IntEnum):
    {}
    @classmethod
    def _missing_(cls, value):
        member = int.__new__(cls, value)
        member._name_, member._value_ = "OTHER", value
        return member
"""


def test_a_member_with_no_name_does_not_become_a_named_one(release):
    data = stored(release(OPEN_ENUM.format("OK = 0")).Code(5))
    assert (loaded(data).name, loaded(data).value) == ("OTHER", 5)
    release(OPEN_ENUM.format("FAILED = 5"))
    with pytest.raises(ValueError, match=r"no name, which is now <Code\.FAILED"):
        loaded(data)


def test_a_named_tuples_fields_load_by_their_names(release):
    data = stored(release("P = namedtuple('P', 'lat lon')").P(lat=1.0, lon=(2.0,)))
    model = release("P = namedtuple('P', 'lon lat')")
    assert repr(loaded(data)) == repr(model.P(lat=1.0, lon=(2.0,)))
    model = release("P = namedtuple('P', 'lon height lat', defaults=[(0, 'm'), 9])")
    assert repr(loaded(data)) == repr(model.P(lat=1.0, lon=(2.0,)))
    release("P = namedtuple('P', 'lat lon height')")
    with pytest.raises(ValueError, match=r"lacks P\.height, which has no default"):
        loaded(data)
    release("P = namedtuple('P', 'lat lng')")
    with pytest.raises(ValueError, match="field 'lon', which P lacks"):
        loaded(data)


def test_a_class_may_be_renamed_if_its_old_name_still_leads_to_it(release):
    data = stored(release("P = namedtuple('P', 'x')").P(1))
    model = release("P = Point = namedtuple('Point', 'x')")
    assert type(loaded(data)) is model.Point


@pytest.mark.parametrize("protocol", [0, 2, 5])
@pytest.mark.parametrize(
    "value",
    [
        dt.time(1, tzinfo=dt.timezone(dt.timedelta(seconds=1), "")),
        dt.datetime.max.replace(tzinfo=dt.UTC),
        dt.timedelta.min,
        Decimal("-sNaN12"),
        frozenset({-float("nan")}),
        frozenset({frozenset({-0.0})}),
        "\ud800" * 5000,
        bytes(range(256)) * 20,
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_keeps_its_details(value, protocol):
    assert repr(pickle.loads(pickle.dumps(Snapshot(value), protocol))) == repr(value)


@pytest.mark.skipif("Europe/Oslo" not in zoneinfo.available_timezones(), reason="no time zones")
def test_a_time_keeps_its_zone():
    value = dt.datetime(2027, 10, 31, 2, 30, fold=1, tzinfo=zoneinfo.ZoneInfo("Europe/Oslo"))
    assert repr(Snapshot(value).load()) == repr(value)


class Role1(enum.Enum):
    A = 1
    C = 2


class Role3(enum.Enum):
    """Its name, like those of the members, is one bit from another."""

    A = 1
    C = 2


class Pair(NamedTuple):
    b: object
    c: object


class Account(Sendable):
    balance: int
    role: Role1


def sample():
    values = [dt.date(2027, 1, 2), 2**70, b"raw", frozenset({(0.5, True, None)}), Role3.C]
    return share({"account": Account(123456, Role1.A), "pair": Pair(1.5, "ada"), "all": values})


def test_the_checksum_is_the_one_that_the_manual_specifies():
    def written(part):
        match part:
            case tuple():
                return struct.pack("<cQ", b"t", len(part)) + b"".join(map(written, part))
            case bool():
                return struct.pack("<cQ", b"?", part)
            case None | type():
                return struct.pack("<cQ", b"n" if part is None else b"c", 0)
            case str():
                letter, body = b"s", part.encode("utf-8", "surrogatepass")
            case int():
                letter, body = b"i", hex(part).encode()
            case float():
                letter, body = b"f", struct.pack("<d", part)
            case bytes():
                letter, body = b"b", part
        return struct.pack("<cQ", letter, len(body)) + body

    value = SendableArray([sample(), "é" * 3000, *(str(n) * 70 for n in range(100))])
    version, shapes, data, values = by_value(value).__reduce_ex__(5)[1]
    expected = binascii.crc32(b"".join(map(written, (shapes, data[:-4], values))))
    assert (version, data[-4:]) == (3, struct.pack("<I", expected))


def flips(data):
    for bit in range(8 * len(data)):
        flipped = bytearray(data)
        flipped[bit // 8] ^= 1 << bit % 8
        yield bytes(flipped)


def test_every_flipped_bit_of_the_data_is_refused():
    version, shapes, data, values = by_value(sample()).__reduce_ex__(5)[1]
    for damaged in flips(data):
        with pytest.raises(ValueError, match="damaged: its checksum is wrong"):
            from_snapshot(version, shapes, damaged, values)


class Unpickler(pickle._Unpickler):
    """Damage makes the one in C allocate gigabytes, and makes either import other modules."""

    dispatch = pickle._Unpickler.dispatch.copy()
    del dispatch[pickle.BYTEARRAY8[0]]

    def find_class(self, module, name):
        return getattr(sys.modules[module], name)


@pytest.mark.bulky
@pytest.mark.filterwarnings("ignore:.*invalid.* escape")
@pytest.mark.parametrize("protocol", [3, 5])
def test_every_flipped_bit_of_the_pickle_is_refused_or_harmless(protocol):
    def describe(value):
        return repr((value, type(value["account"].role), type(value["all"][-1]), unshare(value)))

    value, outcomes = sample(), set()
    for damaged in flips(pickle.dumps(by_value(value), protocol)):
        unpickler = Unpickler(io.BytesIO(damaged))
        try:
            got = unpickler.load()
        except Exception:
            outcomes.add("refused")
        else:
            # Pickle may take a byte of text for its last opcode, and stop before it has called us.
            outcomes.add("refused" if unpickler.metastack else describe(got))
    assert outcomes == {"refused", describe(value)}
