"""Write new entries as the map writes those that it has."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

from napi_py.lint._cxx_names import take_apart
from napi_py.lint._demangle import is_mangled
from napi_py.lint._findings import Code
from napi_py.lint._inputs import Inputs
from napi_py.lint._script import Entry, Script, Selector, other_linker

Style = Literal["mangled", "exact", "member", "class"]  # the last two are A::f* and A::*


def _style(entry: Entry) -> Style:
    if entry.language == "C":
        return "mangled"
    if not entry.is_glob:
        return "exact"
    return "class" if entry.pattern.endswith("::*") else "member"


def _as_glob(text: str) -> str:
    """GNU ld takes few characters outside quotes, and no glob inside them."""
    return re.sub(r"[^A-Za-z0-9_:$]|(?<!:):(?!:)", "?", text)


class Speller:
    """Chooses the entry for each of some names that are to be added to the node `target`."""

    def __init__(self, inputs: Inputs, script: Script, target: str, names: Sequence[str]) -> None:
        self._inputs, self._target, self._names = inputs, target, names
        self._styles = Counter(
            _style(entry)
            for entry in script.entries
            if entry.is_global and (entry.language == "C++" or is_mangled(entry.pattern))
        )
        self._wanted = set(names)
        self._is_safe: dict[str, bool] = {}
        self._listed_classes = {
            d.name.rpartition("::")[0]
            for d in inputs.declared.values()
            if inputs.is_listed(d.symbol)
        }

    def entries(self) -> list[Selector]:
        other = other_linker(self._inputs.settings.linker)
        others = self._inputs.demangler.texts(self._names, "C++", other)
        chosen = {n: self._entry(n, text) for n, text in zip(self._names, others, strict=True)}
        globs = {selector[0] for selector in chosen.values() if selector[1]}
        for glob in sorted(globs, key=lambda glob: (-len(glob), glob)):  # so the widest prevails
            covered = self._inputs.known.index("C++").matching(glob)[0]
            chosen.update({name: (glob, True, "C++") for name in covered if name in chosen})
        return list(dict.fromkeys(chosen.values()))

    def _entry(self, name: str, other_text: str) -> Selector:
        styles, text = self._styles, self._inputs.text_of(name)
        if text == name or styles["mangled"] * 2 > styles.total():
            return name, False, "C"
        if styles["class"] + styles["member"] >= max(styles["exact"], 1):
            for glob in self._globs(name, text):
                if self._takes_no_more(glob):
                    return glob, True, "C++"
        one_linker = Code.LINKER_DIFFERENCE in self._inputs.settings.ignore
        if '"' in text or (text != other_text and not one_linker):
            return name, False, "C"  # the only exact spelling that both linkers share
        return text, False, "C++"

    def _globs(self, name: str, text: str) -> Iterator[str]:
        parts = take_apart(text)
        if parts.is_instance or not parts.plain:
            return
        if self._inputs.declared[name].kind == "table":
            yield _as_glob(text)
            return
        assert self._inputs.headers
        special = _as_glob(parts.special)
        is_new_class = parts.scope in self._inputs.headers.types - self._listed_classes
        if self._styles["class"] and is_new_class:
            yield f"{special}{_as_glob(parts.scope)}::*"
        if parts.identifier != "operator" and self._inputs.declared[name].kind == "function":
            yield f"{special}{_as_glob(parts.plain)}*"

    def _takes_no_more(self, glob: str) -> bool:
        """Whether it neither lets out what is private nor changes a name's version."""
        if glob not in self._is_safe:
            names = self._inputs.known.index("C++").matching(glob)[0]
            self._is_safe[glob] = bool(names) and all(map(self._may_take, names))
        return self._is_safe[glob]

    def _may_take(self, name: str) -> bool:
        inputs, entry = self._inputs, self._inputs.claims.get(name)
        if entry and not entry.is_catch_all:
            return not entry.is_glob or entry.effect == self._target
        if name in inputs.declared:
            declaration = inputs.declared[name]
            return not declaration.required or name in self._wanted
        return inputs.is_implied(name) or "." in name  # as in f.cold, which is never exported
