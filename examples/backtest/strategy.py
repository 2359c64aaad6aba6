"""Buys when a price has fallen, and sells all when it has risen."""

from market import Account, Tick

from napi_py import Sendable


class Limits(Sendable):
    max_position: int = 20
    lot: int = 10


last_price: dict[str, float] = {}


def on_tick(account: Account, tick: Tick) -> None:
    before = last_price.get(tick.symbol, tick.price)
    last_price[tick.symbol] = tick.price
    if tick.price < before:
        account.trade(tick, account.limits.lot)
    elif tick.price > before and (held := account.position(tick.symbol)):
        account.trade(tick, quantity=-held)
