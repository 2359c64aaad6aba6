#!/usr/bin/env bash
# Has memlab, an independent reader of V8's format, read a heap snapshot and find a leak in it.
set -euo pipefail
cd "$(dirname "$0")/../.."

checks=$PWD/tests/hosts work=$PWD/build/heap-snapshot
mkdir -p "$work"
cd "$work" # away from the checkout, whose napi_py has no extension
# Its install scripts would fetch a browser, which reading a file does not need.
npm install --prefix . --ignore-scripts --no-audit --no-fund --silent @memlab/heap-analysis@2.0.7
python "$checks/write_leaky_snapshot.py" leaky.heapsnapshot >expected.json
NODE_PATH=$work/node_modules node "$checks/read_snapshot.cjs" leaky.heapsnapshot expected.json
