"""Read C++ headers. Only this module's importer pays for libclang."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import libclang
from .cxx_symbols import Collector
from .includes import Plan, without_comments
from .results import HeaderError, Headers

# libclang shows no cursor for the explicit instantiation of a function or a variable. An explicit
# specialization has the same symbol and does have one, so it is parsed in its place.
_EXTERN_TEMPLATE = re.compile(rb"\bextern(\s+)template\b(?!\s*(?:class|struct|union)\b)")


def read_cxx(
    plan: Plan, files: Sequence[str], compiler: list[str], flags: list[str]
) -> tuple[Headers, set[str]]:
    """What the files declare, and the real paths of all that they include."""
    visibilities = [flag.partition("=")[2] for flag in flags if flag.startswith("-fvisibility=")]
    flags = [flag for flag in flags if not flag.startswith("-fvisibility")]
    flags = [*libclang.toolchain_flags(compiler, flags), *flags]
    if hides := visibilities[-1:] in (["hidden"], ["internal"]):
        flags.append("-fvisibility=protected")  # to tell what is unmarked from what is hidden

    sources = {real: Path(real).read_bytes() for real in plan.own}
    replaced = {
        real: _EXTERN_TEMPLATE.sub(rb"template\1<>    ", text)
        for real, text in sources.items()
        if _EXTERN_TEMPLATE.search(text)
    }
    unread: tuple[str, ...] = ()
    try:
        unit, reached = _parse(plan, files, flags, replaced)
    except HeaderError:
        if not replaced:
            raise
        unit, reached = _parse(plan, files, flags, {})
        unread = tuple(plan.own[real] for real in replaced if real in reached)

    rtti = [flag for flag in flags if flag in ("-frtti", "-fno-rtti")]
    collector = Collector(plan.own, hides=hides, has_rtti=rtti[-1:] != ["-fno-rtti"])
    collector.collect(unit.cursor)
    skipped = {
        file: without_comments(
            b"\n".join(
                sources[real][start:end] for start, end in libclang.skipped_spans(unit, real)
            ).decode(errors="replace")
        )
        for real, file in plan.own.items()
        if real in reached
    }
    headers = Headers(
        collector.declarations(),
        cxx_files=tuple(plan.own[real] for real in files),
        skipped_text=skipped,
        types=frozenset(collector.types),
        private_types=frozenset(collector.private_types - collector.types),
        templates=frozenset(collector.templates),
        unread_instantiations=unread,
    )
    return headers, reached


def _parse(
    plan: Plan, files: Sequence[str], flags: list[str], replaced: dict[str, bytes]
) -> tuple[Any, set[str]]:
    named, roots, rest = plan.stages(files)
    included = list(dict.fromkeys([*named, *roots])) or rest[:1]  # each parse takes a second
    while True:
        try:
            unit = libclang.parse(included, flags, replaced)
        except HeaderError as error:
            file = error.file and plan.own.get(os.path.realpath(error.file), error.file)
            raise HeaderError(error.message, file, error.line) from None
        names = {inclusion.include.name for inclusion in unit.get_includes()}
        reached = {*included, *map(os.path.realpath, names)}
        if not (unreached := [file for file in rest if file not in reached]):
            return unit, reached
        included += unreached
