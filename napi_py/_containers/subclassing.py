"""What lets a class extend a container and keep its class in the heap."""

from __future__ import annotations

import abc
import sys
from typing import Any

from .. import _native
from .._interop.hooks import add_pydantic_hooks


class ContainerMeta(abc.ABCMeta):
    """Makes a user's subclass Sendable. A plain one would read back from the heap as its base."""

    def __new__(
        mcs, name: str, bases: tuple[type, ...], namespace: dict[str, Any], /, **keywords: Any
    ) -> Any:
        if namespace.get("__module__") == "napi_py":
            cls: Any = super().__new__(mcs, name, bases, {**namespace, "__slots__": ()}, **keywords)
            add_pydantic_hooks(cls)
            _native.slim_type(cls)
            return cls
        from .._classes.sendable import Sendable, SendableMeta

        namespace = {"__module__": sys._getframe(1).f_globals.get("__name__"), **namespace}
        return SendableMeta(name, (*bases, Sendable), namespace, **keywords)

    # Unlike ABCMeta's checks, these ignore virtual subclasses, which a field would refuse anyway.
    # They are also several times faster.
    __instancecheck__ = type.__instancecheck__

    def __subclasscheck__(cls, subclass: type) -> bool:
        """`functools.singledispatch` asks this of a container's `__class__`, a stand-in."""
        return type.__subclasscheck__(cls, getattr(subclass, "_stands_for", subclass))


def init_fields(self: Any, fields: dict[str, object] | None) -> None:
    """Ends a container's `__init__`: the keywords are the fields of a subclass."""
    cls, fields = type(self), fields or {}
    if not isinstance(self, _native.Record):
        if fields:
            raise TypeError(f"{cls.__name__}() got an unexpected keyword argument {min(fields)!r}")
        return
    has_own_init = any(
        "__schema__" in vars(base) and "__init__" in vars(base) for base in cls.__mro__
    )
    for member in () if has_own_init else cls.__schema__.fields.values():
        if member.required and member.init and not fields.keys() & {member.name, member.alias}:
            raise TypeError(f"{cls.__name__}() missing keyword argument {member.name!r}")
    _native.Record.__init__(self, **fields)
