"""Puts functions in a tier, and runs programs in processes of their own."""

import contextlib
import os
import subprocess
import sys
import textwrap
import threading
import time

from napi_py import jit
from napi_py.jit import _builds, _testing


def make_native(*functions, warm_up=lambda: None):
    """The warm-up is stepped, so the code is built for what it does."""
    for function in functions:
        _testing.step(function)
    warm_up()
    _testing.build(*functions)
    assert all(jit.explain(function).compiled for function in functions)


def in_each_tier(functions, observe, warm_up=lambda: None):
    """Checks that all tiers observe the same, and gives that."""
    interpreted = observe()
    make_native(*functions, warm_up=warm_up)  # what the warm-up leaves out is an exit
    assert observe() == interpreted
    _testing.build(*functions)
    assert observe() == interpreted
    _builds.forget()
    for function in functions:
        _testing.step(function)
    assert observe() == interpreted
    return interpreted


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return result


@contextlib.contextmanager
def running(function, cell, *arguments):
    """Runs a loop on a thread, until the block ends. Gives a list that gets its result."""
    results = []
    thread = threading.Thread(target=lambda: results.append(function(cell, *arguments)))
    thread.start()
    try:
        eventually(lambda: cell.is_running)
        yield results
    finally:
        cell.stop = True
        thread.join()


class Project:
    """A folder of modules with its own cache, and a compiler that counts its runs."""

    def __init__(self, folder):
        self.folder = folder
        self._log = folder / "compiler.log"
        self.use_compiler('exec cc "$@"')

    def use_compiler(self, script):
        (compiler := self.folder / "compiler").write_text(
            f"#!/bin/sh\necho $$ >>{self._log}\n{script}\n"
        )
        compiler.chmod(0o700)

    def compiler_runs(self):
        """The process id of each."""
        return list(map(int, self._log.read_text().split())) if self._log.exists() else []

    def write(self, name, *parts):
        (self.folder / name).write_text("\n".join(map(textwrap.dedent, parts)))

    def command(self, *arguments, **settings):
        own = {"NAPI_PY_JIT": "auto", "NAPI_PY_CACHE": "cache", "CC": "./compiler"}
        return subprocess.run(
            [sys.executable, *arguments],
            capture_output=True,
            text=True,
            timeout=120,
            cwd=self.folder,
            env=os.environ | own | settings,
        )

    def run(self, *parts, **settings):
        """The script must succeed silently. Gives its lines."""
        self.write("script.py", *parts)
        result = self.command("script.py", **settings)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout.splitlines()
