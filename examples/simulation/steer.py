"""Steers the bodies of host.c into formations, while the host's threads keep moving them."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Protocol

from napi_py import FieldTypeError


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


def steer(bodies: Sequence[Body]) -> None:
    for shape in (ring, wave):
        form(bodies, shape)
        print(f"{len(bodies)} bodies have formed a {shape.__name__}:")
        draw(bodies)

    try:
        bodies[0].goal_x = "left"  # type: ignore[assignment]
    except FieldTypeError as error:
        print(f"The host's field types hold in Python too: {error}")

    steps, start = sum(body.steps for body in bodies), time.perf_counter()
    sum(range(30_000_000))  # One long call, which never lets go of the GIL.
    steps, seconds = sum(body.steps for body in bodies) - steps, time.perf_counter() - start
    print(f"While Python was busy for {seconds:.2f} s, the threads took {steps:,.0f} steps.")
