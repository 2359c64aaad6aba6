"""`copy.deepcopy` of a shared object. The core does it, unless a class inside has its own way."""

from __future__ import annotations

import copy
import sys
from collections.abc import Container, Iterator
from typing import Any, TypeVar

from .. import _native
from .._classes.definition import fields_of, is_frozen_class, own_pickling, with_own_deepcopy
from .._containers.maps import SendableMap
from .._core.likeness import takes_dataclass_apart
from .._core.objects import PlainObject

_T = TypeVar("_T")
_UNSET = object()


def _fields(value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, PlainObject):
        yield from value.items()
    elif isinstance(value, _native.Record):
        for member in fields_of(type(value)):
            if (content := getattr(value, member.name, _UNSET)) is not _UNSET:
                yield member.name, content


def _contents(value: object) -> list[Any]:
    """By the native base, whatever a subclass overrides."""
    if isinstance(value, _native.Map):
        return list(_native.Map.items(value))
    for base in _native.Array, _native.Set, tuple:
        if isinstance(value, base):
            return list(base.__iter__(value))  # type: ignore[arg-type]
    return []


def _leads_to_exception(root: object, given: Container[int]) -> bool:
    """Whether something in it has its own `__deepcopy__`, or a copy that the caller has given."""
    waiting, seen = [root], {id(root): root}
    while waiting:
        value = waiting.pop()
        for part in *_contents(value), *(content for _, content in _fields(value)):
            if type(part) in with_own_deepcopy or id(part) in given:
                return True
            if isinstance(part, _native.Proxy | tuple) and id(part) not in seen:
                seen[id(part)] = part
                waiting.append(part)
    return False


def _copy_in_python(original: Any, memo: dict[int, Any]) -> Any:
    """As `copy` does for plain objects: by recursion, and through `memo`."""
    fresh = memo[id(original)] = _native.copy(original)
    if fresh is original:
        return fresh
    if is_frozen_class(type(original)):  # its fields take one value each
        fresh = memo[id(original)] = _native.blank_instance(type(original))
    for name, content in list(_fields(original)):
        copied = copy.deepcopy(content, memo)
        if copied is not content or is_frozen_class(type(original)):
            _native.set_property(fresh, name, copied)
    if contents := [copy.deepcopy(item, memo) for item in _contents(original)]:
        if isinstance(fresh, _native.Array):
            _native.Array.__setitem__(fresh, slice(None), contents)
        else:
            is_map = isinstance(fresh, _native.Map)
            (_native.Map if is_map else _native.Set).clear(fresh)
            _native.fill(
                fresh, [part for pair in contents for part in pair] if is_map else contents
            )
    return fresh


def copy_as_pickled(self: Any, memo: dict[int, Any] | None = None) -> Any:
    """The `__copy__` and `__deepcopy__` of a class with pickle's hooks, which `copy` obeys."""
    cls = type(self)
    hooks = own_pickling(cls)
    if "__reduce_ex__" in hooks or "__reduce__" in hooks:
        recipe = self.__reduce_ex__(4) if "__reduce_ex__" in hooks else self.__reduce__()
    elif cls.__schema__.is_record and not cls.__schema__.native:
        state = self.__getstate__() if "__getstate__" in hooks else dict(_fields(self))
        recipe = _native.blank_instance, (cls,), state
    else:
        raise TypeError(
            f"{cls.__name__} holds more than its fields, so a copy cannot use its {hooks[0]}; "
            "define __copy__ and __deepcopy__"
        )
    return self if isinstance(recipe, str) else copy._reconstruct(self, memo, *recipe)  # type: ignore[attr-defined]


def _plain(container: object) -> object:
    """A shallow list, dict or set for a container; None for anything else."""
    if isinstance(container, PlainObject):
        return dict(container)
    if isinstance(container, _native.Record):
        return None  # a subclass has more than its contents
    for base, plain in (_native.Array, list), (_native.Map, dict), (_native.Set, set):
        if isinstance(container, base):
            return plain(_contents(container))
    return None


def deepcopy(proxy: _T, memo: dict[int, Any]) -> _T:
    """The core cannot read `memo`, so that holds a map of the core's copies."""
    copier = sys._getframe().f_back
    caller = copier and copier.f_back
    if caller and takes_dataclass_apart(caller) and (plain := _plain(proxy)) is not None:
        # It copies what it does not know. It would have gone into a list or a dict.
        name, factory = caller.f_code.co_name, caller.f_locals[caller.f_code.co_varnames[1]]
        return caller.f_globals[name](plain, factory)  # type: ignore[no-any-return]
    if id(deepcopy) not in memo:
        # So far only the caller can have put such a copy there, to keep or cut off a shared part.
        if any(it is None or isinstance(it, _native.Proxy) for it in memo.values()):
            memo[id(_leads_to_exception)] = set(memo)
        memo[id(deepcopy)] = SendableMap()
    given = memo.get(id(_leads_to_exception), ())
    if (with_own_deepcopy or given) and _needs_python(proxy, memo, given):
        return _copy_in_python(proxy, memo)  # type: ignore[no-any-return]
    return _native.copy(proxy, memo[id(deepcopy)])


def _needs_python(proxy: object, memo: dict[int, Any], given: Container[int]) -> bool:
    if isinstance(proxy, _native.TypedArray) or not _native.is_sendable(proxy):
        return False
    if id(_needs_python) not in memo and _leads_to_exception(proxy, given):
        # All that follows is copied in Python too, and must find what the core has copied.
        memo[id(_needs_python)] = earlier = list(memo[id(deepcopy)].items())
        memo.update((id(original), fresh) for original, fresh in earlier)
    return id(_needs_python) in memo
