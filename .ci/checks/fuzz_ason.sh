#!/usr/bin/env bash
# Usage: fuzz_ason.sh [SECONDS [portable|native]]
# Fuzzes JSON under ASan and UBSan. By default it builds the portable scanner, which no other check
# does, and so it runs the C tests of JSON too.
set -euo pipefail
cd "$(dirname "$0")/../.."

seconds=${1:-20} scanner=${2:-portable}
build=$PWD/build/fuzz-ason-$scanner
# Optimizing the instrumented library takes minutes, which only a long run repays.
flags="-O$((seconds > 60)) -g1"
if [[ $scanner == portable ]]; then flags+=" -DPORTABLE_BLOCKS"; fi

CC=clang CXX=clang++ cmake -S . -B "$build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_C_FLAGS="$flags" -DCMAKE_CXX_FLAGS="$flags" \
    -DARK_SANITIZE=address,undefined,fuzzer-no-link
cmake --build "$build" --parallel 2 --target ark_jsruntime

link() {
    clang++ -O1 -g -D_GNU_SOURCE -DARK_NODE_DIALECT -Iinclude -Icsrc -I"$build/generated" \
        -fno-sanitize-recover=all "$@" \
        -L"$build" -lark_jsruntime -Wl,-rpath,"$build"
}
link -fsanitize=address,undefined -x c tests/c/ason.c -o "$build/tests"
link -fsanitize=address,undefined,fuzzer -x c tests/fuzz/ason.c -o "$build/fuzzer"

"$build/tests"
mkdir -p "$build/corpus"
"$build/fuzzer" -seed=1 -max_total_time="$seconds" -max_len=4096 -verbosity=0 -print_funcs=0 \
    -print_final_stats=1 \
    -dict=tests/fuzz/ason.dict -artifact_prefix="$build/" "$build/corpus"
