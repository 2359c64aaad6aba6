"""Building C text and keeping it, in good conditions and bad."""

import ctypes
import errno
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from napi_py.jit import _cache, _toolchain
from napi_py.jit._toolchain import Build, BuildError, find, missing_compiler

SOURCE = "int answer(void) { return 42; }\n"
PRELUDE = f"""
import ctypes, os, signal, sys, time
from napi_py.jit._toolchain import Build
SOURCE = {SOURCE!r}
def answer(path): return ctypes.CDLL(path).answer()
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir(0o700)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    monkeypatch.setenv("NAPI_PY_CACHE", str(tmp_path / "cache"))
    yield tmp_path / "cache"
    eventually(lambda: not os.listdir(tmp_path / "temporary"))


@pytest.fixture
def use_compiler(tmp_path, monkeypatch):
    def use(script):
        (compiler := tmp_path / "compiler").write_text(f"#!/bin/sh\n{script}\n")
        compiler.chmod(0o700)
        monkeypatch.setenv("CC", str(compiler))

    return use


@pytest.fixture
def hanging_compiler(tmp_path, use_compiler):
    """Gives a function that waits until it runs. It must have gone by the end of the test."""
    record = tmp_path / "pid"
    use_compiler(f"trap '' TERM; sleep 600 & echo $! >{record}.new; mv {record}.new {record}; wait")
    yield lambda: eventually(record.exists)
    eventually(lambda: not is_running(int(record.read_text())))


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return result


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def answer(path):
    return ctypes.CDLL(path).answer()


def test_code_is_built_once_and_then_found(cache):
    descriptors = os.listdir("/proc/self/fd")
    assert (missing_compiler(), find(SOURCE)) == (None, None)
    assert not cache.exists()
    path = eventually(Build(SOURCE).poll)
    assert answer(path) == 42
    assert find(SOURCE) == Build(SOURCE).poll() == path
    assert find(SOURCE + " ") is None
    assert list((cache / "code").iterdir()) == [Path(path)]
    assert os.listdir("/proc/self/fd") == descriptors


def test_code_uses_the_core_and_names_no_path_of_its_library():
    source = """#include "binding/compiled/run.h"
        int answer(void) { return jit_sort_of(small_integer_value(7)) == JIT_INT; }"""
    path = Build(source).wait()
    assert answer(path) == 1
    assert os.fsencode(_toolchain._installed("lib")) not in Path(path).read_bytes()


def test_another_compiler_or_library_has_other_entries(monkeypatch):
    Build(SOURCE).wait()
    with monkeypatch.context() as patch:
        patch.setenv("CC", f"{os.environ.get('CC', 'cc')} '-DUNUSED=a b'")
        assert find(SOURCE) is None
        assert answer(Build(SOURCE).wait()) == 42
    monkeypatch.setattr(_toolchain._native, "BUILD_ID", "0" * 16)
    with pytest.raises(BuildError, match="reinstalled"):
        Build(SOURCE).wait()


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-100], lambda data: data[:900] + b"?" + data[901:]],
    ids=["empty", "short", "changed"],
)
def test_a_damaged_entry_is_rebuilt(damage):
    path = Path(Build(SOURCE).wait())
    path.write_bytes(damage(path.read_bytes()))
    assert find(SOURCE) is None
    assert answer(Build(SOURCE).wait()) == 42
    assert find(SOURCE) == str(path)


def test_an_entry_under_the_name_of_another_is_not_loaded():
    shutil.copy(Build(SOURCE.replace("42", "43")).wait(), Build(SOURCE).wait())
    assert find(SOURCE) is None


@pytest.mark.parametrize("writable", ["cache", "cache/code", "cache/code/*"])
def test_nothing_is_loaded_from_where_others_can_write(writable, tmp_path):
    Build(SOURCE).wait()
    next(tmp_path.glob(writable)).chmod(0o777)
    _cache._trusted.clear()
    assert find(SOURCE) is None
    path = Build(SOURCE).wait()
    assert answer(path) == 42
    assert path.startswith("/proc/") or os.stat(path).st_mode & 0o022 == 0


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
@pytest.mark.parametrize(
    ("owner", "group", "mode", "is_used"),
    [(4321, 0, 0o700, False), (0, 4321, 0o770, False), (0, 0, 0o770, True), (0, 0, 0o1777, True)],
)
def test_who_may_own_the_parent_of_the_cache(cache, owner, group, mode, is_used):
    cache.mkdir()
    os.chown(cache, owner, group)
    cache.chmod(mode)
    assert Build(SOURCE).wait().startswith(str(cache)) == is_used


def test_a_generous_umask_leaves_the_cache_private(cache):
    before = os.umask(0)
    try:
        assert Build(SOURCE).wait().startswith(str(cache))
    finally:
        os.umask(before)


def test_with_no_cache_each_build_still_loads_as_itself(cache):
    cache.touch()
    assert [answer(Build(SOURCE.replace("42", n)).wait()) for n in "123"] == [1, 2, 3]


def test_a_full_cache_is_left_as_it_was(cache, monkeypatch):
    def write_all(file, data, write=_cache.write_all):
        if os.readlink(f"/proc/self/fd/{file}").startswith(str(cache)):
            raise OSError(errno.ENOSPC, "No space left on device")
        write(file, data)

    monkeypatch.setattr(_cache, "write_all", write_all)
    assert answer(Build(SOURCE).wait()) == 42
    _cache.write_profile("/a.py", "f", b"seen")
    assert list(cache.glob("*/*")) == []


def test_a_cache_that_was_removed_is_made_again(cache):
    Build(SOURCE).wait()
    shutil.rmtree(cache)
    assert Build(SOURCE).wait().startswith(str(cache))


def test_the_entries_used_least_lately_make_room(cache, monkeypatch):
    used = Build(SOURCE).wait()
    os.utime(used, (1, 1))
    stale = _cache.write(cache / "code", "a" * 32 + ".so", bytes(500_000))
    (not_ours := cache / "code" / "notes").write_bytes(bytes(500_000))
    for path in (stale, not_ours):
        os.utime(path, (2, 2))
    monkeypatch.setitem(_cache.LIMITS, _cache.CODE, 400)
    assert find(SOURCE) == used
    newest = Build(SOURCE + " ").wait()
    assert set(map(str, cache.glob("code/*"))) == {used, newest, str(not_ours)}


def test_two_builds_of_one_text_at_once(cache):
    first, second = Build(SOURCE), Build(SOURCE)
    assert answer(first.wait()) == answer(second.wait()) == 42
    assert len(os.listdir(cache / "code")) == 1


def test_code_built_ahead_of_time_moves_to_a_machine_with_no_compiler(tmp_path, monkeypatch):
    Build(f'#line 1 "/here/a.py"\n{SOURCE}', ahead_of_time=tmp_path / "here").wait()
    (tmp_path / "here").rename(there := tmp_path / "there")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CC", raising=False)
    assert "no C compiler named 'cc'" in missing_compiler()
    assert answer(Build(f'#line 1 "/there/a.py"\n{SOURCE}', also_in=[there]).poll()) == 42
    with pytest.raises(BuildError, match="napi-py compile"):
        Build(SOURCE + " ", also_in=[there]).poll()


def test_building_ahead_of_time_into_a_public_folder_fails(tmp_path):
    (public := tmp_path / "public").mkdir()
    public.chmod(0o777)
    with pytest.raises(BuildError, match=f"other users can write to {public}"):
        Build(SOURCE, ahead_of_time=public).wait()


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo hello; echo 'x: error: no luck' >&2; exit 1", r"failed \(x: error: no luck\)"),
        ("kill -KILL $$", r"compiler failed \("),
        ("kill -KILL 0", "the build was killed"),
        ("exit 0", "made no shared object"),
        ("echo text > unit.so", "made no shared object"),
    ],
)
def test_a_compiler_that_fails_is_named_and_silent(script, reason, use_compiler, capfd, tmp_path):
    use_compiler(script)
    build = Build(SOURCE)
    for ask in (build.wait, build.poll):
        with pytest.raises(BuildError, match=reason):
            ask()
    assert capfd.readouterr() == ("", "")
    if "killed" in reason:  # Nobody was left to tidy up.
        shutil.rmtree(next((tmp_path / "temporary").iterdir()))


def test_a_compiler_that_hangs_is_stopped(hanging_compiler, monkeypatch):
    monkeypatch.setattr(_toolchain, "TIME_LIMIT", 2)
    with pytest.raises(BuildError, match="stopped after 2 seconds"):
        Build(SOURCE).wait()


def test_cancelling_stops_the_compiler(hanging_compiler):
    build = Build(SOURCE)
    hanging_compiler()
    assert build.poll() is None
    build.cancel()
    with pytest.raises(BuildError, match="cancelled"):
        build.poll()


@pytest.mark.parametrize("end", [None, signal.SIGKILL])
def test_a_build_ends_with_its_program_though_a_fork_lives_on(end, hanging_compiler, tmp_path):
    script = """
build = Build(SOURCE)
if os.fork() == 0:
    sys.stdin.read()
else:
    signal.signal(signal.SIGUSR1, lambda *_: sys.exit())
    print(flush=True)
    time.sleep(600)
"""
    command = [sys.executable, "-P", "-c", PRELUDE + script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        assert program.stdout.read(1) == b"\n"
        hanging_compiler()
        program.send_signal(end or signal.SIGUSR1)
        eventually(lambda: not os.listdir(tmp_path / "temporary"))


PROGRAMS = {
    "fork": """
build = Build(SOURCE)
if (child := os.fork()) == 0:
    os._exit(answer(build.wait()))
assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 42
""",
    "children ignored": "signal.signal(signal.SIGCHLD, signal.SIG_IGN); build = Build(SOURCE)",
    "wait for any child": """
build = Build(SOURCE)
try:
    print(os.wait())
except ChildProcessError:
    pass
""",
    "Ctrl-C": """
os.setsid()
signal.signal(signal.SIGINT, lambda *_: None)
build = Build(SOURCE)
os.killpg(0, signal.SIGINT)
""",
    "signals blocked": """
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
build = Build(SOURCE)
""",
    "no standard input": "os.close(0); build = Build(SOURCE)",
}


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_build_goes_on_whatever_the_program_does(program, run_python):
    assert run_python(f"{PRELUDE}{PROGRAMS[program]}\nprint(answer(build.wait()))") == "42\n"


def test_a_native_thread_builds_under_gevent(run_python):
    pytest.importorskip("gevent")
    script = f"""
from _thread import start_new_thread
from gevent import monkey
monkey.patch_all()
{PRELUDE}
paths = []
start_new_thread(lambda: paths.append(Build(SOURCE).wait()), ())
while not paths:
    time.sleep(0.01)
print(answer(paths[0]), answer(Build(SOURCE + " ").wait()))
"""
    assert run_python(script) == "42 42\n"


def test_profiles_are_kept_by_module_and_name(cache):
    assert (_cache.modules_with_profiles(), _cache.read_profile("/é/a.py")) == (set(), [])
    assert not cache.exists()
    for name, data in [("f", b"1"), ("g", b"2"), ("f", b"3")]:
        _cache.write_profile("/é/a.py", name, data)
    assert (_cache.read_profile("/é/a.py"), _cache.read_profile("/e/a.py")) == ([b"2", b"3"], [])
    assert _cache.modules_with_profiles() == {_cache.key_of("/é/a.py")}
    (file,) = cache.glob("profiles/*")
    file.write_bytes(file.read_bytes()[1:])
    assert _cache.read_profile("/é/a.py") == []


def test_a_module_keeps_its_latest_profiles(monkeypatch):
    monkeypatch.setattr(_cache, "PROFILES_PER_MODULE", 2)
    for name in "abc":
        _cache.write_profile("/a.py", name, name.encode())
    assert _cache.read_profile("/a.py") == [b"b", b"c"]


def test_profiles_made_ahead_of_time_move_with_the_source(tmp_path):
    _cache.write_profile(str(tmp_path / "here/a.py"), "f", b"1", ahead_of_time=True)
    (tmp_path / "here").rename(tmp_path / "there")
    assert _cache.read_profile(str(tmp_path / "there/a.py"), ahead_of_time=True) == [b"1"]


@pytest.mark.parametrize(
    ("xdg", "expected"), [("/x", "/x/napi-py/code"), ("relative", "/h/.cache/napi-py/code")]
)
def test_where_the_cache_is_by_default(xdg, expected, monkeypatch):
    monkeypatch.delenv("NAPI_PY_CACHE")
    monkeypatch.setenv("HOME", "/h")
    monkeypatch.setenv("XDG_CACHE_HOME", xdg)
    assert _cache.folder(_cache.CODE) == expected
