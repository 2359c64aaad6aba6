"""What the pool's tests run. It imports little, since each worker's interpreter imports it."""

import dataclasses
import logging
import os
import sys
import threading
import warnings
from typing import Any, ClassVar

from napi_py import Sendable, atomic, field, shared_module


class Account(Sendable):
    owner: str = "ada"
    balance: int = 0

    def deposit(self, amount=1):
        atomic.add(self, "balance", amount)


class Box(Sendable):
    item: Any = None


@dataclasses.dataclass
class Order:
    account: Account
    notes: list


class Overdrawn(Exception):
    def __init__(self, account, amount):
        super().__init__(f"{account.owner} lacks {amount}")
        self.account = account


runs = shared_module("pool_tasks.runs", Account)


def counted_account():
    runs.deposit()
    return Account()


class Bank(Sendable):
    reserve: ClassVar[Account] = field(default_factory=counted_account)
    visits: ClassVar[int] = 0


ledger = shared_module("pool_tasks.ledger", counted_account)
local = threading.local()


def echo(*args, **kwargs):
    return args, kwargs


def identity(value):
    return value


def pay(account, amount=1):
    account.deposit(amount)


def pay_all(orders, *, bonus):
    for order in orders["today"]:
        order.account.deposit()
        order.notes.append("paid")
    bonus.deposit(10)
    return {"last": [order.account]}


def overdraw(account):
    raise Overdrawn(account, 5)


def throw(kind, *args):
    raise kind(*args)


def throw_unpicklable():
    raise ValueError("holds a lock", threading.Lock())


def make_lock():
    return threading.Lock()


def leave(code):
    sys.exit(code)


def hold(started, release):
    started.send(None)
    return release.recv()


def spin(started):
    try:
        started.send("spinning")
        while True:
            pass
    finally:
        started.send("unwound")


async def spin_later(started):
    spin(started)


def record(log, item):
    log.send(item)


def meet(mine, theirs):
    """Returns only if another worker runs at the same time."""
    mine.send(None)
    theirs.recv(timeout=60)


def visit_bank(mine, theirs):
    meet(mine, theirs)
    Bank.reserve.deposit()
    ledger.deposit()
    return Bank.reserve, ledger, Bank.visits


def set_up(name, account):
    local.name = name
    account.deposit()


def worker_name():
    return local.name


async def pay_later(account, amount):
    import asyncio

    await asyncio.sleep(0)
    account.deposit(amount)
    return [account]


async def throw_later(kind):
    import asyncio

    await asyncio.sleep(0)
    raise kind


async def wait_for_balance(account, amount):
    import asyncio

    account.deposit()
    while account.balance < amount:
        await asyncio.sleep(0.001)


def run_own_loop():
    import asyncio

    return asyncio.run(asyncio.sleep(0, "own loop"))


def use_inner_pool(account):
    from napi_py import TaskPool

    with TaskPool(1) as pool:
        return pool.submit(pay, account).result(), os.getpid()


class NoFaults(Exception):
    def __len__(self):
        return 0


class ExitsWhenCopied(Exception):
    def __reduce__(self):
        sys.exit(1)


async def cancel_other_tasks():
    import asyncio

    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)
    return await asyncio.sleep(0.01, "survived")


async def stop_loop():
    import asyncio

    asyncio.get_running_loop().stop()
    return await asyncio.sleep(0.01, "survived")


@dataclasses.dataclass(slots=True)
class SlottedFault(Exception):
    account: Account


@dataclasses.dataclass(frozen=True)
class FrozenFault(Exception):
    account: Account


def are_same(one, other):
    return one is other


def call_first(functions):
    return functions[0]()


def log(level, *args, **options):
    getattr(logging.getLogger("shop.till"), level)(*args, **options)


def log_around(started, release):
    log("info", "before")
    hold(started, release)
    log("info", "after")


def log_failure():
    try:
        raise KeyError("price")
    except KeyError:
        log("exception", "no sale", extra={"guard": threading.Lock()})


def warn_locally():
    class Local(FutureWarning):
        pass

    warnings.warn("soon", Local, stacklevel=1)


def count_under(lock, account):
    while True:
        with lock:
            account.balance += 1


plain_lock = threading.Lock()


def count_under_plain_lock(account):
    count_under(plain_lock, account)
