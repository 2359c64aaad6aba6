import random
from fnmatch import fnmatchcase

import pytest

from napi_py.lint import predict_exports


@pytest.mark.parametrize("count", [3, 3000])
def test_globs_match_as_fnmatch_does(project, count):
    rng = random.Random(count)
    names = {"".join(rng.choices("abcdef_", k=rng.randint(1, 9))) for _ in range(count)}
    parts = [*"abcdef_***?", "[a-c]", "[!ab]", "abc", "de_"]
    matched = 0
    for _ in range(60):
        globs = ["".join(rng.choices(parts, k=rng.randint(1, 5))) for _ in range(3)]
        project.map(f"{{ global: {'; '.join(globs)}; local: *; }};")
        expected = {name for name in names if any(fnmatchcase(name, glob) for glob in globs)}
        assert predict_exports(["api.map"], names) == expected, globs
        matched += len(expected)
    assert matched


def test_glob_with_many_stars_does_not_backtrack(project):
    project.map(f"{{ global: {'*a' * 200}*b; local: *; }};")
    assert predict_exports(["api.map"], ["a" * 5000, "a" * 5000 + "b"]) == {"a" * 5000 + "b"}
