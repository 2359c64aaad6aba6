"""Everyday idioms give the interpreter's answers, and need no GIL."""

import heapq
import itertools
from collections import Counter, deque
from operator import attrgetter, itemgetter

import pytest
from native_checks import outcome
from tiers import Project, in_each_tier, make_native

from napi_py import Sendable, SendableArray, jit


class Job(Sendable):
    cost: int

    def __lt__(self, other):
        return self.cost < other.cost

    def __len__(self):
        return self.cost

    def __neg__(self):
        return Job(-self.cost)

    def __abs__(self):
        return abs(self.cost)


def special_methods(numbers):
    return [(len(Job(n)), not Job(n), (-Job(n)).cost, abs(Job(-n))) for n in numbers]


def heap_of_objects(numbers):
    heap = []
    for n in numbers:
        heapq.heappush(heap, Job(n))
    return min(heap).cost, max(heap).cost, [heapq.heappop(heap).cost for _ in numbers]


def keys(numbers):
    jobs, pairs = [Job(n) for n in numbers], list(enumerate(numbers))
    squares = {n: n * n for n in numbers}
    dearest = max(jobs, key=attrgetter("cost"))
    return dearest.cost, sorted(pairs, key=itemgetter(1)), min(squares, key=squares.get)


def combinators(numbers):
    rises = [b - a for a, b in itertools.pairwise(numbers)]
    products = [a * b for a, b in itertools.product(numbers, rises)]
    return sum(map(abs, rises)), products, [a + b for a, b in itertools.combinations(numbers, 2)]


def from_generators(numbers):
    counts, recent = Counter(n % 2 for n in numbers), deque(n + 1 for n in numbers)
    return counts[1], recent[-1], next(n for n in numbers if n > 2)


def displays(numbers):
    return [0, *numbers], (*numbers, 1), [n in range(1, 4) for n in numbers]


def extremes(numbers):
    return [(min(n, 2, 2.5), max(n, 2, 2.0, 1), divmod(7, n)) for n in numbers]


IDIOMS = [special_methods, heap_of_objects, keys, combinators, from_generators, displays, extremes]
USUAL = (3, 1, 4, 1, 5)
ODD = [(), (0,), (2, -3), (1.5, 2), (2**70, 1), ("a", 1), (None,)]


def test_each_tier_gives_the_same():
    def observe(inputs):
        return [outcome(idiom, SendableArray(each)) for each in inputs for idiom in IDIOMS]

    seen = in_each_tier(IDIOMS, lambda: observe([USUAL, *ODD]), lambda: observe([USUAL]))
    assert seen[1] == "(1, 5, [1, 1, 3, 4, 5])"


def test_none_needs_the_gil():
    make_native(*IDIOMS, warm_up=lambda: [idiom(SendableArray(USUAL)) for idiom in IDIOMS])
    assert [line for idiom in IDIOMS for line in jit.explain(idiom).lines] == []


@pytest.mark.bulky
@pytest.mark.parametrize("pause", ["pass", "jit.wait()"])
def test_a_method_that_mostly_calls_back_is_left_alone_unless_asked_for(pause, tmp_path):
    script = f"""
        from types import SimpleNamespace
        from napi_py import Sendable, jit

        class Tally(Sendable):
            total: int = 0

            def add(self, things):
                for thing in things:
                    self.total += thing.weight * thing.count

        tally, things = Tally(), [SimpleNamespace(weight=2, count=3)] * 100
        while "call back" not in jit.explain(Tally.add).state and tally.total < 10**9:
            for _ in range(1000):
                tally.add(things)
            {pause}
        print(jit.explain(Tally.add).state)
        tally.total = 0
        jit.compile(Tally.add)(tally, things)
        print(jit.explain(Tally.add).compiled, tally.total)
    """
    expected = ["interpreted: it would mostly call back into CPython", "True 600"]
    assert Project(tmp_path).run(script) == expected
