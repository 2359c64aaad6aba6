"""Python objects that answer ``napi_load_module`` in place of ArkTS modules."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Self

from .. import _native
from .values import members_of

_open: list[stand_in] = []


class stand_in:
    """Makes ``napi_load_module(path)`` give the public members of `module`, on every thread.

    `module` is a mapping, a Python module, a class or an instance. It stands in until
    :meth:`close` is called or its ``with`` block ends. The newest for a path wins.
    """

    __module__ = "napi_py"

    def __init__(self, path: str, module: object) -> None:
        self._path, self._module = os.fsencode(path), module
        _open.append(self)

    def close(self) -> None:
        """Ends it. Later calls do nothing."""
        if self in _open:
            _open.remove(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def resolve(path: bytes) -> object:
    """For the extension: what to pass for a path, or None."""
    for entry in _open[::-1]:
        if entry._path == path:
            module = entry._module
            return module if isinstance(module, Mapping | _native.Proxy) else members_of(module)
    return None


_native.add_resolver()
