"""Several workers find quickest routes through one road network while its traffic changes.

    python shortest_paths.py [SIDE] [QUERIES]

The network is a grid of SIDE x SIDE junctions. It is built once, and no worker gets a copy.
"""

import heapq
import random
import sys
import time

from napi_py import Channel, Lock, Priority, Sendable, SendableArray, TaskPool, field

FREE_FLOW, JAMMED = 10, 60  # seconds from one junction to the next
ROADS_PER_REPORT = 20


class Junction(Sendable):
    number: int
    first_road: "Road | None" = None


class Road(Sendable):
    """One way. The roads that leave a junction form a list."""

    to: Junction
    seconds: int
    next_road: "Road | None"


class Network(Sendable):
    junctions: SendableArray[Junction]
    #: Queries share it and a traffic report takes it alone, so each route is exact for one moment.
    lock: Lock = field(default_factory=Lock)
    reports: int = 0


def build(side: int) -> Network:
    junctions = [Junction(number) for number in range(side * side)]
    for number, junction in enumerate(junctions):
        row, column = divmod(number, side)
        for y, x in (row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1):
            if 0 <= y < side and 0 <= x < side:
                junction.first_road = Road(junctions[y * side + x], FREE_FLOW, junction.first_road)
    return Network(SendableArray(junctions))


def quickest(network: Network, start: int, goal: int) -> int:
    """Dijkstra's algorithm. Only the search's own bookkeeping is local to the worker."""
    junctions = network.junctions
    best, frontier = {start: 0}, [(0, start)]
    with network.lock.shared():
        while frontier:
            seconds, number = heapq.heappop(frontier)
            if number == goal:
                return seconds
            road = junctions[number].first_road if seconds == best[number] else None
            while road is not None:
                arrival, neighbour = seconds + road.seconds, road.to.number
                if arrival < best.get(neighbour, arrival + 1):
                    best[neighbour] = arrival
                    heapq.heappush(frontier, (arrival, neighbour))
                road = road.next_road
    raise LookupError(f"no route from {start} to {goal}")


def report_traffic(network: Network, seed: int) -> None:
    """Changes the travel time on some roads."""
    chance = random.Random(seed)
    with network.lock:
        for junction in chance.choices(network.junctions, k=ROADS_PER_REPORT):
            if (road := junction.first_road) is not None:
                road.seconds = chance.randint(FREE_FLOW, JAMMED)
        network.reports += 1


async def follow_traffic(network: Network, feed: Channel[int]) -> None:
    """Awaits reports, so it holds no worker in between."""
    async for seed in feed:
        report_traffic(network, seed)


def main(side: int = 300, queries: int = 40) -> None:
    network = build(side)
    chance = random.Random(1)
    starts, goals = ([chance.randrange(side * side) for _ in range(queries)] for _ in range(2))
    began = time.perf_counter()
    with TaskPool() as pool, Channel[int]() as feed:
        traffic = pool.with_priority(Priority.HIGH).submit(follow_traffic, network, feed)
        routes = pool.map(quickest, [network] * queries, starts, goals)
        for index, seconds in enumerate(routes):
            print(f"{starts[index]:>7} -> {goals[index]:>7}: {seconds:>5} s")
            if index % 8 == 0:
                feed.send(index)
    traffic.result()
    print(
        f"{queries} routes over {side * side:,} junctions, with {network.reports} traffic reports, "
        f"in {time.perf_counter() - began:.2f} s on {pool.max_workers} {pool.backend}"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
