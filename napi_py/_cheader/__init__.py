"""Read what C headers declare: the one reader behind the lint and the cffi shim.

The build imports this from the source tree, so it needs only the standard library and pycparser.

The project's compiler preprocesses the headers. Its output is cut into file-scope declarations,
and only the library's own, with the foreign typedefs that they need, are rewritten into plain C
and parsed. So system headers cost little time, and their extensions cannot stop the parser.
"""

import os
from collections.abc import Iterable, Sequence

from .compiler import compiler_command, preprocess
from .includes import plan_includes
from .pieces import Piece, split
from .results import Declaration, HeaderError, Headers, StrPath

__all__ = [
    "HIDDEN",
    "LINE_MARKER",
    "Declaration",
    "HeaderError",
    "Headers",
    "StrPath",
    "first_line",
    "read_headers",
]


def read_headers(
    headers: Iterable[StrPath],
    *,
    include_dirs: Iterable[StrPath] = (),
    defines: Iterable[str] = (),
    exclude: Iterable[str] = (),
    compiler: str | Sequence[str] | None = None,
    flags: Iterable[str] = (),
) -> Headers:
    """Read the named header files, and every ``*.h`` below the named directories.

    These are the library's own files; whatever else they include only supplies types. `exclude`
    holds globs for files to leave out of the directories. `compiler` defaults to ``$CC``, then
    ``cc``. Raises `HeaderError`.
    """
    from .parsing import parse  # pycparser is slow to import, and many lints read no header

    plan = plan_includes([os.fspath(header) for header in headers], list(exclude))
    command = [*compiler_command(compiler), "-E", "-x", "c", *flags]
    for directory in [*include_dirs, *plan.search_dirs]:
        command += ["-I", os.fspath(directory)]
    for define in defines:
        command += ["-D", define]

    included: list[str] = []
    pieces: list[Piece] = []
    reached: set[str] = set()
    for stage in plan.stages:
        if unreached := [file for file in stage if file not in reached]:
            included += unreached
            pieces, reached = split(preprocess(command, included), plan.own)

    declarations, nodes = parse(pieces)
    foreign: dict[str, list[str]] = {}
    for piece in pieces:
        if not piece.own:
            foreign.setdefault(piece.file, []).append(piece.text)
    foreign_text = {file: "".join(texts) for file, texts in foreign.items()}
    return Headers(declarations, nodes, tuple(plan.cxx_files), foreign_text, plan.words)
