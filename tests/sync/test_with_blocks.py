"""An exception that falls between `__enter__` and its block leaves no lock held."""

import contextlib
import sys

import pytest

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
