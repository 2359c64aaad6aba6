"""Makes every test a leak test and a check of the heap, and scales the suite for GC stress.

With ``ARK_GC_STRESS=1`` every allocation collects and verifies the heap. A bulky test takes its
sizes from the `scale` fixture, or is marked `bulky` and then skipped.
"""

import gc
import os
import subprocess
import sys
import textwrap

import pytest

STRESS = os.environ.get("ARK_GC_STRESS", "0") not in ("", "0")
# Classes, interned keys and built-in prototypes are made on first use, and stay.
LASTING_OBJECTS = 500


def pytest_configure(config):
    config.addinivalue_line("markers", "bulky: too slow when every allocation collects")
    config.addinivalue_line("markers", "keeps_objects: leaves many objects alive on purpose")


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


def _live_objects(native):
    native.gc_collect()
    return native.gc_stats()[1]


@pytest.fixture(autouse=True)
def _sound_heap(request):
    native = sys.modules.get("napi_py._native")
    if native is None:
        yield
        return
    objects, before = _live_objects(native), native.env_stats()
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
    if request.node.get_closest_marker("keeps_objects"):
        return
    if _live_objects(native) > objects + LASTING_OBJECTS:
        request.node.funcargs.clear()
        gc.collect()
        native.gc_collect()  # runs the finalizers, which may release more
        assert _live_objects(native) <= objects + LASTING_OBJECTS, "the test leaked heap objects"
