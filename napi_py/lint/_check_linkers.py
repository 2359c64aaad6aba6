"""What GNU ld and lld would make differently of one map."""

import re
from collections.abc import Iterator

from napi_py.lint._findings import Code, Finding, InputError
from napi_py.lint._inputs import Inputs
from napi_py.lint._matching import Matcher, join_symver
from napi_py.lint._parser import parse_script
from napi_py.lint._script import LINKER_NAMES, Entry, Script, describe_effect, other_linker

_OR_IGNORE = "or ignore linker-difference if only one linker is used"


def check_linkers(inputs: Inputs) -> Iterator[Finding]:
    if not (matcher := inputs.matcher):
        return
    script = matcher.script
    try:
        other = parse_script(script.sources, other_linker(script.linker))
    except InputError as error:
        message = f"{LINKER_NAMES[script.linker]} accepts this, but it is a {error.message}"
        remedy = f"write it so that both accept it, {_OR_IGNORE}"
        findings = [
            Finding(Code.LINKER_DIFFERENCE, error.file or "", error.line, None, message, remedy)
        ]
    else:
        other_matcher = Matcher(other, inputs.demangler)
        findings = [*_readings(script, other)] or [
            *_outcomes(inputs, matcher, other_matcher),
            *_symver_outcomes(inputs, matcher, other_matcher),
        ]
    yield from (f for f in findings if (f.file, f.line) not in script.ignored)


def _readings(script: Script, other: Script) -> Iterator[Finding]:
    """The same text taken for different names. The first in each node is enough."""
    mine, theirs = LINKER_NAMES[script.linker], LINKER_NAMES[other.linker]
    for node, other_node in zip(script.nodes, other.nodes, strict=False):
        if (node.name, node.parents) != (other_node.name, other_node.parents):
            read = [" ".join([n.name, "{ }", *n.parents]) for n in (node, other_node)]
            message = f"{mine} reads this node as '{read[0]}', and {theirs} as '{read[1]}'"
            remedy = "start node names with a letter, and use only letters, digits, _ and ."
            yield node.finding(Code.LINKER_DIFFERENCE, message, remedy)
        for entry, twin in zip(node.entries, other_node.entries, strict=False):
            if entry.selector != twin.selector or entry.is_global != twin.is_global:
                joined = any(e.pattern.startswith(("local:", "global:")) for e in (entry, twin))
                yield entry.finding(
                    Code.LINKER_DIFFERENCE,
                    f"{mine} reads {_reading(entry)} here, and {theirs} {_reading(twin)}",
                    "put a space after the colon; only the newest lld does without"
                    if joined
                    else f"write globs without quotes and names without backslashes, {_OR_IGNORE}",
                )
                break


def _reading(entry: Entry) -> str:
    scope, kind = "global" if entry.is_global else "local", "glob" if entry.is_glob else "name"
    return f"the {scope} {kind} '{entry.pattern}'"


def _outcomes(inputs: Inputs, matcher: Matcher, other: Matcher) -> Iterator[Finding]:
    """The same entries ranked differently, or C++ names spelt differently."""
    same_order = all(
        a.start == b.start and a.node.file == b.node.file
        for a, b in zip(_ranks_that_matter(matcher), _ranks_that_matter(other), strict=False)
    )
    cxx = [entry for entry in matcher.ranked if entry.language != "C"]
    if same_order and not cxx:
        return
    examples = {matcher.example(e): e for e in (cxx if same_order else matcher.ranked)}
    names = [*sorted(inputs.known.names), *examples]
    if same_order:
        names = _spelt_differently(inputs, names, cxx)
    claims, other_claims = inputs.claims | matcher.claims(examples), other.claims(names)
    reported = set()
    for name in names:
        entry, twin = claims.get(name), other_claims.get(name)
        if describe_effect(entry) == describe_effect(twin):
            continue
        at = min(filter(None, (entry, twin)), key=lambda entry: entry.is_catch_all)
        if (at.node.file, at.start) not in reported:
            reported.add((at.node.file, at.start))
            is_known = name in inputs.known.names
            subject = inputs.show(name) if is_known else f"what '{examples[name].pattern}' matches"
            yield at.finding(
                Code.LINKER_DIFFERENCE,
                f"{subject} is {describe_effect(entry)} under {LINKER_NAMES[matcher.script.linker]}"
                f", but {describe_effect(twin)} under {LINKER_NAMES[other.script.linker]}",
                f"{'list both spellings' if same_order else 'avoid the overlap'}, {_OR_IGNORE}",
            )


def _spelt_differently(inputs: Inputs, names: list[str], entries: list[Entry]) -> list[str]:
    # Most names differ only by the space in "> >", which most maps cannot tell.
    blind_to = "" if any(re.search(r"[> ?\[]", entry.pattern) for entry in entries) else " "
    spellings = (inputs.demangler.texts(names, "C++", linker) for linker in LINKER_NAMES)
    return [
        name
        for name, one, another in zip(names, *spellings, strict=True)
        if one != another and one.replace(blind_to, "") != another.replace(blind_to, "")
    ]


def _ranks_that_matter(matcher: Matcher) -> list[Entry]:
    """All but exact C names that stand alone, which come first for both linkers in any order."""
    if any(entry.language != "C" for entry in matcher.ranked):
        return matcher.ranked
    hidden = {entry.pattern for entry in matcher.ranked if not entry.is_global}
    listed = {entry.pattern for entry in matcher.ranked if entry.is_global}
    contested = hidden & listed
    return [entry for entry in matcher.ranked if entry.is_glob or entry.pattern in contested]


def _symver_outcomes(inputs: Inputs, matcher: Matcher, other: Matcher) -> Iterator[Finding]:
    symbols = [
        join_symver(name, version, is_default)
        for name, versions in inputs.exports.items()
        for version, is_default in versions.items()
        if version and (len(versions) > 1 or not is_default)
    ]
    dropped_here = matcher.droppers(symbols)
    for symbol, entry in other.droppers(symbols).items():
        if symbol not in dropped_here:
            yield entry.finding(
                Code.LINKER_DIFFERENCE,
                f"{LINKER_NAMES[other.script.linker]} would drop '{symbol}' because of "
                f"'{entry.pattern}', and {LINKER_NAMES[matcher.script.linker]} keeps it",
                f"list it as global in its node and nowhere as local, {_OR_IGNORE}",
            )
