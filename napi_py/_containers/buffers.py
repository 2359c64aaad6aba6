"""Shared bytes."""

from __future__ import annotations

import operator
from typing import Any

from .. import _native
from .arkts import getter, method
from .subclassing import ContainerMeta, init_fields


def as_length(source: Any) -> int | None:
    """None unless `source` is one integer. A NumPy array has `__index__` too."""
    if not hasattr(source, "__index__") or hasattr(source, "__len__"):
        return None
    return max(min(operator.index(source), 2**52), -(2**52))


def copy_bytes(target: Any, content: memoryview) -> None:
    if content.nbytes:
        flat = content.cast("B") if content.c_contiguous else content.tobytes()
        memoryview(target).cast("B")[:] = flat


class SendableArrayBuffer(_native.ArrayBuffer, metaclass=ContainerMeta):
    """Bytes in the shared heap: so many zeros, or a copy of a bytes-like object.

    `memoryview`, NumPy and typed arrays all see the same memory, which never moves.
    """

    __module__ = "napi_py"
    __hash__ = None  # type: ignore[assignment]
    __ne__ = object.__ne__

    _shared_class = _native.sequence_class(_native.KIND_ARRAY_BUFFER)

    def __init__(self, source: Any = 0, /, **fields: object) -> None:
        if (length := as_length(source)) is not None:
            _native.call_constructor(self._shared_class, self, (length,))
        else:
            with memoryview(source) as content:
                _native.call_constructor(self._shared_class, self, (content.nbytes,))
                copy_bytes(self, content)
        init_fields(self, fields)

    byteLength = getter("byteLength")
    slice = method("slice")

    @staticmethod
    def isView(value: object, /) -> bool:
        """Whether `value` is a shared typed array."""
        return isinstance(value, _native.TypedArray)

    def detach(self) -> None:
        """Makes the buffer and its typed arrays empty. A `memoryview` keeps the old bytes alive."""
        _native.detach_buffer(self)

    @property
    def detached(self) -> bool:
        """Whether it has been detached, or transferred."""
        return _native.is_detached(self)

    def __bytes__(self) -> bytes:
        return memoryview(self).tobytes()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SendableArrayBuffer | bytes | bytearray):
            return NotImplemented
        return len(self) == len(other) and (len(self) == 0 or bytes(self) == bytes(other))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {'detached' if self.detached else f'of {len(self)} bytes'}>"

    @classmethod
    def __field_class__(cls) -> _native.Function:
        return SendableArrayBuffer._shared_class
