"""What a stub declares, in Python's terms, whichever source the types came from."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeAlias


class SourceError(Exception):
    """The source of types cannot be read. The message names the place and the cause."""


@dataclass(frozen=True)
class Type:
    """An annotation. Without a `module`, `name` is written as it is: a class of the stub itself."""

    name: str
    module: str = ""
    arguments: tuple[Type, ...] = ()

    def of(self, *arguments: Type) -> Type:
        return Type(self.name, self.module, arguments)


def builtin(name: str) -> Type:
    return Type(name, "builtins")


ANY = Type("Any", "typing")
NONE = Type("None")
ELLIPSIS = Type("...")
UNION = Type("|")
#: The bracketed parameters of a `Callable`.
PARAMETERS = Type("")
#: `napi_py.Promise` with the type of its value. The writer declares it.
PROMISE = Type("_Promise")


def union(*members: Type) -> Type:
    flat = [m for each in members for m in (each.arguments if each.name == "|" else [each])]
    distinct = list(dict.fromkeys(flat))
    if ANY in distinct:
        return ANY
    return distinct[0] if len(distinct) == 1 else UNION.of(*distinct)


def literal(value: str | int) -> Type:
    return Type("Literal", "typing").of(Type(repr(value)))


@dataclass
class Parameter:
    name: str
    type: Type
    optional: bool = False
    rest: bool = False


@dataclass
class Function:
    """Functions of one name are overloads. Native code takes arguments by position only."""

    name: str
    parameters: list[Parameter]
    result: Type
    static: bool = False
    keywords: bool = False
    doc: str = ""


@dataclass
class Variable:
    name: str
    type: Type
    readonly: bool = False
    static: bool = False
    #: What may be assigned, where that is not `type`.
    accepts: Type | None = None
    doc: str = ""


@dataclass
class Class:
    name: str
    bases: list[Type] = field(default_factory=list)
    members: list[Declaration] = field(default_factory=list)
    #: False for what only annotations can name, because the module does not export it.
    exists: bool = True
    doc: str = ""


@dataclass
class Dictionary:
    """A `TypedDict`."""

    name: str
    items: list[Parameter]


@dataclass
class Alias:
    name: str
    type: Type


Declaration: TypeAlias = Function | Variable | Class | Dictionary | Alias
