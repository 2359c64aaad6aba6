import inspect
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import toolchain
from napi_py import Sendable, SendableArray, SendableMap, SendableSet, _native, gc
from napi_py.jsnapi import VM, Global, JSValueRef, LocalScope, SendableGlobal, ffi, lib

HERE = Path(__file__).parent
DESCRIPTIONS = [
    "1.5",
    r'"café \"x\"\n"',
    f"SendableArray(20) [{', '.join(map(str, range(16)))}, ...]",
    'SendableMap(1) {"key" => 1.5}',
    "local Object {self: " * 3 + "local Object {...}" + "}" * 3,
    "-5n",
    "<stale handle>",
    "<NULL handle>",
]
unsanitized = pytest.mark.skipif(bool(_native.SANITIZERS), reason="it needs the ordinary library")


class Order(Sendable):
    price: float
    notes: object = None


def run(*command, **variables):
    return subprocess.run(
        command, env=os.environ | variables, capture_output=True, encoding="utf-8", timeout=120
    )


@pytest.fixture(scope="module")
def debugged(build_native):
    return build_native(HERE / "debugged.c", flags=["-rdynamic"])


def describe(value, size=1000):
    with VM() as vm:
        text = ffi.new("char[]", size)
        handle = JSValueRef.from_python(vm, value).handle
        vm.check(lib.ark_describe_value(vm.env, handle, text, size))
        return ffi.string(text).decode()


def test_a_host_prints_any_value(debugged):
    result = run(debugged)
    assert (result.stderr.splitlines(), result.stdout) == (DESCRIPTIONS, "")


def test_a_description_shows_classes_and_is_cut_between_characters():
    order = Order(2.5, (SendableSet([True]), b"\xff", 2**64, "\ud800"))
    assert describe(order) == (
        "Order {price: 2.5, notes: Tuple(4) [SendableSet(1) {true}, "
        r'Bytes "\xff", 0x10000000000000000n, "\ud800"]}'
    )
    assert describe(Order) == "class Order"
    assert describe("x" * 1000) == f'"{"x" * 200}..."'
    assert [describe("éé", size) for size in (1, 3, 4)] == ["", '"', '"é']


@unsanitized
def test_gdb_prints_the_same_with_no_call_into_the_program(debugged):
    if not shutil.which("gdb"):
        pytest.skip("gdb is not installed")
    commands = [f"source {toolchain.config('--gdb')}", "set may-call-functions off"]
    commands += ["break stop_here", "run", *(f"print values[{i}]" for i in range(8))]
    options = [f"-ex={command}" for command in [*commands, "print reference"]]
    result = run("gdb", "-batch", "-nx", *options, debugged, LC_ALL="C.UTF-8", DEBUGINFOD_URLS="")
    if "ptrace" in result.stderr or "not supported in this copy" in result.stderr:
        pytest.skip("this gdb cannot run a program, or has no Python")
    printed = [line.split(" = ", 1)[1] for line in result.stdout.splitlines() if line[:1] == "$"]
    assert printed == [*DESCRIPTIONS, DESCRIPTIONS[3]], result.stderr


@unsanitized
def test_a_path_names_the_native_code_that_made_its_reference(debugged):
    first, second, *_ = run(debugged, ARK_TRACK_REFERENCES="1").stdout.splitlines()
    assert (first.split()[1:], second.split()[1:]) == (["in", "leak"], ["in", "main"])
    file, offset = first.split()[0].rsplit("+", 1)
    source, number = run("addr2line", "-e", file, offset).stdout.split()[0].split(":")
    assert "napi_create_reference" in Path(source).read_text().splitlines()[int(number) - 1]


@pytest.fixture
def tracking():
    gc.track_references()
    yield
    gc.track_references(False)


@pytest.mark.parametrize("root", ["proxy", "Global", "SendableGlobal"])
def test_a_path_names_the_line_of_python_that_made_its_root(tracking, root):
    with VM() as vm:
        with LocalScope(vm):
            holder, line = SendableMap({"a": SendableArray()}), inspect.currentframe().f_lineno
            target = holder["a"]
            if root != "proxy":
                reference = {"Global": Global, "SendableGlobal": SendableGlobal}[root]
                holder, line = reference(vm, holder), inspect.currentframe().f_lineno
        path = gc.path_to(target)
        place = f"{__file__}:{line} in {inspect.currentframe().f_code.co_name}"
        kind, _, _ = path
        assert path.origin == place
        assert str(path).endswith(f"\n  the {kind} was made at\n    {place}")
        gc.track_references(False)
        assert gc.path_to(target).origin is None


@unsanitized
def test_thread_sanitizer_knows_our_locks_and_channels_and_still_finds_a_race(build_native):
    try:
        host = build_native(HERE / "sanitized_host.c", flags=["-fsanitize=thread"])
    except RuntimeError as error:
        if "tsan" not in str(error):
            raise
        pytest.skip("the compiler has no ThreadSanitizer")
    correct, racy = run(host, ARK_GC_STRESS="0"), run(host, "race", ARK_GC_STRESS="0")
    if "unexpected memory mapping" in correct.stderr:
        pytest.skip("this ThreadSanitizer does not support the kernel's address space")
    assert (correct.stdout, correct.stderr) == ("1000\n", "")
    assert "Location is global 'unguarded'" in racy.stderr


@unsanitized
def test_memory_at_an_address_that_no_value_can_hold_is_refused(build_native):
    result = run(build_native(HERE / "high_addresses.c", flags=["-ldl"]), ARK_GC_STRESS="0")
    assert result.returncode == 0, result.stderr
    assert result.stderr.startswith("ark_jsruntime: refusing memory at 0x100")
