"""Partitions over Dask, and a pool inside each. It needs ``pip install distributed``.

A partition crosses to its worker once, as a copy. There, the pool's threads share it.
"""

import logging
from functools import partial

from distributed import Client, LocalCluster

from napi_py import Sendable, SendableArray, TaskPool, by_value, field

ROUTES = 7
BATCH = 1000


class Trip(Sendable):
    route: int
    km: int


class Totals(Sendable):
    trips: int = 0
    km: SendableArray[int] = field(default_factory=lambda: SendableArray([0] * ROUTES))


def add_batch(trips: SendableArray[Trip], totals: Totals, start: int) -> None:
    for trip in trips[start : start + BATCH]:
        km = trip.km
        totals.trips += 1
        totals.km[trip.route] += km


def summarise(trips: SendableArray[Trip]) -> Totals:
    totals = Totals()
    with TaskPool() as pool:
        list(pool.map(partial(add_batch, trips, totals), range(0, len(trips), BATCH)))
    return by_value(totals)


def main() -> None:
    partitions = [
        SendableArray(Trip(n % ROUTES, n % 50 + 1) for n in range(first, first + 10_000))
        for first in range(0, 40_000, 10_000)
    ]
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.ERROR,
    )
    with cluster, Client(cluster) as client:
        results = client.gather([client.submit(summarise, by_value(each)) for each in partitions])
    trips, km = sum(each.trips for each in results), sum(sum(each.km) for each in results)
    print(f"{trips} trips on {ROUTES} routes, {km} km")


if __name__ == "__main__":
    main()
