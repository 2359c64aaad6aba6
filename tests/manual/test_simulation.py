import re
import subprocess
from pathlib import Path

import pytest

SIMULATION = Path(__file__).parents[2] / "examples" / "simulation"


@pytest.fixture(scope="module")
def run_host(build_native):
    host = build_native(SIMULATION / "host.c", embed=True, flags=["-O2"])
    return lambda script: subprocess.run(
        [host, script], capture_output=True, text=True, timeout=120
    )


def test_python_steers_the_bodies_that_native_threads_move(run_host):
    result = run_host(SIMULATION / "steer.py")
    assert (result.returncode, result.stderr) == (0, "")
    assert "48 bodies have formed a ring" in result.stdout
    assert re.search(r"field types hold in Python too: .*goal_x", result.stdout)
    assert re.search(r"the threads took [1-9][\d,]* steps", result.stdout)
    assert re.search(r"it takes \d+. closest_distance: compiled\n", result.stdout)
    assert "The host finds the first body at (-1.0, 1.0)." in result.stdout


def test_a_script_that_raises_ends_the_host_with_its_traceback(run_host, tmp_path):
    script = tmp_path / "brökén.py"
    script.write_text("def steer(bodies):\n    bodies[0].colour = 1\n")
    result = run_host(script)
    assert result.returncode == 1
    assert "in steer" in result.stderr
    assert "colour" in result.stderr.splitlines()[-1]
