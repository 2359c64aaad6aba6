"""Take the flags that decide what headers declare from a ``compile_commands.json``."""

import json
import os
import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from .includes import INCLUDE
from .results import HeaderError

# Only these are taken, so that a database cannot make the compiler write a file or load a plugin.
_WITH_PATH = ("-I", "-isystem", "-iquote", "-idirafter", "-isysroot", "--sysroot")
_WITH_FILE = ("-include", "-imacros")
_WITH_VALUE = re.compile(
    rf"({'|'.join([*_WITH_PATH, *_WITH_FILE])}|-D|-U)(?!-)=?(.*)|(-target)()", re.S
)
_ALONE = re.compile(
    r"-(std|stdlib|-target|fvisibility)=.+|-m(32|64)|-nostdinc(\+\+)?|-pthread|-ansi"
    r"|-f(no-)?(rtti|exceptions|char8_t|short-wchar|signed-char|unsigned-char)"
)
_CXX_SOURCES = (".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CPP")


class _Command(NamedTuple):
    directory: str
    source: str
    words: list[str]


class Database:
    """Headers have no command of their own, so they borrow that of the library's sources."""

    def __init__(self, path: str, headers: Collection[str], library: str) -> None:
        self._file = os.path.join(path, "compile_commands.json") if os.path.isdir(path) else path
        self._headers = {os.path.basename(header) for header in headers}
        name = os.path.basename(library).partition(".so")[0].removeprefix("lib")
        # Where CMake, Meson and Automake put a library's objects.
        self._objects = re.compile(rf"(?:^|/)(?:lib)?{re.escape(name)}(?:\.dir/|\.so|_la-)")
        self._commands = [
            command
            for command in map(self._command, self._entries())
            if command.source.endswith((".c", *_CXX_SOURCES))
        ]
        if not self._commands:
            raise HeaderError("the compilation database has no C or C++ source", self._file)

    def flags(self, *, cxx: bool) -> list[str]:
        """The commonest flags among the sources that are likeliest to be the library's."""
        commands = self._commands
        for test in (
            lambda command: any(self._objects.search(word) for word in _outputs(command)),
            lambda command: "-fPIC" in command.words or "-fpic" in command.words,
            self._includes_a_header,
            lambda command: command.source.endswith(_CXX_SOURCES) == cxx,
        ):
            commands = list(filter(test, commands)) or commands
        counts = Counter(tuple(self._flags(command)) for command in commands)
        return list(counts.most_common(1)[0][0])

    def _entries(self) -> list[Any]:
        try:
            with open(self._file, "rb") as stream:
                entries = json.load(stream)
        except OSError as error:
            message = f"cannot read the compilation database: {error.strerror}"
            raise HeaderError(message, self._file) from None
        except (ValueError, RecursionError) as error:
            message = f"the compilation database is not valid JSON: {error}"
            raise HeaderError(message, self._file) from None
        if not isinstance(entries, list):
            raise HeaderError("a compilation database is a JSON list of commands", self._file)
        return entries

    def _command(self, entry: Any) -> _Command:
        match entry:
            case {"directory": str(directory), "file": str(source), "arguments": list(words)}:
                pass
            case {"directory": str(directory), "file": str(source), "command": str(line)}:
                words = self._split(line)
            case _:
                message = "each entry needs 'directory', 'file', and 'arguments' or 'command'"
                raise HeaderError(f"{message}, unlike {json.dumps(entry)[:80]}", self._file)
        if not all(isinstance(w, str) and "\0" not in w for w in [directory, source, *words]):
            raise HeaderError(f"the command for {source!r} is not plain text", self._file)
        if not words:
            raise HeaderError(f"the command for {source!r} is empty", self._file)
        directory = os.path.join(os.path.dirname(self._file), directory)
        return _Command(directory, os.path.join(directory, source), words)

    def _split(self, line: str) -> list[str]:
        if "\xa0-" in line:
            raise HeaderError(f"a no-break space comes before a flag in {line[:80]!r}", self._file)
        # shlex takes a millisecond over a long command.
        if line.isascii() and not re.search(r"""["'\\]""", line):
            return line.split()
        try:
            return shlex.split(line)
        except ValueError as error:
            raise HeaderError(f"cannot read {line[:80]!r}: {error}", self._file) from None

    def _includes_a_header(self, command: _Command) -> bool:
        try:
            with open(command.source, encoding="utf-8-sig", errors="replace") as stream:
                names = INCLUDE.findall(stream.read())
        except OSError:  # a generated source may not be there yet
            return False
        return any(os.path.basename(name) in self._headers for _, name in names)

    def _expanded(self, command: _Command) -> Iterator[str]:
        for word in command.words[1:]:
            if word.startswith("-Wp,"):
                yield from word.split(",")[1:]
            elif not word.startswith("@"):
                yield word
            elif not word.endswith(".modmap"):  # CMake writes those only as it builds
                file = os.path.join(command.directory, word[1:])
                try:
                    with open(file, encoding="utf-8-sig", errors="surrogateescape") as stream:
                        yield from self._split(stream.read())
                except OSError as error:
                    message = f"cannot read the response file {file}: {error.strerror}"
                    raise HeaderError(message, self._file) from None

    def _flags(self, command: _Command) -> Iterator[str]:
        words = self._expanded(command)
        for word in words:
            if word in ("-Xclang", "-o"):
                next(words, None)
            elif _ALONE.fullmatch(word):
                yield word
            elif match := _WITH_VALUE.fullmatch(word):
                flag, value = match[1] or match[3], match[2] or next(words, "")
                beside = os.path.join(command.directory, value)
                if flag in _WITH_PATH or (flag in _WITH_FILE and os.path.exists(beside)):
                    value = beside
                yield from [f"--target={value}"] if flag == "-target" else [flag, value]


def _outputs(command: _Command) -> Iterator[str]:
    return (word for word in command.words if word.endswith((".o", ".lo")))
