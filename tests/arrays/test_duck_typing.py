"""A sequence looks like no mapping, a mapping hides no data, and `arkts` has every ArkTS name."""

import ast
import collections
import functools
import pathlib

import numpy as np
import pytest

import napi_py
from napi_py import (
    BitVector,
    ConcurrentMap,
    ConcurrentModificationError,
    Int8Array,
    SendableArray,
    SendableArrayBuffer,
    SendableMap,
    SendableSet,
    arkts,
    ason,
    share,
)

SEQUENCES = [
    SendableArray,
    Int8Array,
    BitVector,
    lambda items: napi_py.global_object().Array.of(*items),
]


@pytest.mark.parametrize("make", SEQUENCES)
def test_a_sequence_has_no_name_of_a_mapping(make):
    sequence = make([1, 0, 1])
    assert [
        name for name in ("keys", "values", "entries", "items") if hasattr(sequence, name)
    ] == []
    assert collections.Counter(sequence) == {1: 2, 0: 1}
    assert list(arkts(sequence).values()) == [1, 0, 1]


@pytest.mark.parametrize("cls", [dict, collections.OrderedDict, SendableMap])
def test_an_array_of_pairs_makes_a_mapping(cls):
    assert cls(share([("a", 1), ("b", 2)])) == {"a": 1, "b": 2}


def test_a_map_has_only_the_attributes_of_a_dict():
    def public(cls):
        return {name for name in dir(cls()) if not name.startswith("_")}

    assert public(SendableMap) == public(dict) == public(ConcurrentMap) - {"compute"}


@pytest.mark.parametrize(
    ("cls", "plain"),
    [
        (SendableArray, list),
        (BitVector, list),
        (SendableMap, dict),
        (ConcurrentMap, dict),
        (SendableSet, set),
    ],
)
def test_isinstance_takes_a_container_for_the_plain_one(cls, plain):
    class Own(cls):
        pass

    shared = cls()
    assert [other for other in (list, dict, set, tuple) if isinstance(shared, other)] == [plain]
    assert (type(shared.__class__()), shared.__class__.__name__) == (cls, cls.__name__)
    assert (dir(shared), Own().__class__) == (dir(cls), Own)
    for registered in plain, cls:
        describe = functools.singledispatch(lambda _: "other")
        describe.register(registered, lambda _: "found")
        assert describe(shared) == "found"
    with pytest.raises(TypeError):
        plain.__len__(shared)


def test_parsed_and_local_data_pass_for_plain_data_too():
    assert isinstance(napi_py.ason.loads("{}"), dict)
    assert isinstance(napi_py.global_object().Array(), list)


def declared_names(class_name):
    stub = pathlib.Path(napi_py.__file__).parent / "_containers/arkts_types.pyi"
    tree = ast.parse(stub.read_text())
    found = next(node for node in tree.body if getattr(node, "name", "") == class_name)
    names = {getattr(node, "name", None) or node.target.id for node in found.body}
    bases = {base.value.id for base in found.bases} - {"Generic"}
    return {name for name in names if name[0] != "_"}.union(*map(declared_names, bases))


CONTAINERS = {
    "Array": SendableArray, "TypedArray": Int8Array, "ArrayBuffer": SendableArrayBuffer,
    "BitVector": BitVector, "Set": SendableSet, "Map": SendableMap, "ConcurrentMap": ConcurrentMap,
}  # fmt: skip


@pytest.mark.parametrize(("name", "cls"), CONTAINERS.items())
def test_type_checkers_know_every_member(name, cls):
    view, declared = arkts(cls()), declared_names(name)
    of_every_object = {"constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable"}
    of_every_object |= {"toLocaleString", "toString", "valueOf"}
    assert set(dir(view)) - of_every_object == declared - of_every_object
    assert all(hasattr(view, member) for member in declared)


def test_names_that_python_also_has_keep_their_arkts_meaning():
    array = SendableArray([9, 10, 1])
    assert arkts(array).sort().join() == "1,10,9"
    assert arkts(array).sort(lambda a, b: a - b).reverse().map(str) == ["10", "9", "1"]
    assert arkts(array).reduce(lambda total, item: [*total, item], []) == array
    arkts(array).shrinkTo(0)
    assert (arkts(array).pop(), arkts(BitVector()).pop()) == (None, None)
    assert arkts(Int8Array([2, 1])).sort(lambda a, b: a - b).indexOf(2) == 1
    assert list(arkts(SendableSet()).add(1).add(True).keys()) == [1, True]
    table = arkts(ConcurrentMap(a=1))
    assert (table.putIfAbsent("a", 2), table.compute("a", lambda old: old + 4)) == (1, 5)


def test_arkts_fails_fast_and_refuses_what_is_no_container():
    view = arkts(SendableArray([1]))
    with pytest.raises(ConcurrentModificationError):
        view.forEach(lambda item: view.push(item))
    with pytest.raises(AttributeError, match="append"):
        view.append(1)
    with pytest.raises(TypeError, match="not list"):
        arkts([1])


class Settings(SendableMap):
    pass


@pytest.mark.parametrize(
    "make", [SendableMap, ConcurrentMap, Settings, lambda it: ason.loads(ason.dumps(it))]
)
def test_c_code_takes_no_mapping_for_a_sequence(make):
    row = make({"b": 1, "a": 2})
    assert np.array([row, row]).shape == (2,)
