"""Which names a file and its namespaces declare, and which of those the module exports."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from ..model import SourceError
from .syntax import Node, constant, has, line_of, name_of, parse, part, parts, text

CLASSES = ("class_declaration", "abstract_class_declaration")
FUNCTIONS = ("function_signature", "function_declaration")
_NAMED = (*CLASSES, *FUNCTIONS, "variable_declarator", "enum_declaration")
_TYPES = ("interface_declaration", "type_alias_declaration")
_LISTS = ("ambient_declaration", "lexical_declaration", "variable_declaration")


@dataclass(eq=False)
class Symbol:
    """All that one scope declares under a name: TypeScript merges such declarations."""

    name: str
    scope: Scope
    nodes: list[Node] = field(default_factory=list)
    namespace: Scope | None = None

    def find(self, *kinds: str) -> list[Node]:
        return [node for node in self.nodes if node.type in kinds]


@dataclass(eq=False)
class Scope:
    path: Path
    parent: Scope | None = None
    symbols: dict[str, Symbol] = field(default_factory=dict)
    #: Exported names, with what each stands for here.
    exported: dict[str, str] = field(default_factory=dict)
    #: What it exports from other files.
    forwarded: list[tuple[Scope, dict[str, str] | None]] = field(default_factory=list)
    #: Imported names, with the file and the name there; no name is the whole file.
    imported: dict[str, tuple[Scope, str | None]] = field(default_factory=dict)
    #: Without a list of exports, a declaration file exports all that it declares.
    lists_exports: bool = False

    def declare(self, name: str) -> Symbol:
        return self.symbols.setdefault(name, Symbol(name, self))

    def exports(self, seen: frozenset[Scope] = frozenset()) -> dict[str, Symbol]:
        if self in seen:
            return {}
        seen |= {self}
        found: dict[str, Symbol] = {}
        for other, names in self.forwarded:
            theirs = other.exports(seen)
            chosen = {n: n for n in theirs if n != "default"} if names is None else names
            found |= {new: theirs[old] for new, old in chosen.items() if old in theirs}
        found |= {} if self.lists_exports else self.symbols
        own = {new: self.look_up(old, seen) for new, old in self.exported.items()}
        return found | {name: symbol for name, symbol in own.items() if symbol}

    def _own(self, name: str, seen: frozenset[Scope]) -> Symbol | None:
        if name in self.imported:
            other, theirs = self.imported[name]
            return other.exports(seen).get(theirs) if theirs else Symbol(name, self, [], other)
        if name in self.symbols or self.parent is None:
            return self.symbols.get(name)
        return self.parent._own(name, seen)

    def look_up(self, dotted: str, seen: frozenset[Scope] = frozenset()) -> Symbol | None:
        first, *rest = dotted.split(".")
        symbol = self._own(first, seen)
        for name in rest:
            symbol = symbol.namespace.exports().get(name) if symbol and symbol.namespace else None
        return symbol


class _Files:
    def __init__(self) -> None:
        self._read: dict[Path, Scope] = {}

    def scope_of(self, path: Path) -> Scope:
        if (key := path.resolve()) not in self._read:
            self._read[key] = Scope(path)
            self._block(parse(path), self._read[key])
        return self._read[key]

    def _source(self, statement: Node, scope: Scope) -> Scope | None:
        """The file that a statement names. The packages of the SDK are not here to be read."""
        name = str(constant(statement.child_by_field_name("source")))
        if not name.startswith("."):
            return None
        stem = scope.path.parent / name.removesuffix(".js")
        for ending in (".d.ts", ".d.ets", ".ts", ".ets", "/index.d.ts", "/Index.d.ts", ""):
            if (path := Path(f"{stem}{ending}")).is_file():
                return self.scope_of(path)
        raise SourceError(f"{scope.path}:{line_of(statement)}: cannot find {name!r}")

    def _block(self, block: Node | None, scope: Scope) -> None:
        for statement in parts(block):
            self._statement(statement, scope)

    def _statement(self, node: Node, scope: Scope) -> list[str]:
        """Gives the names that it declares."""
        if node.type in (*_NAMED, *_TYPES):
            scope.declare(name_of(node)).nodes.append(node)
            return [name_of(node)]
        if node.type in (*_LISTS, "expression_statement"):
            return [name for each in parts(node) for name in self._statement(each, scope)]
        if node.type in ("module", "internal_module"):
            return self._namespace(node, scope)
        if node.type == "export_statement":
            self._export(node, scope)
        elif node.type == "import_statement" and (other := self._source(node, scope)):
            for clause in parts(part(node, "import_clause")):
                if clause.type == "identifier":
                    scope.imported[text(clause)] = other, "default"
                elif clause.type == "namespace_import":
                    scope.imported[text(parts(clause)[0])] = other, None
                else:
                    scope.imported |= {new: (other, old) for new, old in _renames(clause).items()}
        return []

    def _namespace(self, node: Node, scope: Scope) -> list[str]:
        is_the_module = part(node, "string") is not None  # declare module "libentry.so"
        names = [] if is_the_module else name_of(node).split(".")
        for name in names:
            symbol = scope.declare(name)
            scope = symbol.namespace = symbol.namespace or Scope(scope.path, scope)
        self._block(node.child_by_field_name("body"), scope)
        return names[:1]

    def _export(self, node: Node, scope: Scope) -> None:
        clause = part(node, "export_clause")
        if declaration := node.child_by_field_name("declaration"):
            for name in self._statement(declaration, scope):
                scope.exported["default" if has(node, "default") else name] = name
        elif node.child_by_field_name("source"):
            if other := self._source(node, scope):
                if whole := part(node, "namespace_export"):
                    name = text(parts(whole)[0])
                    scope.imported[name], scope.exported[name] = (other, None), name
                else:
                    scope.forwarded.append((other, _renames(clause) if clause else None))
        elif not has(node, "namespace"):
            scope.lists_exports = True
            scope.exported |= _renames(clause) if clause else {"default": text(parts(node)[-1])}


def _renames(clause: Node) -> dict[str, str]:
    return {text(e.child_by_field_name("alias")) or name_of(e): name_of(e) for e in parts(clause)}


def of_file(path: Path) -> Scope:
    return _Files().scope_of(path)
