"""Picklable snapshots of sendable values.

The pickle is a stored format, which docs/sharing.rst specifies. Every version that was ever written
must stay readable, and it may name nothing but `napi_py.from_snapshot` and the user's own classes.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from . import _classes, _native
from ._deep import TYPED_ARRAYS, public_class, unpack_bits
from ._errors import InvalidValueError
from ._maps import SendableSet

_T = TypeVar("_T")

_VERSION = 1
_LONGEST_COPIED = 64
_FILLED = frozenset({"SendableArray", "SendableMap", "SendableSet", "ConcurrentMap"})
_CONTAINERS = _FILLED | {"SendableArrayBuffer", "BitVector", *dict(TYPED_ARRAYS)}
_container_class = functools.cache(public_class)

#: The name of its kind, its class unless that is the kind's own, and its numbers of fields and of
#: other items.
_Node = tuple[str, type | None, int, int]


class _State(NamedTuple):
    nodes: list[_Node]
    items: list[Any]
    #: Positions in `items`.
    references: list[int]
    undefined: list[int]
    bigints: list[int]


def _describe(cls: type, field_count: int, content_count: int) -> _Node:
    if issubclass(cls, tuple):
        return "tuple", None if cls is tuple else cls, field_count, content_count
    kinds = (base.__name__ for base in cls.__mro__ if base.__module__ == "napi_py")
    own_class = cls if _classes.schema_of(cls) else None
    return (
        next(filter(_CONTAINERS.__contains__, kinds), "object"),
        own_class,
        field_count,
        content_count,
    )


def _starts(nodes: list[_Node]) -> list[int]:
    """Where each node's items start, and where the last one's end."""
    return list(itertools.accumulate((2 * node[2] + node[3] for node in nodes), initial=1))


class Snapshot(Generic[_T]):
    """What a sendable value held when :func:`by_value` was called.

    Pickling it and loading the pickle gives a new sendable value, not a `Snapshot`.
    """

    __slots__ = ("_state",)
    __module__ = "napi_py"

    def __init__(self, value: _T, /) -> None:
        nodes, *rest = _native.flatten(value)
        described = {node: _describe(*node) for node in set(nodes)}
        self._state = _State([described[node] for node in nodes], *rest)

    def load(self) -> _T:
        """A new sendable value, as unpickling would give."""
        return from_snapshot(_VERSION, *self._state)  # type: ignore[no-any-return]

    def __reduce__(self) -> tuple[Any, ...]:
        return from_snapshot, (_VERSION, *self._state)


def by_value(value: _T, /) -> Snapshot[_T]:
    """A picklable snapshot of a sendable value, for files, process pools, Dask and Ray.

    Unpickling it gives a deep copy with the same classes, cycles and aliasing.
    """
    return Snapshot(value)


class _Restorer:
    """Makes every object empty, then the tuples, which need their items, and then fills them."""

    def __init__(self, state: _State) -> None:
        self.nodes, self.starts = state.nodes, _starts(state.nodes)
        self.items = items = list(state.items)
        if self.starts[-1] != len(items):
            raise InvalidValueError("the snapshot is damaged: its nodes do not match its items")
        self.links = {at: items[at] for at in state.references}
        for at in state.undefined:
            items[at] = _native.UNDEFINED
        for at in state.bigints:
            items[at] = _native.hold_bigint(items[at])
        self._hold_long_values()
        self.objects = [self._empty_object(index) for index in range(len(self.nodes))]

    def _hold_long_values(self) -> None:
        """One that occurs many times goes into the heap once."""
        hold = functools.cache(_native.hold)
        for at, item in enumerate(self.items):
            if type(item) is str and len(item) > _LONGEST_COPIED or type(item) is bytes:  # noqa: RUF021
                self.items[at] = hold(item)

    def _split(self, index: int) -> tuple[list[Any], list[Any]]:
        start = self.starts[index]
        middle = start + 2 * self.nodes[index][2]
        return self.items[start:middle], self.items[middle : self.starts[index + 1]]

    def _empty_object(self, index: int) -> Any:
        kind, cls, _, _ = self.nodes[index]
        if kind == "tuple":
            return None
        if cls is not None:
            return _native.Record.__new__(cls)
        if kind == "object":
            return _native.new_plain_object(self._split(index)[0][::2])
        return _container_class(kind).__new__(_container_class(kind))

    def _make_tuple(self, first: int) -> None:
        pending, entered = [first], set()
        while pending:
            index = pending[-1]
            places = range(self.starts[index], self.starts[index + 1])
            links = [(at, self.links[at]) for at in places if at in self.links]
            waiting = [node for _, node in links if self.objects[node] is None]
            if waiting and index in entered:
                raise InvalidValueError("the snapshot is damaged: a tuple holds itself")
            if waiting:
                entered.add(index)
                pending += waiting
                continue
            if self.objects[pending.pop()] is None:
                for at, node in links:
                    self.items[at] = self.objects[node]
                cls: Any = self.nodes[index][1] or tuple
                self.objects[index] = _native.hold(_new_tuple(cls, self._split(index)[1]))

    def run(self) -> Any:
        for index, node in enumerate(self.nodes):
            if node[0] == "tuple":
                self._make_tuple(index)
        for at, target in self.links.items():
            self.items[at] = self.objects[target]
        views = []
        for index, (kind, cls, _, _) in enumerate(self.nodes):
            fields, contents = self._split(index)
            if cls is not None and kind != "tuple":
                _set_fields(self.objects[index], fields)
            if kind == "object" and cls is None:
                for name, value in zip(fields[::2], fields[1::2], strict=True):
                    _native.set_property(self.objects[index], str(name), value)
            elif kind in _FILLED:
                _native.fill(self.objects[index], contents)
            elif kind not in ("object", "tuple"):
                views.append((kind != "SendableArrayBuffer", index, kind, contents))
        for _, index, kind, contents in sorted(views):
            _fill_binary(self.objects[index], kind, contents)
        return _read(self.items[0])


def _read(held: object) -> Any:
    return SendableSet([held]).pop()


def _new_tuple(cls: Any, items: list[Any]) -> object:
    if cls is not tuple and len(items) != len(cls._fields):
        raise InvalidValueError(
            f"the snapshot has a {cls.__name__} of {len(items)} items, "
            f"but the class now has {len(cls._fields)} fields"
        )
    return tuple.__new__(cls, items)


def _set_fields(instance: Any, fields: Sequence[Any]) -> None:
    cls = type(instance)
    declared = cls.__schema__.fields
    stored = dict(zip(fields[::2], fields[1::2], strict=True))
    if stored.keys() != declared.keys():
        for name in stored.keys() - declared.keys():
            raise InvalidValueError(
                f"the snapshot has a field {name!r}, which {cls.__name__} lacks"
            )
        for name in declared.keys() - stored.keys():
            if declared[name].required:
                raise InvalidValueError(
                    f"the snapshot lacks {cls.__name__}.{name}, which has no default"
                )
    for name, value in stored.items():
        if value is not _native.UNDEFINED or declared[name].type.takes_undefined:
            getattr(cls, name).__set__(instance, value)  # not by way of its own __setattr__


def _fill_binary(instance: Any, kind: str, contents: list[Any]) -> None:
    initialize = _container_class(kind).__init__
    if kind == "BitVector":
        initialize(instance, unpack_bits(_read(contents[0]), contents[1]))
    elif kind == "SendableArrayBuffer":
        initialize(instance, _read(*contents))
    elif contents[0] is not _native.UNDEFINED:
        initialize(instance, *contents)


def from_snapshot(version: int, /, *state: Any) -> Any:
    """Restores the value of a pickled :class:`Snapshot`. Its pickle calls this."""
    if version != _VERSION:
        raise InvalidValueError(
            f"the snapshot has format {version!r}, and this napi_py reads up to {_VERSION}; "
            "upgrade napi_py"
        )
    return _Restorer(_State(*state)).run()


from_snapshot.__module__ = "napi_py"
