"""What the extension calls. Every program imports this, so it loads the rest on need."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, MethodType
from typing import Any

from .. import _native

MODES = OFF, AUTO, EAGER = "off", "auto", "eager"


#: The extension's own `notes`, in python/jit/notice.c.
roots: dict[int | None, Any] = {}
sightings: list[tuple[CodeType, dict[str, Any], int]] = []


def mode() -> str:
    return MODES[_native.jit_mode()]


def is_on() -> bool:
    return mode() != OFF


def prepare(known_roots: Any, known_sightings: Any) -> None:
    global roots, sightings
    roots, sightings = known_roots, known_sightings
    wanted = os.environ.get("NAPI_PY_JIT") or AUTO
    if wanted not in MODES:
        raise ValueError(f"NAPI_PY_JIT is {wanted!r}, but it must be auto, off or eager")
    _native.jit_mode(MODES.index(wanted))
    if wanted != OFF:
        import atexit

        atexit.register(_finish)
        os.register_at_fork(before=_pause, after_in_parent=_go_on, after_in_child=_go_on_in_child)


def _pause() -> None:
    _native.jit_pause(True)


def _go_on() -> None:
    _native.jit_pause(False)


def _go_on_in_child() -> None:
    if module := loaded("_builds"):
        module.renew_lock()
    _go_on()


def _finish() -> None:
    _native.jit_mode(MODES.index(OFF), True)
    _pause()
    # What the compiler holds would keep the program's globals from being finalized.
    if module := loaded("_builds"):
        module.cancel()
        module.forget()
    elif module := loaded("_entries"):
        module.remove_all()
    if type(getattr(sys, "last_value", None)) is KeyboardInterrupt and not hasattr(sys, "ps1"):
        _end_by_signal()


def _end_by_signal() -> None:
    """CPython goes by the last text that `exec` ran, and importing the compiler runs some."""
    import contextlib

    with contextlib.suppress(KeyboardInterrupt):
        exec("raise KeyboardInterrupt")


def loaded(name: str) -> Any:
    module = sys.modules.get(f"{__package__}.{name}")
    return None if module is None or getattr(module.__spec__, "_initializing", False) else module


def builds() -> Any:
    from . import _builds

    return _builds


def functions_in(member: object) -> Iterator[FunctionType]:
    """The Python functions behind a function, a method or a property."""
    if type(member) is FunctionType:
        yield member
    elif type(member) is property:
        for part in member.fget, member.fset:
            yield from functions_in(part)
    elif type(member) in (staticmethod, classmethod, MethodType):
        yield from functions_in(getattr(member, "__func__", None))


def subclasses_of(cls: type) -> list[Any]:
    return type.__subclasses__(cls)


def record_classes() -> list[type]:
    classes: list[type] = [_native.Record]
    for cls in classes:  # which grows
        classes += subclasses_of(cls)
    return classes


def is_ours(namespace: dict[str, Any]) -> bool:
    return str(namespace.get("__name__")).partition(".")[0] == "napi_py"


def _noting(error: Exception, functions: Iterable[FunctionType] | None = None) -> None:
    from . import _mishaps

    _mishaps.note(error, functions)


def note_definitions(members: Iterable[object]) -> None:
    """For the members of a Sendable class, and for sendable functions."""
    if mode() == EAGER:
        for member in members:
            for function in functions_in(member):
                if not is_ours(function.__globals__):
                    from . import _requests

                    _requests.compile_at_first_call(function)


def note_root(function: FunctionType) -> None:
    """Before the first call of a function by a pool or a host."""
    import weakref

    key, forget = id(function), roots.pop  # the global is gone at exit
    roots[key] = weakref.ref(function, lambda _: forget(key, None))
    if mode() == EAGER:
        note_definitions([function])
    else:
        try:
            from . import _warm_start

            _warm_start.start_module(function.__globals__)
        except Exception as error:
            _noting(error)


def start_from_cache() -> None:
    try:
        from . import _warm_start

        _warm_start.start_all()
    except Exception as error:
        _noting(error)


def release_leftovers(patience: float = 1.0) -> None:
    """Waits so many seconds for the compiler's lock, which its thread takes now and then."""
    if loaded("_builds") and is_on():
        from . import _leftovers

        _leftovers.release(patience)


def visit() -> int:
    """For the compiler's thread. Gives the naps until its next visit, or 0 for none."""
    try:
        from . import _detection

        return _detection.visit()
    except Exception as error:
        _noting(error)
        return 0


def is_monitored() -> bool:
    monitoring: Any = getattr(sys, "monitoring")  # noqa: B009 (Python 3.11 has none)
    return any(monitoring.get_tool(tool) is not None for tool in range(6))
