"""The one rule for what tasks take and give: Sendables by reference, everything else as a copy.

A packed value is sendable. It is the value itself if that is plain (a primitive, a Sendable or a
short tuple of those), and otherwise a `Parcel`.
"""

from __future__ import annotations

import copyreg
import io
import pickle
import sys
import types
from typing import Any

from .. import _native
from .._classes.annotations import MAIN_MODULES
from .._classes.sendable import Sendable, SendableMeta
from .._core import names


class Parcel(Sendable):
    """A pickle, beside the Sendables that it refers to by index."""

    #: These hold bytes and a tuple. To declare them so would make every worker import the codecs.
    data: Any
    shared: Any


def pack(value: object) -> object:
    if _native.is_plain(value):
        return value
    stream = io.BytesIO()
    packer = _Packer(stream, pickle.HIGHEST_PROTOCOL)
    packer.shared = []
    try:
        packer.dump(value)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise pickle.PicklingError(
            f"{error}. A TaskPool copies with pickle whatever is not a Sendable, and finds "
            "functions and classes by name, so define those at the top level of a module"
        ) from error
    return Parcel(stream.getvalue(), tuple(packer.shared))


def unpack(packed: Any) -> Any:
    if type(packed) is not Parcel:
        return packed
    unpacker = _Unpacker(io.BytesIO(packed.data))
    unpacker.shared = packed.shared
    return unpacker.load()


def pack_function(function: object) -> object:
    if not callable(function):
        raise TypeError(f"a task must be callable, and {type(function).__name__} is not")
    return names.token_of(function) or pack(function)


def unpack_function(packed: object) -> Any:
    return names.resolve(packed) if type(packed) is str else unpack(packed)


class _SharedAt:
    """Stands in a pickle for the lookup in its parcel's Sendables."""


class _Resolve:
    """Stands in a pickle for `names.resolve`, which could not be pickled by its own rule."""


class _Rebuild:
    """Makes an exception without its own `__init__`, whose parameters need not be its `args`."""

    def __new__(cls, kind: type[BaseException], args: tuple[object, ...]) -> Any:
        base: Any = next(base for base in kind.__mro__ if base.__module__ == "builtins")
        error = base.__new__(kind, *args)
        base.__init__(error, *args)
        return error


class _Packer(pickle.Pickler):
    shared: list[object]

    # Unlike `persistent_id`, this is not called for each number, string, list and dict.
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _native.Proxy | SendableMeta) and _native.is_sendable(value):
            self.shared.append(value)
            return _SharedAt, (len(self.shared) - 1,)
        if (token := names.token_of(value)) is not None:
            return _Resolve, (token,)
        if isinstance(value, type) and _may_vary(value) and (token := names.token_of_class(value)):
            return _Resolve, (token,)
        if isinstance(value, BaseException) and _has_own_init_only(type(value)):
            return _reduce_exception(value)
        return NotImplemented


def _may_vary(cls: type) -> bool:
    """Whether pickle would send it by a name that can mean another class where it arrives."""
    package = str(cls.__module__).partition(".")[0]
    is_fixed = package == "napi_py" or package in sys.stdlib_module_names
    return not is_fixed and type(cls) not in copyreg.dispatch_table


def _reduce_exception(error: BaseException) -> tuple[object, ...]:
    """With what its `__init__` would have set: slots too, and the fields of a frozen one."""
    reduced: Any = error.__reduce__()
    rebuild = _Rebuild, (type(error), reduced[1])
    if isinstance(type(error).__setstate__, types.FunctionType) and len(reduced) > 2:
        return *rebuild, reduced[2]
    own = object.__getstate__(error)
    state = dict(*reduced[2:], **own[1] if isinstance(own, tuple) else {})
    return *rebuild, state, None, None, _set_attributes


def _set_attributes(error: BaseException, state: dict[str, object]) -> None:
    for name, value in state.items():
        object.__setattr__(error, name, value)


def _has_own_init_only(kind: type[BaseException]) -> bool:
    init, *reducers = (
        isinstance(method, types.FunctionType)
        for method in (kind.__init__, kind.__reduce__, kind.__reduce_ex__)
    )
    return init and not any(reducers)


class _Unpacker(pickle.Unpickler):
    shared: tuple[Any, ...]

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == (__name__, _SharedAt.__name__):
            return self.shared.__getitem__
        if (module, name) == (__name__, _Resolve.__name__):
            return names.resolve
        return names.find("__main__" if module in MAIN_MODULES else module, name)
