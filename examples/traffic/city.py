import random

from napi_py import Sendable, SendableArray, field


class Road(Sendable):
    """One direction of a road between two junctions, which are given by their numbers."""

    start: int
    end: int
    metres: int
    kind: str
    trips: int = 0


class Junction(Sendable):
    roads: SendableArray[Road] = field(default_factory=SendableArray)


def build_city(side: int) -> SendableArray[Junction]:
    """A grid of side x side junctions, in which every tenth street is an avenue."""
    chance = random.Random(1)
    city = SendableArray(Junction() for _ in range(side * side))
    for start, junction in enumerate(city):
        row, column = divmod(start, side)
        for y, x in (row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1):
            if 0 <= y < side and 0 <= x < side:
                street = row if y == row else column
                kind = "avenue" if street % 10 == 5 else "street"
                junction.roads.append(Road(start, y * side + x, chance.randint(80, 240), kind))
    return city
