"""Code that expects a dataclass or a plain object, given a Sendable; and dataclasses, shared."""

import dataclasses
import functools
import gc
import pickle
import sysconfig
import weakref
from typing import ClassVar
from unittest import mock

import pytest

import napi_py
from napi_py import (
    FieldTypeError,
    LayoutError,
    Sendable,
    SendableArray,
    SendableMap,
    SendableSet,
    by_value,
    share,
)


class Item(Sendable, eq=True):
    name: str
    price: float = 1.5


class Tag(Sendable, frozen=True, eq=True):
    text: str
    weight: int = 1


class Order(Sendable, eq=True):
    first: Item
    items: SendableArray[Item] = dataclasses.field(default_factory=SendableArray)
    by_name: SendableMap[str, Item] = dataclasses.field(
        default_factory=SendableMap, repr=False, metadata={"unit": "each"}
    )
    made: ClassVar[int] = 0


PEN = {"name": "pen ✎", "price": 2.25}
PLAIN_ORDER = {"first": PEN, "items": [PEN], "by_name": {"pen": PEN}}


def an_order():
    return Order(Item(**PEN), share([Item(**PEN)]), share({"pen": Item(**PEN)}))


def test_fields_describe_the_class():
    first, items, by_name = dataclasses.fields(Order)
    assert (first.name, first.type, first.default) == ("first", Item, dataclasses.MISSING)
    assert items.default_factory is SendableArray
    assert (by_name.repr, by_name.metadata["unit"]) == (False, "each")
    assert dataclasses.fields(Item("a"))[1].default == 1.5
    assert Tag.__dataclass_params__.frozen


def test_asdict_goes_into_containers():
    plain = dataclasses.asdict(an_order())
    assert repr(plain) == repr(PLAIN_ORDER)
    pen = tuple(PEN.values())
    assert repr(dataclasses.astuple(an_order())) == repr((pen, [pen], {"pen": pen}))


def test_replace():
    assert dataclasses.replace(Tag("a"), weight=2) == Tag("a", 2)


def test_a_subclass_of_a_container_is_no_dataclass():
    class Stack(SendableArray):
        limit: int = 0

    assert not dataclasses.is_dataclass(Stack())
    assert not dataclasses.is_dataclass(Sendable)


def test_orjson():
    orjson = pytest.importorskip("orjson")
    many = [Item(f"name {n}" * 50, n + 0.5) for n in range(20)]
    assert orjson.loads(orjson.dumps(many)) == [dataclasses.asdict(item) for item in many]
    assert orjson.loads(orjson.dumps(an_order(), default=napi_py.unshare)) == PLAIN_ORDER


def test_msgspec():
    msgspec = pytest.importorskip("msgspec")
    text = msgspec.json.encode(an_order(), enc_hook=napi_py.unshare)
    assert msgspec.json.decode(text) == PLAIN_ORDER
    item, tag = msgspec.json.decode(b'[{"name": "a"}, {"text": "b"}]', type=tuple[Item, Tag])
    assert (item, tag) == (Item("a"), Tag("b"))
    assert SendableArray([item])[0] is item
    with pytest.raises(napi_py.FrozenError):
        tag.weight = 2
    with pytest.raises(msgspec.ValidationError, match="name"):
        msgspec.json.decode(b"{}", type=Item)


def test_pydantic_leaves_a_frozen_instance_frozen():
    tag = pytest.importorskip("pydantic").TypeAdapter(Tag).validate_python({"text": "a"})
    with pytest.raises(napi_py.FrozenError):
        tag.weight = 2
    assert tag == Tag("a")


def test_cloudpickle_keeps_the_options(run_python):
    pytest.importorskip("cloudpickle")
    source = """
        import cloudpickle, dataclasses, subprocess, sys
        from napi_py import Sendable, SendableSet, is_frozen
        class Cell(Sendable, frozen=True, eq=True, order=True):
            x: int
        def check():
            print(Cell(1) in SendableSet([Cell(1)]), Cell(1) < Cell(2), is_frozen(Cell(1)))
            print(dataclasses.asdict(Cell(1)), vars(Cell(1)), "__slots__" in vars(Cell))
        dataclasses.fields(Cell)
        code = "import pickle, sys; pickle.load(sys.stdin.buffer)()"
        subprocess.run([sys.executable, "-P", "-c", code], input=cloudpickle.dumps(check))
    """
    assert run_python(source) == "True True True\n{'x': 1} {'x': 1} False\n"


def test_rich():
    pretty = pytest.importorskip("rich.pretty")
    assert (
        pretty.pretty_repr(Item("pen"), max_width=10) == "Item(\n    name='pen',\n    price=1.5\n)"
    )


def test_ipython_shows_the_start_of_a_large_container():
    pretty = pytest.importorskip("IPython.lib.pretty").pretty
    numbers = range(1050)
    array = SendableArray(numbers)
    for large in (
        array,
        SendableSet(numbers),
        share(dict.fromkeys(numbers)),
        Order(Item("a"), array),
    ):
        assert "... 1,000 more" in pretty(large)
        assert len(pretty(large)) < 1500
    for small in share([1, "a"]), share({"a": [1]}), share({1}), Item("a"), SendableArray():
        assert pretty(small) == repr(small)
    array[:] = [array]
    assert pretty(array) == "SendableArray([...])"


def test_patching_a_field():
    item = Item("pen")
    with mock.patch.object(item, "price", 9.0):
        assert item.price == 9.0
    assert item.price == 1.5


def test_vars_loses_no_write():
    class Cached(Item):
        @functools.cached_property
        def double(self):
            return self.price * 2

    item = Cached("pen")
    vars(item)["price"] = 3.0
    assert vars(item) == {"name": "pen", "price": 3.0}
    with pytest.raises(TypeError, match="double"):
        _ = item.double
    with pytest.raises(LayoutError):
        del vars(item)["price"]


@pytest.mark.parametrize("collect", [gc.collect, napi_py.gc.collect])
@pytest.mark.parametrize("make", [lambda: Item("pen"), SendableSet])
def test_a_weak_reference_lasts_as_long_as_the_object(collect, make):
    holder, died = SendableArray([make()]), []
    reference = weakref.ref(holder[0], died.append)
    collect()
    assert reference() is holder[0]
    held = holder.pop()
    collect()
    assert reference() is held
    del held
    collect()
    assert (reference(), died) == (None, [reference])


@pytest.mark.skipif(sysconfig.get_config_var("Py_GIL_DISABLED"), reason="a documented limit")
def test_a_dead_cycle_does_not_clear_a_weak_reference():
    holder = SendableArray([Item("pen")])
    cycle = [holder[0]]
    cycle.append(cycle)
    reference = weakref.ref(holder[0])
    del cycle
    gc.collect()
    assert reference() is holder[0]


@pytest.mark.bulky
def test_watched_objects_do_not_pile_up():
    cache = weakref.WeakValueDictionary()
    for number in range(5000):
        cache[number] = Item("pen")
    assert len(cache) < 2500


def test_a_watched_object_lets_python_exit_cleanly(run_python):
    source = """
        import weakref
        from napi_py import Sendable, SendableArray
        class Node(Sendable):
            def method(self): pass
        class Last:
            def __del__(self): print("finalized")
        last, node, nodes = Last(), Node(), SendableArray([Node()])
        references = weakref.ref(node), weakref.ref(nodes[0])
    """
    assert run_python(source) == "finalized\n"


@dataclasses.dataclass
class Shape:
    name: str
    corners: list = dataclasses.field(default_factory=list)

    def describe(self):
        return f"{self.name} of {len(self.corners)}"


@dataclasses.dataclass
class Group(Shape):
    parent: object = None

    def describe(self):
        return super().describe().upper()


@dataclasses.dataclass(frozen=True, order=True, slots=True)
class Corner:
    x: int
    y: int


def test_share_takes_dataclasses():
    corner = Corner(1, 2)
    plain = Group("all", [corner, corner, Corner(0, 5)])
    shared = share(plain)
    assert napi_py.is_sendable(shared)
    assert isinstance(shared, Shape)
    assert shared == plain
    assert shared.describe() == "ALL OF 3"
    assert shared.corners[0] is shared.corners[1]
    assert min(shared.corners) == Corner(0, 5)
    assert share(corner) in SendableSet(shared.corners)
    assert dataclasses.asdict(shared) == dataclasses.asdict(plain)
    with pytest.raises(napi_py.FrozenError):
        shared.corners[0].x = 3


def test_a_shared_dataclass_keeps_its_cycles_and_can_be_pickled():
    plain = Group("all")
    plain.parent = plain
    for shared in share(plain), pickle.loads(pickle.dumps(by_value(share(plain)))):
        assert shared.parent is shared
        assert shared.describe() == "ALL OF 0"


@dataclasses.dataclass
class Sample:
    label: object
    level: float = 0.5


def test_share_checks_every_instance_of_a_dataclass():
    first, odd = Sample("a"), Sample("b")
    shared = napi_py.share([first, Sample([first], 2), first, Sample(True)])
    assert napi_py.ason.dumps(shared) == napi_py.ason.dumps(
        [first, Sample([first], 2), first, Sample(True)]
    )
    assert shared[0] is shared[2] is shared[1].label[0]
    odd.note = "no field"
    with pytest.raises(TypeError, match="'note' is not a field"):
        napi_py.share([first, odd])


def test_share_says_what_in_a_dataclass_it_cannot_take():
    with pytest.raises(FieldTypeError, match=r"complex at \[0\]\.corners\[0\]"):
        share([Shape("a", [1j])])
    shape = Shape("a")
    shape.extra = 1
    with pytest.raises(FieldTypeError, match="'extra' is not a field"):
        share(shape)
