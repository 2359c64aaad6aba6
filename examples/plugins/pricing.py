"""Plug-ins for host.cpp, and methods for its class."""

from napi_py import methods_of


@methods_of("shop.Order")
class Order:
    quantity: int
    price: float

    def summary(self) -> str:
        return f"{self.quantity} at {self.price:.2f}"


def discount(order: Order) -> None:
    if order.quantity >= 20:
        order.price *= 0.8


def check(order: Order) -> None:
    if order.quantity == 0:
        raise ValueError("an order needs at least one item")
