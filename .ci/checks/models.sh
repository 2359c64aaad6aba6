#!/usr/bin/env bash
# Has spin search every state of each model in tests/models. A model's opening comment lists the
# options with which it "holds:", and those that take a fence out, with which it "fails:".
set -euo pipefail
cd "$(dirname "$0")/../.."

models=$PWD/tests/models
mkdir -p build/models
cd build/models

verdict() { # MODEL OPTION...
    rm -f pan pan.c report
    { spin "${@:2}" -a "$1" && cc -w -DSAFETY -o pan pan.c && ./pan -w18; } &>report || true
    if grep -q '^pan:1: assertion violated' report && ! grep -q 'invalid array index' report; then
        echo fails
    elif grep -q 'errors: 0$' report && ! grep -q 'not completed\|depth too small' report; then
        echo holds
    fi
}

status=0
runs=$(grep -E '^ \* (holds|fails):' "$models"/*.pml)
while IFS=: read -r model expected options; do
    expected=${expected##* }
    # shellcheck disable=SC2086 # the options are several words
    if [ "$(verdict "$model" $options)" = "$expected" ]; then
        echo "${model##*/}$options $expected, as it should"
    else
        cat report
        echo "FAILED: expected that ${model##*/}$options $expected"
        status=1
    fi
done <<<"$runs"
exit $status
