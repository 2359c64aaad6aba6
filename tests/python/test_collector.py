"""The collector's controls, its thread, and the long operations that work in steps."""

import gc as python_gc
import random
import weakref

import pytest

from napi_py import (
    ConcurrentMap,
    ConcurrentModificationError,
    FrozenError,
    Sendable,
    SendableArray,
    SendableArrayBuffer,
    SendableMap,
    SendableSet,
    _native,
    freeze,
    gc,
    is_frozen,
    share,
)


class Request(Sendable):
    catalog: SendableArray


def litter(megabytes):
    for _ in range(megabytes):
        SendableArray([0]) * 2**17


def test_nothing_is_collected_while_suspended_unless_it_is_asked_for():
    with gc.suspended():
        gc.collect()
        before = gc.stats().collections
        gc.stalls(reset=True)
        litter(max(40, gc.stats().live_bytes >> 20))
        assert gc.stats().collections == before
        assert gc.stalls().longest_pause == 0
        assert gc.step(0) is False
        assert gc.step(60) is True
        assert gc.stats().collections > before
    assert gc.stalls().longest_pause > 0


@pytest.mark.parametrize(
    ("setter", "bad"),
    [(gc.set_growth, 1), (gc.set_growth, float("nan")), (gc.set_threads, -1), (gc.set_threads, 65)],
)
def test_a_setting_out_of_range_is_refused(setter, bad):
    with pytest.raises(ValueError, match=f"not {bad}"):
        setter(bad)


@pytest.mark.bulky
@pytest.mark.skipif(bool(_native.SANITIZERS), reason="a sanitizer keeps memory of its own")
def test_an_idle_process_gives_memory_back_and_then_has_no_thread(run_python):
    run_python("""
        import os, time, warnings
        from napi_py import SendableArray

        def resident():
            with open("/proc/self/statm") as figures:
                return int(figures.read().split()[1]) * os.sysconf("SC_PAGESIZE")

        def wait_until(condition):
            deadline = time.monotonic() + 60
            while not condition():
                assert time.monotonic() < deadline
                time.sleep(0.05)

        def thread_count():
            return len(os.listdir("/proc/self/task"))

        before = resident()
        data = SendableArray(SendableArray([i]) * 100 for i in range(100_000))
        assert resident() > before + 80e6
        wait_until(lambda: thread_count() > 1)

        warnings.simplefilter("error")
        if (child := os.fork()) == 0:
            os._exit(0)
        assert os.waitpid(child, 0) == (child, 0) and thread_count() == 1

        len(data)
        del data
        wait_until(lambda: resident() < before + 20e6)
        wait_until(lambda: thread_count() == 1)
    """)


def test_a_large_value_is_frozen_whole_or_not_at_all():
    with gc.suspended():
        catalog = share([[i] for i in range(3000)])
        catalog[-1].append(buffer := SendableArrayBuffer(8))
        with memoryview(buffer), pytest.raises(ConcurrentModificationError):
            freeze(catalog)
        assert not is_frozen(catalog)
        assert not is_frozen(catalog[0])
        request = freeze(Request(freeze(catalog)))
        assert is_frozen(request)
        assert all(map(is_frozen, catalog))
        with pytest.raises(FrozenError):
            catalog[-1].append(0)


@pytest.mark.parametrize("kind", [SendableMap, ConcurrentMap])
@pytest.mark.parametrize("removals", [0, 0.02, 0.45])
def test_a_map_that_grows_in_steps_stays_like_a_dict(kind, removals):
    generator = random.Random(0)
    with gc.suspended():
        ours, plain, members = kind(), {}, SendableSet()
        for key in range(40_000):
            ours[key] = plain[key] = key
            members.add(key)
            if (older := generator.randint(0, key)) in plain:
                ours[older] += 1
                plain[older] += 1
                # With none before, a table meets its first holes while it is growing.
                if generator.random() < removals or 8150 < key < 8160:
                    assert ours.pop(older) == plain.pop(older)
                    members.remove(older)
            if key % 8192 in range(8060, 8192, 16) and key < 20_000:
                assert list(ours.copy().items()) == list(ours.items()) == list(plain.items())
                gc.collect()
        assert list(ours.items()) == list(plain.items())
        assert list(reversed(ours)) == list(reversed(plain))
        assert list(members) == list(plain)
        assert all((key in ours) == (key in members) == (key in plain) for key in range(40_000))


@pytest.mark.parametrize("kind", [SendableMap, ConcurrentMap])
@pytest.mark.parametrize("insertions", [0, 0.5])
def test_a_map_that_shrinks_in_steps_stays_like_a_dict(kind, insertions):
    generator = random.Random(0)
    with gc.suspended():
        plain = {key: key for key in range(20_000)}
        ours, members, keys = kind(plain), SendableSet(plain), list(plain)
        generator.shuffle(keys)
        for count, key in enumerate(keys[:-50]):
            assert ours.pop(key) == plain.pop(key)
            members.remove(key)
            ours[keys[-1 - count % 50]] += 1
            plain[keys[-1 - count % 50]] += 1
            if 2400 < len(plain) < 2510 and generator.random() < insertions:
                ours[-count] = plain[-count] = count
                members.add(-count)
            if 2400 < len(plain) < 2510 and count % 16 == 0:
                assert list(ours.copy().items()) == list(ours.items()) == list(plain.items())
                gc.collect()
            if insertions and len(plain) == 2470:
                more = dict.fromkeys(range(count * 10_000, count * 10_000 + 6000), 0)
                members.update(SendableSet(more))
                members -= SendableSet(more)
        assert list(ours.items()) == list(plain.items())
        assert list(members) == list(plain)
        assert all((key in ours) == (key in members) == (key in plain) for key in keys)


def test_weak_references_are_not_cleared_unasked_while_suspended():
    with gc.suspended():
        reference = weakref.ref(SendableArray([1]))
        before = gc.stats().collections
        python_gc.collect()
        assert reference() is not None
        assert gc.stats().collections == before
        gc.collect()
        assert reference() is None
