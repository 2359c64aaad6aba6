import os
import random
from pathlib import Path

import pytest

from napi_py.lint import Change, InputError, predict_exports

TWO_NODES = (
    "V1 {\n\tglobal:\n\t\ta;\n\t\tgone;\n\tlocal:\n\t\t*;\n};\n\nV2 {\n\tglobal:\n\t\tb;\n} V1;\n"
)


def left_alone(report):
    return [f.symbol for f in report.findings if f.code == "not-fixed"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_keeps_comments_order_and_line_ends(project, newline):
    before = (
        "\ufeff# é\n{\n  global:\n    z; # last\n    gone;\n    dead; /* why */\n    a; # first\n"
    )
    after = (
        "\ufeff# é\n{\n  global:\n    z; # last\n    /* why */\n    a; # first\n    n;\n    m;\n"
    )
    tail = "  local:\n    *;\n};"
    report = project.map((before + tail).replace("\n", newline)).declare("z n a m").fix()
    assert project.text == (after + tail).replace("\n", newline)
    assert report.ok
    assert report.changes[0] == Change("removed", "api.map", "gone", None)
    assert project.fix().changes == ()


@pytest.mark.parametrize(
    ("before", "declared", "after"),
    [
        ("{ global: a; x; local: *; };", "a b", "{ global: a; b; local: *; };"),
        ("{ global: x; local: *; };", "a", "{ global: a; local: *; };"),
        ("{ local: *; };", "a", "{ global: a; local: *; };"),
        ("{\n local:\n  *;\n};", "a", "{\n global:\n  a;\n local:\n  *;\n};"),
        ("V1 {\n b;\n d;\n};", "e d c b a", "V1 {\n a;\n b;\n c;\n d;\n e;\n};"),
        ("{ global: a; a; z*; local: *; };", "a", "{ global: a; local: *; };"),
        ('{ global: a; extern "C" { x }; local: *; };', "a", "{ global: a; local: *; };"),
        ("{ global: a; x /* kept */ ; local: *; };", "a", "{ global: a; /* kept */ local: *; };"),
        (
            "V1 { global: a; local: *; }; V2 { global: x; } V1;",
            "a",
            "V1 { global: a; local: *; }; V2 { } V1;",
        ),
        ("{ global: a; local: *; };", "a é", '{ global: a; "é"; local: *; };'),
    ],
)
def test_edits_suit_the_layout(project, before, declared, after):
    assert project.map(before).declare(declared).fix().ok
    assert project.text == after


def test_random_layouts_come_out_exporting_what_is_declared(project):
    rng = random.Random(0)
    gaps = [" ", "\n", "\r\n\t", " /* c\n; */ ", " # c }\n", "\n\n  "]
    project.declare("a b c d")
    for _ in range(40):
        words = ["V1", "{", "global:"]
        for name in rng.sample("abcxyz", rng.randint(1, 3)):
            block = ["extern", '"C"', "{", name, *rng.choice([[], [";"]]), "}", ";"]
            words += block if rng.random() < 0.3 else [name, ";"]
        words += ["local:", "*", ";", "}", ";"]
        before = "".join(word + rng.choice(gaps) for word in words)
        assert project.map(before).fix(ignore=["renamed-symbols"]).ok, before
        assert predict_exports(["api.map"], "abcdxyz") == {f"{n}@@V1" for n in "abcd"}, before
        for comment in ("/* c\n; */", "# c }"):
            assert project.text.count(comment) == before.count(comment)


def test_without_a_baseline_only_the_newest_node_is_edited(project):
    report = project.map(TWO_NODES).declare("a b c").fix()
    assert project.text == TWO_NODES.replace("b;\n", "b;\n\t\tc;\n")
    assert left_alone(report) == ["gone"]
    assert not report.ok


def test_released_nodes_are_never_edited(project):
    project.map(TWO_NODES).release(TWO_NODES).declare("a b c")
    assert sorted(left_alone(project.fix())) == ["c", "gone"]
    with pytest.raises(InputError, match="V2 is released"):
        project.fix(node="V2")
    assert project.text == TWO_NODES
    project.fix(node="V3")
    assert project.text == TWO_NODES + "\nV3 {\n\tglobal:\n\t\tc;\n} V2;\n"


def test_anonymous_node_keeps_what_the_baseline_exports(project):
    text = "{ global: a; b; local: *; };"
    assert left_alone(project.map(text).release(text).declare("a").fix()) == ["b"]
    assert project.text == text


def test_library_is_not_blamed_for_entries_just_added(project):
    project.map("V1 { global: a; gone; local: *; };").declare("a b").define("a b")
    assert project.fix().findings == ()
    assert project.define("a b").check().findings == ()


def test_entries_that_may_be_wanted_stay(project):
    text = "{ global: a; private; win; todo; local: *; };"
    project.map(text).header("int a(void), todo(void);\n#ifdef _WIN32\nint win(void);\n#endif")
    assert sorted(left_alone(project.define("a private").fix())) == ["private", "todo", "win"]
    assert sorted(left_alone(project.define("a private", "-s").fix(headers=[]))) == ["todo", "win"]
    assert project.fix(headers=[], optional=["win", "todo"]).ok
    assert project.text == text


def test_name_hidden_on_purpose_is_not_exported(project):
    assert left_alone(project.map("{ global: a; local: b; *; };").declare("a b").fix()) == ["b"]


def test_renamed_symbols_do_not_empty_the_map(project):
    assert (
        project.map("{ global: one; two; local: *; };").declare("z_one z_two").fix().changes == ()
    )


def test_keeps_the_link_and_the_mode(project):
    project.map("{ local: *; };").declare("a")
    os.rename("api.map", "real.map")
    os.symlink("real.map", "api.map")
    os.chmod("real.map", 0o640)
    project.fix()
    assert Path("real.map").read_text() == "{ global: a; local: *; };"
    assert Path("real.map").stat().st_mode & 0o777 == 0o640


def test_failed_write_changes_nothing(project, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        project.map("{ local: *; };").declare("a").fix()
    assert project.text == "{ local: *; };"
    assert sorted(os.listdir()) == ["api.h", "api.map"]
