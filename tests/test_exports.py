"""The headers, the version script and the built library agree."""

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
