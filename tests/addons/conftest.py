from pathlib import Path

import pytest

import napi_py

PROBE = Path(__file__).with_name("probe.c")


@pytest.fixture(scope="session")
def probe_path(build_native):
    return build_native(PROBE, shared=True, link=False)


@pytest.fixture(scope="session")
def probe(probe_path):
    return napi_py.load(probe_path)


@pytest.fixture
def build_module(build_native, tmp_path):
    """Builds a library from C source that follows the include of node_api.h."""

    def build(source, *flags):
        file = tmp_path / "module.c"
        file.write_text(f"#include <node_api.h>\n{source}")
        return build_native(file, shared=True, link=False, flags=["-Wno-unused-parameter", *flags])

    return build
