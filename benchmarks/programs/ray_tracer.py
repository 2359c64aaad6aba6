"""Spheres with shadows and reflections: operators on a vector class, made by the million."""

import math
import random

from napi_py import Sendable, SendableArray, TaskPool

SIZE = 120


class Vector(Sendable):
    x: float
    y: float
    z: float

    def __add__(self, other: "Vector") -> "Vector":
        return Vector(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: "Vector") -> "Vector":
        return Vector(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, factor: float) -> "Vector":
        return Vector(self.x * factor, self.y * factor, self.z * factor)

    def __matmul__(self, other: "Vector") -> float:
        return self.x * other.x + self.y * other.y + self.z * other.z

    def unit(self) -> "Vector":
        return self * (1.0 / math.sqrt(self @ self))


class Sphere(Sendable):
    centre: Vector
    radius: float
    shine: float

    def distance(self, origin: Vector, direction: Vector) -> float:
        offset = self.centre - origin
        along = offset @ direction
        gap = self.radius**2 - (offset @ offset - along * along)
        return along - math.sqrt(gap) if gap > 0.0 and along > 0.0 else math.inf


class Scene(Sendable):
    spheres: SendableArray[Sphere]
    sun: Vector
    pixels: int

    def nearest(self, origin: Vector, direction: Vector) -> tuple[Sphere | None, float]:
        hit, least = None, math.inf
        for sphere in self.spheres:
            if 1e-6 < (distance := sphere.distance(origin, direction)) < least:
                hit, least = sphere, distance
        return hit, least

    def brightness(self, origin: Vector, direction: Vector, bounces: int = 2) -> float:
        sphere, distance = self.nearest(origin, direction)
        if sphere is None:
            return 0.1
        point = origin + direction * distance
        normal = (point - sphere.centre).unit()
        is_lit = self.nearest(point, self.sun)[0] is None
        light = max(0.0, normal @ self.sun) if is_lit else 0.0
        if bounces:
            onward = direction - normal * (2.0 * (direction @ normal))
            light += sphere.shine * self.brightness(point, onward, bounces=bounces - 1)
        return light

    def row(self, y: int) -> float:
        eye = Vector(0.0, 0.0, 0.0)
        total = 0.0
        for x in range(self.pixels):
            ray = Vector(x / self.pixels - 0.5, y / self.pixels - 0.5, 1.0)
            total += self.brightness(eye, ray.unit())
        return total


def prepare(size: int, seed: int) -> Scene:
    draw = random.Random(seed).uniform
    spheres = SendableArray(
        Sphere(Vector(draw(-4, 4), draw(-4, 4), draw(8, 14)), draw(0.5, 1.5), draw(0, 1))
        for _ in range(12)
    )
    return Scene(spheres, Vector(1.0, 2.0, -1.5).unit(), size)


def run(scene: Scene, pool: TaskPool) -> float:
    return sum(scene.row(y) for y in range(scene.pixels))
