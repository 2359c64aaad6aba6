"""The pytest plug-in that selects the package under test and compiles C and C++ against it."""

from collections.abc import Callable, Iterable
from pathlib import Path

import pytest

import toolchain

toolchain.select_package()


@pytest.fixture(scope="session")
def build_native(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Path]:
    """Compile source files into a new folder, with warnings as errors, and give the output's path.

    The output is a program, or with `shared` a library, named after the first source.
    """

    def build(
        *sources: Path, shared: bool = False, flags: Iterable[str] = (), **options: bool
    ) -> Path:
        name = Path(sources[0]).stem
        output = tmp_path_factory.mktemp(name) / (f"{name}.so" if shared else name)
        flags = ["-g", "-Werror", f"-I{toolchain.ROOT / 'tests' / 'c'}", *flags]
        return toolchain.compile_native(output, *sources, flags=flags, **options)

    return build
