"""`TaskPool` as a `concurrent.futures.Executor`: futures, order, priorities and async tasks."""

import asyncio
import contextlib
import gc
import itertools
import operator
import os
import queue
import sys
import threading
import time
from concurrent import futures

import pool_tasks as tasks
import pytest
from pool_tasks import Account

from napi_py import Channel, Priority, TaskPool


@pytest.fixture(scope="module")
def single(backend):
    with TaskPool(1, backend=backend) as pool:
        pool.submit(int).result()  # starts the worker, which the leak check must not count
        yield pool


@contextlib.contextmanager
def occupied(pool):
    """Keeps a worker busy, so that what is submitted meanwhile queues."""
    started, release = Channel(), Channel()
    future = pool.submit(tasks.hold, started, release)
    started.recv(timeout=60)
    try:
        yield future
    finally:
        release.send("released")


def drain(log):
    log.close()
    return list(log)


def test_the_default_backend_is_threads(backend):
    has_gil = getattr(sys, "_is_gil_enabled", lambda: True)()
    assert TaskPool().backend == "threads"
    assert TaskPool(backend=backend).parallel == (backend == "interpreters" or not has_gil)


def test_bad_options_are_refused():
    with pytest.raises(ValueError, match="max_workers"):
        TaskPool(0)
    with pytest.raises(ValueError, match="backend must be"):
        TaskPool(backend="processes")
    with pytest.raises(TypeError, match="callable"):
        TaskPool(initializer="setup")
    with pytest.raises(ValueError, match="Priority"):
        TaskPool().with_priority(9)
    with pytest.raises(ValueError, match="buffersize"):
        TaskPool().map(abs, [], buffersize=0)


def test_workers_run_at_the_same_time(pool):
    one, other = Channel(), Channel()
    assert list(pool.map(tasks.meet, [one, other], [other, one])) == [None, None]


def test_workers_start_only_when_all_are_busy():
    before = threading.active_count()
    with TaskPool(50, backend="threads") as pool:
        for _ in range(20):
            pool.submit(int).result()
            time.sleep(0.002)
        assert threading.active_count() - before < 30
        with contextlib.ExitStack() as stack:
            running = [stack.enter_context(occupied(pool)) for _ in range(20)]
            assert all(future.running() for future in running)


def test_a_future_goes_through_its_states(single):
    with occupied(single) as running:
        queued = single.submit(abs, -1)
        assert isinstance(queued, futures.Future)
        assert (running.running(), running.done(), running.cancel()) == (True, False, False)
        assert (queued.running(), queued.done()) == (False, False)
        assert "state=running" in repr(running)
        for timeout in (0, -1, 0.01):
            with pytest.raises(TimeoutError):
                queued.result(timeout)
    assert (running.result(), queued.result(), queued.exception()) == ("released", 1, None)
    assert (queued.done(), queued.cancel(), queued.cancelled()) == (True, False, False)


def test_a_cancelled_task_never_runs_and_its_waiters_hear_at_once(single):
    account, called = Account(), []
    with occupied(single):
        future = single.submit(tasks.pay, account)
        future.add_done_callback(called.append)
        assert (future.cancel(), future.cancel(), future.cancelled()) == (True, True, True)
        assert futures.wait([future], timeout=60).done == {future}
        with pytest.raises(futures.CancelledError):
            future.result()
    single.submit(int).result()
    assert (account.balance, called) == (0, [future])


def test_a_task_is_either_cancelled_or_run(pool, scale):
    account = Account()
    submitted = []
    for _ in range(scale(2000)):
        submitted.append(pool.submit(tasks.pay, account))
        submitted[len(submitted) * 9 // 10].cancel()
    assert not futures.wait(submitted, timeout=60).not_done
    assert account.balance == sum(not future.cancelled() for future in submitted)


def test_many_threads_wait_for_one_future(single):
    with futures.ThreadPoolExecutor(4) as threads:
        with occupied(single):
            future = single.submit(list, "ab")
            results = [threads.submit(future.result, 60) for _ in range(4)]
        assert all(result.result() is future.result() for result in results)


def test_each_callback_runs_once_without_anyone_asking_for_the_result(pool, scale):
    heard, count = queue.SimpleQueue(), scale(500)
    for number in range(count):
        pool.submit(tasks.identity, number).add_done_callback(lambda f: heard.put(f.result()))
    assert sorted(heard.get(timeout=60) for _ in range(count)) == list(range(count))
    assert heard.empty()


def test_wait_and_as_completed_work(pool):
    with occupied(pool) as slow:
        failing = pool.submit(operator.truediv, 1, 0)
        assert futures.wait([slow, failing], 60, futures.FIRST_EXCEPTION).done == {failing}
        order = futures.as_completed([slow, failing], 60)
        assert next(order) is failing
    assert next(order) is slow


def test_asyncio_can_await_tasks(pool):
    async def main():
        loop = asyncio.get_running_loop()
        return await asyncio.gather(*(loop.run_in_executor(pool, abs, -n) for n in range(5)))

    assert asyncio.run(main()) == [0, 1, 2, 3, 4]


def test_map_keeps_order_and_stops_at_the_shortest_input(pool, scale):
    count = scale(3000)
    assert list(pool.map(operator.mul, range(count), itertools.count())) == [
        n * n for n in range(count)
    ]
    assert list(pool.map(abs, [])) == []


def test_map_raises_in_place_and_cancels_the_rest(single):
    results = single.map(operator.truediv, [4, 4, 4], [2, 0, 1])
    assert next(results) == 2
    with pytest.raises(ZeroDivisionError):
        next(results)
    account = Account()
    with occupied(single), pytest.raises(TimeoutError):
        next(single.map(tasks.pay, [account] * 5, timeout=0.01))
    single.submit(int).result()
    assert account.balance == 0


def test_map_runs_without_being_read(single):
    account = Account()
    single.map(tasks.pay, [account] * 5)
    single.submit(int).result()
    assert account.balance == 5


def test_map_with_a_buffer_reads_an_endless_input_lazily(pool):
    numbers = itertools.count()
    assert list(itertools.islice(pool.map(abs, numbers, buffersize=3), 5)) == [0, 1, 2, 3, 4]
    assert next(numbers) <= 8


def test_higher_priorities_go_first_and_equal_ones_in_order(single):
    log = Channel()
    with occupied(single):
        submitted = [
            single.with_priority(priority).submit(tasks.record, log, f"{priority.name}{turn}")
            for turn in (1, 2)
            for priority in reversed(Priority)
        ]
    futures.wait(submitted, timeout=60)
    assert " ".join(drain(log)) == "HIGH1 HIGH2 MEDIUM1 MEDIUM2 LOW1 LOW2 IDLE1 IDLE2"


def test_a_flood_of_urgent_tasks_starves_no_others(single):
    log = Channel()
    with occupied(single):
        low = single.with_priority(Priority.LOW).submit(tasks.record, log, "low")
        flood = single.with_priority(Priority.HIGH).map(tasks.record, [log] * 20, range(20))
    list(flood), low.result()
    assert drain(log).index("low") <= 5


def test_the_initializer_runs_once_in_each_worker(backend):
    account, one, other = Account(), Channel(), Channel()
    with TaskPool(2, backend=backend, initializer=tasks.set_up, initargs=("w", account)) as pool:
        list(pool.map(tasks.meet, [one, other], [other, one]))
        assert pool.submit(tasks.worker_name).result() == "w"
    assert account.balance == 2


def test_an_async_initializer_ends_before_the_first_task(backend):
    account = Account()
    with TaskPool(1, backend=backend, initializer=tasks.pay_later, initargs=(account, 3)) as pool:
        assert pool.submit(getattr, account, "balance").result() == 3


def test_async_tasks_give_results_and_exceptions(pool):
    account = Account()
    assert pool.submit(tasks.pay_later, account, 2).result() == [account]
    assert list(pool.map(tasks.pay_later, [account], [3])) == [[account]]
    assert account.balance == 5
    assert type(pool.submit(tasks.throw_later, KeyError).exception()) is KeyError


def test_a_waiting_async_task_leaves_its_worker_free(single):
    account = Account()
    waiting = [single.submit(tasks.wait_for_balance, account, 11) for _ in range(10)]
    assert single.submit(tasks.run_own_loop).result(60) == "own loop"
    single.submit(tasks.pay, account)
    assert [future.result(60) for future in waiting] == [None] * 10


def test_shutdown_finishes_what_was_submitted_and_refuses_more(backend):
    account, threads = Account(), threading.active_count()
    with TaskPool(1, backend=backend) as pool:
        submitted = [pool.submit(task, account, 1) for task in (tasks.pay, tasks.pay_later) * 5]
    assert all(future.done() for future in submitted)
    assert (account.balance, threading.active_count()) == (10, threads)
    pool.shutdown()
    with pytest.raises(RuntimeError, match="after shutdown"):
        pool.submit(int)
    assert futures.wait(submitted, timeout=0).not_done == set()


def test_shutdown_can_cancel_what_is_queued(backend):
    pool = TaskPool(1, backend=backend)
    with occupied(pool) as running:
        queued, results = pool.submit(int), pool.map(abs, [1])
        pool.shutdown(wait=False, cancel_futures=True)
        assert queued.cancelled()
        with pytest.raises(futures.CancelledError):
            next(results)
    pool.shutdown()
    assert running.result() == "released"


def test_a_dropped_pool_finishes_its_tasks_and_ends(backend):
    before = set(threading.enumerate())
    future = TaskPool(1, backend=backend).with_priority(Priority.LOW).submit(abs, -1)
    gc.collect()
    assert future.result(60) == 1
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
        assert not thread.is_alive()


def test_a_task_can_open_a_pool_of_its_own(pool):
    account = Account()
    assert pool.submit(tasks.use_inner_pool, account).result(60) == (None, os.getpid())
    assert account.balance == 1
