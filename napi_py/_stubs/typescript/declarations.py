"""The declarations of a stub: what the module exports, and the types that those name."""

from __future__ import annotations

import collections
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from .. import model
from ..model import Alias, Class, Declaration, Dictionary, Function, Parameter, Type, Variable
from ..writer import is_name
from .annotations import Place
from .scopes import CLASSES, FUNCTIONS, Scope, Symbol
from .syntax import Node, constant, doc_of, has, is_sendable, name_of, part, parts, text

_METHODS = ("method_signature", "abstract_method_signature", "method_definition")
_FIELDS = ("property_signature", "public_field_definition")
#: A member of a class or an interface, and where it was written.
Member = tuple[Node, Place]


def _function(name: str, node: Node, place: Place, static: bool = False) -> Function:
    parameters, result = place.named(name).signature(node)
    result = model.ANY if static and result.name == "Self" else result
    return Function(name, parameters, result, static, doc=doc_of(node))


def _property(node: Node, place: Place, *, readonly: bool, static: bool) -> Declaration:
    """A variable or a field. One that holds a function reads best as that function."""
    name, annotation = name_of(node), part(node, "type_annotation")
    if (held := part(annotation, "function_type")) and not has(node, "?"):
        return replace(_function(name, held, place, static), doc=doc_of(node))
    place = place.named(name)
    value = constant(node.child_by_field_name("value"))
    if annotation is None and value is not None:
        type_ = model.literal(value) if readonly else model.builtin(type(value).__name__)
        return Variable(name, type_, readonly, static, doc=doc_of(node))
    absent = [model.NONE] * has(node, "?")
    type_ = model.union(place.type(annotation), *absent)
    accepts = None if readonly else model.union(place.turned().type(annotation), *absent)
    return Variable(name, type_, readonly, static, accepts, doc_of(node))


def _accessors(name: str, members: list[Member], static: bool) -> Variable:
    found = {has(node, "set"): _function(name, node, place) for node, place in members}
    getter, setter = found.get(False), found.get(True)
    accepts = setter.parameters[0].type if setter and setter.parameters else None
    doc = next(iter(found.values())).doc
    return Variable(name, getter.result if getter else model.ANY, not setter, static, accepts, doc)


def _members(members: list[Member]) -> Iterator[Declaration]:
    accessors: dict[tuple[str, bool], list[Member]] = collections.defaultdict(list)
    for node, place in members:
        name, static = name_of(node), has(node, "static")
        if has(node, "private", "protected") or name.startswith(("#", "[")):
            continue
        if node.type in _FIELDS:
            yield _property(node, place, readonly=has(node, "readonly"), static=static)
        elif node.type == "call_signature":
            yield _function("__call__", node, place)
        elif node.type in _METHODS and has(node, "get", "set"):
            accessors[name, static].append((node, place))
        elif node.type in _METHODS and name == "constructor":
            yield Function("__init__", place.signature(node)[0], model.NONE, doc=doc_of(node))
        elif node.type in _METHODS:
            yield _function(name, node, place, static)
    for (name, static), pair in accessors.items():
        yield _accessors(name, pair, static)


def _enum_values(symbol: Symbol) -> dict[str, Type]:
    values: dict[str, Type] = {}
    for node in symbol.find("enum_declaration"):
        value: str | int | None = -1
        for member in parts(node.child_by_field_name("body")):
            following = value + 1 if isinstance(value, int) else None
            written = member.child_by_field_name("value")
            value = constant(written) if written else following
            values[name_of(member)] = (
                model.builtin("int") if value is None else model.literal(value)
            )
    return values


class _Stub:
    """Every type is declared at the top level, once, when something first names it."""

    def __init__(self, exports: dict[str, Symbol], warn: Callable[[str], None]) -> None:
        self._warn, self._warned = warn, set[str]()
        self._exported = {symbol: name for name, symbol in reversed(exports.items())}
        self._taken = {*exports, model.PROMISE.name, "_T"}
        self._known: dict[object, Type] = {}
        self._pending: collections.deque[Callable[[], Declaration]] = collections.deque()

    def warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._warn(message)

    def types(self) -> Iterator[Declaration]:
        while self._pending:
            yield self._pending.popleft()()

    def _declare(self, key: object, wanted: str, make: Callable[[str], Declaration]) -> Type:
        if key not in self._known:
            name = self._exported.get(key) if isinstance(key, Symbol) else None
            if name is None or not is_name(name):
                name = re.sub(r"\W|^(?=\d)", "_", wanted) or "Object"
                while name in self._taken or not is_name(name):
                    name += "_"
                self._taken.add(name)
            self._known[key] = Type(name)
            self._pending.append(lambda: make(name))
        return self._known[key]

    def _place(self, symbol: Symbol, node: Node) -> Place:
        return Place(self, symbol.scope, symbol.name).within(node)

    def _body(self, symbol: Symbol, *kinds: str) -> list[Member]:
        return [
            (member, self._place(symbol, node))
            for node in symbol.find(*kinds)
            for member in parts(node.child_by_field_name("body"))
        ]

    def _interface(self, symbol: Symbol, seen: set[Symbol]) -> list[Member]:
        """Its own members, and those that it inherits and does not declare again."""
        seen.add(symbol)
        members = self._body(symbol, "interface_declaration", *CLASSES)
        for node in symbol.find("type_alias_declaration"):
            members += [
                (each, self._place(symbol, node)) for each in parts(part(node, "object_type"))
            ]
        for node in symbol.find("interface_declaration"):
            for base in parts(part(node, "extends_type_clause")):
                if (parent := symbol.scope.look_up(name_of(base))) and parent not in seen:
                    own = {name_of(member) for member, _ in members}
                    members += [
                        m for m in self._interface(parent, seen) if name_of(m[0]) not in own
                    ]
        return members

    def _structure(self, key: object, wanted: str, members: list[Member], inward: bool) -> Type:
        """A protocol; and for an argument also the `dict` that can stand for it."""
        if len(members) == 1:
            only, place = members[0][0], replace(members[0][1], inward=inward)
            if only.type == "call_signature":
                return place.callable(only)
            if only.type == "index_signature":
                return place.mapping(place.type(only.child_by_field_name("type")))

        def protocol(name: str) -> Class:
            doc = doc_of(key.nodes[0]) if isinstance(key, Symbol) else ""
            return Class(name, [Type("Protocol", "typing")], list(_members(members)), False, doc)

        def item(node: Node, place: Place) -> Parameter:
            place = place.named(name_of(node)).turned()
            is_field = node.type in _FIELDS
            type_ = place.type(part(node, "type_annotation")) if is_field else place.callable(node)
            return Parameter(name_of(node), type_, has(node, "?"))

        def dictionary(name: str) -> Dictionary:
            return Dictionary(name, [item(*m) for m in members if m[0].type in _FIELDS + _METHODS])

        result = self._declare(key, wanted, protocol)
        if not inward:
            return result
        return model.union(result, self._declare((key, dict), f"{result.name}Dict", dictionary))

    def of_object(self, node: Node, place: Place) -> Type:
        outward = replace(place, inward=False)
        members = [(each, outward) for each in parts(node)]
        if not members:
            return model.ANY
        key = node.id, *(meant and meant.id for meant, _ in place.bound.values())
        return self._structure(key, place.hint, members, place.inward)

    def _class(self, symbol: Symbol, name: str) -> Class:
        node = symbol.find(*CLASSES)[0]
        members = list(_members(self._body(symbol, *CLASSES, "interface_declaration")))
        members += self._namespace(symbol)
        clause = part(part(node, "class_heritage"), "extends_clause")
        parent = clause and symbol.scope.look_up(text(clause.child_by_field_name("value")))
        if parent and parent is not symbol and parent.find(*CLASSES):
            bases = [self._class_type(parent)]
        else:  # what an unknown class has is unknown too
            bases = [model.ANY] * bool(clause) or [Type("Sendable", "napi_py")] * is_sendable(node)
        if (
            is_sendable(node) and model.ANY not in bases
        ):  # or else its fields would be taken for its constructor's parameters
            bases.append(Type("init=False"))
        return Class(name, bases, members, symbol in self._exported, doc_of(node))

    def _class_type(self, symbol: Symbol) -> Type:
        # In the class that stands for a namespace, a member would hide a type of its own name.
        wanted = f"_{symbol.name}" if symbol.scope.parent else symbol.name
        return self._declare(symbol, wanted, lambda name: self._class(symbol, name))

    def _alias(self, symbol: Symbol, node: Node, arguments: list[Node], user: Place) -> Type:
        value = node.child_by_field_name("value")
        place = replace(self._place(symbol, node), inward=user.inward)
        if parameters := parts(node.child_by_field_name("type_parameters")):
            if symbol in user.expanding:
                return model.ANY
            given = {name_of(p): (a, user) for p, a in zip(parameters, arguments, strict=False)}
            expanding = user.expanding | {symbol}
            return replace(place, bound={**place.bound, **given}, expanding=expanding).type(value)
        if value is not None and value.type == "object_type":
            return self._structure(symbol, symbol.name, self._interface(symbol, set()), user.inward)
        key, suffix = ((symbol, "in"), "Argument") if user.inward else (symbol, "")
        return self._declare(key, symbol.name + suffix, lambda name: Alias(name, place.type(value)))

    def of_symbol(self, symbol: Symbol, arguments: list[Node], place: Place) -> Type | None:
        if symbol.find(*CLASSES):
            return self._class_type(symbol)
        if symbol.find("interface_declaration"):
            key = symbol if not self._is_value(symbol) else (symbol, "type")
            return self._structure(key, symbol.name, self._interface(symbol, set()), place.inward)
        if values := _enum_values(symbol):
            return model.union(*values.values())
        aliases = symbol.find("type_alias_declaration")
        return self._alias(symbol, aliases[0], arguments, place) if aliases else None

    def _is_value(self, symbol: Symbol) -> bool:
        return bool(symbol.namespace or symbol.find(*FUNCTIONS, "variable_declarator"))

    def _namespace(self, symbol: Symbol) -> list[Declaration]:
        exports = symbol.namespace.exports() if symbol.namespace else {}
        return [each for n, inner in exports.items() for each in self.export(n, inner, True)]

    def export(self, name: str, symbol: Symbol, static: bool) -> Iterator[Declaration]:
        place = Place(self, symbol.scope)
        if symbol.find(*CLASSES):
            if (cls := self._class_type(symbol)).name != name or static:
                yield Variable(name, model.builtin("type").of(cls), True, static)
        elif functions := symbol.find(*FUNCTIONS):
            yield from (_function(name, node, place, static) for node in functions)
        elif variables := symbol.find("variable_declarator"):
            node = variables[0]
            readonly = node.parent is not None and has(node.parent, "const")
            yield replace(_property(node, place, readonly=readonly, static=static), name=name)
        elif enums := symbol.find("enum_declaration"):
            if not has(enums[0], "const"):  # the members of one that is const exist only in types
                values = [Variable(n, t, True, True) for n, t in _enum_values(symbol).items()]
                yield Class(name, members=[*values], doc=doc_of(enums[0]))
        elif symbol.namespace:
            yield Class(name, members=self._namespace(symbol))
        else:
            self.of_symbol(symbol, [], place)

    def members_of(self, symbol: Symbol) -> list[Declaration]:
        """The members of a variable that stands for the whole module."""
        annotation = part(symbol.find("variable_declarator")[0], "type_annotation")
        members = [(e, Place(self, symbol.scope)) for e in parts(part(annotation, "object_type"))]
        if named := symbol.scope.look_up(text(part(annotation, "type_identifier"))):
            members = self._interface(named, set())
        return list(_members(members))


def of_module(scope: Scope, warn: Callable[[str], None]) -> list[Declaration]:
    exports = scope.exports()
    whole = exports.pop("default", None)
    is_object = whole is not None and bool(whole.find("variable_declarator"))
    if whole is not None and not is_object:
        is_namespace = whole.namespace is not None and not whole.nodes
        exports |= (
            whole.namespace.exports() if whole.namespace and is_namespace else {whole.name: whole}
        )
    stub = _Stub(exports, warn)
    values = stub.members_of(whole) if whole is not None and is_object else []
    values += [
        each for name, symbol in exports.items() for each in stub.export(name, symbol, False)
    ]
    return [*stub.types(), *values]
