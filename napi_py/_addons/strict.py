"""Strict mode for the length of a test."""

from collections.abc import Iterator
from contextlib import contextmanager

from .. import _native

_COLLECTING = 2


class Strict:
    """What the fixture ``napi_strict`` gives."""

    def take(self) -> list[str]:
        """The reports so far. Those that a test has taken do not fail it."""
        return [report.rstrip() for report in iter(_native.strict_take_report, None)]


@contextmanager
def collecting() -> Iterator[Strict]:
    before = _native.strict_set_mode(_COLLECTING)
    try:
        yield Strict()
    finally:
        _native.strict_set_mode(before)
