import gzip
import io
import json
import os
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from napi_py import Sendable, SendableArray, ason, gc


class Event(Sendable):
    id: int
    text: str = ""


def read(text, **options):
    return list(
        ason.load_lines((io.StringIO if isinstance(text, str) else io.BytesIO)(text), **options)
    )


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(st.lists(VALUES, max_size=5))
def test_lines_are_those_of_the_json_module(plain, values):
    file = io.BytesIO()
    ason.dump_lines(values, file)
    assert [json.loads(line) for line in file.getvalue().split(b"\n")[:-1]] == values
    assert [plain(value) for value in read(file.getvalue())] == values


@pytest.mark.parametrize("encode", [str, str.encode])
@pytest.mark.parametrize(
    "text",
    [
        '{"id":1}\n{"id":2,"text":"é\u2028"}',
        '\ufeff{"id":1}\r\n\r\n{"id":2,"text":"é\u2028"}\r\n',
        '\n \t\n  {"id":1}  \n\ufeff{"id":2,"text":"é\u2028"}\n\n\n',
    ],
)
def test_files_as_people_save_them(text, encode):
    assert [(e.id, e.text) for e in read(encode(text), type=Event)] == [(1, ""), (2, "é\u2028")]


@pytest.mark.parametrize("text", ["", "\n", "\ufeff", " \r\n"])
def test_a_file_with_no_values(text):
    assert read(text) == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"id":', "expected a value, got the end of the line at line 3, column 7"),
        (b'{"id":1} {"id":2}', "expected the end of the line, got '{' at line 3, column 10"),
        (b'{"id":"1"}', "expected int, got str at $.id in line 3"),
        (b"{}", 'missing the field "id" of Event at $ in line 3'),
    ],
)
def test_an_error_follows_the_values_before_it_and_gives_its_line(line, message):
    events = ason.load_lines(io.BytesIO(b'{"id":0}\n\n%b\n1}\n' % line), type=Event)
    assert next(events).id == 0
    with pytest.raises(ValueError, match="line 3") as caught:
        next(events)
    assert str(caught.value) == message
    assert pickle.loads(pickle.dumps(caught.value)).lineno == 3


@pytest.mark.bulky
@pytest.mark.parametrize("mode", ["rb", "rt"])
def test_lines_are_counted_across_batches(tmp_path, mode):
    events = [Event(i, "é" * (600_000 if i == 7 else i % 90)) for i in range(9000)]
    with gzip.open(tmp_path / "log.gz", "wt", encoding="utf-8", compresslevel=1) as file:
        ason.dump_lines(events, file)
        file.write("\noops\n")
    seen = []
    with (
        gzip.open(tmp_path / "log.gz", mode, encoding="utf-8" if mode == "rt" else None) as file,
        pytest.raises(ason.DecodeError) as caught,
    ):
        seen.extend((e.id, e.text) for e in ason.load_lines(file, type=Event))
    assert seen == [(e.id, e.text) for e in events]
    assert (caught.value.lineno, caught.value.colno) == (9002, 1)


@pytest.mark.bulky
def test_memory_stays_bounded(tmp_path, traced_peak):
    count, size, most_live = 20_000, 1000, 0
    with open(tmp_path / "log", "wb") as file:
        ason.dump_lines((Event(i, "x" * size) for i in range(count)), file)
    gc.collect()
    before = gc.stats().live_bytes
    with open(tmp_path / "log", "rb") as file:
        for event in ason.load_lines(file, type=Event):
            if event.id % 5000 == 4999:
                gc.collect()
                most_live = max(most_live, gc.stats().live_bytes - before)
    assert 0 < most_live < count * size / 10
    assert traced_peak() < count * size / 10


@pytest.mark.parametrize("mode", ["rb", "r"])
def test_a_pipe_gives_each_line_as_it_comes(mode):
    source, sink = os.pipe()
    with open(source, mode) as reader, open(sink, "wb", buffering=0) as writer:
        values = ason.load_lines(reader)
        for number in range(3):
            writer.write(b"%d\n" % number)
            assert next(values) == number


@pytest.mark.parametrize("annotation", [None, Event, SendableArray[Event]])
@pytest.mark.parametrize("convert", [str, str.encode, lambda text: bytearray(text.encode())])
def test_loads_names_load_lines(annotation, convert):
    with pytest.raises(ValueError, match="use load_lines"):
        ason.loads(convert('\ufeff{"id": 1}\r\n{"id": 2}\r\n'), type=annotation)


def test_other_mistakes_do_not_name_load_lines():
    with pytest.raises(ason.DecodeError) as caught:
        ason.loads('{"id": 1}\n}')
    assert "load_lines" not in str(caught.value)


def test_load_lines_names_what_it_was_given():
    with pytest.raises(ason.DecodeError, match=r"use load\)"):
        read(json.dumps([{"id": 1}], indent=2))
    with pytest.raises(ason.DecodeError, match="a lone CR"):
        read(b"1\r2\r")
    with pytest.raises(ason.DecodeError, match="UTF-16"):
        read('{"id": 1}\n'.encode("utf-16"))
    with pytest.raises(TypeError, match="takes an open file, not str"):
        ason.load_lines("log.jsonl")
    with pytest.raises(TypeError, match="SendableMap in place of dict"):
        ason.load_lines(io.BytesIO(), type=dict)


def test_options_reach_each_line():
    assert read('{"id": 5.0}', type=Event, strict=False)[0].id == 5
    file = io.StringIO()
    ason.dump_lines(
        [{"b": 1j, "a": float("inf")}], file, sort_keys=True, default=str, allow_nan=True
    )
    assert file.getvalue() == '{"a":Infinity,"b":"1j"}\n'


def test_a_refused_record_leaves_the_lines_before_it():
    file = io.BytesIO()
    with pytest.raises(ason.EncodeError, match=r"complex at \$\.a in line 3"):
        ason.dump_lines([1, [2], {"a": 1j}, 4], file)
    with pytest.raises(ZeroDivisionError):
        ason.dump_lines((6 // n for n in (2, 0)), file)
    assert file.getvalue() == b"1\n[2]\n3\n"


@pytest.mark.parametrize("records", [{"id": 1}, "text"])
def test_one_record_is_not_taken_for_many(records):
    with pytest.raises(TypeError, match="iterable of records"):
        ason.dump_lines(records, io.BytesIO())


@pytest.mark.parametrize("kind", [None, Event])
@pytest.mark.parametrize(
    "text", ['{\n"id": 1}', '{"id":\n1}', '{"id": 1\n}', '{"id": 1,\n"text": ""}']
)
def test_a_value_never_runs_on_though_its_layout_is_known(text, kind):
    for _ in range(2):
        assert ason.loads(text, type=kind).id == 1
    with pytest.raises(ason.DecodeError, match="the end of the line") as caught:
        read(text + '\n{"id": 2}' * 30, type=kind)
    assert caught.value.lineno == 1


def test_the_number_of_an_unknown_key_is_checked_though_it_is_not_read():
    for good in "0", "-0.5", "12.250", "1e3", "1.5E-2", "9" * 30, "0." + "1" * 30:
        assert read(f'{{"other": {good}, "id": 7}}', type=Event)[0].id == 7
    for bad in "01", "-", "1.", ".5", "-.5", "1.e3", "1e", "1.2.3", "+1":
        with pytest.raises(ason.DecodeError):
            read(f'{{"other": {bad}, "id": 7}}', type=Event)


def test_a_bad_option_is_refused_before_the_file_is_read():
    with pytest.raises(TypeError, match=r"load_lines\(\) got an unexpected keyword argument 'typ'"):
        ason.load_lines(io.BytesIO(), typ=Event)
