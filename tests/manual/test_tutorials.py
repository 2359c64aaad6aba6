"""Follows the tutorials as a reader does, with each command and edit, and compares the output."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(
    r"^\.\. code-block:: (console|diff)\n(?:   :caption: (.*)\n)?\n((?:   .*\n)+)", re.MULTILINE
)


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # Under `make test`, the tutorial's make would announce its folder and look for a job server.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("MAKE")} | {"PATH": path}
    result = subprocess.run(
        command, shell=True, cwd=folder, env=environment, capture_output=True, text=True
    )
    assert result.stderr == "", command
    return result.returncode, without_times(result.stdout)


def without_times(output):
    return re.sub(r"\(\d+\.\d+ s\)", "", output)


def edit(file, diff):
    old, new = ("".join(re.findall(rf"(?m)^[ {sign}](.*\n)", diff)) for sign in "-+")
    text = file.read_text()
    assert text.count(old) == 1, diff
    file.write_text(text.replace(old, new))


def follow(page, example, folder):
    """Gives the exit status of each command."""
    shutil.copytree(ROOT / "examples" / example, folder, dirs_exist_ok=True)
    statuses = []
    for language, caption, block in BLOCK.findall((ROOT / "docs" / page).read_text("utf-8")):
        text = textwrap.dedent(block)
        if language == "diff":
            edit(folder / caption, text)
            continue
        for step in re.split(r"(?m)^\$ ", text)[1:]:
            command, _, expected = step.partition("\n")
            status, output = run(command, folder)
            assert output == without_times(expected), command
            statuses.append(status)
    return statuses


@pytest.mark.bulky
def test_the_python_tutorial(tmp_path, monkeypatch):
    monkeypatch.delenv("NAPI_PY_JIT", raising=False)
    assert follow("python_tutorial.rst", "traffic", tmp_path) == [0] * 4


def test_the_lint_tutorial(tmp_path):
    assert follow("lint_tutorial.rst", "checksum", tmp_path) == [0] * 4 + [1] + [0] * 6 + [1]
