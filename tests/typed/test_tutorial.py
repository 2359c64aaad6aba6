"""Runs the commands of the C++ tutorial as the page has them, and compares what they print."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CONSOLE = re.compile(r"^\.\. code-block:: console\n\n((?:   .*\n)+)", re.MULTILINE)


@pytest.mark.packaging
def test_the_tutorial_does_what_it_says(tmp_path):
    shutil.copytree(ROOT / "examples" / "backtest", tmp_path, dirs_exist_ok=True)
    page = (ROOT / "docs" / "cpp_tutorial.rst").read_text("utf-8")
    session = "".join(map(textwrap.dedent, CONSOLE.findall(page)))
    steps = [step.partition("\n")[::2] for step in re.split(r"(?m)^\$ ", session)[1:]]
    assert len(steps) == 7
    inherited = shlex.quote(os.environ.get("PYTHONPATH", "."))

    def run(command):
        command = command.replace("napi-py ", f"{shlex.quote(sys.executable)} -P -m napi_py ")
        command = command.replace("PYTHONPATH=.", f"PYTHONPATH=.:{inherited}")
        result = subprocess.run(
            command, shell=True, cwd=tmp_path, capture_output=True, text=True, timeout=240
        )
        return result.returncode, result.stdout, result.stderr

    for command, output in steps:
        assert run(command) == (0, output, ""), command
    ticks = (tmp_path / "ticks.csv").read_text("utf-8")
    (tmp_path / "saved.csv").write_text(ticks + "\n", "utf-8-sig", newline="\r\n")
    assert run("PYTHONPATH=. ./backtest saved.csv") == (0, steps[2][1], "")
    assert run("PYTHONPATH=. ./backtest missing.csv") == (1, "", "cannot read missing.csv\n")
