"""Runs functions in the interpreter and in a tier of the compiler, and finds where they differ."""

import ast
import contextlib
import json
import os
import subprocess
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from . import generator
from .generator import Function

HERE = Path(__file__).parent
SCENE = (HERE / "scene.py").read_text("utf-8")
#: Run by the stepper alone; built with no profile; built from the profile of the tame calls.
TIERS = ("stepped", "unprofiled", "profiled")
_SECONDS = 120

Observations = dict[tuple[int, int], Any]


class Difference(NamedTuple):
    function: Function
    call: int
    text: str


class Verdict(NamedTuple):
    differences: list[Difference]
    compared: int
    #: How many of those did run in the tier, and not in the interpreter.
    in_tier: int


def generate(seed: int, count: int) -> list[Function]:
    (patches,) = (
        len(node.value.elts)
        for node in ast.parse(SCENE).body
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.List)
        if ast.unparse(node.targets[0]) == "PATCHES"
    )
    with warnings.catch_warnings(action="ignore"):
        return generator.generate(seed, count, patches)


def _observe(functions: list[Function], tier: str, folder: Path) -> tuple[Observations, str]:
    """With what it said, if it did not end well."""
    parts = [SCENE, "FUNCTIONS = []"]
    for number, (source, calls) in enumerate(functions):
        parts += [source.replace("def f(", f"def f{number}(", 1)]
        parts += [f"FUNCTIONS.append((f{number}, {calls!r}))"]
    (program := folder / "program.py").write_text("\n\n".join(parts) + "\n", "utf-8")
    environment = {**os.environ, "PYTHONHASHSEED": "0", "NAPI_PY_CACHE": str(folder / "cache")}
    environment["NAPI_PY_JIT"] = "off" if tier == "off" else "auto"
    command = [sys.executable, "-BP", "-Xfaulthandler", str(HERE / "observer.py"), str(program)]
    command += [tier, str(generator.TAME)]
    try:
        done = subprocess.run(command, env=environment, capture_output=True, timeout=_SECONDS)
        output, failure = done.stdout, done.stderr.decode(errors="replace")[-3000:]
        failure += f"exit status {done.returncode}" if done.returncode else ""
    except subprocess.TimeoutExpired as late:
        output, failure = late.stdout or b"", "it hung"
    observations: Observations = {}
    for number, call, seen in map(json.loads, output.splitlines()):
        observations.pop((number, call), None)  # So that the last is where a crash happened.
        observations[number, call] = seen
    return observations, failure


def compare(functions: list[Function], tier: str, folder: Path) -> Verdict:
    expected, failure = _observe(functions, "off", folder)
    if failure:
        raise RuntimeError(f"the interpreter failed on {folder / 'program.py'}: {failure}")
    if costly := {n for (n, _), seen in expected.items() if seen["result"] == "too costly"}:
        functions = [function for n, function in enumerate(functions) if n not in costly]
        return compare(functions, tier, folder) if functions else Verdict([], 0, 0)
    actual, failure = _observe(functions, tier, folder)
    differences: dict[int, Difference] = {}
    for (number, call), seen in actual.items():
        if call >= 0 and seen is not None and seen != (wanted := expected[number, call]):
            keys = [key for key in seen if seen[key] != wanted[key]]
            text = "\n".join(f"{k}:\n  off: {wanted[k]}\n  {tier}: {seen[k]}" for k in keys)
            differences.setdefault(number, Difference(functions[number], call, text))
    if failure:
        number, call = next(reversed(actual), (0, 0))
        differences[number] = Difference(functions[number], max(call, 0), failure)
    in_tier = sum(seen for (_, call), seen in actual.items() if call < 0)
    return Verdict(list(differences.values()), len(functions), in_tier)


def _smaller_sources(source: str) -> Iterator[str]:
    """Each lacks one statement, or has one part in place of a whole."""
    tree = ast.parse(source)
    for parent in list(ast.walk(tree))[1:]:
        for name, old in ast.iter_fields(parent):
            for index, node in enumerate(old if isinstance(old, list) else [old]):
                inside = list(ast.iter_child_nodes(node)) if isinstance(node, ast.AST) else []
                choices: list[list[Any]] = []
                if isinstance(node, ast.expr):
                    choices = [[part] for part in inside if isinstance(part, ast.expr)]
                elif isinstance(node, ast.stmt) and not _is_fuel(node):
                    choices = [
                        [],
                        [p for p in inside if isinstance(p, ast.stmt) and not _is_fuel(p)],
                    ]
                elif isinstance(node, ast.match_case | ast.ExceptHandler):
                    choices = [[]]
                for choice in choices:
                    is_list = isinstance(old, list)
                    setattr(
                        parent,
                        name,
                        old[:index] + choice + old[index + 1 :] if is_list else choice[0],
                    )
                    with contextlib.suppress(ValueError):  # An f-string takes only some parts.
                        yield ast.unparse(tree) + "\n"
                setattr(parent, name, old)


def _is_fuel(node: ast.stmt) -> bool:
    return ast.unparse(node).startswith(("fuel", "if fuel"))


def shrink(difference: Difference, tier: str, folder: Path, rounds: int) -> Difference:
    """Each round tries many smaller functions at once, and keeps the smallest that differs."""
    source, calls = difference.function
    calls = [*calls[: generator.TAME], calls[difference.call]]
    for _ in range(rounds):
        with warnings.catch_warnings(action="ignore"):
            smaller = sorted(filter(generator.is_valid, set(_smaller_sources(source))), key=len)
        trials = [Function(text, calls) for text in smaller[: 200 if tier == "stepped" else 24]]
        if not trials or not (found := compare(trials, tier, folder).differences):
            break
        difference = min(found, key=lambda each: len(each.function.source))
        source = difference.function.source
    return difference


def report(difference: Difference) -> str:
    source, calls = difference.function
    arguments, patches = calls[difference.call]
    patching = f"patch{tuple(patches)}; " if patches else ""
    return f"{source}\n{patching}f({arguments})\n{difference.text}\n"
