"""Both facades beside code that a user compiles."""

import ctypes
import importlib.util
import shutil
import subprocess
import sysconfig
from pathlib import Path

import cffi
import pytest

import toolchain
from napi_py.jsnapi import FunctionRef, ffi

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [("g++", ["-O2", "-fno-exceptions", "-DARK_NODE_DIALECT"]), ("clang++", ["-std=c++20"])],
)
def test_the_manuals_cxx_example_builds_cleanly(build_native, monkeypatch, compiler, flags):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    monkeypatch.setenv("CXX", compiler)
    strict = ["-Wpedantic", "-Wshadow", "-Wconversion", "-Wold-style-cast"]
    program = build_native(HERE / "person.cpp", flags=[*strict, *flags])
    assert subprocess.check_output([program], text=True, timeout=60) == "Ada\n"


@pytest.fixture(scope="module")
def caller(build_native):
    return build_native(HERE / "native_caller.c", shared=True)


def test_a_native_thread_calls_a_python_callback(vm, caller):
    library = ctypes.CDLL(caller)
    call = library.call_on_native_thread
    call.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t]
    lent = []

    def outcome(callback):
        text = ctypes.create_string_buffer(100)
        function = FunctionRef.NewSendable(vm, callback)
        vm.check(call(vm.address, function.address, text, len(text)))
        return text.value.decode()

    assert outcome(lambda info: lent.append(info.GetVM()) or "fine") == "fine"
    assert lent[0].closed
    assert outcome(lambda info: 1 / 0) == "ZeroDivisionError: division by zero"


@pytest.mark.parametrize("mode", ["in-line", "API"])
def test_a_cffi_module_that_includes_our_ffi_takes_handles_with_no_cast(vm, caller, tmp_path, mode):
    declaration = "napi_status call_on_native_thread(napi_env, napi_value, char *, size_t);"
    own = cffi.FFI()
    own.include(ffi)
    own.cdef(declaration)
    if mode == "API":
        own.set_source("own", f'#include "{HERE / "native_caller.c"}"')
        own.emit_c_code(str(source := tmp_path / "own.c"))
        file = tmp_path / f"own{sysconfig.get_config_var('EXT_SUFFIX')}"
        toolchain.compile_native(file, source, flags=["-D_CFFI_NO_LIMITED_API"])
        module = importlib.util.module_from_spec(
            importlib.util.spec_from_file_location("own", file)
        )
        own, library = module.ffi, module.lib
    else:
        library = own.dlopen(str(caller))
    function, text = FunctionRef.NewSendable(vm, lambda info: "fine"), ffi.new("char[10]")
    vm.check(library.call_on_native_thread(vm.env, function.handle, text, len(text)))
    assert own.string(text) == b"fine"
    for name in "napi_value", "napi_callback", "ark_path *":
        assert own.typeof(name) is ffi.typeof(name)


def test_our_ffi_says_how_to_add_declarations():
    with pytest.raises(TypeError, match=r"include\(napi_py.jsnapi.ffi\)"):
        ffi.cdef("int f(void);")


def test_sendable_functions_are_members_that_need_no_gil(run_python, caller, monkeypatch):
    monkeypatch.setenv("NAPI_PY_JIT", "eager")
    source = f"""
        import ctypes
        from napi_py import sendable
        from napi_py.jsnapi import *

        @sendable
        def construct(self, quantity):
            self.quantity = quantity

        @sendable
        def notional(self, price=2.5):
            return self.quantity * price

        @sendable
        def double(self):
            return self.quantity * 2

        members = [
            PropertyDescriptor("notional", method=notional),
            PropertyDescriptor("run", method=double),
            PropertyDescriptor("twice", getter=double, setter=construct),
        ]
        infos = SendablePropertiesInfos({{"quantity": 0}}, (), members)
        with VM() as vm:
            Order = FunctionRef.NewSendableClassFunction(vm, construct, infos=infos).to_python()
        order = Order(4)
        print(order.notional(), order.notional(10), order.twice)
        order.twice = 3

        vm, text = VM.current(), ctypes.create_string_buffer(100)
        pointers = map(ctypes.c_void_p, (vm.address, JSValueRef.from_python(vm, order).address))
        arguments = *pointers, text, ctypes.c_size_t(100)
        # The second holds the GIL while it waits for the native thread.
        for loader in ctypes.CDLL, ctypes.PyDLL:
            loader("{caller}").call_on_native_thread(*arguments)
            print(text.value.decode())
    """
    assert run_python(source).split() == ["10.0", "40", "8", "6", "6"]
