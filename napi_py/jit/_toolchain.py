"""Turns C text into a shared object, with the system's compiler in the background.

`_supervisor.sh` does all that it can of the work, since it needs no GIL and outlives a program that
is killed. Calls that gevent replaces in `os` are taken from `posix`.
"""

import _thread
import contextlib
import functools
import itertools
import os
import posix
from collections.abc import Iterable

import napi_py
from napi_py import _native

from . import _cache

Folder = str | os.PathLike[str]

#: The seconds that a compiler may take.
TIME_LIMIT = 120

_FLAGS = [
    *("-std=gnu11", "-O2", "-g1", "-w", "-pipe", "-shared", "-fPIC", "-fno-plt"),
    *("-fno-semantic-interposition", "-fno-strict-aliasing", "-ffp-contract=off"),
    *("-fno-math-errno", "-DARK_NODE_DIALECT", "-D_GNU_SOURCE"),
]
if _native.SANITIZERS:
    _FLAGS += [f"-fsanitize={_native.SANITIZERS}", "-fno-sanitize-recover=all"]
else:
    _FLAGS += ["-Wl,-z,defs"]

_COMPILER_REMEDY = (
    "install GCC or Clang, or name one in CC, or build ahead of time with `napi-py compile`"
)
_FAILURES = {
    "": "the build was killed; run the program again",
    "cancelled": "the build was cancelled",
    "empty": "{compiler} made no shared object; " + _COMPILER_REMEDY,
    "late": "{compiler} was stopped after {seconds} seconds; check it, or name another in CC",
    "nowhere": "no folder to build in is private and has room; set TMPDIR to one that is",
    "replaced": "napi_py was reinstalled while this program ran; start the program again",
}

_serials = itertools.count(1)
_running: set["Build"] = set()


class BuildError(Exception):
    """Its text gives the cause and a remedy."""


class _MemoryPath(str):
    """The path of code that no folder could take. It is good while this object lives."""

    file: int

    def __del__(self) -> None:
        with contextlib.suppress(OSError):
            posix.close(self.file)


def _in_memory(code: bytes) -> str:
    # The loader takes a name that it has seen for the same library, and descriptors are reused.
    unique = f"{next(_serials):b}".replace("0", "/").replace("1", "./")
    process = os.readlink("/proc/self")  # A debugger would take `self` to mean itself.
    file = _native.jit_memory_file()
    path = _MemoryPath(f"/proc/{process}/fd/{unique}{file}")
    path.file = file
    _cache.write_all(file, code)
    return path


@functools.cache
def _allows_code(folder: str) -> bool:
    return not os.statvfs(folder).f_flag & os.ST_NOEXEC


def _loadable(path: str, code: bytes) -> str:
    return path if _allows_code(os.path.dirname(path)) else _in_memory(code)


@functools.cache
def _installed(name: str) -> str:
    # An editable install spreads the package over the source tree and site-packages.
    for root in napi_py.__path__:
        if os.path.exists(path := os.path.join(root, name)):
            return os.path.abspath(path)
    raise BuildError(f"this copy of napi_py has no {name}; install it with pip")


@functools.cache
def _locate(setting: str, search_path: str) -> tuple[list[str], str] | str:
    """A compiler's command and what tells it from others, or else why there is none."""
    words = setting.split()
    if any(quote in setting for quote in "\\'\""):
        import shlex

        try:
            words = shlex.split(setting)
        except ValueError as error:
            return f"CC cannot be read ({error}); {_COMPILER_REMEDY}"
    names = words[:1] or ["cc", "gcc", "clang"]
    for name in names:
        for folder in [""] if "/" in name else search_path.split(os.pathsep):
            if os.access(path := os.path.join(folder, name), os.X_OK):
                status = os.stat(path)
                command = [os.path.abspath(path), *words[1:]]
                return command, f"{command} {status.st_size} {status.st_mtime_ns}"
    return f"there is no C compiler named {names[0]!r}; {_COMPILER_REMEDY}"


def _compiler() -> tuple[list[str], str] | str:
    return _locate(os.environ.get("CC", ""), os.environ.get("PATH", os.defpath))


def missing_compiler() -> str | None:
    """The reason and a remedy, if nothing can be built here."""
    compiler = _compiler()
    return compiler if isinstance(compiler, str) else None


def _file_name(*inputs: str) -> str:
    text = "\0".join([_native.BUILD_ID, os.uname().machine, *_FLAGS, *inputs])
    return _cache.fingerprint(text.encode(errors="surrogatepass")) + ".so"


def _portable_name(source: str) -> str:
    """The same on a machine with no compiler, and wherever the program has been moved."""
    lines = [line for line in source.split("\n") if not line.startswith("#line ")]
    return "napi-py-" + _file_name(*lines)


def _cached_name(source: str, compiler: str) -> str:
    return _file_name(source, compiler, os.confstr("CS_GNU_LIBC_VERSION") or "")


def _look(folder: Folder, name: str) -> str | None:
    found = _cache.read(folder, name)
    try:
        return _loadable(*found) if found else None
    except OSError:
        return None


def find(source: str, *, also_in: Iterable[Folder] = ()) -> str | None:
    """The path of the code, if it is in the cache or was built ahead of time into `also_in`."""
    for folder in also_in:
        if path := _look(folder, _portable_name(source)):
            return path
    if isinstance(compiler := _compiler(), str):
        return None
    if path := _look(_cache.folder(_cache.CODE), _cached_name(source, compiler[1])):
        _cache.note_use(path)
    return path


def _private(folder: str) -> str:
    """The folder's real path, or nothing if it is not there or others can write to it."""
    try:
        return _cache.trusted(folder)
    except OSError:
        return ""


@functools.cache
def _temporary_folder(chosen: str) -> str:
    for folder in filter(None, [chosen, "/tmp", "/dev/shm"]):
        with contextlib.suppress(OSError):
            return _cache.trusted(folder, may_be_sticky=True)
    return ""


def _supervisor_command(compiler: list[str]) -> list[str]:
    headers = _installed("runtime_headers")
    code, profiles = (_private(_cache.folder(kind)) for kind in (_cache.CODE, _cache.PROFILES))
    return [
        *("sh", _installed("jit/_supervisor.sh"), str(TIME_LIMIT), _native.BUILD_ID, headers),
        *(code, str(_cache.LIMITS[_cache.CODE]), profiles, str(_cache.LIMITS[_cache.PROFILES])),
        *(_temporary_folder(os.environ.get("TMPDIR", "")), code),
        *(*compiler, *_FLAGS, f"-I{headers}", f"-I{_installed('include')}"),
        *("unit.c", "-o", "unit.so", f"-L{_installed('lib')}", "-lark_jsruntime", "-lm"),
    ]


def _spawn(command: list[str], files: dict[int, int]) -> int:
    """Runs a shell in a new process group, with `files` under the numbers that are their keys."""
    # By way of spare numbers, since a file may now have the number that another is to get.
    spares = list(enumerate(files.items(), max(*files, *files.values()) + 1))
    actions: list[tuple[int, ...] | tuple[int, int, str, int, int]] = []
    actions += [(os.POSIX_SPAWN_DUP2, file, spare) for spare, (_, file) in spares]
    actions += [(os.POSIX_SPAWN_DUP2, spare, number) for spare, (number, _) in spares]
    actions += [(os.POSIX_SPAWN_CLOSE, spare) for spare, _ in spares]
    actions += [(os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_RDWR, 0) for number in (0, 2)]
    search_path = os.pathsep.join(filter(None, [os.environ.get("PATH"), os.defpath]))
    environment = {**os.environ, "LC_ALL": "C", "PATH": search_path}
    environment.pop("LD_PRELOAD", None)  # A sanitizer or a profiler is meant for the program.
    shell = posix.posix_spawn(
        "/bin/sh",
        command,
        environment,
        file_actions=actions,
        setpgroup=0,
        setsigmask=(),
        setsigdef=range(1, 32),
    )
    with contextlib.suppress(ChildProcessError):  # The program reaps all children, or ignores them.
        posix.waitpid(shell, 0)
    return shell


class Build:
    """Starts to build `source`, unless it has been built before. Any thread may use the object.

    With `ahead_of_time`, the code goes into that folder, where `also_in` finds it later. A failure
    is raised by `poll` and `wait`, each time. The child of a fork starts the build anew.
    """

    def __init__(
        self, source: str, *, ahead_of_time: Folder | None = None, also_in: Iterable[Folder] = ()
    ) -> None:
        self._source = source.encode(errors="surrogateescape")
        self._ahead_of_time = ahead_of_time
        self._lock = _thread.RLock()
        self._files: list[int] = []
        self._failure: str | None = None
        if ahead_of_time is None:
            self._path = find(source, also_in=also_in)
        else:
            self._path = _look(ahead_of_time, _portable_name(source))
        if self._path is not None:
            return
        if isinstance(compiler := _compiler(), str):
            self._failure = compiler
            return
        self._command, identity = compiler
        self._name = _portable_name(source) if ahead_of_time else _cached_name(source, identity)
        self._advance(block=False)

    def poll(self) -> str | None:
        """The path to load, once it is ready. Keep that very object until it has been loaded."""
        if not self._lock.acquire(blocking=False):
            return None
        try:
            self._advance(block=False)
            return self._outcome()
        finally:
            self._lock.release()

    def wait(self) -> str:
        with self._lock:
            while (path := self._outcome()) is None:
                self._advance(block=True)
            return path

    def cancel(self) -> None:
        """Stops the compiler. If another thread is in `wait`, the build is left to finish."""
        if self._lock.acquire(blocking=False):
            try:
                if self._path is None and self._failure is None:
                    self._failure = _FAILURES["cancelled"]
                self._close()
            finally:
                self._lock.release()

    def _outcome(self) -> str | None:
        if self._failure is not None:
            raise BuildError(self._failure)
        return self._path

    def _advance(self, *, block: bool) -> None:
        if self._path is not None or self._failure is not None:
            return
        try:
            if not self._files:
                self._start()
                return
            if block:
                os.set_blocking(self._report, True)
            self._finish(os.read(self._report, 4096).decode(errors="replace"))
        except BlockingIOError:
            if self in _running and self._group:
                return
            self._failure = "the system allows no more processes; raise the limit (ulimit -u)"
        except BuildError as error:
            self._failure = str(error)
        except OSError as error:
            self._failure = f"the build could not run: {error}; put that right and start again"
        except BaseException:  # Ctrl-C. The next call starts again.
            self._close()
            raise
        self._close()

    def _start(self) -> None:
        command = _supervisor_command(self._command)
        self._group = 0
        _running.add(self)
        self._exchange = _native.jit_memory_file()
        self._files.append(self._exchange)
        _cache.write_all(self._exchange, self._source)
        # Nothing is written to the lifeline: the supervisor sees this process close it, or die.
        self._files += (lifeline := os.pipe())
        self._files += (report := os.pipe2(os.O_CLOEXEC | os.O_NONBLOCK))
        self._report = report[0]
        self._group = _spawn(command, {1: report[1], 3: self._exchange, 4: lifeline[0]})
        posix.close(self._files.pop())

    def _finish(self, report: str) -> None:
        outcome, _, said = report.partition("\n")
        compiler = self._command[0]
        if outcome.startswith("status"):
            raise BuildError(
                f"{compiler} failed ({said or outcome}); check that it can build a shared library, "
                "or name another compiler in CC"
            )
        if outcome != "built":
            raise BuildError(_FAILURES[outcome].format(compiler=compiler, seconds=TIME_LIMIT))
        size = os.fstat(self._exchange).st_size
        code = os.pread(self._exchange, size, len(self._source))
        if not code.startswith(b"\x7fELF"):
            raise BuildError(_FAILURES["empty"].format(compiler=compiler))
        self._path = self._keep(code)

    def _keep(self, code: bytes) -> str:
        folder = self._ahead_of_time or _cache.folder(_cache.CODE)
        try:
            path = _cache.write(folder, self._name, code, shared=bool(self._ahead_of_time))
        except OSError as error:
            if not self._ahead_of_time:
                return _in_memory(code)
            remedy = "make it a folder that only you can write"
            raise BuildError(f"the code cannot be kept in {folder}: {error}; {remedy}") from None
        return _loadable(path, code)

    def _close(self) -> None:
        started = self in _running and self._group
        _running.discard(self)
        while self._files:
            with contextlib.suppress(OSError):
                posix.close(self._files.pop())
        # The first process of a container inherits every orphan, these included.
        if started and os.getpid() == 1:
            with contextlib.suppress(ChildProcessError):
                while True:
                    posix.waitpid(-self._group, 0)


def _disown_builds() -> None:
    for build in list(_running):
        build._lock = _thread.RLock()
        build._close()


os.register_at_fork(after_in_child=_disown_builds)
