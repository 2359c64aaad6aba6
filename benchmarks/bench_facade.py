"""The C++ facade beside the C API, and `napi_py.jsnapi` beside bare cffi calls."""

import subprocess
import tempfile
from pathlib import Path

from harness import Report, compile_native, race, timer

from napi_py import jsnapi
from napi_py.jsnapi import VM, FunctionRef, LocalScope, NumberRef, ObjectRef, SendableArrayRef

SOURCE = Path(__file__).parent / "native" / "facade_calls.cpp"
WITHIN_5_PERCENT = 0.95
RUNS = 3

# Each case through the classes, and as the least that a user of `lib` would write.
NEW = "out = ffi.new(VALUE); "
PYTHON_CASES = {
    "open and close a scope": (
        "with LocalScope(vm): pass",
        "out = ffi.new(SCOPE); lib.napi_open_handle_scope(env, out); "
        "lib.napi_close_handle_scope(env, out[0])",
    ),
    "create a double": (
        "NumberRef.New(vm, 1.5)",
        NEW + "lib.napi_create_double(env, 1.5, out); out[0]",
    ),
    "get a field": (
        "shared.Get(vm, 'x')",
        NEW + "lib.napi_get_named_property(env, c_shared, b'x', out); out[0]",
    ),
    "set a field": (
        "shared.Set(vm, 'x', 1.5)",
        NEW + "lib.napi_create_double(env, 1.5, out); "
        "lib.napi_set_named_property(env, c_shared, b'x', out[0])",
    ),
    "get an element": (
        "SendableArrayRef.GetValueAt(vm, array, 0)",
        NEW + "lib.napi_get_element(env, c_array, 0, out); out[0]",
    ),
    "call a Python callback": (
        "function.Call(vm, shared)",
        NEW + "lib.napi_call_function(env, c_shared, c_function, 0, ffi.NULL, out); out[0]",
    ),
}


def time_facade() -> None:
    report = Report("The C++ facade")
    best: dict[str, tuple[float, float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        program = compile_native(Path(folder) / "facade", SOURCE, flags=["-O2"])
        for _ in range(RUNS):
            for line in subprocess.check_output([program], text=True).splitlines():
                case, c, facade = line.split("\t")
                earlier = best.get(case, (float(c), float(facade)))
                best[case] = min(earlier[0], float(c)), min(earlier[1], float(facade))
    for case, (c_ns, facade_ns) in best.items():
        report.add(case, facade_ns, c_ns, "C API", target=WITHIN_5_PERCENT)
    report.print()


def time_python_layer() -> None:
    report = Report("napi_py.jsnapi")
    ffi = jsnapi.ffi
    with VM() as vm:
        shared, array = ObjectRef.NewSWithProperties(vm, {"x": 1.5}), SendableArrayRef.New(vm, 1)
        function = FunctionRef.NewSendable(vm, lambda info: None)
        bare_callback = ffi.callback("napi_callback", lambda env, info: ffi.NULL)
        c_function = ffi.new("napi_value *")
        vm.check(
            jsnapi.lib.napi_create_function(vm.env, b"", 0, bare_callback, ffi.NULL, c_function)
        )
        classes = {cls.__name__: cls for cls in (LocalScope, NumberRef, SendableArrayRef)}
        ours = {"vm": vm, "shared": shared, "array": array, "function": function, **classes}
        bare = {
            "ffi": ffi,
            "lib": jsnapi.lib,
            "env": vm.env,
            "c_shared": shared.handle,
            "c_array": array.handle,
            "c_function": c_function[0],
            "VALUE": ffi.typeof("napi_value *"),
            "SCOPE": ffi.typeof("napi_handle_scope *"),
        }
        for case, (with_classes, with_lib) in PYTHON_CASES.items():
            times = race({"ours": timer(with_classes, **ours), "bare": timer(with_lib, **bare)})
            report.add(case, times["ours"], times["bare"], "bare cffi")
    report.note("Bare cffi checks no status, thread or closed VM, and converts no result.")
    report.print()


if __name__ == "__main__":
    time_facade()
    time_python_layer()
