"""The public functions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from napi_py._cheader import StrPath
from napi_py.lint._check_baseline import check_baseline
from napi_py.lint._check_classes import check_classes
from napi_py.lint._check_coverage import check_coverage, missing_input
from napi_py.lint._check_library import check_library
from napi_py.lint._check_linkers import check_linkers
from napi_py.lint._check_script import check_script
from napi_py.lint._check_symbols import check_symbols
from napi_py.lint._demangle import Demangler
from napi_py.lint._edit import write_atomically
from napi_py.lint._findings import Change, Code, Finding, InputError, Report
from napi_py.lint._fix import Repair
from napi_py.lint._inputs import Inputs, read_inputs
from napi_py.lint._matching import Matcher, split_symver
from napi_py.lint._parser import read_script
from napi_py.lint._script import Linker
from napi_py.lint._settings import NameList, Settings

_CHECKS = (
    check_script,
    check_linkers,
    check_library,
    check_symbols,
    check_classes,
    check_baseline,
    check_coverage,
)
# What goes wrong when a build lacks a symbol, or has one that the headers keep behind an #if.
_OPTIONAL = (
    Code.NOT_DEFINED,
    Code.NOT_EXPORTED,
    Code.NOT_DECLARED,
    Code.DEAD_GLOB,
    Code.NOT_CHECKED,
)
_NEED_RELINKING = (
    Code.HIDDEN_SYMBOL,
    Code.NOT_EXPORTED,
    Code.LIBRARY_MISMATCH,
    Code.INCOMPLETE_CLASS,
    Code.DEAD_GLOB,
)


def check(settings: Settings) -> Report:
    """Run every check that the inputs allow. Raises ``InputError`` if one cannot be used."""
    inputs = read_inputs(settings)
    return _report(inputs, _run_checks(inputs))


def fix(settings: Settings) -> Report:
    """Add missing entries to the map and remove dead ones, then report what is still wrong."""
    inputs = read_inputs(settings)
    if not inputs.script:
        raise InputError("there is no map to fix")
    findings = _select(inputs, _run_checks(inputs))
    repair = Repair(inputs, inputs.script, findings)
    if not (changes := repair.changes):
        return _report(inputs, [*findings, *repair.notes])

    fixed = replace(inputs, script=repair.script)
    # The library was linked before these entries were added, and cannot show them yet.
    new = {change.symbol for change in changes if change.action == "added"}
    new |= {*repair.added_names, *inputs.texts(repair.added_names)}
    new |= repair.script.versions.keys() - inputs.script.versions.keys()
    findings = _select(
        fixed,
        (f for f in _run_checks(fixed) if f.symbol not in new or f.code not in _NEED_RELINKING),
    )
    notes = Repair(fixed, repair.script, findings).notes
    old = inputs.script.sources
    write_atomically({f: text for f, text in repair.script.sources.items() if text != old[f]})
    return _report(fixed, [*findings, *notes], changes)


def predict_exports(
    maps: Sequence[StrPath], symbols: Iterable[str], linker: Linker = "ld"
) -> set[str]:
    """What a library that defines ``symbols`` would export, spelt as ``nm -D`` does.

    Give mangled names, and ``name@V1`` or ``name@@V2`` for those that ``.symver`` makes.
    """
    settings = Settings(maps=maps, linker=linker)
    matcher = Matcher(read_script(settings.maps, linker), Demangler())
    names = set(symbols)
    versioned = {name for name in names if "@" in name}
    for symbol in versioned:
        if split_symver(symbol)[1] not in matcher.script.versions:
            raise InputError(f"the map has no node for {symbol}", matcher.script.nodes[0].file)
    exports = versioned - matcher.droppers(versioned).keys()
    claims = matcher.claims(names - versioned)
    for name in names - versioned:
        version = claims[name].effect if name in claims else ""
        if version is not None:
            exports.add(f"{name}@@{version}" if version else name)
    return exports


def _run_checks(inputs: Inputs) -> list[Finding]:
    return [finding for run in _CHECKS for finding in run(inputs)]


def _report(
    inputs: Inputs, findings: Iterable[Finding], changes: tuple[Change, ...] = ()
) -> Report:
    # The variants of a constructor or destructor read alike, and are one finding to the reader.
    distinct: dict[object, Finding] = {}
    for finding in _select(inputs, findings):
        distinct.setdefault((finding.code, finding.file, finding.line, finding.message), finding)
    missing = None if Code.NOT_CHECKED in inputs.settings.ignore else missing_input(inputs)
    return Report(tuple(distinct.values()), changes, missing)


def _select(inputs: Inputs, findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Those that the settings do not let pass, in order of place."""
    settings = inputs.settings
    allowed = {
        code: NameList(
            [*settings.allow.get(code, ()), *(settings.optional if code in _OPTIONAL else ())]
        )
        for code in Code
    }

    def passes(finding: Finding) -> bool:
        if finding.code in settings.ignore:
            return True
        names, symbol = allowed[finding.code], finding.symbol
        if not names or symbol is None:
            return False
        return symbol in names or inputs.text_of(symbol) in names

    kept = (finding for finding in findings if not passes(finding))
    return tuple(sorted(kept, key=lambda f: (f.file, f.line or 0, f.symbol or "", f.code)))
