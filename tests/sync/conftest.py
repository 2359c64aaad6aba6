from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def load_host(build_native):
    """Source that binds `host`."""
    path = build_native(Path(__file__).with_name("sync_host.c"), shared=True)
    return (
        "import importlib.util as u;"
        f"spec = u.spec_from_file_location('sync_host', {str(path)!r});"
        "host = u.module_from_spec(spec); spec.loader.exec_module(host)"
    )


@pytest.fixture(scope="session")
def host(load_host):
    names = {}
    exec(load_host, names)
    return names["host"]
