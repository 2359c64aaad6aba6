"""The soak's program: ``bank.py LIBRARY SECONDS`` prints a line of JSON for each round.

Tellers move amounts between accounts under locks, by atomics, and through a channel that clerks
serve. Tellers share the lock on the books, so whoever holds it alone must find the same total.
Each round has new C threads, envs and `asyncio` loops. `tellers.c` has the same two jobs in C.
"""

import asyncio
import contextlib
import ctypes
import gc as python_gc
import json
import mmap
import random
import sys
import time
from concurrent.futures import wait
from pathlib import Path

from napi_py import Channel, ClosedError, Lock, Sendable, SendableArray, TaskPool, atomic, gc

ACCOUNTS, OPENING_BALANCE = 8, 1000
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


class Bank(Sendable):
    accounts: SendableArray
    moves: Moves
    books: Lock
    payments: Channel  # of [amount, payee, a channel for the receipt]; closing it ends the round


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


def audit_error(bank):
    with bank.books:
        total = sum(account.balance + account.purse for account in bank.accounts)
    return total - ACCOUNTS * OPENING_BALANCE


def run_round(bank, pool, library, seed):
    holding_gil, without_gil = ctypes.PyDLL(library), ctypes.CDLL(library)
    bank.payments = Channel(2)
    jobs = [pool.submit(job, bank, seed + i) for i, job in enumerate([teller, teller, clerks])]
    holding_gil.start_staff(ctypes.py_object(bank), seed)
    errors, end = set(), time.monotonic() + ROUND_SECONDS
    with bank.payments:
        while not wait(jobs, 0.02, "FIRST_COMPLETED").done and time.monotonic() < end:
            gc.collect()
            errors.add(audit_error(bank))
    for job in jobs:
        job.result()
    without_gil.join_staff()
    assert not any(account.lock.locked() for account in bank.accounts)
    return [*errors, audit_error(bank)]


def main(library, seconds):
    import faulthandler  # sub-interpreters, which load this file too, refuse it

    accounts = SendableArray([Account(Lock()) for _ in range(ACCOUNTS)])
    bank, number = Bank(accounts, Moves(), Lock("books"), Channel()), 0
    counters = ["by_c_tellers", "by_c_clerks", "by_tellers", "by_clerks"]
    with TaskPool(3) as pool:
        end, moves = time.monotonic() + seconds, {}
        while number < LEAST_ROUNDS or time.monotonic() < end or not all(moves.values()):
            faulthandler.dump_traceback_later(STUCK_SECONDS, exit=True)
            number += 1
            errors = run_round(bank, pool, library, seed=10 * number)
            gc.collect()
            stats, moves = gc.stats(), {name: getattr(bank.moves, name) for name in counters}
            resident_pages = int(Path("/proc/self/statm").read_text().split()[1])
            figures = {
                "backend": pool.backend,
                "audit_errors": errors,
                "moves": moves,
                "collections": stats.collections,
                "live_objects": stats.live_objects,
                "live_bytes": stats.live_bytes,
                "resident_bytes": resident_pages * mmap.PAGESIZE,
            }
            print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
