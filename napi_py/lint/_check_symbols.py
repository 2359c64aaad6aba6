"""Whether what is declared, what is listed and what is defined are the same names."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from napi_py._cheader import Declaration, Headers
from napi_py.lint._check_library import LINKER_SYMBOLS, unclaimed
from napi_py.lint._check_script import where
from napi_py.lint._demangle import is_mangled
from napi_py.lint._findings import Code, Finding, place
from napi_py.lint._inputs import Inputs
from napi_py.lint._matching import Names
from napi_py.lint._renaming import find_renaming
from napi_py.lint._script import Entry
from napi_py.lint._settings import NameList
from napi_py.lint._suggest import Suggester

_ADD_MACRO = "give its definition default visibility (is the export macro missing?) and relink"


def check_symbols(inputs: Inputs) -> Iterator[Finding]:
    checker = _Checker(inputs)
    findings = [*checker.entries(), *checker.declarations(), *checker.exports()]
    listed = [entry for entry in inputs.exact_matches if entry.is_global]
    if renaming := find_renaming(len(listed), checker.unmatched, checker.unlisted):
        summary, covered = renaming
        findings = [summary, *(finding for finding in findings if finding.symbol not in covered)]
    yield from findings
    if inputs.headers:
        yield from _unread_cxx(inputs, inputs.headers)


def is_c_name(entry: Entry) -> bool:
    """Whether C headers could declare what the entry matches."""
    return entry.language == "C" and not is_mangled(entry.pattern)


class _Checker:
    def __init__(self, inputs: Inputs) -> None:
        self._inputs, self._library = inputs, inputs.library
        self._reported: set[str] = set()  # at their entries, so not again at their declarations
        self._unstable = NameList(inputs.settings.unstable_nodes)
        self._suggest_unlisted = Suggester(self._unlisted_texts())

    @cached_property
    def unlisted(self) -> list[str]:
        """Known names that no entry exports."""
        claims = self._inputs.claims
        return [n for n in self._inputs.known.names if n not in claims or not claims[n].is_global]

    @cached_property
    def unmatched(self) -> list[Entry]:
        """Exact global entries that match no known name."""
        matches = self._inputs.exact_matches
        return [entry for entry, names in matches.items() if entry.is_global and not names]

    def _unlisted_texts(self) -> Iterator[str]:
        """What a dead entry may have meant, mangled and not."""
        claims = self._inputs.claims
        by_glob = (n for n in self._inputs.exports if n in claims and claims[n].is_glob)
        names = [*self.unlisted, *filter(is_mangled, by_glob)]
        yield from names
        yield from self._inputs.texts(names)

    @cached_property
    def _public(self) -> Names:
        return self._inputs.names([*self._inputs.exports, *self._inputs.declared])

    @cached_property
    def _cxx_words(self) -> frozenset[str]:
        headers = self._inputs.headers
        return frozenset().union(*(headers.words[f] for f in headers.cxx_files) if headers else ())

    def entries(self) -> Iterator[Finding]:
        inputs = self._inputs
        if not inputs.script or not (inputs.library or inputs.headers):
            return
        for entry, names in inputs.exact_matches.items():
            if entry.is_global:
                yield from self._global_name(entry, names)
            elif not names and self._library and not self._library.is_stripped:
                yield entry.finding(
                    Code.NOT_DEFINED,
                    f"'{entry.pattern}' is listed as local, but not defined; lld may refuse that",
                    "remove the entry, or make it a glob",
                    self._suggest_unlisted.closest(entry.pattern),
                )
        at_work = {inputs.claims.get(name) for name in self._public.names}
        for entry in inputs.script.entries:
            is_idle = entry.is_glob and entry not in at_work and entry not in inputs.script.repeats
            if is_idle and entry.is_global and not entry.is_catch_all:
                yield from self._idle_glob(entry)

    def _global_name(self, entry: Entry, names: list[str]) -> Iterator[Finding]:
        inputs = self._inputs
        if any(name in inputs.exports for name in names):
            return
        if names and not inputs.claims[names[0]].is_global:
            if (winner := inputs.claims[names[0]]).selector != entry.selector:
                message = f"'{entry.pattern}' has no effect: {where(winner)} hides it"
                yield entry.finding(Code.SHADOWED_ENTRY, message, "remove one of them")
            return
        self._reported.update(names)
        declaration = inputs.declared.get(entry.pattern)
        hint = None if names else self._hint(entry)
        if declaration and declaration.hidden:
            yield entry.finding(
                Code.HIDDEN_SYMBOL,
                f"'{entry.pattern}' is listed, but {place(declaration.file, declaration.line)} "
                "declares it hidden, and no map can export that",
                "declare it with default visibility, or remove the entry",
            )
        elif self._library:
            subject = f"'{entry.pattern}' is {'declared and ' if declaration else ''}listed"
            yield entry.finding(*self._absence(subject, names), hint)
        elif not declaration and self._needs_header(entry) and entry.pattern not in self._cxx_words:
            message = f"'{entry.pattern}' is listed, but no header declares it"
            remedy = self._undeclared_remedy(entry.pattern, "remove the entry")
            yield entry.finding(Code.NOT_DECLARED, message, remedy, hint)

    def _needs_header(self, entry: Entry) -> bool:
        return is_c_name(entry) and not self._is_unstable(entry.node.name)

    def _is_unstable(self, version: str) -> bool:
        return bool(version) and version in self._unstable

    def _hint(self, entry: Entry) -> str | None:
        if entry.language != "C" and entry.pattern in self._inputs.known.names:
            return self._inputs.text_of(entry.pattern)
        return self._suggest_unlisted.closest(entry.pattern)

    def _absence(self, subject: str, names: list[str]) -> tuple[Code, str, str]:
        """Why the library does not export something, as far as it can tell."""
        assert self._library
        optional = "or mark it optional if only some builds have it"
        if any(name in self._library.unexported for name in names):
            return Code.HIDDEN_SYMBOL, f"{subject}, but its definition is hidden", _ADD_MACRO
        if not self._library.is_stripped:
            return (
                Code.NOT_DEFINED,
                f"{subject}, but not defined",
                f"define or remove it, {optional}",
            )
        return (
            Code.NOT_EXPORTED,
            f"{subject}, but not exported: it is undefined or hidden (the library is stripped)",
            f"define it with default visibility or remove it, {optional}",
        )

    def _idle_glob(self, entry: Entry) -> Iterator[Finding]:
        if not (self._library or self._needs_header(entry)) or self._public.matching(entry):
            return
        message, remedy = f"'{entry.pattern}' matches nothing", "correct it or remove it"
        hint = None
        if not self._library:
            if self._inputs.names(self._cxx_words).matching(entry):
                return
            message += " that the headers declare"
        elif self._library.is_stripped:
            message += " that is exported"
        elif self._inputs.known.matching(entry):
            message, remedy = f"'{entry.pattern}' matches only hidden symbols", _ADD_MACRO
        elif entry.language == "C++":
            # A function template's text starts with its return type.
            wider = f"*?{entry.pattern}"
            hint = wider if self._inputs.known.index("C++").matching(wider)[0] else None
        yield entry.finding(Code.DEAD_GLOB, message, remedy, hint)

    def declarations(self) -> Iterator[Finding]:
        suggester = Suggester(entry.pattern for entry in self.unmatched)
        for name, declaration in self._inputs.declared.items():
            if not (declaration.hidden or declaration.inline or name in self._reported):
                yield from self._declaration(declaration, suggester)

    def _declaration(self, declaration: Declaration, suggester: Suggester) -> Iterator[Finding]:
        inputs, library, name = self._inputs, self._library, declaration.symbol
        entry, at = inputs.claims.get(name), (declaration.file, declaration.line, name)
        may_be_defined = not library or library.is_stripped or name in library.unexported
        if name in inputs.exports:
            if not any(inputs.exports[name].values()):
                message = f"'{name}' is declared, but has no default version to link against"
                yield Finding(Code.NOT_EXPORTED, *at, message, "give one version @@ in .symver")
        elif entry and not entry.is_global and may_be_defined:
            message = f"'{name}' is declared, but '{entry.pattern}' at {where(entry)} hides it"
            remedy = "list it as global, or take it out of the public headers"
            if misspelt := suggester.closest(name):
                remedy = f"correct the entry '{misspelt}' if it means this, or else {remedy}"
            yield Finding(Code.NOT_LISTED, *at, message, remedy)
        elif library:
            code, message, remedy = self._absence(f"'{name}' is declared", [name])
            yield Finding(code, *at, message, remedy)
        elif inputs.script and not entry:
            yield from unclaimed(inputs, name)

    def exports(self) -> Iterator[Finding]:
        inputs = self._inputs
        if not (inputs.headers and self._library):
            return
        suggester = Suggester(name for name in inputs.declared if name not in inputs.exports)
        for name, versions in inputs.exports.items():
            if name in inputs.declared and not inputs.declared[name].hidden:
                continue
            if is_mangled(name) or name in LINKER_SYMBOLS or name in self._cxx_words:
                continue
            if not any(versions.values()):  # kept only for old programs
                continue
            if all(map(self._is_unstable, versions)):
                continue
            message = f"'{name}' is exported, but no header declares it" + (
                " visible" if name in inputs.declared else ""
            )
            remedy, hint = self._undeclared_remedy(name, "hide it"), suggester.closest(name)
            if not (entry := inputs.claims.get(name)):
                yield Finding(
                    Code.NOT_DECLARED, self._library.file, None, name, message, remedy, hint
                )
            elif entry.is_global:
                message += f"; '{entry.pattern}' lets it out" if entry.is_glob else ""
                yield replace(entry.finding(Code.NOT_DECLARED, message, remedy, hint), symbol=name)

    def _undeclared_remedy(self, name: str, removal: str) -> str:
        assert self._inputs.headers
        if file := self._inputs.foreign_words.get(name):
            return f"{file} names it: pass that file with --header if it is the library's own"
        for file, words in self._inputs.headers.words.items():
            if name in words and name not in self._inputs.declared:
                return f"{file} names it: add the -D that declares it, or {removal}"
        return f"{removal}, declare it, or allow it if it is private on purpose"


def _unread_cxx(inputs: Inputs, headers: Headers) -> Iterator[Finding]:
    remedy = "C++ names are compared between map and library only"
    if headers.cxx_files:
        file, *others = headers.cxx_files
        message = "this C++ header was not read"
        if others:
            message += f", nor {', '.join(os.path.basename(other) for other in others)}"
        yield Finding(Code.NOT_CHECKED, file, None, None, message, remedy, severity="note")
    entries = inputs.script.entries if inputs.script else []
    entry = next((e for e in entries if e.is_global and not is_c_name(e)), None)
    message = "C++ names were not checked against the headers"
    if entry:
        yield replace(entry.finding(Code.NOT_CHECKED, message, remedy), severity="note")
    elif inputs.library and (name := next(filter(is_mangled, inputs.exports), None)):
        file = inputs.library.file
        yield Finding(Code.NOT_CHECKED, file, None, name, message, remedy, severity="note")
