"""Flags from a compilation database."""

import json
from pathlib import Path

import pytest

from napi_py.lint import InputError

HEADER = (
    "#include <level.h>\n#if LEVEL == 2 && defined(BUILDING)\nint a(void);\n#endif\nint b(void);"
)


@pytest.fixture
def database(project):
    for directory in ("build", "my includes"):
        Path(directory).mkdir()
    Path("my includes/level.h").write_text("#define LEVEL 2\n")
    project.header(HEADER).map("{ local: *; };").inputs["compile_commands"] = "build"

    def write(*commands, file="a.c", encoding="utf-8"):
        entries = [
            {"directory": str(Path("build").resolve()), "file": file}
            | {"command" if isinstance(command, str) else "arguments": command}
            for command in commands
        ]
        Path("build/compile_commands.json").write_text(json.dumps(entries), encoding)

    return write


def declared(project, **options):
    return [symbol for code, symbol in project.errors(**options) if code == "not-listed"]


@pytest.mark.parametrize(
    "command",
    [
        'cc -DBUILDING "-I../my includes" -fplugin=absent.so -MF x.d -Werror -o a.o -c a.c',
        ["ccache", "cc", "-D", "BUILDING", "-isystem", "../my includes", "-c", "a.c"],
        "cc -Wp,-DBUILDING @flags.rsp -c a.c",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_c_flags(project, database, command, encoding):
    Path("build/flags.rsp").write_text("-I'../my includes'\r\n")
    database(command, encoding=encoding)
    assert declared(project) == ["a", "b"]
    assert declared(project, cflags=["-UBUILDING"]) == ["b"]


def test_one_command_serves_both_languages(project, database):
    database("c++ -std=gnu++20 -fno-rtti -DBUILDING '-I../my includes' -c a.cc", file="a.cc")
    assert declared(project) == ["a", "b"]
    project.header(HEADER + "\nconsteval int c() { return 0; }")
    assert declared(project, language="c++") == ["_Z1av", "_Z1bv"]


def test_the_librarys_sources_outvote_its_tests(project, database):
    test = "cc '-I../my includes' -c a.c"
    database(test, test, f"{test} -fPIC -DBUILDING")
    assert declared(project) == ["a", "b"]
    database(f"{test} -fPIC", f"{test} -fPIC", f"{test} -DBUILDING -o CMakeFiles/api.dir/a.o")
    Path(project.define("a b").inputs["library"]).rename("libapi.so.1")
    assert declared(project, library="libapi.so.1") == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "cannot read"),
        ("[{", "not valid JSON"),
        ("{}", "a JSON list"),
        ("[]", r"no C or C\+\+ source"),
        ('[{"file": "a.c"}]', "each entry needs"),
        ('[{"directory": ".", "file": "a.c", "arguments": [1]}]', "not plain text"),
        ('[{"directory": ".", "file": "a.c", "command": "cc \'"}]', "No closing quotation"),
        ('[{"directory": ".", "file": "a.c", "command": ""}]', "is empty"),
        ('[{"directory": ".", "file": "a.c", "command": "cc\\u00a0-DX"}]', "no-break space"),
        ('[{"directory": ".", "file": "a.c", "command": "cc @absent"}]', "response file"),
    ],
)
def test_bad_database_is_named(project, database, text, cause):
    if text:
        Path("build/compile_commands.json").write_text(text)
    with pytest.raises(InputError, match=f"^build/compile_commands.json: .*{cause}"):
        project.check()
