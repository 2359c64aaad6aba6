import asyncio
import gc
import os
import random
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from napi_py import (
    Channel,
    ClosedError,
    Condition,
    FieldTypeError,
    Lock,
    Priority,
    Sendable,
    same,
)


class Mailbox(Sendable):
    inbox: Channel[int]
    lock: Lock
    changed: Condition


@pytest.mark.parametrize("item", [None, True, 1, -0.0, 2**200, "é\ud800", b"x", (1, ("a",))])
def test_an_item_arrives_as_it_was_sent(item):
    channel = Channel()
    channel.send(item)
    channel.send_many([item])
    assert repr([channel.recv(), *channel.recv_many()]) == repr([item, item])


def test_fields_hold_channels_locks_and_conditions_by_reference():
    box = Mailbox(Channel(), Lock(), Condition())
    box.inbox.send(box)
    assert same(box.inbox.recv(), box)
    assert (type(box.inbox), type(box.lock), type(box.changed)) == (Channel, Lock, Condition)
    with pytest.raises(FieldTypeError, match=r"Mailbox\.lock"):
        box.lock = Channel()


def test_iteration_goes_by_priority_until_the_close():
    with Channel() as channel:
        channel.send("low", Priority.LOW)
        channel.send_many(["first", "second"])
        channel.send("high", priority=Priority.HIGH)
    assert repr(channel) == "<Channel closed, holding 4>"
    assert list(channel) == ["high", "first", "second", "low"]
    for refused in (channel.recv, channel.try_recv, channel.recv_many, lambda: channel.send(1)):
        with pytest.raises(ClosedError, match="closed"):
            refused()


def test_a_bounded_channel_times_out_and_says_how_much_went():
    channel = Channel(2)
    with pytest.raises(TimeoutError, match="empty"):
        channel.recv(timeout=0.001)
    with pytest.raises(TimeoutError, match="full") as caught:
        channel.send_many(range(5), timeout=0.001)
    assert (caught.value.sent, len(channel), channel.try_send(9)) == (2, 2, False)
    assert (channel.recv_many(1), channel.try_recv(), channel.try_recv("none")) == ([0], 1, "none")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda c: c.send([]), FieldTypeError, "share"),
        (lambda c: c.send_many([1, {}]), FieldTypeError, "share"),
        (lambda c: c.send(1, 4), ValueError, "Priority"),
        (lambda c: c.send(1, timeout=-1), ValueError, "timeout"),
        (lambda c: c.recv(float("nan")), ValueError, "timeout"),
        (lambda c: c.recv("soon"), TypeError, "str"),
        (lambda c: c.recv_many(0), ValueError, "limit"),
        (lambda c: c.send(), TypeError, "item"),
        (lambda c: c.send(1, item=1), TypeError, "multiple"),
        (lambda c: c.recv(1, 2), TypeError, "at most 1"),
        (lambda c: c.recv(block=True), TypeError, "block"),
        (lambda c: Channel(0), ValueError, "capacity"),
    ],
)
def test_bad_arguments_are_named_and_send_nothing(call, error, message):
    channel = Channel()
    with pytest.raises(error, match=message):
        call(channel)
    assert len(channel) == 0


def test_threads_and_tasks_share_a_bounded_channel(scale):
    channel, count = Channel(4), scale(2000)

    async def consume():
        return [item async for item in channel]

    with ThreadPoolExecutor(6) as pool:
        takers = [pool.submit(list, channel), pool.submit(asyncio.run, consume())]
        givers = [
            pool.submit(channel.send_many, range(count)),
            pool.submit(asyncio.run, channel.send_many_async(range(count))),
        ]
        for giver in givers:
            giver.result(60)
        channel.close()
        received = [item for taker in takers for item in taker.result(60)]
    assert sorted(received) == sorted([*range(count)] * 2)


def test_cancelled_receivers_lose_no_item(scale):
    channel, received, count, choices = Channel(), [], scale(300), random.Random(1)

    async def take():
        received.append(await channel.recv_async())

    async def main():
        for item in range(count):
            doomed, survivor = asyncio.create_task(take()), asyncio.create_task(take())
            await asyncio.sleep(0)
            channel.send(item)
            for _ in range(choices.randrange(4)):
                await asyncio.sleep(0)
            (doomed if doomed.cancel() else survivor).cancel()
            await asyncio.wait([doomed, survivor], timeout=30)

    asyncio.run(main())
    assert received == list(range(count))


def test_tasks_left_in_a_closed_loop_hold_up_no_later_ones():
    channel, lock = Channel(), Lock()
    lock.acquire()
    loop = asyncio.new_event_loop()
    loop.set_exception_handler(lambda *_: None)
    left = [loop.create_task(channel.recv_async()), loop.create_task(lock.acquire_async())]
    loop.run_until_complete(asyncio.sleep(0))
    loop.close()

    async def main():
        asyncio.get_running_loop().call_soon(channel.send, 1)
        asyncio.get_running_loop().call_soon(lock.release)
        return await channel.recv_async(20), await lock.acquire_async(20)

    assert asyncio.run(main()) == (1, True)
    assert not any(task.done() for task in left)


def test_asynchronous_waits_time_out():
    async def main():
        channel = Channel(1)
        for wait in (channel.recv_async, channel.recv_many_async):
            with pytest.raises(TimeoutError):
                await wait(timeout=0.001)
        with pytest.raises(TimeoutError) as caught:
            await channel.send_many_async("abc", timeout=0.001)
        return caught.value.sent, await channel.recv_many_async()

    assert asyncio.run(main()) == (1, ["a"])


def test_an_item_survives_an_interrupt_while_it_is_converted(monkeypatch):
    channel = Channel()
    channel.send_many([1, 2**200, 3])

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("napi_py._core.values.from_words", interrupt)
        with pytest.raises(KeyboardInterrupt):
            channel.recv_many()
        assert channel.recv() == 1
        with pytest.raises(KeyboardInterrupt):
            channel.recv()
    assert channel.recv_many() == [2**200, 3]


@pytest.mark.parametrize("receive", [Channel.recv, Channel.recv_many])
def test_an_item_survives_a_signal_handlers_ordinary_exception(monkeypatch, receive):
    def interrupt_once(*_):
        monkeypatch.undo()
        raise TimeoutError("alarm")

    channel = Channel()
    channel.send(2**200)
    monkeypatch.setattr("napi_py._core.values.from_words", interrupt_once)
    with pytest.raises(TimeoutError, match="alarm"):
        receive(channel)
    assert channel.try_recv() == 2**200


def test_an_item_that_can_never_be_converted_fails_one_call(monkeypatch):
    channel = Channel()
    channel.send_many([1, 2**200, 3])
    monkeypatch.setattr("napi_py._core.values.from_words", lambda *_: 1 / 0)
    assert channel.recv_many() == [1]
    with pytest.raises(ZeroDivisionError):
        channel.recv()
    assert channel.recv_many() == [3]


def test_a_timeout_keeps_nothing_of_its_caller_alive():
    def wait():
        local = threading.Event()
        try:
            Channel().recv(0)
        except TimeoutError:
            return weakref.ref(local)

    gc.disable()
    try:
        assert wait()() is None
    finally:
        gc.enable()


def test_the_main_thread_is_not_starved_by_other_senders():
    channel = Channel(1)
    channel.send("first")

    def drain_slowly():
        for _ in channel:
            time.sleep(0.08)  # longer than the main thread sleeps between looks for signals

    with ThreadPoolExecutor(3) as pool, channel:
        for _ in range(2):
            pool.submit(channel.send_many, range(1000))
        pool.submit(drain_slowly)
        time.sleep(0.01)
        channel.send("main", timeout=30)


def test_an_asyncio_loop_can_move_from_thread_to_thread():
    channel, loop, received = Channel(), asyncio.new_event_loop(), []

    async def receive(item):
        loop.call_later(0.001, channel.send, item)
        async with asyncio.timeout(20):
            received.append(await channel.recv_async())

    for item in range(3):
        thread = threading.Thread(target=loop.run_until_complete, args=[receive(item)])
        thread.start()
        thread.join()
    loop.close()
    assert received == [0, 1, 2]


def test_ctrl_c_ends_each_wait_and_leaves_no_trace(run_python):
    output = run_python("""
        import _thread, signal, threading
        from napi_py import Channel, Condition, Lock

        signal.signal(signal.SIGINT, signal.default_int_handler)
        empty, full, lock, condition = Channel(), Channel(1), Lock(), Condition()
        full.send(0)
        lock.acquire()

        def wait():
            with condition:
                condition.wait()

        for blocked in (empty.recv, lambda: full.send(1), lock.shared().__enter__, wait):
            try:
                threading.Timer(0.02, _thread.interrupt_main).start()
                blocked()
            except KeyboardInterrupt:
                print("interrupted")
        lock.release()
        print(full.recv_many(), lock.locked(), condition.lock.locked())
    """)
    assert output == "interrupted\n" * 4 + "[0] False False\n"


def test_a_storm_of_signals_loses_no_item_and_leaks_no_lock(run_python):
    output = run_python("""
        import signal, threading
        from napi_py import Channel, Condition, Lock

        channel, lock, received, armed = Channel(2), Lock(), [], False
        condition = Condition(lock)

        def interrupt(*_):
            global armed
            if armed:
                armed = False
                raise KeyboardInterrupt

        def produce():
            with channel:
                for item in range(1000):
                    with lock:
                        condition.notify()
                    channel.send(item)

        signal.signal(signal.SIGALRM, interrupt)
        producer = threading.Thread(target=produce)
        producer.start()
        signal.setitimer(signal.ITIMER_REAL, 3e-4, 3e-4)
        while not channel.closed or len(channel):
            try:
                armed = True
                with lock.shared():
                    pass
                with condition:
                    condition.wait(1e-5)
                received.extend(channel)
                armed = False
            except KeyboardInterrupt:
                pass
        signal.setitimer(signal.ITIMER_REAL, 0)
        producer.join()
        print(received == list(range(1000)), lock)
    """)
    assert output == "True <Lock free, 0 waiting>\n"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_does_not_send_to_its_parents_threads():
    channel, lock = Channel(), Lock()

    def hold_and_wait():
        with lock:
            channel.recv()

    waiter = threading.Thread(target=hold_and_wait)
    waiter.start()
    while not lock.locked():
        waiter.join(0.005)
    if (child := os.fork()) == 0:
        try:
            threading.Timer(0.01, channel.send, [7]).start()
            os._exit(asyncio.run(channel.recv_async(20)) + lock.acquire(False))
        finally:
            os._exit(1)
    channel.send(None)
    waiter.join()
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 8
