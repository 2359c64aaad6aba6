"""Decides what to build, and loads it. One build runs at a time.

Whatever has no native code is stepped, and so is all that follows a failed guard. So the one sign
that something needs building is that a program's steps keep growing.
"""

from __future__ import annotations

import _thread
import contextlib
import itertools
from collections.abc import Callable, Iterable
from types import FunctionType

from .. import _native
from . import _cache, _entries, _meanings, _mishaps, _programs, _stored, _toolchain
from ._emit.unit import Unit
from ._ir import Op, Unsupported
from ._programs import Profile, Program

#: The steps after which a program is first built. Each build multiplies that.
_FIRST_PATIENCE, _PATIENCE_FACTOR = 3000, 2
#: An exit that is taken so often is no accident.
_FREQUENT = 32
#: With fewer operations than this and no loop, a call from Python would cost more than it saves.
_FEWEST_OPERATIONS = 4
_OPERATIONS = frozenset({Op.GET, Op.SET, Op.SET_BACK, Op.ITEM_BACK, Op.APPLY, Op.CALL})
CALLS_BACK = "it would mostly call back into CPython"

lock = _thread.RLock()
#: Those that calls from Python or from a host lead to.
adopted: set[Program] = set()
#: Those that were, but mostly called back.
turned_away: set[Program] = set()
#: Those that were built with no profile, and may yet be turned away.
_on_trial: set[Program] = set()
#: For each program, the last unit that has its code; and why it has none.
units: dict[Program, Unit] = {}
failures: dict[Program, str] = {}

_handles: dict[Unit, _native.JitHandle] = {}
#: For each program: the steps at which it is next due, and how long it waits after that.
_schedule: dict[Program, tuple[int, int]] = {}
_pending: list[tuple[Unit, _toolchain.Build]] = []
_serials = itertools.count()


def renew_lock() -> None:
    """For the child of a fork, which has lost the thread that may have held it."""
    global lock
    lock = _thread.RLock()


def is_worth_a_call(program: Program) -> bool:
    instructions = program.body.instructions
    operations = sum(each.op in _OPERATIONS for each in instructions if not each.is_exceptional)
    return program.has_loop or program.is_strict or operations >= _FEWEST_OPERATIONS


def enter(program: Program, *, always: bool = False) -> None:
    adopted.add(program)
    try:
        _entries.install(program, takes_python_calls=always or is_worth_a_call(program))
    except Unsupported as error:
        failures[program] = str(error)
    except Exception as error:
        failures[program] = _mishaps.describe(error)


def adopt(function: FunctionType) -> None:
    """Has a hot function stepped from its next call on, which gives it a profile."""
    with lock:
        program = _programs.program_for(function)
        if program is None or program in adopted or _stored.load_for(program):
            return
        if reason := _toolchain.missing_compiler():
            failures[program] = reason
            return
        enter(program)


def insist_on(program: Program) -> None:
    """For a function that the user wants compiled, whether or not that pays."""
    adopted.add(program)
    _on_trial.discard(program)
    if program.refusal == CALLS_BACK:
        program.refusal = ""
        del failures[program]


def _due(*, is_patient: bool = True) -> list[Program]:
    due = []
    for program in list(_programs.known.values()):
        if isinstance(program, Program) and program not in failures:
            is_new = not is_patient and program in adopted and program not in _schedule
            if program.steps >= (0 if is_new else _schedule.get(program, (_FIRST_PATIENCE,))[0]):
                due.append(program)
    return sorted(due, key=lambda program: -program.steps)


def has_work() -> bool:
    return bool(_pending or _due())


def _postpone(program: Program) -> None:
    _, patience = _schedule.get(program, (0, _FIRST_PATIENCE))
    _schedule[program] = program.steps + patience, patience * _PATIENCE_FACTOR


def _frequent_exits(unit: Unit) -> list[int]:
    is_alive, _, taken = _native.jit_health(_handles[unit])
    return [number for number, count in taken.items() if count >= _FREQUENT and is_alive]


def _is_turned_away(program: Program) -> bool:
    """One that Python calls has a second chance, as a compiled caller passes local containers."""
    is_settled = program.is_native and program not in _on_trial
    _on_trial.discard(program)
    if is_settled or program.is_strict or program.is_generated:
        return False
    if not program.has_mostly_called_back():
        return False
    units.pop(program, None)
    if program in adopted:
        adopted.remove(program)
        turned_away.add(program)
        _entries.remove(program.function)
    else:
        _give_up([program], CALLS_BACK)
    return True


def _plan(due: list[Program]) -> Unit | None:
    for program in due:
        _postpone(program)
    due = [program for program in due if not _is_turned_away(program)]
    stale = {unit: None for program in due for unit in _handles if program in unit.writers}
    stale = {unit: None for unit in stale if any(units.get(root) is unit for root in unit.roots)}
    exiting = {unit.exits[number][0].program for unit in stale for number in _frequent_exits(unit)}
    roots = [root for unit in stale for root in unit.roots]
    roots += [each for each in due if each in adopted or (each in units and each not in exiting)]
    roots = [root for root in dict.fromkeys(roots) if root.is_current()]
    unit = Unit(roots, Program.profile)
    if left_out := [each for each in due if each not in unit.writers and each.is_current()]:
        unit = Unit(roots + left_out, Program.profile)
    for old in stale:
        if old.text == unit.text and _native.jit_health(_handles[old])[0]:
            return Unit(unit.roots, Program.profile) if _blame_exits(old) else None
    return unit if unit.roots else None


def _blame_exits(unit: Unit) -> bool:
    """The profile does not show why these are taken, so their instructions get general code."""
    has_blamed = False
    for number in _frequent_exits(unit):
        writer, each, _ = unit.exits[number]
        blamed = set() if each.users & writer.raising else each.users - writer.program.unstable
        writer.program.unstable |= blamed
        has_blamed |= bool(blamed)
    return has_blamed


def start(roots: list[Program], profile_of: Callable[[Program], Profile] = Program.profile) -> None:
    try:
        _start(Unit(roots, profile_of))
    except Exception as error:
        _give_up(roots, _mishaps.describe(error))


def _start_for(due: list[Program]) -> None:
    try:
        if (unit := _plan(due)) is not None:
            _start(unit)
    except Exception as error:
        _give_up(due, _mishaps.describe(error))


def _start(unit: Unit) -> None:
    folders = dict.fromkeys(_cache.beside(root.code.co_filename) for root in unit.roots)
    _pending.append((unit, _toolchain.Build(unit.text, also_in=folders)))
    _native.jit_wake()


def _settle(*, waits: bool) -> None:
    for entry in _pending[:]:
        unit, build = entry
        try:
            path = build.wait() if waits else build.poll()
            handle = None if path is None else unit.load(path)
        except Exception as error:
            _pending.remove(entry)
            is_expected = isinstance(error, _toolchain.BuildError | OSError)
            _give_up(unit.writers, str(error) if is_expected else _mishaps.describe(error))
            continue
        if path is not None:
            _pending.remove(entry)
            _finish_loading(unit, handle)


def _finish_loading(unit: Unit, handle: _native.JitHandle | None) -> None:
    if handle is None:
        _pending.append((unit, _toolchain.Build(f"{unit.text}// {next(_serials)}\n")))
        return
    _handles[unit] = handle
    for program, writer in unit.writers.items():
        program.has_been_guessed |= not writer.met.has_run
        if program not in units or unit.is_exported(program):
            units[program] = unit
        program.is_native = True
        failures.pop(program, None)
        _, patience = _schedule.get(program, (0, _FIRST_PATIENCE))
        _schedule[program] = program.steps + patience, patience
    with contextlib.suppress(Exception):  # the next process will find out for itself
        _stored.save(unit)


def _give_up(programs: Iterable[Program], reason: str) -> None:
    for program in programs:
        failures[program] = reason
        if program not in units:
            program.refusal = reason
            program.is_current()
            if program in adopted:
                _entries.remove(program.function)


def advance() -> None:
    """For the compiler's thread."""
    if lock.acquire(blocking=False):
        try:
            _settle(waits=False)
            if not _pending:
                _start_for(_due())
        finally:
            lock.release()


def load_ready() -> None:
    with lock:
        _settle(waits=False)


def finish_pending() -> None:
    with lock:
        while _pending:
            _settle(waits=True)


def finish() -> None:
    with lock:
        finish_pending()
        due = _due(is_patient=False)
        _start_for(due)
        finish_pending()
        _on_trial.update(program for program in due if observe_if_guessed(program))


def observe_if_guessed(program: Program) -> bool:
    """Code that was built with no profile is slower, so the program is stepped until it is due."""
    is_guessed = program in units and program.steps == 0 and program.stored is None
    if is_guessed and _toolchain.missing_compiler() is None:
        _native.jit_observe(program.handle, _schedule[program][0])
    return is_guessed


def is_building(program: Program) -> bool:
    return any(program in unit.writers for unit, _ in _pending)


def is_alive(unit: Unit) -> bool:
    return _native.jit_health(_handles[unit])[0]


def dead_units() -> list[Unit]:
    """Those that still keep their constants."""
    return [unit for unit in _handles if not is_alive(unit) and unit.pins]


def cancel() -> None:
    for _, build in _pending:
        build.cancel()


def forget() -> bool:
    """Drops all compiled code and what it holds. False if some is running, and so has been kept."""
    _native.jit_pause(True)
    try:
        with lock:
            if has_forgotten := _entries.remove_all():
                cancel()
                _mishaps.forget()
                _meanings.forget()
                for table in (
                    adopted,
                    turned_away,
                    _on_trial,
                    units,
                    failures,
                    _handles,
                    _schedule,
                    _pending,
                    _programs.known,
                ):
                    table.clear()
            return has_forgotten
    finally:
        _native.jit_pause(False)
