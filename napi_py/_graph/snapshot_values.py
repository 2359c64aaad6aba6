"""The values and classes of a snapshot, as plain data that a checksum can cover.

This is part of the stored format, so it depends on nothing that may change: not on how the heap or
JSON holds these values, nor on how their own classes pickle them.
"""

from __future__ import annotations

import enum
import functools
import importlib
import operator
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

from .._core.errors import InvalidValueError
from . import codecs

#: A class, which the pickle refers to, and the module and name that it had when it was stored.
StoredClass = tuple[type, str, str]

_PLAIN = frozenset({str, bytes, int, float, bool, type(None)})
_PLAIN_OR_STORED = _PLAIN | {tuple}


_RENAMING = "; if it has a new name, declare that with field(renamed_from={!r})"


def refuse_damage(how: str) -> NoReturn:
    raise InvalidValueError(f"the snapshot is damaged: {how}")


def store_class(cls: type) -> StoredClass:
    return cls, cls.__module__, cls.__qualname__


def load_class(stored: Any) -> Any:
    """A class may have been renamed or moved, but may not stand in for one that is still there."""
    match stored:
        case [cls, str(module), str(name)]:
            if not isinstance(cls, type) or (cls.__module__, cls.__qualname__) == (module, name):
                return cls
            named: Any = sys.modules.get(module)
            for part in name.split("."):
                named = getattr(named, part, None)
            if named is None or named is cls:
                return cls
            refuse_damage(f"it gives {cls.__module__}.{cls.__qualname__} for {module}.{name}")
    refuse_damage("its parts are not of the types that the format has")


def match_fields(cls: type, names: Sequence[str], required: dict[str, bool]) -> list[str]:
    """The fields that the class has gained. `required` has all that it has now."""
    for name in names:
        if name not in required:
            raise InvalidValueError(
                f"the snapshot has a field {name!r}, which {cls.__name__} lacks"
                + ("" if issubclass(cls, tuple) else _RENAMING.format(name))
            )
    stored = set(names)
    if len(stored) != len(names):
        refuse_damage("it has a field twice")
    added = [name for name in required if name not in stored]
    for name in added:
        if required[name]:
            raise InvalidValueError(
                f"the snapshot lacks {cls.__name__}.{name}, which has no default"
            )
    return added


def arrangement(cls: Any, names: tuple[str, ...]) -> tuple[int | tuple[object], ...] | None:
    """For each field of a named tuple, its place in `names` or its default; None if they agree."""
    if names == cls._fields:
        return None
    defaults = getattr(cls, "_field_defaults", {})
    match_fields(cls, names, {name: name not in defaults for name in cls._fields})
    places = {name: place for place, name in enumerate(names)}
    return tuple([places[name] if name in places else (defaults[name],) for name in cls._fields])


def _store_moment(kind: str, value: Any) -> tuple[object, ...]:
    key, name = (None, None) if value.tzinfo is None else codecs.zone_detail(value.tzinfo)
    if value.fold or key or name is not None:
        return kind, value.isoformat(), value.fold, key, name
    return kind, value.isoformat()


def _load_moment(cls: Any, text: str, *detail: Any) -> object:
    return codecs.restore_moment(cls.fromisoformat(text), *detail)


def _store_text(kind: str, value: object) -> tuple[object, ...]:
    return kind, str(value)


def _store_duration(kind: str, value: Any) -> tuple[object, ...]:
    return kind, value.days, value.seconds, value.microseconds


#: By the name of the class: its module, and how to store a value.
_STANDARD: dict[str, tuple[str, Callable[[str, Any], tuple[object, ...]]]] = {
    "date": ("datetime", _store_text),
    "datetime": ("datetime", _store_moment),
    "time": ("datetime", _store_moment),
    "timedelta": ("datetime", _store_duration),
    "Decimal": ("decimal", _store_text),
    "UUID": ("uuid", _store_text),
}
#: The classes among those that have been met.
_storers: dict[type, Callable[[Any], tuple[object, ...]]] = {}


class Storer:
    """Gives the plain forms of one snapshot's values. Equal parts are one object, pickled once."""

    def __init__(self) -> None:
        self._classes: dict[type, StoredClass] = {}
        self._members: dict[int, tuple[object, ...]] = {}

    def store_outermost(self, values: list[object]) -> tuple[object, ...]:
        """A tuple among these is a form that the extension has made, since real ones are nodes."""
        if _PLAIN_OR_STORED.issuperset(map(type, values)):
            return tuple(values)
        storer, other = _storers.get, self._store
        return tuple(
            [v if type(v) in _PLAIN_OR_STORED else storer(type(v), other)(v) for v in values]
        )

    def store_all(self, values: Iterable[object]) -> tuple[object, ...]:
        storer, other = _storers.get, self._store
        return tuple([v if type(v) in _PLAIN else storer(type(v), other)(v) for v in values])

    def _store(self, value: Any) -> tuple[object, ...]:
        cls = type(value)
        if (form := _STANDARD.get(cls.__name__)) and form[0] == cls.__module__:
            _storers[cls] = functools.partial(form[1], sys.intern(cls.__name__))
            return _storers[cls](value)
        if isinstance(value, enum.Enum):
            return self._member(value)
        if cls is tuple:
            return "tuple", *self.store_all(value)
        if cls is frozenset:
            return "frozenset", *self.store_all(value)
        if isinstance(value, tuple):
            return "namedtuple", self._class(cls), cls._fields, *self.store_all(value)
        raise TypeError(f"a snapshot cannot hold a {cls.__name__} inside an immutable value")

    def _class(self, cls: type) -> StoredClass:
        return self._classes.setdefault(cls, store_class(cls))

    def _member(self, member: Any) -> tuple[object, ...]:
        cls, name = type(member), member._name_
        if cls.__members__.get(name) is member:
            return self._members.setdefault(id(member), ("member", self._class(cls), name))
        if not isinstance(member, enum.Flag):
            return "unnamed", self._class(cls), *self.store_all([member._value_])
        flags = [flag for flag in cls if flag._value_ & member._value_]
        other_bits = member._value_ & ~sum(flag._value_ for flag in flags)
        return "flags", self._class(cls), other_bits, *(flag._name_ for flag in flags)


def _enum(stored: object, base: type = enum.Enum) -> Any:
    cls = load_class(stored)
    if not (isinstance(cls, type) and issubclass(cls, base)):
        raise InvalidValueError(f"the snapshot needs {cls!r} to be an enum.{base.__name__}")
    return cls


def _member(cls: Any, name: str) -> Any:
    if name not in cls.__members__:
        raise InvalidValueError(f"the snapshot has a member {name!r}, which {cls.__name__} lacks")
    return cls[name]


def _load_flags(stored: object, other_bits: int, *names: str) -> object:
    cls = _enum(stored, enum.Flag)
    if taken := [flag._name_ for flag in cls if flag._value_ & other_bits]:
        raise InvalidValueError(
            f"the snapshot has a bit with no name, which is now {cls.__name__}.{taken[0]}"
        )
    return cls(functools.reduce(operator.or_, [_member(cls, n)._value_ for n in names], other_bits))


def _load_unnamed(stored: object, value: object) -> object:
    cls = _enum(stored)
    member = cls(*load_values([value]))
    if cls.__members__.get(member._name_) is member:
        raise InvalidValueError(f"the snapshot has a value with no name, which is now {member!r}")
    return member


def _load_named_tuple(stored: object, names: tuple[str, ...], *items: object) -> object:
    cls = load_class(stored)
    if not (isinstance(cls, type) and codecs.is_named_tuple(cls)):
        raise InvalidValueError(f"the snapshot needs {cls!r} to be a named tuple")
    loaded = load_values(items)
    if (sources := arrangement(cls, names)) is not None:
        loaded = tuple([loaded[at] if isinstance(at, int) else at[0] for at in sources])
    return tuple.__new__(cls, loaded)


_LOADERS: dict[str, Callable[..., object]] = {
    "tuple": lambda *items: load_values(items),
    "frozenset": lambda *items: frozenset(load_values(items)),
    "namedtuple": _load_named_tuple,
    "member": lambda stored, name: _member(_enum(stored), name),
    "flags": _load_flags,
    "unnamed": _load_unnamed,
}


@functools.cache
def _loader(kind: str, length: int) -> Callable[..., object]:
    if kind in _LOADERS:
        return _LOADERS[kind]
    if kind not in _STANDARD:
        raise InvalidValueError(f"the snapshot has a value of kind {kind!r}; upgrade napi_py")
    cls: Any = getattr(importlib.import_module(_STANDARD[kind][0]), kind)
    if length > 2 and _STANDARD[kind][1] is _store_moment:
        return functools.partial(_load_moment, cls)
    return getattr(cls, "fromisoformat", cls)  # type: ignore[no-any-return]


def load_values(stored: Sequence[Any]) -> tuple[object, ...]:
    if tuple not in map(type, stored):
        return tuple(stored)
    return tuple(
        [_loader(each[0], len(each))(*each[1:]) if type(each) is tuple else each for each in stored]
    )
