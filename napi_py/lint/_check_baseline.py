"""Changes to what an older map or library has released."""

from collections.abc import Collection, Iterable, Iterator

from napi_py._cheader import Headers
from napi_py.lint._check_script import parent_chains
from napi_py.lint._elf import Library
from napi_py.lint._findings import Code, Finding
from napi_py.lint._inputs import Inputs, parents_in
from napi_py.lint._matching import Matcher
from napi_py.lint._script import Entry, Node, Script

# For each name its versions ("" for none), each with the entry that gives it, if one is known.
Versions = dict[str, dict[str, Entry | None]]


def check_baseline(inputs: Inputs) -> Iterator[Finding]:
    if inputs.baseline:
        current = inputs.script or inputs.library
        assert current
        yield from _nodes(inputs, current)
        yield from _Comparison(inputs, inputs.baseline, current).findings()


def _file(source: Script | Library) -> str:
    return source.file if isinstance(source, Library) else source.nodes[0].file


def _corrected(inputs: Inputs) -> set[str | None]:
    """The nodes whose released parents were wrong. The loader never looks at a parent."""
    if not (script := inputs.script):
        return set()
    released = inputs.released_parents
    wrong = {finding.symbol for finding in parent_chains(script, released)}
    earlier: set[str] = set()
    for name in script.versions:
        wrong |= set() if released.get(name, set()) <= earlier else {name}
        earlier.add(name)
    return wrong


def _nodes(inputs: Inputs, new: Script | Library) -> Iterator[Finding]:
    parents_now, corrected = parents_in(new), _corrected(inputs)
    for version in sorted(inputs.released_nodes):
        if version not in new.versions:
            message = f"the released node {version} is gone"
            remedy = "restore it: programs that need it no longer load"
            yield Finding(Code.RELEASED_NODE, _file(new), None, version, message, remedy)
            continue
        before, after = inputs.released_parents.get(version), parents_now.get(version)
        if (
            before is not None
            and after is not None
            and before != after
            and version not in corrected
        ):
            node = new.versions[version] if isinstance(new, Script) else None
            parents = " and ".join(sorted(before)) or "nothing"
            yield Finding(
                Code.RELEASED_NODE,
                node.file if node else _file(new),
                node.line if node else None,
                version,
                f"{version} was released inheriting from {parents}",
                "restore its parents",
            )


class _Comparison:
    """Works on real names where a library gives them, and else on examples of the entries."""

    def __init__(self, inputs: Inputs, old: Script | Library, new: Script | Library) -> None:
        self._inputs, self._new = inputs, new
        self._examples: dict[str, Entry] = {}
        if isinstance(old, Library):
            self._existed = set(old.exports)
            self._before: Versions = {n: dict.fromkeys(v) for n, v in old.exports.items()}
            self._after = self._after_library(old)
        else:
            old_matcher = Matcher(old, inputs.demangler)
            if inputs.matcher:
                self._existed = self._stand_ins(old_matcher, ())
                names = self._existed | self._stand_ins(inputs.matcher, ())
                self._after = _predicted(inputs.matcher, names)
            else:
                self._existed = self._stand_ins(old_matcher, inputs.exports)
                self._after = self._exported()
                # Only the library is new, so a glob that matches nothing says nothing.
                self._existed -= {n for n, entry in self._examples.items() if entry.is_glob}
                names = self._existed | self._after.keys()
            self._before = _predicted(old_matcher, names)
            if inputs.baseline_headers:
                self._look_under_globs(old_matcher, inputs.baseline_headers)

    def _look_under_globs(self, old: Matcher, old_headers: Headers) -> None:
        """The released headers say which names a released glob stood for."""
        inputs = self._inputs
        then = {d.symbol: d for d in old_headers.declarations if not d.hidden}
        now = {name: d for name, d in inputs.declared.items() if not d.hidden}
        claims = old.claims(d.symbol for d in (*then.values(), *now.values()) if d.required)
        exported = self._exported()
        if inputs.matcher and not inputs.library:
            # What has become inline is no longer promised.
            kept = {name for name in claims if name in now and not now[name].inline}
            exported = _predicted(inputs.matcher, kept)
        for name, entry in claims.items():
            if entry.is_global and entry.is_glob:
                self._before[name] = {entry.node.name: entry} if name in then else {}
                self._after[name] = exported.get(name, {})
                if name in then and then[name].required:
                    self._existed.add(name)

    def _exported(self) -> Versions:
        claims = self._inputs.claims
        return {n: dict.fromkeys(v, claims.get(n)) for n, v in self._inputs.exports.items()}

    def _after_library(self, old: Library) -> Versions:
        inputs, matcher = self._inputs, self._inputs.matcher
        if inputs.library or not matcher:
            return self._exported()
        names = {
            *old.exports,
            *(n for n, d in inputs.declared.items() if d.required),
        }
        stand_ins = self._stand_ins(matcher, names)
        names |= {n for n in stand_ins if n not in self._examples or not self._examples[n].is_glob}
        after = _predicted(matcher, names)
        symvers = {
            f"{name}@{version}": (name, version)
            for name, versions in old.exports.items()
            for version, is_default in versions.items()
            if not is_default and version in matcher.script.versions
        }
        for symbol in symvers.keys() - matcher.droppers(symvers).keys():
            name, version = symvers[symbol]
            after[name].setdefault(version, None)
        return after

    def _stand_ins(self, matcher: Matcher, real: Iterable[str]) -> set[str]:
        """For each global entry, the real names that it spells out, or else an example."""
        real_names = matcher.names(real)
        names: set[str] = set()
        for entry in matcher.script.entries:
            if entry.is_global:
                if entry.is_glob or not (found := real_names.matching(entry)):
                    found = [matcher.example(entry)]
                    self._examples.setdefault(found[0], entry)
                names.update(found)
        return names

    def findings(self) -> Iterator[Finding]:
        released, is_unstable = self._inputs.released_nodes, self._inputs.is_unstable
        for name in sorted(self._before.keys() | self._after.keys()):
            before, after = self._before.get(name, {}), self._after.get(name, {})
            if before.keys() == after.keys() or self._comes_and_goes(name, before, after):
                continue
            gained = [version for version in after if version not in before]
            # Programs that ask for no version are content with any.
            lost = [
                version
                for version in (before if name in self._existed else ())
                if version not in after and (not is_unstable(version) if version else not after)
            ]
            if lost and (moved_to := next(filter(None, gained), None)):
                yield self._finding(
                    Code.RELEASED_MOVED,
                    name,
                    after[moved_to],
                    f"was released as {lost[0]}, and is now {moved_to}",
                    f"move it back, or keep {lost[0]} as well with .symver",
                )
            elif lost:
                yield self._finding(
                    Code.RELEASED_REMOVED,
                    name,
                    None,
                    f"was released{f' as {lost[0]}' if lost[0] else ''}, and is gone",
                    "restore it, or change the library's soname and start a new baseline",
                    self._new.versions.get(lost[0]) if isinstance(self._new, Script) else None,
                )
            else:
                for version in released.intersection(gained):
                    predicate = f"was added to {version} after its release"
                    remedy = "list it in a new node"
                    yield self._finding(
                        Code.RELEASED_ADDED, name, after[version], predicate, remedy
                    )

    def _comes_and_goes(self, name: str, before: Collection[str], after: Collection[str]) -> bool:
        """Whether it is a copy of inline code, which the optimiser keeps or drops as it likes."""
        inputs = self._inputs
        holder = inputs.baseline if before else inputs.library
        if (before and after) or not isinstance(holder, Library) or name not in holder.weak:
            return False
        if declaration := inputs.declared.get(name):
            return declaration.inline
        # A template's instance that is gone may have been an explicit one, which programs need.
        return (
            inputs.implied.is_standard(inputs.text_of(name)) if before else inputs.is_implied(name)
        )

    def _finding(
        self,
        code: Code,
        name: str,
        entry: Entry | None,
        predicate: str,
        remedy: str,
        node: Node | None = None,
    ) -> Finding:
        symbol = self._examples[name].pattern if name in self._examples else name
        file, line = (node.file, node.line) if node else (_file(self._new), None)
        if entry:
            file, line = entry.node.file, entry.line
        return Finding(code, file, line, symbol, f"{self._inputs.show(symbol)} {predicate}", remedy)


def _predicted(matcher: Matcher, names: set[str]) -> Versions:
    """The versions that a map gives. A name in several nodes is taken to have them all."""
    index = matcher.names(names)
    claims = index.claims(matcher.ranked)
    versions: Versions = {name: {} if name in claims else {"": None} for name in names}
    for name, entry in claims.items():
        if entry.is_global:
            versions[name][entry.node.name] = entry
    for entry in matcher.script.entries:
        if entry.is_global and not entry.is_glob:
            for name in index.matching(entry):
                if claims[name].is_global:
                    versions[name].setdefault(entry.node.name, entry)
    return versions
