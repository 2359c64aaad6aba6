#!/usr/bin/env bash
# Usage: first_release.sh VENV PREFIX CONDA_PACKAGE
# A wheel serves every release of a Python. This runs what VENV has installed on the first one.
set -euo pipefail
venv=$(realpath "$1") first=$2 root=$(realpath "$(dirname "$0")/..")

[ -x "$first/bin/python" ] || micromamba create -q -y -p "$first" -c conda-forge --override-channels "$3"
PYTHONPATH=$("$venv/bin/python" -Pc 'import sys; print(*(p for p in sys.path if "site-packages" in p), sep=":")')
export PYTHONPATH NAPI_PY_INSTALLED=1
cd "$venv"
# These use Python's private layouts, or call it on a stack of ours.
"$first/bin/python" -m pytest -q "$root"/tests/{sync/test_async_functions,python/test_updates}.py \
    "$root"/tests/{pool/test_standard_interpreters,jsnapi/test_objects,jit/test_sampling}.py
