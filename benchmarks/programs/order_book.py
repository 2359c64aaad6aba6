"""A limit order book: a queue of orders at each price, linked through their own fields."""

import random

from napi_py import Sendable, SendableArray, TaskPool, field

SIZE = 400_000
PRICES = 200


class Order(Sendable):
    is_buy: bool
    price: int
    quantity: int
    behind: "Order | None" = None


class Level(Sendable):
    first: Order | None = None
    last: Order | None = None

    def append(self, order: Order) -> None:
        if self.last is None:
            self.first = order
        else:
            self.last.behind = order
        self.last = order

    def fill(self, order: Order) -> int:
        wanted = order.quantity
        while order.quantity and (resting := self.first) is not None:
            traded = min(order.quantity, resting.quantity)
            order.quantity -= traded
            resting.quantity -= traded
            if resting.quantity == 0:
                self.first = resting.behind
                resting.behind = None
        if self.first is None:
            self.last = None
        return wanted - order.quantity


class Book(Sendable):
    levels: SendableArray[Level] = field(default_factory=SendableArray)
    bid: int = -1
    ask: int = PRICES
    turnover: int = 0

    def buy(self, order: Order) -> None:
        while self.ask <= order.price:
            self.turnover += self.ask * self.levels[self.ask].fill(order)
            if not order.quantity:
                return
            self.ask += 1
        self.levels[order.price].append(order)
        self.bid = max(self.bid, order.price)

    def sell(self, order: Order) -> None:
        while self.bid >= order.price:
            self.turnover += self.bid * self.levels[self.bid].fill(order)
            if not order.quantity:
                return
            self.bid -= 1
        self.levels[order.price].append(order)
        self.ask = min(self.ask, order.price)

    def replay(self, orders: SendableArray[Order]) -> None:
        for order in orders:
            if order.is_buy:
                self.buy(order)
            else:
                self.sell(order)


def prepare(size: int, seed: int) -> SendableArray[Order]:
    draw = random.Random(seed).random
    return SendableArray(
        Order(draw() < 0.5, int(80 + 20 * (draw() + draw())), 1 + int(100 * draw()))
        for _ in range(size)
    )


def run(orders: SendableArray[Order], pool: TaskPool) -> int:
    book = Book()
    book.levels.extend(Level() for _ in range(PRICES))
    book.replay(orders)
    return book.turnover
