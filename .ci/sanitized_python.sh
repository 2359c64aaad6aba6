#!/usr/bin/env bash
# Usage: sanitized_python.sh asan|tsan PYTEST_ARGUMENT...
# Runs Python tests on a library, extensions and generated code that are built with a sanitizer.
# Paths must be absolute.
set -euo pipefail
cd "$(dirname "$0")/.."

name=$1 build=$PWD/build/ci/python-$1
shift
declare -A sanitizers=([asan]=address,undefined [tsan]=thread)

rm -rf "$build/site"
mkdir -p "$build/site"
git ls-files --cached --others --exclude-standard napi_py | xargs cp --parents -t "$build/site"
CC=gcc CXX=g++ cmake -S . -B "$build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_C_FLAGS="-O1 -g1" -DCMAKE_CXX_FLAGS="-O1 -g1" "-DARK_SANITIZE=${sanitizers[$name]}" \
    -DARK_PYTHON=ON "-DPython_EXECUTABLE=$(command -v python)" \
    "-DCMAKE_INSTALL_PREFIX=$build/site/napi_py" -DCMAKE_INSTALL_MESSAGE=NEVER
cmake --build "$build" --parallel 2 --target install -- --quiet

# Python itself is not instrumented, and leaks by design. Its own allocator would hide errors.
cd "$build"
LD_PRELOAD="$(gcc -print-file-name="lib$name.so") $(gcc -print-file-name=libstdc++.so)" \
    ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1 \
    TSAN_OPTIONS=halt_on_error=1 PYTHONMALLOC=malloc NAPI_PY_INSTALLED=1 PYTHONPATH=$build/site \
    python -m pytest -q --capture=sys "$@"
