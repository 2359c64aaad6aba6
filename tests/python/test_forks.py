"""The child of a fork does without what another thread was holding or running."""

import textwrap

import pytest

PRELUDE = """
import dataclasses, gc, os, signal, threading, warnings, weakref
import napi_py

warnings.simplefilter("ignore", DeprecationWarning)
is_inside, may_leave = threading.Event(), threading.Event()

def stay_inside(*_):
    is_inside.set()
    may_leave.wait()

def check_in_a_child(check):
    if (child := os.fork()) == 0:
        signal.alarm(60)
        os._exit(not check())
    may_leave.set()
    assert os.waitpid(child, 0) == (child, 0)
"""


@pytest.fixture
def run(run_python):
    return lambda source: run_python(PRELUDE + textwrap.dedent(source))


def test_weak_references_are_cleared_though_a_thread_was_clearing_others(run):
    run("""
        def dies():
            reference = weakref.ref(napi_py.SendableArray())
            napi_py.gc.collect()
            return reference() is None

        watched = weakref.ref(napi_py.SendableArray(), stay_inside)
        threading.Thread(target=napi_py.gc.collect).start()
        is_inside.wait()
        check_in_a_child(dies)
    """)


def test_a_dataclass_is_shared_though_a_thread_was_sharing_its_first(run):
    run("""
        class Slow:
            def __set_name__(self, owner, name):
                if issubclass(owner, napi_py.Sendable):
                    stay_inside()

        @dataclasses.dataclass
        class First:
            slow = Slow()

        @dataclasses.dataclass
        class Second:
            number: int

        threading.Thread(target=napi_py.share, args=[First()]).start()
        is_inside.wait()
        check_in_a_child(lambda: napi_py.share(Second(7)).number == 7)
    """)


def test_coroutines_of_native_callers_get_a_new_loop(run):
    run("""
        from napi_py._pool.functions import finish_coroutine, start_coroutine

        async def seven():
            return 7

        def runs():
            return finish_coroutine(start_coroutine(seven()).recv()) == 7

        assert runs()
        check_in_a_child(runs)
    """)
