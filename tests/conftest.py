"""Makes every test a leak test and a check of the heap, and scales the suite for GC stress.

With ``ARK_GC_STRESS=1`` every allocation collects and verifies the heap, and with
``ARK_GC_STRESS=marking`` each advances a marking that is then checked. A bulky test takes its
sizes from the `scale` fixture, or is marked `bulky` and then skipped.
"""

import gc
import os
import subprocess
import sys
import tempfile
import textwrap
import tracemalloc

import hypothesis
import pytest

import heap_leaks

STRESS = os.environ.get("ARK_GC_STRESS", "0") not in ("", "0")

# No test finds code that an earlier run has built, or leaves any in the user's cache.
_cache = tempfile.TemporaryDirectory(prefix="napi-py-tests-")
os.environ["NAPI_PY_CACHE"] = _cache.name

# The same examples in every run, and no verdict that depends on how busy the machine is.
hypothesis.settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("repeatable")


def pytest_configure(config):
    config.addinivalue_line("markers", "bulky: too slow when every allocation collects")
    config.addinivalue_line(
        "markers", "keeps_objects({class name: count}): what it leaves alive; bare, anything"
    )


def pytest_collection_finish():
    # Otherwise each of Python's full collections would search all that pytest has gathered.
    gc.collect()
    gc.freeze()


def pytest_runtest_setup(item):
    if STRESS and item.get_closest_marker("bulky"):
        pytest.skip("too slow under ARK_GC_STRESS")


@pytest.fixture(scope="session")
def scale():
    """`scale(n)` is `n`, but at most `stressed` when every allocation collects."""
    return lambda count, stressed=20: min(count, stressed) if STRESS else count


@pytest.fixture
def run_python(tmp_path):
    """Runs source as a script in a new process, which must succeed silently; gives its output."""

    def run(source, *, timeout=120):
        script = tmp_path / "script.py"
        script.write_text(textwrap.dedent(source))
        result = subprocess.run(
            [sys.executable, script], capture_output=True, text=True, timeout=timeout, cwd=tmp_path
        )
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return run


@pytest.fixture
def traced_peak():
    """Starts tracemalloc, and gives a function for its peak. The compiler would add to that."""
    from napi_py import _native

    _native.jit_prepare()
    mode = _native.jit_mode()
    _native.jit_mode(0)
    _native.jit_pause(True)
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    _native.jit_mode(mode)
    _native.jit_pause(False)


def _forget_compiled_code():
    """Compiled functions and their constants last. False if they must, as in the eager mode."""
    from napi_py.jit import _detection, _startup

    if _startup.mode() == _startup.EAGER:
        return False
    _detection.forget()
    if "napi_py.jit._builds" not in sys.modules:
        return True
    from napi_py.jit import _builds

    return _builds.forget()


@pytest.fixture(autouse=True)
def _sound_heap(request):
    native = sys.modules.get("napi_py._native")
    if native is None:
        yield
        return
    census, before = heap_leaks.take_census(), native.env_stats()
    failures = request.session.testsfailed
    yield
    native.gc_set_limit(0)
    native.gc_fail_allocation(0)
    native.gc_verify()
    if request.session.testsfailed != failures:
        return  # its traceback holds whatever the test made
    after = native.env_stats()
    for counter in ("local_handles", "open_scopes"):
        assert after[counter] <= before[counter], f"the test left {counter} in the thread's env"
    request.node.funcargs.clear()  # the other fixtures have ended, but this holds their values
    marker = request.node.get_closest_marker("keeps_objects")
    if not _forget_compiled_code() or (marker and not marker.args):
        return
    leaks = heap_leaks.leaks_since(census, marker.args[0] if marker else {})
    assert not leaks, f"the test leaked heap objects: {leaks}"
