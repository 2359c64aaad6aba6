import collections
import copy
import itertools
import pickle
import pickletools
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import napi_py
from napi_py import (
    ConcurrentMap,
    FieldTypeError,
    FrozenError,
    Sendable,
    SendableArray,
    SendableMap,
    SendableSet,
    by_value,
    freeze,
    is_frozen,
    same,
    share,
    unshare,
)


class Node(Sendable):
    value: object = None
    next: "Node | None" = None


class Registry(Sendable, SendableMap):
    label: str


class Ticket(Sendable):
    number: int = napi_py.field(default_factory=itertools.count().__next__)


class Pair(NamedTuple):
    left: object
    right: object


def through_pickle(value):
    return pickle.loads(pickle.dumps(by_value(value)))


each_deep_copy = pytest.mark.parametrize("clone", [copy.deepcopy, through_pickle])

leaves = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(), st.text(), st.binary(), st.dates()
)
keys = st.one_of(st.text(), st.integers(), st.tuples(st.integers(), st.text()))
plain_data = st.recursive(
    leaves,
    lambda inner: st.one_of(
        st.lists(inner), st.dictionaries(keys, inner), st.lists(inner).map(tuple)
    ),
)


@pytest.mark.bulky
@settings(max_examples=100)
@given(plain_data)
def test_plain_data_survives_every_round_trip(data):
    shared = share([data])
    for result in (shared, copy.deepcopy(shared), through_pickle(shared), freeze(shared)):
        assert repr(unshare(result)) == repr([data])


def test_share_gives_the_shared_twins():
    node = Node()
    shared = share({"list": [1], "set": {2}, "tuple": ([],), "node": node})
    assert [type(value) for value in shared.values()] == [SendableArray, SendableSet, tuple, Node]
    assert type(shared["tuple"][0]) is SendableArray
    assert same(shared["node"], node)
    assert same(share(shared), shared)


def test_share_takes_the_standard_librarys_other_containers():
    ordered = collections.OrderedDict(a=collections.deque([1]), b=frozenset([2]))
    ordered.move_to_end("a")
    assert list(unshare(share(ordered)).items()) == [("b", {2}), ("a", [1])]


def test_cycles_and_aliasing_survive_both_ways():
    inner = []
    data = {"a": inner, "b": inner, "c": Pair(inner, (inner,))}
    inner.append(data)
    shared = share(data)
    assert same(shared["a"], shared["b"])
    assert same(shared["c"].right[0][0], shared)
    plain = unshare(shared)
    assert plain["a"] is plain["b"] is plain["c"].left is plain["c"].right[0]
    assert plain["a"][0] is plain


def test_a_big_value_that_is_held_many_times_is_copied_once():
    napi_py.gc.collect()
    before = napi_py.gc.stats().live_bytes
    shared = share(["x" * 100_000, b"x" * 100_000, "é" * 50_000] * 50)
    restored = through_pickle(shared)
    napi_py.gc.collect()
    assert napi_py.gc.stats().live_bytes - before < 1_000_000
    assert len({id(item) for item in unshare(restored)}) == 3


def test_share_says_where_the_value_is_that_it_refuses():
    with pytest.raises(FieldTypeError, match=r"cannot share the complex at \['a'\]\[1\]\[0\]"):
        share({"z": [[]], "a": [0, (1j,)]})
    with pytest.raises(FieldTypeError, match="complex is not sendable"):
        share({1j: 1})


def test_share_notices_a_list_that_changes_under_it():
    class Meddler(dict):
        def items(self):
            data.clear()
            return ()

    data = [Meddler(), *range(1000)]
    with pytest.raises(RuntimeError, match="changed size"):
        share(data)


def test_unshare_turns_instances_into_dicts_even_inside_plain_data():
    node = Node(ConcurrentMap(a=1))
    first, second = unshare([node, node])
    assert first == {"value": {"a": 1}, "next": None}
    assert first is second


def test_share_keeps_a_frozenset_unless_it_holds_sendables():
    assert list(map(type, share([frozenset("a"), frozenset([Node()])]))) == [frozenset, SendableSet]


@pytest.mark.parametrize(
    ("base", "contents"),
    [(SendableMap, {"a": 1}), (SendableSet, {1}), (SendableArray, [1]), (napi_py.BitVector, [1])],
)
def test_unshare_keeps_the_fields_of_a_container(base, contents):
    class Bare(base):
        pass

    class Owned(base):
        owner: object = None

    owned = Owned(contents)
    owned.owner = owned
    plain = unshare(owned)
    assert plain.pop("owner") is plain
    assert plain == {"__items__": contents}
    assert unshare(Bare(contents)) == contents


def test_unshare_tells_similar_keys_apart():
    rows = [{"a1-1z": n, "a2-2z": n, "": n, "é": n, "a": n} for n in range(20)]
    rows += [{"aa": n, "aaa": n, "aaaa": n, "aaaaa": n, f"same{n}ends": n} for n in range(20)]
    assert unshare(SendableArray(map(SendableMap, rows))) == rows


@pytest.mark.parametrize("length", [5, 100])
def test_deep_operations_read_an_array_that_has_lost_its_head(length):
    items = SendableArray(range(length))
    items.pop(0)
    assert unshare(items) == copy.deepcopy(items) == through_pickle(items) == [*range(1, length)]


def test_unshare_refuses_to_lose_an_entry():
    napi_py.arkts(both := SendableSet([1])).add(True)
    with pytest.raises(ValueError, match="1 and True"):
        unshare(both)
    with pytest.raises(TypeError, match="unhashable dict"):
        unshare(SendableMap({Node(): 1}))


@pytest.mark.bulky
def test_nothing_recurses_on_deep_data():
    def depth_of(value):
        depth = 0
        while value:
            value, depth = value[0], depth + 1
        return depth

    def work():
        data = None
        for level in range(30_000):
            data = [data] if level % 3 == 0 or level > 20_000 else (data,)
        shared = share(data)
        copies = (shared, copy.deepcopy(shared), through_pickle(shared), freeze(shared))
        return [depth_of(unshare(result)) for result in copies]

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(work).result() == [30_000] * 4


def test_freeze_reaches_everything_and_a_copy_thaws_it():
    node = Node(share({"items": [1], "set": {1}, "tuple": ([],)}))
    node.next = node
    assert not is_frozen(node)
    assert freeze(node) is node
    writes = [
        lambda n: setattr(n, "next", None),
        lambda n: n.value.update(z=1),
        lambda n: n.value["items"].append(2),
        lambda n: n.value["set"].add(2),
        lambda n: n.value["tuple"][0].append(2),
    ]
    thawed = copy.deepcopy(node)
    for write in writes:
        with pytest.raises(FrozenError):
            write(node)
        write(thawed)
    assert (is_frozen(node.value), is_frozen(thawed), is_frozen(1)) == (True, False, True)


def test_freeze_refuses_plain_data():
    with pytest.raises(FieldTypeError, match="share"):
        freeze([1])


@pytest.mark.parametrize("make", [Node, SendableArray, SendableMap, SendableSet, ConcurrentMap])
@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_pickle_refuses_and_names_by_value(make, protocol):
    with pytest.raises(TypeError, match="by_value"):
        pickle.dumps([make()], protocol)


def test_copy_is_shallow():
    node = Node(SendableMap())
    copied = copy.copy(node)
    assert (same(copied, node), same(copied.value, node.value)) == (False, True)


@each_deep_copy
def test_a_deep_copy_keeps_classes_cycles_and_keys(clone):
    key, registry = Node(), Registry("mine")
    registry[key] = registry[Pair(key, (key,))] = key.value = registry
    copied = clone(registry)
    new_key, pair = copied
    assert (type(copied), copied.label, type(pair)) == (Registry, "mine", Pair)
    assert not same(new_key, key)
    assert same(pair.right[0], new_key)
    assert same(copied[new_key, (new_key,)], new_key.value)
    assert same(new_key.value, copied)


@each_deep_copy
def test_a_deep_copy_of_an_object_with_no_class(clone):
    original = napi_py.ason.loads('{"a": null, "0": null}')
    original["a"] = original
    original["0"] = 1
    copied = clone(original)
    assert (same(copied.a, copied), same(copied, original), copied["0"]) == (True, False, 1)


def test_deepcopy_keeps_aliasing_across_python_containers():
    inner = SendableMap()
    first, second, third = copy.deepcopy([Node(inner), Node(inner), inner])
    assert same(first.value, third)
    assert same(second.value, third)
    assert not same(third, inner)


def test_a_snapshot_is_taken_when_by_value_is_called():
    node = Node(1)
    snapshot = by_value(node)
    node.value = 2
    assert snapshot.value == pickle.loads(pickle.dumps(snapshot)).value == 1


@each_deep_copy
def test_a_deep_copy_runs_no_code_of_the_class(clone):
    ticket = Ticket()
    expected = ticket.number
    assert clone(ticket).number == expected
    assert Ticket().number == expected + 1


def test_a_class_is_kept_by_copies_and_refused_by_snapshots():
    node = Node(Registry)
    assert copy.deepcopy(node).value is unshare(node)["value"] is Registry
    with pytest.raises(TypeError, match="only in this process"):
        by_value(node)


def load_node(kind, cls, fields, contents=()):
    """A snapshot of one node, whose items are all among the values."""
    values = [*fields.values(), *contents]
    data = bytes([1, 2, 0, len(contents), *(8 * index + 3 for index in range(len(values)))])
    return napi_py.from_snapshot(2, [(kind, cls, tuple(fields))], data, values)


def test_a_snapshot_follows_a_class_that_has_changed():
    def load(**fields):
        return load_node("SendableMap", Registry, fields)

    assert load_node("object", Node, {}).value is None
    with pytest.raises(ValueError, match=r"lacks Registry\.label"):
        load()
    with pytest.raises(ValueError, match="'gone', which Registry lacks"):
        load(label="", gone=1)
    with pytest.raises(FieldTypeError, match=r"Registry\.label takes str"):
        load(label=1)


def test_a_damaged_or_newer_snapshot_is_refused():
    with pytest.raises(ValueError, match="upgrade"):
        napi_py.from_snapshot(4)
    with pytest.raises(ValueError, match="has format 1"):
        napi_py.from_snapshot(1)
    with pytest.raises(ValueError, match="damaged: a tuple holds itself"):
        napi_py.from_snapshot(2, [("tuple", None, ())], bytes([1, 2, 0, 1, 2]), [])
    with pytest.raises(ValueError, match="not of the types"):
        napi_py.from_snapshot(2, [("SendableArray", None)], bytes([0, 0]), [])


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (("SendableSet", Registry, {"label": ""}, [1, 2]), "now 'SendableMap'"),
        (("SendableArray", Node, {}, [1]), "now 'object'"),
        (("object", Pair, {}), "now 'tuple'"),
        (("object", dict, {}), "to be a Sendable class"),
        (("SendableMap", None, {}, [1, 2, 3]), "wrong number"),
        (("object", Node, {}, [1]), "wrong number"),
        (("tuple", None, {"a": 1}), "wrong number"),
        (("Int8Array", None, {}, [5]), "wrong number"),
    ],
)
def test_a_snapshot_is_not_restored_as_something_else(node, message):
    with pytest.raises(ValueError, match=message):
        load_node(*node)


def test_a_snapshot_names_nothing_private():
    data = pickle.dumps(by_value(share([{1: {2}}, napi_py.UNDEFINED, (1,)])), protocol=2)
    named = [argument for op, argument, _ in pickletools.genops(data) if op.name == "GLOBAL"]
    assert named == ["napi_py from_snapshot"]


def test_a_deep_copy_calls_the_deepcopy_of_what_it_meets(run_python):
    source = """
        import copy
        from napi_py import Sendable, ason, share
        class Kept(Sendable):
            def __deepcopy__(self, memo):
                return self
        class Node(Sendable):
            value: object = None
            def __deepcopy__(self, memo):
                return Node(("copied", copy.deepcopy(self.value, memo)))
        class Holder(Sendable):
            data: object = None
        kept, first, holder, parsed = Kept(), share([1]), Holder(), ason.loads('{"a": [2]}')
        holder.data = share({"all": [kept, (first,), {kept}, Node(holder), parsed], holder: 1})
        new_first, new = copy.deepcopy([first, holder])
        same, (inner,), items, node, new_parsed = new.data["all"]
        print(same is kept, inner is new_first is not first, items == {kept}, new in new.data)
        print(node.value == ("copied", new), new_parsed == parsed, new_parsed.a is not parsed.a)
    """
    assert run_python(source).split() == ["True"] * 7


def test_a_bounded_deque_is_refused_since_an_array_would_outgrow_it():
    recent = collections.deque([1, 2], maxlen=2)
    with pytest.raises(TypeError, match=r"maxlen=2.*share list\("):
        share({"recent": recent})
    assert napi_py.ason.dumps({"recent": recent}) == '{"recent":[1,2]}'
