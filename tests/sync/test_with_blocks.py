"""An exception that falls between `__enter__` and its block leaves no lock held."""

import asyncio
import contextlib
import itertools
import sys

import pytest

import napi_py
from napi_py import Condition, Lock


def test_a_signal_at_any_moment_leaves_the_lock_free(run_python, scale):
    output = run_python(f"""
        import signal
        from napi_py import Condition, Lock

        def handler(*_):
            with other:
                pass
            raise KeyboardInterrupt

        signal.signal(signal.SIGALRM, handler)
        lock, other = Lock(), Lock()
        for manager in [lock, lock.shared(), Condition(lock)] * {scale(100)}:
            try:
                signal.setitimer(signal.ITIMER_REAL, 1e-4)
                while True:
                    with manager:
                        pass
            except KeyboardInterrupt:
                assert not lock.locked()
        print("free")
    """)
    assert output == "free\n"


@pytest.mark.skipif(sys.version_info < (3, 14), reason="nothing comes between there")
def test_an_exception_just_after_enter_releases_the_lock():
    def interrupt(frame, event, function):
        if event == "c_return" and function.__name__ == "__enter__":
            raise KeyboardInterrupt

    def enter():
        sys.setprofile(interrupt)
        with lock:
            sys.setprofile(None)

    lock = Lock()
    with pytest.raises(KeyboardInterrupt):
        enter()
    assert not lock.locked()


def test_a_failed_enter_leaves_the_holder_its_lock():
    lock = Lock()
    with lock:
        with pytest.raises(TimeoutError), lock.exclusive(timeout=0):
            pass
        assert lock.locked()


def test_a_subclass_that_fails_after_taking_the_lock_decides_for_itself():
    class Keeps(Lock):
        def __enter__(self):
            super().__enter__()
            raise LookupError

    lock = Keeps()
    with pytest.raises(LookupError), lock:
        pass
    assert lock.locked()


@pytest.mark.parametrize("wrap", [lambda lock: lock, Lock.shared, Condition])
def test_the_methods_can_be_called_by_hand(wrap):
    lock = Lock()
    manager = wrap(lock)
    with contextlib.ExitStack() as stack:
        stack.enter_context(manager)
        assert lock.locked()
    leave = manager.__exit__
    manager.__enter__()
    del leave
    assert lock.locked()
    manager.__exit__(None, None, None)
    assert not lock.locked()


@pytest.mark.parametrize("wrap", [lambda lock: lock, Lock.shared, Condition])
@pytest.mark.parametrize("must_wait", [False, True])
def test_an_interrupt_at_any_call_in_async_with_leaves_the_lock_free(wrap, must_wait):
    """Python looks for an interrupt as a function starts, and after a call of C."""

    async def interrupted_at(moment):
        def interrupt(frame, event, _):
            is_resumed = frame.f_code.co_code[frame.f_lasti + 1] & 3 != 0  # by RESUME's argument
            is_a_chance = event == "c_return" or (event == "call" and not is_resumed)
            is_ours = napi_py.__path__[0] in frame.f_code.co_filename and asyncio.current_task()
            if is_a_chance and is_ours and lock.locked() and not others and next(events) == moment:
                raise KeyboardInterrupt

        events, others = itertools.count(), []
        if must_wait:
            others.append(lock.acquire())
            asyncio.get_running_loop().call_soon(lambda: (lock.release(), others.clear()))
        try:
            sys.setprofile(interrupt)
            async with manager:
                pass
        except KeyboardInterrupt:
            return True
        finally:
            sys.setprofile(None)
        return False

    lock = Lock()
    manager, moment = wrap(lock), 0
    while asyncio.run(interrupted_at(moment)):
        assert not lock.locked()
        moment += 1
    assert moment > 0


def test_async_with_can_be_called_by_hand():
    async def main():
        async with contextlib.AsyncExitStack() as stack:
            assert await stack.enter_async_context(lock) is lock
            assert lock.locked()

    lock = Lock()
    asyncio.run(main())
    assert not lock.locked()
