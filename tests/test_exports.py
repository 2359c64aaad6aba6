"""The headers, the version script and the built library agree."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

import toolchain
from napi_py._cheader import read_headers

ROOT = Path(__file__).parents[1]
PACKAGE = Path(toolchain.config("--cmake-dir")).parents[2]
LIBRARY = PACKAGE / "lib/libark_jsruntime.so.0"


@pytest.fixture
def elf():
    with LIBRARY.open("rb") as file:
        yield ELFFile(file)


def test_the_library_exports_exactly_what_the_headers_declare(elf):
    headers = read_headers([ROOT / "include"], exclude=["*napi_py.h"])
    declared = {item.symbol for item in headers.declarations if not item.inline}
    symbols = elf.get_section_by_name(".dynsym").iter_symbols()
    defined = {item.name for item in symbols if isinstance(item["st_shndx"], int)}
    assert {name for name in defined if not name.startswith("ark_private_")} == declared


def test_the_version_script_matches_the_headers_and_the_library(tmp_path):
    command = [sys.executable, "-m", "napi_py", "lint", "--library", LIBRARY]
    command += ["--config", ROOT / "pyproject.toml"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_library_has_a_soname_needs_no_python_and_is_never_unloaded(elf):
    tags = list(elf.get_section_by_name(".dynamic").iter_tags())
    assert [tag.soname for tag in tags if tag["d_tag"] == "DT_SONAME"] == [LIBRARY.name]
    assert not [tag for tag in tags if tag["d_tag"] == "DT_NEEDED" and "python" in tag.needed]
    no_delete = 0x8
    assert any(tag["d_tag"] == "DT_FLAGS_1" and tag["d_val"] & no_delete for tag in tags)


def compile_c(source, output, *flags):
    command = ["cc", "-x", "c", "-", "-x", "none", "-o", output, *flags]
    subprocess.run(command, input=source, text=True, check=True)


def test_a_host_that_was_linked_without_symbol_versions_runs(tmp_path):
    unversioned = tmp_path / LIBRARY.name
    stand_in = "int napi_create_ark_runtime(void **env) { return 1; } void ark_root_release() {}"
    compile_c(stand_in, unversioned, "-shared", "-fPIC", f"-Wl,-soname,{LIBRARY.name}")
    host = """int napi_create_ark_runtime(void **); void ark_root_release(void *);
    int main(void) { void *env; ark_root_release(0); return napi_create_ark_runtime(&env); }"""
    compile_c(host, tmp_path / "host", unversioned)
    environment = {**os.environ, "LD_LIBRARY_PATH": str(LIBRARY.parent)}
    subprocess.run([tmp_path / "host"], env=environment, check=True)


@pytest.mark.parametrize("difference", ["id", "symbol"])
def test_the_extension_refuses_another_build_of_the_library(tmp_path, difference):
    build_id = (ctypes.c_char * 16).in_dll(ctypes.CDLL(LIBRARY), "ark_private_build_id").value
    old = build_id if difference == "id" else b"ark_private_env_attend"
    other = tmp_path / LIBRARY.name
    other.write_bytes(LIBRARY.read_bytes().replace(old, old[:-1] + b"X"))
    script = f"import ctypes, napi_py; ctypes.CDLL({str(other)!r}); napi_py.Sendable"
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert "ImportError: napi_py needs the libark_jsruntime that it was built" in result.stderr


def test_the_inline_paths_need_only_what_the_library_exports(tmp_path):
    headers = [*(ROOT / "csrc/binding").glob("*.h"), ROOT / "csrc/object/class.h"]
    source = "".join(f'#include "{file}"\n' for file in headers)
    (tmp_path / "ark_build_id.h").touch()
    flags = ["-shared", "-fPIC", "-Dalways_inline=used", "-Wl,-z,defs", "-DARK_NODE_DIALECT"]
    flags += [f"-I{folder}" for folder in (ROOT / "include", ROOT / "csrc", tmp_path)]
    compile_c(source, tmp_path / "inline.so", *flags, LIBRARY, "-lm")
