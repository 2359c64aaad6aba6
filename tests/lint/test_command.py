import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from napi_py.lint import Code, Settings

MAP = "{ global: a; local: *; };"
ROOT = Path(__file__).parents[2]


def test_exit_status_and_text(project, command):
    project.map(MAP).declare("a")
    assert command("lint", "api.map", "--header", "api.h") == (0, "No drift found.\n", "")
    project.declare("a b")
    status, out, _ = command("lint", "--header", "api.h", "api.map")
    assert status == 1
    assert out.startswith(
        "api.h:2: error: 'b' is declared, but '*' at api.map:1 hides it [not-listed]"
    )
    assert command("lint", "api.map", "--header", "api.h", "--fix")[0] == 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "nothing to check"),
        (["absent.map"], "absent.map: cannot read the map"),
        (["."], "Is a directory"),
        (["api.map", "--library", "api.map"], "not an ELF file"),
        (["api.map", "--library", ""], "--library is empty"),
        (["api.map", "--header", "absent.h"], "absent.h: cannot read the header"),
        (["api.map", "--header", "api.h", "--compiler", "no-cc"], "cannot run the C compiler"),
        (["api.map", "--header", "api.h", "--cflag=--nonsense"], "--nonsense"),
        (["api.map", "--baseline", "absent"], "absent: cannot read"),
        (["api.map", "--ignore", "dead-blob"], "did you mean 'dead-glob'"),
        (["api.map", "--allow", "a"], "CODE=GLOB"),
        (["api.map", "--fix", "--node", "V1 { }; V2"], "cannot name a node"),
        (["--header", "api.h", "--fix"], "no map to fix"),
    ],
)
def test_unusable_input_is_one_line_and_status_2(project, command, words, cause):
    project.map(MAP).declare("a")
    status, out, err = command("lint", *words)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_include_directories_and_macros_reach_the_compiler(project, command):
    os.mkdir("other dir")
    Path("other dir/types.h").write_text("typedef int t;")
    project.map(MAP).header("#include <types.h>\nt NAME(void);")
    assert command("lint", "api.map", "--header", "api.h", "-I", "other dir", "-DNAME=a")[0] == 0


def test_json_holds_every_field(project, command):
    project.map("{ global:\n widget_craete; local: *; };").declare("widget_create")
    report = json.loads(command("lint", "api.map", "--header", "api.h", "--format", "json")[1])
    finding = report["findings"][1]
    assert report["ok"] is False
    assert finding.pop("message")
    assert finding.pop("remedy")
    assert finding == {
        "code": "not-declared",
        "file": "api.map",
        "line": 2,
        "symbol": "widget_craete",
        "suggestion": "widget_create",
        "severity": "error",
    }
    assert json.loads(command("lint", "absent", "--format", "json")[1])["error"]["file"] == "absent"


@pytest.mark.parametrize("style", ["text", "github"])
def test_names_cannot_forge_an_annotation(project, command, style):
    Path("a,b:c.map").write_text('{ global: "5%\n::warning::x"; "5%\n::warning::x"; local: *; };')
    lines = command("lint", "a,b:c.map", "--format", style)[1].splitlines()
    assert not any(line.lstrip().startswith("::warning") for line in lines)
    if style == "github":
        assert lines[0].startswith(
            "::error file=a%2Cb%3Ac.map,line=2,title=duplicate-entry::'5%25\\n"
        )


def test_settings_are_found_from_a_subdirectory(project, command, monkeypatch):
    project.map(MAP).declare("a b c")
    table = '[tool.napi-py.lint]\nmaps = "api.map"\nheaders = ["api.h"]\nallow.not-listed = ["b"]\n'
    Path("pyproject.toml").write_text(table, encoding="utf-8-sig")
    os.mkdir("sub")
    monkeypatch.chdir("sub")
    assert command("lint")[1].count("[not-listed]") == 1
    assert command("lint", "--allow", "not-listed=c")[0] == 0
    assert command("lint", "../api.map")[0] == 1
    assert command("lint", "../api.map", "--no-config")[0] == 0
    Path("another.map").write_text(MAP)
    assert command("lint", "another.map")[0] == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('header = ["a.h"]', "did you mean 'headers'"),
        ("maps = [1]", "list of strings"),
        ('library = ["a"]', "one string"),
        ('linker = "gold"', "'ld' or 'lld'"),
        ('allow = ["a"]', "is a table"),
        ("maps = ", "not valid TOML"),
    ],
)
def test_bad_setting_is_named(project, command, line, cause):
    Path("lint.toml").write_text(f"[tool.napi-py.lint]\n{line}\n")
    status, _, err = command("lint", "--config", "lint.toml")
    assert status == 2
    assert "lint.toml: " in err
    assert cause in err


def test_one_string_is_not_taken_for_a_list():
    with pytest.raises(TypeError, match="maps takes a list"):
        Settings(maps="api.map")


def test_manual_explains_every_code():
    manual = (ROOT / "docs/lint.rst").read_text(encoding="utf-8")
    assert [code for code in Code if f"``{code}``" not in manual] == []


def test_module_runs_and_imports_only_the_chosen_command():
    command = [sys.executable, "-X", "importtime", "-m", "napi_py", "config", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--pkgconfig-dir" in run.stdout
    assert "pycparser" not in run.stderr
