import datetime
import heapq as standard
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from napi_py import ConcurrentModificationError, FrozenError, Sendable, SendableArray, freeze, heapq


class Job(Sendable, eq=True, order=True):
    priority: int


class Reversed:
    def __init__(self, item):
        self.item = item

    def __lt__(self, other):
        return other.item < self.item


KINDS = {
    "int": int,
    "tuple": lambda n: (n % 3, str(n)),
    "date": lambda n: datetime.date.fromordinal(n + 1),
    "record": Job,
    "tie": lambda n: (n % 2, Job(n)),
}
STEPS = st.lists(
    st.tuples(
        st.sampled_from(["heappush", "heappush", "heappop", "heapreplace", "heappushpop"]),
        st.integers(0, 20),
    )
)


def outcome(function, *args):
    try:
        result = function(*args)
    except IndexError:
        return IndexError
    return getattr(result, "item", result)


@pytest.mark.parametrize("suffix", ["", "_max"])
@pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)
@given(st.lists(st.integers(0, 20)), STEPS)
def test_a_heap_is_laid_out_as_heapq_does_it(suffix, make, first, steps):
    wrap = Reversed if suffix else lambda item: item
    shared, plain = SendableArray(map(make, first)), [wrap(make(n)) for n in first]
    getattr(heapq, "heapify" + suffix)(shared)
    standard.heapify(plain)
    for name, number in steps:
        items = [make(number)] * (name != "heappop")
        expected = outcome(getattr(standard, name), plain, *map(wrap, items))
        assert outcome(getattr(heapq, name + suffix), shared, *items) == expected
    assert list(shared) == [getattr(each, "item", each) for each in plain]


def test_it_has_all_the_names_and_takes_lists():
    assert set(standard.__all__) <= set(heapq.__all__)
    plain = [3]
    heapq.heappush(plain, 1)
    assert plain == [1, 3]
    assert heapq.nsmallest(2, SendableArray([3, 1, 2])) == [1, 2]
    with pytest.raises(TypeError, match="SendableArray or a list"):
        heapq.heappop((1,))


def test_a_failure_changes_nothing():
    heap = SendableArray([1, 2, 3])
    for item in "a", [1]:
        with pytest.raises(TypeError):
            heapq.heappush(heap, item)
    with pytest.raises(FrozenError):
        heapq.heappop(freeze(heap))
    assert heap == [1, 2, 3]


@pytest.mark.bulky
def test_a_comparison_that_changes_the_heap_is_an_error():
    class Meddler(Sendable):
        def __lt__(self, other):
            heap[0] = Meddler()
            return False

    heap = SendableArray([Meddler()])
    with pytest.raises(ConcurrentModificationError):
        heapq.heappush(heap, Meddler())
    heap = None  # the class lasts, and its method holds this variable


class Slow(Sendable):
    n: int

    def __lt__(self, other):
        threading.Event().wait(0)
        return self.n < other.n


@pytest.mark.parametrize("make", [int, Slow])
def test_threads_lose_no_item(make, scale):
    heap, taken, count = SendableArray(), [], scale(600)

    def work(first):
        for number in range(first, count, 3):
            heapq.heappush(heap, make(number))
            if number % 2:
                taken.append(heapq.heappop(heap))

    threads = [threading.Thread(target=work, args=(first,)) for first in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    rest = [getattr(each := heapq.heappop(heap), "n", each) for _ in range(len(heap))]
    assert rest == sorted(rest)
    assert sorted(rest + [getattr(each, "n", each) for each in taken]) == list(range(count))
