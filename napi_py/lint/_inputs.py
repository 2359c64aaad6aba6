"""The inputs of one run, read once, and what several checks need to know about them."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from napi_py._cheader import Declaration, HeaderError, Headers, read_headers
from napi_py.lint._demangle import Demangler, is_mangled
from napi_py.lint._elf import Library, is_library, read_library
from napi_py.lint._findings import InputError
from napi_py.lint._matching import Matcher, Names
from napi_py.lint._parser import read_script
from napi_py.lint._script import Entry, Script
from napi_py.lint._settings import NameList, Settings


@dataclass
class Inputs:
    settings: Settings
    script: Script | None
    headers: Headers | None
    library: Library | None
    baseline: Script | Library | None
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
    def released_nodes(self) -> set[str]:
        """The baseline's versions, less those that promise nothing."""
        unstable = NameList(self.settings.unstable_nodes)
        versions = self.baseline.versions if self.baseline else ()
        return {version for version in versions if version not in unstable}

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
    return Inputs(
        settings,
        read_script(settings.maps, settings.linker) if settings.maps else None,
        _read_headers(settings) if settings.headers else None,
        read_library(os.fspath(settings.library)) if settings.library else None,
        _read_baseline(os.fspath(settings.baseline), settings) if settings.baseline else None,
        Demangler(),
    )


def _read_headers(settings: Settings) -> Headers:
    try:
        headers = read_headers(
            settings.headers,
            include_dirs=settings.include_dirs,
            defines=settings.defines,
            exclude=settings.exclude_headers,
            compiler=settings.compiler,
            flags=settings.cflags,
        )
    except HeaderError as error:
        raise InputError(error.message, error.file, error.line) from None
    if not headers.declarations:
        advice = (
            "C++ headers are not read, so check a C++ library without --header"
            if headers.cxx_files
            else "name the files or the directory that they include too, or add a missing -D"
        )
        message = f"the headers declare no C function or variable; {advice}"
        raise InputError(message, os.fspath(settings.headers[0]))
    return headers


def _read_baseline(file: str, settings: Settings) -> Script | Library:
    return read_library(file) if is_library(file) else read_script([file], settings.linker)
