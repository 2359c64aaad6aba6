"""The typed arrays over shared bytes."""

from __future__ import annotations

import operator
import sys
from array import array as PlainArray
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self, SupportsIndex, TypeVar

from .. import _native
from .arkts import Answer, SequenceMethods, arity, call_with, getter, mapped, method
from .buffers import SendableArrayBuffer, as_length, copy_bytes
from .subclassing import ContainerMeta, init_fields

if TYPE_CHECKING:
    import builtins

_N = TypeVar("_N", int, float)

#: As `napi_typedarray_type`: each one's format and size.
_FORMATS = "bBBhHiIfdqQ"
_SIZES = (1, 1, 1, 2, 2, 4, 4, 4, 8, 8, 8)
#: C's `long` is another name for 64 bits.
_SAME_FORMATS = {"l": "q", "L": "Q"}
_LONGEST_REPR = 1000
_HUGE = int(sys.float_info.max)
_CLAMPED = 2


def as_element(array: TypedArray[Any], number: Any) -> object:
    """What crosses to ArkTS as the array's kind of number. ArkTS would make one of anything."""
    if hasattr(number, "__index__"):
        integer = int(operator.index(number))
        if array._holds_bigints:
            return _native.as_bigint(integer)
        return integer % 2**32 if array._wraps else float(max(-_HUGE, min(integer, _HUGE)))
    if not hasattr(number, "__float__"):
        raise TypeError(f"{type(array).__name__} holds numbers, not {type(number).__name__}")
    return float(number)


def map_elements(
    array: TypedArray[Any], convert: Callable[[Any], object], function: Any, *this: object
) -> Any:
    """ArkTS's ``map``, with each result of a Python function passed through `convert`."""
    if isinstance(function, _native.Proxy) or not callable(function):
        return _native.call_arkts(array, "map", function, *this)
    call = (array, "map", lambda *args: as_element(array, convert(function(*args))))
    return _native.call_arkts_with(arity(function, 1), Answer.VALUE, call)


def _as_needle(array: TypedArray[Any], value: Any) -> object:
    """The element that would be equal to `value`, or None."""
    try:
        number = int(value) if array._holds_bigints else float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return as_element(array, number) if number == value or value != value else None


def _once_per_number(key: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A cache by equality would confuse the two zeros, and never find a NaN."""
    known: dict[object, Any] = {}

    def cached(number: float) -> Any:
        token = number if number and number == number else repr(number)
        if token not in known:
            known[token] = key(number)
        return known[token]

    return cached


class TypedArray(_native.TypedArray[_N], SequenceMethods, metaclass=ContainerMeta):
    """The base of the eleven typed arrays: a fixed number of machine numbers in a shared buffer.

    Each is made from a length, from numbers to copy, or over a `SendableArrayBuffer` with an
    optional byte offset and length. As `array.array`, it refuses a number that does not fit.
    """

    __module__ = "napi_py"
    __hash__ = None  # type: ignore[assignment]
    __ne__ = object.__ne__

    #: The size of an element.
    BYTES_PER_ELEMENT: ClassVar[int]
    _shared_class: ClassVar[_native.Function]
    _built_in: ClassVar[type[TypedArray[Any]]]
    _format: ClassVar[str]
    _holds_bigints: ClassVar[bool]
    #: Whether ArkTS would wrap a number to fit.
    _wraps: ClassVar[bool]

    def __init_subclass__(cls, element_type: int | None = None, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if element_type is not None:
            cls._built_in = cls
            cls._format, cls.BYTES_PER_ELEMENT = _FORMATS[element_type], _SIZES[element_type]
            cls._holds_bigints = cls._format in "qQ"
            cls._wraps = cls._format not in "fd" and element_type != _CLAMPED
            cls._shared_class = _native.bind_typed_array(cls, element_type)
            cls.__field_class__ = classmethod(lambda _: cls._shared_class)  # type: ignore[assignment]

    @classmethod
    def __field_class__(cls) -> _native.Function | None:
        return _native.class_info(Int8Array._shared_class)[3]

    def __init__(
        self,
        source: SupportsIndex | Iterable[float] | SendableArrayBuffer = 0,
        byte_offset: SupportsIndex | None = None,
        length: SupportsIndex | None = None,
        /,
        **fields: object,
    ) -> None:
        if isinstance(source, SendableArrayBuffer):
            bounds = [
                0 if byte_offset is None else byte_offset,
                *([] if length is None else [length]),
            ]
            self._construct(source, *(as_length(operator.index(bound)) for bound in bounds))
        elif byte_offset is not None or length is not None:
            raise TypeError("an offset and a length go only with a SendableArrayBuffer")
        elif (count := as_length(source)) is not None:
            self._construct(count)
        elif isinstance(source, bytes | bytearray) and self.BYTES_PER_ELEMENT > 1:
            raise TypeError(
                f"{type(self).__name__} cannot tell what {type(source).__name__} should mean; pass "
                "SendableArrayBuffer(data) for machine numbers, or list(data) for each byte"
            )
        elif self._holds_all_of(source):
            self._construct(source)
        elif not self._copy_memory(source):
            numbers = tuple(source)  # type: ignore[arg-type]
            self._construct(len(numbers))
            self._store_all(numbers)
        init_fields(self, fields)

    def _construct(self, *args: object) -> None:
        _native.call_constructor(self._shared_class, self, args)

    def _copy_memory(self, source: Any) -> bool:
        """False unless `source` exports a row of this very type."""
        try:
            content = memoryview(source)
        except TypeError:
            return False
        with content:
            if (
                content.ndim != 1
                or _SAME_FORMATS.get(content.format, content.format) != self._format
            ):
                return False
            self._construct(len(content))
            copy_bytes(self, content)
        return True

    @classmethod
    def _holds_all_of(cls, source: object) -> bool:
        """Whether `source` is a typed array that the core can copy, whatever its numbers are."""
        if not isinstance(source, TypedArray) or source._holds_bigints != cls._holds_bigints:
            return False
        if not cls._wraps or source._format == cls._format:
            return True
        keeps_sign = cls._format.islower() or source._format.isupper()
        is_wider = cls.BYTES_PER_ELEMENT > source.BYTES_PER_ELEMENT
        return source._format not in "fd" and keeps_sign and is_wider

    @classmethod
    def _like(cls, numbers: Any) -> Any:
        if cls._holds_all_of(numbers):
            return numbers
        if isinstance(numbers, SendableArrayBuffer) or as_length(numbers) is not None:
            raise TypeError(f"expected an iterable of numbers, not {type(numbers).__name__}")
        return cls._built_in(numbers)

    def _get_slice(self, key: builtins.slice) -> Any:
        """Only one with a step comes here."""
        return self._built_in(memoryview(self)[key])

    def _set_slice(self, key: builtins.slice, numbers: Iterable[float]) -> None:
        places, source = range(*key.indices(len(self))), self._like(numbers)
        if len(source) != len(places):
            raise ValueError(f"cannot assign {len(source)} numbers to a slice of {len(places)}")
        if places.step == 1 or not places:
            _native.call_arkts(self, "set", source, max(places.start, 0))
        else:
            self[places.start] = self[places.start]  # raises if it is frozen
            memoryview(self)[key] = memoryview(self._built_in(source))

    def _delete(self, key: object) -> None:
        raise TypeError(f"{type(self).__name__} has a fixed length")

    def count(self, value: object, /) -> int:
        """The number of equal elements."""
        return _native.count_elements(self, _as_needle(self, value)) if value == value else 0

    def __contains__(self, value: object) -> bool:
        return value == value and self.includes(value)

    def index(self, value: object, start: int = 0, stop: int = sys.maxsize, /) -> int:
        """The position of the first equal element."""
        places = range(len(self))[start:stop]
        found: int = _native.call_arkts(self, "indexOf", _as_needle(self, value), places.start)
        if found not in places:
            raise ValueError(f"{value!r} is not in {type(self).__name__}")
        return found

    def reverse(self) -> None:
        """Reverses in place."""
        _native.call_arkts(self, "reverse")

    def sort(
        self,
        compare: Callable[[Any, Any], float] | None = None,
        /,
        *,
        key: Callable[[_N], Any] | None = None,
        reverse: bool = False,
    ) -> None:
        """Sorts in place: by value with NaN last, or stably by a key or an ArkTS comparator."""
        if compare is None and key is None:
            self._sort(reverse)
            return
        key_of = operator.pos if key is None else _once_per_number(key)

        def ordering(left: _N, right: _N) -> float:
            a, b = (key_of(right), key_of(left)) if reverse else (key_of(left), key_of(right))
            return compare(a, b) if compare else bool(b < a)

        call_with(self, "sort", Answer.NUMBER, ordering, least=2)

    def tolist(self) -> list[_N]:
        """The numbers as a list."""
        return memoryview(self).tolist() if len(self) else []  # type: ignore[return-value]

    def __bytes__(self) -> bytes:
        return memoryview(self).tobytes()

    def __eq__(self, other: object) -> bool:
        if isinstance(other, TypedArray):
            return self._equals(other)
        if not isinstance(other, list | PlainArray):
            return NotImplemented
        return len(self) == len(other) and self.tolist() == list(other)

    def __repr__(self) -> str:
        if len(self) > _LONGEST_REPR:
            return f"<{type(self).__name__} of {len(self)} elements>"
        return f"{type(self).__name__}({self.tolist()!r})"

    buffer = getter("buffer")
    byteLength = getter("byteLength")
    byteOffset = getter("byteOffset")
    includes = method("includes", _as_needle, True)
    indexOf = method("indexOf", _as_needle, True)
    lastIndexOf = method("lastIndexOf", _as_needle, True)
    set = method("set", lambda self, numbers: self._like(numbers))
    subarray = method("subarray")

    def map(self, function: Any, /, *this: object) -> Any:
        """ArkTS's ``map``."""
        cell = self._built_in(1)

        def stored(number: Any) -> object:
            cell[0] = number
            return cell[0]

        return map_elements(self, stored, function, *this)

    @classmethod
    def of(cls, *numbers: float) -> Self:
        """A typed array of the arguments."""
        return cls(numbers)

    @classmethod
    def from_(cls, items: Iterable[Any], function: Callable[..., float] | None = None, /) -> Self:
        """ArkTS's ``from``: an array of the items, or of ``function(item, index)`` for each."""
        return cls(mapped(items, function))


Sequence.register(TypedArray)


class _BigIntMethods:
    """Here even a small int has to be converted."""

    __slots__ = ()

    includes = method("includes", _as_needle)
    indexOf = method("indexOf", _as_needle)
    lastIndexOf = method("lastIndexOf", _as_needle)


class Int8Array(TypedArray[int], element_type=0):
    """Integers from -128 to 127."""

    __module__ = "napi_py"


class Uint8Array(TypedArray[int], element_type=1):
    """Integers from 0 to 255."""

    __module__ = "napi_py"


class Uint8ClampedArray(TypedArray[int], element_type=2):
    """Integers from 0 to 255. A number outside them is clamped, and a float is rounded."""

    __module__ = "napi_py"


class Int16Array(TypedArray[int], element_type=3):
    """Signed 16-bit integers."""

    __module__ = "napi_py"


class Uint16Array(TypedArray[int], element_type=4):
    """Unsigned 16-bit integers."""

    __module__ = "napi_py"


class Int32Array(TypedArray[int], element_type=5):
    """Signed 32-bit integers."""

    __module__ = "napi_py"


class Uint32Array(TypedArray[int], element_type=6):
    """Unsigned 32-bit integers."""

    __module__ = "napi_py"


class Float32Array(TypedArray[float], element_type=7):
    """Single-precision floats."""

    __module__ = "napi_py"


class Float64Array(TypedArray[float], element_type=8):
    """Double-precision floats."""

    __module__ = "napi_py"


class BigInt64Array(_BigIntMethods, TypedArray[int], element_type=9):
    """Signed 64-bit integers, which C sees as BigInts."""

    __module__ = "napi_py"


class BigUint64Array(_BigIntMethods, TypedArray[int], element_type=10):
    """Unsigned 64-bit integers, which C sees as BigInts."""

    __module__ = "napi_py"
