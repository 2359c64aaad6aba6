"""What the typed C++ layer refuses to compile. One run of the compiler checks it all."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

import toolchain

SOURCE = Path(__file__).with_name("mistakes.cpp")


def messages_by_line(output, is_clang):
    """GCC names the user's line before the error in a template, and Clang after it."""
    found, line, waiting = {}, None, []
    for message in output.splitlines():
        place = re.match(rf"\S*{SOURCE.name}:(\d+):", message)
        if is_clang and " error: " in message:
            waiting = [message]
        if place:
            line = int(place[1])
            found.setdefault(line, []).extend(waiting)
        if not is_clang and " error: " in message:
            found[line].append(message)
    return found


@pytest.mark.packaging
def test_each_mistake_is_a_compile_error_that_says_what_is_wrong():
    command = [*shlex.split(os.environ.get("CXX", "c++")), "-std=c++17", "-fsyntax-only"]
    command += ["-Werror=unused-result", *shlex.split(toolchain.config("--cflags")), SOURCE]
    is_clang = "clang" in subprocess.check_output([command[0], "--version"], text=True)
    command.append("-ferror-limit=0" if is_clang else "-ftrack-macro-expansion=0")
    output = subprocess.run(command, capture_output=True, text=True).stderr
    found = messages_by_line(output, is_clang)
    lines = enumerate(SOURCE.read_text("utf-8").splitlines(), 1)
    wanted = {number: line.partition("; // ")[2] for number, line in lines if "; // " in line}
    missing = {n: words for n, words in wanted.items() if words not in " ".join(found.get(n, ()))}
    assert len(wanted) > 25
    assert missing == {}
