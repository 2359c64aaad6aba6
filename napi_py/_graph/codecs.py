"""The immutable Python types that the heap holds as tagged tuples and coded values.

A coded value has a key to compare by, a plain form for JSON, and whatever detail restores the rest.
The detail of an enum's member or a Decimal is its twin: the number or string that it equals.
The modules of these types are imported only when one of their values is read.
"""

from __future__ import annotations

import contextlib
import enum
import functools
import importlib
import os
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from .. import _native
from .._containers.keys import MOST_TWIN_DIGITS, plain_scalar
from .._core import names, origins
from .._core.errors import FieldTypeError, InvalidValueError
from .._core.origins import MAIN_MODULES

_Parts = tuple[object, object, object]
_MICROSECONDS = 1_000_000
_IMMUTABLE_TYPE = 1 << 8


def _microseconds(delta: Any) -> int:
    return int((delta.days * 86400 + delta.seconds) * _MICROSECONDS + delta.microseconds)


def _encode_text(value: object) -> _Parts:
    text = str(value)
    return text, text, None


def _encode_decimal(value: Any) -> _Parts:
    text = str(value)
    if not value.is_finite():
        return text, text, float(value) if value.is_infinite() else None
    # `normalize` would round to the context's precision.
    sign, digits, exponent = value.as_tuple()
    kept = "".join(map(str, digits)).rstrip("0")
    if not kept:
        return "0", text, 0
    exponent += len(digits) - len(kept)
    return f"{'-' * sign}{kept}e{exponent}", text, _decimal_twin(value, kept, exponent)


def _decimal_twin(value: Any, digits: str, exponent: int) -> float | None:
    """The int or float that a Decimal equals, by which a map finds it."""
    if exponent >= 0:
        return int(value) if len(digits) + exponent <= MOST_TWIN_DIGITS else None
    return float(value) if digits[-1] == "5" and value.from_float(float(value)) == value else None


def _encode_duration(value: Any) -> _Parts:
    total = _microseconds(value)
    seconds, fraction = divmod(abs(total), _MICROSECONDS)
    days, seconds = divmod(seconds, 86400)
    time = f"T{seconds}.{fraction:06}".rstrip("0").rstrip(".") + "S" if seconds or fraction else ""
    return total, f"{'-' * (total < 0)}P{f'{days}D' if days or not time else ''}{time}", None


def _parse_duration(cls: type, text: str) -> object:
    return from_plain(cls, text)


def zone_detail(zone: Any) -> tuple[str | None, str | None]:
    """An IANA key, and a fixed offset's own name."""
    if type(zone) is sys.modules["datetime"].timezone:
        arguments = zone.__getinitargs__()
        return None, arguments[1] if len(arguments) > 1 else None
    if type(zone) is getattr(sys.modules.get("zoneinfo"), "ZoneInfo", None) and zone.key:
        return zone.key, None
    if type(zone) is getattr(sys.modules.get("pydantic_core"), "TzInfo", None):
        return None, None  # the fixed offset of each time that pydantic parses
    raise FieldTypeError(
        f"a time in the zone {zone!r} is not sendable; use datetime.timezone or a named ZoneInfo"
    )


def _encode_moment(value: Any) -> _Parts:
    text = value.isoformat()
    if value.tzinfo is None:
        return text, text, (1, None, None) if value.fold else None
    detail = (value.fold, *zone_detail(value.tzinfo))
    if (offset := value.utcoffset()) is None:
        return text, text, detail
    if detail[1] is not None and value.replace(fold=1 - value.fold).utcoffset() != offset:
        # Where clocks skip or repeat, Python compares by the wall clock, and only within the zone.
        return f"{value.replace(tzinfo=None).isoformat()}[{detail[1]}]", text, detail
    days = value.toordinal() if hasattr(value, "toordinal") else 0
    seconds = ((days * 24 + value.hour) * 60 + value.minute) * 60 + value.second
    instant = seconds * _MICROSECONDS + value.microsecond - _microseconds(offset)
    return instant, text, None if detail == (0, None, None) else detail


def restore_moment(value: Any, fold: int, zone_key: str | None, zone_name: str | None) -> object:
    zone = value.tzinfo
    if zone_key is not None:
        zone = importlib.import_module("zoneinfo").ZoneInfo(zone_key)
    elif zone_name is not None:
        zone = type(zone)(value.utcoffset(), zone_name)
    return value.replace(tzinfo=zone, fold=fold)


def _rank(item: Any) -> tuple[object, ...]:
    """Orders immutable values alike in every interpreter. Equal keys have equal ranks."""
    cls = type(item)
    if cls in (int, float, bool):
        return ("number", item) if item == item else ("nan",)
    if cls in (str, bytes, type(None)):
        return cls.__name__, item
    if cls is tuple or _family(cls) == "namedtuple":
        return "tuple", *map(_rank, item)
    if cls is frozenset:
        return "frozenset", *sorted(map(_rank, item))
    if (codec := codec_of(cls)) is None or codec[1] is None:
        raise FieldTypeError(
            f"a frozenset that holds a {cls.__name__} is not sendable, since its items must be "
            "immutable values; use a SendableSet"
        )
    key, _, detail = codec[1](item)
    is_twin = detail is not None and type(detail) is not tuple
    return _rank(detail) if is_twin else ("coded", brand_of(cls), _rank(key))


def _encode_frozenset(value: frozenset[Any]) -> _Parts:
    is_uniform = set(map(type, value)) in ({str}, {int})
    items = tuple(sorted(value, key=None if is_uniform else _rank))
    return items, items, None


def _parse_iso(cls: Any, text: str) -> object:
    return cls.fromisoformat(text)


def _parse_text(cls: Any, text: str) -> object:
    return cls(text)


class _Form(enum.IntEnum):
    """The types whose usual values the extension converts by itself; its `np_form`."""

    OTHER = 0
    member = 1
    date = 2
    datetime = 3
    time = 4
    timedelta = 5
    Decimal = 6


def _form_of(cls: type) -> int:
    """Where the C modules cannot be loaded, these classes are written in Python."""
    is_built_in = cls.__flags__ & _IMMUTABLE_TYPE
    return int(_Form.__members__.get(cls.__name__, _Form.OTHER)) if is_built_in else 0


class _Codec(NamedTuple):
    tag: str
    encode: Callable[[Any], _Parts]
    #: For the text that `encode` has written, not for what comes from outside.
    parse: Callable[[Any, str], object]


#: By module and name. A subclass has none, since it would not come back as itself.
_CODECS = {
    ("builtins", "frozenset"): _Codec("frozenset", _encode_frozenset, _parse_text),
    ("datetime", "date"): _Codec("date", _encode_text, _parse_iso),
    ("datetime", "datetime"): _Codec("date:datetime", _encode_moment, _parse_iso),
    ("datetime", "time"): _Codec("time", _encode_moment, _parse_iso),
    ("datetime", "timedelta"): _Codec("timedelta", _encode_duration, _parse_duration),
    ("decimal", "Decimal"): _Codec("decimal", _encode_decimal, _parse_text),
    ("uuid", "UUID"): _Codec("uuid", _encode_text, _parse_text),
}
_BUILT_IN_BRANDS: dict[type, str] = {tuple: "Tuple", bytes: "Bytes"}

#: The enums and named tuples that this interpreter has met, by tag and the other way round.
_classes: dict[str, type] = {}
_tags: dict[type, str] = {}


def _encode_member(member: enum.Enum) -> _Parts:
    name, value = member._name_, member._value_
    if type(member).__members__.get(name) is not member:  # such as a union of flags
        return (value,), value, plain_scalar(member)
    is_plain = value is None or type(value) in (bool, int, float, str)
    return name, value if is_plain else name, plain_scalar(member)


def is_lasting(member: enum.Enum) -> bool:
    """For the extension: whether its class keeps it, so that the heap may do so too."""
    cls = type(member)
    if cls.__members__.get(member._name_) is member:
        return True
    return isinstance(member, enum.Flag) and cls._value2member_map_.get(member._value_) is member


def plain_form(member: enum.Enum) -> object:
    """What stands for a member in JSON and in a table."""
    return _encode_member(member)[1]


def _decode_member(cls: Any, key: Any, plain: object, detail: object) -> object:
    return cls[key] if type(key) is str else cls(*key)


def is_named_tuple(cls: type) -> bool:
    return issubclass(cls, tuple) and hasattr(cls, "_make") and cls.__dictoffset__ == 0


def _class_tag(family: str, cls: type) -> str:
    """Other interpreters find the class by it, unless it is local or has been defined again."""
    if cls not in _tags:
        tag = f"{family}:{origins.module_name(cls)}:{cls.__qualname__}"
        # A nested class has no name that leads to it until the body around it has run.
        is_named = "<locals>" not in tag and ("." in cls.__qualname__ or names.is_importable(cls))
        if is_named:
            tag = origins.qualify(tag, "shape", origins.shape_of(cls))
            tag = origins.qualify(tag, "place", origins.place_of(cls))
        if not is_named or _classes.setdefault(tag, cls) is not cls:
            tag = f"{tag}#{os.urandom(8).hex()}"
            _classes[tag] = cls
        _tags.setdefault(cls, tag)
    return _tags[cls]


def _find_class(tag: str) -> Any:
    """Raises unless this interpreter has the very class that the tag stands for."""
    if tag not in _classes and tag.count(":") == 2 and "<locals>" not in tag:
        family, module, qualname = tag.partition("#")[0].split(":")
        for name in MAIN_MODULES if module == "__main__" else (module,):
            found: Any = sys.modules.get(name)
            if found is None and name not in MAIN_MODULES:
                with contextlib.suppress(ModuleNotFoundError):
                    found = importlib.import_module(name)
            for part in qualname.split("."):
                found = getattr(found, part, None)
            if isinstance(found, type) and _family(found) == family:
                _class_tag(family, found)
    if tag not in _classes:
        module, _, qualname = tag.partition("#")[0].partition(":")[2].rpartition(":")
        raise InvalidValueError(
            f"cannot read a value tagged {tag!r}: {names.missing(module, qualname)}"
        )
    return _classes[tag]


def _family(cls: type) -> str | None:
    if issubclass(cls, enum.Enum):
        return "enum"
    return "namedtuple" if is_named_tuple(cls) else None


def brand_of(cls: type) -> str | None:
    """What a field demands of the values of an immutable type; None for any other type."""
    if (family := _family(cls)) is None:
        codec = _CODECS.get((cls.__module__, cls.__qualname__))
        return codec.tag if codec else _BUILT_IN_BRANDS.get(cls)
    is_base = issubclass(cls, enum.Enum) and not cls.__members__
    return family if is_base else _class_tag(family, cls)


def from_plain(cls: type, plain: Any) -> object:
    """The enum member or other coded value with this plain form; or else a ValueError."""
    if issubclass(cls, enum.Enum):
        named = cls.__members__.get(plain) if isinstance(plain, str) else None
        return named if named is not None and _encode_member(named)[1] == plain else cls(plain)
    if not isinstance(plain, str):
        raise ValueError(f"a {cls.__name__} is written as a string, not as {plain!r}")
    from .spellings import PARSERS

    try:
        return PARSERS[cls.__name__](plain)
    except ArithmeticError:
        raise ValueError(f"{plain!r} is not a valid {cls.__name__}") from None


def tuple_tag(cls: type) -> _native.Function:
    return _native.get_tag(_class_tag("namedtuple", cls), True)


def codec_of(cls: type) -> tuple[_native.Function, Callable[[Any], _Parts] | None, int] | None:
    """For the extension: a type's tag, encoder and form. A named tuple needs no encoder."""
    if (family := _family(cls)) == "enum":
        return _native.get_tag(_class_tag(family, cls), False), _encode_member, int(_Form.member)
    if family is not None:
        return tuple_tag(cls), None, 0
    codec = _CODECS.get((cls.__module__, cls.__qualname__))
    return codec and (_native.get_tag(codec.tag, False), codec.encode, _form_of(cls))


def _decode(parse: Callable[[str], object], key: object, plain: str, detail: Any) -> object:
    return restore_moment(parse(plain), *detail) if type(detail) is tuple else parse(plain)


def decoder_of(tag_class: _native.Function) -> type | tuple[Callable[..., object], int, type]:
    """For the extension: the class of a tag's tuples.

    For coded values it gives the function of their parts, their form and their class.
    """
    _, tag, _, _, _, kind, *_ = _native.class_info(tag_class)
    if kind == _native.KIND_TUPLE:
        return _find_class(tag) if tag.startswith("namedtuple:") else tuple
    for (module, name), codec in _CODECS.items():
        if codec.tag == tag:
            cls = getattr(importlib.import_module(module), name)
            return (
                functools.partial(_decode, functools.partial(codec.parse, cls)),
                _form_of(cls),
                cls,
            )
    if tag.startswith("enum:"):
        cls = _find_class(tag)
        return functools.partial(_decode_member, cls), int(_Form.member), cls
    raise InvalidValueError(
        f"cannot read a value tagged {tag!r}: this interpreter cannot import such a type"
    )
