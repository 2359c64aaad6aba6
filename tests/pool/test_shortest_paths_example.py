import importlib
import re
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "shortest_paths"


def blocks_apart(side, start, goal):
    return abs(start // side - goal // side) + abs(start % side - goal % side)


@pytest.mark.bulky
def test_the_example_finds_routes_while_traffic_changes(start_python):
    process = start_python(None, EXAMPLE / "shortest_paths.py", "20", "24")
    output, errors = process.communicate(timeout=120)
    assert (process.returncode, errors) == (0, "")
    routes = [map(int, route) for route in re.findall(r"(\d+) -> +(\d+): +(\d+) s", output)]
    assert len(routes) == 24
    for start, goal, seconds in routes:
        assert 10 * blocks_apart(20, start, goal) <= seconds <= 60 * blocks_apart(20, start, goal)
    assert "24 routes over 400 junctions, with 3 traffic reports" in output


def test_workers_route_around_a_jam_that_the_caller_made(pool, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    example = importlib.import_module("shortest_paths")
    network = example.build(3)
    assert pool.submit(example.quickest, network, 0, 2).result() == 20
    eastward = network.junctions[0].first_road
    assert eastward.to.number == 1
    eastward.seconds = 99
    assert pool.submit(example.quickest, network, 0, 2).result() == 40
