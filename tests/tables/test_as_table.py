"""What needs no other library. test_arrow_libraries.py reads the values."""

import ctypes
import io
import itertools
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal

import pytest

from napi_py import Lock, Sendable, SendableArray, _native, as_table, ason, share


class Row(Sendable):
    id: int
    next: "Row | None" = None


def test_columns_come_from_the_class_and_then_from_the_values():
    assert repr(as_table([], type=Row)) == "<Table of 0 rows: id, next>"
    table = as_table([Row(1, Row(2)), ason.loads('{"7": 1, "id": 2}'), share({"é": None})])
    assert (len(table), table.column_names) == (3, ["id", "next", "7", "é"])
    assert len(as_table(ason.load_lines(io.StringIO('{"id": 1}\n{"id": 2}')))) == 2


def test_the_capsules_have_the_names_that_arrow_gives_them():
    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
        ("PyCapsule_GetName", ctypes.pythonapi)
    )
    table = as_table([Row(1)])
    assert name_of(table.__arrow_c_schema__()) == b"arrow_schema"
    assert name_of(table.__arrow_c_stream__(requested_schema=None)) == b"arrow_array_stream"


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: [1, "a"], "both int and str at $.x"),
        (lambda: [True, 1], "both bool and int at $.x"),
        (lambda: [[{"y": 1}], [{"y": []}]], "both int and array at $.x.item.y"),
        (lambda: [1, 2**63], "an int beyond int64 at $.x"),
        (lambda: [2**53 + 1, 0.5], "both floats and an int that no float equals at $.x"),
        (lambda: [0.5, 2**63 - 1], "both floats and an int that no float equals at $.x"),
        (lambda: ["한", "\ud800"], "a lone surrogate at $.x"),
        (lambda: [{}, {"a\0": 1}], "a key with a NUL"),
        (lambda: [{}, {1: 1}], "a key that is no str"),
        (lambda: [None, Lock()], "at $.x"),
        (lambda: [datetime(2027, 1, 1), datetime(2027, 1, 1, tzinfo=UTC)], "with a zone and"),
        (lambda: [None, time(1, tzinfo=UTC)], "a time with a zone"),
        (lambda: [None, timedelta.max], "a timedelta beyond"),
        (lambda: [None, Decimal("NaN")], "not finite"),
        (lambda: [Decimal("1e37"), Decimal("0.1")], "more than 38 digits"),
        (lambda: [None, Decimal("1e999999999")], "more than 38 digits"),
    ],
)
def test_a_value_that_fits_no_column_is_refused_with_its_place(make, reason):
    with pytest.raises(TypeError, match=r"^a table cannot hold .* in record 1$") as caught:
        as_table(share([{"x": value} for value in make()]))
    assert reason in str(caught.value)


def test_a_cycle_is_refused():
    row = Row(1)
    row.next = row
    with pytest.raises(TypeError, match="a cycle"):
        as_table([row])


@pytest.mark.bulky
def test_keys_that_are_data_are_refused():
    with pytest.raises(TypeError, match="more than 10000 columns"):
        as_table(share([{f"user{i}": i} for i in range(10_001)]))


def test_what_is_not_a_list_of_records():
    with pytest.raises(TypeError, match="neither an object nor a map"):
        as_table(SendableArray([1]))
    with pytest.raises(TypeError, match="share"):
        as_table([{"id": 1}])
    with pytest.raises(TypeError, match="iterable of records"):
        as_table(share({"id": 1}))
    with pytest.raises(TypeError, match="the class of one record"):
        as_table([], type=SendableArray[Row])


def test_each_allocation_may_fail():
    def convert():
        text = io.BytesIO(b'{"id": 1, "a": [{"b": "x"}]}\n{"id": 2, "c": 0.5}')
        return as_table(ason.load_lines(text))

    expected = repr(convert())
    for nth in itertools.count(1):
        _native.gc_fail_allocation(nth)
        try:
            table = convert()
        except MemoryError:
            _native.gc_verify()
        else:
            break
    _native.gc_fail_allocation(0)
    assert nth > 10
    assert repr(table) == expected


@pytest.mark.bulky
@pytest.mark.parametrize("records", ["maps", "[{'inner': maps}]"])
def test_keys_that_are_data_are_refused_before_they_fill_memory(run_python, records):
    output = run_python(f"""
        import resource
        from napi_py import as_table, share

        maps = [{{f"user{{i}}": i}} for i in range(10_001)]
        records = share({records})
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        try:
            as_table(records)
        except TypeError as error:
            assert "more than 10000 columns" in str(error)
            print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
    """)
    assert int(output) < 100_000  # KiB
