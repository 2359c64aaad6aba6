"""Tells whether the definitions that two interpreters have under one name are the same one.

They are not if one was reloaded, edited, made in a function or made again under the main guard.
Fingerprints are built on `hash`, so they mean something only within this process.
"""

from __future__ import annotations

import enum
import os
import sys
import time
import types
from collections.abc import Callable
from typing import Any, NamedTuple

from .. import _native

MAIN_MODULES = ("__main__", "<fake __main__>", "__mp_main__")
UNKNOWN = 0
#: Unlike those of pytest and of type checkers, these loaders compile a file as it is.
_FAITHFUL_LOADERS = ("SourceFileLoader", "SourcelessFileLoader", "zipimporter", "NoneType")
_PLAIN_TYPES = (bool, int, float, str, bytes)

#: By module: its spec, which a reload replaces, and the fingerprint of its file when first seen.
_sources: dict[str, tuple[object, int]] = {}


class Origin(NamedTuple):
    """Each part may be `UNKNOWN`."""

    line: int
    source: int
    content: int

    def agrees_with(self, other: Origin) -> bool:
        return all(UNKNOWN in pair or pair[0] == pair[1] for pair in zip(self, other, strict=True))


def fingerprint(value: object) -> int:
    """Small enough to need no cell in the heap, and never `UNKNOWN`."""
    return hash(value) % (1 << 48) + 1


def module_name(thing: object) -> str:
    name = str(getattr(thing, "__module__", None))
    return "__main__" if name in MAIN_MODULES else name


def read_source(file: object) -> int:
    if not isinstance(file, str) or not file.endswith(".py"):
        return UNKNOWN
    try:
        with open(file, "rb") as source:
            return fingerprint(source.read())
    except OSError:
        return UNKNOWN


class _ImportClock:
    """A finder that finds nothing. It notes when each module is imported or reloaded."""

    def __init__(self) -> None:
        #: An import that came before this one counts as having just happened.
        self.times = dict.fromkeys(sys.modules.copy(), time.time())
        #: Each is told the name and time of every later import.
        self.listeners: list[Callable[[str, float], None]] = []

    def find_spec(self, name: str, *_: object) -> None:
        now = self.times[name] = time.time()
        for listener in self.listeners.copy():
            listener(name, now)


imports = _ImportClock()
sys.meta_path.insert(0, imports)


def is_edited_since(file: object, moment: float | None) -> bool:
    """It takes both of the file's times: one can be set at will, and a new link moves the other."""
    if moment is None or not isinstance(file, str):
        return False
    try:
        status = os.stat(file)
    except OSError:
        return False
    return min(status.st_mtime, status.st_ctime) > moment


def note_source(module: str, spec: object, source: int) -> None:
    _sources[module] = spec, source


def source_of(thing: object) -> int:
    """The version of the file that defines a function or a class."""
    module = module_name(thing)
    names = getattr(sys.modules.get(getattr(thing, "__module__", module)), "__dict__", {})
    if module not in _sources or _sources[module][0] is not names.get("__spec__"):
        source = read_source(file := names.get("__file__"))
        if source != UNKNOWN and is_edited_since(file, imports.times.get(module)):
            source = fingerprint((source, "an earlier version"))
        note_source(module, names.get("__spec__"), source)
    return _sources[module][1]


def _describe(constant: object) -> object:
    """Where `hash` would take -1 for -2, and 1 for True."""
    if isinstance(constant, types.CodeType):
        return constant.co_code, constant.co_names, _describe(constant.co_consts)
    if isinstance(constant, tuple | frozenset):
        return type(constant)(map(_describe, constant))
    return hex(constant) if type(constant) is int else repr(constant)


def shape_of(cls: Any) -> int:
    """The fields of a named tuple, or the members of an enum."""
    if issubclass(cls, enum.Enum):
        values = {name: member._value_ for name, member in cls.__members__.items()}
        return fingerprint(
            tuple((name, type(v) in _PLAIN_TYPES and _describe(v)) for name, v in values.items())
        )
    return fingerprint(repr(getattr(cls, "_fields", ()))) if issubclass(cls, tuple) else UNKNOWN


def origin_of(thing: Any) -> Origin:
    if isinstance(thing, type):
        return Origin(
            vars(thing).get("__firstlineno__", UNKNOWN), source_of(thing), shape_of(thing)
        )
    layers = [thing]
    while (inner := getattr(layers[-1], "__wrapped__", thing)) not in layers:
        layers.append(inner)
    codes = tuple(layer.__code__ for layer in layers if isinstance(layer, types.FunctionType))
    if not codes:
        return Origin(UNKNOWN, UNKNOWN, UNKNOWN)
    loader = getattr(sys.modules.get(module_name(thing)), "__loader__", None)
    is_faithful = isinstance(loader, type) or type(loader).__name__ in _FAITHFUL_LOADERS
    content = fingerprint(_describe(codes)) if is_faithful else UNKNOWN
    return Origin(codes[-1].co_firstlineno, source_of(thing), content)


def place_of(cls: type) -> int:
    """Its line in a version of a file."""
    line, source, _ = origin_of(cls)
    return source and fingerprint((line, source))


def qualify(name: str, aspect: str, variant: int) -> str:
    """The name itself for the first variant that the process meets, and a longer one for others."""
    if variant == UNKNOWN:
        return name
    first = _native.shared_module(f"napi_py.{aspect}:{name!a}", lambda: variant)
    return name if variant == first else f"{name}#{variant:x}"
