"""Augmented assignments lose no update, and calls on one element never conflict."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal
from typing import ClassVar

import pytest

from napi_py import (
    BigInt64Array,
    BitVector,
    ConcurrentMap,
    ConcurrentModificationError,
    FieldTypeError,
    Float64Array,
    Int32Array,
    Sendable,
    SendableArray,
    SendableMap,
    SendableSet,
    ason,
    atomic,
)


class Roomy:
    """A mixin with a `__dict__`, for which the class gets a `__setattr__` in Python."""


class Box(Sendable):
    total: ClassVar[int] = 0
    n: int = 0
    x: float = 0.0
    anything: object = None


class MixedBox(Roomy, Sendable):
    n: int = 0


def in_another_thread(function, *args):
    thread = threading.Thread(target=function, args=args)
    thread.start()
    thread.join()


class Meanwhile:
    """Reading its `then` lets another thread run a statement, with no call in the reader's code."""

    def __init__(self, statement, names, gives):
        self.arguments, self.gives = (statement, names), gives

    @property
    def then(self):
        in_another_thread(exec, *self.arguments)
        return self.gives


def raced(thing, statement, intruder, operand):
    """Runs `statement`, in which the operand `it.then` has another thread run `intruder`."""
    names = {"o": thing, "Decimal": Decimal}
    exec(statement, {"o": thing, "it": Meanwhile(intruder, names, operand)})


PLACES = {
    "field": (Box, "o.n"),
    "float field": (Box, "o.x"),
    "field beside a mixin": (MixedBox, "o.n"),
    "static": (lambda: Box, "o.total"),
    "element": (lambda: SendableArray([0, 0]), "o[1]"),
    "last element": (lambda: SendableArray([0, 0]), "o[-1]"),
    "int32": (lambda: Int32Array(2), "o[1]"),
    "int64": (lambda: BigInt64Array(2), "o[1]"),
    "float64": (lambda: Float64Array(2), "o[1]"),
    "entry": (lambda: SendableMap(k=0), "o['k']"),
    "entry by tuple": (lambda: SendableMap({(1, "a"): 0}), "o[1, 'a']"),
    "concurrent entry": (lambda: ConcurrentMap(k=0), "o['k']"),
    "property": (lambda: ason.loads('{"k": 0}'), "o.k"),
    "property as an item": (lambda: ason.loads('{"k": 0}'), "o['k']"),
}


@pytest.fixture(params=PLACES)
def place(request):
    make, target = PLACES[request.param]
    Box.total = 0
    return make(), target


def test_an_addition_takes_effect_after_another_thread_has_written(place):
    thing, target = place
    raced(thing, f"{target} += it.then", f"{target} = 100", 5)
    raced(thing, f"{target} -= it.then * len('ab')", f"{target} += 1000", 1)
    assert eval(target, {"o": thing}) == 1103


def test_reading_the_target_again_on_the_right_loses_nothing(place):
    thing, target = place
    raced(thing, f"{target} += it.then + {target} * 0", f"{target} = 100", 5)
    assert eval(target, {"o": thing}) == 105


def test_another_operator_raises_and_stores_nothing(place):
    thing, target = place
    with pytest.raises(ConcurrentModificationError, match=r"\*=.*Lock"):
        raced(thing, f"{target} *= it.then", f"{target} = 100", 5)
    assert eval(target, {"o": thing}) == 100


def test_a_plain_assignment_just_stores(place):
    thing, target = place
    raced(thing, f"{target} = {target} + it.then", f"{target} = 100", 5)
    assert eval(target, {"o": thing}) == 5


def test_a_call_on_the_right_may_change_the_target_as_in_python(place):
    thing, target = place
    raced(thing, f"{target} += (lambda: it.then)()", f"{target} = 100", 5)
    assert eval(target, {"o": thing}) == 5


def test_a_call_that_moves_the_elements_gives_the_answer_of_a_list():
    def run(stack):
        stack[0] += stack.pop(0)
        stack[-1] *= stack.pop()
        return list(stack)

    assert run(SendableArray([1, 2, 3, 4, 5])) == run([1, 2, 3, 4, 5])


@pytest.mark.parametrize(
    ("start", "intruded", "operand"),
    [
        (2**52, 2**51, 1),
        (2**100, 2**90, 2**70),
        (Decimal("1.10"), Decimal("2.20"), Decimal("0.05")),
        (1, 0.5, 2),
    ],
)
def test_numbers_of_every_kind_are_added(start, intruded, operand):
    box = Box(anything=start)
    raced(box, "o.anything += it.then", f"o.anything = {intruded!r}", operand)
    assert box.anything == intruded + operand


def test_adding_to_infinity_leaves_what_replaced_it():
    box = Box(x=float("inf"))
    raced(box, "o.x += it.then", "o.x = 3.0", 1.0)
    assert box.x == 3.0


@pytest.mark.parametrize("value", ["text", (1,), timedelta(1)])
def test_adding_what_is_no_number_raises_in_a_race(value):
    box = Box(anything=value)
    box.anything += value
    with pytest.raises(ConcurrentModificationError):
        raced(box, "o.anything += it.then", "o.anything *= 3", value)
    assert box.anything == value * 6


def test_extending_in_place_does_not_bring_back_a_replaced_array():
    box = Box(anything=(array := SendableArray()))
    raced(box, "o.anything += it.then", "o.anything = None", [1])
    assert (array, box.anything) == ([1], None)


def test_a_bit_is_updated_conditionally():
    bits = BitVector([0])
    bits[0] ^= 1
    with pytest.raises(ConcurrentModificationError):
        raced(bits, "o[0] ^= it.then", "o[0] = 0", 1)


@pytest.mark.parametrize("kind", [SendableMap, ConcurrentMap])
def test_an_entry_that_was_removed_meanwhile_is_a_key_error(kind):
    entries = kind(k=1)
    with pytest.raises(KeyError, match="k"):
        raced(entries, "o['k'] += it.then", "del o['k']", 1)
    assert not entries


def test_a_refused_sum_names_its_field():
    box = Box()
    with pytest.raises(FieldTypeError, match=r"Box\.n takes int"):
        box.n += 0.5
    with pytest.raises(FieldTypeError, match=r"Box\.total takes int"):
        Box.total += 0.5


def test_a_statement_that_fails_halfway_keeps_nothing_and_spoils_no_store():
    box = Box(anything=SendableArray())
    with pytest.raises(TypeError):
        box.anything -= 1
    in_another_thread(setattr, box, "anything", 1)
    box.anything = 2
    assert box.anything == 2


def test_a_name_with_a_wide_index_is_safe_too():
    box = Box()
    padding = "".join(f"if o is None: name{i}\n" for i in range(300))
    raced(box, padding + "o.n += it.then", "o.n = 100", 5)
    assert box.n == 105


@pytest.mark.parametrize("opcodes", [False, True])
def test_a_traced_statement_is_safe_too(opcodes):
    def trace(frame, event, argument):
        frame.f_trace_opcodes = opcodes
        return trace

    box, earlier = Box(), sys.gettrace()
    sys.settrace(trace)
    try:
        raced(box, "(o\n.n) += it.then + (\no.n * 0)", "o.n = 100", 5)
    finally:
        sys.settrace(earlier)
    assert box.n == 105


def together(*jobs):
    with ThreadPoolExecutor(len(jobs)) as threads:
        return [future.result() for future in [threads.submit(*job) for job in jobs]]


def test_threads_lose_no_addition(place, scale):
    thing, target = place
    count = scale(10_000)
    loop = compile(f"for _ in range({count}): {target} += 1", "<loop>", "exec")
    together(*[(exec, loop, {"o": thing}) for _ in range(3)])
    assert eval(target, {"o": thing}) == 3 * count


def test_a_simple_operand_is_applied_exactly(scale):
    def work(box, step, letter):
        for _ in range(count):
            box.x += step
            box.anything += letter
            box.n ^= 1

    count, box, alone = scale(3000), Box(anything=""), Box(anything="")
    together((work, box, 0.1, "a"), (work, box, 0.1, "a"))
    work(alone, 0.1, "a")
    work(alone, 0.1, "a")
    assert repr(box) == repr(alone)


@pytest.mark.parametrize(
    "backend", ["threads", "interpreters"][: 1 + (sys.version_info >= (3, 14))]
)
def test_a_pool_loses_no_update(backend, run_python, scale):
    source = f"""
        from typing import ClassVar
        from napi_py import Sendable, SendableArray, SendableMap, TaskPool
        class Account(Sendable):
            deposits: ClassVar[int] = 0
            balance: int
            history: SendableArray
            by_kind: SendableMap
        def work(account):
            for _ in range({scale(10_000)}):
                Account.deposits += 1
                account.balance += 1
                account.by_kind["cash"] += 1
                account.history.append(1)
                account.history[0] += 1
        if __name__ == "__main__":
            a = Account(0, SendableArray([0]), SendableMap(cash=0))
            with TaskPool(2, backend={backend!r}) as pool:
                list(pool.map(work, [a] * 4))
            counts = Account.deposits, a.balance, a.by_kind["cash"], a.history[0]
            print({{*counts, len(a.history) - 1}})
    """
    assert run_python(source) == f"{{{4 * scale(10_000)}}}\n"


def test_calls_on_one_element_never_conflict(scale):
    count, array = scale(10_000), SendableArray([0] * 4)

    def fill(index):
        for i in range(count):
            array[index] = i
            assert array[index] == i
            atomic.add(array, 3, 1)

    def stack():
        for i in range(count):
            array.append(i)
            array.insert(4, i)
            assert len(array) > 4
            array.pop()

    together((fill, 0), (fill, 1), (stack,), (stack,))
    assert array[:4] == [count - 1, count - 1, 0, 2 * count]
    assert len(array) == 4 + 2 * count


def test_calls_on_one_entry_never_conflict(scale):
    count, entries, members, bits = scale(3000), SendableMap(), SendableSet(), BitVector([0, 0])

    def work(own):
        for i in range(count):
            entries[own, i] = i
            assert entries.setdefault((own, i), -1) == entries[own, i] == i
            members.add((own, i))
            bits.append(1)
            bits[own] = 1
            if i % 2:
                assert entries.pop((own, i)) == i
                members.remove((own, i))

    together((work, 0), (work, 1))
    assert len(entries) == len(members) == count
    assert len(bits) == 2 + 2 * count


def test_a_write_that_meets_a_long_scope_still_fails():
    array = SendableArray([1, 2])

    def key(item):
        with pytest.raises(ConcurrentModificationError):
            array[0] += 1
        with pytest.raises(ConcurrentModificationError):
            array.append(1)
        return item

    array.sort(key=key)
    assert array == [1, 2]
