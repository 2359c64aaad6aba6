from __future__ import annotations

import enum
import sys
import threading
from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NewType, Optional, Self

import pytest

from napi_py import FieldTypeError, Sendable, SendableArray
from napi_py._classes.field_types import (
    FieldType,
    SharedFieldType,
    from_annotation,
    from_descriptor,
)

if TYPE_CHECKING:
    from nowhere import Elsewhere


class Author(Sendable):
    book: Book | None = None
    age: Years = 0
    other: Elsewhere | None = None
    born: ClassVar[Years] = 1815


class Book(Sendable):
    author: Author
    sequel: Self | None = None


Years = int
UserId = NewType("UserId", int)


def holder(annotation):
    return type(Sendable)("Holder", (Sendable,), {"__annotations__": {"x": annotation}})


@pytest.mark.parametrize(
    ("annotation", "taken", "refused"),
    [
        (int, [1, 2**70], [1.0, True, None, "1"]),
        (float, [1.5], [True, None, "1"]),
        (int | float, [1, 1.0, 2**70], ["1"]),
        (str, ["é"], [None, 1, 2**70]),
        (bool, [True], [0, None]),
        (Optional[str], [None, "a"], [1]),  # noqa: UP045
        (Literal["a", 1], ["a", 1], [1.5]),
        (Annotated[int, "note"], [1], ["a"]),
        (UserId, [1], ["a"]),
        (Any, [None, 1, 1.0, "a", Book], []),
        (Hashable, [1, "a"], []),
        ("Book | str", ["a"], [1, None]),
    ],
    ids=str,
)
def test_what_an_annotation_takes(annotation, taken, refused):
    cls = holder(annotation)
    for value in taken:
        assert (cls(value).x, type(cls(value).x)) == (value, type(value))
    for value in refused:
        with pytest.raises(FieldTypeError):
            cls(value)


def test_a_float_field_turns_an_int_into_a_float():
    assert repr(holder(float)(3).x) == "3.0"


def test_an_integral_double_from_c_reads_as_int(native):
    instance = holder(int)(0)
    native.write(instance, "x", 3.0)
    assert repr(instance.x) == "3"


@pytest.mark.parametrize(
    ("annotation", "verdicts"),
    [
        (Author, [True, False, False]),
        (Author | Book, [True, True, False]),
        (Sendable, [True, True, True]),
        (SendableArray[int], [False, False, True]),
    ],
)
def test_a_class_annotation_checks_the_class(annotation, verdicts):
    cls = holder(annotation)
    for value, taken in zip([Author(), Book(Author()), SendableArray()], verdicts, strict=True):
        if taken:
            assert type(cls(value).x) is type(value)
        else:
            with pytest.raises(FieldTypeError):
                cls(value)


def test_classes_may_name_each_other_and_later_aliases():
    author = Author()
    author.book = Book(author, Book(author))
    assert author.book.sequel.author == author
    assert Author.born == 1815
    with pytest.raises(FieldTypeError, match=r"takes Book \| None, not Author"):
        author.book = author
    with pytest.raises(FieldTypeError, match="takes int, not str"):
        author.age = "old"


def test_a_name_that_never_appears_takes_any_sendable():
    assert Author(other="anything").other == "anything"


def test_local_classes_may_name_each_other_even_when_used_early():
    class Egg(Sendable):
        hen: Hen | None = None

    egg = Egg()

    class Hen(Sendable):
        egg: Egg

    egg.hen = Hen(egg)
    with pytest.raises(FieldTypeError):
        egg.hen = egg


def test_threads_may_complete_a_waiting_class_at_once():
    class Pair(Sendable):
        size: Size = 1

    Size = int
    together = threading.Barrier(4)

    def first_use(_):
        together.wait()
        return type(SendableArray([Pair()])[0])

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(first_use, range(4))) == {Pair}


def test_a_subclass_of_a_waiting_class_waits_too():
    class Base(Sendable):
        size: Size = 1

    class Derived(Base):
        colour: Colour | None = None

    Size = int

    class Colour(enum.Enum):
        RED = 1

    assert Derived(2).size == 2
    with pytest.raises(FieldTypeError, match=r"Derived\.size takes int"):
        Derived("big")


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are lazy from 3.14")
def test_lazy_annotations(run_python):
    output = run_python("""
        from typing import ClassVar
        from napi_py import FieldTypeError, Sendable

        type Link = Node | Leaf | None

        class Node[T](Sendable):
            count: ClassVar[int] = 0
            value: T
            left: Node[T] | Leaf | None = None
            right: Link = None

        class Leaf(Sendable):
            pass

        print(Node(1, Node("a"), Leaf()), Node.count)
        for name in ("left", "right"):
            try:
                Node(1, **{name: 1})
            except FieldTypeError as error:
                print(str(error).partition(";")[0])
    """)
    assert output.splitlines() == [
        "Node(value=1, left=Node(value='a', left=None, right=None), right=Leaf()) 0",
        "Node.left takes Node | Leaf | None, not int",
        "Node.right takes Node | Leaf | None, not int",
    ]


def test_a_descriptor_declares_its_mask_or_has_it_inferred():
    assert from_descriptor(SharedFieldType.STRING, lambda: 1) == FieldType(SharedFieldType.STRING)
    assert from_descriptor(None, lambda: 1) == FieldType(SharedFieldType.NUMBER)
    assert from_descriptor(from_annotation(int), lambda: 2) == from_annotation(int)
    with pytest.raises(ValueError, match="256"):
        from_descriptor(256, lambda: 1)
