"""Unchanged programs, from their start to their end, in good conditions and bad."""

import os
import shutil
from pathlib import Path

import pytest
from tiers import Project, eventually

pytestmark = pytest.mark.bulky

MODEL = """
    from napi_py import Sendable

    STEP = 1

    class Meter(Sendable):
        total: int = 0

        def add(self, n: int) -> int:
            for _ in range(n):
                self.total += STEP
            return self.total

    def drive(meter: Meter, n: int) -> None:
        for _ in range(n):
            meter.total += 1
"""
START = """
    import os, sys, time
    import model
    from model import Meter
    from napi_py import TaskPool, jit

    def work_until(condition):
        meter, rounds, deadline = Meter(), 0, time.monotonic() + 100
        while not condition():
            assert time.monotonic() < deadline, jit.explain(Meter.add)
            rounds += 1
            assert meter.add(20_000) == 20_000 * rounds
            time.sleep(0.002)

    def state():
        return jit.explain(Meter.add).state
"""
HOT = "work_until(lambda: jit.explain(Meter.add).compiled)"
ONCE = "print(jit.compile(Meter.add)(Meter(), 3), state())"
BUILDING = "work_until(lambda: os.path.exists('compiler.log'))"
#: Some work, for the cache to be looked at, and then a call that must be native at once.
FROM_THE_START = """
    meter = Meter()
    for _ in range(3):
        meter.add(5)
    print(meter.total, state())
"""


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    project.write("model.py", MODEL)
    yield project
    for process in project.compiler_runs():
        eventually(lambda process=process: has_ended(process))


def has_ended(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] == "Z"
    except OSError:
        return True


def test_a_hot_method_becomes_native_and_the_next_run_starts_so(project):
    project.run(START, HOT)
    runs = project.compiler_runs()
    assert runs
    assert project.run(START, FROM_THE_START) == ["15 compiled"]
    assert project.compiler_runs() == runs

    for entry in (project.folder / "cache").glob("*/*"):
        entry.write_bytes(entry.read_bytes()[:-40])
    project.run(START, HOT)
    assert project.compiler_runs() != runs


def test_a_task_becomes_native_and_wait_returns_once_it_is(project):
    script = """
        meter = Meter()
        with TaskPool(2) as pool:
            list(pool.map(model.drive, [meter] * 10, [20_000] * 10))
        jit.wait()
        print(meter.total, jit.explain(model.drive))
    """
    assert project.run(START, script) == ["200000 drive: compiled"]


@pytest.mark.parametrize("use", ["counts.get(n, 0)", "n in counts"])
def test_a_function_that_only_looks_up_keys_is_found(project, use):
    script = f"""
        from napi_py import SendableMap

        def known(counts):
            total = 0
            for n in range(20_000):
                total += {use}
            return total

        counts = SendableMap({{1: 1, 2: 1}})
        deadline = time.monotonic() + 100
        while not jit.explain(known).compiled and time.monotonic() < deadline:
            assert known(counts) == 2
            time.sleep(0.002)
        print(known(counts), jit.explain(known))
    """
    assert project.run(START, script) == ["2 known: compiled"]


def test_a_short_script_starts_no_compiler(project):
    script = "print(Meter().add(100), 'napi_py.jit._builds' in sys.modules)"
    assert project.run(START, script) == ["100 False"]
    assert not project.compiler_runs()
    assert not (project.folder / "cache").exists()


def test_the_modes(project):
    script = "print(Meter().add(3), state())"
    assert "NAPI_PY_JIT is off" in project.run(START, ONCE, NAPI_PY_JIT="off")[0]
    assert not project.compiler_runs()
    assert project.run(START, script, NAPI_PY_JIT="eager") == ["3 compiled"]
    assert "must be auto, off or eager" in project.command("script.py", NAPI_PY_JIT="on").stderr


def test_code_built_ahead_of_time_runs_elsewhere_with_no_compiler(project, tmp_path_factory):
    built = project.command("-m", "napi_py", "compile", "model")
    assert (built.stdout, built.stderr) == ("model: 2 functions compiled\n", "")
    moved = Project(tmp_path_factory.mktemp("moved"))
    shutil.copy(project.folder / "model.py", moved.folder)
    shutil.copytree(project.folder / "__pycache__", moved.folder / "__pycache__")
    assert moved.run(START, FROM_THE_START, CC="no-such-compiler") == ["15 compiled"]

    moved.write("model.py", MODEL.replace("+= STEP", "+= 2 * STEP"))
    [line] = moved.run(START, FROM_THE_START, CC="no-such-compiler")
    assert line.startswith("30 interpreted: there is no C compiler")


def test_the_command_names_a_module_that_is_missing(project):
    result = project.command("-m", "napi_py", "compile", "nowhere")
    assert result.returncode == 1
    assert result.stderr == "napi-py compile: nowhere: No module named 'nowhere'\n"


def test_a_compiler_that_fails_is_tried_once(project):
    project.use_compiler("echo 'x: error: no luck' >&2; exit 1")
    script = "work_until(lambda: 'no luck' in state()); Meter().add(100_000); jit.wait()"
    project.run(START, script)
    assert len(project.compiler_runs()) == 1


def test_a_compiler_that_hangs_is_stopped(project):
    project.use_compiler("exec sleep 600")
    limit = "from napi_py.jit import _toolchain; _toolchain.TIME_LIMIT = 1"
    [line] = project.run(START, limit, ONCE)
    assert line.startswith("3 interpreted: ")
    assert "was stopped after 1 seconds" in line


@pytest.mark.parametrize("end", ["sys.exit()", "os._exit(0)"])
def test_a_program_goes_on_and_ends_during_a_build(project, end):
    project.use_compiler("exec sleep 600")
    script = f"print(Meter().add(3), state(), flush=True); {end}"
    assert project.run(START, BUILDING, script) == ["3 being compiled"]


def test_both_sides_of_a_fork_during_a_build_get_native_code(project):
    project.use_compiler('until [ -e "$FORKED" ]; do sleep 0.02; done; exec cc "$@"')
    script = f"""
        child = os.fork()
        open("forked", "w").close()
        {HOT}
        if child:
            print(os.waitpid(child, 0)[1])
    """
    assert project.run(START, BUILDING, script, FORKED=str(project.folder / "forked")) == ["0"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("Path('model.py').write_text(text.replace('+= STEP', '-= STEP'))", "has been edited"),
        ("Path('model.py').write_text(text + '(')", "has been edited"),
        ("os.remove('model.py')", "it has no source"),
    ],
    ids=["edited", "broken", "removed"],
)
def test_only_the_source_of_the_loaded_code_is_compiled(project, change, reason):
    reading = "from pathlib import Path; text = Path('model.py').read_text()"
    [line] = project.run(START, reading, change, ONCE)
    assert line.startswith("3 interpreted: ")
    assert reason in line


def test_a_reload_is_seen_by_old_and_new_functions(project):
    script = """
        import importlib, pathlib
        old = jit.compile(Meter.add)
        print(old(Meter(), 3), state())
        path = pathlib.Path("model.py")
        path.write_text(path.read_text().replace("STEP = 1", "STEP = 10").replace("+= 1", "+= 7"))
        importlib.reload(model)
        meter = model.Meter()
        jit.compile(model.drive)(meter, 2)
        print(old(Meter(), 3), meter.total, jit.explain(model.drive).state)
    """
    assert project.run(START, script) == ["3 compiled", "30 14 compiled"]


def test_a_file_is_read_as_it_was_saved_and_its_warnings_are_not_repeated(project):
    source = '\ufeffdef größe(n):\r\n    return len("é\\d") * n + (n is 1)\r\n'
    (project.folder / "odd.py").write_bytes(source.encode())
    script = """
        import warnings
        from napi_py import jit
        with warnings.catch_warnings(action="ignore"):
            from odd import größe
        warnings.simplefilter("always")
        print(jit.compile(größe)(2), jit.explain(größe).state)
    """
    assert project.run(script) == ["6 compiled"]


def test_a_cache_that_others_can_write_is_not_used(project):
    (cache := project.folder / "cache").mkdir()
    cache.chmod(0o777)
    assert project.run(START, ONCE) == ["3 compiled"]
    assert not [name for _, _, names in os.walk(cache) for name in names]


def test_a_failure_of_the_warm_start_is_silent(project):
    damage = "from napi_py.jit import _cache; _cache.read_profile = None"
    script = """
        meter = Meter()
        with TaskPool(1) as pool:
            pool.submit(model.drive, meter, 50).result()
        print(meter.add(50), state())
    """
    [line] = project.run(START, damage, script)
    assert line.startswith("100 interpreted: the compiler failed with TypeError")


def test_tracemalloc_may_stop_while_hot_code_is_being_found(run_python):
    source = """
        import tracemalloc
        from napi_py import Sendable
        class Point(Sendable):
            x: int = 0
        point = Point()
        for _ in range(60):
            tracemalloc.start()
            for number in range(10_000):
                [point.x, number]
            tracemalloc.stop()
        print("ended")
    """
    assert run_python(source) == "ended\n"


def test_compiled_tasks_lose_no_update_of_a_static(run_python, monkeypatch):
    monkeypatch.setenv("NAPI_PY_JIT", "eager")
    source = """
        from typing import ClassVar
        from napi_py import Sendable, TaskPool, jit
        class Bank(Sendable):
            deposits: ClassVar[int] = 0
        def work(count):
            for _ in range(count):
                Bank.deposits += 1
        with TaskPool(2) as pool:
            list(pool.map(work, [50_000] * 4))
        print(Bank.deposits, jit.explain(work).lines)
    """
    assert run_python(source) == "200000 ()\n"
