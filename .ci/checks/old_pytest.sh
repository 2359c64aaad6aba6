#!/usr/bin/env bash
# Every pytest run imports our plug-in, so it must work under Debian 12's releases and Ubuntu 22.04's.
set -euo pipefail
cd "$(dirname "$0")/../.."
root=$PWD

for releases in 7.2.1,1.0.0 6.2.5,0.13.1; do
    folder=$root/build/pytest-$releases
    [ -d "$folder" ] || pip install --quiet --disable-pip-version-check --target "$folder" \
        "pytest==${releases%,*}" "pluggy==${releases#*,}"
    (cd build && OTHER_PYTEST=$folder NAPI_PY_INSTALLED=1 pytest -q "$root/tests/strict/test_plugin.py")
done
