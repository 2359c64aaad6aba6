"""Deep operations on local objects, binary data, and what can only be kept by reference."""

import array
import copy
import ctypes
import pickle
from pathlib import Path

import pytest

import napi_py
from napi_py import FieldTypeError, by_value, freeze, same, share, unshare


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
