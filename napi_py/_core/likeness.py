"""What makes ``isinstance(shared, list)`` true, and likewise for `dict` and `set`.

Much code tests for those classes themselves, and silently does something else with any other
container: pandas takes a mapping for its keys, and FastAPI an empty sequence for an object.
`isinstance` also asks an object's `__class__`. C's checks do not, so they stay safe.
"""

from __future__ import annotations

from typing import Any


class _PassesFor:
    def __init__(self, plain: type) -> None:
        self._plain = plain

    def __set_name__(self, owner: type, name: str) -> None:
        """The stand-in has the name of the real class, and calling it makes a real instance."""
        namespace = {
            "__module__": owner.__module__,
            "__new__": lambda _, *args, **keywords: owner(*args, **keywords),
            "_stands_for": owner,
        }
        self._owner, self._stand_in = owner, type(owner.__name__, (self._plain,), namespace)

    def __get__(self, instance: object, owner: type) -> type:
        # A user's subclass needs its own `__class__`, to reach its statics and methods.
        return self._stand_in if owner is self._owner else owner


def passes_for(plain: type) -> Any:
    """The `__class__` of a built-in container."""
    return _PassesFor(plain)


def real_attributes(self: object) -> list[str]:
    """Its `__dir__`. That of `object` would list the stand-in's."""
    return dir(type(self))
