"""The rarer conversions of arguments, and what stands for a local array."""

from __future__ import annotations

import itertools
import numbers
import operator
import os
import types
from collections.abc import Awaitable, Iterator, Mapping, MutableSequence, Sequence
from reprlib import recursive_repr
from typing import Any, NoReturn

from .. import _native
from .._core.likeness import passes_for


class BigInt(int):
    """An `int` that native code receives as a BigInt, however small it is."""

    __slots__ = ()
    __module__ = "napi_py"

    def __repr__(self) -> str:
        return f"BigInt({int(self)})"

    __str__ = int.__repr__


def global_object() -> Any:
    """This thread's global object, with such classes as ``Map``, ``Date`` and ``ArrayBuffer``."""
    return _native.global_object()


def _hidden(name: str) -> property:
    """Code takes what has such a name for a mapping."""

    def refuse(_: object) -> NoReturn:
        raise AttributeError(f"a sequence has no {name}(); call napi_py.arkts(array).{name}()")

    return property(refuse)


class LocalArray(_native.Object, Sequence[Any]):
    """An array that belongs to one thread. Most of its JavaScript methods are attributes."""

    __slots__ = ()
    __class__ = passes_for(list)
    __hash__ = None  # type: ignore[assignment]

    keys, values, entries = map(_hidden, ("keys", "values", "entries"))

    def __len__(self) -> int:
        return int(_native.local_item(self, "length"))

    def _items(self, places: range) -> Iterator[Any]:
        return map(_native.local_item, itertools.repeat(self), places)

    def __getitem__(self, index: Any) -> Any:
        places = range(len(self))[index]
        if isinstance(index, slice):
            return list(self._items(places))
        return _native.local_item(self, places)

    def __iter__(self) -> Iterator[Any]:
        return self._items(range(len(self)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list | LocalArray):
            return NotImplemented
        return self is other or list(self) == list(other)

    @recursive_repr()
    def __repr__(self) -> str:
        return f"LocalArray({list(self)!r})"


def members_of(namespace: object) -> dict[str, object]:
    """What a module, class or instance exports: its ``__all__``, or else its public attributes."""
    names = getattr(namespace, "__all__", None)
    if names is not None:
        return {name: getattr(namespace, name) for name in names}
    members = {name: getattr(namespace, name) for name in dir(namespace) if name[:1] != "_"}
    if isinstance(namespace, type):
        return {k: v for k, v in members.items() if not hasattr(type(v), "__set__")}
    if isinstance(namespace, types.ModuleType):
        return {k: v for k, v in members.items() if not _is_imported(v, namespace)}
    return members


def _is_imported(value: object, module: types.ModuleType) -> bool:
    origin = getattr(value, "__module__", module.__name__)
    return isinstance(value, types.ModuleType) or (
        origin != module.__name__ and not _native.is_sendable(value)
    )


def _promise_for(awaitable: Awaitable[object]) -> object:
    import asyncio

    from .._sync.waiting import join_asyncio

    try:
        join_asyncio()
    except RuntimeError:
        if isinstance(awaitable, types.CoroutineType):
            awaitable.close()
        raise TypeError("an awaitable can be passed only while asyncio is running") from None
    task, done = asyncio.ensure_future(awaitable), global_object().Promise.withResolvers()
    task.add_done_callback(lambda _: done.resolve())
    return done.promise.then(lambda: task.result())


def _buffer_of(value: Any) -> memoryview | None:
    try:
        return memoryview(value)
    except TypeError:
        return None


def passable(value: Any) -> object:
    """For the extension: what to pass in place of `value`; `NotImplemented` for `value` itself."""
    if isinstance(value, BigInt):
        return _native.as_bigint(int(value))
    if _native.is_sendable(value):
        return NotImplemented
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, numbers.Real):
        return operator.index(value) if isinstance(value, numbers.Integral) else float(value)
    if isinstance(value, type | types.ModuleType | types.SimpleNamespace):
        return members_of(value)
    if (view := _buffer_of(value)) is not None:
        return view if view.ndim > 0 else view.tolist()
    if isinstance(value, Mapping):
        return dict(value.items())
    if isinstance(value, MutableSequence):
        return list(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if hasattr(value, "__dataclass_fields__"):
        import dataclasses

        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Awaitable):
        return _promise_for(value)
    return NotImplemented
