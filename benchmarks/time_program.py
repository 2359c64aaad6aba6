"""Times one program of `programs/`, or its plain twin, and prints the outcome as JSON.

It runs in a process of its own, under any peer, so it keeps to what PyPy 3.9 has.
"""

import argparse
import gc
import importlib
import json
import os
import sys
import time
from concurrent.futures import Executor, Future


class InPlace(Executor):
    """A peer does best with no threads at all, since they would only take turns."""

    def submit(self, function, /, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future

    def map(self, function, *iterables):
        return map(function, *iterables)


def functions_of(program):
    owned = [v for v in vars(program).values() if getattr(v, "__module__", "") == program.__name__]
    members = [m for cls in owned if isinstance(cls, type) for m in vars(cls).values()]
    found = [getattr(member, "fget", member) for member in owned + members]
    return [
        f for f in found if hasattr(f, "__code__") and f.__code__.co_filename == program.__file__
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--shared", action="store_true", help="it uses napi_py")
    parser.add_argument("--numpy", action="store_true", help="import NumPy first")
    parser.add_argument("--explain", action="store_true", help="print what jit.explain says")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--warm-ups", type=int, default=0)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.numpy:
        importlib.import_module("numpy")
    folder, name = os.path.split(os.path.abspath(options.file))
    sys.path.insert(0, folder)
    program = importlib.import_module(name.partition(".")[0])
    compiles = options.shared and os.environ.get("NAPI_PY_JIT") != "off"
    jit = importlib.import_module("napi_py.jit") if compiles else None
    pool = sys.modules["napi_py"].TaskPool(options.workers) if options.shared else InPlace()

    seconds, checksums = [], []
    with pool:
        for turn in range(options.warm_ups + options.runs):
            state = program.prepare(int(program.SIZE * options.scale), options.seed)
            gc.collect()
            start = time.perf_counter()
            checksums.append(program.run(state, pool))
            seconds.append(time.perf_counter() - start)
            del state
            if jit and turn < options.warm_ups:
                jit.wait()
    explanations = [jit.explain(function) for function in functions_of(program)] if jit else []
    if options.explain:
        print(*explanations, sep="\n", file=sys.stderr)
    outcome = {
        "seconds": min(seconds[options.warm_ups :]),
        "checksums": checksums,
        "is_native": any(explanation.compiled for explanation in explanations),
    }
    print(json.dumps(outcome))


if __name__ == "__main__":
    main()
