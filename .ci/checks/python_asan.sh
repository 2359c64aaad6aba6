#!/usr/bin/env bash
# The tests of the proxies, the containers and the compiler, under ASan and UBSan.
cd "$(dirname "$0")/../.." || exit
bash .ci/sanitized_python.sh asan "$PWD"/tests/{python,arrays,maps,ason} \
    "$PWD"/tests/jit/test_{whole_programs,same_meaning,lifetimes}.py -k 'not million_deep' \
    -n 2 --dist loadfile
