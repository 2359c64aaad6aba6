"""`atomic.add` on the entries of a map."""

import threading

import pytest

from napi_py import ConcurrentMap, FrozenError, SendableArray, SendableMap, atomic, freeze

pytestmark = pytest.mark.parametrize("kind", [SendableMap, ConcurrentMap])


def test_a_missing_entry_counts_as_zero(kind):
    counts = kind()
    steps = ("a", 1), ("a", 2), (("é", 1), 0.5), (1, 2**53), (True, 2**70), (None, -1)
    assert [atomic.add(counts, *step) for step in steps] == [1, 3, 0.5, 2**53, 2**53 + 2**70, -1]
    assert counts == {"a": 3, ("é", 1): 0.5, 1: 2**53 + 2**70, None: -1}


def test_a_refusal_changes_nothing(kind):
    counts = kind(text="x")
    for key, delta in ("text", 1), ("new", "x"), ([], 1), (SendableArray(), 1):
        with pytest.raises(TypeError):
            atomic.add(counts, key, delta)
    with pytest.raises(FrozenError):
        atomic.add(freeze(counts), "new", 1)
    assert counts == {"text": "x"}


def test_a_field_of_a_subclass_is_no_entry(kind):
    class Counts(kind):
        total: int = 0

        def __missing__(self, key):
            return 0

    counts = Counts()
    atomic.add(counts, "total", 5)
    atomic.add(counts, "a", 1)
    counts["b"] += 2
    assert (counts.total, dict(counts)) == (5, {"a": 1, "b": 2})


def test_threads_lose_no_count(kind, scale):
    counts, rounds = kind(), scale(20_000, 100)

    def work():
        for number in range(rounds):
            atomic.add(counts, number % 100, 1)

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert counts == dict.fromkeys(range(100), 4 * rounds // 100)
