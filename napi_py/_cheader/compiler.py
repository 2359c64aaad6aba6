"""Run the project's compiler as a preprocessor."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Sequence

from .results import HeaderError

_COMPILER_ERROR = re.compile(r"^(.+?):(\d+):(?:\d+:)? (?:fatal )?error: (.*)", re.M)
_VARIABLES = {"C": "CC", "C++": "CXX"}
_CXX_FLAG = re.compile(r"-std=\w+\+\+.*|-stdlib=.*|-nostdinc\+\+|-f(no-)?(rtti|char8_t)")


def compiler_command(compiler: str | Sequence[str] | None, language: str = "C") -> list[str]:
    compiler = compiler or os.environ.get(_VARIABLES[language], "")
    default = ["cc" if language == "C" else "c++"]
    try:
        return (shlex.split(compiler) if isinstance(compiler, str) else list(compiler)) or default
    except ValueError as error:
        raise HeaderError(f"cannot read the compiler command {compiler!r}: {error}") from None


def flags_for(language: str, flags: Iterable[str]) -> list[str]:
    """One list serves both languages, so each leaves out what only the other takes."""
    if language == "C":
        return [flag for flag in flags if not _CXX_FLAG.fullmatch(flag)]
    return [flag for flag in flags if not flag.startswith("-std=") or "++" in flag]


def preprocess(command: list[str], files: list[str]) -> str:
    includes = [word for file in files for word in ("-include", file)]
    return run_compiler([*command, *includes, "-"], "C").stdout


def run_compiler(command: list[str], language: str) -> subprocess.CompletedProcess[str]:
    try:
        run = subprocess.run(
            command,
            input="",
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            env={**os.environ, "LC_ALL": "C"},
        )
    except OSError as error:
        raise HeaderError(
            f"cannot run the {language} compiler {command[0]!r} to read the headers: "
            f"{error.strerror}; install one, or name it in {_VARIABLES[language]}"
        ) from None
    if run.returncode == 0:
        return run
    if place := _COMPILER_ERROR.search(run.stderr):
        raise HeaderError(f"the header does not preprocess: {place[3]}", place[1], int(place[2]))
    lines = run.stderr.strip().splitlines() or [f"exit status {run.returncode}"]
    reason = next((line for line in lines if "error:" in line), lines[0])
    raise HeaderError(f"{command[0]} cannot preprocess the headers: {reason}")
