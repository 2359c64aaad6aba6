"""The pytest fixture `load_module`, which fails a test if a native module leaks in it."""

from __future__ import annotations

import collections
import contextlib
import gc
import os
from collections.abc import Callable, Generator, Iterator
from typing import Any

import pytest

import napi_py

_MARKER = "napi_keeps"
_LEAKS = {
    "references": "napi_ref never deleted",
    "sendable_references": "napi_sendable_ref never deleted",
    "async_works": "async work never deleted",
    "threadsafe_functions": "thread-safe function never released",
    "scopes": "handle scope never closed",
}
#: How long the work that a test leaves outstanding may take.
_SETTLING_SECONDS = 2.0
_MOST_COLLECTIONS = 20
_PASSED = pytest.StashKey[bool]()
#: Present while the test's reports are held back, so that a leak can still fail it.
_FOUND = pytest.StashKey[list[str]]()


def _count() -> collections.Counter[str]:
    from . import _native

    module, env = _native.module_stats(), _native.env_stats()
    pythons_own = module.pop("own_references")
    references = env["strong_references"] + env["weak_references"] - pythons_own
    scopes = env["open_scopes"] + env["abandoned_scopes"]
    return collections.Counter(module | {"references": references, "scopes": scopes})


def _count_after_collecting() -> collections.Counter[str]:
    """Finalizers release references, which lets further objects die."""
    from . import _native

    counts, previous = _count(), None
    for _ in range(_MOST_COLLECTIONS):
        gc.collect()
        napi_py.gc.collect()
        _native.loop_run_once(0)
        counts, objects = _count(), napi_py.gc.stats().live_objects
        if (counts, objects) == previous:
            break
        previous = counts, objects
    return counts


class _Watch:
    """What an Init keeps is meant to last, but a scope that it leaves open is a fault."""

    def __init__(self) -> None:
        self._allowed = _count_after_collecting()

    def load(self, path: str | os.PathLike[str]) -> Any:
        before = _count()
        module = napi_py.load(path)
        kept = _count()
        kept.subtract(before)
        del kept["scopes"]
        self._allowed.update(kept)
        return module

    def leaks(self, expected: dict[str, int]) -> list[str]:
        if unknown := expected.keys() - _LEAKS.keys():
            raise TypeError(f"{_MARKER} takes {', '.join(_LEAKS)}, not {', '.join(unknown)}")
        self._allowed.update(expected)
        if self._excess(_count()):
            with contextlib.suppress(napi_py.WaitTimeoutError):  # the counts will show it
                napi_py.run_event_loop(_SETTLING_SECONDS)
        return self._excess(_count_after_collecting())

    def _excess(self, counts: collections.Counter[str]) -> list[str]:
        counts.subtract(self._allowed)
        return [f"{count} x {_LEAKS[name]}" for name, count in counts.items() if count > 0]


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"{_MARKER}({'=0, '.join(_LEAKS)}=0): what a native module may keep"
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    yield
    item.stash[_PASSED] = True


def _fail(leaks: list[str]) -> None:
    pytest.fail("\n  ".join(["the native module leaked:", *leaks]), pytrace=False)


def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    """A leak shows only once the fixtures have ended, when pytest would have reported a pass."""
    if "load_module" not in getattr(item, "fixturenames", ()):
        return None
    from _pytest.runner import runtestprotocol  # as the plug-ins that rerun tests do

    hook = item.ihook
    hook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    leaks = item.stash[_FOUND] = []
    for report in runtestprotocol(item, log=False, nextitem=nextitem):
        if leaks and report.when == "call":
            call = pytest.CallInfo.from_call(lambda: _fail(leaks), "call")
            call.start, call.stop, call.duration = report.start, report.stop, report.duration
            hook.pytest_runtest_logreport(
                report=hook.pytest_runtest_makereport(item=item, call=call)
            )
        else:
            hook.pytest_runtest_logreport(report=report)
    hook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


@pytest.fixture
def load_module(
    request: pytest.FixtureRequest,
) -> Iterator[Callable[[str | os.PathLike[str]], Any]]:
    """`napi_py.load`, which fails the test if it leaks references, work or handle scopes."""
    watch, item = _Watch(), request.node
    yield watch.load
    if not item.stash.get(_PASSED, False):
        return  # its traceback holds whatever the test made
    item.funcargs.clear()  # so do the fixtures that have ended
    marker = item.get_closest_marker(_MARKER)
    leaks = watch.leaks(dict(marker.kwargs) if marker else {})
    if _FOUND in item.stash:
        item.stash[_FOUND].extend(leaks)
    elif leaks:
        _fail(leaks)  # the pass has been reported, so this is an error of the teardown
