"""The version, and the modules by which pickles name the public classes."""

import enum
import importlib
import re
import subprocess
import sys

import pytest

import napi_py
from toolchain import ROOT


def test_the_version_is_that_of_the_header():
    header = (ROOT / "include/ark/version.h").read_text()
    version = ".".join(re.findall(r"#define ARK_VERSION_\w+ (\d+)", header))
    assert napi_py.__version__ == version
    command = [sys.executable, "-P", "-m", "napi_py", "--version"]
    assert subprocess.check_output(command, text=True) == f"napi-py {version}\n"


def test_the_version_loads_nothing_until_it_is_read(run_python):
    source = """
        import sys, napi_py
        print([name for name in sys.modules if "napi_py" in name], "__version__" in napi_py.__all__)
    """
    assert run_python(source) == "['napi_py'] False\n"


def classes_with_a_private_module(module_name):
    module = importlib.import_module(module_name)
    values = [getattr(module, name) for name in module.__all__]
    return [cls for cls in values if isinstance(cls, type) and "._" in cls.__module__]


@pytest.mark.parametrize("module", ["napi_py", "napi_py.ason", "napi_py.atomic", "napi_py.gc"])
def test_public_classes_have_their_public_module(module):
    assert classes_with_a_private_module(module) == []


@pytest.mark.parametrize("module", ["napi_py.jsnapi", "napi_py.lint"])
def test_classes_that_a_snapshot_can_hold_have_their_public_module(module):
    storable = (tuple, enum.Enum, napi_py.Sendable)
    assert [cls for cls in classes_with_a_private_module(module) if issubclass(cls, storable)] == []
