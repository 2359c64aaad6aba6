#!/usr/bin/env bash
# Runs prebuilt addons from npm, and compares our headers with those of Node.js.
set -euo pipefail
cd "$(dirname "$0")/../.."

mkdir -p build/npm
cp tests/npm/package.json build/npm/
npm install --prefix build/npm --ignore-scripts --no-audit --no-fund --loglevel=error
NODE_MODULES=$PWD/build/npm/node_modules python -m pytest -q tests/npm/check_*.py
