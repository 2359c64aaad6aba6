"""One live object has one proxy, and one `id`."""

import copy
import gc as python_gc
import random
import threading
import tracemalloc
import weakref

import pytest

from napi_py import (
    BitVector,
    Channel,
    ConcurrentMap,
    Int32Array,
    Lock,
    Sendable,
    SendableArray,
    SendableMap,
    SendableSet,
    _native,
    gc,
    same,
)


class Point(Sendable):
    x: int = 0
    other: object = None


class Roomy:
    """A mixin that gives its proxies a `__dict__` and weak references."""


class Mixed(Roomy, Sendable):
    x: int = 0


MAKERS = [
    Point,
    Mixed,
    SendableArray,
    SendableMap,
    SendableSet,
    ConcurrentMap,
    Channel,
    Lock,
    lambda: Int32Array(2),
    lambda: Int32Array(2).buffer,
    lambda: BitVector([1]),
    lambda: Point,
]


@pytest.mark.parametrize("make", MAKERS)
def test_every_way_to_an_object_gives_the_same_proxy(make):
    thing = make()
    array, channel = SendableArray([thing]), Channel()
    channel.send(thing)
    assert array[0] is thing
    assert next(iter(array)) is thing
    assert Point(other=thing).other is thing
    assert Point(other=(1, thing)).other[1] is thing
    assert SendableMap(key=thing)["key"] is thing
    assert channel.recv() is thing
    assert array.pop() is thing


@pytest.mark.parametrize("make", MAKERS)
def test_an_id_outlasts_the_proxy_that_gave_it(make):
    array = SendableArray([make(), make()])
    first = id(array[0])
    others = [Point() for _ in range(10)]
    gc.collect()
    assert array[0] is array[0]
    assert id(array[0]) == first
    assert first not in map(id, others)


def test_a_visited_set_of_ids_sees_each_object_once(scale):
    count = scale(1000)
    points = SendableArray(Point(i) for i in range(count))
    assert len({id(point) for point in [*points, *points]}) == count
    assert len({id(point) for point in points}) == count
    first = points[0]
    assert sum(point is not first for point in points) == count - 1


def test_proxies_stay_unique_as_many_come_and_go(scale):
    count, chance = scale(3000), random.Random(4)
    points = SendableArray(Point(i) for i in range(count))
    held = {}
    for keep in (0.9, 0.02, 0.6, 0.0):
        for i in chance.sample(range(count), count):
            if chance.random() < keep:
                held[i] = points[i]
            else:
                held.pop(i, None)
        assert all(points[i] is point and point.x == i for i, point in held.items())


def test_reading_and_identifying_many_objects_keeps_no_proxies(scale, traced_peak):
    points = SendableArray(Point(i) for i in range(scale(20_000)))
    tracemalloc.clear_traces()
    assert all(id(point) for point in points)
    assert traced_peak() < 20_000


def test_threads_agree_on_the_proxy(scale):
    points = SendableArray([Point(), Mixed(), SendableArray()])
    strangers = []

    def read():
        for i in range(scale(30_000)):
            if points[i % 3] is not points[i % 3]:
                strangers.append(i)

    threads = [threading.Thread(target=read) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert strangers == []


def test_a_watched_proxy_lasts_as_long_as_its_object():
    holder, found = SendableArray([Mixed(7)]), []
    proxy = holder[0]
    watcher = weakref.ref(proxy, lambda _: found.append(holder[0]))
    del proxy
    python_gc.collect()
    assert watcher() is holder[0]
    holder[0] = Mixed(8)
    python_gc.collect()
    assert watcher() is None
    assert found == [holder[0]]


@pytest.mark.keeps_objects
def test_local_objects_iterators_and_classes_have_one_proxy():
    script_global = _native.global_object()
    array_class = script_global.Array
    assert script_global.Array is array_class
    outer, inner = array_class(), array_class()
    _native.set_property(outer, "inner", inner)
    assert _native.get_attribute(outer, "inner") is inner
    iterator = _native.call_arkts(SendableArray([1]), "values")
    _native.set_property(outer, "iterator", iterator)
    assert _native.get_attribute(outer, "iterator") is iterator is iter(iterator)
    number = id(inner)
    del inner
    assert id(_native.get_attribute(outer, "inner")) == number


def test_id_still_gives_the_address_of_other_objects():
    for thing in (object(), [], Point, Roomy()):
        assert f"{id(thing):x}" in object.__repr__(thing)


def test_id_of_a_proxy_is_audited(run_python):
    source = """
        import sys
        from napi_py import SendableArray
        array, seen = SendableArray(), []
        sys.addaudithook(lambda event, args: event == "builtins.id" and seen.append(args[0]))
        print([id(array)] == seen)
    """
    assert run_python(source) == "True\n"


def test_libraries_that_go_by_id_follow_cycles():
    ring = Point(1)
    ring.other = Point(2, ring)
    assert repr(ring) == "Point(x=1, other=Point(x=2, other=...))"
    first, second = copy.deepcopy([ring, ring.other.other])
    assert first is second is first.other.other
    assert same(first, second)
    assert not same(first, ring)
