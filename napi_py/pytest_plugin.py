"""The fixtures `load_module` and `napi_strict`, which fail a test for a native module's bugs.

Every pytest run on the machine imports this, related or not. So it works with old releases of
pytest and pluggy, and loads nothing of the runtime until a test asks for a fixture.
"""

from __future__ import annotations

import os
import textwrap
from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from ._addons.strict import Strict

_MARKER = "napi_keeps"
_LEAKS = {
    "references": "napi_ref never deleted",
    "sendable_references": "napi_sendable_ref never deleted",
    "async_works": "async work never deleted",
    "threadsafe_functions": "thread-safe function never released",
    "scopes": "handle scope never closed",
}


class _Verdict:
    """What the fixtures have found in one run of a test."""

    def __init__(self, is_awaited: bool = False) -> None:
        #: Whether the test's reports are held back, so that a finding can still fail it.
        self.is_awaited = is_awaited
        self.has_passed = False
        self.findings: list[str] = []

    @staticmethod
    def of(item: pytest.Item) -> _Verdict | None:
        return getattr(item, "_napi_verdict", None)  # pytest 6 has no stash

    def attach(self, item: pytest.Item) -> _Verdict:
        vars(item)["_napi_verdict"] = self
        return self

    def add(self, title: str, entries: list[str]) -> None:
        if entries:
            self.findings.append("\n".join([title, textwrap.indent("\n".join(entries), "  ")]))

    def fail(self) -> None:
        pytest.fail("\n".join(self.findings), pytrace=False)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"{_MARKER}({'=0, '.join(_LEAKS)}=0): what a native module may keep"
    )
    if os.environ.get("ARK_STRICT") == "1":
        config.addinivalue_line("usefixtures", "napi_strict")


@pytest.hookimpl(hookwrapper=True)  # pluggy 1.0 has no other sort of wrapper
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, None]:
    outcome = yield
    if verdict := _Verdict.of(item):
        verdict.has_passed = outcome.excinfo is None


def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    """A leak shows only once the fixtures have ended, when pytest would have reported a pass."""
    if "napi_strict" not in getattr(item, "fixturenames", ()):
        return None
    from _pytest.runner import CallInfo, runtestprotocol  # as the plug-ins that rerun tests do

    hook, verdict = item.ihook, _Verdict(is_awaited=True).attach(item)
    hook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for report in runtestprotocol(item, log=False, nextitem=nextitem):
        if verdict.findings and verdict.has_passed and report.when == "call":
            call = CallInfo.from_call(verdict.fail, "call")
            call.duration = report.duration
            call.start, call.stop = (getattr(report, end, call.stop) for end in ("start", "stop"))
            report = hook.pytest_runtest_makereport(item=item, call=call)
        elif verdict.findings and report.failed:  # they may be why
            report.sections.append(("napi_py", "\n".join(verdict.findings)))
        hook.pytest_runtest_logreport(report=report)
    hook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


@pytest.fixture
def napi_strict(request: pytest.FixtureRequest) -> Iterator[Strict]:
    """Strict mode, which fails the test if native code does what a device would punish."""
    from ._addons.strict import collecting

    verdict = _Verdict.of(request.node)
    if verdict is None or not verdict.is_awaited:
        verdict = _Verdict().attach(request.node)
    with collecting() as strict:
        yield strict
    verdict.add("the native module would fail on a device:", strict.take())
    if verdict.findings and verdict.has_passed and not verdict.is_awaited:
        verdict.fail()  # the pass has been reported, so this is an error of the teardown


@pytest.fixture
def load_module(
    request: pytest.FixtureRequest, napi_strict: Strict
) -> Iterator[Callable[[str | os.PathLike[str]], Any]]:
    """`napi_py.load` in strict mode. It also fails the test for leaks and unsettled promises."""
    from ._addons.leak_watch import LeakWatch

    watch, item = LeakWatch(), request.node
    yield watch.load
    verdict = _Verdict.of(item)
    if verdict is None or not verdict.has_passed:
        return  # its traceback holds whatever the test made
    item.funcargs.clear()  # so do the fixtures that have ended
    marker = item.get_closest_marker(_MARKER)
    expected = marker.kwargs if marker else {}
    if unknown := expected.keys() - _LEAKS.keys():
        raise TypeError(f"{_MARKER} takes {', '.join(_LEAKS)}, not {', '.join(unknown)}")
    leaks = watch.leaks(expected)
    verdict.add("the native module leaked:", [f"{n} x {_LEAKS[name]}" for name, n in leaks.items()])
