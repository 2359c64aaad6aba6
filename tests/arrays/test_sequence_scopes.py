"""Every method of arrays and typed arrays takes its scope, and gives it back when it throws.

A BitVector runs no callback to hold its scope from; tests/c/sequence_races.c has its table.
"""

from collections import namedtuple

import pytest

import napi_py
from napi_py import ConcurrentModificationError, Int32Array, SendableArray, _native, atomic

NONE, READ, WRITE = "no scope", "read", "write"
Row = namedtuple("Row", "name scope args")


def rows(scope, names, *args):
    return [Row(name, scope, args) for name in names.split()]


def accept(*_):
    return 1


COMMON = [
    *rows(READ, "at includes indexOf lastIndexOf slice", 0),
    *rows(READ, "join toString toLocaleString"),
    *rows(READ, "every filter find findIndex forEach map reduce reduceRight some", accept),
    *rows(WRITE, "copyWithin fill", 0),
    *rows(WRITE, "reverse sort"),
]
ARKTS = {
    SendableArray: [
        *COMMON,
        *rows(READ, "length entries keys values concat"),
        *rows(READ, "findLast findLastIndex", accept),
        *rows(READ, "containsAll", SendableArray([1])),
        *rows(WRITE, "pop shift"),
        *rows(WRITE, "push unshift shrinkTo splice", 1),
        *rows(WRITE, "extendTo", 5, 0),
        *rows(WRITE, "retainAll", accept),
    ],
    Int32Array: [
        *COMMON,
        *rows(NONE, "length buffer byteLength byteOffset entries keys values"),
        *rows(READ, "subarray"),
        *rows(WRITE, "set", Int32Array(1)),
    ],
}
PYTHON = {
    SendableArray: [
        *rows(READ, "__len__ __repr__ __reversed__ copy tolist"),
        *rows(READ, "__getitem__ __contains__ __mul__ count index", 1),
        *rows(READ, "__getitem__", slice(1)),
        *rows(READ, "__add__ __eq__ __lt__", [3, 1, 2]),
        *rows(WRITE, "clear pop reverse sort"),
        *rows(WRITE, "append remove __delitem__ __imul__", 1),
        *rows(WRITE, "extend __iadd__", [1]),
        *rows(WRITE, "insert __setitem__", 0, 1),
        *rows(WRITE, "__setitem__", slice(1), [1]),
        *rows(WRITE, "__delitem__", slice(1)),
    ],
    Int32Array: [
        *rows(NONE, "__len__ tolist"),
        *rows(NONE, "__getitem__", 0),
        *rows(NONE, "__setitem__", 0, 1),
        *rows(READ, "__contains__ count index", 1),
        *rows(READ, "__getitem__", slice(1)),
        *rows(WRITE, "reverse sort"),
        *rows(WRITE, "__setitem__", slice(1), [1]),
    ],
}


def call_arkts(target, row):
    if row.args == (accept,):
        return _native.call_arkts_with(1, 3, (target, row.name, accept))
    member = _native.get_attribute(target, row.name)
    return member(*row.args) if callable(member) else member


def call_python(target, row):
    return getattr(target, row.name)(*row.args)


class Escape(Exception):
    pass


def conflicts(target, held, action):
    """Runs `action` from a callback of a call that holds a scope, and leaves it by an exception."""

    def inside(*_):
        try:
            action()
        except ConcurrentModificationError as error:
            raise Escape(error.code) from None
        raise Escape(None)

    with pytest.raises(Escape) as escape:
        _native.call_arkts_with(1, 0, (target, "sort" if held == WRITE else "forEach", inside))
    assert escape.value.args[0] in (None, 10200201)
    return escape.value.args[0] is not None


CASES = [
    pytest.param(cls, call, row, id=f"{cls.__name__}-{call.__name__}-{row.name}")
    for call, table in [(call_arkts, ARKTS), (call_python, PYTHON)]
    for cls, its_rows in table.items()
    for row in its_rows
]


@pytest.mark.parametrize(("cls", "call", "row"), CASES)
def test_a_method_takes_its_scope_and_gives_it_back(cls, call, row):
    target = cls([3, 1, 2])
    assert conflicts(target, READ, lambda: call(target, row)) == (row.scope == WRITE)
    assert conflicts(target, WRITE, lambda: call(target, row)) == (row.scope != NONE)
    call(target, row)
    target.reverse()


@pytest.mark.parametrize("cls", ARKTS)
def test_the_table_and_python_have_every_member_of_the_prototype(cls):
    names = set(_native.all_keys(cls(), True)) - {"constructor"}
    names -= {
        "valueOf",
        "hasOwnProperty",
        "propertyIsEnumerable",
        "isPrototypeOf",
        "BYTES_PER_ELEMENT",
    }
    assert names == {row.name for row in ARKTS[cls]}
    assert all(hasattr(cls, name) for name in set(names) - {"keys", "values", "entries"})


@pytest.mark.parametrize("cls", ARKTS)
def test_a_callback_that_raises_leaves_no_scope_held(cls):
    target = cls([3, 1, 2])
    for row in ARKTS[cls]:
        if row.args == (accept,):
            with pytest.raises(ZeroDivisionError):
                getattr(target, row.name)(lambda *_: 1 / 0)
            target.reverse()


@pytest.mark.parametrize("cls", ARKTS)
def test_an_iterator_holds_the_scope_for_one_step(cls):
    target = cls([3, 1, 2])
    iterator = napi_py.arkts(target).values()
    assert next(iterator) == 3
    assert conflicts(target, WRITE, lambda: next(iterator))
    target.fill(0)
    assert list(iterator) == [0, 0]


def test_python_code_that_a_list_method_runs_is_inside_its_scope():
    array = SendableArray([2, 1])

    class Meddler:
        __hash__ = None

        def __eq__(self, other):
            array.clear()

    for call in (
        array.remove,
        array.index,
        array.count,
        array.__contains__,
        lambda x: array == [x, x],
    ):
        with pytest.raises(ConcurrentModificationError):
            call(Meddler())
    with pytest.raises(ConcurrentModificationError):
        array.sort(key=lambda item: len(array))
    assert array == [2, 1]


def test_two_views_of_one_buffer_never_conflict():
    typed = Int32Array([3, 1, 2])
    other = Int32Array(typed.buffer)
    assert not conflicts(typed, WRITE, other.reverse)


def test_an_atomic_update_of_an_element_is_a_reader():
    array = SendableArray([1, 2])
    assert not conflicts(array, READ, lambda: atomic.add(array, 0, 1))
    assert conflicts(array, WRITE, lambda: atomic.add(array, 0, 1))
