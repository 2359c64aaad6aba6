"""How CPython ends an update of a shared place, when compiled code has read it but cannot store.

A plain store would lose what another thread has stored since. Each function is given the owner,
the key, the new value, the value that was read and the right side. It tells whether it has stored.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from .. import _native, atomic
from .._classes.declarations import Static
from .._classes.definition import class_attribute
from .._containers.array import SendableArray
from .._core.races import VALUES
from ._ir import END
from ._traits import is_overridden


def _is_data_property(owner: Any, name: object) -> bool:
    found = isinstance(name, str) and _native.property_info(owner, name)
    return bool(found) and not found[-1]  # type: ignore[index]


def _is_plain_attribute(owner: object, name: str) -> bool:
    member = class_attribute(owner if isinstance(owner, type) else type(owner), name)
    if is_overridden(type(owner), "__getattribute__", "__setattr__"):
        return False
    if member is None and isinstance(owner, _native.Properties):
        return _is_data_property(owner, name)
    if isinstance(member, Static):
        return member._owner is owner
    return isinstance(member, _native.Field)


def _is_plain_item(owner: Any, key: object) -> bool:
    if is_overridden(type(owner), "__getitem__", "__setitem__", "__contains__"):
        return False
    if isinstance(owner, _native.Properties):
        return _is_data_property(owner, key)
    return not hasattr(owner, "__missing__") or key in owner


def by_statement(statement: Callable[..., object], is_item: bool) -> Callable[..., bool]:
    """Has the interpreter do the whole statement again, if no program can tell."""
    is_plain, store = (
        (_is_plain_item, operator.setitem) if is_item else (_is_plain_attribute, setattr)
    )

    def update(owner: Any, key: Any, new: object, seen: object, change: object) -> bool:
        if isinstance(seen, VALUES) and isinstance(change, VALUES) and is_plain(owner, key):
            statement(owner, key, change)
        else:
            store(owner, key, new)
        return True

    return update


class _ChangedError(Exception):
    pass


def end_compute(mapping: Any, key: object, new: object, seen: object, _: object) -> bool:
    def replace(old: object) -> object:
        # The heap's own comparison, for which a NaN is itself, and which runs no `__eq__`.
        if old is seen or (
            old is not END
            and seen is not END
            and atomic.compare_exchange(SendableArray([old]), 0, seen, None)
        ):
            return new
        raise _ChangedError

    try:
        mapping.compute(key, replace, default=END)
    except _ChangedError:
        return False
    return True
