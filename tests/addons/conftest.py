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
def build_module(build_native, tmp_path, request):
    """Builds a library from C source that follows the include of node_api.h."""
    # A module's exports last as long as the env that loaded it, and a test loads two at most.
    request.node.add_marker(pytest.mark.keeps_objects({"local Object": 2, "local Function": 1}))

    def build(source, *flags):
        file = tmp_path / "module.c"
        file.write_text(f"#include <node_api.h>\n{source}")
        return build_native(file, shared=True, link=False, flags=["-Wno-unused-parameter", *flags])

    return build
