#!/usr/bin/env bash
# Whole compiled programs on two workers, under TSan.
cd "$(dirname "$0")/../.." || exit
bash .ci/sanitized_python.sh tsan "$PWD/tests/jit/test_whole_programs.py"
