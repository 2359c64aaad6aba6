"""What makes ``isinstance(shared, list)`` true, and likewise for `dict` and `set`.

Much code tests for those classes themselves, and silently does something else with any other
container: pandas takes a mapping for its keys, and FastAPI an empty sequence for an object.
`isinstance` also asks an object's `__class__`. C's checks do not, so they stay safe.
"""

from __future__ import annotations

import sys
from types import FrameType
from typing import Any

from .display import show_container


def takes_dataclass_apart(frame: FrameType | None) -> bool:
    """Whether it is the recursive part of `dataclasses.asdict` or `astuple`."""
    return (
        frame is not None
        and frame.f_code.co_name in ("_asdict_inner", "_astuple_inner")
        and frame.f_globals.get("__name__") == "dataclasses"
    )


class _PassesFor:
    def __init__(self, plain: type) -> None:
        self._plain = plain

    def __set_name__(self, owner: type, name: str) -> None:
        """The stand-in has the name of the real class, and calling it makes a real instance."""
        namespace = {
            "__module__": owner.__module__,
            "__new__": lambda _, *args, **keywords: owner(*args, **keywords),
            "_stands_for": owner,
            "_repr_pretty_": show_container,  # IPython asks `__class__`
        }
        self._owner, self._stand_in = owner, type(owner.__name__, (self._plain,), namespace)

    def __get__(self, instance: object, owner: type) -> type:
        # A user's subclass needs its own `__class__`, to reach its statics and methods.
        # `asdict` would put its dicts into a new shared container; see _graph/copying.py.
        is_real = owner is not self._owner or takes_dataclass_apart(sys._getframe().f_back)
        return owner if is_real else self._stand_in


def passes_for(plain: type) -> Any:
    """The `__class__` of a built-in container."""
    return _PassesFor(plain)


def real_attributes(self: object) -> list[str]:
    """Its `__dir__`. That of `object` would list the stand-in's."""
    return dir(type(self))
