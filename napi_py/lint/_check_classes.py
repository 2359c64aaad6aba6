"""C++ classes whose members are exported without their vtable or typeinfo."""

import re
from collections.abc import Iterator

from napi_py.lint._elf import Library
from napi_py.lint._findings import Code, Finding
from napi_py.lint._inputs import Inputs

_VTABLE, _TYPEINFO, _NESTED_NAME = "_ZTV", "_ZTI", "_ZN"
_MEMBER = re.compile(r"([^()]+)::(?:operator\W[^(]*|[~\w]+(?:\[abi:\w+\])*)(?:\(.*)?")
_FOREIGN = ("std::", "__gnu_cxx::")  # instances of templates, which every user has a copy of


def check_classes(inputs: Inputs) -> Iterator[Finding]:
    yield from incomplete_by_headers(inputs).values()
    if inputs.library:
        # Where the headers define a class, they know better whether its tables are needed.
        declared = {inputs.text_of(d.symbol) for d in inputs.declared.values() if d.kind == "table"}
        yield from (f for f in _by_library(inputs, inputs.library) if f.symbol not in declared)


def incomplete_by_headers(inputs: Inputs) -> dict[str, Finding]:
    """For each table that the map hides while it exports a member of the class, its finding."""
    tables = [d for d in inputs.declared.values() if d.kind == "table" and inputs.is_required(d)]
    tables = [d for d in tables if d.symbol in inputs.claims and not inputs.is_listed(d.symbol)]
    members = (d for d in inputs.declared.values() if tables and d.kind != "table")
    listed = {d.name.rpartition("::")[0] for d in members if inputs.is_listed(d.symbol)}
    return {
        d.symbol: _finding(d.file, d.line, inputs.text_of(d.symbol))
        for d in tables
        if d.name in listed and d.symbol not in inputs.exports
    }


def _by_library(inputs: Inputs, library: Library) -> Iterator[Finding]:
    parts = sorted(name for name in library.exports if name.startswith((_VTABLE, _NESTED_NAME)))
    if not parts or not (missing := _unexported_tables(inputs, library, parts)):
        return
    members = {_owner(text): name for text, name in zip(inputs.texts(parts), parts, strict=True)}
    for table in sorted(missing):
        owner = table.partition(" for ")[2]
        if owner and owner in members and not owner.startswith(_FOREIGN):
            entry = inputs.claims.get(members[owner])
            if not all(map(inputs.is_unstable, library.exports[members[owner]])):
                file, line = (entry.node.file, entry.line) if entry else (library.file, None)
                yield _finding(file, line, table)


def _finding(file: str, line: int | None, table: str) -> Finding:
    kind, _, owner = table.partition(" for ")
    return Finding(
        Code.INCOMPLETE_CLASS,
        file,
        line,
        table,
        f"class {owner} is exported without its {kind}, so users may be unable to "
        "derive from it, cast to it or catch it",
        f'list "{table}" in an extern "C++" block, and give the class default visibility',
    )


def _unexported_tables(inputs: Inputs, library: Library, parts: list[str]) -> set[str]:
    tables = (_VTABLE, _TYPEINFO)
    if not library.is_stripped:
        return set(inputs.texts(name for name in library.unexported if name.startswith(tables)))
    # Only a class with a vtable has a deleting destructor.
    signs = [name for name in parts if name.endswith("D0Ev") or name.startswith(_VTABLE)]
    kinds = ("vtable", "typeinfo") if library.has_rtti else ("vtable",)
    owners = [_owner(text) for text in inputs.texts(signs) if "::~" in text or " for " in text]
    exported = inputs.texts(name for name in library.exports if name.startswith(tables))
    return {f"{kind} for {owner}" for owner in owners for kind in kinds}.difference(exported)


def _owner(text: str) -> str:
    """The class or namespace of a member or vtable, or nothing if it is too intricate to tell."""
    if text.startswith("vtable for "):
        return text.removeprefix("vtable for ")
    return match[1] if (match := _MEMBER.fullmatch(text)) else ""
