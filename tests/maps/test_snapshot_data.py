"""The bytes that a snapshot holds: whatever is written reads back, and damage is refused."""

import datetime as dt
import pickle
import random
from typing import NamedTuple

import pytest

import napi_py
from napi_py import (
    Sendable,
    SendableArray,
    SendableMap,
    Snapshot,
    by_value,
    from_snapshot,
    share,
    unshare,
)


class Point(Sendable):
    x: int
    label: str = "none"


class Pair(NamedTuple):
    left: object
    right: object


ARRAY = [("SendableArray", None, ())]


def parts_of(value):
    """As format 2 has them, for values that are plain: with no checksum to hide the reader."""
    _, shapes, data, values = Snapshot(value).__reduce_ex__(5)[1]
    shapes = [
        (kind, stored and stored[0], () if kind == "tuple" else names)
        for kind, stored, names in shapes
    ]
    return 2, shapes, data[:-4], list(values)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_every_protocol_carries_a_snapshot(protocol):
    data = {"é": [1.5, -(2**53) + 1, 2**53, b"\xff", "", ("\ud800", "\0")]}
    assert unshare(pickle.loads(pickle.dumps(by_value(share(data)), protocol))) == data


@pytest.mark.parametrize("value", [5, "text", None, dt.date(2030, 1, 1), (), ((), ((),))])
def test_a_snapshot_of_an_immutable_value_is_that_value(value):
    assert Snapshot(value).load() == value


def test_text_that_is_alike_or_repeated_is_told_apart(scale):
    generator = random.Random(1)
    texts = [
        "".join(generator.choices("abé", k=generator.randrange(7))) * generator.choice([1, 1, 20])
        for _ in range(scale(5000))
    ]
    assert Snapshot(SendableArray(texts)).load() == texts


def test_the_keys_of_many_maps_are_stored_once():
    rows = SendableArray(SendableMap({"a rather long key": n}) for n in range(100))
    assert len(pickle.dumps(by_value(rows))) < 1200


def test_objects_of_many_layouts_keep_their_own_names():
    rows = [{f"k{n}": n, "\ud800": None} for n in range(40)] * 2
    objects = napi_py.ason.loads(napi_py.ason.dumps(rows))
    assert unshare(Snapshot(objects).load()) == rows


def test_undefined_and_small_bigints_stay_what_they_are():
    def items_of(array):
        return parts_of(array)[2:]

    expected = (bytes([1, 2, 0, 3, 0, 3, 14 << 3 | 1]), [7])
    assert items_of(from_snapshot(2, ARRAY, *expected)) == expected


def test_a_named_tuple_that_has_changed_is_refused():
    _, _, data, values = parts_of((1, 2, 3))
    with pytest.raises(ValueError, match="Pair of 3 items, but the class now has 2"):
        from_snapshot(2, [("tuple", Pair, ())], data, values)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "cut short"),
        (b"\xff" * 20, "cut short"),
        (b"\xff\xff\xff\x7f\x02", "lacks some of its nodes"),
        (b"\x01\x02\x00\xff\xff\xff\xff\x0f", "cut short"),
        (b"\x01\x02\x01\x00", "shape that it lacks"),
        (b"\x00\x02", "node that it lacks"),
        (b"\x00\x03", "value that it lacks"),
        (b"\x00\x06", "value that it lacks"),
        (b"\x00\x20", "value that it lacks"),
        (b"\x00\x07\x00", "cut short"),
        (b"\x00\x0c\xff", "not UTF-8"),
        (b"\x00\x00\x00", "after its last node"),
        (None, "not of the types"),
        ("\u0100", "not of the types"),
    ],
)
def test_damaged_data_is_refused(data, message):
    with pytest.raises(ValueError, match=f"damaged.*{message}"):
        from_snapshot(2, ARRAY, data, [])


def changed_bytes(data):
    for at in range(len(data)):
        for byte in range(256):
            yield data[:at] + bytes([byte]) + data[at + 1 :]


def spliced(data, seed=1):
    generator = random.Random(seed)
    for _ in range(10_000):
        changed = bytearray(data)
        for _ in range(generator.randint(1, 4)):
            at, source = generator.randrange(len(changed) + 1), generator.randrange(len(data))
            pieces = [b"", generator.randbytes(2), b"\xff" * 7, data[source : source + 6]]
            changed[at : at + generator.randrange(4)] = generator.choice(pieces)
        yield bytes(changed)


@pytest.mark.bulky
@pytest.mark.parametrize("damage", [changed_bytes, spliced])
def test_any_damage_gives_a_value_or_an_error(damage):
    view = napi_py.Int16Array([1, 2])
    rows = [Point(1), Pair((), [2.5]), {"é": {"é", b"b"}}, "é", view, napi_py.BitVector(3)]
    version, shapes, data, values = parts_of(share([*rows, napi_py.ason.loads('{"a":1}')]))
    outcomes = set()
    for damaged in damage(data):
        try:
            by_value(from_snapshot(version, shapes, damaged, values))
            outcomes.add("read")
        except (ValueError, napi_py.FieldTypeError) as error:
            is_clear = isinstance(error, napi_py.FieldTypeError) or "the snapshot" in str(error)
            outcomes.add("refused" if is_clear else repr(error))
    napi_py._native.gc_verify()
    assert outcomes == {"read", "refused"}
