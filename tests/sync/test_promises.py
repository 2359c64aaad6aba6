import asyncio
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import napi_py
from napi_py import Channel, ClosedError, DeadlockError, Promise, StaleHandleError


def test_a_promise_is_awaitable_in_one_loop_after_another(host):
    channel = Channel()

    async def main():
        promise = host.next_item(channel)
        assert (type(promise), repr(promise)) == (Promise, "<Promise pending>")
        threading.Timer(0.005, channel.send, ["late"]).start()
        return await asyncio.gather(promise, asyncio.wait_for(promise, 30)), await promise

    assert asyncio.run(main()) == asyncio.run(main()) == (["late", "late"], "late")


def test_a_rejection_is_raised(host):
    async def main():
        with Channel() as channel:
            promise = host.next_item(channel)
        await promise

    with pytest.raises(ClosedError, match="closed"):
        asyncio.run(main())


def test_result_runs_the_loop_without_asyncio(host):
    channel = Channel()
    promise = host.next_item(channel)
    for wait in (promise.result, napi_py.run_event_loop):
        with pytest.raises(TimeoutError):
            wait(0.001)
    threading.Timer(0.005, channel.send, [5]).start()
    assert promise.result() == 5
    with pytest.raises(DeadlockError, match="pending"):
        host.next_item(None).result()


def test_a_promise_stays_on_its_thread(host):
    with ThreadPoolExecutor(1) as pool, pytest.raises(StaleHandleError, match="another thread"):
        pool.submit(host.next_item(None).result).result()


def test_a_native_thread_attaches_and_calls_python(host):
    channel = Channel()
    host.call_from_thread(lambda: channel.send(threading.get_ident()))
    assert channel.recv(30) != threading.get_ident()


def test_exit_waits_for_an_attached_thread_and_then_turns_it_away(load_host, run_python):
    output = run_python(f"""
        {load_host}
        import os, time, napi_py
        entered = napi_py.Channel()

        def visit():
            os.write(1, b"(")
            entered.send(None)
            time.sleep(0.02)
            os.write(1, b")")
            return True

        host.call_from_thread(visit)
        entered.recv()
    """)
    assert output
    assert output == "()" * output.count("(")


@pytest.mark.skipif(sys.version_info < (3, 14), reason="needs concurrent.interpreters")
def test_a_native_thread_attaches_to_a_sub_interpreter(load_host, run_python):
    inside = f"""if True:
        {load_host}
        import asyncio, napi_py
        from concurrent.interpreters import get_current
        channel = napi_py.Channel()
        host.call_from_thread(lambda: channel.send(get_current().id) or True)
        async def main():
            return await host.next_item(channel)
        print(asyncio.run(main()) == get_current().id != 0, flush=True)
    """
    output = run_python(f"""
        from concurrent import interpreters
        interpreter = interpreters.create()
        interpreter.exec({inside!r})
        interpreter.close()
    """)
    assert output == "True\n"
