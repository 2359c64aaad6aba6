"""The longest path through a build's steps: a topological order from a queue, over and over."""

import random
from collections import deque

from napi_py import Sendable, SendableArray, TaskPool, field

SIZE = 5_000
BUILDS = 40


class Step(Sendable):
    seconds: float
    enables: "SendableArray[Step]" = field(default_factory=SendableArray)
    waits_for: int = 0
    starts_at: float = 0.0


def critical_path(steps: SendableArray[Step]) -> float:
    for step in steps:
        step.starts_at = 0.0
        for later in step.enables:
            later.waits_for += 1
    ready = deque(step for step in steps if not step.waits_for)
    longest = 0.0
    while ready:
        step = ready.popleft()
        ends_at = step.starts_at + step.seconds
        longest = max(longest, ends_at)
        for later in step.enables:
            later.starts_at = max(later.starts_at, ends_at)
            later.waits_for -= 1
            if later.waits_for == 0:
                ready.append(later)
    return longest


def prepare(size: int, seed: int) -> SendableArray[Step]:
    chance = random.Random(seed)
    steps = [Step(chance.expovariate(0.2)) for _ in range(size)]
    for index in range(1, size):
        for _ in range(chance.randint(1, 6)):
            steps[chance.randrange(index)].enables.append(steps[index])
    return SendableArray(steps)


def run(steps: SendableArray[Step], pool: TaskPool) -> float:
    total = 0.0
    for build in range(BUILDS):
        steps[build].seconds *= 2
        total += critical_path(steps)
    return total
