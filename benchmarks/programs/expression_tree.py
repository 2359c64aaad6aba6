"""The area under a random formula: a class hierarchy, and calls of overridden methods."""

import math
import random

from napi_py import Sendable, TaskPool

SIZE = 6_000
DEPTH = 8


class Expression(Sendable):
    def at(self, x: float) -> float:
        raise NotImplementedError

    def area(self, low: float, high: float, strips: int) -> float:
        width = (high - low) / strips
        return width * sum(self.at(low + (strip + 0.5) * width) for strip in range(strips))


class Constant(Expression):
    value: float

    def at(self, x: float) -> float:
        return self.value


class Variable(Expression):
    def at(self, x: float) -> float:
        return x


class Root(Expression):
    operand: Expression

    def at(self, x: float) -> float:
        return math.sqrt(abs(self.operand.at(x)))


class Binary(Expression):
    left: Expression
    right: Expression


class Sum(Binary):
    def at(self, x: float) -> float:
        return self.left.at(x) + self.right.at(x)


class Product(Binary):
    def at(self, x: float) -> float:
        return self.left.at(x) * self.right.at(x)


class Least(Binary):
    def at(self, x: float) -> float:
        return min(self.left.at(x), self.right.at(x))


def grow(chance: random.Random, depth: int) -> Expression:
    if depth == 0:
        return Variable() if chance.random() < 0.5 else Constant(chance.uniform(-1, 2))
    kind = chance.choice([Sum, Sum, Product, Least])
    formula = kind(grow(chance, depth - 1), grow(chance, depth - 1))
    return Root(formula) if chance.random() < 0.2 else formula


def prepare(size: int, seed: int) -> tuple[Expression, int]:
    return grow(random.Random(seed), DEPTH), size


def run(problem: tuple[Expression, int], pool: TaskPool) -> float:
    formula, strips = problem
    return sum(formula.area(float(low), low + 1.0, strips // 4) for low in range(4))
