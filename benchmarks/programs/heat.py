"""Heat that spreads through a plate: index arithmetic on typed arrays."""

import random

from napi_py import Float64Array, TaskPool

SIZE = 140
STEPS = 50


def diffuse(old: Float64Array, new: Float64Array, side: int) -> float:
    fastest = 0.0
    for row in range(1, side - 1):
        for column in range(1, side - 1):
            at = row * side + column
            flow = old[at - 1] + old[at + 1] + old[at - side] + old[at + side] - 4.0 * old[at]
            new[at] = old[at] + 0.2 * flow
            if flow > fastest:
                fastest = flow
    return fastest


def simulate(plate: Float64Array, spare: Float64Array, side: int) -> float:
    total = 0.0
    for _ in range(STEPS):
        total += diffuse(plate, spare, side)
        plate, spare = spare, plate
    return total


def prepare(size: int, seed: int) -> tuple[Float64Array, Float64Array, int]:
    chance = random.Random(seed)
    degrees = [chance.uniform(0, 100) for _ in range(size * size)]
    return Float64Array(degrees), Float64Array(degrees), size


def run(state: tuple[Float64Array, Float64Array, int], pool: TaskPool) -> float:
    return pool.submit(simulate, *state).result()
