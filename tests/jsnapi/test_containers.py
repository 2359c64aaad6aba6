import pytest

from napi_py import FieldTypeError, jsnapi
from napi_py.jsnapi import (
    JSON,
    VM,
    ArrayBufferRef,
    FunctionRef,
    JSNApi,
    LocalScope,
    MapIteratorRef,
    MapRef,
    ObjectRef,
    SendableArrayBufferRef,
    SendableMapIteratorRef,
    SendableMapRef,
    SendableSetRef,
    SetRef,
    ffi,
    lib,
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


def test_serialization_carries_local_objects_to_another_vm(vm):
    kept, cloned = SendableMapRef.New(vm), SendableMapRef.New(vm)
    message = ObjectRef.NewWithNamedProperties(vm, {"kept": kept, "cloned": cloned})
    data = JSNApi.SerializeValue(vm, message, cloneList=[cloned], defaultCloneShared=False)
    with VM() as other:
        copy = JSNApi.DeserializeValue(other, data)
        for key in ("kept", "cloned"):
            copy.Get(other, key).Set(other, "seen", True)
    assert (kept.GetSize(vm), cloned.GetSize(vm)) == (1, 0)
    JSNApi.DeleteSerializationData(data)
    with pytest.raises(ValueError, match="deleted"):
        JSNApi.DeserializeValue(vm, data)
    with pytest.raises(TypeError, match="function"):
        JSNApi.SerializeValue(vm, FunctionRef.New(vm, print))


@pytest.mark.parametrize(
    ("element", "size"),
    [
        ("Int8", 1),
        ("Uint8", 1),
        ("Uint8Clamped", 1),
        ("Int16", 2),
        ("Uint16", 2),
        ("Int32", 4),
        ("Uint32", 4),
        ("Float32", 4),
    ],
)
def test_a_shared_view_covers_its_part_of_the_buffer(vm, element, size):
    cls = getattr(jsnapi, f"Shared{element}ArrayRef")
    buffer = SendableArrayBufferRef.New(vm, 16)
    view = cls.New(vm, buffer, 4, 2)
    view.Set(vm, 1, 7)
    assert (view.ArrayLength(vm), view.ByteLength(vm), view.ByteOffset(vm)) == (2, 2 * size, 4)
    assert view.Get(vm, 1).Value() == 7
    assert any(view.GetArrayBuffer(vm).GetBuffer(vm)[4 + size : 4 + 2 * size])
    assert type(ObjectRef.from_handle(vm, view.handle)) is cls
    assert getattr(view, f"IsJSShared{element}Array")(vm)
    with pytest.raises(ValueError, match="out of range"):
        cls.New(vm, buffer, 4, 13)


@pytest.mark.parametrize("cls", [ArrayBufferRef, SendableArrayBufferRef])
def test_a_memoryview_outlives_its_buffer_and_vm(vm, cls):
    with VM() as owner:
        buffer = cls.New(owner, 1 << 20)
        view = buffer.GetBuffer(owner)
        view[-2:] = b"ok"
        buffer.Detach(owner)
        assert (buffer.IsDetach(owner), buffer.ByteLength(owner), buffer.GetBuffer(owner)) == (
            True,
            0,
            b"",
        )
    JSNApi.TriggerGC(vm)
    cls.New(vm, 1 << 20)
    assert view[-2:] == b"ok"


def test_a_python_buffer_stays_exported_until_it_is_collected(vm):
    memory = bytearray(b"abcd")
    with LocalScope(vm):
        buffer = SendableArrayBufferRef.New(vm, memory, bytearray.clear, memory)
        buffer.GetBuffer(vm)[0] = ord("A")
        assert memory == b"Abcd"
        with pytest.raises(BufferError):
            memory.clear()
    JSNApi.TriggerGC(vm)
    assert memory == b""
    with pytest.raises(BufferError, match="not writable"):
        SendableArrayBufferRef.New(vm, b"constant")


def test_serialization_moves_a_local_buffer(vm):
    buffer = ArrayBufferRef.New(vm, 2)
    buffer.GetBuffer(vm)[:] = b"hi"
    data = JSNApi.SerializeValue(vm, buffer, transfer=[buffer])
    assert buffer.IsDetach(vm)
    assert JSNApi.DeserializeValue(vm, data).GetBuffer(vm) == b"hi"


def test_no_view_writes_to_a_frozen_buffer_or_outlasts_a_hosts_memory(vm):
    frozen = SendableArrayBufferRef.New(vm, 4)
    vm.check(lib.ark_freeze_deep(vm.env, frozen.handle))
    assert frozen.GetBuffer(vm).readonly
    assert SendableArrayBufferRef.New(vm, 0).GetBuffer(vm) == b""

    memory, result = ffi.new("char[4]"), ffi.new("napi_value *")
    vm.check(lib.napi_create_external_arraybuffer(vm.env, memory, 4, ffi.NULL, ffi.NULL, result))
    with pytest.raises(BufferError, match="ends with the VM"):
        ArrayBufferRef.from_handle(vm, result[0]).GetBuffer(vm)
