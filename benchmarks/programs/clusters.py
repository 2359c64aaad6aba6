"""k-means in the style of a notebook: comprehensions, `zip`, and `max` with a key."""

import random

from napi_py import Sendable, SendableArray

SIZE = 2_400
CLUSTERS = 8
ROUNDS = 10


class Sample(Sendable):
    features: SendableArray[float]
    label: int = -1


def squared_distance(features, centre):
    # type: (SendableArray[float], list[float]) -> float
    return sum((a - b) ** 2 for a, b in zip(features, centre, strict=True))


def mean(members):
    # type: (list[Sample]) -> list[float]
    width = len(members[0].features)
    return [sum(m.features[axis] for m in members) / len(members) for axis in range(width)]


def fit(samples):
    # type: (SendableArray[Sample]) -> int
    centres = [list(sample.features) for sample in samples[:CLUSTERS]]
    moves = 0
    for _ in range(ROUNDS):
        for sample in samples:
            distances = [squared_distance(sample.features, centre) for centre in centres]
            nearest = distances.index(min(distances))
            if nearest != sample.label:
                sample.label = nearest
                moves += 1
        groups = [[s for s in samples if s.label == label] for label in range(len(centres))]
        centres = [mean(group) for group in groups if group]
    return moves + len(max(groups, key=len))


def prepare(size, seed):
    # type: (int, int) -> SendableArray[Sample]
    chance = random.Random(seed)
    return SendableArray(
        Sample(SendableArray(chance.randrange(3) + chance.random() for _ in range(4)))
        for _ in range(size)
    )


def run(samples, pool):
    # type: (SendableArray[Sample], TaskPool) -> int
    return pool.submit(fit, samples).result()
