"""An outbreak, a day at a time on a pool: an enum, slices, atomics and a concurrent map."""

import enum
import random

from napi_py import ConcurrentMap, Sendable, SendableArray, atomic, field

SIZE = 16_000
DAYS = 40
BATCHES = 4


class Health(enum.Enum):
    WELL = enum.auto()
    ILL = enum.auto()
    IMMUNE = enum.auto()


class Resident(Sendable):
    number: int
    district: str
    health: Health = Health.WELL
    days_ill: int = 0
    dose: int = 0
    meets: "SendableArray[Resident]" = field(default_factory=SendableArray)


class City(Sendable):
    residents: SendableArray[Resident]
    cases: ConcurrentMap[str, int]


def mingle(city, start, stop):
    # type: (City, int, int) -> None
    for resident in city.residents[start:stop]:
        if resident.health is Health.ILL:
            for other in resident.meets:
                if other.health is Health.WELL:
                    atomic.add(other, "dose", 1)


def sleep(city, start, stop, day):
    # type: (City, int, int, int) -> None
    for resident in city.residents[start:stop]:
        if resident.health == Health.ILL:
            resident.days_ill += 1
            if resident.days_ill == 7:
                resident.health = Health.IMMUNE
        elif resident.dose > 0:
            luck = (resident.number * 7919 + day * 104729) % 997
            if luck < 50 * resident.dose:
                resident.health = Health.ILL
                city.cases[resident.district] += 1
            resident.dose = 0


def prepare(size, seed):
    # type: (int, int) -> City
    chance = random.Random(seed)
    residents = [Resident(number, f"district {number % 30}") for number in range(size)]
    for resident in residents:
        resident.meets.extend(chance.choices(residents, k=8))
    for resident in residents[::80]:
        resident.health = Health.ILL
    return City(SendableArray(residents), ConcurrentMap({r.district: 0 for r in residents}))


def run(city, pool):
    # type: (City, TaskPool) -> int
    cuts = [len(city.residents) * batch // BATCHES for batch in range(BATCHES + 1)]
    cities = [city] * BATCHES
    for day in range(DAYS):
        list(pool.map(mingle, cities, cuts, cuts[1:]))
        list(pool.map(sleep, cities, cuts, cuts[1:], [day] * BATCHES))
    return sum(count * count for count in city.cases.values())
