import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from napi_py import Channel, ClosedError, Error, Lock


def test_python_awaits_many_native_bodies(host, scale):
    wait, channel, count = host.async_function(None), Channel(), scale(500)

    async def main():
        promises = [wait(wait(channel)) for _ in range(count)]
        threading.Timer(0.005, channel.send_many, [range(count)]).start()
        return await asyncio.gather(*promises)

    assert sorted(asyncio.run(main())) == list(range(count))


def test_another_thread_calls_it_on_its_own_loop(host):
    wait, lock = host.async_function(None), Lock()
    with ThreadPoolExecutor(1) as pool:
        with lock:
            job = pool.submit(lambda: wait(lock).result(30))
        job.result()
    assert lock.locked()


def test_what_the_body_throws_is_raised(host):
    with Channel() as channel:
        promise = host.async_function(None)(channel)
    with pytest.raises(ClosedError):
        promise.result()


def test_a_thread_that_ends_cancels_its_bodies(host):
    wait, lock = host.async_function(None), Lock()
    with lock:
        thread = threading.Thread(target=wait, args=[lock])
        thread.start()
        thread.join()
    assert lock.acquire(timeout=30)


def test_a_body_calls_python_and_its_exception_comes_back(host):
    def invert(number):
        return 1 / number

    function = host.async_function(invert)
    assert function(4).result() == 0.25
    with pytest.raises(ZeroDivisionError):
        function(0).result()


def test_an_error_that_nobody_awaits_is_logged(load_host, run_python):
    output = run_python(f"""
        {load_host}
        import contextlib, os, napi_py

        def fail(message):
            raise ValueError(message)

        os.dup2(1, 2)
        function = host.async_function(fail)
        function("dropped")
        read, kept = function("read"), function("kept")
        napi_py.run_event_loop()
        napi_py.gc.collect()
        with contextlib.suppress(Exception):
            read.result()
    """)
    assert output.splitlines() == [
        f"E 00000/promise: Unhandled rejection: ValueError: {message}"
        for message in ("dropped", "kept")
    ]


def test_a_python_frame_pins_a_continuation(host):
    with pytest.raises(Error, match="pinned: a Python frame"):
        host.call_in_continuation(lambda: host.try_to_yield())
    assert host.call_in_continuation(lambda: 5) == 5


def test_deep_recursion_in_python_on_a_continuations_stack_is_an_error(host):
    nested = []
    for _ in range(100_000):
        nested = [nested]
    with pytest.raises(RecursionError):
        host.call_in_continuation(lambda: repr(nested))


def test_recursion_through_large_c_frames_on_a_continuations_stack_is_an_error(host):
    def recurse(_=None):
        return sorted([1], key=recurse)

    with pytest.raises(RecursionError):
        host.call_in_continuation(recurse)


def test_a_body_exchanges_local_objects_with_python(host):
    channel = Channel()

    def follow(error):
        assert "closed" in error.message
        return host.next_item(channel)

    with Channel() as closed:
        rejected = host.next_item(closed)
    function = host.async_function(follow)
    channel.send("next")
    assert function(rejected.catch(host.async_function(None))).result() == "next"


def test_each_of_several_rejections_keeps_its_python_exception(host):
    def fail(message):
        raise KeyError(message)

    function = host.async_function(fail)
    for message, promise in [(message, function(message)) for message in "abc"][::-1]:
        with pytest.raises(KeyError, match=message):
            promise.result()
