"""Load libclang, parse C++ headers with it, and make the calls that its bindings lack."""

import ctypes
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from clang import cindex  # type: ignore[import-untyped, import-not-found, unused-ignore]

from .compiler import run_compiler
from .results import HeaderError

if not hasattr(cindex.Config, "resource_dir"):
    raise ImportError("another distribution's clang package is in the way")

Cursor = Any
Kind: Any = cindex.CursorKind
HIDDEN, PROTECTED = 1, 2  # of CXVisibilityKind
_CONTINUE, _RECURSE = 1, 2
_SEARCH_LIST = re.compile(r"<\.\.\.> search starts here:\n(.*?)^End of search list", re.S | re.M)


class _String(ctypes.Structure):
    _fields_ = (("text", ctypes.c_char_p), ("flags", ctypes.c_uint))


class _Strings(ctypes.Structure):
    _fields_ = (("items", ctypes.POINTER(_String)), ("count", ctypes.c_uint))


class _Ranges(ctypes.Structure):
    _fields_ = (("count", ctypes.c_uint), ("items", ctypes.POINTER(cindex.SourceRange)))


def _function(name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *parameters)((f"clang_{name}", cindex.conf.lib))


_CURSOR, _ADDRESS = cindex.Cursor, ctypes.c_void_p
_Visitor = ctypes.CFUNCTYPE(ctypes.c_int, _CURSOR, _CURSOR, _ADDRESS)
_visit = _function("visitChildren", ctypes.c_uint, _CURSOR, _Visitor, _ADDRESS)
_manglings = _function("Cursor_getCXXManglings", ctypes.POINTER(_Strings), _CURSOR)
_free_strings = _function("disposeStringSet", None, _ADDRESS)
_skipped = _function("getSkippedRanges", ctypes.POINTER(_Ranges), _ADDRESS, _ADDRESS)
_free_ranges = _function("disposeSourceRangeList", None, _ADDRESS)
_initializer = _function("Cursor_getVarDeclInitializer", _CURSOR, _CURSOR)
_overload_count = _function("getNumOverloadedDecls", ctypes.c_uint, _CURSOR)
_overload = _function("getOverloadedDecl", _CURSOR, _CURSOR, ctypes.c_uint)
visibility: Callable[[Cursor], int] = _function("getCursorVisibility", ctypes.c_int, _CURSOR)


def toolchain_flags(compiler: list[str], flags: Sequence[str]) -> list[str]:
    """The compiler's target and standard library, since mangled names depend on both."""
    choosing = ("-stdlib=", "--sysroot=", "-m32", "-m64", "-nostdinc")
    options = [flag for flag in flags if flag.startswith(choosing)]
    for at, flag in enumerate(flags):
        options += flags[at : at + 2] if flag in ("--sysroot", "-isysroot") else ()
    account = run_compiler([*compiler, *options, "-E", "-v", "-x", "c++", "-"], "C++").stderr
    if not (search_list := _SEARCH_LIST.search(account)):
        raise HeaderError(f"{compiler[0]} does not say where its C++ headers are; use GCC or clang")
    # The bindings add their own libc++ unless they meet an -isystem.
    found = ["-nostdlibinc", "-isystem", os.devnull]
    found += [f"--target={target}" for target in re.findall(r"^Target: (\S+)", account, re.M)]
    if "clang version" not in account:
        found.append("-fclang-abi-compat=17")  # later ones mangle some templates as GCC does not
    for directory in map(str.strip, search_list[1].splitlines()):
        if "c++" in directory:
            found += ["-isystem", directory]
        elif not os.path.exists(os.path.join(directory, "stdatomic.h")):  # libclang has its own
            found += ["-idirafter", directory]
    return found


def parse(files: Sequence[str], flags: Sequence[str], replaced: Mapping[str, bytes]) -> Any:
    """A translation unit that includes the files. `replaced` holds other contents for some."""
    words = ["-x", "c++", "-Wno-everything", "-ferror-limit=1", *flags]
    words += [word for file in files for word in ("-include", file)]
    try:
        unit = cindex.Index.create().parse(
            "<headers>",
            words,
            [("<headers>", b""), *replaced.items()],
            cindex.TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD,
        )
    except cindex.TranslationUnitLoadError:
        raise HeaderError(f"libclang refuses one of the flags {' '.join(flags)}") from None
    for problem in unit.diagnostics:
        # A flag that only GCC knows is no reason to stop.
        if problem.severity >= problem.Error and not problem.spelling.startswith("unknown arg"):
            message = f"cannot parse this as C++ ({problem.spelling})"
            message += "; is an #include, an -I, a -D or a -std missing?"
            file = problem.location.file
            raise HeaderError(message, file and file.name, problem.location.line if file else None)
    return unit


def find(cursor: Cursor, kinds: frozenset[int], *, deep: bool = False) -> list[Cursor]:
    """The children, or all descendants, whose kind has one of these numbers."""
    found, step = [], _RECURSE if deep else _CONTINUE

    def visit(child: Cursor, _parent: Cursor, _data: object) -> int:
        if child._kind_id in kinds:
            child._tu = cursor._tu
            found.append(child)
        return step

    _visit(cursor, _Visitor(visit), None)
    return found


def numbers(*kinds: Any) -> frozenset[int]:
    return frozenset(kind.value for kind in kinds)


def manglings(method: Cursor) -> list[str]:
    """The symbols of a method: its variants if it constructs or destroys, and else its thunks."""
    names = [method.mangled_name]
    if strings := _manglings(method):
        names += [item.text.decode() for item in strings[0].items[: strings[0].count]]
        _free_strings(strings)
    return list(dict.fromkeys(names))


def has_initializer(variable: Cursor) -> bool:
    return not _initializer(variable).is_null()


def overloads(reference: Cursor) -> Iterator[Cursor]:
    for index in range(_overload_count(reference)):
        candidate = _overload(reference, index)
        candidate._tu = reference._tu
        yield candidate


def skipped_spans(unit: Any, file: str) -> list[tuple[int, int]]:
    """The byte offsets of what conditionals left out of a file."""
    ranges = _skipped(unit.obj, unit.get_file(file).obj)
    spans = [(span.start.offset, span.end.offset) for span in ranges[0].items[: ranges[0].count]]
    _free_ranges(ranges)
    return spans
