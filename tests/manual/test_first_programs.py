import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ACCOUNTS = ROOT / "examples" / "accounts" / "accounts.py"


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout


def test_the_first_c_program_prints_what_the_manual_says(build_native):
    program = build_native(ROOT / "examples" / "counter" / "counter.c")
    assert output_of(program) == (
        "count = 42\nTypeError: Cannot set sendable property with mismatched type\n"
    )


@pytest.mark.bulky
def test_the_first_python_program_prints_what_the_manual_says():
    first, last, balance = output_of(sys.executable, ACCOUNTS).splitlines()
    assert (first[:12], last[:13]) == ("Year 1 took ", "Year 50 took ")
    assert balance == f"Each account has {100 * (1 + 0.05 / 365) ** (50 * 365):.2f}."


def test_the_readme_shows_that_program():
    assert ACCOUNTS.read_text("utf-8") in (ROOT / "README.md").read_text("utf-8")
