"""Transfers between accounts on a pool: nested locks, a rare exception and an atomic count."""

import random

from napi_py import Lock, Sendable, SendableArray, TaskPool, atomic, field

SIZE = 170_000
ACCOUNTS = 5_000
TELLERS = 8


class AccountClosedError(Exception):
    pass


class Account(Sendable):
    number: int
    is_open: bool
    balance: int = 0
    lock: Lock = field(default_factory=Lock)


class Bank(Sendable):
    accounts: SendableArray[Account]
    refused: int = 0


def transfer(payer: Account, payee: Account, amount: int) -> None:
    first, second = (payer, payee) if payer.number < payee.number else (payee, payer)
    with first.lock, second.lock:
        if not payee.is_open:
            raise AccountClosedError(payee.number)
        payer.balance -= amount
        payee.balance += amount


def serve(bank: Bank, state: int, customers: int) -> None:
    for _ in range(customers):
        state = (state * 48271) % 2147483647
        rest, payer = divmod(state, ACCOUNTS)
        payee = rest % ACCOUNTS
        if payer != payee:
            try:
                transfer(bank.accounts[payer], bank.accounts[payee], state & 255)
            except AccountClosedError:
                atomic.add(bank, "refused", 1)


def prepare(size: int, seed: int) -> tuple[Bank, list[int], int]:
    chance = random.Random(seed)
    accounts = SendableArray(Account(number, number % 1000 != 0) for number in range(ACCOUNTS))
    return Bank(accounts), [chance.randrange(1, 2**31 - 1) for _ in range(TELLERS)], size


def run(state: tuple[Bank, list[int], int], pool: TaskPool) -> int:
    bank, seeds, size = state
    list(pool.map(serve, [bank] * TELLERS, seeds, [size // TELLERS] * TELLERS))
    return bank.refused + sum(abs(account.balance) for account in bank.accounts)
