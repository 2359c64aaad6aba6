"""`+=` means the same in each tier when its target changes between the read and the store."""

import math
import threading
import weakref
from decimal import Decimal
from typing import ClassVar

import pytest
from tiers import in_each_tier

from napi_py import ConcurrentMap, Sendable, SendableArray, SendableMap, ason

pytestmark = pytest.mark.keeps_objects


class Account(Sendable):
    total: int = 0
    opened: ClassVar[int] = 0


class Row(SendableArray):
    pass


class Tally(SendableMap):
    def __missing__(self, key):
        return 0


class Doubling(SendableMap):
    def __getitem__(self, key):
        return 2 * super().__getitem__(key)


class Meddler:
    """Reading its `step` runs an action, on this thread or on another."""

    def __init__(self, action, is_elsewhere):
        self.action, self.is_elsewhere = action, is_elsewhere

    @property
    def step(self):
        if self.is_elsewhere:
            thread = threading.Thread(target=self.action)
            thread.start()
            thread.join()
        else:
            self.action()
        return 1


def add_to_total(owner, right):
    owner.total += right.step


def add_to_opened(owner, right):
    owner.opened += right.step


def add_to_item(owner, key, right):
    owner[key] += right.step


def watched_account():
    account = Account()
    weakref.ref(account)
    return account


@pytest.mark.parametrize(("is_elsewhere", "expected"), [(True, 101), (False, 1)])
@pytest.mark.parametrize(
    ("function", "make", "name"),
    [
        (add_to_total, Account, "total"),
        (add_to_total, watched_account, "total"),
        (add_to_total, lambda: ason.loads('{"total": 0}'), "total"),
        (add_to_opened, lambda: Account, "opened"),
    ],
)
def test_an_attribute_keeps_only_another_thread_s_change(
    function, make, name, is_elsewhere, expected
):
    def observe():
        setattr(owner := make(), name, 0)
        function(owner, Meddler(lambda: setattr(owner, name, 100), is_elsewhere))
        return getattr(owner, name)

    assert in_each_tier([function], observe, warm_up=observe) == expected


@pytest.mark.parametrize(("is_elsewhere", "expected"), [(True, 101), (False, 1)])
@pytest.mark.parametrize(
    ("make", "key"),
    [
        (lambda: SendableArray([0]), 0),
        (lambda: Row([0]), 0),
        (lambda: Tally(a=0), "a"),
        (lambda: SendableMap({Decimal("1.5"): 0}), Decimal("1.5")),
    ],
)
def test_an_item_keeps_only_another_thread_s_change(make, key, is_elsewhere, expected):
    def observe():
        owner = make()
        add_to_item(owner, key, Meddler(lambda: owner.__setitem__(key, 100), is_elsewhere))
        return owner[key]

    assert in_each_tier([add_to_item], observe, warm_up=observe) == expected


def test_a_subclass_s_own_read_runs_once():
    def observe():
        doubled, tally, idle = Doubling(a=5), Tally(), Meddler(int, False)
        add_to_item(doubled, "a", idle)
        add_to_item(tally, "a", idle)
        return list(doubled.values()), tally["a"]

    assert in_each_tier([add_to_item], observe, warm_up=observe) == ([11], 1)


def compute_next(mapping, key, right):
    return mapping.compute(key, lambda old: right.step + (old if old == old else 0), default=0)


@pytest.mark.parametrize("start", [{}, {Decimal("1.5"): math.nan}])
def test_compute_tries_again_whatever_the_key(start):
    key = Decimal("1.5")

    def observe():
        mapping = ConcurrentMap(start)
        compute_next(mapping, key, Meddler(lambda: mapping.__setitem__(key, 100), True))
        return mapping[key]

    assert in_each_tier([compute_next], observe, warm_up=observe) == 101


class Order(Sendable):
    account: Account
    right: Account

    @property
    def step(self):
        self.account.total = 100
        return self.right.total


def test_a_compiled_property_that_stores_is_no_race():
    def observe():
        account = Account()
        add_to_total(account, Order(account, Account(1)))
        return account.total

    for functions in [Order.step.fget], [Order.step.fget, add_to_total]:
        assert in_each_tier(functions, observe, warm_up=observe) == 1
