"""The shared sequence of bits."""

from __future__ import annotations

import operator
import sys
from collections.abc import Iterable, MutableSequence
from typing import Any, Self, SupportsIndex

from .. import _native
from .._core.likeness import passes_for, real_attributes
from .arkts import getter, method
from .buffers import as_length
from .subclassing import ContainerMeta, init_fields

#: As `ark_bits_query`.
_FIRST, _LAST, _COUNT = range(3)
_END = -1
_LONGEST_REPR = 1000


def _as_bit(_: object, bit: Any) -> int:
    """ArkTS would take False and None for 1."""
    if not hasattr(bit, "__index__") and not hasattr(bit, "__float__"):
        raise TypeError(f"a bit is a bool or a number, not {type(bit).__name__}")
    return 1 if bit else 0


def _as_bits(bits: Iterable[Any]) -> BitVector:
    return bits if isinstance(bits, BitVector) else BitVector(iter(bits))


class BitVector(_native.Elements[int], metaclass=ContainerMeta):
    """A growable sequence of bits in the shared heap: so many zeros, or a copy of an iterable.

    It reads as 0 and 1, and stores any bool or number by its truth. Threads may set single bits
    side by side.
    """

    __module__ = "napi_py"
    __class__ = passes_for(list)
    __dir__ = real_attributes
    __hash__ = None  # type: ignore[assignment]
    __ne__ = object.__ne__

    _shared_class = _native.sequence_class(_native.KIND_BIT_VECTOR)

    def __init__(self, source: Any = 0, /, **fields: object) -> None:
        if isinstance(source, BitVector):
            _native.bits_replace(self, 0, _END, source)
        elif len(self):  # it runs again, and a refused bit must leave the old ones
            _native.bits_replace(self, 0, _END, BitVector(source))
        elif (length := as_length(source)) is not None:
            self.resize(length)
        else:
            bits = tuple(source)
            self.resize(len(bits))
            self._store_all(bits)
        init_fields(self, fields)

    @staticmethod
    def from_bytes(data: bytes, length: int | None = None, /) -> BitVector:
        """Unpacks bits, the least significant of each byte first."""
        data = memoryview(data).tobytes()
        return _native.bits_from_bytes(data, 8 * len(data) if length is None else length)

    def to_bytes(self) -> bytes:
        """Packs the bits as `from_bytes` reads them, padded with zeros."""
        return _native.bits_to_bytes(self.copy())

    def copy(self) -> BitVector:
        """A copy, which is not frozen."""
        return _native.bits_slice(self, 0, _END)

    def tolist(self) -> list[int]:
        """The bits at one moment."""
        return list(self.copy())

    def _places(self, key: slice) -> range:
        places = range(len(self))[key]
        return range(places.start, places.start + len(places)) if places.step == 1 else places

    def _get_slice(self, key: slice) -> BitVector:
        places = self._places(key)
        if places.step == 1:
            return _native.bits_slice(self, places.start, places.stop)
        return BitVector(map(self.__getitem__, places))

    def _set_slice(self, key: slice, bits: Iterable[Any]) -> None:
        source, places = _as_bits(bits), self._places(key)
        if places.step == 1:
            _native.bits_replace(self, places.start, places.stop, source)
        elif len(source) != len(places):
            raise ValueError(f"cannot assign {len(source)} bits to a slice of {len(places)}")
        else:
            for place, bit in zip(places, source.copy(), strict=True):
                self[place] = bit

    def _delete(self, key: SupportsIndex | slice) -> None:
        if not isinstance(key, slice):
            self.pop(key)
        elif (places := self._places(key)).step == 1:
            _native.bits_replace(self, places.start, places.stop, None)
        else:
            bits = self.tolist()
            length = len(bits)
            del bits[key]
            _native.bits_replace(self, 0, length, BitVector(bits))

    def append(self, bit: object, /) -> None:
        """Adds a bit at the end."""
        self.push(_as_bit(self, bit))

    def extend(self, bits: Iterable[Any], /) -> None:
        """Adds a collection at the end in one write, or an iterator's bits as they come."""
        if hasattr(bits, "__len__"):
            _native.bits_replace(self, _END, _END, _as_bits(bits))
            return
        for bit in bits:
            BitVector.append(self, bit)

    def insert(self, index: SupportsIndex, bit: object, /) -> None:
        """Adds a bit before `index`."""
        self[operator.index(index) : index] = [bit]

    def pop(self, index: SupportsIndex = -1, /) -> int:
        """Removes a bit and returns it."""
        return _native.bits_take(self, as_length(operator.index(index)))

    def remove(self, bit: object, /) -> None:
        """Removes the first equal bit."""
        self.pop(self.index(bit))

    def clear(self) -> None:
        """Removes all bits."""
        self.resize(0)

    def reverse(self) -> None:
        """Reverses in place."""
        bits = self.copy()
        _native.bits_replace(self, 0, len(bits), BitVector(reversed(bits)))

    def __contains__(self, bit: object) -> bool:
        return bit in (0, 1) and _native.bits_query(self, 0, _END, bit, _FIRST) >= 0

    def count(self, bit: object, /) -> int:
        """The number of equal bits."""
        return _native.bits_query(self, 0, _END, bit, _COUNT) if bit in (0, 1) else 0

    def index(self, bit: object, start: int = 0, stop: int = sys.maxsize, /) -> int:
        """The position of the first equal bit."""
        places = self._places(slice(start, stop))
        found = (
            _native.bits_query(self, places.start, places.stop, bit, _FIRST)
            if bit in (0, 1)
            else -1
        )
        if found < 0:
            raise ValueError(f"{bit!r} is not in {type(self).__name__}")
        return found

    def __iadd__(self, bits: Iterable[Any], /) -> Self:
        self.extend(bits)
        return self

    def __eq__(self, other: object) -> bool:
        if isinstance(other, BitVector):
            return len(self) == len(other) and self.to_bytes() == other.to_bytes()
        return self.tolist() == other if isinstance(other, list) else NotImplemented

    def __repr__(self) -> str:
        if len(self) > _LONGEST_REPR:
            return f"<{type(self).__name__} of {len(self)} bits>"
        return f"{type(self).__name__}({self.tolist()!r})"

    @classmethod
    def __field_class__(cls) -> _native.Function:
        return BitVector._shared_class

    length = getter("length")
    size = getter("size")
    flipBitByIndex = method("flipBitByIndex")
    flipBitsByRange = method("flipBitsByRange")
    getBitCountByRange = method("getBitCountByRange", _as_bit, True)
    getBitsByRange = method("getBitsByRange")
    getIndexOf = method("getIndexOf", _as_bit, True)
    getLastIndexOf = method("getLastIndexOf", _as_bit, True)
    has = method("has", _as_bit, True)
    push = method("push", _as_bit, True)
    resize = method("resize")
    setAllBits = method("setAllBits", _as_bit, True)
    setBitsByRange = method("setBitsByRange", _as_bit, True)


MutableSequence.register(BitVector)
