"""Several markets on a pool: heaps of tuples, an enum, and cash that moves atomically."""

import heapq
import random
from enum import Enum

from napi_py import Sendable, SendableArray, TaskPool, atomic, field

SIZE = 18_000
MARKETS = 8


class Side(Enum):
    BID = "bid"
    OFFER = "offer"


class Client(Sendable):
    cash: int = 0


class Ticket(Sendable):
    client: Client
    side: Side
    limit: int
    lots: int


class Market(Sendable):
    tickets: SendableArray[Ticket]
    unfilled: SendableArray[tuple[int, int, Ticket]] = field(default_factory=SendableArray)


def settle(bid: Ticket, offer: Ticket, price: int) -> int:
    lots = min(bid.lots, offer.lots)
    bid.lots -= lots
    offer.lots -= lots
    atomic.add(bid.client, "cash", -lots * price)
    atomic.add(offer.client, "cash", lots * price)
    return lots


def trade(market: Market) -> int:
    bids: list[tuple[int, int, Ticket]] = []
    offers: list[tuple[int, int, Ticket]] = []
    volume = 0
    for arrival, ticket in enumerate(market.tickets):
        if ticket.side is Side.BID:
            heapq.heappush(bids, (-ticket.limit, arrival, ticket))
        else:
            heapq.heappush(offers, (ticket.limit, arrival, ticket))
        while bids and offers and -bids[0][0] >= offers[0][0]:
            bid, offer = bids[0][2], offers[0][2]
            volume += settle(bid, offer, offer.limit if ticket is bid else bid.limit)
            if not bid.lots:
                heapq.heappop(bids)
            if not offer.lots:
                heapq.heappop(offers)
    market.unfilled.extend(bids + offers)
    return volume + len(market.unfilled)


def prepare(size: int, seed: int) -> tuple[list[Client], list[Market]]:
    draw = random.Random(seed).random
    clients = [Client() for _ in range(2000)]
    markets = []
    for _ in range(MARKETS):
        tickets = SendableArray(
            Ticket(
                clients[int(draw() * len(clients))],
                Side.BID if draw() < 0.5 else Side.OFFER,
                int(480 + 20 * (draw() + draw())),
                1 + int(50 * draw()),
            )
            for _ in range(size)
        )
        markets.append(Market(tickets))
    return clients, markets


def run(state: tuple[list[Client], list[Market]], pool: TaskPool) -> int:
    clients, markets = state
    return sum(pool.map(trade, markets)) + max(client.cash for client in clients)
