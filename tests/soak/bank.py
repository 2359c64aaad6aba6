"""The soak's program: ``bank.py LIBRARY SECONDS`` prints a line of JSON for each round.

Tellers move amounts between accounts under locks, by atomics, and through a channel that clerks
serve. Tellers share the lock on the books, so whoever holds it alone must find the same total.
Traders do the same in compiled code, and rewrite a ledger, which keeps the collector marking.
Couriers are greenlets that switch inside a callback, and a forked child audits the books too.
Each round has new C threads, envs and `asyncio` loops. `tellers.c` has the same two jobs in C.
"""

import asyncio
import contextlib
import ctypes
import dataclasses
import faulthandler
import gc as python_gc
import json
import mmap
import os
import random
import sys
import time
import warnings
from concurrent.futures import wait
from pathlib import Path

import greenlet

from napi_py import Channel, ClosedError, Lock, Sendable, SendableArray, TaskPool, atomic, gc, jit

ACCOUNTS, OPENING_BALANCE, LEDGER_LENGTH = 8, 1000, 20_000
LEAST_ROUNDS, ROUND_SECONDS, STUCK_SECONDS = 8, 0.25, 120


class Account(Sendable):
    lock: Lock
    balance: int = OPENING_BALANCE  # under the lock
    purse: int = 0  # atomic
    last_payment: SendableArray | None = None  # refers back, so that cycles die


class Moves(Sendable):
    by_c_tellers: int = 0
    by_c_clerks: int = 0
    by_tellers: int = 0
    by_clerks: int = 0
    by_traders: int = 0
    by_couriers: int = 0


class Entry(Sendable):
    amount: int
    memo: str


class Bank(Sendable):
    accounts: SendableArray
    moves: Moves
    books: Lock
    payments: Channel  # of [amount, payee, a channel for the receipt]; closing it ends the round
    ledger: SendableArray


def short_timeout(dice):
    return dice.choice([0, 1e-5, 1e-3])


def move_under_locks(payer, payee, amount, dice):
    with payer.lock, contextlib.suppress(TimeoutError), payee.lock.exclusive(short_timeout(dice)):
        payer.balance -= amount
        payee.balance += amount


def move_atomically(payer, payee, amount):
    while not atomic.compare_exchange(payer, "purse", seen := payer.purse, seen - amount):
        pass
    atomic.add(payee, "purse", amount)


def move_through_clerk(bank, payer, payee, amount, dice):
    receipt = Channel()
    atomic.add(payer, "purse", -amount)
    try:
        payment = SendableArray([amount, payee, receipt])
        bank.payments.send(payment, dice.randrange(4), short_timeout(dice))
    except (TimeoutError, ClosedError):
        atomic.add(payer, "purse", amount)
    else:
        assert receipt.recv() == amount


def teller(bank, seed):
    dice, accounts = random.Random(seed), list(bank.accounts)
    while not bank.payments.closed:
        (payer, payee), amount = dice.sample(accounts, 2), dice.randrange(1, 100)
        with bank.books.shared():
            move_under_locks(payer, payee, amount, dice)
            move_atomically(payer, payee, amount)
            move_through_clerk(bank, payer, payee, amount, dice)
        atomic.add(bank.moves, "by_tellers", 3)


async def serve(bank, dice):
    while True:
        try:
            async with asyncio.timeout(short_timeout(dice) + 1e-4):  # cancels the wait
                payment = await bank.payments.recv_async()
        except TimeoutError:
            continue
        except ClosedError:
            return
        amount, payee, receipt = payment
        async with payee.lock:
            payee.balance += amount
            payee.last_payment = payment
        await receipt.send_async(amount)
        atomic.add(bank.moves, "by_clerks", 1)


def clerks(bank, seed):
    async def serve_together():
        await asyncio.gather(*(serve(bank, random.Random(seed + i)) for i in range(3)))

    asyncio.run(serve_together())
    python_gc.collect()  # a cancellation's traceback is a cycle, which holds proxies
    gc.collect()  # runs this env's finalizers


def next_throw(throw):
    return throw * 48271 % 2147483647


def trade(bank, throw):
    for _ in range(200):
        throw = next_throw(throw)
        payer, payee = bank.accounts[throw % ACCOUNTS], bank.accounts[throw // 64 % ACCOUNTS]
        payer.purse -= throw % 100
        payee.purse += throw % 100
        bank.moves.by_traders += 1
    return throw


def rewrite_ledger(ledger, throw):
    for _ in range(2000):
        throw = next_throw(throw)
        old, amount = ledger[throw % len(ledger)], throw % 1000
        assert int(old.memo) == old.amount
        ledger[throw % len(ledger)] = Entry(amount, f"{amount:08}")
    return throw


def trader(bank, throw):
    while not bank.payments.closed:
        with bank.books.shared():
            throw = trade(bank, throw)
        throw = rewrite_ledger(bank.ledger, throw)


def couriers(bank, seed):
    dice, hub = random.Random(seed), greenlet.getcurrent()

    def call_at(payer):
        payee, amount = dice.choice(bank.accounts), dice.randrange(1, 100)
        payer.purse -= amount
        hub.switch()
        payee.purse += amount
        bank.moves.by_couriers += 1
        return amount

    while not bank.payments.closed:
        on_the_road = [greenlet.greenlet(lambda: bank.accounts[:].sort(key=call_at)) for _ in "abc"]
        with bank.books.shared():
            while on_the_road := [each for each in on_the_road if not each.dead]:
                dice.choice(on_the_road).switch()


def imbalance(bank):
    total = sum(account.balance + account.purse for account in bank.accounts)
    return total - ACCOUNTS * OPENING_BALANCE


def audit_error(bank):
    with bank.books:
        return imbalance(bank)


def audit_error_in_child(bank, seed):
    with bank.books, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        if (child := os.fork()) == 0:
            has_failed = True
            try:
                rewrite_ledger(bank.ledger, trade(bank, seed))
                gc.collect()
                has_failed = imbalance(bank) != 0
            finally:
                os._exit(has_failed)
    return os.waitpid(child, 0)[1]


JOBS = [teller, teller, clerks, trader, trader, couriers]


def run_round(bank, pool, library, seed):
    holding_gil, without_gil = ctypes.PyDLL(library), ctypes.CDLL(library)
    bank.payments = Channel(2)
    jobs = [pool.submit(job, bank, seed + i) for i, job in enumerate(JOBS)]
    holding_gil.start_staff(ctypes.py_object(bank), seed)
    errors, end = set(), time.monotonic() + ROUND_SECONDS
    with bank.payments:
        while not wait(jobs, 0.02, "FIRST_COMPLETED").done and time.monotonic() < end:
            gc.collect()
            errors.add(audit_error(bank))
        errors.add(audit_error_in_child(bank, seed))
    for job in jobs:
        job.result()
    without_gil.join_staff()
    assert not any(account.lock.locked() for account in bank.accounts)
    return [*errors, audit_error(bank)]


def main(library, seconds):
    accounts = SendableArray([Account(Lock()) for _ in range(ACCOUNTS)])
    ledger = SendableArray(Entry(0, f"{0:08}") for _ in range(LEDGER_LENGTH))
    bank, number = Bank(accounts, Moves(), Lock("books"), Channel(), ledger), 0
    jit.compile(rewrite_ledger)(ledger, jit.compile(trade)(bank, 1))
    with TaskPool(len(JOBS)) as pool:
        end, moves = time.monotonic() + seconds, {}
        while number < LEAST_ROUNDS or time.monotonic() < end or not all(moves.values()):
            faulthandler.dump_traceback_later(STUCK_SECONDS, exit=True)
            number += 1
            errors = run_round(bank, pool, library, seed=10 * number)
            gc.collect()
            stats, moves = gc.stats(), dataclasses.asdict(bank.moves)
            resident_pages = int(Path("/proc/self/statm").read_text().split()[1])
            figures = {
                "is_compiled": all(jit.explain(job).compiled for job in (trade, rewrite_ledger)),
                "audit_errors": errors,
                "moves": moves,
                "collections": stats.collections,
                "live_objects": stats.live_objects,
                "live_bytes": stats.live_bytes,
                "committed_bytes": stats.committed_bytes,
                "other_resident_bytes": resident_pages * mmap.PAGESIZE - stats.committed_bytes,
            }
            print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
