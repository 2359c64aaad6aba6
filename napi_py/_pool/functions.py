"""Sendable functions: Python functions that the shared heap can hold, by name.

Each interpreter runs the definition for itself. The first to do so makes the shared function and
its `SendableEnv`, and the others take their captured values from that.
"""

from __future__ import annotations

import collections
import contextlib
import functools
import inspect
import threading
import types
import weakref
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast

from .. import _native
from .._classes.annotations import cells_of
from .._classes.sendable import Sendable
from .._core import names as _names
from .._core import origins
from .._core.forks import after_fork
from .._sync.channel import Channel
from ..jit import _startup
from . import captures

if TYPE_CHECKING:
    from .._sync.coroutines import LoopThread

_F = TypeVar("_F", bound=Callable[..., Any])

#: What relative imports and warnings look for in a function's globals.
_MODULE_NAMES = ("__name__", "__package__", "__spec__", "__file__", "__loader__", "__builtins__")

_definitions: collections.Counter[str] = collections.Counter()
#: This interpreter's functions by the key of their env, and the shared function for each. Their
#: modules own them, so that at exit they and what they capture go when Python's modules do.
_local: weakref.WeakValueDictionary[str, types.FunctionType] = weakref.WeakValueDictionary()
_shared: weakref.WeakKeyDictionary[object, _native.Function] = weakref.WeakKeyDictionary()


class SendableEnv(Sendable):
    """The sendable values that a sendable function has captured; its ``__sendable_env__``.

    There is one per function in the process, so every interpreter sees the same objects.
    """

    __module__ = "napi_py"

    #: The function's module and qualified name, and which definition of that name it is.
    key: str
    names: tuple[str, ...]
    values: tuple[Any, ...]


def sendable(function: _F) -> _F:
    """Makes a top-level function, plain or ``async``, a value that shared objects can hold.

    Any thread, interpreter or C code can call it. From outside itself it may use modules, classes,
    functions, imported names and sendable values, which it captures as they are now. Any other
    variable raises `FieldTypeError`.
    """
    if not isinstance(function, types.FunctionType):
        raise TypeError(f"@sendable takes a Python function, not {type(function).__name__}")
    if function in _shared:
        return function
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(f"{function.__qualname__} is a generator, which cannot be sendable")
    names = captures.global_names(function)
    captured = _captured(function, names)
    module = captures.RunningModule(function.__globals__)
    values = _sendable_among(function, captured, module)
    late = [name for name in names if name not in captured and module.binds_below(name)]
    for variable in filter(module.assigns_data_below, late):
        _refuse_late(function, variable)
    if "<" in function.__qualname__:
        raise TypeError(
            f"{function.__qualname__} cannot be sendable: other interpreters find a function by "
            "its name, so it must be a `def` at the top level of a module or of a class there"
        )
    line, source, content = origins.origin_of(function)
    key = f"{origins.module_name(function)} {function.__qualname__} {line}.{source or content:x}"
    _definitions[key] += 1
    key = f"{key}.{_definitions[key]}"

    def create() -> _native.Function:
        env = SendableEnv(key, tuple(values), tuple(values.values()))
        return _native.new_sendable_function(function.__name__, env)

    shared = _native.shared_module_class(f"napi_py.function:{key}", create)
    env = _native.sendable_env_of(shared)
    agreed = dict(zip(env.names, env.values, strict=True))
    _adopt_objects(function.__globals__, values, agreed)
    result = _rebuilt(function, names, captured | agreed, late)
    vars(result)["__sendable_env__"] = env
    function.__globals__.setdefault("__sendable_functions__", []).append(result)
    _shared[result] = shared
    _local[key] = result
    _startup.note_definitions([result])
    return cast(_F, result)


def _adopt_objects(
    module: dict[str, object], own: dict[str, object], agreed: dict[str, object]
) -> None:
    """The rest of the module must mean the same objects by those names as the function does."""
    for name, value in agreed.items():
        if isinstance(value, _native.Proxy) and name in own and module.get(name) is own[name]:
            module[name] = value


def _defaults(function: types.FunctionType) -> dict[str, object]:
    """Of the positional parameters. Each is under its name and a "=", as is a keyword's."""
    code, values = function.__code__, function.__defaults__ or ()
    names = code.co_varnames[code.co_argcount - len(values) : code.co_argcount]
    return {f"{name}=": value for name, value in zip(names, values, strict=True)}


def _captured(function: types.FunctionType, names: list[str]) -> dict[str, object]:
    outer = function.__globals__
    captured = {name: outer[name] for name in names if name in outer and name not in _MODULE_NAMES}
    captured.pop(function.__qualname__, None)  # that name is about to mean the function itself
    for name, cell in cells_of(function).items():
        with contextlib.suppress(ValueError):  # it is empty
            captured[name] = cell.cell_contents
    keywords = {f"{name}=": value for name, value in (function.__kwdefaults__ or {}).items()}
    return captured | _defaults(function) | keywords


def _sendable_among(
    function: types.FunctionType, captured: dict[str, object], module: captures.RunningModule
) -> dict[str, object]:
    values = {}
    for name, value in captured.items():
        if captures.is_code(value) or value is _native.UNDEFINED:
            continue
        if _native.is_sendable(value):
            values[name] = value
        elif not module.only_imports(name):
            captures.refuse(
                function,
                name.rstrip("="),
                f"a {type(value).__name__}, which is not sendable; pass it as an argument, "
                "or make it sendable with napi_py.share()",
            )
    return values


def _rebuilt(
    function: types.FunctionType, names: list[str], captured: dict[str, object], late: list[str]
) -> types.FunctionType:
    """The function with globals of its own, so that a later assignment changes nothing in it."""
    outer, built_in = function.__globals__, cast(Any, function).__builtins__
    known = {name: outer[name] for name in _MODULE_NAMES if name in outer}
    known |= {name: built_in[name] for name in names if name in built_in and name not in late}
    known |= {name: captured[name] for name in names if name in captured}
    is_complete = all(name in known or name == function.__qualname__ for name in names)
    namespace = known if is_complete else _LateGlobals(function, known)
    result = types.FunctionType(
        function.__code__,
        namespace,
        argdefs=tuple(captured[name] for name in _defaults(function)) or None,
        closure=tuple(
            types.CellType(captured[name]) if name in captured else cell
            for name, cell in cells_of(function).items()
        ),
    )
    result.__kwdefaults__ = {name: captured[f"{name}="] for name in function.__kwdefaults__ or ()}
    namespace[function.__qualname__] = result
    functools.update_wrapper(result, function)
    return result


def _refuse_late(function: types.FunctionType, name: str) -> NoReturn:
    captures.refuse(function, name, "which must be defined above the function")


class _LateGlobals(dict[str, object]):
    """The globals of a function that names something which is defined below it."""

    def __init__(self, function: types.FunctionType, known: dict[str, object]) -> None:
        super().__init__(known)
        self._function = function

    def __missing__(self, name: str) -> object:
        value = self._function.__globals__[name]
        if not captures.is_code(value):
            _refuse_late(self._function, name)
        return self.setdefault(name, value)


def shared_function(function: object) -> object:
    """The boxer for functions."""
    is_function = type(function) is types.FunctionType
    return _shared.get(function, NotImplemented) if is_function else NotImplemented


def local_function(env: SendableEnv) -> types.FunctionType:
    """This interpreter's copy of a sendable function."""
    key = env.key
    if key not in _local:
        module, qualname, _ = key.rsplit(" ", 2)
        _names.find(module, qualname)
        if key not in _local:
            raise _names.missing(module, qualname)
    return _local[key]


def start_coroutine(coroutine: Coroutine[Any, Any, object]) -> Channel[Any]:
    """For a native caller. The channel gets what `finish_coroutine` takes."""
    from .failure import Failure
    from .parcel import pack

    outcome: Channel[Any] = Channel()
    with _loop_lock:
        loop = _native_callers_loop()
    loop.start(
        coroutine,
        lambda result: outcome.send(pack(result)),
        lambda error: outcome.send(Failure.of(error)),
    )
    return outcome


def finish_coroutine(outcome: object) -> object:
    """What a channel from `start_coroutine` got, as a result or a raised exception."""
    from .failure import Failure
    from .parcel import unpack

    if type(outcome) is Failure:
        raise outcome.to_exception()
    return unpack(outcome)


_loop_lock = threading.Lock()


@functools.cache
def _native_callers_loop() -> LoopThread:
    from .._sync.coroutines import LoopThread

    loop = LoopThread("napi_py-sendable-functions")
    if _native.interpreter_id() != 0:  # where its thread is no daemon
        for step in (loop.close, loop.cancel):  # they run in reverse
            threading._register_atexit(step)  # type: ignore[attr-defined]
    return loop


def _forget_loop() -> None:
    global _loop_lock
    _loop_lock = threading.Lock()
    _native_callers_loop.cache_clear()


after_fork(_forget_loop)
_native.register_boxer(shared_function)
_native.admit_native_threads()
