"""The symbols that C++ declarations stand for, by the Itanium ABI.

A symbol is required if a program that includes the headers may need the library's copy to link.
"""

import os
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from . import libclang
from .libclang import Cursor, Kind, find, numbers
from .results import Declaration

_BLOCKS = numbers(Kind.NAMESPACE, Kind.LINKAGE_SPEC, Kind.UNEXPOSED_DECL)
_CLASSES = numbers(Kind.CLASS_DECL, Kind.STRUCT_DECL, Kind.UNION_DECL)
_METHODS = numbers(Kind.CXX_METHOD, Kind.CONSTRUCTOR, Kind.DESTRUCTOR, Kind.CONVERSION_FUNCTION)
_FUNCTIONS = _METHODS | numbers(Kind.FUNCTION_DECL)
_TEMPLATES = numbers(
    Kind.FUNCTION_TEMPLATE, Kind.CLASS_TEMPLATE, Kind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION
)
_DECLARATIONS = _BLOCKS | _CLASSES | _FUNCTIONS | _TEMPLATES
_DECLARATIONS |= numbers(Kind.VAR_DECL, Kind.FIELD_DECL, Kind.FRIEND_DECL, Kind.ENUM_DECL)
_USES = numbers(
    Kind.DECL_REF_EXPR,
    Kind.MEMBER_REF_EXPR,
    Kind.CALL_EXPR,
    Kind.OVERLOADED_DECL_REF,
    Kind.CXX_DELETE_EXPR,
)


class _Scope(NamedTuple):
    prefix: str = ""  # as in "n::Shape::"
    is_class: bool = False
    is_private: bool = False
    is_final: bool = False
    is_abstract: bool = False


_OUTSIDE = _Scope()


class Collector:
    """Walks a translation unit's own declarations."""

    def __init__(self, own: dict[str, str], *, hides: bool, has_rtti: bool) -> None:
        self.types: set[str] = set()
        self.private_types: set[str] = set()
        self.templates: set[str] = set()
        self._own, self._hides, self._has_rtti = own, hides, has_rtti
        self._real_paths: dict[str, str] = {}
        self._found: dict[str, Declaration] = {}
        self._private: dict[str, list[str]] = {}  # by USR, the symbols that a use would require
        self._inline_code: list[Cursor] = []
        self._destroyed: list[Cursor] = []  # the types of fields that inline destructors destroy

    def collect(self, parent: Cursor, scope: _Scope = _OUTSIDE) -> None:
        for cursor in find(parent, _DECLARATIONS):
            if scope.is_class or self._real_path(cursor) in self._own:
                self._declaration(cursor, scope)

    def declarations(self) -> tuple[Declaration, ...]:
        found = self._found
        for usr in self._used() if self._private else ():
            for symbol in self._private.pop(usr, ()):
                found[symbol] = found[symbol]._replace(optional=False)
        if all(d.unmarked or d.hidden for d in found.values()):
            # No export macro is at work in the headers, so the definitions must carry it.
            return tuple(d._replace(unmarked=False) for d in found.values())
        return tuple(found.values())

    def _real_path(self, cursor: Cursor) -> str:
        name = file.name if (file := cursor.location.file) else ""
        if name not in self._real_paths:
            self._real_paths[name] = os.path.realpath(name)
        return self._real_paths[name]

    def _declaration(self, cursor: Cursor, scope: _Scope) -> None:
        kind = cursor.kind
        if kind == Kind.UNEXPOSED_DECL and cursor.spelling:  # a variable template
            self.templates.add(_qualified(cursor))
        elif kind.value in _BLOCKS:
            self.collect(cursor)
        elif kind.value in _TEMPLATES:
            self._template(cursor)
        elif kind == Kind.FIELD_DECL:
            self._inline_code.append(cursor)
        elif kind == Kind.FRIEND_DECL:
            self._friend(cursor, scope)
        elif cursor.linkage.name != "EXTERNAL" or (not scope.is_class and _is_dependent(cursor)):
            self._inline_code.append(cursor)
        elif kind == Kind.ENUM_DECL:
            self.types.add(_qualified(cursor))
        elif kind.value in _CLASSES:
            if cursor.is_definition():
                self._class(cursor, scope)
            elif scope.is_private or _is_private(cursor):
                self.private_types.add(_qualified(cursor))
        elif kind == Kind.VAR_DECL:
            self._variable(cursor, scope)
        else:
            self._function(cursor, scope)

    def _template(self, cursor: Cursor) -> None:
        self.templates.add(_qualified(cursor))
        self._inline_code.append(cursor)
        for friend in find(cursor, numbers(Kind.FRIEND_DECL)):
            self.templates.update(map(_qualified, find(friend, _FUNCTIONS | _TEMPLATES)))

    def _friend(self, cursor: Cursor, scope: _Scope) -> None:
        for friend in find(cursor, numbers(Kind.FUNCTION_DECL, Kind.FUNCTION_TEMPLATE)):
            if friend.kind == Kind.FUNCTION_TEMPLATE:
                self._template(friend)
            elif self._real_path(friend.canonical) in self._own and not friend.specialized_template:
                # Without a declaration of its own, only an argument of the class can find it.
                owner = scope.prefix.split("::")[-2]
                is_found = owner in re.findall(r"\w+", friend.displayname.partition("(")[2])
                self._function(friend, _Scope(is_private=not is_found))

    def _class(self, cursor: Cursor, outer: _Scope) -> None:
        self.types.add(name := _qualified(cursor))
        scope = _Scope(
            f"{name}::",
            is_class=True,
            is_private=outer.is_private or _is_private(cursor),
            is_final=bool(find(cursor, numbers(Kind.CXX_FINAL_ATTR))),
            is_abstract=cursor.is_abstract_record(),
        )
        methods = list(cursor.type.get_methods())
        is_instance = cursor.specialized_template and not find(cursor, _DECLARATIONS)
        if is_instance:
            self._instantiation(cursor, methods, scope)
        else:
            self.collect(cursor, scope)
            for method in methods:  # a defaulted <=> declares one, which has no cursor in the class
                if method.spelling == "operator==":
                    self._function(method, scope)
        if not any(m.kind == Kind.DESTRUCTOR and _is_out_of_line(m) for m in methods):
            self._destroyed += [field.type for field in cursor.type.get_fields()]
        if virtual := [method for method in methods if method.is_virtual_method()]:
            # Only a class with a key function has its tables in one place.
            has_key = any(_is_out_of_line(m) and not m.is_pure_virtual_method() for m in virtual)
            self._tables(cursor, methods, optional=scope.is_private or not has_key)

    def _instantiation(self, cursor: Cursor, methods: list[Cursor], scope: _Scope) -> None:
        """An explicit one, of whose members libclang shows only the methods."""
        for method in methods:
            self._function(method, scope, at=cursor)
        if not any(map(_is_out_of_line, methods)) or not (prefix := _mangled_prefix(methods)):
            return
        template = cursor.specialized_template
        for member in find(template.get_definition() or template, numbers(Kind.VAR_DECL)):
            # A standard type may put an ABI tag into the name.
            if "std::" not in member.type.get_canonical().spelling:
                symbol = f"_ZN{prefix}{_source_name(member)}E"
                has_value = member.is_definition() or libclang.has_initializer(member)
                optional = scope.is_private or _is_private(member) or has_value
                self._add(cursor, scope.prefix + member.spelling, symbol, "variable", optional)

    def _tables(self, cursor: Cursor, methods: list[Cursor], *, optional: bool) -> None:
        if prefix := _mangled_prefix(methods):
            name = _qualified(cursor)
            encoding = f"N{prefix}E" if "::" in name.removeprefix("std::") else prefix
            self._add(cursor, name, f"_ZTV{encoding}", "table", optional)
            self._add(cursor, name, f"_ZTI{encoding}", "table", optional or not self._has_rtti)
            self._add(cursor, name, f"_ZTS{encoding}", "table", optional=True)

    def _variable(self, cursor: Cursor, scope: _Scope) -> None:
        self._inline_code.append(cursor)
        symbol = cursor.mangled_name
        inline = cursor.get_definition() is not None or libclang.has_initializer(cursor)
        if is_private := scope.is_private or _is_private(cursor):
            self._private.setdefault(cursor.get_usr(), []).append(symbol)
        self._add(cursor, _name(cursor, scope), symbol, "variable", is_private, inline=inline)

    def _function(self, cursor: Cursor, scope: _Scope, at: Cursor = None) -> None:
        if cursor.availability.name == "NOT_AVAILABLE":  # deleted
            return
        self._inline_code.append(cursor)  # a default argument is inline code too
        is_method = cursor.kind.value in _METHODS
        is_private = scope.is_private or (is_method and _is_private(cursor))
        if is_method and cursor.is_virtual_method() and not (scope.is_private or scope.is_final):
            is_private = False  # the vtable of a derived class refers to it
        name, inline = _name(cursor, scope), not _is_out_of_line(cursor)
        for symbol, is_needed in _variants(cursor, scope):
            if is_needed and is_private:
                is_destructor = cursor.kind == Kind.DESTRUCTOR
                usr = (cursor.semantic_parent if is_destructor else cursor).get_usr()
                self._private.setdefault(usr, []).append(symbol)
            optional = is_private or not is_needed
            self._add(cursor, name, symbol, "function", optional, inline=inline, at=at)

    def _add(
        self,
        cursor: Cursor,
        name: str,
        symbol: str,
        kind: Literal["function", "variable", "table"],
        optional: bool,
        *,
        inline: bool = False,
        at: Cursor = None,
    ) -> None:
        place = cursor if at is None else at
        real, visibility = self._real_path(place), libclang.visibility(cursor)
        new = Declaration(
            name,
            symbol,
            kind,
            self._own.get(real, real),
            place.location.line,
            hidden=visibility == libclang.HIDDEN,
            inline=inline,
            optional=optional,
            unmarked=self._hides and visibility == libclang.PROTECTED and not _is_marked(cursor),
        )
        old = self._found.get(symbol, new)
        self._found[symbol] = old._replace(
            hidden=new.hidden,
            inline=old.inline or inline,
            optional=old.optional and optional,
            unmarked=new.unmarked,
        )

    def _used(self) -> Iterator[str]:
        """The USR of all that inline code refers to. A class stands for its destructor."""
        destroyed = list(self._destroyed)
        for code in self._inline_code:
            for use in find(code, _USES, deep=True):
                if use.kind == Kind.OVERLOADED_DECL_REF:
                    yield from (candidate.get_usr() for candidate in libclang.overloads(use))
                elif use.kind == Kind.CXX_DELETE_EXPR:
                    destroyed += [e.type.get_canonical().get_pointee() for e in use.get_children()]
                elif (target := use.referenced) is not None:
                    yield target.get_usr()
                    destroyed += [use.type] if target.kind == Kind.CONSTRUCTOR else []
        for each in destroyed:
            if (declaration := each.get_canonical().get_declaration()) is not None:
                yield declaration.get_usr()


def _variants(function: Cursor, scope: _Scope) -> Iterator[tuple[str, bool]]:
    """Each symbol of a function, and whether its callers or derived classes can need that one."""
    if function.kind == Kind.FUNCTION_DECL:
        yield function.mangled_name, True
        return
    complete, *others = libclang.manglings(function)
    if function.kind in (Kind.CONSTRUCTOR, Kind.DESTRUCTOR):
        yield complete, not scope.is_abstract
        for symbol in others:  # they differ in one digit, which is 2 for a base class's
            digit = next((a for a, b in zip(symbol, complete, strict=False) if a != b), "")
            yield symbol, not (scope.is_final if digit == "2" else scope.is_abstract)
    else:
        has_body = not function.is_pure_virtual_method()
        yield complete, has_body
        yield from ((thunk, has_body and not scope.is_final) for thunk in others)


def _is_out_of_line(function: Cursor) -> bool:
    return not function.is_function_inlined() and function.get_definition() is None


def _is_private(member: Cursor) -> bool:
    return bool(member.access_specifier.name == "PRIVATE")


def _scopes(cursor: Cursor) -> Iterator[Cursor]:
    """The declaration and those around it, from the inside out."""
    while cursor is not None and cursor.kind != Kind.TRANSLATION_UNIT:
        if cursor.kind != Kind.LINKAGE_SPEC:
            yield cursor
        cursor = cursor.semantic_parent


def _is_dependent(cursor: Cursor) -> bool:
    """Whether it defines a member of a class template outside the class, and so has no symbol."""
    return any(scope.kind.value in _TEMPLATES for scope in _scopes(cursor))


def _is_marked(cursor: Cursor) -> bool:
    return any(find(scope, numbers(Kind.VISIBILITY_ATTR)) for scope in _scopes(cursor))


def _plain(cursor: Cursor) -> str:
    """Its own name with no template arguments. Every operator is just ``operator``."""
    return re.sub(r"(?<=^operator)\b.*|<.*", "", cursor.spelling)


def _qualified(cursor: Cursor) -> str:
    return "::".join(reversed([_plain(scope) for scope in _scopes(cursor)]))


def _name(cursor: Cursor, scope: _Scope) -> str:
    return scope.prefix + _plain(cursor) if scope.is_class else _qualified(cursor)


def _source_name(cursor: Cursor) -> str:
    return f"{len(cursor.spelling.encode())}{cursor.spelling}"


def _mangled_prefix(methods: list[Cursor]) -> str | None:
    """How their class is mangled, which libclang tells only as part of a method's name."""
    for method in methods:
        special = {Kind.CONSTRUCTOR: "C1", Kind.DESTRUCTOR: "D1"}.get(method.kind)
        own = re.escape(special or _source_name(method))
        parts = re.split(rf"{own}(?=E|B\d)", method.mangled_name)
        if len(parts) == 2:
            return re.sub(r"^_ZNV?K?[RO]?", "", parts[0])
    return None
