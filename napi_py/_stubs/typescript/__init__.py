"""Types from a TypeScript or ArkTS declaration file."""

import re
from collections.abc import Callable
from pathlib import Path

from ..model import Declaration, SourceError

SUFFIXES = (".ts", ".ets", ".mts", ".cts")


def module_name(source: Path) -> str:
    """OpenHarmony keeps the types of ``libentry.so`` in ``libentry/Index.d.ts``."""
    name = source.name.partition(".")[0]
    folder = source.absolute().parent.name
    if name.lower() == "index" and folder.startswith("lib"):
        name = folder
    return re.sub(r"\W|^(?=\d)|^$", "_", name)


def read(source: Path, warn: Callable[[str], None]) -> list[Declaration]:
    try:
        from . import declarations, scopes
    except ModuleNotFoundError as error:
        raise SourceError(
            f"reading TypeScript needs {error.name}: pip install 'napi-py[stubs]'"
        ) from None
    try:
        return declarations.of_module(scopes.of_file(source), warn)
    except RecursionError:
        raise SourceError(f"{source}: its types are nested too deeply") from None
