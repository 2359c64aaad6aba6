from pathlib import Path

import pytest

import napi_py

SOURCE = Path(__file__).with_name("bugs.cpp")


@pytest.fixture(scope="session")
def bugs_path(build_native):
    return build_native(SOURCE, shared=True)


@pytest.fixture(scope="session")
def bugs(bugs_path):
    module = napi_py.load(bugs_path)
    assert issubclass(module.Atlas, module.Book)  # their Python classes last
    return module


@pytest.fixture(scope="session")
def place_of():
    """Gives the file and line that end with a bug's name."""
    lines = SOURCE.read_text().splitlines()
    return lambda bug: next(
        f"{SOURCE}:{at}" for at, line in enumerate(lines, 1) if line.endswith(f"// {bug}")
    )
