"""What a map alone can show."""

from pathlib import Path

import pytest

from napi_py.lint import InputError, Settings, check, predict_exports


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("{\n global: a\n local: *; };", 2, "expected ';' after 'a'"),
        ("V1 { a; }\nV2 { b; };", 1, "expected ';' after '}'"),
        ("{ a;\n;\n};", 2, "expected a name"),
        ("{ a, b; };", 1, "found ','"),
        ("{\n foo@V1; };", 2, "list the bare name"),
        ("{ a; };\n/* open", 2, "never closed"),
        ("# nothing\n", 1, "no node"),
        ("V1 { a; };\n{ b; };", 2, "anonymous node"),
        ("{ a;\n", 2, "end of the file"),
        ('{ extern "Go" { a; }; };', 1, 'expected "C" or'),
        ("{ local: *;\n global: a; };", 2, "use --linker lld"),
        ('{ extern "C++" {\n A::~A*; }; };', 2, "drops '~'.*use --linker lld"),
        ("{ " + 'extern "C" { ' * 5000, 1, "nested too deeply"),
        ("# old Mac\r{ a; };\r", 1, "CR alone"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_syntax_error_has_a_place_and_a_cause(project, text, line, cause):
    with pytest.raises(InputError, match=cause) as caught:
        project.map(text).check()
    assert (caught.value.file, caught.value.line) == ("api.map", line)


def test_bom_crlf_and_accents_read_like_a_clean_map(project):
    project.map("\ufeffV1 { # é\r\n global: a; /* ü */\r\n local: *;\r\n};\r\n").declare("a")
    assert [(f.code, f.severity) for f in project.check().findings] == [("byte-order-mark", "note")]
    assert project.errors(linker="lld") == [("byte-order-mark", None)]
    Path("api.map").write_bytes(b"# caf\xe9\n{ global: a; local: *; };")
    assert project.check().findings == ()


def test_utf16_is_named(project):
    project.map("")
    Path("api.map").write_text("{ a; };", encoding="utf-16")
    with pytest.raises(InputError, match="UTF-16"):
        project.check()


def test_several_maps_are_joined_in_order(project):
    project.map("V1 { global: a; local: *; };")
    Path("next.map").write_text("V2 { b;\n b; } V1;")
    assert predict_exports(["api.map", "next.map"], "abc") == {"a@@V1", "b@@V2"}
    [finding] = check(Settings(maps=["api.map", "next.map"])).findings
    assert (finding.code, finding.file, finding.line) == ("duplicate-entry", "next.map", 2)


@pytest.mark.parametrize(
    ("text", "code", "symbol"),
    [
        ("{ a; b; a; };", "duplicate-entry", "a"),
        ('{ a; extern "C++" { a; }; };', "duplicate-entry", "a"),
        ("V1 { global: a; local: a; };", "conflicting-entry", "a"),
        ("V1 { a; }; V2 { local: a; } V1;", "conflicting-entry", "a"),
        ("V1 { a*; }; V2 { a*; } V1;", "shadowed-entry", "a*"),
        ("V1 { global: f*; local: foo*; };", "shadowed-entry", "foo*"),
        ("A { a; }; A { b; };", "duplicate-node", "A"),
        ("V1 { a; }; V2 { b; };", "missing-parent", "V2"),
        ("V1 { a; } V2; V2 { b; } V1;", "wrong-parent", "V1"),
        ("L_1.8 { }; L_1.9 { } L_1.8; L_1.10 { } L_1.8;", "wrong-parent", "L_1.10"),
        ("L_1 { };\nL_3 { } L_1;\nL_2 { } L_3;", "wrong-parent", "L_2"),
        ("{ a;\n // b;\n };", "ignored-character", None),
        ("V-1 { a; };", "ignored-character", None),
        ('{ "f*"; };', "linker-difference", "f*"),
        ("{ global: a; local:*; };", "linker-difference", "*"),
        ("{ f\\oo; };", "linker-difference", "foo"),
        ("A { }; B { }; C { } A B;", "linker-difference", None),
        ('{ global: extern "C++" { "f(A<B<int> >)"; }; local: *; };', "linker-difference", None),
    ],
)
def test_fault_in_the_map_is_found(project, text, code, symbol):
    [(found_code, found_symbol)] = project.map(text).errors()
    assert found_code == code
    assert symbol in (found_symbol, None)


@pytest.mark.parametrize(
    "text",
    [
        "V1 { global: a; local: *; }; V2 { global: b; local: *; } V1;",
        "X_5.0 { }; X_5.2 { } X_5.0; X_5.1.2a { } X_5.0; X_5.2.2 { } X_5.1.2a; X_5.4 { } X_5.2;",
        "L_PRIVATE { a; }; L_1 { b; };",
        "{ global: foo*; local: f*; };",
        "V1 { a; }; V2 { a; } V1;",
        '{ global: extern "C++" { "f(A<B<C> >)"; "f(A<B<C>>)"; "operator>>(A)" }; local: *; };',
    ],
)
def test_common_idioms_pass(project, text):
    assert project.map(text).errors() == []


def test_globs_that_the_linkers_rank_differently_are_reported(project):
    project.map("V1 { global: f*; };\nV2 { local: foo*; } V1;")
    [finding] = [f for f in project.check(linker="lld").findings if f.code == "linker-difference"]
    assert finding.line == 2
    assert "hidden under lld, but exported as V1 under GNU ld" in finding.message
    assert predict_exports(["api.map"], ["foo"], "ld") == {"foo@@V1"}
    assert predict_exports(["api.map"], ["foo"], "lld") == set()


def test_conflict_across_nodes_is_found_beside_one_within_a_node(project):
    findings = project.map("V1 { *; }; V2 { global: *; local: *; } V1;").check().findings
    assert any("GNU ld refuses" in finding.message for finding in findings)


def test_misspelt_parent_gets_a_suggestion(project):
    [finding] = project.map("LIB_1.0 { }; LIB_1.1 { } LIB_1_0;").check().errors
    assert (finding.code, finding.suggestion) == ("wrong-parent", "LIB_1.0")
