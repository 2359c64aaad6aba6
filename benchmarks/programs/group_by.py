"""Sales reports: records grouped into shared maps, by strings and by tuples."""

import random

from napi_py import Sendable, SendableArray, SendableMap, TaskPool

SIZE = 35_000
REPORTS = 20


class Sale(Sendable):
    region: str
    product: str
    month: int
    units: int
    price: float


class Totals(Sendable):
    orders: int = 0
    revenue: float = 0.0
    largest: int = 0


def report(sales: SendableArray[Sale], least_units: int) -> float:
    by_product: SendableMap[str, Totals] = SendableMap()
    units: dict[tuple[str, int], int] = {}
    for sale in sales:
        if sale.units < least_units:
            continue
        totals = by_product.get(sale.product)
        if totals is None:
            totals = by_product[sale.product] = Totals()
        totals.orders += 1
        totals.revenue += sale.units * sale.price
        totals.largest = max(totals.largest, sale.units)
        key = (sale.region, sale.month)
        units[key] = units.get(key, 0) + sale.units
    best = sorted(by_product.values(), key=lambda totals: totals.revenue, reverse=True)[:10]
    return sum(each.revenue / each.orders + each.largest for each in best) + max(units.values())


def prepare(size: int, seed: int) -> SendableArray[Sale]:
    chance = random.Random(seed)
    regions = ["north", "south", "east", "west", "overseas"]
    products = [f"item-{number:04}" for number in range(500)]
    return SendableArray(
        Sale(
            chance.choice(regions),
            chance.choice(products),
            chance.randint(1, 12),
            chance.randint(1, 60),
            chance.uniform(1, 100),
        )
        for _ in range(size)
    )


def run(sales: SendableArray[Sale], pool: TaskPool) -> float:
    return sum(pool.map(report, [sales] * REPORTS, range(REPORTS)))
