"""Map, headers and library against one another."""

import random
import shutil
import subprocess
from pathlib import Path

import pytest

from napi_py.lint import InputError

HIDDEN = '__attribute__((visibility("hidden")))'
SYMVER = '__asm__(".symver f1, f@V1"); __asm__(".symver f2, f@@V2");'
SHAPE = """
namespace n { struct Shape { virtual ~Shape(); int area(int); struct Part { virtual void f(); }; };
Shape::~Shape() {} int Shape::area(int) { return 0; } void Shape::Part::f() {}
template <class T> T twice(T x) { return x; } template int twice(int); }
"""


def listing(names):
    return "V1 {\n global:\n" + "".join(f"  {n};\n" for n in names.split()) + " local: *;\n};\n"


def cxx_listing(*entries):
    return f'{{ global: extern "C++" {{ {"; ".join(entries)} }}; local: *; }};'


@pytest.mark.parametrize("left_out", ["maps", "headers", "library", None])
def test_agreeing_inputs_are_clean_in_any_subset(project, left_out):
    project.map(listing("a b_*")).declare("a b_1").define("a b_1 private")
    project.inputs.pop(left_out, None)
    assert project.check().findings == ()


def test_declared_but_hidden_by_the_map(project):
    [finding] = project.map(listing("a")).declare("a b").check().findings
    assert (finding.code, finding.file, finding.line) == ("not-listed", "api.h", 2)
    assert project.define("a b").errors() == [("not-listed", "b")]
    assert project.define("a").errors() == [("not-defined", "b")]


def test_misspelt_entry_gets_a_suggestion(project):
    project.map(listing("a widget_craete")).define("a widget_create")
    [finding] = project.check().findings
    assert (finding.code, finding.line, finding.suggestion) == ("not-defined", 4, "widget_create")


def test_hidden_is_told_from_undefined_unless_stripped(project):
    project.map(listing("a b c")).declare("a b c")
    extra = f"{HIDDEN} int b(void) {{ return 0; }}"
    assert project.define("a", extra=extra).errors() == [
        ("hidden-symbol", "b"),
        ("not-defined", "c"),
    ]
    for option in ("--discard-all", "--strip-all"):
        subprocess.run(["strip", option, "lib.so"], check=True)
        assert project.errors() == [("not-exported", "b"), ("not-exported", "c")]


def test_hidden_declaration_cannot_be_listed(project):
    project.map(listing("a b")).header(f"int a(void); {HIDDEN} int b(void), c(void);")
    assert project.errors() == [("hidden-symbol", "b")]


def test_undefined_local_entry_is_found_if_the_library_can_tell(project):
    project.map("{ global: a; local: b; gone; *; };")
    assert project.define("a b").errors() == [("not-defined", "gone")]
    assert project.define("a b", "-s").errors() == []


def test_inline_definition_may_or_may_not_be_exported(project):
    project.header("int a(void); inline int b(void) { return 0; }")
    assert project.map(listing("a")).define("a").errors() == []
    assert project.map(listing("a b")).define("a b").errors() == []


def test_asm_label_is_what_the_map_must_list(project):
    project.header('int a(void) __asm__("a64");').map(listing("a"))
    assert project.errors() == [("not-declared", "a"), ("not-listed", "a64")]


def test_leak_through_a_wide_glob(project):
    project.map(listing("lib_*")).declare("lib_a").define("lib_a lib_secret")
    [finding] = project.check().findings
    assert (finding.code, finding.symbol, finding.line) == ("not-declared", "lib_secret", 3)


def test_included_file_that_declares_an_export_is_pointed_out(project):
    Path("legacy.h").write_text("int b(void);")
    project.map(listing("a b")).header('#include "legacy.h"\nint a(void);')
    [finding] = project.check().findings
    assert "legacy.h names it" in finding.remedy
    assert project.errors(headers=["."]) == []


def test_exports_for_want_of_a_catch_all(project):
    assert project.map("V1 { a; };").define("a b").errors() == [("unversioned", "b")]
    assert project.errors(maps=[]) == [("unversioned", "b")]
    assert project.map("{ a; };").define("a b").errors() == [("unlisted-export", "b")]
    assert project.map("{ local: a; };").define("a b").errors() == []


def test_glob_that_matches_nothing(project):
    project.map(listing("a z*"))
    assert project.declare("a").errors() == [("dead-glob", "z*")]
    assert project.define("a").errors(headers=[]) == [("dead-glob", "z*")]


def test_allow_lists_pass_only_what_they_name(project):
    project.map(listing("a b win_x win_y* gone")).declare("a").define("a b")
    assert project.errors(optional=["win_*"]) == [("not-declared", "b"), ("not-defined", "gone")]
    allow = {"not-declared": ["b", "gone"]}
    assert project.errors(optional=["win_*"], allow=allow) == [("not-defined", "gone")]
    assert project.errors(ignore=["not-defined", "dead-glob"]) == [("not-declared", "b")]


def test_library_linked_without_the_map_is_one_finding(project):
    assert project.define("a b c").map(listing("a b")).errors() == [("library-mismatch", "V1")]


def test_stale_library(project):
    project.map("V1 { global: a; b; c; local: *; }; V2 { d; } V1;").define("a b c d")
    project.map("V1 { global: a; local: *; }; V2 { b; d; } V1; V3 { } V2;")
    assert project.errors() == [("library-mismatch", name) for name in ("V3", "b", "c")]


def test_name_in_two_nodes_is_right_only_with_both_versions(project):
    project.map("V1 { global: f; local: *; };\nV2 { f; } V1;").declare("f")
    assert project.define("f1 f2", extra=SYMVER).errors() == []
    [finding] = project.define("f").check().findings
    assert (finding.code, finding.line) == ("shadowed-entry", 2)


def test_symver_export_that_is_not_listed(project):
    project.map("V1 { global: f; local: *; }; V2 { } V1;").define("f1 f2", extra=SYMVER)
    assert project.errors() == [("unlisted-export", "f")]


def test_symver_version_that_the_catch_all_drops(project):
    project.map("V1 { local: *; }; V2 { f; } V1;").define("f1 f2", extra=SYMVER)
    assert project.errors() == [("dropped-version", "f")]


def test_old_version_needs_no_declaration_and_satisfies_none(project):
    project.map(listing("a f")).define("a f1", extra='__asm__(".symver f1, f@V1");')
    assert project.declare("a").errors() == []
    assert project.declare("a f").errors() == [("not-exported", "f")]


@pytest.mark.parametrize("form", ["z_{}", "{}_72", "z{}"])
def test_prefix_option_is_one_finding(project, form):
    names = ["inflate", "deflate", "gz_open"]
    project.map(listing(" ".join(names))).declare(" ".join(map(form.format, names)))
    [finding] = project.check().findings
    assert (finding.code, finding.suggestion) == ("renamed-symbols", form.format("inflate"))


@pytest.mark.parametrize("flags", [(), ("-s",)], ids=["unstripped", "stripped"])
def test_class_without_its_vtable_or_typeinfo(project, flags):
    def missing(*entries, flags=flags):
        project.map(cxx_listing("n::Shape::?Shape*", *entries)).build(SHAPE, *flags, language="c++")
        return [symbol for code, symbol in project.errors() if code == "incomplete-class"]

    assert missing() == ["typeinfo for n::Shape", "vtable for n::Shape"]
    assert missing('"vtable for n::Shape"') == ["typeinfo for n::Shape"]
    assert missing('"vtable for n::Shape"', flags=(*flags, "-fno-rtti")) == []
    assert missing("*?for?n::Shape") == []


def test_cxx_near_misses_get_the_full_text(project):
    project.map(cxx_listing("n::Shape::area", "n::twice*", "_ZN1n5Shape4Part1fEv"))
    findings = project.build(SHAPE, language="c++").check().findings
    assert {f.symbol: f.suggestion for f in findings} == {
        "n::Shape::area": "n::Shape::area(int)",
        "n::twice*": "*?n::twice*",
        "_ZN1n5Shape4Part1fEv": "n::Shape::Part::f()",
    }


def test_c_and_cxx_headers_are_read_together(project):
    project.map('{ global: a; b; extern "C++" { *n::*; }; local: *; };').declare("a")
    assert project.errors() == [("dead-glob", "*n::*"), ("not-declared", "b")]
    Path("more.hpp").write_text("namespace n { void f(); }")
    Path("facade.h").write_text('namespace n {}\nextern "C" int b();')
    assert project.check(headers=["."]).findings == ()


def test_missing_demangler_matters_only_for_cxx_names(project, monkeypatch):
    project.map(cxx_listing("*n::*")).build(SHAPE, language="c++", output="old.so")
    project.map(listing("a gone")).define("a")
    monkeypatch.setenv("PATH", "")
    assert project.errors(baseline=None) == [("not-defined", "gone")]
    with pytest.raises(InputError, match="install binutils"):
        project.check()


def test_no_declarations_is_an_error(project):
    with pytest.raises(InputError, match="declare no function"):
        project.map(listing("a")).header("#include <stdio.h>\ntypedef int t;").check()


def test_linker_script_that_stands_for_the_library_is_followed(project):
    project.map(listing("a b")).define("a")
    Path("lib.so").rename("lib.so.1")
    Path("lib.so").write_text("/* a stub */\nINPUT(lib.so.1)\n")
    assert project.errors() == [("not-defined", "b")]


@pytest.mark.skipif(
    not (shutil.which("clang") and shutil.which("ld.lld")), reason="no clang or lld"
)
@pytest.mark.parametrize("target", ["aarch64", "i386", "powerpc"])
def test_libraries_of_other_word_sizes_and_byte_orders(project, target):
    project.map(listing("a b")).inputs["library"] = "lib.so"
    command = ["clang", f"--target={target}-linux-gnu", "-shared", "-nostdlib", "-fuse-ld=lld"]
    command += ["-Wl,--version-script=api.map", "-xc", "-", "-o", "lib.so"]
    subprocess.run(command, input=f"void a() {{}} {HIDDEN} void b() {{}}".encode(), check=True)
    assert project.errors() == [("hidden-symbol", "b")]


def test_unusable_library_is_named(project):
    whole = Path(project.define("a").inputs["library"]).read_bytes()
    for data, cause in [(b"", "not an ELF"), (whole[:30], "truncated"), (whole[:-9], "truncated")]:
        Path("lib.so").write_bytes(data)
        with pytest.raises(InputError, match=f"^lib.so: .*{cause}"):
            project.check()
    with pytest.raises(InputError, match="no dynamic symbol"):
        project.define("a", "-c").check()


def test_damaged_library_never_gives_a_traceback(project):
    whole = Path(project.map(listing("a")).define("a").inputs["library"]).read_bytes()
    rng, refused = random.Random(0), 0
    for _ in range(100):
        data = bytearray(whole)
        for _ in range(8):
            data[rng.randrange(-1000, 1000)] = rng.randrange(256)
        Path("lib.so").write_bytes(data)
        try:
            project.check()
        except InputError:
            refused += 1
    assert refused


@pytest.mark.parametrize("built", [False, True])
@pytest.mark.parametrize("private", ["grow; zap;", "gr*; z*;"])
def test_an_unstable_node_needs_no_header(project, built, private):
    project.map(f"V1 {{ global: a; stray; local: *; }}; V_PRIVATE {{ global: {private} }};")
    project.declare("a")
    if built:
        project.define("a stray grow zap")
    assert len(project.errors()) == 3
    findings = project.check(unstable_nodes=["*_PRIVATE"]).findings
    assert [(finding.code, finding.symbol) for finding in findings] == [("not-declared", "stray")]
