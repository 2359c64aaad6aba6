import os
import subprocess
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "plugins"


def test_worker_threads_have_python_plug_ins_price_the_hosts_orders(build_native):
    host = build_native(EXAMPLE / "host.cpp", embed=True)
    path = os.pathsep.join(filter(None, [str(EXAMPLE), os.environ.get("PYTHONPATH")]))
    result = subprocess.run(
        [host, "pricing:discount", "pricing:check"],
        capture_output=True,
        text=True,
        timeout=120,
        env=os.environ | {"PYTHONPATH": path},
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith("Order 0: Traceback")
    assert "in check\n" in result.stdout
    assert "ValueError: an order needs at least one item" in result.stdout
    assert "Order 3: 15 at 2.50\nOrder 4: 20 at 2.00\n" in result.stdout
    assert result.stdout.endswith("Revenue: 375.00\n")
