"""Steers the bodies of host.c into formations, while the host's threads keep moving them."""

import math
import time
import timeit
from collections.abc import Callable, Sequence
from typing import Protocol

from napi_py import FieldTypeError, jit


class Body(Protocol):
    """The fields of the host's class that this script uses."""

    x: float
    y: float
    goal_x: float
    goal_y: float
    steps: float


def ring(turn: float) -> tuple[float, float]:
    return math.cos(turn * math.tau), math.sin(turn * math.tau)


def wave(turn: float) -> tuple[float, float]:
    return 2 * turn - 1, math.cos(2 * turn * math.tau)


def form(bodies: Sequence[Body], shape: Callable[[float], tuple[float, float]]) -> None:
    """Give each body its place, and wait for the native threads to bring it there."""
    for index, body in enumerate(bodies):
        body.goal_x, body.goal_y = shape(index / len(bodies))
    while any(math.hypot(body.x - body.goal_x, body.y - body.goal_y) > 0.01 for body in bodies):
        time.sleep(0.01)


def draw(bodies: Sequence[Body]) -> None:
    cells = {(round(body.x * 24), round(body.y * 5)) for body in bodies}
    for row in range(5, -6, -1):
        print("".join("o" if (column, row) in cells else " " for column in range(-26, 25)).rstrip())


def closest_distance(bodies: Sequence[Body]) -> float:
    closest = math.inf
    for index, one in enumerate(bodies):
        for other in range(index):
            across, up = one.x - bodies[other].x, one.y - bodies[other].y
            closest = min(closest, across * across + up * up)
    return math.sqrt(closest)


def time_searches(bodies: Sequence[Body], count: int) -> float:
    """The microseconds of the quickest."""
    return min(timeit.repeat(lambda: closest_distance(bodies), number=1, repeat=count)) * 1e6


def steer(bodies: Sequence[Body]) -> None:
    for shape in (ring, wave):
        form(bodies, shape)
        print(f"{len(bodies)} bodies have formed a {shape.__name__}:")
        draw(bodies)

    try:
        bodies[0].goal_x = "left"  # type: ignore[assignment]
    except FieldTypeError as error:
        print(f"The host's field types hold in Python too: {error}")

    first = time_searches(bodies, 3)
    time_searches(bodies, 200)
    jit.wait()  # The search has been found hot. A real program would go on while it is built.
    later = time_searches(bodies, 200)
    print(f"Python finds the closest two bodies in {first:.0f} microseconds at first.")
    print(f"Once it is hot it takes {later:.0f}. {jit.explain(closest_distance)}")

    steps, start = sum(body.steps for body in bodies), time.perf_counter()
    sum(range(30_000_000))  # One long call, which never lets go of the GIL.
    steps, seconds = sum(body.steps for body in bodies) - steps, time.perf_counter() - start
    print(f"While Python was busy for {seconds:.2f} s, the threads took {steps:,.0f} steps.")
