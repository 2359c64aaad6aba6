"""Programs under gevent, each in a process of its own since it patches the standard library."""

import importlib.util
import textwrap
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("gevent"), reason="needs gevent")

PATCH = "import warnings; warnings.filterwarnings('ignore', 'The global interpreter lock')\n"
PATCH += "from gevent import monkey; monkey.patch_all()\n"
IMPORT = "import napi_py\nfrom napi_py import *\nfrom napi_py import ason, gc, jsnapi\n"


@pytest.fixture(params=[PATCH + IMPORT, IMPORT + PATCH], ids=["patched-first", "imported-first"])
def run(request, run_python):
    return lambda source: run_python(
        f"{request.param}import gevent, time\n{textwrap.dedent(source)}"
    )


def test_each_request_gets_its_own_records(run):
    source = """
        import socket
        class Record(Sendable):
            name: str
            def __post_init__(self):
                near, far = socket.socketpair()
                with near, far:
                    gevent.spawn(far.send, self.name.encode())
                    self.name = near.recv(100).decode()
                gc.collect()
        def names(user):
            return [f"{user}-{number}" for number in range(4)]
        texts = [ason.dumps([{"name": name} for name in names(user)]) for user in range(20)]
        requests = [gevent.spawn(ason.loads, text, type=SendableArray[Record]) for text in texts]
        got = [[record.name for record in request.get()] for request in requests]
        print(got == [names(user) for user in range(20)])
    """
    assert run(source) == "True\n"


def test_a_timeout_or_a_kill_ends_a_callback_cleanly(run):
    source = """
        arrays = [SendableArray([3, 1, 2]) for _ in range(4)]
        def impatient(array):
            with gevent.Timeout(0.01, False):
                array.sort(key=lambda _: time.sleep(60))
        def patient(array):
            array.sort(key=lambda item: time.sleep(0.005) or item)
        doomed = gevent.spawn(arrays[0].map, lambda _: time.sleep(60))
        others = [*map(gevent.spawn, (patient, impatient, patient), arrays[1:])]
        time.sleep(0.001)
        doomed.kill()
        gevent.joinall(others, raise_error=True)
        for array in arrays:
            array.append(4)
        print([list(array) for array in arrays], napi_py._native.env_stats()["open_scopes"])
    """
    assert run(source) == f"{[[3, 1, 2, 4], [1, 2, 3, 4]] * 2} 0\n"


def test_greenlets_wait_for_a_shared_module_that_one_of_them_makes(run):
    source = """
        attempts = []
        def init():
            attempts.append(time.sleep(0.005))
            if len(attempts) == 1:
                raise OSError
            return SendableArray([len(attempts)])
        def request():
            try:
                return list(shared_module("settings", init))
            except OSError:
                return "failed"
        print([each.get() for each in [gevent.spawn(request) for _ in range(3)]])
        try:
            shared_module("loop", lambda: shared_module("loop", init))
        except DeadlockError:
            print("refused")
    """
    assert run(source) == "['failed', [2], [2]]\nrefused\n"


def test_greenlets_share_a_vm_and_leave_one_suspended_at_exit(run):
    source = """
        vm = jsnapi.VM()
        def callback(info):
            time.sleep(info.GetCallArgRef(1).to_python())
            return info.GetCallArgRef(0)
        function = jsnapi.FunctionRef.New(vm, callback)
        def request(name, seconds):
            with jsnapi.LocalScope(vm):
                return function.Call(vm, None, [name, seconds]).to_python()
        gevent.spawn(request, "late", 60)
        gevent.spawn(SendableArray([60]).map, time.sleep)
        requests = [gevent.spawn(request, name, 0.001) for name in ("ada", "bo")]
        print([each.get() for each in requests])
    """
    assert run(source) == "['ada', 'bo']\n"


def test_a_wait_in_gevents_own_threads_lets_greenlets_run(run):
    source = """
        channel = Channel()
        gevent.spawn_later(0.005, channel.send, "hello")
        print(gevent.get_hub().threadpool.apply(channel.recv))
    """
    assert run(source) == "hello\n"


def test_a_pool_runs_its_tasks(run):
    source = """
        def total(array):
            return sum(array.map(lambda item: time.sleep(0.001) or item))
        with TaskPool(2) as pool:
            print(list(pool.map(total, [SendableArray([n, n]) for n in range(4)])))
    """
    assert run(source) == "[0, 2, 4, 6]\n"


def test_greenlets_wait_for_one_another_on_channels_and_locks(run):
    source = """
        channel, lock, order = Channel(1), Lock(), []
        def produce(name):
            with lock:
                for number in range(2):
                    channel.send(f"{name}{number}")
                    time.sleep(0.001)
        producers = [gevent.spawn(produce, name) for name in "ab"]
        print([channel.recv() for _ in range(4)])
        try:
            channel.recv(timeout=0.01)
        except TimeoutError:
            print("timed out")
        doomed = gevent.spawn(channel.recv)
        time.sleep(0.001)
        doomed.kill()
        channel.send("kept")
        print(channel.recv())
    """
    assert run(source) == "['a0', 'a1', 'b0', 'b1']\ntimed out\nkept\n"


def test_a_greenlet_that_is_killed_on_a_condition_first_gets_its_lock_back(run):
    source = """
        lock = Lock()
        condition = Condition(lock)
        def wait():
            with condition:
                condition.wait()
        waiter = gevent.spawn(wait)
        time.sleep(0.001)
        with lock:
            for _ in range(2):
                waiter.kill(block=False)
                time.sleep(0.005)
            print(waiter.dead, lock.locked())
        waiter.join()
        print(lock.locked())
    """
    assert run(source) == "False True\nFalse\n"


def test_waiting_for_a_promise_lets_greenlets_run(run, build_native):
    probe = build_native(Path(__file__).parents[1] / "addons" / "probe.c", shared=True, link=False)
    source = f"""
        probe = load({str(probe)!r})
        def request(user):
            later = probe.increment_later(b"x")
            return later.then(lambda text: time.sleep(0.005) or text + user).result()
        print([each.get() for each in [gevent.spawn(request, user) for user in "abc"]])
    """
    assert run(source) == "['probea', 'probeb', 'probec']\n"
