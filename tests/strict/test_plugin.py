"""The plug-in, as a module's author meets it. CI also runs this under old releases of pytest."""

import os
import re
import subprocess
import sys

import pytest


@pytest.fixture
def run_pytest(tmp_path):
    def run(source, **variables):
        (tmp_path / "test_it.py").write_text(f"if True:\n{source}")
        variables |= {"COLUMNS": "200", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        if other := os.environ.get("OTHER_PYTEST"):
            variables["PYTHONPATH"] = os.pathsep.join([other, os.environ.get("PYTHONPATH", "")])
        command = [sys.executable, "-m", "pytest", "-p", "napi_py.pytest_plugin", "--assert=plain"]
        result = subprocess.run(
            command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True
        )
        assert result.stderr == ""
        return result.stdout

    return run


def test_an_unrelated_run_is_left_alone(run_pytest):
    output = run_pytest("""
        import sys, pytest

        @pytest.fixture
        def load_module():
            return "a fixture of the same name"

        def test_passes(load_module, request):
            assert [name for name in sys.modules if name.startswith("napi_py._")] == []
            assert not [name for name in vars(request.node) if "napi" in name]

        def test_fails():
            raise KeyError
    """)
    assert "1 failed, 1 passed in" in output


@pytest.mark.bulky
def test_the_fixture_fails_a_test_that_ignores_statuses(run_pytest, bugs_path, place_of):
    output = run_pytest(f"""
        import pytest

        @pytest.fixture
        def bugs(load_module):
            return load_module({str(bugs_path)!r})

        @pytest.mark.parametrize("bug", ["stale", "in_execute", "never_settled", "large_buffer"])
        def test_bug(bugs, bug):
            bugs.cache()
            getattr(bugs, bug)()

        def test_sound(bugs):
            bugs.sound()

        def test_fails_by_itself(bugs):
            assert bugs.other_thread() == 0

        def test_expected(bugs, napi_strict):
            bugs.other_thread()
            assert len(napi_strict.take()) == 1

        @pytest.mark.napi_keeps(references=1)
        def test_declared(bugs):
            bugs.never_settled()

        def test_asked_for_late(request):
            request.getfixturevalue("bugs").no_text()
    """)
    title = "the native module would fail on a device:"
    assert re.findall(rf"_ (.+) _+\n{title}\n  (\w+): .*\n.* at (\S+)\n", output) == [
        (
            "ERROR at teardown of test_asked_for_late",
            "napi_create_string_utf8",
            place_of("no_text"),
        ),
        ("test_bug[stale]", "napi_set_named_property", place_of("stale")),
        ("test_bug[in_execute]", "napi_create_object", place_of("in_execute")),
        ("test_bug[never_settled]", "napi_create_promise", place_of("never_settled")),
        ("test_bug[large_buffer]", "napi_create_buffer", place_of("large_buffer")),
    ], output
    assert re.search(rf"- napi_py -+\n{title}\n.*\n.*{place_of('other_thread')}", output)
    assert "leaked" not in output
    assert "5 failed, 4 passed, 1 error in" in output


def test_the_variable_makes_every_test_strict(run_pytest, bugs_path):
    source = f"""
        import napi_py

        def test_bug():
            napi_py.load({str(bugs_path)!r}).no_text()

        def test_sound():
            pass
    """
    assert "1 failed, 1 passed in" in run_pytest(source, ARK_STRICT="1")
