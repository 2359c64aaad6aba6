"""The ``napi-py`` command."""
