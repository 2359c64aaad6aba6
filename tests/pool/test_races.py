"""Orders of events that once lost a result or hung a pool."""

import contextlib
import itertools
import sys
import threading
import time
from concurrent import futures
from pathlib import Path

import pool_tasks as tasks
import pytest

from napi_py import BrokenTaskPool, Channel, TaskPool
from napi_py._pool.call import RUNNING, Call


@pytest.mark.parametrize("ask", ["done", "result", "exception", "cancelled", "cancel"])
def test_asking_about_a_future_never_runs_its_callbacks(ask):
    """The thread that asks may hold a lock that they take."""
    started, release, callers = Channel(), Channel(), []
    with TaskPool(1, backend="threads") as pool:
        busy, resume = threading.Event(), threading.Event()
        first = pool.submit(tasks.hold, started, release)
        second = pool.submit(tasks.hold, started, release)
        first.add_done_callback(lambda _: (busy.set(), resume.wait(60)))
        second.add_done_callback(lambda _: callers.append(threading.current_thread()))
        release.send(None)
        busy.wait(60)
        release.send(None)
        pool.submit(int).result()
        getattr(second, ask)()
        finished = futures.wait([second], 0).done
        resume.set()
    assert len(callers) == 1
    assert callers[0] is not threading.current_thread()
    assert finished == {second} or ask == "cancel"


def test_a_task_that_is_cancelled_as_the_workers_end_is_reported(monkeypatch):
    started, release, heard = Channel(), Channel(), []
    pool = TaskPool(1, backend="threads")
    pool.submit(tasks.hold, started, release)
    started.recv(timeout=60)
    pool.submit(int).add_done_callback(heard.append)
    cancel = Call.cancel

    def cancel_late(call):
        release.send(None)
        time.sleep(0.2)
        return cancel(call)

    monkeypatch.setattr(Call, "cancel", cancel_late)
    pool.shutdown(cancel_futures=True)
    assert [future.cancelled() for future in heard] == [True]


def test_an_interrupt_just_after_a_task_leaves_its_result_alone():
    call = Call(state=RUNNING)
    call.succeed("done")
    call.fail(KeyboardInterrupt())
    assert call.open() == ("done", None)


def test_a_pool_inside_the_first_pool_waits_for_its_tasks(run_python, backend):
    script = f"""
        import time
        from napi_py import TaskPool

        def inner():
            with TaskPool(1, backend="threads") as pool:
                future = pool.submit(time.sleep, 0.2)
            return future.done()

        if __name__ == "__main__":
            with TaskPool(1, backend={backend!r}) as pool:
                print(pool.submit(inner).result())
    """
    assert run_python(script).split() == ["True"]


@pytest.mark.parametrize("task", [tasks.cancel_other_tasks, tasks.stop_loop])
def test_an_async_task_cannot_end_its_workers_loop(task):
    pool = TaskPool(1, backend="threads")
    assert pool.submit(task).result(20) == "survived"
    assert pool.submit(task).result(20) == "survived"
    pool.shutdown()


def test_an_initializers_false_exception_breaks_the_pool():
    pool = TaskPool(1, backend="threads", initializer=tasks.throw, initargs=[tasks.NoFaults])
    with pool, pytest.raises(BrokenTaskPool, match="NoFaults"):
        pool.submit(int).result(20)


def test_an_exception_that_exits_as_it_is_copied_settles_its_future():
    with TaskPool(1, backend="threads") as pool:
        assert pool.submit(tasks.throw, tasks.ExitsWhenCopied).exception(20) is not None
        assert pool.submit(abs, -1).result(20) == 1


def test_a_forked_child_does_not_wait_for_tasks_that_run_in_the_parent(run_python):
    script = """
        import os, warnings
        from concurrent import futures
        from napi_py import Channel, TaskPool

        def hold(started, release):
            started.send(None)
            release.recv()

        warnings.simplefilter("ignore")
        started, release = Channel(), Channel()
        with TaskPool(1, backend="threads") as pool:
            both = [pool.submit(hold, started, release), pool.submit(int)]
            started.recv()
            futures.wait(both, 0)
            if os.fork() == 0:
                ended = futures.wait(both, 5).done
                print(*(type(future.exception()).__name__ for future in ended), flush=True)
                os._exit(0)
            os.wait()
            release.send(None)
    """
    assert run_python(script).split() == ["BrokenTaskPool"] * 2


class CtrlC:
    """Raises at the nth place in the pool's own code where Python would handle a signal."""

    def __init__(self, nth):
        self.left = nth

    def __call__(self, frame, event, function):
        is_ours = any(
            "_pool" in Path(near.f_code.co_filename).parts[-2:] for near in (frame, frame.f_back)
        )
        # CPython 3.14 leaves the locks inside `threading` held, in any program.
        if event == "c_return" and frame.f_globals is vars(threading):
            is_ours &= function.__name__ != "__enter__"
        if is_ours and event in ("call", "return", "c_return"):
            self.left -= 1
            if self.left == 0:
                raise KeyboardInterrupt


@pytest.mark.bulky
@pytest.mark.keeps_objects  # `threading` keeps a thread whose start was cut short, and so its pool
@pytest.mark.parametrize("used_again", [True, False])
def test_ctrl_c_anywhere_in_the_start_of_a_worker_leaves_a_sound_pool(used_again):
    for nth in itertools.count(1):
        pool, ctrl_c = TaskPool(1, backend="threads"), CtrlC(nth)
        with contextlib.suppress(KeyboardInterrupt):
            sys.setprofile(ctrl_c)
            pool.submit(int)
        sys.setprofile(None)
        if used_again:
            assert pool.submit(abs, -1).result(20) == 1
        closer = threading.Thread(target=pool.shutdown, daemon=True)
        closer.start()
        closer.join(20)
        assert not closer.is_alive()
        if ctrl_c.left > 0:
            break
    assert nth > 20


@pytest.mark.skipif(sys.version_info < (3, 14), reason="nothing comes between there")
def test_an_interrupt_between_taking_a_lock_and_its_block_does_not_hang_a_worker(run_python):
    script = """
        import os, threading
        from napi_py import TaskPool

        async def task(): ...

        def interrupt(frame, event, function):
            if (event, frame.f_code.co_name) == ("c_return", "_execute"):
                if function.__name__ == "__enter__":
                    raise KeyboardInterrupt

        threading.setprofile(interrupt)
        pool = TaskPool(1, backend="threads")
        error = pool.submit(task).exception(20)
        closer = threading.Thread(target=pool.shutdown)
        closer.start()
        closer.join(20)
        print(type(error).__name__, closer.is_alive(), flush=True)
        os._exit(0)
    """
    assert run_python(script) == "KeyboardInterrupt False\n"


CUT_INTO_A_START = """
    import itertools, signal, threading
    from napi_py import TaskPool

    pool, starts, start = TaskPool(1, backend="threads"), itertools.count(), threading.Thread.start

    def start_and_signal(thread):
        start(thread)
        if thread.name[-1].isdigit():
            print("worker")
        elif next(starts) == {nth}:
            signal.raise_signal(signal.SIGUSR1)

    threading.Thread.start = start_and_signal
    signal.signal(signal.SIGUSR1, lambda *_: {action})
    try:
        pool.submit(int).result()
    except RuntimeError as error:
        print(error)
    pool.shutdown()
"""


@pytest.mark.parametrize("nth", [0, 1])
def test_a_submit_that_cuts_into_a_threads_start_adds_no_worker_too_many(run_python, nth):
    assert run_python(CUT_INTO_A_START.format(nth=nth, action="pool.submit(int)")) == "worker\n"


@pytest.mark.parametrize("nth", [0, 1])
def test_a_shutdown_that_cuts_into_a_threads_start_does_not_wait_for_itself(run_python, nth):
    source = CUT_INTO_A_START.replace('print("worker")', "pass")
    assert "after shutdown" in run_python(source.format(nth=nth, action="pool.shutdown()"))
