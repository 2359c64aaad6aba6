"""Tables and JSON in the real libraries, which the extra `test-data` installs."""

import enum
import io
import json
import threading
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Literal, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from napi_py import (
    ConcurrentMap,
    Float32Array,
    Sendable,
    SendableArray,
    SendableMap,
    SendableSet,
    as_table,
    ason,
    field,
    gc,
    share,
)

pa = pytest.importorskip("pyarrow")
duckdb = pytest.importorskip("duckdb")
msgspec = pytest.importorskip("msgspec")
pandas = pytest.importorskip("pandas")
polars = pytest.importorskip("polars")


class Status(enum.Enum):
    OPEN = "open"


class Place(NamedTuple):
    name: str
    floor: int


class Line(Sendable):
    sku: str
    price: Decimal


class Order(Sendable):
    id: int = field(alias="ID")
    weight: int | float | None = None
    gift: bool | None = None
    note: str | None = None
    status: Status | None = None
    due: date | None = None
    placed: datetime | None = None
    opens: time | None = None
    took: timedelta | None = None
    token: UUID | None = None
    content: bytes | None = None
    place: Place | None = None
    lines: SendableArray[Line] | None = None
    tags: SendableSet[str] | None = None
    counts: SendableMap[int, str] | None = None


class Cat(Sendable):
    kind: Literal["cat"]
    lives: int


class Dog(Sendable):
    kind: Literal["dog"]
    photo: bytes = field(alias="Photo")


SCALARS = {
    "id": -(2**63),
    "weight": 2,
    "gift": True,
    "note": "Zürich 한",
    "due": date(1969, 12, 31),
    "placed": datetime(2027, 3, 1, 10, 30, 5, 7),
    "opens": time(9, 0, 1, 500),
    "took": timedelta(-1, 2, 3),
    "content": b"\0\xff",
}
FULL = SCALARS | {
    "status": "open",
    "token": str(UUID(int=1)),
    "place": {"name": "a", "floor": 2},
    "lines": [{"sku": "A", "price": Decimal("1.5")}, {"sku": "", "price": Decimal("-0.25")}],
    "tags": ["x"],
}
EMPTY = dict.fromkeys(FULL) | {"id": 0}


def orders():
    full = Order(
        **SCALARS,
        status=Status.OPEN,
        token=UUID(int=1),
        place=Place("a", 2),
        lines=SendableArray(Line(**line) for line in FULL["lines"]),
        tags=SendableSet("x"),
        counts=SendableMap({1: "one"}),
    )
    return as_table([Order(0), full, Order(0)])


def arrow(table):
    result = pa.table(table)
    result.validate(full=True)
    return result


def column(values):
    return arrow(as_table(share([{"x": value} for value in values])))["x"]


def test_pyarrow():
    rows = arrow(orders()).to_pylist()
    assert [row.pop("counts") for row in rows] == [None, [(1, "one")], None]
    assert rows == [EMPTY, FULL, EMPTY]


def test_polars():
    assert polars.DataFrame(orders()).drop("counts").to_dicts() == [EMPTY, FULL, EMPTY]


def test_pandas():
    frame = pandas.DataFrame.from_arrow(orders())
    assert frame[list(SCALARS)].iloc[1].to_dict() == SCALARS
    assert frame["note"].isna().tolist() == [True, False, True]


def test_duckdb_reads_one_table_again_and_again():
    table = orders()  # noqa: F841 (the query names it)
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        for _ in range(2):
            rows = database.sql(f'select {", ".join(FULL)}, counts from "table"').fetchall()
            assert rows[1] == (*FULL.values(), {1: "one"})
            assert rows[2] == (*EMPTY.values(), None)


def test_annotations_give_the_types_even_with_no_values():
    schema = pa.schema(as_table([], type=Order))
    assert schema == arrow(as_table([Order(0)])).schema == arrow(as_table([], type=Order)).schema
    assert [str(schema.field(name).type) for name in ("weight", "status", "placed", "counts")] == [
        "double",
        "large_string",
        "timestamp[us]",
        "map<int64, large_string>",
    ]


def test_the_classes_of_a_union_share_their_columns():
    expected = [
        {"kind": "cat", "lives": 9, "photo": None},
        {"kind": "dog", "lives": None, "photo": b""},
    ]
    pets = [Cat("cat", 9), Dog("dog", b"")]
    assert arrow(as_table(pets)).to_pylist() == expected
    assert arrow(as_table(pets[:1], type=Cat | Dog)).to_pylist() == expected[:1]


def optional(values):
    return st.none() | values


RECORDS = st.fixed_dictionaries(
    {},
    optional={
        "n": optional(st.integers(-(2**63), 2**63 - 1)),
        "x": optional(st.integers(-99, 99) | st.floats(allow_nan=False, allow_infinity=False)),
        "b": optional(st.booleans()),
        "s": optional(st.lists(optional(st.lists(optional(st.text(max_size=3)))))),
        "o": optional(
            st.lists(optional(st.dictionaries(st.sampled_from("ab0"), st.integers(0, 9))))
        ),
    },
)


@given(st.lists(RECORDS, min_size=1, max_size=40), st.sampled_from(ason.ParseReturnType))
def test_untyped_records_give_what_pyarrow_infers(records, objects):
    table = arrow(as_table(ason.loads(json.dumps(records), return_type=objects)))
    assert table.to_pylist() == pa.array(records).to_pylist()


@given(
    st.lists(optional(st.datetimes()), min_size=1)
    | st.lists(st.dates(), min_size=1)
    | st.lists(st.times(), min_size=1)
    | st.lists(
        optional(st.decimals(-(10**20), 10**20, places=9).map(Decimal.normalize)), min_size=1
    )
)
def test_dates_and_decimals_come_back_equal(values):
    assert column(values).to_pylist() == values


def test_times_with_zones_are_instants_in_utc():
    repeated = datetime(2026, 11, 1, 1, 30, tzinfo=ZoneInfo("America/New_York"))
    moments = [
        repeated,
        repeated.replace(fold=1),
        datetime(5, 1, 1, tzinfo=timezone(timedelta(seconds=61))),
    ]
    assert column(moments).to_pylist() == [moment.astimezone(UTC) for moment in moments]


def test_other_containers():
    assert column([Float32Array([0.5]), (1, 2), frozenset([3])]).to_pylist() == [[0.5], [1, 2], [3]]
    assert column([ConcurrentMap({"a": 1})]).to_pylist() == [{"a": 1}]


def test_a_column_outlives_its_table_and_its_records(scale):
    count = scale(10_000)
    records = share([{"text": str(i), "n": i} for i in range(count)])
    kept = [polars.DataFrame(as_table(records))["text"], arrow(as_table(records))["n"]]
    records.clear()
    gc.collect()
    assert (
        kept[0].to_list() == [str(n) for n in kept[1].to_pylist()] == list(map(str, range(count)))
    )
    thread = threading.Thread(target=kept.clear)
    thread.start()
    thread.join()


def test_nothing_of_theirs_is_imported(run_python):
    source = """
        import sys
        from napi_py import as_table, ason
        as_table(ason.loads('[{"a": 1}]')).__arrow_c_stream__()
        print({"pyarrow", "polars", "pandas", "duckdb", "msgspec", "numpy"} & set(sys.modules))
    """
    assert run_python(source) == "set()\n"


def test_json_lines_pass_to_msgspec_and_back():
    cat = msgspec.defstruct("Cat", [("lives", int)], tag="cat", tag_field="kind")
    dog = msgspec.defstruct("Dog", [("photo", bytes)], tag="dog", tag_field="kind", rename="pascal")
    theirs = [cat(9), dog(bytes(range(256)))]
    text = msgspec.json.Encoder().encode_lines(theirs)
    file = io.BytesIO()
    ason.dump_lines(ason.load_lines(io.BytesIO(text), type=Cat | Dog, forbid_unknown=True), file)
    assert file.getvalue() == text
    assert msgspec.json.Decoder(cat | dog).decode_lines(file.getvalue()) == theirs


def test_a_wide_table_has_every_value():
    rows = [
        {f"c{row}": row, "text": f"t{row}", "inner": [{"x": row, "bytes": b"b"}] * (row % 3)}
        for row in range(300)
    ]
    table = pa.table(as_table(share(rows)))
    assert [{k: v for k, v in row.items() if v is not None} for row in table.to_pylist()] == rows
