"""Which entry claims a symbol, by each linker's rules."""

from collections.abc import Iterable

from napi_py.lint._demangle import Demangler
from napi_py.lint._glob import GlobIndex, example_of
from napi_py.lint._script import Entry, Language, Linker, Script


class Names:
    """A set of symbol names that entries can be matched against."""

    def __init__(self, names: Iterable[str], demangler: Demangler, linker: Linker) -> None:
        self.names = set(names)
        self._demangler, self._linker = demangler, linker
        self._indexes: dict[Language, GlobIndex] = {}

    def index(self, language: Language) -> GlobIndex:
        if language not in self._indexes:
            names = sorted(self.names)
            texts = self._demangler.texts(names, language, self._linker)
            self._indexes[language] = GlobIndex(names, texts)
        return self._indexes[language]

    def matching(self, entry: Entry) -> list[str]:
        if entry.is_glob:
            return self.index(entry.language).matching(entry.pattern)[0]
        if entry.language == "C":
            return [entry.pattern] if entry.pattern in self.names else []
        return self.index(entry.language).equal_to(entry.pattern)

    def claims(self, ranked: Iterable[Entry]) -> dict[str, Entry]:
        """For each name that any entry matches, the first such entry."""
        claims: dict[str, Entry] = {}
        seen: dict[Language, int] = {"C": 0, "C++": 0, "Java": 0}
        for entry in ranked:
            if entry.is_catch_all:
                return dict.fromkeys(self.names, entry) | claims
            if entry.is_glob:
                index = self.index(entry.language)
                names, seen[entry.language] = index.matching(entry.pattern, seen[entry.language])
            else:
                names = self.matching(entry)
            for name in names:
                claims.setdefault(name, entry)
        return claims


class Matcher:
    """A script's entries in the order in which its linker lets them claim symbols."""

    def __init__(self, script: Script, demangler: Demangler) -> None:
        self.script, self._demangler = script, demangler
        self._position = {node: position for position, node in enumerate(script.nodes)}
        self.ranked = sorted(script.entries, key=self._rank)

    def _rank(self, entry: Entry) -> tuple[int, int, int]:
        position, is_local = self._position[entry.node], not entry.is_global
        is_lld = self.script.linker == "lld"
        if is_lld and not entry.node.name:
            position = -1 - is_local  # lld holds its two lists as nodes before all others
        if not entry.is_glob:
            return 0, position, is_local
        tier = 2 if entry.is_catch_all else 1
        return (tier, -position, is_local) if is_lld else (tier, is_local, -position)

    def names(self, names: Iterable[str]) -> Names:
        return Names(names, self._demangler, self.script.linker)

    def claims(self, names: Iterable[str]) -> dict[str, Entry]:
        """The entry that decides each name. Any other name is exported with no version."""
        return self.names(names).claims(self.ranked)

    def symver_claims(self, symbols: Iterable[str]) -> dict[str, Entry]:
        """The same for symbols written ``name@V`` or ``name@@V``. Any other is kept."""
        by_version: dict[str, list[tuple[str, str]]] = {}
        lld_defaults = []
        for symbol in symbols:
            name, version, is_default = split_symver(symbol)
            by_version.setdefault(version, []).append((symbol, name))
            if is_default and self.script.linker == "lld":
                lld_defaults.append((symbol, name))
        entries: dict[str, list[Entry]] = {version: [] for version in by_version}
        for entry in self.ranked if entries else ():
            if entry.node.name in entries:
                entries[entry.node.name].append(entry)

        claims = {}
        for version, pairs in by_version.items():  # only the version's own node has a say
            if self.script.linker == "ld":
                entries[version].sort(key=lambda entry: not entry.is_global)
            claims.update(self._claims_by_symbol(pairs, entries[version]))
        if lld_defaults:  # only an exact local entry hides these, but from any node
            for symbol, _ in lld_defaults:
                if symbol in claims and not claims[symbol].is_global:
                    del claims[symbol]
            exact_locals = [e for e in self.ranked if not (e.is_global or e.is_glob)]
            claims.update(self._claims_by_symbol(lld_defaults, exact_locals))
        return claims

    def _claims_by_symbol(
        self, pairs: list[tuple[str, str]], ranked: list[Entry]
    ) -> dict[str, Entry]:
        claims = self.names(name for _, name in pairs).claims(ranked)
        return {symbol: claims[name] for symbol, name in pairs if name in claims}

    def droppers(self, symbols: Iterable[str]) -> dict[str, Entry]:
        """Those of the ``.symver`` symbols that are hidden, each with the entry that hides it."""
        return {s: entry for s, entry in self.symver_claims(symbols).items() if not entry.is_global}

    def example(self, entry: Entry) -> str:
        """A name that stands for all that `entry` matches, where no real one is known."""
        text = example_of(entry.pattern) if entry.is_glob else entry.pattern
        return text if entry.language == "C" else self._demangler.invent(text, entry.language)


def split_symver(symbol: str) -> tuple[str, str, bool]:
    """The name, the version, and whether it is the default version."""
    name, _, version = symbol.partition("@")
    return name, version.removeprefix("@"), version.startswith("@")


def join_symver(name: str, version: str, is_default: bool) -> str:
    return f"{name}{'@@' if is_default else '@'}{version}"
