"""``napi-py compile``: native code for machines that have no C compiler."""

import argparse
import importlib
import os
import sys
from types import FunctionType, ModuleType

from .. import _native
from ..jit import _builds, _cache, _programs, _startup, _stored, _toolchain, _warm_start
from ..jit._emit.unit import Unit
from ..jit._programs import Program


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("modules", nargs="+", metavar="MODULE", help="a name, as for `import`")


def _functions_of(module: ModuleType) -> list[FunctionType]:
    members = list(vars(module).values())
    members += [m for cls in members if isinstance(cls, _native.Class) for m in vars(cls).values()]
    found = (function for member in members for function in _startup.functions_in(member))
    return [each for each in dict.fromkeys(found) if each.__code__.co_filename == module.__file__]


def _build(module: ModuleType, path: str) -> int:
    """It goes by the profiles of earlier runs on this machine, and else by the annotations."""
    for record, _ in _warm_start.records_of(path, ahead_of_time=False):
        Unit(*_stored.profiles_in(record))
    roots = [each for each in map(_programs.program_for, _functions_of(module)) if each]
    profiled = [root for root in roots if root.profile().has_run]
    unit = Unit(roots, Program.profile)
    _builds.adopted.update(profiled or [root for root in roots if not unit.writers[root].reasons])
    if roots:
        _toolchain.Build(unit.text, ahead_of_time=_cache.beside(path)).wait()
        _stored.save(unit, ahead_of_time=True)
    return len(roots)


def run(arguments: argparse.Namespace) -> int:
    _native.jit_prepare()
    _native.jit_mode(_startup.MODES.index(_startup.OFF))
    sys.path.insert(0, os.getcwd())
    for name in arguments.modules:
        try:
            module = importlib.import_module(name)
            if module.__file__ is None or not module.__file__.endswith(".py"):
                raise ImportError("it has no Python source")
            print(f"{name}: {_build(module, module.__file__)} functions compiled")
        except (ImportError, OSError, _toolchain.BuildError) as error:
            print(f"napi-py compile: {name}: {error}", file=sys.stderr)
            return 1
    return 0
