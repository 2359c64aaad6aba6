"""The inputs of one run, read once, and what several checks need to know about them."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from napi_py._cheader import Declaration, HeaderError, Headers, read_headers
from napi_py.lint._cxx_names import Implied, take_apart
from napi_py.lint._demangle import Demangler, is_mangled
from napi_py.lint._elf import Library, is_library, read_library
from napi_py.lint._findings import InputError
from napi_py.lint._matching import Matcher, Names
from napi_py.lint._parser import read_script
from napi_py.lint._script import Entry, Script
from napi_py.lint._settings import NameList, Settings

_CxxChoice = Literal["plain", "mixed", "all"]
_NEVER_COMPILED = re.compile(r"^[ \t]*#[ \t]*if[ \t]+0\b.*?^[ \t]*#[ \t]*e(?:ndif|l)", re.M | re.S)
_DIRECTIVE_OR_STRING = re.compile(r'^[ \t]*#(?:\\\r?\n|.)*|"(?:[^"\\\n]|\\.)*+"', re.M)


@dataclass
class Inputs:
    settings: Settings
    script: Script | None
    headers: Headers | None
    library: Library | None
    baseline: Script | Library | None
    baseline_headers: Headers | None
    demangler: Demangler

    @cached_property
    def matcher(self) -> Matcher | None:
        return Matcher(self.script, self.demangler) if self.script else None

    @cached_property
    def declared(self) -> dict[str, Declaration]:
        return {d.symbol: d for d in self.headers.declarations} if self.headers else {}

    @cached_property
    def exports(self) -> dict[str, dict[str, bool]]:
        return self.library.exports if self.library else {}

    @cached_property
    def unexported(self) -> set[str]:
        return self.library.unexported if self.library else set()

    @cached_property
    def known(self) -> Names:
        """Every name that is declared or defined."""
        defined = (name.partition("@")[0] for name in self.unexported)
        return self.names([*self.exports, *self.declared, *defined])

    @cached_property
    def claims(self) -> dict[str, Entry]:
        return self.known.claims(self.matcher.ranked) if self.matcher else {}

    def is_listed(self, name: str) -> bool:
        return name in self.claims and self.claims[name].is_global

    def is_required(self, declaration: Declaration) -> bool:
        """A library that was built without RTTI has no typeinfo to export."""
        if self.library and not self.library.has_rtti and declaration.symbol.startswith("_ZTI"):
            return False
        return declaration.required

    @cached_property
    def unlisted(self) -> list[str]:
        """Known names that no entry exports."""
        claims = self.claims
        return [n for n in self.known.names if n not in claims or not claims[n].is_global]

    @cached_property
    def exact_matches(self) -> dict[Entry, list[str]]:
        """For each exact entry, the known names that it matches."""
        if not self.script:
            return {}
        return {
            entry: self.known.matching(entry)
            for entry in self.script.entries
            if not entry.is_glob and entry not in self.script.repeats
        }

    @cached_property
    def foreign_words(self) -> dict[str, str]:
        """Identifiers in included files that are not the library's own, each with its file."""
        texts = self.headers.foreign_text if self.headers else {}
        return {word: file for file, text in texts.items() for word in re.findall(r"\w+", text)}

    @cached_property
    def skipped_words(self) -> dict[str, str]:
        """Identifiers in code that other macros would have compiled, each with its file."""
        if not self.headers:
            return {}
        words = {
            word: file
            for file, text in self.headers.skipped_text.items()
            for word in re.findall(
                r"\w+", _DIRECTIVE_OR_STRING.sub("", _NEVER_COMPILED.sub("#", text))
            )
        }
        read = set(re.findall(r"\w+", self.headers.preprocessed)) if words else set()
        return {word: file for word, file in words.items() if word not in read}

    def skipped_in(self, text: str) -> str | None:
        """The header that may declare this name, demangled, under another ``#if``."""
        name = take_apart(text)
        file = self.skipped_words.get(name.identifier)
        owner = name.scope.rpartition("::")[2]
        if file and owner and self.headers and owner not in self.headers.words[file]:
            return None
        return file

    @cached_property
    def implied(self) -> Implied:
        return Implied(self.headers or Headers(()))

    def is_implied(self, name: str) -> bool:
        return is_mangled(name) and self.implied.has_symbol(name, self.text_of(name))

    @cached_property
    def released_nodes(self) -> set[str]:
        """The baseline's versions, less those that promise nothing."""
        versions = self.baseline.versions if self.baseline else ()
        return {version for version in versions if not self.is_unstable(version)}

    @cached_property
    def released_parents(self) -> dict[str, set[str]]:
        parents = parents_in(self.baseline) if self.baseline else {}
        return {version: parents[version] for version in self.released_nodes & parents.keys()}

    @cached_property
    def _unstable(self) -> NameList:
        return NameList(self.settings.unstable_nodes)

    def is_unstable(self, version: str) -> bool:
        return bool(version) and version in self._unstable

    def names(self, names: Iterable[str]) -> Names:
        return Names(names, self.demangler, self.settings.linker)

    def texts(self, names: Iterable[str]) -> list[str]:
        return self.demangler.texts(names, "C++", self.settings.linker)

    def show(self, name: str) -> str:
        """A symbol's name for a message: demangled and quoted."""
        return f"'{self.text_of(name)}'"

    def text_of(self, name: str) -> str:
        if not is_mangled(name):
            return name
        return self._known_texts.get(name) or self.texts([name])[0]

    @cached_property
    def _known_texts(self) -> dict[str, str]:
        """One batch, since each costs a process."""
        names = [*self.known.names]
        for source in (self.script, self.baseline):
            if isinstance(source, Script):
                names += [entry.pattern for entry in source.entries]
            elif source:
                names += source.exports
        return dict(zip(names, self.texts(names), strict=True))


def read_inputs(settings: Settings) -> Inputs:
    if not (settings.maps or settings.headers or settings.library):
        raise InputError("nothing to check: name a map, a --header or a --library")
    if settings.baseline and not (settings.maps or settings.library):
        raise InputError("a baseline needs a map or a library to be compared with")
    script = read_script(settings.maps, settings.linker) if settings.maps else None
    library = read_library(os.fspath(settings.library)) if settings.library else None
    baseline = _read_baseline(os.fspath(settings.baseline), settings) if settings.baseline else None
    if settings.baseline_headers and not (isinstance(baseline, Script) and settings.headers):
        raise InputError("--baseline-header needs a map as --baseline, and --header")
    cxx = _cxx_choice(settings, script, library)
    headers = _read_headers(settings, cxx, released=False) if settings.headers else None
    old_headers = _read_headers(settings, cxx, released=True) if settings.baseline_headers else None
    return Inputs(settings, script, headers, library, baseline, old_headers, Demangler())


def parents_in(source: Script | Library) -> dict[str, set[str]]:
    """The parents of each version, or nothing if they are not recorded."""
    if isinstance(source, Script):
        return {name: set(node.parents) for name, node in source.versions.items()}
    versions = source.versions if source.records_parents else {}
    return {name: set(parents) for name, parents in versions.items()}


def is_c_name(entry: Entry) -> bool:
    """Whether C headers could declare what the entry matches."""
    return entry.language == "C" and not is_mangled(entry.pattern)


def _cxx_choice(settings: Settings, script: Script | None, library: Library | None) -> _CxxChoice:
    """The C++ parts of C headers are read only if the map or the library has C++ names."""
    if settings.language == "c++":
        return "all"
    is_listed = script and any(e.is_global and not is_c_name(e) for e in script.entries)
    return "mixed" if is_listed or (library and any(map(is_mangled, library.exports))) else "plain"


def _read_headers(settings: Settings, cxx: _CxxChoice, *, released: bool) -> Headers:
    paths = settings.baseline_headers if released else settings.headers
    try:
        headers = read_headers(
            paths,
            include_dirs=settings.include_dirs,
            defines=settings.defines,
            exclude=settings.exclude_headers,
            compiler=settings.compiler,
            flags=settings.cflags,
            compile_commands=settings.compile_commands,
            library=settings.library,
            cxx=cxx,
            is_copy=released,
        )
    except HeaderError as error:
        raise InputError(error.message, error.file, error.line) from None
    if not (headers.declarations or headers.templates):
        message = (
            "the headers declare no function or variable; name the files or the directory that "
            "they include too, or add a missing -D"
        )
        raise InputError(message, os.fspath(paths[0]))
    return headers


def _read_baseline(file: str, settings: Settings) -> Script | Library:
    return read_library(file) if is_library(file) else read_script([file], settings.linker)
