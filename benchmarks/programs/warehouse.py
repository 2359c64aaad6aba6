"""Filling orders from stock: business rules with enums, properties and an exception."""

import random
from enum import Enum

from napi_py import Sendable, SendableArray, SendableMap, TaskPool, field

SIZE = 30_000
DAYS = 6


class Tier(Enum):
    BASIC = 1
    SILVER = 2
    GOLD = 3


class OutOfStockError(Exception):
    pass


class Product(Sendable):
    cents: int
    stock: int
    reorder_at: int


class Line(Sendable):
    code: str
    quantity: int


class Order(Sendable):
    tier: Tier
    lines: SendableArray[Line]

    @property
    def discount(self) -> float:
        if self.tier is Tier.GOLD:
            return 0.1
        return 0.05 if self.tier is Tier.SILVER and len(self.lines) > 2 else 0.0


class Warehouse(Sendable):
    products: SendableMap[str, Product] = field(default_factory=SendableMap)
    revenue: int = 0
    refused: int = 0

    def fill(self, order: Order) -> None:
        for line in order.lines:
            if self.products[line.code].stock < line.quantity:
                raise OutOfStockError(f"{line.code} is short")
        total = 0
        for line in order.lines:
            product = self.products[line.code]
            product.stock -= line.quantity
            total += product.cents * line.quantity
        self.revenue += round(total * (1 - order.discount))

    def work_a_day(self, orders: SendableArray[Order]) -> None:
        for order in orders:
            try:
                self.fill(order)
            except OutOfStockError:
                self.refused += 1
        for product in self.products.values():
            if product.stock < product.reorder_at:
                product.stock += product.reorder_at


def prepare(size: int, seed: int) -> tuple[Warehouse, SendableArray[Order]]:
    chance = random.Random(seed)
    codes = [f"SKU-{number:05}" for number in range(size // 50 + 1)]
    warehouse = Warehouse()
    for code in codes:
        warehouse.products[code] = Product(chance.randrange(99, 20_000), 500, 500)
    orders: SendableArray[Order] = SendableArray()
    for _ in range(size):
        chosen = chance.choices(codes, k=chance.randint(1, 5))
        lines = SendableArray(Line(code, chance.randint(1, 5)) for code in chosen)
        orders.append(Order(chance.choice(list(Tier)), lines))
    return warehouse, orders


def run(state: tuple[Warehouse, SendableArray[Order]], pool: TaskPool) -> int:
    warehouse, orders = state
    for _ in range(DAYS):
        warehouse.work_a_day(orders)
    return warehouse.revenue + warehouse.refused
