"""Lets cloudpickle send a Sendable class that cannot be imported, as Dask and joblib need.

Cloudpickle makes an empty class, and then sets each attribute that the original has. Here the
schema brings all that was declared, and the descriptors, which belong to one heap, stay behind.
The class then waits for its first use, as one with a forward reference does.
"""

from __future__ import annotations

import typing
from collections.abc import Iterable
from typing import Any

from .. import _native
from .._classes import definition
from .._classes.annotations import Scope
from .._classes.declarations import Declaration
from .._classes.field_types import ANY, unwrap
from .._core import origins
from .._graph.deep import freeze, is_frozen
from .._graph.snapshot import by_value
from .hooks import StayedBehind


class SentScope(Scope):
    """The annotations of a class, with the meanings that their quotes had where it was written."""

    def __init__(self, annotations: dict[str, object], quotes: dict[str, object]) -> None:
        self._annotations, self._quotes = annotations, quotes
        self.incomplete = False

    def annotations(self) -> dict[str, object]:
        return self._annotations

    def evaluate(self, source: str) -> object:
        return self._quotes[source]


def _quotes_in(annotations: Iterable[object], scope: Scope) -> dict[str, object]:
    quotes: dict[str, object] = {}
    pending, seen = list(annotations), []
    while pending:
        if (item := pending.pop()) not in seen:
            seen.append(item)
            pending += (
                unwrap(item, lambda text: quotes.setdefault(text, scope.evaluate(text))) or ()
            )
            if typing.get_origin(item) not in (typing.Literal, typing.Annotated):
                pending += typing.get_args(item)
    return quotes


def _sent_scope(scope: Scope) -> SentScope:
    if isinstance(scope, SentScope):
        return scope
    annotations = dict(scope.annotations())
    bases = vars(scope.evaluate("__class__")).get("__orig_bases__", ())
    return SentScope(annotations, _quotes_in([*annotations.values(), *bases], scope))


def _sent_member(member: Declaration, owner: str) -> Declaration:
    default = member.default
    if isinstance(default, _native.Proxy | tuple):
        try:
            default = _SentDefault(default)
        except TypeError as error:
            raise TypeError(
                f"cannot pickle the default of {owner}.{member.name} ({error}); "
                "give it as field(default_factory=...)"
            ) from None
    scope = member.scope and _sent_scope(member.scope)
    return member._replace(scope=scope, default=default, type=None)  # type: ignore[arg-type]


class _SentDefault:
    """A field's default is frozen, and must arrive so."""

    def __init__(self, value: object) -> None:
        parts = value if isinstance(value, tuple) else [value]
        self._arguments = by_value(value), all(map(is_frozen, parts))

    def __reduce__(self) -> tuple[object, ...]:
        return _arrived_default, self._arguments


def _arrived_default(value: object, frozen: bool) -> object:
    return freeze(value) if frozen else value


def _qualname(schema: definition.Schema) -> str:
    return (schema.brand or "").rpartition(":")[2]


def reduce_schema(schema: definition.Schema) -> tuple[object, ...]:
    if schema.scope is None:
        raise TypeError("cannot pickle a class that C has defined; import it where it is needed")
    state: dict[str, Any] = vars(schema) | {
        "scope": _sent_scope(schema.scope),
        "place": origins.UNKNOWN,
    }
    for group in ("fields", "statics"):
        state[group] = {
            name: _sent_member(it, _qualname(schema)) for name, it in state[group].items()
        }
    state["init_only"] = {
        name: (position, _sent_member(member, _qualname(schema)))
        for name, (position, member) in schema.init_only.items()
    }
    return _arrived_schema, (state,)


def _arrived_schema(state: dict[str, Any]) -> definition.Schema:
    for group in ("fields", "statics"):
        state[group] = {name: member._replace(type=ANY) for name, member in state[group].items()}
    schema = object.__new__(definition.Schema)
    vars(schema).update(state)
    return schema


def receive(cls: type, schema: definition.Schema | StayedBehind) -> None:
    """Gives an empty class its schema. One that comes back to where it is known keeps its own."""
    if isinstance(schema, definition.Schema) and definition.schema_of(cls) is None:
        type.__setattr__(cls, "__qualname__", _qualname(schema))
        type.__setattr__(cls, "__schema__", schema)
        definition._resolve(cls, schema)
