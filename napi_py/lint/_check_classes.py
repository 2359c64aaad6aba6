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
    if not (library := inputs.library):
        return
    parts = sorted(name for name in library.exports if name.startswith((_VTABLE, _NESTED_NAME)))
    if not parts or not (missing := _unexported_tables(inputs, library, parts)):
        return
    members = {_owner(text): name for text, name in zip(inputs.texts(parts), parts, strict=True)}
    for table in sorted(missing):
        kind, _, owner = table.partition(" for ")
        if owner and owner in members and not owner.startswith(_FOREIGN):
            entry = inputs.claims.get(members[owner])
            yield Finding(
                Code.INCOMPLETE_CLASS,
                entry.node.file if entry else library.file,
                entry.line if entry else None,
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
