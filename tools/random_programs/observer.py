"""A script that runs a random program in one tier, and prints all that each call did.

Usage: observer.py PROGRAM TIER TAME_CALLS. Each line is JSON: a function's number, a call's number
and what was seen. A call is announced before it starts, so that a crash can be traced to it.
"""

import contextlib
import importlib.util
import json
import os
import re
import resource
import signal
import sys
import traceback
import warnings
from collections import Counter, deque
from collections.abc import Mapping
from types import FunctionType, ModuleType
from typing import Any

import napi_py
from napi_py import _native

_ADDRESS = re.compile(r"0x[0-9a-f]{6,}")
#: The interpreter gets so long for a call, and the other tiers ten times as long.
_SECONDS = 0.5


_OF_COUNTER = Counter.__init__.__code__, Counter.update.__code__


class TooCostly(BaseException):
    pass


def describe(value: Any, seen: list[object] | None = None, depth: int = 0) -> str:
    """Like `repr`, but it also shows which containers are one, and all of an exception."""
    seen = [] if seen is None else seen

    def parts(*items: object) -> str:
        return f"{type(value).__name__}({', '.join(describe(i, seen, depth + 1) for i in items)})"

    if depth > 6:
        return "..."
    if isinstance(value, MemoryError):
        raise TooCostly
    if isinstance(value, RecursionError):  # The tiers need not reach the same depth.
        return "RecursionError"
    if isinstance(value, BaseException):
        steps = traceback.walk_tb(value.__traceback__)
        codes = [(frame.f_code, line) for frame, line in steps]
        if any(code.co_name == "<genexpr>" for code, _ in codes):  # The manual allows this.
            codes = [(code, line) for code, line in codes if code not in _OF_COUNTER]
        places = [f"{os.path.basename(c.co_filename)}:{c.co_name}:{line}" for c, line in codes]
        causes = value.__cause__, value.__context__, value.__suppress_context__
        return parts(value.args, " ".join(places), *causes)
    if isinstance(value, list | dict | set | deque | napi_py.Sendable):
        for index, other in enumerate(seen):
            if other is value or (
                isinstance(other, napi_py.Sendable) and napi_py.same(other, value)
            ):
                return f"#{index}"
        seen.append(value)
    if isinstance(value, napi_py.Sendable):
        return parts(*(getattr(value, name) for name in getattr(value, "__match_args__", ())))
    if isinstance(value, set) and not all(isinstance(item, int | str) for item in value):
        return parts(*sorted(map(describe, value)))  # Their order may go by address.
    if isinstance(value, Mapping):
        return parts(*value.items())
    if isinstance(value, list | tuple | set | deque | napi_py.SendableArray):
        return parts(*value)
    if isinstance(value, napi_py.Lock):
        return parts(value.locked())
    return hex(value) if type(value) is int and abs(value) > 2**999 else ascii(value)


def observe(program: Any, function: FunctionType, arguments_text: str, patches: list[int]) -> Any:
    program.total = program.Node.made = 0
    arguments = eval(f"({arguments_text},)", vars(program))
    program.TRACE.clear()
    program.LOG.clear()
    program.patch(*patches)
    try:
        result = function(*arguments)
    except Exception as error:
        result = error
    finally:
        program.unpatch()
    seen: list[object] = []
    observed = {
        "result": result,
        "arguments": arguments,
        "trace": list(program.TRACE),
        "log": program.LOG,
        "globals": (program.total, program.Node.made, sys.exception()),
    }
    return {key: _ADDRESS.sub("0x", describe(value, seen)) for key, value in observed.items()}


def helpers_of(program: Any) -> list[FunctionType]:
    classes = program.Node, program.Heavy, program.Fancy
    members = [member for cls in classes for member in vars(cls).values()]
    members += [getattr(m, role, None) for m in members for role in ("fget", "fset", "__func__")]
    members += [program.see, program.twice, program.mix, program.even, program.depth, program.grow]
    functions = [member for member in members if isinstance(member, FunctionType)]
    functions = [f for f in functions if f.__name__ != "__annotate__"]
    return [f for f in functions if f.__code__.co_filename == program.__file__]


def prepare(program: Any, tier: str, tame_calls: int) -> None:
    from napi_py import jit
    from napi_py.jit import _testing

    _native.jit_pause(True)  # Nothing is built unasked, so a seed always does the same.
    if tier == "unprofiled":
        program.FUNCTIONS = [(jit.compile(f), calls) for f, calls in program.FUNCTIONS]
        return
    stepped = []
    for function in [function for function, _ in program.FUNCTIONS] + helpers_of(program):
        with contextlib.suppress(ValueError):  # It stays interpreted.
            _testing.step(function)
            stepped.append(function)
    if tier == "profiled":
        for number, (function, calls) in enumerate(program.FUNCTIONS):
            say(number, 0, None)
            for call in calls[:tame_calls]:
                observe(program, function, *call)
        _testing.build(*stepped)


def is_in_tier(function: FunctionType, tier: str) -> bool:
    from napi_py.jit import _programs

    program = _programs.program_for(function)
    if program is None or tier != "stepped":
        return program is not None and program.is_native
    return any(map(any, _native.jit_profile(program.handle)))


def say(*line: object) -> None:
    print(json.dumps(line), flush=True)


def give_up(*_: object) -> None:
    raise TooCostly


def load(path: str) -> Any:
    specification = importlib.util.spec_from_file_location("program", path)
    assert specification is not None
    assert specification.loader is not None
    program: ModuleType = importlib.util.module_from_spec(specification)
    sys.modules["program"] = program
    vars(program)["describe"] = describe
    specification.loader.exec_module(program)
    return program


def main(path: str, tier: str, tame_calls: str) -> None:
    warnings.simplefilter("ignore")
    if not _native.SANITIZERS:
        with open("/proc/self/statm") as sizes:  # A free-threaded Python starts with a gigabyte.
            limit = int(sizes.read().split()[5]) * resource.getpagesize() + (1 << 30)
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    program = load(path)
    signal.signal(signal.SIGVTALRM, give_up)
    if tier != "off":
        prepare(program, tier, int(tame_calls))
    # All the first calls come first, since the patches of the last may undo native code.
    for turn in range(max(len(calls) for _, calls in program.FUNCTIONS)):
        for number, (function, calls) in enumerate(program.FUNCTIONS):
            if turn < len(calls):
                say(number, turn, None)
                signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS * (1 if tier == "off" else 10))
                try:
                    say(number, turn, observe(program, function, *calls[turn]))
                except (TooCostly, MemoryError):
                    say(number, turn, {"result": "too costly"})
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
                if turn == 0 and tier != "off":
                    say(number, -1, is_in_tier(function, tier))
    napi_py.gc.collect()
    _native.gc_verify()


if __name__ == "__main__":
    main(*sys.argv[1:])
