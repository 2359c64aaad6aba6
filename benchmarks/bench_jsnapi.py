"""`napi_py.jsnapi` beside the least that a user of bare cffi would write for the same calls."""

import random
from collections.abc import Callable
from typing import Any

from harness import SCALE, SEED, Report, race, timer

from napi_py import jit, jsnapi, sendable
from napi_py.jsnapi import (
    VM,
    FunctionRef,
    Global,
    LocalScope,
    ObjectRef,
    SendableArrayRef,
    SendableGlobal,
    SendableMapRef,
    SendablePropertiesInfos,
    ffi,
    lib,
)

LARGE = 10_000 * SCALE
NEW = "out = ffi.new(VALUE); "
DOUBLE = NEW + "lib.napi_create_double(env, 1.5, out); "
READ = "number = ffi.new(DOUBLE); lib.napi_get_value_double(env, out[0], number); number[0]"

# Each case through the classes, and through `lib`.
CASES = {
    "scope: open and close": (
        "with LocalScope(vm): pass",
        "out = ffi.new(SCOPE); lib.napi_open_handle_scope(env, out); "
        "lib.napi_close_handle_scope(env, out[0])",
    ),
    "value: create a double": ("NumberRef.New(vm, 1.5)", DOUBLE + "out[0]"),
    "value: create a string": (
        "StringRef.NewFromUtf8(vm, 'origin')",
        NEW + "lib.napi_create_string_utf8(env, 'origin'.encode(), 6, out); out[0]",
    ),
    "value: test a type": (
        "shared.IsFunction(vm)",
        "out = ffi.new(TYPE); lib.napi_typeof(env, c_shared, out); out[0] == lib.napi_function",
    ),
    "object: create, with 2 fields": (
        "ObjectRef.NewSWithProperties(vm, {'x': 1.5, 'y': 1.5})",
        "items = ffi.new(FIELDS, 2)\n"
        "for item, name in zip(items, names):\n"
        f"    {DOUBLE}item.utf8name, item.value, item.attributes = name, out[0], 3\n"
        "lib.napi_create_sendable_object_with_properties(env, 2, items, out); out[0]",
    ),
    "object: get a field": (
        "shared.Get(vm, 'x')",
        NEW + "lib.napi_get_named_property(env, c_shared, b'x', out); out[0]",
    ),
    "object: get a field as a float": (
        "shared.Get(vm, 'x').Value()",
        NEW + "lib.napi_get_named_property(env, c_shared, b'x', out); " + READ,
    ),
    "object: set a field": (
        "shared.Set(vm, 'x', 1.5)",
        DOUBLE + "lib.napi_set_named_property(env, c_shared, b'x', out[0])",
    ),
    "class: construct": (
        "cls.Constructor(vm, [1.5])",
        DOUBLE + "lib.napi_new_instance(env, c_cls, 1, out, out); out[0]",
    ),
    "class: call a Python callback": (
        "function.Call(vm, shared)",
        NEW + "lib.napi_call_function(env, c_shared, c_function, 0, ffi.NULL, out); out[0]",
    ),
    "array: get an element": (
        "SendableArrayRef.GetValueAt(vm, array, 0)",
        NEW + "lib.napi_get_element(env, c_array, 0, out); out[0]",
    ),
    "array: set an element": (
        "SendableArrayRef.SetProperty(vm, array, 0, 1.5)",
        DOUBLE + "lib.napi_set_element(env, c_array, 0, out[0])",
    ),
    "map: get": (
        "table.Get(vm, 1.5)",
        DOUBLE + "lib.napi_map_get_property(env, c_table, out[0], out); out[0]",
    ),
    "reference: create and free": (
        "Global(vm, shared).FreeGlobalHandleAddr()",
        "out = ffi.new(REF); lib.napi_create_reference(env, c_shared, 1, out); "
        "lib.napi_delete_reference(env, out[0])",
    ),
    "reference: to a local": (
        "held.ToLocal()",
        NEW + "lib.napi_get_reference_value(env, c_held, out); out[0]",
    ),
    "reference: sendable, to a local": (
        "sent.ToLocal(vm)",
        NEW + "lib.napi_get_strong_sendable_reference_value(env, c_sent, out); out[0]",
    ),
}


def made(vm: VM, function: Any, *arguments: object, result: str = "napi_value") -> Any:
    out = ffi.new(f"{result} *")
    vm.check(function(vm.env, *arguments, out))
    return out[0]


def construct(info: jsnapi.JsiRuntimeCallInfo) -> None:
    info.GetThisRef().Set(info.GetVM(), "x", info.GetCallArgRef(0))


def bare_construct(env: Any, info: Any) -> Any:
    values = ffi.new("napi_value[2]")
    lib.napi_get_cb_info(env, info, ffi.new("size_t *", 1), values, values + 1, ffi.NULL)
    lib.napi_set_named_property(env, values[1], b"x", values[0])
    return values[1]


def bare_sum(env: Any, array: Any) -> float:
    out, number, total = ffi.new("napi_value *"), ffi.new("double *"), 0.0
    for index in range(LARGE):
        lib.napi_get_element(env, array, index, out)
        lib.napi_get_value_double(env, out[0], number)
        total += number[0]
    return total


def operands(vm: VM) -> dict[str, Any]:
    """What the statements refer to. Bare cffi's have the prefix ``c_``."""
    rng = random.Random(SEED)
    shared = ObjectRef.NewSWithProperties(vm, {"x": 1.5})
    array, table = SendableArrayRef.New(vm, LARGE), SendableMapRef.New(vm)
    for index in range(LARGE):
        array.Set(vm, index, rng.random())
    table.Set(vm, 1.5, 2.5)
    infos = SendablePropertiesInfos({"x": 0.0})
    idle = ffi.callback("napi_callback", lambda env, info: ffi.NULL)
    constructor = ffi.callback("napi_callback", bare_construct)
    names = [ffi.new("char[]", name) for name in (b"x", b"y")]
    field = {"utf8name": names[0], "attributes": lib.NATIVE_INSTANCE | lib.napi_writable}
    definition = b"Point", 5, constructor, ffi.NULL, 1, [field], ffi.NULL
    types = {
        "DOUBLE": "double *",
        "FIELDS": "napi_property_descriptor[]",
        "REF": "napi_ref *",
        "SCOPE": "napi_handle_scope *",
        "TYPE": "napi_valuetype *",
        "VALUE": "napi_value *",
    }
    locals_ = {"shared": shared, "array": array, "table": table}
    return {
        **{name: getattr(jsnapi, name) for name in jsnapi.__all__},
        **{name: ffi.typeof(text) for name, text in types.items()},
        **locals_,
        **{f"c_{name}": local.handle for name, local in locals_.items()},
        "vm": vm,
        "env": vm.env,
        "names": names,
        "callbacks": (idle, constructor),
        "function": FunctionRef.NewSendable(vm, lambda info: None),
        "c_function": made(vm, lib.napi_create_function, b"", 0, idle, ffi.NULL),
        "cls": FunctionRef.NewSendableClassFunction(vm, construct, infos=infos),
        "c_cls": made(vm, lib.napi_define_sendable_class, *definition),
        "held": Global(vm, shared),
        "c_held": made(vm, lib.napi_create_reference, shared.handle, 1, result="napi_ref"),
        "sent": SendableGlobal(vm, shared),
        "c_sent": made(
            vm, lib.napi_create_strong_sendable_reference, shared.handle, result="napi_sendable_ref"
        ),
    }


def notional(info: jsnapi.JsiRuntimeCallInfo) -> float:
    return info.GetThisRef().Get(info.GetVM(), "x").to_python() * 2.0


@sendable
def compiled_notional(self: Any) -> float:
    return self.x * 2.0


def time_methods() -> None:
    report = Report("A method of a napi_py.jsnapi class, called from Python")
    bodies = {"callback": notional, "sendable": compiled_notional}
    methods = [jsnapi.PropertyDescriptor(name, method=body) for name, body in bodies.items()]
    with VM() as vm:
        infos = SendablePropertiesInfos({"x": 0.0}, (), methods)
        order = FunctionRef.NewSendableClassFunction(vm, construct, infos=infos).to_python()(1.5)
        samplers = {name: timer(f"order.{name}()", order=order) for name in bodies}
        race(samplers)
        jit.wait()
        for name, ns in race(samplers).items():
            report.add(f"a {name} function", ns, 925, "the aim", target=1)
    report.print()


def main() -> None:
    report = Report("napi_py.jsnapi")
    with VM() as vm:
        names = operands(vm)

        def scoped(code: str | Callable[[], object]) -> Callable[[], float]:
            with LocalScope(vm):
                used = {name: value for name, value in names.items() if name in str(code)}
                sample = timer(code, **used)

            def in_scope() -> float:
                with LocalScope(vm):
                    return sample()

            return in_scope

        for case, (ours, bare) in CASES.items():
            times = race({"ours": scoped(ours), "bare": scoped(bare)})
            report.add(case, times["ours"], times["bare"], "bare cffi")
        ours_sum = scoped(lambda: sum(item.Value() for item in names["array"]))
        times = race({"ours": ours_sum, "bare": scoped(lambda: bare_sum(vm.env, names["c_array"]))})
        case = f"array: sum {LARGE:,} elements, each"
        report.add(case, times["ours"] / LARGE, times["bare"] / LARGE, "bare cffi")
    report.add_mean("bare cffi")
    report.note("Bare cffi checks no status, thread or closed VM, and converts no result.")
    report.print()


if __name__ == "__main__":
    time_methods()
    main()
