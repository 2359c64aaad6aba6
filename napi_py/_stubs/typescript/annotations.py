"""A TypeScript type as a Python one, which depends on the way that the value goes.

Python passes a `list` or a `dict` to native code, and gets back a proxy that is neither.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol

from ..model import (
    ANY,
    ELLIPSIS,
    NONE,
    PARAMETERS,
    PROMISE,
    Parameter,
    Type,
    builtin,
    literal,
    union,
)
from .scopes import Scope, Symbol
from .syntax import Node, constant, line_of, name_of, part, parts, text

_OBJECT = builtin("object")
_TYPED_ARRAYS = [f"{kind}{bits}Array" for kind in ("Int", "Uint") for bits in (8, 16, 32)]
_TYPED_ARRAYS += ["Uint8ClampedArray", "Float32Array", "Float64Array"]
_TYPED_ARRAYS += ["BigInt64Array", "BigUint64Array"]
_SCALARS = {
    **dict.fromkeys(["number", "Number", "double", "float"], builtin("float")),
    **dict.fromkeys(["bigint", "BigInt", "int", "long", "short", "byte"], builtin("int")),
    **dict.fromkeys(["string", "String"], builtin("str")),
    **dict.fromkeys(["boolean", "Boolean"], builtin("bool")),
    **dict.fromkeys(["void", "null", "undefined"], NONE),
    **dict.fromkeys(["any", "unknown", "object", "Object", "ESObject", "symbol"], ANY),
    **dict.fromkeys(["unique symbol", "Date", "Map", "Set", "WeakMap", "WeakSet"], ANY),
    **dict.fromkeys(["Error", "BusinessError", "ISendable", "lang.ISendable"], ANY),
    **dict.fromkeys(["ArrayBuffer", "DataView", "ArrayBufferView"], ANY),
    "never": Type("NoReturn", "typing"),
    "Function": Type("Callable", "collections.abc").of(ELLIPSIS, ANY),
    "collections.ArrayBuffer": Type("SendableArrayBuffer", "napi_py"),
    **{f"collections.{name}": Type(name, "napi_py") for name in [*_TYPED_ARRAYS, "BitVector"]},
}
_CONTAINERS = {"Array": ("SendableArray", 1), "Set": ("SendableSet", 1), "Map": ("SendableMap", 2)}


def _abc(name: str, *arguments: Type) -> Type:
    return Type(name, "collections.abc", arguments)


class Names(Protocol):
    """Who declares, in the stub, the types that annotations name."""

    def warn(self, message: str) -> None: ...

    def of_symbol(self, symbol: Symbol, arguments: list[Node], place: Place) -> Type | None: ...
    def of_object(self, node: Node, place: Place) -> Type: ...


@dataclass(frozen=True)
class Place:
    """Where an annotation stands."""

    names: Names
    scope: Scope
    #: What to call a type that is written out here and needs a name in Python.
    hint: str = ""
    #: Whether the value goes from Python to native code.
    inward: bool = False
    #: What each type parameter stands for, and where that was written.
    bound: Mapping[str, tuple[Node | None, Place]] = field(default_factory=dict)
    #: The generic aliases that are being expanded.
    expanding: frozenset[Symbol] = frozenset()

    def named(self, name: str) -> Place:
        return replace(self, hint=self.hint + name[:1].upper() + name[1:])

    def turned(self) -> Place:
        return replace(self, inward=not self.inward)

    def within(self, node: Node) -> Place:
        """A value is converted on its way, so a type parameter is only as good as its bound."""
        bound = dict(self.bound)
        for each in parts(node.child_by_field_name("type_parameters")):
            unbound = replace(self, bound={**bound, name_of(each): (None, self)})
            bound[name_of(each)] = each.child_by_field_name("constraint"), unbound
        return replace(self, bound=bound)

    def type(self, node: Node | None) -> Type:
        if node is None:
            return ANY
        inner = parts(node)
        match node.type:
            case "type_annotation" | "parenthesized_type" | "readonly_type" | "constraint":
                return self.type(inner[0])
            case "predefined_type" | "type_identifier" | "nested_type_identifier" | "identifier":
                return self._reference(node, [])
            case "generic_type":
                return self._reference(inner[0], parts(inner[1]))
            case "literal_type":
                return self._literal(node)
            case "union_type":
                return union(*map(self.type, _alternatives(node)))
            case "array_type":
                return self._array(self.type(inner[0]))
            case "tuple_type":
                return self._array(union(*map(self._element, inner)) if inner else ANY)
            case "function_type":
                return self.callable(node)
            case "object_type":
                return self.names.of_object(node, self)
            case "this_type":
                return ANY if self.inward else Type("Self", "typing")
            case "template_literal_type":
                return builtin("str")
            case "type_predicate" | "type_predicate_annotation":
                return builtin("bool")
            case "asserts" | "asserts_annotation":
                return NONE
        return self.unknown(node)

    def unknown(self, node: Node) -> Type:
        shown = " ".join(text(node).split())[:60]
        self.names.warn(f"{self.scope.path}:{line_of(node)}: {shown} is written as Any")
        return ANY

    def _literal(self, node: Node) -> Type:
        if (value := constant(node)) is not None:
            return literal(value)
        if text(node) in ("true", "false"):
            return literal(text(node) == "true")
        return _SCALARS.get(text(node), builtin("float"))

    def _array(self, item: Type) -> Type:
        return _abc("Sequence", item)

    def _element(self, node: Node) -> Type:
        if node.type in ("optional_type", "rest_type"):
            return self.type(parts(node)[0]) if node.type == "optional_type" else ANY
        return self._parameter(node).type if node.type.endswith("parameter") else self.type(node)

    def _reference(self, node: Node, arguments: list[Node]) -> Type:
        name = text(node)
        if name in self.bound:
            meant, place = self.bound[name]
            return replace(place, inward=self.inward).type(meant)
        symbol = self.scope.look_up(name)
        declared = symbol and self.names.of_symbol(symbol, arguments, self)
        return declared or self._standard(name, arguments) or self.unknown(node)

    def _standard(self, name: str, arguments: list[Node]) -> Type | None:
        """The types of the language and of the SDK."""

        def argument(index: int, place: Place = self) -> Type:
            return place.type(arguments[index]) if index < len(arguments) else ANY

        if name in _SCALARS:
            return Type("BigInt", "napi_py") if self.inward and name == "bigint" else _SCALARS[name]
        if name in (*_TYPED_ARRAYS, "Buffer"):
            return Type("ReadableBuffer", "_typeshed") if self.inward else ANY
        if name.startswith("collections.") and (known := _CONTAINERS.get(name.partition(".")[2])):
            held = replace(self, inward=False)
            return Type(known[0], "napi_py").of(*(argument(i, held) for i in range(known[1])))
        match name:
            case "Array" | "ReadonlyArray":
                return self._array(argument(0))
            case "Promise":
                return _abc("Awaitable", argument(0)) if self.inward else PROMISE.of(argument(0))
            case "Record":
                return self.mapping(argument(1))
            case "Readonly":
                return argument(0)
            case "Callback" | "ErrorCallback":
                return self._function([Parameter("", argument(0, self.turned()))], NONE)
            case "AsyncCallback":
                value = Parameter("", argument(0, self.turned()))
                return self._function([Parameter("", ANY), value], NONE)
        return None

    def mapping(self, value: Type) -> Type:
        return _abc("Mapping", builtin("str"), value) if self.inward else ANY

    def _parameter(self, node: Node) -> Parameter:
        pattern = node.child_by_field_name("pattern") or node.child_by_field_name("name")
        name = text(pattern).removeprefix("...")
        type_ = self.named(name if name.isidentifier() else "").type(part(node, "type_annotation"))
        if text(pattern).startswith("..."):
            item = type_.arguments[0] if type_.name == "Sequence" else ANY
            return Parameter(name, item, rest=True)
        optional = node.type == "optional_parameter" or bool(node.child_by_field_name("value"))
        return Parameter(
            name, union(type_, NONE) if optional and not self.inward else type_, optional
        )

    def signature(self, node: Node) -> tuple[list[Parameter], Type]:
        """Arguments go against the way of the function itself, and the result along with it."""
        place = self.within(node)
        listed = parts(node.child_by_field_name("parameters"))
        parameters = [place.turned()._parameter(e) for e in listed if not part(e, "this")]
        return parameters, place.named("Result").type(node.child_by_field_name("return_type"))

    def callable(self, node: Node) -> Type:
        return self._function(*self.signature(node))

    def _function(self, parameters: list[Parameter], result: Type) -> Type:
        if any(each.rest or (each.optional and not self.inward) for each in parameters):
            lists = [ELLIPSIS]
        else:  # a Python callback gets only as many arguments as it takes
            counts = range(len(parameters), -1, -1) if self.inward else [len(parameters)]
            lists = [PARAMETERS.of(*(each.type for each in parameters[:n])) for n in counts]
        result = _OBJECT if self.inward and result == NONE else result
        return union(*(_abc("Callable", each, result) for each in lists))


def _alternatives(node: Node) -> list[Node]:
    """The parser nests a union to the left, as deeply as it is long."""
    found = []
    while node.type == "union_type":
        node, *last = parts(node)
        found += last
    return [node, *reversed(found)]
