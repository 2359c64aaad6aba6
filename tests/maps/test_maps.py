import collections.abc
import contextlib
import copy
import itertools
import math
import threading

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import napi_py
from napi_py import (
    ConcurrentMap,
    ConcurrentModificationError,
    FieldTypeError,
    FrozenError,
    Sendable,
    SendableMap,
    SendableSet,
    _native,
    arkts,
)

each_map = pytest.mark.parametrize("cls", [SendableMap, ConcurrentMap])
keys = st.one_of(
    st.integers(0, 150),
    st.sampled_from([None, "", "a", "é", "\ud800", "k" * 40, 2.0, 2.5, 2**70, b"a", (1, ("a",))]),
)
values = st.one_of(keys, st.booleans())


class MapAgainstDict(RuleBasedStateMachine):
    """Each rule is also checked against a live ArkTS iterator, modelled by serial numbers."""

    cls = SendableMap

    def __init__(self):
        super().__init__()
        self.ours, self.model = self.cls(), {}
        self.serials, self.next_serial = {}, 0
        self.restart_iterator()

    def both(self, operation):
        outcomes = []
        for target in (self.ours, self.model):
            try:
                outcomes.append(operation(target))
            except KeyError:
                outcomes.append(KeyError)
        assert outcomes[0] == outcomes[1]
        self.serials = {key: self.serials.get(key) for key in self.model}
        for key, serial in self.serials.items():
            if serial is None:
                self.serials[key] = self.next_serial = self.next_serial + 1

    @rule(key=keys, value=values)
    def assign(self, key, value):
        self.both(lambda m: m.__setitem__(key, value))

    @rule(key=keys, value=values)
    def setdefault(self, key, value):
        self.both(lambda m: m.setdefault(key, value))

    @rule(key=keys)
    def read(self, key):
        self.both(lambda m: (key in m, m.get(key, 5)))
        self.both(lambda m: m[key])

    @rule(key=keys)
    def pop(self, key):
        self.both(lambda m: m.pop(key))

    @rule()
    def popitem(self):
        self.both(lambda m: m.popitem())

    @rule(start=st.integers(0, 150), count=st.integers(0, 150))
    def add_many(self, start, count):
        self.both(lambda m: m.update((i, -i) for i in range(start, start + count)))

    @rule(start=st.integers(0, 150), count=st.integers(0, 300), step=st.integers(1, 3))
    def remove_many(self, start, count, step):
        self.both(lambda m: [m.pop(i, None) for i in range(start, start + count, step)])

    @precondition(lambda self: len(self.model) > 100)
    @rule()
    def clear(self):
        self.both(lambda m: m.clear())

    def restart_iterator(self):
        self.iterator, self.passed = arkts(self.ours).keys(), 0

    @rule(steps=st.integers(1, 30))
    def advance_iterator(self, steps):
        ahead = [key for key, serial in self.serials.items() if serial > self.passed][:steps]
        assert [next(self.iterator) for _ in ahead] == ahead
        if len(ahead) < steps:
            assert list(self.iterator) == []
            self.restart_iterator()
        else:
            self.passed = self.serials[ahead[-1]]

    @invariant()
    def agrees(self):
        assert repr(list(self.ours.items())) == repr(list(self.model.items()))
        assert list(reversed(self.ours)) == list(reversed(self.model))
        assert len(self.ours) == len(self.model)


class ConcurrentMapAgainstDict(MapAgainstDict):
    cls = ConcurrentMap


class SetAgainstSet(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.ours, self.model = SendableSet(), set()

    @rule(item=keys, name=st.sampled_from(["add", "discard", "__contains__"]))
    def one_item(self, item, name):
        assert getattr(self.ours, name)(item) == getattr(self.model, name)(item)

    @precondition(lambda self: self.model)
    @rule()
    def pop(self):
        self.model.remove(self.ours.pop())

    @rule(
        other=st.sets(keys),
        shared=st.booleans(),
        name=st.sampled_from(
            [
                "update",
                "difference_update",
                "intersection_update",
                "symmetric_difference_update",
                "union",
                "intersection",
                "difference",
                "symmetric_difference",
                "issubset",
                "issuperset",
                "isdisjoint",
                "__or__",
                "__and__",
                "__sub__",
                "__xor__",
                "__rsub__",
                "__ior__",
                "__iand__",
                "__isub__",
                "__ixor__",
                "__le__",
                "__lt__",
                "__ge__",
                "__gt__",
                "__eq__",
                "__ne__",
            ]
        ),
    )
    def algebra(self, other, shared, name):
        operand = SendableSet(other) if shared else other
        result = (
            self.ours.__rsub__(frozenset(other))
            if name == "__rsub__"
            else getattr(self.ours, name)(operand)
        )
        assert result == getattr(self.model, name)(other)

    @invariant()
    def agrees(self):
        assert set(self.ours) == self.model
        assert len(self.ours) == len(self.model)


@pytest.mark.bulky
@pytest.mark.parametrize("machine", [MapAgainstDict, ConcurrentMapAgainstDict, SetAgainstSet])
def test_behaves_as_the_built_in(machine):
    quick = settings(max_examples=30)
    run_state_machine_as_test(machine, settings=quick)


@each_map
def test_is_built_and_combined_like_a_dict(cls):
    m = cls({"a": 1}, b=2)
    assert isinstance(m, collections.abc.MutableMapping)
    assert m == {"b": 2, "a": 1} == cls([("a", 1), ("b", 2)]) == cls(m)
    assert (m != {"a": 1, "b": 3}, m != {"a": 1, "b": 2}) == (True, False)
    assert (m | {"a": 0}, {"a": 0, "c": 3} | m) == ({"a": 0, "b": 2}, {"a": 1, "c": 3, "b": 2})
    assert type(m | {}) is type({} | m) is type(m.copy()) is cls
    assert cls.fromkeys("xy", 0) == {"x": 0, "y": 0}
    assert m.keys() & {"a", "z"} == {"a"}
    assert ("a", 1) in m.items()
    assert list(reversed(m.values())) == [2, 1]
    assert {**m} == {"a": 1, "b": 2}
    assert m.get("z", default=9) == 9
    m["self"] = m
    assert repr(m) == f"{cls.__name__}({{'a': 1, 'b': 2, 'self': ...}})"
    match m:
        case {"a": found}:
            assert found == 1
        case _:
            pytest.fail("a map matches a mapping pattern")
    with pytest.raises(TypeError, match="unhashable"):
        hash(m)


@each_map
def test_a_refused_update_stores_nothing(cls):
    m = cls(a=1)
    with pytest.raises(FieldTypeError, match=r"list is not sendable.*share"):
        m.update({"a": 2, "b": 3, "c": []})
    with pytest.raises(ValueError, match="unpack"):
        m.update([("a", 2), ("b",)])
    assert m == {"a": 1}


@pytest.mark.parametrize("name", ["update", "symmetric_difference_update", "__ior__"])
def test_a_refused_set_operation_changes_nothing(name):
    items = SendableSet([1])
    with pytest.raises(FieldTypeError):
        getattr(items, name)(dict.fromkeys([1, 2, object()]).keys())
    assert items == {1}


@each_map
def test_running_out_of_memory_loses_no_entry(cls):
    m = cls(a=1)
    for nth in range(1, 100):
        _native.gc_fail_allocation(nth)
        try:
            m.update({f"key {i}": (i, "text") for i in range(8)})
            break
        except MemoryError:
            assert m == {"a": 1}
    _native.gc_fail_allocation(0)
    assert (nth > 8, len(m)) == (True, 9)


def test_arkts_members_come_from_the_prototype():
    m = arkts(SendableMap(a=1))
    assert (m.put("a", 2), m.has("a"), m.size, m.containsValue(2)) == (1, True, 1, True)
    assert (m.remove("a"), m.delete("a")) == (2, False)
    assert SendableSet([1]).has(1)
    m.putAll({(1, 2): 3})
    assert list(m.entries()) == [((1, 2), 3)]


def test_entries_that_python_cannot_spell_are_still_popped_and_computed():
    m = ConcurrentMap({"a": napi_py.UNDEFINED})
    assert m.compute("a", lambda old: (old,)) == (None,)
    m[napi_py.UNDEFINED] = 1
    assert (m.popitem(), len(m)) == ((None, 1), 1)


@pytest.mark.parametrize("base", [SendableMap, ConcurrentMap])
def test_a_sendable_class_extends_a_map(base):
    class Registry(Sendable, base):
        label: str = "none"

    class Holder(Sendable):
        table: base[str, int]

    registry = Registry("mine")
    registry["a"] = 1
    read = Holder(registry).table
    assert (type(read), read.label, dict(read)) == (Registry, "mine", {"a": 1})
    assert (copy.copy(registry).label, copy.copy(registry)["a"]) == ("mine", 1)
    with pytest.raises(FieldTypeError, match=r"Holder\.table"):
        Holder(SendableSet())


def test_a_plain_subclass_is_sendable_and_takes_fields_by_keyword():
    class Counts(SendableMap[str, int]):
        unit: str

    class Tags(SendableSet[str]):
        owner: str = ""

    counts, tags = SendableMap(
        a=Counts({"x": 1}, y=2, unit="kg"), b=Tags("ab", owner="me")
    ).values()
    assert (type(counts), counts.unit, counts) == (Counts, "kg", {"x": 1, "y": 2})
    assert (type(tags), tags.owner, tags) == (Tags, "me", {"a", "b"})
    with pytest.raises(TypeError, match="unit"):
        Counts()


WRITES = {
    "assign": lambda m: m.__setitem__("a", 2),
    "delete": lambda m: m.__delitem__("a"),
    "pop": lambda m: m.pop("a"),
    "popitem": lambda m: m.popitem(),
    "setdefault": lambda m: m.setdefault("z", 1),
    "update": lambda m: m.update(z=1),
    "clear": lambda m: m.clear(),
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_a_write_inside_for_each_conflicts_and_leaves_no_scope_held(write):
    m = SendableMap(a=1)
    with pytest.raises(ConcurrentModificationError) as caught:
        arkts(m).forEach(lambda value, key: (m[key], len(m), list(m), m.copy(), write(m)))
    assert (caught.value.code, m) == (10200201, {"a": 1})
    write(m)
    concurrent, seen = ConcurrentMap(a=1), []
    arkts(concurrent).forEach(lambda value, key: key != "a" or seen.append(write(concurrent)))
    assert (len(seen), concurrent) == (1, m)


@each_map
@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_a_frozen_map_refuses_every_write(cls, write):
    m = napi_py.freeze(cls(a=1))
    with pytest.raises(FrozenError):
        write(m)
    assert m == {"a": 1}


@pytest.mark.bulky
def test_taking_from_either_end_is_not_quadratic():
    count = 200_000
    m = SendableMap.fromkeys(range(count))
    for i in range(count):
        del m[next(iter(m))]
        m[count + i] = m["top"] = None
        assert m.popitem() == ("top", None)
    assert next(iter(m)) == count


def run_threads(work, count=4):
    threads = [threading.Thread(target=work, args=(i,)) for i in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def test_compute_setdefault_and_pop_are_atomic(scale):
    m, rounds = ConcurrentMap(), scale(3000)
    winners, popped = [set() for _ in range(4)], [[] for _ in range(4)]

    def add(me):
        for i in range(rounds):
            m.compute("count", lambda n: n + 1, 0)
            winners[me].add((i, m.setdefault(i, me)))

    run_threads(add)
    run_threads(lambda me: popped[me].extend(i for i in range(rounds) if m.pop(i, -1) >= 0))
    assert m == {"count": 4 * rounds}
    assert len(set().union(*winners)) == rounds
    assert sorted(i for taken in popped for i in taken) == list(range(rounds))


def test_compute_starts_again_if_the_value_changes_and_stores_nothing_if_it_raises():
    m, seen = ConcurrentMap(a=1), []

    def interfere(old):
        seen.append(old)
        m["a"] = 10
        return old + 1

    assert (m.compute("a", interfere), seen) == (11, [1, 10])
    with pytest.raises(ZeroDivisionError):
        m.compute("a", lambda old: old / 0)
    assert m == {"a": 11}


def test_racing_writers_of_a_sendable_map_succeed_or_fail_whole(scale):
    m, stored = SendableMap(), []

    def write(me):
        for i in range(scale(3000)):
            try:
                m[me, i] = i
                stored.append((me, i))
            except ConcurrentModificationError as error:
                stored.extend([error] * (error.code != 10200201))

    run_threads(write)
    assert set(m) == set(stored)


def test_only_a_pair_is_among_a_maps_items():
    items = SendableMap(a="b").items()
    assert [item in items for item in (("a", "b"), ["a", "b"], "ab", 1, ("a",))] == [1, 0, 0, 0, 0]


def test_iteration_never_changes_an_object_that_it_has_given_out():
    values = [5000, 2.5, "text", "é" * 3, (1,), 7000, 9000, 0.5, 1.5, "words", "other"]
    plain = {f"key {n}" if n % 5 else n + 2000: values[n % len(values)] for n in range(60)}
    table = SendableMap(plain)
    for view in ("keys", "values", "items"):
        ours, expected = getattr(table, view)(), list(getattr(plain, view)())
        assert list(map(hash, ours)) == list(map(hash, expected))
        assert list(itertools.islice(ours, 0, None, 3)) == expected[::3]
    assert [key for key, _ in table.items()] == list(plain)


def test_set_algebra_reaches_items_that_python_cannot_spell():
    items, undefined = SendableSet([napi_py.UNDEFINED, 1]), SendableSet([napi_py.UNDEFINED])
    assert (len(items & undefined), items - undefined, undefined < items) == (1, {1}, True)
    assert items == items.copy()
    items -= undefined
    assert items == {1}


def test_set_algebra_takes_items_that_only_equal_sendable_ones():
    class Name(str):
        __slots__ = ()

    items = SendableSet("ab")
    assert (items & {Name("a"), object()}, items - {Name("a"), object()}) == ({"a"}, {"b"})


@each_map
def test_maps_compare_their_values_as_python_does(cls):
    def table(value):
        return cls({"a": "x", napi_py.UNDEFINED: value, "z": 2})

    assert table(1) == table(True) == table(1.0) != table(2)
    assert table(napi_py.share([{}])) == table(napi_py.share([{}])) != table(napi_py.share([]))
    assert table(math.nan) != table(1.5)
    assert math.nan not in table(1.5).values()
    for compare in (
        lambda: table(math.nan) == table(math.nan),
        lambda: table(math.nan) == dict(table(math.nan)),
        lambda: math.nan in table(math.nan).values(),
        lambda: napi_py.ason.loads('{"a": NaN}', allow_nan=True) == {"a": math.nan},
    ):
        with pytest.raises(TypeError, match="two NaNs"):
            compare()
    assert cls(a=None) != cls(b=None) != {"a": None}


@each_map
def test_views_behave_as_those_of_a_dict(cls):
    m, abc = cls(a=1), collections.abc
    keys, values, items = m.keys(), m.values(), m.items()
    m["b"] = 2
    assert (
        list(map(isinstance, (keys, values, items), (abc.KeysView, abc.ValuesView, abc.ItemsView)))
        == [True] * 3
    )
    assert (len(keys), "b" in keys, 2 in values, 3 in values) == (2, True, True, False)
    assert (keys - {"a"}, {"a", "c"} - keys, keys | {"c"}) == ({"b"}, {"c"}, set("abc"))
    assert items == {"a": 1, "b": 2}.items()
    assert list(reversed(items)) == [("b", 2), ("a", 1)]
    assert repr(m) in repr(keys)


@each_map
def test_a_copy_changes_on_its_own(cls):
    original = napi_py.freeze(cls.fromkeys(range(20), 0))
    copied = original.copy()
    copied[20] = copied.pop(0) + 1
    assert (list(original), list(copied)) == ([*range(20)], [*range(1, 21)])


@each_map
def test_a_lookup_never_changes_an_object_that_it_has_given_out(cls):
    plain = {"a": 5000, "é": 2.5, "k" * 17: "text", 1: "word", -(2**30) + 1: 7000, 2**40: 0.5}
    table = cls(plain)
    assert [table[key] for key in plain] == list(plain.values())
    assert [hash(table.get(key)) for key in plain] == list(map(hash, plain.values()))
    assert [key in table for key in ("k" * 16, "k" * 17, "k" * 18, 1, 2)] == [0, 1, 0, 1, 0]


@pytest.mark.parametrize("key", ["a", 7, ("a", 2**50, 2**60, None), (), tuple(range(17))])
def test_a_lookup_that_runs_out_of_memory_leaves_no_trace(key):
    table = SendableMap({key: SendableSet([1])})
    for nth in range(1, 8):
        _native.gc_fail_allocation(nth)
        with contextlib.suppress(MemoryError):
            assert len(table[key]) == 1
        _native.gc_fail_allocation(0)
        with pytest.raises(FrozenError):
            napi_py.freeze(SendableMap())[key] = 1


@each_map
def test_reads_that_follow_the_keys_see_what_is_there_now(cls):
    plain = {"a": 1, 2: "b", "é": None, (3,): 4, "last": 5.5, 6: 7}
    m = cls(plain)
    assert dict(m) == {key: m[key] for key in m} == plain
    for key in "a", "2", 2.0, "last":
        iter(m)
        assert m["a"] == 1
        with contextlib.nullcontext() if key in plain else pytest.raises(KeyError):
            assert m[key] == plain[key]
    iter(m)
    m["a"] = "changed"
    del m[2]
    assert m["a"] == "changed"
    with pytest.raises(KeyError):
        m[2]
