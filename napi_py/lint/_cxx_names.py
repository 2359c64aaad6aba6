"""Take demangled names apart, and tell those that C++ headers imply but cannot enumerate."""

import re
from functools import cached_property
from typing import NamedTuple

from napi_py._cheader import Headers

# What the compiler makes on behalf of the name that follows. In a glob, ? stands for the spaces.
_SPECIAL = re.compile(
    r"(?:(?:construction.)?vtable|VTT|typeinfo(?:.name)?|guard.variable|reference.temporary.#\d+"
    r"|TLS.\w+.function|thread-local.\w+.routine).for.|[\w -]+.thunk.to."
)
_TABLES = ("vtable", "construction", "VTT", "typeinfo")
_ARGUMENTS, _PARAMETERS = "\x01", "\x02"
_NAME = re.compile(r"((?:[\w$~\x01]|::)++)(?<!decltype)\x02|((?:[\w$~\x01]|::)++)$")
_RETURNED_POINTER = re.compile(r"^[^()]* \([*&]+(?=\w)")  # void (*f<int>(int))()
_INHERITED_CONSTRUCTOR = re.compile(r"_ZN.*CI[12][NS\d]")
_STANDARD = ("std::", "__gnu_cxx::", "__cxxabiv1::", "__pstl::")
_PLACEMENT = re.compile(r"operator (new|delete)(\[\])?\((void\*|unsigned \w+), void\*\)")
_MADE_BY_COMPILER = re.compile(
    r"_Z(?:T[ISTChvcHW]|G|Z|N?K?S[tabsiod])|typeinfo|VTT|thunk|guard|std::"
)


class Name(NamedTuple):
    special: str  # as "vtable for "
    plain: str  # as a declaration's name is spelt
    is_instance: bool  # of a template
    is_local: bool  # declared inside the function that `plain` names

    @property
    def scope(self) -> str:
        return self.plain.rpartition("::")[0]

    @property
    def identifier(self) -> str:
        return self.plain.rpartition("::")[2].removeprefix("~")


def take_apart(text: str) -> Name:
    special = match[0] if (match := _SPECIAL.match(text)) else ""
    flat = re.sub(r"\[abi:\w+\]|-in-.*", "", text.removeprefix(special))
    flat = _RETURNED_POINTER.sub("", flat)
    flat = _collapse(flat, r"\([^()]*+\)", _PARAMETERS)
    flat = re.sub(
        r"\boperator\b(\x02(?=\x02| ?<))?[^\x02]*",
        lambda match: "operator" + _ARGUMENTS * bool(re.search(r"<.*\w.*>$", match[0])),
        flat,
    )
    flat = _collapse(flat, r"<[^<>]*+>", _ARGUMENTS)
    if not (match := _NAME.search(flat)):
        return Name(special, "", is_instance=False, is_local=False)
    name = match[1] or match[2]
    return Name(
        special, name.replace(_ARGUMENTS, ""), _ARGUMENTS in name, "::" in flat[match.end() :]
    )


def _collapse(text: str, innermost: str, mark: str) -> str:
    count = 1
    while count:
        text, count = re.subn(innermost, mark, text)
    return text


class Implied:
    """The symbols that a compiler may make of the headers, beyond those that they declare."""

    def __init__(self, headers: Headers) -> None:
        self._headers = headers

    @cached_property
    def _names(self) -> set[str]:
        return {d.name for d in self._headers.declarations if d.kind != "table"}

    @cached_property
    def _inline(self) -> set[str]:
        return {d.name for d in self._headers.declarations if d.inline}

    @cached_property
    def _has_cxx_interface(self) -> bool:
        """A C library has none, even with a C++ wrapper that is all inline."""
        return any(d.required and d.symbol.startswith("_Z") for d in self._headers.declarations)

    def is_standard(self, text: str) -> bool:
        """Whether it is the standard library's code, which a C++ interface may bring along."""
        name = take_apart(text)
        is_compound_type = name.special.startswith("typeinfo") and text.endswith(("*", ")"))
        return self._has_cxx_interface and bool(
            name.plain.startswith(_STANDARD) or is_compound_type or _PLACEMENT.fullmatch(text)
        )

    def __contains__(self, text: str) -> bool:
        if not self._headers.cxx_files:
            return False
        name, types = take_apart(text), self._headers.types
        parts = name.plain.split("::")
        scopes = {"::".join(parts[:end]) for end in range(1, len(parts) + 1)}
        if not self._headers.private_types.isdisjoint(scopes):
            return True
        # A class template's friend has template arguments only among its parameters.
        candidates = scopes if name.is_instance else {name.plain}
        if "<" in text and not self._headers.templates.isdisjoint(candidates):
            return True
        if name.is_local:
            is_own = name.plain in self._inline
        elif name.special.startswith(_TABLES):
            is_own = name.plain in types
        elif name.special and name.plain in self._names:
            is_own = True
        else:
            is_own = name.scope in types and _may_be_implicit(name, text)
        return is_own or self.is_standard(text)

    def has_symbol(self, symbol: str, text: str) -> bool:
        """An inherited constructor reads like any method, and only its mangled name tells."""
        if _INHERITED_CONSTRUCTOR.match(symbol) and take_apart(text).scope in self._headers.types:
            return True
        return text in self

    def may_match(self, glob: str) -> bool:
        """Whether a glob that matches nothing declared could match something implied."""
        if not self._headers.cxx_files:
            return False
        stem, words = glob.strip("*?"), re.findall(r"\w+", glob)
        for template in self._headers.templates:
            last = template.rpartition("::")[2]
            if template.startswith(stem) or f"{len(last)}{last}" in glob:
                return True
            if last in words and template in glob:
                return True
        name = take_apart(stem)
        if name.special and name.plain:
            return any(known.startswith(name.plain) for known in self._headers.types | self._names)
        return bool(_MADE_BY_COMPILER.search(glob))


def _may_be_implicit(name: Name, text: str) -> bool:
    """Whether it is a member that the compiler declares by itself."""
    owner = name.scope.rpartition("::")[2]
    takes_own = text.endswith(tuple(f"({name.scope}{kind})" for kind in (" const&", "&", "&&")))
    if name.identifier == owner:
        return takes_own or text.endswith("()")
    return takes_own and "::operator=(" in text
