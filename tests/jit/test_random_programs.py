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
    assert verdict.in_tier >= 0.8 * verdict.compared


@pytest.mark.parametrize(
    ("tier", "seed", "count"),
    [("stepped", 0, 60), ("stepped", 3, 60), ("unprofiled", 1, 4), ("profiled", 2, 15)],
)
def test_random_programs_do_the_same_when_compiled(tier, seed, count, scale, tmp_path):
    assert_same(comparison.generate(seed, scale(count, 3)), tier, tmp_path)


#: Bodies of functions that are easy to get wrong, parted by blank lines.
HARD_CASES = """
for a in (
        v):
    pass

for a, b in (
        zip(range(i), range(j), strict=True)):
    pass

return [b for a in (1, 2)
        for b in
        v]

return sum(b for a in (1, 2)
           for b in (
               h
               .table).keys() if h.table.pop(b) is None)

with (
        Plain(0),
        v):
    pass

return [*s,
        i // 0]

return sum(len([*s,
                even(a)]) for a in range(i))

del v
return [v for a in s]

del v
return any(v for a in s)

return list(zip(v, see(1, s)))

xs = [1, 2]
return [a for a in enumerate(xs, grow(xs, 3))], list(enumerate(v, see(2, x)))

d = {1: 2}
return [pair for pair in zip(d, [d.setdefault(5, 6), 0])]

xs = [x * inf - inf]
return xs == xs, xs[0] in xs, xs.count(xs[0]), len({xs[0], xs[0]})

y = x * inf - inf
return y in [y], (y, 1) == (y, 1), {y: 1}.get(y), y is y

t = s + 'c'
k = i * 1000
y = x * 3
tp = (k, t)
return t is t, k is k, y is y, tp is tp, tp[1] is t

xs = [3, 1, 2]
xs.sort(key=lambda a: grow(xs, a))

xs = [3, 1, 2]
xs.sort(key=lambda a: len(xs) * a)
return xs

xs = [3, 1, 'a', 0]
try:
    xs.sort(key=lambda a: a)
except TypeError:
    return xs

return sum((see(1, a) for a in see(2, v)), s)

return min((a for a in see(1, [1])), default=missing)

return max(range(i), key=v), sorted(range(i), key=v, reverse=v)

return sorted((a for a in range(i)), key=lambda a: see(a, a), reverse=s)

h.array.extend(len(h.array) for a in range(i))

h.array.extend(even(a) for a in (2, 4, 5))

return any(next(iter(())) for a in range(i))

try:
    even(i)
except OddError:
    try:
        raise KeyError(j)
    finally:
        spy(sys.exception())

for a in range(i):
    try:
        even(a)
    finally:
        continue
return sys.exception()

try:
    even(i)
except OddError as error:
    pass
return error

zero = 0.0
return zero - (i - 3), zero - (i < j), zero - abs(x - x), -(x - x) + zero

return min(a for a in s), sum(sum(b // 0 for b in range(i)) for a in range(j))

count = 0
try:
    even(i - 1)
    count = 1
    even(i)
except OddError:
    return count

xs = ys = [1]
xs += ys
tp = (xs,)
tp[0] += [2]

xs = [i]
xs.append(xs)
return xs, xs[1] is xs

d = {i: 1}
for a in d:
    d[a + 1] = 2

return [a for a in {8, 16, i, j}], list({i * 8, 0, 64, j})

return max((a for a in range(0 * patch(0))), default=LIMIT), sum(range(patch(1)), LIMIT)
"""


@pytest.mark.bulky
@pytest.mark.parametrize("tier", ["stepped", "profiled"])
def test_hard_cases_do_the_same_when_compiled(tier, tmp_path):
    assert_same([function_of(body) for body in HARD_CASES.strip().split("\n\n")], tier, tmp_path)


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


def test_compiling_repeats_no_warning_about_the_source(run_python):
    script = r"""
        import pathlib, warnings
        from napi_py.jit import _testing
        pathlib.Path("noisy.py").write_text("def f(k): return (lambda: k is 3)(), '\\d'")
        with warnings.catch_warnings(action="ignore"):
            import noisy
        warnings.simplefilter("always")
        _testing.step(noisy.f)
        print(noisy.f(4))
    """
    assert run_python(script) == "(False, '\\\\d')\n"
