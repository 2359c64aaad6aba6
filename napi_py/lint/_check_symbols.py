"""Whether what is declared, what is listed and what is defined are the same names."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from napi_py._cheader import Declaration
from napi_py.lint._check_classes import incomplete_by_headers
from napi_py.lint._check_library import LINKER_SYMBOLS, unclaimed
from napi_py.lint._check_script import where
from napi_py.lint._cxx_names import take_apart
from napi_py.lint._demangle import respelt
from napi_py.lint._findings import Code, Finding, not_checked, place
from napi_py.lint._inputs import Inputs, is_c_name
from napi_py.lint._matching import Names
from napi_py.lint._near_misses import NearMisses
from napi_py.lint._renaming import find_renaming
from napi_py.lint._script import Entry
from napi_py.lint._suggest import Suggester

_PRIVATE_NODE = re.compile("private|internal", re.I)
_ADD_MACRO = "give its definition default visibility (is the export macro missing?) and relink"


def check_symbols(inputs: Inputs) -> Iterator[Finding]:
    checker = _Checker(inputs)
    findings = [*checker.entries(), *checker.declarations(), *checker.exports()]
    listed = [entry for entry in inputs.exact_matches if entry.is_global]
    if renaming := find_renaming(len(listed), checker.unmatched, inputs.unlisted):
        summary, covered = renaming
        findings = [summary, *(finding for finding in findings if finding.symbol not in covered)]
    yield from findings


class _Checker:
    def __init__(self, inputs: Inputs) -> None:
        self._inputs, self._library = inputs, inputs.library
        self._reported: set[str] = set()  # at their entries, so not again at their declarations
        self._near_misses = NearMisses(inputs)

    @cached_property
    def unmatched(self) -> list[Entry]:
        """Exact global entries that match no known name."""
        matches = self._inputs.exact_matches
        return [entry for entry, names in matches.items() if entry.is_global and not names]

    @cached_property
    def _public(self) -> Names:
        visible = (name for name, d in self._inputs.declared.items() if not d.hidden)
        return self._inputs.names([*self._inputs.exports, *visible])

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
                    self._near_misses.closest(entry),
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
        if not names and self._is_for_other_linker(entry):
            return
        self._reported.update(names)
        declaration = next((inputs.declared[n] for n in names if n in inputs.declared), None)
        hint = None if names else self._near_misses.closest(entry)
        if declaration and (declaration.hidden or (declaration.unmarked and not self._library)):
            yield entry.finding(
                Code.HIDDEN_SYMBOL,
                f"'{entry.pattern}' is listed, but {place(declaration.file, declaration.line)} "
                f"declares it {'hidden' if declaration.hidden else 'with no export macro'}, "
                "and no map can export that",
                "declare it with default visibility, or remove the entry",
            )
        elif self._library:
            subject = f"'{entry.pattern}' is {'declared and ' if declaration else ''}listed"
            yield entry.finding(*self._absence(subject, names), hint)
        elif not declaration and not inputs.is_unstable(entry.node.name):
            text = inputs.text_of(entry.pattern)
            if not is_c_name(entry) and text in inputs.implied:
                yield _only_in_library(entry)
            else:
                message = f"'{entry.pattern}' is listed, but no header declares it"
                remedy = self._undeclared_remedy(text, "remove the entry", entry.node.name)
                finding = entry.finding(Code.NOT_DECLARED, message, remedy, hint)
                yield self._unless_skipped(finding, text)

    def _is_for_other_linker(self, entry: Entry) -> bool:
        """A map for both linkers lists a name twice if they spell it differently."""
        if entry.language != "C++":
            return False
        text = respelt(entry.pattern, self._inputs.settings.linker)
        names = self._inputs.known.index("C++").equal_to(text)
        return bool(names) and all(map(self._inputs.is_listed, names))

    def _unless_skipped(self, finding: Finding, text: str) -> Finding:
        if not (file := self._inputs.skipped_in(text)):
            return finding
        message = f"'{text}' is in {file} under another #if, so its declaration was not read"
        remedy = "check that build too, with its -D"
        return not_checked(finding.file, finding.line, finding.symbol, message, remedy)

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
        inputs = self._inputs
        if not self._library and inputs.is_unstable(entry.node.name):
            return
        if self._public.matching(entry):
            return
        message, remedy = f"'{entry.pattern}' matches nothing", "correct it or remove it"
        hint = None
        if any(name in inputs.declared for name in inputs.known.matching(entry)):
            message = f"'{entry.pattern}' matches only what the headers declare hidden"
        elif not self._library:
            if not is_c_name(entry) and inputs.implied.may_match(entry.pattern):
                yield _only_in_library(entry)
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
        finding = entry.finding(
            Code.DEAD_GLOB, message, remedy, hint or self._near_misses.closest(entry)
        )
        if self._library:
            yield finding
        else:
            skipped = self._skipped.matching(entry) if is_c_name(entry) else []
            yield self._unless_skipped(finding, min(skipped, default=entry.pattern.rstrip(":*")))

    @cached_property
    def _skipped(self) -> Names:
        return self._inputs.names(self._inputs.skipped_words)

    def declarations(self) -> Iterator[Finding]:
        inputs = self._inputs
        suggester = Suggester(entry.pattern for entry in self.unmatched)
        elsewhere = self._reported | incomplete_by_headers(inputs).keys()
        for name, declaration in inputs.declared.items():
            if inputs.is_required(declaration) and name not in elsewhere:
                yield from self._declaration(declaration, suggester)

    def _declaration(self, declaration: Declaration, suggester: Suggester) -> Iterator[Finding]:
        inputs, library, name = self._inputs, self._library, declaration.symbol
        entry, at = inputs.claims.get(name), (declaration.file, declaration.line, name)
        may_be_defined = not library or library.is_stripped or name in library.unexported
        text = inputs.text_of(name)
        if name in inputs.exports:
            if not any(inputs.exports[name].values()):
                message = f"'{text}' is declared, but has no default version to link against"
                yield Finding(Code.NOT_EXPORTED, *at, message, "give one version @@ in .symver")
        elif entry and not entry.is_global and declaration.unmarked:
            message = f"'{text}' has no export macro and the map hides it, so it counts as private"
            yield not_checked(*at, message, "export it if it is public, or else declare it hidden")
        elif entry and not entry.is_global and may_be_defined:
            message = f"'{text}' is declared, but '{entry.pattern}' at {where(entry)} hides it"
            remedy = "list it as global, or take it out of the public headers"
            if misspelt := suggester.closest(text):
                remedy = f"correct the entry '{misspelt}' if it means this, or else {remedy}"
            yield Finding(Code.NOT_LISTED, *at, message, remedy)
        elif library:
            code, message, remedy = self._absence(f"'{text}' is declared", [name])
            yield Finding(code, *at, message, remedy)
        elif inputs.script and declaration.unmarked:
            message = f"the map exports '{text}', but it has no export macro and so is hidden"
            yield Finding(Code.HIDDEN_SYMBOL, *at, message, "declare it with default visibility")
        elif inputs.script and not entry:
            yield from unclaimed(inputs, name)

    def exports(self) -> Iterator[Finding]:
        inputs = self._inputs
        if not (inputs.headers and self._library):
            return
        absent = (n for n, d in inputs.declared.items() if d.required and n not in inputs.exports)
        suggester = Suggester(map(inputs.text_of, absent))
        for name, versions in inputs.exports.items():
            if name in inputs.declared and not inputs.declared[name].hidden:
                continue
            if not any(versions.values()):  # kept only for old programs
                continue
            if name in LINKER_SYMBOLS or all(map(inputs.is_unstable, versions)):
                continue
            if name not in inputs.declared and inputs.is_implied(name):
                continue
            text = inputs.text_of(name)
            message = f"'{text}' is exported, but no header declares it" + (
                " visible" if name in inputs.declared else ""
            )
            remedy = self._undeclared_remedy(text, "hide it", max(versions))
            finding = Finding(Code.NOT_DECLARED, self._library.file, None, name, message, remedy)
            if entry := inputs.claims.get(name):
                if not entry.is_global:
                    continue
                message += f"; '{entry.pattern}' lets it out" if entry.is_glob else ""
                finding = replace(finding, file=entry.node.file, line=entry.line, message=message)
            finding = replace(finding, suggestion=suggester.closest(text))
            yield finding if name in inputs.declared else self._unless_skipped(finding, text)

    def _undeclared_remedy(self, text: str, removal: str, node: str) -> str:
        headers = self._inputs.headers
        assert headers
        if _PRIVATE_NODE.search(node):
            return f"pass --unstable-node {node} if that node needs no header, or {removal}"
        if file := self._inputs.foreign_words.get(text):
            return f"{file} names it: pass that file with --header if it is the library's own"
        if (
            "(" in text
            and take_apart(text).plain in self._inputs.declared
            and not headers.cxx_files
        ):
            return 'define it extern "C", or pass --language c++ if the headers are C++'
        for file, words in headers.words.items():
            if text in words and text not in self._inputs.declared:
                return f"{file} names it: add the -D that declares it, or {removal}"
        return f"{removal}, declare it, or allow it if it is private on purpose"


def _only_in_library(entry: Entry) -> Finding:
    message = f"'{entry.pattern}' is for what the compiler makes, which headers do not list"
    remedy = "pass --library to check that"
    return not_checked(entry.node.file, entry.line, entry.pattern, message, remedy)
