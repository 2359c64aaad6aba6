"""Seeded comparisons with the `json` module. A repr tells types, signs and key order apart."""

import json
import math
import random
import struct
from decimal import Decimal, localcontext

import pytest

from napi_py import ason, share

ALPHABETS = ["abc_", 'a"\\/\b\f\n\r\t\0\x1f\x7f ', "aé߿ࠀ東힣\ue000\uffff😀\U0010ffff", "0123456789"]


def random_text(rng):
    length = rng.choice([0, 1, 2, 3, 5, 8, 15, 16, 17, 31, 32, 33, 45, 46, 78, 100, 200])
    return "".join(rng.choices(rng.choice(ALPHABETS) + rng.choice(["", "xyz" * 20]), k=length))


def random_double(rng):
    style = rng.randrange(5)
    if style == 0:
        number = struct.unpack("d", rng.randbytes(8))[0]
        return number if math.isfinite(number) else 0.0
    if style == 1:
        return round(rng.uniform(-1, 1) * 10 ** rng.randint(-5, 9), rng.randint(0, 11))
    if style == 2:
        return rng.getrandbits(rng.randint(1, 60)) / 2 ** rng.randint(0, 20)
    return rng.uniform(-1, 1) * 10 ** rng.randint(-8, 23)


def random_value(rng, keys, depth):
    kind = rng.randrange(9 if depth else 5)
    if kind >= 7:
        names = rng.sample(keys, rng.randint(0, 6)) if kind == 7 else keys[: rng.randint(0, 6)]
        return {name: random_value(rng, keys, depth - 1) for name in names}
    if kind >= 5:
        return [random_value(rng, keys, depth - 1) for _ in range(rng.choice([0, 1, 2, 3, 9]))]
    integer = rng.choice([1, -1]) * rng.getrandbits(rng.randint(0, 80))
    return [random_text(rng), random_double(rng), integer, None, rng.random() < 0.5][kind]


def random_documents(count, depth=4):
    rng = random.Random(6)
    keys = [random_text(rng) for _ in range(12)] + ["0", "7", "07", "__proto__", "keys"]
    for _ in range(count):
        yield rng, random_value(rng, keys, depth)


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


@pytest.mark.parametrize("return_type", ason.ParseReturnType)
def test_documents_parse_as_in_json(plain, scale, return_type):
    for rng, value in random_documents(scale(600, 8)):
        text = json.dumps(
            value,
            ensure_ascii=rng.random() < 0.5,
            indent=rng.choice([None, None, 0, 2, 30, "\t"]),
            separators=rng.choice([(",", ":"), (", ", ": "), (" \r\n, ", "\t: ")]),
        )
        source = rng.choice([text, text.encode()])
        assert repr(plain(ason.loads(source, return_type=return_type))) == repr(value)


@pytest.mark.parametrize("return_type", ason.ParseReturnType)
def test_documents_are_written_as_by_json(scale, return_type):
    for rng, value in random_documents(scale(600, 8)):
        parsed = ason.loads(json.dumps(value), return_type=return_type)
        assert ason.dumps(parsed) == compact(value)
        options = {"indent": rng.choice([0, 1, 4, 20, "\t"]), "sort_keys": rng.random() < 0.5}
        expected = json.dumps(value, ensure_ascii=False, **options)
        assert ason.dumpb(parsed, **options) == expected.encode()


def test_plain_data_is_written_as_by_json(scale):
    for rng, value in random_documents(scale(600, 8)):
        mixed = [{"shared": share(value)}, value], [{"shared": value}, value]
        for form, expected in (value, value), (share(value), value), mixed:
            assert ason.dumps(form) == compact(expected)
            options = {"indent": rng.choice([0, 1, 4, 20, "\t"]), "sort_keys": rng.random() < 0.5}
            text = json.dumps(expected, ensure_ascii=False, **options)
            assert ason.dumpb(form, **options) == text.encode()


@pytest.mark.parametrize("odd", ['"', "\x01", "한", "\ud800", "\n" * 40, "\udfff\0" * 20])
def test_escapes_are_written_at_every_offset(scale, odd):
    texts = ["x" * before + odd + "y" * after for before in range(scale(100)) for after in (0, 70)]
    raw = compact(texts)
    expected = raw.encode(errors="backslashreplace")
    for form in texts, share(texts), ason.loads(raw), ason.loads(expected):
        assert ason.dumpb(form) == expected


def test_many_keys_with_long_common_starts_sort_as_in_json():
    rng = random.Random(9)
    for count in (20, 200):
        keys = [
            "".join(rng.choices("a\0é😀", [9, 1, 1, 1], k=rng.randrange(12))) for _ in range(count)
        ]
        data = dict.fromkeys(keys, 0)
        assert ason.dumps(data, sort_keys=True) == compact(dict(sorted(data.items())))


def refuse_constant(name):
    raise ValueError(name)


def test_damaged_text_is_refused_exactly_when_json_refuses_it(plain, scale):
    refusals = 0
    for rng, value in random_documents(scale(6000, 40), depth=2):
        text = bytearray(compact(value).encode())
        at = rng.randrange(len(text))
        noise = rng.choice([b"", rng.randbytes(1), bytes([rng.choice(b'{}[]",:\\-+.eEu01 ')])])
        text[at : at + rng.choice([0, 1, 1, len(text)])] = noise
        try:
            expected = json.loads(text.decode(), parse_constant=refuse_constant)
        except ValueError:
            refusals += 1
            with pytest.raises(ason.DecodeError):
                ason.loads(text)
        else:
            assert repr(plain(ason.loads(text))) == repr(expected)
    assert refusals > 0


@pytest.mark.bulky
def test_every_short_sequence_is_judged_as_by_the_utf8_codec():
    edges = [0x41, 0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC2, 0xE0, 0xF0]
    tails = [b"", b"\x80", b"\xbf\x80", b"\x80A", b"\x80\x80\x80"]
    for lead in range(0x80, 0x100):
        for padding, second in enumerate(edges):
            for tail in tails:
                body = b"x" * (8 + (lead + padding) % 12) + bytes([lead, second]) + tail
                try:
                    expected = body.decode()
                except UnicodeDecodeError as error:
                    column = len(body[: error.start].decode()) + 2
                    with pytest.raises(ason.DecodeError, match=f"invalid UTF-8 .* {column}$"):
                        ason.loads(b'"%b"' % body)
                else:
                    assert ason.loads(b'"%b"' % body) == expected


def edge_doubles():
    for centre in [2.0**n for n in range(-1074, 1024)] + [
        float(f"1e{n}") for n in range(-323, 309)
    ]:
        yield from (math.nextafter(centre, 0), centre, math.nextafter(centre, math.inf))
    yield from (0.0, -0.0, 1.7976931348623157e308)


def test_doubles_read_exactly_and_print_shortest(scale):
    rng = random.Random(7)
    numbers = [*edge_doubles(), *(random_double(rng) for _ in range(100_000))][: scale(10**6, 300)]
    parsed = ason.loads(json.dumps(numbers))
    assert list(parsed) == numbers
    assert ason.dumps(parsed).split(",") == compact(numbers).split(",")
    assert [ason.dumps(number) for number in numbers] == list(map(repr, numbers))


def test_doubles_with_few_bits_or_few_digits_print_shortest():
    """These are the ones that tie, or lie next to a rounding boundary."""
    numbers = [odd / 2**shift for shift in range(70) for odd in (1, 3, 2**52 + 1, 2**53 - 1)]
    numbers += [whole + quarter / 4 for whole in (2**49, 2**50 + 1) for quarter in range(4)]
    numbers += [digits / 10**shift for shift in range(22) for digits in (1, 9, 123, 10**15 - 1)]
    numbers += [math.nextafter(number, way) for number in numbers for way in (0, math.inf)]
    assert ason.dumps(numbers).split(",") == compact(numbers).split(",")


def test_decimals_near_a_tie_round_as_in_python(scale):
    rng = random.Random(8)
    texts = ["1e400", "-1e400", "1e-400", "0e999999999999", "0." + "0" * 400 + "1e401", "1E+02"]
    with localcontext(prec=1200):
        for _ in range(scale(8000)):
            low = abs(random_double(rng))
            tie = (Decimal(low) + Decimal(math.nextafter(low, math.inf))) / 2
            texts += [f"{tie:.{digits}e}" for digits in (15, 16, 17, 18, 19, 30)] + [f"{tie:e}"]
    assert list(ason.loads(f"[{','.join(texts)}]")) == list(map(float, texts))


def test_integers_of_every_length_stay_exact(scale):
    edges = [base**n + d for base in (2, 10) for n in range(scale(130, 4)) for d in (-1, 0, 1)]
    numbers = [*edges, *(-edge for edge in edges), 10**4300 - 1]
    parsed = ason.loads(json.dumps(numbers))
    assert repr(list(parsed)) == repr(numbers)
    assert ason.dumps(parsed) == compact(numbers)
