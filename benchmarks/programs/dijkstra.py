"""Shortest routes on a road map: a task with a local heap of tuples and a dict keyed by objects."""

import heapq
import math
import random

from napi_py import Sendable, SendableArray, TaskPool, field

SIZE = 12_000
QUERIES = 8


class Junction(Sendable):
    number: int
    roads: "SendableArray[Road]" = field(default_factory=SendableArray)


class Road(Sendable):
    end: Junction
    minutes: float


def longest_journey(start: Junction) -> float:
    best = {start: 0.0}
    frontier = [(0.0, start.number, start)]
    while frontier:
        elapsed, _, here = heapq.heappop(frontier)
        if elapsed > best[here]:
            continue
        for road in here.roads:
            arrival = elapsed + road.minutes
            if arrival < best.get(road.end, math.inf):
                best[road.end] = arrival
                heapq.heappush(frontier, (arrival, road.end.number, road.end))
    return max(best.values())


def prepare(size: int, seed: int) -> SendableArray[Junction]:
    chance = random.Random(seed)
    junctions = SendableArray(Junction(number) for number in range(size))
    for junction in junctions:
        for _ in range(4):
            near = (junction.number + chance.randrange(-200, 200)) % size
            junction.roads.append(Road(junctions[near], chance.uniform(1, 20)))
    return junctions


def run(junctions: SendableArray[Junction], pool: TaskPool) -> float:
    return sum(pool.map(longest_journey, junctions[:QUERIES]))
