"""Random programs do the same in every tier. ``python -m random_programs`` runs them for longer."""

import pytest

from random_programs import comparison
from random_programs.generator import TAME, Function

ARGUMENTS = "3, 2, 0.5, 'ab', Node(2, link=Node(5)), shelf([3, 1, 2]), None"


def function_of(body, *other_arguments):
    lines = "".join(f"    {line}\n" for line in body.splitlines())
    calls = [(arguments, []) for arguments in [ARGUMENTS] * (TAME + 1) + list(other_arguments)]
    return Function(f"def f(i, j, x, s, p, h, v):\n{lines}", calls)


def assert_same(functions, tier, folder):
    verdict = comparison.compare(functions, tier, folder)
    assert not verdict.differences, "\n".join(map(comparison.report, verdict.differences))
    assert verdict.compared >= 0.8 * len(functions)
    assert tier == "stepped" or verdict.native >= 0.5 * verdict.compared


@pytest.mark.parametrize(
    ("tier", "seed", "count"),
    [("stepped", 0, 60), ("stepped", 3, 60), ("unprofiled", 1, 4), ("profiled", 2, 15)],
)
def test_random_programs_do_the_same_when_compiled(tier, seed, count, scale, tmp_path):
    assert_same(comparison.generate(seed, scale(count, 3)), tier, tmp_path)


@pytest.mark.bulky
def test_a_difference_is_found_and_shrunk(tmp_path):
    telling = function_of("i += 1\nif i:\n    p.name = sys.argv[2]\nreturn i")
    (found,) = comparison.compare([function_of("pass"), telling], "stepped", tmp_path).differences
    assert found.function == telling
    assert "'off'" in found.text
    assert "'stepped'" in found.text
    small = comparison.shrink(found, "stepped", tmp_path, rounds=1)
    assert len(small.function.source) < len(telling.source)
    assert "sys.argv" in small.function.source
