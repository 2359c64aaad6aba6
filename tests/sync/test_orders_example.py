import subprocess
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "async_orders" / "orders.c"


@pytest.mark.bulky
def test_the_clerks_serve_every_order_once(build_native):
    result = subprocess.run([build_native(EXAMPLE)], capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == f"1000 clerks served 5000 orders and took {sum(range(5001))}\n"
