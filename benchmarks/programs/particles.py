"""Balls that fall and bounce in a box: typed methods, and float fields in a tight loop."""

import random

from napi_py import Sendable, SendableArray, TaskPool

SIZE = 10_000
STEPS = 100
GRAVITY = -9.81


class Particle(Sendable):
    x: float
    y: float
    vx: float
    vy: float

    def move(self, dt: float, side: float) -> None:
        self.vy += GRAVITY * dt
        self.x += self.vx * dt
        self.y += self.vy * dt
        if self.x < 0.0 or self.x > side:
            self.vx = -self.vx
        if self.y < 0.0:
            self.y = -self.y
            self.vy *= -0.9


class Box(Sendable):
    side: float
    particles: SendableArray[Particle]

    def step(self, dt: float) -> None:
        for particle in self.particles:
            particle.move(dt, self.side)

    def energy(self) -> float:
        total = 0.0
        for p in self.particles:
            total += 0.5 * (p.vx * p.vx + p.vy * p.vy) - GRAVITY * p.y
        return total


def prepare(size: int, seed: int) -> Box:
    draw = random.Random(seed).uniform
    particles = [Particle(draw(0, 10), draw(0, 10), draw(-5, 5), draw(-5, 5)) for _ in range(size)]
    return Box(10.0, SendableArray(particles))


def run(box: Box, pool: TaskPool) -> float:
    for _ in range(STEPS):
        box.step(0.02)
    return box.energy()
