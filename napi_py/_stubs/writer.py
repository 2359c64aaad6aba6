"""The text of a ``.pyi`` file."""

from __future__ import annotations

import collections
import keyword
from collections.abc import Iterable, Iterator, Sequence

from . import model
from .model import Alias, Class, Declaration, Dictionary, Function, Parameter, Type, Variable

_HEADER = """\
# Written by `napi-py stubs`. Change its source, and run the command again.
# JavaScript's rules for overrides and overloads are looser than Python's.
# mypy: disable-error-code="override, assignment, overload-overlap, overload-cannot-match"
"""
_PROMISE = """\
_T = {TypeVar}("_T", covariant=True)

@{type_check_only}
class _Promise({Promise}, {Generic}[_T]):
    def result(self, timeout: {float} | None = None) -> _T: ...
    def __await__(self) -> {Generator}[{Any}, None, _T]: ...
"""
_PROMISE_NEEDS = {
    "typing": ["TypeVar", "type_check_only", "Generic", "Any"],
    "napi_py": ["Promise"],
    "builtins": ["float"],
    "collections.abc": ["Generator"],
}


def is_name(text: str) -> bool:
    return text.isidentifier() and not keyword.iskeyword(text)


def _names_in(declarations: Iterable[Declaration]) -> Iterator[str]:
    for each in declarations:
        yield each.name
        if isinstance(each, Class):
            yield from _names_in(each.members)
        elif isinstance(each, Dictionary):
            yield from (item.name for item in each.items)


def _indent(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]


def _docstring(text: str) -> list[str]:
    shown = "".join(c if c.isprintable() or c == "\n" else " " for c in text)
    escaped = shown.replace("\\", "\\\\").replace('"', '\\"')
    closing = '\n"""' if "\n" in text else '"""'
    return f'"""{escaped}{closing}'.split("\n") if text else []


class _Writer:
    def __init__(self, declarations: Sequence[Declaration]) -> None:
        self._taken = set(_names_in(declarations))
        self.imports: dict[str, set[str]] = collections.defaultdict(set)
        self.has_promise = False

    def name(self, name: str, module: str = "typing") -> str:
        """A member called `str` or `Any` would hide the type, which then goes by another name."""
        local = name
        while local in self._taken:
            local = f"_{local}"
        if local != name or module != "builtins":
            self.imports[module].add(name if local == name else f"{name} as {local}")
        return local

    def type(self, type_: Type) -> str:
        arguments = [self.type(each) for each in type_.arguments]
        if type_.name == model.UNION.name:
            return " | ".join(arguments)
        self.has_promise |= type_.name == model.PROMISE.name
        name = self.name(type_.name, type_.module) if type_.module else type_.name
        return f"{name}[{', '.join(arguments)}]" if arguments or not name else name

    def _parameters(self, function: Function, is_method: bool) -> str:
        written, used = ["self"] * is_method, {"self"}
        for parameter in function.parameters:
            name = parameter.name if parameter.name.isidentifier() else "argument"
            while name in used or not is_name(name):
                name += "_"
            used.add(name)
            default = " = ..." if parameter.optional and not parameter.rest else ""
            written.append(f"{'*' * parameter.rest}{name}: {self.type(parameter.type)}{default}")
        positional = sum(not each.rest for each in function.parameters)
        if positional and not function.keywords:
            written.insert(is_method + positional, "/")
        return ", ".join(written)

    def _function(self, function: Function, in_class: bool, overloaded: bool) -> Iterator[str]:
        if overloaded:
            yield f"@{self.name('overload')}"
        if in_class and function.static:
            yield f"@{self.name('staticmethod', 'builtins')}"
        parameters = self._parameters(function, in_class and not function.static)
        head = f"def {function.name}({parameters}) -> {self.type(function.result)}:"
        yield from [head, *_indent(_docstring(function.doc))] if function.doc else [f"{head} ..."]

    def _variable(self, variable: Variable, in_class: bool) -> Iterator[str]:
        name, accepts = variable.name, variable.accepts or variable.type
        if in_class and not variable.static and (variable.readonly or accepts != variable.type):
            yield f"@{self.name('property', 'builtins')}"
            getter = Function(name, [], variable.type, doc=variable.doc)
            yield from self._function(getter, True, False)
            if not variable.readonly:
                yield f"@{name}.setter"
                setter = Function(name, [Parameter("value", accepts)], model.NONE)
                yield from self._function(setter, True, False)
            return
        annotation = variable.type
        if in_class and variable.static:
            annotation = Type("ClassVar", "typing").of(annotation)
        elif variable.readonly:
            annotation = Type("Final", "typing").of(annotation)
        yield f"{name}: {self.type(annotation)}"
        yield from _docstring(variable.doc)

    def _class(self, cls: Class) -> Iterator[str]:
        if not cls.exists:
            yield f"@{self.name('type_check_only')}"
        bases = ", ".join(map(self.type, cls.bases))
        yield f"class {cls.name}({bases}):" if bases else f"class {cls.name}:"
        body = [*_docstring(cls.doc), *self.block(cls.members, in_class=True)]
        is_empty = all(line.startswith("#") for line in body)
        yield from _indent([*body, "..."] if is_empty else body)

    def _dictionary(self, dictionary: Dictionary) -> Iterator[str]:
        optional, base = Type("NotRequired", "typing"), self.name("TypedDict")
        items = {
            item.name: self.type(optional.of(item.type) if item.optional else item.type)
            for item in dictionary.items
        }
        yield f"{dictionary.name} = {base}({dictionary.name!r}, {{"
        yield from _indent(f"{key!r}: {annotation}," for key, annotation in items.items())
        yield "})"

    def _declaration(self, each: Declaration, in_class: bool, overloaded: bool) -> Iterable[str]:
        match each:
            case Function():
                return self._function(each, in_class, overloaded)
            case Variable():
                return self._variable(each, in_class)
            case Class():
                return self._class(each)
            case Dictionary():
                return self._dictionary(each)
            case Alias():
                return [f"{each.name}: {self.name('TypeAlias')} = {self.type(each.type)}"]

    def block(self, declarations: Iterable[Declaration], in_class: bool) -> list[str]:
        by_name: dict[str, list[Declaration]] = collections.defaultdict(list)
        for each in declarations:
            by_name[each.name].append(each)
        lines: list[str] = []
        for name, (first, *others) in by_name.items():
            if not is_name(name):
                lines.append(f"# {name!r} is no Python name: reach it with getattr.")
                continue
            # Python has one namespace, so of other things that share a name the first wins.
            overloads = [
                each
                for each in others
                if isinstance(first, Function)
                and isinstance(each, Function)
                and each.static == first.static
            ]
            apart = [""] * (not in_class and isinstance(first, Class | Dictionary))
            lines += apart if lines[-1:] not in ([], [""]) else []
            for each in [first, *overloads]:
                lines += self._declaration(each, in_class, bool(overloads))
            lines += apart
        return lines


def write(declarations: Sequence[Declaration]) -> str:
    writer = _Writer(declarations)
    parts = ["\n".join(writer.block(declarations, in_class=False))]
    if writer.has_promise:
        names = {n: writer.name(n, module) for module, ns in _PROMISE_NEEDS.items() for n in ns}
        parts.insert(0, _PROMISE.format_map(names))
    imports = [
        f"from {m} import {', '.join(sorted(ns))}" for m, ns in sorted(writer.imports.items())
    ]
    parts = [_HEADER, "\n".join(imports), *parts]
    return "\n\n".join(part.strip("\n") for part in parts if part) + "\n"
