"""Deep operations on local objects, binary data, and what can only be kept by reference."""

import array
import copy
import ctypes
import pickle
from pathlib import Path

import pytest

import napi_py
from napi_py import (
    BitVector,
    ConcurrentModificationError,
    FieldTypeError,
    Float64Array,
    SendableArrayBuffer,
    by_value,
    freeze,
    same,
    share,
    unshare,
)


@pytest.fixture(scope="session")
def local_values(build_native):
    library = ctypes.PyDLL(build_native(Path(__file__).with_name("local_values.c"), shared=True))
    library.local_values.restype = ctypes.py_object
    return library.local_values


def test_unshare_converts_local_objects(local_values):
    plain = unshare(local_values())
    assert plain["function"]() == 7
    data = plain["data"]
    assert data.pop("array") == [None, data]
    assert data == {
        "map": {"set": {5}},
        "buffer": bytearray(b"\0\0\7\0"),
        "3": array.array("h", [7]),
        "seven": 7,
    }


def test_share_converts_local_data_and_refuses_a_local_function(local_values):
    local = local_values()
    assert share([local["data"]["map"]])[0] == {"set": {5}}
    with pytest.raises(FieldTypeError, match="cannot share the Function"):
        share([local["function"]])


def test_a_local_object_is_copied_but_neither_frozen_nor_snapshot(local_values):
    local = local_values()
    copied = copy.deepcopy(local)
    assert not same(copied["data"], local["data"])
    assert unshare(copied["data"]["map"]) == {"set": {5}}
    for operation in (freeze, by_value):
        with pytest.raises(TypeError, match="sendable"):
            operation(local)


@pytest.mark.parametrize("name", ["Channel", "Lock", "Condition"])
def test_what_synchronizes_is_kept_by_reference_or_refused(name):
    primitive = getattr(napi_py, name)()
    holder = freeze(share([primitive]))
    assert same(copy.deepcopy(holder)[0], primitive)
    assert same(unshare(holder)[0], primitive)
    with pytest.raises(TypeError, match=rf"{name}.*only in this process"):
        by_value(holder)
    with pytest.raises(TypeError, match="cannot pickle"):
        pickle.dumps(primitive)


def test_freezing_leaves_a_channel_and_its_items_usable():
    channel = napi_py.Channel()
    channel.send(share([]))
    freeze(share([channel]))
    channel.send(1)
    assert not napi_py.is_frozen(channel.recv())


class Samples(Float64Array):
    unit: str


class Mask(BitVector):
    name: str


def through_pickle(value):
    return pickle.loads(pickle.dumps(by_value(value)))


def test_binary_data_is_shared_and_unshared():
    data = [bytearray(b"ab"), array.array("h", [1, -2]), bytearray(), array.array("d")]
    shared = share(data)
    assert [type(item) for item in shared[:2]] == [SendableArrayBuffer, napi_py.Int16Array]
    assert repr(unshare(shared)) == repr(data)
    assert unshare(BitVector([1, 0, 1, 0])) == [1, 0, 1, 0]


def test_share_takes_numpy_rows_and_numbers():
    numpy = pytest.importorskip("numpy")
    row, number = share([numpy.arange(6)[::2], numpy.int32(4)])
    assert (type(row), list(row), number) == (napi_py.BigInt64Array, [0, 2, 4], 4)
    with pytest.raises(FieldTypeError, match="ndarray"):
        share(numpy.zeros((2, 2)))


@pytest.mark.parametrize("clone", [copy.deepcopy, through_pickle])
def test_copied_views_share_one_new_buffer_and_keep_their_classes(clone):
    buffer = SendableArrayBuffer(24)
    original = [Samples(buffer, 8, 1, unit="m"), Float64Array(buffer), Mask([1, 0] * 40, name="n")]
    original[1][2] = 2.5
    part, whole, mask = clone(freeze(share(original)))
    part[0], mask[1] = 1.5, 1
    assert (type(part), part.unit, list(whole)) == (Samples, "m", [0, 1.5, 2.5])
    assert (type(mask), mask.name, list(mask)) == (Mask, "n", [1, 1] + [1, 0] * 39)
    assert (original[0][0], original[2][1]) == (0, 0)


def test_a_shallow_copy_of_a_view_has_its_own_bytes():
    original = Float64Array([1])
    copy.copy(original)[0] = 2
    assert original[0] == 1


@pytest.mark.parametrize("operation", [copy.deepcopy, by_value, unshare])
def test_a_detached_buffer_is_refused(operation):
    view = Float64Array(2)
    view.buffer.detach()
    with pytest.raises(ValueError, match="detached"):
        operation(view)


def test_freeze_refuses_a_writable_view_and_otherwise_reaches_the_bytes():
    numbers, bits = Float64Array(1), BitVector(1)
    other_view, holder = Float64Array(numbers.buffer), share([numbers, bits])
    with memoryview(numbers), pytest.raises(ConcurrentModificationError, match="writable view"):
        freeze(holder)
    holder.append(None)
    freeze(holder)
    assert memoryview(numbers).readonly
    for target in (numbers, other_view, bits):
        with pytest.raises(napi_py.FrozenError):
            target[0] = 1
