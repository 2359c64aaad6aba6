"""`by_value` gives the same type whether or not it is pickled, and however often."""

import copy
import pickle
from typing import NamedTuple

import pytest

import napi_py
from napi_py import Sendable, SendableArray, Snapshot, by_value, share, unshare


class Node(Sendable):
    value: object = None


class Pair(NamedTuple):
    left: object
    right: object


def hop(value, times, protocol=pickle.DEFAULT_PROTOCOL):
    for _ in range(times):
        value = pickle.loads(pickle.dumps(value, protocol))
    return value


@pytest.mark.parametrize("hops", [0, 1, 3])
@pytest.mark.parametrize(
    "make",
    [
        lambda: Node(share([1, {"a": {2}}])),
        lambda: share([1, 2]),
        lambda: share({"a": (1, [2])}),
        lambda: share({1, 2}),
        lambda: napi_py.ConcurrentMap(a=1),
        lambda: napi_py.Float64Array([0.5]),
        lambda: napi_py.SendableArrayBuffer(b"ab"),
        lambda: napi_py.BitVector([1, 0]),
        lambda: napi_py.ason.loads('{"a": [1]}'),
        lambda: Pair(Node(1), (share([2]),)),
        lambda: "text",
        lambda: None,
    ],
)
def test_every_hop_gives_the_same_type_and_data(make, hops):
    value = make()
    arrived = hop(by_value(value), hops)
    assert (type(arrived), unshare(arrived)) == (type(value), unshare(value))


@pytest.mark.parametrize("hops", [0, 1, 3])
@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_the_objects_in_a_tuple_keep_their_aliasing(hops, protocol):
    inner = share([1])
    first = Node(inner)
    a, (b, c), d = hop(by_value((first, (Node(inner), first), inner)), hops, protocol)
    assert a is c
    assert a.value is b.value is d
    assert d is not inner


def test_a_copy_is_pickled_as_it_is_now():
    original = share([1])
    sent = by_value(original)
    sent.append(2)
    assert (original, hop(sent, 1)) == ([1], [1, 2])


def test_the_mark_outlives_the_proxy_and_a_collection():
    holder = SendableArray([by_value(share([1])), by_value((Node(2), Node(3)))])
    napi_py.gc.collect()
    assert (hop(holder[0], 1), [node.value for node in hop(holder[1], 1)]) == ([1], [2, 3])


def test_only_the_copy_itself_can_be_pickled():
    original = Node(share([1]))
    sent = by_value(original)
    for other in (original, sent.value, copy.copy(sent), copy.deepcopy(sent)):
        with pytest.raises(TypeError, match="by_value"):
            pickle.dumps(other)


def test_a_snapshot_loads_as_a_copy_that_can_go_on():
    snapshot = Snapshot(share([1]))
    assert hop(snapshot, 3) == hop(snapshot.load(), 1) == [1]


def test_a_class_may_still_say_how_it_is_pickled():
    class Own(Sendable):
        def __reduce__(self):
            return int, ("7",)

    assert hop(Own(), 1) == 7


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_a_process_pool_takes_and_gives_copies(method, run_python):
    source = f"""
        import multiprocessing
        from napi_py import Sendable, by_value

        class Count(Sendable):
            n: int

        def bump(count):
            count.n += 1
            return count

        if __name__ == "__main__":
            count = Count(1)
            with multiprocessing.get_context({method!r}).Pool(1) as pool:
                once = pool.apply(bump, [by_value(count)])
                print(count, once, pool.apply(bump, [once]), type(once) is Count)
    """
    assert run_python(source) == "Count(n=1) Count(n=2) Count(n=3) True\n"


def test_no_other_library_is_imported(run_python):
    source = """
        import inspect, pickle, sys
        from napi_py import Sendable, by_value, share

        class Point(Sendable):
            x: int

        inspect.getmembers(pickle.loads(pickle.dumps(by_value(share([Point(1)]))))[0])
        print(sys.modules.keys() & {"pydantic", "pydantic_core", "fastapi", "cloudpickle", "dask"})
    """
    assert run_python(source) == "set()\n"
