from collections.abc import Mapping

import pytest

from napi_py import SendableArray


def _plain(value):
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, SendableArray) else value


@pytest.fixture(scope="session")
def plain():
    """Parsed data as dicts and lists, read back without the writer."""
    return _plain
