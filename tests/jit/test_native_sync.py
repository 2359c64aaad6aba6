"""Native functions on locks, conditions and channels, with and without waiting."""

import functools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from napi_py import Channel, Condition, Lock, _native
from napi_py._native import jit_try, jit_try_in_task


@pytest.fixture
def threads():
    with ThreadPoolExecutor(3) as executor:
        yield executor


def on_a_new_thread(test):
    """A thread that has had greenlets, as in other tests, leaves all its waits to Python."""

    @functools.wraps(test)
    def run(**fixtures):
        with ThreadPoolExecutor(1) as executor:
            executor.submit(test, **fixtures).result()

    return run


def wait_until(is_so):
    deadline = time.monotonic() + 30
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def waiters(lock):
    return lock._info()[2]


@on_a_new_thread
def test_a_free_lock():
    lock = jit_try("napi_py_Lock")
    assert [jit_try("is_lock", x) for x in (lock, Channel(), None, [])] == [
        True,
        False,
        False,
        False,
    ]
    assert jit_try("acquire", lock, True) is None
    assert jit_try("lock_acquire__shared", lock, True) is True
    assert jit_try("lock_acquire", lock, False) is False
    assert jit_try("release", lock, False) is NotImplemented
    assert lock._info() == (False, 2, 0)
    assert jit_try("release", lock, True) is jit_try("lock_release__shared", lock, True) is None
    assert jit_try("lock_locked", lock) is False
    assert jit_try("lock_acquire__timeout", lock, -1) is jit_try("lock_locked", lock) is True
    assert jit_try("lock_release", lock) is None


@pytest.mark.parametrize("arguments", [(False, 1), (True, -2), (True, "1"), (True, float("nan"))])
@on_a_new_thread
def test_bad_arguments_are_left_to_python(arguments):
    lock = Lock()
    assert jit_try("lock_acquire", lock, *arguments) is NotImplemented
    assert not lock.locked()


@on_a_new_thread
def test_a_thread_that_must_keep_the_gil_does_not_wait():
    lock, condition = Lock(), Condition()
    with lock, condition:
        assert jit_try("acquire", lock, False) is NotImplemented
        assert jit_try("condition_wait", condition) is NotImplemented
        assert jit_try("channel_recv", Channel()) is NotImplemented
        assert waiters(lock) == 0


@on_a_new_thread
def test_a_wait_times_out():
    lock, condition, channel = Lock(), Condition(), Channel(1)
    with lock, condition:
        start = time.monotonic()
        assert jit_try_in_task("lock_acquire__timeout", lock, 0.025) is False
        assert jit_try_in_task("condition_wait", condition, 0.001) is False
        assert jit_try_in_task("channel_recv__timeout", channel, 0.001) is NotImplemented
        channel.send(1)
        assert jit_try_in_task("channel_send__timeout", channel, 2, 0.001) is NotImplemented
        assert time.monotonic() - start >= 0.028
        assert condition.lock.locked()
    assert (waiters(lock), len(channel)) == (0, 1)


@on_a_new_thread
def test_waiters_of_both_tiers_take_turns(threads):
    lock, order = Lock(), []

    def visit(name, acquire):
        acquire()
        order.append(name)
        lock.release()

    def natively():
        assert jit_try_in_task("acquire", lock, False) is None

    visits = []
    with lock:
        for name, acquire in enumerate((natively, lock.acquire, natively)):
            visits.append(threads.submit(visit, name, acquire))
            wait_until(lambda: waiters(lock) == len(visits))
        time.sleep(0.03)  # several slices, after each of which they keep their places
    assert [visit.result() for visit in visits] == [None] * 3
    assert order == [0, 1, 2]


@on_a_new_thread
def test_a_condition_is_notified(threads):
    condition, has_entered = Condition(), threading.Event()
    assert [jit_try("is_lockable", x) for x in (condition, Lock(), 1)] == [True, True, False]

    def wait():
        with condition:
            has_entered.set()
            return jit_try_in_task("condition_wait", condition), condition.lock.locked()

    waiter = threads.submit(wait)
    assert has_entered.wait(30)
    assert jit_try_in_task("condition_acquire", condition) is True
    assert jit_try("condition_notify", condition) is jit_try("condition_release", condition) is None
    assert waiter.result() == (True, True)
    assert jit_try_in_task("condition_wait", condition) is NotImplemented


@on_a_new_thread
def test_an_interrupt_ends_a_wait_and_takes_nothing(threads):
    lock, idents = Lock(), []

    def wait():
        idents.append(threading.get_ident())
        try:
            while jit_try_in_task("acquire", lock, False) is NotImplemented:
                pass
        except BaseException:
            return "interrupted"

    with lock:
        waiter = threads.submit(wait)
        wait_until(lambda: waiters(lock) == 1)
        _native.interrupt_thread(idents[0])
        assert waiter.result(30) == "interrupted"
    assert lock._info() == (False, 0, 0)


@on_a_new_thread
def test_a_channel_without_waiting():
    channel = Channel(2)
    assert jit_try("channel_send", channel, (1, "é")) is None
    assert jit_try("channel_send", channel, [1, 2]) is NotImplemented
    assert jit_try("channel_send", channel, 1, 4) is NotImplemented
    assert jit_try("channel_try_send", channel, "urgent", 0) is True
    assert jit_try("channel_try_send", channel, 3) is False
    assert jit_try("channel_recv", channel) == "urgent"
    assert jit_try("channel_try_recv", channel) == (1, "é")
    assert jit_try("channel_try_recv", channel, "none") == "none"
    channel.send(5)
    assert jit_try("channel_close", channel) is None
    assert _native.jit_script([("iter", channel), ("next", [0], 0), ("next", [0], 1)])[1:] == [
        5,
        _native.JIT_END,
    ]
    for name, *args in ("channel_try_recv",), ("channel_recv",), ("channel_try_send", 1):
        assert jit_try(name, channel, *args) is NotImplemented


@on_a_new_thread
def test_a_narrow_channel_carries_everything_in_order(threads, scale):
    channel, items = Channel(1), [(n, str(n)) for n in range(scale(300))]
    sender = threads.submit(lambda: {jit_try_in_task("channel_send", channel, x) for x in items})
    assert [jit_try_in_task("channel_recv", channel) for _ in items] == items
    assert sender.result() == {None}


@on_a_new_thread
def test_receiving_many(threads):
    channel = jit_try("napi_py_Channel", 4)
    assert (type(channel), channel.capacity) == (Channel, 4)
    channel.send_many("abc")
    assert jit_try("channel_recv_many", channel, 0) is NotImplemented
    assert jit_try("channel_recv_many", channel, 2) == ["a", "b"]
    assert jit_try("channel_recv_many", channel) == ["c"]
    receiver = threads.submit(jit_try_in_task, "channel_recv_many", channel)
    channel.send("d")
    assert receiver.result() == ["d"]
