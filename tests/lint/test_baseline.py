import pytest

OLD = "V1 { global: a; b; local: *; };\nV2 { c; } V1;\n"
FIRST = "V1 { global: a; b; local: *; };\n"


@pytest.mark.parametrize("old_kind", ["map", "library"])
@pytest.mark.parametrize("new_kind", ["map", "library", "both"])
@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (OLD, []),
        (OLD + "V3 { d; } V2;", []),
        (FIRST + "V2 { c; d; } V1;", [("released-added", "d")]),
        (FIRST + "V2 { } V1; V3 { c; } V2;", [("released-moved", "c")]),
        (FIRST + "V2 { } V1;", [("released-removed", "c")]),
        (FIRST, [("released-node", "V2"), ("released-removed", "c")]),
    ],
    ids=["same", "new-node", "added", "moved", "removed", "node-removed"],
)
def test_changes_to_released_nodes(project, old_kind, new_kind, new, expected):
    if old_kind == "map":
        project.release(OLD)
    else:
        project.map(OLD).define("a b c", output="old.so")
    project.map(new).declare("a b c" if expected != [("released-added", "d")] else "a b c d")
    if new_kind != "map":
        project.define("a b c d")
    errors = project.errors(**({"maps": []} if new_kind == "library" else {}))
    assert [error for error in errors if error[0].startswith("released")] == expected


def test_widening_a_released_entry_is_judged_by_real_names_where_there_are_any(project):
    project.map(OLD).define("a b c", output="old.so").map(FIRST + "V2 { c*; } V1;")
    assert project.errors() == []
    assert project.release(OLD).errors() == [("released-added", "c*")]


def test_changed_parent(project):
    project.release("A { }; B { }; C { } A;").map("A { }; B { }; C { } B;")
    assert project.errors() == [("released-node", "C")]


def test_second_version_of_a_name_is_no_change(project):
    assert project.release(OLD).map(OLD + "V3 { a; } V2;").errors() == []


def test_new_name_may_be_taken_from_under_a_released_glob(project):
    project.release("V1 { lib_*; };").map("V1 { lib_*; }; V2 { lib_new; } V1;")
    assert project.errors() == []


def test_released_glob_that_catches_a_new_symbol(project):
    project.map("V1 { global: lib_*; local: *; };").define("lib_a", output="old.so")
    assert project.define("lib_a lib_b").errors() == [("released-added", "lib_b")]


def test_anonymous_node_may_grow_but_not_shrink(project):
    project.release('{ global: a; b*; extern "C++" { "f(int)"; }; local: *; };')
    project.map("{ global: a; c; local: *; };")
    assert project.errors() == [("released-removed", "b*"), ("released-removed", "f(int)")]


def test_giving_versions_to_an_unversioned_library_breaks_nothing(project):
    project.define("a b c", output="old.so").map(OLD).define("a b c")
    assert project.errors() == []


def test_unstable_node_promises_nothing(project):
    project.release("L_PRIVATE { global: a; local: *; };").map(
        "L_PRIVATE { global: b; local: *; };"
    )
    assert project.errors() == [("released-added", "b"), ("released-removed", "a")]
    assert project.errors(unstable_nodes=["*_PRIVATE"]) == []
