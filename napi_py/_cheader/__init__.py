"""Read what C and C++ headers declare: the one reader behind the lint and the cffi shim.

The build imports this from the source tree, so it needs only the standard library and pycparser.

The project's compiler preprocesses the headers. Its output is cut into file-scope declarations,
and only the library's own, with the foreign typedefs that they need, are rewritten into plain C
and parsed. So system headers cost little time, and their extensions cannot stop the parser.
C++ goes to libclang, which is imported only when there is some to read.
"""

import os
from collections.abc import Iterable, Sequence
from typing import Literal

from .compiler import compiler_command, flags_for, preprocess
from .includes import Plan, plan_includes
from .pieces import Piece, split
from .results import Declaration, HeaderError, Headers, StrPath

__all__ = [
    "Declaration",
    "HeaderError",
    "Headers",
    "StrPath",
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
    compile_commands: StrPath | None = None,
    library: StrPath | None = None,
    cxx: Literal["none", "plain", "mixed", "all"] = "none",
    is_copy: bool = False,
) -> Headers:
    """Read the named header files, and every header below the named directories.

    These are the library's own files; whatever else they include only supplies types. `exclude`
    holds globs for files to leave out of the directories. `compiler` defaults to ``$CC``, then
    ``cc``, and for C++ to ``$CXX``, then ``c++``. The name of `library` helps to choose among the
    `compile_commands`. `cxx` says which headers to read as C++: none, those that are plainly C++,
    also the C headers that have C++ under a conditional, or all. `is_copy` says that the
    flags' include paths may lead to other copies of these headers, which must not be used. Raises
    `HeaderError`.
    """
    plan = plan_includes([os.fspath(header) for header in headers], list(exclude))
    given = [*flags, *(word for path in include_dirs for word in ("-I", os.fspath(path)))]
    given += [word for define in defines for word in ("-D", define)]
    own_dirs = [word for directory in plan.search_dirs for word in ("-I", directory)]
    first, last = (own_dirs, []) if is_copy else ([], own_dirs)
    database = None
    if compile_commands is not None:
        from .database import Database

        database = Database(os.fspath(compile_commands), plan.own, os.fspath(library or ""))

    def all_flags(language: str) -> list[str]:
        stored = database.flags(cxx=language == "C++") if database else []
        if language == "C":  # the C compiler knows its target, and GCC refuses to be told
            stored = [flag for flag in stored if not flag.startswith("--target=")]
        return flags_for(language, [*first, *stored, *given, *last])

    def read_c(skipped: set[str]) -> Headers:
        files = [real for real in plan.own if real not in skipped]
        if not files:
            return Headers((), words=plan.words)
        return _read_c(plan, files, [*compiler_command(compiler), "-E", "-x", "c", *all_flags("C")])

    def read_cxx(chosen: set[str]) -> tuple[Headers, set[str]]:
        files = [real for real in plan.own if real in chosen]
        return _read_cxx(plan, files, compiler_command(compiler, "C++"), all_flags("C++"))

    chosen = {"none": set(), "plain": plan.cxx, "mixed": plan.cxx | plan.mixed, "all": {*plan.own}}
    if not chosen[cxx]:
        set_aside = tuple(file for real, file in plan.own.items() if real in plan.cxx)
        return read_c(plan.cxx)._replace(cxx_files=set_aside)
    in_cxx, reached = read_cxx(chosen[cxx])
    try:
        in_c = read_c(reached)
    except HeaderError:  # among C++ headers, one that is not C is C++ that did not look it
        in_cxx, reached = read_cxx(chosen["all"])
        in_c = read_c(reached)
    by_symbol = {d.symbol: d for d in (*in_cxx.declarations, *in_c.declarations)}
    return in_cxx._replace(
        declarations=tuple(by_symbol.values()),
        foreign_text=in_c.foreign_text,
        words=plan.words,
        skipped_text={**in_c.skipped_text, **in_cxx.skipped_text},
        preprocessed=in_c.preprocessed,
    )


def _read_cxx(
    plan: Plan, files: list[str], compiler: list[str], flags: list[str]
) -> tuple[Headers, set[str]]:
    try:
        from .cxx import read_cxx
    except ImportError as error:
        raise HeaderError(
            f"reading this C++ header needs libclang ({error}); install the extra with "
            "`pip install 'napi-py[cxx]'`, or leave the header out",
            plan.own[files[0]],
        ) from None
    try:
        return read_cxx(plan, files, compiler, flags)
    except UnicodeError as error:
        raise HeaderError(f"libclang needs paths and names in UTF-8: {error}") from None


def _read_c(plan: Plan, files: list[str], command: list[str]) -> Headers:
    from .parsing import parse  # pycparser is slow to import, and many lints read no header

    included: list[str] = []
    pieces: list[Piece] = []
    reached: set[str] = set()
    text = ""
    for stage in plan.stages(files):
        if unreached := [file for file in stage if file not in reached]:
            included += unreached
            text = preprocess(command, included)
            pieces, reached = split(text, plan.own)

    declarations, nodes = parse(pieces)
    foreign: dict[str, list[str]] = {}
    for piece in pieces:
        if not piece.own:
            foreign.setdefault(piece.file, []).append(piece.text)
    return Headers(
        declarations,
        nodes,
        foreign_text={file: "".join(texts) for file, texts in foreign.items()},
        words=plan.words,
        skipped_text={plan.own[real]: plan.conditional_text[plan.own[real]] for real in files},
        preprocessed=text,
    )
