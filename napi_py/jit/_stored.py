"""Profiles on disk. From one, the next process writes the same C, and so finds it built.

A profile is only a guess, which the code guards. So one that no longer fits does no harm.
"""

from __future__ import annotations

import marshal
import sys
from typing import TYPE_CHECKING, Any

from .. import _native
from . import _builds, _cache, _detection, _meanings, _programs, _sorts, _warm_start
from ._entries import original_code
from ._programs import Profile, Program, Seen

if TYPE_CHECKING:
    from ._emit.unit import Unit

#: A function's module, its qualified name and its first line.
Name = tuple[str, str, int]

#: The records that have been loaded or saved.
_used: set[bytes] = set()


def _name_of(program: Program) -> Name:
    function = program.function
    return str(function.__module__), function.__qualname__, program.code.co_firstlineno


def _described(unit: Unit, profile: Profile) -> tuple[object, ...]:
    seen = [(*each[:4], min(each.python_count, 1), bool(each.needs_roots)) for each in profile.seen]
    receivers = [sorted(map(unit.name_of, each)) for each in profile.receivers]
    return seen, receivers, sorted(profile.unstable), profile.is_partial


def save(unit: Unit, *, ahead_of_time: bool = False) -> None:
    """In the file of each root's module. `_warm_start` reads the first two parts."""
    roots = [(_name_of(root), root.has_loop, root in _builds.adopted) for root in unit.roots]
    profiles = {_name_of(p): _described(unit, writer.met) for p, writer in unit.writers.items()}
    if any(root.is_generated or "<locals>" in root.code.co_qualname for root in unit.roots):
        return
    record = marshal.dumps((_native.BUILD_ID, roots, marshal.dumps(profiles, 2)), 2)
    if record in _used and not ahead_of_time:
        return
    _used.add(record)
    first_roots = {root.code.co_filename: root for root in sorted(unit.roots, key=_name_of)}
    for path, root in first_roots.items():
        _cache.write_profile(path, root.code.co_qualname, record, ahead_of_time=ahead_of_time)


def _program_named(name: Name) -> Program | None:
    module, qualname, line = name
    _, functions = _detection.named(getattr(sys.modules.get(module), "__dict__", {}), qualname)
    found = (each for each in functions if original_code(each).co_firstlineno == line)
    return _programs.program_for(next(found, None))


def _receiver_named(sort: int, module: str, qualname: str) -> _meanings.Receiver | None:
    subject: Any = sys.modules.get(module)
    for part in filter(None, qualname.split(".")):
        subject = getattr(subject, "__dict__", {}).get(part)
    if not module:
        return _meanings.receiver_like(sort, None)
    if sort != _sorts.FOREIGN:
        return _meanings.instances_of(subject)
    return None if subject is None else _meanings.receiver_like(sort, subject)


def profiles_in(record: bytes) -> tuple[list[Program], Any]:
    """The roots that can be found, and a function that gives any program's profile."""
    _, names, packed = marshal.loads(record)
    described = marshal.loads(packed)

    def profile_of(program: Program) -> Profile:
        seen, receivers, unstable, is_partial = described.get(_name_of(program), ((),) * 4)
        if len(seen) != len(program.sites):
            return program.profile()
        found = [[r for name in each if (r := _receiver_named(*name))] for each in receivers]
        profile = Profile(list(map(Seen._make, seen)), found, frozenset(unstable), is_partial)
        program.take_up(profile)
        return profile

    return [root for name, _, _ in names if (root := _program_named(name))], profile_of


def load(record: bytes) -> None:
    """Loads the code if it is in the cache, and otherwise starts to build it."""
    with _builds.lock:
        if record in _used:
            return
        _used.add(record)
        roots, profile_of = profiles_in(record)
        if roots := [root for root in roots if root.is_current()]:
            _builds.start(roots, profile_of)
            _builds.load_ready()
        entered = {name for name, _, is_entered in marshal.loads(record)[1] if is_entered}
        for root in roots:
            if _name_of(root) in entered and not root.refusal:
                _builds.enter(root)


def load_for(program: Program) -> bool:
    """Tells whether that has adopted it."""
    for record, roots in _warm_start.records_of(program.code.co_filename):
        if any(name == _name_of(program) for name, _, _ in roots):
            load(record)
    return program in _builds.adopted
