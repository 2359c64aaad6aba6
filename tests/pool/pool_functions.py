"""Sendable functions for the tests."""

import asyncio
import math
import random
from collections.abc import Callable
from os import environ

from napi_py import Sendable, _native, atomic, sendable


class Counter(Sendable):
    count: int = 0


class Rule(Sendable):
    apply: Callable[..., object]


counter = Counter()
SEED = random.random()


@sendable
def tick(step=1, *, by=Counter()):  # noqa: B008
    atomic.add(counter, "count", step)
    return SEED, by


@sendable
def hypotenuse(a, b):
    return math.sqrt(square(a) + square(b))


def square(x):
    return x * x


@sendable
def factorial(n):
    return 1 if n == 0 else n * factorial(n - 1)


@sendable
def has_variable(name):
    return name in environ


@sendable
def divide(a, b):
    return a / b


@sendable
async def divide_later(a, b):
    await asyncio.sleep(0.001)
    return a / b


@sendable
def read_late():
    return late


late = Counter()


class Tools:
    @staticmethod
    @sendable
    def double(x):
        return [2 * n for n in (x,)][0]  # noqa: RUF015


def module_counter():
    return counter


def use(rule, *args):
    return rule.apply(*args)


@sendable
def interpreter_id():
    return _native.interpreter_id()


def native_map(array, function):
    return _native.get_attribute(array, "map")(function)


def interpreters_seen(array):
    return interpreter_id(), native_map(array, interpreter_id)[0]
