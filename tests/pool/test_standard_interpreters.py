"""Sendables through the standard library's own queue and executor."""

import sys
from concurrent import futures

import pytest
from pool_tasks import Account

import napi_py
from napi_py import SendableArray, gc, same

if sys.version_info[:2] != (3, 14):
    pytest.skip("CPython's private registry is used on 3.14 only", allow_module_level=True)

from concurrent import interpreters


@pytest.mark.parametrize(
    "source",
    [
        *("Account()", "SendableArray()", "SendableMap()", "SendableSet()", "ConcurrentMap()"),
        *("Channel()", "Lock()", "Condition()", "Float64Array(2)", "SendableArrayBuffer(8)"),
        *("BitVector(3)", "ason.loads('{}')"),
    ],
)
def test_a_queue_passes_the_object_itself(source):
    names = {name: getattr(napi_py, name) for name in napi_py.__all__} | {"Account": Account}
    queue, value = interpreters.create_queue(), eval(source, names)
    queue.put((1, value))
    assert interpreters.is_shareable(value)
    assert same(queue.get()[1], value)


def test_a_queue_keeps_its_items_alive_and_then_lets_go(scale):
    queue = interpreters.create_queue()
    for number in range(scale(2000)):
        queue.put(Account(balance=number))
    gc.collect()
    assert [queue.get().balance for _ in range(queue.qsize())] == list(range(scale(2000)))


def test_an_interpreter_that_never_imported_us_changes_the_original():
    queue, array = interpreters.create_queue(), SendableArray([1])
    queue.put(array)
    interpreter = interpreters.create()
    try:
        interpreter.prepare_main(queue=queue, path=tuple(sys.path))
        interpreter.exec("import sys; sys.path[:] = path; queue.get().append(2)")
    finally:
        interpreter.close()
    assert list(array) == [1, 2]


def test_the_standard_executor_passes_arguments_and_results_by_reference(run_python):
    output = run_python("""
        from concurrent.futures import InterpreterPoolExecutor
        from napi_py import Sendable

        class Account(Sendable):
            balance: int = 0

            def deposit(self, amount):
                self.balance += amount

        def pay(account, amounts):
            account.deposit(sum(amounts))
            return account, Account(7)

        if __name__ == "__main__":
            account = Account()
            with InterpreterPoolExecutor(1) as pool:
                same, new = pool.submit(pay, account, [1, 2]).result()
            print(account, same == account, new, type(new) is Account)
    """)
    assert output == "Account(balance=3) True Account(balance=7) True\n"


def test_what_the_standard_executor_would_pickle_is_refused_not_copied():
    with futures.InterpreterPoolExecutor(1) as pool:
        error = pool.submit(len, [Account()]).exception()
    assert isinstance(error, interpreters.NotShareableError)
