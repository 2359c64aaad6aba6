import abc
import dataclasses
import inspect
import sys
from typing import ClassVar, Generic, TypeVar

import pytest

from napi_py import (
    Error,
    FieldTypeError,
    FrozenError,
    LayoutError,
    Sendable,
    SendableArray,
    field,
    freeze,
    same,
)


class Account(Sendable):
    owner: str
    balance: int = 0
    parent: "Account | None" = None

    def deposit(self, amount):
        self.balance += amount

    @property
    def in_credit(self):
        return self.balance > 0


class Savings(Account):
    rate: float = 0.5


def test_arguments_go_by_position_keyword_or_default():
    parent = Account("bob")
    account = Account("ada", parent=parent)
    assert (account.owner, account.balance, account.parent) == ("ada", 0, parent)
    assert Account(**{"bal" + "ance".lower(): 2, "owner": "x"}).balance == 2


@pytest.mark.parametrize(
    ("args", "keywords", "message"),
    [
        ((), {}, "missing required argument 'owner'"),
        (("a", 1, None, 2), {}, r"at most 3 positional arguments \(4 given\)"),
        (("a",), {"owner": "b"}, "multiple values for argument 'owner'"),
        (("a",), {"colour": "b"}, "unexpected keyword argument 'colour'"),
    ],
)
def test_bad_arguments_are_named(args, keywords, message):
    with pytest.raises(TypeError, match=rf"Account\(\) .*{message}"):
        Account(*args, **keywords)


def test_methods_and_properties_work_on_the_shared_state():
    child = Account("ada", parent=Account("bob"))
    child.parent.deposit(3)
    assert (child.parent.balance, child.parent.in_credit) == (3, True)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("owner", None, "Account.owner takes str, not None"),
        ("balance", 1.5, "Account.balance takes int, not float"),
        ("balance", 1.0, "Account.balance takes int, not float"),
        ("balance", "1", "Account.balance takes int, not str"),
        ("parent", "x", r"Account.parent takes Account \| None, not str"),
        ("parent", [], r"Account.parent takes Account \| None, not list.*share"),
    ],
)
def test_a_wrong_type_is_refused_and_changes_nothing(name, value, message):
    account = Account("ada", 7)
    with pytest.raises(FieldTypeError, match=message) as caught:
        setattr(account, name, value)
    assert isinstance(caught.value, TypeError)
    assert isinstance(caught.value, Error)
    assert (account.owner, account.balance, account.parent) == ("ada", 7, None)
    with pytest.raises(FieldTypeError, match=message):
        Account(**{"owner": "ada", name: value})


def test_the_layout_is_fixed():
    account = Account("ada")
    with pytest.raises(AttributeError, match="colour"):
        account.colour = "red"
    with pytest.raises(LayoutError, match=r"Account\.owner"):
        del account.owner
    with pytest.raises(LayoutError, match="is a field"):
        Account.balance = 3


def test_instances_compare_and_hash_by_identity():
    account = Account("ada")
    read_back = Account("x", parent=account).parent
    assert read_back is account
    assert read_back == account
    assert not read_back != account  # noqa: SIM202
    assert {account: 1}[read_back] == 1
    assert account != Account("ada")


def test_a_subclass_adds_fields_and_keeps_its_class_in_the_heap():
    savings = Savings("ada", 1, None, 2.0)
    read = Account("bob", parent=savings).parent
    assert type(read) is Savings
    assert isinstance(read, Account)
    assert (read.owner, read.rate) == ("ada", 2.0)


def test_a_subclass_changes_a_default_with_or_without_an_annotation():
    class Rich(Account):
        balance: int = 100

    class Richer(Rich):
        balance = 200

    account = Richer("ada")
    assert (Account("a").balance, Rich("a").balance, account.balance) == (0, 100, 200)
    account.balance = 1
    assert Account("x", parent=account).parent.balance == 1


def test_a_factory_runs_for_each_instance_that_needs_it():
    class Team(Sendable):
        members: SendableArray[str] = field(default_factory=SendableArray)

    first, second = Team(), Team()
    first.members.append("ada")
    assert (len(first.members), len(second.members)) == (1, 0)
    assert same(Team(first.members).members, first.members)


def test_field_options():
    class Job(Sendable):
        name: str = "job"
        token: str = field(kw_only=True, repr=False)
        size: int = field(init=False)
        _: dataclasses.KW_ONLY
        tries: int = 3

        def __post_init__(self):
            assert not hasattr(self, "size")
            self.size = len(self.name)

    assert repr(Job("four", token="t")) == "Job(name='four', size=4, tries=3)"
    assert str(inspect.signature(Job)) == "(name: str = 'job', *, token: str, tries: int = 3)"
    with pytest.raises(TypeError, match="unexpected keyword argument 'size'"):
        Job(token="t", size=1)


def test_a_signature_shows_a_factory_as_dataclasses_do():
    class Page(Sendable):
        links: object = field(default_factory=SendableArray)

    assert str(inspect.signature(Page)) == "(links: object = <factory>)"


def test_replace_constructs_a_changed_copy():
    class Word(Sendable):
        text: str
        tags: SendableArray = field(default_factory=SendableArray)
        size: int = field(init=False)

        def __post_init__(self):
            self.size = len(self.text)

    class Row(SendableArray):
        label: str = ""

    word = Word("one")
    other = word.__replace__(text="three")
    assert (word.text, other.text, other.size) == ("one", "three", 5)
    assert same(other.tags, word.tags)
    with pytest.raises(TypeError, match="unexpected keyword argument 'size'"):
        word.__replace__(size=1)
    with pytest.raises(TypeError, match="more than its fields"):
        Row([1]).__replace__(label="x")


@pytest.mark.parametrize("count", [1, 16, 17, 200])
def test_any_number_of_fields_is_set_by_position_or_by_keyword_in_any_order(count):
    values = {f"field{i}": i for i in range(count)}
    wide = type(Sendable)("Wide", (Sendable,), {"__annotations__": dict.fromkeys(values, int)})
    first, *rest = values.items()
    for record in (
        wide(*values.values()),
        wide(**values),
        wide(**dict(reversed(values.items()))),
        wide(first[1], **{sys.intern(name): value for name, value in rest}),
    ):
        for name, value in values.items():
            assert getattr(record, sys.intern(name)) == value
    with pytest.raises(TypeError, match="unexpected keyword argument 'more'"):
        wide(*values.values(), more=1)
    with pytest.raises(FieldTypeError, match=rf"Wide\.field{count - 1} takes int, not str"):
        wide(*range(count - 1), "text")


def test_a_warm_field_still_checks_what_it_is_given():
    class Mixed(Sendable):
        count: int = 0
        size: float = 0.0
        flag: bool = False

    mixed = Mixed()
    for _ in range(3):
        mixed.count, mixed.size, mixed.flag = -(2**30) + 1, 2, True
        for name, value in [("count", 1.0), ("count", True), ("size", None), ("flag", 1)]:
            with pytest.raises(FieldTypeError, match=name):
                setattr(mixed, name, value)
        assert repr(mixed) == "Mixed(count=-1073741823, size=2.0, flag=True)"
    freeze(mixed)
    for name, value in [("count", 1), ("size", 1.0), ("flag", False)]:
        with pytest.raises(FrozenError, match=name):
            setattr(mixed, name, value)


def test_a_proxy_whose_class_was_changed_is_not_reused_as_the_old_one():
    class First(Sendable):
        size: int = 1

    class Second(Sendable):
        size: int = 2

    for _ in range(10):
        proxies = [First() for _ in range(10)]
        proxies[0].__class__ = Second
        del proxies
        assert [(type(p), p.size) for p in (First(), Second())] == [(First, 1), (Second, 2)]


def test_a_class_can_be_keyword_only():
    class Options(Sendable, kw_only=True):
        depth: int = 1
        name: str

    assert Options(name="x").depth == 1
    with pytest.raises(TypeError, match="positional"):
        Options(2, name="x")


def test_a_class_may_have_its_own_init():
    class Square(Sendable):
        side: float
        area: float
        tags: SendableArray = field(default_factory=SendableArray)
        unit: str = "m"

        def __init__(self, side):
            super().__init__(side)
            self.area = side * side

    assert repr(Square(2.0)) == "Square(side=2.0, area=4.0, tags=SendableArray([]), unit='m')"


def test_a_wide_class():
    names = [f"f{i}" for i in range(40)]
    wide = type(Sendable)("Wide", (Sendable,), {"__annotations__": dict.fromkeys(names, int)})
    instance = wide(*range(40))
    assert [getattr(instance, name) for name in names] == list(range(40))


def test_match():
    match Savings("ada", 5):
        case Account("bob"):
            found = None
        case Savings(owner, balance, rate=0.5):
            found = (owner, balance)
    assert found == ("ada", 5)


def test_repr_stops_at_a_cycle():
    account = Account("ada")
    account.parent = account
    assert repr(account) == "Account(owner='ada', balance=0, parent=...)"


@pytest.mark.keeps_objects({"SendableArray": 1})  # a static
def test_statics_live_on_the_shared_class(native):
    class Counter(Sendable):
        total: ClassVar[int] = 0
        log: ClassVar[SendableArray] = field(default_factory=SendableArray)
        step: int = 1

    class Sub(Counter):
        pass

    Counter.total += 3
    with pytest.raises(LayoutError, match=r"assign to Counter\.total"):
        Sub.total += 1
    Counter.log.append(1)
    assert (Counter.total, Sub().total, native.read(Counter, "total")) == (3, 3, 3)
    assert list(Sub.log) == [1]
    with pytest.raises(FieldTypeError, match=r"Counter\.total takes int, not str"):
        Counter.total = "x"
    with pytest.raises(FieldTypeError, match=r"Counter\.total takes int, not float"):
        Counter.total = 1.0
    with pytest.raises(AttributeError, match=r"Counter\.total"):
        Counter().total = 1


def test_statics_may_have_the_names_of_a_functions_properties():
    class Named(Sendable):
        name: ClassVar[str] = "mine"
        length: ClassVar[int] = 5

    Named.length += 1
    assert (Named.name, Named.length) == ("mine", 6)


def test_abstract_and_generic_classes():
    T = TypeVar("T")

    class Shape(Sendable, abc.ABC, Generic[T]):
        tag: T

        @abc.abstractmethod
        def area(self): ...

    class Dot(Shape[str]):
        def area(self):
            return 0

    assert Dot("x").area() == 0
    with pytest.raises(TypeError, match=r"abstract class Shape.*area"):
        Shape("x")


def test_a_mixin_cannot_hide_state_in_a_proxy():
    class Greeter:
        def greet(self):
            return f"hi {self.name}"

    class Person(Sendable, Greeter):
        name: str

    person = Person("ada")
    person.name = "bob"
    assert SendableArray([person])[0].greet() == "hi bob"
    with pytest.raises(AttributeError, match="no field 'age'"):
        person.age = 3


def test_a_class_can_extend_an_array():
    class Stack(Sendable, SendableArray):
        name: str = "stack"

    class Holder(Sendable):
        stack: Stack

    stack = Stack("mine")
    stack.append(1)
    read = Holder(stack).stack
    assert (type(read), read.name, list(read)) == (Stack, "mine", [1])
    with pytest.raises(FieldTypeError):
        Holder(SendableArray())


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("a: int = 0\n b: int", r"Bad\.b has no default but follows a"),
        ("a: list[int]", r"Bad\.a: a list is not sendable; declare SendableArray"),
        ("a: object = []", r"default of Bad\.a is a list"),
        ("a: ClassVar[object] = {}", r"default of Bad\.a is a dict"),
        ("a: int = 'x'", r"Bad\.a takes int, not str"),
        ("a: object = SendableArray()", "default_factory"),
        ("a = field(default=1)", "no type annotation"),
        ("__slots__ = ('a',)", "__slots__"),
        ("def __del__(self): pass", "__del__"),
    ],
)
def test_a_bad_class_is_refused_by_name(body, message):
    with pytest.raises((TypeError, ValueError), match=message):
        exec(f"class Bad(Sendable):\n {body}", dict(globals()))


def test_a_class_has_one_shared_parent():
    class Other(Sendable):
        pass

    with pytest.raises(TypeError, match="both Account and Other"):

        class Both(Account, Other):
            pass


def test_misuse_of_the_machinery_raises():
    with pytest.raises(TypeError):
        Sendable()
    with pytest.raises(TypeError):
        object.__new__(Account)
    with pytest.raises(TypeError):
        Account.owner.__get__(object())
    with pytest.raises(AttributeError):
        Account.owner.__get__(SendableArray())


def test_a_value_that_was_read_never_changes():
    class Row(Sendable):
        x: float
        n: int
        s: str

    rows = [(i + 0.5, 1000 + i * 2**26, "abcdefghijklmnopqrstuvwxyz"[i:]) for i in range(27)]
    row, kept, seen = Row(0.0, 0, ""), [], []
    for row.x, row.n, row.s in rows:
        seen.append((hash(row.x), hash(row.n), hash(row.s)))
        kept.append((row.x, row.n, sys.intern(row.s)))
    assert kept == rows
    assert seen == [tuple(map(hash, values)) for values in rows]
    for row.x, row.n, row.s in rows:
        seen.remove((hash(row.x), hash(row.n), hash(row.s)))
    assert seen == []


def test_a_descriptor_put_over_a_field_takes_effect_however_hot_the_field_is():
    class Gauge(Sendable):
        level: int = 1

        def double(self):
            return 2 * self.level

    gauge, plain = Gauge(), Gauge.level
    assert sum(gauge.double() for _ in range(70_000)) == 140_000
    Gauge.level = property(lambda self: 5)
    assert sum(gauge.double() for _ in range(70_000)) == 700_000
    with pytest.raises(AttributeError):
        gauge.level = 2
    Gauge.level = plain
    assert gauge.level == 1


def test_attribute_hooks():
    class Logged(Sendable):
        size: int = 0

        def __setattr__(self, name, value):
            super().__setattr__(name, abs(value))

        def __getattr__(self, name):
            return name

    logged = Logged()
    logged.size = -3
    assert {(logged.size, logged.other) for _ in range(200)} == {(3, "other")}


def test_not_equal_follows_a_classes_own_eq_for_any_other_side():
    class Code(Sendable):
        number: int

        def __eq__(self, other):
            return self.number == other

    assert (Code(1) != 1, Code(1) != 2) == (False, True)


def test_a_refused_class_is_freed(run_python):
    source = """
        import contextlib, gc
        from napi_py import Sendable

        with contextlib.suppress(TypeError):
            class Bad(Sendable):
                count: int = "none"
        gc.collect()
        print([cls for cls in Sendable.__subclasses__() if cls.__name__ == "Bad"])
    """
    assert run_python(source) == "[]\n"


@pytest.mark.keeps_objects({"Stats": 1})  # the frozen default
def test_a_mutable_sendable_is_no_default_until_it_is_frozen():
    class Stats(Sendable):
        hits: int = 0

    def define(default):
        class Page(Sendable):
            stats: Stats = default

        return Page

    for default in Stats(), field(default=Stats()):
        with pytest.raises(ValueError, match=r"share the Stats .* Page\.stats; .*default_factory"):
            define(default)
    assert define(freeze(Stats(2)))().stats.hits == 2
