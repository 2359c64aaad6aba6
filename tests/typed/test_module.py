"""Modules on the typed C++ layer, as Python sees them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def library(build_native):
    return build_native(HERE / "zoo.cpp", shared=True, flags=["-g0", "-fvisibility=hidden"])


def run(*arguments, library):
    """In another process, since the module's classes would outlast a test in this one."""
    path = [str(library.parent), str(HERE), os.environ.get("PYTHONPATH")]
    variables = {"PYTHONPATH": os.pathsep.join(filter(None, path))}
    variables |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    result = subprocess.run(
        [sys.executable, *arguments],
        capture_output=True,
        text=True,
        timeout=240,
        cwd=library.parent,
        env=os.environ | variables,
    )
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    return result.stdout


@pytest.mark.parametrize("strict", ["0", "1"])
def test_what_python_sees(library, monkeypatch, strict):
    monkeypatch.setenv("ARK_STRICT", strict)
    options = ["-c", os.devnull, "--noconftest", "-p", "no:cacheprovider", "--tb=short"]
    run("-m", "pytest", *options, HERE / "checks.py", library=library)


def test_the_same_library_loads_as_a_node_api_module(library):
    script = "import napi_py; m = napi_py.load('zoo.so'); print(m.weigh(animal=m.Animal(1, '')))"
    assert run("-c", script, library=library) == "1.5\n"


@pytest.mark.parametrize("name", ["zoo", "addon"])
def test_stubs_have_the_signatures_and_the_field_types(library, tmp_path, name):
    (copy := tmp_path / f"{name}.so").symlink_to(library)
    stub = run("-m", "napi_py", "stubs", copy, "-o", "-", library=library)
    compile(stub, "zoo.pyi", "exec")
    expected = [
        "from staff import Keeper",
        "class Animal(Sendable):",
        "    pen: Pen | None",
        "    def __init__(self, id: int, name: str, weight: float = ..., diet: int = ..., "
        "pen: Pen | None = ...) -> None: ...",
        "    def feed(self, kilos: float, times: int = ...) -> float:",
        '        """Gives the new weight."""',
        "    @staticmethod\n    def stray(called: str) -> Animal: ...",
        "    animals: SendableArray[Animal]\n    keeper: Keeper | None",
    ]
    expected += {
        "addon": [
            "@type_check_only\nclass Pen(Sendable):",
            "def weigh(animal: Animal) -> float: ...",
        ],
        "zoo": [
            "class Bird(Animal):\n    flies: bool",
            "LIMIT: Final[int]",
            "def same_id(arg0: int, /) -> int: ...",
            "def apply(f: Callable[[int], int], n: int) -> int: ...",
            "def echo(source: Channel[int], sink: Channel[int]) -> None: ...",
        ],
    }[name]
    assert [lines for lines in expected if f"\n{lines}\n" not in stub] == [], stub
