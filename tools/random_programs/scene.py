"""The start of every random program: the classes, helpers and globals that its functions use."""

# ruff: noqa: F401
# mypy: ignore-errors

import bisect
import enum
import heapq
import itertools
import math
import operator
import sys
from collections import Counter, defaultdict, deque
from math import inf, nan
from typing import ClassVar, NamedTuple

from napi_py import (
    ConcurrentMap,
    Float32Array,
    Float64Array,
    Int32Array,
    Lock,
    Sendable,
    SendableArray,
    SendableMap,
    SendableSet,
    Uint8Array,
    atomic,
    field,
    freeze,
)

LIMIT = 5
RATE = 0.25
total = 0
#: The order of side effects. Compiled code can write to the first with no help from Python.
TRACE = SendableArray()
LOG = []


class Colour(enum.Enum):
    RED = 1
    GREEN = "g"
    BLUE = 3


class Level(enum.IntEnum):
    LOW = 0
    HIGH = 2


class Pair(NamedTuple):
    first: int
    second: int


class OddError(ValueError):
    pass


class Node(Sendable):
    made: ClassVar[int] = 0
    n: int = 0
    w: float = 0.5
    name: str = "node"
    flag: bool = False
    colour: Colour = Colour.RED
    link: "Node | None" = None
    extra: object = None

    def score(self, k: int) -> int:
        return self.n + k

    def bump(self, by=1, *, times=1):
        self.n += by * times
        return self

    @property
    def double(self) -> int:
        return self.n * 2

    @double.setter
    def double(self, value):
        self.n = value // 2

    @staticmethod
    def clamp(k):
        return max(-9, min(k, 9))

    @classmethod
    def of(cls, k):
        return cls(n=k)


class Heavy(Node):
    load: int = 3

    def __post_init__(self):
        Node.made += 1

    def score(self, k: int) -> int:
        return super().score(k) * self.load

    @property
    def double(self) -> int:
        return self.w * 2


class Fancy(Node):
    """Each operator leaves a trace, so that a call too many or too few shows."""

    def __bool__(self):
        return see(-1, self.n > 0)

    def __len__(self):
        return see(-2, self.n)

    def __add__(self, other):
        return see(-3, self.n + other) if isinstance(other, int) else NotImplemented

    def __radd__(self, other):
        return see(-4, other)

    def __lt__(self, other):
        return see(-5, self.n - other.n)

    def __neg__(self):
        return Fancy(-self.n)

    def __getitem__(self, key):
        return (self.n, self.w)[key]

    def __setitem__(self, key, value):
        self.extra = see(-6, value)

    def __contains__(self, item):
        return see(-7, item)

    def __call__(self, k):
        return self.n - k


class Plain:
    """A class of Python's own, and a context manager."""

    def __init__(self, n=0):
        self.n, self.w, self.link = n, 1.5, None

    def __repr__(self):
        return f"Plain({self.n!r})"

    def __index__(self):
        return see(-8, 2)

    def __enter__(self):
        return spy(self.n)

    def __exit__(self, kind, error, traceback):
        spy(kind, sys.exception())
        return self.n

    def score(self, k):
        return k


class Shelf(Sendable):
    array: SendableArray
    nodes: SendableArray
    table: SendableMap | ConcurrentMap
    members: SendableSet
    typed: object
    lock: Lock = field(default_factory=Lock)


def shelf(items, kind=Int32Array, table=SendableMap):
    nodes = SendableArray([Node(3), Node(1, link=Node(2)), Heavy(2)][: len(items)])
    entries = table(dict(enumerate(items)))
    return Shelf(SendableArray(items), nodes, entries, SendableSet(items), kind([3, 0, 7, 100]))


def frozen(value):
    freeze(value)
    return value


def see(mark, value):
    TRACE.append(mark)
    return value


def spy(*values):
    """It stays interpreted, so what it is given must become a Python object."""
    LOG.append(describe(values))  # noqa: F821
    return values[0]


def keep(*values):
    """Later changes to the value must show in the log."""
    LOG.append(values)
    return values[0]


def twice(k: int) -> int:
    return k + k


def mix(a: int, b: int = 2, *, c: int = 3) -> int:
    return a * b - c


def even(k):
    if k % 2:
        raise OddError(k)
    return k // 2


def depth(k):
    return 0 if k <= 0 else 1 + depth(k - 1)


def grow(items, item):
    items.append(item)
    return len(items)


def upto(*limits):
    for k in range(*limits):
        yield see(-9, k)


def _other_score(self, k):
    return k - 100


def _other_twice(k):
    return k - 1


_ABSENT = object()
_MODULE = sys.modules[__name__]
PATCHES = [
    (_MODULE, "LIMIT", 2.5),
    (_MODULE, "LIMIT", 2**62),
    (_MODULE, "RATE", _ABSENT),
    (_MODULE, "twice", _other_twice),
    (_MODULE, "len", lambda _: 1),
    (_MODULE, "range", lambda *_: [1, 0]),
    (_MODULE, "sum", max),
    (_MODULE, "abs", _other_twice),
    (_MODULE, "Node", Heavy),
    (Node, "score", _other_score),
    (Node, "double", 11),
    (Node, "__bool__", lambda _: False),
    (Heavy, "score", _ABSENT),
    (Heavy, "bump", lambda self, *_, **__: self),
    (Fancy, "__add__", _other_score),
    (mix, "__defaults__", (7,)),
    (mix, "__kwdefaults__", {"c": 0.5}),
    (twice, "__code__", _other_twice.__code__),
    (math, "sqrt", _other_twice),
    (_MODULE, "map", lambda _, items: items),
    (Node, "__len__", lambda _: 2),
]
_undo = []


def _put(owner, name, value):
    if value is not _ABSENT:
        setattr(owner, name, value)
    elif name in vars(owner):
        delattr(owner, name)


def patch(*numbers):
    for number in numbers:
        owner, name, value = PATCHES[number]
        is_slot = name in ("__defaults__", "__kwdefaults__", "__code__")
        _undo.append(
            (owner, name, getattr(owner, name) if is_slot else vars(owner).get(name, _ABSENT))
        )
        _put(owner, name, value)
    return 1


def unpatch(*_):
    while _undo:
        _put(*_undo.pop())
