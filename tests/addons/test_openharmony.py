"""The way that an author of a module works: CMake with the toolchain file, then pytest."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import toolchain

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "ohos_module"
needs_cmake = pytest.mark.skipif(shutil.which("cmake") is None, reason="needs CMake")


def build(source, folder, *options):
    configure = ["-S", source, "-B", "build", "-DCMAKE_POLICY_VERSION_MINIMUM=3.5", *options]
    configure.append(f"-DCMAKE_TOOLCHAIN_FILE={toolchain.config('--toolchain')}")
    for arguments in configure, ["--build", "build"]:
        result = subprocess.run(["cmake", *arguments], cwd=folder, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr


def run_pytest(folder, **variables):
    command = [sys.executable, "-m", "pytest", "-p", "napi_py.pytest_plugin", "-v", "-s"]
    environment = os.environ | variables | {"COLUMNS": "200"}
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300
    )


def tutorial_blocks():
    """The language and the text of each block of code in the manual's tutorial."""
    manual = (ROOT / "docs" / "module_tutorial.rst").read_text("utf-8")
    tutorial = manual[manual.index("The module\n---") :]
    blocks = re.findall(r"^\.\. code-block:: (\w+)\n\n((?:   .*\n)+)", tutorial, re.MULTILINE)
    return [(language, textwrap.dedent(text)) for language, text in blocks]


def apply_diff(diff, file):
    old, new = ("".join(re.findall(rf"^[{sign}](.*\n)", diff, re.MULTILINE)) for sign in "-+")
    file.write_text(file.read_text().replace(old, new))


@needs_cmake
@pytest.mark.bulky
def test_the_tutorial_prints_what_the_manual_says(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "my app", ignore=shutil.ignore_patterns("build"))
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTEST_ADDOPTS": "-p napi_py.pytest_plugin",
        "COLUMNS": "200",
    }
    has_parser = importlib.util.find_spec("tree_sitter_typescript") is not None
    statuses, output = [], ""
    for language, text in tutorial_blocks():
        if language == "diff":
            apply_diff(text, folder / "cpp" / "napi_init.cpp")
        elif language == "text":
            pattern = ".*".join(re.escape(part.strip()) for part in text.split("..."))
            assert re.search(pattern, output, re.DOTALL), output
        elif has_parser or "stubs" not in text:
            result = subprocess.run(
                ["sh", "-ec", text], cwd=folder, env=environment, capture_output=True, text=True
            )
            assert result.stderr == "" or "stubs" in text, result.stdout + result.stderr
            statuses.append(result.returncode)
            output = result.stdout
    assert statuses == [0, 0, 0, 1] + [0] * has_parser
    assert not has_parser or "def addLater(" in (folder / "libentry.pyi").read_text()


@needs_cmake
def test_address_sanitizer_finds_an_overflow_in_a_module(tmp_path):
    runtime = subprocess.check_output(["cc", "-print-file-name=libasan.so"], text=True).strip()
    if not Path(runtime).is_absolute():
        pytest.skip("needs libasan")
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.4.1)
        project(overflow C)
        find_library(hilog hilog_ndk.z REQUIRED)
        add_library(entry SHARED init.c)
        target_link_libraries(entry PUBLIC ace_napi.z ${hilog} libc++.a)
    """)
    (tmp_path / "init.c").write_text("""
        #include <bits/alltypes.h>
        #include <napi/native_node_api.h>
        #include <uv.h>
        NAPI_MODULE_INIT() { char name[4]; volatile size_t at = 4; name[at] = 0; return exports; }
    """)
    (tmp_path / "test_it.py").write_text("def test(load_module): load_module('build/libentry.so')")
    build(tmp_path, tmp_path, "-DOHOS_ENABLE_ASAN=ON", "-DCMAKE_C_COMPILER=cc")
    result = run_pytest(tmp_path, LD_PRELOAD=runtime, ASAN_OPTIONS="detect_leaks=0")
    assert re.search(r"stack-buffer-overflow .*init\.c:5", result.stderr), result.stderr


@pytest.mark.bulky
def test_the_fixture_fails_exactly_the_tests_that_leak(probe_path, tmp_path):
    probe_path = shutil.copy(probe_path, tmp_path / "probe.node")  # a device would refuse its calls
    (tmp_path / "test_it.py").write_text(f"""if True:
        import pytest
        kept = []

        @pytest.fixture
        def probe(load_module):
            return load_module({str(probe_path)!r})

        @pytest.mark.parametrize("what", ["reference", "scope", "work", "sendable"])
        def test_leak(probe, what):
            getattr(probe, "leak_" + what)()

        def test_sound(probe):
            kept.append(probe.Box({{"callback": lambda: 1, "data": bytearray(1)}}))
            probe.increment_later(b"x", 50)
            probe.count_in_thread(lambda: None, 100)

        def test_a_leak_is_not_hidden_by_what_python_lets_go(probe):
            kept.clear()
            probe.leak_reference()

        @pytest.mark.napi_keeps(references=1)
        def test_declared(probe):
            probe.leak_reference()

        @pytest.mark.xfail(strict=True)
        def test_known(probe):
            probe.leak_reference()

        @pytest.fixture
        def holder(probe):
            yield probe.Box([])

        def test_what_a_fixture_holds_is_let_go_first(holder):
            pass

        def test_asked_for_late(request):
            request.getfixturevalue("probe").leak_work()

        @pytest.mark.napi_keeps(refs=1)
        def test_misspelt(probe):
            pass
    """)
    output = run_pytest(tmp_path).stdout
    leaks = re.findall(r"_ (\S+) _+\nthe native module leaked:\n  (.*)\n", output)
    assert leaks == [
        ("test_leak[reference]", "1 x napi_ref never deleted"),
        ("test_leak[scope]", "1 x handle scope never closed"),
        ("test_leak[work]", "1 x async work never deleted"),
        ("test_leak[sendable]", "1 x napi_sendable_ref never deleted"),
        ("test_a_leak_is_not_hidden_by_what_python_lets_go", "1 x napi_ref never deleted"),
    ], output
    assert re.search(r"teardown of test_asked_for_late _+\nthe native module leaked", output)
    assert re.search(r"napi_keeps takes references, .* not refs", output)
    assert "5 failed, 5 passed, 1 xfailed, 2 errors" in output
