"""What a Sendable class declares: fields and statics, and the descriptors that stand for them."""

from __future__ import annotations

import enum
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, overload

from .. import _native
from .._core import errors
from .field_types import ANY, FieldType, SharedFieldType

if TYPE_CHECKING:
    from .annotations import Scope


class Missing(enum.Enum):
    MISSING = enum.auto()


MISSING = Missing.MISSING

_T = TypeVar("_T")


class Declaration(NamedTuple):
    """A field or a static."""

    name: str = ""
    annotation: object = Any
    #: Evaluates quoted annotations. None for a member of a class that Python did not declare.
    scope: Scope | None = None
    default: object = MISSING
    default_factory: Callable[[], object] | None = None
    init: bool = True
    repr: bool = True
    kw_only: bool | None = None
    #: Whether `eq=` and `order=` look at it.
    compare: bool = True
    #: Its key in JSON, if that is not its name.
    alias: str | None = None
    #: Its names in snapshots that earlier versions of the class made.
    renamed_from: tuple[str, ...] = ()
    metadata: Mapping[Any, Any] | None = None
    #: An `InitVar`, which the constructor only hands to `__post_init__`.
    is_init_only: bool = False
    type: FieldType = ANY
    #: The field's type in words, for error messages.
    expected: str = ""

    @property
    def required(self) -> bool:
        return self.init and self.default is MISSING and self.default_factory is None

    @property
    def json_key(self) -> str:
        return self.name if self.alias is None else self.alias

    def descriptor(self) -> _native.Field:
        return _native.Field(
            self.name,
            self.expected,
            factory=self.default_factory,
            has_default=self.default is not MISSING,
            init=self.init,
            optional=self.type.takes_undefined,
            immediate=self.type.is_immediate,
            textual=SharedFieldType.STRING in self.type.mask,
            member=any(str(brand).partition(":")[0] == "enum" for brand in self.type.classes),
            compare=self.compare,
            alias=self.alias,
        )


@overload
def field(
    *,
    default: _T,
    init: bool = True,
    repr: bool = True,
    kw_only: bool | None = None,
    compare: bool = True,
    metadata: Mapping[Any, Any] | None = None,
    alias: str | None = None,
    renamed_from: str | Iterable[str] = (),
) -> _T: ...
@overload
def field(
    *,
    default_factory: Callable[[], _T],
    init: bool = True,
    repr: bool = True,
    kw_only: bool | None = None,
    compare: bool = True,
    metadata: Mapping[Any, Any] | None = None,
    alias: str | None = None,
    renamed_from: str | Iterable[str] = (),
) -> _T: ...
@overload
def field(
    *,
    init: bool = True,
    repr: bool = True,
    kw_only: bool | None = None,
    compare: bool = True,
    metadata: Mapping[Any, Any] | None = None,
    alias: str | None = None,
    renamed_from: str | Iterable[str] = (),
) -> Any: ...
def field(
    *,
    default: Any = MISSING,
    default_factory: Callable[[], Any] | None = None,
    init: bool = True,
    repr: bool = True,
    kw_only: bool | None = None,
    compare: bool = True,
    metadata: Mapping[Any, Any] | None = None,
    alias: str | None = None,
    renamed_from: str | Iterable[str] = (),
) -> Any:
    """Options for one field of a `Sendable`, with the meanings that `dataclasses.field` has.

    `alias` is the field's key in JSON, and a second keyword for it in the constructor.
    `renamed_from` gives the name, or the names, under which older snapshots hold the field.
    The factory of a `ClassVar` runs once per process.
    """
    former = (renamed_from,) if isinstance(renamed_from, str) else tuple(renamed_from)
    for name in former if alias is None else (*former, alias):
        if not isinstance(name, str):
            raise TypeError(f"alias and renamed_from take str, not {type(name).__name__}")
    if default is not MISSING and default_factory is not None:
        raise ValueError("a field cannot have both a default and a default_factory")
    if default_factory is not None and not callable(default_factory):
        raise TypeError(f"default_factory must be callable, not {type(default_factory).__name__}")
    return Declaration(
        default=default,
        default_factory=default_factory,
        init=init,
        repr=repr,
        kw_only=kw_only,
        compare=compare,
        metadata=metadata,
        alias=alias,
        renamed_from=former,
    )


def as_declaration(value: Any) -> Declaration | None:
    """What `field` gave, or the same for what `dataclasses.field` gave; or else None."""
    dataclasses = sys.modules.get("dataclasses")
    if dataclasses is None or not isinstance(value, dataclasses.Field):
        return value if isinstance(value, Declaration) else None
    names = ("default", "default_factory", "init", "repr", "kw_only", "compare", "metadata")
    given = {name: getattr(value, name) for name in names}
    declared: Declaration = field(
        **{k: v for k, v in given.items() if v is not dataclasses.MISSING}
    )
    return declared


class Static(_native.StaticReader):
    """A property of a shared class, read through the Python class or its instances."""

    def __init__(self, owner: type, name: str, expected: str, member: Any = None, /) -> None:
        """`member` is the instances' own descriptor, where a native class has one name for both."""
        self._expected = expected

    def __set__(self, instance: object, value: object) -> None:
        if not isinstance(self._member, _native.Field):
            owner = self._owner.__name__
            raise errors.LayoutError(f"{self._name} is static; assign to {owner}.{self._name}")
        self._member.__set__(instance, value)

    def assign(self, value: object) -> None:
        try:
            _native.set_property(self._owner, self._name, value)
        except errors.FieldTypeError as error:
            errors.name_field(error, self._owner.__name__, self._name, self._expected, value)
            raise
