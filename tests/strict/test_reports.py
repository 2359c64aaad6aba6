"""What strict mode refuses, and how it says so."""

import os
import shutil
import subprocess
import sys

import pytest

import napi_py

INVALID_ARG, GENERIC_FAILURE, ONE_ENV_PER_THREAD = 1, 9, 23
pytestmark = pytest.mark.skipif(not shutil.which("addr2line"), reason="needs addr2line")


@pytest.fixture
def check_report(napi_strict, place_of):
    def check(bug, call, words):
        (report,) = napi_strict.take()
        headline, innermost, *_ = report.splitlines()
        assert headline.startswith(f"{call}: ")
        assert words in headline
        assert innermost.endswith(place_of(bug))

    return check


@pytest.mark.parametrize(
    ("bug", "call", "words"),
    [
        ("stale", "napi_set_named_property", "Stale handle"),
        ("stale_reference", "napi_delete_reference", "Stale reference"),
        ("settled_twice", "napi_reject_deferred", "Stale deferred"),
        ("other_thread", "napi_create_object", "a thread that does not own it"),
        ("number_on_other_thread", "napi_create_int32", "a thread that does not own it"),
        ("query_on_other_thread", "napi_get_instance_data", "a thread that does not own it"),
        ("destroyed_env", "napi_create_object", "has been destroyed"),
        ("no_complete", "napi_create_async_work", "a complete callback"),
        ("no_work_name", "napi_create_async_work", "a resource name"),
        ("no_context_name", "napi_async_init", "a resource name"),
        ("no_function_name", "napi_create_threadsafe_function", "a resource name"),
        ("many_threads", "napi_create_threadsafe_function", "at most 128"),
        ("no_finalizer", "napi_wrap", "a finalizer"),
        ("no_buffer_data", "napi_create_buffer", "the address"),
        ("empty_buffer", "napi_create_buffer", "1 byte to 2 MiB"),
        ("large_buffer", "napi_create_buffer", "1 byte to 2 MiB"),
        ("no_copy_data", "napi_create_buffer_copy", "the address"),
        ("empty_external", "napi_create_external_buffer", "1 byte to 2 MiB"),
        ("no_array_data", "napi_create_arraybuffer", "the address"),
        ("no_array_finalizer", "napi_create_external_arraybuffer", "a finalizer"),
        ("no_length", "napi_get_arraybuffer_info", "the length"),
        ("no_text", "napi_create_string_utf8", "a text"),
        ("no_properties", "napi_define_properties", "a list of properties"),
        ("throw_text", "napi_throw", "an Error"),
        ("fatal_text", "napi_fatal_exception", "an Error"),
        ("no_receiver", "napi_make_callback", "the receiver"),
        ("no_context", "napi_open_callback_scope", "a context"),
        ("in_critical", "napi_create_object", "a critical scope is open"),
    ],
)
def test_a_refused_call_is_named_with_its_line(bugs, check_report, bug, call, words):
    bugs.cache()
    assert getattr(bugs, bug)(1) == INVALID_ARG
    check_report(bug, call, words)


@pytest.mark.parametrize(
    ("bug", "result", "call", "words"),
    [
        ("run_loop", GENERIC_FAILURE, "napi_run_event_loop", "from napi_create_ark_runtime"),
        ("stop_loop", GENERIC_FAILURE, "napi_stop_event_loop", "from napi_create_ark_runtime"),
        ("second_env", ONE_ENV_PER_THREAD, "napi_create_ark_runtime", "one env on a thread"),
        ("in_execute", 0, "napi_create_object", "the execute callback"),
        ("in_shared_finalizer", 0, "napi_create_object", "a NULL env"),
    ],
)
def test_so_are_those_with_other_outcomes(bugs, check_report, bug, result, call, words):
    assert getattr(bugs, bug)() == result
    napi_py.run_event_loop()
    napi_py.gc.collect()
    check_report(bug, call, words)


def test_serialized_data_is_capped(bugs, check_report):
    assert (bugs.serialize(15 << 20), bugs.serialize(17 << 20)) == (1, 0)
    check_report("serialize", "napi_serialize", "16 MiB")


def test_a_race_for_an_env_is_harmless_and_reported_once(bugs, napi_strict):
    assert bugs.race() == 300
    (report,) = napi_strict.take()
    assert "(300 times)" in report


def test_a_sound_module_and_pythons_own_calls_are_left_alone(bugs, napi_strict):
    assert bugs.sound(b"") == 0
    assert bugs.cache(bytes(3 << 20)) == 0
    napi_py.run_event_loop()
    assert napi_strict.take() == []


@pytest.mark.parametrize("bug", ["other_thread", "large_buffer", "run_loop", "in_critical"])
def test_outside_strict_mode_the_calls_succeed(bugs, bug):
    assert getattr(bugs, bug)(1) == 0


def test_but_a_bad_argument_is_refused_there_too(bugs):
    missing = "complete work_name context_name function_name finalizer buffer_data copy_data"
    missing += " array_data array_finalizer length text properties receiver"
    names = [*(f"no_{what}" for what in missing.split()), "throw_text", "fatal_text"]
    assert {name: getattr(bugs, name)(int) for name in names} == dict.fromkeys(names, INVALID_ARG)


def run_strictly(path, program):
    source = f"import napi_py; bugs = napi_py.load({str(path)!r}); {program}"
    environment = os.environ | {"ARK_STRICT": "1"}
    command = [sys.executable, "-P", "-c", source]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


def test_the_variable_prints_each_report_and_fails_the_process(bugs_path, place_of):
    program = "print(bugs.many_runtimes(), bugs.many_references()); bugs.never_settled()"
    result = run_strictly(bugs_path, program)
    assert (result.returncode, result.stdout) == (66, "64 51200\n")
    expected = {
        "many_runtimes": "64",
        "many_references": "51,200",
        "never_settled": "never settled",
    }
    reports = result.stderr.split("ARK_STRICT: ")[1:]
    for (bug, words), report in zip(expected.items(), reports, strict=True):
        assert words in report
        assert place_of(bug) in report


def test_a_critical_scope_that_outlasts_its_callback_is_reported(bugs_path, place_of):
    result = run_strictly(bugs_path, "bugs.left_critical(); print(bugs.cache())")
    assert (result.returncode, result.stdout) == (66, "0\n")
    assert "napi_open_critical_scope: The critical scope was never closed" in result.stderr
    assert place_of("left_critical") in result.stderr


def test_a_fork_does_not_hang_while_another_thread_is_reported(bugs, napi_strict):
    assert bugs.forks_beside_faults() == 0
    (report,) = napi_strict.take()
    assert "Stale reference" in report


def test_the_variable_is_silent_about_a_sound_program(bugs_path):
    result = run_strictly(bugs_path, "napi_py.TaskPool(2).submit(len, []); bugs.sound(1)")
    assert (result.returncode, result.stderr) == (0, "")


def test_an_addon_of_node_answers_for_faults_but_not_to_a_devices_rules(bugs_path, tmp_path):
    addon = tmp_path / "stripped.node"
    subprocess.run(["strip", "-o", addon, bugs_path], check=True)
    result = run_strictly(addon, "print(bugs.large_buffer(), bugs.other_thread())")
    assert result.stdout == f"0 {INVALID_ARG}\n"
    assert result.stderr.count("ARK_STRICT: ") == 1
    assert "napi_create_object" in result.stderr
    assert "stripped.node+0x" in result.stderr
    assert "build it with -g" in result.stderr
