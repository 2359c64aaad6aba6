"""What only a loaded addon of Node.js gets. tests/c/node_dialect.c has the rest."""

import signal
import threading
from pathlib import Path

import pytest

import napi_py

SOURCE = Path(__file__).with_name("node_addon.c")


@pytest.fixture(scope="session")
def addon_path(build_native):
    return build_native(SOURCE, shared=True, link=False)


@pytest.fixture(scope="session")
def addon(addon_path):
    return napi_py.load(addon_path)


@pytest.fixture(scope="session")
def addon_10(build_native):
    return napi_py.load(build_native(SOURCE, shared=True, link=False, flags=["-DNAPI_VERSION=10"]))


def test_an_addon_gets_the_refusals_and_texts_of_node(addon, addon_10):
    refusals = {
        "no receiver": "Invalid argument",
        "no name": "Invalid argument",
        "numeric code": "A string was expected",
        "not wrapped": "Invalid argument",
        "second throw": "An exception is pending",
        "reference to a number": "Invalid argument",
    }
    assert napi_py.unshare(addon.refusals(addon.same)) == refusals
    refusals["reference to a number"] = "ok"
    assert napi_py.unshare(addon_10.refusals(addon_10.same)) == refusals


def test_a_function_keeps_its_identity_through_python(addon):
    js = napi_py.global_object()
    holder = js.Object.assign({}, {"f": addon.same})
    assert addon.same(holder.f, addon.same)
    assert addon.same(js.Object, js.Object.prototype.constructor)
    assert addon.same(js.Object, holder.constructor)
    assert not addon.same(holder.f, addon.call)
    assert list(js.Object.keys(js.Object.assign(holder, {"g": js.Object.keys}))) == ["f", "g"]
    assert addon.same(holder.g, js.Object.keys)


def test_a_method_of_a_class_stays_bound_to_its_instance(addon):
    assert addon.call(napi_py.global_object().Array(1, 2).pop) == 2


def test_native_code_on_our_threads_blocks_the_signals_that_the_program_does(
    addon_path, run_python
):
    output = run_python(f"""
        import signal, napi_py
        signal.pthread_sigmask(signal.SIG_SETMASK, [signal.SIGUSR1])
        napi_py.load({str(addon_path)!r}).signals(napi_py.SendableMap())
        napi_py.run_event_loop()
        napi_py.gc.collect()
    """)
    blocked = int(signal.SIGUSR1)
    assert sorted(output.splitlines()) == [f"finalizer blocks {blocked}", f"work blocks {blocked}"]


def test_a_daemon_thread_runs_its_own_cleanup_hooks(addon):
    thread = threading.Thread(target=lambda: addon.hook(), daemon=True)
    thread.start()
    thread.join()
    assert addon.where_hook_ran() == "on its thread"


@pytest.mark.parametrize(
    ("symbol", "hint"),
    [("uv_hrtime", r"only libuv's helpers.*LD_PRELOAD=libuv"), ("uv_default_loop", "event loop")],
)
def test_the_error_says_whether_preloading_libuv_helps(build_module, symbol, hint):
    source = f"void {symbol}(void); NAPI_MODULE_INIT() {{ {symbol}(); return 0; }}"
    with pytest.raises(ImportError, match=hint):
        napi_py.load(build_module(source))
