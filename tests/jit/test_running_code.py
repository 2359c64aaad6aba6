"""Compiled code beside other threads, signals, greenlets and the collector."""

import ctypes
import operator
import os
import signal
import sys
import threading
import time

import pytest
import subjects
from subjects import Cell
from tiers import eventually, in_each_tier, make_native, running

import napi_py
from napi_py import Int32Array, SendableArray, TaskError, TaskPool

HAS_GIL = getattr(sys, "_is_gil_enabled", lambda: True)()


def native_spin():
    make_native(subjects.spin, warm_up=lambda: subjects.spin(Cell(stop=True)))


def changes_while_the_gil_is_held(counts):
    """`PyDLL` keeps the GIL during its calls, so no other thread can run Python in this one."""
    libc, size = ctypes.PyDLL(None), 4 * len(counts)
    before, after = ((ctypes.c_int32 * len(counts))() for _ in range(2))
    steps = [(libc.memcpy, before), (libc.usleep, 20_000), (libc.memcpy, after)]
    with memoryview(counts) as view:
        source = (ctypes.c_char * size).from_buffer(view)
        calls = [(f, a, source, size) for f, a in steps]
        # No bytecode runs between these, so the interpreter has no chance to switch.
        list(map(operator.call, *zip(*calls, strict=True)))
        del source, calls
    return [old != new for old, new in zip(before, after, strict=True)]


def test_ctrl_c_stops_a_native_loop():
    native_spin()
    cell = Cell()

    def press():
        eventually(lambda: cell.is_running)
        os.kill(os.getpid(), signal.SIGINT)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=press)
    try:
        thread.start()
        with pytest.raises(KeyboardInterrupt) as caught:
            subjects.spin(cell)
    finally:
        thread.join()
        signal.signal(signal.SIGINT, handler)
    assert [entry.name for entry in caught.traceback][1:] == ["spin"]


def test_an_interrupt_stops_a_native_task():
    native_spin()
    cell = Cell()
    with TaskPool(1) as pool:
        future = pool.submit(subjects.spin, cell)
        try:
            eventually(lambda: cell.is_running)
            pool.interrupt()
            with pytest.raises(TaskError):
                future.result(60)
            cell.is_running = False  # a task that had only been abandoned would set it again
            time.sleep(0.05)
            assert not cell.is_running
        finally:
            cell.stop = True


def test_two_tasks_run_at_once_and_need_no_gil():
    counts = Int32Array(2)
    cell = Cell()
    make_native(subjects.tally, warm_up=lambda: subjects.tally(Cell(stop=True), counts, 0))
    with TaskPool(2) as pool:
        futures = [pool.submit(subjects.tally, cell, counts, index) for index in range(2)]
        try:
            eventually(lambda: changes_while_the_gil_is_held(counts) == [True, True])
        finally:
            cell.stop = True
        assert [future.result() for future in futures] == [None, None]


@pytest.mark.skipif(not HAS_GIL, reason="every thread runs at once")
def test_an_ordinary_thread_keeps_and_yields_the_gil():
    counts = Int32Array(1)
    make_native(subjects.tally, warm_up=lambda: subjects.tally(Cell(stop=True), counts, 0))
    with running(subjects.tally, Cell(), counts, 0):
        for _ in range(5):
            assert changes_while_the_gil_is_held(counts) == [False]
            eventually(lambda seen=counts[0]: counts[0] != seen)


def test_compiled_and_interpreted_threads_lose_no_update(scale):
    cell, array, rounds, each = Cell(), SendableArray([0]), 0, scale(500_000, 2000)
    make_native(subjects.count_up, warm_up=lambda: subjects.count_up(Cell(), SendableArray([0]), 9))
    with TaskPool(2) as pool:
        futures = [pool.submit(subjects.count_up, cell, array, each) for _ in range(4)]
        while not all(future.done() for future in futures):
            cell.count += 1
            array[0] += 1
            rounds += 1
    assert [future.result() for future in futures] == [None] * 4
    assert cell.count == array[0] == 4 * each + rounds


def test_collections_finish_while_a_loop_runs_and_spare_its_locals(scale):
    length, cell = scale(2000), Cell()
    make_native(subjects.churn, warm_up=lambda: subjects.churn(Cell(stop=True), 3))
    with TaskPool(1) as pool:
        future = pool.submit(subjects.churn, cell, length)
        try:
            eventually(lambda: cell.is_running)
            for _ in range(3):
                napi_py.gc.collect()
            assert not future.done()
        finally:
            cell.stop = True
        assert future.result() == length * (length - 1)


def test_greenlets_switch_inside_compiled_code():
    greenlet = pytest.importorskip("greenlet")

    def observe():
        main, results = greenlet.getcurrent(), []

        def work():
            results.append(subjects.call_each(main.switch, 3))

        workers = [greenlet.greenlet(work) for _ in range(3)]
        for worker in workers:
            worker.switch()
        for _ in range(3):
            napi_py.gc.collect()
            for index, worker in enumerate(workers):
                worker.switch(100 * index)
        return results

    assert in_each_tier([subjects.call_each], observe) == [
        [0, 1, 2],
        [100, 101, 102],
        [200, 201, 202],
    ]
