"""Turns an annotation into the core's schema for typed parsing."""

from __future__ import annotations

import contextlib
import enum
import functools
import inspect
import types
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import napi_py

from .. import _native
from .._classes import definition
from .._classes.annotations import UndefinedName
from .._classes.declarations import MISSING, Declaration
from .._classes.field_types import unwrap
from .._graph import codecs as _codecs

_MOST_CACHED = 1024


class _Kind(enum.IntEnum):
    """The core's `ark_ason_type_kind`."""

    ANY = 0
    NULL = enum.auto()
    BOOLEAN = enum.auto()
    INTEGER = enum.auto()
    DOUBLE = enum.auto()
    STRING = enum.auto()
    ARRAY = enum.auto()
    SET = enum.auto()
    TUPLE = enum.auto()
    FIXED_TUPLE = enum.auto()
    MAP = enum.auto()
    CONCURRENT_MAP = enum.auto()
    OBJECT = enum.auto()
    RECORD = enum.auto()
    UNION = enum.auto()
    TAGGED = enum.auto()


class _Fallback(enum.IntEnum):
    """The core's `ark_ason_fallback`."""

    DEFAULT = 0
    UNDEFINED = enum.auto()
    EMPTY_ARRAY = enum.auto()
    EMPTY_MAP = enum.auto()
    EMPTY_SET = enum.auto()
    HOOK = enum.auto()


class _Format(enum.IntEnum):
    """The core's `ark_ason_format`."""

    NONE = 0
    NUMERAL = enum.auto()
    DATE = enum.auto()
    DATETIME = enum.auto()
    UUID = enum.auto()
    BASE64 = enum.auto()


class _Member(NamedTuple):
    type: int
    fallback: _Fallback = _Fallback.DEFAULT
    hook: int = 0


class _Type(NamedTuple):
    """The core's `ark_ason_type`."""

    kind: _Kind
    name: str
    members: tuple[_Member, ...] = ()
    value: object = None
    choices: napi_py.SendableMap[Any, Any] | None = None
    hook: int = 0
    format: _Format = _Format.NONE


class _Context(NamedTuple):
    """What the names and the type variables in an annotation stand for."""

    evaluate: Callable[[str], object]
    #: Each variable's types, already compiled.
    variables: dict[object, tuple[int, ...]]


_PRIMITIVES: dict[object, _Type] = {
    types.NoneType: _Type(_Kind.NULL, "null"),
    bool: _Type(_Kind.BOOLEAN, "bool"),
    int: _Type(_Kind.INTEGER, "int"),
    float: _Type(_Kind.DOUBLE, "float"),
    str: _Type(_Kind.STRING, "str"),
}
_CONTAINERS: dict[type, _Kind] = {
    napi_py.SendableArray: _Kind.ARRAY,
    napi_py.SendableMap: _Kind.MAP,
    napi_py.SendableSet: _Kind.SET,
    napi_py.ConcurrentMap: _Kind.CONCURRENT_MAP,
}
_EMPTY: dict[object, _Fallback] = {
    napi_py.SendableArray: _Fallback.EMPTY_ARRAY,
    napi_py.SendableMap: _Fallback.EMPTY_MAP,
    napi_py.SendableSet: _Fallback.EMPTY_SET,
}
#: By brand. The core reads the usual spellings of these, and leaves the others to a hook.
_FORMATS = {
    "decimal": _Format.NUMERAL,
    "date": _Format.DATE,
    "date:datetime": _Format.DATETIME,
    "uuid": _Format.UUID,
}
_TWINS: dict[type, str] = {list: "SendableArray", dict: "SendableMap", set: "SendableSet"}
_ANYTHING = _Type(_Kind.ANY, "anything")


def compile_schema(annotation: object, cache: dict[object, object]) -> object:
    """A capsule of the schema, and the functions that its hooks stand for."""
    compiler = _Compiler()
    found = compiler.compile(annotation, _Context(_refuse_quotes, {}))
    compiler.find_tags()
    compiler.types[0] = compiler.types[found]
    schema = _native.ason_schema(tuple(compiler.types)), tuple(compiler.hooks)
    if len(cache) >= _MOST_CACHED:
        cache.clear()
    with contextlib.suppress(TypeError):  # `Annotated` may hold what is not hashable
        cache[annotation] = schema
    return schema


def _refuse_quotes(source: str) -> object:
    raise TypeError(f"type= cannot look up the quoted name {source!r}; pass the type itself")


def _alternatives(annotation: object, context: _Context) -> Iterator[Any]:
    """As `union_members`, but literals and bound type variables stay as they are."""
    pending, seen = [annotation], []
    while pending:
        item = pending.pop()
        if item in seen:
            continue
        seen.append(item)
        stays = typing.get_origin(item) is typing.Literal or _is_bound(item, context)
        inner = None if stays else unwrap(item, context.evaluate)
        if inner is None:
            yield item
        else:
            pending.extend(reversed(inner))


def _is_bound(item: object, context: _Context) -> bool:
    return isinstance(item, typing.TypeVar) and item in context.variables


def _post_init(instance: Any) -> object:
    _native.run_post_init(instance)
    return instance


class _Compiler:
    def __init__(self) -> None:
        #: The first is for the document.
        self.types: list[_Type] = [_ANYTHING]
        self.hooks: list[Callable[[Any], object]] = []
        #: Types may contain themselves, so each has its index before it has its members.
        self._indices: dict[object, int] = {}
        #: The JSON keys of each record's fields.
        self._keys: dict[object, list[str]] = {}

    def compile(self, annotation: object, context: _Context) -> int:
        return self._union(self._choices_for(annotation, context))

    def _once(self, key: object, outline: _Type, finish: Callable[[_Type], _Type]) -> int:
        if key not in self._indices:
            self._indices[key] = index = len(self.types)
            self.types.append(outline)
            self.types[index] = finish(outline)
        return self._indices[key]

    def _plain(self, described: _Type) -> int:
        return self._once(described, described, lambda same: same)

    def _hook(self, function: Callable[[Any], object]) -> int:
        self.hooks.append(function)
        return len(self.hooks)

    def _choices_for(self, annotation: object, context: _Context) -> tuple[int, ...]:
        """The types that make up an annotation, none of which is a union."""
        found: list[int] = []
        literals: list[object] = []
        for item in _alternatives(annotation, context):
            if typing.get_origin(item) is typing.Literal:
                literals += typing.get_args(item)
            elif _is_bound(item, context):
                found += context.variables[item]
            else:
                found += self._class(item, context)
        if self._plain(_ANYTHING) in found:
            return (self._plain(_ANYTHING),)
        # `str` makes the literal strings beside it redundant.
        literals = [v for v in literals if self._indices.get(_PRIMITIVES.get(type(v))) not in found]
        name = " | ".join(map(repr, literals))
        found += self._constants(name, literals, None)
        return tuple(dict.fromkeys(found))

    def _union(self, found: tuple[int, ...]) -> int:
        records = [index for index in found if self.types[index].kind == _Kind.RECORD]
        if len(records) > 1:
            others = [index for index in found if index not in records]
            found = (self._one_of(_Kind.TAGGED, records), *others)
        return found[0] if len(found) == 1 else self._one_of(_Kind.UNION, found)

    def _one_of(self, kind: _Kind, found: Sequence[int]) -> int:
        name = " | ".join(dict.fromkeys(self.types[index].name for index in found))
        return self._plain(_Type(kind, name, tuple(map(_Member, found))))

    def find_tags(self) -> None:
        """It comes last, since a record may contain a union that it is a member of."""
        for index, union in enumerate(self.types):
            if union.kind == _Kind.TAGGED:
                self.types[index] = self._tagged(union)

    def _tagged(self, union: _Type) -> _Type:
        records = [self.types[member.type] for member in union.members]
        fields = [dict(zip(self._keys[r.value], r.members, strict=True)) for r in records]
        for key in fields[0]:
            tags = [self._tags(each[key].type) if key in each else [] for each in fields]
            positions = {tag: position for position, own in enumerate(tags) for tag in own}
            if all(tags) and len(positions) == sum(map(len, tags)):
                name = f"{union.name} (by the tag {' | '.join(map(repr, positions))})"
                return union._replace(name=name, value=key, choices=napi_py.SendableMap(positions))
        raise TypeError(
            f"{union.name} is ambiguous: give each class a field with the same key and a Literal "
            'of its own, such as kind: Literal["cat"]'
        )

    def _tags(self, index: int) -> list[object]:
        """All that a type takes, if that is a few strings and integers. Otherwise nothing."""
        described = self.types[index]
        if described.kind == _Kind.UNION:
            parts = [self._tags(member.type) for member in described.members]
            return [tag for part in parts for tag in part] if all(parts) else []
        is_literal = described.kind in (_Kind.STRING, _Kind.INTEGER) and not described.hook
        return list(described.choices or ()) if is_literal else []

    def _class(self, item: Any, context: _Context) -> Iterable[int]:
        cls, arguments = typing.get_origin(item) or item, typing.get_args(item)
        if cls in (Any, object):
            return [self._plain(_ANYTHING)]
        if not isinstance(cls, type):
            raise TypeError(f"{item!r} is not a type that can be parsed from JSON")
        if cls in _PRIMITIVES:
            return [self._plain(_PRIMITIVES[cls])]
        if cls is bytes:
            return [self._plain(_Type(_Kind.STRING, "bytes", format=_Format.BASE64))]
        if isinstance(cls, UndefinedName):
            raise TypeError(f"the name {cls.__name__} is not defined in the class's module")
        if cls is napi_py.PlainObject:
            return [self._plain(_Type(_Kind.OBJECT, "object"))]
        if issubclass(cls, enum.Enum) and cls.__members__:
            return self._constants(cls.__name__, list(cls.__members__.values()), cls)
        if definition.schema_of(cls) is not None:
            bound = tuple(self._choices_for(argument, context) for argument in arguments)
            finish = functools.partial(self._record, cls, bound)
            return [self._once((cls, bound), _Type(_Kind.RECORD, cls.__name__), finish)]
        if issubclass(cls, tuple) and hasattr(cls, "_fields"):
            finish = functools.partial(self._named_tuple, cls)
            return [self._once(cls, _Type(_Kind.FIXED_TUPLE, cls.__name__), finish)]
        if cls in _CONTAINERS or cls is tuple:
            return [self._container(cls, item, context)]
        return self._coded(cls)

    def _container(self, cls: type, item: Any, context: _Context) -> int:
        arguments = typing.get_args(item)
        is_map = issubclass(cls, Mapping)
        if cls is not tuple:
            kind, unstated = _CONTAINERS[cls], (str, Any) if is_map else (Any,)
            arguments = arguments or unstated
            if len(arguments) != len(unstated):
                raise TypeError(f"{item!r} has the wrong number of type arguments")
        elif item in (tuple, typing.Tuple) or arguments[1:] == (...,):  # noqa: UP006
            kind, arguments = _Kind.TUPLE, arguments[:1] or (Any,)
        else:
            kind = _Kind.FIXED_TUPLE

        def finish(outline: _Type) -> _Type:
            members = tuple(_Member(self.compile(argument, context)) for argument in arguments)
            return outline._replace(members=members)

        # An alias may contain itself. Two classes with one name give one repr, so add the ids.
        key = (
            repr(item),
            *map(id, _classes_in(item)),
            context.evaluate,
            *context.variables.items(),
        )
        return self._once(key, _Type(kind, "object" if is_map else "array"), finish)

    def _named_tuple(self, cls: Any, outline: _Type) -> _Type:
        hints = typing.get_type_hints(cls)
        context = _Context(_refuse_quotes, {})
        members = [_Member(self.compile(hints.get(name, Any), context)) for name in cls._fields]
        tag = _codecs.codec_of(cls)
        return outline._replace(members=tuple(members), value=tag and tag[0])

    def _constants(self, name: str, values: list[Any], cls: type | None) -> list[int]:
        """One type for each sort of JSON value among some literals, or the members of an enum."""
        by_sort: dict[type, dict[object, object]] = {}
        for value in values:
            plain = _codecs.plain_form(value) if isinstance(value, enum.Enum) else value
            if type(plain) not in _PRIMITIVES:
                raise TypeError(f"{value!r} cannot be parsed from JSON: it is no string or number")
            by_sort.setdefault(type(plain), {})[plain] = value

        def finish(choices: dict[object, object], outline: _Type) -> _Type:
            # The class itself knows the combinations of flags, and its `_missing_`.
            hook = 0 if cls is None else self._hook(functools.partial(_codecs.from_plain, cls))
            return outline._replace(choices=napi_py.SendableMap(choices), hook=hook)

        return [
            self._once(
                (cls, sort, *choices.values()),
                _PRIMITIVES[sort]._replace(name=name),
                functools.partial(finish, choices),
            )
            for sort, choices in by_sort.items()
        ]

    def _coded(self, cls: type) -> list[int]:
        if (twin := _TWINS.get(cls)) is not None:
            raise TypeError(f"type= builds shared objects: write {twin} in place of {cls.__name__}")
        if hasattr(cls, "__dataclass_fields__"):
            raise TypeError(f"type= builds shared objects: make {cls.__name__} a Sendable class")
        if issubclass(cls, enum.Enum | frozenset) or (codec := _codecs.codec_of(cls)) is None:
            raise TypeError(f"{cls.__name__} is not a type that can be parsed from JSON")

        def finish(outline: _Type) -> _Type:
            return outline._replace(
                value=codec[0],
                hook=self._hook(functools.partial(_codecs.from_plain, cls)),
                format=_FORMATS.get(_codecs.brand_of(cls) or "", _Format.NONE),
            )

        return [self._once(cls, _Type(_Kind.STRING, cls.__name__), finish)]

    def _record(self, cls: Any, bound: tuple[tuple[int, ...], ...], outline: _Type) -> _Type:
        schema = definition.schema_of(cls)
        if inspect.isabstract(cls) or schema is None or schema.native is not None:
            raise TypeError(f"{cls.__name__} is abstract or native, so it cannot be parsed")
        if issubclass(cls, tuple(_CONTAINERS)):
            raise TypeError(f"{cls.__name__} extends a container, so it cannot be parsed")
        variables = self._variables(cls, bound)
        self._keys[definition.shared_class(cls)] = [f.json_key for f in definition.fields_of(cls)]
        return outline._replace(
            members=tuple(self._field(cls, f, variables) for f in definition.fields_of(cls)),
            value=definition.shared_class(cls),
            hook=self._hook(_post_init) if hasattr(cls, "__post_init__") else 0,
        )

    def _variables(
        self, cls: type, bound: tuple[tuple[int, ...], ...]
    ) -> dict[object, tuple[int, ...]]:
        """Those of a generic class and of its bases."""
        variables = dict(zip(getattr(cls, "__parameters__", ()), bound, strict=False))
        schema = definition.schema_of(cls)
        evaluate = schema.scope.evaluate if schema and schema.scope else _refuse_quotes
        for base in vars(cls).get("__orig_bases__", cls.__bases__):
            if definition.schema_of(origin := typing.get_origin(base) or base) is not None:
                context = _Context(evaluate, variables)
                given = tuple(self._choices_for(each, context) for each in typing.get_args(base))
                variables = self._variables(origin, given) | variables
        return variables

    def _field(
        self, cls: type, field: Declaration, variables: dict[object, tuple[int, ...]]
    ) -> _Member:
        context = _Context(field.scope.evaluate if field.scope else _refuse_quotes, variables)
        try:
            annotation = field.scope.annotations()[field.name] if field.scope else field.annotation
            index = self.compile(annotation, context)
        except TypeError as error:
            raise TypeError(f"{cls.__name__}.{field.name}: {error}") from None
        factory = field.default_factory
        if factory is None:
            starts_unset = not field.init and field.default is MISSING
            return _Member(index, _Fallback.UNDEFINED if starts_unset else _Fallback.DEFAULT)
        for container, empty in _EMPTY.items():
            if (typing.get_origin(factory) or factory) is container:
                return _Member(index, empty)
        return _Member(index, _Fallback.HOOK, self._hook(lambda _: factory()))


def _classes_in(annotation: object) -> Iterator[type]:
    if isinstance(annotation, type):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _classes_in(argument)
