import shlex
import subprocess

import pytest

import napi_py._command.config


def install(package, monkeypatch):
    """A stand-in for the installed package, whose library has one function."""
    for directory in ("include", "lib/cmake/ark_jsruntime", "lib/pkgconfig"):
        (package / directory).mkdir(parents=True)
    (package / "include/js_native_api.h").write_text("int answer(void);")
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", package / "lib/libark_jsruntime.so"]
    subprocess.run(command, input=b"int answer(void) { return 42; }", check=True)
    monkeypatch.setattr(napi_py, "__path__", [str(package.parent / "source"), str(package)])


def build_and_run(directory, source, flags):
    (directory / "main.c").write_text(f"#include <js_native_api.h>\n{source}")
    script = f"cc main.c {flags.strip()} && ./a.out"
    return subprocess.run(script, shell=True, cwd=directory, timeout=120).returncode


@pytest.mark.parametrize("name", ["plainé", "with space, 'quote' and $HOME"])
def test_flags_build_a_program_that_finds_the_library(tmp_path, monkeypatch, command, name):
    install(tmp_path / name, monkeypatch)
    flags = command("config", "--cflags", "--libs")[1]
    assert name != "plainé" or flags.split() == shlex.split(flags)
    assert build_and_run(tmp_path, "int main(void) { return answer(); }", flags) == 42
    assert command("config", "--cmake-dir", "--pkgconfig-dir")[1].splitlines() == [
        str(tmp_path / name / "lib/cmake/ark_jsruntime"),
        str(tmp_path / name / "lib/pkgconfig"),
    ]


def test_embed_flags_build_a_program_that_runs_python(tmp_path, monkeypatch, command):
    install(tmp_path / "package", monkeypatch)
    status, flags, error = command("config", "--cflags", "--libs", "--embed")
    if status and "no libpython" in error:
        pytest.skip(error)
    source = """#include <Python.h>
    int main(void) { Py_Initialize(); return answer() + PyRun_SimpleString("import math"); }"""
    assert build_and_run(tmp_path, source, flags) == 42


def test_says_what_is_missing(tmp_path, monkeypatch, command):
    assert "at least one of" in command("config")[2]
    monkeypatch.setattr(napi_py, "__path__", [str(tmp_path)])
    status, out, err = command("config", "--libs")
    assert (status, out) == (2, "")
    assert "libark_jsruntime.so" in err
