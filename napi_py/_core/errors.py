"""The exceptions, and the one mapping to them from the core's statuses and thrown values."""

from __future__ import annotations

import enum
from typing import Any, NoReturn

from .. import _EXPORTS


class Cause(enum.IntEnum):
    """The core's `ark_cause`."""

    NONE = 0
    NULL_ARGUMENT = enum.auto()
    BAD_ARGUMENT = enum.auto()
    STALE_HANDLE = enum.auto()
    OUT_OF_MEMORY = enum.auto()
    STACK_OVERFLOW = enum.auto()
    FIELD_TYPE = enum.auto()
    NOT_SENDABLE = enum.auto()
    FROZEN = enum.auto()
    READ_ONLY = enum.auto()
    FIXED_LAYOUT = enum.auto()
    OUT_OF_RANGE = enum.auto()
    CONCURRENT_MODIFICATION = enum.auto()
    DETACHED = enum.auto()
    DEADLOCK = enum.auto()
    TIMEOUT = enum.auto()
    CLOSED = enum.auto()
    CANCELLED = enum.auto()
    SYNTAX = enum.auto()
    UNSUPPORTED = enum.auto()
    OVERFLOW = enum.auto()


class Error(Exception):
    """The base of all errors from the runtime, and of those that native code throws."""

    #: The `code` of the thrown error, such as 10200201.
    code: int | str | None = None
    #: The `napi_status` of the call that failed.
    status: int | None = None
    cause: Cause = Cause.NONE
    #: The `name` of the thrown error, such as "RangeError".
    name: str | None = None
    #: The field that refused a value, where the core names one.
    key: str | None = None
    #: What native code threw. Its other properties read as attributes of the exception.
    value: Any = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or self.value is None:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self.value, name)

    def __reduce__(self) -> tuple[Any, ...]:
        # The thrown value belongs to one thread, and exceptions travel.
        return type(self), self.args, {k: v for k, v in vars(self).items() if k != "value"}


class FieldTypeError(Error, TypeError):
    """A value has the wrong type for its field, or is not sendable."""

    cause = Cause.FIELD_TYPE


class FrozenError(Error, AttributeError, TypeError):
    """A write to a frozen object or a read-only property."""

    cause = Cause.FROZEN


class LayoutError(Error, AttributeError, TypeError):
    """A property cannot be added to a shared object or deleted from it."""

    cause = Cause.FIXED_LAYOUT


class StaleHandleError(Error, RuntimeError):
    """A handle has ended, or it or a local object belongs to another thread."""

    cause = Cause.STALE_HANDLE


class ConcurrentModificationError(Error, RuntimeError):
    """A container was written while another call was reading or writing it."""

    cause = Cause.CONCURRENT_MODIFICATION


class OutOfMemoryError(Error, MemoryError):
    """The heap has reached its limit, or the system has no more memory."""

    cause = Cause.OUT_OF_MEMORY


class StackOverflowError(Error, RecursionError):
    """Native calls are nested too deeply for the stack."""

    cause = Cause.STACK_OVERFLOW


class DeadlockError(Error, RuntimeError):
    """A wait that could never end."""

    cause = Cause.DEADLOCK


class ArgumentError(Error, TypeError):
    """An argument of the wrong type, or a thrown `TypeError`."""


class InvalidValueError(Error, ValueError):
    """A value that cannot be used, such as a detached buffer, or a thrown `SyntaxError`."""


class RangeError(Error, IndexError, ValueError):
    """An index or a size that is out of range, or a thrown `RangeError`."""


class NumberOverflowError(Error, OverflowError):
    """A number that does not fit the elements of a typed array."""


class WaitTimeoutError(Error, TimeoutError):
    """A wait ran out of time."""


class ClosedError(Error):
    """What was used has been closed."""


class UnsupportedError(Error, NotImplementedError):
    """The call needs something that this runtime does not have."""


Error.__module__ = "napi_py"
for _exported in Error.__subclasses__():
    if _exported.__name__ in _EXPORTS:
        _exported.__module__ = "napi_py"

#: An exception that crosses many native frames is formatted at each.
_STACK_FRAMES = 30
#: How the texts of statuses for a wrong argument begin. Modules throw those as plain errors.
_STATUS_OPENINGS = ("Need ", "Invalid parameter", "Invalid argument")
_BY_CAUSE: dict[int, type[Error]] = {
    Cause.NULL_ARGUMENT: ArgumentError,
    Cause.BAD_ARGUMENT: ArgumentError,
    Cause.STALE_HANDLE: StaleHandleError,
    Cause.OUT_OF_MEMORY: OutOfMemoryError,
    Cause.STACK_OVERFLOW: StackOverflowError,
    Cause.FIELD_TYPE: FieldTypeError,
    Cause.NOT_SENDABLE: FieldTypeError,
    Cause.FROZEN: FrozenError,
    Cause.READ_ONLY: FrozenError,
    Cause.FIXED_LAYOUT: LayoutError,
    Cause.OUT_OF_RANGE: RangeError,
    Cause.CONCURRENT_MODIFICATION: ConcurrentModificationError,
    Cause.DETACHED: InvalidValueError,
    Cause.DEADLOCK: DeadlockError,
    Cause.TIMEOUT: WaitTimeoutError,
    Cause.CLOSED: ClosedError,
    Cause.SYNTAX: InvalidValueError,
    Cause.UNSUPPORTED: UnsupportedError,
    Cause.OVERFLOW: NumberOverflowError,
}
_BY_NAME: dict[object, type[Error]] = {
    "TypeError": ArgumentError,
    "RangeError": RangeError,
    "SyntaxError": InvalidValueError,
}


def from_status(status: int, cause: int, message: str, name: str | None = None) -> Error:
    """The exception for a failed call."""
    cls = _BY_CAUSE.get(cause) or _BY_NAME.get(name, Error)
    error = cls(message or f"the call failed with napi_status {status}")
    error.status, error.cause, error.name = status, Cause(cause), name
    return error


def from_thrown(status: int, cause: int, details: dict[str, Any], value: object) -> Error:
    """The exception for a thrown value, whose plain properties are in `details`."""
    message = details.get("message")
    if message is None:
        message = value if isinstance(value, str) else f"native code threw {value!r}"
    error = from_status(status, cause, str(message), details.get("name"))
    error.code, error.key, error.value = details.get("code"), details.get("key"), value
    return error


def to_thrown(exception: BaseException) -> dict[str, object]:
    """The properties of the error that stands for `exception` in native code."""
    import traceback

    details: dict[str, object] = {
        "name": type(exception).__name__,
        "message": str(exception),
        "stack": "".join(traceback.format_exception(exception, limit=-_STACK_FRAMES)),
    }
    if isinstance(exception, Error) and exception.code is not None:
        details["code"] = exception.code
    return details


def _type_name(value: object) -> str:
    return "None" if value is None else type(value).__name__


def _remedy(value: object) -> str:
    for plain in (list, dict, set, bytearray):
        if isinstance(value, plain):
            return "napi_py.share(value) makes a shared copy"
    if type(value) is type(_remedy):
        return "define it at the top level of a module, with @napi_py.sendable"
    for primitive in (int, float, str):
        if isinstance(value, primitive):
            return f"convert it with {primitive.__name__}(value)"
    return "use a Sendable class, or napi_py.share(value) for plain data"


def refuse_value(value: object) -> NoReturn:
    raise FieldTypeError(f"{_type_name(value)} is not sendable; {_remedy(value)}")


def name_field(error: BaseException, owner: str, name: str, expected: str, value: object) -> None:
    """Rewords `error` to say where it happened, if it is a field's refusal of `value`."""
    from .._native import is_sendable

    if isinstance(error, FieldTypeError):
        problem = f"{owner}.{name} takes {expected}, not {_type_name(value)}"
        if is_sendable(value):
            error.args = (f"{problem}; convert the value or widen the field's type",)
        else:
            error.args = (f"{problem}, which is not sendable; {_remedy(value)}",)
        error.key = name
    elif isinstance(error, FrozenError | LayoutError):
        error.args = (f"cannot set {owner}.{name}: {error}",)


def _function_name(function: object, receiver: object) -> str:
    """A Sendable class's methods have no names of their own, as on a device."""
    members = (member for cls in type(receiver).__mro__ for member in vars(cls).items())
    keys = (key for key, member in members if member is function)
    return getattr(function, "__name__", None) or next(keys, "function")


def name_thrower(error: BaseException, function: object, receiver: object) -> None:
    """Notes the function on an `error` that it threw, if that is about an argument."""
    if not isinstance(error, Error) or error.cause or "__notes__" in vars(error):
        return
    message = str(error)
    is_status = message.startswith(_STATUS_OPENINGS) or message.endswith(" was expected")
    if is_status or isinstance(error, ArgumentError):
        error.add_note(f"in {_function_name(function, receiver)}()")


def name_argument(error: BaseException, function: object, receiver: object, position: int) -> None:
    """Rewords `error`, which came of converting an argument for a native function."""
    place = f"{_function_name(function, receiver)}() argument {position}"
    is_worded = isinstance(error, Error) or type(error) in (TypeError, ValueError, BufferError)
    if is_worded and len(error.args) == 1:
        error.args = (f"{place}: {error}",)
    elif isinstance(error, Exception):
        error.add_note(f"in {place}")


def refuse_deletion(owner: object, name: str) -> NoReturn:
    cls = owner if isinstance(owner, type) else type(owner)
    raise LayoutError(f"cannot delete {cls.__name__}.{name}: a shared object's layout is fixed")


def refuse_abstract(cls: Any) -> NoReturn:
    methods = ", ".join(sorted(cls.__abstractmethods__))
    raise TypeError(f"cannot instantiate abstract class {cls.__name__} without {methods}")


def refuse_pickle(value: object) -> NoReturn:
    raise TypeError(
        f"cannot pickle {_type_name(value)}: it refers to an object in this process's heap; "
        "napi_py.by_value(value) makes a copy that can be pickled"
    )


def refuse_foreign_local() -> NoReturn:
    raise StaleHandleError("this object is not sendable, and belongs to another thread")


def refuse_foreign_env() -> NoReturn:
    raise ArgumentError("a local object converts only from the env that Python uses on its thread")


def refuse_closed_vm() -> NoReturn:
    raise StaleHandleError("cannot call a Python function whose VM is closed")
