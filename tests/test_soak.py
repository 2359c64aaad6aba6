"""C threads, tasks, compiled code, greenlets and forks on one bank, whose total must not drift.

Nor may its memory. It takes seconds, or as long as ``NAPI_PY_SOAK_SECONDS``; ``-s`` shows figures.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

SOAK = Path(__file__).with_name("soak")
SECONDS = float(os.environ.get("NAPI_PY_SOAK_SECONDS", "3"))
#: How far the last quarter's least value may lie above the second's. The first is the warm-up.
ALLOWED_GROWTH = {"live_objects": 500, "live_bytes": 64 << 10, "other_resident_bytes": 8 << 20}
#: The heap's own size follows the load, as each busy thread may add 8 MiB before a collection.
MOST_COMMITTED = 64 << 20


@pytest.mark.bulky
@pytest.mark.timeout(SECONDS + 400)
def test_the_total_is_conserved_and_memory_stays_flat(build_native, tmp_path):
    # It uses the helpers of the C tests, but not their list of tests.
    library = build_native(SOAK / "tellers.c", shared=True, flags=["-Wno-unused-variable"])
    result = subprocess.run(
        [sys.executable, SOAK / "bank.py", library, str(SECONDS)],
        capture_output=True,
        text=True,
        timeout=SECONDS + 300,
        cwd=tmp_path,
    )
    assert (result.returncode, result.stderr) == (0, "")
    rounds = [json.loads(line) for line in result.stdout.splitlines()]
    quarter = len(rounds) // 4
    print(f"\n{len(rounds)} rounds; the last: {rounds[-1]}")

    assert {error for each in rounds for error in each["audit_errors"]} == {0}
    assert all(rounds[-1]["moves"].values())
    assert rounds[-1]["is_compiled"]
    assert min(each["committed_bytes"] for each in rounds[-quarter:]) <= MOST_COMMITTED
    for figure, allowed in ALLOWED_GROWTH.items():
        early, late = (
            min(each[figure] for each in part)
            for part in (rounds[quarter : 2 * quarter], rounds[-quarter:])
        )
        print(f"{figure}: {early}, then {late}")
        assert late - early <= allowed, figure
