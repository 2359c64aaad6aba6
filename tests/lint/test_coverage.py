"""What the lint cannot see is never called sound, and what is sound is not called drift."""

from pathlib import Path

import pytest

from napi_py.lint import InputError

GLOB = "V1 { global: tap_*; local: *; };\n"


def notes(report):
    return [f.symbol for f in report.findings if f.code == "not-checked"]


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["api.map"], "without headers"),
        (["api.map", "--library", "lib.so"], "without headers"),
        (["--header", "api.h"], "no map or library"),
        (["api.map", "--header", "api.h"], "without the library"),
        (["api.map", "--header=api.h", "--library=lib.so", "--baseline=old.map"], "the notes"),
        (["--header=api.h", "--library=lib.so", "--baseline=lib.so"], "the notes"),
    ],
)
def test_summary_owns_up(project, command, words, reason):
    project.map(GLOB).release(GLOB).declare("tap_a").define("tap_a")
    status, output, _ = command("lint", *words)
    assert (status, "No drift" in output) == (0, False)
    assert reason in output.splitlines()[-1]
    assert '"complete": false' in command("lint", *words, "--format=json")[1]
    assert command("lint", *words, "--ignore=not-checked")[1] == "No drift found.\n"


def test_a_map_cannot_show_what_a_released_glob_holds(project):
    project.map(GLOB).declare("tap_a").define("tap_a", output="old.so")
    assert notes(project.check()) == ["tap_*"]
    assert project.define("tap_a").check().complete
    assert notes(project.release(GLOB).check()) == ["tap_*"]
    assert project.check(unstable_nodes=["V1"]).complete


@pytest.mark.parametrize("built", [False, True])
def test_released_headers_show_what_a_released_glob_held(project, built):
    for tree, names in (
        ("old", "tap_kept tap_gone tap_moved"),
        ("new", "tap_kept tap_moved tap_new"),
    ):
        Path(tree, "tap").mkdir(parents=True)
        Path(tree, "tap/all.h").write_text("#include <tap/part.h>\n")
        Path(tree, "tap/part.h").write_text("".join(f"int {n}(void);" for n in names.split()))
    project.release(GLOB).map(GLOB + "V2 { tap_moved; } V1;")
    if built:
        project.define("tap_kept tap_moved tap_new")
    report = project.check(headers=["new"], baseline_headers=["old"], include_dirs=["new"])
    assert sorted((f.code, f.symbol) for f in report.findings) == [
        ("released-added", "tap_new"),
        ("released-moved", "tap_moved"),
        ("released-removed", "tap_gone"),
    ]
    assert project.check(
        headers=["new"], baseline_headers=["new"], maps=["old.map"], library=None
    ).ok
    with pytest.raises(InputError, match="needs a map as --baseline, and --header"):
        project.check(baseline_headers=["old"])


def test_class_that_the_map_hides_altogether_is_named(project):
    project.map('{ global: extern "C++" { n::A::*; }; local: *; };')
    source = "namespace n { struct A { void f(); }; struct B { void f(); }; }"
    project.build(source + "void n::A::f() {} void n::B::f() {}", language="c++")
    assert notes(project.check()) == ["n::B"]


@pytest.mark.parametrize("built", [False, True])
@pytest.mark.parametrize("star", ["", "*"])
def test_typo_behind_an_older_glob_is_kept(project, built, star):
    text = f"{GLOB}V2 {{ tap_set_rtae{star}; }} V1;"
    project.map(text).declare("tap_open tap_set_rate")
    if built:
        project.define("tap_open tap_set_rate")
    assert [f.suggestion for f in project.fix().errors] == [f"tap_set_rate{star}"]
    assert project.text == text


def test_typos_past_the_limit_on_suggestions_are_kept(project):
    names = [f"tap_{number}_rate" for number in range(210)]
    text = f"{GLOB}V2 {{ {' '.join(name + 'e;' for name in names)} }} V1;"
    assert project.map(text).declare(" ".join(names)).fix().changes == ()


@pytest.mark.parametrize("built", [False, True])
def test_name_under_another_if_is_a_note(project, built):
    project.header(
        "#if API < 2\nint one(void);\n#define macro 1\n#else\nint two(int param);\n#endif\n"
        "#if 0\nint never(void);\n#endif\n"
    ).map("{ global: one; two; never; macro; param; local: *; };")
    if built:
        project.define("one two never macro param")
    report = project.check(defines=["API=2"])
    assert notes(report) == ["one"]
    assert [f.symbol for f in report.errors] == ["macro", "never", "param"]
    assert notes(project.check(defines=["API=2"], optional=["one"])) == []


@pytest.mark.parametrize("umbrella", ["inc/radio.h", "./inc/radio.h"])
def test_named_umbrella_comes_first_though_another_header_includes_it(project, umbrella):
    Path("inc").mkdir()
    for name, text in {
        "radio": '#include "types.h"\n#include "dial.h"',
        "types": "typedef int band;",
        "dial": "int dial(band *b);",
        "extra": '#include "dial.h"',
        "scan": '#include "radio.h"',
    }.items():
        Path(f"inc/{name}.h").write_text(f"#pragma once\n{text}\n")
    project.map("{ global: dial; local: *; };")
    assert project.errors(headers=[umbrella, "inc"]) == []
    assert project.errors(headers=["inc/dial.h", umbrella, "inc"]) == []


def test_private_node_is_told_its_remedy(project):
    project.declare("a").map('V { global: a; local: *; }; V_PRIVATE { extern "C++" { "f()"; }; };')
    assert "--unstable-node V_PRIVATE" in project.check().errors[0].remedy
    assert project.check(unstable_nodes=["V_PRIVATE"]).findings == ()


@pytest.mark.parametrize("kind", ["map", "library"])
@pytest.mark.parametrize("released", ["V1", ""])
def test_wrong_parent_that_is_released_may_stay_or_be_corrected(project, kind, released):
    chain = "V1 { global: a; local: *; }; V2 { b; } V1; V3 { c; } %s;"
    project.map(chain % released)
    assert len(project.errors()) == 1
    if kind == "map":
        project.release(chain % released)
    else:
        project.define("a b c", output="old.so")
    assert project.errors() == []
    assert project.map(chain % "V2").errors() == []
    assert project.map(chain % ("" if released else "V1")).errors() != []
