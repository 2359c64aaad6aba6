"""Picklable snapshots of sendable values.

The pickle is a stored format, which docs/snapshots.rst specifies. Every version that is released
must stay readable, and it may name nothing but `napi_py.from_snapshot` and the user's own classes.
"""

from __future__ import annotations

import contextlib
import functools
import operator
from binascii import crc32
from typing import Any, Generic, NamedTuple, NoReturn, SupportsIndex, TypeVar

from .. import _native
from .._classes import definition
from .._classes.declarations import MISSING, Declaration
from .._core.errors import InvalidValueError
from . import codecs as _codecs
from .deep import TYPED_ARRAYS, public_class
from .snapshot_values import (
    Storer,
    arrangement,
    load_class,
    load_values,
    match_fields,
    refuse_damage,
    store_class,
)

_T = TypeVar("_T")

_VERSION = 3
_CHECKSUM_BYTES = 4
#: Older protocols pickle bytes as a call of a private function, which the format must not name.
_FIRST_PROTOCOL_WITH_BYTES = 3
_ANY_COUNT = -1
_MOST_CACHED_PLANS = 64
_BINARY_COUNTS = {"SendableArrayBuffer": 1, "BitVector": 2} | {name: 3 for name, _ in TYPED_ARRAYS}
#: How many items a node of each kind has besides its fields.
_CONTENT_COUNTS = {
    "object": 0,
    **dict.fromkeys(
        ("tuple", "SendableArray", "SendableMap", "SendableSet", "ConcurrentMap"), _ANY_COUNT
    ),
    **_BINARY_COUNTS,
}


def _kind_of(cls: type) -> str:
    if issubclass(cls, tuple):
        return "tuple"
    kinds = (base.__name__ for base in cls.__mro__ if base.__module__ == "napi_py")
    return next(filter(_CONTENT_COUNTS.__contains__, kinds), "object")


def _is_users_class(cls: type) -> bool:
    if issubclass(cls, tuple):
        return _codecs.is_named_tuple(cls)
    return definition.schema_of(cls) is not None


_built_in_kind = functools.cache(_kind_of)


@functools.lru_cache(_MOST_CACHED_PLANS)
def _refuse_own_state(cls: type) -> None:
    for hook in definition.own_pickling(cls):
        if hook.endswith("state__"):
            raise TypeError(
                f"a snapshot holds the fields of {cls.__name__} as they are, and would ignore its "
                f"{hook}; remove that, or define __reduce__ and pickle the instance itself"
            )


def _shape(cls: Any, names: tuple[str, ...]) -> tuple[str, object, tuple[str, ...]]:
    if _is_users_class(cls):
        _refuse_own_state(cls)
        stored = store_class(vars(cls).get("__twin_of__", cls))
        return _kind_of(cls), stored, cls._fields if issubclass(cls, tuple) else names
    return _built_in_kind(cls), None, names


def _checksum(shapes: tuple[Any, ...], data: bytes, values: tuple[Any, ...]) -> bytes:
    return _native.snapshot_checksum(crc32, shapes, data, values).to_bytes(
        _CHECKSUM_BYTES, "little"
    )


class Snapshot(Generic[_T]):
    """What a sendable value holds now, ready to be pickled: ``Snapshot(value)``.

    Loading its pickle gives a new sendable value, not a `Snapshot`. Unlike :func:`by_value` it
    makes no copy in the heap, so it is the quicker way to write a file.
    """

    __slots__ = ("_arguments",)
    __module__ = "napi_py"

    def __init__(self, value: _T, /) -> None:
        layouts, data, objects = _native.write_snapshot(value)
        shapes = tuple([_shape(*layout) for layout in layouts])
        values = Storer().store_outermost(objects) if objects else ()
        self._arguments = _VERSION, shapes, data + _checksum(shapes, data, values), values

    def load(self) -> _T:
        """A new sendable value, as unpickling would give."""
        return from_snapshot(*self._arguments)  # type: ignore[no-any-return]

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        if operator.index(protocol) >= _FIRST_PROTOCOL_WITH_BYTES:
            return from_snapshot, self._arguments
        version, shapes, data, values = self._arguments
        return from_snapshot, (version, shapes, data.decode("latin-1"), values)


def by_value(value: _T, /) -> _T:
    """A deep copy of a sendable value that can be pickled, for files, process pools and Dask.

    Unpickling it gives another such copy, with the same classes, cycles and aliasing. So a task
    gets the same type wherever it runs, however often the value was pickled on the way.
    """
    return _picklable(_native.copy_state(value))


def _picklable(value: _T) -> _T:
    """Marks a copy. Pickle takes a tuple apart, so the objects in one travel as a bundle."""
    if isinstance(value, _native.Proxy):
        _native.set_copy_mark(value, True)
    elif isinstance(value, tuple) and (objects := _objects_in(value)):
        bundle = _picklable(public_class("SendableArray")(objects))
        for index in range(len(objects)):
            _bundled(bundle, index)
    return value


def _objects_in(outermost: tuple[object, ...]) -> list[object]:
    seen: dict[int, object] = {}
    tuples = [outermost]
    while tuples:
        for item in tuples.pop():
            if isinstance(item, tuple | _native.Proxy) and id(item) not in seen:
                seen[id(item)] = item
                tuples += [item] if isinstance(item, tuple) else []
    return [item for item in seen.values() if not isinstance(item, tuple)]


def _bundled(bundle: Any, index: int) -> object:
    _native.set_copy_mark(item := bundle[index], (bundle, index))
    return item


def reduce_proxy(proxy: object, protocol: SupportsIndex) -> object:
    """For the extension: `__reduce_ex__`. What has no mark is left to `__reduce__`."""
    mark = _native.copy_mark(proxy) if _native.is_sendable(proxy) else None
    if mark is True:
        return Snapshot(proxy).__reduce_ex__(protocol)
    return (from_snapshot, (_VERSION, *mark)) if type(mark) is tuple else proxy.__reduce__()


class _Plan(NamedTuple):
    """How the extension makes the nodes of one shape."""

    kind: str
    #: A shared class or a tuple's tag; None for the kind's own.
    maker: object
    #: Descriptors; or names, for an object with no class.
    fields: tuple[object, ...]
    content_count: int
    #: Whether `_finish` must complete its nodes once the extension has made them.
    is_unfinished: bool
    cls: Any
    #: The fields that the class has gained.
    added: tuple[Declaration, ...] = ()
    #: Where each field of a named tuple comes from, if they have changed.
    arrangement: tuple[object, ...] | None = None


def refuse_count(plan: _Plan, count: int) -> NoReturn:
    if plan.kind == "tuple":
        raise InvalidValueError(
            f"the snapshot has a {plan.cls.__name__} of {count} items, "
            f"but the class now has {plan.content_count} fields"
        )
    refuse_damage(f"a node of kind {plan.kind!r} has the wrong number of items")


def _descriptor(cls: type, name: str) -> _native.Field:
    """A subclass may hide it, or have a `__setattr__` of its own."""
    found = (vars(base).get(name) for base in cls.__mro__)
    return next(field for field in found if isinstance(field, _native.Field))


def _added_fields(cls: type, names: tuple[str, ...]) -> tuple[Declaration, ...]:
    members = {member.name: member for member in definition.fields_of(cls)}
    required = {name: member.required for name, member in members.items()}
    return tuple([members[name] for name in match_fields(cls, names, required)])


@functools.cache
def _built_in_plan(kind: str) -> _Plan:
    if kind not in _CONTENT_COUNTS:
        refuse_damage(f"it has a node of kind {kind!r}")
    is_binary = kind in _BINARY_COUNTS
    maker = public_class(kind).__field_class__() if is_binary else None
    return _Plan(kind, maker, (), _CONTENT_COUNTS[kind], is_binary, None)


def _plan(kind: str, cls: Any, names: tuple[str, ...]) -> _Plan:
    """Refuses a shape that would be restored as something else, or with items left out."""
    usual = _built_in_plan(kind)
    if cls is None and not names:
        return usual
    if cls is None and kind == "object":
        return _Plan(kind, None, names, 0, False, None)
    if cls is None or (names and kind == "tuple"):
        refuse_damage(f"a node of kind {kind!r} has the wrong number of fields")
    if not (isinstance(cls, type) and _is_users_class(cls)):
        raise InvalidValueError(f"the snapshot needs {cls!r} to be a Sendable class or named tuple")
    if (now := _kind_of(cls)) != kind:
        raise InvalidValueError(
            f"the snapshot has a {cls.__name__} of kind {kind!r}, but the class is now {now!r}"
        )
    if kind == "tuple":
        return _Plan(kind, _codecs.tuple_tag(cls), (), len(cls._fields), False, cls)  # type: ignore[attr-defined]
    renamed = {old: each.name for each in definition.fields_of(cls) for old in each.renamed_from}
    if len(current := tuple([renamed.get(name, name) for name in names])) > len(
        set(current)
    ) and len(set(names)) == len(names):
        twice = next(name for name in current if current.count(name) > 1)
        raise InvalidValueError(f"the snapshot has {cls.__name__}.{twice} under two of its names")
    names = current
    added = _added_fields(cls, names)
    fields = tuple([_descriptor(cls, name) for name in names])
    is_unfinished = usual.is_unfinished or bool(added)
    return _Plan(kind, cls, fields, usual.content_count, is_unfinished, cls, added)


#: A Sendable class's fields never change, and planning for them takes longer than a small load.
_plan_for_fields = functools.lru_cache(_MOST_CACHED_PLANS)(_plan)


def _named_plan(kind: str, stored: object, names: tuple[str, ...]) -> _Plan:
    """As `_plan`, for a shape of format 3, which also names the fields of a named tuple."""
    if stored is None:
        return _plan(kind, None, names)
    cls = load_class(stored)
    if isinstance(cls, type) and definition.schema_of(cls) is not None and kind != "tuple":
        return _plan_for_fields(kind, cls, names)
    if kind == "object" and isinstance(cls, type) and definition.is_plain_dataclass(cls):
        from .._classes.twins import twin_of

        cls = twin_of(cls)
    if kind != "tuple":
        return _plan(kind, cls, names)
    plan = _plan(kind, cls, ())
    return plan._replace(content_count=len(names), arrangement=arrangement(cls, names))


def _fill_binary(instance: Any, kind: str, contents: tuple[Any, ...]) -> None:
    """Not by `__init__`, which would also set a subclass's fields."""
    cls = public_class(kind)
    match contents:
        case [bytes(data)]:
            _native.call_constructor(cls.__field_class__(), instance, (len(data),))
            memoryview(instance)[:] = data
        case [bytes(data), int(length)]:
            cls.extend(instance, cls.from_bytes(data, length))
        case [None, int(), int()]:
            pass  # a view that was never given a buffer
        case [buffer, int(), int()] if isinstance(buffer, public_class("SendableArrayBuffer")):
            _native.call_constructor(cls.__field_class__(), instance, contents)
        case _:
            raise TypeError("its contents are of other types")


def _finish(plan: _Plan, instance: Any, contents: tuple[Any, ...]) -> None:
    try:
        if contents:
            _fill_binary(instance, plan.kind, contents)
    except (TypeError, ValueError, IndexError, OverflowError) as error:
        refuse_damage(f"a node of kind {plan.kind!r} cannot be made: {error}")
    add_defaults(plan, instance)


def add_defaults(plan: _Plan, instance: Any) -> None:
    """The extension calls this for a record, before any map can take that as a key."""
    for member in plan.added:
        value = member.default_factory() if member.default_factory else member.default
        if value is not MISSING and value is not _native.UNDEFINED:
            _descriptor(plan.cls, member.name).__set__(instance, value)


def _checked_parts(state: tuple[Any, ...], sequence: type[Any]) -> tuple[Any, bytes, Any]:
    shapes, data, values = state if len(state) == 3 else ((), None, ())
    if type(shapes) is type(values) is sequence and all(map(_is_shape, shapes)):
        if isinstance(data, bytes):
            return shapes, data, values
        if isinstance(data, str):
            with contextlib.suppress(UnicodeEncodeError):
                return shapes, data.encode("latin-1"), values
    refuse_damage("its parts are not of the types that the format has")


def _is_shape(shape: object) -> bool:
    match shape:
        case [str(), _, tuple(names)]:
            return not names or {*map(type, names)} == {str}
    return False


_Parts = tuple[tuple[_Plan, ...], bytes, tuple[object, ...]]


def _open_format_2(state: tuple[Any, ...]) -> _Parts:
    shapes, data, values = _checked_parts(state, list)
    return tuple([_plan(*shape) for shape in shapes]), data, tuple(values)


def _open_format_3(state: tuple[Any, ...]) -> _Parts:
    shapes, sealed, values = _checked_parts(state, tuple)
    data = sealed[:-_CHECKSUM_BYTES]
    if _checksum(shapes, data, values) != sealed[-_CHECKSUM_BYTES:]:
        refuse_damage("its checksum is wrong")
    return (
        tuple([_named_plan(*shape) for shape in shapes]),
        data,
        load_values(values) if values else (),
    )


def from_snapshot(version: int, /, *state: Any) -> Any:
    """Restores what :func:`by_value` or :class:`Snapshot` gave. Their pickles call this."""
    if version not in (2, _VERSION):
        raise InvalidValueError(
            f"the snapshot has format {version!r}, and this napi_py reads only 2 and {_VERSION}; "
            "upgrade napi_py if those are older"
        )
    if len(state) == 2 and isinstance(state[0], _native.Array) and version == _VERSION:
        return _bundled(*state)
    parts = _open_format_3(state) if version == _VERSION else _open_format_2(state)
    unfinished: list[tuple[_Plan, Any, tuple[Any, ...]]] = []
    value = _native.read_snapshot(*parts, unfinished)
    if unfinished:
        # A view needs its buffer's bytes.
        for node in sorted(unfinished, key=lambda node: node[0].kind != "SendableArrayBuffer"):
            _finish(*node)
    return _picklable(value)


from_snapshot.__module__ = "napi_py"
