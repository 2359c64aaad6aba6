"""What is wrong with a map by itself."""

from bisect import bisect_left, insort
from collections.abc import Iterator, Mapping
from dataclasses import replace

from napi_py.lint._findings import Code, Finding, not_checked, place
from napi_py.lint._inputs import Inputs
from napi_py.lint._matching import Matcher
from napi_py.lint._parser import BOM, advice_on_ignored
from napi_py.lint._script import Entry, Node, Script, describe_effect
from napi_py.lint._suggest import Suggester


def check_script(inputs: Inputs) -> Iterator[Finding]:
    if matcher := inputs.matcher:
        yield from _characters(matcher.script)
        yield from _nodes(matcher.script)
        released = inputs.released_parents
        for finding in parent_chains(matcher.script, {}):
            # It is too late to complain of what has been released.
            if released.get(node := finding.symbol or "") != set(
                matcher.script.versions[node].parents
            ):
                yield finding
        yield from _repeated_entries(matcher, has_library=inputs.library is not None)
        yield from _same_text_in_two_languages(matcher.script)
        yield from _shadowed_globs(matcher)
        yield from _catch_all(matcher.script)


def where(entry: Entry) -> str:
    return place(entry.node.file, entry.line)


def _characters(script: Script) -> Iterator[Finding]:
    for file, text in script.sources.items():
        if text.startswith(BOM):
            yield Finding(
                Code.BYTE_ORDER_MARK,
                file,
                1,
                None,
                "the map starts with a byte order mark, which GNU ld skips and lld refuses",
                "save it as UTF-8 without one",
                severity="note" if script.linker == "ld" else "error",
            )
    for (file, line), ignored in script.ignored.items():
        message = f"GNU ld drops {ignored!r} and reads the rest of the line as if it were not there"
        yield Finding(Code.IGNORED_CHARACTER, file, line, None, message, advice_on_ignored(ignored))


def _nodes(script: Script) -> Iterator[Finding]:
    earlier: set[str] = set()
    suggester = Suggester(script.versions)
    for node in script.nodes:
        if node.name and node.name in earlier:
            first = script.versions[node.name]
            yield node.finding(
                Code.DUPLICATE_NODE,
                f"{node.name} is also defined at {place(first.file, first.line)}; "
                "GNU ld refuses that",
                "merge the two nodes, or rename one",
            )
        for parent in node.parents:
            if parent not in earlier:
                exists = parent in script.versions
                yield node.finding(
                    Code.WRONG_PARENT,
                    f"the parent of {node.name}, {parent}, is not defined"
                    f"{' before it' if exists else ''}; GNU ld refuses that",
                    "name an earlier node as the parent",
                    None if exists else suggester.closest(parent),
                )
        earlier.add(node.name)


def parent_chains(script: Script, instead: Mapping[str, set[str]]) -> Iterator[Finding]:
    """A numbered node follows on from the one before it. `instead` gives some other parents.

    Only a number of the same length counts as skipped, so that side branches (5.2.2 between 5.2
    and 5.4) are free to leave the chain.
    """
    earlier: dict[tuple[str, int | None], list[tuple[tuple[int, ...], str]]] = {}

    def newest_before(node: Node, length: int | None) -> Node | None:
        assert node.release
        releases = earlier.get((node.release.family, length), [])
        at = bisect_left(releases, (node.release.number, ""))
        return script.versions[releases[at - 1][1]] if at else None

    for node in script.versions.values():
        if not (release := node.release):
            continue
        if previous := newest_before(node, None):
            skipped = newest_before(node, len(release.number))
            if node.name in instead:
                node = replace(node, parents=sorted(instead[node.name]))
            yield from _parent_of(node, previous, skipped, script)
        for length in [None] if release.suffix else [None, len(release.number)]:
            insort(earlier.setdefault((release.family, length), []), (release.number, node.name))


def _parent_of(node: Node, previous: Node, peer: Node | None, script: Script) -> Iterator[Finding]:
    assert node.release
    remedy = f"end the node with '}} {previous.name};'"
    if not node.parents:
        yield node.finding(Code.MISSING_PARENT, f"{node.name} has no parent", remedy)
        return
    releases = [script.versions[name].release for name in node.parents if name in script.versions]
    numbers = [r.number for r in releases if r and r.family == node.release.family]
    if len(numbers) < len(node.parents):
        return
    inherits = f"{node.name} inherits from {' and '.join(node.parents)}"
    if min(numbers) > node.release.number:
        if all(script.versions[name].line < node.line for name in node.parents):
            yield node.finding(Code.WRONG_PARENT, f"{inherits}, a later version", remedy)
    elif peer and peer.release and max(numbers) < peer.release.number:
        yield node.finding(Code.WRONG_PARENT, f"{inherits}, and skips {peer.name}", remedy)


def _repeated_entries(matcher: Matcher, *, has_library: bool) -> Iterator[Finding]:
    repeats = matcher.script.repeats
    for entry, original in repeats.items():
        message = f"'{entry.pattern}' repeats {where(original)}"
        yield entry.finding(Code.DUPLICATE_ENTRY, message, "remove it")

    earlier: dict[object, list[Entry]] = {}
    for entry in matcher.ranked:
        if entry in repeats:
            continue
        same = earlier.setdefault(entry.selector, [])
        same.append(entry)
        if len(same) == 1:
            continue
        opposed = (e for e in same if e.is_global != entry.is_global and e.node is not entry.node)
        winner = next(opposed, same[0])
        also = f"'{entry.pattern}' is also at {where(winner)}"
        if winner.is_global != entry.is_global:
            outcome = "GNU ld refuses that" if winner.node is not entry.node else "that one wins"
            message = f"{also}, as {'global' if winner.is_global else 'local'}; {outcome}"
            yield entry.finding(Code.CONFLICTING_ENTRY, message, "remove one of them")
        elif not entry.is_global:
            if not entry.is_glob:  # `local: *` in every node is a common and harmless habit
                yield entry.finding(Code.DUPLICATE_ENTRY, also, "remove it")
        elif entry.is_glob:
            yield entry.finding(Code.SHADOWED_ENTRY, f"{also}, which wins", "remove one of them")
        elif not has_library:
            yield not_checked(
                entry.node.file,
                entry.line,
                entry.pattern,
                f"{also}, which is right only if .symver gives it both versions",
                "pass --library to check that",
            )


def _same_text_in_two_languages(script: Script) -> Iterator[Finding]:
    """GNU ld chains these in a hash table, and its next insertion may cut the chain."""
    for node in script.nodes:
        first: dict[tuple[str, bool], Entry] = {}
        for entry in (entry for entry in node.entries if not entry.is_glob):
            other = first.setdefault((entry.pattern, entry.is_global), entry)
            if other.language != entry.language:
                message = (
                    f"'{entry.pattern}' is also at {where(other)}, as {other.language}; "
                    "GNU ld may then lose either entry"
                )
                yield entry.finding(Code.DUPLICATE_ENTRY, message, "remove one of them")


def _shadowed_globs(matcher: Matcher) -> Iterator[Finding]:
    globs = [entry for entry in matcher.ranked if entry.is_glob and not entry.is_catch_all]
    examples = {entry: matcher.example(entry) for entry in globs if "[" not in entry.pattern}
    claims = matcher.names(examples.values()).claims(globs)
    for entry, example in examples.items():
        winner = claims.get(example, entry)
        if winner.effect != entry.effect and winner.selector != entry.selector:
            yield entry.finding(
                Code.SHADOWED_ENTRY,
                f"'{entry.pattern}' has no effect: all that it matches is "
                f"{describe_effect(winner)} by '{winner.pattern}' at {where(winner)}",
                "narrow that glob or list exact names; a more specific glob does not win",
            )


def _catch_all(script: Script) -> Iterator[Finding]:
    if script.lists_exports and not any(entry.is_catch_all for entry in script.entries):
        yield Finding(
            Code.NO_CATCH_ALL,
            script.nodes[0].file,
            script.nodes[0].line,
            None,
            "the map has no 'local: *;', so whatever it does not list is exported too",
            "add it to one node, unless that is meant",
            severity="note",
        )
