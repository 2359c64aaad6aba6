"""What mypy makes of a user's program. It must accept the lines that run, and no others."""

import re
import subprocess
import sys

import pytest

PRELUDE = """\
import dataclasses
from typing import Any, assert_type
from napi_py import *
from napi_py import heapq

class Point(Sendable, frozen=True, eq=True, order=True):
    x: int
    user_id: int = field(default=0, alias="userId")
    tags: SendableArray[str] = dataclasses.field(default_factory=SendableArray, init=False)

class Plain(Sendable):
    x: int

queue = share([3, 1])
"""
GOOD = [
    "Point(1, userId=2) < Point(2)",
    "dataclasses.replace(Point(1), x=2)",
    "dataclasses.asdict(Plain(1))",
    "assert_type(queue, SendableArray[int])",
    "assert_type(share({'a': [1.5]}), SendableMap[str, SendableArray[float]])",
    "assert_type(share({'a'}), SendableSet[str])",
    "assert_type(share([Plain(1)])[0], Plain)",
    "assert_type(heapq.heappop(queue), int)",
    "atomic.add(share({'a': 1}), 'a', 1)",
]
BAD = [
    "Point(1).x = 2",
    "Point('a')",
    "Point(1, tags=SendableArray())",
    "Plain(1) < Plain(2)",
    "heapq.heappush(queue, 'a')",
    "class Wrong(Sendable): x: int = field(default='a')",
    "class Thawed(Point): y: int = 0",
]


def test_the_good_lines_run_and_the_bad_ones_raise():
    names = {"__name__": __name__}
    exec(PRELUDE + "\n".join(GOOD), names)
    for line in BAD:
        with pytest.raises(TypeError):
            exec(line, names)
    names.clear()  # the classes last, and they hold these


@pytest.mark.bulky
def test_mypy_agrees(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "program.py").write_text(PRELUDE + "\n".join(GOOD + BAD))
    command = [sys.executable, "-m", "mypy", "--config-file=", "program.py"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    lines = (tmp_path / "program.py").read_text().splitlines()
    refused = {lines[int(at) - 1] for at in re.findall(r"program\.py:(\d+): error", report)}
    assert refused == set(BAD), report
