from collections import Counter
from heapq import heappop, heappush

from city import Junction, Road

from napi_py import SendableArray, share

MILLISECONDS_PER_METRE = share({"street": 120, "avenue": 72, "roadworks": 900})


def quickest_routes(city: SendableArray[Junction], home: int) -> list[Road]:
    """The last road of the quickest route to each junction, nearest first (Dijkstra's method)."""
    best = {home: 0}
    last_road = {}
    routes = []
    frontier = [(0, home)]
    while frontier:
        time, here = heappop(frontier)
        if time > best[here]:
            continue
        if here != home:
            routes.append(last_road[here])
        for road in city[here].roads:
            arrival = time + road.metres * MILLISECONDS_PER_METRE[road.kind]
            if road.end not in best or arrival < best[road.end]:
                best[road.end] = arrival
                last_road[road.end] = road
                heappush(frontier, (arrival, road.end))
    return routes


def count_trips(city: SendableArray[Junction], first_home: int, homes: int) -> None:
    """Drives from each of these homes to every junction, and adds the trips to the roads."""
    tally: Counter[Road] = Counter()
    for home in range(first_home, first_home + homes):
        passing = [1] * len(city)  # the trips that end at each junction or go through it
        for road in reversed(quickest_routes(city, home)):
            passing[road.start] += passing[road.end]
            tally[road] += passing[road.end]
    for road, trips in tally.items():
        road.trips += trips  # other workers add to the same roads
