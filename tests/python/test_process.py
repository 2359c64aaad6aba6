"""The package's import, and the lives of interpreters, threads and processes."""

import ast
import ctypes
import re
import shutil
import sys
from pathlib import Path

import pytest

import napi_py
from napi_py._classes import field_types
from napi_py._core import errors

needs_interpreters = pytest.mark.skipif(
    sys.version_info < (3, 14), reason="concurrent.interpreters is new in 3.14"
)
INCLUDE = Path(__file__).parents[2] / "include" / "ark"

MODEL = """
from typing import ClassVar
from napi_py import Sendable, SendableArray, field

def first_log():
    print("made the log", flush=True)
    return SendableArray()

class Account(Sendable):
    log: ClassVar[SendableArray] = field(default_factory=first_log)
    balance: int = 0
    bank: "Bank | None" = None

    def deposit(self, amount):
        self.balance += amount
        Account.log.append(amount)

class Bank(Sendable):
    pass
"""


def test_importing_the_package_imports_nothing_else(run_python):
    output = run_python("""
        import sys
        before = set(sys.modules)
        import napi_py
        print(set(sys.modules) - before)
        napi_py.Sendable, napi_py.SendableArray, napi_py.gc
        print({"cffi", "_cffi_backend", "asyncio", "dataclasses"} & set(sys.modules) - before)
    """)
    assert output == "{'napi_py'}\nset()\n"


def test_type_checkers_see_every_export():
    tree = ast.parse(Path(napi_py.__file__).with_suffix(".pyi").read_text())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    assert sorted(alias.asname for node in imports for alias in node.names) == sorted(
        [*napi_py.__all__, "__version__"]
    )
    assert all(hasattr(napi_py, name) for name in napi_py.__all__)


def test_the_source_folder_says_that_it_is_not_built(run_python, tmp_path):
    sources = shutil.ignore_patterns("*.so", "lib", "include", "__pycache__")
    shutil.copytree(Path(napi_py.__file__).parent, tmp_path / "napi_py", ignore=sources)
    output = run_python("""
        try:
            from napi_py import Sendable
        except ImportError as error:
            print(error)
    """)
    assert f"{tmp_path / 'napi_py'} has no extension built for this Python" in output


def test_enumerations_match_the_headers():
    causes = re.findall(r"^ +ark_cause_(\w+),", (INCLUDE / "values.h").read_text(), re.MULTILINE)
    assert [cause.name.lower() for cause in errors.Cause] == causes
    header = (INCLUDE / "sendable.h").read_text()
    for prefix, flags in [
        ("field", field_types.SharedFieldType),
        ("refine", field_types.Refinement),
    ]:
        for name, value in re.findall(rf"ark_{prefix}_(\w+) = (\d+)", header):
            assert flags[name.upper().replace("NULL", "NULL_TYPE")] == int(value)


def test_the_extension_survives_a_second_import(run_python):
    output = run_python("""
        import sys
        from napi_py import SendableArray
        first = sys.modules.pop("napi_py._native")
        import napi_py._native
        second = sys.modules["napi_py._native"]
        print(second is not first, second.is_sendable(SendableArray([1])))
    """)
    assert output == "True True\n"


def test_exit_with_busy_daemon_threads(run_python):
    run_python("""
        import threading
        from napi_py import Sendable, gc

        class Node(Sendable):
            text: str

        started = threading.Barrier(3)

        def spin(step):
            started.wait()
            while True:
                step()

        for step in (lambda: Node("x").text, gc.collect):
            threading.Thread(target=spin, args=(step,), daemon=True).start()
        started.wait()
        kept = Node("y")
    """)


def test_a_scripts_globals_are_finalized_as_usual(run_python):
    output = run_python("""
        import os
        from napi_py import Sendable

        class Node(Sendable):
            text: str = "bye"
            def shout(self):
                return self.text.upper()

        class Farewell:
            def __del__(self):
                print(node.shout(), os.curdir)

        node, farewell = Node(), Farewell()
    """)
    assert output == "BYE .\n"


@pytest.mark.bulky
@pytest.mark.parametrize("used_before", [True, False])
def test_a_thread_leaves_nothing_behind_though_its_last_del_uses_the_heap(run_python, used_before):
    if not hasattr(ctypes.CDLL(None), "mallinfo2"):
        pytest.skip("needs glibc's statistics")
    output = run_python(f"""
        import ctypes, os, sys, threading, time
        from napi_py import SendableArray, gc

        class Statistics(ctypes.Structure):
            _fields_ = [("before", ctypes.c_size_t * 7), ("used", ctypes.c_size_t),
                        ("after", ctypes.c_size_t * 2)]

        mallinfo2 = ctypes.CDLL(None).mallinfo2
        mallinfo2.restype = Statistics
        ends = SendableArray()

        class Late:
            def hook(self, generator): ...
            def __del__(self):
                ends.append(1)

        def work():
            sys.set_asyncgen_hooks(Late().hook)  # Python drops it after the thread's own dict
            if {used_before}:
                len(ends)

        def usage_after(threads):
            for _ in range(threads):
                threading.Thread(target=work).start()
                while not ends or len(os.listdir("/proc/self/task")) > idle:
                    time.sleep(0)
                ends.clear()
            gc.collect()
            return mallinfo2().used, sys.getallocatedblocks()

        gc.collect()
        idle = len(os.listdir("/proc/self/task"))
        # The memory of the first 256 envs that end is kept, so that a late call finds them dead.
        print(*((b - a) / 300 for a, b in zip(usage_after(280), usage_after(300))))
    """)
    leaked_bytes, leaked_objects = map(float, output.split())
    assert leaked_bytes < 100
    # Python 3.11 does not tell that a thread is ending, and never frees a dict made that late.
    assert leaked_objects < 1 or sys.version_info < (3, 12)


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="each visit has its own thread state")
def test_threads_take_turns_with_one_thread_state(run_python):
    output = run_python("""
        import _xxsubinterpreters as interpreters, os, sys, threading, time

        other = interpreters.create()
        interpreters.run_string(other, f"import sys, threading; sys.path[:] = {sys.path}")
        script = "import napi_py; print(len(napi_py.SendableArray([1, 2])), flush=True)"
        for _ in range(3):
            thread = threading.Thread(target=interpreters.run_string, args=(other, script))
            thread.start()
            thread.join()
            # Once it has quite gone, the next thread gets its id.
            while os.path.exists(f"/proc/self/task/{thread.native_id}"):
                time.sleep(0.001)
        interpreters.destroy(other)
    """)
    assert output == "2\n" * 3


def test_a_refused_keyword_may_drop_the_other_arguments(run_python, monkeypatch):
    monkeypatch.setenv("PYTHONMALLOC", "debug")
    output = run_python("""
        import gc
        from napi_py import Sendable

        class Box(Sendable):
            item: object = None

        class Name(str):
            def __repr__(self):
                for holder in gc.get_referrers(self):
                    if isinstance(holder, dict):
                        holder.clear()
                return "odd"

        try:
            Box().__init__(**{"item": [0] * 3, Name("other"): 1})
        except TypeError as error:
            print(error)
    """)
    assert output == "Box() got an unexpected keyword argument odd\n"


def test_a_forked_child_has_a_private_working_heap(run_python):
    output = run_python("""
        import os, threading, warnings
        from napi_py import Sendable, gc

        class Node(Sendable):
            text: str

        warnings.simplefilter("ignore", DeprecationWarning)
        node, done = Node("parent"), threading.Event()

        def churn():
            while not done.is_set():
                Node("x")

        thread = threading.Thread(target=churn)
        thread.start()
        for _ in range(3):
            if (child := os.fork()) == 0:
                node.text = "child"
                gc.collect()
                raise SystemExit(node.text != "child")
            assert os.waitpid(child, 0)[1] == 0
        done.set()
        print(node.text)
    """)
    assert output == "parent\n"


def test_ctrl_c_ends_the_wait_for_a_shared_module(run_python):
    output = run_python("""
        import signal, threading
        from napi_py import shared_module

        claimed, finish = threading.Event(), threading.Event()
        init = lambda: claimed.set() or finish.wait()
        threading.Thread(target=shared_module, args=("slow", init)).start()
        claimed.wait()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            shared_module("slow")
        except KeyboardInterrupt:
            finish.set()
        print(shared_module("slow"))
    """)
    assert output == "True\n"


def test_redefinition_makes_a_new_class(run_python):
    output = run_python("""
        from typing import ClassVar
        from napi_py import Sendable, SendableArray

        kept = SendableArray()
        for number in (1, 2):
            class Thing(Sendable):
                version: ClassVar[int] = number
                size: int = number
            kept.append(Thing())
        print([(type(thing) is Thing, thing.version, thing.size) for thing in kept])
    """)
    assert output == "[(False, 1, 1), (True, 2, 2)]\n"


@needs_interpreters
def test_another_interpreter_imports_the_class_and_shares_its_statics(run_python, tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    output = run_python("""
        import sys
        from concurrent import interpreters
        from model import Account, Bank
        from napi_py import shared_module

        account = shared_module("account", Account)
        worker = interpreters.create()
        worker.exec(f'''if True:
            import sys
            sys.path[:] = {sys.path}
            from napi_py import shared_module
            account = shared_module("account")
            account.deposit(5)
            account.bank = sys.modules["model"].Bank()
        ''')
        worker.close()
        print(account.balance, list(Account.log), type(account.bank) is Bank)
    """)
    assert output == "made the log\n5 [5] True\n"


@needs_interpreters
def test_a_class_that_cannot_be_imported_is_refused(run_python):
    output = run_python("""
        from concurrent import interpreters
        from napi_py import Sendable, shared_module

        def make():
            class Secret(Sendable):
                size: int = 1
                def method(self): ...
            return Secret()

        secret = shared_module("secret", make)
        worker = interpreters.create()
        worker.exec('''if True:
            from napi_py import shared_module
            try:
                shared_module("secret").size += 1
            except ImportError as error:
                print(str(error).partition(",")[0], flush=True)
        ''')
        worker.close()
        print(secret.size)
    """)
    assert output == "this interpreter finds no make.<locals>.Secret in module __main__\n1\n"


@needs_interpreters
def test_the_names_of_the_main_module_are_one(run_python):
    output = run_python("""
        from concurrent import interpreters
        from napi_py import Sendable, shared_module

        class Thing(Sendable):
            size: int

        worker = interpreters.create()
        worker.exec('''if True:
            from napi_py import Sendable, shared_module
            __name__ = "__mp_main__"
            class Thing(Sendable):
                size: int
            shared_module("thing", lambda: Thing(1))
        ''')
        worker.close()
        print(type(shared_module("thing")) is Thing)
    """)
    assert output == "True\n"


@needs_interpreters
@pytest.mark.bulky
def test_an_interpreter_takes_its_objects_and_envs_with_it(run_python, host_path):
    output = run_python(f"""
        import threading
        from concurrent import interpreters
        from napi_py import gc

        def lifetime():
            worker = interpreters.create()
            thread = threading.Thread(target=worker.exec, args=('''if True:
                import sys
                sys.path.append({str(host_path.parent)!r})
                import native_host
                from napi_py import Sendable
                exports = native_host.exports()
                def make():
                    class Node(Sendable):
                        text: str
                    return [Node("some text") for _ in range(100)]
                kept = make()
            ''',))
            thread.start()
            thread.join()
            worker.exec("assert kept[0].text and native_host.exports().Body(1).secret() == 42")
            worker.close()
            gc.collect()
            return gc.stats().live_objects

        print(lifetime() - lifetime())
    """)
    assert output == "0\n"
