import subprocess
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "examples" / "counter" / "counter.c"


def test_the_manuals_first_c_program_prints_what_the_manual_says(build_native):
    program = build_native(SOURCE)
    output = subprocess.run([program], capture_output=True, text=True, check=True, timeout=60)
    assert output.stdout == (
        "count = 42\nTypeError: Cannot set sendable property with mismatched type\n"
    )
