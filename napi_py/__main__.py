"""``python -m napi_py`` is the ``napi-py`` command."""

import sys

from napi_py._cli import main

if __name__ == "__main__":
    sys.exit(main())
