"""Greenlets that switch inside callbacks get the answers that they would get alone."""

import datetime as dt
import enum
import functools
import pickle
import random
import signal
import sys
import threading
from collections import OrderedDict
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import pytest
from greenlet import GreenletExit, getcurrent, greenlet

import napi_py
from napi_py import (
    Channel,
    ConcurrentModificationError,
    Sendable,
    SendableArray,
    ason,
    by_value,
    field,
    gc,
    share,
    unshare,
)
from napi_py.jsnapi import VM, FunctionRef, JSNApi, LocalScope, ObjectRef, StringRef, TryCatch


@pytest.fixture(scope="module")
def probe(build_native):
    source = Path(__file__).parents[1] / "addons" / "probe.c"
    return napi_py.load(build_native(source, shared=True, link=False))


def pause(value=None):
    """Lets the others run, as a read of a socket does under gevent. Gives `value`."""
    if getcurrent().parent is not None:
        getcurrent().parent.switch()
    return value


def interleave(jobs, *, kills=0.0, collects=1.0):
    """Runs the jobs in a seeded order, and gives the results of those that it did not kill."""
    generator, results = random.Random(1), {}
    running = {greenlet(job): number for number, job in enumerate(jobs)}
    while running:
        chosen = generator.choice(list(running))
        result = chosen.throw() if chosen and generator.random() < kills else chosen.switch()
        if chosen.dead:
            results[running.pop(chosen)] = result
        if generator.random() < collects:
            gc.collect()
    return {number: got for number, got in results.items() if not isinstance(got, GreenletExit)}


def pausing_at_every_call(job):
    """It also pauses inside codecs, the wording of errors and all else that C asks of Python."""

    def pause_there(frame, event, _):
        if event == "call" and getattr(getcurrent(), "pauses", False):
            sys.call_tracing(getcurrent().parent.switch, ())

    def run():
        sys.setprofile(pause_there)
        getcurrent().pauses = True
        return job()

    return run


class Color(enum.Enum):
    RED = "red"
    BLUE = "blue"


class Span(NamedTuple):
    start: object
    end: object


class Row(Sendable):
    name: str
    tags: SendableArray[str] = field(default_factory=lambda: pause(SendableArray(["new"])))
    price: Decimal = Decimal(0)

    def __post_init__(self):
        self.name = pause(self.name).upper()


class Holder(Sendable):
    value: object = None


class Like:
    def __init__(self, text):
        self.text = text

    def __eq__(self, other):
        return pause(other == self.text)


class SlowDict(OrderedDict):
    def items(self):
        return pause(list(super().items()))


@napi_py.sendable
def shout(text):
    return pause(text).upper()


def names(user):
    return [f"{user}{number}" for number in (2, 0, 1)]


def map_(user, _):
    return list(SendableArray(names(user)).map(lambda name: pause(name) + "!"))


def nested_callbacks(user, _):
    def join(name):
        return SendableArray(names(name)).reduce(lambda total, item: pause(total + item), "")

    return list(SendableArray(names(user)).map(join))


def sort_by_key(user, _):
    array = SendableArray(names(user))
    array.sort(key=pause)
    return list(array)


def sort_by_comparison(user, _):
    array = SendableArray(names(user))
    array.sort(lambda a, b: pause((a > b) - (a < b)))
    return list(array)


def search(user, _):
    array = SendableArray(names(user))
    array.remove(Like(f"{user}0"))
    return array.index(Like(f"{user}1")), array == [Like(name) for name in array], list(array)


def construct(user, _):
    return repr([Row(name) for name in names(user)])


def load_json(user, _):
    text = ason.dumps([{"name": name, "price": "1.5"} for name in names(user)])
    return repr(ason.loads(text, type=SendableArray[Row]))


def dump_json(user, _):
    return ason.dumps([user, SlowDict({user: [SlowDict(a=Decimal(1)), Color.RED]}), user])


def coded_values(user, _):
    holder = Holder()
    holder.value = (user, Span(dt.date(2027, 1, 2), frozenset({user, Color.BLUE})), 2**80)
    return holder.value


def walks(user, _):
    shared = share({user: [Span(user, Decimal(2)), SlowDict({user: {Color.RED}})]})
    return unshare(pickle.loads(pickle.dumps(by_value(shared))))


def errors(user, _):
    def fail(name):
        raise KeyError(pause(name))

    with pytest.raises(KeyError) as own:
        SendableArray(names(user)).map(fail)
    with pytest.raises(TypeError) as refusal:
        Row(user).price = user
    with pytest.raises(ason.ValidationError) as mismatch:
        ason.loads(
            f'[{{"name": "a"}}, {{"name": "b", "price": "{user}"}}]', type=SendableArray[Row]
        )
    return [str(caught.value) for caught in (own, refusal, mismatch)]


def addon_callbacks(user, probe):
    def inner(text, data):
        return probe.call(lambda a, b: pause([a, b]), text, data["key"])

    return list(probe.call(inner, user, {"key": user * 2}))


def sendable_function(user, probe):
    return probe.call(Holder(shout).value, user)


def jsnapi_callbacks(user, _):
    vm = VM.current()
    with LocalScope(vm):
        text = StringRef.NewFromUtf8(vm, user)

        def callback(info):
            with LocalScope(vm):
                first = pause(info.GetCallArgRef(0))
                return first.to_python() + pause(info).GetCallArgRef(1).to_python()

        result = FunctionRef.New(vm, callback).Call(vm, None, [pause(text), user.upper()])
        return pause(result).to_python()


JOBS = [map_, nested_callbacks, sort_by_key, sort_by_comparison, search, construct, load_json]
JOBS += [dump_json, coded_values, walks, errors, addon_callbacks, sendable_function]
JOBS += [jsnapi_callbacks]
USERS = ["ada", "bo", "carol"]


@pytest.fixture(scope="module")
def jobs(probe):
    """Each job for each user, and what it gives alone."""
    bound = [functools.partial(job, user, probe) for job in JOBS for user in USERS]
    return [(job, job()) for job in bound]


@pytest.mark.parametrize("job", JOBS)
def test_each_greenlet_gets_its_own_answer(job, jobs):
    own, expected = zip(*(pair for pair in jobs if pair[0].func is job), strict=True)
    assert interleave(own) == dict(enumerate(expected))


@pytest.mark.bulky
@pytest.mark.parametrize("kills", [0, 0.01])
def test_a_switch_may_come_at_any_call_of_python(jobs, kills):
    try:
        got = interleave(
            [pausing_at_every_call(job) for job, _ in jobs], kills=kills, collects=0.02
        )
    finally:
        sys.setprofile(None)
    assert got == {number: jobs[number][1] for number in got}
    assert len(got) == len(jobs) if kills == 0 else 0 < len(got) < len(jobs)


def test_killing_some_in_mid_callback_leaves_the_others_right(jobs):
    got = interleave([job for job, _ in jobs], kills=0.2, collects=0.1)
    assert got == {number: jobs[number][1] for number in got}
    assert 0 < len(got) < len(jobs)


def test_reactions_to_promises_may_switch(probe):
    reached = []

    def request(user):
        probe.increment_later(b"x").then(lambda _: reached.append(pause(user)))
        napi_py.run_event_loop()

    interleave([functools.partial(request, user) for user in USERS])
    assert sorted(reached) == USERS


def test_a_greenlet_may_start_in_c_with_no_python_frame(jobs):
    def texts(user):
        return ason.dumps([{"name": name} for name in names(user)])

    loads = functools.partial(ason.loads, type=SendableArray[Row])
    got = interleave([functools.partial(loads, texts(user)) for user in USERS])
    assert [repr(got[number]) for number in range(3)] == [repr(loads(texts(u))) for u in USERS]


def test_a_greenlet_may_start_inside_a_callback_and_outlast_it():
    children = []

    def start_child(name):
        children.append(greenlet(map_))
        children[-1].switch(name, None)
        return name

    assert list(SendableArray(USERS).map(start_child)) == USERS
    for user, child in zip(USERS, children, strict=True):
        while not child.dead:
            got = child.switch()
        assert got == map_(user, None)


def test_deep_recursion_does_not_make_a_greenlet_another():
    def descend(levels, user):
        if levels % 100 == 0:
            return SendableArray([user]).map(lambda _: descend(pause(levels) - 1, user))[0]
        return descend(levels - 1, user) if levels > 1 else user

    jobs = [functools.partial(descend, 500, user) for user in USERS]
    assert interleave(jobs) == dict(enumerate(USERS))


def test_many_greenlets_may_be_in_mid_callback_at_once(scale):
    users = [f"u{number}" for number in range(scale(300))]
    got = interleave([functools.partial(map_, user, None) for user in users], collects=0.01)
    assert got == {number: map_(user, None) for number, user in enumerate(users)}


def test_requests_that_always_overlap_keep_no_more_handles_as_they_go():
    counts, waiting = [], None
    for _ in range(50):
        fresh = greenlet(lambda: SendableArray(["a"]).map(pause))
        fresh.switch()
        if waiting is not None:
            waiting.switch()
        waiting = fresh
        counts.append(napi_py._native.env_stats()["local_handles"])
    waiting.switch()
    assert counts[0] > 0
    assert set(counts) == {counts[0]}


def test_greenlets_may_write_and_compare_with_one_list():
    data, items = [{"rows": [SlowDict(a=1)]}], [Like("a")]
    jobs = [lambda: ason.dumps(data), lambda: SendableArray(["a"]) == items] * 2
    assert interleave(jobs) == dict(enumerate(['[{"rows":[{"a":1}]}]', True] * 2))


@pytest.mark.parametrize("hold", [lambda a: a.map(pause), lambda a: a.sort(key=pause)])
def test_a_suspended_greenlet_holds_its_container_until_it_is_dropped(hold):
    array = SendableArray([2, 1])
    suspended = greenlet(hold)
    suspended.switch(array)
    with pytest.raises(ConcurrentModificationError):
        array.reverse()
    del suspended
    array.reverse()
    assert list(array) == [1, 2]


def test_a_finalizer_may_switch(probe):
    ended = []

    class Callback:
        def __call__(self):
            return None

        def __del__(self):
            ended.append(pause(len(ended)))

    def request(user):
        probe.echo(Callback())
        gc.collect()
        return addon_callbacks(user, probe)

    got = interleave([functools.partial(request, user) for user in USERS], collects=0)
    assert got == {number: [user, user * 2] for number, user in enumerate(USERS)}
    assert len(ended) == len(USERS)


def test_a_vm_keeps_scopes_and_exceptions_apart():
    def request(vm, user):
        with LocalScope(vm):
            text = pause(StringRef.NewFromUtf8(vm, user))
            JSNApi.ThrowException(vm, text)
            return pause(TryCatch(vm)).GetAndClearException().to_python()

    with VM() as vm:
        jobs = [functools.partial(request, vm, user) for user in USERS]
        assert interleave(jobs) == dict(enumerate(USERS))


def test_handles_and_scopes_may_be_handed_to_another_greenlet():
    with VM() as vm:
        scope, made = LocalScope(vm), ObjectRef.New(vm)
        text = greenlet(StringRef.NewFromUtf8).switch(vm, "unscoped")
        greenlet(made.Set).switch(vm, "key", text)
        gc.collect()
        assert (made.Get(vm, "key").to_python(), text.to_python()) == ("unscoped", "unscoped")
        greenlet(scope.close).switch()
        with pytest.raises(napi_py.StaleHandleError):
            made.Get(vm, "key")


def test_a_vm_is_not_closed_under_a_suspended_call():
    with VM() as vm:
        suspended = greenlet(FunctionRef.New(vm, lambda _: pause("done")).Call)
        suspended.switch(vm, None)
        with pytest.raises(RuntimeError, match="cannot close"):
            vm.close()
        assert suspended.switch().to_python() == "done"


def test_signal_handlers_that_switch_do_not_mix_up_two_waits():
    channels = [Channel(), Channel()]

    def receive(channel):
        threading.Timer(0.02, signal.raise_signal, [signal.SIGUSR1]).start()
        return channel.recv(timeout=30)

    before = signal.signal(signal.SIGUSR1, lambda *_: pause())
    try:
        waiters = [greenlet(receive) for _ in channels]
        for waiter, channel in zip(waiters, channels, strict=True):
            waiter.switch(channel)
        for number, channel in enumerate(channels):
            channel.send(number)
        assert [waiter.switch() for waiter in waiters] == [0, 1]
    finally:
        signal.signal(signal.SIGUSR1, before)


@pytest.mark.bulky
def test_other_threads_collect_while_stacks_are_swapped_out(jobs):
    stop = threading.Event()

    def collect():
        while not stop.wait(0.001):
            gc.collect()

    collector = threading.Thread(target=collect)
    collector.start()
    try:
        got = interleave([job for job, _ in jobs] * 5, collects=0)
    finally:
        stop.set()
        collector.join()
    assert got == dict(enumerate([expected for _, expected in jobs] * 5))


PRELUDE = """
        import os, sys, threading
        from greenlet import getcurrent, greenlet
        import napi_py
        from napi_py import SendableArray, gc
        def pause(value=None):
            getcurrent().parent.switch()
            return value
"""


@pytest.mark.parametrize("keeper", ["kept", "vars(local).setdefault('kept', [])"])
@pytest.mark.parametrize("count", [1, 3])
def test_a_thread_that_ends_gives_back_what_its_greenlets_held(run_python, keeper, count):
    source = f"""
        arrays = [SendableArray([2, 1]) for _ in range({count})]
        holds = [lambda a: a.sort(key=pause), lambda a: a.map(pause)]
        holds.append(lambda a: napi_py.shared_module("abandoned", pause))
        kept, local = [], threading.local()
        def abandon():
            for hold, array in zip(holds, arrays):
                {keeper}.append(greenlet(hold))
                {keeper}[-1].switch(array)
        thread = threading.Thread(target=abandon)
        thread.start()
        thread.join()
        for array in arrays:
            array.reverse()
        kept.clear()
        gc.collect()
        napi_py._native.gc_verify()
        print(list(arrays[0]), napi_py.shared_module("abandoned", lambda: "made"))
    """
    assert run_python(PRELUDE + source) == "[1, 2] made\n"


def test_a_process_forks_and_exits_with_greenlets_in_mid_callback(run_python):
    source = """
        suspended = [greenlet(SendableArray([name]).map) for name in "ab"]
        for each in suspended:
            each.switch(pause)
        if (child := os.fork()) != 0:
            assert os.waitpid(child, 0)[1] == 0
        gc.collect()
        print(list(suspended[child != 0].switch()))
    """
    assert run_python(PRELUDE + source) == "['a']\n['b']\n"


def test_greenlet_may_first_be_imported_inside_a_callback(run_python):
    source = """
        from napi_py import SendableArray
        def start(name):
            global other
            import greenlet
            other = greenlet.greenlet(SendableArray(["inner"]).map)
            main = greenlet.getcurrent()
            other.switch(lambda item: (main.switch(), item)[1])
            return name
        print(list(SendableArray(["outer"]).map(start)), list(other.switch()))
    """
    assert run_python(source) == "['outer'] ['inner']\n"


def test_an_import_on_first_use_may_switch(run_python, monkeypatch):
    # The eager mode imports in an order in which both greenlets would be inside one module.
    monkeypatch.setenv("NAPI_PY_JIT", "auto")
    source = """
        class Finder:
            def find_spec(self, name, *_):
                if getcurrent().parent is not None:
                    switched.append(pause(name))
        def request(kind, text):
            return SendableArray([text]).map(lambda _: napi_py.ason.loads(text, type=kind))[0]
        def other():
            return list(SendableArray("abcdef").map(pause))
        switched, results = [], {}
        sys.meta_path.insert(0, Finder())
        running = [greenlet(lambda: request(tuple[int, str], '[1, "a"]')), greenlet(other)]
        while not all(each.dead for each in running):
            results |= {n: each.switch() for n, each in enumerate(running) if not each.dead}
        print(results, bool(switched))
    """
    assert run_python(PRELUDE + source) == f"{ {0: (1, 'a'), 1: list('abcdef')} } True\n"


def test_a_greenlets_first_use_may_be_a_callback_from_other_native_code(run_python):
    source = """
        from napi_py.jsnapi import VM, FunctionRef, ffi, lib
        vm = VM.current()
        function = FunctionRef.New(vm, lambda _: SendableArray(["a"]).map(pause)[0])
        env, result = vm.env, ffi.new("napi_value *")
        caller = greenlet(lib.napi_call_function)
        caller.switch(env, function.handle, function.handle, 0, ffi.NULL, result)
        print(list(SendableArray(["b"]).map(str.upper)), caller.switch())
    """
    assert run_python(PRELUDE + source) == "['B'] 0\n"
