import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from napi_py import Condition, Lock


async def settle():
    for _ in range(5):
        await asyncio.sleep(0)


def test_a_lock_excludes_threads_and_tasks(scale):
    lock, rounds, total = Lock(), scale(200), 0

    def add():
        nonlocal total
        seen = total
        time.sleep(0)
        total = seen + 1

    def blocking():
        for _ in range(rounds):
            with lock:
                add()

    async def asynchronous():
        for _ in range(rounds):
            async with lock:
                add()

    with ThreadPoolExecutor(4) as pool:
        jobs = [pool.submit(blocking), pool.submit(blocking)]
        jobs += [pool.submit(asyncio.run, asynchronous()) for _ in range(2)]
        for job in jobs:
            job.result(60)
    assert total == 4 * rounds


def test_threads_that_keep_a_lock_busy_neither_overlap_nor_starve_another(scale):
    lock, inside, stop = Lock(), [], threading.Event()

    def visit():
        with lock.exclusive(30):
            inside.append(None)
            time.sleep(0)
            assert len(inside) == 1
            inside.clear()

    def keep_busy():
        while not stop.is_set():
            visit()

    with ThreadPoolExecutor(6) as pool:
        jobs = [pool.submit(keep_busy) for _ in range(6)]
        try:
            for _ in range(scale(50, 5)):
                visit()
        finally:
            stop.set()
    assert [job.result() for job in jobs] == [None] * 6
    assert not lock.locked()


def test_readers_share_and_a_timeout_names_the_state():
    lock = Lock("stock")
    with lock.shared(), Lock("stock").shared():
        assert not lock.acquire(timeout=0.001)
        assert not lock.acquire(blocking=False, timeout=-1)
        with pytest.raises(TimeoutError, match="'stock' shared by 2"), lock.exclusive(timeout=0):
            pass
        with pytest.raises(RuntimeError, match="not held exclusively"):
            lock.release()
    assert (lock.locked(), lock.name, Lock().name) == (False, "stock", None)


def test_tasks_are_granted_the_lock_in_order():
    lock, order = Lock(), []

    async def enter(name, hold):
        async with hold:
            order.append(name)
            await asyncio.sleep(0)

    async def main():
        holds = [lock.shared(), lock.exclusive(), lock.shared(), lock.shared(), lock.exclusive(30)]
        await asyncio.gather(*map(enter, "abcde", holds))

    asyncio.run(main())
    assert order == list("abcde")


@pytest.mark.parametrize("steps", range(4))
def test_cancelling_at_any_step_leaks_no_lock(steps):
    lock = Lock()

    async def enter():
        async with lock:
            await asyncio.sleep(30)

    async def main():
        lock.acquire()
        task = asyncio.create_task(enter())
        await settle()
        lock.release()
        for _ in range(steps):
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(main())
    assert not lock.locked()


def test_a_condition_waits_for_a_predicate():
    condition, items = Condition(), []

    def produce():
        with condition:
            items.append(1)
            condition.notify_all()

    with pytest.raises(RuntimeError, match="without holding"):
        condition.wait()
    with condition:
        assert not condition.wait(0.001)
        assert condition.wait_for(lambda: items, 0.001) == []
        threading.Thread(target=produce).start()
        assert condition.wait_for(lambda: items, 30) == [1]


def test_a_cancelled_waiter_passes_its_notification_on():
    condition = Condition()

    async def wait():
        async with condition:
            return await condition.wait_async(30)

    async def main():
        first, second = asyncio.create_task(wait()), asyncio.create_task(wait())
        await settle()
        async with condition:
            condition.notify()
            await settle()
            first.cancel()
            await settle()
            assert not first.done()
        return await second, (await asyncio.wait([first]), first.cancelled())[1]

    assert asyncio.run(main()) == (True, True)
    assert not condition.lock.locked()


def test_a_discarded_waiter_does_not_release_anothers_hold():
    condition = Condition()

    async def wait():
        async with condition:
            await condition.wait_async()

    async def main():
        waiter = wait()
        waiter.send(None)
        with condition:
            waiter.close()
            return condition.lock.locked()

    assert asyncio.run(main())


def test_a_named_condition_keeps_its_lock():
    condition = Condition(name="ready")
    assert Condition(name="ready").lock == condition.lock
    with pytest.raises(ValueError, match="another lock"):
        Condition(Lock(), name="ready")
    with pytest.raises(TypeError, match=r"napi_py\.Lock"):
        Condition(threading.Lock())


def test_a_condition_is_acquired_and_released_like_threadings():
    condition = Condition()
    assert (condition.acquire(), condition.acquire(timeout=0.001)) == (True, False)
    condition.release()
    assert not condition.lock.locked()


def test_minus_one_is_no_limit_in_both_forms():
    assert Lock().acquire(timeout=-1)
    assert asyncio.run(Lock().acquire_async(-1))


def test_a_signal_handler_can_wait_for_what_its_thread_waits_for(run_python):
    output = run_python("""
        import signal, threading
        from napi_py import Channel, Lock

        lock, channel = Lock(), Channel()

        def take_lock(*_):
            threading.Timer(0.01, lock.release).start()
            with lock.exclusive(20):
                print("handler")

        def take_item(*_):
            threading.Timer(0.06, channel.send, ["handler"]).start()
            print(channel.recv(20))
            channel.send("main")

        lock.acquire()
        for handler, wait in (take_lock, lock.acquire), (take_item, channel.recv):
            signal.signal(signal.SIGALRM, handler)
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            print(wait())
        print(lock)
    """)
    assert output == "handler\nTrue\nhandler\nmain\n<Lock held exclusively, 0 waiting>\n"
