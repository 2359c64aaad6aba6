"""``python -m napi_py`` is the ``napi-py`` command."""

import sys

from napi_py._command.main import main

if __name__ == "__main__":
    sys.exit(main())
