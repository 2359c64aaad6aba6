"""Whether the library's exports and versions are what the map would give."""

from collections.abc import Iterator
from dataclasses import replace

from napi_py.lint._check_script import where
from napi_py.lint._elf import Library
from napi_py.lint._findings import Code, Finding
from napi_py.lint._inputs import Inputs
from napi_py.lint._matching import Matcher, join_symver, split_symver
from napi_py.lint._script import Entry, Script, describe_effect

# Some linkers and start-up files export these from every library that does not hide them.
LINKER_SYMBOLS = frozenset(
    [
        "_init",
        "_fini",
        "_edata",
        "_end",
        "__bss_start",
        "__bss_start__",
        "__bss_end__",
        "_bss_end__",
        "__end__",
    ]
)
_RELINK = "relink the library with -Wl,--version-script and this map"


def check_library(inputs: Inputs) -> Iterator[Finding]:
    library, matcher = inputs.library, inputs.matcher
    if library and matcher:
        if matcher.script.versions and not library.versions:
            node = next(iter(matcher.script.versions.values()))
            message = f"{library.file} has no versions at all, so it was linked without this map"
            yield node.finding(Code.LIBRARY_MISMATCH, message, _RELINK)
            return
        yield from _nodes(matcher.script, library)
        yield from _exports(inputs, matcher, library)
        yield from _entries_without_their_version(inputs, library)
        yield from _dropped_versions(matcher, library)
    elif library and library.versions:
        for name, versions in library.exports.items():
            if "" in versions and name not in LINKER_SYMBOLS:
                yield from unclaimed(inputs, name)


def unclaimed(inputs: Inputs, name: str) -> Iterator[Finding]:
    """The finding, if any, for a symbol that is exported because no entry matches it."""
    script, declaration = inputs.script, inputs.declared.get(name)
    if declaration:
        file, line = declaration.file, declaration.line
    else:
        assert inputs.library
        file, line = inputs.library.file, None
    if script is None or script.versions:
        message = f"{inputs.show(name)} is exported with no version, from a versioned library"
        remedy = "list it in a node, hide it with 'local: *;', or allow it if it predates versions"
        yield Finding(Code.UNVERSIONED, file, line, name, message, remedy)
    elif script.lists_exports:
        message = f"{inputs.show(name)} is not listed, and is exported for want of 'local: *;'"
        yield Finding(Code.UNLISTED_EXPORT, file, line, name, message, "list it or hide it")


def _nodes(script: Script, library: Library) -> Iterator[Finding]:
    for name, node in script.versions.items():
        if name not in library.versions:
            message = f"{library.file} has no version {name}"
            yield node.finding(Code.LIBRARY_MISMATCH, message, _RELINK)
        elif library.records_parents and set(node.parents) != set(library.versions[name]):
            parents = " and ".join(library.versions[name]) or "nothing"
            message = f"in {library.file}, {name} inherits from {parents}"
            yield node.finding(Code.LIBRARY_MISMATCH, message, _RELINK)
    for name in library.versions:
        if name not in script.versions:
            message = f"the library has the version {name}, which the map lacks"
            yield Finding(Code.LIBRARY_MISMATCH, library.file, None, name, message, _RELINK)


def _exports(inputs: Inputs, matcher: Matcher, library: Library) -> Iterator[Finding]:
    unexplained = []
    for name, versions in library.exports.items():
        entry = inputs.claims.get(name)
        for version, is_default in versions.items():
            if entry and entry.effect == version and is_default:
                continue
            if version:
                if version in matcher.script.versions:
                    unexplained.append(join_symver(name, version, is_default))
            elif entry:
                if is_default and len(versions) == 1:  # else `.symver f, f@` kept an old copy
                    yield _mismatch(inputs, name, version, entry)
            elif name not in LINKER_SYMBOLS:
                yield from unclaimed(inputs, name)

    # The library does not record which versions came from .symver. A name that has several, or
    # one that is not the default, must have; any other may just be left from an older map.
    as_symver = matcher.symver_claims(unexplained)
    for symbol in unexplained:
        name, version, is_default = split_symver(symbol)
        entry, own = inputs.claims.get(name), as_symver.get(symbol)
        is_symver = len(library.exports[name]) > 1 or not is_default
        if own and not own.is_global:
            yield _mismatch(inputs, name, version, entry if entry and not is_symver else own)
        elif own and (is_symver or not own.is_glob):
            continue
        elif entry and entry.is_global and not is_symver:
            remedy = f"{_RELINK}, or list it in {version} if .symver gives it that version"
            yield replace(_mismatch(inputs, name, version, entry), remedy=remedy)
        else:
            node = matcher.script.versions[version]
            yield Finding(
                Code.UNLISTED_EXPORT,
                node.file,
                node.line,
                name,
                f"{inputs.show(name)} is exported as {version}, which does not list it",
                f"list it in {version}" + ("" if is_symver else " if .symver makes it, or relink"),
            )


def _mismatch(inputs: Inputs, name: str, version: str, entry: Entry) -> Finding:
    actual = f"as {version}" if version else "with no version"
    message = f"{inputs.show(name)} should be {describe_effect(entry)}, but is exported {actual}"
    return Finding(Code.LIBRARY_MISMATCH, entry.node.file, entry.line, name, message, _RELINK)


def _entries_without_their_version(inputs: Inputs, library: Library) -> Iterator[Finding]:
    """A name is in several nodes, and the library has it in only some of them."""
    absent, honoured = [], {}
    for entry, names in inputs.exact_matches.items():
        if entry.is_global and (exported := [name for name in names if name in library.exports]):
            if any(entry.effect in library.exports[name] for name in exported):
                honoured.update(dict.fromkeys(exported, entry))
            else:
                absent.append((entry, exported[0]))
    for entry, name in absent:
        if (other := honoured.get(name)) and f"{name}@{entry.effect}" not in library.unexported:
            yield entry.finding(
                Code.SHADOWED_ENTRY,
                f"'{entry.pattern}' has no effect: the library has it as {other.effect} "
                f"({where(other)}) and not as {entry.effect}",
                "remove the entry, or define that version with .symver",
            )


def _dropped_versions(matcher: Matcher, library: Library) -> Iterator[Finding]:
    symbols = sorted(name for name in library.unexported if "@" in name)
    for symbol, entry in matcher.droppers(symbols).items():
        name, version, _ = split_symver(symbol)
        if entry.is_glob:  # an exact local entry hides it on purpose
            yield Finding(
                Code.DROPPED_VERSION,
                entry.node.file,
                entry.line,
                name,
                f".symver defines '{symbol}', but '{entry.pattern}' silently drops it",
                f"list it as global in {version}",
            )
