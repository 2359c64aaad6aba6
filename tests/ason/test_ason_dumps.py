import contextlib
import enum
import io
import json
import math
import threading
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import pytest

import napi_py
from napi_py import ConcurrentMap, Sendable, SendableArray, SendableMap, SendableSet, ason


class Colour(enum.Enum):
    RED = "red"


class Node(Sendable):
    value: object = None
    next: "Node | None" = None


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: Node(1, Node()), '{"value":1,"next":{"value":null,"next":null}}'),
        (lambda: SendableSet([3, "a"]), '[3,"a"]'),
        (lambda: ConcurrentMap({"a": (1, (2.0,))}), '{"a":[1,[2.0]]}'),
        (lambda: napi_py.UNDEFINED, "null"),
        (lambda: napi_py.Float32Array([0.5, 2]), "[0.5,2.0]"),
        (lambda: napi_py.BigUint64Array([2**64 - 1]), "[18446744073709551615]"),
        (lambda: napi_py.BitVector(2), "[0,0]"),
        (lambda: Colour.RED, '"red"'),
        (lambda: datetime(2026, 1, 2, 3, 4, tzinfo=UTC), '"2026-01-02T03:04:00+00:00"'),
        (lambda: (Decimal("1.50"), UUID(int=1)), '["1.50","00000000-0000-0000-0000-000000000001"]'),
        (lambda: {"plain": [1, {"shared": Node(2)}]}, None),
    ],
)
def test_all_that_json_can_hold_is_written(make, expected):
    assert ason.dumps(make()) == (expected or '{"plain":[1,{"shared":{"value":2,"next":null}}]}')


def test_keys_that_are_not_strings_are_quoted():
    keys = SendableMap({2: 0, 1.5: 0, None: 0, Colour.RED: 0, date(2026, 1, 2): 0, 2**70: 0})
    keys[True] = 0
    expected = '{"2":0,"1.5":0,"null":0,"red":0,"2026-01-02":0,"1180591620717411303424":0,"true":0}'
    assert ason.dumps(keys) == expected


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: math.nan, "JSON has no form for NaN at $"),
        (
            lambda: Node(0, Node((1, -math.inf))),
            "JSON has no form for -Infinity at $.next.value[1]",
        ),
        (lambda: {"a b": [0.5, math.inf]}, 'JSON has no form for Infinity at $["a b"][1]'),
        (lambda: [{(1, 2): 0}], "JSON has no form for a key that is a tuple at $[0]"),
    ],
)
def test_a_value_with_no_json_form_is_refused_with_its_path(make, message):
    with pytest.raises(ason.EncodeError) as caught:
        ason.dumps(make())
    assert (str(caught.value), caught.value.path) == (message, message.rpartition(" at ")[2])


@pytest.mark.parametrize(("lead_in", "length"), [(0, 1), (0, 3), (5, 1), (9, 7)])
def test_a_cycle_is_reported_where_it_closes(lead_in, length):
    nodes = [Node() for _ in range(lead_in + length)]
    for node, following in zip(nodes, [*nodes[1:], nodes[lead_in]], strict=True):
        node.next = following
    with pytest.raises(ValueError, match="circular reference") as caught:
        ason.dumps(nodes[0])
    assert caught.value.path == "$" + ".next" * len(nodes)


@pytest.mark.parametrize("padding", [0, 20])
def test_a_failed_write_releases_its_scopes(padding):
    entries = dict.fromkeys(map(str, range(padding)), 0)
    items = SendableArray([SendableMap({"a": math.nan} | entries), *range(padding)])
    with pytest.raises(ason.EncodeError):
        ason.dumps(items)
    items[0]["a"] = 1
    items.append(2)
    assert json.loads(ason.dumps(items)) == [{"a": 1} | entries, *range(padding), 2]


@pytest.mark.bulky
def test_nesting_past_the_limit_is_refused():
    deepest = ason.loads("[" * 4096 + "]" * 4096)
    with pytest.raises(ason.EncodeError, match=r"nested more than 4096 deep at \$\.\.\.\[0\]"):
        ason.dumps(SendableArray([deepest]))


@pytest.mark.bulky
def test_more_shapes_than_the_writer_can_remember():
    rows = [f'{{"a{i}":1,"b{i}":{{"é{i}":2}}}}' for i in range(1500) for _ in range(3)]
    text = f"[{','.join(rows)}]"
    document = ason.loads(text)
    assert [ason.dumps(document) for _ in range(3)] == [text] * 3


def test_indentation_is_only_white_space():
    with pytest.raises(ValueError, match="white space"):
        ason.dumps(1, indent="--")
    with pytest.raises(TypeError, match="indent must be"):
        ason.dumps(1, indent=1.5)


class Trickle(io.RawIOBase):
    received = b""

    def write(self, data):
        self.received += bytes(memoryview(data)[:3])
        return min(3, len(data))


def test_dump_writes_to_text_binary_and_raw_files():
    text, binary, raw = io.StringIO(), io.BytesIO(), Trickle()
    for file in (text, binary, raw):
        ason.dump(("é", 1), file)
        with pytest.raises(ason.EncodeError):
            ason.dump((1, math.nan), file)
    assert text.getvalue() == binary.getvalue().decode() == raw.received.decode() == '["é",1]'


def test_a_text_file_in_a_legacy_encoding_gets_escapes(tmp_path):
    path = tmp_path / "out.json"
    with path.open("w", encoding="cp1252") as file:
        ason.dump("é😀", file)
    assert path.read_bytes() == rb'"\u00e9\ud83d\ude00"'


def test_a_value_that_another_thread_changes_gives_whole_text_or_an_error(scale):
    items, table, node = SendableArray(), ConcurrentMap(), Node()
    root = SendableArray([items, table, node])

    def change():
        for turn in range(scale(3000)):
            node.value = table[turn % 50] = "é" * turn
            with contextlib.suppress(napi_py.ConcurrentModificationError):
                items.append(node.value) if turn % 100 else items.clear()

    changer = threading.Thread(target=change)
    changer.start()
    while changer.is_alive():
        with contextlib.suppress(napi_py.ConcurrentModificationError):
            texts, entries, _ = json.loads(ason.dumps(root))
            assert list(map(len, texts)) == sorted(set(map(len, texts)))
            assert all(len(text) % 50 == int(key) for key, text in entries.items())
    assert ason.dumps(root).endswith(ason.dumps(node) + "]")


@pytest.mark.parametrize(
    "name", ["SendableArray", "SendableMap", "SendableSet", "Int8Array", "BitVector"]
)
def test_the_fields_of_a_container_are_not_dropped(name):
    class Bare(getattr(napi_py, name)):
        pass

    class Named(Bare):
        name: str = "calls"

    assert ason.dumps(Bare()) in ("[]", "{}")
    with pytest.raises(ason.EncodeError, match=r"with fields .*unshare.* at \$\.a\[0\]"):
        ason.dumps({"a": [Named()]})
    assert '"name":"calls"' in ason.dumps(napi_py.unshare(Named()))
