import importlib.util
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def host_path(build_native):
    return build_native(Path(__file__).with_name("native_host.c"), shared=True)


@pytest.fixture(scope="session")
def host(host_path):
    """An extension that defines classes and functions in C and hands them over by napi_py.h."""
    spec = importlib.util.spec_from_file_location("native_host", host_path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="session")
def native(host):
    return host.exports()
