import collections.abc
import contextlib
import operator
import random
from decimal import Decimal

import pytest

from napi_py import (
    BitVector,
    FieldTypeError,
    Float32Array,
    FrozenError,
    Int32Array,
    Sendable,
    SendableArray,
    SendableArrayBuffer,
    TypedArray,
    _native,
    arkts,
    freeze,
    gc,
    same,
)


def test_append_index_iterate(scale):
    count = scale(1000)
    array = SendableArray(range(count))
    array.append("end")
    array[0], array[-2] = "first", None
    assert len(array) == count + 1
    assert (array[0], array[-1]) == ("first", "end")
    assert list(array) == ["first", *range(1, count - 1), None, "end"]


@pytest.mark.parametrize("index", [2, -3, 2**40, 2**80])
def test_an_index_out_of_range(index):
    array = SendableArray([1, 2])
    with pytest.raises(IndexError):
        array[index]
    with pytest.raises(IndexError):
        array[index] = 0
    assert list(array) == [1, 2]


def test_an_item_that_is_not_sendable_is_refused():
    array = SendableArray([1])
    with pytest.raises(FieldTypeError, match=r"list is not sendable.*share"):
        array.append([])
    assert list(array) == [1]


def test_a_finished_iterator_stays_finished():
    array = SendableArray()
    iterator = iter(array)
    assert list(iterator) == []
    array.append(1)
    assert list(iterator) == []


def test_repr_stops_at_a_cycle():
    array = SendableArray([1])
    array.append(array)
    assert repr(array) == "SendableArray([1, ...])"


def test_it_is_a_mutable_sequence_that_patterns_match():
    array = SendableArray([1, 2, 3])
    assert isinstance(array, collections.abc.MutableSequence)
    match array:
        case [first, *rest]:
            assert (first, rest) == (1, [2, 3])
        case _:
            pytest.fail("no sequence pattern matched")
    with pytest.raises(TypeError, match="unhashable"):
        hash(array)


@pytest.mark.parametrize("compare", ["eq", "ne", "lt", "le", "gt", "ge"])
def test_comparison_is_that_of_lists(compare):
    compare = getattr(operator, compare)
    lists = [[], [1], [1.0, 2], [1, 2], [2]]
    for left in lists:
        array = SendableArray(left)
        assert compare(array, array) == compare(left, left)
        for right in lists:
            assert (
                compare(array, right) == compare(left, SendableArray(right)) == compare(left, right)
            )


def test_adding_to_a_list_in_place_changes_that_list():
    plain = alias = [0]
    plain += SendableArray([1])
    assert alias == [0, 1]


def test_searching_compares_as_python_does():
    nested = SendableArray([1])
    array = SendableArray([True, 1.0, Decimal(1), "1", 2**60, nested, None, "é"])
    assert array.count(1) == 3
    assert array.index(2.0**60) == 4
    assert (array.index([1]), array.index(None), array.index("é")) == (5, 6, 7)
    assert object() not in array


def failing_after(items):
    yield from items
    raise KeyError("halfway")


@pytest.mark.parametrize("count", [3, 200])
def test_a_write_that_fails_halfway_changes_nothing(count):
    array = SendableArray("abc")
    for write in (
        array.extend,
        array.__init__,
        lambda items: array.__setitem__(slice(1, 2), items),
    ):
        with pytest.raises(FieldTypeError):
            write([*range(count), []])
        if write != array.extend:  # which keeps an iterator's items, as a list does
            with pytest.raises(KeyError):
                write(failing_after(range(count)))
    with pytest.raises(ValueError, match="size 1 to extended slice of size 2"):
        array[::2] = [0]
    with pytest.raises(ValueError, match="Invalid array length"):
        array *= 2**62
    assert array == ["a", "b", "c"]


def test_a_sort_or_a_predicate_that_fails_changes_nothing():
    array = SendableArray([3, 1, 0, 2, "x"])
    with pytest.raises(TypeError):
        array.sort()
    with pytest.raises(ZeroDivisionError):
        array.sort(key=lambda item: 1 / item)
    with pytest.raises(ZeroDivisionError):
        array.retainAll(lambda item: 1 / item < 1)
    with pytest.raises(TypeError):
        _native.call_arkts_with(2, 2, (array, "sort", operator.sub))
    assert array == [3, 1, 0, 2, "x"]


def test_a_comparator_that_contradicts_itself_loses_nothing(scale):
    rng, items = random.Random(1), list(range(scale(500)))
    typed = Int32Array(items)
    typed.sort(lambda a, b: rng.random() - 0.5)
    assert sorted(typed) == items


@pytest.mark.parametrize("reverse", [False, True])
def test_the_native_sort_is_stable_and_by_code_point(reverse, scale):
    rng = random.Random(2)
    numbers = [rng.choice([0, 0.0, -0.0, 1, 1.0, -(2**52), 2.5, -1e300]) for _ in range(scale(300))]
    letters = "a\0\ud7ff\ud800\ue000\U0001f600"
    texts = ["key:" + "".join(rng.choices(letters, k=rng.randrange(12))) for _ in numbers]
    integers, floats = [rng.randrange(-99, 99) for _ in texts], [rng.gauss() for _ in texts]
    for items in (numbers, texts, integers, floats, [*floats, 0.0, -0.0, 0.0]):
        array = SendableArray(items)
        array.sort(reverse=reverse)
        assert repr(array.tolist()) == repr(sorted(items, reverse=reverse))


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    "key",
    [abs, str, bool, lambda n: n % 7 or -0.0, lambda n: n << 50, lambda n: "é" * (n % 3)],
)
def test_a_sort_by_key_is_stable_for_every_kind_of_key(key, reverse, scale):
    items = random.Random(3).sample(range(-999, 999), scale(1500))
    array = SendableArray(items)
    array.sort(key=key, reverse=reverse)
    assert array == sorted(items, key=key, reverse=reverse)


def test_an_extension_that_fails_late_leaves_nothing_behind():
    array = SendableArray([1, 2])
    with pytest.raises(FieldTypeError):
        array.extend([3, "four", 5.0, []])
    array.extend([3, "four", True])
    assert array == [1, 2, 3, "four", True]


def test_an_extension_that_runs_out_of_memory_adds_all_or_nothing():
    texts, outcomes = ["one", "two", "three"], set()
    for nth in range(1, 8):
        array = SendableArray([0])
        _native.gc_fail_allocation(nth)
        with contextlib.suppress(MemoryError):
            array.extend(texts)
        _native.gc_fail_allocation(0)
        outcomes.add(tuple(array))
    assert outcomes == {(0,), (0, *texts)}


def test_numbers_that_an_iterator_gave_out_do_not_change():
    numbers = [n + 0.5 if n % 3 else 5000 + n for n in range(30)]
    assert [n for n in SendableArray(numbers) if n % 5 > 1] == [n for n in numbers if n % 5 > 1]


@pytest.mark.bulky
def test_long_loops_at_both_ends_keep_the_order_and_give_memory_back():
    array, count = SendableArray(range(100_000)), 100_000
    gc.collect()
    before = gc.stats().live_bytes
    for i in range(count):
        array.insert(0, i)
        array.append(i)
    for _ in range(3 * count):
        array.append(array.pop(0))
    assert [array.shift() for _ in range(2)] == [count - 1, count - 2]
    del array[5:]
    gc.collect()
    assert gc.stats().live_bytes < before - count, "the store was not given back"


def test_a_lack_of_memory_loses_no_element():
    for nth in range(1, 8):
        array = SendableArray(SendableArray([i]) for i in range(100))
        del array[26:]
        _native.gc_fail_allocation(nth)
        moved = []
        while array:
            with contextlib.suppress(MemoryError):
                moved.append(array.pop())
        _native.gc_fail_allocation(0)
        assert moved == [[i] for i in reversed(range(26))]


def test_arkts_methods_take_python_callbacks():
    array = SendableArray.of(3, 1, 2)
    assert array.map(str) == ["3", "1", "2"]
    assert array.filter(lambda item, index: index) == [1, 2]
    assert array.findLast(lambda item, index, whole: same(whole, array) and item < 2) == 1
    assert array.reduce(lambda total, item: [*total, item], []) == [3, 1, 2]
    assert array.reduceRight(operator.sub) == -2
    assert SendableArray([7]).reduce(operator.sub) == 7
    assert list(arkts(array).entries()) == [(0, 3), (1, 1), (2, 2)]
    assert SendableArray.from_("ab", lambda item, index: item * index) == ["", "b"]
    assert array.containsAll({1, 2.0})
    assert array.retainAll([2, 3])
    assert (array.splice(0, 1, "x", "y"), array.length) == ([3], 3)
    assert SendableArray.create(2, None) == [None, None]


def test_a_frozen_array_refuses_writes_and_copies_thawed():
    array = freeze(SendableArray([2, 1]))
    for write in (array.sort, array.pop, array.clear, array.reverse, lambda: array.push(1)):
        with pytest.raises(FrozenError):
            write()
    copy = array.copy()
    copy.sort()
    assert (array, copy) == ([2, 1], [1, 2])


class Stack(SendableArray):
    name: str

    def top(self):
        return self[-1]


class Vector(Float32Array):
    unit: str = "m"


class Mask(BitVector):
    pass


class Packet(SendableArrayBuffer):
    port: int = 0


def test_a_subclass_is_sendable_and_keeps_its_class():
    made = [Stack([1, 2], name="s"), Vector([1.5], unit="s"), Mask([1, 0]), Packet(b"hi", port=7)]
    stack, vector, mask, packet = back = list(SendableArray(made))
    assert [type(item) for item in back] == [Stack, Vector, Mask, Packet]
    assert (stack.top(), stack.name, vector.unit, packet.port) == (2, "s", "s", 7)
    assert (vector, mask, packet) == ([1.5], [1, 0], b"hi")
    assert type(stack[:]) is SendableArray
    assert type(vector[::-1]) is Float32Array
    with pytest.raises(TypeError, match="missing keyword argument 'name'"):
        Stack()
    with pytest.raises(TypeError, match="unexpected keyword argument 'name'"):
        SendableArray(name="s")


def test_a_field_checks_the_class_of_its_container():
    class Holder(Sendable):
        floats: Float32Array
        anything: TypedArray

    holder = Holder(Vector(1), Int32Array(1))
    for name, wrong in [("floats", Int32Array(1)), ("anything", BitVector(1))]:
        with pytest.raises(FieldTypeError, match=name):
            setattr(holder, name, wrong)


def test_a_typed_array_is_met_before_its_module_is_imported(run_python):
    source = """
        from napi_py import _native
        print(repr(_native.sequence_class(19, 4)(2)))
    """
    assert run_python(source) == "Uint16Array([0, 0])\n"


@pytest.mark.parametrize("make", [float, lambda i: 5000 + i, lambda i: f"item {i}"])
def test_an_element_that_was_read_never_changes_with_later_reads(make):
    plain = [make(i) for i in range(150)]
    array = SendableArray(plain)
    assert [array[i] for i in range(150)] == list(array) == plain
    assert [item for i, item in enumerate(array) if i % 7 == 0] == plain[::7]
    assert {array[i]: i for i in range(150) if hash(array[i - 1])} == {
        item: i for i, item in enumerate(plain) if hash(plain[i - 1])
    }
