"""Gives methods to the class of scripted_host.c."""

import math

from napi_py import methods_of


@methods_of("host.Point")
class Point:
    """A place in the plane."""

    x: float
    y: "float"

    def length(self):
        return math.hypot(self.x, self.y)

    def fail(self):
        raise KeyError(self.origin())

    @property
    def swapped(self):
        return self.y, self.x

    @classmethod
    def at(cls, x, y):
        return cls(x=x, y=y)

    def __str__(self):
        return f"<{super().__repr__()}>"
