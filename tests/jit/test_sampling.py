"""Sampling the stacks finds hot functions, and disturbs no thread."""

import sys
import sysconfig

import pytest
from tiers import Project

pytestmark = [
    pytest.mark.bulky,
    pytest.mark.skipif(
        sys.version_info < (3, 14) and bool(sysconfig.get_config_var("Py_GIL_DISABLED")),
        reason="free-threaded Python 3.13 is not sampled",
    ),
]

BUSY_WORKERS = """
    import time
    from napi_py import Channel, TaskPool
    from napi_py.jit import _detection

    def deep(n):
        return deep(n - 1) + 1 if n else 0

    def task(begun):
        begun.send(None)
        end = time.monotonic() + 0.5
        while time.monotonic() < end:
            assert eval("deep(300)") == 300
        return "done"

    if __name__ == "__main__":
        owners, begun = set(), Channel()
        _detection._count = lambda code, names, *_: bool(owners.add(names["__name__"]))
        with TaskPool(2, backend="{backend}") as pool:
            futures = [pool.submit(task, begun) for _ in range(2)]
            begun.recv()
            while not all(future.done() for future in futures):
                _detection._sample()
        print(*(future.result() for future in futures))
        print("__main__" in owners, "__mp_main__" in owners)
"""


def test_a_method_that_hardly_uses_shared_objects_is_found_on_any_thread(tmp_path):
    script = """
        import threading, time
        from napi_py import Sendable, TaskPool, jit

        class Series(Sendable):
            def total(self, count):
                total = 0
                for n in range(count):
                    total += n % 7
                return total

        def work(total):
            while not done.is_set():
                total(70_000)

        def keep_compiler_awake():
            time.sleep(0.002)

        done, deadline = threading.Event(), time.monotonic() + 100
        threading.Thread(target=work, args=[Series().total]).start()
        with TaskPool(1) as pool:
            while not jit.explain(Series.total).compiled and time.monotonic() < deadline:
                pool.submit(keep_compiler_awake).result()
        done.set()
        print(Series().total(70_000), jit.explain(Series.total).state)
    """
    assert Project(tmp_path).run(script) == ["210000 compiled"]


def test_threads_may_call_and_return_while_they_are_sampled(tmp_path):
    lines = Project(tmp_path).run(BUSY_WORKERS.format(backend="threads"))
    assert lines == ["done done", "True False"]


def test_the_variables_of_a_sampled_function_are_freed_as_it_returns(tmp_path):
    script = """
        import threading
        from napi_py.jit import _detection

        class Witness:
            def __del__(self):
                print("freed")

        def hold():
            witness = Witness()
            is_holding.set()
            is_sampled.wait()

        def sample():
            is_holding.wait()
            _detection._sample()
            is_sampled.set()
            has_returned.wait()

        is_holding, is_sampled, has_returned = (threading.Event() for _ in range(3))
        threading.Thread(target=sample).start()
        hold()
        print("returned")
        has_returned.set()
    """
    assert Project(tmp_path).run(script) == ["freed", "returned"]


@pytest.mark.skipif(sys.version_info < (3, 14), reason="needs Python 3.14")
def test_the_frames_of_other_interpreters_are_left_alone(tmp_path):
    results, owners = Project(tmp_path).run(BUSY_WORKERS.format(backend="interpreters"))
    assert (results, owners.split()[1]) == ("done done", "False")
