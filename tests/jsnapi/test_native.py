"""Both facades beside code that a user compiles."""

import ctypes
import shutil
import subprocess
from pathlib import Path

import pytest

from napi_py.jsnapi import FunctionRef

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


def test_a_native_thread_calls_a_python_callback(vm, build_native):
    library = ctypes.CDLL(build_native(HERE / "native_caller.c", shared=True))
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
