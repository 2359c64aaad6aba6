import math
import threading
from typing import ClassVar

import pytest

from napi_py import (
    BigInt64Array,
    ConcurrentMap,
    FieldTypeError,
    Float64Array,
    FrozenError,
    Int8Array,
    Sendable,
    SendableArray,
    Uint8ClampedArray,
    atomic,
    freeze,
)


class Counter(Sendable):
    made: ClassVar[int] = 0
    count: int = 0
    total: float = 0.0
    name: str = ""
    next: "Counter | None" = None


def test_no_update_from_any_thread_is_lost(scale):
    counter, array, floats, rounds = Counter(), SendableArray([0]), Float64Array(1), scale(5000)

    def work():
        for _ in range(rounds):
            atomic.add(counter, "count", 1)
            atomic.add(array, 0, 1)
            atomic.add(floats, -1, 1)
            while not atomic.compare_exchange(counter, "total", seen := counter.total, seen + 1):
                pass

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert counter.count == counter.total == array[0] == floats[0] == 4 * rounds


def test_integers_stay_exact_at_any_size():
    counter, expected = Counter(), 0
    for delta in (2**49, 2**49, 2**53, -(2**53), 2**200, -(2**201), 2**200, 2**64 - 1, True):
        expected += delta
        assert atomic.add(counter, "count", delta) == counter.count == expected
        assert atomic.compare_exchange(counter, "count", expected, expected)


def test_a_static_is_updated_through_its_class():
    assert atomic.add(Counter, "made", 2) == Counter.made == 2


def test_typed_elements_refuse_to_wrap_and_the_clamped_ones_clamp():
    full = Int8Array([127])
    with pytest.raises(OverflowError, match="-128 to 127"):
        atomic.add(full, 0, 1)
    with pytest.raises(OverflowError):
        atomic.compare_exchange(full, 0, 127, 128)
    assert atomic.add(full, 0, -255) == -128
    assert atomic.add(Uint8ClampedArray([250]), 0, 10) == 255
    with pytest.raises(OverflowError):
        atomic.add(BigInt64Array([2**63 - 1]), 0, 1)
    floats = Float64Array([math.nan, -0.0])
    assert atomic.compare_exchange(floats, 0, math.nan, 1)
    assert atomic.compare_exchange(floats, 1, 0, 2)
    assert not atomic.compare_exchange(floats, 0, 2, 3)
    assert floats == [1, 2]


def test_an_expected_value_that_the_element_cannot_hold_never_matches():
    typed = Int8Array([44])
    assert not atomic.compare_exchange(typed, 0, 300, 0)
    assert typed == [44]


def test_objects_compare_by_identity_and_strings_by_value():
    counter, first = Counter(name="a" * 30), Counter()
    assert atomic.compare_exchange(counter, "next", None, first)
    assert not atomic.compare_exchange(counter, "next", Counter(), None)
    assert atomic.compare_exchange(counter, "next", first, None)
    assert atomic.compare_exchange(counter, "name", "a" * 30, "b")


@pytest.mark.parametrize("index", [1, -2, 2**53, -(2**53), 2**63, 2**70, -(2**70), 2**2000])
@pytest.mark.parametrize("cls", [SendableArray, Int8Array])
def test_an_index_of_any_size_is_out_of_range(cls, index):
    with pytest.raises(IndexError):
        atomic.add(cls([0]), index, 1)
    with pytest.raises(IndexError):
        atomic.compare_exchange(cls([0]), index, 0, 1)


def test_a_refused_update_says_why_and_changes_nothing():
    counter = Counter()
    with pytest.raises(FieldTypeError, match=r"Counter\.count takes int, not float"):
        atomic.add(counter, "count", 0.5)
    with pytest.raises(FieldTypeError, match=r"Counter\.name takes str"):
        atomic.compare_exchange(counter, "name", "", 1)
    with pytest.raises(TypeError, match="two numbers"):
        atomic.add(counter, "name", 1)
    with pytest.raises(AttributeError, match="no field missing"):
        atomic.add(counter, "missing", 1)
    with pytest.raises(AttributeError, match=r"ConcurrentMap\.compute"):
        atomic.compare_exchange(ConcurrentMap({"a": 1}), "a", 1, 2)
    with pytest.raises(IndexError):
        atomic.add(Int8Array(1), 1, 1)
    with pytest.raises(TypeError, match="list is not a shared object"):
        atomic.add([0], 0, 1)
    for target, key in [(counter, "count"), (SendableArray([0]), 0), (Int8Array(1), 0)]:
        with pytest.raises(FrozenError):
            atomic.add(freeze(target), key, 1)
    assert (counter.count, counter.name) == (0, "")
