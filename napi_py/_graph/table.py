"""Records as columns, for whatever takes the Arrow PyCapsule interface."""

from __future__ import annotations

import builtins
import enum
import functools
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .. import _native
from .._classes import definition
from .._classes.field_types import union_members
from .._containers.array import SendableArray
from .._containers.maps import ConcurrentMap, SendableMap
from .._containers.sets import SendableSet
from . import codecs

#: Records below this depth take their columns from their values alone.
_DEEPEST_DECLARED = 4
_MOST_CACHED = 256


class _Kind(enum.IntEnum):
    """The core's `column_kind`."""

    UNKNOWN = 0
    BOOLEAN = enum.auto()
    INTEGER = enum.auto()
    DOUBLE = enum.auto()
    DATE = enum.auto()
    TIME = enum.auto()
    DATETIME = enum.auto()
    DURATION = enum.auto()
    DECIMAL = enum.auto()
    STRING = enum.auto()
    BYTES = enum.auto()
    LIST = enum.auto()
    MAP = enum.auto()
    STRUCT = enum.auto()


#: By module and name.
_SCALARS = {
    "builtins.bool": _Kind.BOOLEAN,
    "builtins.int": _Kind.INTEGER,
    "builtins.float": _Kind.DOUBLE,
    "builtins.str": _Kind.STRING,
    "builtins.bytes": _Kind.BYTES,
    "datetime.date": _Kind.DATE,
    "datetime.time": _Kind.TIME,
    "datetime.datetime": _Kind.DATETIME,
    "datetime.timedelta": _Kind.DURATION,
    "decimal.Decimal": _Kind.DECIMAL,
    "uuid.UUID": _Kind.STRING,
}

#: A column's kind as an int, and then each child as its name followed by the same.
_Column = tuple[Any, ...]
_Evaluate = Callable[[str], object]
_UNKNOWN: _Column = (_Kind.UNKNOWN.value,)


def _nested(kind: _Kind, children: Mapping[str, _Column]) -> _Column:
    return kind.value, *((name, *column) for name, column in children.items())


def _merge(first: _Column, second: _Column) -> _Column:
    """The column that holds both, as far as that is known before any value is seen."""
    if first[0] == second[0] == _Kind.STRUCT:
        fields = {child[0]: child[1:] for child in first[1:]}
        for name, *column in second[1:]:
            fields[name] = _merge(fields.get(name, tuple(column)), tuple(column))
        return _nested(_Kind.STRUCT, fields)
    if {first[0], second[0]} == {_Kind.INTEGER, _Kind.DOUBLE}:
        return (_Kind.DOUBLE.value,)
    return first if first == second else _UNKNOWN


def _declare(annotation: object, evaluate: _Evaluate, outer: tuple[object, ...]) -> _Column:
    """`outer` has the annotations that this one is inside of, since a type may contain itself."""
    columns = [
        _UNKNOWN if member in outer else _declare_member(member, evaluate, (*outer, member))
        for member in union_members(annotation, evaluate)
        if member is not types.NoneType
    ]
    return functools.reduce(_merge, columns) if columns else _UNKNOWN


def _declare_member(member: Any, evaluate: _Evaluate, outer: tuple[object, ...]) -> _Column:
    cls, arguments = typing.get_origin(member) or member, typing.get_args(member)
    if not isinstance(cls, type):
        return _UNKNOWN
    if (kind := _SCALARS.get(f"{cls.__module__}.{cls.__qualname__}")) is not None:
        return (kind.value,)
    if issubclass(cls, enum.Enum) and cls.__members__:
        sorts = {type(codecs.plain_form(each)) for each in cls.__members__.values()}
        return _declare(sorts.pop(), evaluate, outer) if len(sorts) == 1 else _UNKNOWN
    if cls in (SendableMap, ConcurrentMap) and len(arguments) == 2:
        key, value = (_declare(argument, evaluate, outer) for argument in arguments)
        is_record = key == (_Kind.STRING,) and value == _UNKNOWN
        return _UNKNOWN if is_record else _nested(_Kind.MAP, {"key": key, "value": value})
    if cls in (SendableArray, SendableSet, frozenset) or (cls is tuple and ... in arguments):
        item = _declare(arguments[0], evaluate, outer) if arguments else _UNKNOWN
        return _nested(_Kind.LIST, {"item": item})
    fields = _fields(cls, arguments, evaluate)
    if (
        not fields
        or sum(definition.schema_of(each) is not None for each in outer) > _DEEPEST_DECLARED
    ):
        return _UNKNOWN
    return _nested(_Kind.STRUCT, {name: _declare(*field, outer) for name, field in fields.items()})


def _fields(
    cls: Any, arguments: tuple[object, ...], evaluate: _Evaluate
) -> dict[str, tuple[object, _Evaluate]]:
    if cls is tuple:
        return {str(index): (argument, evaluate) for index, argument in enumerate(arguments)}
    if codecs.is_named_tuple(cls):
        try:
            hints = typing.get_type_hints(cls)
        except NameError:
            hints = {}
        return {name: (hints.get(name, Any), evaluate) for name in cls._fields}
    if definition.schema_of(cls) is None:
        return {}
    return {
        field.name: (field.annotation, field.scope.evaluate if field.scope else _anything)
        for field in definition.fields_of(cls)
    }


def _anything(_source: str) -> object:
    return Any


@functools.lru_cache(_MOST_CACHED)
def _declare_records(annotation: Any) -> _Column:
    return "", *_declare(annotation, _anything, ())


class Table:
    """The columns that :func:`as_table` has made. Any number of libraries may read them."""

    __module__ = "napi_py"
    __slots__ = ("_columns", "_length")

    def __init__(self, columns: object, length: int, /) -> None:
        self._columns, self._length = columns, length

    @property
    def column_names(self) -> list[str]:
        """In the order in which they were declared, or first met."""
        return _native.column_names(self._columns)

    def __len__(self) -> int:
        return self._length

    def __repr__(self) -> str:
        return f"<Table of {self._length} rows: {', '.join(self.column_names)}>"

    def __arrow_c_schema__(self) -> object:
        return _native.export_arrow_schema(self._columns)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """A new stream of one batch. As Arrow allows, it leaves any cast to the consumer."""
        return _native.export_arrow_stream(self._columns)


def as_table(records: Iterable[object], /, *, type: object = None) -> Table:
    """A copy of shared records as columns, for pyarrow, polars, pandas or DuckDB.

    The annotations of `type`, which by default is the first record's class, declare the columns.
    Any others come from the values. A value that fits no column raises `TypeError`.
    """
    if isinstance(records, str | bytes | Mapping):
        raise TypeError(
            f"as_table() takes an iterable of records, not one {records.__class__.__name__}"
        )
    rows = records if isinstance(records, SendableArray) else SendableArray(records)
    declared = _declare_records(builtins.type(rows[0]) if type is None and rows else type)
    if type is not None and declared[1] != _Kind.STRUCT:
        raise TypeError(f"type= takes the class of one record, not {type!r}")
    return Table(*_native.gather_columns((rows, declared)))
