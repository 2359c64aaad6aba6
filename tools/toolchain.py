"""Compile C and C++ against the importable napi_py, for the tests and the benchmarks."""

import functools
import os
import shlex
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def select_package() -> None:
    """Make this process, its children and embedded interpreters import the same napi_py.

    That is the installed one, unless the extensions have been built into the checkout and
    ``NAPI_PY_INSTALLED`` is not set.
    """
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != ROOT]
    if (ROOT / "napi_py" / "lib").is_dir() and "NAPI_PY_INSTALLED" not in os.environ:
        sys.path.insert(0, str(ROOT))
        _prepend("PYTHONPATH", ROOT)
    # An embedded interpreter takes its environment from the first `python3` on the path.
    _prepend("PATH", Path(sys.executable).parent)


def _prepend(variable: str, folder: Path) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))


@functools.cache
def config(*options: str) -> str:
    """What ``napi-py config`` prints."""
    command = [sys.executable, "-P", "-m", "napi_py", "config", *options]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def compile_native(
    output: Path,
    *sources: Path,
    flags: Iterable[str] = (),
    embed: bool = False,
    link: bool = True,
) -> Path:
    """Build a program, or a shared object if `output` ends in ``.so`` or ``.node``.

    `embed` links libpython. Without `link`, the loading process supplies the Node-API symbols.
    """
    cxx = any(Path(source).suffix == ".cpp" for source in sources)
    compiler = os.environ.get("CXX", "c++") if cxx else os.environ.get("CC", "cc")
    command = [*shlex.split(compiler), "-Wall", "-Wextra", "-pthread", "-o", str(output)]
    if cxx:
        command.append("-std=c++17")
    if output.suffix in (".so", ".node"):
        command += ["-shared", "-fPIC"]
    command += [*map(str, sources), "-isystem", sysconfig.get_path("include"), *flags]
    options = ["--cflags", *["--libs"] * link, *["--embed"] * embed]
    command += [*shlex.split(config(*options)), "-lm"]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        raise RuntimeError(f"{shlex.join(command)}\n{result.stderr}")
    return output
