"""`arkts`: all the ArkTS members of a container, by their own names and with their own rules."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, SupportsIndex, TypeVar, overload

from .. import _native
from .arkts import Answer, SequenceMethods, call_with, callback_method, method
from .array import SendableArray
from .bit_vector import BitVector
from .buffers import SendableArrayBuffer
from .maps import ConcurrentMap, SendableMap
from .sets import SendableSet
from .typed_arrays import BigUint64Array, Float64Array, TypedArray, as_element, map_elements

if TYPE_CHECKING:
    from collections.abc import Sequence

    from . import arkts_types as types

_K = TypeVar("_K")
_T = TypeVar("_T")
_N = TypeVar("_N", int, float)
_Calls = dict[str, Callable[..., Any]]


def _borrowed(cls: type, names: str) -> _Calls:
    """Methods that adapt their arguments, and mean the same on the container itself."""
    return {name: getattr(cls, name) for name in names.split()}


def _sort(sequence: object, compare: object = _native.UNDEFINED, /) -> Any:
    return call_with(sequence, "sort", Answer.NUMBER, compare, least=2)


def _as_typed_array(target: TypedArray[Any], numbers: Any) -> object:
    if isinstance(numbers, TypedArray):
        return numbers
    if target._holds_bigints:
        return BigUint64Array(operator.index(number) % 2**64 for number in numbers)
    return Float64Array(as_element(target, number) for number in numbers)  # type: ignore[misc]


def _as_map(_: object, source: Any) -> object:
    return source if isinstance(source, _native.Proxy) else SendableMap(source)


_SEQUENCE_CALLS: _Calls = {
    **_borrowed(SequenceMethods, "every filter find findIndex forEach some reduce reduceRight"),
    "sort": _sort,
}


class _View:
    """Each attribute is a member of the container's shared prototype."""

    __slots__ = ("_container",)
    #: The methods whose arguments cannot cross as they are.
    _calls: ClassVar[_Calls] = {}

    def __init__(self, container: Any) -> None:
        self._container = container

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        member = _native.get_attribute(self._container, name)
        return functools.partial(self._call, name) if callable(member) else member

    def _call(self, name: str, /, *args: object) -> Any:
        result = (self._calls.get(name) or method(name))(self._container, *args)
        return self if result is self._container and name in _CHAINING else result

    def __dir__(self) -> list[str]:
        return [name for name in _native.all_keys(self._container, True) if not name.isdigit()]

    def __repr__(self) -> str:
        return f"arkts({self._container!r})"


#: These give their receiver, and here its view, so that calls can be chained.
_CHAINING = frozenset({"add", "copyWithin", "fill", "reverse", "set", "sort"})


class _ArrayView(_View):
    __slots__ = ()
    _calls = _SEQUENCE_CALLS | _borrowed(
        SendableArray, "containsAll findLast findLastIndex map retainAll"
    )


class _TypedArrayView(_View):
    __slots__ = ()
    _calls: ClassVar[_Calls] = _SEQUENCE_CALLS | {
        "fill": method("fill", as_element),
        "set": method("set", _as_typed_array),
        "map": lambda array, *args: map_elements(array, lambda number: number, *args),
        **{
            name: lambda array, *args, name=name: getattr(array._built_in, name)(array, *args)
            for name in ("includes", "indexOf", "lastIndexOf")
        },
    }

    def __getitem__(self, index: SupportsIndex) -> Any:
        return self._container[operator.index(index)]

    def __setitem__(self, index: SupportsIndex, number: float) -> None:
        array = self._container
        array[operator.index(index)] = self._calls["fill"](array._built_in(1), number)[0]


class _BitVectorView(_View):
    __slots__ = ()
    _calls = _borrowed(
        BitVector, "getBitCountByRange getIndexOf getLastIndexOf has push setAllBits setBitsByRange"
    )


class _KeyedView(_View):
    __slots__ = ()
    _calls: ClassVar[_Calls] = {
        "forEach": callback_method("forEach", Answer.IGNORED),
        "putAll": method("putAll", _as_map),
        "compute": ConcurrentMap.compute,
    }


_VIEWS: tuple[tuple[type, type[_View]], ...] = (
    (_native.Map, _KeyedView),
    (_native.Array, _ArrayView),
    (_native.TypedArray, _TypedArrayView),
    (_native.Set, _KeyedView),
    (BitVector, _BitVectorView),
    (_native.ArrayBuffer, _View),
)


@overload
def arkts(container: BitVector, /) -> types.BitVector: ...  # type: ignore[overload-overlap]
@overload
def arkts(container: TypedArray[_N], /) -> types.TypedArray[_N]: ...  # type: ignore[overload-overlap]
@overload
def arkts(container: SendableArrayBuffer, /) -> types.ArrayBuffer: ...
@overload
def arkts(container: SendableArray[_T] | Sequence[_T], /) -> types.Array[_T]: ...
@overload
def arkts(container: SendableSet[_T], /) -> types.Set[_T]: ...
@overload
def arkts(container: SendableMap[_K, _T], /) -> types.Map[_K, _T]: ...
@overload
def arkts(container: ConcurrentMap[_K, _T], /) -> types.ConcurrentMap[_K, _T]: ...
def arkts(container: object, /) -> Any:
    """A view of a container that has every ArkTS method, by its own name and with its own rules.

    Keys compare by SameValueZero, a typed array wraps what it stores, and iterators go on while a
    map changes. A call that meets another thread's write raises at once.
    """
    for cls, view in _VIEWS:
        if isinstance(container, cls):
            return view(container)
    if isinstance(container, _native.Proxy) and _native.kind_of(container) == _native.KIND_ARRAY:
        return _ArrayView(container)
    raise TypeError(
        f"arkts() takes an array, map, set or buffer of napi_py, not {type(container).__name__}"
    )
