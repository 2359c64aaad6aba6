"""Each fault ends in a clear error, with every future settled and no hang."""

import functools
import importlib.util
import pickle
import signal
import sys
import threading
import time

import pool_tasks as tasks
import pytest
from pool_tasks import Account

from napi_py import BrokenTaskPool, Channel, Lock, TaskError, TaskPool, gc

needs_interpreters = pytest.mark.skipif(sys.version_info < (3, 14), reason="needs Python 3.14")


def test_an_unimportable_task_fails_on_every_backend(pool):
    def nested():
        pass

    for task in (nested, lambda: None, functools.partial(nested)):
        with pytest.raises(pickle.PicklingError, match=r"(nested|lambda).*top level of a module"):
            pool.submit(task).result(60)
    with pytest.raises(TypeError, match="must be callable, and str is not"):
        pool.submit("os getpid 0 0").result(60)
    assert pool.submit(abs, -1).result(60) == 1


@needs_interpreters
def test_a_task_whose_module_the_worker_cannot_find_fails(monkeypatch):
    module = type(sys)("made_up")
    exec("def task(): pass", vars(module))
    monkeypatch.setitem(sys.modules, "made_up", module)
    with TaskPool(1, backend="interpreters") as pool, pytest.raises(ImportError, match="made_up"):
        pool.submit(module.task).result(60)


@needs_interpreters
@pytest.mark.skipif(importlib.util.find_spec("numpy") is None, reason="needs NumPy")
@pytest.mark.parametrize("where", ["import numpy", ""], ids=["in the script", "in the task"])
def test_a_module_that_refuses_sub_interpreters_names_the_remedy(run_python, where):
    output = run_python(f"""
        {where}
        from napi_py import TaskPool

        def total():
            import numpy
            return int(numpy.arange(4).sum())

        if __name__ == "__main__":
            with TaskPool(1, backend="interpreters") as pool:
                for _ in range(2):
                    print(repr(pool.submit(total).exception()))
            with TaskPool(1, backend="threads") as pool:
                print(pool.submit(total).result())
    """).splitlines()
    for line in output[:2]:
        assert line.startswith("ImportError")
        assert "numpy" in line
        assert 'backend="threads"' in line
    assert output[2:] == ["6"]


def test_system_exit_in_a_task_ends_neither_the_worker_nor_the_caller(pool):
    with pytest.raises(TaskError, match=r"raised SystemExit\(3\)") as caught:
        pool.submit(tasks.leave, 3).result(60)
    assert "in leave" in str(caught.value.__cause__)
    with pytest.raises(TaskError, match="SystemExit"):
        pool.submit(tasks.throw_later, SystemExit).result(60)
    assert type(pool.submit(tasks.throw, KeyboardInterrupt).exception(60)) is KeyboardInterrupt
    assert list(pool.map(abs, [-1, -2, -3])) == [1, 2, 3]


def test_a_failed_initializer_breaks_the_pool_and_settles_every_future(backend):
    started, release, account = Channel(), Channel(), Account()
    with TaskPool(2, backend=backend, initializer=tasks.hold, initargs=(started, release)) as pool:
        submitted = [pool.submit(tasks.pay, account) for _ in range(5)]
        release.close()
        for future in submitted:
            with pytest.raises(BrokenTaskPool, match=r"initializer raised ClosedError") as caught:
                future.result(60)
            assert "in hold" in str(caught.value.__cause__)
        with pytest.raises(BrokenTaskPool, match="initializer"):
            pool.submit(int)
    assert account.balance == 0


def test_a_full_heap_settles_the_task_and_spares_the_pool(pool):
    gc.collect()
    gc.set_limit(gc.stats().live_bytes + (8 << 20))
    for future in pool.submit(bytes, 64 << 20), pool.submit(len, bytes(64 << 20)):
        assert isinstance(future.exception(60), MemoryError)
    assert pool.submit(abs, -1).result(60) == 1


def test_interrupt_stops_running_waiting_and_queued_tasks(backend):
    started, account = Channel(), Account()
    with TaskPool(2, backend=backend) as pool:
        awaiting = pool.submit(tasks.wait_for_balance, account, 99)
        running = [pool.submit(tasks.spin, started), pool.submit(tasks.hold, started, Channel())]
        queued = pool.submit(int)
        started.recv(timeout=60), started.recv(timeout=60)
        pool.interrupt()
        for future in (awaiting, *running):
            with pytest.raises(TaskError, match="stopped"):
                future.result(60)
        assert queued.cancelled()
    assert started.recv(timeout=0) == "unwound"


def test_interrupt_stops_a_coroutine_that_never_waits(backend):
    started = Channel()
    with TaskPool(1, backend=backend) as pool:
        future = pool.submit(tasks.spin_later, started)
        started.recv(timeout=60)
        pool.interrupt()
    assert isinstance(future.exception(0), TaskError)
    assert started.recv(timeout=0) == "unwound"


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")  # it was interrupted first
def test_an_interrupt_at_any_moment_leaves_no_future_or_thread_behind(scale):
    account, threads = Account(), threading.active_count()
    for delay in range(scale(100, 5)):
        with TaskPool(2, backend="threads") as pool:
            submitted = [pool.submit(task, account, 1) for task in (tasks.pay, tasks.pay_later) * 3]
            time.sleep(delay * 1e-5)
            pool.interrupt()
        assert all(future.done() for future in submitted)
    assert threading.active_count() == threads


@pytest.mark.parametrize("is_ours", [True, False], ids=["Lock", "threading.Lock"])
def test_an_interrupt_leaves_no_lock_held(scale, is_ours):
    lock = Lock() if is_ours else tasks.plain_lock
    task = functools.partial(tasks.count_under, lock) if is_ours else tasks.count_under_plain_lock
    for _ in range(scale(15, 2)):
        with TaskPool(1) as pool:
            pool.submit(task, account := Account())
            while not account.balance:
                time.sleep(0.001)
            pool.interrupt()
        assert not lock.locked()


INTERRUPTED = """
    import atexit, signal, sys, time
    from napi_py import Channel, TaskPool

    def task(started):
        started.send(None)
        {body}

    def report():
        print([future.done() for future in futures])

    if __name__ == "__main__":
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        atexit.register(report)
        started = Channel()
        pool = TaskPool(1, backend=sys.argv[1])
        futures = [pool.submit(task, started) for _ in range(3)]
        started.recv()
        print("started", flush=True)
        {wait}
"""
SPIN, SLEEP = "while True: pass", "time.sleep(1000)"


@pytest.mark.parametrize(
    ("body", "wait"),
    [
        (SPIN, "with pool: futures[2].result()"),
        (SPIN, "pool.shutdown()"),
        ("Channel().recv()", "futures[2].result()"),
        (SLEEP, "with pool: list(pool.map(abs, [1]))"),
    ],
)
def test_ctrl_c_ends_the_program_with_every_future_settled(start_python, backend, body, wait):
    process = start_python(INTERRUPTED.format(body=body, wait=wait), backend)
    assert process.stdout.readline() == "started\n"
    process.send_signal(signal.SIGINT)
    output, errors = process.communicate(timeout=60)
    assert (process.returncode, output) == (-signal.SIGINT, "[True, True, True]\n")
    assert errors.count("Traceback") == 1
    assert errors.endswith("KeyboardInterrupt\n")


def test_ctrl_c_ends_the_wait_for_an_open_pool_at_exit(start_python, backend):
    wait = """
        import threading; threading._register_atexit(print, "exiting", flush=True)"""
    process = start_python(INTERRUPTED.format(body=SPIN, wait=wait), backend)
    assert [process.stdout.readline() for _ in range(2)] == ["started\n", "exiting\n"]
    time.sleep(0.2)
    process.send_signal(signal.SIGINT)
    output, errors = process.communicate(timeout=60)
    assert output == "[True, True, True]\n"
    assert "KeyboardInterrupt" in errors


@pytest.mark.parametrize(("ending", "status"), [("pass", 0), ("sys.exit(4)", 4), ("1 / 0", 1)])
def test_exit_with_a_pool_open_finishes_its_tasks(start_python, backend, ending, status):
    source = f"""
        import sys, time
        from napi_py import TaskPool

        def task(number):
            time.sleep(0.02)
            return number

        if __name__ == "__main__":
            pool = TaskPool(1, backend=sys.argv[1])
            for number in range(3):
                pool.submit(task, number).add_done_callback(lambda done: print(done.result()))
            {ending}
    """
    process = start_python(source, backend)
    output, errors = process.communicate(timeout=60)
    assert (process.returncode, sorted(output.split())) == (status, ["0", "1", "2"])
    assert errors.endswith("division by zero\n") if status == 1 else errors == ""


def test_a_forked_child_is_told_that_the_workers_are_gone(run_python):
    output = run_python("""
        import os, warnings
        from napi_py import BrokenTaskPool, TaskPool

        warnings.simplefilter("ignore", DeprecationWarning)
        with TaskPool(1) as pool:
            pool.submit(int).result()
        with TaskPool(1, backend="threads") as pool:
            pool.submit(int).result()
            if os.fork() == 0:
                try:
                    pool.submit(int)
                except BrokenTaskPool as error:
                    print(error)
                with TaskPool(1, backend="threads") as own:
                    print(own.submit(abs, -1).result())
            else:
                print(os.wait()[1], pool.submit(abs, -2).result())
    """)
    assert output == "the pool's workers stayed in the parent of this forked process\n1\n0 2\n"


@needs_interpreters
def test_a_fork_beside_sub_interpreters_warns_of_the_crash(start_python):
    source = """
        import os
        from napi_py import TaskPool

        with TaskPool(1, backend="interpreters") as pool:
            pool.submit(int).result()
            if os.fork() == 0:
                os._exit(0)
            os.wait()
    """
    assert "Shut the pool down first" in start_python(source).communicate(timeout=60)[1]


HOLDS_MUCH = """
    import sys
    from napi_py import Channel, Float64Array, TaskPool, sendable

    channel, numbers = Channel(), Float64Array(1)

    @sendable
    def captures():
        return channel, numbers

    def task():
        return [captures(), witness]

    witness = None
    if __name__ == "__main__":
"""


@needs_interpreters
def test_a_workers_interpreter_gives_its_memory_back(run_python):
    """CPython keeps all of an interpreter's arenas if one object is left, and counts its blocks."""
    output = run_python(f"""{HOLDS_MUCH}
        for _ in range(4):
            before = sys.getallocatedblocks()
            with TaskPool(1, backend="interpreters") as pool:
                pool.submit(task).result()
        print(sys.getallocatedblocks() - before)
    """)
    assert int(output) < 1000


@pytest.mark.parametrize("mode", ["auto", "eager"])
def test_the_globals_of_a_task_are_finalized_at_exit(run_python, monkeypatch, mode):
    """An unclosed file is no witness: CPython may close its descriptor before flushing it."""
    monkeypatch.setenv("NAPI_PY_JIT", mode)
    output = run_python(f"""{HOLDS_MUCH}
        with TaskPool(1, backend="threads") as pool:
            pool.submit(task).result()

        class Witness:
            def __del__(self):
                print("finalized")

        witness = Witness()
    """)
    assert output == "finalized\n"


@pytest.mark.bulky
def test_pool_lifetimes_leave_the_heap_flat(backend):
    def live_after(lifetimes):
        for _ in range(lifetimes):
            with TaskPool(1, backend=backend) as pool:
                assert pool.submit(tasks.identity, [Account()]).result()[0].owner == "ada"
        gc.collect()
        return gc.stats().live_objects

    # An interpreter takes a hundred times as long to start; the benchmark runs more of those.
    before = live_after(2)
    assert live_after(1000 if backend == "threads" else 8) <= before
    if backend == "interpreters":
        from concurrent import interpreters

        assert len(interpreters.list_all()) <= 3  # this one, and those of the `pool` fixture
