"""A sub-interpreter gives the answer that a thread would, or raises and names the remedy."""

import functools
import importlib
import logging
import sys
import threading
import warnings

import pool_tasks as tasks
import pytest

from napi_py import Channel, SendableArray, TaskPool

needs_interpreters = pytest.mark.skipif(sys.version_info < (3, 14), reason="needs Python 3.14")
REMEDY = r'use TaskPool\(backend="threads"\)'


def test_the_callers_levels_and_handlers_apply_to_a_task(pool, caplog):
    pool.submit(tasks.log, "info", "too early").result()
    caplog.set_level(logging.INFO, "shop")
    pool.submit(tasks.log, "debug", "too low").result()
    pool.submit(tasks.log, "info", "%d items", 3, extra={"cart": [1]}).result()
    caplog.set_level(logging.ERROR, "shop")
    pool.submit(tasks.log, "warning", "too low by now").result()
    assert caplog.record_tuples == [("shop.till", logging.INFO, "3 items")]
    assert (caplog.records[0].cart, caplog.records[0].funcName) == ([1], "log")


def test_a_level_that_changes_reaches_a_running_task(pool, caplog):
    started, release = Channel(), Channel()
    future = pool.submit(tasks.log_around, started, release)
    started.recv(timeout=60)
    caplog.set_level(logging.INFO)
    release.send(None)
    future.result()
    assert caplog.messages == ["after"]


def test_a_record_keeps_its_exception_and_what_cannot_be_copied(pool, caplog):
    pool.submit(tasks.log_failure).result()
    (record,) = caplog.records
    assert record.exc_info[0] is KeyError
    assert "in log_failure" in caplog.text
    assert "lock" in str(record.guard)
    caplog.clear()


def test_each_handler_gets_a_record_once(run_python, tmp_path, backend):
    output = run_python(f"""
        import logging, sys
        from napi_py import TaskPool

        logging.basicConfig(stream=sys.stdout)

        def set_up():
            logging.root.addHandler(logging.FileHandler("worker.log"))

        def task():
            logging.getLogger(__name__).info("once")

        if __name__ == "__main__":
            logging.root.addHandler(logging.FileHandler("main.log"))
            logging.root.setLevel(logging.INFO)
            with TaskPool(1, backend={backend!r}, initializer=set_up) as pool:
                pool.submit(task).result()
    """)
    assert output == "INFO:__main__:once\n"
    assert [(tmp_path / name).read_text() for name in ("main.log", "worker.log")] == ["once\n"] * 2


def test_the_callers_filters_apply_to_a_tasks_warnings(run_python, backend):
    output = run_python(f"""
        import warnings
        from napi_py import TaskPool

        class Stale(DeprecationWarning): ...

        def task(text):
            try:
                warnings.warn(text, Stale)
            except Stale:
                return "raised"

        if __name__ == "__main__":
            warnings.showwarning = lambda *it: print(it[0], it[1] is Stale, it[3])
            warnings.filterwarnings("ignore", "dull")
            warnings.filterwarnings("error", "grave", module="__main__")
            with TaskPool(1, backend={backend!r}) as pool:
                print(*list(pool.map(task, ["once", "once", "dull", "grave"])))
    """)
    assert output == "once True 9\nNone None None raised\n"


@needs_interpreters
def test_a_warning_of_a_local_class_arrives_as_its_base():
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        with TaskPool(1, backend="interpreters") as pool:
            pool.submit(tasks.warn_locally).result()
    assert [(it.category, str(it.message)) for it in seen] == [(FutureWarning, "soon")]


@needs_interpreters
def test_what_a_sub_interpreter_cannot_do_names_the_remedy():
    threads = threading.active_count()
    with TaskPool(1, backend="interpreters") as pool:
        for source, kind in [
            ("import threading; threading.Thread(daemon=True)", RuntimeError),
            ("import threading; threading.Thread().daemon = True", RuntimeError),
            ("import signal; signal.signal(signal.SIGUSR1, print)", ValueError),
            ("import cffi; cffi.FFI()", ImportError),
            ("try: import _cffi_backend\nexcept ImportError: raise OSError('no cffi')", OSError),
        ]:
            with pytest.raises(kind, match=REMEDY):
                pool.submit(exec, source, {}).result()
    assert threading.active_count() == threads


LOOKALIKES = """
    import enum
    from collections import namedtuple
    from napi_py import Sendable, SendableArray, TaskPool

    {definition}

    def read(items):
        return repr(items[0])

    if __name__ == "__main__":
        with TaskPool(1, backend="interpreters") as pool:
            exact = SendableArray([{value}])
            {other}
            for wrap in SendableArray, list:
                print(pool.submit(read, wrap([other])).exception())
            print(pool.submit(read, exact).result() == read(exact))
"""


@needs_interpreters
@pytest.mark.parametrize(
    ("definition", "value", "other"),
    [
        ("class A(Sendable): ...", "A()", "other = type('B', (A,), {})()"),
        ("class A(Sendable): ...", "A()", "class A(Sendable): ...\n            other = A()"),
        ("A = namedtuple('A', 'a b')", "A(1, 2)", "A = namedtuple('A', 'b a'); other = A(1, 2)"),
        ("A = enum.Enum('A', 'x y')", "A.x", "A = enum.Enum('A', 'y x'); other = A.x"),
    ],
    ids=["subclass", "class", "named tuple", "enum"],
)
def test_a_worker_takes_no_class_for_another(run_python, definition, value, other):
    source = LOOKALIKES.format(definition=definition, value=value, other=other)
    *refusals, exact = run_python(source).splitlines()
    assert ['backend="threads"' in line for line in refusals] == [True, True]
    assert exact == "True"


@needs_interpreters
def test_a_named_tuple_from_a_function_does_not_take_the_top_level_ones_place(run_python):
    output = run_python("""
        from collections import namedtuple
        from napi_py import SendableArray, TaskPool

        Row = namedtuple("Row", "a b")

        def read(rows):
            return rows[0].a

        if __name__ == "__main__":
            local = SendableArray([namedtuple("Row", "b a")(b=1, a=2)])
            with TaskPool(1, backend="interpreters") as pool:
                print(type(pool.submit(read, local).exception()).__name__)
                print(pool.submit(read, SendableArray([Row(3, 4)])).result())
    """)
    assert output == "InvalidValueError\n3\n"


VERSIONED = """
from napi_py import Sendable, sendable
LIMIT = {}
@sendable
def stored(): return LIMIT
def plain(): return LIMIT
class Shared(Sendable):
    def __call__(self): return LIMIT
class Copied:
    def __call__(self): return LIMIT
"""


@needs_interpreters
@pytest.mark.bulky
@pytest.mark.keeps_objects
def test_after_a_reload_a_worker_runs_the_version_that_was_sent_or_raises(tmp_path, monkeypatch):
    def callables():
        return [module.stored, module.plain, module.Shared(), module.Copied()]

    def answers(pool, tasks):
        futures = [pool.submit(task) for task in tasks]
        return [type(it.exception()) if it.exception() else it.result() for it in futures]

    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "versioned.py").write_text(VERSIONED.format(1))
    module = importlib.import_module("versioned")
    old = [functools.partial(tasks.call_first, SendableArray([it])) for it in callables()[::2]]
    with TaskPool(1, backend="interpreters") as warm, TaskPool(1, backend="interpreters") as cold:
        warm.submit(exec, "import versioned", {}).result()
        (tmp_path / "versioned.py").write_text(VERSIONED.format(2000))
        new = importlib.reload(module) and callables()
        assert answers(warm, new) == [ImportError] * 4
        assert answers(cold, new) == [2000] * 4
        assert answers(warm, old) == [ImportError] * 2
        assert answers(cold, old) == [ImportError] * 2


@needs_interpreters
def test_a_worker_refuses_another_version_of_a_module_that_a_task_only_uses(run_python, tmp_path):
    output = run_python(f"""
        import importlib, pathlib, sys, time
        from napi_py import TaskPool

        sys.dont_write_bytecode = True
        sys.path.insert(0, {str(tmp_path)!r})
        file = pathlib.Path(sys.path[0], "limits.py")

        def edit(limit):
            began = time.time()
            while not file.exists() or file.stat().st_mtime <= began or file.read_text() != limit:
                file.write_text(limit)  # a file's clock may lag by a tick

        def ask(pool):
            future = pool.submit(eval, "__import__('limits').LIMIT", {{}})
            print(future.exception() or future.result())

        edit("LIMIT = 1")
        import limits
        warm, cold = (TaskPool(1, backend="interpreters") for _ in range(2))
        with warm, cold:
            ask(warm)
            importlib.reload(limits)
            ask(warm)
            edit("LIMIT = 22")
            ask(warm)
            ask(cold)
            importlib.reload(limits)
            ask(warm)
            ask(cold)
    """).splitlines()
    assert output[:3] + output[5:] == ["1", "1", "1", "22"]
    assert "limits.py has changed since the caller imported it" in output[3]
    assert "newer version of limits than this worker has; make a new pool" in output[4]


@needs_interpreters
def test_a_worker_has_the_callers_recursion_limit():
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(usual + 7)
    try:
        with TaskPool(1, backend="interpreters") as pool:
            assert pool.submit(sys.getrecursionlimit).result() == usual + 7
    finally:
        sys.setrecursionlimit(usual)
