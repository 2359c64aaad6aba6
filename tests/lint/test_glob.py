import fnmatch
import random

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
        expected = {
            name for name in names if any(fnmatch.fnmatchcase(name, glob) for glob in globs)
        }
        assert predict_exports(["api.map"], names) == expected, globs
        matched += len(expected)
    assert matched


def test_hundreds_of_globs_with_text_inside_match_as_fnmatch_does(project):
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefgh", k=4)) for _ in range(500)]
    names = sorted({"_".join(rng.choices(words, k=3)) for _ in range(2000)})
    globs = []
    for name in rng.sample(names, 300):  # parts of words, whole ones, and runs across several
        start = rng.randrange(len(name) - 4)
        text = name[start : start + rng.randint(4, 9)]
        globs.append(rng.choice(["*{}*", "*{}", "a*{}*", "*?{}*h"]).format(text))
    project.map(f"{{ global: {'; '.join(globs)}; local: *; }};")
    expected = {name for glob in globs for name in fnmatch.filter(names, glob)}
    assert 0 < len(expected) < len(names)
    assert predict_exports(["api.map"], names) == expected


def test_glob_with_many_stars_does_not_backtrack(project):
    project.map(f"{{ global: {'*a' * 200}*b; local: *; }};")
    assert predict_exports(["api.map"], ["a" * 5000, "a" * 5000 + "b"]) == {"a" * 5000 + "b"}
