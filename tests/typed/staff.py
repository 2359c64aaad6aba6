"""Python's side of zoo.cpp."""

from zoo import Animal

from napi_py import Sendable, sendable


class Keeper(Sendable):
    name: str
    wage: float = 1.0
    favourite: Animal | None = None


class Unwell(Exception):
    pass


@sendable
def halve(n: int) -> int:
    if n % 2:
        raise Unwell(n)
    return n // 2


def complain():
    raise Unwell("today")


def wrong_answer():
    return "seven"
