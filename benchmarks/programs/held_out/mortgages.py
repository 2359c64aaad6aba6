"""A lender's book, month by month: interest, early repayments and defaults, in floats."""

import math
import random

from napi_py import Sendable, SendableArray, TaskPool

SIZE = 2_000
SCENARIOS = (0.01, 0.03, 0.05)


class Loan(Sendable):
    principal: float
    yearly_rate: float
    months: int
    score: int

    @property
    def instalment(self) -> float:
        monthly = self.yearly_rate / 12
        return self.principal * monthly / (1 - math.pow(1 + monthly, -self.months))

    def present_value(self, market_rate: float) -> float:
        balance, value, survival = self.principal, 0.0, 1.0
        instalment = self.instalment
        for month in range(1, self.months + 1):
            interest = balance * self.yearly_rate / 12
            early = max(0.0, self.yearly_rate - market_rate) * min(month, 30) / 300
            paid = min(instalment + early * balance, balance + interest)
            survival *= 1 - (850 - self.score) * 1e-6
            value += survival * paid * math.exp(-market_rate * month / 12)
            balance += interest - paid
            if balance < 0.01:
                break
        return value


def book_value(loans: SendableArray[Loan], market_rate: float) -> float:
    return sum(loan.present_value(market_rate) for loan in loans)


def prepare(size: int, seed: int) -> SendableArray[Loan]:
    chance = random.Random(seed)
    return SendableArray(
        Loan(
            chance.uniform(50_000, 600_000),
            chance.uniform(0.02, 0.07),
            chance.choice([120, 180, 360]),
            chance.randrange(550, 850),
        )
        for _ in range(size)
    )


def run(loans: SendableArray[Loan], pool: TaskPool) -> float:
    return sum(pool.map(book_value, [loans] * len(SCENARIOS), SCENARIOS))
