"""The operators, methods and formats of `str`, beside CPython's."""

import itertools
import math
import operator
import random
import sys

import pytest
from native_checks import check

from napi_py import SendableArray, _native, gc

ASCII = "aab Z1,\n\r\t\x1c'\"\\\0-"
WIDE = "aab ,é\u2028\xa0\x85中\U0001f600\ud83d\ude00\uffff"
SEARCHES = ["find", "rfind", "index", "rindex", "count", "startswith", "endswith"]
OF_TWO_TEXTS = ["partition", "rpartition", "removeprefix", "removesuffix", "join"]
OF_ANY_TEXT = ["strip", "lstrip", "rstrip", "split", "rsplit", "splitlines", "isascii"]
OF_ASCII = ["lower", "upper", "casefold", "swapcase", "capitalize", "title", "encode", "isalpha"]
OF_ASCII += ["isalnum", "isdigit", "isdecimal", "isnumeric", "isspace", "islower", "isupper"]
VALUES = [None, True, 0, 7, -1234567, 2**100, "", "é中", "it's", (), (1,), (1.5, ("a", None))]
VALUES += [0.0, -0.0, 0.5, 2.5, -0.004, 99.9999, 1e-5, 123456.789, 1e16, 1e22, 1e300, 5e-324]
VALUES += [math.inf, math.nan]


@pytest.fixture
def rng():
    return random.Random(17)


@pytest.fixture
def texts(rng, scale):
    """Texts, each with a short one that it probably contains."""
    made = []
    for _ in range(scale(600, 6)):
        letters = rng.choice((ASCII, WIDE, "ab"))
        text = "".join(rng.choices(letters, k=rng.choice((0, 1, 2, 3, 6, 12, 150, 400))))
        made.append((text, "".join(rng.choices(letters, k=rng.choice((0, 1, 1, 1, 2))))))
    return made


def check_method(name, *args, must=True):
    return check(f"str_{name}", getattr(str, name), *args, must=must)


def bound(rng, text):
    return rng.choice((None, rng.randint(-len(text) - 2, len(text) + 2)))


def test_operators(texts, rng):
    for text, part in texts:
        check("add", operator.add, text, part, must=True)
        check("mul", operator.mul, text, rng.randint(-1, 5), must=True)
        check("mul", operator.mul, rng.randint(-1, 5), text, must=True)
        check("contains", operator.contains, text, part, must=True)
        check("lt", operator.lt, text, text[:2] + part, must=True)
        check("builtin_len", len, text, must=True)
        check("builtin_ord", ord, part, must=True)
        check("builtin_repr", repr, text, must=text.isascii())
        check("builtin_list", list, text, must=True)
        check("join_text", lambda *pieces: "".join(pieces), text, part, text, must=True)
        check("getitem", operator.getitem, text, bound(rng, text), must=True)
        bounds = bound(rng, text), bound(rng, text), rng.choice((None, None, 1, -1, 3, -2, 0))
        check("getslice", lambda s, *b: s[slice(*b)], text, *bounds, must=True)
    for other in 1, None, b"a":
        assert not check("add", operator.add, "a", other)
    assert not check("mul", operator.mul, "ab", 2**62)


@pytest.mark.parametrize("name", SEARCHES)
def test_searching(name, texts, rng):
    for text, part in texts:
        check_method(name, text, part)
        check_method(name, text, (part, "a"))
        check_method(name, text, part, bound(rng, text), must=bool(part))
        check_method(name, text, part, bound(rng, text), bound(rng, text), must=bool(part))


@pytest.mark.parametrize("name", OF_TWO_TEXTS)
def test_a_method_of_two_texts(name, texts):
    for text, part in texts:
        check_method(name, text, part)
        check_method(name, text, None)


@pytest.mark.parametrize("name", OF_ANY_TEXT + OF_ASCII)
def test_a_method_with_no_argument(name, texts):
    for text, _ in texts:
        check_method(name, text, must=name in OF_ANY_TEXT or text.isascii())
    for point in range(0, 256, 1 if len(texts) > 100 else 32):
        check_method(name, chr(point), must=point < 128)


def test_every_space_and_line_break():
    text = "".join(map(chr, range(0x3100)))
    assert not any(chr(point).isspace() for point in range(0x3100, sys.maxunicode))
    for name in "split", "rsplit", "splitlines":
        check_method(name, text)


def test_stripping_splitting_and_replacing(texts, rng):
    for text, part in texts:
        most = rng.randint(-1, 3)
        for name in "strip", "lstrip", "rstrip":
            check_method(name, text, part + "a")
        for name, separator in itertools.product(("split", "rsplit"), (None, part)):
            check_method(name, text, separator, most)
        check("str_split__maxsplit", lambda s, n: s.split(maxsplit=n), text, most, must=True)
        check_method("replace", text, part, "é-", most, must=bool(part))
        check_method("join", part, tuple(text.split("a")))
    assert not check_method("join", ",", ("a", 1))


@pytest.mark.parametrize("name", ["ljust", "rjust", "center"])
def test_padding(name, texts, rng):
    for text, part in texts:
        check_method(name, text, rng.randint(-1, 9))
        check_method(name, text, rng.randint(-1, 9), part)
        check_method("zfill", text, rng.randint(-1, 9))


def test_long_texts(scale):
    lines = scale(6000, 12)
    text = ("one twö three".ljust(84_000 // lines - 1, "e") + "\n") * lines
    for name in "split", "splitlines", "strip":
        check_method(name, text)
    for name in SEARCHES:
        check_method(name, text + "end", "end")
        check_method(name, text, "three", 50_001)
    check_method("replace", text, "ö", "o")
    check_method("upper", text.replace("ö", "o"))
    check("mul", operator.mul, text, 3, must=True)
    check("getslice", lambda s, *b: s[slice(*b)], text, 70_000, 99, -7, must=True)
    for offset in range(32_765, 32_770):
        check("contains", operator.contains, "a" * offset + "xyz" + "a" * 9, "xyz", must=True)


def some_spec(rng):
    parts = [
        ["<", ">", "^", "=", "*<", "é^", "0=", "0>"],
        ["+", "-", " ", "z"],
        ["#"],
        ["0"],
        ["1", "7", "14", "014"],
        [",", "_"],
        [".0", ".1", ".2", ".5", ".17", ".30", "."],
    ]
    chosen = [rng.choice(part) for part in parts if rng.random() < 0.3]
    return "".join(chosen) + rng.choice(["", "", "", *"dfFeEgGxXobs%cn"])


def format_field(value, conversion, spec):
    convert = {0: lambda x: x, ord("s"): str, ord("r"): repr, ord("a"): ascii}[conversion]
    return format(convert(value), spec)


def test_any_format(rng, scale):
    for _ in range(scale(20_000, 50)):
        conversion = rng.choice([0] * 9 + [*b"sra"])
        check("format", format_field, rng.choice(VALUES), conversion, some_spec(rng))


@pytest.mark.parametrize(
    "spec", ["", ".2f", "8.3f", ",.0f", "+.1%", ".3e", "g", ".4g", ".3", "08.2f", ">12,.2f", ".25f"]
)
def test_the_usual_formats_of_floats(spec, rng, scale):
    for _ in range(scale(400, 5)):
        x = rng.uniform(-10, 10) * 10.0 ** rng.randint(-8, 18)
        for number in x, round(x, 3), rng.randint(0, 4000) / 16, rng.randint(-9999, 9999):
            check("format", format_field, number, 0, spec, must=True)


def test_the_usual_formats_of_other_values():
    for value, spec in itertools.product(
        (0, -42, 10**9, True, "ab", "é中"), ("d", "05d", ",", "x", "#06x", "08b", "<6", "^7s", ".1")
    ):
        check("format", format_field, value, 0, spec, must=True)


def test_percent(rng, scale):
    fields = ["%", "%%", "a", "é", "%(a)s", "%*d", "%ld", "%5%", "%c", "%#x"]
    for _ in range(scale(10_000, 30)):
        flags = "".join(rng.choices("-0+ ", k=rng.randint(0, 2)))
        field = f"%{flags}{rng.choice(('', '6'))}{rng.choice(('', '', '.', '.3'))}"
        template = field + rng.choice("srdifeEgGxXoa") + rng.choice(["", "", "", *fields])
        operands = rng.choice((rng.choice(VALUES), tuple(rng.choices(VALUES, k=rng.randint(0, 2)))))
        check("mod", operator.mod, template, operands)
    check("mod", operator.mod, "%s: %5d, %-6.2f%% %r %04x", ("é", 3, 2.5, "a", 255), must=True)
    check("mod", operator.mod, "%d items", 3.9, must=True)
    assert not check("mod", operator.mod, "%s", SendableArray([1]))


def test_the_method_format(rng, scale):
    pieces = ["{}", "{0}", "{1}", "{2}", "{", "}", "{{", "}}", "a", "\0", "{!r}", "{:>5}", "{:{}}"]
    pieces += ["{0!s:4}", "{a}", "{0.real}", "{!x}", "{:}", "{!r", ":", "!", "{0[0]}"]
    for _ in range(scale(5000, 30)):
        template = "".join(rng.choices(pieces, k=rng.randint(0, 4)))
        check_method("format", template, *rng.choices(VALUES, k=2), must=False)
    check_method("format", "{{{}}} {!r} {:.2f}", "é", "a", 2.5)


@pytest.mark.parametrize("piece", ["ab", "é中"])
def test_a_text_that_has_been_added_to_is_still_what_it_was(piece):
    start = piece * 200
    steps = [("iadd", start, "1"), ("iadd", [0], "2"), ("iadd", [0], "3"), ("add", [1], [2])]
    steps += [("builtin_len", [1]), ("getitem", [2], -1), ("getslice", [1], 100, 103, None)]
    steps += [("str_endswith", [1], "12"), ("eq", [1], start + "12"), ("builtin_repr", 1)]
    steps += [("napi_py_SendableSet",), ("shared_set_add", [10], [1]), ("tuple", [2])]
    *results, shared, _, pair = _native.jit_script(steps)
    one, two, three = start + "1", start + "12", start + "13"
    assert results == [one, two, three, two + three, 402, "3", start[100:103], True, True, "1"]
    assert (list(shared), pair) == ([two], (three,))


@pytest.mark.bulky
def test_adding_in_a_loop_copies_the_text_only_a_few_times():
    start = "a" * 20_000
    steps = [("iadd", start, "12345678"), *(("iadd", [i], "12345678") for i in range(999))]
    gc.collect()
    gc.set_limit(gc.stats().used_bytes + 100 * len(start))  # the script keeps every step's text
    assert _native.jit_script(steps)[-1] == start + "12345678" * 1000


@pytest.mark.bulky
@pytest.mark.parametrize("name", OF_ASCII)
def test_each_letter_that_has_a_case_or_is_a_number(name):
    letters = [c for c in map(chr, range(0x20000)) if c.swapcase() != c or c.isnumeric()]
    for letter in [*letters, "ª", "ǅ", "中", "\u2003", "\x85"]:
        check_method(name, f"a{letter}", must=name.startswith("is"))
        check_method(name, letter, must=name.startswith("is"))
