"""The keywords of a class statement, which mean what they do to `dataclasses.dataclass`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from .. import _native

if TYPE_CHECKING:
    from .definition import Schema

ORDERINGS = ("__lt__", "__le__", "__gt__", "__ge__")
#: The methods that go by a class's fields.
COMPARISONS = {
    name: getattr(_native.Record, f"__fields{name[1:]}")
    for name in ("__eq__", "__hash__", *ORDERINGS)
}


class Options(NamedTuple):
    kw_only: bool = False
    frozen: bool = False
    #: None leaves it to `order`, and then to the parent.
    eq: bool | None = None
    order: bool = False
    unsafe_hash: bool = False
    init: bool = True
    repr: bool = True
    match_args: bool = True
    #: Every class is as these two would make it.
    slots: bool = True
    weakref_slot: bool = True


def apply(cls: type, schema: Schema, inherited: Schema | None, options: Options) -> None:
    """Checks the options of a class whose fields are known, and gives it their methods."""
    if options.eq is None:
        options = options._replace(eq=options.order or bool(inherited and inherited.options.eq))
    _check(cls, schema, inherited, options)
    schema.options = options
    own, methods = dict(vars(cls)), dict[str, Any]()
    if options.eq or options.unsafe_hash:
        schema.equal_count = len(schema.fields)
        # Python has put None there if the body has an `__eq__` and no `__hash__`.
        if own.get("__hash__") is None and ("__hash__" not in own or "__eq__" in own):
            is_hashable = options.frozen or options.unsafe_hash
            own.pop("__hash__", None)
            methods["__hash__"] = COMPARISONS["__hash__"] if is_hashable else None
    if options.eq:
        methods["__eq__"] = COMPARISONS["__eq__"]
    if options.order:
        schema.order_count = len(schema.fields)
        methods |= {name: COMPARISONS[name] for name in ORDERINGS}
    if options.frozen and cls.__setattr__ is _native.Record.__setattr__:  # type: ignore[comparison-overlap]
        # Before Python 3.13, `object.__setattr__` takes only a class that uses it anyway.
        # The two methods share one slot.
        methods["__setattr__"] = object.__setattr__
        if cls.__delattr__ is _native.Record.__delattr__:  # type: ignore[comparison-overlap]
            methods["__delattr__"] = object.__delattr__
    if options.match_args:
        methods["__match_args__"] = tuple(member.name for member in schema.positional)
    for name, method in methods.items():
        if name not in own:
            type.__setattr__(cls, name, method)


def _check(cls: type, schema: Schema, inherited: Schema | None, options: Options) -> None:
    name = cls.__name__
    if options.order and not options.eq:
        raise ValueError(f"{name} cannot have order=True with eq=False")
    for method in ORDERINGS if options.order else ():
        if method in vars(cls):
            raise TypeError(f"{name} has order=True, so it cannot define {method}")
    if (options.frozen or options.eq or options.unsafe_hash) and not schema.is_record:
        raise TypeError(
            f"{name} holds more than its fields, so it cannot have frozen=, eq= or order=; "
            "use napi_py.freeze() on an instance, or define the methods"
        )
    if inherited is None or inherited.options.frozen == options.frozen:
        return
    parent = schema.parent.__name__
    if not options.frozen:
        raise TypeError(f"{name} extends {parent}, which is frozen; add frozen=True")
    if inherited.fields:
        raise TypeError(f"{name} cannot be frozen, since the fields of {parent} are not")


def refuse_decorator(cls: type) -> None:
    raise TypeError(
        f"{cls.__name__} is a Sendable, so remove @dataclass and give its options in the class "
        f"statement, as in `class {cls.__name__}(Sendable, eq=True)`"
    )
