"""Run the project's compiler as a preprocessor."""

import os
import re
import shlex
import subprocess
from collections.abc import Sequence

from .results import HeaderError

_COMPILER_ERROR = re.compile(r"^(.+?):(\d+):(?:\d+:)? (?:fatal )?error: (.*)", re.M)


def compiler_command(compiler: str | Sequence[str] | None) -> list[str]:
    compiler = compiler or os.environ.get("CC", "")
    try:
        return (shlex.split(compiler) if isinstance(compiler, str) else list(compiler)) or ["cc"]
    except ValueError as error:
        raise HeaderError(f"cannot read the compiler command {compiler!r}: {error}") from None


def preprocess(command: list[str], files: list[str]) -> str:
    includes = [word for file in files for word in ("-include", file)]
    try:
        run = subprocess.run(
            [*command, *includes, "-"],
            input="",
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            env={**os.environ, "LC_ALL": "C"},
        )
    except OSError as error:
        raise HeaderError(
            f"cannot run the C compiler {command[0]!r} to read the headers: {error.strerror}; "
            "install one, or name it in CC"
        ) from None
    if run.returncode == 0:
        return run.stdout
    if place := _COMPILER_ERROR.search(run.stderr):
        raise HeaderError(f"the header does not preprocess: {place[3]}", place[1], int(place[2]))
    reason = run.stderr.strip().partition("\n")[0] or f"exit status {run.returncode}"
    raise HeaderError(f"{command[0]} cannot preprocess the headers: {reason}")
