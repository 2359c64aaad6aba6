"""Choose the files to include, and tell the C++ ones from the C ones."""

import fnmatch
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .results import HeaderError

_CXX_SUFFIXES = (".hpp", ".hh", ".hxx", ".h++")
_COMMENT_OR_STRING = re.compile(r'/\*.*?(?:\*/|\Z)|//[^\n]*|("(?:[^"\\\n]|\\.)*+")', re.S)
_CONDITIONAL = re.compile(r"^[ \t]*#[ \t]*(if|endif)(.*)", re.M)
_INCLUDE_GUARD = re.compile(r"(?:ndef\s|\s*!\s*defined\b)[\s(]*(\w+)[\s)]*#\s*define\s+\1\b")
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*([<"])([^>"\n]+)', re.M)
_CXX_CODE = (
    r"^[ \t]*(?:namespace\b[\w:\s]*+[{=]|template\s*<|class\s+\w[\w\s]*+[{:;]|using\s+\w"
    r'|extern\s*"C\+|(?:public|private|protected)\s*:|virtual\s+[~\w]|std::\w)'
)
_CXX_PART = re.compile(_CXX_CODE + r"|\boperator\s*[-+*/<>=!]+\s*\(", re.M)
_CXX_ONLY = re.compile(_CXX_CODE + r'|^[ \t]*(?:extern\s*"C|#\s*include\s*<\w+>)', re.M)
# A library may have a file of one of these names, yet mean the system's by <name>.
_SYSTEM_NAMES = re.compile(
    r"(assert|ctype|endian|err|errno|error|features|float|limits|locale|malloc|math|memory|poll"
    r"|regex|sched|search|semaphore|signal|std\w+|strings?|syslog|threads|time|wchar)\.h"
)


class Plan(NamedTuple):
    own: dict[str, str]  # real path -> the path as the user gave it
    named: list[str]  # real paths, as in the next three
    includes: dict[str, set[str]]
    cxx: set[str]
    mixed: set[str]  # C, with C++ under a conditional
    search_dirs: list[str]
    words: dict[str, frozenset[str]]
    conditional_text: dict[str, str]

    def stages(self, files: Sequence[str]) -> list[list[str]]:
        """Some headers refuse to be included alone, so each stage adds those not yet reached."""
        wanted = set(files)
        named: dict[str, set[str]] = {}
        for real in self.named:
            if real in wanted and not any(real in reach for reach in named.values()):
                reach = self._reach(real)
                named = {other: named[other] for other in named if other not in reach}
                named[real] = reach
        included = {target for real in files for target in self.includes[real] if target != real}
        return [list(named), [real for real in files if real not in included], list(files)]

    def _reach(self, start: str) -> set[str]:
        reached, pending = {start}, [start]
        while pending:
            new = self.includes.get(pending.pop(), set()) - reached
            reached |= new
            pending += new
        return reached


def plan_includes(paths: list[str], exclude: list[str]) -> Plan:
    own = {os.path.realpath(file): file for file in _header_files(paths, exclude)}
    by_name: dict[str, list[str]] = {}
    for file in own.values():
        by_name.setdefault(os.path.basename(file), []).append(os.path.abspath(file))

    search_dirs: dict[str, None] = {}

    def own_includes(file: str, text: str) -> Iterator[str]:
        for opener, name in INCLUDE.findall(text):
            beside = os.path.join(os.path.dirname(file), name)
            if opener == '"' and os.path.exists(beside):
                yield os.path.realpath(beside)
            elif not _SYSTEM_NAMES.fullmatch(name):
                namesakes = sorted(
                    {*by_name.get(os.path.basename(name), ())} - {os.path.abspath(file)}
                )
                if found := next((path for path in namesakes if path.endswith("/" + name)), None):
                    search_dirs[found.removesuffix(name)] = None
                    yield os.path.realpath(found)

    includes, always_includes, words, conditional_text = {}, {}, {}, {}
    cxx, mixed = set(), set()
    for real, file in own.items():
        text = _read_without_comments(file)
        certain, conditional_text[file] = _split_at_conditionals(text)
        words[file] = frozenset(re.findall(r"[\w$]+", text))
        includes[real] = set(own_includes(file, text))
        always_includes[real] = set(own_includes(file, certain))
        if file.endswith(_CXX_SUFFIXES) or _CXX_ONLY.search(certain):
            cxx.add(real)
        elif _CXX_PART.search(conditional_text[file]):
            mixed.add(real)
    while users := {real for real in own if real not in cxx and always_includes[real] & cxx}:
        cxx |= users

    named = [real for real in map(os.path.realpath, paths) if real in own]
    return Plan(own, named, includes, cxx, mixed, list(search_dirs), words, conditional_text)


def _header_files(paths: list[str], exclude: list[str]) -> Iterator[str]:
    for path in paths:
        if not os.path.isdir(path):
            yield path
            continue
        found = sorted(
            os.path.join(directory, name)
            for directory, _, names in os.walk(path)
            for name in names
            if name.endswith((".h", *_CXX_SUFFIXES))
        )
        if not found:
            raise HeaderError("the directory holds no header", path)
        for file in found:
            whole = os.path.abspath(file)
            if not any(fnmatch.fnmatchcase(whole, "*/" + glob.lstrip("/")) for glob in exclude):
                yield file


def _read_without_comments(file: str) -> str:
    try:
        with open(file, encoding="utf-8-sig", errors="replace") as stream:
            text = stream.read()
    except OSError as error:
        raise HeaderError(f"cannot read the header: {error.strerror}", file) from None
    if "\0" in text:
        raise HeaderError("the header holds NUL bytes: it is binary, or UTF-16 and not UTF-8", file)
    return without_comments(text)


def without_comments(text: str) -> str:
    return _COMMENT_OR_STRING.sub(lambda match: match[1] or " ", text)


def _split_at_conditionals(text: str) -> tuple[str, str]:
    """The text outside all conditionals but include guards, and the text inside them."""
    outside, inside, start, depth = [], [], 0, 0
    for match in _CONDITIONAL.finditer(text):
        if depth:
            depth += 1 if match[1] == "if" else -1
            inside.append(text[start : match.end()])
            start = match.end()
        elif match[1] == "if" and not _INCLUDE_GUARD.match(text, match.start(2)):
            outside.append(text[start : match.start()])
            start, depth = match.start(), 1
    return "".join([*outside, text[start:]]), "\n".join(inside)
