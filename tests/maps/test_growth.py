"""Work and memory follow the smaller side, and what is left."""

import operator
from collections.abc import Set

import pytest

from napi_py import BitVector, Channel, SendableMap, SendableSet, gc


class Evens(Set):
    """A set that is too large to walk."""

    def __len__(self):
        return 2**40

    def __contains__(self, item):
        return item % 2 == 0

    def __iter__(self):
        raise AssertionError("walked the larger side")


@pytest.mark.parametrize(
    ("operation", "expected"),
    [
        (operator.and_, {2}),
        (operator.iand, {2}),
        (operator.sub, {1}),
        (operator.isub, {1}),
        (operator.le, False),
        (operator.lt, False),
        (lambda small, large: small.__rand__(large), {2}),
        (SendableSet.intersection, {2}),
        (SendableSet.issubset, False),
        (SendableSet.isdisjoint, False),
        (lambda small, large: SendableMap.fromkeys(small).keys() & large, {2}),
        (lambda small, large: SendableMap.fromkeys(small).keys().isdisjoint(large), False),
    ],
)
def test_a_set_operation_walks_the_smaller_side(operation, expected):
    assert operation(SendableSet([1, 2]), Evens()) == expected


def test_removing_a_larger_shared_set_leaves_the_rest():
    small = SendableSet([-1, True, 5, "a"])
    small -= SendableSet(range(100))
    assert list(small) == [-1, "a"]


def live_bytes():
    gc.collect()
    return gc.stats().live_bytes


@pytest.mark.bulky
def test_a_drained_channel_gives_its_memory_back():
    before, channel, count = live_bytes(), Channel(), 200_000
    channel.send_many(range(count))
    received = []
    while len(channel) > 1:
        received += channel.recv_many(min(999, len(channel) - 1))
    assert live_bytes() - before < count
    assert [*received, channel.recv()] == list(range(count))


@pytest.mark.parametrize(
    "cut", [lambda bits: bits.resize(70), lambda bits: bits.__delitem__(slice(70, None))]
)
def test_a_cut_bit_vector_gives_its_memory_back(cut):
    before, bits = live_bytes(), BitVector(2**23)
    bits.setAllBits(1)
    cut(bits)
    assert live_bytes() - before < 2**17
    bits.resize(200)
    assert bits == [1] * 70 + [0] * 130


@pytest.mark.bulky
def test_deepcopy_collects_when_the_system_has_no_memory_left(run_python):
    source = """
        import contextlib, copy, resource
        from napi_py import SendableArray, gc, share
        source = share({i: [str(i) * 20, {i}] for i in range(20000)})
        size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (size + (60 << 20),) * 2)
        hog = None
        with contextlib.suppress(MemoryError):
            while True:
                hog = SendableArray((hog, "x" * 900))
        with contextlib.suppress(MemoryError):
            copy.deepcopy(source)
        gc.collect()
        hog = None
        print(len(copy.deepcopy(source)))
    """
    assert run_python(source) == "20000\n"
