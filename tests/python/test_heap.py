import contextlib
import itertools
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest

from napi_py import DeadlockError, Error, FieldTypeError, Sendable, SendableArray, _native, gc
from napi_py import shared_module as module


class Node(Sendable):
    value: Any = None
    next: "Node | None" = None


def live_objects():
    gc.collect()
    return gc.stats().live_objects


@pytest.fixture
def name():
    return uuid.uuid4().hex


def test_a_cycle_lives_while_a_proxy_holds_it_and_then_dies():
    Node()
    before = live_objects()
    node = Node(next=Node())
    node.next.next = node
    assert live_objects() == before + 2
    del node
    assert live_objects() == before


def test_no_operation_leaks(native, scale):
    def work():
        node = Node("é", Node(2**100))
        array = SendableArray([node, node.next.value, Node, native.Body(1.0)])
        repr(array), array[3].secret(), dict(native.shared_object()), native.Local(1).itself()
        for fail in (native.throw_range, lambda: Node(next=array), lambda: Node(node.value, [])):
            with contextlib.suppress(Error):
                fail()

    work()
    before = live_objects(), _native.env_stats()
    for _ in range(scale(200, 3)):
        work()
    assert live_objects() <= before[0]
    assert _native.env_stats() == before[1]


def test_stats():
    before = gc.stats()
    gc.collect()
    after = gc.stats()
    assert after.collections > before.collections
    assert 0 < after.last_pause <= after.max_pause <= after.total_pause < 600
    assert after.live_bytes > after.live_objects > 0


@pytest.mark.bulky
def test_the_limit_gives_a_memory_error_and_the_heap_recovers():
    array = SendableArray()
    gc.collect()
    gc.set_limit(gc.stats().used_bytes + 2**20)
    with pytest.raises(MemoryError):  # noqa: PT012
        for _ in range(100):
            array.append("x" * 2**16)
    assert 0 < len(array) <= 16
    gc.set_limit(None)
    array.append("x" * 2**16)
    with pytest.raises(ValueError, match="negative"):
        gc.set_limit(-1)


def test_each_allocation_may_fail():
    for nth in itertools.count(1):
        _native.gc_fail_allocation(nth)
        try:
            array = SendableArray([Node("text é", Node(2**100)), "more"])
        except MemoryError:
            _native.gc_verify()
        else:
            break
    _native.gc_fail_allocation(0)
    assert nth > 4
    assert array[0].next.value == 2**100


def test_threads_share_objects_while_the_collector_runs(scale):
    slots = [Node(0) for _ in range(4)]

    def work(index):
        for step in range(scale(3000)):
            slots[index].next = Node(str(step))
            slots[index].value += 1
            seen = slots[index - 1].next
            assert seen is None or seen.value.isdigit()
            if step % 1000 == 0:
                gc.collect()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert [slot.value for slot in slots] == [scale(3000)] * 4


def test_a_threads_env_ends_with_it(host):
    def in_thread():
        thread = threading.Thread(target=lambda: held.append(host.exports()))
        thread.start()
        thread.join()

    held = []
    in_thread()
    before = live_objects()
    for _ in range(5):
        in_thread()
    assert live_objects() <= before


@pytest.mark.keeps_objects({"Node": 1, "(string)": 1})  # the shared module
def test_a_shared_module_is_made_once(name):
    made = []

    def init():
        made.append(1)
        time.sleep(0.1)
        return Node("settings")

    with ThreadPoolExecutor(4) as pool:
        values = list(pool.map(lambda _: module(name, init), range(4)))
    assert made == [1]
    assert set(values) == {module(name)}


def test_after_a_failed_init_the_next_caller_tries(name):
    with pytest.raises(LookupError, match=name):
        module(name)
    with pytest.raises(ZeroDivisionError):
        module(name, lambda: 1 / 0)
    with pytest.raises(FieldTypeError, match="share"):
        module(name, list)
    assert module(name, lambda: None) is None
    assert module(name, lambda: 1) is None


def test_a_module_that_needs_itself_is_a_deadlock(name):
    with pytest.raises(DeadlockError):
        module(name, lambda: module(name, int))
