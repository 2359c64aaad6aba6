#!/usr/bin/env bash
# Usage: sanitized_python.sh asan|tsan PYTEST_ARGUMENT...
# Runs Python tests on the library and extensions that the step of that name has built. The code
# that the compiler generates gets the same sanitizer. Paths must be absolute.
set -euo pipefail
cd "$(dirname "$0")/.."

name=$1 build=$PWD/build/ci/$1
shift

rm -rf "$build/site"
mkdir -p "$build/site"
git ls-files --cached --others --exclude-standard napi_py | xargs cp --parents -t "$build/site"
cmake --install "$build" --prefix "$build/site/napi_py" >/dev/null

# Python itself is not instrumented, and leaks by design. Its own allocator would hide errors.
cd "$build"
LD_PRELOAD="$(cc -print-file-name="lib$name.so") $(cc -print-file-name=libstdc++.so)" \
    ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
    PYTHONMALLOC=malloc NAPI_PY_INSTALLED=1 PYTHONPATH=$build/site \
    python -m pytest -q --capture=sys -n 2 "$@"
