"""Sendable classes and containers as types of the real pydantic."""

import dataclasses
import datetime as dt
import enum
import json
import uuid
from decimal import Decimal
from typing import Annotated, Any, Generic, Literal, NamedTuple, Self, TypeVar, Union

import pytest

import napi_py
from napi_py import (
    ConcurrentMap,
    Sendable,
    SendableArray,
    SendableMap,
    SendableSet,
    ason,
    field,
    freeze,
    share,
    unshare,
)

pydantic = pytest.importorskip("pydantic")
pytestmark = pytest.mark.filterwarnings("error")  # as which pydantic reports a wrong serializer
TypeAdapter, ValidationError, Field = pydantic.TypeAdapter, pydantic.ValidationError, pydantic.Field

T = TypeVar("T")
Nested = Union[int, SendableArray["Nested"]]  # noqa: UP007


class Size(enum.Enum):
    SMALL = "s"


class Place(NamedTuple):
    x: int
    y: float


def order_classes(base, array, mapping, set_, decorate, make_field):
    @decorate
    class Line(base):
        sku: Annotated[str, Field(min_length=2, description="The code")]
        count: Annotated[int, Field(gt=0)] = 1

    @decorate
    class Order(base):
        id: uuid.UUID
        at: dt.datetime
        size: Size
        price: Decimal
        place: Place
        lines: array[Line]
        by_day: mapping[dt.date, array[float]]
        tags: set_[str] = make_field(default_factory=set_)
        note: str | None = None
        extra: Any = None

    return Order


Order = order_classes(Sendable, SendableArray, SendableMap, SendableSet, lambda cls: cls, field)
PlainOrder = order_classes(object, list, dict, set, dataclasses.dataclass, dataclasses.field)
ORDER = {
    "id": str(uuid.UUID(int=7)),
    "at": "2027-01-02T03:04:05+01:00",
    "size": "s",
    "price": "1.50",
    "place": [1, 2],
    "lines": [{"sku": "ab", "count": "2"}, {"sku": "cd"}],
    "by_day": {"2027-01-02": [1, 2.5], "2027-01-03": []},
    "tags": ["US"],
    "extra": {"a": [[], ["DE"], {"b": None}]},
}


def errors_of(annotation, value):
    with pytest.raises(ValidationError) as caught:
        TypeAdapter(annotation).validate_python(value)
    return [(error["loc"], error["type"]) for error in caught.value.errors()]


@pytest.mark.parametrize("from_json", [False, True])
@pytest.mark.parametrize(
    "options",
    [{}, {"exclude_none": True}, {"exclude": {"lines": {"__all__": {"sku"}}, "extra": {"a": {1}}}}],
)
def test_it_reads_and_writes_as_a_dataclass_does(from_json, options):
    outputs = []
    for adapter in map(TypeAdapter, (PlainOrder, Order)):
        order = (
            adapter.validate_json(json.dumps(ORDER))
            if from_json
            else adapter.validate_python(ORDER)
        )
        outputs.append([adapter.dump_json(order, **options), adapter.dump_python(order, **options)])
    assert outputs[0] == outputs[1]
    kinds = order, order.lines, order.by_day, order.tags, order.extra["a"]
    assert list(map(type, kinds)) == [Order, SendableArray, SendableMap, SendableSet, SendableArray]


@pytest.mark.parametrize("mode", ["validation", "serialization"])
def test_its_json_schema_is_that_of_a_dataclass(mode):
    assert TypeAdapter(Order).json_schema(mode=mode) == TypeAdapter(PlainOrder).json_schema(
        mode=mode
    )


def test_its_errors_are_those_of_a_dataclass():
    bad = ORDER | {"lines": [{"sku": "a", "count": 0}, {}], "by_day": {"x": ["y"]}, "tags": 1}
    assert errors_of(Order, bad) == errors_of(PlainOrder, bad)
    assert len(errors_of(Order, bad)) == 6


def test_what_cannot_be_shared_is_a_validation_error():
    assert errors_of(Order, ORDER | {"extra": [1j]}) == [(("extra",), "value_error")]
    assert errors_of(SendableArray, [object()]) == [((), "value_error")]


def test_valid_shared_objects_are_kept_and_others_checked():
    order = TypeAdapter(Order).validate_python(ORDER)
    assert TypeAdapter(Order).validate_python(order) is order
    rows = share({"a": [1.5, 2.0], "b": []})
    assert TypeAdapter(SendableMap[str, SendableArray[float]]).validate_python(rows) is rows
    texts = share(["1"])
    assert (TypeAdapter(SendableArray[int]).validate_python(texts), texts) == ([1], ["1"])
    assert errors_of(SendableArray[int], share([1, "x"])) == [((1,), "int_parsing")]


class Names(SendableArray[str]):
    pass


@pytest.mark.parametrize(
    ("annotation", "text", "bad"),
    [
        (SendableArray, '[1,["a"],{"b":[]}]', 1),
        (ConcurrentMap[int, SendableSet[int]], '{"1":[2]}', {"x": []}),
        (Names, '["a"]', [1]),
        (napi_py.Int8Array, "[-128,127]", [128]),
        (napi_py.BigUint64Array, "[18446744073709551615]", [-1]),
        (napi_py.Float32Array, "[0.5]", ["x"]),
        (napi_py.BitVector, "[1,0]", [2]),
        (napi_py.SendableArrayBuffer, '"ab"', 1),
        (napi_py.PlainObject, '{"a":[1]}', []),
    ],
)
def test_each_container_is_a_type(annotation, text, bad):
    adapter = TypeAdapter(annotation)
    value = adapter.validate_json(text)
    assert type(value) is getattr(annotation, "__origin__", annotation)
    assert adapter.validate_python(value) is value
    assert adapter.dump_json(value) == TypeAdapter(Any).dump_json(value) == text.encode()
    assert adapter.json_schema()["type"] in ("array", "object", "string")
    assert errors_of(annotation, bad)


def test_the_length_of_a_container_can_be_limited():
    array = Annotated[SendableArray[int], Field(max_length=1)]
    assert TypeAdapter(array).json_schema()["maxItems"] == 1
    assert errors_of(array, [1, 2]) == [((), "too_long")]
    assert errors_of(Annotated[SendableMap, Field(min_length=1)], {}) == [((), "too_short")]


@pytest.mark.parametrize("mode", ["validation", "serialization"])
def test_the_limits_of_a_map_or_set_are_in_the_schema_as_for_a_dict_or_set(mode):
    def schema(mapping, items):
        limits = Field(min_length=1, max_length=3)
        text = Annotated[str, limits]
        fields = {
            "a": Annotated[mapping[str, text], limits],
            "b": Annotated[items[text], limits] | None,
        }
        return TypeAdapter(list[pydantic.create_model("Limited", **fields)]).json_schema(mode=mode)

    assert schema(SendableMap, SendableSet) == schema(dict, set)


@pytest.mark.parametrize(
    "options", [{}, {"include": {0: {1, "a"}}}, {"exclude": {"__all__": {0, "b"}}}]
)
def test_containers_of_scalars_are_filtered_as_plain_ones_are(options):
    def dumped(sequence, mapping):
        text = Annotated[str, pydantic.PlainSerializer(str.upper)]
        cases = [(sequence[text], ["x", "y"]), (mapping[str, float], {"a": 1.5, "b": 2.0})]
        for annotation, plain in cases:
            adapter = TypeAdapter(sequence[int | annotation | None])
            value = adapter.validate_python([plain, None, 3])
            yield adapter.dump_json(value, **options), adapter.dump_python(value, **options)

    assert list(dumped(SendableArray, SendableMap)) == list(dumped(list, dict))


class Tree(Sendable):
    children: "SendableArray[Tree]" = field(default_factory=SendableArray)
    twin: Self | None = None
    nested: Nested = 0


def test_a_type_may_hold_itself():
    adapter = TypeAdapter(Tree)
    tree = adapter.validate_python({"children": [{"twin": {"nested": [1, ["2"]]}}]})
    assert (type(twin := tree.children[0].twin), unshare(twin.nested)) == (Tree, [1, [2]])
    assert json.loads(adapter.dump_json(tree)) == unshare(tree)
    assert "Tree" in adapter.json_schema()["$defs"]
    assert errors_of(Tree, {"nested": [["x"]]})
    tree.children.append(tree)
    with pytest.raises(ValueError, match="Circular"):
        adapter.dump_json(tree)


class Page(Sendable, Generic[T]):
    items: SendableArray[T]


class Numbers(Page[int]):
    pass


def test_type_arguments_are_checked():
    both = TypeAdapter(tuple[Page[int], Page[str], Numbers, Page])
    pages = both.validate_python([{"items": ["1"]}] * 4)
    assert [page.items[0] for page in pages] == [1, "1", 1, "1"]
    assert set(both.json_schema()["$defs"]) == {"Page_int_", "Page_str_", "Numbers", "Page"}


class Cat(Sendable):
    kind: Literal["cat"]


class Dog(Sendable):
    kind: Literal["dog"]
    tricks: SendableArray[str] | str = ""


@pytest.mark.parametrize("pet", [Cat | Dog, Annotated[Cat | Dog, Field(discriminator="kind")]])
def test_unions(pet):
    adapter = TypeAdapter(SendableArray[pet])
    text = b'[{"kind":"dog","tricks":["a"]},{"kind":"dog","tricks":"b"},{"kind":"cat"}]'
    pets = adapter.validate_json(text)
    assert (list(map(type, pets)), adapter.dump_json(pets)) == ([Dog, Dog, Cat], text)


NO_ROLES = freeze(share([]))


class User(Sendable):
    __pydantic_config__ = pydantic.ConfigDict(extra="forbid")

    full_name: str = field(alias="fullName")
    roles: SendableArray[str] = NO_ROLES
    letters: int = field(init=False, default=0)

    @pydantic.field_validator("full_name")
    @classmethod
    def strip(cls, name):
        return name.strip()

    def __post_init__(self):
        if not self.full_name:
            raise ValueError("no name")
        self.letters = len(self.full_name)


def test_aliases_defaults_validators_and_configuration():
    user = TypeAdapter(User).validate_python({"fullName": " ada "})
    assert (user.full_name, user.roles is NO_ROLES, user.letters) == ("ada", True, 3)
    for adapter in TypeAdapter(User), TypeAdapter(Any):
        assert list(adapter.dump_python(user, by_alias=True)) == ["fullName", "roles", "letters"]
    assert errors_of(User, {"fullName": " "}) == [((), "value_error")]
    assert errors_of(User, {"fullName": "a", "x": 1}) == [(("x",), "unexpected_keyword_argument")]


def test_a_factory_runs_once_and_only_for_a_missing_field():
    numbers = iter(range(10))

    class Ticket(Sendable):
        number: int = field(default_factory=lambda: next(numbers))

    made = TypeAdapter(list[Ticket]).validate_python([{}, {"number": 7}, {}])
    assert [ticket.number for ticket in made] == [0, 7, 1]
    assert type.__call__(Ticket).number == 2


class Key(Sendable, frozen=True, eq=True):
    n: int = 0
    scale: dataclasses.InitVar[int] = 1

    def __post_init__(self, scale):
        object.__setattr__(self, "n", self.n * scale)


def test_a_frozen_class_is_a_value():
    keys = TypeAdapter(SendableSet[Key]).validate_json('[{"n": 2}, {"n": 1, "scale": 2}, {}]')
    assert keys == {Key(2), Key()}
    with pytest.raises(AttributeError):
        TypeAdapter(Key).validate_python({}).n = 1


def test_shared_objects_inside_a_model():
    class Model(pydantic.BaseModel):
        cat: Cat
        plain: list[str]
        anything: dict[str, Any]

    anything = {"a": [share([(1, 2), {"US"}]), ason.loads('{"b": []}'), Dog("dog", share(["DE"]))]}
    model = Model(cat={"kind": "cat"}, plain=share(["US"]), anything=anything)
    assert json.loads(model.model_dump_json()) == {
        "cat": {"kind": "cat"},
        "plain": ["US"],
        "anything": {"a": [[[1, 2], ["US"]], {"b": []}, {"kind": "dog", "tricks": ["DE"]}]},
    }


def test_what_has_no_form_is_refused_by_name():
    class Bag(SendableArray[int]):
        label: str = ""

    class Broken(Sendable):
        other: "Nowhere"  # noqa: F821

    with pytest.raises(TypeError, match="Bag, which has both fields and items"):
        TypeAdapter(Bag)
    with pytest.raises(NameError, match="Broken names Nowhere"):
        TypeAdapter(Broken).rebuild()
