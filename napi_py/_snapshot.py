"""Picklable snapshots of sendable values.

The pickle is a stored format, which docs/sharing.rst specifies. Every version that was ever written
must stay readable, and it may name nothing but `napi_py.from_snapshot` and the user's own classes.
"""

from __future__ import annotations

import functools
import itertools
import types
from collections.abc import Callable, Collection
from typing import Any, Generic, NamedTuple, TypeVar

from . import _classes, _native
from ._declarations import MISSING
from ._deep import TYPED_ARRAYS, public_class
from ._errors import InvalidValueError
from ._maps import SendableSet

_T = TypeVar("_T")

_VERSION = 1
_LONGEST_COPIED = 64
_FILLED = frozenset({"SendableArray", "SendableMap", "SendableSet", "ConcurrentMap"})
_CONTAINERS = _FILLED | {"SendableArrayBuffer", "BitVector", *dict(TYPED_ARRAYS)}
_FIXED_CONTENTS = {"object": 0, "SendableArrayBuffer": 1, "BitVector": 2}
_VIEW_CONTENTS = 3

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


def _kind_of(cls: type) -> str:
    kinds = (base.__name__ for base in cls.__mro__ if base.__module__ == "napi_py")
    plain_kind = "tuple" if issubclass(cls, tuple) else "object"
    return next(filter(_CONTAINERS.__contains__, kinds), plain_kind)


def _is_users_class(cls: type) -> bool:
    return hasattr(cls, "_fields") if issubclass(cls, tuple) else bool(_classes.schema_of(cls))


def _describe(cls: type, field_count: int, content_count: int) -> _Node:
    return _kind_of(cls), cls if _is_users_class(cls) else None, field_count, content_count


def _damaged(how: str) -> InvalidValueError:
    return InvalidValueError(f"the snapshot is damaged: {how}")


def _check_node(kind: str, cls: Any, field_count: int, content_count: int) -> None:
    """Refuses a node that would be restored as something else, or with items left out."""
    if kind not in _CONTAINERS and kind not in ("object", "tuple"):
        raise _damaged(f"it has a node of kind {kind!r}")
    if cls is not None and not (isinstance(cls, type) and _is_users_class(cls)):
        raise InvalidValueError(f"the snapshot needs {cls!r} to be a Sendable class or named tuple")
    if cls is not None and (now := _kind_of(cls)) != kind:
        raise InvalidValueError(
            f"the snapshot has a {cls.__name__} of kind {kind!r}, but the class is now {now!r}"
        )
    if kind in _FILLED or kind == "tuple":
        contents_fit = content_count >= 0 and not (kind.endswith("Map") and content_count % 2)
    else:
        contents_fit = content_count == _FIXED_CONTENTS.get(kind, _VIEW_CONTENTS)
    has_fields = kind == "object" or (cls is not None and kind != "tuple")
    if not contents_fit or field_count < 0 or (field_count and not has_fields):
        raise _damaged(f"a node of kind {kind!r} has the wrong number of items")


def _are_indices(values: Collection[Any], limit: int) -> bool:
    return not values or (
        {*map(type, values)} == {int} and min(values) >= 0 and max(values) < limit
    )


def _check(state: _State) -> None:
    for node in set(state.nodes):
        _check_node(*node)
    positions = [*state.references, *state.undefined, *state.bigints]
    if not _are_indices(positions, len(state.items)):
        raise _damaged("it lists a position that is not among its items")
    if not _are_indices([state.items[at] for at in state.references], len(state.nodes)):
        raise _damaged("it refers to a node that it lacks")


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


def _maker(kind: str, cls: Any) -> Callable[[], Any]:
    """Makes an empty object for a node; or None, for one that needs its items first."""
    if kind == "tuple" or (kind == "object" and cls is None):
        return types.NoneType
    return functools.partial(_native.new_blank, cls or public_class(kind).__field_class__())


def _held_items(state: _State) -> list[Any]:
    """The items as they are to be stored. A long one that is repeated goes into the heap once."""
    hold = functools.cache(_native.hold)
    items: list[Any] = [
        hold(item) if type(item) in (str, bytes) and len(item) > _LONGEST_COPIED else item
        for item in state.items
    ]
    for at in state.undefined:
        items[at] = _native.UNDEFINED
    for at in state.bigints:
        items[at] = _native.hold_bigint(items[at])
    return items


class _Restorer:
    """Makes every object empty, then the tuples, which need their items, and then fills them."""

    def __init__(self, state: _State) -> None:
        self.nodes, self.starts = state.nodes, _starts(state.nodes)
        self.items = items = _held_items(state)
        if self.starts[-1] != len(items):
            raise _damaged("its nodes do not match its items")
        self.names = state.items
        self.links = {at: items[at] for at in state.references}
        makers = {node: _maker(*node[:2]) for node in set(self.nodes)}
        self.objects = [makers[node]() for node in self.nodes]

    def _items_of(self, index: int) -> list[Any]:
        return self.items[self.starts[index] : self.starts[index + 1]]

    def _make_tuple(self, first: int) -> None:
        pending, entered = [first], set()
        while pending:
            index = pending[-1]
            places = range(self.starts[index], self.starts[index + 1])
            links = [(at, self.links[at]) for at in places if at in self.links]
            waiting = [node for _, node in links if self.objects[node] is None]
            if waiting and index in entered:
                raise _damaged("a tuple holds itself")
            if waiting:
                entered.add(index)
                pending += waiting
            elif self.objects[pending.pop()] is None:
                for at, node in links:
                    self.items[at] = self.objects[node]
                cls = self.nodes[index][1] or tuple
                self.objects[index] = _native.hold(_new_tuple(cls, self._items_of(index)))

    def _make_the_rest(self) -> None:
        missing = [index for index, made in enumerate(self.objects) if made is None]
        for index in missing:
            if self.nodes[index][0] == "object":
                self.objects[index] = _native.new_plain_object(self._items_of(index)[::2])
        for index in missing:
            if self.objects[index] is None:
                self._make_tuple(index)

    def run(self) -> Any:
        self._make_the_rest()
        items, objects = self.items, self.objects
        for at, target in self.links.items():
            items[at] = objects[target]
        binaries, field_setter = [], functools.cache(_field_setter)
        spans = itertools.pairwise(self.starts)
        for made, node, (start, end) in zip(objects, self.nodes, spans, strict=True):
            kind, cls, _, content_count = node
            middle = end - content_count
            if kind in _FILLED:
                _native.fill(made, items[middle:end])
            elif kind in _CONTAINERS:
                binaries.append((made, kind, items[middle:end]))
            if start < middle or (cls is not None and kind != "tuple"):
                setter = field_setter(cls, *self.names[start:middle:2])
                setter(made, items[start + 1 : middle : 2])
        # A view needs its buffer's bytes.
        for binary in sorted(binaries, key=lambda binary: binary[1] != "SendableArrayBuffer"):
            _fill_binary(*binary)
        return _read(items[0])


def _read(held: object) -> Any:
    """What an item reads as once it has been stored."""
    return (
        SendableSet([held]).pop()
        if isinstance(held, _native.Proxy) or held is _native.UNDEFINED
        else held
    )


def _new_tuple(cls: Any, items: list[Any]) -> object:
    if cls is not tuple and len(items) != len(cls._fields):
        raise InvalidValueError(
            f"the snapshot has a {cls.__name__} of {len(items)} items, "
            f"but the class now has {len(cls._fields)} fields"
        )
    return tuple.__new__(cls, items)


def _field_setter(cls: Any, *names: Any) -> Callable[[Any, list[Any]], None]:
    """Gives instances the values that were stored under these names, and defaults for the rest."""

    def set_properties(plain_object: Any, values: list[Any]) -> None:
        for name, value in zip(names, values, strict=True):
            _native.set_property(plain_object, str(name), value)

    if cls is None:
        return set_properties
    added = {member.name: member for member in _classes.fields_of(cls)}
    for name in names:
        if added.pop(name, None) is None:
            raise InvalidValueError(
                f"the snapshot has a field {name!r}, which {cls.__name__} lacks"
            )
    for name, member in added.items():
        if member.required:
            raise InvalidValueError(
                f"the snapshot lacks {cls.__name__}.{name}, which has no default"
            )
    # Through the descriptors, since the class may have a `__setattr__` of its own.
    setters = [getattr(cls, name).__set__ for name in (*names, *added)]

    def set_fields(instance: Any, values: list[Any]) -> None:
        for member in added.values():
            values.append(member.default_factory() if member.default_factory else member.default)
        for setter, value in zip(setters, values, strict=True):
            if value is not _native.UNDEFINED and value is not MISSING:
                setter(instance, value)

    return set_fields


def _fill_binary(instance: Any, kind: str, contents: list[Any]) -> None:
    """Not by `__init__`, which would also set a subclass's fields."""
    cls, first = public_class(kind), _read(contents[0])
    if kind == "BitVector":
        cls.extend(instance, cls.from_bytes(first, contents[1]))
    elif kind == "SendableArrayBuffer":
        _native.call_constructor(cls.__field_class__(), instance, (len(first),))
        memoryview(instance)[:] = first
    elif first is not None:
        _native.call_constructor(cls.__field_class__(), instance, tuple(contents))


def from_snapshot(version: int, /, *state: Any) -> Any:
    """Restores the value of a pickled :class:`Snapshot`. Its pickle calls this."""
    if version != _VERSION:
        raise InvalidValueError(
            f"the snapshot has format {version!r}, and this napi_py reads up to {_VERSION}; "
            "upgrade napi_py"
        )
    try:
        _check(whole := _State(*state))
    except TypeError as error:
        raise _damaged("its parts are not of the types that the format has") from error
    return _Restorer(whole).run()


from_snapshot.__module__ = "napi_py"
