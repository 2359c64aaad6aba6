"""A report as text, as JSON, or as GitHub annotations."""

import json
from collections.abc import Iterator
from dataclasses import fields

from napi_py.lint._findings import Change, Code, Finding, InputError, Report, place

_GITHUB_MESSAGE = str.maketrans({"%": "%25"})
_GITHUB_PROPERTY = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A", ":": "%3A", ",": "%2C"})


def render(report: Report, style: str) -> str:
    if style == "json":
        findings, changes = map(_as_dict, report.findings), map(_as_dict, report.changes)
        verdict = {"ok": report.ok, "complete": report.complete}
        return json.dumps({**verdict, "findings": [*findings], "changes": [*changes]})
    return "\n".join(_github(report) if style == "github" else _text(report))


def render_error(error: InputError, style: str) -> str | None:
    """For the formats that a program reads, the error in that format."""
    if style == "json":
        details = {"file": error.file, "line": error.line, "message": error.message}
        return json.dumps(
            {"ok": False, "complete": False, "findings": [], "changes": [], "error": details}
        )
    if style == "github":
        return _annotation("error", error.file, error.line, "napi-py lint", error.message)
    return None


def printable(text: str) -> str:
    """Names come from files, and must not be able to start a line or steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _as_dict(record: Finding | Change) -> dict[str, object]:
    return {field.name: getattr(record, field.name) for field in fields(record)}


def _text(report: Report) -> Iterator[str]:
    for change in report.changes:
        yield printable(f"{change.file}: {_describe(change)}")
    for f in report.findings:
        yield printable(f"{place(f.file, f.line)}: {f.severity}: {_message(f)} [{f.code}]")
        yield printable(f"    {f.remedy}")
    yield _summary(report)


def _github(report: Report) -> Iterator[str]:
    for change in report.changes:
        yield _annotation("notice", change.file, None, "napi-py lint --fix", _describe(change))
    for f in report.findings:
        level = "error" if f.severity == "error" else "notice"
        yield _annotation(level, f.file, f.line, f.code, _message(f), f.remedy)
    yield _summary(report)


def _annotation(level: str, file: str | None, line: int | None, title: str, *lines: str) -> str:
    properties = ",".join(
        f"{key}={printable(str(value).translate(_GITHUB_PROPERTY))}"
        for key, value in (("file", file), ("line", line), ("title", title))
        if value
    )
    message = "%0A".join(printable(text).translate(_GITHUB_MESSAGE) for text in lines)
    return f"::{level} {properties}::{message}"


def _message(finding: Finding) -> str:
    hint = f"; did you mean '{finding.suggestion}'?" if finding.suggestion else ""
    return finding.message + hint


def _describe(change: Change) -> str:
    node = f" {'to' if change.action == 'added' else 'from'} {change.node}" if change.node else ""
    return f"{change.action} '{change.symbol}'{node}"


def _summary(report: Report) -> str:
    errors = len(report.errors)
    summary = f"{errors} problem{'s' * (errors > 1)} found." if errors else "No drift found."
    if not errors and not report.complete:
        reasons = [report.missing_input] if report.missing_input else []
        if any(finding.code == Code.NOT_CHECKED for finding in report.findings):
            reasons.append("see the notes above")
        summary = f"Not fully checked: {'; '.join(reasons)}. The other checks passed."
    return summary + (" The map changed: relink the library." if report.changes else "")
