import ctypes
import logging
import pickle
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import napi_py

REGISTERS = """
static napi_value init(napi_env env, napi_value exports) {
    napi_value number;
    napi_create_int32(env, NUMBER, &number);
    napi_set_named_property(env, exports, "number", number);
    return exports;
}
static napi_module entry = {.nm_register_func = init, .nm_modname = "entry"};
__attribute__((constructor)) void RegisterEntryModule(void) { napi_module_register(&entry); }
"""


def in_thread(function):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(function).result()


def test_modules_with_one_name_stay_apart_whoever_opened_them(probe, build_module):
    first, second = (build_module(REGISTERS, f"-DNUMBER={number}") for number in (1, 2))
    ctypes.CDLL(str(first))
    assert [napi_py.load(path).number for path in (second, first)] == [2, 1]
    assert in_thread(lambda: napi_py.load(second).number) == 2


def test_what_init_returns_replaces_the_exports(build_module):
    source = "NAPI_MODULE_INIT() { napi_create_int32(env, 42, &exports); return exports; }"
    assert napi_py.load(build_module(source)) == 42


def test_an_addon_finds_the_api_with_dlsym(build_module, run_python):
    path = build_module("""
        #include <dlfcn.h>
        NAPI_MODULE_INIT() {
            __typeof__(napi_get_boolean) *get = dlsym(dlopen(NULL, RTLD_NOW), "napi_get_boolean");
            get(env, true, &exports);
            return exports;
        }""")
    assert run_python(f"import napi_py; print(napi_py.load({str(path)!r}))") == "True\n"


def test_init_runs_once_per_thread_by_any_path(probe, probe_path, tmp_path):
    link = tmp_path / "link.node"
    link.symlink_to(probe_path)
    assert napi_py.load(link) == napi_py.load(str(probe_path)) == probe
    first, again = in_thread(lambda: (probe.inits, napi_py.load(link).inits))
    assert first == again > probe.inits


def test_a_module_can_be_sent_to_workers(probe):
    assert pickle.loads(pickle.dumps(probe)) is probe
    with napi_py.TaskPool(2) as pool:
        assert pool.submit(getattr, probe, "inits").result() > probe.inits


def test_exports_are_attributes(probe, probe_path):
    assert probe.keys() == "the module's own"
    assert probe.receiver() == probe
    assert probe.__file__ == str(probe_path)
    assert "echo" in dir(probe)
    assert not hasattr(probe, "missing")


def test_an_export_can_be_patched(probe, monkeypatch):
    assert probe.echo(1) == 1
    monkeypatch.setattr(probe, "echo", lambda _: 2)
    assert probe.echo(1) == 2


def test_each_module_has_its_own_instance_data(probe, build_native, caplog):
    source = Path(__file__).with_name("probe.c")
    other = napi_py.load(build_native(source, shared=True, flags=['-DNAME="other"']))
    for module, name in (probe, "probe"), (other, "other"):
        assert module.whose() == module.Box().whose() == name
        assert module.increment_later(b"x").result() == name
        module.finalizable()
        napi_py.gc.collect()
        assert caplog.messages.pop() == f"finalizer of {name}"
    assert probe.call(other.whose) == "other"
    assert other.call(lambda: probe.whose()) == "probe"


def test_the_file_name_is_a_url(probe_path, tmp_path):
    path = shutil.copy(probe_path, tmp_path / "é #1.node")
    assert napi_py.load(path).file_name() == path.as_uri()


def damaged(original, offset, replacement):
    return original[:offset] + replacement + original[offset + len(replacement) :]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda _: b"", "not a shared library"),
        (lambda _: b"module.exports = {};" * 9, "not a shared library"),
        (lambda _: b"MZ" + bytes(100), "built for Windows"),
        (lambda elf: damaged(elf, 18, b"\x28\0"), r"another architecture \(32-bit ARM, not"),
        (lambda elf: elf[:5000], "truncated"),
        (lambda elf: elf[:100], "truncated"),
    ],
)
def test_a_file_that_cannot_be_opened_is_refused(probe_path, tmp_path, change, reason):
    path = tmp_path / "bad.node"
    path.write_bytes(change(probe_path.read_bytes()))
    with pytest.raises(ImportError, match=reason) as caught:
        napi_py.load(path)
    assert caught.value.path == str(path)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(ModuleNotFoundError, match=r"gone\.node: no such file"):
        napi_py.load(tmp_path / "gone.node")
    with pytest.raises(ImportError, match="not a file"):
        napi_py.load(tmp_path)


@pytest.mark.parametrize(
    ("symbol", "reason"),
    [("uv_run", "libuv"), ("_ZN2v87Isolate10GetCurrentEv", "V8"), ("mine", "symbol: mine$")],
)
def test_an_unresolved_symbol_is_named(build_module, symbol, reason):
    source = f"void {symbol}(void); void f(void) {{ {symbol}(); }} NAPI_MODULE_INIT() {{return 0;}}"
    with pytest.raises(ImportError, match=reason) as caught:
        napi_py.load(build_module(source))
    assert symbol in str(caught.value)


def test_a_library_that_is_no_module_is_refused(probe, build_module):
    with pytest.raises(ImportError, match="it is no Node-API module"):
        napi_py.load(build_module("int answer = 42;"))


def test_an_init_that_throws_is_reported_and_tried_again(build_module):
    path = build_module("""
        NAPI_MODULE_INIT() {
            static int tries;
            if (tries++ == 0) napi_throw_range_error(env, "E_EARLY", "not yet");
            return NULL;
        }""")
    with pytest.raises(ImportError, match="Init threw RangeError: not yet") as caught:
        napi_py.load(path)
    assert caught.value.__cause__.code == "E_EARLY"
    assert napi_py.unshare(napi_py.load(path)) == {}


def test_a_thread_safe_function_from_init_does_not_keep_the_process(build_module, run_python):
    path = build_module("""
        #include <stdio.h>
        static void ignore(napi_env env, napi_value f, void *context, void *data) {}
        static void end(napi_env env, void *data, void *hint) { puts("finalized"); }
        NAPI_MODULE_INIT() {
            static napi_threadsafe_function f;
            napi_create_threadsafe_function(env, 0, 0, exports, 0, 1, 0, end, 0, ignore, &f);
            return NULL;
        }""")
    assert run_python(f"import napi_py; napi_py.load({str(path)!r})", timeout=30) == "finalized\n"


def test_a_thread_that_ends_finishes_its_work_and_runs_its_hooks(probe, caplog):
    def start():
        probe.add_hook()
        probe.increment_later(data, 30)
        probe.count_in_thread(print, 1000)

    data, thread = bytearray(1), threading.Thread(target=start)
    thread.start()
    thread.join()
    assert (data.pop(), caplog.messages) == (1, ["hook"])
    assert (caplog.records[0].name, caplog.records[0].levelno) == ("hilog.probe", logging.WARNING)


def test_a_child_process_gets_new_workers_and_none_of_the_work(probe_path, run_python):
    output = run_python(f"""
        import os, sys, warnings, napi_py
        warnings.simplefilter("ignore")
        probe = napi_py.load({str(probe_path)!r})
        outstanding = probe.increment_later(b"x", 300)
        if os.fork() == 0:
            try:
                outstanding.result()
            except TypeError:
                print("cancelled", probe.increment_later(b"x").result())
            sys.exit()
        os.wait()
        print(outstanding.result())
    """)
    assert output == "cancelled probe\nprobe\n"


class Shapes:
    @staticmethod
    def area(square):
        return [square.sides**2]


def test_a_python_object_stands_in_for_an_arkts_module(probe):
    with napi_py.stand_in("shapes", {"Shapes": Shapes}):
        assert probe.area_in_thread() == 16
        with napi_py.stand_in("shapes", shutil):
            assert probe.load("shapes").which("no such program") is None
        assert probe.load("shapes").Shapes.area({"sides": 3}) == [9]
    with pytest.raises(NotImplementedError, match=r'"shapes".*napi_py\.stand_in'):
        probe.load("shapes")


def test_a_module_loads_another_library(probe, build_module):
    assert probe.load(str(build_module(REGISTERS, "-DNUMBER=3"))).number == 3
