import itertools
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import napi_py

HERE = Path(__file__).parent
LIBRARY = Path(napi_py.__file__).parent / "lib/libark_jsruntime.so.0"
NOT_RUNNING = "error Error: A Python function was called, but Python is not running"


@pytest.fixture(scope="module")
def host(build_native):
    return build_native(HERE / "scripted_host.c", embed=True, flags=["-ldl"])


def environment(**variables):
    path = os.pathsep.join(filter(None, [str(HERE), os.environ.get("PYTHONPATH")]))
    # Without a home, CPython 3.14 in a venv loses its own extension modules on a restart.
    usual = {"PYTHONPATH": path, "PYTHONHOME": sys.base_prefix, "NAPI_PY_GIL_WARNING": "100"}
    return os.environ | usual | variables


@pytest.fixture
def run(host, tmp_path):
    def run(script, *, errors=False, **variables):
        result = subprocess.run(
            [host, *script.split()],
            capture_output=True,
            text=True,
            timeout=120,
            env=environment(**variables),
            cwd=tmp_path,
        )
        assert result.returncode == 0, result.stderr
        assert bool(result.stderr) == errors, result.stderr
        return (result.stderr + result.stdout) if errors else result.stdout.splitlines()

    return run


def test_a_native_thread_calls_a_plug_in_that_changes_shared_state(run):
    script = (
        "start thread host_plugin:step thread host_plugin:step thread host_plugin:Visits.of end"
    )
    assert run(script) == ["4", "5", "1"]


def test_a_plug_in_that_is_replaced_or_imported_anew_is_seen(run):
    calls = "call host_plugin:replace_itself " * 3
    assert run(f"start create {calls} destroy end") == ["first", "second", "first"]


def test_an_exception_and_its_traceback_become_the_threads_pending_error(run):
    error, *stack = run("start thread host_plugin:divide end", SHOW_STACKS="1")
    assert error.startswith("error ZeroDivisionError: ")
    assert stack[0] == "Traceback (most recent call last):"
    assert [line.split()[-1] for line in stack if "host_plugin.py" in line] == ["divide", "_inner"]


def test_every_failure_of_a_call_is_a_pending_error_and_the_host_goes_on(run):
    targets = ["absent:f", "host_plugin:absent", "host_plugin:leave", "host_plugin:listed", ".nil"]
    calls = " ".join(f"thread {target}" for target in targets)
    *errors, stale, after = run(f"start create {calls} misuse call host_plugin:step destroy end")
    names = [error.split()[1] for error in errors[:-1]]
    assert names == [
        "ModuleNotFoundError:",
        "AttributeError:",
        "SystemExit:",
        "FieldTypeError:",
        "AttributeError:",
    ]
    assert "share" in errors[3]
    assert "local" in errors[-1]
    assert stale.startswith("error StaleHandleError")
    assert after == "4"


def test_compiled_plug_ins_give_the_interpreters_results_and_errors(run):
    names = ["step", "divide", "listed", "replace_step", "step"]
    calls = " ".join(f"thread host_plugin:{name}" for name in names for _ in range(3))
    script = f"start create {calls} destroy end"
    interpreted = run(script, NAPI_PY_JIT="off")
    assert interpreted[:3] + interpreted[-1:] == ["4", "5", "6", "replaced"]
    assert run(script, NAPI_PY_JIT="eager") == interpreted


def test_an_async_plug_in_gives_a_promise(run):
    assert run("start create await host_plugin:later destroy end") == ["4"]


def test_python_gives_methods_to_a_class_defined_in_c(run):
    before, used, length, failure = run(
        "start thread .length thread host_plugin:use_methods thread .length thread .fail end"
    )
    assert before.startswith("error AttributeError")
    assert used == "(4.0, 3.0) 10.0 <Point(x=3.0, y=4.0)> 5.0"
    assert (length, failure) == ("5", "error KeyError: 'C'")


def test_the_methods_reach_pool_workers_and_a_restarted_python(run):
    assert run("start create call host_plugin:in_pool end start call .length end") == ["5", "5"]


def test_methods_that_disagree_with_the_c_class_are_refused_and_none_is_added(run):
    expected = {
        "wrong_name": "LayoutError: Point has no field 'z'; in C it has x, y",
        "wrong_type": "FieldTypeError: Point.x is annotated str, but in C it takes float",
        "replaces": "LayoutError: Point.origin is defined in C",
        "constructs": "TypeError: Point cannot be given __init__",
        "not_native": "is not a Sendable class that was defined in C",
        "unpublished": "LookupError: no shared module is called 'host.Line'",
    }
    calls = " ".join(f"call host_plugin:{name}" for name in expected)
    *errors, added = run(f"create start {calls} call .added end")
    for error, text in zip(errors, expected.values(), strict=True):
        assert text in error
    assert added.startswith("error AttributeError")


@pytest.mark.parametrize(
    ("opening", "closing"),
    list(itertools.product(["start create", "create start"], ["end destroy", "destroy end", ""])),
)
def test_python_starts_and_ends_before_or_after_the_hosts_envs(run, opening, closing):
    assert run(f"{opening} call host_plugin:step {closing}") == ["4"]


@pytest.mark.parametrize("between", ["", "destroy create"])
def test_a_restarted_python_finds_the_objects_and_classes_of_the_first(run, between):
    life = "start call host_plugin:step thread host_plugin:Visits.of end"
    output = run(f"create {life} call host_plugin:step {between} {life} {life} destroy")
    assert output == ["4", "1", NOT_RUNNING, "5", "2", "6", "3"]


def test_python_ends_while_native_threads_are_calling_it(run):
    life = "start race host_plugin:step end join"
    assert run(f"{life} {life}") == [NOT_RUNNING] * 6


COUNT = "host_plugin:count_on_thread"
#: A free-threaded build then has the GIL too.
WITH_GIL = {"PYTHON_GIL": "1"}
keeps_states = pytest.mark.skipif(sys.version_info >= (3, 15), reason="states are not kept there")


@keeps_states
def test_a_thread_keeps_its_state_shares_it_with_pygilstate_and_frees_it_in_the_end(run):
    calls = f"worker call {COUNT} worker ensure {COUNT} worker script 0 worker script 0"
    calls += " worker call host_plugin:count_through_ctypes"
    tallies = "call host_plugin:count_tallies"
    output = run(f"start create {calls} thread {COUNT} {tallies} dismiss {tallies} end")
    assert output == ["1", "2", "3", "1", "1", "0"]


@keeps_states
def test_a_thread_with_a_state_outlives_python_and_gets_a_new_one_after_a_restart(run):
    call = f"worker call {COUNT}"
    script = f"start {call} {call} end {call} start worker ensure {COUNT} {call} {call} end dismiss"
    assert run(script) == ["1", "2", NOT_RUNNING, "1", "1", "2"]


@keeps_states
def test_the_child_of_a_fork_has_the_forking_threads_state_and_waits_for_no_other(run):
    script = f"start thread {COUNT} worker call {COUNT} worker fork {COUNT} worker call {COUNT}"
    assert run(f"{script} dismiss end") == ["1", "1", "1", "2", "2"]


def test_a_host_that_holds_the_gil_can_join_a_thread_that_has_made_its_calls(run):
    script = f"start create worker call {COUNT} hold dismiss release call host_plugin:count_tallies"
    assert run(f"{script} end", **WITH_GIL) == ["1", "0"]


def test_python_ends_after_a_native_thread_has_imported_threading_anew(run):
    anew = "__import__('sys').modules.pop('threading',0);__import__('threading')"
    assert run(f"start worker script {anew} end dismiss", NAPI_PY_JIT="off") == []


@pytest.mark.parametrize(
    ("gil", "cause"), [("1", "for the GIL"), ("0", "for its main thread to stop")]
)
def test_a_host_that_waits_for_a_call_without_detaching_is_told_why(host, gil, cause):
    if gil == "0" and not sysconfig.get_config_var("Py_GIL_DISABLED"):
        pytest.skip("it needs a free-threaded build")
    script = "start hold worker later host_plugin:collect_cycles read release finished dismiss end"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    variables = environment(NAPI_PY_GIL_WARNING="0.05", PYTHON_GIL=gil)
    with subprocess.Popen([host, *script.split()], env=variables, text=True, **pipes) as process:
        message = next(line for line in process.stderr if f"has waited 0.05 s {cause}" in line)
        output, _ = process.communicate(timeout=120)
    assert "Py_BEGIN_ALLOW_THREADS" in message
    assert (process.returncode, output) == (0, "collected\n")


def renamed_copy(folder):
    """As a wheel's vendored copy is: another SONAME, which the loader takes for another library."""
    copy = folder / "libark_jsruntimX.so"
    name = LIBRARY.name.encode()
    copy.write_bytes(LIBRARY.read_bytes().replace(name, name.replace(b"time", b"timX")))
    return copy


@pytest.mark.parametrize("how", ["private", "preloaded"])
def test_importing_beside_a_second_copy_of_the_library_names_both(run, tmp_path, how):
    copy = renamed_copy(tmp_path)
    if how == "private":
        message = run(f"create load {copy} start end", errors=True)
    else:
        message = run("create start end", errors=True, LD_PRELOAD=str(copy))
    assert "ImportError: this process has two copies of libark_jsruntime" in message
    assert str(copy) in message
    assert LIBRARY.name in message


def test_a_copy_that_comes_later_makes_no_second_heap(run, tmp_path):
    copy = shutil.copy(LIBRARY, tmp_path)
    script = f"start load {copy} thread host_plugin:step end"
    message, *output = run(script, errors=True).splitlines()
    assert message.startswith(f"ark_jsruntime: {copy} refuses all calls")
    assert str(LIBRARY) in message
    assert output == ["the copy refuses", "4"]


def test_a_hosts_copy_of_the_same_library_is_the_one_that_python_uses(run, tmp_path):
    copy = shutil.copy(LIBRARY, tmp_path)
    script = "create start call host_plugin:step thread host_plugin:step end"
    assert run(script, LD_PRELOAD=copy) == ["4", "5"]


def test_a_library_of_another_version_is_an_import_error(run, build_native, tmp_path):
    source = tmp_path / "other_version.c"
    source.write_text(
        "#include <ark/version.h>\n"
        "const ark_version *ark_get_version(void) {\n"
        '    static const ark_version version = {0, 999, 0, "0.999.0"};\n'
        "    return &version;\n}\n"
    )
    other = build_native(source, shared=True, link=False)
    message = run("start end", errors=True, LD_PRELOAD=str(other))
    assert "ImportError: napi_py needs libark_jsruntime" in message
    assert "has loaded 0.999.0" in message
