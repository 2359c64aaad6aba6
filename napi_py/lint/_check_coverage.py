"""What the inputs cannot show, so that a report does not call it sound."""

import os
from collections.abc import Iterable, Iterator

from napi_py.lint._findings import Finding, not_checked
from napi_py.lint._inputs import Inputs
from napi_py.lint._script import Script


def check_coverage(inputs: Inputs) -> Iterator[Finding]:
    yield from _baseline(inputs)
    if inputs.headers:
        for file in inputs.headers.unread_instantiations:
            message = "its explicit instantiations of functions and variables could not be read"
            remedy = "put each 'extern template' before the first use of what it instantiates"
            yield not_checked(file, None, None, message, remedy)
    elif inputs.library and inputs.script:
        yield from _hidden_classes(inputs, inputs.library.file)


def missing_input(inputs: Inputs) -> str | None:
    """A whole kind of drift that this choice of inputs cannot show."""
    if not inputs.headers:
        return "without headers, nothing says what should be public"
    if inputs.library:
        return None
    if not inputs.script:
        return "there is no map or library to compare the headers with"
    entries = [e for e in inputs.script.entries if not inputs.is_unstable(e.node.name)]
    is_open = not any(entry.is_catch_all for entry in inputs.script.entries)
    if is_open or any(entry.is_global and entry.is_glob for entry in entries):
        return "without the library, nothing shows what else the map lets out"
    return None


def _baseline(inputs: Inputs) -> Iterator[Finding]:
    settings, baseline = inputs.settings, inputs.baseline
    if not (baseline and settings.baseline):
        return
    file = os.fspath(settings.baseline)
    current = [*settings.maps, *filter(None, [settings.library])]
    if os.path.realpath(file) in map(os.path.realpath, current):
        message = "the baseline is the very file that is being checked"
        yield not_checked(file, None, None, message, "pass the last release's")
    if inputs.baseline_headers:
        return
    if isinstance(baseline, Script):
        script, remedy = (
            baseline,
            "add --baseline-header, or make the released library the baseline",
        )
    elif inputs.script and not inputs.library:
        script, remedy = inputs.script, "pass --library"
    else:
        return
    for node in script.nodes:
        globs = [entry for entry in node.entries if entry.is_global and entry.is_glob]
        if globs and (node.name in inputs.released_nodes or not node.name):
            more = f" and {len(globs) - 1} more" if globs[1:] else ""
            message = (
                f"a map cannot show which names came or went under '{globs[0].pattern}'{more} "
                f"since {node.name or 'the library'} was released"
            )
            yield not_checked(node.file, globs[0].line, globs[0].pattern, message, remedy)


def _hidden_classes(inputs: Inputs, file: str) -> Iterator[Finding]:
    """A linked library does not record whether the map or its visibility hid a symbol."""

    def scopes(names: Iterator[str]) -> set[str]:
        heads = (text.partition("(")[0] for text in inputs.texts(names))
        return {head.rpartition("::")[0] for head in heads if "<" not in head and " " not in head}

    def members(names: Iterable[str]) -> Iterator[str]:
        return (name for name in names if name.startswith("_ZN") and "_GLOBAL__N" not in name)

    claims = inputs.claims
    hidden = {n for n in members(inputs.unexported) if n in claims and claims[n].is_catch_all}
    if not hidden or not (public := scopes(members(inputs.exports))):
        return
    roots = {scope.partition("::")[0] for scope in public}
    lost = sorted(s for s in scopes(members(hidden)) - public if s.partition("::")[0] in roots)
    if lost:
        more = f", nor of {len(lost) - 1} more" if lost[1:] else ""
        message = f"the map exports nothing of {lost[0]}{more}, which may be public"
        yield not_checked(file, None, lost[0], message, "pass --header to check that")
