"""Each way to install the project gives something that works outside the checkout."""

import io
import os
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

pytestmark = [pytest.mark.packaging, pytest.mark.timeout(900)]

ROOT = Path(__file__).parents[1]
# The wheel is built as users build it. The other routes skip the optimizer, to save time.
UNOPTIMIZED = {"CMAKE_ARGS": "-DCMAKE_BUILD_TYPE=None", "SKBUILD_CMAKE_BUILD_TYPE": "None"}
USE_THE_PACKAGE = """
import napi_py, napi_py.jsnapi

class Point(napi_py.Sendable):
    x: float

assert Point(1.5).x == 1.5
print(*{line.split(maxsplit=5)[5] for line in open("/proc/self/maps") if "libark_" in line}, end="")
"""


def run(*command, cwd, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(
        command, cwd=cwd, env=environment | variables, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def install(folder, requirement, **variables):
    """Give the bin folder of a new virtual environment that holds `requirement`."""
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=folder)
    python = folder / "venv/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", requirement,
        cwd=folder, **variables)  # fmt: skip
    return python.parent


def assert_works_on_one_copy_of_the_library(scripts):
    loaded = run(scripts / "python", "-c", USE_THE_PACKAGE, cwd=scripts).splitlines()
    assert [Path(path).name for path in loaded] == ["libark_jsruntime.so.0"]
    assert Path(loaded[0]).is_relative_to(scripts.parent)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the sdist, which shows that the sdist is complete."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
    (path,) = folder.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def scripts(wheel, tmp_path_factory):
    return install(tmp_path_factory.mktemp("wheel"), wheel)


@pytest.fixture(scope="module")
def wheel_tree(scripts):
    cmake_dir = run(scripts / "napi-py", "config", "--cmake-dir", cwd=scripts)
    return Path(cmake_dir).parents[2]


@pytest.fixture(scope="module")
def cmake_tree(tmp_path_factory):
    """Installed by plain CMake, and then moved."""
    folder = tmp_path_factory.mktemp("cmake")
    options = ["-DCMAKE_BUILD_TYPE=None", "-DCMAKE_INSTALL_LIBDIR=lib"]
    run("cmake", "-S", ROOT, "-B", "build", *options, cwd=folder)
    assert "Python_EXECUTABLE" not in (folder / "build/CMakeCache.txt").read_text()
    run("cmake", "--build", "build", "-j", "2", cwd=folder)
    run("cmake", "--install", "build", "--prefix", folder / "installed", cwd=folder)
    shutil.rmtree(folder / "build")
    return (folder / "installed").rename(folder / "moved")


@pytest.fixture(params=["wheel_tree", "cmake_tree"])
def tree(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["gcc", "clang"])
def compiler(request):
    require(request.param)
    return request.param


@pytest.fixture
def consumer(tmp_path):
    return shutil.copytree(ROOT / "tests/consumer", tmp_path / "consumer")


def assert_host_runs(host, tree, wheel):
    version, library = run(host, cwd=host.parent).splitlines()
    assert version == wheel.name.split("-")[1]
    assert Path(library).samefile(tree / "lib/libark_jsruntime.so.0")


def test_the_wheel_holds_the_library_once_with_every_header(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        binaries = [name for name in names if archive.read(name).startswith(b"\x7fELF")]
    assert [name for name in binaries if "/lib/" in name] == ["napi_py/lib/libark_jsruntime.so.0"]
    assert len(binaries) == 3  # With the two extension modules.
    assert len(set(names)) == len(names)
    headers = {f"napi_py/{path.relative_to(ROOT)}" for path in ROOT.glob("include/**/*.h")}
    for_the_compiler = ["runtime_headers/ark_build_id.h", "runtime_headers/binding/compiled/run.h"]
    others = ["py.typed", "jit/_supervisor.sh", *for_the_compiler]
    assert {*headers, *(f"napi_py/{name}" for name in others)} <= set(names)


def test_the_installed_wheel_works(scripts):
    assert_works_on_one_copy_of_the_library(scripts)


def test_pip_installs_from_git(tmp_path):
    require("git")
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    assert_works_on_one_copy_of_the_library(
        install(tmp_path, f"git+{ROOT.as_uri()}", **UNOPTIMIZED)
    )


def test_cmake_finds_the_package(tree, wheel, compiler, consumer):
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={tree}", cwd=consumer, CC=compiler)
    run("cmake", "--build", "build", cwd=consumer)
    assert_host_runs(consumer / "build/host", tree, wheel)
    run("cmake", "--install", "build", "--prefix", "installed", cwd=consumer)
    assert_host_runs(consumer / "installed/bin/host", tree, wheel)


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_pkg_config_finds_the_package(tree, wheel, compiler, linker, consumer):
    require("pkg-config", f"ld.{linker}")
    query = ["pkg-config", "--cflags", "--libs", "ark_jsruntime"]
    flags = shlex.split(run(*query, cwd=consumer, PKG_CONFIG_PATH=str(tree / "lib/pkgconfig")))
    run(compiler, f"-fuse-ld={linker}", "host.c", "-o", "host", *flags, cwd=consumer)
    assert_host_runs(consumer / "host", tree, wheel)


def binaries_in(wheel):
    with zipfile.ZipFile(wheel) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    return {
        name: ELFFile(io.BytesIO(data)) for name, data in files.items() if data[:4] == b"\x7fELF"
    }


def dynamic_entries(binary, kind):
    tags = binary.get_section_by_name(".dynamic").iter_tags()
    return [getattr(tag, kind) for tag in tags if hasattr(tag, kind)]


def auditwheel(*arguments, cwd, **variables):
    path = os.pathsep.join([os.environ["PATH"], str(Path(sys.executable).parent)])  # for patchelf
    return run(sys.executable, "-m", "auditwheel", *arguments, cwd=cwd, PATH=path, **variables)


def repair(wheel, folder, *options, **variables):
    auditwheel("repair", "--zip-compression-level=0", *options, "-w", folder, wheel,
               cwd=wheel.parent, **variables)  # fmt: skip
    (repaired,) = folder.glob("*manylinux*.whl")
    return repaired


def test_the_wheel_names_its_private_functions_for_gdb_and_perf(wheel):
    tables = {
        name: file.get_section_by_name(".symtab") for name, file in binaries_in(wheel).items()
    }
    assert all(tables.values())
    names = [symbol.name for symbol in tables["napi_py/lib/libark_jsruntime.so.0"].iter_symbols()]
    assert any(name.startswith("trace_envs") for name in names)


def test_auditwheel_finds_nothing_to_add_to_the_wheel(wheel, tmp_path):
    assert binaries_in(repair(wheel, tmp_path)).keys() == binaries_in(wheel).keys()


@pytest.fixture(scope="module")
def extension(scripts, wheel_tree, tmp_path_factory):
    """The wheel of examples/extension, built with nothing but the package on Python's path."""
    folder = tmp_path_factory.mktemp("extension")
    build = ["wheel", "--no-build-isolation", "--no-deps", ROOT / "examples/extension"]
    run(sys.executable, "-m", "pip", *build, cwd=folder, PYTHONPATH=str(wheel_tree.parent))
    (path,) = folder.glob("*.whl")
    return path


@pytest.fixture
def run_with(scripts, wheel_tree, tmp_path):
    """Runs a program with one more wheel unpacked beside the package."""

    def run_program(wheel, program):
        site = tmp_path / "site"
        shutil.unpack_archive(wheel, site, "zip")
        if not (site / "napi_py").exists():
            (site / "napi_py").symlink_to(wheel_tree)
        command = [scripts / "python", "-c", program]
        return subprocess.run(command, cwd=site, capture_output=True, text=True)

    return run_program


def test_a_wheel_that_links_to_ours_is_repaired_without_it_and_shares_the_heap(
    extension, run_with, tmp_path
):
    repaired = repair(extension, tmp_path / "repaired", "--exclude", "libark_jsruntime.so.0")
    (module,) = binaries_in(repaired).values()
    assert dynamic_entries(module, "runpath") == ["$ORIGIN/../napi_py/lib"]
    program = "import squares; print(repr(squares.first(3)))"
    result = run_with(repaired, program)
    assert (result.stdout, result.stderr) == ("SendableArray([0, 1, 4])\n", "")


def test_a_wheel_that_holds_a_copy_of_the_library_is_refused_in_either_order(
    extension, wheel_tree, run_with, tmp_path
):
    repaired = repair(extension, tmp_path / "repaired", LD_LIBRARY_PATH=str(wheel_tree / "lib"))
    assert len(binaries_in(repaired)) == 2
    for program in "import squares", "from napi_py import Sendable; import squares":
        last_line = run_with(repaired, program).stderr.splitlines()[-1]
        assert last_line.startswith("ImportError: ")
        assert "squares.libs/libark_jsruntime-" in last_line
        assert "--exclude libark_jsruntime.so.0" in last_line
