import pytest

from napi_py import FieldTypeError
from napi_py.jsnapi import (
    JSON,
    MapIteratorRef,
    MapRef,
    ObjectRef,
    SendableMapIteratorRef,
    SendableMapRef,
    SendableSetRef,
    SetRef,
)


def plain(values):
    return [value.to_python() for value in values]


@pytest.mark.parametrize(
    ("cls", "iterator"), [(MapRef, MapIteratorRef), (SendableMapRef, SendableMapIteratorRef)]
)
def test_a_map_keeps_its_entries_in_order(vm, cls, iterator):
    table = cls.New(vm)
    for key, value in [("a", 1), ("b", 2), (1, "one")]:
        table.Set(vm, key, value)
    table.Delete(vm, "b")
    assert (table.GetSize(vm), table.GetTotalElements(vm)) == (2, 3)
    assert (table.Has(vm, "b"), table.Get(vm, 1.0).to_python()) == (False, "one")
    assert table.GetKey(vm, 1).IsHole()
    assert plain([table.GetKey(vm, 2), table.GetValue(vm, 2)]) == [1, "one"]
    entries = table.GetEntries(vm)
    assert type(entries) is iterator
    assert (entries.IsSharedMapIterator(vm), entries.IsSendable(vm)) == (
        table.IsSendable(vm),
        False,
    )
    assert [plain(entry) for entry in entries] == [["a", 1], [1, "one"]]
    table.Clear(vm)
    assert plain(table.GetKeys(vm)) == plain(table.GetValues(vm)) == []


def test_only_local_maps_and_sets_take_local_values(vm):
    local = ObjectRef.New(vm)
    local_set, shared_set = SetRef.New(vm), SendableSetRef.New(vm)
    local_set.Add(vm, local)
    assert local_set.GetValue(vm, 0).IsStrictEquals(vm, local)
    with pytest.raises(FieldTypeError, match="Only accept sendable value") as caught:
        shared_set.Add(vm, local)
    assert (caught.value.code, shared_set.GetSize(vm)) == (401, 0)
    with pytest.raises(FieldTypeError):
        SendableMapRef.New(vm).Set(vm, "key", local)


def test_json_builds_local_objects_and_writes_any(vm):
    parsed = JSON.Parse(vm, '{"a": [1, "é"]}')
    assert (parsed.IsSendable(vm), plain(parsed.Get(vm, "a"))) == (False, [1, "é"])
    parsed.Set(vm, "b", ObjectRef.NewSWithProperties(vm, {"x": 1.5}))
    assert JSON.Stringify(vm, parsed).to_python() == '{"a":[1,"é"],"b":{"x":1.5}}'
    with pytest.raises(ValueError, match="line 1"):
        JSON.Parse(vm, "{")
