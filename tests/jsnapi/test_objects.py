import math

import pytest

import napi_py
from napi_py import UNDEFINED, FieldTypeError, Sendable
from napi_py.jsnapi import (
    ArrayRef,
    BigIntRef,
    BooleanRef,
    IntegerRef,
    JSValueRef,
    NumberRef,
    ObjectRef,
    PropertyAttribute,
    PropertyDescriptor,
    SendableArrayRef,
    SendablePropertiesInfo,
    SendableType,
    SharedFieldType,
    StringRef,
    SymbolRef,
    ffi,
    lib,
)


class Planet(Sendable):
    name: str
    moons: int = 0


@pytest.mark.parametrize(
    ("value", "cls"),
    [
        (True, BooleanRef),
        (-7, IntegerRef),
        (2**53 - 1, IntegerRef),
        (-0.0, NumberRef),
        (1e300, NumberRef),
        (-(2**200), BigIntRef),
        ("a\0\ud800é", StringRef),
    ],
    ids=ascii,
)
def test_python_values_come_back_the_same(vm, value, cls):
    local = JSValueRef.from_python(vm, value)
    assert type(local) is cls
    assert repr(local.to_python()) == repr(value)


def test_primitives_answer_as_upstream(vm):
    assert JSValueRef.Undefined(vm).IsUndefined()
    assert JSValueRef.Null(vm).Typeof(vm).ToString(vm) == "object"
    assert JSValueRef.Null(vm).ToObject(vm).IsUndefined()
    assert JSValueRef.Hole(vm).IsHole()
    assert [NumberRef.New(vm, x).WithinInt32() for x in (3.0, -0.0, 2**31)] == [True, False, False]
    assert NumberRef.New(vm, math.inf).IntegerValue(vm) == 0
    assert StringRef.NewFromUtf8(vm, "-1.5").Uint32Value(vm) == 2**32 - 1
    text = StringRef.NewFromUtf8(vm, "hé😀".encode())
    assert (text.Length(vm), text.Utf8Length(vm)) == (4, 8)
    assert [BigIntRef.New(vm, n).Typeof(vm).to_python() for n in (0, -5)] == ["bigint"] * 2
    assert BigIntRef.New(vm, -(2**64)).to_python() == -(2**64)
    assert not SymbolRef.New(vm, "tag").IsSendable(vm)
    assert repr(text) == "<StringRef 'hé😀'>"


@pytest.mark.parametrize(
    ("descriptor", "expected"),
    [
        (PropertyDescriptor("x"), SharedFieldType.NONE),
        (PropertyDescriptor("x", 1.5), SharedFieldType.NUMBER),
        (PropertyDescriptor("x", "text"), SharedFieldType.STRING),
        (PropertyDescriptor("x", False), SharedFieldType.BOOLEAN),
        (PropertyDescriptor("x", None), SharedFieldType.SENDABLE),
        (PropertyDescriptor("x", 2**70), SharedFieldType.SENDABLE),
        (PropertyDescriptor("x", 1, sendable_type=SendableType.OBJECT), SharedFieldType.SENDABLE),
        (PropertyDescriptor("x", 1, sendable_type=SendableType.GENERIC), SharedFieldType.GENERIC),
        (PropertyDescriptor("x", method=print), SharedFieldType.SENDABLE),
        (PropertyDescriptor("x", getter=print), SharedFieldType.SENDABLE),
        (PropertyDescriptor("x", type=SharedFieldType.BIG_INT), SharedFieldType.BIG_INT),
        (PropertyDescriptor("x", 1, type=int), SharedFieldType.NUMBER | SharedFieldType.BIG_INT),
    ],
)
def test_a_descriptor_names_the_type_that_its_field_gets(vm, descriptor, expected):
    assert descriptor.GetSharedFieldType(vm) == expected
    assert ObjectRef.NewSWithProperties(vm, [descriptor]).field_type(vm, "x") == expected


def test_upstreams_lists_descriptors_and_mappings_make_the_same_object(vm):
    info = SendablePropertiesInfo()
    info.keys.append(StringRef.NewFromUtf8(vm, "x"))
    info.types.append(ObjectRef.SendableType.NONE)
    info.attributes.append(PropertyAttribute(NumberRef.New(vm, 1.5), True, True, False))
    for properties in (info, [PropertyDescriptor("x", 1.5)], {"x": 1.5}):
        shared = ObjectRef.NewSWithProperties(vm, properties)
        assert shared.IsSendableObject(vm)
        assert dict(shared.to_python()) == {"x": 1.5}


def test_a_refused_write_raises_and_changes_nothing(vm):
    shared = ObjectRef.NewSWithProperties(
        vm,
        [
            PropertyDescriptor("count", 1),
            PropertyDescriptor("any", sendable_type=SendableType.GENERIC),
            PropertyDescriptor("id", 7, writable=False),
            PropertyDescriptor("home", None, type=Planet | None),
        ],
    )
    for key, value in [("count", "two"), ("any", ObjectRef.New(vm)), ("any", []), ("home", shared)]:
        with pytest.raises(FieldTypeError):
            shared.Set(vm, key, value)
    with pytest.raises(napi_py.FrozenError, match="read only"):
        shared.Set(vm, "id", 8)
    with pytest.raises(TypeError, match='Cannot add property "other"'):
        shared.Set(vm, "other", 1)
    assert dict(shared.to_python()) == {"count": 1, "any": None, "id": 7, "home": None}
    shared.Set(vm, "home", Planet("Earth"))
    assert shared.Get(vm, "home").to_python().name == "Earth"


@pytest.mark.parametrize(
    ("properties", "error", "message"),
    [
        (SendablePropertiesInfo(keys=["x"]), ValueError, "one length"),
        ([("x", 1)], TypeError, "expected a PropertyDescriptor"),
        ([PropertyDescriptor("x", 1, method=print)], ValueError, "one of"),
        ([PropertyDescriptor("x", method=5)], TypeError, "must be callable"),
        ([PropertyDescriptor("x", "one", type=int)], FieldTypeError, "mismatched"),
        ([PropertyDescriptor(None)], TypeError, "string or symbol"),
        ({"x": {}}, FieldTypeError, "dict is not sendable"),
    ],
)
def test_bad_properties_name_their_fault(vm, properties, error, message):
    with pytest.raises(error, match=message):
        ObjectRef.NewSWithProperties(vm, properties)


def test_a_local_object_is_no_value_for_a_shared_one(vm):
    descriptor = PropertyDescriptor("x", ObjectRef.New(vm))
    with pytest.raises(TypeError, match="Unknown SharedFieldType"):
        descriptor.GetSharedFieldType(vm)
    with pytest.raises(TypeError, match="Unknown SharedFieldType"):
        ObjectRef.NewSWithProperties(vm, [descriptor])


def test_local_objects_take_any_key_and_attributes(vm):
    symbol = SymbolRef.New(vm)
    local = ObjectRef.NewWithNamedProperties(vm, {"a": 1})
    for key in (symbol, "é\0", 3, -1):
        local.Set(vm, key, "set")
        assert local.Get(vm, key).to_python() == "set"
        assert local.HasOwnProperty(vm, key)
        assert local.Delete(vm, key)
        assert not local.Has(vm, key)
    local.DefineProperty(vm, "hidden", PropertyAttribute(2))
    local.SetAccessorProperty(vm, "computed", lambda info: 42)
    assert local.Get(vm, "computed").Value() == 42
    assert [key.to_python() for key in local.GetOwnEnumerablePropertyNames(vm)] == ["a"]
    assert local.GetOwnPropertyNames(vm).Length(vm) == 3
    found = PropertyAttribute()
    assert local.GetOwnProperty(vm, "computed", found)
    assert (found.HasGetter(), found.HasValue(), found.IsEnumerable()) == (True, False, False)
    assert not local.GetOwnProperty(vm, "missing", found)


def test_a_sendable_array_grows_only_through_set(vm):
    array = SendableArrayRef.New(vm, 2)
    SendableArrayRef.SetProperty(vm, array, 1, "one")
    with pytest.raises(napi_py.Error, match="out of range") as caught:
        SendableArrayRef.SetProperty(vm, array, 2, "two")
    assert caught.value.code == 10200001
    with pytest.raises(FieldTypeError):
        SendableArrayRef.SetProperty(vm, array, 0, ArrayRef.New(vm))
    with pytest.raises(OverflowError):
        SendableArrayRef.GetValueAt(vm, array, -1)
    assert SendableArrayRef.GetValueAt(vm, array, 2).IsUndefined()
    array.Set(vm, 2, "two")
    assert [item.to_python() for item in array] == list(array.to_python()) == [None, "one", "two"]
    assert (array.IsSharedArray(vm), array.IsArray(vm)) == (True, False)


def test_both_layers_see_one_object(vm):
    planet = Planet("Mars")
    local = ObjectRef.from_python(vm, planet)
    local.Set(vm, "moons", 2)
    assert planet.moons == 2
    assert type(local.to_python()) is Planet
    assert napi_py.same(local.to_python(), planet)
    assert local.InstanceOf(vm, Planet)
    assert JSValueRef.from_python(vm, UNDEFINED).IsUndefined()
    with pytest.raises(TypeError, match="expected SendableArrayRef, got ObjectRef"):
        SendableArrayRef.from_python(vm, planet)


def test_handles_pass_to_and_from_c(vm):
    result = ffi.new("napi_value *")
    vm.check(lib.napi_create_sendable_array_with_length(vm.env, 3, result))
    array = SendableArrayRef.from_handle(vm, result[0])
    assert array.Length(vm) == 3
    assert JSValueRef.from_handle(vm, array.address).IsStrictEquals(vm, array)
    with pytest.raises(TypeError, match="Need number"):
        vm.check(lib.napi_get_value_double(vm.env, array.handle, ffi.new("double *")))
    with pytest.raises(napi_py.StaleHandleError):
        JSValueRef.from_handle(vm, 0xDEADBEEF)
    assert lib.NATIVE_INSTANCE == 512


def test_a_number_refuses_an_int_that_it_would_round(vm):
    assert NumberRef.New(vm, 2**62).Value() == 2**62
    for inexact in (2**53 + 1, -(2**63) + 1, 2**80 + 1):
        with pytest.raises(ValueError, match="would round"):
            NumberRef.New(vm, inexact)
