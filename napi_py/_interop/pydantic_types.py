"""Pydantic's schemas for Sendable classes and containers.

A class is described to pydantic by a twin: a dataclass with the same fields. So constraints,
validators and configuration mean what they do on a dataclass. The twin's schema is then pointed at
the class itself, whose instances pydantic makes and reads with no Python code in between.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import inspect
import operator
import types
import typing
from collections.abc import Callable, Mapping, Set
from typing import Annotated, Any, TypeAlias

import pydantic
from pydantic_core import SchemaSerializer
from pydantic_core import core_schema as cs

from .. import _native, ason
from .._classes import definition
from .._classes.annotations import UndefinedName
from .._classes.declarations import MISSING, Declaration
from .._classes.field_types import union_members
from .._containers.array import SendableArray
from .._containers.bit_vector import BitVector
from .._containers.maps import SendableMap
from .._containers.sets import SendableSet
from .._containers.typed_arrays import TypedArray
from .._core.objects import PlainObject
from .._graph import codecs
from .._graph.deep import share
from .plain_forms import contents_of

_Handler: TypeAlias = pydantic.GetCoreSchemaHandler
_Variables = dict[object, object]
_PRIMITIVES = (bool, int, float, str, types.NoneType)
_SCALAR_SCHEMAS = "bool", "int", "float", "str"
_UNTYPED = SchemaSerializer(cs.any_schema())
_LIMITS = {
    "array": {"minLength": "minItems", "maxLength": "maxItems"},
    "object": {"minLength": "minProperties", "maxLength": "maxProperties"},
}

#: For each class, its type arguments and the twin for them. They may not be hashable.
_twins: dict[type, list[tuple[tuple[object, ...], type]]] = {}


def schema_of(cls: Any, source: object, handler: _Handler) -> cs.CoreSchema:
    arguments = typing.get_args(source)
    schema = definition.schema_of(cls)
    if issubclass(cls, _native.Array | _native.Elements | _native.ArrayBuffer | Mapping | Set):
        return _container_schema(cls, arguments, handler)
    if schema is None:
        return cs.is_instance_schema(cls)
    result = handler.generate_schema(twin := _twin(cls, arguments))
    with contextlib.suppress(LookupError):  # it is inside itself, and the outer call will do this
        _retarget(handler.resolve_ref_schema(result), twin, cls)
    if schema.options.frozen:  # `__new__` leaves its fields open
        result = cs.no_info_after_validator_function(_native.settle, result)
    if schema.native is None and not inspect.isabstract(cls):
        return result
    only_instances = functools.partial(_require_instance, cls)
    return cs.no_info_before_validator_function(only_instances, result)


def _require_instance(cls: type, value: object) -> object:
    if not isinstance(value, cls):
        raise ValueError(f"{cls.__name__} is abstract or native, so only an instance is valid")
    return value


def _validated_by(convert: Callable[[Any], object], value: object) -> object:
    """Pydantic reports only a ValueError as a fault of the input."""
    try:
        return convert(value)
    except (TypeError, OverflowError) as error:
        raise ValueError(str(error)) from None


_shared = functools.partial(_validated_by, share)


# ---- Classes ----


def _retarget(schema: Any, twin: type, cls: type) -> None:
    while schema["type"] != "dataclass":  # a model's validators lie around it
        schema = schema["schema"]
    if schema["cls"] is twin:
        schema.update(cls=cls, slots=True)


def _twin(cls: type, arguments: tuple[object, ...]) -> type:
    twins = _twins.setdefault(cls, [])
    if not any(known == arguments for known, _ in twins):
        twins.append((arguments, _make_twin(cls, arguments)))
    return next(twin for known, twin in twins if known == arguments)


def _make_twin(cls: type, arguments: tuple[object, ...]) -> type:
    members = {name: item for base in reversed(cls.__mro__) for name, item in vars(base).items()}
    namespace = {
        name: item
        for name, item in members.items()
        if name in ("__post_init__", "__pydantic_config__") or _is_decorated(item)
    }
    definition.shared_class(cls)
    variables, schema = _variables(cls, arguments), vars(cls)["__schema__"]
    fields = [_twin_field(cls, member, variables) for member in schema.parameters()]
    twin = dataclasses.make_dataclass(cls.__name__, fields, namespace=namespace, kw_only=True)
    names = ", ".join(getattr(argument, "__name__", str(argument)) for argument in arguments)
    twin.__module__ = cls.__module__
    twin.__qualname__ = f"{cls.__qualname__}[{names}]" if names else cls.__qualname__
    return twin


def _is_decorated(member: object) -> bool:
    """Whether it is what `field_validator` or one of its kin gives."""
    return type(member).__module__.startswith("pydantic.") and hasattr(member, "decorator_info")


def _twin_field(cls: type, member: Declaration, variables: _Variables) -> tuple[str, Any, Any]:
    annotation: Any = Any
    if member.scope is not None:
        resolver = _Resolver(cls, member.scope.evaluate, variables)
        annotation = resolver.resolve(member.scope.annotations()[member.name])
    if member.is_init_only:
        annotation = (
            annotation if isinstance(annotation, dataclasses.InitVar) else dataclasses.InitVar[Any]
        )
    elif not all(map(_is_sendable_type, union_members(annotation))):
        annotation = Annotated[annotation, pydantic.AfterValidator(_shared)]
    if member.alias is not None and not member.is_init_only:
        annotation = Annotated[annotation, pydantic.Field(alias=member.alias)]
    options: dict[str, Any] = {"init": member.init, "metadata": member.metadata}
    if member.default_factory is not None:
        options["default_factory"] = member.default_factory
    elif isinstance(member.default, _native.Proxy):  # which pydantic would copy
        options["default_factory"] = lambda: member.default
    elif member.default is not MISSING:
        options["default"] = member.default
    return member.name, annotation, dataclasses.field(**options)


def _is_sendable_type(member: Any) -> bool:
    """Whether all that pydantic makes for it can be stored as it is."""
    cls = typing.get_origin(member) or member
    if not isinstance(cls, type) or issubclass(cls, tuple | frozenset):
        return False
    return cls in _PRIMITIVES or hasattr(cls, "__field_class__") or bool(codecs.brand_of(cls))


# ---- Annotations ----


def _generic_bases(cls: type, variables: _Variables) -> list[tuple[Any, tuple[object, ...]]]:
    """Each shared base of a class, with its type arguments."""
    schema = definition.schema_of(cls)
    if schema is None or schema.scope is None:
        return []
    resolve = _Resolver(cls, schema.scope.evaluate, variables).resolve
    return [
        (origin, tuple(map(resolve, typing.get_args(base))))
        for base in vars(cls).get("__orig_bases__", cls.__bases__)
        if issubclass(origin := typing.get_origin(base) or base, _native.Proxy)
    ]


def _variables(cls: type, arguments: tuple[object, ...]) -> _Variables:
    """What the type variables of a class and of its bases stand for."""
    variables = dict(zip(getattr(cls, "__parameters__", ()), arguments, strict=False))
    for base in _generic_bases(cls, variables):
        variables = _variables(*base) | variables
    return variables


class _Resolver:
    """Rewrites an annotation so that pydantic has no name to look up."""

    def __init__(self, cls: type, evaluate: Callable[[str], object], variables: _Variables) -> None:
        self._cls, self._evaluate, self._variables = cls, evaluate, variables
        #: The quotes that are being resolved, and whether each has been met inside itself.
        self._open: dict[str, bool] = {}

    def resolve(self, item: Any) -> Any:
        origin, arguments = typing.get_origin(item), typing.get_args(item)
        if isinstance(item, str | typing.ForwardRef):
            return self._unquote(item if isinstance(item, str) else item.__forward_arg__)
        if isinstance(item, UndefinedName):
            raise pydantic.PydanticUndefinedAnnotation(
                item.__name__, f"{self._cls.__name__} names {item.__name__}, which is not defined"
            )
        if isinstance(item, typing.TypeVar):
            return self._variables.get(item, item)
        if item is typing.Self:
            return self._cls
        if not arguments or origin is typing.Literal:
            return item
        if origin is Annotated:
            return Annotated[self.resolve(arguments[0]), *arguments[1:]]
        if origin is typing.Final:
            return self.resolve(arguments[0])
        form: Any = typing.Union if origin is types.UnionType else origin
        return form[tuple(map(self.resolve, arguments))]

    def _unquote(self, source: str) -> object:
        name = f"{self._cls.__module__}.{source}:{id(self._cls)}"
        if source in self._open:
            self._open[source] = True
            return _type_with(lambda _: cs.definition_reference_schema(name))
        self._open[source] = False
        resolved = self.resolve(self._evaluate(source))

        def define(handler: _Handler) -> cs.CoreSchema:
            named: Any = {**handler.generate_schema(resolved), "ref": name}
            return cs.definitions_schema(cs.definition_reference_schema(name), [named])

        return _type_with(define) if self._open.pop(source) else resolved


def _type_with(schema: Callable[[_Handler], cs.CoreSchema]) -> type:
    hook = staticmethod(lambda _, handler: schema(handler))
    return type("Recursive", (), {"__get_pydantic_core_schema__": hook})


# ---- Containers ----


def _item_types(cls: type, arguments: tuple[object, ...]) -> tuple[object, ...]:
    """The type arguments that a subclass gives to the container that it extends."""
    for base, given in _generic_bases(cls, _variables(cls, arguments)):
        if issubclass(base, _native.Array | Mapping | Set):
            return _item_types(base, given)
    return arguments


def _contents_schema(cls: Any, arguments: tuple[object, ...], handler: _Handler) -> cs.CoreSchema:
    if issubclass(cls, _native.ArrayBuffer):
        return cs.bytes_schema()
    if issubclass(cls, BitVector):
        return cs.list_schema(cs.int_schema(ge=0, le=1))
    if issubclass(cls, TypedArray):
        return cs.list_schema(_element_schema(getattr(cls, "_format", "d")))
    items = [handler.generate_schema(each) for each in _item_types(cls, arguments)]
    if issubclass(cls, Mapping):
        return cs.dict_schema(*([cs.str_schema()] if cls is PlainObject else items))
    return cs.set_schema(*items) if issubclass(cls, Set) else cs.list_schema(*items)


def _element_schema(code: str) -> cs.CoreSchema:
    if code in "fd":
        return cs.float_schema()
    count = 256 ** memoryview(b"").cast(code).itemsize  # type: ignore[call-overload]
    least = -count // 2 if code.islower() else 0
    return cs.int_schema(ge=least, le=least + count - 1)


def _plain_object(properties: dict[str, object]) -> object:
    """Only a parser makes one. With these keys, it can then take any values."""
    result = ason.loads(ason.dumps(dict.fromkeys(properties)))
    for name, item in share(properties).items():
        result[name] = item
    return result


def _maker(cls: type) -> Callable[[Any], object]:
    """What makes a container of the contents that pydantic has checked."""
    if cls is PlainObject:
        return _plain_object
    if cls is TypedArray:
        return functools.partial(_require_instance, cls)
    if cls in (SendableArray, SendableMap, SendableSet):
        return share
    return lambda contents: cls(share(contents) if isinstance(contents, list | dict) else contents)


def _container_schema(cls: Any, arguments: tuple[object, ...], handler: _Handler) -> cs.CoreSchema:
    if definition.schema_of(cls) is not None and definition.fields_of(cls):
        raise TypeError(
            f"pydantic has no form for {cls.__name__}, which has both fields and items; "
            "put the container in a field"
        )
    contents, make = _contents_schema(cls, arguments, handler), _maker(cls)
    to_plain: Any = _native.Array.tolist if issubclass(cls, _native.Array) else contents_of

    def check(value: object, validate: Callable[[object], object]) -> object:
        """A container that is valid as it stands is kept, since a copy would miss its changes."""
        if not isinstance(value, cls):
            return validate(value)
        checked = validate(plain := to_plain(value))
        return value if _is_unchanged(plain, checked) else checked

    def finish(value: object) -> object:
        return value if isinstance(value, cls) else _validated_by(make, value)

    return cs.no_info_after_validator_function(
        finish,
        cs.json_or_python_schema(contents, cs.no_info_wrap_validator_function(check, contents)),
        serialization=_serializer(cls, to_plain, contents),
        metadata={"pydantic_js_functions": [_with_limits_renamed]},
    )


def _serializer(cls: type, to_plain: Callable[[Any], object], contents: Any) -> cs.SerSchema:
    """A wrapping function has pydantic write the items twice, and a plain one loses `exclude`.

    So a plain one serves only for scalars, which are still of their type once they are filtered.
    """

    def wrap(value: object, write: Callable[[object], object]) -> object:
        return write(to_plain(value) if isinstance(value, cls) else value)

    def convert(value: object, info: Any) -> object:
        plain = to_plain(value) if isinstance(value, cls) else value
        if info.include is None and info.exclude is None:
            return plain
        return _UNTYPED.to_python(plain, include=info.include, exclude=info.exclude)

    parts = [contents[key] for key in contents if key.endswith("_schema")]
    if parts and all(part["type"] in _SCALAR_SCHEMAS for part in parts):
        return cs.plain_serializer_function_ser_schema(
            convert, info_arg=True, return_schema=contents
        )
    return cs.wrap_serializer_function_ser_schema(wrap, schema=contents)


def _with_limits_renamed(schema: cs.CoreSchema, handler: Any) -> object:
    """Pydantic adds a map's or a set's limits later, and under the names that suit a string.

    So they are renamed in the generator's last step, which sorts the whole JSON schema.
    """
    generator = handler.generate_json_schema
    if "sort" not in vars(generator):
        sort = generator.sort
        generator.sort = lambda whole, *rest: sort(_rename_limits(whole), *rest)
    return handler(schema)


def _rename_limits(part: Any) -> Any:
    if isinstance(part, list):
        return list(map(_rename_limits, part))
    if not isinstance(part, dict):
        return part
    names = _LIMITS.get(kind, {}) if isinstance(kind := part.get("type"), str) else {}
    return {names.get(key, key): _rename_limits(item) for key, item in part.items()}


def _is_unchanged(before: Any, after: Any) -> bool:
    if isinstance(before, _native.Proxy):
        return before is after
    if type(before) is type(after) is dict:
        return _is_unchanged(list(before.items()), list(after.items()))
    if isinstance(before, list | tuple) and type(before) is type(after):
        return len(before) == len(after) and (
            all(map(operator.is_, before, after)) or all(map(_is_unchanged, before, after))
        )
    return type(before) is type(after) and bool(before == after)
