"""Finds hot functions: by sampling the stacks, and from the frames that use shared objects most."""

from __future__ import annotations

import sys
from types import CodeType, FunctionType
from typing import Any

from .. import _native
from . import _mishaps, _startup

#: A function is hot once it has been seen so often. A frame under the topmost counts for less.
_HOT, _ON_TOP, _BELOW = 4, 2, 1
_SAMPLED_FRAMES = 8
#: So many visits in a row may find nothing, each twice as late as the last.
_IDLE_VISITS = 3
_MOST_SCORES = 4096
_VISITS_PER_RELEASE = 64

#: By the address of a code, which each holds. The score is None once it has been dealt with.
_scores: dict[int, tuple[CodeType, int | None]] = {}
_visits = _idle_visits = 0


def named(namespace: dict[str, Any], qualname: str) -> tuple[object, list[FunctionType]]:
    """The class that a qualified name leads through, if any, and the functions that it means."""
    owner, member = None, namespace.get(qualname)
    if member is None:
        first, *rest = qualname.split(".")
        member = namespace.get(first)
        for part in rest:
            owner, member = member, vars(member).get(part) if isinstance(member, type) else None
    functions = list(_startup.functions_in(member))
    for function in functions:  # which grows, for decorators
        if len(functions) < _SAMPLED_FRAMES:
            functions += _startup.functions_in(vars(function).get("__wrapped__"))
    return owner, functions


def _function_of(
    code: CodeType, namespace: dict[str, Any], uses_shared: bool
) -> FunctionType | None:
    for root in list(_startup.roots.values()):
        if root is not None and (function := root()) is not None and function.__code__ is code:
            return function  # type: ignore[no-any-return]
    owner, functions = named(namespace, code.co_qualname)
    for function in functions:
        is_wanted = isinstance(owner, _native.Class) or "__sendable_env__" in vars(function)
        if function.__code__ is code and (is_wanted or uses_shared):
            return function
    if "<locals>" in code.co_qualname and uses_shared:
        return _method_of_local_class(code)
    return None


def _method_of_local_class(code: CodeType) -> FunctionType | None:
    for cls in _startup.record_classes():
        for function in _startup.functions_in(vars(cls).get(code.co_name)):
            if function.__code__ is code:
                return function
    return None


def _count(code: CodeType, namespace: dict[str, Any], points: int, uses_shared: bool) -> bool:
    """Tells whether the code may yet turn out hot."""
    if _startup.is_ours(namespace):
        return False
    _, score = _scores.get(id(code), (code, 0))
    function = None if score is None else _function_of(code, namespace, uses_shared)
    if score is None or function is None:
        return False
    if len(_scores) > _MOST_SCORES:
        _scores.clear()
    _scores[id(code)] = code, score + points if score + points < _HOT else None
    if score + points >= _HOT:
        try:
            with _quickly():
                _startup.builds().adopt(function)
        except Exception as error:
            _mishaps.note(error, [function])
    return True


def adopt_sighted() -> bool:
    found = False
    sighted = _startup.sightings[:]
    del _startup.sightings[: len(sighted)]
    is_innermost = True
    for code, namespace, depth in sighted:
        is_innermost |= depth == 0
        found |= _count(code, namespace, _ON_TOP if is_innermost else _BELOW, is_innermost)
        # A comprehension is part of its function.
        is_innermost &= code.co_name.startswith("<") or _startup.is_ours(namespace)
    return found


def _sample() -> bool:
    found = False
    for stack in _native.jit_sample_stacks(_SAMPLED_FRAMES):
        # A thread that is inside napi_py is waiting.
        if stack and not _startup.is_ours(stack[0][1]):
            for code, namespace in stack:
                found |= _count(code, namespace, _BELOW, False)
    return found


class _quickly:
    """A thread gets the GIL back only some milliseconds after each system call, as in an import."""

    INTERVAL = 0.0002

    def __enter__(self) -> None:
        self.usual = sys.getswitchinterval()
        sys.setswitchinterval(min(self.INTERVAL, self.usual))
        self.ours = sys.getswitchinterval()

    def __exit__(self, *_: object) -> None:
        if sys.getswitchinterval() == self.ours:
            sys.setswitchinterval(self.usual + 1e-7)  # which is rounded down to microseconds


def visit() -> int:
    global _visits, _idle_visits
    is_busy = adopt_sighted() | _sample()
    if (warm_start := _startup.loaded("_warm_start")) and warm_start.waiting:
        with _quickly():
            warm_start.load_waiting()
    if (builds := _startup.loaded("_builds")) and builds.has_work():
        with _quickly():
            builds.advance()
        is_busy = True
    _idle_visits = 0 if is_busy else _idle_visits + 1
    _visits += 1
    if _idle_visits == _IDLE_VISITS or _visits % _VISITS_PER_RELEASE == 0:
        _startup.release_leftovers(patience=0)
    return 1 << _idle_visits if _idle_visits <= _IDLE_VISITS else 0


def forget() -> None:
    _startup.sightings.clear()
    _scores.clear()
