"""Turns a class statement into a shared class, the same one in every interpreter.

A class whose annotations name something that is not defined yet waits for its first use. Nothing
here takes a lock: two threads may define one class at once, and the first to bind it wins.
"""

from __future__ import annotations

import sys
import typing
import weakref
from collections.abc import Callable
from typing import Any

from .. import _native
from .._core import errors, origins
from . import options
from .annotations import MAIN_MODULES, Scope, brand_of, defining_frame
from .checks import check_default, check_fields
from .declarations import MISSING, Declaration, Static, as_declaration
from .field_types import from_annotation

_REGISTRY_PREFIX = "napi_py.class:"
_PICKLE_HOOKS = "__reduce_ex__", "__reduce__", "__getstate__", "__setstate__"

#: The classes that this interpreter has defined under each name and layout, in order.
_definitions: dict[str, list[weakref.ref[type]]] = {}
#: The heap may hand back an instance of any class at any time. So this list keeps the classes
#: alive. The extension holds no reference to them, so that at exit they and the globals of their
#: methods are freed with Python's modules.
_bound: list[type] = []
#: Those of them that define `__deepcopy__`.
with_own_deepcopy: set[type] = set()
#: What to call when a class of this brand is next bound. Native classes can name one before then.
awaited: dict[str | None, list[Callable[[], None]]] = {}


class Schema:
    """What is known about one Sendable class; its `__schema__`."""

    def __init__(self, parent: Any, brand: str | None) -> None:
        #: A Sendable class, a container type or None.
        self.parent = parent
        self.brand = brand
        inherited = schema_of(parent)
        #: Inherited ones included, in the order of the shared class.
        self.fields: dict[str, Declaration] = dict(inherited.fields) if inherited else {}
        self.statics: dict[str, Declaration] = dict(inherited.statics) if inherited else {}
        self.own_names: list[str] = []
        #: The nearest class with a native constructor, which takes the positional arguments.
        self.native: type | None = inherited.native if inherited else None
        self.scope: Scope | None = None
        #: Tells the class statement from others of its name, and from itself after an edit.
        self.place = origins.UNKNOWN
        self.options = options.Options()
        #: Whether its instances hold nothing but their fields.
        self.is_record: bool = (
            inherited.is_record and not inherited.native if inherited else parent is None
        )
        #: Equality and order each go by so many of the first fields.
        self.equal_count: int = inherited.equal_count if inherited else 0
        self.order_count: int = inherited.order_count if inherited else 0
        #: Each `InitVar`, and how many fields come before it.
        self.init_only: dict[str, tuple[int, Declaration]] = (
            dict(inherited.init_only) if inherited else {}
        )

    def parameters(self) -> list[Declaration]:
        """The fields, with each `InitVar` in its place."""
        members = list(self.fields.values())
        for position, member in sorted(self.init_only.values(), key=lambda it: it[0])[::-1]:
            members.insert(position, member)
        return members

    def __reduce__(self) -> tuple[object, ...]:
        from .._interop.cloudpickling import reduce_schema

        return reduce_schema(self)

    def own(self, members: dict[str, Declaration]) -> list[Declaration]:
        return [members[name] for name in self.own_names if name in members]

    @property
    def positional(self) -> list[Declaration]:
        return [f for f in self.parameters() if f.init and not f.kw_only and not self.native]


def schema_of(cls: object) -> Schema | None:
    return vars(cls).get("__schema__") if isinstance(cls, type) else None


def is_plain_dataclass(cls: type) -> bool:
    return not issubclass(cls, _native.Proxy) and hasattr(cls, "__dataclass_fields__")


def is_frozen_class(cls: type) -> bool:
    return (schema := schema_of(cls)) is not None and schema.options.frozen


def class_attribute(cls: type, name: str) -> object:
    """What `cls` has or inherits under `name`, with no descriptor run; None if nothing."""
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), None)


def _has_own(cls: type, name: str) -> bool:
    """Whether it has a method of that name which is neither built in nor generated."""
    module = getattr(class_attribute(cls, name), "__module__", None)
    return module is not None and module.partition(".")[0] not in ("napi_py", "dataclasses")


def has_setters(cls: type) -> bool:
    """Whether assigning a field can run a user's `__setattr__`, or a property that hides it."""
    members = (class_attribute(cls, name) for name in vars(cls)["__schema__"].fields)
    return _has_own(cls, "__setattr__") or any(type(it) is property and it.fset for it in members)


def own_pickling(cls: type) -> list[str]:
    """Which of pickle's hooks a user has written for it."""
    return [name for name in _PICKLE_HOOKS if _has_own(cls, name)]


def fields_of(cls: type) -> tuple[Declaration, ...]:
    """The fields of a Sendable class with their types resolved, in the shared class's order."""
    shared_class(cls)
    return tuple(vars(cls)["__schema__"].fields.values())


def declare(cls: Any, given: options.Options) -> None:
    """Reads a new class's body, and defines its shared class unless that has to wait."""
    schema = Schema(_parent_of(cls), brand_of(cls.__module__, cls.__qualname__))
    schema.scope = scope = Scope(cls, defining_frame(cls))
    kw_only = given.kw_only
    for name, annotation in scope.annotations().items():
        qualifier = scope.qualifier(annotation)
        if _is_from_dataclasses(qualifier, "KW_ONLY"):
            kw_only = True
        elif _is_from_dataclasses(qualifier, "InitVar"):
            member = Declaration(name, annotation, kw_only=kw_only)
            member = _with_body(cls, member, member)._replace(is_init_only=True)
            schema.init_only[name] = schema.init_only.get(name, (len(schema.fields),))[0], member
        else:
            member = Declaration(name, annotation, scope, kw_only=kw_only)
            _add_member(cls, schema, member, static=qualifier is typing.ClassVar)
    schema.place = origins.place_of(cls)
    _add_new_defaults(cls, schema)
    check_fields(cls, schema, filter(is_plain_dataclass, cls.__bases__))
    type.__setattr__(cls, "__schema__", schema)
    options.apply(cls, schema, schema_of(schema.parent), given)
    _resolve(cls, schema)
    parent_waits = schema_of(schema.parent) and _native.bound_class(schema.parent) is None
    if not scope.incomplete and not parent_waits:
        _define(cls, schema)


def shared_class(cls: type) -> _native.Function | None:
    """The shared class of `cls`, defined now if it has been waiting. None for `Sendable` itself."""
    schema = schema_of(cls)
    if schema is not None and schema.scope is not None and _native.bound_class(cls) is None:
        _resolve(cls, schema)
        _define(cls, schema)
    return _native.bound_class(cls)


def bind(cls: type, schema: Schema, shared: _native.Function) -> None:
    """Makes `cls` stand for a shared class in this interpreter."""
    *_, fields = _native.class_info(shared)
    schema.fields = {name: schema.fields[name] for name, *_ in fields}
    positional = {member.name for member in schema.positional}
    descriptors = tuple(member.descriptor() for member in schema.fields.values())
    for descriptor in descriptors:
        # The class gets the very descriptors of its layout, unless it hides them on purpose.
        if isinstance(class_attribute(cls, descriptor.name), _native.Field):
            type.__setattr__(cls, descriptor.name, descriptor)
    keys = tuple(member.json_key for member in schema.fields.values())
    if keys != tuple(schema.fields):
        _native.ason_set_aliases((shared, keys))
    _bound.append(cls)
    if class_attribute(cls, "__deepcopy__") is not class_attribute(_native.Proxy, "__deepcopy__"):
        with_own_deepcopy.add(cls)
    _native.bind_class(
        cls,
        shared,
        descriptors,
        tuple(index for index, name in enumerate(schema.fields) if name in positional),
        hasattr(cls, "__post_init__") and not schema.init_only,
        has_setters(cls),
        schema.equal_count,
        schema.order_count,
    )
    for notify in awaited.pop(schema.brand, ()):
        notify()


def class_with_brand(brand: str) -> type | None:
    """The latest that this interpreter has bound."""
    return next((cls for cls in _bound[::-1] if vars(cls)["__schema__"].brand == brand), None)


def _is_from_dataclasses(qualifier: object, name: str) -> bool:
    marker = getattr(sys.modules.get("dataclasses"), name, MISSING)
    return marker is qualifier or marker is type(qualifier)


def _parent_of(cls: type) -> type | None:
    """The nearest base that has a shared class."""
    bases = [base for base in cls.__mro__[1:] if schema_of(base) or "__field_class__" in vars(base)]
    for other in bases[1:]:
        if not issubclass(bases[0], other):
            raise TypeError(
                f"{cls.__name__} cannot extend both {bases[0].__name__} and {other.__name__}: "
                "a shared class has one parent; make the other a plain mixin"
            )
    return bases[0] if bases else None


def _with_body(cls: type, member: Declaration, earlier: Declaration) -> Declaration:
    """Adds what the class body has assigned to the name, or else the default that it inherits."""
    if member.name not in vars(cls):
        return member._replace(default=earlier.default, default_factory=earlier.default_factory)
    if (given := as_declaration(value := vars(cls)[member.name])) is None:
        return member._replace(default=value, default_factory=None)
    return given._replace(
        name=member.name,
        annotation=member.annotation,
        scope=member.scope,
        kw_only=member.kw_only if given.kw_only is None else given.kw_only,
        type=earlier.type,
    )


def _add_member(cls: type, schema: Schema, member: Declaration, *, static: bool) -> None:
    members, others = (schema.statics, schema.fields) if static else (schema.fields, schema.statics)
    name = member.name
    if name in others:
        raise TypeError(f"{cls.__name__}.{name} cannot change between a field and a ClassVar")
    member = _with_body(cls, member, members.get(name, member))
    if member.default is not MISSING:
        check_default(cls, member, static)
    members[name] = member
    schema.own_names.append(name)


def _add_new_defaults(cls: type, schema: Schema) -> None:
    """A bare assignment to an inherited name would otherwise hide what the heap holds."""
    for name, value in list(vars(cls).items()):
        if name in schema.own_names or hasattr(type(value), "__get__"):
            continue
        inherited = schema.fields.get(name) or schema.statics.get(name)
        if inherited is not None:
            _add_member(cls, schema, inherited, static=name in schema.statics)
        elif name not in schema.init_only and as_declaration(value):
            raise TypeError(f"{cls.__name__}.{name} is a field but has no type annotation")


def _typed(cls: type, member: Declaration, own: dict[str, object]) -> Declaration:
    if (scope := member.scope) is None:
        return member
    annotations = own if member.name in own else scope.annotations()
    member = member._replace(annotation=annotations[member.name])
    try:
        field_type = from_annotation(member.annotation, scope.evaluate)
    except TypeError as error:
        raise errors.FieldTypeError(f"{cls.__name__}.{member.name}: {error}") from None
    return member._replace(type=field_type, expected=scope.describe(member.annotation))


def _resolve(cls: type, schema: Schema) -> None:
    """Gives the class's own members their types and descriptors, as far as names are known."""
    own = schema.scope.annotations() if schema.scope else {}
    for member in schema.own(schema.fields):
        schema.fields[member.name] = member = _typed(cls, member, own)
        type.__setattr__(cls, member.name, member.descriptor())
    for member in schema.own(schema.statics):
        schema.statics[member.name] = member = _typed(cls, member, own)
        type.__setattr__(cls, member.name, Static(cls, member.name, member.expected))


def _define(cls: type, schema: Schema) -> None:
    parent = schema.parent
    if (inherited := schema_of(parent)) is not None:
        shared_parent = shared_class(parent)
        schema.fields |= {n: f for n, f in inherited.fields.items() if n not in schema.own_names}
    else:
        shared_parent = parent and parent.__field_class__()
    if _is_importable(cls):
        shared = _find_or_create(cls, schema, shared_parent)
    else:
        shared = _create(cls, schema, shared_parent)
    bind(cls, schema, shared)
    if schema.scope is not None:
        schema.scope.close()


def _find_or_create(cls: type, schema: Schema, parent: _native.Function | None) -> _native.Function:
    """Interpreters agree on one class for their nth definitions of a name, layout and place."""
    key = origins.qualify(_registry_key(cls, schema, parent), "place", schema.place)
    definitions = _definitions.setdefault(key, [])
    # Weak, or a class that is refused would stay for ever. It keeps its number all the same.
    if (reference := weakref.ref(cls)) not in definitions:
        definitions.append(reference)
    numbered = f"{key}:{definitions.index(reference)}"
    return _native.shared_module_class(numbered, lambda: _create(cls, schema, parent))


def _create(cls: type, schema: Schema, parent: _native.Function | None) -> _native.Function:
    fields = schema.own(schema.fields)
    statics = [
        member._replace(default=member.default_factory()) if member.default_factory else member
        for member in schema.own(schema.statics)
    ]
    members = {member.name: member for member in fields + statics}
    rows = tuple(
        (m.name, m.type) if m.default is MISSING else (m.name, m.type, m.default)
        for m in members.values()
    )
    try:
        return _native.define_class(
            cls.__name__, schema.brand, parent, rows, len(fields), *_immutability(cls, schema)
        )
    except errors.FieldTypeError as error:
        if (member := members.get(error.key or "")) is not None:
            errors.name_field(error, cls.__name__, member.name, member.expected, member.default)
        raise


def _immutability(cls: type, schema: Schema) -> tuple[bool, bytes | None]:
    """Whether the class is frozen; and if it is a value, which of its first fields count."""
    if (
        not schema.options.frozen
        or class_attribute(cls, "__eq__") is not options.COMPARISONS["__eq__"]
    ):
        return schema.options.frozen, None
    return True, bytes(bool(member.compare) for member in schema.fields.values())[
        : schema.equal_count
    ]


def _is_importable(cls: type) -> bool:
    at_prompt = cls.__module__ in MAIN_MODULES and hasattr(sys, "ps1")
    return "<locals>" not in cls.__qualname__ and not at_prompt


def _registry_key(cls: type, schema: Schema, parent: _native.Function | None) -> str:
    """Equal in two interpreters for classes of one name and layout."""

    def identify(required: object) -> object:
        return _native.class_info(required)[0] if callable(required) else required

    layout: list[tuple[object, ...]] = [
        (m.name, *map(int, m.type[:2]), *map(identify, m.type.classes), m.default is MISSING)
        for m in schema.own(schema.fields) + schema.own(schema.statics)
    ]
    if schema.options.frozen:
        layout.append(_immutability(cls, schema))
    return f"{_REGISTRY_PREFIX}{schema.brand!a}:{identify(parent)}:{len(schema.fields)}:{layout!a}"
