"""The one rule: Sendables go by reference wherever they sit, and all else is copied."""

import collections
import datetime
import functools
import math
import operator
import pickle
import threading

import pool_tasks as tasks
import pytest
from pool_tasks import Account, Box, Order

from napi_py import (
    UNDEFINED,
    Channel,
    SendableArray,
    TaskError,
    WorkerTraceback,
    gc,
    same,
)


def test_map_changes_the_original(pool, scale):
    account, count = Account(), scale(1000)
    assert list(pool.map(tasks.pay, [account] * count)) == [None] * count
    assert account.balance == count


def test_sendables_inside_copies_go_by_reference_both_ways(pool):
    account, bonus = Account(), Account()
    order = Order(account, [])
    result = pool.submit(tasks.pay_all, {"today": [order, order]}, bonus=bonus).result()
    assert (account.balance, bonus.balance, order.notes) == (2, 10, [])
    assert same(result["last"][0], account)


def test_bound_methods_and_partials_keep_their_sendables(pool):
    account = Account()
    pool.submit(account.deposit, 2).result()
    pool.submit(functools.partial(tasks.pay, account, amount=3)).result()
    pool.submit(Account.deposit, account).result()
    list(pool.map(functools.partial(account.deposit), [10, 20]))
    assert account.balance == 36


def test_a_method_of_a_local_object_works_on_a_copy(pool):
    items = [1]
    assert pool.submit(items.pop).result() == 1
    assert items == [1]


def test_arguments_are_copied_when_they_are_submitted(pool):
    items = [1]
    future = pool.submit(tasks.identity, items)
    items.append(2)
    assert future.result() == [1]
    assert future.result() is future.result()


@pytest.mark.parametrize(
    "value",
    [
        *(None, True, 1, 1.0, -0.0, math.inf, 2**53 + 1, -(2**200), "", "é\0\ud800", b"\0", ()),
        *((1, (2.0, ("x", None))), tuple(range(100)), (1, [2]), 1j, {1, 2}, bytearray(b"x")),
        *(UNDEFINED, datetime.date(2020, 1, 2), collections.OrderedDict(a=1), range(3), Account),
        *(len, math.sqrt, tasks.pay, str.upper, int),
    ],
    ids=lambda value: ascii(value)[:12],
)
def test_values_come_back_with_their_type(pool, value):
    (positional,), keywords = pool.submit(tasks.echo, value, fn=value).result()
    alone = pool.submit(tasks.identity, value).result()
    assert [repr(copy) for copy in (positional, keywords["fn"], alone)] == [repr(value)] * 3


def test_copies_keep_cycles_and_aliasing(pool):
    ring = [Account()]
    ring.append(ring)
    (first, second), _ = pool.submit(tasks.echo, ring, ring).result()
    assert first is second is first[1]
    assert same(first[0], ring[0])


def test_a_tuple_that_repeats_its_parts_is_not_unfolded(pool):
    tree = ()
    for _ in range(50):
        tree = (tree, tree)
    copy = pool.submit(tasks.identity, tree).result()
    assert copy[0] is copy[1]


def test_shared_containers_go_by_reference(pool):
    array = SendableArray([1])
    pool.submit(array.append, 2).result()
    assert same(pool.submit(operator.getitem, {"a": array}, "a").result(), array)
    assert list(array) == [1, 2]


def test_a_local_class_works_on_threads_and_is_refused_elsewhere(pool):
    class HalfOff(Account):
        def deposit(self, amount=1):
            super().deposit(amount // 2)

    account = HalfOff()
    if pool.backend == "threads":
        pool.submit(tasks.pay, account, 10).result()
        assert account.balance == 5
        assert type(pool.submit(HalfOff).result()) is HalfOff
    else:
        with pytest.raises(ImportError, match=r'HalfOff.*backend="threads"'):
            pool.submit(tasks.pay, account, 10).result()


def test_an_exception_keeps_its_sendables_and_the_workers_traceback(pool):
    account = Account()
    with pytest.raises(tasks.Overdrawn, match=r"^ada lacks 5$") as caught:
        pool.submit(tasks.overdraw, account).result()
    assert same(caught.value.account, account)
    assert isinstance(caught.value.__cause__, WorkerTraceback)
    assert "in overdraw\n    raise Overdrawn(account, 5)" in str(caught.value.__cause__)


def test_an_os_error_keeps_its_details(pool):
    error = pool.submit(open, "/no/such/file").exception()
    assert (type(error), error.filename) == (FileNotFoundError, "/no/such/file")


def test_an_exception_that_cannot_be_copied_is_described(pool):
    with pytest.raises(TaskError, match=r"cannot be copied; it was ValueError.*holds a lock"):
        pool.submit(tasks.throw_unpicklable).result()


def test_what_cannot_be_copied_fails_only_its_own_task(pool):
    for future in pool.submit(tasks.identity, threading.Lock()), pool.submit(tasks.make_lock):
        with pytest.raises(pickle.PicklingError, match="lock"):
            future.result()
    results = pool.map(tasks.identity, [1, threading.Lock()])
    assert next(results) == 1
    with pytest.raises(pickle.PicklingError, match="lock"):
        next(results)


def test_a_future_does_not_keep_its_arguments_alive(pool, scale):
    gc.collect()
    before = gc.stats().live_objects
    future = pool.submit(len, SendableArray(Box() for _ in range(scale(5000))))
    assert future.result() == scale(5000)
    gc.collect()
    assert gc.stats().live_objects < before + 2500


def test_statics_and_shared_module_values_are_made_once(pool):
    one, other = Channel(), Channel()
    tasks.Bank.visits = 7
    before = tasks.ledger.balance
    futures = pool.submit(tasks.visit_bank, one, other), pool.submit(tasks.visit_bank, other, one)
    for future in futures:
        assert future.result() == (tasks.Bank.reserve, tasks.ledger, 7)
    assert tasks.Bank.reserve.balance == tasks.ledger.balance == before + 2
    assert tasks.runs.balance == 2


def test_an_argument_and_a_keyword_stay_one_object(pool):
    local = []
    assert pool.submit(tasks.are_same, local, other=local).result() is True
    assert pool.submit(tasks.echo, only=(1, 2)).result() == ((), {"only": (1, 2)})
    assert pool.submit(tasks.echo, only=1).result() == ((), {"only": 1})


@pytest.mark.parametrize("kind", [tasks.SlottedFault, tasks.FrozenFault])
def test_an_exception_keeps_slots_and_frozen_fields(pool, kind):
    account = Account()
    error = pool.submit(tasks.throw, kind, account).exception()
    assert type(error) is kind
    error.account.deposit()
    assert account.balance == 1
