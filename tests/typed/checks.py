"""What Python sees of zoo.cpp. test_module.py runs these in a process of their own."""

import inspect
import math
import os
import pickle
import signal
import sys
import threading
import time
import typing
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest
import staff
import zoo
from zoo import Animal, Bird, Pen

import napi_py
from napi_py import Channel, Lock, SendableArray, SendableMap, ason, gc


def test_a_class_is_a_sendable_with_defaults_and_keywords():
    bird = Bird(2**63 - 1, "Émile", flies=False)
    assert isinstance(bird, Animal)
    assert isinstance(bird, napi_py.Sendable)
    assert repr(bird) == (
        f"Bird(id={2**63 - 1}, name='Émile', weight=1.5, diet=1, pen=None, flies=False)"
    )
    assert (bird.feed(1.0, 2), bird.feed(1), bird.feed(times=3, kilos=0.5)) == (3.5, 4.5, 6.0)
    assert bird.eats_meat() is True
    assert Animal.stray("Tom").name == bird.stray(called="Tom").name == "Tom"
    assert (zoo.LIMIT, Bird.__module__) == (12, "zoo")
    with pytest.raises(TypeError, match=r"Bird\.pen.*Pen \| None"):
        bird.pen = bird


def test_objects_pass_by_reference_and_are_freed():
    pen, cat = Pen(SendableArray()), Animal(1, "cat")
    assert pen.admit(cat).admit(Bird(2, "owl")) is pen
    assert cat.pen is pen
    assert pen.animals[0] is cat
    assert pen.load() == 3.0
    assert zoo.same(cat) is cat
    assert zoo.same((cat, 2**70)) == (cat, 2**70)
    with pytest.raises(TypeError):
        pen.admit((cat,))
    del pen, cat
    assert "Animal" not in gc.census().classes


def test_signatures_and_field_types_are_real():
    assert str(inspect.signature(Animal(1, "").feed)) == "(kilos: float, times: int = 1) -> float"
    assert Animal.feed.__doc__ == "Gives the new weight."
    assert Pen.admit.__annotations__ == {"animal": Animal, "return": Pen}
    assert inspect.signature(zoo.apply).parameters["f"].annotation == Callable[[int], int]
    assert inspect.signature(zoo.count).parameters["tally"].annotation == SendableMap[str, int]
    assert str(inspect.signature(zoo.same_id)) == "(arg0: int, /) -> int"
    assert str(inspect.signature(zoo.same_text)) == "(from_: str | None, /) -> str | None"
    hints = {"id": int, "name": str, "weight": float, "diet": int, "pen": Pen | None}
    assert typing.get_type_hints(Bird) == hints | {"flies": bool}
    hints = {"animals": SendableArray[Animal], "keeper": staff.Keeper | None}
    assert typing.get_type_hints(Pen) == hints
    assert inspect.signature(Animal).parameters["weight"].default == 1.5
    assert "__ark_types__" not in dir(Animal)


def test_the_rest_of_the_package_takes_the_class():
    pen = ason.loads('{"animals": [{"id": 4, "name": "emu"}]}', type=Pen)
    assert pen.load() == 1.5
    assert pickle.loads(pickle.dumps(napi_py.by_value(pen))).load() == 1.5

    class Dog(Animal):
        tricks: int = 0

    assert Dog(1, "Rex", tricks=2).feed(1) == 2.5
    with napi_py.TaskPool(1) as pool:
        assert pool.submit(Animal.feed, pen.animals[0], 1).result() == 2.5


@pytest.mark.parametrize("value", [0, 2**53 + 1, 2**63, 2**64 - 1])
def test_64_bits_pass_exactly(value):
    assert zoo.same_id(value) == value


def test_a_result_that_is_kept_stays_as_it_was():
    cat = Animal(1, "cat")
    results = [(cat.feed(1), zoo.same_id(5000 + i), zoo.same_text(f"no. {i}")) for i in range(2)]
    assert results == [(2.5, 5000, "no. 0"), (3.5, 5001, "no. 1")]


def test_an_argument_may_be_any_sort_of_number():
    assert Animal(1, "").feed(Fraction(1, 2), times=signal.Signals.SIGINT) == 2.5
    assert Animal(1, "").feed(2**70) == 2.0**70
    assert math.isnan(Animal(1, "", weight=math.nan).feed(1))


@pytest.mark.parametrize("text", [None, "", "plain", "naïve\0🐈", "x" * 256, "x" * 257])
def test_text_passes_exactly(text):
    assert zoo.same_text(text) == text


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("cat.feed('1')", TypeError, r"feed\(\) argument 'kilos' must be float, not str"),
        ("cat.feed(1, 2.0)", TypeError, "'times' must be int, not float"),
        ("cat.feed(1, 2**31)", OverflowError, "'times' must be from -2147483648 to 2147483647"),
        ("cat.feed()", TypeError, r"feed\(\): missing a required argument: 'kilos'"),
        ("cat.feed(1, 2, 3)", TypeError, "too many positional"),
        ("cat.feed(1, kilos=1)", TypeError, "multiple values"),
        ("cat.feed(1, **{'é': 1})", TypeError, "unexpected keyword"),
        ("cat.feed(*range(99))", TypeError, "too many positional"),
        ("Animal.feed(None, 1)", TypeError, "'self' must be Animal, not None"),
        ("Animal.feed()", TypeError, "missing"),
        ("type(Animal.feed)()", TypeError, "cannot create"),
        ("zoo.same_id(-1)", OverflowError, "argument 1 must be from 0 to"),
        ("zoo.same_id(2**64)", OverflowError, "argument 1 must be from 0 to"),
        ("zoo.same([])", TypeError, "share"),
        ("zoo.count(SendableArray())", TypeError, r"SendableMap\[str, int\], not SendableArray"),
        ("zoo.nobody()", TypeError, r"result of nobody\(\) must be Animal, not an empty ref"),
        ("napi_py.freeze(cat).feed(1)", napi_py.FrozenError, r"Animal\.weight"),
        ("Pen(SendableArray([1])).load()", TypeError, "Element 0 must be Animal, not int"),
        ("zoo.fail('range')", IndexError, "too far"),
        ("zoo.fail('memory')", MemoryError, "bad_alloc"),
        ("zoo.fail('closed')", napi_py.ClosedError, "shut"),
        ("zoo.fail('other')", napi_py.Error, "no std::exception"),
        ("zoo.fail('odd')", napi_py.Error, "^odd$"),
        ("zoo.find_python()", TypeError, "needs the GIL"),
        ("zoo.call('staff:wrong_answer')", TypeError, "staff:wrong_answer must be int, not str"),
    ],
)
def test_a_mistake_raises_and_changes_nothing(call, error, message):
    cat = Animal(1, "cat")
    with pytest.raises(error, match=message):
        eval(call, globals(), {"cat": cat})
    assert cat.weight == 1.5


def test_a_python_exception_comes_back_through_cpp_as_itself():
    assert zoo.apply(staff.halve, n=8) == 4
    with pytest.raises(staff.Unwell, match="7"):
        zoo.apply(staff.halve, 7)
    with pytest.raises(staff.Unwell, match="today"):
        zoo.call("staff:complain")


def test_cpp_uses_a_class_of_pythons():
    zoo.bind_keeper()
    keeper = zoo.hire("Ada")
    assert (type(keeper), keeper.name, keeper.favourite) == (staff.Keeper, "Ada", None)
    assert zoo.promote(keeper) == keeper.wage == 18.0
    assert Pen(SendableArray(), keeper).keeper is keeper
    assert zoo.promote.__annotations__["keeper"] is staff.Keeper


def test_a_class_of_pythons_that_differs_is_refused_at_its_first_instance():
    def define(body):
        names = {"__name__": "staff", "Sendable": napi_py.Sendable}
        exec(f"class Keeper(Sendable):\n {body}", names)
        return names["Keeper"]

    with pytest.raises(TypeError, match="its wage is int, not float; it has no field name"):
        zoo.promote(define("wage: int")(1))
    assert zoo.promote(define("extra: int; wage: float; name: str")(0, 2.0, "")) == 4.0


def test_the_gil_is_released_on_request():
    assert not zoo.has_gil()
    assert napi_py.keep_gil(zoo.has_gil)()


def test_a_wait_lets_python_run():
    source, sink = Channel(), Channel()
    thread = threading.Thread(target=zoo.echo, args=(source, sink))
    thread.start()
    assert sink.recv() == 0
    source.send(21)
    assert sink.recv() == 42
    source.close()
    thread.join()
    assert sink.closed


def test_ctrl_c_ends_a_wait_and_the_sender_still_closes():
    source, sink = Channel(), Channel()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=lambda: (sink.recv(), os.kill(os.getpid(), signal.SIGINT)))
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        zoo.echo(source, sink)
    thread.join()
    assert sink.closed


def test_a_guard_releases_a_lock_of_pythons():
    lock = Lock()
    turns = SendableArray()
    zoo.hold(lock, turns, 0)
    assert not lock.locked()
    with lock, pytest.raises(TimeoutError):
        zoo.hold(lock, turns, 1)
    assert list(turns) == ["C++"]


def test_a_wait_keeps_its_place_in_the_queue():
    lock, turns = Lock(), SendableArray()

    def once_waiting(count):
        while f"{count} waiting" not in repr(lock):
            time.sleep(0.001)

    def come_second():
        once_waiting(1)
        with lock:
            turns.append("Python")

    def release():
        once_waiting(2)
        time.sleep(0.08)  # long enough for the main thread to have looked for signals
        lock.release()

    lock.acquire()
    with ThreadPoolExecutor(2) as pool:
        pool.submit(come_second), pool.submit(release)
        zoo.hold(lock, turns, 200_000)
    assert list(turns) == ["C++", "Python"]


@pytest.mark.skipif(sys.version_info < (3, 14), reason="needs concurrent.interpreters")
def test_a_sub_interpreter_imports_the_module():
    from concurrent import interpreters

    cat = napi_py.shared_module("cat", lambda: Animal(1, "cat"))
    other = interpreters.create()
    other.exec("import napi_py, zoo; zoo.Animal.feed(napi_py.shared_module('cat'), 1)")
    other.close()
    assert cat.weight == 2.5
