"""A discrete-event simulation of a clinic: a heap of objects with `__lt__`, and an IntEnum."""

import math
from collections import deque
from enum import IntEnum
from heapq import heappop, heappush

from napi_py import Sendable, SendableArray, TaskPool

SIZE = 10_000
DAYS = 4


class Kind(IntEnum):
    ARRIVAL = 0
    DISCHARGE = 1


class Dice(Sendable):
    state: int

    def roll(self) -> float:
        self.state = (self.state * 6364136223846793005 + 1442695040888963407) & (2**64 - 1)
        return ((self.state >> 11) + 1) / 2**53

    def wait(self, mean: float) -> float:
        return -mean * math.log(self.roll())


class Ward(Sendable):
    free_beds: int
    treated: int = 0
    waited: float = 0.0


class Event(Sendable):
    time: float
    kind: Kind
    ward: int

    def __lt__(self, other: "Event") -> bool:
        return (self.time, self.kind) < (other.time, other.kind)


class Clinic(Sendable):
    dice: Dice
    wards: SendableArray[Ward]
    patients: int

    def simulate(self) -> float:
        queues: list[deque[float]] = [deque() for _ in self.wards]
        agenda = [Event(0.0, Kind.ARRIVAL, 0)]
        expected = self.patients
        while agenda:
            event = heappop(agenda)
            ward, queue = self.wards[event.ward], queues[event.ward]
            if event.kind == Kind.ARRIVAL:
                queue.append(event.time)
                if expected := expected - 1:
                    where = int(self.dice.roll() * 1000) % len(self.wards)
                    heappush(agenda, Event(event.time + self.dice.wait(1.0), Kind.ARRIVAL, where))
            else:
                ward.free_beds += 1
                ward.treated += 1
            if queue and ward.free_beds > 0:
                ward.free_beds -= 1
                ward.waited += event.time - queue.popleft()
                leaves = event.time + self.dice.wait(mean=27.0)
                heappush(agenda, Event(time=leaves, kind=Kind.DISCHARGE, ward=event.ward))
        return round(max(ward.waited / (ward.treated or 1) for ward in self.wards), 3)


def prepare(size: int, seed: int) -> Clinic:
    return Clinic(Dice(seed), SendableArray(Ward(5) for _ in range(6)), size)


def run(clinic: Clinic, pool: TaskPool) -> float:
    return sum(clinic.simulate() for _ in range(DAYS))
