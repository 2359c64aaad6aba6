import contextlib
import io
import json
import mmap
import pickle
import threading

import pytest

import napi_py
from napi_py import PlainObject, SendableArray, SendableMap, ason, gc


def test_results_are_shared_and_mutable():
    document = ason.loads('{"name": "ada", "tags": [1]}')
    assert (type(document), type(document.tags)) == (PlainObject, SendableArray)
    assert napi_py.is_sendable(document)
    document.name = 7
    document.tags.append("x")
    assert ason.dumps(document) == '{"name":7,"tags":[1,"x"]}'


def test_maps_can_gain_keys():
    document = ason.loads('{"1": {}}', return_type=ason.ParseReturnType.MAP)
    assert type(document["1"]) is SendableMap
    document["2"] = None
    assert ason.dumps(document) == '{"1":{},"2":null}'


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        (None, "[1, 1.0, 0, 9007199254740993]"),
        (ason.BigIntMode.DEFAULT, "[1, 1.0, -0.0, 9007199254740992.0]"),
        (ason.BigIntMode.PARSE_AS_BIGINT, "[1, 1.0, -0.0, 9007199254740993]"),
        (ason.BigIntMode.ALWAYS_PARSE_AS_BIGINT, "[1, 1, -0.0, 9007199254740993]"),
    ],
)
def test_big_int_modes(mode, expected):
    assert repr(list(ason.loads("[1, 1.0, -0, 9007199254740993]", big_int_mode=mode))) == expected


def test_any_bytes_like_text_is_taken():
    text = '["é"]'.encode()
    spread = memoryview(bytes(byte for each in text for byte in (each, 0)))[::2]
    with mmap.mmap(-1, len(text)) as mapped:
        mapped.write(text)
        for source in (text, bytearray(text), memoryview(text + b"x")[:-1], spread, mapped):
            assert list(ason.loads(source)) == ["é"]


@pytest.mark.parametrize("mode", ["r", "rb"])
def test_a_file_may_have_a_bom_and_crlf(tmp_path, mode):
    path = tmp_path / "saved.json"
    path.write_bytes('\ufeff{\r\n  "café": 1\r\n}\r\n'.encode())
    with path.open(mode, encoding=None if "b" in mode else "utf-8") as file:
        assert dict(ason.load(file)) == {"café": 1}


def test_lone_surrogates_survive_but_are_not_utf8():
    assert ason.loads(r'"\ud800 \udc00\ud83d\ude00"') == "\ud800 \udc00😀"
    assert dict(ason.loads('{"\ud800":1}')) == {"\ud800": 1}
    with pytest.raises(ason.DecodeError, match="invalid UTF-8"):
        ason.loads('{"\ud800":1}'.encode(errors="surrogatepass"))
    assert ason.dumps("\ud800힣") == '"\\ud800힣"'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected a value, got the end of the text at line 1, column 1"),
        ('{"a": [1,\n 2', "expected ',' or ']', got the end of the text at line 2, column 3"),
        ('["é", "abc', "unterminated string at line 1, column 7"),
        ('{"a": 1,\r\n}', "trailing comma at line 2, column 1"),
        ("[1,]", "trailing comma at line 1, column 4"),
        ("{'a': 1}", "expected a key in double quotes, got a single quote at line 1, column 2"),
        ("{“a”: 1}", "expected a key in double quotes, got a curly quote at line 1, column 2"),
        ('{"a" 1}', "expected ':', got '1' at line 1, column 6"),
        ("// note\n1", "expected a value, got a comment at line 1, column 1"),
        (
            "[NaN]",
            "expected a value, got NaN, which JSON does not have "
            "(allow_nan=True takes it) at line 1, column 2",
        ),
        ("```json", "expected a value, got a Markdown fence at line 1, column 1"),
        ("[01]", "a number with a leading zero at line 1, column 2"),
        ("[1.]", "expected a digit after the decimal point, got ']' at line 1, column 4"),
        ("1e+", "expected a digit in the exponent, got the end of the text at line 1, column 4"),
        (
            "{}\n{}",
            "expected the end of the text, got '{' "
            "(for JSON Lines, use load_lines) at line 2, column 1",
        ),
        ("1\0", "expected the end of the text, got byte 0x00 at line 1, column 2"),
        ('"a\nb"', "unescaped line break in a string at line 1, column 3"),
        (r'"C:\dir"', "expected one of \"\\/bfnrtu after a backslash, got 'd' at line 1, column 5"),
        (r'"\u12G4"', "expected four hexadecimal digits after \\u at line 1, column 2"),
        ('"café"'.encode("cp1252"), "invalid UTF-8 at line 1, column 5"),
        ("[" * 5000, "nested more than 4096 deep at line 1, column 4097"),
        ("[-" + "1" * 4301, "an integer of more than 4300 digits at line 1, column 2"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_errors_name_the_cause_and_the_place(text, message):
    with pytest.raises(json.JSONDecodeError) as caught:
        ason.loads(text)
    assert str(caught.value) == message


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
@pytest.mark.parametrize("text", ['{"a": 1}', "[1]", '"a"', "12", "true", "\n[]", "-1"])
def test_wide_encodings_are_named(text, encoding):
    with pytest.raises(ason.DecodeError, match="looks like UTF-16"):
        ason.loads(text.encode(encoding))


def test_a_decode_error_has_the_attributes_of_json_and_can_be_pickled():
    with pytest.raises(ason.DecodeError) as caught:
        ason.loads('["é",\n x]')
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (error.pos, error.lineno, error.colno) == (7, 2, 2)
        assert error.msg == "expected a value, got 'x'"


def test_wrong_arguments_are_explained():
    with pytest.raises(TypeError, match=r"StringIO; use load\(\)"):
        ason.loads(io.StringIO("1"))
    with pytest.raises(TypeError, match="takes an open file, not str"):
        ason.load("data.json")
    with pytest.raises(TypeError, match="unexpected keyword argument 'object_hook'"):
        ason.loads("1", object_hook=dict)
    with pytest.raises(TypeError, match="one positional argument"):
        ason.loads("1", print)
    with pytest.raises(ValueError, match="2 is not a valid ParseReturnType"):
        ason.loads("1", return_type=2)


@pytest.mark.bulky
def test_the_deepest_nesting_round_trips():
    text = '[{"a":' * 2048 + "1" + "}]" * 2048
    assert ason.dumps(ason.loads(text)) == text


def test_a_small_stack_gives_an_error_not_a_crash(run_python):
    source = """
        import threading
        from napi_py import ason

        def parse():
            try:
                ason.loads('{"a":' * 4000)
            except RecursionError:
                print("refused")

        threading.stack_size(256 * 1024)
        threading.Thread(target=parse).start()
    """
    assert run_python(source) == "refused\n"


@pytest.mark.bulky
@pytest.mark.parametrize("width", [3, 127, 128, 129, 130, 5000])
def test_objects_used_as_dictionaries_keep_order_and_the_last_duplicate(plain, width):
    pairs = [f'"k{row}-{i}":[{i}]' for row in range(6000 // width) for i in range(width)]
    rows = [pairs[at : at + width] for at in range(0, len(pairs), width)]
    text = "[" + ",".join(
        "{" + ",".join([*row, '"7":7', row[0][:-1] + ",0]"]) + "}" for row in rows
    )
    text += "]"
    document = ason.loads(text)
    assert repr(plain(document)) == repr(json.loads(text))
    assert ason.dumps(document) == json.dumps(json.loads(text), separators=(",", ":"))


def live_objects():
    gc.collect()
    return gc.stats().live_objects


@pytest.mark.bulky
@pytest.mark.parametrize("ending", ["]", ",oops]"])
def test_nothing_outlives_a_parse_of_many_distinct_keys(ending):
    before = live_objects()
    text = json.dumps([{f"a{i}": [i], f"b{i}": "x"} for i in range(20_000)])[:-1] + ending
    with contextlib.nullcontext() if ending == "]" else pytest.raises(ason.DecodeError):
        assert len(ason.loads(text)) == 20_000
    assert live_objects() < before + 300


@pytest.mark.bulky
def test_the_heap_limit_is_an_error_that_leaves_the_heap_usable():
    text = json.dumps([["x" * 100]] * 100_000)
    gc.collect()
    gc.set_limit(gc.stats().live_bytes + (4 << 20))
    with pytest.raises(MemoryError):
        ason.loads(text)
    assert list(ason.loads("[1]")) == [1]


@pytest.mark.bulky
def test_threads_share_the_work_while_another_collects():
    text = json.dumps([{"id": i, "tags": ["a", i / 7]} for i in range(20_000)], separators=",:")
    results = []

    def work():
        results.extend(ason.dumps(ason.loads(text)) == text for _ in range(10))

    threads = [threading.Thread(target=work) for _ in range(2)]
    for thread in threads:
        thread.start()
    while any(thread.is_alive() for thread in threads):
        gc.collect()
        threads[0].join(0.001)
    assert results == [True] * 20


@pytest.mark.bulky
@pytest.mark.parametrize("call", ["ason.loads(text)", "ason.dumpb(document)"])
def test_long_calls_release_the_gil(run_python, call):
    source = f"""
        import sys, threading
        from napi_py import ason

        text = b"[" + b"1.25," * 400_000 + b"0]"
        document = ason.loads(text)
        sys.setswitchinterval(1000)
        go, ran = threading.Event(), []
        threading.Thread(target=lambda: ran.append(go.wait())).start()
        go.set()
        for _ in range(2000):
            if not ran:
                {call}
        print(ran)
    """
    assert run_python(source) == "[True]\n"


def test_it_works_in_a_subinterpreter(run_python):
    pytest.importorskip("concurrent.interpreters")
    source = """
        import sys
        from concurrent import interpreters

        other = interpreters.create()
        other.exec(f"import sys; sys.path[:] = {sys.path!r}")
        other.exec('''if True:
            from napi_py import SendableArray, ason
            print(ason.dumps(ason.loads("[1, 2]", type=SendableArray[float])), flush=True)
        ''')
        other.close()
    """
    assert run_python(source) == "[1.0,2.0]\n"
