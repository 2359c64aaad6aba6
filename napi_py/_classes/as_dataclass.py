"""What makes a Sendable class a dataclass to `dataclasses`, and to the libraries that follow it."""

from __future__ import annotations

from typing import Any, NoReturn

from .. import _native
from .._core import errors
from . import definition
from .declarations import MISSING


class Described:
    """Makes its value on first use, so that `dataclasses` is imported only by those who use it."""

    def __init__(self, cls: type, name: str) -> None:
        self._cls, self._name = cls, name
        self._value: object = None

    def __get__(self, instance: object, owner: type | None = None) -> object:
        if self._value is None:
            self._value = getattr(_model_of(self._cls), self._name)
        return self._value

    def __reduce__(self) -> tuple[object, ...]:
        return Described, (self._cls, self._name)


_DESCRIBED = ("__dataclass_fields__", "__dataclass_params__")


def _model_of(cls: type) -> Any:
    """A dataclass with the same fields and options."""
    import dataclasses

    definition.shared_class(cls)
    schema: definition.Schema = vars(cls)["__schema__"]
    members, options = schema.parameters(), schema.options
    specs = {
        member.name: dataclasses.field(
            init=member.init,
            repr=member.repr,
            compare=member.compare,
            metadata=member.metadata,
            kw_only=bool(member.kw_only),
        )
        for member in members
    }
    annotations = {m.name: dataclasses.InitVar if m.is_init_only else Any for m in members}
    model: Any = dataclasses.dataclass(
        type(cls.__name__, (), {**specs, "__annotations__": annotations}),
        init=False,
        eq=bool(options.eq),
        order=options.order,
        frozen=options.frozen,
    )
    vars(model)["__dataclass_params__"].init = options.init
    # Afterwards, since `dataclass` would refuse a frozen container as a default.
    for member in members:
        spec: Any = specs[member.name]
        spec.type = member.annotation
        spec.default = dataclasses.MISSING if member.default is MISSING else member.default
        spec.default_factory = member.default_factory or dataclasses.MISSING
    return model


class _Fields(dict[str, Any]):
    """What `vars` gives: the fields as they were just then. Writes go to the instance too."""

    __slots__ = ("_instance",)

    def __init__(self, instance: object) -> None:
        self._instance = instance
        for name in vars(type(instance))["__schema__"].fields:
            if (value := getattr(instance, name, MISSING)) is not MISSING:
                super().__setitem__(name, value)

    def __setitem__(self, name: str, value: object) -> None:
        field = definition.class_attribute(type(self._instance), name)
        if not isinstance(field, _native.Field):
            owner = type(self._instance).__name__
            raise errors.LayoutError(f"{owner!r} object has no field {name!r}; declare one")
        field.__set__(self._instance, value)
        super().__setitem__(name, value)

    def update(self, other: Any = (), /, **values: object) -> None:
        for name, value in dict(other, **values).items():
            self[name] = value

    def __ior__(self, other: Any) -> _Fields:  # type: ignore[override, misc]
        self.update(other)
        return self

    def setdefault(self, name: str, default: object = None, /) -> Any:
        if name not in self:
            self[name] = default
        return self[name]

    def _refuse(self, name: str = "its fields", *_: object) -> NoReturn:
        errors.refuse_deletion(self._instance, name)

    __delitem__ = pop = popitem = clear = _refuse

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return dict, (dict(self),)


#: For the namespace of a class. `mock.patch.object` looks there to see that it may assign a value
#: back, and orjson reads it.
FIELDS_AS_DICT = property(_Fields)


def describe(cls: type) -> None:
    """Each class has these itself, since orjson looks no further."""
    for name in _DESCRIBED:
        if name not in vars(cls):
            type.__setattr__(cls, name, Described(cls, name))
    # With this, orjson would skip `__dict__`, and use values after letting go of them.
    type.__delattr__(cls, "__slots__")
