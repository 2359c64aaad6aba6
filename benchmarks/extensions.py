"""Builds and imports extension modules for the benchmarks."""

import importlib.util
import sysconfig
from pathlib import Path
from types import ModuleType

from harness import compile_native

#: Those of nanobind's own release builds, but for speed.
RELEASE_FLAGS = ("-O3", "-DNDEBUG", "-fvisibility=hidden", "-fno-stack-protector")


def import_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def build_nanobind(folder: Path, source: Path) -> ModuleType:
    import nanobind

    home = Path(nanobind.__file__).parent
    flags = [*RELEASE_FLAGS, "-DNB_COMPACT_ASSERTIONS", "-fno-strict-aliasing", "-w"]
    flags += [f"-I{home / 'include'}", f"-I{home / 'ext' / 'robin_map' / 'include'}"]
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        flags.append("-DNB_FREE_THREADED")
    output, library = folder / f"{source.stem}.so", home / "src/nb_combined.cpp"
    return import_file(compile_native(output, source, library, flags=flags, link=False))
