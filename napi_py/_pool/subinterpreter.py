"""Starts a worker in a sub-interpreter that sees the modules which its parent sees."""

from __future__ import annotations

import functools
import importlib.machinery
import importlib.util
import io
import marshal
import os
import sys
import threading
import types
from typing import Any

from .. import _native
from .._containers.maps import ConcurrentMap
from .._core import origins
from .._core.origins import MAIN_MODULES
from .._sync.shared_module import shared_module
from .relay import Relay, forwarding, listening
from .versions import ImportTimes, VersionGuard, publishing_imports
from .worker import Seat, Worker

_BOOTSTRAP = """
import sys
sys.path[:] = {path!r}
import {module}
{module}.enter()
"""
#: The name under which a worker runs the main script, as in `multiprocessing`.
_WORKER_MAIN = "__mp_main__"

#: In a worker's interpreter: its stand-in for the parent's main module.
_main: _LazyMain | None = None


def _launches() -> ConcurrentMap[int, tuple[Seat, Relay, bytes, ImportTimes]]:
    return shared_module("napi_py.pool.launches", ConcurrentMap)


def supervise(seat: Seat, surroundings: bytes) -> None:
    """As `Worker.supervise`, in an interpreter that lasts as long as this call."""
    _native.admit_native_threads()  # for sendable functions that only a worker defines
    interpreter = importlib.import_module("concurrent.interpreters").create()
    try:
        # The package must be found even if its folder has since left the path.
        home = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
        path = [*(str(entry) for entry in sys.path if isinstance(entry, str)), home]
        with listening(f"{seat.name}-relay") as relay, publishing_imports() as times:
            _launches()[interpreter.id] = seat, relay, surroundings, times
            interpreter.exec(_BOOTSTRAP.format(path=path, module=__name__))
    finally:
        _launches().pop(interpreter.id, None)
        interpreter.close()


def describe_surroundings() -> bytes:
    """What `enter` needs to know of this interpreter."""
    files = {
        name: (spec.origin if spec.has_location else None, _folders(spec))
        for name, module in sys.modules.copy().items()
        if name.partition(".")[0] not in sys.stdlib_module_names
        and isinstance(spec := _spec_of(module), importlib.machinery.ModuleSpec)
        and (spec.has_location or _folders(spec))
    }
    names = vars(sys.modules["__main__"])
    main = {name: names[name] for name in ("__file__", "__package__") if names.get(name)}
    argv, depth = list(map(str, sys.argv)), sys.getrecursionlimit()
    return marshal.dumps((argv, depth, files, main, *_main_script()))


def _spec_of(module: object) -> object:
    """Without waking a module that loads lazily."""
    is_module = issubclass(type(module), types.ModuleType)
    return object.__getattribute__(module, "__dict__").get("__spec__") if is_module else None


def _folders(spec: importlib.machinery.ModuleSpec) -> list[str] | None:
    folders = spec.submodule_search_locations
    return [str(folder) for folder in folders] if isinstance(folders, list) else None


def _main_script() -> tuple[types.CodeType | None, int]:
    """The main module's code and its version. No code if it was typed in or cannot be read."""
    if _main is not None:
        return _main.code, _main.source
    return (None, origins.UNKNOWN) if hasattr(sys, "ps1") else _read_once(sys.modules["__main__"])


@functools.lru_cache(maxsize=1)
def _read_once(main: types.ModuleType) -> tuple[types.CodeType | None, int]:
    return _read_main(main), origins.read_source(getattr(main, "__file__", None))


def _read_main(main: types.ModuleType) -> types.CodeType | None:
    spec, file = getattr(main, "__spec__", None), getattr(main, "__file__", None)
    try:
        if spec is not None and hasattr(spec.loader, "get_code"):
            code: types.CodeType | None = spec.loader.get_code(spec.name)
            return code
        if file is not None and os.path.isfile(file):
            with open(file, "rb") as script:
                return compile(script.read(), file, "exec", dont_inherit=True)
        if sys.argv[:1] == ["-c"]:
            return compile(_command_source(), "<string>", "exec", dont_inherit=True)
    except (OSError, ImportError, SyntaxError, ValueError):
        pass
    return None


def _command_source() -> str:
    import textwrap

    word = sys.orig_argv[-len(sys.argv) :][0]
    return textwrap.dedent(word.partition("c")[2] if word.startswith("-") else word)


def is_loading_main() -> bool:
    return _main is not None and _main.loading


def enter() -> None:
    """The first call in a worker's interpreter."""
    global _main
    seat, relay, surroundings, times = _launches()[_native.interpreter_id()]
    sys.path.pop()
    sys.argv[:], depth, files, main_names, code, source = marshal.loads(surroundings)
    sys.setrecursionlimit(depth)
    sys.meta_path.append(_ParentsModules(files))
    sys.meta_path.insert(0, guard := VersionGuard(times))
    _main = _LazyMain(code, source, main_names)
    if isinstance(sys.stdout, io.TextIOWrapper):  # or what tasks print would wait for the shutdown
        sys.stdout.reconfigure(line_buffering=True)
    with forwarding(relay):
        Worker(seat, guard.check).supervise()


class _ParentsModules:
    """Finds what the parent loaded from outside `sys.path`, as pytest and plugin systems do."""

    def __init__(self, files: dict[str, tuple[str | None, list[str] | None]]) -> None:
        self._files = files

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        file, folders = self._files.get(name, (None, None))
        if file is not None:
            return importlib.util.spec_from_file_location(
                name, file, submodule_search_locations=folders
            )
        if folders is None and not any(known.startswith(f"{name}.") for known in self._files):
            return None
        spec = importlib.machinery.ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = folders or []
        return spec


class _LazyMain:
    """Runs the parent's main script when a name in it is first needed, and not otherwise."""

    def __init__(self, code: types.CodeType | None, source: int, names: dict[str, str]) -> None:
        self.code, self.source = code, source
        origins.note_source("__main__", None, source)
        self.loading = False
        self._error: BaseException | None = None
        self._loaded = code is None
        self._lock = threading.RLock()
        self._module = types.ModuleType(_WORKER_MAIN)
        vars(self._module).update(names, __getattr__=self._find)
        sys.modules["__main__"] = sys.modules[_WORKER_MAIN] = self._module

    def _find(self, name: str) -> Any:
        if not name.startswith("__"):
            with self._lock:
                if not self._loaded:
                    self._load()
            if self._error is not None:
                raise ImportError(
                    f"a worker needs {name} from the main script, but running that raised "
                    f'{self._error!r}; fix that, or use TaskPool(backend="threads")'
                ) from self._error
            if name in vars(self._module):
                return vars(self._module)[name]
        raise AttributeError(f"module {MAIN_MODULES[0]!r} has no attribute {name!r}")

    def _load(self) -> None:
        assert self.code is not None
        self._loaded = self.loading = True
        names = vars(self._module)
        before = names.copy()
        try:
            exec(self.code, names)
        except BaseException as error:
            self._error = error
            names.clear()  # so that no task runs in half a module
            names.update(before)
        finally:
            self.loading = False
