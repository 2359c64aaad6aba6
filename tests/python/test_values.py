import math
import pickle
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from napi_py import UNDEFINED, FieldTypeError, Sendable, SendableArray, is_sendable, same


class Box(Sendable):
    value: Any = None


EDGES = [
    *(None, True, False, 0, 1, -1, 1.0, -0.0, math.nan, math.inf, 5e-324),
    *(s * (2**n + d) for s in (1, -1) for n in (31, 48, 53, 63, 64, 200) for d in (-1, 0, 1)),
    *("", "a", "\0", "a\0b", "é", "€", "😀", "\ud800", "\udc00x", "\ud83d\ude00", "한", "x" * 9999),
]


def identical(a, b):
    return type(a) is type(b) and ascii(a) == ascii(b)


@pytest.mark.parametrize("value", EDGES, ids=lambda value: ascii(value)[:24])
def test_a_value_reads_back_with_its_type(value):
    box = Box()
    box.value = value
    assert identical(box.value, value)
    assert identical(Box(value).value, value)
    assert identical(SendableArray([value])[0], value)


@settings(max_examples=150)
@given(st.integers() | st.floats() | st.text(st.characters(categories=["L", "Cs", "Cc", "So"])))
def test_any_number_or_text_reads_back(value):
    assert identical(Box(value).value, value)


@pytest.mark.parametrize(
    ("value", "seen"),
    [
        (2**53 - 1, "number"),
        (1 - 2**53, "number"),
        (2**53, "bigint"),
        (-(2**200), "bigint"),
        (None, "null"),
        (UNDEFINED, "undefined"),
        (True, "boolean"),
        (Box, "function"),
    ],
)
def test_what_c_sees(native, value, seen):
    assert native.type_of(value) == seen


def test_undefined_reads_as_none():
    assert Box(UNDEFINED).value is None
    assert not UNDEFINED
    assert pickle.loads(pickle.dumps(UNDEFINED)) is UNDEFINED


@pytest.mark.parametrize("value", [[], {}, set(), bytearray()], ids=lambda v: type(v).__name__)
def test_mutable_data_is_never_copied_into_a_field(value):
    box = Box(1)
    with pytest.raises(FieldTypeError, match=rf"Box\.value .* not {type(value).__name__}.*share"):
        box.value = value
    assert box.value == 1
    assert not is_sendable(value)


def test_a_subclass_of_a_primitive_is_refused_since_it_would_not_come_back():
    class Name(str):
        pass

    with pytest.raises(FieldTypeError, match=r"not Name.*str\(value\)"):
        Box(Name("x"))


def test_is_sendable():
    assert all(map(is_sendable, [None, 1, 2**99, 1.5, "é", True, Box(), Box, SendableArray()]))
    assert not any(map(is_sendable, [object(), int, iter([])]))


def test_same_is_identity_in_the_heap():
    inner = Box()
    outer = Box(inner)
    assert same(outer.value, inner)
    assert not same(outer, inner)
    assert same(None, None)
    assert not same(inner, None)


def test_a_class_is_a_value():
    assert Box(Box).value is Box


def test_pickle_names_the_way_out():
    with pytest.raises(TypeError, match="by_value"):
        pickle.dumps(Box())


def test_a_boxer_can_be_added(run_python):
    output = run_python("""
        from napi_py import SendableArray, _native

        _native.register_boxer(lambda value: str(value) if value is ... else NotImplemented)
        print(list(SendableArray([...])))
    """)
    assert output == "['Ellipsis']\n"
