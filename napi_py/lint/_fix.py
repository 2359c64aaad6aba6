"""Decide which findings ``--fix`` can safely repair, and where."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from napi_py.lint._check_classes import incomplete_by_headers
from napi_py.lint._cxx_names import take_apart
from napi_py.lint._edit import Editor, can_spell
from napi_py.lint._elf import Library
from napi_py.lint._findings import Change, Code, Finding, InputError
from napi_py.lint._inputs import Inputs, is_c_name
from napi_py.lint._matching import Names
from napi_py.lint._near_misses import NearMisses
from napi_py.lint._parser import parse_script
from napi_py.lint._script import Entry, Node, Script
from napi_py.lint._spelling import Speller

_MISSING = (Code.NOT_LISTED, Code.UNVERSIONED, Code.UNLISTED_EXPORT)
_DEAD = (Code.NOT_DEFINED, Code.NOT_EXPORTED, Code.NOT_DECLARED, Code.DEAD_GLOB)


class Repair:
    """The repairs for some findings: the new script, the changes, and notes on what was left."""

    def __init__(self, inputs: Inputs, script: Script, findings: Sequence[Finding]) -> None:
        self._inputs, self._old = inputs, script
        self.notes: list[Finding] = []
        self._target = self._choose_target()
        self.added_names = list(dict.fromkeys(self._missing(findings)))
        self._additions = Speller(inputs, script, self._target or "", self.added_names).entries()
        self._near_misses = NearMisses(inputs, patient=True)
        self._removals = dict.fromkeys(self._dead(findings))
        self.script = self._edited()

    @property
    def changes(self) -> tuple[Change, ...]:
        changes = [
            Change("removed", e.node.file, e.pattern, e.node.name or None) for e in self._removals
        ]
        for name, _, _ in self._additions:
            node = next(node for node in self.script.nodes if node.name == self._target)
            changes.append(Change("added", node.file, name, node.name or None))
        return tuple(changes)

    @cached_property
    def _released(self) -> set[str]:
        """With no baseline to tell, every node but the one being worked on counts as released."""
        inputs, versions = self._inputs, self._old.versions
        if inputs.baseline or not versions:
            return inputs.released_nodes
        current = inputs.settings.node or _newest(list(versions.values())).name
        return {name for name in versions if name != current and not inputs.is_unstable(name)}

    def _choose_target(self) -> str | None:
        """The name of the node for new entries, or None if all are released."""
        wanted, versions = self._inputs.settings.node, self._old.versions
        file = self._old.nodes[0].file
        if wanted and not versions:
            raise InputError(f"an anonymous node cannot stand beside the node {wanted}", file)
        if wanted in self._released:
            raise InputError(f"{wanted} is released; give --node the name of a new node", file)
        if wanted or not versions:
            return wanted or ""
        unreleased = [node for node in versions.values() if node.name not in self._released]
        newest = _newest(list(versions.values()))
        # New public names do not belong in a private node just because it is the only one open.
        candidates = [node for node in unreleased if node.release or not newest.release]
        return _newest(candidates).name if candidates else None

    def _missing(self, findings: Sequence[Finding]) -> Iterator[str]:
        inputs = self._inputs
        position = {name: at for at, name in enumerate(inputs.declared)}
        missing = {f.symbol: f for f in findings if f.code in _MISSING and f.symbol in position}
        tables = {f.symbol: f for f in findings if f.code == Code.INCOMPLETE_CLASS}
        for name, table in incomplete_by_headers(inputs).items():
            if table.symbol in tables:
                missing[name] = table
        for name in filter(missing.__contains__, position):
            finding = missing[name]
            entry = inputs.claims.get(name)
            if inputs.declared[name].hidden or any(inputs.exports.get(name, ())):
                self._leave(
                    finding, "its visibility or version is set in the source", "edit by hand"
                )
            elif entry and not entry.is_glob:
                self._leave(finding, "the map hides it by name", "remove that entry to export it")
            elif not can_spell(name):
                self._leave(finding, "a map cannot spell it for both linkers", "rename the symbol")
            elif self._target is None:
                self._leave(finding, "every node is released", "name a new node with --node")
            else:
                yield name

    def _dead(self, findings: Sequence[Finding]) -> Iterator[Entry]:
        by_place = {(f.code, f.file, f.line, f.symbol): f for f in findings}
        suspects = {key[1:]: finding for key, finding in by_place.items() if key[0] in _DEAD}
        additions = {*self.added_names, *self._inputs.texts(self.added_names)}
        additions.update(pattern for pattern, _, _ in self._additions)
        for entry in self._old.entries:
            at = (entry.node.file, entry.line, entry.pattern)
            is_repeat = entry in self._old.repeats and (Code.DUPLICATE_ENTRY, *at) in by_place
            finding = by_place[Code.DUPLICATE_ENTRY, *at] if is_repeat else suspects.get(at)
            if finding is None:
                continue
            if entry.node.name in self._released:
                remedy = "edit by hand" if self._inputs.baseline else "say what is with --baseline"
                self._leave(finding, f"{entry.node.name} counts as released", remedy)
            elif not is_repeat and (doubt := self._doubt(entry, finding, additions)):
                self._leave(finding, doubt, "remove it by hand if it is dead")
            else:
                yield entry

    def _doubt(self, entry: Entry, finding: Finding, additions: set[str]) -> str | None:
        """Why an entry that was reported may yet be wanted."""
        inputs = self._inputs
        if inputs.known.matching(entry):
            return "the symbol exists"
        if self._mentioned.matching(entry):
            return "a header names it, perhaps for another build"
        if self._is_in_baseline(entry):
            return "the baseline exports it"
        meant = (finding.suggestion if entry.is_glob else None) or self._near_misses.closest(entry)
        if meant and meant not in additions:
            return "it may be misspelt"
        if not is_c_name(entry) and (doubt := self._cxx_doubt(entry)):
            return doubt
        if (
            inputs.library
            and inputs.library.is_stripped
            and not (inputs.headers and is_c_name(entry))
        ):
            return "a stripped library cannot show that it is not merely hidden"
        return None

    def _cxx_doubt(self, entry: Entry) -> str | None:
        inputs = self._inputs
        text = inputs.text_of(entry.pattern)
        text = text.rstrip(":*") if entry.is_glob else text
        if inputs.skipped_in(text):
            return "a header names it, perhaps for another build"
        if text in inputs.implied or (entry.is_glob and inputs.implied.may_match(entry.pattern)):
            return "another build may make it from inline code or a template"
        if inputs.headers and not inputs.library:
            scope = take_apart(text).scope
            if scope not in inputs.headers.types:
                return "it is no member of a class in the headers, so only the library can tell"
        return None

    @cached_property
    def _mentioned(self) -> Names:
        words = self._inputs.headers.words.values() if self._inputs.headers else ()
        return self._inputs.names(set(self._inputs.foreign_words).union(*words))

    def _is_in_baseline(self, entry: Entry) -> bool:
        if entry.node.name or not entry.is_global:
            return False  # a named node that may be edited has promised nothing
        return entry.selector in self._baseline_entries or bool(
            self._baseline_exports.matching(entry)
        )

    @cached_property
    def _baseline_entries(self) -> set[object]:
        baseline = self._inputs.baseline
        entries = baseline.entries if isinstance(baseline, Script) else []
        return {entry.selector for entry in entries if entry.is_global}

    @cached_property
    def _baseline_exports(self) -> Names:
        baseline = self._inputs.baseline
        return self._inputs.names(baseline.exports if isinstance(baseline, Library) else ())

    def _leave(self, finding: Finding, reason: str, remedy: str) -> None:
        message = f"--fix left {self._inputs.show(finding.symbol or '')} alone: {reason}"
        note = replace(finding, code=Code.NOT_FIXED, message=message, remedy=remedy)
        self.notes.append(replace(note, suggestion=None, severity="note"))

    def _edited(self) -> Script:
        old = self._old
        editors = {file: Editor(text) for file, text in old.sources.items()}
        target = next((node for node in old.nodes if node.name == self._target), None)
        for node in old.nodes:
            editors[node.file].change(
                node, self._additions if node is target else (), self._removals
            )
        if self._additions and self._target and not target:
            parent = _newest(list(old.versions.values()))
            editors[old.nodes[-1].file].append_node(self._target, parent, self._additions)
        new = parse_script({file: editor.result() for file, editor in editors.items()}, old.linker)

        expected = Counter(_meaning(entry) for entry in old.entries if entry not in self._removals)
        expected.update((self._target or "", True, selector) for selector in self._additions)
        if expected != Counter(map(_meaning, new.entries)):
            raise InputError("cannot edit the map without changing its meaning", old.nodes[0].file)
        return new


def _meaning(entry: Entry) -> tuple[str, bool, object]:
    return entry.node.name, entry.is_global, entry.selector


def _newest(nodes: list[Node]) -> Node:
    """The highest number in the family of the last numbered node, or else the last node."""
    numbered = [(node.release, node) for node in nodes if node.release]
    if not numbered:
        return nodes[-1]
    family = numbered[-1][0].family
    relatives = [pair for pair in reversed(numbered) if pair[0].family == family]
    return max(relatives, key=lambda pair: pair[0].number)[1]
