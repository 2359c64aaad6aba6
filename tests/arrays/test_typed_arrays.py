import array
import io
import math

import numpy as np
import pytest

import napi_py
from napi_py import (
    BigInt64Array,
    BigUint64Array,
    BitVector,
    Float32Array,
    Float64Array,
    FrozenError,
    Int8Array,
    Int32Array,
    SendableArray,
    SendableArrayBuffer,
    Uint8Array,
    Uint8ClampedArray,
    _native,
    freeze,
)
from napi_py.jsnapi import ffi, lib

DTYPES = {
    "Int8Array": "i1", "Uint8Array": "u1", "Uint8ClampedArray": "u1", "Int16Array": "i2",
    "Uint16Array": "u2", "Int32Array": "i4", "Uint32Array": "u4", "Float32Array": "f4",
    "Float64Array": "f8", "BigInt64Array": "i8", "BigUint64Array": "u8",
}  # fmt: skip


@pytest.fixture(params=DTYPES)
def kind(request):
    return getattr(napi_py, request.param), np.dtype(DTYPES[request.param])


def test_numpy_sees_the_same_memory(kind):
    cls, dtype = kind
    typed = cls([1, 2, 3])
    view = np.asarray(typed)
    view[0], typed[2] = 7, 9
    assert (view.dtype, cls.BYTES_PER_ELEMENT) == (dtype, dtype.itemsize)
    assert list(typed) == view.tolist() == [7, 2, 9]
    assert type(SendableArray([typed])[0]) is cls


def samples(dtype, count):
    """Every bit pattern, few values, clusters at many scales, and a reversed order."""
    rng = np.random.default_rng(count)
    anything = np.frombuffer(rng.bytes(count * dtype.itemsize), dtype)
    unsigned = anything.view(f"u{dtype.itemsize}")
    clustered = unsigned >> rng.integers(0, 8 * dtype.itemsize, count).astype(unsigned.dtype)
    return [
        anything,
        rng.integers(0, 3, count).astype(dtype),
        clustered.view(dtype),
        np.sort(anything)[::-1],
    ]


@pytest.mark.parametrize("count", [0, 1, 2, 3, 24, 25, 70, 1000, 9000, 150_000])
@pytest.mark.filterwarnings("ignore:invalid value")
def test_sort_and_reverse_agree_with_numpy(kind, count):
    cls, dtype = kind
    for numbers in samples(dtype, count):
        typed = cls(numbers)
        typed.reverse()
        assert bytes(typed) == numbers[::-1].tobytes()
        typed.sort()
        assert np.array_equal(typed, np.sort(numbers), equal_nan=dtype.kind == "f")


def test_fill_and_search_agree_with_a_list_at_every_alignment(kind):
    cls, _ = kind
    whole = cls(700)
    for start, stop in [(0, 700), (1, 2), (3, 40), (5, 600), (259, 699), (690, 700), (9, 9)]:
        whole.fill(0).fill(3, start, stop)
        assert whole == [3 * (start <= i < stop) for i in range(700)]
        assert whole.count(3) == stop - start
        ends = (start, stop - 1) if start < stop else (-1, -1)
        assert (whole.indexOf(3), whole.lastIndexOf(3)) == ends
        assert (0 in whole.subarray(start, stop), 259 in whole, 3.5 in whole) == (False,) * 3


def test_zeros_and_nans():
    floats = Float32Array([math.nan, 0.0, -0.0, -math.nan, -math.inf, 0.1])
    assert (floats.count(0), floats.count(math.nan), floats.indexOf(math.nan)) == (2, 0, -1)
    assert (math.nan in floats, floats.includes(math.nan)) == (False, True)
    assert 0.1 not in floats
    assert "0" not in floats
    floats.sort()
    assert repr(floats[:3]) == "Float32Array([-inf, -0.0, 0.0])"
    assert all(map(math.isnan, floats[4:]))


NUMBERS = [
    *(sign * 2**bits + step for bits in (0, 7, 8, 15, 16, 31, 32, 53, 63, 64, 70)
      for sign in (1, -1) for step in (-1, 0)),
    True, 2.0, -1.9, 1e300, math.inf, 10**400,
]  # fmt: skip
STORES = {
    "item": lambda typed, number: typed.__setitem__(0, number),
    "slice": lambda typed, number: typed.__setitem__(slice(None), [number]),
    "step": lambda typed, number: typed.__setitem__(slice(None, None, -1), [number]),
    "fill": lambda typed, number: typed.fill(number),
    "set": lambda typed, number: typed.set([number]),
    "map": lambda typed, number: typed.set(typed.map(lambda _: number)),
    "new": lambda typed, number: typed.set(type(typed)([number])),
    "exchange": lambda typed, number: napi_py.atomic.compare_exchange(typed, 0, 0, number * 1),
}
UNCLAMPED = [getattr(napi_py, name) for name in DTYPES if name != "Uint8ClampedArray"]


def after(store, target, *args):
    try:
        store(target, *args)
    except (OverflowError, TypeError) as error:
        return isinstance(error, OverflowError), list(target)
    return None, list(target)


@pytest.mark.parametrize("cls", UNCLAMPED)
def test_a_number_is_stored_or_refused_as_array_does(cls):
    code = memoryview(cls(1)).format
    for number in NUMBERS:
        expected = after(STORES["item"], array.array(code, [0]), number)
        for name, store in STORES.items():
            assert after(store, cls(1), number) == expected, (name, number)


@pytest.mark.parametrize("cls", UNCLAMPED)
def test_another_typed_array_is_copied_only_if_its_numbers_fit(cls):
    code = memoryview(cls(1)).format
    for other in UNCLAMPED:
        for byte in b"\x00", b"\x7e", b"\xfe":
            source = other(SendableArrayBuffer(byte * other.BYTES_PER_ELEMENT))
            expected = after(STORES["item"], array.array(code, [0]), source[0])
            assert after(cls.set, cls(1), source) == expected
            assert after(lambda typed, numbers: typed.set(cls(numbers)), cls(1), source) == expected


def test_the_clamped_array_clamps_and_floats_round():
    assert Int32Array([np.int64(300)]) == [300]
    assert Uint8ClampedArray([-5, 0.5, 1.5, 2**70, math.nan]) == [0, 0, 2, 255, 0]
    assert Float64Array([2**70 + 2**17 + 1, np.float32(0.5)]) == [float(2**70 + 2**17 + 1), 0.5]
    assert Float32Array([0.1]) == array.array("f", [0.1]) != Float64Array([0.1])


def test_arkts_wraps_a_stored_number():
    small, big = Int8Array(6), BigInt64Array(2)
    napi_py.arkts(small).set([200, -1.9, 2**70 + 3, math.inf, True, np.int64(5)])
    assert small == [-56, -1, 3, 0, 1, 5]
    napi_py.arkts(small)[-1] = 129
    assert napi_py.arkts(small).fill(256, 0, 4).map(lambda item: item * 2) == [0, 0, 0, 0, 2, 2]
    napi_py.arkts(big).set([2**63, 2**64 + 3])
    assert napi_py.arkts(big).map(lambda item: item - 1) == [2**63 - 1, 2]


def test_what_is_no_number_is_refused_and_changes_nothing():
    typed, big = Int32Array([1, 2]), BigInt64Array(1)
    for wrong in ("1", None, [1], 1j):
        with pytest.raises(TypeError):
            typed[0] = wrong
        with pytest.raises(TypeError):
            typed[:] = [0, wrong]
        with pytest.raises(TypeError):
            typed.fill(wrong)
    with pytest.raises(TypeError, match="must be an integer"):
        big[0] = 1.5
    with pytest.raises(ValueError, match="3 numbers to a slice of 2"):
        typed[:] = [0, 0, 0]
    with pytest.raises(TypeError, match="fixed length"):
        del typed[0]
    assert typed == [1, 2]


@pytest.mark.parametrize("size", [-1, 2**31, 2**61, 2**200])
def test_a_size_out_of_range_is_refused(size):
    for cls in (SendableArrayBuffer, Float64Array, BitVector):
        with pytest.raises(ValueError, match=r"range|length"):
            cls(size)


def test_views_share_a_buffer_and_slices_copy():
    buffer = SendableArrayBuffer(array.array("i", [1, 2, 3]))
    tail = Int32Array(buffer, 4)
    tail.subarray(1)[0] = 9
    tail[:1][0] = 8
    assert (Int32Array(buffer), tail.byteOffset, tail.byteLength) == ([1, 2, 9], 4, 8)
    assert napi_py.same(tail.buffer, buffer)
    assert io.BytesIO(b"ab").readinto(buffer) == 2
    assert buffer.slice(0, 2) == b"ab"
    with pytest.raises(ValueError, match="out of range"):
        Int32Array(buffer, 4, 3)


def test_a_memoryview_outlives_its_array_and_a_detach():
    typed = Uint8Array(b"x" * 100_000)
    view = memoryview(typed)
    typed.buffer.detach()
    assert (len(typed), typed.buffer.detached, typed.tolist()) == (0, True, [])
    with pytest.raises(ValueError, match="detached"):
        typed.fill(0)
    del typed
    napi_py.gc.collect()
    assert view == b"x" * 100_000


def test_a_writable_view_blocks_freezing_and_a_frozen_buffer_refuses_all_writes():
    typed = Int32Array([2, 1])
    other = typed.subarray()
    with memoryview(other), pytest.raises(napi_py.Error):
        freeze(typed)
    freeze(typed)
    assert not np.asarray(other).flags.writeable
    for key, item in [(0, 0), (slice(None), [0, 0]), (slice(None, None, -1), [0, 0])]:
        with pytest.raises(FrozenError):
            other[key] = item
    for write in (other.sort, other.reverse, other.buffer.detach, lambda: other.fill(0)):
        with pytest.raises(FrozenError):
            write()
    assert other == [2, 1]


def test_a_bit_vector_takes_false_as_zero():
    bits = BitVector([True, False])
    bits.push(False)
    bits.setBitsByRange(False, 0, 1)
    assert bits == [0, 0, 0]
    with pytest.raises(TypeError, match="not NoneType"):
        bits.push(None)
    with pytest.raises(FrozenError):
        freeze(bits)[0] = 1


def test_a_local_typed_array_exports_its_memory_too():
    address = _native.current_env()
    env, out = ffi.cast("napi_env", address), ffi.new("napi_value *")
    scope = ffi.new("napi_handle_scope *")
    assert lib.napi_open_handle_scope(env, scope) == lib.napi_get_global(env, out) == lib.napi_ok
    global_object = _native.from_handle(address, int(ffi.cast("uintptr_t", out[0])))
    assert lib.napi_close_handle_scope(env, scope[0]) == lib.napi_ok
    local = _native.get_attribute(global_object, "Int16Array")(3)
    memoryview(local)[1] = -2
    assert local.join() == "0,-2,0"
    assert bytes(local.buffer) == b"\0\0\xfe\xff\0\0"


def test_a_sort_key_tells_the_two_zeros_apart():
    zeros = Float64Array([-0.0, 0.0, 0.0, -0.0])
    zeros.sort(key=lambda number: math.copysign(1, number))
    assert repr(zeros.tolist()) == "[-0.0, -0.0, 0.0, 0.0]"


def test_a_bit_vector_whose_init_runs_again_is_replaced_whole_or_not_at_all():
    bits = BitVector([1, 1, 1])
    with pytest.raises(TypeError):
        bits.__init__([0, "x"])
    assert bits == [1, 1, 1]
    bits.__init__(2)
    assert bits == [0, 0]


def test_a_tiny_number_is_a_set_bit_however_it_is_added():
    bits = BitVector([1e-9])
    bits.append(1e-9)
    assert list(bits) == [1, 1]


def test_equality_sees_one_different_element_anywhere(kind):
    cls, _ = kind
    left, right = cls([1] * 300), cls([1] * 300)
    assert left == right != right[1:]
    for index in range(300):
        right[index] = 2
        assert left != right
        right[index] = 1


def test_equality_is_by_exact_value():
    for cls in (Float32Array, Float64Array):
        assert cls([0.0] * 99) == cls([-0.0] * 99) == Int8Array(99)
        assert cls([math.nan] + [0] * 99) != cls([math.nan] + [0] * 99)
    assert BigInt64Array([2**53]) == Float64Array([2**53]) != BigInt64Array([2**53 + 1])
    assert BigInt64Array([-1]) != BigUint64Array([2**64 - 1])
    assert Int8Array([-1]) != Uint8ClampedArray([255])


def test_slices_and_fills_cut_their_ranges_as_a_list_does(kind):
    cls, _ = kind
    for start in (-(2**70), -2, 0, 3, 2**70):
        for stop in (-(2**70), -1, 2, 2**70):
            plain = [1, 2, 3, 4]
            assert cls(plain)[start:stop] == plain[start:stop]
            filled = cls(plain).fill(9, start, stop)
            plain[start:stop] = [9] * len(plain[start:stop])
            assert filled == plain
