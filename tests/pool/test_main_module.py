"""Functions and classes from `__main__`, however the program was started."""

import sys
import zipapp

import pytest

needs_interpreters = pytest.mark.skipif(sys.version_info < (3, 14), reason="needs Python 3.14")

PROGRAM = """\
from napi_py import Sendable, TaskPool, atomic

class Account(Sendable):
    owner: str
    balance: int = 0
    parent: "Account | None" = None

    def deposit(self, amount: int) -> None:
        atomic.add(self, "balance", amount)

def pay(account: Account) -> None:
    account.deposit(1)

if __name__ == "__main__":
    account = Account("ada")
    with TaskPool() as pool:
        list(pool.map(pay, [account] * 20))
    print(account.balance, pool.backend)

"""


@pytest.fixture
def program(backend):
    return PROGRAM.replace("Pool()", f"Pool(backend={backend!r})")


def finish(process, typed=None):
    output, errors = process.communicate(typed, timeout=120)
    assert process.returncode == 0, errors
    return output, errors


@pytest.mark.parametrize(
    "arguments",
    [["app/bank.py"], ["-m", "app.bank"], ["-m", "app"], ["app.pyz"], ["-c", None, "-c"]],
    ids=["script", "module", "package", "zip", "command"],
)
def test_a_program_runs_however_it_is_started(start_python, tmp_path, arguments, program, backend):
    arguments = [argument or program for argument in arguments]
    (tmp_path / "app").mkdir()
    for name in ("bank.py", "__main__.py"):
        (tmp_path / "app" / name).write_text(program + "# é\n", "utf-8-sig", newline="\r\n")
    zipapp.create_archive(tmp_path / "app")
    assert finish(start_python(None, *arguments)) == (f"20 {backend}\n", "")


@pytest.mark.parametrize("mode", ["prepend", "importlib"])
def test_tasks_can_be_defined_in_a_module_that_pytest_runs(
    start_python, tmp_path, mode, program, backend
):
    (tmp_path / "checks").mkdir()
    test = program.replace('if __name__ == "__main__"', "def test_pay()")
    test = test.replace("account.deposit(1)", "assert account.deposit(1) is None")  # is rewritten
    (tmp_path / "checks" / "test_bank.py").write_text(test)
    output, _ = finish(start_python(None, "-P", "-m", "pytest", "-qs", f"--import-mode={mode}"))
    assert output.startswith(f"20 {backend}\n")


@pytest.mark.parametrize("arguments", [["-i"], ["-"]], ids=["prompt", "standard input"])
def test_a_program_that_is_typed_in_runs_on_threads(start_python, arguments):
    typed = PROGRAM.replace("None\n\n    def", "None\n    def")
    output, errors = finish(start_python(None, *arguments), typed)
    assert output.splitlines()[-1] == "20 threads"
    assert "Error" not in errors


def test_the_default_pool_sees_what_the_program_has_set_up(run_python):
    output = run_python("""
        import logging, os, sys
        from unittest import mock
        from napi_py import TaskPool

        RATE = 1

        def task():
            logging.info("rate %d in %s", RATE, os.getcwd())

        if __name__ == "__main__":
            RATE = 5
            logging.basicConfig(level=logging.INFO, stream=sys.stdout)
            with TaskPool() as pool, mock.patch("os.getcwd", return_value="a mock"):
                pool.submit(task).result()
    """)
    assert output == "INFO:root:rate 5 in a mock\n"


@needs_interpreters
def test_interpreters_say_why_they_cannot_run_what_was_typed_in(start_python):
    process = start_python(None, "-")
    _, errors = process.communicate(PROGRAM.replace("Pool()", "Pool(backend='interpreters')"), 120)
    assert "finds no pay in module __main__" in errors.splitlines()[-1]
    assert 'backend="threads"' in errors.splitlines()[-1]


def test_plain_classes_and_exceptions_from_main_travel_both_ways(run_python, backend):
    output = run_python(f"""
        import dataclasses, sys
        from napi_py import TaskPool

        @dataclasses.dataclass
        class Point:
            x: int

        class Lost(Exception):
            pass

        def move(point):
            print("moving", sys.argv[1:])
            if point.x:
                raise Lost(point)
            return Point(1)

        if __name__ == "__main__":
            sys.argv.append("on")
            with TaskPool(1, backend={backend!r}) as pool:
                print(pool.submit(move, Point(0)).result() == Point(1), flush=True)
                print(type(pool.submit(move, Point(1)).exception()) is Lost)
    """)
    assert output == "moving ['on']\nTrue\nmoving ['on']\nTrue\n"


def test_a_sendable_function_from_main_shares_what_it_captured(run_python, backend):
    output = run_python(f"""
        from napi_py import SendableArray, TaskPool, sendable

        seen = SendableArray()

        @sendable
        def note(item):
            seen.append(item)

        def call_first(functions):
            functions[0]("held")

        if __name__ == "__main__":
            with TaskPool(1, backend={backend!r}) as pool:
                pool.submit(call_first, SendableArray([note])).result()
                pool.submit(note, "sent").result()
            print(list(seen))
    """)
    assert output == "['held', 'sent']\n"


def test_workers_find_the_modules_that_the_caller_finds(run_python, tmp_path, backend):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "late.py").write_text("VALUE = 'on the path'")
    (tmp_path / "plugin.v1.py").write_text("def task():\n    import late\n    return late.VALUE")
    output = run_python(f"""
        import importlib.util, sys
        from napi_py import TaskPool

        print("a script that no task needs runs once")
        sys.path.append("lib")
        spec = importlib.util.spec_from_file_location("plugins.one", "plugin.v1.py")
        plugin = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(plugin)
        with TaskPool(1, backend={backend!r}) as pool:
            print(pool.submit(plugin.task).result())
    """)
    assert output == "a script that no task needs runs once\non the path\n"


@needs_interpreters
def test_a_script_with_no_guard_is_told_to_add_one(run_python):
    output = run_python("""
        from napi_py import TaskPool

        def task():
            pass

        with TaskPool(1, backend="interpreters") as pool:
            print(pool.submit(task).exception())
    """)
    assert "put that code under `if __name__ == '__main__':`" in output


@needs_interpreters
def test_a_worker_never_runs_an_older_function_of_the_same_name(run_python):
    output = run_python("""
        from napi_py import TaskPool

        def task():
            return "old"

        if __name__ == "__main__":
            with TaskPool(1, backend="interpreters") as pool:
                print(pool.submit(task).result())
                def task():
                    return "new"
                print(pool.submit(task).exception())
    """)
    assert output.startswith("old\nthis interpreter finds no task in module __main__, or not the")


def test_threads_of_a_worker_wait_while_one_runs_the_main_script(run_python, tmp_path, backend):
    (tmp_path / "readers.py").write_text(
        "from concurrent.futures import ThreadPoolExecutor\n"
        "def read(items):\n"
        "    with ThreadPoolExecutor(2) as threads:\n"
        "        return list(threads.map(lambda i: items[i].side(), [0, 1]))\n"
    )
    output = run_python(f"""
        import time, readers
        from napi_py import Sendable, SendableArray, TaskPool

        time.sleep(0.1)
        class Left(Sendable):
            def side(self): return "Left"
        class Right(Sendable):
            def side(self): return "Right"

        if __name__ == "__main__":
            with TaskPool(1, backend={backend!r}) as pool:
                print(*pool.submit(readers.read, SendableArray([Left(), Right()])).result())
    """)
    assert output == "Left Right\n"
