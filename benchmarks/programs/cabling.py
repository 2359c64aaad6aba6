"""The cheapest cables that join all sites: Kruskal's method, with a forest of linked objects."""

import math
import random

from napi_py import Sendable, SendableArray, TaskPool

SIZE = 2_500
REGIONS = 8


class Site(Sendable):
    x: float
    y: float
    leader: "Site | None" = None
    followers: int = 1

    def root(self) -> "Site":
        if self.leader is None:
            return self
        self.leader = top = self.leader.root()
        return top


class Cable(Sendable):
    start: Site
    end: Site

    def length(self) -> float:
        return math.hypot(self.start.x - self.end.x, self.start.y - self.end.y)


def join(one: Site, other: Site) -> bool:
    large, small = one.root(), other.root()
    if large is small:
        return False
    if large.followers < small.followers:
        large, small = small, large
    small.leader = large
    large.followers += small.followers
    return True


def cheapest(cables: SendableArray[Cable]) -> float:
    cost = 0.0
    for cable in sorted(cables, key=lambda each: each.length()):
        if join(cable.start, cable.end):
            cost += cable.length()
    return cost


def prepare(size: int, seed: int) -> list[SendableArray[Cable]]:
    chance = random.Random(seed)
    regions = []
    for _ in range(REGIONS):
        sites = [Site(chance.random(), chance.random()) for _ in range(size)]
        regions.append(
            SendableArray(Cable(site, chance.choice(sites)) for site in sites for _ in range(10))
        )
    return regions


def run(regions: list[SendableArray[Cable]], pool: TaskPool) -> float:
    return sum(pool.map(cheapest, regions))
